package dispatch

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/internal/rebuild"
	"github.com/tac/tac/impl/wire"
)

// reconstruction is a second machine, fed only from the archive on disk.
type reconstruction struct {
	root *wire.PublicKey
	path string

	mu        sync.Mutex
	rebuilder *rebuild.Rebuilder
	read      int64 // bytes of the archive taken in
}

// confirm refuses unless the signed evidence gives what the store says.
func (r *reconstruction) confirm(ctx context.Context, size int64, order machine.Order, live machine.Basis) error {
	err := r.at(ctx, size, func(m *machine.Machine) error {
		rebuilt, err := m.Permit(order)
		if refused, ok := errors.AsType[*machine.Refusal](err); ok && refused.Transition != nil && refused.Code != machine.NotPermitted {
			return nil // the commit of the intent makes these checks again
		}
		if err == nil && !live.Agrees(rebuilt) {
			err = errors.New("it gives another decision or ledger")
		}
		return err
	})
	if err == nil || ctx.Err() != nil {
		return err
	}
	return &Refusal{Diverged, "the archive does not bear out the store: " + err.Error(), &live.Transition}
}

// at calls use with the state that the first size bytes of the archive, or more, give.
func (r *reconstruction) at(ctx context.Context, size int64, use func(*machine.Machine) error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.read > 0 {
		ctx = context.WithoutCancel(ctx) // giving up would discard all that was read before
	}
	if err := r.advance(ctx, size); err != nil {
		return errors.Join(err, r.reset())
	}
	return use(r.rebuilder.Machine())
}

func (r *reconstruction) advance(ctx context.Context, size int64) (err error) {
	if r.rebuilder == nil {
		if r.rebuilder, err = rebuild.New(r.root, filepath.Dir(r.path)); err != nil {
			return err
		}
	}
	if size <= r.read {
		return nil
	}
	file, err := os.Open(r.path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := r.rebuilder.Read(ctx, io.NewSectionReader(file, r.read, size-r.read)); err != nil {
		return err
	}
	if r.rebuilder.Machine() == nil {
		return errors.New("it holds no record")
	}
	r.read = size
	return nil
}

// reset makes the next use start from the first record.
func (r *reconstruction) reset() error {
	rebuilder := r.rebuilder
	r.rebuilder, r.read = nil, 0
	if rebuilder == nil {
		return nil
	}
	return rebuilder.Close()
}

func (r *reconstruction) close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.reset()
}
