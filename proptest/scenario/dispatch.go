package scenario

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/oracle"
	"github.com/tac/tac/target"
)

// renamed is a sink under another name.
type renamed struct {
	dispatch.Sink
	name string
}

func (s renamed) Name() string { return s.name }

func sinkName(step Step) string { return cmp.Or(step.SinkName, fmt.Sprint("sink ", step.Sink)) }

func (r *run) sink(step Step) (_ dispatch.Sink, err error) {
	if !step.Transactional {
		return target.Idle(sinkName(step)), nil
	}
	if r.integers[step.Sink] == nil {
		resources := map[string]int64{}
		for _, role := range r.Roles {
			resources[resourceOf(role)] = 0
		}
		r.integers[step.Sink], err = dispatch.OpenIntegers(filepath.Join(r.dir, fmt.Sprint("sink ", step.Sink, ".db")), resources)
	}
	return renamed{r.integers[step.Sink], sinkName(step)}, err
}

// command returns what a step asks for, in the target's terms and in the oracle's.
func (s Scenario) command(step Step) (dispatch.Command, oracle.Command) {
	d := s.spoiled(step, provisioned{})
	if _, given := step.Set["payload_digest"]; given {
		otherPayload(d) // A command has bytes, and none are known to have that digest.
	}
	text := func(name string) string { return fmt.Sprint(d.body[name]) }
	visit, given := d.body["visit"].(int)
	if !given {
		visit = step.Visit
	}
	c := dispatch.Command{
		Slot:      wire.Slot{Episode: text("episode"), Visit: visit, Role: text("role")},
		Operation: text("operation"), Resource: text("resource"), Payload: d.payload,
	}
	return c, oracle.Command{
		Slot: oracle.Slot(c.Slot), Operation: c.Operation, Resource: c.Resource, PayloadDigest: string(wire.Sum(c.Payload)),
		Sink: sinkName(step), Transactional: step.Transactional,
	}
}

var errSink = errors.New("the sink failed")

func (r *run) dispatch(ctx context.Context, step Step) error {
	command, asked := r.command(step)
	sink, err := r.sink(step)
	if err != nil {
		return err
	}
	spy := &target.Spy{Sink: sink}
	if step.Fault == "no-archive" || step.Fault == "altered-archive" {
		return r.dispatchWithSpoiledArchive(ctx, step, spy)
	}
	var broken error
	spy.Before = func(effect dispatch.Effect) error {
		checked := command
		checked.Payload = bytes.Clone(command.Payload)
		clear(command.Payload)
		broken = cmp.Or(r.checkEffect(effect, checked), r.checkPublished(asked))
		return map[string]error{"sink-fails": errSink, "lost-command": dispatch.ErrIndeterminate}[step.Fault]
	}
	ending := map[string]wire.Ending{"sink-fails": wire.Failed, "lost-command": "", "lost-answer": ""}
	spy.After = func(answer error) error {
		if step.Fault == "lost-answer" {
			return dispatch.ErrIndeterminate
		}
		// The sink refuses a command that a plan has varied.
		if answer != nil && !errors.Is(answer, dispatch.ErrApplied) {
			ending[step.Fault] = wire.Failed
			if asked.Operation == "add" && asked.Resource == resourceOf(step.Role) {
				broken = answer
			}
		}
		return answer
	}
	_, failure := target.Dispatch(ctx, r.handle, command, spy)
	if errors.Is(failure, target.ErrUnable) {
		r.cite("D4")
		return failure
	}
	if err := cmp.Or(r.checkRefusal(spy, failure, r.model.Dispatch(asked).Refusal, asked), broken); err != nil || spy.Calls == 0 {
		return err
	}
	if r.effects[command.Slot] += len(spy.Applied); r.effects[command.Slot] > 1 {
		return violated([]string{"D4"}, "the slot has had %d effects (Proposition 4)", r.effects[command.Slot])
	}
	end, faulty := ending[step.Fault]
	switch {
	case !faulty && failure != nil && len(spy.Applied) > 0:
		return failure
	case !faulty:
		end = wire.Done
	case end == "":
		return nil
	}
	return r.model.Finish(asked.Slot, string(end))
}

// checkRefusal holds a dispatch's answer to the refusal that is due, which is empty if the sink is to act.
func (r *run) checkRefusal(spy *target.Spy, failure error, want string, asked oracle.Command) error {
	refusal := &dispatch.Refusal{Code: "effect"}
	if spy.Calls == 0 && failure != nil && !errors.As(failure, &refusal) {
		return failure
	}
	r.now.Answer, r.now.Detail = string(refusal.Code), refusal.Detail
	if want = cmp.Or(want, "effect"); r.now.Answer != want || spy.Calls == 0 && failure == nil {
		return violated(r.blame(r.now.Answer), "the dispatch ends in %s (%v), and for the oracle in %s", r.now.Answer, failure, want)
	}
	r.cite(r.model.Clauses()...)
	r.result.Reached.note(dispatches, want)
	if want == "effect" || !hasTransition(want) {
		return nil
	}
	return r.same("the refusal's transition", refusal.Transition, transitionOf(r.model, wire.Slot(asked.Slot)), "D3")
}

// hasTransition reports whether a dispatch with this answer gets as far as the slot's decision.
func hasTransition(answer string) bool {
	return answer != "not_admitted" && answer != "command_mismatch" && answer != "undecided"
}

// transitionOf is the oracle's for a slot, or nil.
func transitionOf(model *oracle.Consumer, slot wire.Slot) *wire.Transition {
	status, _ := model.Status(slot.Episode)
	for _, t := range status.Transitions {
		if t.Visit == slot.Visit && t.Role == slot.Role {
			return new(wire.Transition(t))
		}
	}
	return nil
}

// checkEffect holds what a sink is given to the command that was checked, whose bytes the caller has since changed.
func (r *run) checkEffect(effect dispatch.Effect, checked dispatch.Command) error {
	if _, err := target.Able[target.Dispatcher](r.handle); !r.lacks(err, "D1") {
		r.cite("D1")
	}
	return cmp.Or(
		r.same("the command that the sink gets", effect.Command, checked, "D1"),
		r.same("the effect's audience", effect.Audience, audience, "D4"),
		r.same("the effect's transition", &effect.Transition, transitionOf(r.model, checked.Slot), "D3"),
		r.same("whether the effect is enforced", effect.Enforced, !r.model.Outline(checked.Slot.Episode).Shadow, "D8"),
	)
}

// settle reports or resolves how a dispatch ended.
func (r *run) settle(ctx context.Context, step Step) error {
	command, asked := r.command(step)
	settle, clause := r.handle.Report, "D4"
	if step.Do == Resolve {
		clause = "D9"
		settle = func(ctx context.Context, slot wire.Slot, ending wire.Ending) error {
			resolver, err := target.Able[target.Resolver](r.handle)
			if err != nil {
				return err
			}
			return resolver.Resolve(ctx, slot, ending)
		}
	}
	r.cite(clause)
	switch err := settle(ctx, command.Slot, step.ending()); {
	case errors.Is(err, dispatch.ErrNotDispatched):
		r.now.Answer = "not dispatched"
	case errors.Is(err, dispatch.ErrSettled):
		r.now.Answer = "settled"
	case err != nil:
		return err
	}
	return r.same("the answer", r.now.Answer, predictSettling(r.model, step, asked.Slot), clause)
}

func (s Step) ending() wire.Ending {
	if s.Failed {
		return wire.Failed
	}
	return wire.Done
}

// predictSettling gives the oracle a report or a resolution, and returns its answer.
func predictSettling(model *oracle.Consumer, step Step, slot oracle.Slot) string {
	settle, ending := model.Finish, string(step.ending())
	if step.Do == Resolve {
		settle = model.Resolve
	}
	if errors.Is(settle(slot, ending), oracle.ErrNoIntent) {
		return "not dispatched"
	}
	if model.Execution(slot).Ending != ending {
		return "settled"
	}
	return "ok"
}

// checkEffects holds each transactional sink's own file to the commands that it took.
func (r *run) checkEffects(ctx context.Context) error {
	for _, sink := range r.integers {
		if sink == nil {
			continue
		}
		applied, err := sink.Applied(ctx)
		if err != nil {
			return err
		}
		for _, role := range r.Roles {
			own := slices.DeleteFunc(slices.Clone(applied), func(c dispatch.Command) bool { return c.Resource != resourceOf(role) })
			value, err := sink.Value(ctx, resourceOf(role))
			if err != nil {
				return err
			}
			if value != 7*int64(len(own)) {
				return violated([]string{"D4"}, "%s is %d after %d additions of 7 (Proposition 4)", resourceOf(role), value, len(own))
			}
		}
	}
	return nil
}
