package sqlitelog

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/sqlitedb"
)

// Two processes may both find the old schema. The second then comes to a log that the first has migrated.
func TestMigratingALogAgainIsHarmless(t *testing.T) {
	root, err := wire.GenerateKey(wire.Ed25519)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "log.db")
	require.NoError(t, Create(path, storage.Identity{Audience: "test", Root: root.Public()}, nil))
	pool, err := sqlitedb.OpenImmediate(path)
	require.NoError(t, err)
	defer pool.Close()
	require.NoError(t, migrate(pool))
}
