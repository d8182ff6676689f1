package sqlitelog

import (
	"database/sql"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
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

// One that waited for the reader would keep every writer out until SQLite's time-out of 30 s.
func TestACheckpointDoesNotWaitForAReader(t *testing.T) {
	h := openNew(t)
	require.NoError(t, h.Records(t.Context(), -1, 0, func(wire.Record) error {
		start := time.Now()
		err := h.Update(func(tx storage.Tx) error {
			return tx.Append(storage.Entry{Sequence: 1, Body: make([]byte, checkpointBytes)})
		})
		h.tx.checkpointer.running.Wait()
		require.Less(t, time.Since(start), 29*time.Second)
		return err
	}))
}
