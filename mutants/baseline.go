package mutants

import (
	"context"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tac/tac/internal/schemata"
	"github.com/tac/tac/mutants/internal/derive"
	"github.com/tac/tac/proptest"
)

// baseline is a run of the clean code: a case, perhaps with one call made to fail. It shows which
// mutants that run would change, and how long it should take.
type baseline struct {
	ending
	// name is the case's, followed by "!" and the failing call's id if there is one.
	name  string
	trial schemata.Trial
	// failing is that call, and plain the same case without the failure.
	failing *derive.Mutant
	plain   *baseline
}

// holds reports whether the clean code passes the run. With a failing call, it must return that failure.
func (b *baseline) holds() bool { return b.Verdict == Survived && !b.Unreached }

// group is the run's property, or the folder of its test.
func (b *baseline) group() string {
	if b.failing != nil {
		return "failures"
	}
	if dir, _, isTest := splitTest(b.name); isTest {
		return dir
	}
	property, _, _ := strings.Cut(b.name, "/")
	return property
}

// bounded returns the run with limits that no slow machine reaches, and an endless mutant soon does.
func (b *baseline) bounded() schemata.Trial {
	trial := b.trial
	trial.Turns, trial.Patience = 20*b.Turns+100_000, time.Second+2*b.Took
	if programOf(trial.Case) != Probe {
		trial.Patience = 3*time.Second + 10*b.Took
	}
	return trial
}

// baselines makes each run of the clean code once.
type baselines struct {
	*runner
	made memo[*baseline]
}

var otherSeed = regexp.MustCompile(`^([a-z-]+/\d+)@(-?\d+)$`)

// sampledCases adds, to the scenarios of the usual seed, those of another as PROPERTY/NUMBER@SEED. A seed can then
// find more, and never less.
func sampledCases(usual []string, seed int64) []string {
	all := slices.Clone(usual)
	for _, name := range usual {
		if seed != proptest.DefaultSeed {
			all = append(all, fmt.Sprintf("%s@%d", name, seed))
		}
	}
	return all
}

// of returns the baseline of a case. A case that the clean code fails is an error.
func (bs *baselines) of(ctx context.Context, name string) (*baseline, error) {
	return bs.made.get(name, func() (_ *baseline, err error) {
		b := &baseline{name: name, trial: schemata.Trial{Case: name, Seed: proptest.DefaultSeed, Failure: -1, Patience: time.Minute}}
		if parts := otherSeed.FindStringSubmatch(name); parts != nil {
			b.trial.Case = parts[1]
			b.trial.Seed, _ = strconv.ParseInt(parts[2], 10, 64) // sampledCases wrote it.
		} else if programOf(name) != Probe {
			b.trial.Patience = 10 * time.Minute
		}
		if b.ending, err = bs.run(ctx, setting{watching: true}, b.trial); err == nil && b.noticed() {
			err = &cleanFailure{b, b.Detail}
		}
		return b, err
	})
}

// cleanFailure is the error of a campaign whose clean code does not pass, so that no catch would mean anything.
type cleanFailure struct {
	run    *baseline
	detail string
}

func (f *cleanFailure) Error() string {
	return fmt.Sprintf("the clean code does not pass %s: %s", f.run.name, f.detail)
}

// withFailure returns the baseline of a case in which one call fails.
func (bs *baselines) withFailure(ctx context.Context, plain *baseline, call *derive.Mutant) (*baseline, error) {
	name := plain.name + "!" + call.ID()
	return bs.made.get(name, func() (_ *baseline, err error) {
		b := &baseline{name: name, trial: plain.bounded(), failing: call, plain: plain}
		b.trial.Failure = call.Switch
		b.ending, err = bs.run(ctx, setting{watching: true}, b.trial)
		return b, err
	})
}

// all returns the baselines of those cases that this system can run.
func (bs *baselines) all(ctx context.Context, names []string) ([]*baseline, error) {
	if err := each(ctx, names, func(ctx context.Context, name string) error {
		_, err := bs.of(ctx, name)
		return err
	}); err != nil {
		return nil, err
	}
	var usable []*baseline
	for _, name := range names {
		if b, err := bs.of(ctx, name); err == nil && b.holds() {
			usable = append(usable, b)
		}
	}
	return usable, nil
}

// each works on the items side by side. It keeps more going than there are cores, since some only wait.
func each[T any](ctx context.Context, items []T, work func(context.Context, T) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for _, item := range items {
		if groupCtx.Err() != nil {
			break
		}
		group.Go(func() error { return work(groupCtx, item) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
