package mutants

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tac/tac/internal/schemata"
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
	c := &campaign{Builder: b, Options: options}
	err = each(ctx, chosen, func(ctx context.Context, r *Result) error {
		c.try(ctx, r)
		if options.Progress != nil {
			options.Progress(fmt.Sprintf("mutant %s: %s", r.ID, r.Verdict))
		}
		if !options.Save || isPatch(r.ID) || r.Counterexample == "" {
			return nil
		}
		return os.WriteFile(b.catchOf(r.ID), []byte(r.Counterexample), 0o644)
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

// switches returns the value of [schemata.OnVariable] that takes a mechanism out.
func (b *Builder) switches(ctx context.Context, id string) (string, error) {
	table, tableErr := b.table()
	program, programErr := b.derived(ctx, "", nil)
	if err := errors.Join(tableErr, programErr); err != nil {
		return "", err
	}
	row := rowOf(table, id)
	if row < 0 || table[row].Mutant == "" {
		return "", fmt.Errorf("spec/mechanisms.yaml has no mutant for %q", id)
	}
	var list []string
	for _, name := range withMask(table, table[row]) {
		at := slices.IndexFunc(program.Mutants, func(m derive.Mutant) bool { return m.Name == name })
		if at < 0 {
			return "", fmt.Errorf("spec/mechanisms.yaml names a function or code that is not there: %s", name)
		}
		list = append(list, strconv.Itoa(program.Mutants[at].Switch))
	}
	return strings.Join(list, ","), nil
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
		if r.Property != "" && !slices.Contains(proptest.Names(), r.Property) {
			return nil, fmt.Errorf("%s: the property %q is not one of %s", name, r.Property, strings.Join(proptest.Names(), ", "))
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

func shard[T string | *quarry | *baseline](all []T, which string) ([]T, error) {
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

type campaign struct {
	*Builder
	Options
	clean memo[proptest.Result]
}

// try runs a mutant's named property or, if it has none, each in turn until one fails an assertion.
func (c *campaign) try(ctx context.Context, r *Result) {
	if c.tryCatch(ctx, r) {
		return
	}
	names := proptest.Names()
	if r.Property != "" {
		names = []string{r.Property}
	}
	r.Verdict = Survived
	for _, name := range names {
		outcome := Result{Property: name}
		mutated, err := c.property(ctx, r.ID, name)
		if err == nil && mutated.Verdict == proptest.Passed {
			continue
		}
		var clean proptest.Result
		if err == nil {
			clean, err = c.cleanResult(ctx, name)
		}
		// A property that only ends in an error gives way to a later one that fails an assertion.
		if outcome.judge(clean, mutated, err); r.Verdict != Invalid || outcome.Verdict == Caught {
			r.Property, r.Verdict, r.Detail, r.Counterexample = name, outcome.Verdict, outcome.Detail, outcome.Counterexample
		}
		if r.Verdict == Caught || err != nil {
			return
		}
	}
}

// catchOf returns the path of the shrunk scenario with which a mechanism's property caught its mutant.
func (b *Builder) catchOf(id string) string { return filepath.Join(b.root, catchesDir, id+".yaml") }

// tryCatch reports whether that scenario still holds on the clean code and fails under the mutant.
// Another seed than the usual one asks for a new search.
func (c *campaign) tryCatch(ctx context.Context, r *Result) bool {
	text, err := os.ReadFile(c.catchOf(r.ID))
	if err != nil || c.Seed != proptest.DefaultSeed || c.Save {
		return false
	}
	switches, switchesErr := c.switches(ctx, r.ID)
	program, programErr := c.instrumented(ctx, Probe)
	trial := schemata.Trial{Case: c.catchOf(r.ID), Failure: -1, Patience: time.Minute}
	clean, cleanErr := probe(program).run(ctx, "", trial)
	mutated, mutatedErr := probe(program).run(ctx, switches, trial)
	if errors.Join(switchesErr, programErr, cleanErr, mutatedErr) != nil || clean.verdict != Survived || mutated.verdict != Caught {
		return false // The search that follows reports what is wrong.
	}
	r.Verdict, r.Detail, r.Counterexample = Caught, mutated.Detail, string(text)
	return true
}

func (c *campaign) cleanResult(ctx context.Context, name string) (proptest.Result, error) {
	if at := slices.IndexFunc(c.Clean, func(r proptest.Result) bool { return r.Name == name }); at >= 0 {
		return c.Clean[at], nil
	}
	return c.clean.get(name, func() (proptest.Result, error) { return c.property(ctx, "", name) })
}

func (r *Result) judge(clean, mutated proptest.Result, err error) {
	switch {
	case err != nil:
		r.Verdict, r.Detail = Invalid, err.Error()
	case clean.Verdict == proptest.NotRun:
		r.Verdict, r.Detail = NotRun, clean.Detail
	case clean.Verdict != proptest.Passed:
		r.Verdict, r.Detail = Invalid, "the clean code does not pass: "+clean.Detail
	case mutated.Verdict == proptest.Failed:
		r.Verdict, r.Detail, r.Counterexample = Caught, mutated.Detail, mutated.Counterexample
	default:
		r.Verdict, r.Detail = Invalid, "the property ended without a failed assertion: "+mutated.Detail
	}
}

func (c *campaign) property(ctx context.Context, mutant, name string) (result proptest.Result, err error) {
	// A mutant may hang. The bound is far above what any clean property takes.
	ctx, cancel := context.WithTimeout(ctx, 15*time.Minute+time.Duration(c.Runs)*time.Second)
	defer cancel()
	out, err := c.Output(ctx, mutant, Probe, "property", name, fmt.Sprint(c.Seed), fmt.Sprint(c.Runs))
	if err == nil {
		err = json.Unmarshal(out, &result)
	}
	if err == nil && result.Name != name {
		err = fmt.Errorf("the probe did not run %s", name)
	}
	return result, err
}
