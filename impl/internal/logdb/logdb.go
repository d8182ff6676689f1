// Package logdb keeps a consumer's log in SQLite. The log is the only state: a message costs one
// row, and a unique index over (stream, kind, key) lets no slot be filled twice.
package logdb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"

	"github.com/tac/tac/impl/internal/durable"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/sqlitedb"
)

// Version is the schema's version, kept in SQLite's user_version.
const Version = 1

// applicationID marks the file as a TAC store: "TAC1".
const applicationID = 0x54414331

// Pages of 2 KiB make an ML-DSA-44 message's commit about 10 KiB, against 16 with the default size.
const schema = `
CREATE TABLE identity (audience TEXT NOT NULL, root BLOB NOT NULL) STRICT;
CREATE TABLE episodes (name TEXT PRIMARY KEY, stream INTEGER NOT NULL) STRICT, WITHOUT ROWID;
CREATE TABLE log (
	sequence INTEGER PRIMARY KEY,
	stream INTEGER NOT NULL, kind TEXT NOT NULL, key INTEGER NOT NULL,
	chain BLOB NOT NULL, checksum INTEGER NOT NULL,
	note BLOB, body BLOB NOT NULL, signature BLOB, payload BLOB
) STRICT;
CREATE UNIQUE INDEX slots ON log (stream, kind, key);
`

// ErrNewer is wrapped by the error for a store that a later release wrote.
var ErrNewer = errors.New("the store is from a newer release")

// Identity is what a store is bound to for life.
type Identity struct {
	Audience string
	Root     []byte // PEM
}

// DB is an open log. Its reading methods are safe for concurrent use.
type DB struct {
	Identity
	Writer *Writer

	pool *sql.DB
	page *sql.Stmt
}

// Create writes a new database that holds genesis. It appears at path whole or not at all.
func Create(path string, identity Identity, genesis storage.Entry) error {
	partial := path + ".partial"
	if err := durable.Write(partial, nil); err != nil {
		return err
	}
	pool, err := sqlitedb.Open(partial, nil)
	if err != nil {
		return err
	}
	_, err = pool.Exec(fmt.Sprintf("PRAGMA page_size = 2048; PRAGMA application_id = %d; PRAGMA user_version = %d; %s",
		applicationID, Version, schema))
	if err == nil {
		_, err = pool.Exec("INSERT INTO identity VALUES (?, ?)", identity.Audience, identity.Root)
	}
	if err == nil {
		_, err = pool.Exec(insertEntry, genesis.Sequence, genesis.Stream, genesis.Kind, genesis.Index,
			genesis.Chain[:], checksum(&genesis), nil, genesis.Body, nil, nil)
	}
	if err == nil {
		err = sqlitedb.UseWAL(pool)
	}
	if err := errors.Join(err, pool.Close()); err != nil {
		return err
	}
	return os.Rename(partial, path)
}

// Open opens an existing database. One from a newer release is refused untouched.
func Open(path string) (*DB, error) {
	// An immutable connection takes no lock and creates no file. It may also see a page half
	// written by a live process, so only its word on a newer version counts.
	if probe, err := sqlitedb.Open(path, url.Values{"immutable": {"1"}}); err == nil {
		if err := errors.Join(checkVersion(probe), probe.Close()); errors.Is(err, ErrNewer) {
			return nil, err
		}
	}
	pool, err := sqlitedb.Open(path, nil)
	if err != nil {
		return nil, err
	}
	db := &DB{pool: pool}
	if err := db.start(path); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func (db *DB) start(path string) error {
	if err := checkVersion(db.pool); err != nil {
		return err
	}
	if err := sqlitedb.UseWAL(db.pool); err != nil {
		return err
	}
	if err := db.pool.QueryRow("SELECT audience, root FROM identity").Scan(&db.Audience, &db.Root); err != nil {
		return err
	}
	// A process killed between writing a commit and syncing it leaves one that recovery has now
	// made visible. It must be on disk before it is the reason for a "duplicate".
	if err := durable.Sync(path + "-wal"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var err error
	if db.page, err = db.pool.Prepare(selectPage); err != nil {
		return err
	}
	db.Writer, err = newWriter(db.pool)
	return err
}

func checkVersion(pool *sql.DB) error {
	var id, version int
	if err := pool.QueryRow("PRAGMA application_id").Scan(&id); err != nil {
		return err
	}
	if err := pool.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	switch {
	case id != applicationID || version < 1:
		return errors.New("the database is not a TAC store")
	case version > Version:
		return fmt.Errorf("%w: its schema is version %d, and this release reads up to %d", ErrNewer, version, Version)
	}
	return nil
}

// CopyTo writes a consistent copy of the database to a new file, while writers go on.
func (db *DB) CopyTo(ctx context.Context, path string) error {
	partial := path + ".partial"
	if err := durable.Write(partial, nil); err != nil {
		return err
	}
	if _, err := db.pool.ExecContext(ctx, "VACUUM INTO ?", partial); err != nil {
		return err
	}
	if err := durable.Sync(partial); err != nil {
		return err
	}
	return os.Rename(partial, path)
}

// Close closes the database. No transaction may be under way.
func (db *DB) Close() error {
	var err error
	if db.Writer != nil {
		err = db.Writer.close()
	}
	return errors.Join(err, db.pool.Close())
}
