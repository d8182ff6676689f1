package campaign

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tac/tac/internal/excuse"
	"github.com/tac/tac/model"
	"github.com/tac/tac/model/internal/prover"
	"github.com/tac/tac/model/internal/spthy"
	"github.com/tac/tac/model/internal/suite"
	"github.com/tac/tac/model/internal/trace"
)

// The kinds of excuse. Any of them gives an undecided mutant its reason, but the last excuses no survivor.
const (
	equivalent = "equivalent"
	harmless   = "harmless"
	undecided  = "undecided"
)

// patched is the operator of a mutant that a user wrote.
const patched spthy.Operator = "patch"

// subject is the theory that is mutated.
type subject struct {
	base *suite.Job
	// handWritten holds the theory's named mutants, and named those that falsify each lemma.
	handWritten []*suite.Job
	named       map[string][]string

	excusesFile string
	excuses     map[string]excuse.Excuse
	supplied    map[string][]suppliedAttack
	spared      []spthy.Spared

	// unmutated is nil if the trace checker cannot read the theory.
	unmutated *spthy.Theory
	// claims and helpers are the universal lemmas that hold of the theory, and witnesses the runs that it has.
	claims, helpers []string
	witnesses       map[string][]trace.Step
	// warnings are those that the theory has without a mutant.
	warnings        []prover.Warning
	versions        prover.Versions
	problems, notes []string
	// monotone says that every restriction stays true when steps are taken out of a run.
	monotone bool
}

func (s *subject) universal() []string { return slices.Concat(s.claims, s.helpers) }

func (c *campaign) loadSubject(ctx context.Context) error {
	c.subject = &subject{named: map[string][]string{}, witnesses: map[string][]trace.Step{}}
	var err error
	if c.own() {
		err = c.loadOwn(ctx)
	} else {
		err = c.loadOurs()
	}
	if err != nil {
		return err
	}
	c.excusesFile = strings.TrimSuffix(c.base.Source.Main, ".spthy") + ".excuses"
	text, err := c.readBeside(c.excusesFile)
	if err != nil {
		return err
	}
	if c.excuses, err = excuse.Parse(c.excusesFile, text, equivalent, harmless, undecided); err != nil {
		return err
	}
	attacksFile := strings.TrimSuffix(c.excusesFile, ".excuses") + ".attacks"
	if text, err = c.readBeside(attacksFile); err != nil {
		return err
	}
	c.supplied, err = parseAttacks(attacksFile, text)
	return err
}

var lineEnd = regexp.MustCompile(`\r\n?`)

// readBeside reads a file that the theory may have beside it, and gives it LF line ends. One that is missing is empty.
func (c *campaign) readBeside(file string) ([]byte, error) {
	text, err := os.ReadFile(filepath.Join(c.root, file))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return lineEnd.ReplaceAll(text, []byte("\n")), err
}

func (c *campaign) loadOwn(ctx context.Context) (err error) {
	c.root = ""
	if c.base, err = suite.Own(ctx, c.prover, c.Theory, c.Reading); err != nil {
		return err
	}
	if c.base.Outline.Translated && len(c.Patches) == 0 {
		c.base.Source = c.base.Expanded
		c.notes = append(c.notes, "the mutants are those of Tamarin's translation into rules, and so are their line numbers")
	}
	return nil
}

func (c *campaign) loadOurs() error {
	theories, err := suite.Load(os.DirFS(c.root))
	var names []string
	for _, theory := range theories {
		if names = append(names, theory.Name); theory.Name == c.Theory {
			c.base, c.handWritten = theory.Base, theory.Mutants()
			return err
		}
	}
	if err != nil {
		return err
	}
	return fmt.Errorf("%s is no .spthy file, and none of the theories %s", c.Theory, strings.Join(names, ", "))
}

// proveBase finds what holds of the theory as it is. A lemma that does not hold there says nothing of a mutant.
func (c *campaign) proveBase(ctx context.Context) error {
	record, err := c.baseRecord(ctx)
	if err != nil {
		return err
	}
	c.versions, c.warnings = record.Versions, record.Warnings
	review := c.base.Review(record)
	c.problems, c.notes = review.Problems, append(c.notes, review.Notes...)
	for _, goal := range c.base.Goals {
		switch entry, _ := record.Lemma(goal.Name); {
		case entry.Verdict != prover.Verified || review.Doubts[goal.Name] != "":
		case goal.Witness:
			c.witnesses[goal.Name] = entry.Trace
		case suite.KindOf(goal.Heading) == suite.Universal && !goal.Sources:
			c.claims = append(c.claims, goal.Name)
		default:
			c.helpers = append(c.helpers, goal.Name)
		}
	}
	if len(c.claims) == 0 {
		return errors.New(strings.Join(append(c.problems, "no universal lemma holds of the theory, so no mutant can be caught"), "\n"))
	}
	if len(c.witnesses) == 0 {
		c.notes = append(c.notes, "the theory has no exists-trace lemma, so no honest run was looked for in its mutants")
	}
	c.unmutated, _ = c.base.Checker() // The review has a note on why the checker cannot read the theory.
	c.monotone = c.unmutated != nil && c.unmutated.SurvivesRemoval()
	c.borrowNamed()
	return nil
}

func (c *campaign) baseRecord(ctx context.Context) (suite.Record, error) {
	if c.base.Err != nil {
		return suite.Record{}, c.base.Err
	}
	if !c.own() && !c.Fresh {
		if record, err := c.base.Recorded(os.DirFS(c.root)); err == nil || c.prover == nil {
			return record, err
		}
	}
	patient := *c.prover
	patient.Timeout, patient.Threads = max(c.Timeout, model.DefaultTimeout), c.Jobs
	proof, err := c.base.Prove(ctx, &patient, c.Fresh, func(line string) { c.Progress("prove: " + line) })
	return proof.Record, err
}

// borrowNamed notes which lemmas fall to the named mutants, and offers their attacks to the derived ones.
func (c *campaign) borrowNamed() {
	for _, job := range c.handWritten {
		record, _ := job.Recorded(os.DirFS(c.root)) // It is for `prove` to report a stale record.
		for _, goal := range job.Goals {
			if goal.Want != prover.Falsified {
				continue
			}
			c.named[goal.Name] = append(c.named[goal.Name], job.Mutant)
			if entry, ok := record.Lemma(goal.Name); ok && !c.Fresh {
				c.pool.add("", entry.Trace)
			}
		}
	}
}

// derive makes a trial of each patch, or else of each change that the theory's text allows.
func (c *campaign) derive() ([]*trial, error) {
	var trials []*trial
	for _, file := range c.Patches {
		job, err := c.base.Patched(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		trials = append(trials, &trial{campaign: c, job: job, Change: spthy.Change{Name: file, Operator: patched, Side: spthy.Protocol, After: job.Patch.Text}})
	}
	if len(c.Patches) > 0 {
		return trials, nil
	}
	changes, spared := c.base.Outline.Changes()
	c.spared = spared
	for _, change := range changes {
		trials = append(trials, &trial{campaign: c, Change: change})
	}
	if len(trials) == 0 && c.base.Err == nil {
		return nil, fmt.Errorf("%s has no restriction, and no premise that checks anything, so it has no mutants", c.Theory)
	}
	return trials, nil
}
