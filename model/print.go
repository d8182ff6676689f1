package model

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/tac/tac/model/internal/prover"
)

// Print writes a table for each theory, the stories, and the summary. It always tells an attack that
// should not exist, and with stories every attack and witness.
func (r Report) Print(w io.Writer, stories bool) {
	for _, theory := range r.Theories {
		fmt.Fprintln(w, theory.Name)
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		for _, lemma := range theory.Lemmas {
			fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", lemma.Kind, lemma.Name, lemma.shownVerdict(), strings.TrimSuffix(string(theory.Origin)+", by "+lemma.By, ", by "))
		}
		for _, mutant := range theory.Mutants {
			fmt.Fprintf(table, "  mutant\t%s\t%s\t%s\n", mutant.ID, mutant.shownVerdict(), mutant.Origin)
		}
		table.Flush()
		for _, note := range theory.Notes {
			fmt.Fprintln(w, "  note:", note)
		}
		fmt.Fprintln(w)
	}
	r.runs(func(name string, run Run) {
		for _, lemma := range run.Lemmas {
			if len(lemma.Story) > 0 && (stories || lemma.Verdict != lemma.Expected) {
				lemma.printStory(w, name)
			}
		}
	})
	fmt.Fprintln(w, r.Summary())
	if r.Recorded() {
		fmt.Fprintln(w, "recorded, not re-proved: to prove it yourself,", InstallHint)
	}
}

func (l Lemma) shownVerdict() string {
	if l.Verdict == l.Expected && l.Verdict == string(prover.Falsified) {
		return l.Verdict + ", as expected"
	}
	if l.Verdict == l.Expected || l.Verdict == string(NotRun) {
		return l.Verdict
	}
	return strings.TrimSuffix(strings.ToUpper(l.Verdict)+": "+l.Doubt, ": ")
}

func (m Mutant) shownVerdict() string {
	for _, lemma := range m.Lemmas {
		if lemma.Verdict != lemma.Expected && lemma.Verdict != string(NotRun) {
			return lemma.Name + " is " + lemma.shownVerdict()
		}
	}
	if !m.falsified() {
		return "NO VERDICT"
	}
	return "falsifies " + m.Lemmas[0].Name
}

func (l Lemma) printStory(w io.Writer, job string) {
	if l.Verdict == string(prover.Falsified) {
		fmt.Fprintf(w, "%s: an attack on %s\n", job, l.Name)
	} else {
		fmt.Fprintf(w, "%s: a run that shows %s\n", job, l.Name)
	}
	if l.Meaning != "" {
		fmt.Fprintf(w, "  The lemma: %s\n", l.Meaning)
	}
	for i, line := range l.Story {
		fmt.Fprintf(w, "  %2d. %s\n", i+1, line)
	}
	fmt.Fprintln(w)
}
