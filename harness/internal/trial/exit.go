package trial

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"modernc.org/sqlite"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/sqlitedb"
	"github.com/tac/tac/target"
)

// ExitBeforeCommit ends a process after it has written a visit's ledger and before it commits. It
// tells what a restarted store holds, and what two more tries do.
var ExitBeforeCommit = register("exit-before-commit", func(ctx context.Context, dir string, algorithm wire.Algorithm) (string, error) {
	w := target.NewWorld(algorithm, "access")
	store, err := w.Create(ctx, dir)
	if err != nil {
		return "", err
	}
	p := w.Compliant("e", 1, 0)[0]
	plan := w.Plan([]target.Position{p})
	plan.Admission = false
	receipt := submission{dir, target.Sign(w.Observer, w.Receipt(p)), p.Payload}
	if err := errors.Join(
		target.Submit(ctx, store, target.Sign(w.Root, plan), nil),
		store.Close(),
		execute(dir, "CREATE TRIGGER fault AFTER INSERT ON log WHEN new.kind = 'application' BEGIN SELECT hard_exit(); END"),
		submitAndExit.crash(ctx, receipt),
		execute(dir, "DROP TRIGGER fault"),
	); err != nil {
		return "", err
	}
	if store, err = consumer.Open(dir); err != nil {
		return "", err
	}
	defer store.Close()
	before, beforeErr := store.Status(ctx, "e")
	first, firstErr := store.Submit(ctx, receipt.Envelope, receipt.Payload)
	second, secondErr := store.Submit(ctx, receipt.Envelope, receipt.Payload)
	after, afterErr := store.Status(ctx, "e")
	return fmt.Sprintf("%d receipts, %s, %s, r = %s", before.Receipts, first, second, after.Ledger["access"].R),
		errors.Join(beforeErr, firstErr, secondErr, afterErr)
})

type submission struct {
	Store             string
	Envelope, Payload []byte
}

var submitAndExit = register("submit-and-exit", func(ctx context.Context, _ string, s submission) (wire.Answer, error) {
	sqlite.MustRegisterScalarFunction("hard_exit", 0, func(*sqlite.FunctionContext, []driver.Value) (driver.Value, error) {
		os.Exit(hardExit)
		return nil, nil
	})
	store, err := consumer.Open(s.Store)
	if err != nil {
		return wire.Answer{}, err
	}
	return store.Submit(ctx, s.Envelope, s.Payload)
})

func execute(dir, statement string) error {
	db, err := sqlitedb.Open(filepath.Join(dir, "store.db"), nil)
	if err != nil {
		return err
	}
	_, err = db.Exec(statement)
	return errors.Join(err, db.Close())
}
