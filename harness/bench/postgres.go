package bench

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/target"
)

const (
	busyAudiences = 8
	// turnPairs is how many serial pairs one store takes before the other has its turn.
	turnPairs = 100
)

// postgres compares a store on the server that TAC_DATABASE names with one on SQLite, and one audience there with several.
func (b *bench) postgres(ctx context.Context) error {
	tacctl, err := b.buildTacctl(ctx)
	if err != nil {
		return err
	}
	var serials, serialsThere, overHTTP, overHTTPThere, one, several []run
	consumeAll := func(audiences []audience) (run, error) { return consume(ctx, audiences...) }
	if err := b.alternate("postgres",
		collect(&serialsThere, b.onServer(ctx, 1, func(there []audience) (r run, err error) {
			here, err := inStore(ctx, b.Dir, func(store *consumer.Store) (here run, err error) {
				here, r, err = serialInTurn(ctx, usual(store), there[0])
				return here, err
			})
			serials = append(serials, here)
			return r, err
		})),
		collect(&overHTTPThere, inSchema(ctx, func(url string) (run, error) { return served(ctx, tacctl, b.Dir, "--database", url) })),
		collect(&overHTTP, func() (run, error) { return served(ctx, tacctl, b.Dir) }),
		collect(&one, b.onServer(ctx, 1, consumeAll)),
		collect(&several, b.onServer(ctx, busyAudiences, consumeAll)),
	); errors.Is(err, postgres.ErrNone) {
		serialsThere = nil // Every measure is shown as not run.
	} else if err != nil {
		return err
	}
	b.compare("one pair, serial, on PostgreSQL", latency(serialsThere), "SQLite", latency(serials), atMost(2))
	b.compare("64 submitters, tacctl serve, on PostgreSQL", rate(overHTTPThere), "SQLite", rate(overHTTP), atLeast(0.5))
	b.compare(fmt.Sprintf("64 submitters, in process, over %d audiences there", busyAudiences), rate(several), "one audience", rate(one), atLeast(0.5))
	return nil
}

func inSchema(ctx context.Context, measure func(url string) (run, error)) func() (run, error) {
	return func() (run, error) {
		url, drop, err := postgres.Schema(ctx)
		if err != nil {
			return run{}, err
		}
		r, err := measure(url)
		return r, errors.Join(err, drop())
	}
}

// onServer gives measure n new audiences in one database.
func (b *bench) onServer(ctx context.Context, n int, measure func([]audience) (run, error)) func() (run, error) {
	return inSchema(ctx, func(url string) (run, error) {
		return inFolder(b.Dir, func(dir string) (run, error) {
			var audiences []audience
			for i := range n {
				w := *world()
				w.Audience = fmt.Sprint("consumer-", i)
				store, err := consumer.CreateOn(url, filepath.Join(dir, w.Audience), w.Root.Public(), w.Audience)
				if err != nil {
					return run{}, err
				}
				defer store.Close()
				if err := target.Submit(ctx, store, target.Sign(w.Root, w.Grants(1)), nil); err != nil {
					return run{}, err
				}
				audiences = append(audiences, audience{&w, store})
			}
			return measure(audiences)
		})
	})
}

// serialInTurn is [serial] for two stores, which take short turns so that both meet the same state of the machine.
func serialInTurn(ctx context.Context, first, second audience) (run, run, error) {
	const n = warmUp + serialPairs
	var runs [2]run
	for turn := range 2 * n / turnPairs {
		a := [...]audience{first, second}[turn%2]
		positions, err := a.plan(ctx, fmt.Sprint("turn-", turn), turnPairs)
		if err != nil {
			return run{}, run{}, err
		}
		r, err := timeEach(ctx, turnPairs, 1, func(i int) error { return a.Deliver(ctx, a.store, positions[i]) })
		if err != nil {
			return run{}, run{}, err
		}
		runs[turn%2].samples = append(runs[turn%2].samples, r.samples...)
	}
	return runs[0].without(warmUp), runs[1].without(warmUp), nil
}
