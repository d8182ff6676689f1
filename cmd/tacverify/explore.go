package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tac/tac/harness/verify"
	"github.com/tac/tac/internal/exit"
	"github.com/tac/tac/proptest/explore"
)

func init() { commands = append(commands, exploreCommand) }

func exploreCommand(env *environment) *cobra.Command {
	options := explore.Options{Progress: env.progress}
	var out string
	command := &cobra.Command{
		Use:   "explore [WORLD...]",
		Short: "Check the state machine in every state of small worlds",
		Long: `Visit every reachable state of the real state machine in some small worlds, in lockstep with the oracle. In
each state, try every move, and each move with one field at each near miss.`,
		Example: "  tacverify explore\n  tacverify explore rotation series\n  tacverify explore --full",
		RunE: func(cmd *cobra.Command, args []string) error {
			tree, err := env.source()
			if err != nil {
				return err
			}
			options.Only = args
			report, err := verify.Explore(cmd.Context(), tree.Root, options)
			if err != nil {
				return err
			}
			if err := errors.Join(show(env, report, report.Print), saveFailingPaths(env, report, out)); err != nil {
				return err
			}
			return exit.Fail(report.Err())
		},
	}
	command.Flags().BoolVar(&options.Full, "full", false, "add the larger worlds")
	command.Flags().StringVar(&out, "out", "reports/latest", "the `folder` for failing paths")
	return command
}

func saveFailingPaths(env *environment, report *explore.Report, dir string) error {
	for _, world := range report.Worlds {
		if world.Counterexample == "" {
			continue
		}
		path := filepath.Join(dir, "explore-"+world.Name+".yaml")
		if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(path, []byte(world.Counterexample), 0o644)); err != nil {
			return err
		}
		fmt.Fprintln(env.stderr, "to run it on a real store: tacverify props --replay", path)
	}
	return nil
}
