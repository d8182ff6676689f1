package archive

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/internal/archivefile"
	"github.com/tac/tac/impl/internal/durable"
	"github.com/tac/tac/impl/internal/logdb"
	"github.com/tac/tac/impl/internal/rebuild"
	"github.com/tac/tac/impl/internal/store"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// backupFile is not the name that a store's database has, so a backup cannot be opened as a store
// and repeat what has happened since.
const backupFile = "backup.db"

// Backup copies a store that may be in use, with its keys and tokens, into a new or empty folder.
func Backup(ctx context.Context, s *consumer.Store, dir string) error {
	return durable.Folder(dir, func() error {
		if err := copySecrets(s.Dir(), dir); err != nil {
			return err
		}
		if err := (*store.Store)(s).Log().CopyTo(ctx, filepath.Join(dir, backupFile)); err != nil {
			return err
		}
		// From here on the store's archive is at least as long as this backup, which Restore demands.
		_, err := Publish(ctx, s)
		return err
	})
}

func copySecrets(from, to string) error {
	for _, name := range []string{store.KeyFile, store.PublicKeyFile, store.AdminTokenFile, store.ExecutorTokenFile} {
		if err := copyFile(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
			return err
		}
	}
	return nil
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return durable.Create(to, func(w io.Writer) error {
		_, err := io.Copy(w, source)
		return err
	})
}

// Sources is what a store is restored from.
type Sources struct {
	Backup     string // a folder that Backup wrote
	Archive    string // the lost store's own archive
	Checkpoint []byte // if set, an envelope that the archive must reach
	// TrustExport lets Archive be an export. The caller vouches that nothing was dispatched after it.
	TrustExport bool
}

// ErrExport is the error for restoring from an export without [Sources.TrustExport].
var ErrExport = errors.New("the archive is an export, which knows nothing of later dispatches, so they could be repeated")

// Restored says how far a store was rolled forward.
type Restored struct {
	From int64 `json:"from"` // the backup's last record
	To   int64 `json:"to"`
}

// Restore makes a store in a new or empty folder from a backup, rolled forward through an archive
// that it audits first. Every intent is archived before its effect, so with the lost store's own
// archive no effect is repeated. The lost store must never run again.
func Restore(ctx context.Context, from Sources, dir string) (Restored, error) {
	var restored Restored
	err := durable.Folder(dir, func() error {
		partial := filepath.Join(dir, "restoring.db")
		if err := copyFile(filepath.Join(from.Backup, backupFile), partial); err != nil {
			return err
		}
		if err := copySecrets(from.Backup, dir); err != nil {
			return err
		}
		db, err := logdb.Open(partial)
		if err != nil {
			return fmt.Errorf("opening the backup: %w", err)
		}
		err = db.Writer.Transact(func() (err error) {
			restored, err = rollForward(ctx, db, from, dir)
			return err
		})
		if err := errors.Join(err, db.Close()); err != nil {
			return err
		}
		if err := os.Rename(partial, filepath.Join(dir, store.DatabaseFile)); err != nil {
			return err
		}
		s, err := consumer.Open(dir)
		if err != nil {
			return err
		}
		_, err = Publish(ctx, s)
		return errors.Join(err, s.Close())
	})
	if fault, ok := errors.AsType[*rebuild.Fault](err); ok {
		err = (*Fault)(fault)
	}
	return restored, err
}

func rollForward(ctx context.Context, db *logdb.DB, from Sources, dir string) (Restored, error) {
	root, rootErr := wire.ParsePublicKey(db.Root)
	key, keyErr := wire.ReadPublicKey(filepath.Join(dir, store.PublicKeyFile))
	start, headErr := db.Writer.Head()
	if err := errors.Join(rootErr, keyErr, headErr); err != nil {
		return Restored{}, err
	}
	a, err := newAuditor(Pins{root, key, from.Checkpoint}, dir)
	if err != nil {
		return Restored{}, err
	}
	defer a.Close()
	a.Each = func(entry storage.Entry, body wire.Body) error {
		if err := a.passed(entry, body); err != nil {
			return err
		}
		if entry.Sequence == start.Sequence && entry.Chain != start.Chain {
			return fmt.Errorf("%w: the archive and the backup differ at or before record %d", consumer.ErrRolledBack, start.Sequence)
		}
		if entry.Sequence <= start.Sequence {
			return nil
		}
		return db.Writer.Append([]storage.Entry{entry})
	}
	if err := readWholeLines(ctx, a, from.Archive); err != nil {
		return Restored{}, err
	}
	if a.Head().Sequence < start.Sequence {
		return Restored{}, fmt.Errorf("%w: the archive ends at record %d and the backup at %d, so it is not the latest",
			consumer.ErrRolledBack, a.Head().Sequence, start.Sequence)
	}
	if a.Trailer() != nil && !from.TrustExport {
		return Restored{}, ErrExport
	}
	// Publication may have been cut between a message and the events committed with it.
	return Restored{start.Sequence, a.Machine().Head().Sequence}, db.Writer.Append(a.Due())
}

// readWholeLines leaves out a last line that publication did not finish.
func readWholeLines(ctx context.Context, a *auditor, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	whole, err := archivefile.WholeLines(file, size)
	if err != nil {
		return err
	}
	tail, err := io.ReadAll(io.NewSectionReader(file, whole, archivefile.MaxLine))
	if err != nil {
		return err
	}
	if !json.Valid(tail) { // a whole record may only have lost its line feed
		size = whole
	}
	return a.read(ctx, io.NewSectionReader(file, 0, size))
}
