package proof

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"golang.org/x/tools/go/ssa"

	"github.com/tac/tac/harness/proof/internal/smt"
)

// Report is the result of [Run].
type Report struct {
	Solver string `json:"solver"`
	// Recorded says that no solver ran, and that the answers are those of the record.
	Recorded bool `json:"recorded"`
	// StaleRecord says that z3 has proved queries which the record lacks.
	StaleRecord bool      `json:"stale_record,omitempty"`
	Theorems    []Theorem `json:"theorems"`
	Queries     int       `json:"queries"`
	// Functions lists those of the gate that were translated.
	Functions []string `json:"functions"`
	Mutants   []Mutant `json:"mutants,omitempty"`
}

// Theorem is an exported function of spec/gate/theorems.go.
type Theorem struct {
	Name   string `json:"name"`
	Proved bool   `json:"proved"`
	// Claims lists those that z3 has shown to follow from the assumptions and the Lemmas.
	Claims         []string        `json:"claims"`
	Lemmas         []string        `json:"lemmas,omitempty"`
	Problem        string          `json:"problem,omitempty"`
	Counterexample *Counterexample `json:"counterexample,omitempty"`

	answers    map[string]smt.Answer // by the query's digest
	translated []*ssa.Function
}

// Proved reports whether there is a theorem of this name, and it is proved.
func (r *Report) Proved(name string) bool {
	return slices.ContainsFunc(r.Theorems, func(t Theorem) bool { return t.Name == name && t.Proved })
}

// Err names each theorem that is not proved, with its counterexample, and each mutant that has no verdict.
func (r *Report) Err() error {
	var all []error
	if len(r.Theorems) == 0 {
		all = append(all, fmt.Errorf("%s has no theorem", specDir))
	}
	for _, t := range r.Theorems {
		if !t.Proved {
			all = append(all, fmt.Errorf("%s is not proved: %s%s", t.Name, t.Problem, t.Counterexample.describe()))
		}
	}
	for _, m := range r.Mutants {
		if m.Problem != "" {
			all = append(all, fmt.Errorf("the mutant %s has no verdict: %s", m.Name, m.Problem))
		}
	}
	return errors.Join(all...)
}

func (c *Counterexample) describe() string {
	if c == nil {
		return ""
	}
	text := fmt.Sprintf("\n  counterexample at %s (%s), run on the compiled code:", c.At, c.What)
	for _, call := range c.Calls {
		verb := "returns"
		if call.Panicked {
			verb = "panics:"
		}
		text += fmt.Sprintf("\n    %s\n      %s %s", call.Expression, verb, call.Returned)
		if !call.AsTranslated && call.Results[0] != "" {
			text += "\n      THE TRANSLATOR IS WRONG: it gives " + strings.Join(call.Results, ", ")
		}
	}
	return text
}

// Summary counts what is proved, and says who proved it.
func (r *Report) Summary() string {
	proved := len(slices.DeleteFunc(slices.Clone(r.Theorems), func(t Theorem) bool { return !t.Proved }))
	text := fmt.Sprintf("%d of %d theorems about %d functions, in %d queries, ", proved, len(r.Theorems), len(r.Functions), r.Queries)
	switch {
	case r.Recorded:
		text += "as recorded from " + r.Solver + " and not re-proved"
	case r.StaleRecord:
		text += "by " + r.Solver + "; the record is stale, so run `tacverify prove gate --record`"
	default:
		text += "by " + r.Solver
	}
	if r.Mutants != nil {
		broken := len(slices.DeleteFunc(slices.Clone(r.Mutants), func(m Mutant) bool { return m.Breaks == "" }))
		text += fmt.Sprintf("; of %d mutants, %d break a theorem and %d are proved equivalent", len(r.Mutants), broken, len(r.equivalent()))
	}
	return text
}

func (r *Report) equivalent() []Mutant {
	return slices.DeleteFunc(slices.Clone(r.Mutants), func(m Mutant) bool { return m.Breaks != "" || m.Problem != "" })
}

// Print writes each theorem with its claims, the equivalent mutants, and the summary.
func (r *Report) Print(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "THEOREM\tVERDICT\tCLAIMS")
	for _, t := range r.Theorems {
		switch {
		case !t.Proved:
			fmt.Fprintf(table, "%s\tNOT PROVED\t%s\n", t.Name, t.Problem)
		case r.Recorded:
			fmt.Fprintf(table, "%s\trecorded\t%s\n", t.Name, strings.Join(t.Claims[1:], "\n\t\t"))
		default:
			fmt.Fprintf(table, "%s\tproved\t%s\n", t.Name, strings.Join(t.Claims[1:], "\n\t\t"))
		}
	}
	table.Flush()
	fmt.Fprintf(w, "\nEach theorem also says that %s, and its assumptions must be satisfiable.\n", safety)
	fmt.Fprintf(w, "translated: %s\n", strings.Join(r.Functions, ", "))
	for _, m := range r.equivalent() {
		fmt.Fprintln(w, "proved equivalent:", m.Name)
	}
	fmt.Fprintln(w, r.Summary())
}
