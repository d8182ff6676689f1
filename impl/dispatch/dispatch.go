// Package dispatch turns committed decisions into effects.
//
// A [Dispatcher] acts on its own copy of a command, and only if that is the admitted command, its
// decision is execute, the keys that signed for it are still granted, the evidence is in the
// archive, and a reconstruction from that archive agrees with the live ledger. It commits and
// archives its intent before the effect, so an effect happens at most once; through a transactional
// [Sink], exactly once. Whoever can reach a resource without the dispatcher is not bound by it.
package dispatch

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/internal/archivefile"
	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/internal/store"
	"github.com/tac/tac/impl/wire"
)

// Command is what a caller wants done.
type Command struct {
	Slot      wire.Slot
	Operation string
	Resource  string
	Payload   []byte
}

// Effect is a command that may run now. Audience and Slot are its identity, and its Payload is the
// dispatcher's copy: the very bytes that were checked.
type Effect struct {
	Command
	Audience   string
	Transition wire.Transition
	Enforced   bool // false under a shadow plan, which lets any decision pass
}

// Dispatcher dispatches the decisions of one store. It is safe for concurrent use, beside other
// dispatchers in this or other processes.
type Dispatcher struct {
	store          *store.Store
	publisher      *archivefile.Publisher
	reconstruction reconstruction
}

// New returns a dispatcher for s. Its first dispatch, or [Dispatcher.CatchUp], reads the whole
// archive; each later one reads only what is new.
func New(s *consumer.Store) *Dispatcher {
	inner := (*store.Store)(s)
	publisher := archivefile.NewPublisher(inner)
	return &Dispatcher{inner, publisher, reconstruction{root: s.Root(), path: publisher.Path()}}
}

// Publish brings the store's archive up to date, on disk.
func (d *Dispatcher) Publish(ctx context.Context) error {
	_, err := d.publisher.Publish(ctx)
	return err
}

// CatchUp publishes and reconstructs now, so that the next dispatch has little to do.
func (d *Dispatcher) CatchUp(ctx context.Context) error {
	size, err := d.publisher.Publish(ctx)
	if err != nil {
		return err
	}
	return d.reconstruction.at(ctx, size, func(*machine.Machine) error { return nil })
}

// Close publishes what is left and releases the reconstruction. Close the store afterwards.
func (d *Dispatcher) Close() error {
	return errors.Join(d.Publish(context.Background()), d.reconstruction.close())
}

// Dispatch carries out c through sink. A *[Refusal] means that this call had no effect. An error
// that wraps [ErrIndeterminate] means that it may have had one. Any other error from the sink ends
// the slot as failed.
func (d *Dispatcher) Dispatch(ctx context.Context, c Command, sink Sink) (Effect, error) {
	effect, err := d.intend(ctx, c, sink.Name(), sink.Transactional())
	if err != nil {
		return Effect{}, err
	}
	ending := wire.Done
	switch err = sink.Apply(ctx, effect); {
	case errors.Is(err, ErrIndeterminate):
		return effect, err
	case errors.Is(err, ErrApplied):
		err = &Refusal{Duplicate, "the sink had committed this effect before", &effect.Transition}
	case err != nil && ctx.Err() != nil:
		return effect, fmt.Errorf("%w: %w", ErrIndeterminate, err)
	case err != nil:
		ending = wire.Failed
	}
	if unrecorded := d.Report(context.WithoutCancel(ctx), c.Slot, ending); unrecorded != nil {
		return effect, fmt.Errorf("%w: the effect ended as %s, which could not be recorded: %w", ErrIndeterminate, ending, unrecorded)
	}
	return effect, err
}

// Claim is Dispatch for an executor outside this process. Once it succeeds the slot is that
// executor's for good: it should carry out the effect and then have [Dispatcher.Report] called.
func (d *Dispatcher) Claim(ctx context.Context, c Command, executor string) (Effect, error) {
	return d.intend(ctx, c, executor, false)
}

// Report records how a claimed slot ended. Saying the same again changes nothing.
func (d *Dispatcher) Report(ctx context.Context, slot wire.Slot, ending wire.Ending) error {
	return settle(ctx, d.store, slot, ending, false)
}

// Resolve records an operator's finding on an indeterminate slot, whose executor must have stopped.
// The slot is never run again, whichever the ending.
func Resolve(ctx context.Context, s *consumer.Store, slot wire.Slot, ending wire.Ending) error {
	return settle(ctx, (*store.Store)(s), slot, ending, true)
}

func settle(ctx context.Context, s *store.Store, slot wire.Slot, ending wire.Ending, resolved bool) error {
	if ending != wire.Done && ending != wire.Failed {
		return fmt.Errorf("a dispatch ends as %q or %q, not as %q", wire.Done, wire.Failed, ending)
	}
	result := wire.Result{Episode: slot.Episode, Visit: slot.Visit, Role: slot.Role, Ending: ending, Resolved: resolved}
	return s.Do(ctx, func(m *machine.Machine) error { return m.Settle(result) })
}

// intend makes every check of section D, and commits and archives the intent.
func (d *Dispatcher) intend(ctx context.Context, c Command, sink string, transactional bool) (Effect, error) {
	if _, err := wire.Decode(wire.KindIntent, wire.Encode(&wire.Intent{Episode: "-", Role: "-", Sink: sink})); err != nil {
		return Effect{}, fmt.Errorf("%w: %q", ErrSinkName, sink)
	}
	c.Payload = bytes.Clone(c.Payload)
	order := machine.Order{
		Slot: c.Slot, Operation: c.Operation, Resource: c.Resource, Digest: wire.Sum(c.Payload),
		Sink: sink, Transactional: transactional,
	}
	live, err := store.Ask(ctx, d.store, func(m *machine.Machine) (machine.Basis, error) { return m.Permit(order) })
	if err != nil {
		return Effect{}, refusal(err)
	}
	size, err := d.publisher.Stage(ctx)
	if err != nil {
		return Effect{}, &Refusal{Unpublished, err.Error(), &live.Transition}
	}
	if err := d.reconstruction.confirm(ctx, size, order, live); err != nil {
		return Effect{}, err
	}
	// The grants are checked again in the commit that records the intent.
	if _, err := store.Ask(ctx, d.store, func(m *machine.Machine) (bool, error) { return m.Intend(order) }); err != nil {
		return Effect{}, refusal(err)
	}
	ctx = context.WithoutCancel(ctx)
	if err := d.Publish(ctx); err != nil {
		if !transactional {
			err = errors.Join(err, d.Report(ctx, c.Slot, wire.Failed))
		}
		return Effect{}, &Refusal{Unpublished, err.Error(), &live.Transition}
	}
	return Effect{Command: c, Audience: d.store.Log().Audience, Transition: live.Transition, Enforced: live.Enforced}, nil
}
