package archive

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/internal/archivefile"
	"github.com/tac/tac/internal/durable"
	"github.com/tac/tac/internal/folder"
)

// Every installation takes the same steps, in an order after any part of which it can be run again:
//
//  1. The list of refused records, and the reason to withhold claims, are written beside the archive. The later steps
//     remove the damage from which a second run could learn of them. A store on SQLite also takes the archives over.
//  2. The log is written: to a SQLite file that is not yet the store's, or to the server in one commit.
//  3. The archive is brought up to that log, or replaced in one step. From here on it has every record.
//  4. The new SQLite file takes the store's name.

// The names of a new SQLite file before step 4. A folder that has the second holds an unfinished restore.
const (
	repairedFile = folder.Database + ".repaired"
	restoredFile = folder.Database + ".restored"
)

// numberFile holds the number of the restore that made a store. A restore that is run again after a kill keeps its number.
const numberFile = "store.recovery"

// installInPlace replaces the SQLite file of the store.
func (r *recoverer) installInPlace() error {
	database := r.path(folder.Database)
	if err := inTurn(r.takeOver, r.writeNotes, r.writeDatabase); err != nil {
		return err
	}
	// The old write-ahead log must be gone before the new database has its name.
	return inTurn(
		func() error { return r.keep(database, os.Link) },
		func() error { return r.keep(database+"-wal", os.Rename) },
		func() error { return r.keep(database+"-shm", os.Rename) },
		func() error { return durable.Rename(r.path(repairedFile), database) },
	)
}

// installInFolder makes a new store. It starts again in a folder that holds an unfinished restore.
func (r *recoverer) installInFolder() error {
	return durable.Resumable(r.dir, restoredFile, func() error {
		if err := durable.Write(r.path(numberFile), []byte(r.number)); err != nil {
			return err
		}
		if err := copySecrets(r.from.Backup, r.dir); err != nil {
			return err
		}
		if r.Linked != "" {
			if err := os.Symlink(r.Linked, r.path(folder.Archive)); err != nil {
				return err
			}
		}
		return inTurn(r.writePolicy, r.takeOver, r.writeNotes, r.writeDatabase,
			func() error { return durable.Rename(r.path(repairedFile), r.path(restoredFile)) },
			func() error { return durable.Rename(r.path(restoredFile), r.path(folder.Database)) },
		)
	})
}

// writePolicy replaces a gateway's policy file if another policy has been signed since the backup.
func (r *recoverer) writePolicy() error {
	if !folder.Exists(r.path(folder.Policy)) || len(r.policy.Payload) == 0 || r.policy.Sequence <= r.From {
		return nil
	}
	return durable.Replace(r.path(folder.Policy), copyOf(bytes.NewReader(r.policy.Payload)))
}

// writeNotes is step 1. The record that the store is known to have published may be among those that are given up.
func (r *recoverer) writeNotes() error {
	archive, refused := r.path(folder.Archive), ""
	if len(r.Repaired.Refused) > 0 {
		refused = strings.Join(r.Repaired.Refused, "\n") + "\n"
	}
	err := folder.AddNote(archive, folder.Refused, refused)
	if !r.onServer { // A server keeps the reason for all of its nodes.
		err = cmp.Or(err, folder.AddNote(archive, folder.Withheld, r.Withheld))
	}
	if err == nil {
		err = folder.MarkPublished(r.dir, min(folder.LastPublished(r.dir), r.end.Sequence))
	}
	all, readErr := folder.ReadNote(archive, folder.Refused)
	if all != "" {
		r.Repaired.Kept = append(r.Repaired.Kept, archive+folder.Refused)
	}
	return cmp.Or(err, readErr)
}

// writeDatabase is steps 2 and 3 on SQLite.
func (r *recoverer) writeDatabase() error {
	path := r.path(repairedFile)
	if err := os.RemoveAll(path); err != nil { // A repair that was cut short may have left it.
		return err
	}
	if err := sqlitelog.Create(path, r.identity, func(tx storage.Tx) error { return r.replay(appendTo(tx)) }); err != nil {
		return err
	}
	log, err := sqlitelog.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(r.writeArchive(log), log.Close())
}

// writeArchive is step 3. It adds to an archive that passes its check against the log, and replaces any other.
func (r *recoverer) writeArchive(log storage.Reader) error {
	archive, target := storage.ArchiveFile(r.path(folder.Archive)), folder.RealPath(r.path(folder.Archive))
	publish := func() error {
		_, err := archivefile.NewPublisher(log, archive).Publish(r.ctx)
		return err
	}
	a := newAuditor(Pins{Root: r.identity.Root, Consumer: r.consumer}, r.dir, auditSlots)
	defer a.Close()
	err := a.compare(r.ctx, archive, log, !folder.IsNode(r.dir), func(storage.Entry) error { return nil })
	if err == nil {
		err = publish()
	}
	if !isDamage(err) {
		return err
	}
	if err := r.keep(target, os.Link); err != nil {
		return err
	}
	if err := archivefile.Rewrite(r.ctx, log, archive); err != nil {
		return err
	}
	// The file now has every record, and a segment that disagrees with it would pass for a sign of a rollback.
	for source, segment := range r.segments[target] {
		if slices.Contains(r.plan.Astray, source) || segment.Last > r.plan.Last {
			dir := target + storage.SegmentsSuffix
			aside := filepath.Join(dir, r.suffix+"-"+segment.Name)
			if err := durable.Rename(filepath.Join(dir, segment.Name), aside); err != nil {
				return err
			}
			r.Repaired.Kept = append(r.Repaired.Kept, aside)
		}
	}
	return nil
}

// isDamage reports whether an error is about what an archive holds, and not about reading it.
func isDamage(err error) bool {
	return slices.ContainsFunc([]error{storage.ErrDamaged, storage.ErrRolledBack, ErrEmpty, fs.ErrNotExist}, func(kind error) bool { return errors.Is(err, kind) })
}

// keep gives a file that is about to be replaced, if it exists, a name of its own.
func (r *recoverer) keep(path string, name func(old, kept string) error) error {
	kept := path + "." + r.suffix
	err := name(path, kept)
	if err == nil {
		r.Repaired.Kept = append(r.Repaired.Kept, kept)
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
