// Package follow keeps a second machine beside a store's own. It is fed only from the store's archive, and
// starts at the archive's last seal. What it has verified, it can seal.
package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/internal/rebuild"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/internal/archivefile"
)

// Follower is the reconstruction of one store. It is safe for concurrent use.
type Follower struct {
	store *consumer.Store

	turn      chan struct{} // holds a token while the fields below are in use
	rebuilder *rebuild.Rebuilder
	base      int64 // of the file that it reads
	read      int64 // how many of that file's bytes it has taken in
}

// New returns a follower that has read nothing yet.
func New(s *consumer.Store) *Follower { return &Follower{store: s, turn: make(chan struct{}, 1)} }

// At calls use with the state that the archive gives, which has at least the record numbered last. If the
// archive is not sound, the error wraps [storage.ErrDamaged]. A call that is cancelled keeps what it has read.
func (f *Follower) At(ctx context.Context, last int64, use func(*machine.Machine)) error {
	return f.caughtUp(ctx, last, func() error {
		use(f.rebuilder.Machine())
		return nil
	})
}

// caughtUp reads the archive's file to its end, and calls use before anyone else reads on.
func (f *Follower) caughtUp(ctx context.Context, last int64, use func() error) (err error) {
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	file, err := f.store.Archive().Open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if err = f.advance(ctx, file, last); err == nil {
		err = use()
	}
	if errors.Is(err, ctx.Err()) { // Both are nil, or the next call goes on from here.
		return err
	}
	if _, ok := errors.AsType[*rebuild.Fault](err); ok {
		err = f.damaged(err)
	}
	return errors.Join(err, f.reset())
}

func (f *Follower) damaged(cause error) error {
	return fmt.Errorf("%s is %w: %w", f.store.Archive().Name(), storage.ErrDamaged, cause)
}

func (f *Follower) advance(ctx context.Context, file storage.FileReader, last int64) error {
	base, baseErr := archivefile.Base(file)
	size, sizeErr := file.Size()
	if err := cmp.Or(baseErr, sizeErr); err != nil {
		return err
	}
	if f.rebuilder == nil || base != f.base {
		if err := f.restart(base); err != nil {
			return err
		}
	}
	n, err := f.rebuilder.Follow(ctx, io.NewSectionReader(file, f.read, max(size-f.read, 0)))
	if f.read += n; err == nil && f.rebuilder.Head().Sequence < last {
		return f.damaged(fmt.Errorf("it has lost record %d", last))
	}
	return err
}

// restart prepares for the first line of a file with that base.
func (f *Follower) restart(base int64) (err error) {
	if err := f.reset(); err != nil {
		return err
	}
	f.rebuilder, f.base = rebuild.New(f.store.Log().Identity(), f.store.Dir(), f.store.Settings(access.Key{}).CachedSlots/2), base
	if base == 0 {
		return nil
	}
	f.rebuilder.Past = f.past
	f.rebuilder.Consumer, err = f.store.PublicKey()
	return err
}

func (f *Follower) past(episode string) (entries []storage.Entry, err error) {
	err = f.store.Core(access.Key{}).Inspect(context.Background(), func(log storage.Snapshot) (err error) {
		entries, err = log.History(episode, 0)
		return err
	})
	return entries, err
}

func (f *Follower) reset() error {
	rebuilder := f.rebuilder
	f.rebuilder, f.read = nil, 0
	if rebuilder == nil {
		return nil
	}
	return rebuilder.Close()
}

// Close releases what the follower has read. Its next use starts again.
func (f *Follower) Close() error {
	f.turn <- struct{}{}
	defer func() { <-f.turn }()
	return f.reset()
}
