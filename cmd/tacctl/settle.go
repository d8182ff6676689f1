package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/exit"
)

func init() { commands = append(commands, closeCommand, resolveCommand) }

func closeCommand() *cobra.Command {
	var store storeFlags
	cmd := &cobra.Command{
		Use:     "close --store DIR EPISODE",
		Short:   "Close an episode: it takes no new message, and its decisions stand",
		Example: "  tacctl close --store store first",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return store.write(cmd.Context(), func(s *consumer.Store) error { return s.CloseEpisode(cmd.Context(), args[0]) })
		},
	}
	store.add(cmd)
	return cmd
}

func resolveCommand() *cobra.Command {
	var store storeFlags
	cmd := &cobra.Command{
		Use:   "resolve --store DIR EPISODE VISIT ROLE ENDING",
		Short: "Settle an indeterminate dispatch",
		Long: `Record what became of a dispatch whose executor never reported: done or failed. Make sure that the executor has
stopped, and look at the resource itself. The slot is never run again, whichever the ending.`,
		Example: "  tacctl resolve --store store first 0 access done",
		Args:    cobra.ExactArgs(4),
		RunE: func(cmd *cobra.Command, args []string) error {
			visit, err := strconv.Atoi(args[1])
			if err != nil {
				return fmt.Errorf("the visit %q is no whole number", args[1])
			}
			return store.write(cmd.Context(), func(s *consumer.Store) error {
				status, err := s.Status(cmd.Context(), args[0])
				if err != nil {
					return err
				}
				if visit < 0 || visit >= status.Visits || !slices.Contains(status.Roles, args[2]) {
					return fmt.Errorf("there is no such slot: the episode has the visits 0 to %d and the roles %q", status.Visits-1, status.Roles)
				}
				err = dispatch.Resolve(cmd.Context(), s, wire.Slot{Episode: args[0], Visit: visit, Role: args[2]}, wire.Ending(args[3]))
				if errors.Is(err, dispatch.ErrNotDispatched) || errors.Is(err, dispatch.ErrSettled) {
					return exit.Fail(err)
				}
				return err
			})
		},
	}
	store.add(cmd)
	return cmd
}
