// Package conform checks any implementation of the HTTP service against spec/protocol.md. It starts a
// command once for each case, and gives one verdict for each clause. docs/conform.md is its manual.
package conform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest/scenario"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/remote"
)

// Options says what to check, and how.
type Options struct {
	Command remote.Command
	Selection
	// Jobs is how many copies of the command run at once. Zero means one for each core.
	Jobs int
	// FailFast starts no further case once one has failed.
	FailFast bool
	// RequireAll fails a target that lacks an extension or an optional route.
	RequireAll bool
	Progress   func(line string)
}

// patience is how many cases may end in a time-out or a failed start before the rest are given up.
const patience = 3

// outcome is what became of one case.
type outcome struct {
	testCase
	evidence
	skipped string // why the case did not run
	failure error  // wraps a *[scenario.Violation]
}

type run struct {
	Options
	lacks []Feature

	mu      sync.Mutex
	done    int
	stalled int
	stopped string // why no further case starts
}

// Run checks the command. A target that does not conform is part of the report (see [Report.Err]). An error
// means wrong use, a command that does not start, or cancellation.
func Run(ctx context.Context, options Options) (*Report, error) {
	cases, err := options.cases()
	if err != nil {
		return nil, err
	}
	r := &run{Options: options}
	if r.Progress == nil {
		r.Progress = func(string) {}
	}
	if r.lacks, err = probe(ctx, r.Command); err != nil {
		return nil, err
	}
	outcomes := make([]outcome, len(cases))
	var group errgroup.Group
	group.SetLimit(cmp.Or(r.Jobs, runtime.GOMAXPROCS(0)))
	for i, c := range cases {
		group.Go(func() error {
			outcomes[i] = r.try(ctx, c, len(cases))
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	report := r.report(outcomes, r.explain(ctx, outcomes))
	return report, ctx.Err()
}

// try plays a case, unless the target lacks what it needs or the run has stopped.
func (r *run) try(ctx context.Context, c testCase, total int) outcome {
	o := outcome{testCase: c, skipped: r.obstacle(c)}
	if o.skipped != "" || ctx.Err() != nil {
		return o
	}
	o.evidence, o.failure = r.play(ctx, c)
	if errors.Is(o.failure, target.ErrUnable) {
		o.skipped, o.failure = o.failure.Error(), nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.done++; r.done%50 == 0 {
		r.Progress(fmt.Sprintf("conform: %d of %d cases", r.done, total))
	}
	if stalls(o.failure) {
		r.stalled++
	}
	switch {
	case r.stalled >= patience:
		r.stopped = fmt.Sprintf("the run stopped, as %d cases met a time-out or a failed start", patience)
	case r.FailFast && o.failure != nil:
		r.stopped = "the run stopped at its first failure"
	}
	return o
}

func (r *run) obstacle(c testCase) string {
	for _, extension := range c.extensions {
		if slices.Contains(r.lacks, Feature(extension)) {
			return Feature(extension).lacking()
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stopped
}

// play runs a case on fresh copies of the command. A failure that breaks no clause, such as a wrong status or a
// crash, becomes a violation of the service's description.
func (r *run) play(ctx context.Context, c testCase) (evidence, error) {
	var last *remote.Process
	command := r.Command
	if c.traced {
		command = underStrace(command)
	}
	seen, err := c.play(ctx, func(ctx context.Context, dir string, root *wire.PublicKey, audience string) (target.Target, error) {
		t, err := command.Start(ctx, dir, root, audience)
		if err == nil {
			last = t.(*remote.Process)
		} else if c.traced {
			err = fmt.Errorf("%w: strace is missing, or cannot run the command", target.ErrUnable)
		}
		return t, err
	})
	if err == nil || errors.Is(err, target.ErrUnable) || len(clausesOf(err)) > 0 {
		return seen, err
	}
	if errors.Is(err, remote.ErrNoAnswer) {
		err = fmt.Errorf("%w%s", err, last.LastWords())
	}
	return seen, misbehaviour{err, &scenario.Violation{Step: seen.failedStep, Clauses: []string{Service}}}
}

// misbehaviour is an error of the target that counts as a violation.
type misbehaviour struct {
	error
	violation *scenario.Violation
}

func (m misbehaviour) Unwrap() []error { return []error{m.violation, m.error} }

// clausesOf gives the clauses of which a failure breaks at least one.
func clausesOf(failure error) []string {
	if violation, ok := errors.AsType[*scenario.Violation](failure); ok {
		return violation.Clauses
	}
	return nil
}

// stalls reports whether a failure took a whole time limit, or may have, so that it is too dear to repeat.
func stalls(failure error) bool {
	network, ok := errors.AsType[net.Error](failure)
	return ok && network.Timeout() || errors.Is(failure, remote.ErrNoStart)
}
