package storage

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tac/tac/impl/wire"
)

type memoryLog struct {
	identity  Identity
	writer    sync.Mutex // held during an update
	committed atomic.Pointer[entries]
}

// NewMemoryLog returns a log in memory that holds only its genesis entry. Any number of stores can use it at once, or one
// after the other, since closing it does nothing. It is meant for tests, and searches all its entries at each use.
func NewMemoryLog(identity Identity) Log {
	l := &memoryLog{identity: identity}
	l.committed.Store(&entries{identity.Genesis()})
	return l
}

func (l *memoryLog) Identity() Identity { return l.identity }

func (l *memoryLog) Close() error { return nil }

func (l *memoryLog) View(work func(Snapshot) error) error { return work(l.committed.Load()) }

func (l *memoryLog) Update(work func(Tx) error) error {
	l.writer.Lock()
	defer l.writer.Unlock()
	tx := &memoryTx{*l.committed.Load()}
	if err := work(tx); err != nil {
		return err
	}
	l.committed.Store(&tx.entries)
	return nil
}

func (l *memoryLog) Head(context.Context) (Head, error) { return l.committed.Load().Head() }

func (l *memoryLog) Records(ctx context.Context, after, last int64, each func(wire.Record) error) error {
	all := *l.committed.Load()
	for i := max(after, -1); i < min(last, int64(len(all)-1)); i++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := each(copyRecord(all[i+1])); err != nil {
			return err
		}
	}
	return nil
}

func (l *memoryLog) Episodes(_ context.Context, after string, limit int) ([]Tally, error) {
	var names []string
	counts := map[string]map[wire.Kind]int{}
	for _, e := range *l.committed.Load() { // the genesis entry comes first, and its episode is ""
		if counts[e.Episode] == nil {
			names, counts[e.Episode] = append(names, e.Episode), map[wire.Kind]int{}
		}
		counts[e.Episode][e.Kind]++
	}
	if counts[after] == nil {
		return nil, nil
	}
	names = names[slices.Index(names, after)+1:]
	var tallies []Tally
	for _, name := range names[:min(limit, len(names))] {
		n := counts[name]
		tallies = append(tallies, Tally{
			Episode: name, Applications: n[wire.KindApplication], Closures: n[wire.KindClosure],
			Requests: n[wire.KindRequest], Receipts: n[wire.KindReceipt],
			Intents: n[wire.KindIntent], Results: n[wire.KindResult],
		})
	}
	return tallies, nil
}

func (l *memoryLog) SeriesLength(_ context.Context, series string) (length int64, _ error) {
	for _, e := range *l.committed.Load() {
		n, _ := strconv.ParseInt(strings.TrimPrefix(e.Episode, series+"#"), 10, 64)
		if e.Kind == wire.KindTakeover && e.Episode == wire.EpisodeName(series, n) {
			length = max(length, n+1)
		}
	}
	return length, nil
}

func (l *memoryLog) Unsettled(context.Context) (requests []wire.Record, _ error) {
	all := *l.committed.Load()
	for _, request := range all {
		has := func(kind wire.Kind) bool {
			return slices.ContainsFunc(all, func(e Entry) bool { return e.Kind == kind && e.sameSlot(request) })
		}
		if request.Kind == wire.KindRequest && has(wire.KindIntent) && !has(wire.KindResult) {
			requests = append(requests, copyRecord(request))
		}
	}
	return requests, nil
}

func copyRecord(e Entry) wire.Record {
	e.Payload = bytes.Clone(e.Payload)
	return e.Record()
}

// entries is a [Snapshot]. An entry's index is its Sequence.
type entries []Entry

func (all entries) Head() (Head, error) {
	last := all[len(all)-1]
	return Head{last.Sequence, last.Chain}, nil
}

func (all entries) Holds(head Head) (bool, error) {
	return slices.ContainsFunc(all, func(e Entry) bool { return head == Head{e.Sequence, e.Chain} }), nil
}

func (all entries) History(episode string, after int64) (found []Entry, _ error) {
	for _, e := range all {
		if e.Stream > 0 && e.Episode == episode && e.Sequence > after {
			found = append(found, e)
		}
	}
	return found, nil
}

func (all entries) Provisioning(after int64) (found []Entry, _ error) {
	replaced := false
	for _, e := range slices.Backward(all) {
		if e.Kind == wire.KindGrants {
			if replaced {
				e.Body = nil
			}
			replaced = true
		}
		if (e.Kind == wire.KindGrants || e.Kind == wire.KindSeries) && e.Sequence > after {
			found = append(found, e)
		}
	}
	slices.Reverse(found)
	return found, nil
}

// memoryTx appends behind the committed entries, where no snapshot looks.
type memoryTx struct{ entries }

func (tx *memoryTx) Append(entries ...Entry) error {
	for _, e := range entries {
		if slices.ContainsFunc(tx.entries, e.repeats) {
			return fmt.Errorf("record %d repeats an entry of the log", e.Sequence)
		}
		e.Payload = bytes.Clone(e.Payload)
		tx.entries = append(tx.entries, e)
	}
	return nil
}

// repeats reports whether no log may hold both entries.
func (e *Entry) repeats(other Entry) bool {
	begunAgain := e.Episode == other.Episode && e.Stream != other.Stream
	return e.Sequence == other.Sequence || e.Kind == other.Kind && e.sameSlot(other) || begunAgain
}

func (e *Entry) sameSlot(other Entry) bool { return e.Stream == other.Stream && e.Index == other.Index }
