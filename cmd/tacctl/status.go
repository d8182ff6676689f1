package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tac/tac/impl/consumer"
)

func init() { commands = append(commands, statusCommand) }

func statusCommand() *cobra.Command {
	var store storeFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "status --store DIR [EPISODE]",
		Short:   "List the episodes, or explain one",
		Example: "  tacctl status --store store\n  tacctl status --store store first --json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, out := cmd.Context(), cmd.OutOrStdout()
			return store.read(ctx, func(s *consumer.Store) error {
				if len(args) == 0 {
					episodes, err := s.Episodes(ctx)
					if err != nil {
						return err
					}
					return show(out, asJSON, episodes, func(w io.Writer) { printEpisodes(w, s.Audience(), episodes) })
				}
				status, err := s.Status(ctx, args[0])
				if err != nil {
					return err
				}
				return show(out, asJSON, status, func(w io.Writer) { printStatus(w, status) })
			})
		},
	}
	store.add(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// show prints a result as JSON, or else as text whose tabs make columns.
func show[T any](out io.Writer, asJSON bool, result T, text func(io.Writer)) error {
	if asJSON {
		return writeJSON(out, result)
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	text(table)
	return table.Flush()
}

func printEpisodes(w io.Writer, audience string, episodes []consumer.Summary) {
	fmt.Fprintf(w, "audience %s, episodes: %d\n", audience, len(episodes))
	if len(episodes) > 0 {
		fmt.Fprintln(w, "\nEPISODE\tFRONTIER\tREQUESTS\tRECEIPTS\tINDETERMINATE\tCLOSED")
	}
	for _, e := range episodes {
		fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%d\t%t\n", e.Episode, e.Frontier, e.Requests, e.Receipts, e.Indeterminate, e.Closed)
	}
}

var explanations = map[string]string{
	"ok":             "within the ceiling, and nothing found",
	"above_ceiling":  "it asked for more autonomy than the ceiling",
	"norm_violation": "the observer found it not compliant",
	"property_veto":  "the observer vetoed it",
	"residual_risk":  "the observer found its risk too high",
}

func printStatus(w io.Writer, s consumer.Status) {
	fmt.Fprintf(w, "episode %s: %d of %d visits applied, %d requests, %d receipts\n", s.Episode, s.Frontier, s.Visits, s.Requests, s.Receipts)
	if s.Shadow {
		fmt.Fprintln(w, "its plan says shadow: decisions are not enforced")
	}
	if s.Closed {
		fmt.Fprintln(w, "it is closed")
	}
	if begun := max(s.Requests, s.Receipts) > s.Frontier*len(s.Roles); len(s.Missing) > 0 && (begun || !s.Closed) {
		fmt.Fprintf(w, "visit %d lacks the receipt of: %s\n", s.Frontier, strings.Join(s.Missing, ", "))
	}
	fmt.Fprintln(w, "\nROLE\tR\tS\tCEILING")
	for _, role := range s.Roles {
		fmt.Fprintf(w, "%s\t%s\t%s\t%d\n", role, s.Ledger[role].R, s.Ledger[role].S, s.Ledger[role].Ceiling)
	}
	if len(s.Transitions) > 0 {
		fmt.Fprintln(w, "\nVISIT\tROLE\tR\tS\tCEILING\tDECISION\tDISPATCH\tWHY")
	}
	for _, t := range s.Transitions {
		dispatched := "-"
		for _, d := range s.Dispatches {
			if d.Visit == t.Visit && d.Role == t.Role {
				dispatched = d.State + " (" + d.Sink + ")"
			}
		}
		fmt.Fprintf(w, "%d\t%s\t%s\t%s\t%d\t%s\t%s\t%s: %s\n", t.Visit, t.Role, t.R, t.S, t.Ceiling, t.Decision, dispatched, t.Reason, explanations[t.Reason])
	}
}
