package model

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tac/tac/internal/patch"
	"github.com/tac/tac/model/internal/prover"
	"github.com/tac/tac/model/internal/suite"
)

// task is a job that was selected.
type task struct {
	*suite.Job
	// recordedAs is the job whose record holds this one's verdicts, if there is one.
	recordedAs *suite.Job
}

// plan is all that one call of Prove does.
type plan struct {
	// tasks are grouped by theory, each theory before its mutants.
	tasks []*task
	// whole marks the theories that run with all their lemmas and mutants.
	whole    map[string]bool
	leftOver []string
}

func (r *runner) plan(ctx context.Context) (plan, error) {
	ownFile := slices.Contains([]string{".spthy", ".patch"}, filepath.Ext(r.Only))
	if ownFile && r.Record {
		return plan{}, errors.New("--record takes a theory or mutant of " + suite.Dir + " by its name, not a file")
	}
	if ownFile && r.prover == nil {
		return plan{}, fmt.Errorf("%s has no record, and %w: %s", r.Only, prover.ErrNotInstalled, InstallHint)
	}
	if filepath.Ext(r.Only) == ".spthy" {
		return r.planOwnTheory(ctx)
	}
	tree := os.DirFS(r.root)
	theories, err := suite.Load(tree)
	if err != nil {
		return plan{}, err
	}
	if ownFile {
		return r.planOwnPatch(theories)
	}
	selected, err := r.selectFrom(theories)
	if err == nil && r.Only == "" && r.Lemma == "" {
		selected.leftOver, err = suite.LeftOver(tree, theories)
	}
	return selected, err
}

func (r *runner) selectFrom(theories []*suite.Theory) (plan, error) {
	selected := plan{whole: map[string]bool{}}
	only := strings.Trim(r.Only+"/"+r.Lemma, "/")
	var names []string
	for _, theory := range theories {
		names = append(names, theory.Name)
		whole := only == "" || only == theory.Name
		name := strings.TrimPrefix(only, theory.Name+"/")
		selected.whole[theory.Name] = whole
		if whole {
			selected.tasks = append(selected.tasks, &task{Job: theory.Base, recordedAs: theory.Base})
		} else if _, ok := theory.Base.Outline.Lemma(name); ok {
			if r.Record {
				return plan{}, errors.New("--record takes a whole theory or a mutant, not one lemma")
			}
			selected.tasks = append(selected.tasks, &task{Job: theory.Base.Only(name), recordedAs: theory.Base})
		}
		for _, mutant := range theory.Mutants() {
			if whole || mutant.Mutant == name {
				selected.tasks = append(selected.tasks, &task{Job: mutant, recordedAs: mutant})
			}
		}
	}
	if len(selected.tasks) == 0 {
		return plan{}, fmt.Errorf("%s is no theory, lemma or mutant, and no .spthy or .patch file: the theories are %s",
			only, strings.Join(names, ", "))
	}
	return selected, nil
}

// planOwnTheory reads a researcher's theory as Tamarin expands it, so it may use the whole language.
func (r *runner) planOwnTheory(ctx context.Context) (plan, error) {
	job, err := suite.Own(ctx, r.prover, r.Only, r.Reading)
	if err != nil {
		return plan{}, err
	}
	if r.Lemma != "" {
		if _, ok := job.Outline.Lemma(r.Lemma); !ok {
			return plan{}, fmt.Errorf("%s has no lemma %s", r.Only, r.Lemma)
		}
		job = job.Only(r.Lemma)
	}
	return plan{tasks: []*task{{Job: job}}}, nil
}

func (r *runner) planOwnPatch(theories []*suite.Theory) (plan, error) {
	if r.Lemma != "" {
		return plan{}, errors.New("--lemma does not go with a patch, whose headers name its lemmas")
	}
	data, err := os.ReadFile(r.Only)
	if err != nil {
		return plan{}, err
	}
	parsed, err := patch.Parse(data)
	if err != nil {
		return plan{}, fmt.Errorf("%s: %w", r.Only, err)
	}
	for _, theory := range theories {
		if slices.Contains(parsed.Paths(), theory.Base.Source.Main) {
			return plan{tasks: []*task{{Job: theory.Base.Mutate(strings.TrimSuffix(filepath.Base(r.Only), ".patch"), data)}}}, nil
		}
	}
	return plan{}, fmt.Errorf("%s edits no theory: its paths must look like %s", r.Only, theories[0].Base.Source.Main)
}
