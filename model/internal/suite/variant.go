package suite

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/tac/tac/internal/patch"
	"github.com/tac/tac/model/internal/prover"
	"github.com/tac/tac/model/internal/spthy"
)

// With returns the job for another text of the theory, with no goals.
func (j *Job) With(source *spthy.Source) (*Job, error) {
	outline, err := source.Outline()
	if err != nil {
		return nil, err
	}
	other := *j
	other.Source, other.Outline, other.Goals = source, outline, nil
	other.Outline.Lemmas = append(outline.Lemmas, j.added...)
	return &other, nil
}

// Asking returns the job with the named lemmas for its goals, and without those that they assume.
func (j *Job) Asking(lemmas []string) *Job {
	other := *j
	other.Goals = nil
	for _, name := range lemmas {
		lemma, _ := j.Outline.Lemma(name)
		other.Goals = append(other.Goals, Goal{lemma, prover.Verified})
	}
	return &other
}

// Patched reads a patch of the theory, and returns the mutant's job with no goals.
func (j *Job) Patched(file string) (*Job, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	parsed, err := patch.Parse(data)
	if err != nil {
		return nil, err
	}
	return j.apply(parsed)
}

func (j *Job) apply(p *patch.Patch) (*Job, error) {
	tree, files := fstest.MapFS{}, map[string]string{}
	for _, path := range p.Paths() {
		if files[path] = j.fileAt(path); files[path] == "" {
			return nil, fmt.Errorf("the patch does not apply: %s is no part of the theory %s", path, j.Source.Main)
		}
		tree[path] = &fstest.MapFile{Data: []byte(j.Source.Files[files[path]]), Mode: fs.ModePerm}
	}
	changed, err := p.Apply(tree)
	if err != nil {
		return nil, err
	}
	replaced := map[string][]byte{}
	for path, text := range changed {
		replaced[files[path]] = text
	}
	source, err := j.Source.With(replaced)
	if err != nil {
		return nil, err
	}
	if source.Fingerprint() == j.Source.Fingerprint() {
		return nil, errors.New("the patch changes nothing but comments and layout")
	}
	mutant, err := j.With(source)
	if err != nil {
		return nil, err
	}
	mutant.Patch = p
	return mutant, sameLemmas(j.Outline.Lemmas, mutant.Outline.Lemmas)
}

// fileAt returns the theory's file that a patch means, or "". A user's patch may start from any folder above it.
func (j *Job) fileAt(path string) string {
	for _, file := range slices.Sorted(maps.Keys(j.Source.Files)) {
		if whole, err := filepath.Abs(file); file == path || j.Own && err == nil && strings.HasSuffix(whole, "/"+path) {
			return file
		}
	}
	return ""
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
