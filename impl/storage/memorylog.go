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

// MemoryLog is a [Log] in memory. Any number of stores can use the same one at once, or one after the
// other, since closing it does nothing. It is meant for tests, and searches all its entries at each use.
type MemoryLog struct {
	identity  Identity
	writer    sync.Mutex // held during an update
	committed atomic.Pointer[entries]
	faults    atomic.Pointer[LogFaults]
}

// LogFaults makes a [MemoryLog] fail. Each function that is set is called at its moment, and the update
// fails with its error.
type LogFaults struct {
	// Append is called after each entry is appended.
	Append func(Entry) error
	// Commit is called before each commit. If it fails, nothing is stored.
	Commit func() error
	// Answer is called after each commit. If it fails, all is stored and only the answer is lost.
	Answer func() error
}

// NewMemoryLog returns a log that holds only its genesis entry.
func NewMemoryLog(identity Identity) *MemoryLog {
	l := &MemoryLog{identity: identity}
	l.committed.Store(&entries{identity.Genesis()})
	l.Inject(LogFaults{})
	return l
}

// Inject replaces the log's faults, from its next update on.
func (l *MemoryLog) Inject(faults LogFaults) { l.faults.Store(&faults) }

// Identity is part of [Reader].
func (l *MemoryLog) Identity() Identity { return l.identity }

// Close does nothing.
func (l *MemoryLog) Close() error { return nil }

// View is part of [Log].
func (l *MemoryLog) View(work func(Snapshot) error) error { return work(l.committed.Load()) }

// Update is part of [Log].
func (l *MemoryLog) Update(work func(Tx) error) error {
	l.writer.Lock()
	defer l.writer.Unlock()
	tx := &memoryTx{*l.committed.Load(), l.faults.Load()}
	if err := work(tx); err != nil {
		return err
	}
	if err := strike(tx.faults.Commit); err != nil {
		return err
	}
	l.committed.Store(&tx.entries)
	return strike(tx.faults.Answer)
}

// Head is part of [Reader].
func (l *MemoryLog) Head(context.Context) (Head, error) { return l.committed.Load().Head() }

// Records is part of [Reader].
func (l *MemoryLog) Records(ctx context.Context, after, last int64, each func(wire.Record) error) error {
	all := *l.committed.Load()
	for i := max(after+1, 0); i <= min(last, int64(len(all)-1)); i++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := each(copyRecord(all[i])); err != nil {
			return err
		}
	}
	return nil
}

// Episodes is part of [Reader].
func (l *MemoryLog) Episodes(_ context.Context, after string, limit int) ([]Tally, error) {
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

// SeriesLength is part of [Reader].
func (l *MemoryLog) SeriesLength(_ context.Context, series string) (length int64, _ error) {
	for _, e := range *l.committed.Load() {
		n, _ := strconv.ParseInt(strings.TrimPrefix(e.Episode, series+"#"), 10, 64)
		if e.Kind == wire.KindTakeover && e.Episode == wire.EpisodeName(series, n) {
			length = max(length, n+1)
		}
	}
	return length, nil
}

// Unsettled is part of [Reader].
func (l *MemoryLog) Unsettled(context.Context) (requests []wire.Record, _ error) {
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
type memoryTx struct {
	entries
	faults *LogFaults
}

func (tx *memoryTx) Append(entries ...Entry) error {
	for _, e := range entries {
		if slices.ContainsFunc(tx.entries, e.repeats) {
			return fmt.Errorf("record %d repeats an entry of the log", e.Sequence)
		}
		e.Payload = bytes.Clone(e.Payload)
		tx.entries = append(tx.entries, e)
		if tx.faults.Append == nil {
			continue
		}
		if err := tx.faults.Append(e); err != nil {
			return err
		}
	}
	return nil
}

// repeats reports whether no log may hold both entries.
func (e *Entry) repeats(other Entry) bool {
	begunAgain := e.Episode == other.Episode && e.Stream != other.Stream
	return e.Sequence == other.Sequence || e.Kind == other.Kind && e.sameSlot(other) || begunAgain
}

func (e *Entry) sameSlot(other Entry) bool { return e.Stream == other.Stream && e.Index == other.Index }
