package archive

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// salvage submits again the messages, closures and successes that the new log lacks, and that the database has or, after
// a bad record of the store's own, the archive.
func (r *repair) salvage(ctx context.Context, a *auditor, tx storage.Tx, own bool) (err error) {
	seen := map[wire.Chain]bool{}
	var previous storage.Head
	again := func(record wire.Record) {
		intact := follows(previous, record)
		previous = headOf(record)
		held, heldErr := tx.Holds(headOf(record))
		if err = cmp.Or(err, heldErr); err != nil || held || seen[record.Chain] || !redoable(record) {
			return
		}
		seen[record.Chain] = true
		if intact && !own {
			if err = a.demandIntent(record); err != nil {
				return
			}
		}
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

// demandIntent refuses a success whose intent the log lacks. The archive must have had that intent before the effect
// ran, so it has lost its end, and the effect could run again.
func (a *auditor) demandIntent(record wire.Record) error {
	message, err := record.Parse()
	if err != nil {
		return err
	}
	result, ok := message.Body.(*wire.Result)
	if !ok {
		return nil
	}
	slot := wire.Slot{Episode: result.Episode, Visit: result.Visit, Role: result.Role}
	if intended, err := a.Machine().Intended(slot); err != nil || intended {
		return err
	}
	return fmt.Errorf("both copies are %w: the effect of %q has run, and neither has the records that lead to it", storage.ErrDamaged, slot)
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
