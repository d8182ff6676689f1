// Package campaign derives mutants from a Tamarin theory, and finds the lemmas that each one falsifies.
// A mutant that none notices is a check that no lemma needs.
package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tac/tac/model"
	"github.com/tac/tac/model/internal/prover"
	"github.com/tac/tac/model/internal/suite"
)

// DefaultTimeout caps each run of the prover on a mutant, unless Options says otherwise.
const DefaultTimeout = 2 * time.Minute

// Options says which mutants to try, and how.
type Options struct {
	// Theory is the name of one of TAC's theories, or the path of any .spthy file.
	Theory string
	// Reading applies to a .spthy file.
	model.Reading
	// Patches are the paths of mutants to try in place of the derived ones.
	Patches []string
	// Only holds ids, or starts of names. Shard is "I/N" for the I-th of N parts.
	Only  []string
	Shard string
	// List derives the mutants and tries none.
	List bool
	// All tries every lemma on every mutant, and does not stop at the first that falls.
	All bool
	// Fresh ignores the records and what this machine has proved before.
	Fresh bool
	// Record rewrites the theory's records under the source root. Recorded reads them and runs no prover.
	Record, Recorded bool
	// Jobs is how many provers run side by side: by default one a core, up to four.
	Jobs int
	// Timeout and MemoryMB cap each of them. A search that met a cap is tried again only under a higher one.
	Timeout  time.Duration
	MemoryMB int
	// Budget, if set, ends the campaign after that long, with a report of what it has.
	Budget time.Duration
	// Export names a folder that gets each chosen mutant as a .spthy file.
	Export string
	// Progress, if set, is told of each mutant that needed the prover, from several goroutines.
	Progress func(line string)
}

// Theories names the theories of the source tree at root.
func Theories(root string) ([]string, error) {
	theories, err := suite.Load(os.DirFS(root))
	names := make([]string, len(theories))
	for i, theory := range theories {
		names[i] = theory.Name
	}
	return names, err
}

// Run tries the mutants of one theory. A survivor is part of the report (see [Report.Err]); an error means
// wrong use, unreadable input or cancellation. A campaign that is cancelled returns its report so far too.
func Run(ctx context.Context, root string, options Options) (*Report, error) {
	started := time.Now()
	c, err := start(ctx, root, options)
	if err != nil {
		return nil, err
	}
	derived, err := c.derive()
	if err != nil {
		return nil, err
	}
	trials, err := c.choose(derived)
	if err != nil {
		return nil, err
	}
	if err := c.export(trials); err != nil {
		return nil, err
	}
	if c.List {
		return c.report(derived, trials), nil
	}
	limited := ctx
	if c.Budget > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithDeadline(ctx, started.Add(c.Budget))
		defer cancel()
	}
	if err := c.proveBase(limited); err != nil && limited.Err() == nil {
		return &Report{Theory: c.base.Theory, Problems: []string{err.Error()}}, nil
	}
	err = c.tryAll(limited, derived, trials)
	if limited.Err() != nil && err != nil {
		c.stopped, err = "the campaign was interrupted", ctx.Err()
		if ctx.Err() == nil {
			c.stopped = "the time budget ended"
		}
	}
	if c.Record && c.ledger != nil { // Even an interrupted run records what it has decided.
		err = errors.Join(err, c.writeRecords(derived))
	}
	return c.report(derived, trials), err
}

func (c *campaign) tryAll(ctx context.Context, derived, trials []*trial) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := c.openLedger(); err != nil {
		return err
	}
	err := c.each(ctx, trials, (*trial).decide)
	if err != nil || len(trials) < len(derived) || len(c.Patches) > 0 {
		return err
	}
	return c.huntUnfalsified(ctx, trials)
}

type campaign struct {
	Options
	root string
	// prover is nil when the records stand in for it.
	prover *prover.Prover
	*subject
	ledger  *ledger
	pool    pool
	lessons lessons
	// stopped says why the campaign ended early, if it did.
	stopped string
}

func (o Options) own() bool { return filepath.Ext(o.Theory) == ".spthy" }

func (o Options) check() error {
	switch {
	case o.Jobs < 0 || o.Timeout < 0 || o.MemoryMB < 0 || o.Budget < 0:
		return errors.New("the number of jobs, the caps and the budget cannot be negative")
	case o.Recorded && (o.Record || o.Fresh):
		return errors.New("--recorded runs no prover, so it excludes --record and --fresh")
	case (o.own() || len(o.Patches) > 0) && (o.Record || o.Recorded):
		return errors.New("only the derived mutants of the theories in " + suite.Dir + " have records")
	case !o.own() && !o.IsZero():
		return errors.New("--diff, --auto-sources, --define and --waive go with a .spthy file")
	}
	return nil
}

func start(ctx context.Context, root string, options Options) (*campaign, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	c := &campaign{Options: options, root: root}
	c.Jobs = cmp.Or(c.Jobs, min(runtime.GOMAXPROCS(0), 4))
	if c.Progress == nil {
		c.Progress = func(string) {}
	}
	var err error
	if !c.Recorded {
		c.prover, err = prover.Find(ctx)
	}
	switch missing := errors.Is(err, prover.ErrNotInstalled); {
	case missing && (c.own() || c.Record || c.Fresh || len(c.Patches) > 0):
		return nil, fmt.Errorf("%w: %s", err, model.InstallHint)
	case err != nil && !missing:
		return nil, err
	case c.prover != nil:
		c.prover.Timeout, c.prover.MemoryMB = cmp.Or(c.Timeout, DefaultTimeout), cmp.Or(c.MemoryMB, model.DefaultMemoryMB)
	}
	return c, c.loadSubject(ctx)
}

// choose applies Only and Shard. A shard is a run of neighbours, since those lend each other their attacks.
func (c *campaign) choose(all []*trial) ([]*trial, error) {
	picks := func(t *trial, only string) bool { return t.id() == only || strings.HasPrefix(t.Name, only) }
	for _, only := range c.Only {
		if !slices.ContainsFunc(all, func(t *trial) bool { return picks(t, only) }) {
			return nil, fmt.Errorf("no mutant of %s has the id %q or a name that starts so: --list shows them", c.base.Theory, only)
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(t *trial) bool {
		return len(c.Only) > 0 && !slices.ContainsFunc(c.Only, func(only string) bool { return picks(t, only) })
	})
	if c.Shard == "" {
		return chosen, nil
	}
	var i, n int
	if _, err := fmt.Sscanf(c.Shard+"\n", "%d/%d\n", &i, &n); err != nil || i < 1 || i > n || n > len(chosen) {
		return nil, fmt.Errorf("the shard %q is not I/N with I from 1 to N, and N at most %d", c.Shard, len(chosen))
	}
	return chosen[(i-1)*len(chosen)/n : i*len(chosen)/n], nil
}

// each runs a step of every trial, side by side.
func (c *campaign) each(ctx context.Context, trials []*trial, step func(*trial, context.Context) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(c.Jobs)
	for i, t := range trials {
		group.Go(func() error {
			if err := groupCtx.Err(); err != nil {
				return err
			}
			before := t.seconds
			err := step(t, groupCtx)
			if err == nil && t.seconds > before {
				c.Progress(fmt.Sprintf("mutate: %d of %d %s in %.0f s: %s", i+1, len(trials), t.verdict, t.seconds-before, t.Name))
			}
			return err
		})
	}
	return group.Wait()
}

// huntUnfalsified tries each lemma that has not fallen on the mutants that another lemma caught first, the
// nearest of them first.
func (c *campaign) huntUnfalsified(ctx context.Context, trials []*trial) error {
	caught := slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return t.verdict != Caught })
	standing := func() []string {
		return slices.DeleteFunc(slices.Clone(c.claims), func(lemma string) bool {
			return len(c.named[lemma]) > 0 || slices.ContainsFunc(trials, func(t *trial) bool { return t.falsifies(lemma) })
		})
	}
	for lemmas := standing(); len(lemmas) > 0 && len(caught) > 0; lemmas = standing() {
		slices.SortStableFunc(caught, func(a, b *trial) int { return cmp.Compare(b.nearness[lemmas[0]], a.nearness[lemmas[0]]) })
		next := caught[:min(c.Jobs, len(caught))]
		err := c.each(ctx, next, func(t *trial, ctx context.Context) error { return t.search(ctx, lemmas, true) })
		if err != nil {
			return err
		}
		caught = caught[len(next):]
	}
	return nil
}
