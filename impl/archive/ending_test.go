package archive_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
)

// This test overwrites an archive from within the backup's last record, or from just after it, so that an intent is lost.
func TestAnOverwrittenEndIsNotTakenForTheEndOfTheLog(t *testing.T) {
	s := storetest.OnDisk(t)
	p, from := s.Episode("e", 1)[0], backUp(t, s)
	backedUp := len(s.ArchiveText())
	require.NoError(t, s.Claim(p))
	whole := s.ArchiveText()
	overwritten := func(start, end int, with string) string {
		return whole[:start] + strings.Repeat(with, end-start) + whole[end:]
	}
	for _, text := range []string{
		overwritten(backedUp+40, len(whole), "\x00"), overwritten(backedUp+40, len(whole), "\x7f"),
		overwritten(backedUp-20, len(whole)-20, "\x00"), overwritten(backedUp-20, len(whole)-20, "x"), overwritten(backedUp-20, len(whole)-1, "x"),
		whole[:backedUp] + strings.Repeat("\x00", 97), whole[:backedUp] + strings.Repeat("\xff", 97), whole[:backedUp] + strings.Repeat("é", 49),
		whole[:backedUp] + strings.Repeat("x", 1<<17) + "\x00", whole[:backedUp] + "\x00" + strings.Repeat("x", 1<<17),
		whole[:backedUp] + strings.Repeat("\x01", 97), whole[:backedUp] + strings.Repeat("\x1a", 97),
	} {
		s.RewriteArchive(text)
		for _, from.TrustExport = range []bool{true, false} {
			require.ErrorIs(t, unrestorable(t, s, from), archive.ErrLoss)
		}
	}
	from.DryRun = true
	spoiled, junk := overwritten(backedUp-20, backedUp-10, "\x00")[:backedUp], strings.Repeat("x", 96)+"\n"
	for _, text := range []string{
		spoiled, spoiled + junk + junk, whole[:backedUp] + strings.Repeat("~ ", 100), whole[:backedUp] + strings.Repeat("\x00", 96),
	} {
		s.RewriteArchive(text)
		require.Equal(t, backedUpTo(t, from), storetest.Must(archive.Restore(t.Context(), from, s.Beside("none"))).To, "the last record")
	}

	// Only the second of two archives shows the end, and each ends in an unfinished line.
	s.RewriteArchive(storetest.Lines(whole)[0] + "{")
	s.Write(s.Beside("second"), spoiled+"{")
	from.Others = []string{s.Beside("second")}
	require.EqualValues(t, 2, storetest.Must(archive.Restore(t.Context(), from, s.Beside("none"))).Unfinished, "the bytes that are left out")
}

// This test has damage follow a seal. A seal that the consumer has not signed does not end that damage.
func TestAStrangersSealDoesNotShowTheEndOfTheLog(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	s.Seal()
	sealed := s.ArchiveText()
	require.NoError(t, s.CloseEpisode(t.Context(), "e"))
	from, closure := backUp(t, s), storetest.Lines(s.ArchiveText())[1]
	from.DryRun = true
	s.RewriteArchive(sealed + storetest.Swap(t, closure, "closure", "cl0sure"))
	require.Equal(t, s.Last(), storetest.Must(archive.Restore(t.Context(), from, s.Beside("none"))).To, "the last record")
	s.RewriteArchive(sealed + storetest.Swap(t, closure, "closure", strings.Repeat("x", 200)) + storetest.SealLine(s.Root, s.AllRecords()[6], s.Snapshot(), nil))
	require.ErrorIs(t, unrestorable(t, s, from), archive.ErrLoss)
}

// This test has the database and the archive lose the same intent, which only store.published still shows.
func TestAnIntentThatBothCopiesHaveLostIsRemembered(t *testing.T) {
	s := storetest.OnDisk(t)
	s.MoveArchive("off-disk")
	p, from := s.Episode("e", 1)[0], backUp(t, s)
	short := s.ArchiveText()
	s.Stop()
	database := s.Read(s.Path("store.db"))
	store := open(t, s, "store")
	require.NoError(t, store.claim(p))
	s.Stop()
	s.Write(s.Path("store.db"), database)
	for _, text := range []string{"", short} {
		s.RewriteArchive(text)
		storetest.RequireRefusal(t, open(t, s, "store").claim(p), dispatch.Unpublished, "rolled back", "has published record 6")
		storetest.RequireError(t, irreparable(t.Context(), t, s, nil), archive.ErrLoss, "record 6 of "+s.Path("store.published"))
	}
	storetest.RequireError(t, unrestorable(t, s, from), archive.ErrLoss, "store.published")
	s.Write(s.Path("copy"), short) // The folder says nothing of any other file.
	require.NoError(t, storetest.Err(archive.Restore(t.Context(), archive.Sources{Backup: from.Backup, Archive: s.Path("copy"), DryRun: true}, s.Beside("none"))))

	remembered := s.Read(s.Path("store.published"))
	s.Write(s.Path("store.published"), remembered[:7]+"\x07"+remembered[8:])
	require.NoError(t, storetest.Err(archive.Publish(t.Context(), open(t, s, "store").Store))) // A damaged number shows nothing.
	s.Stop()

	s.Write(s.Path("store.published"), publishedUpTo(9))
	require.EqualValues(t, 6, storetest.Must(archive.Mend(t.Context(), archive.Sources{AcceptLoss: true}, s.Folder)).To, "the last record")
	require.True(t, strings.HasPrefix(s.Read(s.Path("store.published")), publishedUpTo(6)), "the last published record is not the new log's last")
	store = open(t, s, "store")
	require.NoError(t, errors.Join(storetest.Err(archive.Publish(t.Context(), store.Store)), target.Submit(t.Context(), store, target.Sign(s.Root, s.Grants(2)), nil)))
	require.ErrorIs(t, store.Withheld(t.Context()), consumer.ErrWithheld)
}

func TestAnExportIsKnownWithoutItsSealOrCheckpoint(t *testing.T) {
	s := storetest.OnDisk(t)
	from := backUp(t, s)
	from.Archive = s.Beside("export")
	require.NoError(t, archive.Export(t.Context(), s.Store, from.Archive))
	all := storetest.Lines(s.Read(from.Archive))
	for lost := len(all) - 2; lost < len(all); lost++ {
		s.Write(from.Archive, strings.Join(slices.Delete(slices.Clone(all), lost, lost+1), ""))
		require.ErrorIs(t, unrestorable(t, s, from), archive.ErrExport)
		accepting := from
		accepting.AcceptLoss = true
		require.Contains(t, storetest.Must(dryRun(t, s, accepting)).Withheld, "later effects would be unknown")
	}
}

func TestRestoreTakesTheArchiveWhereTheBackupIsDamaged(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	from := backUp(t, s)
	from.DryRun = true
	database := filepath.Join(from.Backup, "backup.db")
	s.Execute(database, "UPDATE log SET chain = randomblob(48) WHERE sequence = 5")
	require.Equal(t, s.Last(), storetest.Must(archive.Restore(t.Context(), from, s.Beside("none"))).To, "the last record")
	s.Write(database, strings.Repeat("x", 4096))
	from.Root = s.Root.Public()
	require.Equal(t, s.Last(), storetest.Must(archive.Restore(t.Context(), from, s.Beside("none"))).To, "the last record")
	require.NoError(t, os.Remove(database))
	require.ErrorContains(t, unrestorable(t, s, from), "opening the backup")
}

func TestADryRunLeavesAKilledStoreAsItIs(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	require.NoError(t, os.CopyFS(s.Beside("killed"), os.DirFS(s.Folder)))
	require.NoError(t, os.MkdirAll(s.Beside("killed/store.db.survey/store.db"), 0o700))
	before := s.Read(s.Beside("killed/store.db")) + s.Read(s.Beside("killed/store.db-wal"))
	require.Equal(t, s.Last(), storetest.Must(archive.Mend(t.Context(), archive.Sources{DryRun: true}, s.Beside("killed"))).To, "the last record")
	require.True(t, s.Read(s.Beside("killed/store.db"))+s.Read(s.Beside("killed/store.db-wal")) == before, "a dry run changes the database")
}

// This test leaves the later records in a segment alone, beside a file that is lost or as old as the log.
func TestALogBehindItsSegmentsIsNeitherPublishedNorRepaired(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Publish()
	stale := s.ArchiveText()
	s.Seal()
	s.Episode("e", 1)
	s.Seal()
	running := s.Another()
	require.NoError(t, running.Dispatcher.Publish(t.Context()))
	s.Damage("DELETE FROM log WHERE sequence > 1; DELETE FROM episodes")
	s.RewriteArchive(stale)
	storetest.RequireError(t, running.Dispatcher.Publish(t.Context()), storage.ErrRolledBack, "its segments at 5")
	segment := s.File.Name() + storage.SegmentsSuffix + "/" + s.Segments()[1]
	whole := s.Read(segment)
	for _, content := range []string{whole, whole[:len(whole)/4], "unreadable"} {
		s.Write(segment, content)
		for _, text := range []string{"", stale} {
			s.RewriteArchive(text)
			s.Restart()
			storetest.RequireError(t, s.Dispatcher.Publish(t.Context()), storage.ErrRolledBack, "its segments at 5")
			storetest.RequireError(t, irreparable(t.Context(), t, s, nil), archive.ErrLoss, "record 5 ", s.Segments()[1])
		}
	}
}

func TestTheBackupExplainsSeveralDamagedLinesAtTheEnd(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	from := backUp(t, s)
	from.DryRun = true
	all := storetest.Lines(s.ArchiveText())
	for i := 3; i < len(all); i++ {
		all[i] = storetest.Swap(t, all[i], `"data"`, `"date"`)
	}
	s.RewriteArchive(strings.Join(all, ""))
	plan, err := archive.Restore(t.Context(), from, s.Beside("none"))
	require.NoError(t, err)
	require.Equal(t, archive.Restored{From: 5, To: 5}, outline(plan))
}

func TestEvenTheFirstRecordIsMissedOnceItWasPublished(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Publish()
	s.Damage("DELETE FROM log WHERE sequence > 0")
	s.RewriteArchive(storetest.Lines(s.ArchiveText())[0])
	s.Write(s.Path("store.published"), publishedUpTo(1))
	s.Stop()
	storetest.RequireError(t, storetest.Err(repairFolder(t.Context(), s.Folder, nil)), archive.ErrLoss, "record 1 of "+s.Path("store.published"))
}

func TestEvenTheFirstRecordIsMissedOnceItWasSealed(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Seal()
	s.Damage("DELETE FROM log WHERE sequence > 0")
	require.NoError(t, os.RemoveAll(s.File.Name()+storage.SegmentsSuffix))
	s.Stop()
	storetest.RequireError(t, storetest.Err(repairFolder(t.Context(), s.Folder, nil)), archive.ErrLoss, "record 1 as "+s.File.Name())
}

func TestRepairReadsAndKeepsTheWriteAheadLogOfAKilledStore(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	require.NoError(t, os.CopyFS(s.Beside("killed"), os.DirFS(s.Folder)))
	watch := polled{t.Context(), func() {
		if info, err := os.Stat(s.Beside("killed/store.db.survey")); err == nil {
			require.Zero(t, info.Mode().Perm()&0o077, "what others may do with the copy of the database")
		}
	}}
	repaired, err := repairFolder(watch, s.Beside("killed"), nil)
	require.NoError(t, err)
	require.Equal(t, s.Last(), repaired.Records)
	require.Regexp(t, `/store\.db\.damaged-\w{8} \S+/store\.db-wal\.damaged-\w{8} \S+/store\.db-shm\.damaged-\w{8}$`, strings.Join(repaired.Kept, " "))
	require.NoFileExists(t, s.Beside("killed/store.db-wal"))
}

func TestARecordThatSeveralSourcesHaveExplainsItsDamageOnlyOnce(t *testing.T) {
	s := storetest.OnDisk(t)
	from, backedUp := backUp(t, s), s.ArchiveText()
	p := s.Episode("e", 1)[0]
	s.Publish()
	from.Others, from.AcceptLoss = []string{s.Beside("first"), s.Beside("second")}, true
	for _, path := range from.Others { // An export does not show the end itself.
		s.Write(path, s.ArchiveText()+string(s.NewCheckpoint())+"\n")
	}
	require.NoError(t, s.Claim(p))
	s.RewriteArchive(backedUp + strings.Repeat("\x00", len(s.ArchiveText())-len(backedUp)))
	require.Contains(t, storetest.Must(dryRun(t, s, from)).Withheld, "later effects would be unknown")
}

func TestWhatWasPublishedIsRememberedWithoutTheArchive(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Stop()
	s.Write(s.Path("store.published"), publishedUpTo(6))
	require.NoError(t, os.Remove(s.File.Name()))
	storetest.RequireError(t, storetest.Err(repairFolder(t.Context(), s.Folder, nil)), archive.ErrLoss, "store.published")
}

func TestRepairReadsAWriteAheadLogWithoutItsIndex(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	require.NoError(t, errors.Join(os.CopyFS(s.Beside("killed"), os.DirFS(s.Folder)), os.Remove(s.Beside("killed/store.db-shm"))))
	require.Equal(t, s.Last(), storetest.Must(repairFolder(t.Context(), s.Beside("killed"), nil)).Records)
}

func TestTheLogMustReachTheSealOfAnExportAndOfAPrunedSegment(t *testing.T) {
	s := storetest.OnDisk(t)
	from, short := backUp(t, s), s.ArchiveText()
	from.Archive, from.TrustExport = s.Beside("copy"), true
	s.Revoke()
	s.Write(from.Archive, short+storetest.SealLine(storetest.ConsumerKey(), s.AllRecords()[2], s.Snapshot(), nil))
	storetest.RequireError(t, unrestorable(t, s, from), archive.ErrLoss, "not record 2 as "+from.Archive)
	require.NoError(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold"))))
	s.Write(from.Archive, short)
	from.Others = []string{s.Beside("cold")}
	storetest.RequireError(t, unrestorable(t, s, from), archive.ErrLoss, "record 2 of the segment")
}
