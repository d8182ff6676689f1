package proptest

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/proptest/internal/simulation"
)

const (
	simulatedSteps = 80        // in one schedule
	longSimulation = 1_000_000 // steps in all
)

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
	result.Unit = "schedules"
	for result.Cases < 4*options.Runs || options.Long && result.Steps < longSimulation {
		schedule := simulation.Draw(options.Seed+int64(result.Cases), simulatedSteps)
		err := schedule.Run(ctx)
		if errors.As(err, new(*check.Violation)) {
			schedule = schedule.Shrink(ctx)
			err = errors.Join(schedule.Run(ctx), fmt.Errorf("before it was shrunk: %w", err))
		}
		if err != nil {
			return fmt.Errorf("schedule %d: %w\n%s", result.Cases+1, err, schedule)
		}
		result.Cases++
		result.Steps += simulatedSteps
	}
	return nil
}
