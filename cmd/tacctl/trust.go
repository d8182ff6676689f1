package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/internal/gateway/guard"
)

func init() { commands = append(commands, trustCommand) }

func trustCommand() *cobra.Command {
	var dir string
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "trust [--store DIR]",
		Short:   "Show what each of your gateways' tools has earned and where, or reset it",
		Example: "  tacctl trust\n  tacctl trust reset write_file",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			stores, err := gateways(cmd, dir)
			if err != nil {
				return err
			}
			return inEach(stores, func(store *storeFlags, suffix string) error {
				return store.write(cmd.Context(), func(s *consumer.Store) error {
					standings, err := guard.Trust(cmd.Context(), s)
					if err != nil {
						return err
					}
					var text lines
					if len(standings) == 0 && !asJSON {
						text.addf("no tool has earned anything%s", suffix)
					}
					for _, standing := range standings {
						if asJSON {
							text = append(text, standing.JSON())
						} else {
							text = append(text, standing.String()+suffix)
						}
					}
					return text.print(cmd)
				})
			})
		},
	}
	addGateways(cmd, &dir)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object a line")
	cmd.AddCommand(trustResetCommand())
	return cmd
}

func trustResetCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:     "reset [--store DIR] [TOOL]",
		Short:   "Take back what one tool has earned, or what all have, in every place",
		Example: "  tacctl trust reset write_file",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if slices.Contains(args, "") { // That is mostly an unset shell variable, and would stand for every tool.
				return errors.New("the tool's name is empty")
			}
			stores, err := gateways(cmd, dir)
			if err != nil {
				return err
			}
			tool, what, reset := "", "every tool", false
			if len(args) > 0 {
				tool, what = args[0], fmt.Sprintf("%+q", args[0])
			}
			err = inEach(stores, func(store *storeFlags, suffix string) error {
				return store.write(cmd.Context(), func(s *consumer.Store) error {
					err := guard.ResetTrust(cmd.Context(), s, tool)
					if errors.Is(err, guard.ErrNoTool) {
						return nil
					}
					if err != nil {
						return err
					}
					reset = true
					return say(cmd, "%s starts again from no approval%s", what, suffix)
				})
			})
			if err == nil && !reset {
				return fmt.Errorf("%w: %s", guard.ErrNoTool, what)
			}
			return err
		},
	}
	addGateways(cmd, &dir)
	return cmd
}
