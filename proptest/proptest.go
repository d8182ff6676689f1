// Package proptest checks properties of the real controller, on real SQLite and with real
// signatures, against the oracle. Agreement on sampled runs is a test, not a proof of refinement.
package proptest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/proptest/internal/gateways"
	"github.com/tac/tac/proptest/internal/simulation"
	"github.com/tac/tac/proptest/scenario"
)

// The seed and the number of runs that `make verify` uses.
const (
	DefaultSeed = 1
	DefaultRuns = 28
)

// Options says what to check.
type Options struct {
	Only []string // of Names; all if empty
	Seed int64
	Runs int // scenarios for each sampled property
	// Long tries all 40,320 delivery orders of two visits and four roles, not the 720 of three roles.
	Long bool
	// OnPostgres plays every scenario on the server that TAC_DATABASE names, and not on SQLite or in memory.
	OnPostgres bool
	// Log, if set, is given the log of every run that passed, from several goroutines.
	Log      func(root *wire.PublicKey, records []wire.Record)
	Progress func(line string)
}

// Names lists the properties.
func Names() []string {
	var names []string
	for _, p := range properties {
		names = append(names, p.name)
	}
	return names
}

// Run checks the properties side by side. A failed one is part of the report (see [Report.Err]); an
// error means wrong use or cancellation.
func Run(ctx context.Context, options Options) (Report, error) {
	if options.Runs < 1 {
		return Report{}, errors.New("at least one run is needed")
	}
	for _, name := range options.Only {
		if !slices.Contains(Names(), name) {
			return Report{}, fmt.Errorf("%q is not one of %s", name, strings.Join(Names(), ", "))
		}
	}
	if options.OnPostgres {
		ctx = scenario.OnPostgres(ctx)
	}
	chosen := slices.DeleteFunc(slices.Clone(properties), func(p property) bool {
		return len(options.Only) > 0 && !slices.Contains(options.Only, p.name)
	})
	report := Report{Seed: options.Seed, Runs: options.Runs, Results: make([]Result, len(chosen))}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	for i, p := range chosen {
		group.Go(func() error {
			if options.Progress != nil {
				options.Progress("property " + p.name)
			}
			report.Results[i] = p.judge(ctx, options)
			return ctx.Err()
		})
	}
	err := group.Wait()
	report.tally(len(options.Only) == 0)
	return report, err
}

func (p property) judge(ctx context.Context, options Options) Result {
	options.Seed = p.seed(options.Seed)
	result := Result{Name: p.name, Claim: p.claim, reached: scenario.Coverage{}}
	result.judge(p.run(ctx, options, &result))
	return result
}

// Replay runs one file: a scenario, a schedule of the simulation, or a script for gateways.
func Replay(ctx context.Context, name string, text []byte) (Report, error) {
	result, replay := Result{Name: name, Cases: 1}, replayScenario
	if simulation.IsSchedule(text) {
		replay = replaySchedule
	} else if gateways.IsScript(text) {
		replay = replayGateways
	}
	if err := replay(ctx, text, &result); err != nil {
		return Report{}, fmt.Errorf("%s: %w", name, err)
	}
	report := Report{Runs: 1, Results: []Result{result}}
	report.tally(false)
	return report, ctx.Err()
}

func replayScenario(ctx context.Context, text []byte, result *Result) error {
	s, err := scenario.Parse(text)
	if err != nil {
		return err
	}
	played, err := s.Run(ctx)
	result.Claim, result.Unit, result.Steps, result.reached = "The store agrees with the oracle.", "scenario", len(s.Steps), played.Reached
	result.judge(err)
	return nil
}

func (r *Result) judge(err error) {
	switch {
	case err == nil:
		r.Verdict = Passed
		return
	case errors.As(err, new(*check.Violation)):
		r.Verdict = Failed
	case errors.Is(err, check.ErrUnavailable), errors.Is(err, postgres.ErrNone):
		r.Verdict = NotRun
	}
	r.Verdict, r.Detail = cmp.Or(r.Verdict, Broken), err.Error()
}
