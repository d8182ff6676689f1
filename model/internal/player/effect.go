package player

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/model/internal/abstract"
	"github.com/tac/tac/target"
)

var errCrash = fmt.Errorf("the sink's answer was lost: %w", dispatch.ErrIndeterminate)

// dispatch calls the real dispatcher. The real sink runs within that call, so the trace's later
// Run_Sink for this job decides now what happens around the sink.
func (p *player) dispatch(ctx context.Context, s *store) error {
	move, nth := p.move(), p.occurrence(p.at, ofSlot)
	command := p.command(move)
	handoff := abstract.Handoff{Slot: command.Slot, Sink: text(move.Did["sink"]), Asked: commandOf(command)}
	// The bytes of the trace's effect overwrite the caller's once the checks are over.
	// If the trace has no effect, the sink is never reached.
	var later []byte
	if runs := p.near(move, ofSlot, "Run_Sink"); nth <= len(runs) {
		run := p.Moves[runs[nth-1]]
		if text(run.Did["act"]) != command.Resource {
			p.cannotExpress("an action that changes after its dispatch, since a caller can overwrite only bytes")
			return nil
		}
		later = p.bytes(run.Did["payload"])
	}
	if later != nil && !bytes.Equal(later, command.Payload) {
		if _, err := target.Able[target.Dispatcher](s.Target); err != nil {
			return err // a target in another process never sees the caller's buffer
		}
	}
	sink, err := p.sink(s, handoff.Sink)
	if err != nil {
		return err
	}
	spy := &target.Spy{Sink: sink, Before: func(dispatch.Effect) (err error) {
		if handoff.After, err = s.lastRecord(ctx); err == nil && later == nil {
			return errCrash
		}
		copy(command.Payload, later)
		return err
	}}
	if nth < len(p.near(move, ofSlot, "Dispatch")) { // the slot must stay open for the next dispatch
		spy.After = func(error) error { return errCrash }
	}
	return s.handOver(ctx, command, spy, &handoff)
}

// command is what a move asks for in its slot.
func (p *player) command(move Move) dispatch.Command {
	return dispatch.Command{
		Slot: p.slot(move), Operation: operation, Resource: text(move.Did["act"]), Payload: p.bytes(move.Did["payload"]),
	}
}

// handOver dispatches a command, and notes in handoff what the sink really did.
func (s *store) handOver(ctx context.Context, command dispatch.Command, spy *target.Spy, handoff *abstract.Handoff) error {
	before, err := s.value(ctx, command.Resource)
	if err != nil {
		return err
	}
	_, answer := target.Dispatch(ctx, s.Target, command, spy)
	if spy.Calls == 0 {
		return stopOf(answer)
	}
	after, err := s.value(ctx, command.Resource)
	if err != nil {
		return err
	}
	if len(spy.Applied) > 0 && (!spy.Transactional() || after != before) {
		handoff.Effect = new(commandOf(spy.Applied[0]))
	}
	s.seen.Handoffs = append(s.seen.Handoffs, *handoff)
	if _, refused := errors.AsType[*dispatch.Refusal](answer); refused || errors.Is(answer, errCrash) {
		return nil
	}
	return answer
}

// stopOf turns a dispatcher's refusal into a [Stop].
func stopOf(err error) error {
	if refusal, ok := errors.AsType[*dispatch.Refusal](err); ok {
		return &Stop{Code: string(refusal.Code), Detail: refusal.Detail}
	}
	return err
}

// lastRecord numbers the end of the store's log, or is 0 if the store does not give that out.
func (s *store) lastRecord(ctx context.Context) (int64, error) {
	records, err := target.Records(ctx, s.Target, 0)
	if errors.Is(err, target.ErrUnable) {
		return 0, nil
	}
	return int64(len(records) - 1), err
}

// sink returns the real transactional sink, or an external one that does whatever it is handed.
func (p *player) sink(s *store, name string) (sink dispatch.Sink, err error) {
	if name != abstract.Transactional {
		return target.Idle(name), nil
	}
	if s.integers == nil {
		resources := map[string]int64{}
		for _, move := range p.Moves {
			resources[text(move.Did["act"])] = 0
		}
		s.integers, err = dispatch.OpenIntegers(s.dir+"-integers.db", resources)
	}
	return s.integers, err
}

// value reads a resource of the transactional sink, whose effects show only as a change in it.
func (s *store) value(ctx context.Context, resource string) (int64, error) {
	if s.integers == nil {
		return 0, nil
	}
	return s.integers.Value(ctx, resource)
}

// runSink checks that the effect which the trace has did happen.
func (p *player) runSink(_ context.Context, s *store) error {
	move, nth := p.move(), p.occurrence(p.at, ofSlot)
	var handoffs []abstract.Handoff
	for _, handoff := range s.seen.Handoffs {
		if handoff.Slot == p.slot(move) {
			handoffs = append(handoffs, handoff)
		}
	}
	if len(handoffs) < nth {
		p.cannotExpress("an effect without a dispatch")
		return nil
	}
	wanted := commandOf(p.command(move))
	switch effect := handoffs[nth-1].Effect; {
	case effect == nil:
		return &Stop{Code: SinkIdentity, Detail: "the sink was asked again, and changed nothing"}
	case *effect != wanted:
		return &Stop{Code: PrivateCopy, Detail: "the sink got the command that was checked"}
	}
	return nil
}

func commandOf(c dispatch.Command) abstract.Command {
	return abstract.Command{Operation: c.Operation, Resource: c.Resource, Payload: wire.Sum(c.Payload)}
}
