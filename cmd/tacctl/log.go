package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/mcp"
)

func init() { commands = append(commands, logCommand) }

func logCommand() *cobra.Command {
	var store storeFlags
	var sinceText string
	var refused, pending, follow, asJSON bool
	cmd := &cobra.Command{
		Use:     "log [--store DIR]",
		Short:   "List a gateway's calls, oldest first, from its audited archive",
		Example: "  tacctl log --pending\n  tacctl log --store guard --since 2h --refused\n  tacctl log --follow --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			since, err := parseSince(sinceText)
			if err != nil {
				return err
			}
			show := mcp.Call.String
			if asJSON {
				show = mcp.Call.JSON
			}
			return store.read(cmd.Context(), func(s *consumer.Store) error {
				return mcp.Calls(cmd.Context(), s, since, follow, func(call mcp.Call) error {
					if pending && !call.Pending || refused && !call.Refused() {
						return nil
					}
					_, err := fmt.Fprintln(cmd.OutOrStdout(), show(call))
					return err
				})
			})
		},
	}
	store.addGateway(cmd)
	flags := cmd.Flags()
	flags.StringVar(&sinceText, "since", "", "only calls from this `TIME` on: 90m, 2026-12-24, '2026-12-24 18:00' or RFC 3339")
	flags.BoolVar(&refused, "refused", false, "only calls that were withheld, and have not run")
	flags.BoolVar(&pending, "pending", false, "only calls that wait for a person")
	flags.BoolVar(&follow, "follow", false, "go on, and print a call again whenever something happens to it")
	flags.BoolVar(&asJSON, "json", false, "print one JSON object a line, with the whole arguments")
	return cmd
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
