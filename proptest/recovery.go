package proptest

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/proptest/internal/plans"
	"github.com/tac/tac/proptest/internal/simulation"
)

const (
	simulatedSteps = 80        // in one schedule
	longSimulation = 1_000_000 // steps in all
	// stuckAfter is thousands of times what a schedule takes.
	stuckAfter = 5 * time.Minute
)

var plansProperty = property{
	name:  "recovery-plans",
	claim: "No plan forgets an intent that may have run or a withdrawal, and a log that the copies hold together is recovered.",
	cases: plans.Cases,
	run: func(ctx context.Context, options Options, result *Result) (err error) {
		for _, c := range plans.Cases() {
			if err := runCase(ctx, c); err != nil {
				return fmt.Errorf("%s: %w", c.Name, err)
			}
		}
		records := plans.Short
		if options.Long {
			records = plans.Long
		}
		result.Unit = "combinations"
		result.Cases, err = plans.Enumerate(ctx, records)
		return err
	},
}

var recoveryProperty = property{
	name:  "recovery",
	claim: "While one copy is whole, no effect repeats, no revoked command runs, and nothing acknowledged is lost.",
	run:   simulate,
	cases: func() (cases []check.Case) {
		for seed := range 2 * DefaultRuns {
			cases = append(cases, check.Case{Name: "seed-" + strconv.Itoa(seed), Run: func(ctx context.Context, _ string) error {
				return simulation.Draw(int64(seed), simulatedSteps/2).Run(ctx)
			}})
		}
		return cases
	},
}

func simulate(ctx context.Context, options Options, result *Result) error {
	count := 4 * options.Runs
	if options.Long {
		count = max(count, longSimulation/simulatedSteps)
	}
	draw := func(i int) simulation.Schedule { return simulation.Draw(options.Seed+int64(i), simulatedSteps) }
	failures := make([]error, count)
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	// Every schedule before a failed one has begun and runs to its end, so the first failure is always the same.
	for i := 0; i < count && failed.Err() == nil; i++ {
		group.Go(func() error {
			failures[i] = draw(i).Watch(ctx, stuckAfter)
			return failures[i]
		})
	}
	result.Unit, result.Cases = "schedules", count
	if group.Wait() != nil {
		result.Cases = slices.IndexFunc(failures, func(err error) bool { return err != nil })
	}
	if result.Steps = result.Cases * simulatedSteps; result.Cases == count {
		return ctx.Err()
	}
	schedule, err := draw(result.Cases), failures[result.Cases]
	if errors.As(err, new(*check.Violation)) {
		schedule = schedule.Shrink(ctx)
		err = errors.Join(schedule.Run(ctx), fmt.Errorf("before it was shrunk: %w", err))
	}
	result.Counterexample = schedule.String()
	return fmt.Errorf("schedule %d: %w", result.Cases+1, err)
}

func replaySchedule(ctx context.Context, text []byte, result *Result) error {
	s, err := simulation.Parse(text)
	if err != nil {
		return err
	}
	result.Claim, result.Unit, result.Steps = recoveryProperty.claim, "schedule", len(s.Steps)
	result.judge(s.Watch(ctx, stuckAfter))
	return nil
}
