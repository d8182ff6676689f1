package archive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/internal/archivefile"
	"github.com/tac/tac/impl/internal/durable"
	"github.com/tac/tac/impl/internal/folder"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/impl/wire"
)

// Sources is what a store is restored from.
type Sources struct {
	Backup     string // a folder that Backup wrote
	Archive    string // the lost store's own archive
	Checkpoint []byte // if set, an envelope that the archive must reach
	// TrustExport lets Archive be an export. The caller vouches that nothing was dispatched after it.
	TrustExport bool
	// Link has the new store go on publishing to Archive, through a symbolic link. That is done in any case
	// if Archive is a link itself, or is the file that the store linked to when it was backed up.
	Link bool
	// Repair takes an archive that [ErrOwnRecord] would refuse. The log ends before the bad record, and the later
	// messages are submitted again. The caller vouches that nobody has rewritten the archive.
	Repair bool
}

// ErrExport is the error for restoring from an export without [Sources.TrustExport].
var ErrExport = errors.New("the archive is an export, which knows nothing of later dispatches, so they could be repeated")

// ErrOwnRecord is wrapped, with a *[Fault], by the error for restoring without [Sources.Repair] from an archive with a
// bad record that no effect has followed, such as a damaged database can write.
var ErrOwnRecord = errors.New("the archive has a bad record, which no effect has followed")

// Restored says how far a store was rolled forward.
type Restored struct {
	From int64 `json:"from"` // the last record of the backup, or of the database
	To   int64 `json:"to"`
	// Linked is the file that the new store's archive links to. If it is empty, the store has an archive of its
	// own, and the one that it came from must never be restored from again.
	Linked string `json:"linked,omitempty"`
	// Unfinished is how many bytes at the archive's end were left out, as a crash leaves them of a line.
	Unfinished int64 `json:"unfinished,omitempty"`
	// Repaired is set if the log had to end before a bad record.
	Repaired *Repaired `json:"repaired,omitempty"`
}

// Restore makes a store in a new or empty folder, with a backup's keys and the records of an archive that it
// audits. The archive must reach at least as far as the backup. Every intent is archived before its effect, so
// with the lost store's own archive no effect is repeated. The lost store must never run again.
func Restore(ctx context.Context, from Sources, dir string) (Restored, error) {
	r := restoration{Sources: from, dir: dir}
	if err := durable.Folder(dir, func() error { return r.run(ctx) }); err != nil {
		return Restored{}, err
	}
	return r.Restored, nil
}

type restoration struct {
	Sources
	Restored
	dir     string
	mending *repair
}

func (r *restoration) run(ctx context.Context) error {
	if err := copySecrets(r.Backup, r.dir); err != nil {
		return err
	}
	identity, start, err := sqlitelog.Peek(filepath.Join(r.Backup, backupFile))
	if err != nil {
		return fmt.Errorf("opening the backup: %w", err)
	}
	key, err := wire.ReadPublicKey(filepath.Join(r.dir, folder.PublicKey))
	if err != nil {
		return err
	}
	r.From, r.mending = start.Sequence, newRepair(Pins{identity.Root, key, r.Checkpoint}, r.Archive)
	database := filepath.Join(r.dir, folder.Database)
	if err := sqlitelog.Create(database, identity, func(tx storage.Tx) error { return r.transcribe(ctx, tx, start) }); err != nil {
		return err
	}
	if r.Repaired != nil && r.Linked != "" {
		return r.mending.locked(func(file storage.File) error { return r.mending.mendArchive(ctx, file, database) })
	}
	s, err := consumer.Open(r.dir)
	if err != nil {
		return err
	}
	_, err = Publish(ctx, s)
	return errors.Join(err, s.Close())
}

// transcribe fills the new database from the archive, which must go on from start.
func (r *restoration) transcribe(ctx context.Context, tx storage.Tx, start storage.Head) error {
	a := newAuditor(r.mending.pins, r.dir, auditSlots)
	defer a.Close()
	a.also(appendTo(tx))
	err := r.mending.fromArchive(ctx, a)
	// The backup and the checkpoint vouch for their records, so none of those may be given up.
	own := err != nil && a.Head().Sequence >= max(r.From, a.kept.Sequence) && a.atOwnRecord(r.Archive, func(wire.Record) bool { return true })
	switch {
	case own && !r.Repair:
		return fmt.Errorf("%w: %w", ErrOwnRecord, err)
	case !own && err != nil:
		return err
	}
	// Publication may have stopped before the events that the last message caused.
	if err := a.Finish(); err != nil {
		return err
	}
	r.To, r.Unfinished = a.Head().Sequence, a.unfinished
	if err := r.checkReach(tx, start); err != nil {
		return err
	}
	if !own {
		return r.placeArchive(r.To, a.Trailer() != nil)
	}
	r.Repaired, r.mending.Records = &r.mending.Repaired, r.To
	if err := r.mending.salvage(ctx, a, tx, own); err != nil {
		return err
	}
	r.To = a.Head().Sequence
	return r.placeArchive(lastRecord(r.Archive).Sequence, false)
}

// checkReach demands that the new log goes on from the backup's last record.
func (r *restoration) checkReach(tx storage.Tx, start storage.Head) error {
	if r.To < r.From {
		return fmt.Errorf("%w: the archive ends at record %d and the backup at %d, so it is not the latest",
			consumer.ErrRolledBack, r.To, r.From)
	}
	if err := archivefile.DemandSealed(storage.ArchiveFile(r.Archive), "the archive", r.To); err != nil {
		return err
	}
	held, err := tx.Holds(start)
	if err == nil && !held {
		return fmt.Errorf("%w: the archive and the backup differ at or before record %d", consumer.ErrRolledBack, r.From)
	}
	return err
}

// placeArchive links the new store to its archive, which ends with the record numbered end, if it should be. It comes
// before the database appears, so that no crash leaves a store which would publish elsewhere.
func (r *restoration) placeArchive(end int64, export bool) error {
	if export && !r.TrustExport {
		return ErrExport
	}
	if export && r.Link {
		return errors.New("an export cannot be a store's archive, so it cannot be linked to")
	}
	source, err := realPath(r.Archive)
	if err != nil {
		return err
	}
	former, err := os.ReadFile(filepath.Join(r.Backup, linkFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if last := lastRecord(string(former)); last.Sequence > end {
		return fmt.Errorf("%w: the archive ends at record %d, and the store's own, %s, at %d",
			consumer.ErrRolledBack, end, former, last.Sequence)
	}
	if export || !r.Link && !isLink(r.Archive) && source != string(former) {
		return nil
	}
	r.Linked = source
	return os.Symlink(source, filepath.Join(r.dir, folder.Archive))
}
