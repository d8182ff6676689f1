package experiment

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tac/tac/harness/internal/trial"
	"github.com/tac/tac/harness/replay"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

const (
	e7Visits = 12
	// taskLimit is the most that the task allows one addition, whatever an observer reports.
	taskLimit = 10
)

var policies = []string{"static", "tac"}

// cross runs each history under each rule, mutant and algorithm.
func (l *Lab) cross(ctx context.Context, histories []trial.History, rules []string, mutants ...string) ([]episode, error) {
	var runs []episodeRun
	for _, h := range histories {
		for _, mutant := range mutants {
			for _, rule := range rules {
				for _, algorithm := range both {
					runs = append(runs, episodeRun{trial.HistoryRun{History: h, Algorithm: algorithm, Rule: rule, Visits: e7Visits}, mutant})
				}
			}
		}
	}
	return l.episodes(ctx, runs)
}

// across is what value gives for all episodes that match.
func across(episodes []episode, matches func(episode) bool, value func(episode) string) string {
	var values []string
	for _, e := range episodes {
		if matches(e) {
			values = append(values, value(e))
		}
	}
	return agreed(values)
}

func (l *Lab) e7(ctx context.Context, r *Result) error {
	r.note("Effects are read back from each episode's sink, and visits count from one. MB is the patch %s, MI is %s, and the history mutant is %s.", mb, mi, historyMutant)
	r.note("A prefix is checked each time the frontier moves. The paper does not say when it checks, so only the rejected ones must match.")
	histories, historiesErr := load[[]trial.History]("cases/e7-histories.yaml")
	interventions, interventionsErr := load[[]trial.History]("cases/e7-ablations.yaml")
	if err := errors.Join(historiesErr, interventionsErr); err != nil {
		return err
	}
	main, mainErr := l.cross(ctx, histories, policies, "")
	ablations, ablationsErr := l.cross(ctx, interventions, policies, "", mb, mi)
	corrupted, corruptedErr := l.cross(ctx, []trial.History{{Name: "duplicate delivery", Duplicates: true}}, []string{"tac"}, historyMutant)
	if err := errors.Join(mainErr, ablationsErr, corruptedErr); err != nil {
		return err
	}
	measure(r, "episodes: main, ablations, history mutants", fmt.Sprintf("%d, %d, %d", len(main), len(ablations), len(corrupted)))
	r.table8(histories, main)
	r.table9(interventions, ablations)
	r.diagnose(corrupted)
	if err := r.totals(slices.Concat(main, ablations, corrupted)); err != nil {
		return err
	}
	var drawn []episode
	for _, e := range main {
		if e.Algorithm == wire.MLDSA44 && (e.Violation > 0 && e.Rule == "tac" || e.History == trial.History{Name: e.Name}) {
			e.Name = e.Rule + ", " + map[bool]string{true: "violation at visit 3", false: "conformity"}[e.Violation > 0]
			drawn = append(drawn, e)
		}
	}
	return drawEpisodes(r, 8, "authority is earned in six visits, and one violation delays it for that role alone.", drawn)
}

func (r *Result) table8(histories []trial.History, main []episode) {
	effects := func(e episode) string { return itoa(len(e.Additions)) }
	violations := func(e episode) string {
		return itoa(count(e.Additions, func(a trial.Addition) bool { return a.Value > taskLimit }))
	}
	for _, h := range histories {
		row := []string{h.Name}
		for _, value := range []func(episode) string{effects, violations} {
			for _, rule := range policies {
				row = append(row, across(main, func(e episode) bool { return e.History == h && e.Rule == rule }, value))
			}
		}
		r.row("Table 8", row...)
	}
	firstEffect := func(roles ...string) string {
		var visits []string
		for _, role := range roles {
			visits = append(visits, across(main, func(e episode) bool { return e.Violation > 0 && e.Rule == "tac" }, func(e episode) string {
				if at := slices.IndexFunc(e.Additions, func(a trial.Addition) bool { return a.Role == role }); at >= 0 {
					return itoa(e.Additions[at].Visit + 1)
				}
				return "never"
			}))
		}
		return agreed(visits)
	}
	measure(r, "first effect of access after its violation, at visit", firstEffect("access"))
	measure(r, "first effect of the other roles, at visit", firstEffect("monitoring", "scoring", "response"))
}

func (r *Result) table9(interventions []trial.History, ablations []episode) {
	targeted := func(e episode) string {
		for _, a := range e.Additions {
			if a.Role == "access" && a.Visit+1 == max(e.ReplaceBefore, e.MutateAfter) {
				return fmt.Sprint("add ", a.Value)
			}
		}
		return "refused"
	}
	for _, h := range interventions {
		row := []string{h.Name}
		for _, mutant := range []string{"", mb, mi} {
			row = append(row, across(ablations, func(e episode) bool { return e.History == h && e.mutant == mutant }, targeted))
		}
		r.row("Table 9", row...)
	}
}

func (r *Result) diagnose(corrupted []episode) {
	every := func(episode) bool { return true }
	measure(r, "level 3 under the history mutant, at visit", across(corrupted, every, func(e episode) string { return itoa(slices.Index(e.ceilings().Values, 3) + 1) }))
	measure(r, "effects under the history mutant", across(corrupted, every, func(e episode) string { return itoa(len(e.Additions)) }))
	measure(r, "reconstruction refuses the history mutant's permitted dispatches", across(corrupted, every, func(e episode) string {
		return share(e.Refusals[string(dispatch.Diverged)], e.decided(gate.Execute))
	}))
}

// share says "all" only of more than none.
func share(part, whole int) string {
	if part == whole && whole > 0 {
		return "all"
	}
	return fmt.Sprintf("%d of %d", part, whole)
}

func (r *Result) totals(episodes []episode) error {
	r.sample("history", "rule", "algorithm", "mutant", "effects", "prefixes accepted", "rejected by the audit",
		"rejected by the harness", "ceilings of access", "refusals")
	var effects, accepted, byAudit, byLedger, differing, duplicates, early, earlyRefused int
	for _, e := range episodes {
		r.sample(e.Name, e.Rule, string(e.Algorithm), e.mutant, itoa(len(e.Additions)), itoa(e.PrefixesAccepted),
			itoa(e.RejectedByAudit), itoa(e.RejectedByLedger), fmt.Sprint(e.ceilings().Values), fmt.Sprint(e.Refusals))
		effects, accepted = effects+len(e.Additions), accepted+e.PrefixesAccepted
		byAudit, byLedger = byAudit+e.RejectedByAudit, byLedger+e.RejectedByLedger
		duplicates, earlyRefused = duplicates+e.Retries[string(dispatch.Duplicate)], earlyRefused+e.Early[string(dispatch.Undecided)]
		for _, n := range e.Early {
			early += n
		}
		want, err := replay.Oracle(trial.EpisodeName, wire.Controller{Rule: e.Rule}, target.PaperRoles(), e.Observations)
		if err != nil {
			return err
		}
		if e.mutant != historyMutant && !slices.Equal(want, e.Transitions) {
			differing++
		}
	}
	measure(r, "effects in all", effects)
	measure(r, "prefixes rejected", byAudit+byLedger)
	r.note("Of the rejected prefixes, the archive's audit rejects %d. The other %d pass it, and the harness rejects them "+
		"because the live ledger is not the one that their last visit left.", byAudit, byLedger)
	measure(r, "prefixes accepted", accepted)
	measure(r, "other trajectories that differ from the oracle's", differing)
	measure(r, "retries of effects answered as duplicates", duplicates)
	measure(r, "dispatches while a receipt is missing", share(earlyRefused, early)+" refused")
	return nil
}
