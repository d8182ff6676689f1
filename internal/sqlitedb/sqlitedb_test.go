package sqlitedb_test

import (
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/sqlitedb"
)

// empty makes an empty file, whose name would break a DSN that was not escaped.
func empty(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "a b?mode=ro#%41é")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	return path
}

func TestEveryConnectionSyncsInFullAndWaitsThirtySeconds(t *testing.T) {
	db, err := sqlitedb.Open(empty(t), nil)
	require.NoError(t, err)
	defer db.Close()
	db.SetMaxIdleConns(0) // Each query gets a new connection.
	for pragma, want := range map[string]int{
		"busy_timeout": 30_000, "synchronous": 2, "fullfsync": 1, "wal_autocheckpoint": 2000, "journal_size_limit": 64 << 20,
	} {
		var got int
		require.NoError(t, db.QueryRow("PRAGMA "+pragma).Scan(&got))
		require.Equal(t, want, got, pragma)
	}
}

func TestOpenCreatesNoFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "none")
	db, err := sqlitedb.Open(path, nil)
	require.NoError(t, err)
	defer db.Close()
	require.Error(t, db.Ping())
	require.NoFileExists(t, path)
}

func TestAnImmediateTransactionHasTheWriteLockFromItsStart(t *testing.T) {
	path := empty(t)
	db, err := sqlitedb.OpenImmediate(path)
	require.NoError(t, err)
	defer db.Close()
	rival, err := sqlitedb.Open(path, url.Values{"_pragma": nil}) // It does not wait.
	require.NoError(t, err)
	defer rival.Close()
	tx, err := db.Begin()
	require.NoError(t, err)
	_, locked := rival.Exec("BEGIN IMMEDIATE; ROLLBACK")
	require.NoError(t, tx.Rollback())
	require.ErrorContains(t, locked, "SQLITE_BUSY")
}

func TestARelativePathKeepsItsMeaningAndExtraSettingsStayWithTheirPool(t *testing.T) {
	dir, name := filepath.Split(empty(t))
	t.Chdir(dir)
	reader, err := sqlitedb.Open(name, url.Values{"mode": {"ro"}})
	require.NoError(t, err)
	defer reader.Close()
	writer, err := sqlitedb.Open(name, nil)
	require.NoError(t, err)
	defer writer.Close()
	t.Chdir(t.TempDir())
	_, err = reader.Exec("CREATE TABLE a (b)")
	require.ErrorContains(t, err, "readonly")
	require.NoError(t, sqlitedb.UseWAL(writer))
	var synchronous int
	require.NoError(t, writer.QueryRow("PRAGMA synchronous").Scan(&synchronous))
	require.Equal(t, 2, synchronous)
}
