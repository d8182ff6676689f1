package proptest

import (
	"context"
	"errors"
	"fmt"
	"math/rand"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/proptest/internal/simulation"
	"github.com/tac/tac/proptest/scenario"
)

// Cases names, as PROPERTY/CASE, the parts of the properties that can be run alone: those that are
// listed, and the given number of scenarios for each property that samples them.
func Cases(runs int) (listed, sampled []string) {
	for _, p := range properties {
		if p.cases != nil {
			for _, c := range p.cases() {
				listed = append(listed, p.name+"/"+c.Name)
			}
		}
		for i := 0; i < runs && p.profile != nil; i++ {
			sampled = append(sampled, p.name+"/"+strconv.Itoa(i))
		}
	}
	return listed, sampled
}

// Samples reports whether another seed may give a property other cases.
func Samples(name string) bool {
	return slices.ContainsFunc(properties, func(p property) bool { return p.name == name && !p.fixed && p.scripts == nil })
}

// Scenarios returns the scenarios that the properties play, named as their [Cases] are: the catching cases, the
// sweep of the fields, the bounds, and the given number for each property that samples them.
func Scenarios(seed int64, runs int) (all []scenario.Named, err error) {
	for _, p := range properties {
		if p.scripts != nil {
			for _, script := range p.scripts() {
				s, err := script.make()
				if err != nil {
					return nil, fmt.Errorf("%s/%s: %w", p.name, script.name, err)
				}
				all = append(all, scenario.Named{Name: p.name + "/" + script.name, Scenario: s})
			}
		}
		for i := 0; i < runs && p.profile != nil; i++ {
			all = append(all, scenario.Named{Name: p.name + "/" + strconv.Itoa(i), Scenario: p.sample(seed, i)})
		}
	}
	return all, nil
}

// RunCase runs one of [Cases], or the scenario or schedule at an absolute path. With shrink, the result of a
// sampled scenario that fails has its counterexample. The error is for a case that does not exist.
func RunCase(ctx context.Context, name string, seed int64, shrink bool) (Result, error) {
	result := Result{Name: name}
	if strings.HasPrefix(name, "/") {
		text, err := os.ReadFile(name)
		if IsSchedule(text) {
			err = replaySchedule(ctx, text, &result)
			return result, err
		}
		result.judge(runCase(ctx, script{name, func() (scenario.Scenario, error) { return parse(text, err) }}.asCase()))
		return result, nil
	}
	propertyName, part, _ := strings.Cut(name, "/")
	for _, p := range properties {
		if p.name != propertyName {
			continue
		}
		if number, err := strconv.Atoi(part); err == nil && p.profile != nil {
			result.play(ctx, p.sample(seed, number), shrink)
			return result, nil
		}
		if p.cases == nil {
			break
		}
		cases := p.cases()
		if at := slices.IndexFunc(cases, func(c check.Case) bool { return c.Name == part }); at >= 0 {
			result.judge(runCase(ctx, cases[at]))
			return result, nil
		}
	}
	return Result{}, fmt.Errorf("there is no case %q", name)
}

// IsSchedule tells a counterexample of the simulation from a scenario.
func IsSchedule(text []byte) bool { return simulation.IsSchedule(text) }

// sample returns the scenario with that number of those that the property draws.
func (p property) sample(seed int64, number int) scenario.Scenario {
	generator, rng := &scenario.Generator{Profile: *p.profile}, rand.New(rand.NewSource(p.seed(seed)))
	for range number {
		generator.Next(rng)
	}
	return generator.Next(rng)
}

func (r *Result) play(ctx context.Context, s scenario.Scenario, shrink bool) {
	_, err := s.Run(ctx)
	if r.judge(err); shrink {
		r.shrink(ctx, s, err)
	}
}

// shrink makes a counterexample of a scenario whose run ended in err, if that is a failed assertion.
func (r *Result) shrink(ctx context.Context, s scenario.Scenario, err error) {
	if violation, failed := errors.AsType[*check.Violation](err); failed {
		r.Counterexample = s.Until(violation).Shrink(func(s scenario.Scenario) error {
			_, err := s.Run(ctx)
			return err
		}).String()
	}
}
