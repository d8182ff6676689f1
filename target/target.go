// Package target is what the properties, the attacks, the experiments and the benchmarks have in
// common: a [World] that makes keys and messages, a [Target] that takes them, and a [Spy] before its sinks.
//
// A Target is one consumer under test. [Local] is this repository's, in the caller's process, and
// package remote reaches any other over HTTP. What only some targets can do is an ability,
// which is an interface of its own: a driver asks for one with [Able], and does not run what needs it
// if the target lacks it.
//
// Functions that return no error panic on what only a mistake in the caller's own data can cause.
package target

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
)

// Submitter takes messages. A [Target] and a [consumer.Store] both do.
type Submitter interface {
	Submit(ctx context.Context, envelope, payload []byte) (wire.Answer, error)
}

// Target is what every consumer can do. Each method means what its namesake on [consumer.Store] or
// [dispatch.Dispatcher] does, with the same errors to branch on, and is safe for concurrent use.
type Target interface {
	Submitter
	Status(ctx context.Context, episode string) (consumer.Status, error)
	CloseEpisode(ctx context.Context, episode string) error
	Claim(ctx context.Context, c dispatch.Command, executor string) (dispatch.Effect, error)
	Report(ctx context.Context, slot wire.Slot, ending wire.Ending) error
	// Close stops the target, and leaves its folder to the caller.
	Close() error
}

// Start makes a target that holds nothing yet. It may keep files in dir, which is empty or absent.
type Start func(ctx context.Context, dir string, root *wire.PublicKey, audience string) (Target, error)

// The abilities.
type (
	// Restarter forgets all that it has not stored. No other call may be under way.
	Restarter interface {
		Restart(ctx context.Context) error
	}
	// Sharer opens a second target that shares only its storage with the first, as another process would.
	Sharer interface {
		Share(ctx context.Context) (Target, error)
	}
	// Resolver takes an operator's finding, as [dispatch.Resolve] does.
	Resolver interface {
		Resolve(ctx context.Context, slot wire.Slot, ending wire.Ending) error
	}
	// Inspector tells what is provisioned, as its namesakes on [consumer.Store] do.
	Inspector interface {
		Episodes(ctx context.Context) ([]consumer.Summary, error)
		Grants(ctx context.Context) (*wire.Grants, error)
		Series(ctx context.Context, name string) (plan *wire.Series, episodes int64, err error)
	}
	// Checkpointer signs the end of its log, as [consumer.Store.Checkpoint] does.
	Checkpointer interface {
		Checkpoint(ctx context.Context) ([]byte, error)
	}
	// LogReader gives out its log, as [consumer.Store.Records] does.
	LogReader interface {
		Records(ctx context.Context, first int64, each func(wire.Record) error) error
	}
	// Aborter fails each commit that writes a record of the given kind, after that write, until mend is
	// called. The empty kind stands for any.
	Aborter interface {
		Abort(kind wire.Kind) (mend func() error, err error)
	}
	// Dispatcher hands an effect to a sink in the caller's process, as [dispatch.Dispatcher.Dispatch] does.
	Dispatcher interface {
		Dispatch(ctx context.Context, c dispatch.Command, sink dispatch.Sink) (dispatch.Effect, error)
	}
)

// ErrUnable is wrapped by the error for what a target cannot do. A target may have an ability's
// method and still answer with it, as a service without that route does.
var ErrUnable = errors.ErrUnsupported

// Able returns t as the ability A, or an error that wraps [ErrUnable].
func Able[A any](t Target) (A, error) {
	able, ok := t.(A)
	if !ok {
		return able, fmt.Errorf("%w: the target is no %s", ErrUnable, reflect.TypeFor[A]())
	}
	return able, nil
}

// Submit submits a message that must be new to the target and taken by it.
func Submit(ctx context.Context, to Submitter, envelope, payload []byte) error {
	answer, err := to.Submit(ctx, envelope, payload)
	if err == nil && (!answer.Held() || answer.Outcome == wire.Duplicate) {
		err = fmt.Errorf("the %s was answered %s", wire.KindOf(envelope), answer)
	}
	return err
}

// Records returns the target's log from the record numbered first on. It needs a [LogReader].
func Records(ctx context.Context, t Target, first int64) (records []wire.Record, err error) {
	log, err := Able[LogReader](t)
	if err != nil {
		return nil, err
	}
	err = log.Records(ctx, first, func(record wire.Record) error {
		records = append(records, record)
		return nil
	})
	return records, err
}
