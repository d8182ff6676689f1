package proptest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/tac/tac/proptest/catches"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/proptest/scenario"
)

// CatchingCases is the property that plays the committed scenarios which have caught mutants.
const CatchingCases = "catching-cases"

var catchingProperty = listed(CatchingCases, "Each scenario that has caught a mutant holds on the clean code.", func() []check.Case {
	var cases []check.Case
	files, _ := fs.ReadDir(catches.Files, ".") // an embedded folder can always be read
	for _, file := range files {
		cases = append(cases, scenarioFile(strings.TrimSuffix(file.Name(), ".yaml"), func() ([]byte, error) {
			return catches.Files.ReadFile(file.Name())
		}))
	}
	return cases
})

func scenarioFile(name string, read func() ([]byte, error)) check.Case {
	return check.Case{Name: name, Run: func(ctx context.Context, _ string) error {
		text, err := read()
		if err != nil {
			return err
		}
		s, err := scenario.Parse(text)
		if err != nil {
			return err
		}
		_, err = s.Run(ctx)
		return err
	}}
}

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

// RunCase runs one of [Cases], or the scenario file at an absolute path. With shrink, the result of a
// sampled scenario that fails has its counterexample. The error is for a case that does not exist.
func RunCase(ctx context.Context, name string, seed int64, shrink bool) (Result, error) {
	result := Result{Name: name}
	if strings.HasPrefix(name, "/") {
		result.judge(runCase(ctx, scenarioFile(name, func() ([]byte, error) { return os.ReadFile(name) })))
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

// sample returns the scenario with that number of those that the property draws.
func (p property) sample(seed int64, number int) scenario.Scenario {
	generator, rng := &scenario.Generator{Profile: *p.profile}, rand.New(rand.NewSource(p.seed(seed)))
	for range number {
		generator.Next(rng)
	}
	return generator.Next(rng)
}

func (r *Result) play(ctx context.Context, s scenario.Scenario, shrink bool) {
	smallest := s
	fails := func(candidate scenario.Scenario) error {
		_, err := candidate.Run(ctx)
		if violation, failed := errors.AsType[*check.Violation](err); failed {
			if violation.Step > 0 {
				candidate.Steps = candidate.Steps[:violation.Step]
			}
			smallest = candidate
		}
		return err
	}
	if r.judge(fails(s)); !shrink || r.Verdict != Failed {
		return
	}
	for candidate := range scenario.Shrinks(&smallest) {
		_ = fails(candidate) // Only a failed assertion makes it the smallest.
	}
	r.Counterexample = smallest.String()
}
