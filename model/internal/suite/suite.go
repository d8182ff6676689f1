// Package suite turns the theories and mutants under model/tamarin into proof jobs, and keeps the
// records of those jobs.
package suite

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tac/tac/internal/patch"
	"github.com/tac/tac/model/internal/prover"
	"github.com/tac/tac/model/internal/spthy"
)

// The folders of a source tree that hold the model.
const (
	Dir        = "model/tamarin"
	mutantsDir = Dir + "/mutants"
	recordsDir = Dir + "/records"
)

// Theory is one theory with its mutants.
type Theory struct {
	Name string
	// Base proves every lemma of the theory as it is.
	Base    *Job
	Mutants []*Job

	tree fs.FS
}

// Load reads every theory and mutant of a source tree. A fault in one of them is its job's Err.
func Load(tree fs.FS) ([]*Theory, error) {
	files, err := fs.Glob(tree, Dir+"/*.spthy")
	if err != nil {
		return nil, err
	}
	var theories []*Theory
	for _, file := range files {
		source, err := spthy.Load(tree, file)
		if err != nil {
			return nil, err
		}
		if source.IsTheory() {
			name := strings.TrimSuffix(path.Base(file), ".spthy")
			theories = append(theories, &Theory{Name: name, Base: NewJob(name, source), tree: tree})
		}
	}
	if len(theories) == 0 {
		return nil, fmt.Errorf("%s holds no theory", Dir)
	}
	return theories, loadMutants(tree, theories)
}

func loadMutants(tree fs.FS, theories []*Theory) error {
	files, err := filesUnder(tree, mutantsDir, ".patch")
	if err != nil {
		return err
	}
	for _, file := range files {
		at := slices.IndexFunc(theories, func(t *Theory) bool { return path.Dir(file) == mutantsDir+"/"+t.Name })
		if at < 0 {
			return fmt.Errorf("%s is not in the folder of any theory", file)
		}
		data, err := fs.ReadFile(tree, file)
		if err != nil {
			return err
		}
		theory := theories[at]
		theory.Mutants = append(theory.Mutants, theory.Mutant(strings.TrimSuffix(path.Base(file), ".patch"), data))
	}
	return nil
}

func filesUnder(tree fs.FS, dir, suffix string) ([]string, error) {
	var files []string
	err := fs.WalkDir(tree, dir, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasSuffix(file, suffix) && !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, file)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return files, err
}

// Mutant makes the job for a patch of the theory.
func (t *Theory) Mutant(id string, patchFile []byte) *Job {
	job := &Job{Theory: t.Name, Mutant: id}
	if job.Patch, job.Err = patch.Parse(patchFile); job.Err == nil {
		job.Err = job.mutate(t)
	}
	return job
}

func (j *Job) mutate(t *Theory) error {
	base := t.Base
	if base.Err != nil {
		return errors.New("not tried, since the theory itself is at fault")
	}
	for _, file := range j.Patch.Paths() {
		if _, ok := base.Source.Files[file]; !ok {
			return fmt.Errorf("the patch does not apply: %s is no part of the theory %s", file, base.Source.Main)
		}
	}
	changed, err := j.Patch.Apply(t.tree)
	if err != nil {
		return err
	}
	mutated, err := base.Source.With(changed)
	if err != nil {
		return err
	}
	if mutated.Fingerprint() == base.Source.Fingerprint() {
		return errors.New("the patch changes nothing but comments and layout")
	}
	if j.Outline, err = mutated.Outline(); err != nil {
		return err
	}
	if err := sameLemmas(base.Outline.Lemmas, j.Outline.Lemmas); err != nil {
		return err
	}
	if err := j.readGoals(); err != nil {
		return err
	}
	// A helper that holds in the theory may be false in the mutant, and would then hide the attack.
	if j.Source, err = mutated.WithoutReuse(j.Patch.List("Helpers")); err != nil {
		return err
	}
	return checkOutline(j.Outline)
}

func sameLemmas(base, mutated []spthy.Heading) error {
	for i, lemma := range base {
		if i >= len(mutated) || mutated[i].Statement != lemma.Statement {
			return fmt.Errorf("the mutant edits the lemma %s: it may only change rules and restrictions", lemma.Name)
		}
	}
	if len(mutated) > len(base) {
		return fmt.Errorf("the mutant edits the lemmas: it adds %s", mutated[len(base)].Name)
	}
	return nil
}

// readGoals sets the verdicts that a mutant's headers promise.
func (j *Job) readGoals() error {
	for _, header := range []string{"Summary", "Falsifies", "Honest"} {
		if len(j.Patch.List(header)) == 0 {
			return fmt.Errorf("the patch lacks the header %s", header)
		}
	}
	j.Search = strings.ToLower(j.Patch.Header("Search"))
	if !slices.Contains([]string{"", "dfs", "bfs", "seqdfs"}, j.Search) {
		return fmt.Errorf("the header Search is %q, not dfs, bfs or seqdfs", j.Search)
	}
	for _, header := range []struct {
		name, kind string
		verdict    prover.Verdict
		fits       func(spthy.Heading) bool
	}{
		{"Falsifies", "universal lemma", prover.Falsified, func(l spthy.Heading) bool { return KindOf(l) == Universal && !l.Sources }},
		{"Honest", "witness", prover.Verified, func(l spthy.Heading) bool { return l.Witness }},
		{"Helpers", "reuse lemma", prover.Verified, func(l spthy.Heading) bool { return l.Reuse }},
	} {
		for _, name := range j.Patch.List(header.name) {
			lemma, ok := j.Outline.Lemma(name)
			if !ok || !header.fits(lemma) {
				return fmt.Errorf("the header %s names %s, which is no %s of %s", header.name, name, header.kind, j.Theory)
			}
			if slices.Contains(j.Lemmas(), name) {
				return fmt.Errorf("the headers name %s twice", name)
			}
			j.Goals = append(j.Goals, Goal{lemma, header.verdict})
		}
	}
	for _, lemma := range j.Outline.Lemmas {
		if lemma.Sources && !slices.Contains(j.Lemmas(), lemma.Name) {
			j.Goals = append(j.Goals, Goal{lemma, prover.Verified})
		}
	}
	return nil
}
