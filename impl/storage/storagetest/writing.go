package storagetest

import (
	"errors"
	"fmt"
	"time"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// abandoned ends transactions with an error and with a panic, and then uses the same handle again.
func abandoned(t *trial) error {
	entries := []storage.Entry{t.next(wire.KindPlan, "e", 0), t.next(wire.KindRequest, "e", 0)}
	stop := errors.New("stop")
	failed := t.writer.Update(func(tx storage.Tx) error {
		if err := tx.Append(entries...); err != nil {
			return err
		}
		return stop
	})
	panicked := func() (err error) {
		defer func() {
			if cause, ok := recover().(error); ok {
				err = cause
			}
		}()
		return t.writer.Update(func(tx storage.Tx) error {
			if err := tx.Append(entries...); err != nil {
				return err
			}
			panic(stop)
		})
	}()
	viewed := t.writer.View(func(storage.Snapshot) error { return stop })
	return errors.Join(
		failsWith(failed, stop, "an update"), failsWith(panicked, stop, "an update"), failsWith(viewed, stop, "a view"),
		t.endsAt(0), t.commit(entries...), t.endsAt(2),
	)
}

func repeats(t *trial) error {
	if err := t.commit(t.next(wire.KindPlan, "e", 0), t.next(wire.KindRequest, "e", 1), t.next(wire.KindPlan, "f", 0)); err != nil {
		return err
	}
	next := t.next(wire.KindRequest, "e", 2)
	sequence, foreignSequence, slot, episode := next, next, next, next
	sequence.Sequence, foreignSequence.Sequence, slot.Index, episode.Stream = 2, 3, 1, next.Sequence
	intent := sequence
	intent.Kind = wire.KindIntent
	for _, e := range []storage.Entry{sequence, foreignSequence, slot, episode, intent} {
		if t.commit(e) == nil {
			return fmt.Errorf("%w: it takes record %d of stream %d with index %d again", ErrBreach, e.Sequence, e.Stream, e.Index)
		}
	}
	return errors.Join(t.endsAt(3), t.commit(next), t.endsAt(4))
}

// isolation reads through one handle while the other writes.
func isolation(t *trial) error {
	first, second := t.next(wire.KindPlan, "e", 0), t.next(wire.KindRequest, "e", 0)
	err := t.writer.Update(func(tx storage.Tx) error {
		return errors.Join(
			tx.Append(first),
			got(tx.Head()).is(t.head(1), "the head of an update"),
			loaded(tx.History("e", 0)).is(t.these(1), "the episode that an update has begun"),
			got(t.writer.Head(t.ctx)).is(t.head(0), "the committed head during an update"),
			t.reader.View(func(s storage.Snapshot) error { return got(s.Head()).is(t.head(0), "a view during an update") }),
		)
	})
	return errors.Join(err, t.reader.View(func(s storage.Snapshot) error {
		return errors.Join(
			got(s.Head()).is(t.head(1), "a view"), t.commit(second), got(s.Head()).is(t.head(1), "a view during a commit"),
		)
	}), t.endsAt(2))
}

// turns starts an update while another is under way. It must wait, and then see the first one's entry.
func turns(t *trial) error {
	first, second := t.next(wire.KindPlan, "e", 0), t.next(wire.KindRequest, "e", 0)
	ended := make(chan error, 1)
	started := false
	err := t.writer.Update(func(tx storage.Tx) error {
		started = true
		go func() {
			ended <- t.reader.Update(func(tx storage.Tx) error {
				return errors.Join(got(tx.Head()).is(t.head(1), "the head after waiting"), tx.Append(second))
			})
		}()
		time.Sleep(5 * time.Millisecond) // A log that lets the other update in shows it by now. A sound one passes anyhow.
		return tx.Append(first)
	})
	if started {
		err = errors.Join(err, <-ended)
	}
	return errors.Join(err, t.endsAt(2))
}

// upkeep prunes a log twice, if it can be pruned. Everything but its old records must read as before.
func upkeep(t *trial) error {
	for _, episode := range []string{"s#0", "open", "kept"} {
		t.next(wire.KindBinding, episode, 0)
		t.next(wire.KindTakeover, episode, 0)
		t.next(wire.KindRequest, episode, 0)
		t.next(wire.KindRequest, episode, 1)
	}
	t.next(wire.KindIntent, "open", 0)
	t.next(wire.KindGrants, "", 0)
	t.next(wire.KindRequest, "s#0", 2)
	t.next(wire.KindClosure, "s#0", 0)
	if err := t.commit(t.entries[1:]...); err != nil {
		return err
	}
	log, able := t.writer.(storage.Upkeep)
	tallies, err := t.reader.Episodes(t.ctx, "", 9)
	if !able || err != nil {
		return err
	}
	for _, first := range []int{15, 16} {
		if err := log.Prune(t.ctx, int64(first), []string{"open", "s#0"}); err != nil {
			return err
		}
		if err := errors.Join(
			log.Verify(t.ctx), t.endsAt(16), t.yields(int64(first-1), 99, first, 16),
			t.yields(4, 14, 5, 14), failsWith(t.yields(3, 99, 0, 0), storage.ErrPruned, "reading a pruned record"),
			failsWith(t.yields(0, 1, 0, 0), storage.ErrPruned, "reading the first pruned record"),
			got(t.reader.Episodes(t.ctx, "", 9)).is(tallies, "the episodes"),
			got(t.reader.SeriesLength(t.ctx, "s")).is(1, "the length of a pruned series"),
			got(t.reader.Unsettled(t.ctx)).is([]wire.Record{t.entries[7].Record()}, "what is unsettled"),
			t.reader.View(func(s storage.Snapshot) error {
				_, pruned := s.Holds(t.head(first - 12))
				return errors.Join(
					failsWith(pruned, storage.ErrPruned, "holding a dropped record"),
					got(s.Holds(t.head(9))).is(true, "holding an old record that was kept"),
					got(s.Holds(storage.Head{Sequence: int64(first)})).is(false, "holding another chain value"),
					loaded(s.History("s#0", 0)).is(t.these(1, 2, 3, 4, 15, 16), "a pruned episode"),
					loaded(s.History("s#0", 3)).is(t.these(4, 15, 16), "the end of a pruned episode"),
					loaded(s.Provisioning(0)).is(t.these(14), "the provisioning"),
				)
			}),
		); err != nil {
			return err
		}
	}
	intent := t.next(wire.KindIntent, "s#0", 1)
	return errors.Join(t.commit(intent),
		got(t.reader.Unsettled(t.ctx)).is([]wire.Record{t.entries[7].Record(), intent.Record()}, "what is unsettled and pruned"))
}
