// Package sqlitedb opens SQLite files with the durability that every TAC database has.
package sqlitedb

import (
	"database/sql"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"sync"

	"modernc.org/sqlite"
)

// useFdatasync makes commits skip flushing file times, as SQLite's own Linux builds do. The setting
// is the whole process's. Where it is unavailable, commits keep their full sync.
var useFdatasync = sync.OnceFunc(func() { _, _ = sqlite.Fdatasync(true) })

// Open opens a file that exists. The pragmas are in the DSN, so every pooled connection has them.
func Open(path string, extra url.Values) (*sql.DB, error) {
	useFdatasync()
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	query := url.Values{"mode": {"rw"}, "_pragma": {
		"busy_timeout(30000)",
		"synchronous(FULL)",
		"fullfsync(1)",
		"wal_autocheckpoint(2000)",
		"journal_size_limit(67108864)",
	}}
	maps.Copy(query, extra)
	return sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: query.Encode()}).String())
}

// OpenImmediate is [Open] for a pool whose every [sql.Tx] takes the write lock at once, since one that has read cannot wait for it.
func OpenImmediate(path string) (*sql.DB, error) {
	return Open(path, url.Values{"_txlock": {"immediate"}})
}

// UseWAL puts the database in write-ahead mode, which lasts.
func UseWAL(db *sql.DB) error {
	var mode string
	if err := db.QueryRow("PRAGMA journal_mode = WAL").Scan(&mode); err != nil {
		return err
	}
	if mode != "wal" {
		return fmt.Errorf("the file system does not support SQLite's write-ahead log (journal mode %q)", mode)
	}
	return nil
}
