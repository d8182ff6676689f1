package mutants

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tac/tac/internal/patch"
	"github.com/tac/tac/proptest"
	"github.com/tac/tac/spec"
)

const (
	patchDir       = "mutants/patches"
	theoryPatchDir = "model/tamarin/mutants"
)

// Gaps names everything that a source tree's mechanism table promises and the tree lacks, and every
// mutant that the table does not list. It returns nil if there is no gap.
func Gaps(tree fs.FS, table []spec.Mechanism) error {
	protocol, err := fs.ReadFile(tree, "spec/protocol.md")
	if err != nil {
		return err
	}
	var gaps []error
	listed := map[string]spec.Mechanism{}
	for _, m := range table {
		if _, twice := listed[m.ID]; twice {
			gaps = append(gaps, fmt.Errorf("%s is listed twice", m.ID))
		}
		listed[m.ID] = m
		if err := checkRow(tree, protocol, m); err != nil {
			gaps = append(gaps, fmt.Errorf("%s: %w", m.ID, err))
		}
	}
	for _, pattern := range []string{patchDir + "/*.patch", theoryPatchDir + "/*/*.patch"} {
		files, err := fs.Glob(tree, pattern)
		gaps = append(gaps, err)
		for _, file := range files {
			id := strings.TrimSuffix(path.Base(file), ".patch")
			if m, ok := listed[id]; !ok && id != control {
				gaps = append(gaps, fmt.Errorf("%s has no row", file))
			} else if m.Lemma == "" && strings.HasPrefix(file, theoryPatchDir) {
				gaps = append(gaps, fmt.Errorf("%s: the row names no lemma for %s", id, file))
			}
		}
	}
	return errors.Join(gaps...)
}

func checkRow(tree fs.FS, protocol []byte, m spec.Mechanism) error {
	switch {
	case m.Area == "":
		return errors.New("it has no area")
	case m.Clause == "" || !regexp.MustCompile(`\*\*`+regexp.QuoteMeta(m.Clause)+`[ *]`).Match(protocol):
		return fmt.Errorf("spec/protocol.md has no clause %q", m.Clause)
	case !slices.Contains(proptest.Names(), m.Property):
		return fmt.Errorf("there is no property %q", m.Property)
	}
	if _, err := fs.Stat(tree, patchDir+"/"+m.ID+".patch"); err != nil {
		return fmt.Errorf("it has no Go mutant: %w", err)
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
	case theory == "composed/" && m.StoppedBy == "":
		return errors.New("it does not say how the real code stops its attack")
	}
	return nil
}
