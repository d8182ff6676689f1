// Package model proves TAC's Tamarin theories and their mutants, or checks the committed records of
// the last real proof when Tamarin is not installed. Package bridge ties the theories to the code.
package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/tac/tac/model/internal/prover"
	"github.com/tac/tac/model/internal/suite"
)

// The caps on each run of the prover, unless Options says otherwise.
const (
	DefaultTimeout  = 20 * time.Minute
	DefaultMemoryMB = 6144
)

// InstallHint is the official way to get Tamarin.
const InstallHint = "install Tamarin with `brew install tamarin-prover/tap/tamarin-prover`, " +
	"or from https://github.com/tamarin-prover/tamarin-prover/releases"

// Reading says how a user's own theory is read, and which of its warnings are waived.
type Reading = suite.Reading

// Options says what to prove and how. The zero value proves everything.
type Options struct {
	// Only names a theory, a lemma or a mutant, the last two perhaps as THEORY/NAME. It may also be
	// the path of any .spthy file, or of a .patch file that mutates one of the theories.
	Only string
	// Lemma narrows a theory or a .spthy file to one lemma.
	Lemma string
	// Reading applies to a .spthy file.
	Reading
	// Fresh proves again what this machine has proved before.
	Fresh bool
	// Record rewrites the records under the source root.
	Record bool
	// RequireTamarin fails where Tamarin is not installed, instead of reading the records.
	RequireTamarin bool
	// Recorded reads the records even where Tamarin is installed.
	Recorded bool
	// Jobs is how many provers run side by side: by default one a core, up to four.
	Jobs int
	// Timeout and MemoryMB cap each of them.
	Timeout  time.Duration
	MemoryMB int
	// Progress, if set, is told of each job, from several goroutines.
	Progress func(line string)
}

// Prove proves what options selects in the source tree at root. A failed check is part of the
// report (see [Report.Err]); an error means wrong use, unreadable input or cancellation.
func Prove(ctx context.Context, root string, options Options) (Report, error) {
	r, err := newRunner(ctx, root, options)
	if err != nil {
		return Report{}, err
	}
	if r.prover == nil && (options.RequireTamarin || options.Record || options.Fresh) {
		return Report{Problems: []string{prover.ErrNotInstalled.Error() + ": " + InstallHint}}, nil
	}
	plan, err := r.plan(ctx)
	if err != nil {
		return Report{}, err
	}
	outcomes := r.runAll(ctx, plan.tasks)
	if err := ctx.Err(); err != nil {
		return Report{}, err
	}
	report := assemble(plan, outcomes)
	for _, file := range plan.leftOver {
		if !options.Record {
			report.Problems = append(report.Problems, fmt.Sprintf("the record %s is left over: remove it", file))
		} else if err := os.Remove(filepath.Join(root, file)); err != nil {
			return Report{}, err
		}
	}
	return report, nil
}

type runner struct {
	Options
	root string
	// prover is nil when the records stand in for it.
	prover *prover.Prover
}

func newRunner(ctx context.Context, root string, options Options) (*runner, error) {
	if options.Jobs < 0 || options.Timeout < 0 || options.MemoryMB < 0 {
		return nil, errors.New("the number of jobs and the caps cannot be negative")
	}
	if options.Recorded && (options.Record || options.Fresh || options.RequireTamarin) {
		return nil, errors.New("--recorded runs no prover, so it excludes --record, --fresh and --require-tamarin")
	}
	r := &runner{Options: options, root: root}
	r.Jobs = cmp.Or(r.Jobs, min(runtime.GOMAXPROCS(0), 4))
	if r.Progress == nil {
		r.Progress = func(string) {}
	}
	if options.Recorded {
		return r, nil
	}
	found, err := prover.Find(ctx)
	if errors.Is(err, prover.ErrNotInstalled) {
		return r, nil
	}
	if err != nil {
		return nil, err
	}
	found.Timeout, found.MemoryMB = cmp.Or(r.Timeout, DefaultTimeout), cmp.Or(r.MemoryMB, DefaultMemoryMB)
	r.prover = found
	return r, nil
}

// runAll runs the tasks side by side, whole theories first because they take longest.
func (r *runner) runAll(ctx context.Context, tasks []*task) map[*task]outcome {
	if r.prover != nil {
		r.prover.Threads = runtime.GOMAXPROCS(0) / min(r.Jobs, len(tasks))
	}
	tasks = slices.Clone(tasks)
	slices.SortStableFunc(tasks, func(a, b *task) int { return len(b.Goals) - len(a.Goals) })
	outcomes := map[*task]outcome{}
	var mu sync.Mutex
	var running sync.WaitGroup
	slots := make(chan struct{}, r.Jobs)
	for _, t := range tasks {
		slots <- struct{}{}
		if ctx.Err() != nil {
			break
		}
		running.Go(func() {
			result := r.run(ctx, t)
			<-slots
			mu.Lock()
			defer mu.Unlock()
			outcomes[t] = result
			if result.Origin == Fresh {
				r.Progress(fmt.Sprintf("prove: %s took %.0f s (%d of %d)", t.Name(), result.Seconds, len(outcomes), len(tasks)))
			}
		})
	}
	running.Wait()
	return outcomes
}

// outcome is how a task went.
type outcome struct {
	Run
	record suite.Record
	doubts map[string]string
}

func (r *runner) run(ctx context.Context, t *task) outcome {
	result := outcome{Run: Run{Origin: NotRun}}
	err := t.Err
	if err == nil && r.prover == nil {
		if result.record, err = t.recordedAs.Recorded(os.DirFS(r.root)); err == nil {
			result.Origin = Recorded
		}
	} else if err == nil {
		result, err = r.prove(ctx, t)
	}
	if err != nil {
		result.Problems = []string{err.Error()}
		return result
	}
	result.Tamarin, result.Maude, result.TamarinRS = result.record.Tamarin, result.record.Maude, result.record.Second
	review := t.Review(result.record)
	result.Problems, result.Notes, result.doubts = review.Problems, review.Notes, review.Doubts
	for _, warning := range result.record.Warnings {
		result.Notes = append(result.Notes, warning.Error())
	}
	if len(result.Problems) == 0 && r.prover != nil && t.recordedAs == t.Job {
		result.Problems = r.keepRecord(t.Job, result.record)
	}
	return result
}

// keepRecord writes a job's record, or checks that the committed one is sound and up to date.
func (r *runner) keepRecord(job *suite.Job, record suite.Record) []string {
	var err error
	if r.Record {
		err = job.Write(r.root, record)
	} else if record, err = job.Recorded(os.DirFS(r.root)); err == nil {
		if faults := job.Review(record).Problems; len(faults) > 0 {
			err = fmt.Errorf("the record disagrees with the prover (%s): %s", faults[0], suite.HowToRecord)
		}
	}
	if err != nil {
		return []string{err.Error()}
	}
	return nil
}

// prove gets a task's verdicts from this machine's cache, or else from the prover.
func (r *runner) prove(ctx context.Context, t *task) (outcome, error) {
	proof, err := t.Prove(ctx, r.prover, r.Fresh, func(line string) { r.Progress("prove: " + line) })
	got := outcome{Run: Run{Origin: Fresh, Seconds: proof.Seconds}, record: proof.Record}
	if proof.Cached {
		got.Origin = Cached
	}
	return got, err
}
