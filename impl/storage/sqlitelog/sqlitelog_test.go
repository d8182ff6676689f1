package sqlitelog_test

import (
	"path/filepath"
	"testing"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/impl/storage/storagetest"
)

func TestLogKeepsTheContractOnARealDisk(t *testing.T) {
	for _, c := range storagetest.Cases() {
		path := filepath.Join(t.TempDir(), "a log?#.db")
		if err := c.Run(t.Context(), func(identity storage.Identity) (func() (storage.Log, error), error) {
			return func() (storage.Log, error) { return sqlitelog.Open(path) }, sqlitelog.Create(path, identity, nil)
		}); err != nil {
			t.Errorf("%s: %v", c.Name, err)
		}
	}
}
