// Package replay signs every position of a corpus, consumes it through a durable store, and compares
// each transition that the store then holds with the oracle's.
package replay

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tac/tac/harness/corpus"
	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/oracle"
)

// Unsigned stands for an algorithm, and selects the path without authentication.
const Unsigned wire.Algorithm = "unsigned"

// Options says how to replay.
type Options struct {
	Algorithm wire.Algorithm
	Rules     []string // all four if empty
	// Thresholds is a controller whose Rule is ignored. The zero value is the paper's.
	Thresholds wire.Controller
	// Links also authenticates each stored receipt again, and ties its payload to its transition.
	Links    bool
	Progress func(line string)
}

// stored is what was read back from one store.
type stored struct {
	transitions []wire.Transition
	links       int
}

// Run replays the corpus under each rule. A difference is part of the report (see [Report.Err]).
func Run(ctx context.Context, c *corpus.Corpus, options Options) (*Report, error) {
	rules := options.Rules
	if len(rules) == 0 {
		rules = gate.Rules()
	}
	if options.Algorithm != Unsigned && !slices.Contains(wire.Algorithms(), options.Algorithm) {
		return nil, fmt.Errorf("the algorithm %q is not one of %v", options.Algorithm, wire.Algorithms())
	}
	var controllers []wire.Controller
	for i, rule := range rules {
		controller := options.Thresholds
		controller.Rule = rule
		if _, err := gate.New(controller, []string{"any"}); err != nil {
			return nil, err
		}
		if !slices.Contains(rules[:i], rule) {
			controllers = append(controllers, controller)
		}
	}
	if options.Progress != nil {
		options.Progress(fmt.Sprintf("replay: %d positions, %d rules, %s", c.Positions, len(controllers), options.Algorithm))
	}
	held, err := consume(ctx, c, controllers, options)
	if err != nil {
		return nil, err
	}
	report, digest := &Report{Corpus: c.Identity, Algorithm: options.Algorithm}, sha256.New()
	for i, controller := range controllers {
		result, err := report.compare(c, controller, held[i].transitions)
		if err != nil {
			return nil, err
		}
		if err := json.NewEncoder(digest).Encode(result.Transitions); err != nil {
			return nil, err
		}
		report.Rules, report.Links = append(report.Rules, result), report.Links+held[i].links
	}
	report.Digest = fmt.Sprintf("%x", digest.Sum(nil))
	return report, nil
}

// consume fills one store for each controller. They are on disk, because a corpus may be of any size.
func consume(ctx context.Context, c *corpus.Corpus, controllers []wire.Controller, options Options) (held []stored, err error) {
	dir, err := os.MkdirTemp("", "tac-replay-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if options.Algorithm != Unsigned {
		return consumeSigned(ctx, dir, c, controllers, options)
	}
	held = make([]stored, len(controllers))
	var group errgroup.Group
	for i, controller := range controllers {
		group.Go(func() (err error) {
			held[i], err = consumeUnsigned(ctx, filepath.Join(dir, controller.Rule), c, controller)
			return err
		})
	}
	return held, group.Wait()
}

// Oracle returns the oracle's transitions for observations given by visit and then role.
func Oracle(episode string, controller wire.Controller, roles []string, seen []wire.Observation) ([]wire.Transition, error) {
	written := oracle.Controller{Rule: controller.Rule, PriorWeight: controller.PriorWeight, Beta: controller.Beta, Nu: controller.Nu}
	if controller.Window != nil {
		written.Window = *controller.Window
	}
	config, err := oracle.NewConfig(written)
	if err != nil {
		return nil, err
	}
	var visits []oracle.Visit
	for observations := range slices.Chunk(seen, len(roles)) {
		visit := oracle.Visit{}
		for i, observation := range observations {
			visit[roles[i]] = oracle.Observation(observation)
		}
		visits = append(visits, visit)
	}
	played, err := oracle.Run(episode, config, roles, visits)
	if err != nil {
		return nil, err
	}
	var transitions []wire.Transition
	for _, t := range played.Transitions() {
		transitions = append(transitions, wire.Transition(t))
	}
	return transitions, nil
}

func (r *Report) compare(c *corpus.Corpus, controller wire.Controller, held []wire.Transition) (RuleResult, error) {
	bySlot := map[wire.Slot]wire.Transition{}
	for _, t := range held {
		bySlot[wire.Slot{Episode: t.Episode, Visit: t.Visit, Role: t.Role}] = t
	}
	if len(held) != c.Positions {
		r.differ(fmt.Sprintf("%s: the store holds %d transitions for %d positions", controller.Rule, len(held), c.Positions))
	}
	// Recorded fields are taken to come from the paper's thresholds.
	papers := controller.PriorWeight == "" && controller.Beta == nil && controller.Nu == nil && controller.Window == nil
	result := RuleResult{Rule: controller.Rule}
	for _, e := range c.Episodes {
		var seen []wire.Observation
		for _, row := range e.Rows {
			seen = append(seen, row.Observation)
		}
		want, err := Oracle(e.Name, controller, e.Roles, seen)
		if err != nil {
			return result, err
		}
		for i, row := range e.Rows {
			got := bySlot[row.Slot]
			if r.Positions++; got == want[i] {
				r.Equal++
			} else {
				r.differ(fmt.Sprintf("%s, %s: the store has %+v, and the oracle %+v", controller.Rule, row.Slot, got, want[i]))
			}
			if row.Recorded != nil && len(r.Rules) == 0 {
				r.Carrying++
			}
			if papers && row.Recorded != nil && row.Rule == controller.Rule {
				if r.Recorded++; row.Differs(got) != "" {
					r.differ(fmt.Sprintf("%s, %s: %s", controller.Rule, row.Slot, row.Differs(got)))
				}
			}
			result.Transitions = append(result.Transitions, got)
		}
	}
	result.tally(c)
	return result, nil
}
