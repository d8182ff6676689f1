package conform

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/tac/tac/proptest/scenario"
)

// Failure is one case that the target failed, as small as it could be made.
type Failure struct {
	Case string `json:"case"`
	// Clauses are those of which it breaks at least one.
	Clauses []string `json:"clauses"`
	Detail  string   `json:"detail"`
	// Scenario is a scenario's file, and Story an attack's steps. A check of the service has neither.
	Scenario string   `json:"scenario,omitempty"`
	Story    []string `json:"story,omitempty"`
}

func (f Failure) String() string {
	return strings.TrimSpace(f.Case + ": " + f.Detail + "\n" + f.Scenario + strings.Join(f.Story, "\n"))
}

// explain returns a failure for each broken clause, preferring short scenarios. One may serve several clauses.
func (r *run) explain(ctx context.Context, outcomes []outcome) []Failure {
	failed := slices.DeleteFunc(slices.Clone(outcomes), func(o outcome) bool { return o.failure == nil })
	slices.SortStableFunc(failed, func(a, b outcome) int { return cmp.Compare(a.length(), b.length()) })
	var failures []Failure
	explained := map[string]bool{}
	for _, o := range failed {
		for _, clause := range clausesOf(o.failure) {
			if explained[clause] {
				continue
			}
			failure := r.shrink(ctx, o, clause)
			failures = append(failures, failure)
			for _, clause := range failure.Clauses {
				explained[clause] = true
			}
		}
	}
	return failures
}

// length is the number of steps up to a scenario's failure. Other cases count as longer than any scenario.
func (o outcome) length() int {
	if o.scenario == nil {
		return math.MaxInt
	}
	return len(o.cut().Steps)
}

func (o outcome) cut() scenario.Scenario {
	violation, _ := errors.AsType[*scenario.Violation](o.failure)
	return o.scenario.Until(violation)
}

// shrink keeps a smaller scenario only if it still breaks the clause.
func (r *run) shrink(ctx context.Context, o outcome, clause string) Failure {
	f, err := Failure{Case: o.name, Story: o.story}, o.failure
	if o.scenario != nil {
		r.Progress("conform: shrinking a failure of " + clause)
		giveUp := stalls(err)
		f.Scenario = o.cut().Shrink(func(candidate scenario.Scenario) error {
			if giveUp || ctx.Err() != nil {
				return nil //nolint:nilerr // a candidate that passes is not kept
			}
			_, failure := r.play(ctx, scenarioCase(o.name, candidate))
			if giveUp = stalls(failure); giveUp || !slices.Contains(clausesOf(failure), clause) {
				return nil
			}
			err = failure
			return failure
		}).String()
	}
	f.Clauses, f.Detail = slices.Compact(slices.Sorted(slices.Values(clausesOf(err)))), err.Error()
	return f
}
