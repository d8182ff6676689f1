package dispatch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/internal/rebuild"
	"github.com/tac/tac/impl/storage"
)

// reconstruction is a second machine, fed only from the store's archive.
type reconstruction struct {
	store *consumer.Store

	mu        sync.Mutex
	rebuilder *rebuild.Rebuilder
	read      int64 // bytes of the archive taken in
}

// at calls use with the state that the first size bytes of the archive, or more, give. If they are not
// sound, the error wraps [storage.ErrDamaged].
func (r *reconstruction) at(ctx context.Context, size int64, use func(*machine.Machine)) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.rebuilder == nil {
		r.rebuilder = rebuild.New(r.store.Root(), r.store.Dir(), r.store.CachedSlots()/2)
	}
	err := r.advance(ctx, size)
	if err == nil {
		use(r.rebuilder.Machine())
		return nil
	}
	if errors.Is(err, ctx.Err()) { // the next call goes on from here
		return err
	}
	if _, ok := errors.AsType[*rebuild.Fault](err); ok {
		err = fmt.Errorf("%s is %w: %w", r.store.Archive().Name(), storage.ErrDamaged, err)
	}
	return errors.Join(err, r.reset())
}

func (r *reconstruction) advance(ctx context.Context, size int64) error {
	if size <= r.read {
		return nil
	}
	file, err := r.store.Archive().Open()
	if err != nil {
		return err
	}
	n, err := r.rebuilder.Read(ctx, io.NewSectionReader(file, r.read, size-r.read))
	r.read += n
	if err == nil && (r.read < size || r.rebuilder.Machine() == nil) {
		err = fmt.Errorf("%s is %w: it was cut while it was read", r.store.Archive().Name(), storage.ErrDamaged)
	}
	return errors.Join(err, file.Close())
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
