package crash

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/internal/seam"
	"github.com/tac/tac/internal/sqlitedb"
	"github.com/tac/tac/target"
)

// prepare makes a store of three visits: the first is applied, the second lacks its receipt, and the
// third waits behind it.
func prepare(ctx context.Context, t task, dir string) error {
	w := world()
	store, err := w.Create(ctx, dir)
	if err != nil {
		return err
	}
	positions := w.Compliant("e", 3, 0)
	request, receipt := w.Pair(positions[1])
	if err := errors.Join(
		target.Submit(ctx, store, target.Sign(w.Root, w.Plan(positions)), nil),
		w.Deliver(ctx, store, positions[0], positions[2]),
		target.Submit(ctx, store, request, positions[1].Payload),
		os.WriteFile(filepath.Join(dir, receiptFile), receipt, 0o600),
		os.WriteFile(filepath.Join(dir, effectsFile), nil, 0o600),
		store.Close(),
	); err != nil {
		return err
	}
	s, err := open(dir)
	if err != nil {
		return err
	}
	if t == restoreLastLine {
		err = archive.Backup(ctx, s.Store, filepath.Join(dir, backupFolder))
	}
	if t == prune || t.recovers() {
		_, undone := s.perform(ctx, dispatchExternal)
		err = errors.Join(err, undone, s.CloseEpisode(ctx, "e"))
	}
	if err := errors.Join(err, s.close()); err != nil {
		return err
	}
	switch published := filepath.Join(dir, archiveFile); t {
	case repair:
		return os.WriteFile(published, []byte("damaged\n"), 0o600)
	case repairUnpublished:
		if store, err = consumer.Open(dir); err != nil {
			return err
		}
		before, err := os.Stat(published)
		if err != nil {
			return err
		}
		return errors.Join(target.Submit(ctx, store, target.Sign(w.Root, w.Grants(2)), nil), store.Close(), os.Truncate(published, before.Size()))
	case repairViolation:
		return loseViolation(ctx, dir)
	case repairLastLine, restoreLastLine:
		return leaveLastLine(dir)
	case migrate:
		db, err := sqlitedb.Open(filepath.Join(dir, "store.db"), nil)
		if err != nil {
			return err
		}
		_, err = db.Exec(seam.Version1 + "; PRAGMA journal_mode = WAL")
		return errors.Join(err, db.Close(), os.Remove(published), os.Remove(filepath.Join(dir, "store.published")))
	case dispatchExternal:
		return errors.Join(os.Remove(published), os.Remove(filepath.Join(dir, "store.published")))
	}
	return nil
}

// loseViolation loses the database, and damages the payload of a violation's request in the archive.
func loseViolation(ctx context.Context, dir string) error {
	store, err := consumer.Open(dir)
	if err != nil {
		return err
	}
	positions := world().Compliant("f", 1, 0)
	positions[0].Observation.Compliant = false
	if err := errors.Join(world().Run(ctx, store, positions), store.Close()); err != nil {
		return err
	}
	published := filepath.Join(dir, archiveFile)
	text, err := os.ReadFile(published)
	if err != nil {
		return err
	}
	const key = `"payload":"`
	copy(text[bytes.LastIndex(text, []byte(key))+len(key):], "AAAA")
	return errors.Join(os.WriteFile(published, text, 0o600), os.Remove(filepath.Join(dir, "store.db")))
}

// leaveLastLine loses the database, and ends the archive in an intent that lacks its line feed. That line is then
// all that keeps the effect from running again.
func leaveLastLine(dir string) error {
	published := filepath.Join(dir, archiveFile)
	text, err := os.ReadFile(published)
	if err != nil {
		return err
	}
	intent := bytes.Index(text, []byte(`{"intent":`))
	end := intent + bytes.IndexByte(text[intent:], '\n')
	return errors.Join(os.Truncate(published, int64(end)), os.Remove(filepath.Join(dir, "store.db")), os.Remove(filepath.Join(dir, "store.published")))
}
