package storage_test

import (
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/pglog"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/storetest"
)

// backend makes a log, and returns two handles on it.
type backend func(audience string) [2]storage.Log

func inMemory(audience string) [2]storage.Log {
	log := storage.NewMemoryLog(identity(audience))
	return [2]storage.Log{log, log}
}

func identity(audience string) storage.Identity {
	return storage.Identity{Audience: audience, Root: storetest.ConsumerKey().Public()}
}

func twice(s *storetest.Site, open func() (storage.Log, error)) (logs [2]storage.Log) {
	for i := range logs {
		logs[i] = storetest.Must(open())
		s.OnStop(logs[i].Close)
	}
	return logs
}

func onSQLite(t *testing.T) backend {
	s := storetest.New(t)
	return func(audience string) [2]storage.Log {
		require.NoError(t, sqlitelog.Create(s.Beside(audience), identity(audience), nil))
		return twice(s, func() (storage.Log, error) { return sqlitelog.Open(s.Beside(audience)) })
	}
}

func onPostgreSQL(t *testing.T) backend {
	s, url := storetest.WithServer(t)
	return func(audience string) [2]storage.Log {
		require.NoError(t, pglog.Create(url, identity(audience), nil))
		return twice(s, func() (storage.Log, error) { return pglog.Open(url, identity(audience)) })
	}
}

func onEveryBackend(t *testing.T, test func(*testing.T, backend)) {
	t.Run("memory", func(t *testing.T) { test(t, inMemory) })
	t.Run("SQLite", func(t *testing.T) { test(t, onSQLite(t)) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, onPostgreSQL(t)) })
}

// draft is the entries that follow a log's genesis.
type draft []storage.Entry

func (d *draft) add(kind wire.Kind, episode string, index int64) *storage.Entry {
	n := int64(len(*d) + 1)
	e := storage.Entry{Sequence: n, Chain: wire.Chain{byte(n)}, Kind: kind, Episode: episode, Stream: n, Index: index, Body: fmt.Append(nil, n)}
	if episode == "" {
		e.Stream, e.Index = 0, n
	} else if at := slices.IndexFunc(*d, func(e storage.Entry) bool { return e.Episode == episode }); at >= 0 {
		e.Stream = (*d)[at].Stream
	}
	*d = append(*d, e)
	return &(*d)[n-1]
}

func commit(log storage.Log, entries ...storage.Entry) error {
	return log.Update(func(tx storage.Tx) error { return tx.Append(entries...) })
}

var (
	episodes = []string{"s#0", "s#9", "s#10", "s#100", "s#4294967296", "s#1#2", "S#7", "a, 'b' %_"}
	kinds    = []wire.Kind{
		wire.KindRequest, wire.KindIntent, wire.KindResult, wire.KindReceipt, wire.KindApplication, wire.KindApproval,
		wire.KindCredit, wire.KindClosure, wire.KindTakeover, wire.KindBinding, wire.KindPlan,
	}
)

// grow adds an entry that repeats none. An intent follows its request, and a result its intent.
func (d *draft) grow(random *rand.Rand) {
	noise := func() (b []byte) {
		for range random.IntN(3) * 9 {
			b = append(b, " \x00\xff\n\\'a"[random.IntN(7)])
		}
		return b
	}
	episode, index := episodes[random.IntN(len(episodes))], []int64{0, 1, 1 << 40}[random.IntN(3)]
	free := slices.DeleteFunc(slices.Clone(kinds), func(kind wire.Kind) bool {
		return slices.ContainsFunc(*d, func(e storage.Entry) bool { return e.Kind == kind && e.Episode == episode && e.Index == index })
	})
	kind := free[random.IntN(len(free))]
	switch {
	case random.IntN(8) == 0 || len(free) == 1:
		kind, episode = []wire.Kind{wire.KindGrants, wire.KindSeries}[random.IntN(2)], ""
	case slices.Contains(kinds[:3], kind) || random.IntN(3) == 0:
		kind = free[0]
	}
	e := d.add(kind, episode, index)
	e.Body, e.Note, e.Signature, e.Payload = append(e.Body, noise()...), noise(), noise(), noise()
	e.Time, e.Chain[len(e.Chain)-1] = random.Int64N(3)<<41, byte(random.Int())
}

// transcript is what a log has answered, by the question.
type transcript map[string]string

func (tr transcript) snapshot(when string, s storage.Snapshot, d draft, pruned bool) {
	text := func(entries []storage.Entry, err error) (text string) {
		for _, e := range entries {
			text += fmt.Sprintf("%d %s %d %q %q\n", e.Sequence, e.Kind, e.Index, e.Note, e.Body)
		}
		return fmt.Sprint(text, err)
	}
	tr[when+" head"] = fmt.Sprint(s.Head())
	for i, episode := range episodes {
		tr[when+" history of "+episode] = text(s.History(episode, int64((i+len(d))%2*len(d)/2)))
	}
	tr[when+" provisioning"] = text(s.Provisioning(0)) + text(s.Provisioning(int64(len(d)/2)))
	if last := d[len(d)-1]; !pruned {
		tr[when+" holds"] = fmt.Sprint(s.Holds(storage.Head{Sequence: last.Sequence, Chain: last.Chain}))
	}
}

// play has two handles take turns at random updates, of which every third is abandoned. It asks everything at each step.
func play(t *testing.T, logs [2]storage.Log, pruned bool) transcript {
	random, tr := rand.New(rand.NewPCG(1, 0)), transcript{}
	var kept draft
	for step := range 12 {
		when, writer, reader, next := fmt.Sprintf("step %02d:", step), logs[step/2%2], logs[1-step/2%2], slices.Clone(kept)
		for range 1 + 3*step {
			next.grow(random)
		}
		failure := []error{storetest.ErrFault, nil, nil}[step%3]
		require.NoError(t, reader.View(func(before storage.Snapshot) error {
			require.NoError(t, storetest.Err(before.Head()))
			require.ErrorIs(t, writer.Update(func(tx storage.Tx) error {
				require.NoError(t, tx.Append(next[len(kept):]...))
				tr.snapshot(when+" the update's", tx, next, pruned)
				return failure
			}), failure)
			tr.snapshot(when+" an earlier view's", before, next, pruned)
			return nil
		}))
		if failure == nil {
			kept = next
		}
		if upkeep, able := writer.(storage.Upkeep); able && pruned {
			require.NoError(t, errors.Join(upkeep.Prune(t.Context(), int64(len(kept)), episodes[step%2:]), upkeep.Verify(t.Context())))
		}
		for _, series := range []string{"s", "S", "s#1"} {
			tr[when+" length of "+series] = fmt.Sprint(reader.SeriesLength(t.Context(), series))
		}
		for after, limit := range map[string]int{"": 99, episodes[step%len(episodes)]: step % 4} {
			tr[when+" episodes after "+after] = fmt.Sprint(reader.Episodes(t.Context(), after, limit))
		}
		if !pruned {
			tr[when+" unsettled"] = fmt.Sprint(reader.Unsettled(t.Context()))
			tr[when+" records"] = fmt.Sprint(records(t, reader, int64(len(kept)/3), int64(len(next)-step%2)))
		}
	}
	return tr
}

func records(t *testing.T, log storage.Log, after, last int64) (all []wire.Record) {
	require.NoError(t, log.Records(t.Context(), after, last, func(r wire.Record) error {
		all = append(all, r)
		return nil
	}))
	return all
}

// requireAgreement requires the answers of a log in memory, from a log that has another before it and after it.
func requireAgreement(t *testing.T, create backend, pruned bool) {
	earlier, own, later := create("earlier"), create("own"), create("later")
	for seed, neighbour := range []storage.Log{earlier[0], later[0]} {
		var d draft
		for random := rand.New(rand.NewPCG(uint64(seed), 1)); len(d) < 150; {
			d.grow(random)
		}
		require.NoError(t, commit(neighbour, d...))
	}
	want, got := play(t, inMemory("own"), pruned), play(t, own, pruned)
	for _, question := range slices.Sorted(maps.Keys(want)) {
		require.Equal(t, want[question], got[question], question)
	}
}

func TestALogOnSQLiteAnswersAsOneInMemory(t *testing.T) { requireAgreement(t, onSQLite(t), false) }

func TestALogThatIsPrunedAtEveryStepAnswersAsOneInMemory(t *testing.T) {
	requireAgreement(t, onSQLite(t), true)
}

func TestALogOnPostgreSQLAnswersAsOneInMemory(t *testing.T) {
	requireAgreement(t, onPostgreSQL(t), false)
}

func TestNoAnswerIsCutShort(t *testing.T) {
	const many = 1030
	var d draft
	for n := range int64(many) {
		d.add(wire.KindRequest, "long", n)
		d.add(wire.KindIntent, "long", n)
		d.add(wire.KindSeries, "", 0)
	}
	for n := range int64(many) { // Only the lowest episodes of the series have a takeover.
		e := d.add(wire.KindPlan, "", 0)
		e.Episode, e.Stream = wire.EpisodeName("s", n), e.Sequence
	}
	d.add(wire.KindTakeover, "s#2", 0)
	d.add(wire.KindTakeover, "s#1", 0)
	onEveryBackend(t, func(t *testing.T, create backend) {
		log := create("own")[0]
		require.NoError(t, commit(log, d...))
		tallies := storetest.Must(log.Episodes(t.Context(), "", math.MaxInt))
		require.Equal(t, storage.Tally{Episode: "long", Requests: many, Intents: many}, tallies[0])
		require.ErrorIs(t, log.Records(t.Context(), 0, many, func(r wire.Record) error {
			require.LessOrEqual(t, r.Sequence, int64(1024))
			return map[int64]error{1024: storetest.ErrFault}[r.Sequence]
		}), storetest.ErrFault)
		require.EqualValues(t, 3, storetest.Must(log.SeriesLength(t.Context(), "s")))
		require.NoError(t, log.View(func(s storage.Snapshot) error {
			require.Equal(t, []int{2 * many, many, many, many + 1, len(d)}, []int{
				len(storetest.Must(s.History("long", 0))), len(storetest.Must(s.Provisioning(0))),
				len(storetest.Must(log.Unsettled(t.Context()))), len(tallies), len(records(t, log, 0, math.MaxInt64)),
			})
			return nil
		}))
	})
}

func TestRecordsTakesAnyRangeAndGivesALargeRecordWhole(t *testing.T) {
	var d draft
	d.add(wire.KindPlan, "e", 0)
	d.add(wire.KindRequest, "e", 0).Payload = slices.Repeat([]byte("payload"), 160<<10)
	d.add(wire.KindIntent, "e", 0)
	onEveryBackend(t, func(t *testing.T, create backend) {
		log, bounds := create("own")[0], []int64{math.MinInt64, -1, 1, 2, math.MaxInt64}
		require.ErrorIs(t, log.Update(func(tx storage.Tx) error { return errors.Join(tx.Append(d...), storetest.ErrFault) }), storetest.ErrFault)
		require.NoError(t, commit(log, d...))
		for _, after := range bounds {
			for _, last := range bounds {
				got := []int64{}
				for _, r := range records(t, log, after, last) {
					got = append(got, r.Sequence)
				}
				require.Equal(t, slices.DeleteFunc([]int64{0, 1, 2, 3}, func(n int64) bool { return n <= after || n > last }), got, "above %d and up to %d", after, last)
			}
		}
		for _, r := range []wire.Record{records(t, log, 1, 2)[0], storetest.Must(log.Unsettled(t.Context()))[0]} {
			require.Equal(t, crc32.ChecksumIEEE(d[1].Payload), crc32.ChecksumIEEE(r.Payload))
		}
	})
}

func TestNoKindOfEntryFillsItsSlotTwice(t *testing.T) {
	var d draft
	d.add(wire.KindGrants, "", 0)
	d.add(wire.KindSeries, "", 0)
	for _, kind := range kinds {
		d.add(kind, "e", 0)
	}
	onEveryBackend(t, func(t *testing.T, create backend) {
		log := create("own")[0]
		require.NoError(t, commit(log, d...))
		for _, e := range d {
			next := slices.Clone(d)
			next.add(wire.KindPlan, "before", 0)
			again := next.add(e.Kind, e.Episode, 0)
			again.Index = e.Index
			next.add(wire.KindPlan, "after", 0)
			require.Error(t, commit(log, next[len(d):]...), e.Kind)
			require.EqualValues(t, len(d), storetest.Must(log.Head(t.Context())).Sequence)
		}
		require.Len(t, storetest.Must(log.Episodes(t.Context(), "", 9)), 1)
		require.Empty(t, storetest.Must(log.Unsettled(t.Context())))
	})
}

func TestEveryReadOfADatabaseHeedsItsContext(t *testing.T) {
	for name, database := range map[string]func(*testing.T) backend{"SQLite": onSQLite, "PostgreSQL": onPostgreSQL} {
		t.Run(name, func(t *testing.T) {
			log, ctx := database(t)("own")[0], storetest.Cancelled()
			for i, err := range []error{
				storetest.Err(log.Head(ctx)), storetest.Err(log.Unsettled(ctx)), storetest.Err(log.Episodes(ctx, "", 1)),
				storetest.Err(log.SeriesLength(ctx, "s")), log.Records(ctx, -1, 0, func(wire.Record) error { return nil }),
			} {
				require.ErrorIs(t, err, ctx.Err(), i)
			}
		})
	}
}

func TestAReaderOfRecordsMayUseTheLogAtAnyDepth(t *testing.T) {
	onEveryBackend(t, func(t *testing.T, create backend) {
		const audience = ` 007 'A' "b" %_\ `
		log := create(audience)[0]
		require.Equal(t, identity(audience).Genesis(), log.Identity().Genesis())
		var d draft
		var descend func(wire.Record) error
		descend = func(r wire.Record) error {
			if require.EqualValues(t, len(d), r.Sequence); len(d) == 12 {
				return nil
			}
			require.NoError(t, commit(log, *d.add(wire.KindGrants, "", 0)))
			return log.Records(t.Context(), r.Sequence, r.Sequence+1, descend)
		}
		require.NoError(t, log.Records(t.Context(), -1, 0, descend))
		require.Len(t, d, 12)
	})
}

func TestNothingButItsResultSettlesASlotAndItsRequestIsTheCallers(t *testing.T) {
	onEveryBackend(t, func(t *testing.T, create backend) {
		var d draft
		d.add(wire.KindRequest, "e", 0).Payload = []byte("payload")
		d.add(wire.KindIntent, "e", 0)
		log := create("own")[0]
		require.NoError(t, commit(log, d...))
		for _, kind := range kinds[3:] {
			require.NoError(t, commit(log, *d.add(kind, "e", 0)))
			open := storetest.Must(log.Unsettled(t.Context()))
			require.Len(t, open, 1, kind)
			require.Equal(t, "payload", string(open[0].Payload))
			clear(open[0].Payload)
		}
		require.NoError(t, commit(log, *d.add(wire.KindResult, "e", 0)))
		require.Empty(t, storetest.Must(log.Unsettled(t.Context())))
	})
}

func TestOnlyATakeoverOfItsOwnLogLengthensASeries(t *testing.T) {
	onEveryBackend(t, func(t *testing.T, create backend) {
		for i, kind := range []wire.Kind{wire.KindTakeover, wire.KindPlan} {
			log := create(string(kind))[0]
			require.NoError(t, commit(log, *new(draft).add(kind, "s#0", 0)))
			require.EqualValues(t, 1-i, storetest.Must(log.SeriesLength(t.Context(), "s")))
		}
	})
}
