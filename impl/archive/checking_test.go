package archive_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/forge"
)

// requireNamed damages the database of a store that has every kind of record.
func requireNamed(t *testing.T, statements, damage string) {
	t.Helper()
	s := storetest.OnDisk(t)
	s.AddHistory()
	s.Tamper(statements)
	unsound(t, s, damage)
}

func TestCheckNamesAnAlteredBody(t *testing.T) {
	requireNamed(t, "UPDATE log SET body = CAST(body || ' ' AS BLOB) WHERE sequence = 6", "record 6 is damaged in the store")
}

func TestCheckNamesAnAlteredChain(t *testing.T) {
	requireNamed(t, "UPDATE log SET chain = zeroblob(48) WHERE sequence = 6", "record 6 is damaged in the store")
}

func TestCheckNamesAnAlteredTime(t *testing.T) {
	requireNamed(t, "UPDATE log SET time = 1 WHERE sequence = 6", "record 6 is damaged in the store")
}

func TestCheckNamesAnAlteredPayload(t *testing.T) {
	requireNamed(t, "UPDATE log SET payload = x'00' WHERE sequence = 3", "record 3 is damaged in the store")
}

func TestCheckNamesAnAlteredPayloadOfTheSameLength(t *testing.T) {
	requireNamed(t, "UPDATE log SET payload = zeroblob(length(payload)) WHERE sequence = 3", "record 3 is damaged in the store")
}

func TestCheckNamesALostRow(t *testing.T) {
	requireNamed(t, "DELETE FROM log WHERE sequence = 14", "record 14 is damaged in the store")
}

func TestCheckNamesAnAlteredNote(t *testing.T) {
	requireNamed(t, "UPDATE log SET note = x'00' WHERE sequence = 3", "record 3 is damaged: its checksum")
}

func TestCheckNamesAnAlteredSlot(t *testing.T) {
	requireNamed(t, "UPDATE log SET key = 1 WHERE sequence = 3", "record 3 is damaged: its checksum")
}

func TestCheckNamesALostEpisode(t *testing.T) {
	requireNamed(t, "DELETE FROM episodes WHERE name = 'e'", `the archive's records of "e"`)
}

func TestCheckNamesALostStandingPlan(t *testing.T) {
	requireNamed(t, "UPDATE log SET stream = 99 WHERE kind = 'series'", "grants and standing plans")
}

func TestCheckNamesALostOpenDispatch(t *testing.T) {
	requireNamed(t, "DELETE FROM unsettled", "every dispatch that has no result")
}

func TestCheckNamesAnEpisodeWithoutItsPlan(t *testing.T) {
	requireNamed(t, "INSERT INTO episodes VALUES ('f', 6)", "the episode 'f' without its first record")
}

func TestCheckNamesAnOpenDispatchThatHasEnded(t *testing.T) {
	requireNamed(t, "INSERT INTO unsettled VALUES (2, 0)", "a dispatch that it has ended or never begun")
}

func TestCheckNamesAnOpenDispatchThatNeverBegan(t *testing.T) {
	requireNamed(t, "INSERT INTO unsettled VALUES (2, 1)", "a dispatch that it has ended or never begun")
}

func TestCheckNamesADamagedStructure(t *testing.T) {
	requireNamed(t, "CREATE TABLE t (x); INSERT INTO t VALUES (1); PRAGMA writable_schema = ON; DELETE FROM sqlite_schema WHERE name = 't'", "never used")
}

func TestCheckNamesAnAlteredArchive(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	s.MoveArchive("off-disk")
	s.RewriteArchive(withLine(t, s, 5, `"execute"`, `"execuTe"`))
	unsound(t, s, "archive.jsonl is damaged: record 5 is altered")
}

func TestCheckRefusesAStrangersSeal(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	s.Publish()
	s.RewriteArchive(s.ArchiveText() + storetest.SealLine(s.Root, s.AllRecords()[5], s.Snapshot(), nil))
	unsound(t, s, "not signed by this consumer's key")
	repair(t, s, nil, archive.Repaired{Records: s.Last(), DatabaseRead: true}, "archive.jsonl store.db")
}

func TestCheckNoticesALogThatIsCutMeanwhile(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	s.At("Open 1", func() { s.Damage("DELETE FROM log WHERE sequence = 15") })
	storetest.RequireError(t, storetest.Err(archive.Check(t.Context(), s.Store)), storage.ErrDamaged, "record 15 is damaged in the store")
}

func TestCheckMissesNoOpenDispatchAmongSeveral(t *testing.T) {
	s := storetest.OnDisk(t)
	e, f := s.Episode("e", 2), s.Episode("f", 1)
	require.NoError(t, errors.Join(s.Claim(e[0]), s.Claim(f[0]), s.Claim(e[1])))
	s.Tamper("DELETE FROM unsettled WHERE key = 1")
	unsound(t, s, "every dispatch that has no result")
}

func TestEveryOperationTakesMoreThanFitsInMemory(t *testing.T) {
	s := storetest.OnDisk(t)
	from := backUp(t, s)
	s.AddLargePlans()
	s.RequireSound()
	require.NoError(t, storetest.Err(auditText(t, s.ArchiveText(), s.Pins())))
	restore(t, s, from)
	repair(t, s, nil, archive.Repaired{Records: s.Last(), DatabaseRead: true}, "store.db")
}

// This test lets another handle write at each moment of a check.
func TestCheckPassesAStoreThatIsInUse(t *testing.T) {
	s := storetest.InMemory(t)
	positions, own := s.Episode("e", 3), s.Handle
	s.Handle = s.Another()
	own.At("Lock 1", func() { require.NoError(t, s.Claim(positions[0])) })
	checked, err := archive.Check(t.Context(), own.Store)
	require.NoError(t, err)
	require.Equal(t, s.Last(), checked, "the last record")
	own.At("View 1", func() { require.NoError(t, errors.Join(s.Dispatch(positions[1]), s.CloseEpisode(t.Context(), "e"))) })
	require.Equal(t, checked, storetest.Must(archive.Check(t.Context(), own.Store)), "the last record")
	for i, cut := range []int{1, 5} { // A publisher has written a receipt, and little or none of its application.
		own.At("Open 1", func() {
			s.Episode(strings.Repeat("f", i+1), 1)
			s.Publish()
			all := storetest.Lines(s.ArchiveText())
			s.RewriteArchive(strings.Join(all[:len(all)-1], "") + all[len(all)-1][:cut-1])
		})
		checked = storetest.Must(archive.Check(t.Context(), own.Store))
		require.Equal(t, s.Last(), checked, "the last record")
	}
}

// This test lets another handle write after the archive has been audited.
func TestCopiesAndPrunesOfAStoreInUseEndWhereTheirCheckDid(t *testing.T) {
	s := storetest.OnDisk(t)
	positions, own := s.Episode("e", 3), s.Handle
	s.Handle = s.Another()
	meanwhile := func(moment string, p target.Position) (last int64) {
		own.At(moment, func() { require.NoError(t, s.Dispatch(p)) })
		return s.Last()
	}
	last := meanwhile("View 1", positions[0])
	require.NoError(t, archive.Export(t.Context(), own.Store, s.Beside("export")))
	require.Equal(t, last, storetest.Must(auditText(t, s.Read(s.Beside("export")), s.Pins())).Covered)

	last = meanwhile("View 1", positions[1])
	require.NoError(t, archive.Backup(t.Context(), own.Store, s.Beside("backup")))
	require.Equal(t, last, backedUpTo(t, archive.Sources{Backup: s.Beside("backup")}))

	last = meanwhile("Unsettled 1", positions[2])
	require.Equal(t, last, storetest.Must(archive.Prune(t.Context(), own.Store, s.Beside("cold"))).Sealed)
	require.Len(t, s.StatusOf("e").Dispatches, 3)
	require.NoError(t, s.Records(t.Context(), last, func(wire.Record) error { return nil }), "what no segment has")
	s.RequireSound()
}

// This test has more bytes than the check compares at once, and damages the records on both sides of that edge.
func TestCheckComparesEveryRecordOfALargeLog(t *testing.T) {
	s := storetest.OnDisk(t)
	positions := s.Compliant("e", 1, 0)
	positions[0].Payload = make([]byte, 1<<20)
	require.NoError(t, s.Run(t.Context(), s, positions))
	s.RequireSound()
	for sequence := 1; sequence <= 5; sequence++ {
		s.Damage(fmt.Sprint("UPDATE log SET time = time + 1 WHERE sequence = ", sequence))
		storetest.RequireError(t, storetest.Err(archive.Check(t.Context(), s.Store)), storage.ErrDamaged, fmt.Sprint("record ", sequence))
		s.Damage(fmt.Sprint("UPDATE log SET time = time - 1 WHERE sequence = ", sequence))
	}
	s.RewriteArchive(storetest.Swap(t, s.ArchiveText(), ":1002,", ":1003,"))
	storetest.RequireError(t, storetest.Err(archive.Check(t.Context(), s.Store)), storage.ErrDamaged, "record 2")
}

func TestReadGivesEveryRecordUntilItsCallerFails(t *testing.T) {
	s := storetest.InMemory(t)
	s.AddHistory()
	var records []wire.Record
	require.NoError(t, storetest.Err(archive.Read(t.Context(), s.Store, func(r wire.Record) error {
		records = append(records, r)
		return nil
	})))
	require.Equal(t, []byte(s.ArchiveText()), forge.Archive(records), "the records")
	require.ErrorIs(t, storetest.Err(archive.Read(t.Context(), s.Store, func(wire.Record) error { return storetest.ErrFault })), storetest.ErrFault)
}

func TestExportWritesRecordsSealsAndACheckpointToANewFile(t *testing.T) {
	s := storetest.InMemory(t)
	s.AddHistory()
	records, path := s.ArchiveText(), s.Beside("export")
	s.Seal()
	require.NoError(t, archive.Export(t.Context(), s.Store, path))
	want := records + storetest.SealLine(storetest.ConsumerKey(), s.AllRecords()[s.Last()], s.Snapshot(), nil) + string(s.NewCheckpoint()) + "\n"
	require.Equal(t, want, s.Read(path), "the export")
	require.EqualValues(t, 0o600, storetest.Must(os.Stat(path)).Mode(), "its mode")
	s.Without(func() { require.ErrorIs(t, archive.Export(t.Context(), s.Store, path), fs.ErrExist) }, "Lock", "Open")
	storetest.RequireError(t, archive.Export(t.Context(), s.Store, s.Beside("no/export")), fs.ErrNotExist, "making "+s.Beside("no/export")+": no such")
	require.Equal(t, "export", s.List(s.Parent), "the folder")
}

func TestExportOfANewStoreHasItsGenesisAndACheckpoint(t *testing.T) {
	s := storetest.New(t)
	store, err := consumer.Create(s.Folder, s.Root.Public(), s.Audience)
	require.NoError(t, err)
	s.OnStop(store.Close)
	require.NoError(t, archive.Export(t.Context(), store, s.Beside("export")))
	require.Len(t, storetest.Lines(s.Read(s.Beside("export"))), 2, "the count of lines")
}

func TestPublishNamesAPrivateFile(t *testing.T) {
	s := storetest.OnDisk(t)
	require.Equal(t, s.Path("archive.jsonl"), storetest.Must(archive.Publish(t.Context(), s.Store)), "the path")
	require.EqualValues(t, 0o600, storetest.Must(os.Stat(s.Path("archive.jsonl"))).Mode(), "the mode")
}

func TestAMissingArchiveIsNeverBegunAgain(t *testing.T) {
	s := storetest.New(t)
	store, err := s.Create(t.Context(), s.Folder)
	require.NoError(t, err)
	s.OnStop(store.Close)
	path, mark := storetest.Must(archive.Publish(t.Context(), store)), storetest.Must(os.Stat(s.Path("store.published")))
	require.NoError(t, storetest.Err(archive.Publish(t.Context(), store)))
	require.True(t, os.SameFile(mark, storetest.Must(os.Stat(s.Path("store.published")))), "the reserve is written again, or is empty")
	require.True(t, mark.Size() > 0, "the reserve is written again, or is empty")
	require.NoError(t, os.Remove(path))
	storetest.RequireError(t, storetest.Err(archive.Publish(t.Context(), store)), storage.ErrDamaged, path+" is missing")
	require.ErrorIs(t, storetest.Err(os.Stat(path)), fs.ErrNotExist)

	require.NoError(t, errors.Join(os.Remove(s.Path("store.published")), os.Symlink("nowhere", path)))
	storetest.RequireError(t, storetest.Err(archive.Publish(t.Context(), store)), fs.ErrNotExist, "mount")
}

func TestAnArchiveOnAnUnmountedDiskIsWaitedFor(t *testing.T) {
	s := storetest.OnDisk(t)
	p, path := s.Episode("e", 1)[0], s.MoveArchive("off-disk")
	require.NoError(t, os.Rename(path, s.Beside("away")))
	storetest.RequireRefusal(t, s.Claim(p), dispatch.Unpublished, "a link to ../off-disk", "mount")
	storetest.RequireError(t, s.File.AddSegment("x", storetest.Filling("x")), fs.ErrNotExist, "mount")
	storetest.RequireError(t, storetest.Err(s.File.OpenSegment("x")), fs.ErrNotExist, "mount")
	s.Stop()
	storetest.RequireError(t, storetest.Err(repairFolder(t.Context(), s.Folder, nil)), fs.ErrNotExist, "mount")
	require.Equal(t, "away store", s.List(s.Parent), "the mount point")
	require.NoError(t, os.Rename(s.Beside("away"), path))
	s.Restart()
	require.NoError(t, s.Claim(p))
}

func TestCheckNamesAnArchiveThatIsAlteredWithinACommit(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 2)
	s.Publish()
	s.RewriteArchive(withLine(t, s, 5, `"execute"`, `"execuTe"`))
	storetest.RequireError(t, storetest.Err(archive.Check(t.Context(), s.Store)), storage.ErrDamaged, s.File.Name(), "record 5")
}

func TestCheckPassesAnEpisodeThatIsTheFirstRecord(t *testing.T) {
	s := storetest.New(t)
	store, err := consumer.Create(s.Folder, s.Root.Public(), s.Audience)
	require.NoError(t, err)
	s.OnStop(store.Close)
	require.NoError(t, target.Submit(t.Context(), store, target.Sign(s.Root, s.Plan(s.Compliant("e", 1, 0))), nil))
	last, err := archive.Check(t.Context(), store)
	require.NoError(t, err)
	require.EqualValues(t, 1, last)
}

func TestCheckNamesAValueThatEitherCopyHasLostEvenIfItIsSealed(t *testing.T) {
	for _, lost := range []string{"payload = NULL", "time = 0"} {
		s := storetest.OnDisk(t)
		s.Episode("e", 1)
		s.Publish()
		whole := s.ArchiveText()
		s.RewriteArchive(withLine(t, s, 3, `"time":1003,`, ""))
		unsound(t, s, "record 3 is damaged in the store")
		s.RewriteArchive(whole)
		s.Seal()
		s.Tamper("UPDATE log SET " + lost + " WHERE sequence = 3")
		storetest.RequireError(t, storetest.Err(archive.Check(t.Context(), s.Store)), storage.ErrDamaged, "record 3 is damaged in the store")
	}
}

func TestCheckPublishesWhatTheArchiveLacksOrFails(t *testing.T) {
	s, whole, _ := published(t)
	s.RewriteArchive(strings.Join(storetest.Lines(whole)[:3], ""))
	s.Write(s.Path("store.published"), publishedUpTo(5))
	s.Restart()
	s.Trap("Lock 1", func() error { return storage.ErrBusy })
	require.ErrorIs(t, storetest.Err(archive.Check(t.Context(), s.Store)), storage.ErrBusy)
	s.RequireSound()
}

func TestCheckAndPruneNeedNoTemporaryFolder(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddLargePlans()
	t.Setenv("TMPDIR", s.Beside("missing"))
	require.NoError(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold"))))
}
