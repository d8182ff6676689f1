package guard

import (
	"context"
	"encoding/base64"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/calls"
)

// faultyLog is a database whose records pass through a fault when they are read.
type faultyLog struct {
	storage.Log
	fault func(record wire.Record, each func(wire.Record) error) error
}

func (l faultyLog) Records(ctx context.Context, after, last int64, each func(wire.Record) error) error {
	return l.Log.Records(ctx, after, last, func(record wire.Record) error { return l.fault(record, each) })
}

// faulty returns a handle on the store that reads its database with a fault.
func (w *world) faulty(fault func(record wire.Record, each func(wire.Record) error) error) *consumer.Store {
	return w.through(func(log storage.Log) storage.Log { return faultyLog{log, fault} })
}

// through returns a handle on the store that reaches its database through a wrapper.
func (w *world) through(wrap func(storage.Log) storage.Log) *consumer.Store {
	log, err := sqlitelog.Open(w.path("store/store.db"))
	require.NoError(w.t, err)
	store, err := consumer.OpenWith(w.path("store"), consumer.Options{Log: wrap(log)})
	require.NoError(w.t, err)
	w.t.Cleanup(func() { require.NoError(w.t, store.Close()) })
	return store
}

func changedPayloads(record wire.Record, each func(wire.Record) error) error {
	record.Payload = []byte(strings.ReplaceAll(string(record.Payload), "write", "wrote"))
	return each(record)
}

func allPruned(wire.Record, func(wire.Record) error) error { return storage.ErrPruned }

// withWaitingCall returns a stopped gateway's store, which has no cache and ends with a call that waits.
func withWaitingCall(t *testing.T) (w *world, id string) {
	g := supervised(t, levels)
	id = g.waits("write", "{}")
	g.stop()
	g.remove("store/calls.cache")
	return g.world, id
}

// requirePending requires that a handle finds this call of write, and no other, to be waiting.
func (w *world) requirePending(store *consumer.Store, id string) {
	w.t.Helper()
	b, err := openBook(w.ctx, store)
	require.NoError(w.t, err)
	waiting := b.In(calls.Waiting)
	require.Len(w.t, waiting, 1)
	require.Equal(w.t, []string{id, "write"}, []string{waiting[0].ID(), waiting[0].Tool})
	call, err := Find(w.ctx, store, id)
	require.NoError(w.t, err)
	require.Equal(w.t, "write", call.Tool)
}

func TestADamagedPayloadIsReadFromTheArchive(t *testing.T) {
	w, id := withWaitingCall(t)
	w.requirePending(w.faulty(changedPayloads), id)
}

func TestALastRecordThatTheDatabaseHasLostIsReadFromTheArchive(t *testing.T) {
	w, id := withWaitingCall(t)
	last := w.head()
	w.requirePending(w.faulty(func(record wire.Record, each func(wire.Record) error) error {
		if record.Sequence == last {
			return nil
		}
		return each(record)
	}), id)
}

func TestAPayloadThatNoCopyHasWholeIsAnError(t *testing.T) {
	g := supervised(t, levels)
	id, damaged := g.waits("write", "{}"), g.faulty(changedPayloads)
	_, err := Find(g.ctx, damaged, id)
	require.ErrorIs(t, err, storage.ErrDamaged)
	_, err = Trust(g.ctx, damaged)
	require.ErrorIs(t, err, storage.ErrDamaged)
}

func TestARecordThatNoCopyHasIsNamed(t *testing.T) {
	g := supervised(t, levels)
	id := g.waits("write", "{}")
	lossy := g.faulty(func(wire.Record, func(wire.Record) error) error { return nil })
	_, err := Find(g.ctx, lossy, id)
	require.EqualError(t, err, "record 5 is damaged: its payload is not the one that was signed")
	_, err = Trust(g.ctx, lossy)
	require.EqualError(t, err, "record 3 is damaged in the store: it is missing")
}

func TestAnOutageOfTheDatabaseIsNotAnsweredFromTheArchive(t *testing.T) {
	w, _ := withWaitingCall(t)
	down := true
	_, err := Trust(w.ctx, w.faulty(func(record wire.Record, each func(wire.Record) error) error {
		if down {
			down = false
			return storage.ErrUnavailable
		}
		return each(record)
	}))
	require.ErrorIs(t, err, storage.ErrUnavailable)
}

func TestAnArchivesUnfinishedLineIsPassedOver(t *testing.T) {
	w, _ := withWaitingCall(t)
	archive := w.read("store/archive.jsonl")
	w.write("store/archive.jsonl", archive[:len(archive)-10])
	last := w.head()
	_, err := Trust(w.ctx, w.faulty(func(record wire.Record, each func(wire.Record) error) error {
		if record.Sequence < last {
			return storage.ErrPruned
		}
		return each(record)
	}))
	require.NoError(t, err)
}

func TestALongRecordIsReadFromTheArchive(t *testing.T) {
	g := supervised(t, levels)
	id := g.waits("write", `{"content":"`+strings.Repeat("x", 64<<10)+`"}`)
	g.stop()
	g.requirePending(g.faulty(allPruned), id)
}

func TestReadingTheArchiveStopsWhenItsCallerGivesUp(t *testing.T) {
	w, _ := withWaitingCall(t)
	ctx, cancel := context.WithCancel(w.ctx)
	defer cancel()
	var read []int64
	require.ErrorIs(t, fromArchive(ctx, w.store.Archive(), 0, 5, func(record wire.Record) error {
		read = append(read, record.Sequence)
		cancel()
		return nil
	}), context.Canceled)
	require.Equal(t, []int64{1}, read)
}

func TestACacheOfAnotherLogIsIgnored(t *testing.T) {
	g := supervised(t, levels)
	short := g.read("store/calls.cache")
	g.deny(g.waits("write", "{}"))
	g.stop()
	other := g.withStore("other", "tools: {write: 2}").start()
	id := other.waits("write", "{}")
	for _, cache := range []string{short, g.read("store/calls.cache"), "damaged"} {
		g.write("other/calls.cache", cache)
		other.requirePending(other.store, id)
	}
}

func TestACacheOfAnotherLogOfTheSameLengthIsIgnored(t *testing.T) {
	g := supervised(t, levels)
	other := g.withStore("other", "tools: {write: 2}").start()
	cache := g.read("store/calls.cache")
	require.ErrorIs(t, advance(g.ctx, other.store, calls.Decode([]byte(cache))), storage.ErrRolledBack)
	g.write("other/calls.cache", cache)
	require.Empty(t, other.trust())
}

func TestABookThatCannotBeRebuiltKeepsWhatItKnew(t *testing.T) {
	g := supervised(t, levels)
	g.earns("write", 1)
	b, err := openBook(g.ctx, g.faulty(changedPayloads))
	require.NoError(t, err)
	g.permitted("write", "{}")
	g.rename("store/archive.jsonl", "away")
	defer g.rename("away", "store/archive.jsonl")
	g.write("store/archive.jsonl", "")
	require.ErrorIs(t, b.catchUp(g.ctx), storage.ErrDamaged)
	require.Len(t, b.Standings(), 1)
}

// pruned returns a stopped gateway's store with a call that waits, whose records have all gone to the folder cold.
func pruned(t *testing.T) (w *world, id string) {
	w, id = withWaitingCall(t)
	w.closeEpisode("mcp#0")
	w.prune("cold")
	return w, id
}

func TestAPrunedCallCanBeApprovedAndRun(t *testing.T) {
	w, id := pruned(t)
	w.approve(id)
	require.Equal(t, id, w.start().begins("write", "{}").ID)
}

func TestAGatewayWithACacheStartsWithoutThePrunedRecords(t *testing.T) {
	w, id := pruned(t)
	require.NoError(t, CacheCalls(w.ctx, w.store))
	w.rename("cold", "away")
	require.Equal(t, id, w.start().waits("write", "{}"))
	w.remove("store/calls.cache")
	require.ErrorIs(t, w.refusedStart(), fs.ErrNotExist)
}

func TestEachSegmentIsReadOnlyForItsOwnRecords(t *testing.T) {
	w, id := pruned(t)
	w.apply("tools: {write: 2}")
	w.prune("colder")
	store := w.faulty(allPruned)
	w.remove("store/calls.cache")
	w.requirePending(store, id)

	w.rename("colder", "away")
	_, err := Find(w.ctx, store, id)
	require.NoError(t, err)
	w.rename("away", "colder")
	w.rename("cold", "away")
	_, err = PolicyInForce(w.ctx, store)
	require.NoError(t, err)
	_, err = Find(w.ctx, store, id)
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestEachPolicyCanBeReadWithoutThePrunedRecords(t *testing.T) {
	w, _ := withWaitingCall(t)
	first := w.plan().PolicyDigest
	w.apply("tools: {write: 2}")
	w.prune("cold")
	w.rename("cold", "away")
	for _, digest := range []wire.Digest{first, w.plan().PolicyDigest} {
		p, err := policyWith(w.ctx, w.store, digest)
		require.NoError(t, err)
		require.Equal(t, digest, p.Digest)
	}
	_, err := PolicyInForce(w.ctx, w.faulty(allPruned))
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestCacheCallsIsOnlyForAStoreWithAGatewaysPlan(t *testing.T) {
	w := newWorld(t, "")
	require.NoError(t, CacheCalls(w.ctx, w.store))
	require.NoFileExists(t, w.path("store/calls.cache"))
	w.signFirstPlan()
	require.NoError(t, CacheCalls(w.ctx, w.store))
	require.Equal(t, w.head(), calls.Decode([]byte(w.read("store/calls.cache"))).Head.Sequence)
}

func TestOnlyCacheCallsFailsIfTheCacheCannotBeWritten(t *testing.T) {
	w, id := withWaitingCall(t)
	w.mkdir("store/calls.cache")
	w.approve(id)
	require.ErrorIs(t, CacheCalls(w.ctx, w.store), fs.ErrExist)
	w.remove("store/calls.cache")
	require.NoError(t, CacheCalls(w.ctx, w.store))
	require.FileExists(t, w.path("store/calls.cache"))
	partial, err := filepath.Glob(w.path("store/.partial*"))
	require.NoError(t, err)
	require.Empty(t, partial)
}

func TestACacheOfALongerLogIsReplaced(t *testing.T) {
	long, _ := withWaitingCall(t)
	require.NoError(t, CacheCalls(long.ctx, long.store))
	short := long.withStore("short", "")
	short.signFirstPlan()
	long.write("short/calls.cache", long.read("store/calls.cache"))
	require.NoError(t, CacheCalls(short.ctx, short.store))
	require.Equal(t, short.head(), calls.Decode([]byte(long.read("short/calls.cache"))).Head.Sequence)
}

func TestAnArchivesLineMayBeAsLongAsTheLargestPayloadsEncoding(t *testing.T) {
	w, _ := withWaitingCall(t)
	w.write("store/archive.jsonl", strings.Repeat("x", base64.StdEncoding.EncodedLen(wire.MaxPayload))+"\n"+w.read("store/archive.jsonl"))
	var read []wire.Record
	require.NoError(t, fromArchive(w.ctx, w.store.Archive(), 0, 5, into(&read)))
	require.Len(t, read, 5)
}

// sealingArchive has something happen just after its segments have been listed.
type sealingArchive struct {
	storage.Archive
	happen func()
}

func (a sealingArchive) Segments() ([]string, error) {
	defer a.happen()
	return a.Archive.Segments()
}

func TestASealThatIsMadeWhileTheArchiveIsReadTakesNoRecordAway(t *testing.T) {
	w, _ := withWaitingCall(t)
	w.closeEpisode("mcp#0")
	var read []wire.Record
	require.NoError(t, fromArchive(w.ctx, sealingArchive{w.store.Archive(), func() { w.prune("cold") }}, 0, 5, into(&read)))
	require.Len(t, read, 5)
}

func TestAWaitingCallThatCannotBeReadIsNotLeftOutOfTheList(t *testing.T) {
	w, _ := pruned(t)
	require.NoError(t, CacheCalls(w.ctx, w.store))
	w.rename("cold", "away")
	require.ErrorIs(t, Pending(w.ctx, w.store, into(new([]Call))), fs.ErrNotExist)
}
