package archive

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/internal/packed"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/access"
)

// index is what a store should find through its indexes, which can be damaged while every record is whole.
type index struct {
	sums map[string]uint32 // of each episode's entries, and of the provisioning under the name ""
	// unsettled holds the dispatches without a result whose intents are numbered up to known.
	unsettled map[slotKey]struct{}
	known     int64
}

type slotKey struct{ stream, index int64 }

func newIndex(known int64) index {
	return index{sums: map[string]uint32{}, unsettled: map[slotKey]struct{}{}, known: known}
}

func (x index) add(e storage.Entry) {
	switch slot := (slotKey{e.Stream, e.Index}); e.Kind {
	case wire.KindGenesis:
		return
	case wire.KindIntent:
		if e.Sequence <= x.known {
			x.unsettled[slot] = struct{}{}
		}
	case wire.KindResult:
		delete(x.unsettled, slot)
	}
	x.sums[e.Episode] = extend(x.sums[e.Episode], e)
}

// extend leaves the body out, which replaced grants come without and which the records have shown to be whole.
func extend(sum uint32, e storage.Entry) uint32 {
	e.Body = nil
	return crc32.Update(sum, crc32.IEEETable, packed.Append(nil, e))
}

// compare requires that the store finds these entries up to last. It has listed unsettled since record known.
func (x index) compare(ctx context.Context, s *consumer.Store, last int64, unsettled []wire.Record) error {
	if len(unsettled) < len(x.unsettled) {
		return fmt.Errorf("the store is %w: it does not find every dispatch that has no result", storage.ErrDamaged)
	}
	for _, name := range slices.Sorted(maps.Keys(x.sums)) {
		var entries []storage.Entry
		err := s.Core(access.Key{}).Inspect(ctx, func(log storage.Snapshot) (err error) {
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
		var sum uint32
		for _, e := range entries {
			if e.Sequence <= last {
				sum = extend(sum, e)
			}
		}
		if sum != x.sums[name] {
			return fmt.Errorf("the store is %w: it does not find the archive's records of %q",
				storage.ErrDamaged, cmp.Or(name, "grants and standing plans"))
		}
	}
	return nil
}
