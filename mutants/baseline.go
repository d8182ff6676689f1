package mutants

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tac/tac/internal/schemata"
	"github.com/tac/tac/mutants/internal/derive"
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
func (b *baseline) holds() bool { return b.verdict == Survived && !b.Unreached }

func (b *baseline) property() string {
	if b.failing != nil {
		return "failures"
	}
	property, _, _ := strings.Cut(b.name, "/")
	return property
}

// bounded returns the run with limits that no slow machine reaches, and an endless mutant soon does.
func (b *baseline) bounded() schemata.Trial {
	trial := b.trial
	trial.Turns, trial.Patience = 20*b.Turns+100_000, time.Second+2*b.Took
	return trial
}

// baselines makes each run of the clean code once.
type baselines struct {
	probe probe
	seed  int64
	made  memo[*baseline]
}

// of returns the baseline of a case. A case that the clean code fails is an error.
func (bs *baselines) of(ctx context.Context, name string) (*baseline, error) {
	return bs.made.get(name, func() (_ *baseline, err error) {
		b := &baseline{name: name, trial: schemata.Trial{Case: name, Seed: bs.seed, Failure: -1, Patience: time.Minute}}
		if b.ending, err = bs.probe.run(ctx, "", b.trial); err == nil && !b.holds() && b.verdict != NotRun {
			err = &cleanFailure{name, b.Detail}
		}
		return b, err
	})
}

// cleanFailure is the error of a campaign whose clean code does not pass, so that no catch would mean anything.
type cleanFailure struct{ name, detail string }

func (f *cleanFailure) Error() string {
	return fmt.Sprintf("the clean code does not pass %s: %s", f.name, f.detail)
}

// withFailure returns the baseline of a case in which one call fails.
func (bs *baselines) withFailure(ctx context.Context, plain *baseline, call *derive.Mutant) (*baseline, error) {
	name := plain.name + "!" + call.ID()
	return bs.made.get(name, func() (_ *baseline, err error) {
		b := &baseline{name: name, trial: plain.bounded(), failing: call, plain: plain}
		b.trial.Failure = call.Switch
		b.ending, err = bs.probe.run(ctx, "", b.trial)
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
