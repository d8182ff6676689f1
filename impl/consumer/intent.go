package consumer

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/internal/store"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// The methods in this file are the store's part of a dispatch. They check and record, and run nothing.
// Package dispatch adds the archive and the reconstruction, without which an effect can happen twice.

// Order asks for a slot's effect: its Operation, Resource and payload Digest, through a Sink that may be
// Transactional.
type Order = machine.Order

// Basis is all that the permission for an order rests on. Its Transition is the decision, which is not
// Enforced under a shadow plan.
type Basis = machine.Basis

// Permit holds an order to D2 to D5 of the protocol, and changes nothing. It returns the record up to which it
// has looked. An effect must not rest on this answer: use package dispatch.
func (s *Store) Permit(ctx context.Context, order Order) (basis Basis, at storage.Head, err error) {
	basis, err = store.View(ctx, s.core, func(m *machine.Machine) (Basis, error) {
		at = m.Head()
		return m.Permit(order)
	})
	return basis, at, err
}

// Intend checks an order as [Store.Permit] does, and commits its intent. It returns the end of the log before
// and after, which are the same if the order resumes the intent of a transactional sink.
func (s *Store) Intend(ctx context.Context, order Order) (before, after storage.Head, err error) {
	if err := cmp.Or(store.CheckSinkName(order.Sink), s.Withheld(ctx)); err != nil {
		return storage.Head{}, storage.Head{}, err
	}
	err = s.core.Update(ctx, func(m *machine.Machine) error {
		before = m.Head()
		_, err := m.Intend(order)
		after = m.Head()
		return err
	})
	return before, after, err
}

// Settle commits how a dispatch ended. Giving the same ending again changes nothing.
func (s *Store) Settle(ctx context.Context, result wire.Result) error {
	if result.Ending != wire.Done && result.Ending != wire.Failed {
		return fmt.Errorf("a dispatch ends as %q or %q, not as %q", wire.Done, wire.Failed, result.Ending)
	}
	return s.core.Update(ctx, func(m *machine.Machine) error { return m.Settle(result) })
}
