package sqlitelog

import (
	"database/sql"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
)

func TestCheckpointsDoNotPileUpBehindASlowOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, err := sql.Open("sqlite", ":memory:")
		require.NoError(t, err)
		defer pool.Close()
		pool.SetMaxOpenConns(1)
		only, err := pool.Conn(t.Context())
		require.NoError(t, err)
		c := checkpointer{pool: pool}
		for range 3 {
			c.written = 2 * checkpointBytes
			c.start()
		}
		synctest.Wait()
		waiting := pool.Stats().WaitCount
		require.NoError(t, only.Close())
		c.running.Wait()
		require.EqualValues(t, 1, waiting, "checkpoints under way")
	})
}
