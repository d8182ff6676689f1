package sqlitelog_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/internal/storetest"
)

func TestCreateMakesAWholeLogOrNone(t *testing.T) {
	s := storetest.New(t)
	path, identity := s.Beside("log.db"), s.Identity()
	identity.Format = 1
	require.ErrorIs(t, sqlitelog.Create(path, identity, func(storage.Tx) error { return storetest.ErrFault }), storetest.ErrFault)
	require.Empty(t, s.List(s.Parent), "the folder")
	require.NoError(t, sqlitelog.Create(path, identity, nil))
	require.ErrorIs(t, sqlitelog.Create(path, identity, nil), fs.ErrExist)
	peeked, head, err := sqlitelog.Peek(access.Key{}, path)
	require.NoError(t, err)
	require.Equal(t, fmt.Sprint(1, storage.Head{Chain: identity.Genesis().Chain}), fmt.Sprint(peeked.Format, head), "the format and the head")
	require.Equal(t, []string{"log.db", "\x02\x02"}, []string{s.List(s.Parent), s.Read(path)[18:20]}, "the folder, and the file's mode of journal")
	require.Contains(t, string(identity.Genesis().Body), `"format":1`)
	require.ErrorContains(t, storetest.Err(sqlitelog.Open(s.Beside("none.db"))), "unable to open")
}

func TestRecordsGivesNothingBeyondItsRangeAtAGap(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	s.Damage("DELETE FROM log WHERE sequence = 3")
	require.NoError(t, s.Log().Records(t.Context(), 2, 3, func(wire.Record) error { return storetest.ErrFault }))
}

func TestRecordsRefusesRowsThatLeadBack(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	s.Damage(`ALTER TABLE log RENAME TO former;
				CREATE TABLE log AS SELECT * FROM former UNION ALL SELECT * FROM former WHERE sequence = 3`)
	storetest.RequireError(t, s.Records(t.Context(), 0, func(wire.Record) error { return nil }), storage.ErrDamaged, "record 3 after record 3")
}

func TestPruneStopsAtADamagedRow(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	s.Damage("UPDATE log SET note = x'00' WHERE sequence = 3")
	require.ErrorIs(t, s.Log().(storage.Upkeep).Prune(t.Context(), 6, []string{"e"}), storage.ErrDamaged)
	s.Episode("f", 1)
	require.Len(t, s.AllRecords(), int(s.Last()+1), "the count of records")
}

func TestALogOpensThroughALink(t *testing.T) {
	s := storetest.New(t)
	require.NoError(t, sqlitelog.Create(s.Beside("log.db"), s.Identity(), nil))
	require.NoError(t, errors.Join(os.Symlink("log.db", s.Beside("near")), os.Symlink("near", s.Beside("link"))))
	log, err := sqlitelog.Open(s.Beside("link"))
	require.NoError(t, err)
	s.OnStop(log.Close)
	require.Equal(t, s.Audience, log.Identity().Audience)
}

func TestRecordsTellsAPrunedRecordFromALostOne(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	last := s.Last()
	s.Episode("f", 1)
	require.NoError(t, s.Log().(storage.Upkeep).Prune(t.Context(), last+1, []string{"e"}))
	s.Damage(fmt.Sprint("DELETE FROM log WHERE sequence = ", last+1))
	from := func(first int64) error { return s.Records(t.Context(), first, func(wire.Record) error { return nil }) }
	storetest.RequireError(t, from(last), storage.ErrPruned, fmt.Sprint("record ", last, " "))
	require.ErrorIs(t, from(0), storage.ErrPruned)
	require.NoError(t, from(last+1))
}

func TestRecordsReadsNoRowBeyondItsRange(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	s.Damage("ALTER TABLE log RENAME time TO old; ALTER TABLE log ADD time ANY; UPDATE log SET time = iif(sequence = 4, 'never', old)")
	require.NoError(t, s.Log().Records(t.Context(), 2, 3, func(wire.Record) error { return nil }))
	require.Error(t, s.Log().Records(t.Context(), 2, 4, func(wire.Record) error { return nil }))
}

func TestPeekLeavesAKilledStoresFilesAsTheyAre(t *testing.T) {
	s := storetest.OnDisk(t)
	killed := s.Beside("killed")
	require.NoError(t, os.CopyFS(killed, os.DirFS(s.Folder)))
	files := s.List(killed)
	identity, _, err := sqlitelog.Peek(access.Key{}, killed+"/store.db")
	require.NoError(t, err)
	require.Equal(t, s.Audience, identity.Audience)
	require.Equal(t, files, s.List(killed))
}

func TestANewerLogIsKnownAlthoughItsSchemaCannotBeParsed(t *testing.T) {
	s := storetest.New(t)
	path := s.Beside("log.db")
	require.NoError(t, sqlitelog.Create(path, s.Identity(), nil))
	s.Execute(path, `PRAGMA user_version = 3; PRAGMA writable_schema = ON;
		UPDATE sqlite_schema SET sql = sql || ', FUTURE' WHERE name = 'packed'`)
	require.ErrorIs(t, storetest.Err(sqlitelog.Open(path)), storage.ErrNewer)
}

func TestALogOpensIfItsFirstPageIsWholeOnlyInTheWriteAheadLog(t *testing.T) {
	f := newFilled(t, 1)
	f.open()
	f.Execute(f.path, "PRAGMA user_version = 2")
	killed := f
	killed.path = f.Beside("killed.db")
	f.Write(killed.path+"-wal", f.Read(f.path+"-wal"))
	f.Write(killed.path, "torn"+f.Read(f.path)[4:])
	require.NoError(t, history(killed.open(), "0"))
}

func TestADatabaseThatIsNoLogIsLeftAsItIs(t *testing.T) {
	s := storetest.New(t)
	path := s.Beside("other.db")
	s.Write(path, "")
	s.Execute(path, "CREATE TABLE theirs (a); PRAGMA user_version = 1")
	before := s.Read(path)
	require.ErrorContains(t, storetest.Err(sqlitelog.Open(path)), "not a TAC store")
	require.True(t, before == s.Read(path), "the file has changed")
	require.Equal(t, "other.db", s.List(s.Parent))
}

func TestAWriteThatTheSystemRefusesIsNoDamageAndTheHandleGoesOn(t *testing.T) {
	log := newFilled(t, 0).open()
	write := func(tx storage.Tx) error {
		return tx.Append(storage.Entry{Sequence: 1, Kind: wire.KindGrants, Body: make([]byte, 600<<10)})
	}
	var limit syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 512 << 10, Max: limit.Max}))
	err := log.Update(write)
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	require.ErrorContains(t, err, "I/O error")
	require.NotErrorIs(t, err, storage.ErrDamaged)
	require.NoError(t, log.Update(write))
}
