package mutants

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tac/tac/mutants/internal/derive"
	"github.com/tac/tac/proptest"
	"github.com/tac/tac/spec"
)

// control is a harmless mutant. If it were caught, a catch would mean nothing.
const control = "control"

var controlRow = spec.Mechanism{
	ID: control, Property: "composition", Summary: "Rewords a rejection's detail, and changes no behaviour.",
	Mutant: `machine.keyDisabled: fmt.Sprintf("the key %q is disabled", id) => fmt.Sprintf("the key %q is not enabled", id)`,
}

// Options says which named mutants and patches to try.
type Options struct {
	// Only holds mechanism ids, "control" and paths of .patch files. Empty means every mechanism and the control.
	Only []string
	// Shard is "I/N" for the I-th of N parts, or empty.
	Shard string
	Seed  int64
	Runs  int
	// Clean holds results that this same source has just given with this seed and these runs.
	Clean    []proptest.Result
	Progress func(line string)
	// Fresh reuses no result of an earlier run.
	Fresh bool
	// Save writes the shrunk scenario that caught each mechanism's mutant into the tree.
	Save bool
}

// Run tries the mutants side by side. One that is not caught is part of the report (see
// [Report.Err]); an error means wrong use, unreadable input or cancellation.
func (b *Builder) Run(ctx context.Context, options Options) (Report, error) {
	if options.Runs < 1 {
		return Report{}, errors.New("at least one run is needed")
	}
	chosen, err := b.choose(options)
	if err != nil {
		return Report{}, err
	}
	runner, err := b.runner(ctx, options.Fresh)
	if err != nil {
		return Report{}, err
	}
	defer runner.saveCache(options.Progress)
	c := &campaign{baselines: baselines{runner: runner}, Options: options}
	err = each(ctx, chosen, func(ctx context.Context, r *Result) error {
		if err := c.try(ctx, r); err != nil {
			r.Verdict, r.Detail = Invalid, err.Error()
		}
		if options.Progress != nil {
			options.Progress(fmt.Sprintf("mutant %s: %s", r.ID, r.Verdict))
		}
		if !options.Save || isPatch(r.ID) || r.Counterexample == "" {
			return nil
		}
		return os.WriteFile(b.catchFile(r.ID, proptest.IsSchedule([]byte(r.Counterexample))), []byte(r.Counterexample), 0o644)
	})
	report := Report{Seed: options.Seed, Runs: options.Runs}
	for _, r := range chosen {
		report.Results = append(report.Results, *r)
	}
	return report, err
}

// table returns the mechanisms and the control.
func (b *Builder) table() ([]spec.Mechanism, error) {
	table, err := spec.Mechanisms(os.DirFS(b.root))
	return append(table, controlRow), err
}

// changes lists the names of the mutants that together take a mechanism out.
func changes(m spec.Mechanism) []string {
	var names []string
	for line := range strings.Lines(m.Mutant) {
		if line = strings.TrimSpace(line); line != "" {
			names = append(names, line)
		}
	}
	return names
}

// withMask lists a mechanism's changes, and those of the mechanism that would mask them.
func withMask(table []spec.Mechanism, m spec.Mechanism) []string {
	if mask := rowOf(table, m.MaskedBy); mask >= 0 {
		return append(changes(m), changes(table[mask])...)
	}
	return changes(m)
}

func rowOf(table []spec.Mechanism, id string) int {
	return slices.IndexFunc(table, func(m spec.Mechanism) bool { return m.ID == id })
}

// mutantsOf returns the mutants that together take a mechanism out.
func (b *Builder) mutantsOf(ctx context.Context, id string) ([]*derive.Mutant, error) {
	table, tableErr := b.table()
	program, programErr := b.derived(ctx, "", nil)
	if err := errors.Join(tableErr, programErr); err != nil {
		return nil, err
	}
	row := rowOf(table, id)
	if row < 0 || table[row].Mutant == "" {
		return nil, fmt.Errorf("spec/mechanisms.yaml has no mutant for %q", id)
	}
	var list []*derive.Mutant
	for _, name := range withMask(table, table[row]) {
		at := slices.IndexFunc(program.Mutants, func(m derive.Mutant) bool { return m.Name == name })
		if at < 0 {
			return nil, fmt.Errorf("spec/mechanisms.yaml names a function or code that is not there: %s", name)
		}
		list = append(list, &program.Mutants[at])
	}
	return list, nil
}

func (b *Builder) choose(options Options) ([]*Result, error) {
	table, err := b.table()
	if err != nil {
		return nil, err
	}
	names := options.Only
	if len(names) == 0 {
		for _, m := range table {
			names = append(names, m.ID)
		}
	}
	if names, err = shard(names, options.Shard); err != nil {
		return nil, err
	}
	var chosen []*Result
	for _, name := range names {
		r, err := describe(table, name)
		if err != nil {
			return nil, err
		}
		if r.Property != "" && !isCheck(os.DirFS(b.root), r.Property) {
			return nil, fmt.Errorf("%s: the property %q is no Go test, and not one of %s", name, r.Property, strings.Join(proptest.Names(), ", "))
		}
		chosen = append(chosen, r)
	}
	return chosen, nil
}

func describe(table []spec.Mechanism, name string) (*Result, error) {
	if at := rowOf(table, name); at >= 0 {
		return &Result{ID: name, Summary: table[at].Summary, Property: table[at].Property, Patch: table[at].Mutant}, nil
	}
	if !isPatch(name) {
		return nil, fmt.Errorf("%q is neither an id in spec/mechanisms.yaml nor a .patch file", name)
	}
	p, err := readPatch(name)
	if err != nil {
		return nil, err
	}
	return &Result{ID: name, Summary: p.Header("Summary"), Property: p.Header("Property"), Patch: p.Text}, nil
}

var errEmptyShard = errors.New("the shard holds none of the mutants")

func shard[T string | *quarry](all []T, which string) ([]T, error) {
	if which == "" {
		return all, nil
	}
	first, second, _ := strings.Cut(which, "/")
	i, firstErr := strconv.Atoi(first)
	n, secondErr := strconv.Atoi(second)
	if firstErr != nil || secondErr != nil || i < 1 || i > n {
		return nil, fmt.Errorf("the shard %q is not I/N with I from 1 to N", which)
	}
	var part []T
	for at := i - 1; at < len(all); at += n {
		part = append(part, all[at])
	}
	if len(part) == 0 {
		return nil, fmt.Errorf("%w: it is %s of %d", errEmptyShard, which, len(all))
	}
	return part, nil
}

// catchFile returns the path of the shrunk counterexample with which a mechanism's property caught its mutant.
func (b *Builder) catchFile(id string, isSchedule bool) string {
	if isSchedule {
		return filepath.Join(b.root, catchesDir, "schedules", id+".yaml")
	}
	return filepath.Join(b.root, catchesDir, id+".yaml")
}
