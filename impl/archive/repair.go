package archive

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tac/tac/impl/internal/archivefile"
	"github.com/tac/tac/impl/internal/durable"
	"github.com/tac/tac/impl/internal/folder"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/impl/wire"
)

// Repaired says what [Repair] has done.
type Repaired struct {
	// Records is the last record that the two copies gave between them.
	Records int64 `json:"records"`
	// Resubmitted counts the later records that a damaged copy held and that were taken again. Refused names each
	// of those that were not, with the reason.
	Resubmitted int      `json:"resubmitted"`
	Refused     []string `json:"refused"`
	// DatabaseRead is false if the database was lost, or could not be read to its end. What it had acknowledged
	// and not yet published may then be missing.
	DatabaseRead bool `json:"database_read"`
	// Kept holds the paths under which the replaced files are now.
	Kept []string `json:"kept"`
}

// ErrNoRoot is wrapped by the error of a [Repair] that has to be given the root's public key.
var ErrNoRoot = errors.New("the root's public key is needed")

// Repair rebuilds the store in dir, which nobody may have open, from what is sound in its two copies. It audits
// the archive as far as that goes, and goes on with the records of the database. If both are damaged, an effect
// could be repeated, so the error wraps [storage.ErrDamaged] and nothing changes. The root's key is needed only
// if the database cannot give it, and may otherwise be nil.
func Repair(ctx context.Context, dir string, root *wire.PublicKey) (Repaired, error) {
	if folder.IsNode(dir) {
		return Repaired{}, errors.New("a store on PostgreSQL is mended otherwise: restore its database, or move a damaged archive aside")
	}
	key, err := wire.ReadPublicKey(filepath.Join(dir, folder.PublicKey))
	if err != nil {
		return Repaired{}, err
	}
	lock, err := folder.Own(dir)
	if err != nil {
		return Repaired{}, err
	}
	defer lock.Close()
	r := newRepair(Pins{Root: root, Consumer: key}, filepath.Join(dir, folder.Archive))
	database := filepath.Join(dir, folder.Database)
	rebuilt := database + ".repaired"
	if err := os.RemoveAll(rebuilt); err != nil { // A repair that was cut short may have left it.
		return Repaired{}, err
	}
	if err := r.rebuild(ctx, database, rebuilt); err != nil {
		return Repaired{}, err
	}
	// The old write-ahead log must be gone before the new database has its name.
	for _, path := range []string{database, database + "-wal", database + "-shm"} {
		if err := r.keep(path, os.Rename); err != nil {
			return Repaired{}, err
		}
	}
	if err := os.Rename(rebuilt, database); err != nil {
		return Repaired{}, err
	}
	return r.Repaired, durable.Sync(dir)
}

type repair struct {
	Repaired
	suffix  string
	pins    Pins
	archive storage.Archive

	database     storage.Log // nil if it does not open
	unopened     error       // says why
	offered      wire.Record // the last record that it has given
	archiveSound bool
}

func newRepair(pins Pins, archive string) *repair {
	return &repair{pins: pins, suffix: "-" + rand.Text()[:8], archive: storage.ArchiveFile(archive)}
}

// keep gives a file that is about to be replaced, if it exists, a name of its own.
func (r *repair) keep(path string, name func(old, kept string) error) error {
	kept := path + ".damaged" + r.suffix
	err := name(path, kept)
	if err == nil {
		r.Kept = append(r.Kept, kept)
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// rebuild makes a new database beside the old one, and then mends the archive. Whenever it is cut short, the
// copy that was sound still is. At its end the archive has every record, so the old database is no longer needed.
func (r *repair) rebuild(ctx context.Context, database, rebuilt string) error {
	if r.database, r.unopened = sqlitelog.Open(database); r.database != nil {
		defer r.database.Close()
		r.pins.Root = cmp.Or(r.pins.Root, r.database.Identity().Root)
	}
	switch {
	case errors.Is(r.unopened, storage.ErrNewer):
		return r.unopened
	case r.pins.Root == nil:
		return fmt.Errorf("%w, since the database does not open: %w", ErrNoRoot, r.unopened)
	}
	return r.locked(func(file storage.File) error {
		identity, err := r.identify(ctx)
		if err != nil {
			return err
		}
		err = sqlitelog.Create(rebuilt, identity, func(tx storage.Tx) error { return r.transcribe(ctx, tx) })
		if err != nil {
			return err
		}
		return r.mendArchive(ctx, file, rebuilt)
	})
}

// locked calls use under the archive's lock. An archive that is lost becomes an empty one.
func (r *repair) locked(use func(storage.File) error) error {
	file, err := r.archive.Lock()
	if err != nil {
		return err
	}
	return errors.Join(use(file), file.Close())
}

// mendArchive makes the archive hold the new database's records. It replaces the file unless that is sound and
// can be added to, which one that ends in a checkpoint or a blank line cannot.
func (r *repair) mendArchive(ctx context.Context, file storage.File, rebuilt string) (err error) {
	log, err := sqlitelog.Open(rebuilt)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	if r.archiveSound {
		if err := archivefile.PublishHeld(ctx, log, r.archive, file); !errors.Is(err, storage.ErrDamaged) {
			return err
		}
	}
	path, err := realPath(r.archive.Name())
	if err != nil {
		return err
	}
	if err := r.keep(path, os.Link); err != nil {
		return err
	}
	return archivefile.Rewrite(ctx, log, file)
}
