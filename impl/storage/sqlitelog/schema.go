package sqlitelog

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

const (
	version       = 2          // of the schema, kept in SQLite's user_version
	applicationID = 0x54414331 // "TAC1"
)

// schema is version 1, which a new log has until it is migrated like any other. Pages of 2 KiB make an
// ML-DSA-44 message's commit about 10 KiB, against 16 with the default size.
const schema = `
PRAGMA page_size = 2048;
BEGIN;
PRAGMA application_id = %d;
PRAGMA user_version = 1;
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

// toVersion2 adds each record's time, the dispatches that have no result, and a place for pruned episodes.
// A process of the earlier release that still has the log open can no longer append to it.
const toVersion2 = `
ALTER TABLE log ADD COLUMN time INTEGER;
ALTER TABLE identity ADD COLUMN pruned INTEGER NOT NULL DEFAULT 0;
CREATE TABLE unsettled (stream INTEGER, key INTEGER, PRIMARY KEY (stream, key)) STRICT, WITHOUT ROWID;
INSERT INTO unsettled SELECT stream, key FROM log WHERE kind = 'intent' EXCEPT SELECT stream, key FROM log WHERE kind = 'result';
CREATE TABLE packed (
	stream INTEGER NOT NULL, kind TEXT NOT NULL, count INTEGER NOT NULL, entries BLOB NOT NULL
) STRICT;
CREATE INDEX packed_streams ON packed (stream, kind, count);
PRAGMA user_version = 2;
`

// requireTables fails if a table is missing, which no other statement would show before it is needed.
const requireTables = "SELECT 1 FROM log, episodes, unsettled, packed LIMIT 0"

// migrate brings a log to the current schema in one transaction, which a kill leaves undone or done.
func migrate(pool *sql.DB) error {
	return inTransaction(pool, func(tx *sql.Tx) error {
		var found int
		if err := tx.QueryRow("PRAGMA user_version").Scan(&found); err != nil || found == version {
			return err
		}
		_, err := tx.Exec(toVersion2)
		return err
	})
}

// inTransaction is for upkeep, which needs none of the prepared statements.
func inTransaction(pool *sql.DB, work func(*sql.Tx) error) error {
	tx, err := pool.Begin()
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // after some errors SQLite has rolled back already
		return err
	}
	return tx.Commit()
}

// readVersion refuses a database that is no log of a schema that this release knows.
func readVersion(pool *sql.DB) (found int, err error) {
	var id int
	if err := cmp.Or(pool.QueryRow("PRAGMA application_id").Scan(&id), pool.QueryRow("PRAGMA user_version").Scan(&found)); err != nil {
		return 0, err
	}
	if id != applicationID || found < 1 {
		return 0, errors.New("the database is not a TAC store")
	}
	if found > version {
		return 0, fmt.Errorf("%w: its schema is version %d, and this release reads up to %d", storage.ErrNewer, found, version)
	}
	return found, nil
}

// readIdentity returns the version of the schema too.
func readIdentity(pool *sql.DB) (identity storage.Identity, found int, err error) {
	if found, err = readVersion(pool); err != nil {
		return identity, 0, err
	}
	var root []byte
	err = pool.QueryRow(`SELECT audience, root, CAST(body AS TEXT) ->> '$.format' FROM identity, log WHERE sequence = 0`).
		Scan(&identity.Audience, &root, &identity.Format)
	if err != nil {
		return identity, 0, err
	}
	if identity.Root, err = wire.ParsePublicKey(root); err != nil {
		return identity, 0, fmt.Errorf("its root key is %w: %w", storage.ErrDamaged, err)
	}
	return identity, found, nil
}
