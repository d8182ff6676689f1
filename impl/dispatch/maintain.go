package dispatch

import (
	"context"
	"time"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/internal/archivefile"
)

// Seal publishes the archive. If its file has grown by [consumer.Options.SegmentBytes] since the last seal,
// Seal verifies those records and moves them into a compressed segment, behind a signed snapshot. A later
// dispatcher then starts from that snapshot. Until Seal is first called, the file is the whole archive.
func (d *Dispatcher) Seal(ctx context.Context) error {
	segmentBytes := d.store.Settings(access.Key{}).SegmentBytes
	published, err := d.publisher.Publish(ctx)
	if err != nil || published.Size < segmentBytes {
		return err
	}
	return d.reconstruction.Seal(ctx, published.Head.Sequence, segmentBytes)
}

// busyTurns is for how many turns of Maintain a store that is never idle puts off its sealing.
const busyTurns = 60

// Maintain publishes the archive at each interval until ctx ends, and calls [Dispatcher.Seal] when nothing
// has come for an interval, or at every 60th. It gives report the result of each turn, nil included.
func (d *Dispatcher) Maintain(ctx context.Context, interval time.Duration, report func(error)) {
	var previous archivefile.Mark
	for turn := 1; ; turn++ {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
		published, err := d.publisher.Publish(ctx)
		if err == nil { // The store must see what was published, or it would not notice if the log lost that.
			err = d.store.Core(access.Key{}).Inspect(ctx, func(storage.Snapshot) error { return nil })
		}
		if err == nil && (published == previous || turn%busyTurns == 0) {
			err = d.Seal(ctx)
		}
		if previous = published; ctx.Err() == nil {
			report(err)
		}
	}
}
