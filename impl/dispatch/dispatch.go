// Package dispatch turns committed decisions into effects.
//
// A [Dispatcher] acts on its own copy of a command, and only if that is the admitted command, its
// decision is execute, the keys that signed for it are still granted, the evidence is in the
// archive, and a reconstruction from that archive agrees with the live ledger. It commits and
// archives its intent before the effect, so an effect happens at most once; through a transactional
// [Sink], exactly once. Whoever can reach a resource without the dispatcher is not bound by it.
package dispatch

import (
	"context"
	"errors"
	"fmt"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/internal/follow"
	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/internal/store"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/internal/archivefile"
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
	store          *consumer.Store
	core           *store.Store
	publisher      *archivefile.Publisher
	reconstruction *follow.Follower
}

// New returns a dispatcher for s. Its first dispatch, or [Dispatcher.CatchUp], reads the archive
// from its last seal; each later one reads only what is new. A call that is cancelled keeps what it has read.
func New(s *consumer.Store) *Dispatcher {
	return &Dispatcher{s, s.Core(access.Key{}), archivefile.NewPublisher(s.Log(), s.Archive()), follow.New(s)}
}

// Publish brings the store's archive up to date, on disk.
func (d *Dispatcher) Publish(ctx context.Context) error {
	_, err := d.publisher.Publish(ctx)
	return err
}

// CatchUp publishes and reconstructs now, so that the next dispatch has little to do. It fails if the
// archive would make every dispatch fail.
func (d *Dispatcher) CatchUp(ctx context.Context) error {
	published, err := d.publisher.Publish(ctx)
	if err != nil {
		return err
	}
	return d.reconstruction.At(ctx, published.Head.Sequence, func(*machine.Machine) {})
}

// Close publishes what is left and releases the reconstruction. Close the store afterwards.
func (d *Dispatcher) Close() error {
	return errors.Join(d.Publish(context.Background()), d.reconstruction.Close())
}

// Dispatch carries out c through sink. A *[Refusal] means that this call had no effect. An error
// that wraps [ErrIndeterminate] means that there may have been one. Any other error from the sink ends
// the slot as failed. A transactional sink that is asked again and fails has said nothing of its earlier
// try, so that error is indeterminate too.
func (d *Dispatcher) Dispatch(ctx context.Context, c Command, sink Sink) (Effect, error) {
	effect, resumed, err := d.intend(ctx, c, sink.Name(), sink.Transactional())
	if err != nil {
		return Effect{}, err
	}
	ending := wire.Done
	switch err = sink.Apply(ctx, effect); {
	case errors.Is(err, ErrIndeterminate):
		return effect, err
	case errors.Is(err, ErrApplied):
		err = &Refusal{Duplicate, "the sink had committed this effect before", &effect.Transition}
	case err != nil && (resumed || ctx.Err() != nil):
		return effect, fmt.Errorf("%w: %w", ErrIndeterminate, err)
	case err != nil:
		ending = wire.Failed
	}
	if unrecorded := d.Report(context.WithoutCancel(ctx), c.Slot, ending); unrecorded != nil {
		return effect, fmt.Errorf("%w: the effect ended as %s, which could not be recorded: %w",
			ErrIndeterminate, ending, unrecorded)
	}
	return effect, err
}

// Claim is Dispatch for an executor outside this process. Once it succeeds the slot is that
// executor's for good: it should carry out the effect and then have [Dispatcher.Report] called.
func (d *Dispatcher) Claim(ctx context.Context, c Command, executor string) (Effect, error) {
	effect, _, err := d.intend(ctx, c, executor, false)
	return effect, err
}

// Report records how a claimed slot ended. Saying the same again changes nothing.
func (d *Dispatcher) Report(ctx context.Context, slot wire.Slot, ending wire.Ending) error {
	return d.core.Settle(ctx, result(slot, ending, false))
}

// Resolve records an operator's finding on an indeterminate slot, whose executor must have stopped.
// The slot is never run again, whichever the ending.
func Resolve(ctx context.Context, s *consumer.Store, slot wire.Slot, ending wire.Ending) error {
	return s.Core(access.Key{}).Settle(ctx, result(slot, ending, true))
}

func result(slot wire.Slot, ending wire.Ending, resolved bool) wire.Result {
	return wire.Result{Episode: slot.Episode, Visit: slot.Visit, Role: slot.Role, Ending: ending, Resolved: resolved}
}
