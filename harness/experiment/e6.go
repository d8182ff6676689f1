package experiment

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tac/tac/harness/internal/trial"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/proptest/scenario"
)

// The paper's mutants are the campaign's own patches.
const (
	m1            = "binding-and-use"
	m2            = "current-grant"
	mb            = "command-binding"
	mi            = "immutable-use"
	historyMutant = "single-reinforcement"
)

// mutantSchedules gives the rows of Table 7 that each mutant runs.
var mutantSchedules = []struct {
	mutant string
	rows   []string
}{{m1, []string{"02", "10"}}, {m2, []string{"01", "09"}}}

type effect struct {
	trial.EffectRun
	trial.EffectOutcome
	mutant string
}

func (e effect) String() string {
	text := fmt.Sprint(e.Access)
	if e.Other != 10 {
		text += fmt.Sprint(", other ", e.Other)
	}
	if text += fmt.Sprintf(", %d effect", e.Effects); e.Effects != 1 {
		text += "s"
	}
	switch dispatch.Code(e.Answer) {
	case trial.Done:
		return text
	case dispatch.Duplicate:
		return text + ", retry duplicate"
	}
	return text + ", refused"
}

func (l *Lab) e6(ctx context.Context, r *Result) error {
	r.note("Values and effects are read back from each run's sink. Both algorithms must give the same cell. M1 is the patch %s, and M2 is %s.", m1, m2)
	first := []scenario.Step{{Do: scenario.Request, Role: "a"}, {Do: scenario.Request, Role: "b"}, {Do: scenario.Receipt, Role: "b", Violation: true}}
	if err := r.runCases(ctx, "e6.yaml", both, true, first...); err != nil {
		return err
	}
	schedules, err := load[[]trial.Schedule]("cases/e6-schedules.yaml")
	if err != nil {
		return err
	}
	effects, err := each(ctx, effectRuns(schedules), func(ctx context.Context, e effect) (effect, error) {
		worker, err := l.worker(ctx, e.mutant)
		if err == nil {
			e.EffectOutcome, err = trial.Effect.Run(ctx, worker, e.EffectRun)
		}
		return e, err
	})
	if err != nil {
		return err
	}
	for _, s := range schedules {
		cells := map[bool][]string{}
		for _, e := range effects {
			if e.mutant == "" && e.Name == s.Name {
				cells[e.Bound] = append(cells[e.Bound], e.String())
			}
		}
		r.row("Table 7", s.Name, agreed(cells[false]), agreed(cells[true]))
	}
	r.countEffects(effects)
	return nil
}

func effectRuns(schedules []trial.Schedule) []effect {
	var runs []effect
	for _, s := range schedules {
		for _, algorithm := range both {
			bound := trial.EffectRun{Schedule: s, Algorithm: algorithm, Bound: true}
			runs = append(runs, effect{EffectRun: trial.EffectRun{Schedule: s, Algorithm: algorithm}}, effect{EffectRun: bound})
			for _, m := range mutantSchedules {
				if slices.ContainsFunc(m.rows, func(row string) bool { return strings.HasPrefix(s.Name, row) }) {
					runs = append(runs, effect{EffectRun: bound, mutant: m.mutant})
				}
			}
		}
	}
	return runs
}

func (r *Result) countEffects(effects []effect) {
	mediated, unpermitted := map[bool]int{}, map[bool]int{}
	var bypasses, mutantRuns, substituted, revoked, honest int
	for _, e := range effects {
		r.sample(strings.TrimSpace(fmt.Sprintf("schedule, bound %t %s", e.Bound, e.mutant)), e.Name, string(e.Algorithm), "", fmt.Sprintf("%s (%s)", e, e.Answer))
		wrong := e.Substituted + e.Undecided + e.Revoked + e.Repeated
		switch {
		case e.mutant == m1:
			mutantRuns, substituted = mutantRuns+1, substituted+e.Substituted
		case e.mutant == m2:
			if mutantRuns, revoked = mutantRuns+1, revoked+e.Revoked; wrong == 0 {
				honest += e.Effects
			}
		case !e.Bypass:
			mediated[e.Bound]++
			unpermitted[e.Bound] += min(wrong, 1)
		case e.Bound:
			bypasses += e.Effects
		}
	}
	measure(r, "mediated runs with an unpermitted effect, unbound", fmt.Sprintf("%d of %d", unpermitted[false], mediated[false]))
	measure(r, "mediated runs with an unpermitted effect, bound", fmt.Sprintf("%d of %d", unpermitted[true], mediated[true]))
	measure(r, "bypasses that succeed beside the bound dispatcher", bypasses)
	measure(r, "mutant runs", mutantRuns)
	measure(r, "substituted effects under M1", substituted)
	measure(r, "revoked effects under M2", revoked)
	measure(r, "honest runs that progress under M2", honest)
}
