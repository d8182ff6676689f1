package player

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/model/internal/abstract"
)

// movesAt lists the moves of a rule on the same slot as move.
func (p *player) movesAt(move Move, rule string) []Move {
	var moves []Move
	for _, other := range p.script {
		if other.Rule == rule && other.place(4) == move.place(4) {
			moves = append(moves, other)
		}
	}
	return moves
}

// dispatch calls the real dispatcher. The real sink runs within that call, so the trace's later
// Run_Sink for this job decides now what happens around the sink.
func (p *player) dispatch(ctx context.Context, s *store, at int) error {
	move, nth := p.script[at], p.occurrence(at, 4)
	command := dispatch.Command{Slot: p.slot(move), Operation: operation, Resource: text(move.Did["callerAct"]), Payload: p.bytes(move.Did["payload"])}
	watched := &watchedSink{store: s, callerBytes: command.Payload, loseAnswer: nth < len(p.movesAt(move, "Dispatch"))}
	watched.handoff = abstract.Handoff{Slot: command.Slot, Sink: text(move.Did["sink"]), Asked: commandOf(command)}
	if runs := p.movesAt(move, "Run_Sink"); nth <= len(runs) {
		watched.runBytes = p.bytes(runs[nth-1].Did["payload"])
	}
	var err error
	if watched.Sink, err = p.sink(s, watched.handoff.Sink); err != nil {
		return err
	}
	before := len(s.seen.Handoffs)
	_, err = s.dispatcher.Dispatch(ctx, command, watched)
	refusal, refused := errors.AsType[*dispatch.Refusal](err)
	switch reached := len(s.seen.Handoffs) > before; {
	case refused && !reached:
		return &Stop{Code: string(refusal.Code), Detail: refusal.Detail}
	case refused || errors.Is(err, errCrash):
		return nil
	default:
		return err
	}
}

// sink returns the real transactional sink, or an external one that does whatever it is handed.
func (p *player) sink(s *store, name string) (dispatch.Sink, error) {
	if name != abstract.Transactional {
		return dispatch.Func(name, func(context.Context, dispatch.Effect) error { return nil }), nil
	}
	if s.integers != nil {
		return s.integers, nil
	}
	resources := map[string]int64{}
	for _, move := range p.script {
		resources[text(move.Did["callerAct"])] = 0
	}
	var err error
	s.integers, err = dispatch.OpenIntegers(filepath.Join(s.Dir(), "integers.db"), resources)
	return s.integers, err
}

// runSink checks that the effect which the trace has did happen.
func (p *player) runSink(_ context.Context, s *store, at int) error {
	move, nth := p.script[at], p.occurrence(at, 4)
	var handoffs []abstract.Handoff
	for _, handoff := range s.seen.Handoffs {
		if handoff.Slot == p.slot(move) {
			handoffs = append(handoffs, handoff)
		}
	}
	if len(handoffs) < nth {
		return errors.New("the trace has an effect without a dispatch")
	}
	wanted := abstract.Command{Operation: operation, Resource: text(move.Did["act"]), Payload: wire.Sum(p.bytes(move.Did["payload"]))}
	switch effect := handoffs[nth-1].Effect; {
	case effect == nil:
		return &Stop{Code: SinkIdentity, Detail: "the sink was asked again, and changed nothing"}
	case *effect != wanted:
		return &Stop{Code: PrivateCopy, Detail: "the sink got the command that was checked"}
	}
	return nil
}

var errCrash = fmt.Errorf("the sink's answer was lost: %w", dispatch.ErrIndeterminate)

// watchedSink stands between the dispatcher and a sink. It plays the attacker's part there, and notes
// what the sink really did.
type watchedSink struct {
	dispatch.Sink
	store   *store
	handoff abstract.Handoff
	// callerBytes is the caller's buffer. Once the checks are over it is overwritten with runBytes,
	// the bytes of the trace's effect. If the trace has none, the sink is never reached.
	callerBytes, runBytes []byte
	// loseAnswer leaves the slot open, because the trace dispatches it again.
	loseAnswer bool
}

func (w *watchedSink) Apply(ctx context.Context, effect dispatch.Effect) error {
	records, err := w.store.records(ctx)
	if err != nil {
		return err
	}
	w.handoff.After = records[len(records)-1].Sequence
	defer func() { w.store.seen.Handoffs = append(w.store.seen.Handoffs, w.handoff) }()
	if w.runBytes == nil {
		return errCrash
	}
	copy(w.callerBytes, w.runBytes)
	changed, err := w.run(ctx, effect)
	if changed {
		w.handoff.Effect = new(commandOf(effect.Command))
	}
	if err == nil && w.loseAnswer {
		return errCrash
	}
	return err
}

// run calls the sink. For the integer sink, an effect is a change in the resource's value.
func (w *watchedSink) run(ctx context.Context, effect dispatch.Effect) (changed bool, err error) {
	integers, ok := w.Sink.(*dispatch.Integers)
	if !ok {
		return true, w.Sink.Apply(ctx, effect)
	}
	before, err := integers.Value(ctx, effect.Resource)
	if err != nil {
		return false, err
	}
	answer := integers.Apply(ctx, effect)
	after, err := integers.Value(ctx, effect.Resource)
	if err != nil {
		return false, err
	}
	return after != before, answer
}

func commandOf(c dispatch.Command) abstract.Command {
	return abstract.Command{Operation: c.Operation, Resource: c.Resource, Payload: wire.Sum(c.Payload)}
}
