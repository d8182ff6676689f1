package experiment

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest/scenario"
)

type caseGroup struct {
	Group string `yaml:"group"`
	Cases []struct {
		Name  string `yaml:"name"`
		Paper string `yaml:"paper"` // what the paper says happens, where the report is to show both
		Steps []struct {
			scenario.Step `yaml:",inline"`
			Expect        string `yaml:"expect"`
		} `yaml:"steps"`
	} `yaml:"cases"`
}

// setting is the deployment of every case, after some first steps.
func setting(algorithm wire.Algorithm, admission bool, first ...scenario.Step) scenario.Scenario {
	return scenario.Scenario{
		Algorithm: algorithm, Roles: []string{"a", "b"}, Autonomy: []int{0, 1}, Controller: scenario.Controller{Rule: "tac"},
		Admission: admission, Steps: slices.Clone(first),
	}
}

type caseRun struct {
	group, name, paper string
	scenario.Scenario
	expected []string
}

// runCases runs a file's cases under each algorithm, and measures how many are as expected.
func (r *Result) runCases(ctx context.Context, file string, algorithms []wire.Algorithm, admission bool, first ...scenario.Step) error {
	groups, err := load[[]caseGroup]("cases/" + file)
	if err != nil {
		return err
	}
	var runs []caseRun
	for _, g := range groups {
		for _, c := range g.Cases {
			for _, algorithm := range algorithms {
				run := caseRun{group: g.Group, name: c.Name, paper: c.Paper, Scenario: setting(algorithm, admission, first...)}
				for _, step := range c.Steps {
					run.Steps, run.expected = append(run.Steps, step.Step), append(run.expected, step.Expect)
				}
				if err := run.Check(); err != nil {
					return fmt.Errorf("%s, %s: %w", file, c.Name, err)
				}
				runs = append(runs, run)
			}
		}
	}
	answers, err := each(ctx, runs, func(ctx context.Context, run caseRun) ([]string, error) {
		played, err := run.Run(ctx)
		if errors.As(err, new(*scenario.Violation)) {
			return []string{err.Error()}, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", run.name, err)
		}
		return played.Answers()[len(first):], nil
	})
	if err == nil {
		r.tallyCases(file, groups, runs, answers)
		r.besidePaper(runs, answers)
	}
	return err
}

func (r *Result) tallyCases(file string, groups []caseGroup, runs []caseRun, answers [][]string) {
	r.note("The paper's cases are not public. These are our own, in its groups, so their count is labelled substituted.")
	r.sample("group", "case", "algorithm", "expected", "measured")
	ran, passed, wrong := map[string]int{}, map[string]int{}, 0
	for i, run := range runs {
		want, got := strings.Join(run.expected, ", "), strings.Join(answers[i], ", ")
		r.sample(run.group, run.name, string(run.Algorithm), want, got)
		if ran[run.group]++; got == want {
			passed[run.group]++
		} else if wrong++; wrong <= 10 {
			r.Problems = append(r.Problems, fmt.Sprintf("%s, %s: expected %s, and got %s", run.name, run.Algorithm, want, got))
		}
	}
	rows := [][]string{{"group", "cases", "as expected"}}
	for _, g := range groups {
		rows = append(rows, []string{g.Group, itoa(ran[g.Group]), itoa(passed[g.Group])})
	}
	r.table("Cases", "those of harness/experiment/cases/"+file+", once for each algorithm", rows)
	measure(r, "cases as expected", len(runs)-wrong)
	measure(r, "cases not as expected", wrong)
}

// besidePaper shows each step's answer for the cases of which the paper says something.
func (r *Result) besidePaper(runs []caseRun, answers [][]string) {
	rows := [][]string{{"case", "paper", "here"}}
	for i, run := range runs {
		if run.paper == "" || len(answers[i]) != len(run.expected) {
			continue
		}
		var steps []string
		for n, step := range run.Steps[len(run.Steps)-len(run.expected):] {
			steps = append(steps, fmt.Sprint(step.Do, " ", answers[i][n]))
		}
		rows = append(rows, []string{run.name, run.paper, strings.Join(steps, ", ")})
	}
	if len(rows) > 1 {
		r.table("Beside the paper", "each step's answer, in one row if all algorithms agree", slices.CompactFunc(rows, slices.Equal))
	}
}

// concurrently has 24 clients submit one slot's message at once, under each algorithm.
func (r *Result) concurrently(ctx context.Context, action scenario.Action) error {
	var results []string
	for _, algorithm := range four {
		step := scenario.Step{Do: action, Role: "a"}
		history, err := setting(algorithm, action == scenario.Request, slices.Repeat([]scenario.Step{step}, 24)...).RunConcurrently(ctx, 24)
		if err != nil {
			return err
		}
		counts := map[string]int{}
		for _, operation := range history.Operations {
			counts[fmt.Sprint(operation.Output)]++
		}
		var parts []string
		for _, answer := range slices.Sorted(maps.Keys(counts)) {
			parts = append(parts, fmt.Sprint(counts[answer], " ", answer))
		}
		results = append(results, strings.Join(parts, ", "))
	}
	measure(r, "24 concurrent submissions", agreed(results))
	return nil
}
