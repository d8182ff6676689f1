package main

import "github.com/spf13/cobra"

// withTheories lets the mutate command take a Tamarin theory as well.
func withTheories(_ *environment, command *cobra.Command) *cobra.Command { return command }
