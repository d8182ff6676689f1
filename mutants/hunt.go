package mutants

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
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
	number int    // its place among the program's mutants
	hint   string // the run that noticed it when the hints were saved
	excuse *excuse.Excuse

	verdict Verdict
	detail  string
	by      *baseline // the run that noticed it
	tried   int
	onHint  bool      // its hints are being tried
	ranNow  bool      // false if all its tries came from the cache
	small   *baseline // a scenario that was shrunk for it
}

func (q *quarry) function() string {
	function, _, _ := strings.Cut(q.Name, ": ")
	return function
}

func (q *quarry) dir() string { return path.Dir(q.File) }

func (q *quarry) setting() setting {
	return setting{on: []*derive.Mutant{&q.Mutant}, expected: q.onHint}
}

// hunt is one campaign of generated mutants.
type hunt struct {
	GeneratedOptions
	baselines
	all             []*quarry
	byID            map[string]*quarry
	listed, sampled []string          // the names of the properties' cases
	unavailable     map[string]string // why a check of [noticedOnlyBy] cannot run here
	staleExcuses    []string
	written         memo[string] // the files of the shrunk scenarios, by their content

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

func (h *hunt) pursue(ctx context.Context, chosen []*quarry) error {
	if err := h.findUnavailable(ctx, chosen); err != nil {
		return err
	}
	if len(chosen) == len(h.all) {
		// A fault in the code removes the mutants that would show it, so every test runs, needed or not.
		h.progress("generated mutants: running %d tests on the clean code", len(h.graph.tests))
		if _, err := h.baselines.all(ctx, h.graph.tests); err != nil {
			return err
		}
	}
	list := slices.DeleteFunc(slices.Clone(chosen), h.cannotRun)
	if err := h.sweep(ctx, "trying last time's cases", list, h.tryHints); err != nil {
		return err
	}
	if err := h.searchAll(ctx, list); err != nil {
		return err
	}
	for _, q := range chosen {
		h.settle(q)
	}
	return h.control(ctx, chosen)
}

// searchAll tries the mutants that are still open on ever more costly cases.
func (h *hunt) searchAll(ctx context.Context, list []*quarry) error {
	everything := func(*quarry) bool { return true }
	unexcused := func(q *quarry) bool { return q.excuse == nil || h.Full }
	if err := h.search(ctx, "the listed cases", list, everything, h.listed); err != nil {
		return err
	}
	beside := slices.DeleteFunc(slices.Clone(h.graph.tests), func(test string) bool {
		dir, _, _ := splitTest(test)
		return !slices.ContainsFunc(h.open(list), func(q *quarry) bool { return q.dir() == dir })
	})
	if err := h.search(ctx, "the tests beside them", list, everything, beside); err != nil {
		return err
	}
	left := h.open(list)
	if err := h.search(ctx, "the sampled scenarios", list, unexcused, h.sampled); err != nil {
		return err
	}
	if h.Save {
		if err := h.sweep(ctx, "trying the shrunk scenarios", left, h.preferShrunk); err != nil {
			return err
		}
	}
	others := slices.DeleteFunc(slices.Clone(h.graph.tests), func(test string) bool { return slices.Contains(beside, test) })
	if err := h.search(ctx, "the other tests", list, unexcused, others); err != nil {
		return err
	}
	return h.tryUnderAllFailures(ctx, slices.DeleteFunc(h.open(list), func(q *quarry) bool { return !unexcused(q) }))
}

// harmless is a switch that no code has.
var harmless = &derive.Mutant{Name: "no mutant", Switch: derive.FirstCheck - 1}

// control makes each run that noticed a mutant again, exactly as it was made then, but under a switch
// that changes nothing. If that fails too, the run is flaky, and its catches mean nothing. A campaign
// that neither saves nor is full repeats every Go test, and one in ten of the other runs.
func (h *hunt) control(ctx context.Context, chosen []*quarry) error {
	var runs []*baseline
	seen := map[*baseline]bool{}
	for _, q := range chosen {
		if q.by == nil || q.Operator == derive.Failure || seen[q.by] {
			continue
		}
		if h.Full || h.Save || len(seen)%10 == 0 || programOf(q.by.trial.Case) != Probe {
			runs = append(runs, q.by)
		}
		seen[q.by] = true
	}
	return each(ctx, runs, func(ctx context.Context, run *baseline) error {
		end, err := h.run(ctx, setting{on: []*derive.Mutant{harmless}}, run.bounded())
		if err == nil && end.Verdict != Survived {
			err = &cleanFailure{run, "it passed once, and then: " + end.Detail}
		}
		return err
	})
}

// isOpen reports whether the search for a mutant goes on. A full campaign looks for more than a check of wording.
func (h *hunt) isOpen(q *quarry) bool { return q.verdict == Survived || q.verdict == Wording && h.Full }

func (h *hunt) open(list []*quarry) []*quarry {
	return slices.DeleteFunc(slices.Clone(list), func(q *quarry) bool { return !h.isOpen(q) })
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

// tryHints tries the run that the tree names for a mutant, and then the one that last noticed it on this machine.
// A hint that is stale, or that this machine cannot run, is passed over.
func (h *hunt) tryHints(ctx context.Context, q *quarry) error {
	q.onHint = true
	defer func() { q.onHint = false }()
	for _, hint := range slices.Compact([]string{q.hint, h.cache.noticer(q.ID())}) {
		name, callID, _ := strings.Cut(hint, "!")
		if !h.isOpen(q) || !slices.Contains(h.listed, name) && !slices.Contains(h.sampled, name) && !slices.Contains(h.graph.tests, name) {
			continue
		}
		run, err := h.of(ctx, name)
		if call := h.byID[callID]; err == nil && run.holds() && call != nil && q.Operator != derive.Failure {
			run, err = h.withFailure(ctx, run, &call.Mutant)
		}
		if err == nil {
			err = h.try(ctx, q, changedBy(q, []*baseline{run}))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// search tries the open mutants that are eligible on those of the cases that they would change. Calls that fail go first,
// since each run in which a failure reaches the caller can then notice the mutants of the code that handles it.
func (h *hunt) search(ctx context.Context, what string, list []*quarry, eligible func(*quarry) bool, names []string) error {
	list = slices.DeleteFunc(h.open(list), func(q *quarry) bool { return !eligible(q) })
	var files []string
	for _, q := range list {
		files = append(files, q.File)
	}
	files = slices.Compact(files)
	linked := map[string]bool{}
	for program := range h.graph.files {
		linked[program] = h.graph.links(program, files)
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !linked[programOf(name)] || len(h.With) > 0 && !hasAnyPrefix(name, h.With)
	})
	if len(names) == 0 {
		return nil
	}
	h.progress("generated mutants: running %d of %s on the clean code", len(names), what)
	runs, err := h.baselines.all(ctx, names)
	if err != nil {
		return err
	}
	calls := slices.DeleteFunc(slices.Clone(h.all), func(call *quarry) bool {
		return call.Operator != derive.Failure || !slices.Contains(files, call.File) || !eligible(call)
	})
	if err := h.sweep(ctx, "making calls fail in "+what, h.open(calls), func(ctx context.Context, call *quarry) error {
		if call.tried == 0 {
			if err := h.tryHints(ctx, call); err != nil {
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
	list = slices.DeleteFunc(list, func(q *quarry) bool { return q.Operator == derive.Failure })
	return h.sweep(ctx, "trying "+what, list, func(ctx context.Context, q *quarry) error {
		if err := h.try(ctx, q, h.likeliest(q, h.shrunkSoFar())); err != nil || !h.isOpen(q) {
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
			if !h.isOpen(q) {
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

// tryUnderAllFailures is the last resort: the run in which each call, of any file, was seen to fail.
func (h *hunt) tryUnderAllFailures(ctx context.Context, list []*quarry) error {
	list = slices.DeleteFunc(list, func(q *quarry) bool { return q.Operator == derive.Failure })
	if len(list) == 0 || len(h.With) > 0 {
		return nil
	}
	calls := slices.DeleteFunc(slices.Clone(h.all), func(call *quarry) bool { return call.Operator != derive.Failure })
	untried := slices.DeleteFunc(slices.Clone(calls), func(call *quarry) bool { return call.tried > 0 })
	if err := h.sweep(ctx, "making the other calls fail", untried, h.tryHints); err != nil {
		return err
	}
	var runs []*baseline
	for _, call := range calls {
		if call.by != nil {
			runs = append(runs, call.by)
		}
	}
	return h.sweep(ctx, "trying those failures", list, func(ctx context.Context, q *quarry) error {
		return h.try(ctx, q, h.likeliest(q, runs))
	})
}

// changedBy keeps the runs in which the mutant would make a difference. A run with a failing call
// counts only if the failure has to do with that.
func changedBy(q *quarry, runs []*baseline) []*baseline {
	return slices.DeleteFunc(slices.Clone(runs), func(run *baseline) bool {
		if !run.holds() || !run.Changed.has(q.number) {
			return true
		}
		return run.failing != nil && run.plain.Changed.has(q.number) && !strings.HasPrefix(run.failing.Name, q.function()+": ")
	})
}

// likeliest orders the runs that a mutant would change, and keeps as many as it is to get. First come
// those that noticed mutants of the same function. After them the properties take turns, each as often
// as it has been of use in the package, and each with its cheapest runs first. Cost is counted in turns and not
// in time, so that the speed of a machine does not choose the cases that an excused mutant meets.
func (h *hunt) likeliest(q *quarry, runs []*baseline) []*baseline {
	runs = changedBy(q, runs)
	slices.SortStableFunc(runs, func(a, b *baseline) int { return cmp.Compare(a.Turns, b.Turns) })
	rank, turn := map[*baseline]float64{}, map[string]int{}
	h.mu.Lock()
	for _, run := range runs {
		turn[run.group()]++
		rank[run] = float64(turn[run.group()]) / float64(min(1+h.successes[success{run.group(), q.Package}], 8))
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
	for len(runs) > 0 && h.isOpen(q) {
		var trials []schemata.Trial
		for _, run := range runs {
			trials = append(trials, run.bounded())
		}
		at, end, err := h.first(ctx, q.setting(), trials)
		if err == nil && runs[at].failing == nil {
			end, err = h.classify(ctx, q.setting(), trials[at], end, runs[at].ending)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", q.Name, err)
		}
		q.tried, q.ranNow = q.tried+at+1, q.ranNow || !end.cached
		if end.noticed() {
			h.notice(q, runs[at], end)
		}
		runs = runs[at+1:]
	}
	return nil
}

// tryFailure makes a call fail in each run in turn. It is caught only if the run returns that very error.
func (h *hunt) tryFailure(ctx context.Context, call *quarry, runs []*baseline) error {
	for _, run := range runs {
		if !h.isOpen(call) {
			break
		}
		failed, err := h.withFailure(ctx, run, &call.Mutant)
		if err != nil {
			return err
		}
		call.tried, call.ranNow, call.detail = call.tried+1, call.ranNow || !failed.cached, failed.Detail
		if failed.holds() {
			h.notice(call, failed, ending{Verdict: Caught, Detail: failed.Detail, cached: failed.cached})
		}
	}
	return nil
}

func (h *hunt) notice(q *quarry, run *baseline, end ending) {
	q.verdict, q.by, q.detail, q.ranNow = end.Verdict, run, end.Detail, !end.cached
	if q.Operator == derive.Failure {
		run = run.plain
	}
	h.cache.setNoticer(q.ID(), run.name)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.successes[success{run.name, q.function()}]++
	h.successes[success{run.group(), q.Package}]++
}
