package main

import (
	"strings"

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
			ctx := cmd.Context()
			return store.read(ctx, func(s *consumer.Store) error {
				if len(args) == 0 {
					episodes, err := s.Episodes(ctx)
					if err != nil {
						return err
					}
					return show(cmd, asJSON, episodes, describeEpisodes(s.Audience(), episodes))
				}
				status, err := s.Status(ctx, args[0])
				if err != nil {
					return err
				}
				return show(cmd, asJSON, status, describeStatus(status))
			})
		},
	}
	store.add(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func describeEpisodes(audience string, episodes []consumer.Summary) (text lines) {
	text.addf("audience %s, episodes: %d", audience, len(episodes))
	if len(episodes) > 0 {
		text.addf("\nEPISODE\tFRONTIER\tREQUESTS\tRECEIPTS\tINDETERMINATE\tCLOSED")
	}
	for _, e := range episodes {
		text.addf("%s\t%d\t%d\t%d\t%d\t%t", e.Episode, e.Frontier, e.Requests, e.Receipts, e.Indeterminate, e.Closed)
	}
	return text
}

var explanations = map[string]string{
	"ok":             "within the ceiling, and nothing found",
	"above_ceiling":  "it asked for more autonomy than the ceiling",
	"norm_violation": "the observer found it not compliant",
	"property_veto":  "the observer vetoed it",
	"residual_risk":  "the observer found its risk too high",
}

func describeStatus(s consumer.Status) (text lines) {
	text.addf("episode %s: %d of %d visits applied, %d requests, %d receipts", s.Episode, s.Frontier, s.Visits, s.Requests, s.Receipts)
	if s.Shadow {
		text.addf("its plan says shadow: decisions are not enforced")
	}
	if s.Closed {
		text.addf("it is closed")
	}
	if begun := max(s.Requests, s.Receipts) > s.Frontier*len(s.Roles); len(s.Missing) > 0 && (begun || !s.Closed) {
		text.addf("visit %d lacks the receipt of: %s", s.Frontier, strings.Join(s.Missing, ", "))
	}
	text.addf("\nROLE\tR\tS\tCEILING")
	for _, role := range s.Roles {
		text.addf("%s\t%s\t%s\t%d", role, s.Ledger[role].R, s.Ledger[role].S, s.Ledger[role].Ceiling)
	}
	if len(s.Transitions) > 0 {
		text.addf("\nVISIT\tROLE\tR\tS\tCEILING\tDECISION\tDISPATCH\tWHY")
	}
	for _, t := range s.Transitions {
		dispatched := "-"
		for _, d := range s.Dispatches {
			if d.Visit == t.Visit && d.Role == t.Role {
				dispatched = d.State + " (" + d.Sink + ")"
			}
		}
		text.addf("%d\t%s\t%s\t%s\t%d\t%s\t%s\t%s: %s", t.Visit, t.Role, t.R, t.S, t.Ceiling, t.Decision, dispatched, t.Reason, explanations[t.Reason])
	}
	return text
}
