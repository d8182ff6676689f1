package archive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/pglog"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/internal/durable"
	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/recovery"
)

// mendNode is [Mend] for a node.
func (r *recoverer) mendNode() (Restored, error) {
	url, identity, err := folder.ReadRemote(r.dir)
	if err == nil {
		err = r.planOnServer(url, identity)
	}
	if err != nil {
		return Restored{}, err
	}
	if r.unopened != nil {
		r.withhold("the database was lost, and a node's archive may have records that it still lacks\n")
	} else if r.end.Sequence > r.From || len(r.plan.Redo) > 0 {
		r.withhold("the database had lost records, and another node's archive may have more of them\n")
	}
	return r.conclude(func() error { return r.installOnServer(url) })
}

// planOnServer finds the plan for a log in the PostgreSQL database at url.
func (r *recoverer) planOnServer(url string, identity storage.Identity) error {
	r.identity, r.onServer = identity, true
	genesis := identity.Genesis()
	return inTurn(
		func() error { return r.addServer(url) }, r.addStoreArchive, r.addArchives, r.addFormerArchive, r.addBackup,
		func() error {
			return r.add(recovery.Source{Name: "this node"}, func(each func(wire.Record) error) error { return each(genesis.Record()) })
		},
		r.decide,
	)
}

// addServer adds the log on the server, unless that is lost. After a failover that may have lost commits it is no
// longer current, and an archive must go on from it. That has to be one which the operator has named.
func (r *recoverer) addServer(url string) error {
	log, err := pglog.Open(url, r.identity)
	if errors.Is(err, fs.ErrNotExist) {
		r.unopened = err
		return r.requireArchive(err)
	} else if err != nil {
		return err
	}
	r.open = append(r.open, log)
	withheld := log.(storage.Withholder).Withheld(r.ctx)
	doubted := errors.Is(withheld, pglog.ErrFailover)
	if withheld != nil && !errors.Is(withheld, storage.ErrWithheld) {
		return withheld
	} else if withheld != nil && !doubted {
		r.withhold("claims were withheld before a recovery, which cannot know that no archive was left out\n")
	}
	head, err := log.Head(r.ctx)
	if err == nil && doubted {
		r.addFloor("the database", head)
		r.withhold("the database was rolled forward after a failover, and a node's archive may have records that it still lacks\n")
		err = r.requireArchive(withheld)
	}
	if err != nil {
		return err
	}
	r.From, r.Repaired.DatabaseRead = head.Sequence, true
	return r.add(recovery.Source{Name: "the database", Role: recovery.Server, Current: !doubted}, func(each func(wire.Record) error) error {
		return log.Records(r.ctx, -1, head.Sequence, each)
	})
}

// requireArchive returns cause unless the operator has named an archive. The node's own may not be the longest.
func (r *recoverer) requireArchive(cause error) error {
	if r.from.Archive == "" {
		return fmt.Errorf("the archives of all nodes are needed: %w", cause)
	}
	return nil
}

// installOnServer adds to the server what it lacks. It takes the log's lock only when all of that is read.
func (r *recoverer) installOnServer(url string) error {
	var lacking []storage.Entry
	fill, prepare := func(tx storage.Tx) error { return r.replay(appendTo(tx)) }, func() error { return nil }
	if r.unopened == nil {
		// A record that another node has written meanwhile has the number of one of these, so the commit fails.
		fill = func(tx storage.Tx) error { return tx.Append(lacking...) }
		prepare = func() error {
			return r.replay(func(entry storage.Entry) error {
				if entry.Sequence > r.From {
					lacking = append(lacking, entry)
				}
				return nil
			})
		}
	}
	if err := inTurn(r.writeNotes, prepare, func() error { return pglog.Amend(access.Key{}, url, r.identity, r.Withheld, fill) }); err != nil {
		return err
	}
	log, err := pglog.Open(url, r.identity)
	if err != nil {
		return err
	}
	defer log.Close()
	return r.writeArchive(log)
}

// Migrate moves the SQLite store in dir, which nobody may have open, to the PostgreSQL database at url. The
// chain goes on, and dir becomes a node. It returns the last record. One that is cut short can be run again.
func Migrate(ctx context.Context, dir, url string) (int64, error) {
	database, isNode := filepath.Join(dir, folder.Database), folder.IsNode(dir)
	movedTo, _, _ := folder.ReadRemote(dir) // A file that cannot be read names no server.
	if isNode && (movedTo != url || !folder.Exists(database)) {
		return 0, fmt.Errorf("the store in %s is on PostgreSQL already", dir)
	}
	lock, err := folder.Own(dir)
	if err != nil {
		return 0, err
	}
	defer lock.Close()
	log, err := sqlitelog.Open(database)
	if err != nil {
		return 0, fmt.Errorf("opening %s: %w", database, err)
	}
	retire := func() error { return durable.Rename(database, database+".migrated") }
	if isNode { // An earlier run has come this far. The node may have got a note since, so any note stays.
		head, err := log.Head(ctx)
		if err := errors.Join(err, log.Close()); err != nil {
			return 0, err
		}
		return head.Sequence, retire()
	}
	s, err := consumer.OpenWith(dir, consumer.Options{Log: log})
	if err != nil {
		return 0, err
	}
	last, err := Check(ctx, s)
	owner, ownerErr := folder.OwnsArchive(dir)
	if err := errors.Join(err, ownerErr, s.Close()); err != nil {
		return 0, err
	}
	r, err := newRecoverer(ctx, Sources{Archive: s.Archive().Name()}, dir, dir)
	if err != nil {
		return 0, err
	}
	defer r.close()
	if err := r.planOnServer(url, log.Identity()); err != nil {
		return 0, err
	}
	if r.plan.Last != last {
		return 0, fmt.Errorf("%w: the server has this store up to record %d, and %s only to %d", consumer.ErrRolledBack, r.plan.Last, dir, last)
	}
	if !owner {
		r.withhold("before it was migrated, another store had taken its archive over\n")
	}
	return last, inTurn(
		r.noteMigration,
		func() error { return r.installOnServer(url) },
		func() error { return folder.WriteRemote(dir, url, log.Identity()) },
		retire,
		func() error { return folder.RemoveNote(r.path(folder.Archive), folder.Withheld) }, // The server has the reason now.
	)
}

// noteMigration tells a restore that is given the far end of the archive's link, and an earlier backup, that there may be other nodes.
func (r *recoverer) noteMigration() error {
	if archive := r.path(folder.Archive); isLink(archive) {
		return folder.AddNote(folder.RealPath(archive), folder.Migrated, "this archive is that of a node on PostgreSQL\n")
	}
	return nil
}
