package mutants

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tac/tac/internal/patch"
	"github.com/tac/tac/spec"
)

const theoryPatchDir = "model/tamarin/mutants"

// Gaps names everything that a source tree's mechanism table promises and the tree lacks, and every
// clause and theory mutant that the table does not list. It returns nil if there is no gap.
func Gaps(tree fs.FS, table []spec.Mechanism) error {
	files, err := fs.Glob(tree, theoryPatchDir+"/*/*.patch")
	gaps := []error{err}
	for at, m := range table {
		if rowOf(table, m.ID) != at {
			gaps = append(gaps, fmt.Errorf("%s is listed twice", m.ID))
		}
		if err := checkRow(tree, table, m); err != nil {
			gaps = append(gaps, fmt.Errorf("%s: %w", m.ID, err))
		}
	}
	for _, clause := range spec.AllClauses() {
		if !slices.ContainsFunc(table, func(m spec.Mechanism) bool { return m.Clause == clause.ID }) {
			gaps = append(gaps, fmt.Errorf("the clause %s has no row", clause.ID))
		}
	}
	for _, file := range files {
		id := strings.TrimSuffix(path.Base(file), ".patch")
		if at := rowOf(table, id); at < 0 && id != control {
			gaps = append(gaps, fmt.Errorf("%s has no row", file))
		} else if at >= 0 && table[at].Lemma == "" {
			gaps = append(gaps, fmt.Errorf("%s: the row names no lemma for %s", id, file))
		}
	}
	return errors.Join(gaps...)
}

func checkRow(tree fs.FS, table []spec.Mechanism, m spec.Mechanism) error {
	switch {
	case m.Area == "" || m.Summary == "":
		return errors.New("it needs an area and a summary")
	case !slices.ContainsFunc(spec.AllClauses(), func(c spec.Clause) bool { return c.ID == m.Clause }):
		return fmt.Errorf("spec/protocol.md has no clause %q", m.Clause)
	case !isCheck(tree, m.Property):
		return fmt.Errorf("there is no property or test %q", m.Property)
	case len(changes(m)) == 0:
		return errors.New("it has no Go mutant")
	case m.MaskedBy != "" && rowOf(table, m.MaskedBy) < 0:
		return fmt.Errorf("it is masked by %q, which is no mechanism", m.MaskedBy)
	}
	if m.Lemma == "" {
		return nil
	}
	theory, lemma := path.Split(m.Lemma)
	text, err := fs.ReadFile(tree, path.Join(theoryPatchDir, theory, m.ID+".patch"))
	if err != nil {
		return fmt.Errorf("it has no theory mutant: %w", err)
	}
	p, err := patch.Parse(text)
	switch {
	case err != nil:
		return err
	case slices.Index(p.List("Falsifies"), lemma) != 0:
		return fmt.Errorf("its theory mutant does not name %s first under Falsifies", lemma)
	case m.StoppedBy == "":
		return errors.New("it does not say how the real code stops its attack")
	}
	return nil
}
