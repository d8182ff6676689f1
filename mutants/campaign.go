package mutants

import (
	"context"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/internal/schemata"
	"github.com/tac/tac/proptest"
)

// campaign tries named mutants and patches.
type campaign struct {
	baselines
	Options
	clean memo[ending]
}

// seeds is how many seeds a sampled property gets to catch the mutant that names it. One sample can miss a rare
// schedule, and a verdict must not depend on that luck.
const seeds = 8

// try gives a mutant its verdict. An error makes it invalid.
func (c *campaign) try(ctx context.Context, r *Result) (err error) {
	r.Verdict, r.Cached = Survived, true
	s := setting{patch: r.ID}
	if !isPatch(r.ID) {
		s = setting{}
		if s.on, err = c.mutantsOf(ctx, r.ID); err != nil {
			return err
		}
	}
	if r.Property == "" {
		return c.tryEverything(ctx, r, s)
	}
	if programOf(r.Property) != Probe {
		return c.tryTest(ctx, r, s, r.Property)
	}
	steps := []func() error{
		func() error { return c.tryCatch(ctx, r, s) },
		func() error { return c.tryProperty(ctx, r, s, r.Property, c.Seed) },
	}
	// Saving, or another seed for chosen mutants, asks for a new counterexample. The verdict is the same in either order.
	if c.Seed != proptest.DefaultSeed && len(c.Only) > 0 || c.Save {
		slices.Reverse(steps)
	}
	for _, step := range steps {
		if err := step(); err != nil || r.Verdict == Caught {
			return err
		}
	}
	if r.ID == control || !proptest.Samples(r.Property) {
		return nil
	}
	for round := int64(1); round < seeds && r.Verdict == Survived && err == nil; round++ {
		err = c.tryProperty(ctx, r, s, r.Property, c.Seed+round)
	}
	return err
}

// tryCatch tries the committed scenario or schedule that is named after a mechanism, if there is one. It changes
// the verdict only if that holds on the clean code and fails an assertion under the mutant.
func (c *campaign) tryCatch(ctx context.Context, r *Result, s setting) error {
	name := proptest.CatchingCases + "/" + r.ID
	text, err := os.ReadFile(c.catchFile(r.ID, false))
	if err != nil {
		name = c.catchFile(r.ID, true)
		text, err = os.ReadFile(name)
	}
	if err != nil || s.patch != "" {
		return nil //nolint:nilerr // without such a file, the property decides
	}
	clean, err := c.of(ctx, name)
	if err != nil {
		return nil //nolint:nilerr // the property says what is wrong with the clean code
	}
	end, err := c.run(ctx, s, clean.trial)
	if err == nil {
		end, err = c.classify(ctx, s, clean.trial, end, clean.ending)
	}
	if end.Verdict == Caught {
		r.Verdict, r.Detail, r.Counterexample, r.Cached = Caught, end.Detail, string(text), end.cached
	}
	return err
}

// tryEverything tries a patch on the Go tests beside it, on each property and on the other tests, until one fails an assertion.
func (c *campaign) tryEverything(ctx context.Context, r *Result, s setting) error {
	patched, err := c.patched(s.patch)
	if err != nil {
		return err
	}
	files := slices.Collect(maps.Keys(patched))
	var beside, others, unavailable []string
	for _, name := range c.graph.tests {
		if dir, _, _ := splitTest(name); slices.ContainsFunc(files, func(file string) bool { return path.Dir(file) == dir }) {
			beside = append(beside, name)
		} else {
			others = append(others, name)
		}
	}
	for _, name := range slices.Concat(beside, proptest.Names(), others) {
		if !c.graph.links(programOf(name), files) {
			continue
		}
		one := Result{Verdict: Survived}
		if programOf(name) == Probe {
			err = c.tryProperty(ctx, &one, s, name, c.Seed)
		} else {
			err = c.tryTest(ctx, &one, s, name)
		}
		switch {
		case err != nil:
			return err
		case one.Verdict == NotRun:
			unavailable = append(unavailable, name)
		case one.Verdict == Caught, one.Verdict == Invalid && r.Verdict == Survived: // An error gives way to a later assertion.
			r.Property, r.Verdict, r.Detail, r.Counterexample = name, one.Verdict, one.Detail, one.Counterexample
		}
		if r.Cached = false; r.Verdict == Caught {
			return nil
		}
	}
	if r.Cached = false; r.Verdict == Survived && len(unavailable) > 0 {
		r.Detail = "nothing noticed it, and this machine cannot run " + strings.Join(unavailable, ", ")
		reachable := slices.ContainsFunc(files, func(file string) bool { return !within(path.Dir(file), postgresLog) })
		if !reachable && !hasServer() {
			r.Verdict, r.Detail = NotRun, postgres.ErrNone.Error()
		}
	}
	return nil
}

func (c *campaign) tryTest(ctx context.Context, r *Result, s setting, name string) error {
	clean, err := c.of(ctx, name)
	if err != nil {
		return err
	}
	end, err := c.run(ctx, s, clean.bounded())
	if r.Cached = r.Cached && end.cached; err != nil || end.Verdict == Survived {
		return err
	}
	end, err = c.classify(ctx, s, clean.bounded(), end, clean.ending)
	r.judge(clean.ending, end)
	return err
}

func (c *campaign) tryProperty(ctx context.Context, r *Result, s setting, name string, seed int64) error {
	// A mutant may hang. The bound is far above what any clean property takes.
	trial := schemata.Trial{Case: name, Seed: seed, Runs: c.Runs, Failure: -1, Patience: 15*time.Minute + time.Duration(c.Runs)*time.Second}
	ctx, cancel := context.WithTimeout(ctx, trial.Patience)
	defer cancel()
	end, err := c.run(ctx, s, trial)
	if r.Cached = r.Cached && end.cached; err != nil || end.Verdict == Survived {
		return err
	}
	clean, err := c.cleanProperty(ctx, trial, len(end.Missed) > 0)
	if err == nil {
		end, err = c.classify(ctx, s, trial, end, clean)
	}
	r.judge(clean, end)
	return err
}

// cleanProperty returns how a property ends on the clean code. Only a run of the probe has the checks of wording that fail.
func (c *campaign) cleanProperty(ctx context.Context, trial schemata.Trial, withWording bool) (ending, error) {
	at := slices.IndexFunc(c.Clean, func(r proptest.Result) bool { return r.Name == trial.Case })
	if at >= 0 && trial.Seed == c.Seed && !withWording {
		return ending{Verdict: verdicts[c.Clean[at].Verdict], Detail: c.Clean[at].Detail}, nil
	}
	return c.clean.get(c.key(setting{}, trial), func() (ending, error) {
		end, err := c.run(ctx, setting{}, trial)
		if end.noticed() {
			c.cache.forget(trial.Case)
		}
		return end, err
	})
}

// judge takes a run that did not pass under the mutant.
func (r *Result) judge(clean, mutated ending) {
	switch {
	case clean.Verdict == NotRun:
		r.Verdict, r.Detail = NotRun, clean.Detail
	case clean.Verdict != Survived:
		r.Verdict, r.Detail = Invalid, "the clean code does not pass: "+clean.Detail
	case mutated.Verdict == Caught:
		r.Verdict, r.Detail, r.Counterexample = Caught, mutated.Detail, mutated.Counterexample
	case mutated.Verdict == Wording:
		r.Verdict, r.Detail = Invalid, "only a check of wording fails, and none of behaviour: "+mutated.Detail
	default:
		r.Verdict, r.Detail = Invalid, "it ended without a failed assertion: "+mutated.Detail
	}
}
