package proptest

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/tac/tac/proptest/catches"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/proptest/scenario"
)

// CatchingCases is the property that plays the committed scenarios which have caught mutants.
const CatchingCases = "catching-cases"

var scriptedProperties = []property{
	scripted(CatchingCases, "Each scenario that has caught a mutant holds on the clean code.", catching),
	scripted("fields", "Each field of each message decides what the protocol says it does, and nothing else.", sorted(scenario.Sweep)),
	scripted("bounds", "The longest texts, the largest numbers, and the most visits, roles and keys are decided like any others.", sorted(scenario.Bounds)),
}

// script is a scenario that is made only when it is needed.
type script struct {
	name string
	make func() (scenario.Scenario, error)
}

func (s script) asCase() check.Case {
	return check.Case{Name: s.name, Run: func(ctx context.Context, _ string) error {
		made, err := s.make()
		if err == nil {
			_, err = made.Run(ctx)
		}
		return err
	}}
}

func parse(text []byte, err error) (scenario.Scenario, error) {
	if err != nil {
		return scenario.Scenario{}, err
	}
	return scenario.Parse(text)
}

func catching() (all []script) {
	files, _ := fs.ReadDir(catches.Files, ".") // An embedded folder can always be read.
	for _, file := range files {
		all = append(all, script{strings.TrimSuffix(file.Name(), ".yaml"), func() (scenario.Scenario, error) {
			return parse(catches.Files.ReadFile(file.Name()))
		}})
	}
	return all
}

// sorted lists scenarios by their names.
func sorted(named func() map[string]func() scenario.Scenario) func() []script {
	return func() (all []script) {
		scenarios := named()
		for _, name := range slices.Sorted(maps.Keys(scenarios)) {
			all = append(all, script{name, func() (scenario.Scenario, error) { return scenarios[name](), nil }})
		}
		return all
	}
}

// scripted makes a property that holds if each of a fixed list of scenarios does.
func scripted(name, claim string, scripts func() []script) property {
	p := property{name: name, claim: claim, scripts: scripts}
	p.cases = func() (cases []check.Case) {
		for _, s := range scripts() {
			cases = append(cases, s.asCase())
		}
		return cases
	}
	p.run = func(ctx context.Context, _ Options, result *Result) error {
		result.Unit = "scenarios"
		for _, script := range scripts() {
			s, err := script.make()
			if err != nil {
				return fmt.Errorf("%s: %w", script.name, err)
			}
			played, err := s.Run(ctx)
			if err != nil {
				result.shrink(ctx, s, err)
				return fmt.Errorf("%s: %w", script.name, err)
			}
			result.count(played)
		}
		return nil
	}
	return p
}

// count adds a run that passed.
func (r *Result) count(played scenario.Result) {
	r.Cases++
	r.Steps += len(played.Steps)
	r.reached.Merge(played.Reached)
}
