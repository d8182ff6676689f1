package bench

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/target"
)

// starts is how many fresh processes start on each store in a round.
const starts = 15

// start compares the time from nothing to a first claim in the large store and in the small one. Both are sealed,
// and read from the disk.
func (b *bench) start(ctx context.Context) error {
	s, _, err := b.stock(ctx)
	if err != nil {
		return err
	}
	sizes := []int{smallStore, s.large}
	rounds := make([][]run, len(sizes))
	for _, size := range sizes {
		b.Progress(fmt.Sprintf("sealing the store of %d messages", size))
		if err := sealAll(ctx, s.store(size)); err != nil {
			return err
		}
	}
	if err := b.alternate("start", func() error {
		round := make([]run, len(sizes))
		for i := range starts * len(sizes) {
			at, number := i%len(sizes), int(time.Now().UnixMicro())
			if _, err := b.work(ctx, "deliver", s.store(sizes[at]), number); err != nil {
				return err
			}
			if err := uncache(s.store(sizes[at])); err != nil {
				return err
			}
			w, err := b.work(ctx, "claim", s.store(sizes[at]), number)
			if err != nil {
				return err
			}
			round[at].samples = append(round[at].samples, w.Elapsed)
		}
		rounds[0], rounds[1] = append(rounds[0], round[0]), append(rounds[1], round[1])
		return nil
	}); errors.Is(err, errors.ErrUnsupported) {
		rounds[1] = nil // The measure is shown as not run.
	} else if err != nil {
		return err
	}
	b.compare(fmt.Sprintf("cold start and first claim in a store of %d messages", s.large), latency(rounds[1]),
		fmt.Sprintf("of %d", smallStore), latency(rounds[0]), atMost(1.25))
	return nil
}

func sealAll(ctx context.Context, dir string) error {
	store, err := consumer.OpenWith(dir, consumer.Options{SegmentBytes: 1})
	if err != nil {
		return err
	}
	local := target.Over(store)
	return errors.Join(local.Dispatcher.Seal(ctx), local.Close())
}

// oneSlot is a numbered episode whose only visit may run.
func oneSlot(number int) []target.Position {
	return world().Compliant(fmt.Sprint("start-", number), 1, 0)
}
