package mutants

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// Verdict is what became of a mutant.
type Verdict string

// The verdicts.
const (
	// Caught means that the clean code passes, and that the mutant builds and fails an assertion of its property.
	Caught   Verdict = "caught"
	Survived Verdict = "survived"
	Invalid  Verdict = "invalid"
	NotRun   Verdict = "not run" // this system cannot run what would judge it

	// Only a generated mutant ends in one of these. All but the last count as noticed.
	Wording  Verdict = "caught by wording" // a case fails only because a message has other words
	TimedOut Verdict = "timed out"
	Crashed  Verdict = "crashed" // a case ended in a panic, or in an error that it did not expect
	Excused  Verdict = "excused"
)

// Result is one row of the matrix.
type Result struct {
	ID             string  `json:"id"`
	Summary        string  `json:"summary"`
	Property       string  `json:"property"`
	Verdict        Verdict `json:"verdict"`
	Detail         string  `json:"detail,omitempty"`
	Counterexample string  `json:"counterexample,omitempty"`
	Patch          string  `json:"patch"` // a diff, or the changes of a named mutant
	// Cached says that the verdict is that of an earlier run on this machine, of which nothing has changed.
	Cached bool `json:"cached,omitempty"`
}

// AsExpected reports whether a mutant was caught, or the control survived.
func (r Result) AsExpected() bool {
	if r.ID == control {
		return r.Verdict == Survived
	}
	return r.Verdict == Caught
}

// Report is the result of [Builder.Run].
type Report struct {
	Seed    int64    `json:"seed"`
	Runs    int      `json:"runs"`
	Results []Result `json:"results"`
}

// Err names every mutant that was not as expected. It is nil only if some mutant ran.
func (r Report) Err() error {
	var problems []error
	ran := false
	for _, result := range r.Results {
		if result.Verdict == NotRun {
			continue
		}
		if ran = true; !result.AsExpected() {
			problems = append(problems, fmt.Errorf("%s: %s: %s", result.ID, result.Verdict, cmp.Or(result.Detail, "no assertion failed")))
		}
	}
	if !ran {
		return errors.New("no mutant ran")
	}
	return errors.Join(problems...)
}

// Summary counts what holds.
func (r Report) Summary() string {
	caught, mutants, cached, notes := 0, 0, 0, ""
	for _, result := range r.Results {
		if result.Cached {
			cached++
		}
		switch {
		case result.ID == control:
			notes += "; the control: " + string(result.Verdict)
			continue
		case result.Verdict == NotRun:
			notes += "; not run: " + result.ID
		case result.Verdict == Caught:
			caught++
		}
		mutants++
	}
	return fmt.Sprintf("%d of %d Go mutants caught%s%s", caught, mutants, notes, cachedNote(cached))
}

func cachedNote(cached int) string {
	if cached == 0 {
		return ""
	}
	return fmt.Sprintf("; %d unchanged since a run on this machine", cached)
}

// Print writes each counterexample, then the matrix and the summary.
func (r Report) Print(w io.Writer) {
	for _, result := range r.Results {
		if result.Detail != "" {
			fmt.Fprintf(w, "%s: %s\n  %s\n", result.ID, result.Summary, result.Detail)
			for line := range strings.Lines(result.Counterexample) {
				fmt.Fprint(w, "    ", line)
			}
			fmt.Fprintln(w)
		}
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "MUTANT\tPROPERTY\tVERDICT")
	for _, result := range r.Results {
		fmt.Fprintf(table, "%s\t%s\t%s\n", result.ID, cmp.Or(result.Property, "all"), result.Verdict)
	}
	table.Flush()
	fmt.Fprintf(w, "\n%s (seed %d, %d runs)\n", r.Summary(), r.Seed, r.Runs)
}
