// Package proptest checks properties of the real controller, on real SQLite and with real
// signatures, against the oracle. Agreement on sampled runs is a test, not a proof of refinement.
package proptest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/scenario"
	"github.com/tac/tac/proptest/internal/crash"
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
	// Log, if set, is given the log of every run that passed, from several goroutines.
	Log      func(root *wire.PublicKey, records []wire.Record)
	Progress func(line string)
}

// property fills in the result's counts and counterexample. Its error is a *scenario.Violation only
// for a failed assertion.
type property struct {
	name, claim string
	check       func(context.Context, Options, *Result) error
}

// Each sampled property makes every assertion, on schedules that dwell on its own subject.
var properties = []property{
	{"composition", "Only a scoped, authentic request and its matching receipt fill a slot (Proposition 1).",
		sampled(scenario.Profile{Visits: 3, Violations: 0.3, Faults: 0.9, Revocations: 0.15, Repeats: 0.1, Restarts: 0.02})},
	{"consumption", "A message counts at most once, however it is sent again (Proposition 2).",
		sampled(scenario.Profile{Visits: 3, Disorder: 2, Violations: 0.3, Repeats: 0.9, Revocations: 0.03, Restarts: 0.1, Closures: 0.02})},
	{"frontier", "Only complete visits of an open episode are applied, in ascending order.",
		sampled(scenario.Profile{Visits: 6, Disorder: 9, Violations: 0.3, Withheld: 0.05, Closures: 0.04, Repeats: 0.1, Restarts: 0.03})},
	{"preservation", "Signed delivery gives the unsigned controller's transitions (Proposition 3).",
		sampled(scenario.Profile{Visits: 10, Disorder: 2, Violations: 0.35, Repeats: 0.05, Restarts: 0.01})},
	{"warm-up", "Compliant visits earn each level exactly when Equation 6 says.",
		sampled(scenario.Profile{Visits: 8, TopLevel: true})},
	{"effects", "An effect is the admitted command, decided, granted, archived and not repeated (Proposition 4).",
		sampled(scenario.Profile{Visits: 4, Violations: 0.2, Dispatches: 0.9, Revocations: 0.1, Withheld: 0.02, Restarts: 0.04, Closures: 0.01})},
	{"provisioning", "Only the root provisions this store, snapshots only advance, and plans never change.",
		sampled(scenario.Profile{Visits: 3, Provisioning: 0.9, Revocations: 0.1, Restarts: 0.1})},
	{"series", "A standing plan binds each slot once, and hands each ledger on exactly once.",
		sampled(scenario.Profile{Visits: 2, Episodes: 3, Disorder: 2, Violations: 0.5, Faults: 0.2, Repeats: 0.15, Withheld: 0.12,
			Dispatches: 0.15, Provisioning: 0.05, Restarts: 0.04, Audits: 0.02})},
	{"shared-store", "Two handles of one store each see all that the other has committed.",
		sampled(scenario.Profile{Visits: 3, TwoHandles: true, Violations: 0.3, Repeats: 0.3, Revocations: 0.15, Dispatches: 0.2, Closures: 0.02})},
	{"evidence", "Given a checkpoint, the audit passes the true log and no rewritten one.",
		sampled(scenario.Profile{Visits: 3, Disorder: 2, Violations: 0.3, Audits: 0.3, Dispatches: 0.15, Revocations: 0.05, Closures: 0.03})},
	{"delivery-orders", "Every order of a two-visit episode's receipts gives the same decisions.", deliveryOrders},
	{"linearizability", "Concurrent calls answer as some sequence of them would.", linearizability},
	{"crash-points", "A kill at any write or sync tears no commit and repeats no effect.", traced("kills", crash.Survives)},
	{"sync-before-answer", "No answer and no effect comes before its sync.", traced("system calls", crash.SyncsFirst)},
}

func traced(unit string, check func(context.Context) (int, error)) func(context.Context, Options, *Result) error {
	return func(ctx context.Context, _ Options, result *Result) (err error) {
		result.Unit = unit
		result.Cases, err = check(ctx)
		return err
	}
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
			report.Results[i] = p.run(ctx, options)
			return ctx.Err()
		})
	}
	err := group.Wait()
	report.tally(len(options.Only) == 0)
	return report, err
}

func (p property) run(ctx context.Context, options Options) Result {
	name := fnv.New32()
	name.Write([]byte(p.name))
	options.Seed = options.Seed<<32 ^ int64(name.Sum32()) // no property's runs depend on which others are chosen
	result := Result{Name: p.name, Claim: p.claim, reached: scenario.Coverage{}}
	result.judge(p.check(ctx, options, &result))
	return result
}

// Replay runs one scenario file.
func Replay(ctx context.Context, name string, text []byte) (Report, error) {
	s, err := scenario.Parse(text)
	if err != nil {
		return Report{}, fmt.Errorf("%s: %w", name, err)
	}
	result := Result{Name: name, Claim: "The store agrees with the oracle.", Cases: 1, Unit: "scenario", Steps: len(s.Steps)}
	played, err := s.Run(ctx)
	result.reached = played.Reached
	result.judge(err)
	report := Report{Runs: 1, Results: []Result{result}}
	report.tally(false)
	return report, ctx.Err()
}

func (r *Result) judge(err error) {
	switch {
	case err == nil:
		r.Verdict = Passed
		return
	case errors.As(err, new(*scenario.Violation)):
		r.Verdict = Failed
	case errors.Is(err, crash.ErrUnavailable):
		r.Verdict = NotRun
	}
	r.Verdict, r.Detail = cmp.Or(r.Verdict, Broken), err.Error()
}
