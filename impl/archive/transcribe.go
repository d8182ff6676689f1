package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/tac/tac/impl/internal/archivefile"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// toTheEnd is beyond the last record of any log.
const toTheEnd = 1 << 53

var errIdentified = errors.New("the genesis record is found")

// identify reads the genesis record of either copy. If both have one, it must be the same.
func (r *repair) identify(ctx context.Context) (storage.Identity, error) {
	archived, archiveErr := r.genesis(ctx, r.fromArchive, r.fromSegments)
	stored, databaseErr := r.genesis(ctx, r.fromDatabase)
	switch {
	case archiveErr != nil && databaseErr != nil:
		causes := errors.Join(archiveErr, databaseErr)
		return storage.Identity{}, fmt.Errorf("both copies are %w, or %w: %w", storage.ErrDamaged, ErrNoRoot, causes)
	case archiveErr != nil:
		return stored, nil //nolint:nilerr // the archive is the copy to be mended
	case databaseErr == nil && archived != stored:
		return storage.Identity{}, fmt.Errorf("%s is the archive of another store: its audience is %q", r.archive.Name(), archived.Audience)
	}
	return archived, nil
}

// genesis returns what the genesis record says, from the first of the sources that has a sound one.
func (r *repair) genesis(ctx context.Context, sources ...func(context.Context, *auditor) error) (storage.Identity, error) {
	identity := storage.Identity{Root: r.pins.Root}
	ctx, stopReading := context.WithCancel(ctx)
	defer stopReading()
	var causes error
	for _, read := range sources {
		a := newAuditor(r.pins, "", auditSlots) // It takes one record at most, and so opens no file.
		a.Each = func(_ storage.Entry, body wire.Body) error {
			genesis := body.(*wire.Genesis)
			identity.Audience, identity.Format = genesis.Audience, genesis.Format
			stopReading()
			return errIdentified
		}
		if causes = errors.Join(causes, read(ctx, a)); errors.Is(causes, errIdentified) {
			return identity, nil
		}
	}
	return identity, causes
}

func (r *repair) fromArchive(ctx context.Context, a *auditor) error {
	return a.readArchive(ctx, r.archive)
}

// fromSegments reads on in the segments, whatever the archive's file says of them.
func (r *repair) fromSegments(ctx context.Context, a *auditor) error {
	segments, err := archivefile.Segments(r.archive)
	for _, segment := range segments {
		if stopped := ctx.Err(); stopped != nil {
			return errors.Join(err, stopped)
		}
		err = errors.Join(err, segment.Read(r.archive, func(lines io.Reader) (err error) {
			if segment.Last > a.Head().Sequence {
				legible(lines, func(record wire.Record) { err = cmp.Or(err, a.Take(record)) })
			}
			return err
		}))
	}
	return err
}

func (r *repair) fromDatabase(ctx context.Context, a *auditor) error {
	if r.database == nil {
		return r.unopened
	}
	return r.database.Records(ctx, a.Head().Sequence, toTheEnd, func(record wire.Record) error {
		r.offered = record
		return a.Take(record)
	})
}

// transcribe fills the new database from each source in turn, as far as that is sound.
func (r *repair) transcribe(ctx context.Context, tx storage.Tx) error {
	a := newAuditor(r.pins, filepath.Dir(r.archive.Name()), auditSlots)
	defer a.Close()
	a.also(appendTo(tx))
	archiveErr := r.fromArchive(ctx, a)
	archived := a.Head()
	segmentsErr := r.fromSegments(ctx, a)
	r.archiveSound = archiveErr == nil && a.Head() == archived // A file that its segments have left behind is stale.
	databaseErr := r.fromDatabase(ctx, a)
	if databaseErr == nil { // One that ends before a segment is not whole, although it can be read.
		head, err := r.database.Head(ctx)
		databaseErr = cmp.Or(err, archivefile.DemandSealed(r.archive, "the database", head.Sequence))
	}
	own := !r.archiveSound && a.atOwnRecord(r.archive.Name(), func(bad wire.Record) bool { return sameRecord(bad, r.offered) })
	if err := cmp.Or(ctx.Err(), a.Finish()); err != nil {
		return err
	}
	r.Records = a.Head().Sequence
	if (!r.archiveSound || errors.Is(databaseErr, storage.ErrPruned)) && !own {
		last := lastRecord(r.archive.Name())
		held, err := last == archivefile.Start, error(nil)
		if !held {
			held, err = tx.Holds(last)
		}
		if err := cmp.Or(err, databaseErr); err != nil || !held {
			causes := errors.Join(archiveErr, segmentsErr, err)
			return fmt.Errorf("both copies are %w, and the database does not make up for the archive: %w", storage.ErrDamaged, causes)
		}
	}
	if err := archivefile.DemandSealed(r.archive, "what can be read of the log", r.Records); errors.Is(err, storage.ErrRolledBack) {
		return fmt.Errorf("both copies are %w: %w", storage.ErrDamaged, errors.Join(err, segmentsErr))
	} else if err != nil {
		return err
	}
	return r.salvage(ctx, a, tx, own)
}
