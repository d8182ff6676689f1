package mutants

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tac/tac/mutants/internal/derive"
	"github.com/tac/tac/proptest"
)

// A hint names the run that noticed a mutant. It decides only what is tried first. Each package has a
// file of them, with a line for each run: its name, a tab, and the ids of its mutants.
const (
	hintsDir   = "mutants/hints"
	catchesDir = "proptest/catches"
)

func readHints(root string) (map[string]string, error) {
	entries, err := os.ReadDir(filepath.Join(root, hintsDir))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	hints := map[string]string{}
	for _, entry := range entries {
		text, err := os.ReadFile(filepath.Join(root, hintsDir, entry.Name()))
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(string(text)) {
			run, list, _ := strings.Cut(line, "\t")
			for id := range strings.FieldsSeq(list) {
				hints[id] = run
			}
		}
	}
	return hints, nil
}

func (h *hunt) shrunkSoFar() []*baseline {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.shrunk)
}

func (h *hunt) isSampled(run *baseline) bool {
	return run != nil && slices.Contains(h.sampled, run.name)
}

// shrink makes a small scenario of the sampled one that caught a mutant, for this mutant and for later ones.
func (h *hunt) shrink(ctx context.Context, q *quarry) error {
	if q.verdict != Caught || !h.isSampled(q.by) {
		return nil
	}
	trial := q.by.bounded()
	trial.Shrink, trial.Turns, trial.Patience = true, 500*trial.Turns, trial.Patience+5*time.Second
	end, err := h.run(ctx, q.setting(), trial)
	if err != nil || end.Counterexample == "" {
		return err // A mutant that crashes on a smaller scenario keeps the sampled one.
	}
	path, err := h.written.get(end.Counterexample, func() (string, error) {
		name := fmt.Sprintf("fault-in-%s-%.2x.yaml", q.function(), sha256.Sum256([]byte(end.Counterexample)))
		return filepath.Join(h.dir, name), os.WriteFile(filepath.Join(h.dir, name), []byte(end.Counterexample), 0o600)
	})
	if err != nil {
		return err
	}
	small, err := h.of(ctx, path)
	if err != nil {
		return fmt.Errorf("%w, in the scenario\n%s", err, end.Counterexample)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if !slices.Contains(h.shrunk, small) {
		h.shrunk = append(h.shrunk, small)
	}
	q.small = small
	return nil
}

// preferShrunk looks for a shrunk scenario that notices a mutant which a sampled one has noticed.
func (h *hunt) preferShrunk(ctx context.Context, q *quarry) error {
	if q.Operator == derive.Failure && q.by != nil && h.isSampled(q.by.plain) || h.isSampled(q.by) {
		runs := h.likeliest(q, h.shrunkSoFar())
		if q.small != nil {
			runs = append([]*baseline{q.small}, runs...)
		}
		again := &quarry{Mutant: q.Mutant, number: q.number, verdict: Survived}
		err := h.try(ctx, again, runs)
		if again.by != nil {
			q.verdict, q.by, q.detail = again.verdict, again.by, again.detail
		}
		return err
	}
	return nil
}

// save writes the hints of the chosen mutants' packages, and the scenarios that they name.
func (h *hunt) save(root string, chosen []*quarry) error {
	files := map[string]map[string][]string{}
	for _, q := range chosen {
		files[q.Package] = map[string][]string{}
		if q.by != nil {
			hint, err := h.keep(root, q)
			if err != nil {
				return err
			}
			q.hint = hint
		}
	}
	for _, q := range h.all {
		if byRun := files[q.Package]; byRun != nil && q.hint != "" {
			byRun[q.hint] = append(byRun[q.hint], q.ID())
		}
	}
	err := os.MkdirAll(filepath.Join(root, hintsDir), 0o755)
	for pkg, byRun := range files {
		var text []byte
		for _, run := range slices.Sorted(maps.Keys(byRun)) {
			text = fmt.Appendf(text, "%s\t%s\n", run, strings.Join(slices.Sorted(slices.Values(byRun[run])), " "))
		}
		err = errors.Join(err, os.WriteFile(filepath.Join(root, hintsDir, pkg+".txt"), text, 0o644))
	}
	if err != nil || len(chosen) < len(h.all) {
		return err
	}
	return prune(root, files)
}

// keep returns a noticed mutant's hint. A scenario that this campaign shrank is copied into the tree.
func (h *hunt) keep(root string, q *quarry) (string, error) {
	name := q.by.name
	if q.Operator == derive.Failure {
		name = q.by.plain.name
	}
	if !filepath.IsAbs(name) {
		return name, nil
	}
	text, err := os.ReadFile(name)
	if err != nil {
		return "", err
	}
	file := filepath.Base(name)
	return proptest.CatchingCases + "/" + strings.TrimSuffix(file, ".yaml"), os.WriteFile(filepath.Join(root, catchesDir, file), text, 0o644)
}

// prune removes the hints of packages that are gone.
func prune(root string, packages map[string]map[string][]string) error {
	hints, err := os.ReadDir(filepath.Join(root, hintsDir))
	for _, file := range hints {
		if packages[strings.TrimSuffix(file.Name(), ".txt")] == nil {
			err = errors.Join(err, os.Remove(filepath.Join(root, hintsDir, file.Name())))
		}
	}
	return err
}
