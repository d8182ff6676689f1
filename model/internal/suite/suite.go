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
	"sync"

	"github.com/tac/tac/internal/patch"
	"github.com/tac/tac/model/internal/prover"
	"github.com/tac/tac/model/internal/spthy"
)

// The folders of a source tree that hold the model.
const (
	Dir        = "model/tamarin"
	mutantsDir = Dir + "/mutants"
	RecordsDir = Dir + "/records"
)

// Theory is one theory with its mutants.
type Theory struct {
	Name string
	// Base proves every lemma of the theory as it is.
	Base    *Job
	Patches []Patch
}

// Patch is a hand-written mutant. It is applied when its job is first needed.
type Patch struct {
	ID  string
	Job func() *Job
}

// Mutants returns the job of each patch.
func (t *Theory) Mutants() (jobs []*Job) {
	for _, p := range t.Patches {
		jobs = append(jobs, p.Job())
	}
	return jobs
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
			theories = append(theories, &Theory{Name: name, Base: NewJob(name, source)})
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
		theory, id := theories[at], strings.TrimSuffix(path.Base(file), ".patch")
		theory.Patches = append(theory.Patches, Patch{id, sync.OnceValue(func() *Job { return theory.Base.Mutate(id, data) })})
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

// Mutate makes the job for a patch of the theory, whose headers say what it must show.
func (j *Job) Mutate(id string, patchFile []byte) *Job {
	parsed, err := patch.Parse(patchFile)
	if err == nil && j.Err != nil {
		err = errors.New("not tried, since the theory itself is at fault")
	}
	var mutant *Job
	if err == nil {
		mutant, err = j.apply(parsed)
	}
	if err != nil {
		return &Job{Theory: j.Theory, Mutant: id, Patch: parsed, Err: err}
	}
	mutant.Mutant = id
	if mutant.Err = mutant.readGoals(); mutant.Err != nil {
		return mutant
	}
	// A helper that holds in the theory may be false in the mutant, and would then hide the attack.
	unnamed := func(l spthy.Heading) bool { return !l.Sources && !slices.Contains(parsed.List("Helpers"), l.Name) }
	if mutant.Source, mutant.Err = mutant.Source.Unassuming(unnamed); mutant.Err == nil {
		mutant.Err = mutant.checkOutline()
	}
	return mutant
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
