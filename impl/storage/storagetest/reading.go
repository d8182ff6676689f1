package storagetest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

func genesis(t *trial) error {
	identity := t.reader.Identity()
	return errors.Join(
		got(identity.Audience, nil).is(t.identity.Audience, "the audience"),
		got(identity.Root.Digest(), nil).is(t.identity.Root.Digest(), "the root"),
		t.endsAt(0), t.yields(-1, 5, 0, 0),
	)
}

// yields demands that the records above after and up to last are those from first to end.
func (t *trial) yields(after, last int64, first, end int) error {
	var found, want []wire.Record
	err := t.reader.Records(t.ctx, after, last, func(r wire.Record) error {
		found = append(found, r)
		return nil
	})
	for _, e := range t.entries[first : end+1] {
		want = append(want, e.Record())
	}
	return got(found, err).is(want, fmt.Sprintf("the records above %d and up to %d", after, last))
}

func records(t *trial) error {
	entries := []storage.Entry{t.next(wire.KindGrants, "", 0), t.next(wire.KindPlan, "e", 0), t.next(wire.KindRequest, "e", 0)}
	entries[2].Payload = slices.Clone(entries[2].Payload)
	if err := t.commit(entries...); err != nil {
		return err
	}
	clear(entries[2].Payload) // A payload stays its caller's, and a record is its reader's.
	if err := t.reader.Records(t.ctx, 0, 3, func(r wire.Record) error {
		clear(r.Payload)
		clear(r.Data)
		return nil
	}); err != nil {
		return err
	}
	stop, calls := errors.New("stop"), 0
	stopped := t.reader.Records(t.ctx, 0, 3, func(wire.Record) error {
		calls++
		return stop
	})
	ctx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	cancelled := t.reader.Records(ctx, 0, 3, func(wire.Record) error {
		calls++
		cancel()
		return t.endsAt(3)
	})
	return errors.Join(
		t.yields(-7, 9, 0, 3), t.yields(0, 2, 1, 2), t.yields(2, 3, 3, 3), t.yields(3, 9, 4, 3), t.yields(2, 1, 4, 3),
		failsWith(stopped, stop, "reading records"), failsWith(cancelled, context.Canceled, "reading records"),
		got(calls, nil).is(2, "the number of calls before two stops"),
	)
}

// manyRecords reads more than a log is likely to fetch at once.
func manyRecords(t *trial) error {
	for range 1024 {
		t.next(wire.KindGrants, "", 0)
	}
	if err := t.commit(t.entries[1:]...); err != nil {
		return err
	}
	return errors.Join(t.yields(-1, 2000, 0, 1024), t.yields(0, 1024, 1, 1024))
}

// loaded keeps the fields that a snapshot must give.
func loaded(entries []storage.Entry, err error) answer[[]storage.Entry] {
	var kept []storage.Entry
	for _, e := range entries {
		kept = append(kept, storage.Entry{Sequence: e.Sequence, Kind: e.Kind, Index: e.Index, Note: e.Note, Body: e.Body})
	}
	return got(kept, err)
}

// these returns the entries with the given numbers, as a snapshot must give them.
func (t *trial) these(sequences ...int) (entries []storage.Entry) {
	for _, n := range sequences {
		entries = append(entries, t.entries[n])
	}
	return loaded(entries, nil).value
}

func history(t *trial) error {
	if err := t.commit(
		t.next(wire.KindGrants, "", 0), t.next(wire.KindPlan, "e", 0), t.next(wire.KindPlan, "f", 0),
		t.next(wire.KindRequest, "e", 1), t.next(wire.KindRequest, "f", 1), t.next(wire.KindReceipt, "e", 1),
		t.next(wire.KindRequest, "e", 0),
	); err != nil {
		return err
	}
	return t.reader.View(func(s storage.Snapshot) error {
		return errors.Join(
			loaded(s.History("e", 0)).is(t.these(2, 4, 6, 7), "an episode"),
			loaded(s.History("e", 4)).is(t.these(6, 7), "the end of an episode"),
			loaded(s.History("g", 0)).is(nil, "an unknown episode"),
			loaded(s.History("", -1)).is(nil, "the episode without a name"),
			got(s.Holds(t.head(0))).is(true, "holding the first record"),
			got(s.Holds(t.head(7))).is(true, "holding the last record"),
			got(s.Holds(storage.Head{Sequence: 3, Chain: t.entries[4].Chain})).is(false, "holding another chain value"),
			got(s.Holds(storage.Head{Sequence: 8, Chain: t.entries[7].Chain})).is(false, "holding a later record"),
		)
	})
}

func provisioning(t *trial) error {
	if err := t.commit(
		t.next(wire.KindSeries, "", 0), t.next(wire.KindGrants, "", 0), t.next(wire.KindPlan, "e", 0),
		t.next(wire.KindGrants, "", 0), t.next(wire.KindSeries, "", 0),
	); err != nil {
		return err
	}
	all := t.these(1, 2, 4, 5)
	all[1].Body = nil
	return t.reader.View(func(s storage.Snapshot) error {
		return errors.Join(
			loaded(s.Provisioning(-1)).is(all, "the provisioning"),
			loaded(s.Provisioning(2)).is(t.these(4, 5), "the later provisioning"),
			loaded(s.Provisioning(5)).is(nil, "the provisioning after the end"),
		)
	})
}

func tallies(t *trial) error {
	t.next(wire.KindPlan, "z", 0)
	t.next(wire.KindGrants, "", 0)
	t.next(wire.KindPlan, "a", 0)
	t.next(wire.KindPlan, "m", 0)
	for i, kind := range []wire.Kind{
		wire.KindApplication, wire.KindClosure, wire.KindRequest, wire.KindReceipt, wire.KindIntent, wire.KindResult,
	} {
		for index := range int64(i + 2) {
			t.next(kind, "a", index)
		}
	}
	if err := t.commit(t.entries[1:]...); err != nil {
		return err
	}
	all := []storage.Tally{
		{Episode: "z"}, {Episode: "a", Applications: 2, Closures: 3, Requests: 4, Receipts: 5, Intents: 6, Results: 7}, {Episode: "m"},
	}
	return errors.Join(
		got(t.reader.Episodes(t.ctx, "", 9)).is(all, "the episodes"),
		got(t.reader.Episodes(t.ctx, "", 2)).is(all[:2], "the first two episodes"),
		got(t.reader.Episodes(t.ctx, "z", 1)).is(all[1:2], "the second episode"),
		got(t.reader.Episodes(t.ctx, "m", 9)).is(nil, "what follows the last episode"),
		got(t.reader.Episodes(t.ctx, "b", 9)).is(nil, "what follows an unknown episode"),
	)
}

func seriesLength(t *trial) error {
	for _, name := range []string{"s#9", "s#10", "s#2", "s#1#40", "ss#50"} {
		t.next(wire.KindBinding, name, 0)
		t.next(wire.KindTakeover, name, 0)
	}
	t.next(wire.KindPlan, "s#30", 0)
	if err := t.commit(t.entries[1:]...); err != nil {
		return err
	}
	return errors.Join(
		got(t.reader.SeriesLength(t.ctx, "s")).is(11, "the length of a series"),
		got(t.reader.SeriesLength(t.ctx, "s#1")).is(41, "the length of a series whose name has a number"),
		got(t.reader.SeriesLength(t.ctx, "t")).is(0, "the length of an unknown series"),
	)
}

func unsettled(t *trial) error {
	for _, episode := range []string{"e", "f"} {
		t.next(wire.KindPlan, episode, 0)
	}
	late, early, other := t.next(wire.KindRequest, "e", 3), t.next(wire.KindRequest, "e", 1), t.next(wire.KindRequest, "f", 2)
	t.next(wire.KindRequest, "e", 2)
	t.next(wire.KindRequest, "f", 1)
	t.next(wire.KindReceipt, "e", 1)
	t.next(wire.KindIntent, "e", 1)
	t.next(wire.KindIntent, "f", 2)
	t.next(wire.KindIntent, "e", 3)
	t.next(wire.KindIntent, "e", 2)
	t.next(wire.KindResult, "e", 2)
	t.next(wire.KindApplication, "e", 3)
	if err := t.commit(t.entries[1:]...); err != nil {
		return err
	}
	return got(t.reader.Unsettled(t.ctx)).is([]wire.Record{late.Record(), early.Record(), other.Record()}, "what is unsettled")
}
