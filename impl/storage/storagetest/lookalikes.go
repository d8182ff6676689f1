package storagetest

import (
	"errors"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// lookalikes gives episodes and series names that a pattern, a collation or a conversion would confuse.
func lookalikes(t *trial) (err error) {
	names := []string{"ab", "a", "A", "a ", " a", "a_", "a%", "a*", "a?", `a\`, "a'", `a"`, "[a]", "a.", "a#", "1", "01", "1.0"}
	var tallies []storage.Tally
	for i, name := range names {
		episode := wire.EpisodeName(name, int64(i))
		t.next(wire.KindPlan, name, 0)
		t.next(wire.KindTakeover, episode, 0)
		tallies = append(tallies, storage.Tally{Episode: name}, storage.Tally{Episode: episode})
	}
	if err := t.commit(t.entries[1:]...); err != nil {
		return err
	}
	for i, name := range names {
		err = errors.Join(err,
			got(t.reader.SeriesLength(t.ctx, name)).is(int64(i+1), "the length of the series "+name),
			got(t.reader.Episodes(t.ctx, name, 99)).is(tallies[2*i+1:], "what follows the episode "+name),
			t.reader.View(func(s storage.Snapshot) error {
				return loaded(s.History(name, 0)).is(t.these(2*i+1), "the episode "+name)
			}))
	}
	return errors.Join(err, t.reader.View(func(s storage.Snapshot) error {
		altered := t.head(2)
		altered.Chain[len(altered.Chain)-1] ^= 1
		return got(s.Holds(altered)).is(false, "holding a chain value with another last byte")
	}))
}

// repetition has three or more of everything, settles one slot among its neighbours, and prunes in steps if the log can.
func repetition(t *trial) error {
	var open []wire.Record
	var provisioning []storage.Entry
	for _, episode := range []string{"e", "f", "g"} {
		provisioning = append(provisioning, t.these(int(t.next(wire.KindGrants, "", 0).Sequence), int(t.next(wire.KindSeries, "", 0).Sequence))...)
		t.next(wire.KindPlan, episode, 0)
		for slot := range int64(3) {
			request := t.next(wire.KindRequest, episode, slot)
			if t.next(wire.KindIntent, episode, slot); episode != "f" || slot != 1 {
				open = append(open, request.Record())
			}
		}
	}
	provisioning[0].Body, provisioning[2].Body = nil, nil
	t.next(wire.KindResult, "f", 1)
	first := len(t.entries)
	finished := []string{"x", "y", "z"}
	for slot := range int64(3) {
		for _, episode := range finished {
			t.next(wire.KindRequest, episode, 2-slot)
		}
	}
	last := int(t.next(wire.KindPlan, "last", 0).Sequence)
	if err := t.commit(t.entries[1:]...); err != nil {
		return err
	}
	unchanged := func() error {
		return errors.Join(
			got(t.reader.Unsettled(t.ctx)).is(open, "what is unsettled"),
			got(t.reader.Episodes(t.ctx, "g", 3)).is([]storage.Tally{{Episode: "x", Requests: 3}, {Episode: "y", Requests: 3}, {Episode: "z", Requests: 3}}, "the episodes"),
			t.reader.View(func(s storage.Snapshot) error {
				err := loaded(s.Provisioning(0)).is(provisioning, "the provisioning")
				for i, episode := range finished {
					err = errors.Join(err, loaded(s.History(episode, 0)).is(t.these(first+i, first+i+3, first+i+6), "the episode "+episode))
				}
				return err
			}))
	}
	err := unchanged()
	log, able := t.writer.(storage.Upkeep)
	if !able {
		return err
	}
	for _, below := range []int{first + 3, last, first} { // The last step must take nothing back.
		err = errors.Join(err, log.Prune(t.ctx, int64(below), []string{"x", "f", "y", "unknown", "z"}), log.Verify(t.ctx), unchanged())
	}
	for n := first; n < last; n++ {
		err = errors.Join(err, failsWith(t.yields(int64(n-1), int64(n), n, n), storage.ErrPruned, "reading a pruned record"))
	}
	return errors.Join(err, t.yields(-1, int64(first-1), 0, first-1))
}
