package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/target"
)

// dispatches compares a dispatch late in an episode with one early in it.
func (b *bench) dispatches(ctx context.Context) error {
	var early, late []run
	err := b.alternate("dispatch", func() error {
		byVisit := map[int]run{}
		_, err := inStore(ctx, b.Dir, func(store *consumer.Store) (run, error) {
			local := target.Over(store)
			var err error
			for episode := 0; episode < 8 && err == nil; episode++ {
				err = dispatchEpisode(ctx, local, fmt.Sprint("e", episode), byVisit)
			}
			return run{}, errors.Join(err, local.Dispatcher.Close())
		})
		early, late = append(early, byVisit[2]), append(late, byVisit[60])
		return err
	})
	if err != nil {
		return err
	}
	b.compare("dispatch at visit 60", latency(late), "at visit 2", latency(early), atMost(1.25))
	return nil
}

// dispatchEpisode dispatches each visit as soon as it is decided, to a sink that does nothing.
func dispatchEpisode(ctx context.Context, store *target.Local, name string, byVisit map[int]run) error {
	positions := world().Compliant(name, 60, 0)
	if err := target.Submit(ctx, store, target.Sign(world().Root, world().Plan(positions)), nil); err != nil {
		return err
	}
	sink := target.Idle("nothing")
	for visit := range slices.Chunk(positions, len(world().Roles)) {
		if err := world().Deliver(ctx, store, visit...); err != nil {
			return err
		}
		r, err := timeEach(ctx, len(visit), 1, func(i int) error {
			_, err := store.Dispatch(ctx, visit[i].Command(), sink)
			return err
		})
		if err != nil {
			return err
		}
		number := visit[0].Visit + 1
		byVisit[number] = run{samples: append(byVisit[number].samples, r.samples...)}
	}
	return nil
}
