package suite

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tac/tac/internal/patch"
	"github.com/tac/tac/model/internal/prover"
	"github.com/tac/tac/model/internal/spthy"
	"github.com/tac/tac/model/internal/trace"
)

// Kind is the part that a lemma plays.
type Kind string

// A Universal lemma is a claim about all runs and must fall to some mutant. A Witness claims that
// some run exists. A Helper, named helper_*, only serves other proofs.
const (
	Universal Kind = "universal"
	Witness   Kind = "witness"
	Helper    Kind = "helper"
)

// KindOf tells a lemma's kind.
func KindOf(lemma spthy.Heading) Kind {
	switch {
	case lemma.Witness:
		return Witness
	case strings.HasPrefix(lemma.Name, "helper_"):
		return Helper
	default:
		return Universal
	}
}

// Goal is a lemma and the verdict that it must get.
type Goal struct {
	spthy.Heading
	Want prover.Verdict
}

// Job is one run of the prover. It proves every lemma that its proofs assume.
type Job struct {
	Theory string
	// Mutant and Patch are empty for the theory as it is.
	Mutant string
	Patch  *patch.Patch

	prover.Input
	Outline spthy.Outline
	// Expanded is a user's theory as Tamarin prints it, in plain rules.
	Expanded *spthy.Source
	// Goals of a mutant start with its named lemma.
	Goals  []Goal
	Search string
	// Err says why the job cannot be run.
	Err error

	// added holds the lemmas that Tamarin adds to those that are written, and waived the warnings that may pass.
	added  []spthy.Heading
	waived []string
}

// NewJob makes the job that verifies every lemma of a theory.
func NewJob(name string, source *spthy.Source) *Job {
	job := &Job{Theory: name, Input: prover.Input{Source: source}}
	job.Outline, job.Err = source.Outline()
	job.setGoals()
	return job
}

// setGoals asks for every lemma to be verified, unless its comment expects it to be falsified.
func (j *Job) setGoals() {
	for _, lemma := range j.Outline.Lemmas {
		goal := Goal{lemma, prover.Verified}
		if lemma.Fails {
			goal.Want = prover.Falsified
		}
		j.Goals = append(j.Goals, goal)
	}
	if j.Err == nil {
		j.Err = j.checkOutline()
	}
}

// Vacuous names each formula that speaks of an action that no rule emits. Tamarin's translations add such
// restrictions themselves, so there only the lemmas count.
func (j *Job) Vacuous() []string {
	return slices.DeleteFunc(j.Outline.Vacuous(), func(problem string) bool {
		return j.Outline.Translated && !strings.HasPrefix(problem, "lemma ")
	})
}

func (j *Job) checkOutline() error {
	if len(j.Outline.Lemmas) == 0 {
		return errors.New("the theory has no lemma, so there is nothing to prove")
	}
	if vacuous := j.Vacuous(); len(vacuous) > 0 {
		return errors.New(strings.Join(vacuous, "; "))
	}
	return nil
}

// Only narrows a theory's job to one lemma and those that its proof may assume.
func (j *Job) Only(lemma string) *Job {
	narrowed := *j
	narrowed.Goals = nil
	at := slices.Index(j.Lemmas(), lemma)
	for i, goal := range j.Goals {
		if i == at || goal.Sources || goal.Reuse && i < at {
			narrowed.Goals = append(narrowed.Goals, goal)
		}
	}
	return &narrowed
}

// Name is THEORY or THEORY/MUTANT.
func (j *Job) Name() string { return path.Join(j.Theory, j.Mutant) }

// Lemmas names the job's goals.
func (j *Job) Lemmas() []string {
	names := make([]string, len(j.Goals))
	for i, goal := range j.Goals {
		names[i] = goal.Name
	}
	return names
}

// Record reduces a result to the job's goals. It fails unless the prover's summary lists exactly
// the theory's lemmas.
func (j *Job) Record(result prover.Result) (Record, error) {
	findings := map[string]prover.Finding{}
	for _, finding := range result.Lemmas {
		lemma, ok := j.Outline.Lemma(finding.Name)
		if _, twice := findings[finding.Name]; twice || !ok || lemma.Witness != finding.Witness {
			return Record{}, fmt.Errorf("the prover gives a verdict on %s, which is not such a lemma of the theory", finding.Name)
		}
		findings[finding.Name] = finding
	}
	for _, lemma := range j.added { // Tamarin writes no sources lemma for a mutant that needs none, so none is assumed.
		if _, ok := findings[lemma.Name]; !ok && lemma.Sources {
			findings[lemma.Name] = prover.Finding{Name: lemma.Name, Verdict: prover.Verified}
		}
	}
	for _, lemma := range j.Outline.Lemmas {
		if _, ok := findings[lemma.Name]; !ok {
			return Record{}, fmt.Errorf("missing verdict: the prover's summary lacks the lemma %s", lemma.Name)
		}
	}
	record := Record{Hash: j.hash(), Versions: result.Versions, Warnings: result.Warnings}
	theory, outsideSubset := j.Checker()
	for _, goal := range j.Goals {
		finding := findings[goal.Name]
		entry := Entry{Name: goal.Name, Verdict: finding.Verdict, By: finding.By}
		err := outsideSubset
		if err == nil {
			entry.Trace, err = trace.Steps(theory, finding.Trace)
		}
		if err == nil && theory.Inexact && finding.HasTrace() {
			err = trace.Shows(theory, entry.Trace, goal.Name)
		}
		if err != nil && finding.HasTrace() && !j.IsDiff() {
			entry.Trace, entry.Story = nil, trace.PlainStory(finding.Trace)
		}
		record.Lemmas = append(record.Lemmas, entry)
	}
	return record, nil
}

// Judge names every goal whose verdict is wrong or missing.
func (j *Job) Judge(record Record) []string {
	var problems []string
	for _, goal := range j.Goals {
		switch entry, ok := record.Lemma(goal.Name); {
		case !ok:
			problems = append(problems, fmt.Sprintf("missing verdict: there is none for the lemma %s", goal.Name))
		case entry.Verdict == prover.Incomplete:
			problems = append(problems, fmt.Sprintf("missing verdict: the analysis of %s is incomplete", goal.Name))
		case entry.Verdict != goal.Want:
			problems = append(problems, fmt.Sprintf("wrong verdict: %s is %s, and should be %s", goal.Name, entry.Verdict, goal.Want))
		}
	}
	return problems
}

// Checker returns the theory as the trace checker reads it, or says why that cannot.
func (j *Job) Checker() (*spthy.Theory, error) {
	switch {
	case j.IsDiff():
		return nil, errors.New("the prover writes none for a diff theory")
	case len(j.added) > 0:
		return nil, errors.New("--auto-sources has changed the rules")
	}
	return j.Source.Parse()
}

// IsDiff reports whether the theory is read as a diff theory.
func (j *Job) IsDiff() bool { return slices.Contains(j.Flags, prover.Diff) }

// CheckTrace checks the trace on which one verdict rests. It has nothing to say of a theory outside the
// checker's subset, or of a trace that the checker cannot complete (see [spthy.Theory]).
func (j *Job) CheckTrace(goal Goal, entry Entry) error {
	if !(prover.Finding{Witness: goal.Witness, Verdict: entry.Verdict}).HasTrace() {
		return nil
	}
	if theory, outsideSubset := j.Checker(); outsideSubset == nil && (!theory.Inexact || len(entry.Story) == 0) {
		if err := trace.Shows(theory, entry.Trace, goal.Name); err != nil {
			return fmt.Errorf("the trace of %s does not show its verdict: %w", goal.Name, err)
		}
	}
	return nil
}
