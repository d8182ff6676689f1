package mutants

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tac/tac/internal/excuse"
	"github.com/tac/tac/mutants/internal/derive"
	"github.com/tac/tac/proptest"
)

const excusesFile = "mutants/excuses.txt"

// GeneratedOptions says which generated mutants to try, and how hard.
type GeneratedOptions struct {
	// Only holds ids of mutants, and starts of their names such as "machine." or "gate.Gate.gain".
	Only []string
	// Since is a git revision. Only the lines that differ from it are mutated.
	Since string
	// Shard is "I/N" for the I-th of N parts, or empty.
	Shard string
	Seed  int64
	Runs  int
	// With holds starts of the names of cases. Only these are searched for one that notices a mutant.
	With []string
	// Tries bounds the cases that such a search runs for one mutant; 0 means all that it would change.
	Tries int
	// Full tries an excused mutant as hard as any other, and not only on the likeliest cases. It also
	// goes on searching for a mutant that a check of wording has noticed.
	Full bool
	// Fresh reuses no result of an earlier run.
	Fresh bool
	// Save writes which case noticed each mutant into the tree, with each new scenario shrunk.
	Save     bool
	Progress func(line string)
}

// RunGenerated tries the mutants that are derived from the syntax. A survivor is part of the report (see
// [GeneratedReport.Err]); an error means wrong use, unreadable input or cancellation.
func (b *Builder) RunGenerated(ctx context.Context, options GeneratedOptions) (GeneratedReport, error) {
	if options.Runs < 1 || options.Tries < 0 {
		return GeneratedReport{}, errors.New("at least one run is needed, and the tries cannot be negative")
	}
	r, err := b.runner(ctx, options.Fresh)
	if err != nil {
		return GeneratedReport{}, err
	}
	program := r.program
	h, err := newHunt(r, options)
	if err != nil {
		return GeneratedReport{}, err
	}
	chosen, err := b.chooseGenerated(ctx, h, program)
	if err != nil {
		return GeneratedReport{}, err
	}
	report := GeneratedReport{Seed: options.Seed, sources: program.Original, Problems: h.staleExcuses}
	if len(chosen) == 0 {
		return report, nil
	}
	defer r.saveCache(options.Progress)
	h.progress("generated mutants: trying %d of %d", len(chosen), len(h.all))
	err = h.pursue(ctx, chosen)
	if failure, ok := errors.AsType[*cleanFailure](err); ok && ctx.Err() == nil {
		r.cache.forget(failure.run.trial.Case)
		report.Problems = append(report.Problems, failure.Error())
		return report, nil
	}
	if err == nil && options.Save {
		err = h.save(b.root, chosen)
	}
	report.add(chosen)
	return report, err
}

func newHunt(r *runner, options GeneratedOptions) (*hunt, error) {
	text, err := os.ReadFile(filepath.Join(r.root, excusesFile))
	if err != nil {
		return nil, err
	}
	excuses, excusesErr := excuse.Parse(excusesFile, text, "equivalent", "speed", "wording")
	hints, hintsErr := readHints(r.root)
	if err := errors.Join(excusesErr, hintsErr); err != nil {
		return nil, err
	}
	h := &hunt{GeneratedOptions: options, byID: map[string]*quarry{}, successes: map[success]int{}, unavailable: map[string]string{}}
	listed, sampled := proptest.Cases(options.Runs)
	h.runner, h.listed, h.sampled = r, listed, sampledCases(sampled, options.Seed)
	for number, m := range r.program.Mutants {
		if m.Operator == derive.Written {
			continue
		}
		q := &quarry{Mutant: m, number: number, hint: hints[m.ID()], verdict: Survived}
		if e, excused := excuses[m.Name]; excused {
			q.excuse = &e
			delete(excuses, m.Name)
		}
		if other, taken := h.byID[m.ID()]; taken {
			return nil, fmt.Errorf("the mutants %q and %q have the same id", other.Name, m.Name)
		}
		h.all, h.byID[m.ID()] = append(h.all, q), q
	}
	for _, e := range excuses {
		if len(options.Only) == 0 || hasAnyPrefix(e.Mutant, options.Only) {
			h.staleExcuses = append(h.staleExcuses,
				fmt.Sprintf("%s:%d: the excuse is stale, since there is no mutant %s", excusesFile, e.Line, e.Mutant))
		}
	}
	slices.Sort(h.staleExcuses)
	return h, nil
}

func hasAnyPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func (b *Builder) chooseGenerated(ctx context.Context, h *hunt, program *derive.Program) ([]*quarry, error) {
	matches := func(q *quarry, only ...string) bool {
		return slices.Contains(only, q.ID()) || hasAnyPrefix(q.Name, only)
	}
	for _, only := range h.Only {
		if !slices.ContainsFunc(h.all, func(q *quarry) bool { return matches(q, only) }) {
			return nil, fmt.Errorf("%q is neither the id of a generated mutant nor the start of one's name", only)
		}
	}
	for _, with := range h.With {
		if !slices.ContainsFunc(slices.Concat(h.listed, h.sampled, h.graph.tests), func(name string) bool { return strings.HasPrefix(name, with) }) {
			return nil, fmt.Errorf("no case's name starts with %q", with)
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(h.all), func(q *quarry) bool { return len(h.Only) > 0 && !matches(q, h.Only...) })
	if h.Since != "" {
		changed, err := changedLines(ctx, b.root, h.Since)
		if err != nil {
			return nil, err
		}
		chosen = slices.DeleteFunc(chosen, func(q *quarry) bool {
			text := program.Original[q.File]
			return !changed.touch(q.File, positionOf(text, q.Start).Line, positionOf(text, q.End).Line)
		})
	}
	part, err := shard(chosen, h.Shard)
	if errors.Is(err, errEmptyShard) && h.Since != "" {
		return nil, nil // A small change may leave a shard without work.
	}
	return part, err
}
