package dispatch

import (
	"database/sql"
	"errors"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
)

// SQLite gives up on its lock after a while, which would leave an effect indeterminate. Here it gives up at once.
func TestCallersOfOneSinkWaitForEachOtherWithoutALimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink, err := OpenIntegers(filepath.Join(t.TempDir(), "sink.db"), map[string]int64{"a": 0})
		require.NoError(t, err)
		defer sink.Close()
		add := Command{Operation: "add", Resource: "a", Payload: []byte(`{"operation":"add","resource":"a","value":1}`)}
		second := make(chan error, 1)
		require.NoError(t, sink.transact(func(*sql.Tx) error {
			go func() {
				_, err := sink.db.Exec("PRAGMA busy_timeout = 0")
				second <- errors.Join(err, sink.Apply(t.Context(), Effect{Command: add}))
			}()
			synctest.Wait()
			return nil
		}))
		require.Equal(t, error(nil), <-second, "the second caller's answer")
	})
}
