// Package explore checks the real state machine in every state of some small worlds, in lockstep with the oracle.
// Start with [Run]. The worlds and their bounds are in worlds.go.
package explore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest/scenario"
)

// Options says what to explore.
type Options struct {
	Only []string // names of worlds; if empty, all that are not left to Full
	// Full adds the larger worlds.
	Full bool
	// Theory checks that a log is a run of the named Tamarin theory. It is called from several goroutines.
	Theory   func(name string, root *wire.PublicKey, log []wire.Record) error
	Progress func(line string)
}

// Names lists the worlds.
func Names() (names []string) {
	for _, w := range worlds() {
		names = append(names, w.name)
	}
	return names
}

// Run explores the worlds side by side. A failed one is part of the report (see [Report.Err]). An error means wrong use
// or cancellation.
func Run(ctx context.Context, options Options) (*Report, error) {
	for _, name := range options.Only {
		if !slices.Contains(Names(), name) {
			return nil, fmt.Errorf("%q is not one of %s", name, strings.Join(Names(), ", "))
		}
	}
	chosen := slices.DeleteFunc(worlds(), func(w world) bool {
		return !slices.Contains(options.Only, w.name) && (len(options.Only) > 0 || w.full && !options.Full)
	})
	report := &Report{Worlds: make([]Result, len(chosen))}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, w := range slices.Backward(chosen) { // The slowest are at the end.
		group.Go(func() error {
			if options.Progress != nil {
				options.Progress("exploring " + w.name)
			}
			report.Worlds[i] = w.explore(ctx, options)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if len(options.Only) == 0 {
		report.Unreached = unreached(report.Worlds)
	}
	return report, nil
}

func (w world) explore(ctx context.Context, options Options) Result {
	found, err := w.Explore(ctx)
	r := Result{
		Name: w.name, About: w.about, Bounds: w.bounds(), States: found.States, Beyond: found.Beyond,
		Transitions: found.Transitions, Tries: found.Tries, answers: found.Answers,
	}
	if err == nil && w.theory != "" && options.Theory != nil {
		r.Theory = w.theory
		found.Failure, err = r.checkPaths(ctx, found, options)
	}
	if err != nil {
		r.Failure = err.Error()
	}
	if found.Failure != nil {
		r.Counterexample = found.Failure.String()
	}
	return r
}

// checkPaths returns the shortest path that is no run of the world's theory.
func (r *Result) checkPaths(ctx context.Context, found scenario.Exploration, options Options) (*scenario.Scenario, error) {
	for _, path := range found.Paths {
		var log []wire.Record
		for _, entry := range path.Log {
			log = append(log, entry.Record())
		}
		if err := options.Theory(r.Theory, found.Root, log); err != nil {
			return &path.Scenario, errors.Join(fmt.Errorf("a path is no run of the theory %s", r.Theory), err)
		}
		if r.Paths++; ctx.Err() != nil {
			break
		}
	}
	return nil, ctx.Err()
}

// bounds describes a world by what its steps and moves name.
func (w world) bounds() string {
	episodes, keys, actions := map[int]bool{}, map[int]bool{}, map[scenario.Action]bool{}
	for _, step := range w.Moves {
		actions[step.Do], keys[step.Key] = true, true
		if step.Do != scenario.Grants && step.Do != scenario.Series {
			episodes[step.Episode] = true
		}
	}
	count := func(n int, thing string) string {
		if n != 1 {
			thing += "s"
		}
		return fmt.Sprint(n, " ", thing)
	}
	return fmt.Sprintf("%s, %s, %s, %s, %s; %s of %s", count(len(w.Roles), "role"), count(len(w.Autonomy), "visit"), count(len(episodes), "episode"),
		count(len(keys), "key"), count(w.Versions, "new version"), count(len(w.Moves), "move"), strings.Trim(fmt.Sprint(slices.Sorted(maps.Keys(actions))), "[]"))
}

// unreached lists the answers of the specification that no world gave, apart from those that only a store can give.
func unreached(results []Result) (missing []string) {
	for _, answer := range scenario.Answers() {
		given := slices.ContainsFunc(results, func(r Result) bool { return r.answers[answer] > 0 })
		if !given && !slices.Contains([]string{"rejected", "too_large", "unpublished", "diverged"}, answer) {
			missing = append(missing, answer)
		}
	}
	return missing
}
