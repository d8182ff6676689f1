package mutants

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tac/tac/internal/excuse"
	"github.com/tac/tac/internal/schemata"
	"github.com/tac/tac/mutants/internal/derive"
)

// quarry is a generated mutant, and what has become of it so far.
type quarry struct {
	derive.Mutant
	hint   string // the run that noticed it last time
	excuse *excuse.Excuse

	verdict Verdict
	detail  string
	by      *baseline // the run that noticed it
	tried   int
	small   *baseline // a scenario that was shrunk for it
}

func (q *quarry) function() string {
	function, _, _ := strings.Cut(q.Name, ": ")
	return function
}

// hunt is one campaign of generated mutants.
type hunt struct {
	GeneratedOptions
	baselines
	all             []*quarry
	byID            map[string]*quarry
	listed, sampled []string // the names of the cases
	staleExcuses    []string
	scratch         string
	written         memo[bool] // the shrunk scenarios in scratch

	mu        sync.Mutex
	successes map[success]int
	shrunk    []*baseline // of the scenarios that this campaign has shrunk
}

// success counts how often a run or a property noticed a mutant of a function or a package.
type success struct{ by, in string }

// excusedTries is how many cases an excused mutant gets outside a full campaign, besides its hint.
const excusedTries = 8

func (h *hunt) progress(format string, args ...any) {
	if h.Progress != nil {
		h.Progress(fmt.Sprintf(format, args...))
	}
}

func (h *hunt) run(ctx context.Context, chosen []*quarry) error {
	if err := h.pursue(ctx, chosen); err != nil {
		return err
	}
	return h.control(ctx, chosen)
}

// control makes each run that noticed a mutant again, exactly as it was made then, but under a switch
// that changes nothing. If that fails too, the run is flaky, and its catches mean nothing. A campaign
// that neither saves nor is full makes one run in ten again.
func (h *hunt) control(ctx context.Context, chosen []*quarry) error {
	var runs []*baseline
	for _, q := range chosen {
		if q.by != nil && q.Operator != derive.Failure && !slices.Contains(runs, q.by) {
			runs = append(runs, q.by)
		}
	}
	if !h.Full && !h.Save {
		runs, _ = shard(runs, "1/10") // With no run, there is nothing to control.
	}
	return each(ctx, runs, func(ctx context.Context, run *baseline) error {
		end, err := h.probe.run(ctx, strconv.Itoa(schemata.Switches-1), run.bounded())
		if err == nil && end.verdict != Survived {
			err = &cleanFailure{run.name, "it passed once, and then: " + end.Detail}
		}
		return err
	})
}

// pursue tries each mutant's hint, then the listed cases, then the sampled scenarios.
func (h *hunt) pursue(ctx context.Context, chosen []*quarry) error {
	if err := h.sweep(ctx, "trying last time's cases", chosen, h.tryHint); err != nil {
		return err
	}
	if len(chosen) < len(h.all) && len(survivors(chosen)) == 0 {
		return nil
	}
	if err := h.search(ctx, "the listed cases", survivors(chosen), h.listed); err != nil {
		return err
	}
	left := slices.DeleteFunc(survivors(chosen), func(q *quarry) bool { return q.excuse != nil && !h.Full })
	if len(left) == 0 {
		return nil
	}
	if err := h.search(ctx, "sampled scenarios", left, h.sampled); err != nil || !h.Save {
		return err
	}
	return h.sweep(ctx, "trying the shrunk scenarios", left, h.preferShrunk)
}

func survivors(list []*quarry) []*quarry {
	return slices.DeleteFunc(slices.Clone(list), func(q *quarry) bool { return q.verdict != Survived })
}

func (h *hunt) sweep(ctx context.Context, what string, list []*quarry, work func(context.Context, *quarry) error) error {
	var done atomic.Int64
	return each(ctx, list, func(ctx context.Context, q *quarry) error {
		if n := done.Add(1); n%250 == 1 {
			h.progress("generated mutants, %s: %d of %d", what, n, len(list))
		}
		return work(ctx, q)
	})
}

func (h *hunt) tryHint(ctx context.Context, q *quarry) error {
	name, callID, _ := strings.Cut(q.hint, "!")
	if !slices.Contains(h.listed, name) && !slices.Contains(h.sampled, name) {
		return nil
	}
	run, err := h.of(ctx, name)
	if err != nil {
		return err
	}
	if run.verdict == NotRun {
		q.verdict, q.detail = NotRun, run.Detail
		return nil
	}
	if call := h.byID[callID]; call != nil && q.Operator != derive.Failure {
		if run, err = h.withFailure(ctx, run, &call.Mutant); err != nil {
			return err
		}
	}
	return h.try(ctx, q, changedBy(q, []*baseline{run}))
}

// search tries mutants on those of the cases that they would change. Calls that fail go first, since each
// run in which a failure reaches the caller can then notice the mutants of the code that handles it.
func (h *hunt) search(ctx context.Context, what string, list []*quarry, names []string) error {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return len(h.With) > 0 && !hasAnyPrefix(name, h.With) })
	h.progress("generated mutants: running %d of %s on the clean code", len(names), what)
	runs, err := h.baselines.all(ctx, names)
	if err != nil {
		return err
	}
	calls := slices.DeleteFunc(slices.Clone(h.all), func(call *quarry) bool {
		return call.Operator != derive.Failure || !slices.ContainsFunc(list, func(q *quarry) bool { return q.File == call.File })
	})
	if err := h.sweep(ctx, "making calls fail in "+what, survivors(calls), func(ctx context.Context, call *quarry) error {
		if call.tried == 0 {
			if err := h.tryHint(ctx, call); err != nil || call.verdict != Survived {
				return err
			}
		}
		return h.try(ctx, call, h.likeliest(call, runs))
	}); err != nil {
		return err
	}
	for _, call := range calls {
		if call.by != nil {
			runs = append(runs, call.by)
		}
	}
	list = slices.DeleteFunc(survivors(list), func(q *quarry) bool { return q.Operator == derive.Failure })
	return h.sweep(ctx, "trying "+what, list, func(ctx context.Context, q *quarry) error {
		if err := h.try(ctx, q, h.likeliest(q, h.shrunkSoFar())); err != nil || q.verdict != Survived {
			return err
		}
		if err := h.try(ctx, q, h.likeliest(q, runs)); err != nil {
			return err
		}
		if err := h.tryUnderFailures(ctx, q, calls, runs); err != nil || !h.Save {
			return err
		}
		return h.shrink(ctx, q)
	})
}

// tryUnderFailures gives a mutant that has survived so far more runs in which a call of its own function fails.
func (h *hunt) tryUnderFailures(ctx context.Context, q *quarry, calls []*quarry, runs []*baseline) error {
	const most = 12 // for each call
	runs = slices.DeleteFunc(slices.Clone(runs), func(run *baseline) bool { return run.failing != nil })
	for _, call := range calls {
		if call.function() != q.function() || q.excuse != nil && !h.Full {
			continue
		}
		likely := h.likeliest(call, runs)
		for _, run := range likely[:min(most, len(likely))] {
			if q.verdict != Survived {
				return nil
			}
			failed, err := h.withFailure(ctx, run, &call.Mutant)
			if err == nil {
				err = h.try(ctx, q, changedBy(q, []*baseline{failed}))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// changedBy keeps the runs in which the mutant would make a difference. A run with a failing call
// counts only if the failure has to do with that.
func changedBy(q *quarry, runs []*baseline) []*baseline {
	return slices.DeleteFunc(slices.Clone(runs), func(run *baseline) bool {
		if !run.holds() || !run.changed.has(q.Switch) {
			return true
		}
		return run.failing != nil && run.plain.changed.has(q.Switch) && !strings.HasPrefix(run.failing.Name, q.function()+": ")
	})
}

// likeliest orders the runs that a mutant would change, and keeps as many as it is to get. First come
// those that noticed mutants of the same function. After them the properties take turns, each as often
// as it has been of use in the package, and each with its cheapest runs first.
func (h *hunt) likeliest(q *quarry, runs []*baseline) []*baseline {
	runs = changedBy(q, runs)
	slices.SortStableFunc(runs, func(a, b *baseline) int { return cmp.Compare(a.Turns, b.Turns) })
	rank, turn := map[*baseline]float64{}, map[string]int{}
	h.mu.Lock()
	for _, run := range runs {
		turn[run.property()]++
		rank[run] = float64(turn[run.property()]) / float64(min(1+h.successes[success{run.property(), q.Package}], 8))
		if noticed := h.successes[success{run.name, q.function()}]; noticed > 0 {
			rank[run] = -float64(noticed)
		}
	}
	h.mu.Unlock()
	slices.SortStableFunc(runs, func(a, b *baseline) int { return cmp.Compare(rank[a], rank[b]) })
	most := cmp.Or(h.Tries, len(runs))
	if q.excuse != nil && !h.Full {
		most = min(most, excusedTries)
	}
	return runs[:min(most, len(runs))]
}

// try runs a mutant on the runs in turn, until one notices it.
func (h *hunt) try(ctx context.Context, q *quarry, runs []*baseline) error {
	if q.Operator == derive.Failure {
		return h.tryFailure(ctx, q, runs)
	}
	for len(runs) > 0 {
		var trials []schemata.Trial
		for _, run := range runs {
			trials = append(trials, run.bounded())
		}
		end, err := h.probe.run(ctx, strconv.Itoa(q.Switch), trials...)
		if err != nil {
			return fmt.Errorf("%s: %w", q.Name, err)
		}
		at := min(end.at, len(runs)-1)
		q.tried += at + 1
		// Only a run alone counts, as the runs before it in the same process might be the cause.
		if end.verdict != Survived && at > 0 {
			if end, err = h.probe.run(ctx, strconv.Itoa(q.Switch), trials[at]); err != nil {
				return fmt.Errorf("%s: %w", q.Name, err)
			}
		}
		if end.verdict != Survived && end.verdict != NotRun {
			h.notice(q, runs[at], end.verdict, end.Detail)
			return nil
		}
		runs = runs[at+1:]
	}
	return nil
}

// tryFailure makes a call fail in each run in turn. It is caught only if the run returns that very error.
func (h *hunt) tryFailure(ctx context.Context, call *quarry, runs []*baseline) error {
	for _, run := range runs {
		failed, err := h.withFailure(ctx, run, &call.Mutant)
		if err != nil {
			return err
		}
		call.tried++
		if call.detail = failed.Detail; failed.holds() {
			h.notice(call, failed, Caught, failed.Detail)
			return nil
		}
	}
	return nil
}

func (h *hunt) notice(q *quarry, run *baseline, verdict Verdict, detail string) {
	q.verdict, q.by, q.detail = verdict, run, detail
	h.mu.Lock()
	defer h.mu.Unlock()
	if q.Operator == derive.Failure {
		run = run.plain
	}
	h.successes[success{run.name, q.function()}]++
	h.successes[success{run.property(), q.Package}]++
}
