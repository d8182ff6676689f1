package archive

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/internal/archivefile"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// Check compares a store's two copies, and returns the last record that it has compared. It publishes the
// archive and audits it, and then demands that the log holds the same records and gives the same episodes and
// grants. The store stays in use meanwhile.
//
// If either copy is not sound, the error names it and wraps [consumer.ErrDamaged] or [consumer.ErrRolledBack].
func Check(ctx context.Context, s *consumer.Store) (last int64, err error) {
	return check(ctx, s, func(storage.Entry) error { return nil })
}

// check is Check, and shows each the entries that the archive gives.
func check(ctx context.Context, s *consumer.Store, each func(storage.Entry) error) (last int64, err error) {
	published, err := archivefile.NewPublisher(s.Log(), s.Archive()).Publish(ctx)
	if err != nil {
		return 0, err
	}
	file, err := s.Archive().Open()
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	a := newAuditor(Pins{Root: s.Root()}, s.Dir(), s.CachedSlots()/2)
	index := fingerprints{}
	a.also(func(entry storage.Entry) error {
		index.add(entry.Episode, entry)
		return cmp.Or(checkRecord(ctx, s.Log(), entry.Record()), each(entry))
	})
	err = a.read(ctx, io.NewSectionReader(file, 0, published.Size))
	if _, ok := errors.AsType[*Fault](err); ok {
		return 0, fmt.Errorf("%s is %w: %w", s.Archive().Name(), storage.ErrDamaged, err)
	} else if err != nil {
		return 0, err
	}
	return published.Head.Sequence, index.compare(ctx, s, published.Head.Sequence)
}

// checkRecord demands that the log has this very record.
func checkRecord(ctx context.Context, log storage.Reader, want wire.Record) error {
	same := false
	err := log.Records(ctx, want.Sequence-1, want.Sequence, func(r wire.Record) error {
		same = r.Chain == want.Chain && bytes.Equal(r.Data, want.Data) && bytes.Equal(r.Payload, want.Payload)
		return nil
	})
	if err == nil && !same {
		return fmt.Errorf("record %d is %w in the store: it is not the archive's", want.Sequence, storage.ErrDamaged)
	}
	return err
}

// fingerprints sums up what a store loads of each episode, and of its provisioning under the name "". A log
// finds those entries through indexes, which can be damaged while every record is whole.
type fingerprints map[string]uint32

func (f fingerprints) add(name string, e storage.Entry) {
	if e.Kind != wire.KindGenesis {
		f[name] = crc32.Update(f[name], crc32.IEEETable, fmt.Appendf(nil, "%d %s %d %x;", e.Sequence, e.Kind, e.Index, e.Note))
	}
}

// compare demands that the store's entries up to last have these fingerprints.
func (f fingerprints) compare(ctx context.Context, s *consumer.Store, last int64) error {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		var entries []storage.Entry
		err := s.Inspect(ctx, func(log storage.Snapshot) (err error) {
			if name == "" {
				entries, err = log.Provisioning(0)
			} else {
				entries, err = log.History(name, 0)
			}
			return err
		})
		if err != nil {
			return err
		}
		found := fingerprints{}
		for _, e := range entries {
			if e.Sequence <= last {
				found.add(name, e)
			}
		}
		if found[name] != f[name] {
			return fmt.Errorf("the store is %w: it does not find the archive's records of %q",
				storage.ErrDamaged, cmp.Or(name, "grants and standing plans"))
		}
	}
	return nil
}
