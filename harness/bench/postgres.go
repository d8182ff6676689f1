package bench

import (
	"context"
	"errors"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/target"
)

// postgres compares a store on the server that TAC_DATABASE names with one on SQLite.
func (b *bench) postgres(ctx context.Context) error {
	tacctl, err := b.buildTacctl(ctx)
	if err != nil {
		return err
	}
	var serials, serialsThere, overHTTP, overHTTPThere []run
	if err := b.alternate("postgres",
		collect(&serialsThere, inSchema(ctx, func(url string) (run, error) { return b.serialOn(ctx, url) })),
		collect(&serials, func() (run, error) { return b.serial(ctx) }),
		collect(&overHTTPThere, inSchema(ctx, func(url string) (run, error) { return served(ctx, tacctl, b.Dir, "--database", url) })),
		collect(&overHTTP, func() (run, error) { return served(ctx, tacctl, b.Dir) }),
	); errors.Is(err, postgres.ErrNone) {
		serialsThere = nil // Both measures are shown as not run.
	} else if err != nil {
		return err
	}
	b.compare("one pair, serial, on PostgreSQL", latency(serialsThere), "SQLite", latency(serials), atMost(2))
	b.compare("64 submitters, tacctl serve, on PostgreSQL", rate(overHTTPThere), "SQLite", rate(overHTTP), atLeast(0.5))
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

func (b *bench) serialOn(ctx context.Context, url string) (run, error) {
	return inFolder(b.Dir, func(dir string) (run, error) {
		store, err := consumer.CreateOn(url, dir, world().Root.Public(), world().Audience)
		if err != nil {
			return run{}, err
		}
		defer store.Close()
		if err := target.Submit(ctx, store, target.Sign(world().Root, world().Grants(1)), nil); err != nil {
			return run{}, err
		}
		return serial(ctx, store, "serial", serialPairs)
	})
}
