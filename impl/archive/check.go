package archive

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/internal/folder"
)

// Check compares a store's two copies, and returns the last record that it has compared. It publishes the
// archive and audits it, and then requires that the log holds the same records and gives the same episodes and
// grants. The store stays in use meanwhile.
//
// If either copy is not sound, the error names it and wraps [consumer.ErrDamaged] or [consumer.ErrRolledBack].
func Check(ctx context.Context, s *consumer.Store) (last int64, err error) {
	return Read(ctx, s, func(wire.Record) error { return nil })
}

// check is Check. It shows each the entries that the archive gives, and calls finish if all is sound.
func check(ctx context.Context, s *consumer.Store, each func(storage.Entry) error, finish func(*auditor) error) error {
	key, keyErr := s.PublicKey()
	before, headErr := s.Log().Head(ctx)
	unsettled, unsettledErr := s.Log().Unsettled(ctx)
	if err := cmp.Or(keyErr, headErr, unsettledErr); err != nil {
		return err
	}
	if _, err := Publish(ctx, s); err != nil {
		return err
	}
	a := newAuditor(Pins{Root: s.Root(), Consumer: key}, s.Dir(), s.Settings(access.Key{}).CachedSlots/2)
	defer a.Close()
	index := newIndex(before.Sequence)
	if err := a.compare(ctx, s.Archive(), s.Log(), !folder.IsNode(s.Dir()), func(entry storage.Entry) error {
		index.add(entry)
		return each(entry)
	}); err != nil {
		return err
	}
	if err := index.compare(ctx, s, a.Head().Sequence, unsettled); err != nil {
		return err
	}
	if upkeep, ok := s.Log().(storage.Upkeep); ok {
		if err := upkeep.Verify(ctx); err != nil {
			return err
		}
	}
	return finish(a)
}

// compare audits an archive, and requires that the log has the same records. A node passes times as false: after a
// failover, a message that was sent again has the same place in the log as in the node's archive, but a later time.
func (a *auditor) compare(ctx context.Context, archive storage.Archive, log storage.Reader, times bool, each func(storage.Entry) error) error {
	records := comparison{log: log, times: times}
	a.also(func(entry storage.Entry) error { return cmp.Or(records.add(ctx, entry), each(entry)) })
	err := a.readArchive(ctx, archive)
	if due := int64(len(a.Due())); err == nil && due > 0 { // Another publisher is in the middle of a commit.
		err = public(log.Records(ctx, a.Head().Sequence, a.Head().Sequence+due, a.Take))
	}
	if _, ok := errors.AsType[*Fault](err); ok {
		return fmt.Errorf("%s is %w: %w", archive.Name(), storage.ErrDamaged, err)
	} else if err != nil {
		return err
	}
	return records.flush(ctx)
}

// comparison compares the archive's records with the log's, a batch at a time.
type comparison struct {
	log   storage.Reader
	times bool
	batch []wire.Record
	bytes int
}

const batchBytes = 1 << 20

var errDiffers = errors.New("it is not the archive's")

func (c *comparison) add(ctx context.Context, entry storage.Entry) error {
	record := entry.Record()
	if c.batch, c.bytes = append(c.batch, record), c.bytes+len(record.Data)+len(record.Payload); c.bytes < batchBytes {
		return nil
	}
	return c.flush(ctx)
}

// flush requires that the log has the very records of the batch, apart from those that were pruned.
func (c *comparison) flush(ctx context.Context) error {
	want := c.batch
	c.batch, c.bytes = nil, 0
	for len(want) > 0 {
		err := c.log.Records(ctx, want[0].Sequence-1, want[len(want)-1].Sequence, func(r wire.Record) error {
			if !c.same(r, want[0]) {
				return errDiffers
			}
			want = want[1:]
			return nil
		})
		switch {
		case errors.Is(err, storage.ErrPruned):
			want = want[1:]
		case err != nil && !errors.Is(err, errDiffers):
			return err
		case len(want) > 0:
			return fmt.Errorf("record %d is %w in the store: %w", want[0].Sequence, storage.ErrDamaged, errDiffers)
		}
	}
	return nil
}

func (c *comparison) same(a, b wire.Record) bool {
	return a.Chain == b.Chain && (a.Time == b.Time || !c.times) && bytes.Equal(a.Data, b.Data) && bytes.Equal(a.Payload, b.Payload)
}
