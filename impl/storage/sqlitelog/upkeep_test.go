package sqlitelog_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/internal/seam"
	"github.com/tac/tac/internal/storetest"
)

// filled is a log whose episode n is named "n", and has the stream 4n+1. Each has a request, two intents and the result of slot 0.
type filled struct {
	*storetest.Site
	t        *testing.T
	path     string
	episodes []string
}

func newFilled(t *testing.T, episodes int) filled {
	f := filled{Site: storetest.New(t), t: t}
	f.path = f.Beside("log.db")
	var entries []storage.Entry
	for n := range int64(episodes) {
		f.episodes = append(f.episodes, fmt.Sprint(n))
		for i, kind := range []wire.Kind{wire.KindRequest, wire.KindIntent, wire.KindResult, wire.KindIntent} {
			entries = append(entries, storage.Entry{
				Sequence: 4*n + 1 + int64(i), Kind: kind, Episode: fmt.Sprint(n), Stream: 4*n + 1, Index: int64(i / 3), Time: 7,
				Body: []byte(strings.Repeat("b", 1+i/3*5000)), Signature: []byte("a signature"), Payload: []byte("a payload"),
			})
		}
	}
	identity := f.Identity()
	identity.Format = 1 // The format with which a log began says nothing of its schema.
	require.NoError(t, sqlitelog.Create(f.path, identity, func(tx storage.Tx) error { return tx.Append(entries...) }))
	return f
}

func (f filled) open() storage.Log {
	log, err := sqlitelog.Open(f.path)
	require.NoError(f.t, err)
	f.OnStop(log.Close)
	return log
}

func history(log storage.Log, episode string) error {
	return log.View(func(s storage.Snapshot) error { return storetest.Err(s.History(episode, 0)) })
}

func TestVerifyFindsAStrayRowAmongSoundOnes(t *testing.T) {
	f := newFilled(t, 9)
	log := f.open().(storage.Upkeep)
	for _, stream := range []int{1, 17, 33} {
		for damage, undo := range map[string]string{
			"INSERT INTO unsettled VALUES (@, 0)":           "DELETE FROM unsettled WHERE key = 0",
			"INSERT INTO unsettled VALUES (@, 2)":           "DELETE FROM unsettled WHERE key = 2",
			"INSERT INTO unsettled VALUES (@ + 1, 1)":       "DELETE FROM unsettled WHERE stream = @ + 1",
			"INSERT INTO episodes VALUES ('@x', @ + 1)":     "DELETE FROM episodes WHERE name = '@x'",
			"UPDATE log SET sequence = 99 WHERE rowid = @":  "UPDATE log SET sequence = @ WHERE rowid = 99",
			"UPDATE log SET kind = 'x' WHERE rowid = @ + 3": "UPDATE log SET kind = 'intent' WHERE kind = 'x'",
		} {
			f.Execute(f.path, strings.ReplaceAll(damage, "@", fmt.Sprint(stream)))
			require.ErrorIs(t, log.Verify(t.Context()), storage.ErrDamaged, "%s at %d", damage, stream)
			f.Execute(f.path, strings.ReplaceAll(undo, "@", fmt.Sprint(stream)))
			require.NoError(t, log.Verify(t.Context()))
		}
	}
}

func TestVerifyComparesAnIndexWithItsTable(t *testing.T) {
	f := newFilled(t, 2)
	f.Execute(f.path, `CREATE INDEX stale ON log (key); PRAGMA writable_schema = ON;
		UPDATE sqlite_schema SET sql = 'CREATE INDEX stale ON log (stream)' WHERE name = 'stale'`)
	storetest.RequireError(t, f.open().(storage.Upkeep).Verify(t.Context()), storage.ErrDamaged, "stale")
}

func TestPruneGivesBackTheRoomOfEveryEpisodeAndKeepsNoPayload(t *testing.T) {
	f := newFilled(t, 40)
	f.Execute(f.path, "DELETE FROM unsettled; INSERT INTO log (sequence, stream, kind, key, chain, checksum, body) VALUES (161, 0, 'x', 161, x'00', 0, x'00')")
	before, log := len(f.Read(f.path)), f.open()
	require.NoError(t, log.(storage.Upkeep).Prune(t.Context(), 161, f.episodes))
	require.Zero(t, storetest.Must(os.Stat(f.path+"-wal")).Size())
	require.Less(t, storetest.Must(os.Stat(f.path)).Size(), int64(before/4))
	f.Stop()
	require.NotRegexp(t, "a signature|a payload", f.Read(f.path))

	f.Execute(f.path, "UPDATE packed SET entries = substr(entries, 1, length(entries) - 1) WHERE stream = 5 AND kind = 'request'")
	log = f.open()
	require.ErrorIs(t, history(log, "1"), storage.ErrDamaged)
	require.NoError(t, history(log, "2"))
	require.ErrorIs(t, log.(storage.Upkeep).Verify(storetest.Cancelled()), storetest.Cancelled().Err())
}

func TestTheChecksumCoversAllOfABody(t *testing.T) {
	f := newFilled(t, 3)
	log := f.open()
	for n, body := range []string{"CAST(substr(body, 1, 4999) || 'cb' AS BLOB)", "substr(body, 1, 5000)", "x''"} {
		f.Execute(f.path, fmt.Sprintf("UPDATE log SET body = %s WHERE sequence = %d", body, 4*n+4))
		require.ErrorIs(t, history(log, f.episodes[n]), storage.ErrDamaged, body)
	}
}

func TestALogThatLacksAnyTableDoesNotOpen(t *testing.T) {
	for _, table := range []string{"identity", "log", "episodes", "unsettled", "packed"} {
		t.Run(table, func(t *testing.T) {
			f := newFilled(t, 0)
			f.Execute(f.path, "DROP TABLE "+table)
			require.ErrorContains(t, storetest.Err(sqlitelog.Open(f.path)), table)
		})
	}
}

func TestANewerVersionCountsWhileItIsOnlyInTheWriteAheadLog(t *testing.T) {
	f := newFilled(t, 0)
	f.open()
	f.Execute(f.path, "PRAGMA user_version = 3")
	require.ErrorIs(t, storetest.Err(sqlitelog.Open(f.path)), storage.ErrNewer)
	f.Stop()
	require.ErrorIs(t, sqlitelog.PeekRecords(t.Context(), access.Key{}, f.path, -1, 0, func(wire.Record) error { return nil }), storage.ErrNewer)
}

func TestPeekingReadsEveryPageOfBothVersionsAndChangesNothing(t *testing.T) {
	f := newFilled(t, 130)
	for _, time := range []int64{7, 0} {
		before := f.Read(f.path)
		var records []wire.Record
		require.NoError(t, sqlitelog.PeekRecords(t.Context(), access.Key{}, f.path, 1, math.MaxInt64, func(r wire.Record) error {
			records = append(records, r)
			return nil
		}))
		require.Len(t, records, 519)
		for i, r := range records {
			require.Equal(t, fmt.Sprint(i+2, time, "a payload"), fmt.Sprint(r.Sequence, r.Time, string(r.Payload)))
		}
		_, head, err := sqlitelog.Peek(access.Key{}, f.path)
		require.NoError(t, err)
		require.EqualValues(t, 520, head.Sequence)
		require.True(t, before == f.Read(f.path), "the file has changed")
		if time != 0 {
			f.Execute(f.path, seam.Version1)
		}
	}
}

func TestAMigrationThatFailsLeavesNothingBehind(t *testing.T) {
	f := newFilled(t, 3)
	f.Execute(f.path, seam.Version1+"; CREATE TABLE packed_streams (obstacle)")
	require.ErrorContains(t, storetest.Err(sqlitelog.Open(f.path)), "packed_streams")
	f.Execute(f.path, "DROP TABLE packed_streams")
	log := f.open()
	require.Len(t, storetest.Must(log.Unsettled(t.Context())), 3)
	require.NoError(t, log.(storage.Upkeep).Verify(t.Context()))
	require.FileExists(t, f.path+"-wal")
}

func TestAPrunedLogStillKnowsThatItLacksAnotherChainValue(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	s.Revoke()
	require.NoError(t, s.Log().(storage.Upkeep).Prune(t.Context(), s.Last(), []string{"e"}))
	require.NoError(t, s.Log().(storage.Log).View(func(log storage.Snapshot) error {
		for sequence, want := range []error{nil, nil, storage.ErrPruned, storage.ErrPruned, storage.ErrPruned, storage.ErrPruned, nil, nil} {
			held, err := log.Holds(storage.Head{Sequence: int64(sequence)})
			require.ErrorIs(t, err, want, sequence)
			require.False(t, held, sequence)
		}
		return nil
	}))
	s.Stop()
	s.Damage("UPDATE identity SET audience = 'other'")
	storetest.RequireError(t, storetest.Err(consumer.Open(s.Folder)), storage.ErrDamaged, "not the one that its log began with")
}

func TestAPruneThatIsCutShortHidesNoEpisode(t *testing.T) {
	f := newFilled(t, 3)
	f.Execute(f.path, "DELETE FROM unsettled; UPDATE log SET note = x'00' WHERE sequence = 5")
	log := f.open()
	for _, ctx := range []context.Context{storetest.Cancelled(), t.Context()} {
		require.Error(t, log.(storage.Upkeep).Prune(ctx, 9, f.episodes))
		require.NoError(t, log.View(func(s storage.Snapshot) error {
			require.Len(t, storetest.Must(s.History("0", 0)), 4)
			return nil
		}))
	}
}

func TestALargeEpisodeComesBackWholeAfterAPrune(t *testing.T) {
	log := newFilled(t, 0).open()
	plan := storage.Entry{Sequence: 1, Kind: wire.KindPlan, Episode: "e", Stream: 1, Body: make([]byte, wire.KindPlan.Limit()+1)}
	require.NoError(t, log.Update(func(tx storage.Tx) error {
		return tx.Append(plan, storage.Entry{Sequence: 2, Kind: wire.KindGrants, Body: []byte("b")})
	}))
	require.NoError(t, log.(storage.Upkeep).Prune(t.Context(), 2, []string{"e"}))
	require.NoError(t, log.View(func(s storage.Snapshot) error {
		require.True(t, bytes.Equal(plan.Body, storetest.Must(s.History("e", 0))[0].Body))
		return nil
	}))
}

func TestRecordsNoticesAPruneBetweenTwoPages(t *testing.T) {
	f := newFilled(t, 130)
	storetest.RequireError(t, f.open().Records(t.Context(), 0, 520, func(r wire.Record) error {
		if r.Sequence == 1 {
			f.Execute(f.path, "DELETE FROM log WHERE stream = 513; UPDATE identity SET pruned = 517")
		}
		return nil
	}), storage.ErrPruned, "record 513 ")
}

func TestRecordsGoesOnPastSeveralOfTheLargestPayloads(t *testing.T) {
	f := newFilled(t, 2)
	f.Execute(f.path, fmt.Sprintf("PRAGMA journal_mode = DELETE; UPDATE log SET payload = zeroblob(%d) WHERE sequence IN (1, 2, 3)", wire.MaxPayload))
	read := 0
	require.NoError(t, f.open().Records(t.Context(), 0, 8, func(wire.Record) error { read++; return nil }))
	require.Equal(t, 8, read)
}

func TestEachKindOfRowIsGuardedByItsChecksumAndOutlastsAPrune(t *testing.T) {
	f := newFilled(t, 0)
	log := f.open()
	var want []storage.Entry
	for i, kind := range []wire.Kind{
		wire.KindPlan, wire.KindBinding, wire.KindTakeover, wire.KindCredit, wire.KindRequest, wire.KindReceipt,
		wire.KindApplication, wire.KindApproval, wire.KindIntent, wire.KindResult, wire.KindClosure,
	} {
		e := storage.Entry{Sequence: int64(1 + i), Kind: kind, Note: []byte("a"), Body: []byte("a")}
		want = append(want, e)
		e.Episode, e.Stream = "e", 1
		require.NoError(t, log.Update(func(tx storage.Tx) error { return tx.Append(e) }))
		for _, column := range []string{"note", "body"} {
			f.Execute(f.path, fmt.Sprintf("UPDATE log SET %s = x'62' WHERE kind = '%s'", column, kind))
			require.ErrorIs(t, history(log, "e"), storage.ErrDamaged, kind)
			f.Execute(f.path, fmt.Sprintf("UPDATE log SET %s = x'61' WHERE kind = '%s'", column, kind))
		}
	}
	require.NoError(t, log.(storage.Upkeep).Prune(t.Context(), 12, []string{"e"}))
	require.NoError(t, log.View(func(s storage.Snapshot) error {
		require.Equal(t, want, storetest.Must(s.History("e", 0)))
		return nil
	}))
}

func TestTheErrorOfARefusedRowHasNoPayload(t *testing.T) {
	err := newFilled(t, 1).open().Update(func(tx storage.Tx) error {
		return tx.Append(storage.Entry{Sequence: 1, Kind: wire.KindRequest, Body: []byte("b"), Payload: []byte("secret")})
	})
	require.ErrorContains(t, err, "UNIQUE")
	storetest.RequireNoSecret(t, err.Error())
}
