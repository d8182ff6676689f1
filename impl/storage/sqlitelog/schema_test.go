package sqlitelog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// Two processes may both find the old schema. The second then comes to a log that the first has migrated.
func TestMigratingALogAgainIsHarmless(t *testing.T) {
	require.NoError(t, migrate(openNew(t).pool))
}

func openNew(t *testing.T) *handle {
	root, err := wire.GenerateKey(wire.Ed25519)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "log.db")
	require.NoError(t, Create(path, storage.Identity{Audience: "test", Root: root.Public()}, nil))
	log, err := Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, log.Close()) })
	return log.(*handle)
}

func TestALogsConnectionsHaveTheSettingsOfItsFormatAndOfFullDurability(t *testing.T) {
	h := openNew(t)
	require.NoError(t, h.Update(func(storage.Tx) error { return nil }))
	require.NoError(t, h.Prune(t.Context(), 0, []string{"e"}))
	for pragma, want := range map[string]string{
		"application_id": "1413563185", "user_version": "2", "page_size": "2048", "journal_mode": "wal", "locking_mode": "normal",
		"synchronous": "2", "fullfsync": "1", "busy_timeout": "30000", "wal_autocheckpoint": "2000",
	} {
		var own, pooled string
		require.NoError(t, h.tx.conn.QueryRowContext(t.Context(), "PRAGMA "+pragma).Scan(&own))
		require.NoError(t, h.pool.QueryRow("PRAGMA "+pragma).Scan(&pooled))
		require.Equal(t, []string{want, want}, []string{own, pooled}, pragma)
	}
}

func TestNoLookUpGoesThroughTheWholeLog(t *testing.T) {
	h := openNew(t)
	for _, query := range []string{selectHolds, selectHistory, selectProvisioning, selectPage, selectUnsettled, selectTallies, selectSeriesLength} {
		rows, err := h.pool.Query("EXPLAIN QUERY PLAN "+query, 1, 1)
		require.NoError(t, eachRow(rows, err, func() error {
			var step string
			err := rows.Scan(new(int), new(int), new(int), &step)
			require.NotRegexp(t, `^SCAN (log|packed)\b|^SEARCH (log|packed) USING AUTOMATIC`, step, query)
			return err
		}))
	}
}

// The two take turns at the pool's only connection.
func TestOfTwoMigrationsThatWaitTogetherOneDoesTheWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, err := sql.Open("sqlite", ":memory:")
		require.NoError(t, err)
		defer pool.Close()
		pool.SetMaxOpenConns(1)
		only, err := pool.Conn(t.Context())
		require.NoError(t, err)
		_, err = only.ExecContext(t.Context(), fmt.Sprintf(schema, applicationID), "test", []byte("root"))
		require.NoError(t, err)
		ended := make(chan error)
		for range 2 {
			go func() { ended <- migrate(pool) }()
		}
		synctest.Wait()
		require.NoError(t, errors.Join(only.Close(), <-ended, <-ended))
	})
}

func TestAHandleGoesOnAfterACommitThatFailsAndStaysOpen(t *testing.T) {
	h := openNew(t)
	require.NoError(t, h.tx.exec(`PRAGMA foreign_keys = ON; CREATE TABLE parent (id PRIMARY KEY);
		CREATE TABLE child (id REFERENCES parent DEFERRABLE INITIALLY DEFERRED)`))
	require.ErrorContains(t, h.Update(func(storage.Tx) error { return h.tx.exec("INSERT INTO child VALUES (1)") }), "FOREIGN KEY")
	require.NoError(t, h.Update(func(storage.Tx) error { return nil }))
}

func TestAStatementThatCouldNotBePreparedIsPreparedAgain(t *testing.T) {
	h := openNew(t)
	h.reads.prepare = func(context.Context, string) (*sql.Stmt, error) { return nil, syscall.EMFILE }
	_, err := h.Head(t.Context())
	require.ErrorIs(t, err, syscall.EMFILE)
	h.reads.prepare = h.pool.PrepareContext
	_, err = h.Head(t.Context())
	require.NoError(t, err)
}
