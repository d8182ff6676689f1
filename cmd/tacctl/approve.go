package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/mcp"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/exit"
)

func init() {
	commands = append(commands,
		func() *cobra.Command {
			return verdictCommand(wire.Approve, "approved", "Let a call that waits run once, at its next retry")
		},
		func() *cobra.Command {
			return verdictCommand(wire.Deny, "denied", "Refuse a call that waits, for good")
		})
}

func verdictCommand(verdict wire.Verdict, done, short string) *cobra.Command {
	var store storeFlags
	var keyFile string
	cmd := &cobra.Command{
		Use:     string(verdict) + " [--store DIR] [--key NAME.key] ID",
		Short:   short,
		Long:    short + ". It shows the exact call, and on a terminal asks first.\n`tacctl log --pending` lists the calls that wait.",
		Example: "  tacctl " + string(verdict) + " 12-4be1a0",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			key, err := optionalKey(keyFile)
			if err != nil {
				return err
			}
			return store.write(cmd.Context(), func(s *consumer.Store) error {
				call, err := mcp.Find(cmd.Context(), s, args[0])
				if err != nil {
					return err
				}
				fmt.Fprintln(cmd.OutOrStdout(), call.Exact())
				for _, rule := range call.Rules {
					fmt.Fprintf(cmd.OutOrStdout(), "the %s rule %q fired\n", rule.Kind, rule.Name)
				}
				if call.Verdict != "" && call.Verdict != verdict {
					return exit.Fail(errors.New("it has the other verdict already, and that is final"))
				}
				if err := confirm(cmd, string(verdict)+" this call?"); err != nil {
					return err
				}
				if err := mcp.Decide(cmd.Context(), s, key, call, verdict); err != nil {
					return exit.Fail(err)
				}
				_, err = fmt.Fprintln(cmd.OutOrStdout(), done, call.ID)
				return err
			})
		},
	}
	store.addGateway(cmd)
	cmd.Flags().StringVar(&keyFile, "key", "", "the approver's private key, `NAME.key` (default DIR/approver.key)")
	return cmd
}
