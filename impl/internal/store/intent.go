package store

import (
	"context"
	"fmt"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// The methods in this file are the store's part of a dispatch. They check and record, and run nothing.
// Package dispatch adds the archive and the reconstruction, without which an effect can happen twice.

// Permit checks an order against D2 to D5 of the protocol, and changes nothing. It returns the record up to which it
// has looked.
func (s *Store) Permit(ctx context.Context, order machine.Order) (basis machine.Basis, at storage.Head, err error) {
	basis, err = View(ctx, s, func(m *machine.Machine) (machine.Basis, error) {
		at = m.Head()
		return m.Permit(order)
	})
	return basis, at, err
}

// Intend checks an order as [Store.Permit] does, and commits its intent. It returns the end of the log before
// and after, which are the same if the order resumes the intent of a transactional sink.
func (s *Store) Intend(ctx context.Context, order machine.Order) (before, after storage.Head, err error) {
	err = s.Update(ctx, func(m *machine.Machine) error {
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
	return s.Update(ctx, func(m *machine.Machine) error { return m.Settle(result) })
}
