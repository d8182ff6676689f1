package storage_test

import (
	"testing"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/storagetest"
)

func TestMemoryLogKeepsTheContract(t *testing.T) {
	for _, c := range storagetest.Cases() {
		if err := c.Run(t.Context(), func(identity storage.Identity) (func() (storage.Log, error), error) {
			log := storage.NewMemoryLog(identity)
			return func() (storage.Log, error) { return log, nil }, nil
		}); err != nil {
			t.Errorf("%s: %v", c.Name, err)
		}
	}
}
