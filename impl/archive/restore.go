package archive

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/internal/store"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/archivefile"
	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/recovery"
)

// Sources is what a store is recovered from, apart from what its own folder has.
type Sources struct {
	Backup  string   // a folder that Backup wrote
	Archive string   // the lost store's own archive, or its folder
	Others  []string // the archives of other nodes, and folders that segments were pruned to
	// Checkpoint, if set, is an envelope that the log must reach.
	Checkpoint []byte
	// Root is needed only if neither a database nor a backup opens.
	Root *wire.PublicKey

	// TrustExport lets an archive be an export. The caller vouches that nothing was dispatched after it.
	TrustExport bool
	// Link has a restored store go on publishing to Archive, through a symbolic link. That is done in any case for
	// an archive that is a link itself, or is the file that the store linked to when it was backed up.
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
	// Linked is the file that a restored store's archive links to. If it is empty, the store has an archive of its own.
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
// hold between them. Whatever store has published to those archives gives out no claim afterwards, and neither does one
// that is restored from an archive which this store has left behind. A restore that is cut short can be run again.
func Restore(ctx context.Context, from Sources, dir string) (Restored, error) {
	r, err := newRecoverer(ctx, from, dir, from.Backup)
	if err != nil {
		return Restored{}, err
	}
	defer r.close()
	killed, _ := os.ReadFile(r.path(numberFile)) // Without its number, a killed run counts as another restore.
	r.number = cmp.Or(string(killed), r.number)
	if err := inTurn(r.addArchives, r.addFormerArchive, r.addBackup, r.decide, r.chooseLink); err != nil {
		return Restored{}, err
	}
	return r.conclude(r.installInFolder)
}

// chooseLink finds the archive, if any, that the restored store goes on publishing to.
func (r *recoverer) chooseLink() error {
	for _, file := range r.files {
		switch target := folder.RealPath(file.path); {
		case file.export && r.from.Link:
			return errors.New("an export cannot be a store's archive, so it cannot be linked to")
		case !file.export && (r.from.Link || isLink(file.path) || target == r.former):
			r.Linked = target
			return nil
		}
	}
	return nil
}

// Mend recovers the store in dir from its own database and archive, and from any other sources. Nobody may have a
// store on SQLite open. The database of a node is only added to, or made again if it is lost. If it has lost records or has
// failed over, claims are withheld, since another node may have a longer archive. A recovery that is cut short can be run again.
// Claims are then withheld if it had already taken over another store's archive.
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
	if err := inTurn(r.addStoreArchive, r.addArchives, r.addFormerArchive, r.addDatabase, r.addBackup, r.decide); err != nil {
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
	number string // tells it from other recoveries
	suffix string // of the files that it sets aside

	open     []io.Closer
	segments map[string]map[int]archivefile.Segment // by the real path of each archive that it has read
	files    []sourceFile
	former   string // the archive that the backup's store linked to
	unopened error  // says why there is no database
	ofNode   bool   // one of the archives is a node's
	onServer bool
}

// newRecoverer takes the consumer's key from the folder keys.
func newRecoverer(ctx context.Context, from Sources, dir, keys string) (*recoverer, error) {
	key, err := wire.ReadPublicKey(filepath.Join(keys, folder.PublicKey))
	number := rand.Text()[:8]
	r := &recoverer{from: from, dir: dir, number: number, suffix: "damaged-" + number, segments: map[string]map[int]archivefile.Segment{}}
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
	for _, file := range slices.Backward(r.open) {
		_ = file.Close() // Nothing that lasts was written to it.
	}
}

// withhold adds lines to the reason for which the store will give out no claim.
func (r *recoverer) withhold(reason string) { r.Withheld = folder.MergeLines(r.Withheld, reason) }

func (r *recoverer) path(name string) string { return filepath.Join(r.dir, name) }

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
	if r.withhold(r.withheld()); r.ofNode && !r.onServer {
		r.withhold(ofOneNode)
	}
	r.To, r.Plan = r.end.Sequence, r.describe()
	r.Repaired.Records, r.Repaired.Resubmitted, r.Repaired.Refused = r.plan.Last, r.redone, r.refused()
	if !r.from.DryRun {
		if err := install(); err != nil {
			return Restored{}, err
		}
	}
	return r.Restored, nil
}
