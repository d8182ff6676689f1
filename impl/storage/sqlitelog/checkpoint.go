package sqlitelog

import (
	"database/sql"
	"sync"
	"sync/atomic"
)

// checkpointBytes is about a quarter of what fills the write-ahead log.
const checkpointBytes = 768 << 10

// checkpointer copies the write-ahead log into the database beside the commits. SQLite's own
// checkpoint, for which every submitter waits, then has little left to do. No answer depends on it.
type checkpointer struct {
	pool    *sql.DB
	written int // bytes since the last one began
	busy    atomic.Bool
	running sync.WaitGroup
}

// start begins a checkpoint if one is due and none is under way. It is called after each update.
func (c *checkpointer) start() {
	if c.written < checkpointBytes || c.busy.Swap(true) {
		return
	}
	c.written = 0
	c.running.Go(func() {
		_, _ = c.pool.Exec("PRAGMA wal_checkpoint(PASSIVE)") // what it leaves stays safe in the log
		c.busy.Store(false)
	})
}
