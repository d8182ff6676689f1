package dispatch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/internal/store"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// intend makes every check of section D, and commits and archives the intent. It reports whether that intent
// was there already, from an earlier try with the same transactional sink.
func (d *Dispatcher) intend(ctx context.Context, c Command, sink string, transactional bool) (Effect, bool, error) {
	if err := store.CheckSinkName(sink); err != nil {
		return Effect{}, false, err
	}
	c.Payload = bytes.Clone(c.Payload)
	a := attempt{Dispatcher: d, order: machine.Order{
		Slot: c.Slot, Operation: c.Operation, Resource: c.Resource, Digest: wire.Sum(c.Payload),
		Sink: sink, Transactional: transactional,
	}}
	if err := a.check(ctx); err != nil {
		return Effect{}, false, err
	}
	if err := a.commit(ctx); err != nil {
		return Effect{}, false, err
	}
	return Effect{c, d.store.Audience(), a.basis.Transition, a.basis.Enforced}, a.resumed, nil
}

// attempt is one order on its way to an intent.
type attempt struct {
	*Dispatcher
	order machine.Order

	basis     machine.Basis // what the store's permission rests on
	permitted storage.Head  // the last record that the store has permitted the order after
	confirmed storage.Head  // the same for the reconstruction
	resumed   bool
}

// check has the store and then the reconstruction permit the order. It records nothing.
func (a *attempt) check(ctx context.Context) (err error) {
	if a.basis, a.permitted, err = a.core.Permit(ctx, a.order); err != nil {
		return a.doubt(ctx, err)
	}
	staged, err := a.publisher.Stage(ctx)
	if errors.Is(err, storage.ErrUnavailable) {
		return err
	} else if err != nil {
		return cmp.Or[error](ctx.Err(), a.refuse(Unpublished, err))
	}
	return a.confirm(ctx, staged.Head)
}

// doubt returns the store's refusal, unless that comes from records which the store has lost. Damage must not
// look like the caller's mistake.
func (a *attempt) doubt(ctx context.Context, refused error) error {
	r, ok := errors.AsType[*machine.Refusal](refused)
	if !ok || overtaking(r.Code) {
		return refusal(refused)
	}
	lost := false
	// An archive that cannot be read is reported once the store permits something.
	_ = a.reconstruction.At(ctx, 0, func(m *machine.Machine) {
		_, err := m.Permit(a.order)
		lost = err == nil && m.Head().Sequence <= a.permitted.Sequence
	})
	if lost {
		return &Refusal{Code: Diverged, Detail: "the archive has records of this slot that the store does not find"}
	}
	return refusal(refused)
}

// commit records the intent, in a commit that makes the store's checks again, and publishes it.
func (a *attempt) commit(ctx context.Context) error {
	if err := a.store.Withheld(ctx); err != nil {
		return err
	}
	before, after, err := a.core.Intend(ctx, a.order)
	if err != nil {
		return refusal(err)
	}
	a.permitted, a.resumed = before, before == after
	ctx = context.WithoutCancel(ctx)
	published, err := a.publisher.PublishUpTo(ctx, after)
	if err == nil { // A restore first withholds this store's claims, and then looks at the archive, so one of the two sees the other.
		err = a.store.Withheld(ctx)
	}
	if err != nil {
		if !a.order.Transactional {
			err = errors.Join(err, a.Report(ctx, a.order.Slot, wire.Failed))
		}
		return a.refuse(Unpublished, err)
	}
	// Records that came after the confirmation have been judged by the store alone, which may have lost one.
	switch {
	case a.confirmed == before:
		return nil
	case a.resumed:
		return a.confirm(ctx, published.Head)
	default: // reading the intent holds it to every check
		return a.reconstruct(ctx, published.Head, func(*machine.Machine) {})
	}
}

// confirm refuses unless the archive gives the permission that the store gave.
func (a *attempt) confirm(ctx context.Context, last storage.Head) error {
	var rebuilt machine.Basis
	var refused error
	err := a.reconstruct(ctx, last, func(m *machine.Machine) {
		rebuilt, refused = m.Permit(a.order)
		a.confirmed = m.Head()
	})
	switch {
	case err != nil:
		return err
	case refused == nil && a.basis.Agrees(rebuilt):
		return nil
	case refused == nil:
		return a.diverge(errors.New("it gives another decision or ledger"))
	}
	r, ok := errors.AsType[*machine.Refusal](refused)
	if errors.Is(refused, storage.ErrDamaged) || ok && (a.confirmed == a.permitted || !overtaking(r.Code)) {
		return a.diverge(refused)
	}
	return refusal(refused)
}

// overtaking reports whether a later record can bring this refusal on an order that was permitted.
func overtaking(code machine.Code) bool {
	return code == machine.Duplicate || code == machine.Indeterminate || code == machine.Revoked
}

// reconstruct calls use with the state that the archive gives, and refuses if that is not sound.
func (a *attempt) reconstruct(ctx context.Context, last storage.Head, use func(*machine.Machine)) error {
	err := a.reconstruction.At(ctx, last.Sequence, use)
	if errors.Is(err, storage.ErrDamaged) {
		return a.diverge(err)
	}
	return err
}

func (a *attempt) diverge(cause error) error {
	return a.refuse(Diverged, fmt.Errorf("the archive does not bear out the store: %w", cause))
}

func (a *attempt) refuse(code Code, cause error) error {
	return &Refusal{code, cause.Error(), &a.basis.Transition}
}
