package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/internal/gateway/guard"
)

func init() { commands = append(commands, logCommand) }

// logFlags says which calls to list, and how.
type logFlags struct {
	since                            time.Time
	refused, pending, follow, asJSON bool
}

func logCommand() *cobra.Command {
	var f logFlags
	var dir, sinceText string
	cmd := &cobra.Command{
		Use:     "log [--store DIR]",
		Short:   "List your gateways' calls, oldest first",
		Example: "  tacctl log --pending\n  tacctl log --store guard --since 2h --refused\n  tacctl log --follow --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if f.since, err = parseSince(sinceText); err != nil {
				return err
			}
			stores, err := gateways(cmd, dir)
			if err != nil {
				return err
			}
			list := func(store *storeFlags, suffix string) error { return f.list(cmd.Context(), store, suffix) }
			if f.follow {
				return inAllAtOnce(cmd, stores, list)
			}
			return inEach(stores, list)
		},
	}
	addGateways(cmd, &dir)
	flags := cmd.Flags()
	flags.StringVar(&sinceText, "since", "", "only calls from this `TIME` on: 90m, 2026-12-24, '2026-12-24 18:00' or RFC 3339")
	flags.BoolVar(&f.refused, "refused", false, "only calls that were withheld, and have not run")
	flags.BoolVar(&f.pending, "pending", false, "only calls that wait for a person")
	flags.BoolVar(&f.follow, "follow", false, "go on, and print a call again whenever something happens to it")
	flags.BoolVar(&f.asJSON, "json", false, "print one JSON object a line, with the whole arguments")
	return cmd
}

func (f logFlags) list(ctx context.Context, store *storeFlags, suffix string) error {
	show := func(call guard.Call) error {
		switch {
		case f.pending && !call.Pending || f.refused && !call.Refused() || call.Time.Before(f.since):
			return nil
		case f.asJSON:
			return say(store.cmd, "%s", call.JSON())
		}
		return say(store.cmd, "%s%s", call.String(), suffix)
	}
	return store.read(ctx, func(s *consumer.Store) error {
		if f.pending && !f.follow {
			return guard.Pending(ctx, s, show)
		}
		return guard.Calls(ctx, s, f.since, f.follow, show)
	})
}

func parseSince(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return time.Now().Add(-ago), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if since, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return since, nil
		}
	}
	return time.Time{}, fmt.Errorf("--since: %q is neither a duration such as 90m nor a time such as 2026-12-24", text)
}
