package target

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
)

// Dispatch carries out c through sink on any target. For one that is no [Dispatcher] it plays the
// executor, which claims, acts and reports; a transactional sink is then [ErrUnable].
func Dispatch(ctx context.Context, t Target, c dispatch.Command, sink dispatch.Sink) (dispatch.Effect, error) {
	if d, ok := t.(Dispatcher); ok {
		return d.Dispatch(ctx, c, sink)
	}
	if sink.Transactional() {
		return dispatch.Effect{}, fmt.Errorf("%w: the target takes no transactional sink", ErrUnable)
	}
	c.Payload = bytes.Clone(c.Payload)
	effect, err := t.Claim(ctx, c, sink.Name())
	if err != nil {
		return effect, err
	}
	switch err := sink.Apply(ctx, effect); {
	case err == nil:
		return effect, t.Report(ctx, c.Slot, wire.Done)
	case errors.Is(err, dispatch.ErrIndeterminate):
		return effect, err
	default:
		return effect, errors.Join(err, t.Report(ctx, c.Slot, wire.Failed))
	}
}

// Idle returns an external sink that does nothing.
func Idle(name string) dispatch.Sink {
	return dispatch.Func(name, func(context.Context, dispatch.Effect) error { return nil })
}

// Spy stands between a dispatcher and a sink. It notes what passes, and lets a driver act at the two
// moments that matter. It serves one dispatch at a time.
type Spy struct {
	dispatch.Sink
	// Before, if set, runs once every check is over. Its error is the answer, and the sink is not reached.
	Before func(dispatch.Effect) error
	// After, if set, is given the sink's answer, and returns the one that the dispatcher gets.
	After func(answer error) error

	// Calls counts the effects that the dispatcher handed over.
	Calls int
	// Applied holds each command that the sink carried out, as the sink got it.
	Applied []dispatch.Command
}

// Apply runs Before, the sink and After.
func (s *Spy) Apply(ctx context.Context, effect dispatch.Effect) error {
	s.Calls++
	if s.Before != nil {
		if err := s.Before(effect); err != nil {
			return err
		}
	}
	answer := s.Sink.Apply(ctx, effect)
	if answer == nil {
		effect.Payload = bytes.Clone(effect.Payload)
		s.Applied = append(s.Applied, effect.Command)
	}
	if s.After != nil {
		return s.After(answer)
	}
	return answer
}
