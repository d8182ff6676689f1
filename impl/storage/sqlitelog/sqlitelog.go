// Package sqlitelog keeps a [storage.Log] in a SQLite file. An entry costs one row, and a unique index
// over (stream, kind, key) lets no slot be filled twice. The file needs a local file system.
package sqlitelog

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"syscall"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/internal/durable"
	"github.com/tac/tac/internal/sqlitedb"
)

// handle is an open log. Transactions have a connection of their own, and all other reads share the pool.
type handle struct {
	identity storage.Identity
	pool     *sql.DB
	reads    *statements
	tx       *transaction
}

// Create makes a log that holds the identity's genesis entry and all that fill, if it is not nil, appends.
// The log appears at path whole or not at all, and never replaces a file.
func Create(path string, identity storage.Identity, fill func(storage.Tx) error) error {
	root, err := identity.Root.PEM()
	if err != nil {
		return err
	}
	return durable.Build(path, func(partial string) error {
		pool, err := sqlitedb.OpenImmediate(partial)
		if err != nil {
			return err
		}
		if _, err = pool.Exec(fmt.Sprintf(schema, applicationID), identity.Audience, root); err == nil {
			err = migrate(pool)
		}
		if err == nil {
			err = begin(pool, identity, fill)
		}
		if err == nil { // only now, so that no entry is left in a write-ahead log under the partial name
			err = sqlitedb.UseWAL(pool)
		}
		return errors.Join(err, pool.Close())
	})
}

// begin writes a new log's first entries.
func begin(pool *sql.DB, identity storage.Identity, fill func(storage.Tx) error) error {
	tx, err := newTransaction(pool)
	if err != nil {
		return err
	}
	err = tx.run(beginUpdate, func() error {
		if err := tx.Append(identity.Genesis()); err != nil || fill == nil {
			return err
		}
		return fill(tx)
	})
	return errors.Join(err, tx.close())
}

// Open opens the log at path. One from an earlier release is migrated, and one from a newer is refused untouched.
func Open(path string) (storage.Log, error) {
	// This may see a page that a live process has half written, so only its word on a newer release counts.
	if err := untouched(path, func(pool *sql.DB) error {
		_, err := readVersion(pool)
		return err
	}); errors.Is(err, storage.ErrNewer) {
		return nil, err
	}
	pool, err := sqlitedb.OpenImmediate(path)
	if err != nil {
		return nil, err
	}
	h := &handle{pool: pool, reads: newStatements(pool.PrepareContext)}
	if err := h.start(path); err != nil {
		return nil, errors.Join(explain(err), pool.Close())
	}
	return h, nil
}

func (h *handle) start(path string) (err error) {
	var found int
	if h.identity, found, err = readIdentity(h.pool); err != nil {
		return err
	}
	if err := sqlitedb.UseWAL(h.pool); err != nil {
		return err
	}
	if found < version {
		if err := migrate(h.pool); err != nil {
			return err
		}
	}
	if _, err := h.pool.Exec(requireTables); err != nil {
		return err
	}
	// A process killed between writing a commit and syncing it leaves one that recovery has now
	// made visible. It must be on disk before it is the reason for a "duplicate". The read above has
	// opened the write-ahead log, which SQLite keeps beside the file that a link leads to.
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	if err := durable.Sync(target + "-wal"); err != nil {
		return err
	}
	h.tx, err = newTransaction(h.pool)
	return err
}

// Peek reads the identity and the head of a log that nobody has open, such as a backup. It takes no lock,
// and neither changes nor makes a file.
// Only this module can call it.
func Peek(_ access.Key, path string) (identity storage.Identity, head storage.Head, err error) {
	err = untouched(path, func(pool *sql.DB) (err error) {
		if identity, _, err = readIdentity(pool); err == nil {
			head, err = scanHead(pool.Query(selectHead))
		}
		return err
	})
	return identity, head, err
}

// PeekRecords is [storage.Reader.Records] for such a log.
// Only this module can call it.
func PeekRecords(ctx context.Context, _ access.Key, path string, after, last int64, each func(wire.Record) error) error {
	return untouched(path, func(pool *sql.DB) error {
		found, err := readVersion(pool)
		page := selectPage
		if found < version {
			page = selectPageOfVersion1
		}
		return cmp.Or(err, readPages(ctx, pool.Query, page, after, last, each))
	})
}

// untouched lets look read a database without a lock, and without the settings that only a writer needs.
func untouched(path string, look func(*sql.DB) error) error {
	pool, err := sqlitedb.Open(path, url.Values{"immutable": {"1"}, "_pragma": nil})
	if err != nil {
		return err
	}
	return errors.Join(explain(look(pool)), pool.Close())
}

func (h *handle) Identity() storage.Identity { return h.identity }

func (h *handle) View(work func(storage.Snapshot) error) error {
	return h.tx.run(beginView, func() error { return work(h.tx) })
}

func (h *handle) Update(work func(storage.Tx) error) error {
	defer h.tx.checkpointer.start()
	return h.tx.run(beginUpdate, func() error { return work(h.tx) })
}

func (h *handle) Close() error { return errors.Join(h.tx.close(), h.pool.Close()) }

// explain marks the errors by which SQLite reports damage, a full disk or a lock that was not had. Every query that expects a row has one
// in a sound log, and a store repeats an entry only if its log has hidden the first.
func explain(err error) error {
	code := 0
	if cause, ok := errors.AsType[*sqlite.Error](err); ok {
		code = cause.Code() & 0xff // without the extended code
	}
	switch {
	case code == sqlite3.SQLITE_BUSY:
		return fmt.Errorf("%w: %w", storage.ErrBusy, err)
	case code == sqlite3.SQLITE_FULL:
		return fmt.Errorf("%w: %w", syscall.ENOSPC, err)
	case code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB || code == sqlite3.SQLITE_CONSTRAINT || errors.Is(err, sql.ErrNoRows):
		return fmt.Errorf("the database is %w: %v", storage.ErrDamaged, err) //nolint:errorlint // so that it is marked only once
	}
	return err
}
