package archive

import (
	"bytes"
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

// identify reads the genesis record of either copy.
func (r *repair) identify(ctx context.Context) (storage.Identity, error) {
	identity := storage.Identity{Root: r.pins.Root}
	ctx, stopReading := context.WithCancel(ctx)
	defer stopReading()
	var causes error
	for _, read := range []func(context.Context, *auditor) error{r.fromArchive, r.fromSegments, r.fromDatabase} {
		a := newAuditor(r.pins, "", auditSlots)
		defer a.Close()
		a.Each = func(_ storage.Entry, body wire.Body) error {
			if genesis, ok := body.(*wire.Genesis); ok {
				identity.Audience, identity.Format = genesis.Audience, genesis.Format
			}
			stopReading()
			return errIdentified
		}
		if causes = errors.Join(causes, read(ctx, a)); errors.Is(causes, errIdentified) {
			return identity, nil
		}
	}
	return identity, fmt.Errorf("both copies are %w, or %w: %w", storage.ErrDamaged, ErrNoRoot, causes)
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
	var unwritten error
	a.also(func(entry storage.Entry) error {
		unwritten = cmp.Or(unwritten, appendTo(tx)(entry))
		return unwritten
	})
	archiveErr := r.fromArchive(ctx, a)
	archived := a.Head()
	segmentsErr := r.fromSegments(ctx, a)
	r.archiveSound = archiveErr == nil && a.Head() == archived // A file that its segments have left behind is stale.
	databaseErr := r.fromDatabase(ctx, a)
	own := !r.archiveSound && a.atOwnRecord(r.archive.Name(), func(bad wire.Record) bool { return sameRecord(bad, r.offered) })
	if err := cmp.Or(unwritten, ctx.Err(), a.Finish()); err != nil {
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
	return r.salvage(ctx, a, tx, own)
}

// salvage submits again the messages, closures and successes that the new log lacks, and that the database has or, after
// a bad record of the store's own, the archive.
func (r *repair) salvage(ctx context.Context, a *auditor, tx storage.Tx, own bool) (err error) {
	seen := map[wire.Chain]bool{}
	again := func(record wire.Record) {
		held, heldErr := tx.Holds(storage.Head{Sequence: record.Sequence, Chain: record.Chain})
		if err = cmp.Or(err, heldErr); err != nil || held || seen[record.Chain] || !redoable(record) {
			return
		}
		seen[record.Chain] = true
		var refusal string
		if refusal, err = a.Redo(record); refusal == "" {
			r.Resubmitted++
		} else {
			r.Refused = append(r.Refused, fmt.Sprintf("record %d, %s", record.Sequence, refusal))
		}
	}
	if own {
		legibleIn(r.archive.Name(), again)
	}
	if r.database != nil {
		r.DatabaseRead = eachKept(ctx, r.database, again) == nil
	}
	return cmp.Or(err, ctx.Err())
}

// eachKept calls each for the records that a log has not pruned.
func eachKept(ctx context.Context, log storage.Reader, each func(wire.Record)) error {
	for after := int64(0); ; after++ {
		if err := log.Records(ctx, after, toTheEnd, func(record wire.Record) error {
			after = record.Sequence
			each(record)
			return nil
		}); !errors.Is(err, storage.ErrPruned) {
			return err
		}
	}
}

// redoable leaves out the events that follow from messages, and intents, since no effect has followed one that a sound
// archive lacks. It leaves out a failure too, which may be that of such an intent.
func redoable(record wire.Record) bool {
	kind := wire.KindOf(record.Data)
	return kind.Prefix() != "" || kind == wire.KindClosure || bytes.HasPrefix(record.Data, []byte(`{"result":{"ending":"done"`))
}
