package archive

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/internal/archivefile"
	"github.com/tac/tac/impl/internal/folder"
	"github.com/tac/tac/impl/internal/store"
	"github.com/tac/tac/impl/recovery"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/impl/wire"
)

// Sources is what a store is recovered from, apart from what its own folder has.
type Sources struct {
	Backup  string   // a folder that Backup wrote
	Archive string   // the lost store's own archive
	Others  []string // the archives of other nodes, and folders that segments were pruned to
	// Checkpoint, if set, is an envelope that the log must reach.
	Checkpoint []byte
	// Root is needed only by a [Mend] of a store whose database does not open, and that is given no Backup.
	Root *wire.PublicKey

	// TrustExport lets an archive be an export. The caller vouches that nothing was dispatched after it.
	TrustExport bool
	// Link has a restored store go on publishing to Archive, through a symbolic link. That is done in any case
	// if Archive is a link itself, or is the file that the store linked to when it was backed up.
	Link bool
	// Repair allows what [ErrOwnRecord] would refuse: records that do not go on from the log are submitted again, or
	// given up. The caller vouches that nobody has rewritten the archive.
	Repair bool
	// AcceptLoss allows what [ErrLoss] would refuse, such as a Backup alone. Every slot that could be claimed becomes
	// indeterminate, every unfinished episode is closed, and claims are withheld.
	AcceptLoss bool
	// DryRun changes nothing, and returns what would be done.
	DryRun bool
}

// The errors of a recovery to branch on, with errors.Is. Nothing has changed after any of them.
var (
	// ErrExport is for an export without [Sources.TrustExport].
	ErrExport = errors.New("the archive is an export, which knows nothing of later dispatches, so they could be repeated")
	// ErrOwnRecord is for a bad record or a fork, such as a damaged database can write, without [Sources.Repair].
	ErrOwnRecord = errors.New("the copies have a bad record, or have gone different ways")
	// ErrLoss is for copies that may lack an intent which has run, without [Sources.AcceptLoss].
	ErrLoss = errors.New("an effect could be repeated")
	// ErrNoRoot is for a store that needs [Sources.Root].
	ErrNoRoot = errors.New("the root's public key is needed")
)

// Restored says what a recovery has done.
type Restored struct {
	From int64 `json:"from"` // the last record of the backup, or of the database
	To   int64 `json:"to"`
	// Plan says in lines of text where each record comes from.
	Plan string `json:"plan"`
	// Linked is the file that a restored store's archive links to. If it is empty, the store has an archive of its
	// own, and the one that it came from must never be restored from again.
	Linked string `json:"linked,omitempty"`
	// Unfinished is how many bytes at the archive's end were left out, as a crash leaves them of a line.
	Unfinished int64 `json:"unfinished,omitempty"`
	// Withheld says why the store gives out no claim until [consumer.Store.Release], or is empty.
	Withheld string `json:"withheld,omitempty"`
	// Repaired is never nil after a recovery that succeeds.
	Repaired *Repaired `json:"repaired,omitempty"`
}

// Repaired says what has become of the records and files that did not fit.
type Repaired struct {
	// Records is the last record that the copies gave between them.
	Records int64 `json:"records"`
	// Resubmitted counts the other records that were taken again. Refused names each of those that were not, with the reason.
	Resubmitted int      `json:"resubmitted"`
	Refused     []string `json:"refused"`
	// DatabaseRead is false if the database was lost, or its end could not be read. Messages that give authority may
	// then be missing, if they were not yet published.
	DatabaseRead bool `json:"database_read"`
	// Kept holds the paths of the files that were replaced, and of the list of all refused records.
	Kept []string `json:"kept"`
}

// Restore makes a store in a new or empty folder, with a backup's keys and the records that the backup and the archives
// hold between them. The lost store must never run again. A restore that is cut short can be run again.
func Restore(ctx context.Context, from Sources, dir string) (Restored, error) {
	r, err := newRecoverer(ctx, from, dir, from.Backup)
	if err != nil {
		return Restored{}, err
	}
	defer r.close()
	former, err := os.ReadFile(filepath.Join(from.Backup, linkFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Restored{}, err
	}
	// The archive that the store linked to may since have been retired, so it counts only beside one that is named.
	own := filepath.Join(from.Backup, "none") // No backup has this file.
	if from.Archive != "" {
		own = cmp.Or(string(former), own)
	}
	if err := inTurn(r.addArchives, func() error { return r.addOwnArchive(own) }, r.addBackup, r.decide); err != nil {
		return Restored{}, err
	}
	if r.export && from.Link {
		return Restored{}, errors.New("an export cannot be a store's archive, so it cannot be linked to")
	}
	if source := folder.RealPath(from.Archive); !r.export && from.Archive != "" && (from.Link || isLink(from.Archive) || source == own) {
		r.Linked = source
	}
	return r.conclude(r.installInFolder)
}

// Mend recovers the store in dir from its own database and archive, and from any other sources. Nobody may have a
// store on SQLite open. The database of a node is only added to, or made again if it is lost, and the caller vouches that
// no node has a longer archive than those given. A recovery that is cut short can be run again.
func Mend(ctx context.Context, from Sources, dir string) (Restored, error) {
	r, err := newRecoverer(ctx, from, dir, dir)
	if err != nil {
		return Restored{}, err
	}
	defer r.close()
	if folder.IsNode(dir) {
		return r.mendNode()
	}
	lock, err := folder.Own(dir)
	if err != nil {
		return Restored{}, err
	}
	defer lock.Close()
	if err := inTurn(r.addStoreArchive, r.addArchives, r.addDatabase, r.addBackup, r.decide); err != nil {
		return Restored{}, err
	}
	return r.conclude(r.installInPlace)
}

// inTurn calls the steps until one fails.
func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// recoverer is one recovery: it surveys the sources, rehearses the plan, and installs it.
type recoverer struct {
	rehearsal
	Restored
	from   Sources
	dir    string
	suffix string // of the files that it sets aside

	open     []io.Closer
	segments map[string]map[int]archivefile.Segment // by the real path of each archive that it has read
	export   bool                                   // one of the given archives is an export
	doubt    error                                  // says why a server may lack commits
	unopened error                                  // says why there is no database
}

// newRecoverer takes the consumer's key from the folder keys.
func newRecoverer(ctx context.Context, from Sources, dir, keys string) (*recoverer, error) {
	key, err := wire.ReadPublicKey(filepath.Join(keys, folder.PublicKey))
	r := &recoverer{from: from, dir: dir, suffix: "damaged-" + rand.Text()[:8], segments: map[string]map[int]archivefile.Segment{}}
	r.survey, r.identity.Root, r.Repaired = newSurvey(ctx, key), from.Root, new(Repaired)
	if from.AcceptLoss {
		r.consent = recovery.AcceptLoss
	} else if from.Repair {
		r.consent = recovery.Repair
	}
	return r, err
}

// close closes what was opened for reading.
func (r *recoverer) close() {
	for _, file := range r.open {
		_ = file.Close() // Nothing was written to it.
	}
}

func (r *recoverer) path(name string) string { return filepath.Join(r.dir, name) }

// addArchives adds the archives that the caller has named, each of which must exist.
func (r *recoverer) addArchives() error {
	for _, path := range slices.DeleteFunc(append([]string{r.from.Archive}, r.from.Others...), func(path string) bool { return path == "" }) {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		export := false
		if info.IsDir() {
			_, err = r.addSegments(pruneFolder{storage.ArchiveFile(path)})
		} else {
			export, err = r.addArchive(path)
		}
		if err != nil {
			return err
		}
		if r.export = r.export || export; export && !r.from.TrustExport && !r.from.AcceptLoss {
			return ErrExport
		}
	}
	return nil
}

// addStoreArchive adds the archive in the store's folder.
func (r *recoverer) addStoreArchive() error { return r.addOwnArchive(r.path(folder.Archive)) }

// addOwnArchive adds what is left of the archive to which the store has published.
func (r *recoverer) addOwnArchive(path string) error {
	_, err := r.addArchive(path)
	return err
}

// addArchive adds an archive's file, unless that is lost, and its segments. If claims were withheld there, they stay so.
func (r *recoverer) addArchive(path string) (export bool, err error) {
	archive, target := storage.ArchiveFile(path), folder.RealPath(path)
	if r.segments[target] != nil {
		return false, nil
	}
	if file, err := archive.Open(); err == nil {
		r.open = append(r.open, file)
		var unfinished int64
		if unfinished, export, err = r.addFile(path, file, r.from.TrustExport); err != nil {
			return false, err
		}
		r.Unfinished += unfinished
	} else if !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	r.segments[target], err = r.addSegments(archive)
	return export, cmp.Or(err, r.inherit(path))
}

func (r *recoverer) inherit(archive string) error {
	reason, err := folder.ReadNote(archive, folder.Withheld)
	r.Withheld = folder.MergeLines(r.Withheld, reason)
	return err
}

// addDatabase adds the store's SQLite file. Of one that does not open, it adds the rows that can still be read.
func (r *recoverer) addDatabase() error {
	source := recovery.Source{Name: r.path(folder.Database), Role: recovery.Database}
	log, err := sqlitelog.Open(source.Name)
	if errors.Is(err, storage.ErrNewer) {
		return err
	}
	if r.unopened = err; log == nil {
		return r.add(source, r.readAround(peek(source.Name), archivefile.Start))
	}
	r.open, r.identity.Root = append(r.open, log), cmp.Or(r.identity.Root, log.Identity().Root)
	head, err := log.Head(r.ctx)
	source.Current = err == nil
	r.From, r.Repaired.DatabaseRead = head.Sequence, source.Current
	return r.add(source, r.readAround(log.Records, head))
}

// addBackup adds the backup, if there is one, with its last record as a floor.
func (r *recoverer) addBackup() error {
	if r.from.Backup == "" {
		return nil
	}
	path := filepath.Join(r.from.Backup, backupFile)
	identity, head, err := sqlitelog.Peek(path)
	if err != nil {
		return fmt.Errorf("opening the backup: %w", err)
	}
	r.From, r.identity.Root = cmp.Or(r.From, head.Sequence), cmp.Or(r.identity.Root, identity.Root)
	r.addFloor("the backup", head)
	return cmp.Or(r.add(recovery.Source{Name: "the backup"}, r.readAround(peek(path), head)), r.inherit(filepath.Join(r.from.Backup, folder.Archive)))
}

// decide finds the plan, or says why there is none.
func (r *recoverer) decide() error {
	if r.identity.Root == nil {
		return fmt.Errorf("%w, since the database does not open: %w", ErrNoRoot, r.unopened)
	}
	if r.from.Checkpoint != nil {
		_, head, err := store.ReadCheckpoint(r.from.Checkpoint, r.consumer)
		if err != nil {
			return err
		}
		r.addFloor("the checkpoint", head)
	}
	err := r.rehearse()
	refusal, refused := errors.AsType[*recovery.Refusal](err)
	if !refused {
		return err
	}
	switch err = errors.Join(err, r.fault); refusal.Cause {
	case recovery.NoGenesis:
		return fmt.Errorf("the copies are %w, or %w: %w", storage.ErrDamaged, ErrNoRoot, err)
	case recovery.Missing:
		return fmt.Errorf("the copies are %w, and %w: %w", storage.ErrDamaged, ErrLoss, err)
	case recovery.Stale:
		return fmt.Errorf("%w, and %w: %w", consumer.ErrRolledBack, ErrLoss, err)
	case recovery.NeedsRepair:
		return fmt.Errorf("%w: %w", ErrOwnRecord, err)
	}
	return err
}

// conclude reports the plan and, unless this is a dry run, installs it.
func (r *recoverer) conclude(install func() error) (Restored, error) {
	r.To, r.Plan, r.Withheld = r.end.Sequence, r.describe(), folder.MergeLines(r.Withheld, r.withheld())
	r.Repaired.Records, r.Repaired.Resubmitted, r.Repaired.Refused = r.plan.Last, r.redone, r.refused()
	if !r.from.DryRun {
		if err := install(); err != nil {
			return Restored{}, err
		}
	}
	return r.Restored, nil
}
