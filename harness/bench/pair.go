package bench

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/sqlitedb"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/remote"
)

// warmUp is how many untimed pairs precede a serial run. They fill the write-ahead log once, after
// which commits overwrite it and no longer grow a file.
const warmUp = 600

// inFolder gives measure a new folder under dir, and removes it afterwards.
func inFolder(dir string, measure func(dir string) (run, error)) (run, error) {
	dir, err := os.MkdirTemp(dir, "run-")
	if err != nil {
		return run{}, err
	}
	r, err := measure(dir)
	return r, errors.Join(err, os.RemoveAll(dir))
}

// inStore gives measure a new store under dir.
func inStore(ctx context.Context, dir string, measure func(*consumer.Store) (run, error)) (run, error) {
	return inFolder(dir, func(dir string) (run, error) {
		store, err := world().Create(ctx, dir)
		if err != nil {
			return run{}, err
		}
		r, err := measure(store)
		return r, errors.Join(err, store.Close())
	})
}

// floor times what no design can avoid in a pair: twice a signature, its check and a one-row commit.
func floor(ctx context.Context, dir string, n int) (run, error) {
	return inFolder(dir, func(dir string) (run, error) {
		path := filepath.Join(dir, "floor.db")
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			return run{}, err
		}
		db, err := sqlitedb.Open(path, nil)
		if err != nil {
			return run{}, err
		}
		defer db.Close()
		if err := sqlitedb.UseWAL(db); err != nil {
			return run{}, err
		}
		if _, err := db.Exec("CREATE TABLE floor (n INTEGER)"); err != nil {
			return run{}, err
		}
		insert, err := db.Prepare("INSERT INTO floor VALUES (?)")
		if err != nil {
			return run{}, err
		}
		defer insert.Close()
		message, prefix := wire.Encode(world().Receipt(world().Compliant("e", 1, 3)[0])), wire.KindReceipt.Prefix()
		r, err := timeEach(ctx, warmUp+n, 1, func(i int) error {
			for _, key := range []*wire.PrivateKey{world().Agents[world().Roles[i%4]], world().Observer} {
				signature, err := key.Sign(message, prefix)
				if err != nil || !key.Public().Verify(message, prefix, signature) {
					return errors.Join(err, errors.New("the floor's signature does not verify"))
				}
				if _, err := insert.Exec(i); err != nil {
					return err
				}
			}
			return nil
		})
		return r.without(warmUp), err
	})
}

// serial times pairs one after another: sign, submit and commit a request, then its receipt.
func serial(ctx context.Context, store target.Submitter, label string, n int) (run, error) {
	positions, err := usual(store).plan(ctx, label, warmUp+n)
	if err != nil {
		return run{}, err
	}
	r, err := timeEach(ctx, len(positions), 1, func(i int) error { return world().Deliver(ctx, store, positions[i]) })
	return r.without(warmUp), err
}

// consume times 64 submitters that share pairs which were signed beforehand, and go to the audiences in turn.
func consume(ctx context.Context, audiences ...audience) (_ run, err error) {
	pairs := make([][]signedPair, len(audiences))
	for i, a := range audiences {
		if pairs[i], err = a.presign(ctx, concurrentPairs/len(audiences)); err != nil {
			return run{}, err
		}
	}
	return timeEach(ctx, concurrentPairs, submitters, func(i int) error {
		store, pair := audiences[i%len(audiences)].store, pairs[i%len(audiences)][i/len(audiences)]
		if err := target.Submit(ctx, store, pair.request, payload); err != nil {
			return err
		}
		return target.Submit(ctx, store, pair.receipt, payload)
	})
}

// served is consume through a real `tacctl serve` on loopback. The clients share its cores.
func served(ctx context.Context, tacctl, dir string, initFlags ...string) (run, error) {
	return inFolder(dir, func(dir string) (run, error) {
		command := remote.Tacctl(tacctl, 1, initFlags...)
		command.Quiet = true
		server, err := command.Start(ctx, dir, world().Root.Public(), world().Audience)
		if err != nil {
			return run{}, err
		}
		defer server.Close()
		transport := &http.Transport{MaxIdleConnsPerHost: submitters, WriteBufferSize: 16 << 10}
		defer transport.CloseIdleConnections()
		client := &remote.Client{URL: server.(*remote.Process).URL, Transport: transport}
		if err := target.Submit(ctx, client, target.Sign(world().Root, world().Grants(1)), nil); err != nil {
			return run{}, err
		}
		return consume(ctx, usual(client))
	})
}
