// Package sqlitelog keeps a [storage.Log] in a SQLite file. An entry costs one row, and a unique index
// over (stream, kind, key) lets no slot be filled twice. The file needs a local file system.
package sqlitelog

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/tac/tac/impl/internal/durable"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/sqlitedb"
)

const (
	version       = 1          // of the schema, kept in SQLite's user_version
	applicationID = 0x54414331 // "TAC1"
)

// Pages of 2 KiB make an ML-DSA-44 message's commit about 10 KiB, against 16 with the default size.
const schema = `
PRAGMA page_size = 2048;
BEGIN;
PRAGMA application_id = %d;
PRAGMA user_version = %d;
CREATE TABLE identity (audience TEXT NOT NULL, root BLOB NOT NULL) STRICT;
CREATE TABLE episodes (name TEXT PRIMARY KEY, stream INTEGER NOT NULL) STRICT, WITHOUT ROWID;
CREATE TABLE log (
	sequence INTEGER PRIMARY KEY,
	stream INTEGER NOT NULL, kind TEXT NOT NULL, key INTEGER NOT NULL,
	chain BLOB NOT NULL, checksum INTEGER NOT NULL,
	note BLOB, body BLOB NOT NULL, signature BLOB, payload BLOB
) STRICT;
CREATE UNIQUE INDEX slots ON log (stream, kind, key);
INSERT INTO identity VALUES (?, ?);
COMMIT;
`

// handle is an open log. Transactions have a connection of their own, and all other reads share the pool.
type handle struct {
	identity storage.Identity
	pool     *sql.DB
	page     *sql.Stmt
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
		pool, err := sqlitedb.Open(partial, nil)
		if err != nil {
			return err
		}
		if _, err = pool.Exec(fmt.Sprintf(schema, applicationID, version), identity.Audience, root); err == nil {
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
	err = tx.run(tx.beginUpdate, func() error {
		if err := tx.Append(identity.Genesis()); err != nil || fill == nil {
			return err
		}
		return fill(tx)
	})
	return errors.Join(err, tx.close())
}

// Open opens the log at path. One from a newer release is refused untouched.
func Open(path string) (storage.Log, error) {
	// Peek may see a page that a live process has half written, so only its word on a newer release counts.
	if _, _, err := Peek(path); errors.Is(err, storage.ErrNewer) {
		return nil, err
	}
	pool, err := sqlitedb.Open(path, nil)
	if err != nil {
		return nil, err
	}
	h := &handle{pool: pool}
	if err := h.start(path); err != nil {
		return nil, errors.Join(explain(err), pool.Close())
	}
	return h, nil
}

func (h *handle) start(path string) (err error) {
	if h.identity, err = readIdentity(h.pool); err != nil {
		return err
	}
	if err := sqlitedb.UseWAL(h.pool); err != nil {
		return err
	}
	// A process killed between writing a commit and syncing it leaves one that recovery has now
	// made visible. It must be on disk before it is the reason for a "duplicate".
	if err := durable.Sync(path + "-wal"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if h.page, err = h.pool.Prepare(selectPage); err != nil {
		return err
	}
	h.tx, err = newTransaction(h.pool)
	return err
}

// Peek reads the identity and the head of a log that nobody has open, such as a backup. It takes no lock,
// and neither changes nor makes a file.
func Peek(path string) (identity storage.Identity, head storage.Head, err error) {
	pool, err := sqlitedb.Open(path, url.Values{"immutable": {"1"}})
	if err != nil {
		return identity, head, err
	}
	if identity, err = readIdentity(pool); err == nil {
		head, err = scanHead(pool.QueryRow(selectHead))
	}
	return identity, head, errors.Join(explain(err), pool.Close())
}

// readIdentity refuses a database that is no log of a schema that this release knows.
func readIdentity(pool *sql.DB) (identity storage.Identity, err error) {
	var id, found int
	if err := pool.QueryRow("SELECT * FROM pragma_application_id, pragma_user_version").Scan(&id, &found); err != nil {
		return identity, err
	}
	if id != applicationID || found < 1 {
		return identity, errors.New("the database is not a TAC store")
	}
	if found > version {
		return identity, fmt.Errorf("%w: its schema is version %d, and this release reads up to %d",
			storage.ErrNewer, found, version)
	}
	var root []byte
	if err := pool.QueryRow("SELECT audience, root FROM identity").Scan(&identity.Audience, &root); err != nil {
		return identity, err
	}
	if identity.Root, err = wire.ParsePublicKey(root); err != nil {
		return identity, fmt.Errorf("its root key is %w: %w", storage.ErrDamaged, err)
	}
	return identity, nil
}

func (h *handle) Identity() storage.Identity { return h.identity }

func (h *handle) View(work func(storage.Snapshot) error) error {
	return h.tx.run(h.tx.beginView, func() error { return work(h.tx) })
}

func (h *handle) Update(work func(storage.Tx) error) error {
	defer h.tx.checkpointer.start()
	return h.tx.run(h.tx.beginUpdate, func() error { return work(h.tx) })
}

func (h *handle) Close() error { return errors.Join(h.tx.close(), h.pool.Close()) }

// explain marks the errors by which SQLite reports damage. Every query that expects a row has one in a sound log.
func explain(err error) error {
	damaged := errors.Is(err, sql.ErrNoRows)
	if cause, ok := errors.AsType[*sqlite.Error](err); ok {
		code := cause.Code() & 0xff // without the extended code
		damaged = code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB
	}
	if damaged && !errors.Is(err, storage.ErrDamaged) {
		return fmt.Errorf("the database is %w: %w", storage.ErrDamaged, err)
	}
	return err
}
