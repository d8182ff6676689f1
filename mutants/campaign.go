package mutants

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tac/tac/proptest"
	"github.com/tac/tac/spec"
)

// control is the harmless patch. If it were caught, a catch would mean nothing.
const (
	control         = "control"
	controlProperty = "composition"
)

// Options says which mutants to try.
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
}

// Run tries the mutants side by side. One that is not caught is part of the report (see
// [Report.Err]); an error means wrong use, unreadable input or cancellation.
func (b *Builder) Run(ctx context.Context, options Options) (Report, error) {
	if options.Runs < 1 {
		return Report{}, errors.New("at least one run is needed")
	}
	results, err := b.choose(options)
	if err != nil {
		return Report{}, err
	}
	c := campaign{Builder: b, Options: options, clean: map[string]func() (proptest.Result, error){}}
	for _, name := range proptest.Names() {
		c.clean[name] = sync.OnceValues(func() (proptest.Result, error) {
			if at := slices.IndexFunc(options.Clean, func(r proptest.Result) bool { return r.Name == name }); at >= 0 {
				return options.Clean[at], nil
			}
			return c.property(ctx, "", name)
		})
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	for i := range results {
		group.Go(func() error {
			c.try(ctx, &results[i])
			if options.Progress != nil {
				options.Progress(fmt.Sprintf("mutant %s: %s (%d of %d)", results[i].ID, results[i].Verdict, i+1, len(results)))
			}
			return ctx.Err()
		})
	}
	err = group.Wait()
	return Report{Seed: options.Seed, Runs: options.Runs, Results: results}, err
}

func (b *Builder) choose(options Options) ([]Result, error) {
	table, err := spec.Mechanisms(os.DirFS(b.root))
	if err != nil {
		return nil, err
	}
	table = append(table, spec.Mechanism{ID: control, Property: controlProperty})
	names := options.Only
	if len(names) == 0 {
		for _, m := range table {
			names = append(names, m.ID)
		}
	}
	if names, err = shard(names, options.Shard); err != nil {
		return nil, err
	}
	var results []Result
	for _, name := range names {
		at := slices.IndexFunc(table, func(m spec.Mechanism) bool { return m.ID == name })
		if at < 0 && !strings.HasSuffix(name, ".patch") {
			return nil, fmt.Errorf("%q is neither an id in spec/mechanisms.yaml nor a .patch file", name)
		}
		p, err := readPatch(b.root, name)
		if err != nil {
			return nil, err
		}
		result := Result{ID: name, Summary: p.Header("Summary"), Property: p.Header("Property"), Patch: p.Text}
		if at >= 0 {
			result.Property = table[at].Property
		}
		if result.Property != "" && !slices.Contains(proptest.Names(), result.Property) {
			return nil, fmt.Errorf("%s: the property %q is not one of %s", name, result.Property, strings.Join(proptest.Names(), ", "))
		}
		results = append(results, result)
	}
	return results, nil
}

func shard(names []string, which string) ([]string, error) {
	if which == "" {
		return names, nil
	}
	first, second, _ := strings.Cut(which, "/")
	i, firstErr := strconv.Atoi(first)
	n, secondErr := strconv.Atoi(second)
	if firstErr != nil || secondErr != nil || i < 1 || i > n {
		return nil, fmt.Errorf("the shard %q is not I/N with I from 1 to N", which)
	}
	var part []string
	for at, name := range names {
		if at%n == i-1 {
			part = append(part, name)
		}
	}
	if len(part) == 0 {
		return nil, fmt.Errorf("the shard %s holds none of the %d mutants", which, len(names))
	}
	return part, nil
}

type campaign struct {
	*Builder
	Options
	clean map[string]func() (proptest.Result, error)
}

// try runs a mutant's named property or, if it has none, each in turn until one does not pass.
func (c campaign) try(ctx context.Context, r *Result) {
	names := proptest.Names()
	if r.Property != "" {
		names = []string{r.Property}
	}
	for _, name := range names {
		mutated, err := c.property(ctx, r.ID, name)
		clean := proptest.Result{}
		if err == nil {
			clean, err = c.clean[name]()
		}
		if r.judge(clean, mutated, err); r.Verdict != Survived {
			r.Property = name
			return
		}
	}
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
	case mutated.Verdict == proptest.Passed:
		r.Verdict = Survived
	default:
		r.Verdict, r.Detail = Invalid, "the property ended without a failed assertion: "+mutated.Detail
	}
}

func (c campaign) property(ctx context.Context, mutant, name string) (result proptest.Result, err error) {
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

// Probe is the program that runs one property or one attack.
const Probe = "./proptest/probe"

// Output builds a main package under a mutant, runs it and returns what it printed.
func (b *Builder) Output(ctx context.Context, mutant, pkg string, args ...string) ([]byte, error) {
	program, err := b.Build(ctx, mutant, pkg)
	if err != nil {
		return nil, err
	}
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, program, args...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%w: %.2000s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, nil
}
