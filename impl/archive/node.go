package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/internal/archivefile"
	"github.com/tac/tac/impl/internal/durable"
	"github.com/tac/tac/impl/internal/folder"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/pglog"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/impl/wire"
)

// RollForward gives the PostgreSQL database of the node in dir the records that it lacks and an archive has, in
// one commit and after auditing that archive. If the database has lost the whole store, that is made again.
//
// If the database has gone on with other records, the error wraps [consumer.ErrRolledBack] and nothing changes.
// An export is refused with [ErrExport].
func RollForward(ctx context.Context, dir, archive string) (Restored, error) {
	url, identity, err := folder.ReadRemote(dir)
	if err != nil {
		return Restored{}, err
	}
	return rollForward(ctx, dir, storage.ArchiveFile(archive), url, identity)
}

func rollForward(ctx context.Context, dir string, from storage.Archive, url string, identity storage.Identity) (r Restored, err error) {
	key, err := wire.ReadPublicKey(filepath.Join(dir, folder.PublicKey))
	if err != nil {
		return r, err
	}
	audited := func(each func(storage.Entry) error) error {
		a := newAuditor(Pins{Root: identity.Root, Consumer: key}, dir, auditSlots)
		defer a.Close()
		a.also(func(entry storage.Entry) error {
			if r.To = entry.Sequence; r.To == 0 && entry.Chain != identity.Genesis().Chain {
				return fmt.Errorf("%s is the archive of another store", from.Name())
			}
			return each(entry)
		})
		if err := a.readArchive(ctx, from); err != nil {
			return err
		}
		if a.Trailer() != nil {
			return ErrExport
		}
		return cmp.Or(a.Finish(), archivefile.DemandSealed(from, "the archive", r.To))
	}
	log, err := pglog.Open(url, identity)
	if errors.Is(err, fs.ErrNotExist) {
		err = pglog.Create(url, identity, func(tx storage.Tx) error { return audited(appendTo(tx)) })
		return r, err
	} else if err != nil {
		return r, err
	}
	defer log.Close()
	r.From, err = appendLacking(ctx, log, audited)
	r.To = max(r.To, r.From)
	return r, err
}

// appendLacking appends the entries that a log lacks, and returns where it ended before. It takes the log's lock only
// when all of them are read.
func appendLacking(ctx context.Context, log storage.Log, entries func(each func(storage.Entry) error) error) (int64, error) {
	head, err := log.Head(ctx)
	if err != nil {
		return 0, err
	}
	var shared storage.Head
	var lacking []storage.Entry
	if err := entries(func(entry storage.Entry) error {
		if entry.Sequence > head.Sequence {
			lacking = append(lacking, entry)
		} else {
			shared = storage.Head{Sequence: entry.Sequence, Chain: entry.Chain}
		}
		return nil
	}); err != nil {
		return 0, err
	}
	if err := archivefile.Demand(ctx, log, shared, "the archive"); err != nil {
		return 0, fmt.Errorf("the two have gone different ways: %w", err)
	}
	// A record that another node has written meanwhile has the number of one of these, so the commit fails.
	return head.Sequence, log.Update(func(tx storage.Tx) error { return tx.Append(lacking...) })
}

// Migrate moves the SQLite store in dir, which nobody may have open, to the PostgreSQL database at url. The
// chain goes on, and dir becomes a node. It returns the last record. One that is cut short can be run again.
func Migrate(ctx context.Context, dir, url string) (last int64, err error) {
	if folder.IsNode(dir) {
		return 0, fmt.Errorf("the store in %s is on PostgreSQL already", dir)
	}
	lock, err := folder.Own(dir)
	if err != nil {
		return 0, err
	}
	defer lock.Close()
	database := filepath.Join(dir, folder.Database)
	log, err := sqlitelog.Open(database)
	if err != nil {
		return 0, fmt.Errorf("opening %s: %w", database, err)
	}
	s, err := consumer.OpenWith(dir, consumer.Options{Log: log})
	if err != nil {
		return 0, err
	}
	last, err = Check(ctx, s)
	if err := errors.Join(err, s.Close()); err != nil {
		return 0, err
	}
	moved, err := rollForward(ctx, dir, s.Archive(), url, log.Identity())
	if err != nil {
		return 0, err
	}
	if moved.To != last {
		return 0, fmt.Errorf("%w: the server has this store up to record %d, and %s only to %d", consumer.ErrRolledBack, moved.To, dir, last)
	}
	if err := folder.WriteRemote(dir, url, log.Identity()); err != nil {
		return 0, err
	}
	return last, errors.Join(os.Rename(database, database+".migrated"), durable.Sync(dir))
}
