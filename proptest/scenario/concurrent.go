package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/anishathalye/porcupine"
	"golang.org/x/sync/errgroup"

	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/oracle"
	"github.com/tac/tac/proptest/internal/check"
)

// call is a step, ready for the real store and for the oracle. Both answer in the same words.
type call struct {
	Step
	real  func(context.Context, *handle) (string, error)
	model func(*oracle.Consumer) string
}

// History is the calls that several clients made at once, with their answers.
type History struct {
	start      *oracle.Consumer
	Operations []porcupine.Operation
}

// RunConcurrently deals the steps out to clients, which use both handles of the store at the same
// time. Steps other than messages, closures and dispatches read the episode's state.
func (s Scenario) RunConcurrently(ctx context.Context, clients int) (history History, err error) {
	r, err := s.start(ctx)
	if r != nil {
		defer func() { err = errors.Join(err, r.end()) }()
	}
	if err == nil {
		_, err = r.handle(1)
	}
	calls := make([]call, len(s.Steps))
	for i := 0; i < len(calls) && err == nil; i++ {
		calls[i], err = r.call(s.Steps[i])
	}
	if err != nil {
		return History{}, err
	}
	history = History{r.model, make([]porcupine.Operation, len(calls))}
	var next, clock atomic.Int64
	var group errgroup.Group
	for client := range clients {
		group.Go(func() error {
			for i := next.Add(1) - 1; i < int64(len(calls)); i = next.Add(1) - 1 {
				began := clock.Add(1)
				answer, err := calls[i].real(ctx, r.handles[calls[i].Handle])
				if err != nil {
					return err
				}
				history.Operations[i] = porcupine.Operation{ClientId: client, Input: calls[i], Call: began, Output: answer, Return: clock.Add(1)}
			}
			return nil
		})
	}
	return history, group.Wait()
}

func (r *run) call(step Step) (c call, err error) {
	c.Step = step
	episode := r.episode(step.Episode)
	switch step.Do {
	case Close:
		c.real = func(ctx context.Context, h *handle) (string, error) { return "closed", h.CloseEpisode(ctx, episode) }
		c.model = func(m *oracle.Consumer) string { m.Close(episode); return "closed" }
	case Dispatch:
		command := r.command(step)
		c.real = func(ctx context.Context, h *handle) (string, error) {
			_, err := h.dispatcher.Claim(ctx, command, "executor")
			if refusal, refused := errors.AsType[*dispatch.Refusal](err); refused {
				return string(refusal.Code), nil
			}
			return "claimed", err
		}
		c.model = func(m *oracle.Consumer) string {
			return cmp.Or(m.Dispatch(order(command, "executor", false)).Refusal, "claimed")
		}
	case Restart, Resolve, Audit:
		const state = "frontier %d, %d requests, %d receipts"
		c.real = func(ctx context.Context, h *handle) (string, error) {
			got, err := h.Status(ctx, episode)
			return fmt.Sprintf(state, got.Frontier, got.Requests, got.Receipts), err
		}
		c.model = func(m *oracle.Consumer) string {
			want, _ := m.Status(episode)
			return fmt.Sprintf(state, want.Frontier, want.Requests, want.Receipts)
		}
	default:
		var m message
		m, r.provisioned, err = r.message(step, r.provisioned)
		c.real = func(ctx context.Context, h *handle) (string, error) {
			answer, err := h.Submit(ctx, m.envelope, m.payload)
			return answerText(plain(answer)), err
		}
		c.model = func(consumer *oracle.Consumer) string { return answerText(m.predict(consumer)) }
	}
	return c, err
}

// Check returns a *[check.Violation] unless the oracle gives the same answers in some order that respects
// real time.
func (h History) Check() error {
	model := porcupine.Model{
		Init: func() any { return h.start },
		Step: func(state, input, output any) (bool, any) {
			next := state.(*oracle.Consumer).Clone()
			return input.(call).model(next) == output, next
		},
		Equal: func(a, b any) bool { return a.(*oracle.Consumer).Equal(b.(*oracle.Consumer)) },
	}
	if porcupine.CheckOperations(model, h.Operations) {
		return nil
	}
	var text strings.Builder
	for _, op := range h.Operations {
		fmt.Fprintf(&text, "\n  from %d to %d, %s: %s", op.Call, op.Return, op.Input.(call).Step, op.Output)
	}
	return check.Violated("no order of these calls gives their answers:%s", &text)
}
