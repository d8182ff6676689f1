package scenario

import (
	"strconv"

	"github.com/tac/tac/impl/gate"
)

// Coverage counts, for each group such as "reason", how often each of its values was reached.
type Coverage map[string]map[string]int

// The groups.
const (
	outcomes       = "outcome"
	reasons        = "reason"
	decisions      = "decision"
	dispatches     = "dispatch"
	ceilings       = "ceiling"
	violatorCounts = "violators"
	depths         = "buffered depth"
	rules          = "rule"
	algorithms     = "algorithm"
	roleCounts     = "roles"
)

// maxDepth also stands for every greater distance between a receipt and the frontier.
const maxDepth = 4

// Goal is the values of one group that a whole campaign must reach.
type Goal struct {
	Group  string
	Values []string
}

// Goals lists all that a whole campaign must reach.
func Goals() []Goal {
	return []Goal{
		{outcomes, []string{"installed", "admitted", "accepted", "duplicate", "conflicting_duplicate", "rejected"}},
		{reasons, []string{
			"too_large", "malformed", "unknown_key", "key_disabled", "key_mismatch", "bad_signature", "out_of_scope", "unknown_episode",
			"context_mismatch", "unbound_slot", "payload_mismatch", "episode_closed", "no_request", "agent_disabled", "request_mismatch",
			"stale_version", "plan_frozen", "predecessor_open",
		}},
		{decisions, []string{"ok", "above_ceiling", "norm_violation", "property_veto", "residual_risk"}},
		{dispatches, []string{
			"effect", "not_admitted", "command_mismatch", "undecided", "not_permitted", "duplicate", "indeterminate", "revoked", "unpublished", "diverged",
		}},
		{ceilings, numbers(0, 3)},
		{violatorCounts, numbers(0, 8)},
		{depths, numbers(0, maxDepth)},
		{rules, gate.Rules()},
		{algorithms, []string{"ML-DSA-44", "ML-DSA-65", "ML-DSA-87", "Ed25519"}},
		{roleCounts, numbers(1, 8)},
	}
}

func numbers(first, last int) []string {
	var texts []string
	for n := first; n <= last; n++ {
		texts = append(texts, strconv.Itoa(n))
	}
	return texts
}

func (c Coverage) note(group, value string) { c.add(group, value, 1) }

func (c Coverage) count(group string, value int) { c.add(group, strconv.Itoa(value), 1) }

func (c Coverage) add(group, value string, times int) {
	if value == "" {
		return
	}
	if c[group] == nil {
		c[group] = map[string]int{}
	}
	c[group][value] += times
}

// Merge adds other's counts.
func (c Coverage) Merge(other Coverage) {
	for group, values := range other {
		for value, times := range values {
			c.add(group, value, times)
		}
	}
}
