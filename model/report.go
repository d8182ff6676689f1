package model

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tac/tac/model/internal/prover"
	"github.com/tac/tac/model/internal/suite"
	"github.com/tac/tac/model/internal/trace"
)

// Origin says where verdicts came from.
type Origin string

// Only Fresh and Cached verdicts were proved on this machine.
const (
	Fresh    Origin = "fresh"    // the prover ran just now
	Cached   Origin = "cached"   // the same prover ran on the same input earlier
	Recorded Origin = "recorded" // read from the committed record, not re-proved
	NotRun   Origin = "not run"
)

// Report is the result of [Prove].
type Report struct {
	Theories []Theory `json:"theories"`
	// Problems holds the failures that belong to no one theory.
	Problems []string `json:"problems,omitempty"`
}

// Run is one job of the prover.
type Run struct {
	Origin  Origin `json:"origin"`
	Tamarin string `json:"tamarin,omitempty"`
	Maude   string `json:"maude,omitempty"`
	// TamarinRS is the version of the second prover, if that searched first.
	TamarinRS string `json:"tamarin_rs,omitempty"`
	// Seconds is how long the prover took when it ran on this machine.
	Seconds  float64  `json:"seconds,omitempty"`
	Lemmas   []Lemma  `json:"lemmas"`
	Problems []string `json:"problems,omitempty"`
	// Notes holds the prover's warnings, waived or not, and says what was not checked.
	Notes []string `json:"notes,omitempty"`
}

// Theory is the proof of a theory, and those of its mutants.
type Theory struct {
	Name string `json:"name"`
	Run
	Mutants []Mutant `json:"mutants"`
}

// Mutant is the proof that a theory fails without one mechanism. Its first lemma is the named one.
type Mutant struct {
	ID      string `json:"id"`
	Summary string `json:"summary"`
	Patch   string `json:"patch"`
	Run
}

// Lemma is one verdict.
type Lemma struct {
	Name string `json:"name"`
	// Kind is universal, witness or helper.
	Kind    string `json:"kind"`
	Meaning string `json:"meaning,omitempty"`
	// Verdict is verified, falsified, incomplete, unproved or not run, and Expected is what it should be.
	Verdict  string `json:"verdict"`
	Expected string `json:"expected"`
	// By says which provers the verdict comes from, unless that is Tamarin alone.
	By string `json:"by,omitempty"`
	// Doubt says why the lemma is unproved, although the prover gave a verdict.
	Doubt string `json:"doubt,omitempty"`
	// Story tells the attack or the witness, one step a line.
	Story []string `json:"story,omitempty"`
	// FallsTo names the mutants that were shown to falsify a theory's lemma.
	FallsTo []string `json:"falls_to,omitempty"`
}

func assemble(p plan, outcomes map[*task]outcome) Report {
	var report Report
	for _, t := range p.tasks {
		if n := len(report.Theories); n == 0 || report.Theories[n-1].Name != t.Theory {
			report.Theories = append(report.Theories, Theory{Name: t.Theory, Run: Run{Origin: NotRun}})
		}
		theory := &report.Theories[len(report.Theories)-1]
		run := outcomes[t].Run
		run.Lemmas = lemmasOf(t.Job, outcomes[t])
		switch {
		case t.Mutant == "":
			theory.Run = run
		case t.Patch == nil:
			theory.Mutants = append(theory.Mutants, Mutant{ID: t.Mutant, Run: run})
		default:
			theory.Mutants = append(theory.Mutants, Mutant{t.Mutant, t.Patch.Header("Summary"), t.Patch.Text, run})
		}
	}
	for i, theory := range report.Theories {
		if p.whole[theory.Name] {
			report.Theories[i].checkCoverage()
		}
	}
	return report
}

func lemmasOf(job *suite.Job, result outcome) []Lemma {
	var lemmas []Lemma
	for _, goal := range job.Goals {
		lemma := Lemma{Name: goal.Name, Kind: string(suite.KindOf(goal.Heading)), Meaning: goal.Meaning,
			Verdict: string(NotRun), Expected: string(goal.Want)}
		if entry, ok := result.record.Lemma(goal.Name); ok {
			lemma.Verdict, lemma.By, lemma.Story = string(entry.Verdict), string(entry.By), storyOf(job, goal, entry)
		}
		if lemma.Doubt = result.doubts[goal.Name]; lemma.Doubt != "" {
			lemma.Verdict, lemma.By, lemma.Story = "unproved", "", nil
		}
		lemmas = append(lemmas, lemma)
	}
	return lemmas
}

func storyOf(job *suite.Job, goal suite.Goal, entry suite.Entry) []string {
	if len(entry.Trace) == 0 && len(entry.Story) == 0 && entry.Verdict == prover.Falsified && !goal.Witness && !job.IsDiff() {
		return trace.PlainStory(nil)
	}
	if len(entry.Trace) == 0 {
		return entry.Story
	}
	theory, err := job.Source.Parse()
	if err == nil {
		entry.Story, err = trace.Story(theory, entry.Trace)
	}
	if err != nil {
		return []string{"the trace cannot be told: " + err.Error()}
	}
	return entry.Story
}

// checkCoverage fails a universal lemma that no mutant sets out to falsify: nothing would show that
// it can be false.
func (t *Theory) checkCoverage() {
	for i, lemma := range t.Lemmas {
		attacked := false
		for _, mutant := range t.Mutants {
			for _, goal := range mutant.Lemmas {
				if goal.Name != lemma.Name || goal.Expected != string(prover.Falsified) {
					continue
				}
				attacked = true
				if goal.Verdict == goal.Expected {
					t.Lemmas[i].FallsTo = append(t.Lemmas[i].FallsTo, mutant.ID)
				}
			}
		}
		if lemma.Kind == string(suite.Universal) && lemma.Expected == string(prover.Verified) && !attacked {
			t.Problems = append(t.Problems, fmt.Sprintf("the lemma %s falls to no mutant", lemma.Name))
		}
	}
}

// runs calls visit on every job, with its name.
func (r Report) runs(visit func(name string, run Run)) {
	for _, theory := range r.Theories {
		visit(theory.Name, theory.Run)
		for _, mutant := range theory.Mutants {
			visit(path.Join(theory.Name, mutant.ID), mutant.Run)
		}
	}
}

// Err names every failure, one a line. It is nil only if something was checked and all of it holds.
func (r Report) Err() error {
	problems := slices.Clone(r.Problems)
	r.runs(func(name string, run Run) {
		for _, problem := range run.Problems {
			problems = append(problems, name+": "+problem)
		}
	})
	if len(problems) == 0 && len(r.Theories) == 0 {
		problems = []string{"nothing was proved"}
	}
	if len(problems) == 0 {
		return nil
	}
	return errors.New(strings.Join(problems, "\n"))
}

// Recorded reports whether any verdict was read from a record, and not proved on this machine.
func (r Report) Recorded() bool {
	recorded := false
	r.runs(func(_ string, run Run) { recorded = recorded || run.Origin == Recorded })
	return recorded
}

// Summary counts what holds, and says where the verdicts came from.
func (r Report) Summary() string {
	mutants := 0
	for _, theory := range r.Theories {
		for _, mutant := range theory.Mutants {
			if mutant.falsified() {
				mutants++
			}
		}
	}
	origins := map[Origin]int{}
	var versions []string
	r.runs(func(_ string, run Run) {
		origins[run.Origin]++
		version := "Tamarin " + run.Tamarin + ", Maude " + run.Maude
		if run.TamarinRS != "" {
			version += ", " + prover.Second + " " + run.TamarinRS
		}
		if run.Tamarin != "" && !slices.Contains(versions, version) {
			versions = append(versions, version)
		}
	})
	summary := fmt.Sprintf("%s, %s falsified", r.lemmaCounts(), count(mutants, "theory mutant"))
	switch {
	case len(versions) == 0:
		return summary
	case r.Recorded():
		summary += ": recorded, not re-proved"
	case origins[Cached] == 0:
		summary += ": proved afresh"
	default:
		summary += fmt.Sprintf(": %s run now, %d unchanged since a run on this machine", count(origins[Fresh], "job"), origins[Cached])
	}
	return summary + " (" + strings.Join(versions, "; ") + ")"
}

// lemmaCounts counts the claims about all runs apart from the witnesses, which show only that some run exists.
func (r Report) lemmaCounts() string {
	verified, both, expected := map[suite.Kind]int{}, 0, 0
	for _, theory := range r.Theories {
		for _, lemma := range theory.Lemmas {
			switch {
			case lemma.Kind == string(suite.Helper):
			case lemma.Verdict == string(prover.Verified):
				if verified[suite.Kind(lemma.Kind)]++; lemma.By == string(prover.Both) {
					both++
				}
			case lemma.Verdict == lemma.Expected:
				expected++
			}
		}
	}
	text := fmt.Sprintf("%s verified (%d universal, %d exists-trace",
		count(verified[suite.Universal]+verified[suite.Witness], "lemma"), verified[suite.Universal], verified[suite.Witness])
	if both > 0 {
		text += fmt.Sprintf("; %d by both provers", both)
	}
	if text += ")"; expected > 0 {
		text += fmt.Sprintf(", %d falsified as expected", expected)
	}
	return text
}

func (m Mutant) falsified() bool {
	return len(m.Lemmas) > 0 && !slices.ContainsFunc(m.Lemmas, func(l Lemma) bool { return l.Verdict != l.Expected })
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
