package proptest

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/prop"

	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/proptest/scenario"
)

// search is one property's hunt for a counterexample.
type search struct {
	Options
	result *Result
	// smallest is the smallest scenario known to fail, and violation its failure.
	smallest  scenario.Scenario
	violation error
}

// try is the condition that gopter checks. Once a scenario has failed, only one that also fails an
// assertion counts as smaller: an error is never a detection.
func (s *search) try(ctx context.Context, candidate scenario.Scenario) (bool, error) {
	played, err := candidate.Run(ctx)
	if violation, failed := errors.AsType[*check.Violation](err); failed {
		s.smallest, s.violation = candidate.Until(violation), err
		return false, nil
	}
	if s.violation != nil {
		return true, nil //nolint:nilerr // a candidate that cannot be judged is no smaller counterexample
	}
	if err != nil {
		return false, fmt.Errorf("%w, in the scenario\n%s", err, candidate)
	}
	s.result.count(played)
	if s.Log != nil {
		s.Log(played.Root, played.Records)
	}
	return true, nil
}

// check has gopter try count scenarios, and shrink the first that fails.
func (s *search) check(ctx context.Context, count int, next func(*rand.Rand) scenario.Scenario) error {
	smaller, stop := iter.Pull(scenario.Shrinks(&s.smallest))
	defer stop()
	generator := func(parameters *gopter.GenParameters) *gopter.GenResult {
		return gopter.NewGenResult(next(parameters.Rng), func(any) gopter.Shrink {
			return func() (any, bool) {
				if s.violation == nil {
					return nil, false
				}
				return smaller()
			}
		})
	}
	parameters := gopter.DefaultTestParametersWithSeed(s.Seed)
	parameters.MinSuccessfulTests = count
	outcome := prop.ForAll(func(candidate scenario.Scenario) (bool, error) { return s.try(ctx, candidate) }, generator).Check(parameters)
	switch {
	case s.violation != nil:
		s.result.Counterexample = s.smallest.String()
		return s.violation
	case outcome.Error != nil:
		return outcome.Error
	case outcome.Status != gopter.TestPassed:
		return fmt.Errorf("gopter ended as %s", outcome.Status)
	}
	return nil
}

// sampled makes a property of scenarios that are drawn by a profile.
func sampled(name, claim string, profile scenario.Profile) property {
	return property{name: name, claim: claim, profile: &profile, run: func(ctx context.Context, options Options, result *Result) error {
		result.Unit = "scenarios"
		generator := &scenario.Generator{Profile: profile}
		return (&search{Options: options, result: result}).check(ctx, options.Runs, generator.Next)
	}}
}

// linearizability has four clients share each scenario's steps.
func linearizability(ctx context.Context, options Options, result *Result) error {
	result.Unit = "histories"
	generator := &scenario.Generator{Profile: scenario.Profile{
		Visits: 2, TwoHandles: true, Violations: 0.2, Repeats: 0.8, Revocations: 0.08, Dispatches: 0.5, Closures: 0.05, Restarts: 0.3,
	}}
	rng := rand.New(rand.NewSource(options.Seed))
	for range options.Runs {
		s := generator.Next(rng)
		s.Steps = s.Steps[:min(len(s.Steps), 40)] // the search is exponential at worst
		history, err := s.RunConcurrently(ctx, 4)
		if err == nil {
			err = history.Check()
		}
		if err != nil {
			return err
		}
		result.Cases++
		result.Steps += len(s.Steps)
	}
	return nil
}
