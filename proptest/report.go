package proptest

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/tac/tac/proptest/scenario"
)

// Verdict is how a property fared.
type Verdict string

// Only Failed is a detection.
const (
	Passed Verdict = "passed"
	Failed Verdict = "failed"  // an assertion failed
	Broken Verdict = "error"   // an error or a panic kept it from being judged
	NotRun Verdict = "not run" // this system lacks what it needs
)

// Result is one property's outcome.
type Result struct {
	Name    string  `json:"name"`
	Claim   string  `json:"claim"`
	Verdict Verdict `json:"verdict"`
	Cases   int     `json:"cases"` // that passed
	Unit    string  `json:"unit"`
	Steps   int     `json:"steps,omitempty"`
	Detail  string  `json:"detail,omitempty"`
	// Counterexample is the shrunk scenario, as the text of a file for [Replay].
	Counterexample string `json:"counterexample,omitempty"`

	reached scenario.Coverage
}

// Report is the result of [Run].
type Report struct {
	Seed    int64             `json:"seed"`
	Runs    int               `json:"runs"`
	Results []Result          `json:"results"`
	Reached scenario.Coverage `json:"reached"`
	// Missed is what no run reached. It is required only of all properties together.
	Missed []string `json:"missed,omitempty"`
}

func (r *Report) tally(whole bool) {
	r.Reached = scenario.Coverage{}
	for _, result := range r.Results {
		r.Reached.Merge(result.reached)
	}
	for _, goal := range scenario.Goals() {
		for _, value := range goal.Values {
			if whole && r.Reached[goal.Group][value] == 0 {
				r.Missed = append(r.Missed, goal.Group+" "+value)
			}
		}
	}
}

// With lists the properties that have a verdict.
func (r Report) With(verdict Verdict) []string {
	var names []string
	for _, result := range r.Results {
		if result.Verdict == verdict {
			names = append(names, result.Name)
		}
	}
	return names
}

// Err names every failure. It is nil only if some property passed and none failed.
func (r Report) Err() error {
	var problems []error
	for _, result := range r.Results {
		if result.Verdict == Failed || result.Verdict == Broken {
			problems = append(problems, fmt.Errorf("%s: %s: %s", result.Name, result.Verdict, result.Detail))
		}
	}
	switch {
	case len(problems) > 0:
		return errors.Join(problems...)
	case len(r.Missed) > 0:
		return fmt.Errorf("no run reached %s: more runs are needed", strings.Join(r.Missed, ", "))
	case len(r.With(Passed)) == 0:
		return errors.New("no property ran")
	}
	return nil
}

// Summary counts what holds.
func (r Report) Summary() string {
	steps := 0
	for _, result := range r.Results {
		steps += result.Steps
	}
	summary := fmt.Sprintf("%d of %d properties hold over %d steps", len(r.With(Passed)), len(r.Results), steps)
	if skipped := r.With(NotRun); len(skipped) > 0 {
		summary += "; not run: " + strings.Join(skipped, ", ")
	}
	return summary
}

// Print writes each property's verdict, what the runs reached, and the summary.
func (r Report) Print(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, result := range r.Results {
		fmt.Fprintf(table, "%s\t%s\t%d %s\t%s\n", result.Name, result.Verdict, result.Cases, result.Unit, result.Claim)
	}
	table.Flush()
	if len(r.Reached) > 0 { // Only scenarios have goals.
		fmt.Fprintln(w, "\nreached:")
		r.printReached(table)
		table.Flush()
	}
	for _, result := range r.Results {
		if result.Detail != "" {
			fmt.Fprintf(w, "\n%s: %s\n%s", result.Name, result.Detail, result.Counterexample)
		}
	}
	fmt.Fprintf(w, "\n%s\n", r.Summary())
}

func (r Report) printReached(table io.Writer) {
	for _, goal := range scenario.Goals() {
		var counts []string
		for _, value := range goal.Values {
			counts = append(counts, fmt.Sprintf("%s ×%d", value, r.Reached[goal.Group][value]))
		}
		fmt.Fprintf(table, "  %s\t%s\n", goal.Group, strings.Join(counts, ", "))
	}
}
