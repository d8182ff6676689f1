package stores

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/impl/storage/storagetest"
	"github.com/tac/tac/proptest/internal/check"
)

// Logs holds each implementation of the log to the one suite.
func Logs() (cases []check.Case) {
	for _, c := range storagetest.Cases() {
		on := func(name string, create func(dir string) storagetest.Create) check.Case {
			return check.Case{Name: name + "-" + c.Name, Run: func(ctx context.Context, dir string) error {
				return judged(c.Run(ctx, create(dir)))
			}}
		}
		cases = append(cases, on("memory", memoryLog), on("sqlite", sqliteLog))
	}
	return cases
}

// judged makes a breach of the log's contract a failed assertion.
func judged(err error) error {
	if errors.Is(err, storagetest.ErrBreach) {
		return check.Violated("%v", err)
	}
	return err
}

func memoryLog(string) storagetest.Create {
	return func(identity storage.Identity) (func() (storage.Log, error), error) {
		log := storage.NewMemoryLog(identity)
		return func() (storage.Log, error) { return log, nil }, nil
	}
}

func sqliteLog(dir string) storagetest.Create {
	path := filepath.Join(dir, "store.db")
	return func(identity storage.Identity) (func() (storage.Log, error), error) {
		return func() (storage.Log, error) { return sqlitelog.Open(path) }, sqlitelog.Create(path, identity, nil)
	}
}
