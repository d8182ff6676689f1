package bench

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// The workload is the baseline's: four roles, episodes of 50 visits, payloads of 256 bytes.
const (
	episodeVisits = 50
	episodePairs  = 4 * episodeVisits
	submitters    = 64
)

var payload = bytes.Repeat([]byte("x"), 256)

// world has fixed keys, so that a worker process can go on with another's store.
var world = sync.OnceValue(func() *target.World {
	key := func(name string) *wire.PrivateKey { return target.NamedKey(wire.MLDSA44, "benchmark "+name) }
	w := target.NewWorld(wire.MLDSA44, target.PaperRoles()...)
	w.Root, w.Observer = key("root"), key("observer")
	for _, role := range w.Roles {
		w.Agents[role] = key(role)
	}
	return w
})

// audience is a store, with the world that signs for it.
type audience struct {
	*target.World
	store target.Submitter
}

func usual(store target.Submitter) audience { return audience{world(), store} }

// plan installs new episodes, named after label, and returns their first n positions.
func (a audience) plan(ctx context.Context, label string, n int) ([]target.Position, error) {
	var all []target.Position
	for len(all) < n {
		positions := a.Compliant(fmt.Sprintf("%s-%d", label, len(all)/episodePairs), episodeVisits, 3)
		for i := range positions {
			positions[i].Payload = payload
		}
		if err := target.Submit(ctx, a.store, target.Sign(a.Root, a.Plan(positions)), nil); err != nil {
			return nil, err
		}
		all = append(all, positions...)
	}
	return all[:n], nil
}

type signedPair struct{ request, receipt []byte }

// timeEach times n calls of do, made by the given number of goroutines, and the whole.
func timeEach(ctx context.Context, n, goroutines int, do func(i int) error) (run, error) {
	r := run{samples: make([]time.Duration, n)}
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	start := time.Now()
	for range goroutines {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				began := time.Now()
				if err := do(i); err != nil {
					return err
				}
				r.samples[i] = time.Since(began)
			}
			return ctx.Err()
		})
	}
	err := group.Wait()
	r.elapsed = time.Since(start)
	return r, err
}

// presign plans n pairs and signs them.
func (a audience) presign(ctx context.Context, n int) ([]signedPair, error) {
	positions, err := a.plan(ctx, "consume", n)
	if err != nil {
		return nil, err
	}
	pairs := make([]signedPair, n)
	_, err = timeEach(ctx, n, submitters, func(i int) error {
		pairs[i].request, pairs[i].receipt = a.Pair(positions[i])
		return nil
	})
	return pairs, err
}
