package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"os"
	"slices"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/scratch"
	"github.com/tac/tac/oracle"
	"github.com/tac/tac/proptest/internal/check"
)

// Violation is the error of a run in which an assertion failed.
type Violation = check.Violation

// Result is what a run left behind.
type Result struct {
	Root    *wire.PublicKey
	Records []wire.Record
	Reached Coverage
	// Answers holds what the store said to each step: an outcome, a reason or a code.
	Answers []string
}

// handle is one opening of the store.
type handle struct {
	*consumer.Store
	dispatcher *dispatch.Dispatcher
}

type run struct {
	Scenario
	Result
	dir         string
	handles     [2]*handle
	model       *oracle.Consumer
	config      oracle.Config
	provisioned provisioned
	integers    *dispatch.Integers
	effects     map[wire.Slot]int
	answer      string // to the step under way
}

// Run plays the scenario on a new store and on the oracle. After each step their answers and states
// must be equal, and at the end the store's log must bear out the paper's propositions.
func (s Scenario) Run(ctx context.Context) (result Result, err error) {
	r, err := s.start(ctx)
	if r != nil {
		defer func() { err = errors.Join(err, r.end()) }()
	}
	if err != nil {
		return Result{}, err
	}
	for i, step := range s.Steps {
		if err := r.step(ctx, step); err != nil {
			if violation, ok := errors.AsType[*check.Violation](err); ok {
				violation.Step = i + 1
			}
			return Result{}, fmt.Errorf("step %d %s: %w", i+1, step, err)
		}
		r.Answers = append(r.Answers, r.answer)
	}
	for _, episode := range r.model.Episodes() {
		if err := r.compare(ctx, r.handles[0], episode); err != nil {
			return Result{}, err
		}
	}
	if err := r.checkEffects(ctx); err != nil {
		return Result{}, err
	}
	return r.Result, r.checkLog()
}

func (s Scenario) start(ctx context.Context) (*run, error) {
	c := s.Controller
	config, err := oracle.NewConfig(oracle.Controller{Rule: c.Rule, PriorWeight: c.PriorWeight, Beta: c.Beta, Nu: c.Nu, Window: c.Window})
	if err != nil {
		return nil, err
	}
	root := s.key("root").Public()
	r := &run{Scenario: s, config: config, model: oracle.NewConsumer(audience, root.Hex()), effects: map[wire.Slot]int{}}
	r.Result = Result{Root: root, Reached: Coverage{}}
	if r.dir, err = scratch.Dir(); err != nil {
		return nil, err
	}
	store, err := consumer.Create(r.dir, root, audience)
	if err != nil {
		return r, err
	}
	r.handles[0] = &handle{store, dispatch.New(store)}
	if _, err := r.newRecords(ctx, r.handles[0]); err != nil {
		return r, err
	}
	plan := Step{Do: Plan}
	if s.Series {
		plan.Do = Series
	}
	for _, step := range []Step{{Do: Grants}, plan} {
		if err := r.step(ctx, step); err != nil {
			return r, err
		}
	}
	r.Reached.note(algorithms, string(s.Algorithm))
	r.Reached.note(rules, c.Rule)
	r.Reached.count(roleCounts, len(s.Roles))
	return r, nil
}

func (r *run) end() error {
	for _, h := range r.handles {
		if h != nil {
			_ = h.dispatcher.Close() // its archive is about to be removed
			_ = h.Close()
		}
	}
	if r.integers != nil {
		_ = r.integers.Close()
	}
	return os.RemoveAll(r.dir)
}

func (r *run) handle(number int) (*handle, error) {
	if r.handles[number] == nil {
		store, err := consumer.Open(r.dir)
		if err != nil {
			return nil, err
		}
		r.handles[number] = &handle{store, dispatch.New(store)}
	}
	return r.handles[number], nil
}

func (r *run) step(ctx context.Context, step Step) error {
	h, err := r.handle(step.Handle)
	if err != nil {
		return err
	}
	r.answer = "ok"
	switch step.Do {
	case Restart:
		r.handles[step.Handle] = nil
		if err = errors.Join(h.dispatcher.Close(), h.Close()); err == nil {
			h, err = r.handle(step.Handle)
		}
	case Close:
		err = r.close(ctx, h, r.episode(step.Episode))
	case Dispatch:
		err = r.dispatch(ctx, h, step)
	case Resolve:
		err = r.resolve(ctx, h, step)
	case Audit:
		err = r.audit(ctx, h, step)
	default:
		err = r.submit(ctx, h, step)
	}
	if err != nil {
		return err
	}
	if _, err := r.newRecords(ctx, h); err != nil {
		return err
	}
	return r.compare(ctx, h, r.episode(step.Episode))
}

func (r *run) newRecords(ctx context.Context, h *handle) (int, error) {
	before := len(r.Records)
	err := h.Records(ctx, int64(before), func(record wire.Record) error {
		r.Records = append(r.Records, record)
		return nil
	})
	return len(r.Records) - before, err
}

func (r *run) submit(ctx context.Context, h *handle, step Step) error {
	m, next, err := r.message(step, r.provisioned)
	if err != nil {
		return err
	}
	if step.Abort {
		return r.abort(ctx, h, step, m)
	}
	answer, err := h.Submit(ctx, m.envelope, m.payload)
	if err != nil {
		return err
	}
	got, want := plain(answer), m.predict(r.model)
	if got != want {
		return check.Violated("the store answers %s, and the oracle %s", answerText(got), answerText(want))
	}
	r.answer = cmp.Or(got.Reason, got.Outcome)
	r.Reached.note(outcomes, got.Outcome)
	r.Reached.note(reasons, got.Reason)
	taken := answer.Held() && answer.Outcome != wire.Duplicate
	if taken {
		r.provisioned = next
	}
	written, err := r.newRecords(ctx, h)
	if err == nil && taken != (written > 0) {
		return check.Violated("the answer is %s, and the log grew by %d records", answerText(got), written)
	}
	return err
}

func plain(a wire.Answer) oracle.Answer {
	return oracle.Answer{Outcome: string(a.Outcome), Reason: string(a.Reason)}
}

func answerText(a oracle.Answer) string {
	if a.Reason == "" {
		return a.Outcome
	}
	return a.Outcome + " (" + a.Reason + ")"
}

func (r *run) close(ctx context.Context, h *handle, episode string) error {
	err := h.CloseEpisode(ctx, episode)
	if err != nil && !errors.Is(err, consumer.ErrUnknownEpisode) {
		return err
	}
	if exists := r.model.Close(episode); exists != (err == nil) {
		return check.Violated("closing gives the error %v, and for the oracle the episode exists: %t", err, exists)
	}
	return nil
}

// compare holds an episode's state to the oracle's.
func (r *run) compare(ctx context.Context, h *handle, episode string) error {
	got, err := h.Status(ctx, episode)
	if err != nil && !errors.Is(err, consumer.ErrUnknownEpisode) {
		return err
	}
	want, exists := r.model.Status(episode)
	if exists != (err == nil) {
		return check.Violated("the store has the episode %s: %t, and the oracle: %t", episode, err == nil, exists)
	}
	if !exists {
		return nil
	}
	const shape = "frontier %d, %d requests, %d receipts, missing %v, closed %t"
	gotShape := fmt.Sprintf(shape, got.Frontier, got.Requests, got.Receipts, got.Missing, got.Closed)
	if wantShape := fmt.Sprintf(shape, want.Frontier, want.Requests, want.Receipts, want.Missing, want.Closed); gotShape != wantShape {
		return check.Violated("the store has %s; the oracle has %s", gotShape, wantShape)
	}
	if err := sameTransitions(got.Transitions, want.Transitions); err != nil {
		return err
	}
	for _, role := range r.Roles {
		evidence := want.Ledger[role]
		positive, _ := new(big.Rat).SetString(evidence.R)
		negative, _ := new(big.Rat).SetString(evidence.S)
		standing := consumer.Standing{R: evidence.R, S: evidence.S, Ceiling: r.config.Ceiling(positive, negative)}
		if got.Ledger[role] != standing {
			return check.Violated("role %s stands at %+v in the store, and at %+v in the oracle", role, got.Ledger[role], standing)
		}
	}
	return nil
}

func sameTransitions(got []wire.Transition, want []oracle.Transition) error {
	if len(got) != len(want) {
		return check.Violated("the store has %d transitions, and the oracle %d", len(got), len(want))
	}
	if at := slices.IndexFunc(got, func(t wire.Transition) bool { return !slices.Contains(want, oracle.Transition(t)) }); at >= 0 {
		return check.Violated("the store gives %s; the oracle gives %s", transitionText(oracle.Transition(got[at])), transitionText(want[at]))
	}
	return nil
}

func transitionText(t oracle.Transition) string {
	return fmt.Sprintf("role %s at visit %d %s (%s) under ceiling %d, belief %s, r %s to %s, s %s to %s",
		t.Role, t.Visit, t.Decision, t.Reason, t.Ceiling, t.Belief, t.R, t.RAfter, t.S, t.SAfter)
}
