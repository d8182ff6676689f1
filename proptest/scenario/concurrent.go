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
)

// call is a step, ready for the real store and for the oracle. Both answer in the same words.
type call struct {
	Step
	real  func(context.Context) (string, error)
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
	_, err = s.with(ctx, nil, func(r *run) error {
		if err := r.choose(ctx, 1); err != nil {
			return err
		}
		history = History{r.model, make([]porcupine.Operation, len(s.Steps))}
		for i, step := range s.Steps {
			history.Operations[i].Input = r.call(step)
		}
		var next, clock atomic.Int64
		var group errgroup.Group
		for client := range clients {
			group.Go(func() (err error) {
				for i := next.Add(1) - 1; i < int64(len(s.Steps)) && err == nil; i = next.Add(1) - 1 {
					op := &history.Operations[i]
					op.ClientId, op.Call = client, clock.Add(1)
					op.Output, err = op.Input.(call).real(ctx)
					op.Return = clock.Add(1)
				}
				return err
			})
		}
		return group.Wait()
	})
	return history, err
}

func (r *run) call(step Step) call {
	c, handle, episode := call{Step: step}, r.handles[step.Handle], r.episode(step.Episode)
	switch step.Do {
	case Close:
		c.real = func(ctx context.Context) (string, error) { return "closed", handle.CloseEpisode(ctx, episode) }
		c.model = func(m *oracle.Consumer) string { m.Close(episode); return "closed" }
	case Dispatch:
		step.Transactional = false
		command, asked := r.command(step)
		c.real = func(ctx context.Context) (string, error) {
			_, err := handle.Claim(ctx, command, asked.Sink)
			if refusal, refused := errors.AsType[*dispatch.Refusal](err); refused {
				return string(refusal.Code), nil
			}
			return "claimed", err
		}
		c.model = func(m *oracle.Consumer) string { return cmp.Or(m.Dispatch(asked).Refusal, "claimed") }
	case Restart, Report, Resolve, Audit:
		const state = "frontier %d, %d requests, %d receipts"
		c.real = func(ctx context.Context) (string, error) {
			got, err := handle.Status(ctx, episode)
			return fmt.Sprintf(state, got.Frontier, got.Requests, got.Receipts), err
		}
		c.model = func(m *oracle.Consumer) string {
			want, _ := m.Status(episode)
			return fmt.Sprintf(state, want.Frontier, want.Requests, want.Receipts)
		}
	default:
		r.provisioned = r.provisioned.after(step)
		m := r.message(step, r.provisioned)
		c.real = func(ctx context.Context) (string, error) {
			answer, err := handle.Submit(ctx, m.envelope, m.payload)
			return cmp.Or(string(answer.Reason), string(answer.Outcome)), err
		}
		c.model = func(consumer *oracle.Consumer) string { return word(m.predict(consumer)) }
	}
	return c
}

// Check returns a *[Violation] unless the oracle gives the same answers in some order that respects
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
	return violated([]string{"F6"}, "no order of these calls gives their answers:%s", &text)
}
