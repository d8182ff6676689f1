package store

import (
	"errors"
	"sync"
	"testing"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

func open(t *testing.T) *Store {
	root, err := wire.GenerateKey(wire.Ed25519)
	if err != nil {
		t.Fatal(err)
	}
	s, err := Open(storage.NewMemoryLog(storage.Identity{Audience: "test", Root: root.Public()}), 10)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestEachCallRunsAloneAndGetsItsOwnError(t *testing.T) {
	s, ran := open(t), 0
	var callers sync.WaitGroup
	for range 10 * fullBatch {
		callers.Go(func() {
			own := errors.New("own")
			if err := s.Update(t.Context(), func(*machine.Machine) error { ran++; return own }); !errors.Is(err, own) {
				t.Errorf("a call gets %v", err)
			}
		})
	}
	if callers.Wait(); ran != 10*fullBatch {
		t.Errorf("%d calls ran", ran)
	}
}

func TestAPanicPassesTheLeadOn(t *testing.T) {
	s := open(t)
	func() {
		defer func() { _ = recover() }()
		t.Errorf("the panic is swallowed: %v", s.Update(t.Context(), func(*machine.Machine) error { panic("a bug") }))
	}()
	if head, err := s.Head(t.Context()); err != nil || head.Sequence != 0 {
		t.Errorf("the next call gets %+v, %v", head, err)
	}
}

func TestAClosedStoreRefusesCalls(t *testing.T) {
	s := open(t)
	if err := errors.Join(s.Close(), s.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Head(t.Context()); !errors.Is(err, ErrClosed) {
		t.Errorf("it answers %v", err)
	}
}
