package scenario

import (
	"strconv"

	"github.com/tac/tac/spec"
)

// Coverage counts, for each group such as "reason", how often each of its values was reached.
type Coverage map[string]map[string]int

// Clauses is the group of the clauses of spec/protocol.md.
const Clauses = "clause"

// The other groups.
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

// Goals lists all that a whole campaign must reach. The words and the clauses are the specification's.
func Goals() []Goal {
	answers, scalars := formats().Answers, formats().Scalars
	var clauses []string
	for _, clause := range spec.Clauses() {
		if clause.ID[0] != 'R' { // Section R is about files, and has properties of its own.
			clauses = append(clauses, clause.ID)
		}
	}
	return []Goal{
		{outcomes, answers.Outcomes},
		{reasons, answers.Reasons},
		{decisions, scalars["gate_reason"].Enum},
		{dispatches, append([]string{"effect"}, answers.Refusals...)},
		{ceilings, numbers(0, 3)},
		{violatorCounts, numbers(0, 8)},
		{depths, numbers(0, maxDepth)},
		{rules, scalars["rule"].Enum},
		{algorithms, scalars["algorithm"].Enum},
		{roleCounts, numbers(1, 8)},
		{Clauses, clauses},
	}
}

func numbers(first, last int) []string {
	var texts []string
	for n := first; n <= last; n++ {
		texts = append(texts, strconv.Itoa(n))
	}
	return texts
}

func (c Coverage) note(group string, values ...string) {
	for _, value := range values {
		c.add(group, value, 1)
	}
}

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
