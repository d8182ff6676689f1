package archive_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/recovery"
	"github.com/tac/tac/internal/seam"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/forge"
)

func TestRepairRebuildsALostDatabaseUnderItsOwnRoot(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	last := s.Last()
	s.Seal()
	s.Stop()
	require.NoError(t, os.Remove(s.Path("store.db")))
	storetest.RequireError(t, irreparable(t.Context(), t, s, nil), archive.ErrNoRoot, "does not open")
	storetest.RequireError(t, irreparable(t.Context(), t, s, s.Ingress.Public()), archive.ErrNoRoot, "another root key")
	for _, name := range []string{"store.db-wal", "store.db-shm", "store.db.repaired"} {
		s.Write(s.Path(name), "left over")
	}
	repair(t, s, s.Root.Public(), archive.Repaired{Records: last}, "store.db-wal store.db-shm")
	require.NotContains(t, s.List(s.Folder), "repaired")
	storetest.RequireRefusal(t, s.Dispatch(s.Compliant("e", 1, 0)[0]), dispatch.Duplicate)
}

// This test has a store that was rolled back go on for a while. What it took meanwhile is submitted again.
func TestRepairSubmitsAgainWhatARolledBackStoreTook(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	last := s.Last()
	s.Seal()
	s.Tamper("DELETE FROM log WHERE sequence > 1; DELETE FROM episodes; DELETE FROM unsettled")
	p := s.Episode("f", 1)[0]
	s.Episode("e", 1)
	for _, episode := range []string{"f", "e"} {
		unheard(t, s, func() error { return s.CloseEpisode(t.Context(), episode) })
	}
	require.NoError(t, errors.Join(s.Intend(p), s.Intend(s.Compliant("e", 1, 0)[0]), s.Dispatcher.Report(t.Context(), s.Compliant("e", 1, 0)[0].Slot, wire.Failed)))
	unheardGrants(t, s, 2)
	s.Damage("UPDATE log SET chain = zeroblob(48) WHERE sequence = 1")
	repair(t, s, nil, archive.Repaired{Records: last, Resubmitted: 7, DatabaseRead: true}, "store.db")
	require.True(t, s.StatusOf("f").Closed, "a closure is lost")
	require.Equal(t, []int64{1002, 1004}, []int64{s.AllRecords()[16].Time, s.AllRecords()[19].Time}, "the times of a plan that was taken again, and of a receipt's application")
	storetest.RequireRefusal(t, s.Dispatch(p), dispatch.Indeterminate)
}

func TestRepairReplacesAnAlteredArchiveAndKeepsIt(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	last := s.Last()
	whole := s.ArchiveText()
	s.RewriteArchive(withLine(t, s, 5, `"execute"`, `"execuTe"`))
	damaged := s.ArchiveText()
	kept := repair(t, s, nil, archive.Repaired{Records: last, DatabaseRead: true}, "archive.jsonl store.db")
	require.Equal(t, []string{whole, damaged}, []string{s.ArchiveText(), s.Read(kept[0])}, "the archive, and the one that is kept")
}

func TestRepairRebuildsALostArchive(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	last := s.Last()
	require.NoError(t, os.Remove(s.File.Name()))
	repair(t, s, nil, archive.Repaired{Records: last, DatabaseRead: true}, "store.db")
}

func TestRepairRebuildsALostFileAfterASeal(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	last := s.Last()
	s.Seal()
	require.NoError(t, os.Remove(s.File.Name()))
	repair(t, s, nil, archive.Repaired{Records: last, DatabaseRead: true}, "store.db")
}

func TestRepairRebuildsALostFileAfterALargeSeal(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	s.AddLargePlans()
	s.Seal()
	require.NoError(t, os.Remove(s.File.Name()))
	repair(t, s, nil, archive.Repaired{Records: s.Last(), DatabaseRead: true}, "store.db")
}

// This test loses the database and the archive's file. Records may have followed the last segment.
func TestRepairDoesNotTakeSegmentsForTheEndOfTheLog(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	s.Seal()
	s.AddLargePlans()
	s.Seal()
	require.Len(t, s.Segments(), 2, "the number of segments")
	s.Stop()
	require.NoError(t, os.Remove(s.Path("store.db")))
	s.RewriteArchive("")
	storetest.RequireError(t, irreparable(t.Context(), t, s, s.Root.Public()), archive.ErrLoss, "rolled back", "no archive or database at hand goes on from record 15")
	require.ErrorIs(t, irreparable(storetest.Cancelled(), t, s, s.Root.Public()), context.Canceled)
}

func TestRepairCompletesAShortArchiveWithoutItsLineFeed(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	last := s.Last()
	s.RewriteArchive(strings.TrimSpace(strings.Join(storetest.Lines(s.ArchiveText())[:7], "")))
	repair(t, s, nil, archive.Repaired{Records: last, DatabaseRead: true}, "store.db")
}

func TestRepairKeepsAResultFromAFork(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	last := s.Last()
	s.Tamper("DELETE FROM log WHERE sequence = 15")
	require.NoError(t, s.Dispatcher.Report(t.Context(), s.Compliant("s#0", 1, 0)[0].Slot, wire.Done))
	repair(t, s, nil, archive.Repaired{Records: last, Resubmitted: 1, DatabaseRead: true}, "store.db")
}

func TestRepairReplacesAnArchiveWithAnotherChain(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	last := s.Last()
	s.RewriteArchive(storetest.Swap(t, s.ArchiveText(), string(s.AllRecords()[3].Chain.Digest()), string(target.Policy)))
	repair(t, s, nil, archive.Repaired{Records: last, DatabaseRead: true}, "archive.jsonl store.db")
}

func TestRepairTakesRecordsWithoutTimes(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	last := s.Last()
	s.Stop()
	require.NoError(t, os.Remove(s.File.Name()))
	s.Tamper(seam.Version1)
	repair(t, s, nil, archive.Repaired{Records: last, DatabaseRead: true}, "store.db")
}

func TestRepairGoesOnPastARowThatWasLostAfterAPrune(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	require.NoError(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold"))))
	s.Episode("f", 1)
	s.Episode("g", 1)
	s.Damage("DELETE FROM log WHERE sequence = 17")
	repair(t, s, nil, archive.Repaired{Records: 16, Resubmitted: 3, Refused: []string{`record 18, the receipt of "f:0:a"`}, DatabaseRead: true}, "archive.jsonl.refused store.db")
}

func TestRepairFinishesACommitThatBothCopiesHaveCut(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	s.RewriteArchive(strings.Join(storetest.Lines(s.ArchiveText())[:5], ""))
	s.Damage("DELETE FROM log WHERE sequence > 4")
	repair(t, s, nil, archive.Repaired{Records: 4, DatabaseRead: true}, "store.db")
	s.RequireSound()
}

func TestRepairReplacesAnArchiveThatEndsInACheckpoint(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	s.RewriteArchive(s.ArchiveText() + string(s.NewCheckpoint()) + "\n{}\n")
	s.Episode("f", 1)
	repair(t, s, nil, archive.Repaired{Records: s.Last(), DatabaseRead: true}, "archive.jsonl store.db")
}

func TestRepairReplacesAnExportInTheArchivesPlace(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	last := s.Last()
	require.NoError(t, archive.Export(t.Context(), s.Store, s.Beside("export")))
	s.Write(s.Beside("copy"), s.ArchiveText())
	s.RewriteArchive(s.Read(s.Beside("export")))
	require.NoError(t, storetest.Err(archive.Mend(t.Context(), archive.Sources{Archive: s.Beside("copy"), DryRun: true}, s.Folder)))
	repair(t, s, nil, archive.Repaired{Records: last, DatabaseRead: true}, "archive.jsonl store.db")
}

func TestRepairReplacesAnArchiveThatEndsInABlankLine(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	last := s.Last()
	s.RewriteArchive(s.ArchiveText() + "\n")
	repair(t, s, nil, archive.Repaired{Records: last, DatabaseRead: true}, "archive.jsonl store.db")
}

func TestRepairReplacesAnUnreadableDatabase(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	last := s.Last()
	s.Damage("ALTER TABLE log DROP COLUMN time; ALTER TABLE log ADD COLUMN time TEXT DEFAULT 'never'")
	repair(t, s, nil, archive.Repaired{Records: last, DatabaseRead: true}, "store.db")
}

func TestRepairOfTwoDamagedCopiesLosesNoIntent(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	whole := s.ArchiveText()
	s.Damage("DELETE FROM log WHERE sequence > 5")
	for _, text := range []string{withLine(t, s, 6, `"sink"`, `"sinK"`), storetest.Swap(t, whole, storetest.Lines(whole)[6], "")} {
		s.RewriteArchive(text)
		storetest.RequireError(t, irreparable(t.Context(), t, s, nil), archive.ErrLoss, "damaged", "of "+s.File.Name())
	}
	s.RewriteArchive(strings.Join(storetest.Lines(whole)[:3], "") + "{}\n")
	s.Damage("DELETE FROM log WHERE sequence = 4")
	repair(t, s, nil, archive.Repaired{Records: 3, Refused: []string{"record 5, which is damaged"}, DatabaseRead: true}, "archive.jsonl.refused archive.jsonl store.db")
}

func TestRepairPrefersAnAlteredArchiveToALongerFork(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	last := s.Last()
	s.Tamper("DELETE FROM log WHERE sequence > 5; DELETE FROM episodes WHERE name <> 'e'; DELETE FROM unsettled")
	s.Episode("fork", 4)
	s.RewriteArchive(withLine(t, s, 5, `"execute"`, `"execuTe"`))
	repair(t, s, nil, archive.Repaired{Records: last, Resubmitted: 9, DatabaseRead: true}, "archive.jsonl store.db")
}

// This test leaves records in the segments alone, which a file that looks sound knows nothing of.
func TestRepairOfAStaleFileNeedsThePrunedSegments(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	stale := strings.Join(storetest.Lines(s.ArchiveText())[:2], "")
	s.Seal()
	long := s.Compliant("long", 1, 0)
	long[0].Payload = make([]byte, 64<<10)
	require.NoError(t, s.Run(t.Context(), s, long))
	require.NoError(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold"))))
	s.Episode("f", 1)
	s.RewriteArchive(stale)
	last := s.Last()
	require.NoError(t, os.Rename(s.Beside("cold"), s.Beside("away")))
	storetest.RequireError(t, irreparable(t.Context(), t, s, nil), archive.ErrLoss, "damaged", "up to record 1, and not record 15", "whether that folder is mounted")
	require.NoError(t, os.Rename(s.Beside("away"), s.Beside("cold")))
	repair(t, s, nil, archive.Repaired{Records: last, DatabaseRead: true}, "store.db")
}

func TestRepairReplacesADamagedSegment(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	last := s.Last()
	s.Seal()
	require.NoError(t, s.File.AddSegment(s.Segments()[0], storetest.Filling("x")))
	repair(t, s, nil, archive.Repaired{Records: last, DatabaseRead: true}, "archive.jsonl store.db")
}

func TestRepairSetsAMisnamedSegmentAside(t *testing.T) {
	s := storetest.OnDisk(t)
	long := s.Compliant("long", 1, 0)
	long[0].Payload = make([]byte, 64<<10)
	require.NoError(t, s.Run(t.Context(), s, long))
	s.Seal()
	path := s.File.Name() + storage.SegmentsSuffix + "/" + s.Segments()[0]
	require.NoError(t, os.Rename(path, storetest.Swap(t, path, "000000000005-", "000000000095-")))
	name := s.Segments()[0]
	kept := repair(t, s, nil, archive.Repaired{Records: s.Last(), DatabaseRead: true}, "archive.jsonl damaged store.db")
	require.Regexp(t, `/damaged-\w{8}-`+name+`$`, kept[1])
}

// This test has a damaged store publish a payload that is not its request's. No effect can have come after it.
func TestRepairGivesUpARecordThatIsBadInBothCopies(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	s.Episode("f", 1)
	s.Tamper("UPDATE log SET payload = x'00' WHERE sequence = 3")
	s.Episode("g", 1)
	s.RewriteArchive("")
	s.Publish()
	unheardGrants(t, s, 2)
	s.Damage("DELETE FROM log WHERE sequence BETWEEN 10 AND 13")
	want := archive.Repaired{Records: 2, Resubmitted: 7, Refused: []string{"record 3,", "record 4,", "record 14,"}, DatabaseRead: true}
	repair(t, s, nil, want, "archive.jsonl.refused archive.jsonl store.db")
}

func TestRepairGoesOnPastABadRecordWithoutADatabase(t *testing.T) {
	s := storetest.OnDisk(t)
	takeTwice(t, s)
	s.Stop()
	require.NoError(t, os.Remove(s.Path("store.db")))
	repair(t, s, s.Root.Public(), archive.Repaired{Records: 6, Resubmitted: 7}, "archive.jsonl")
}

// It can only be an operator's mistake, since no effect has run.
func TestRepairKeepsAResultAfterABadRecord(t *testing.T) {
	s := storetest.OnDisk(t)
	takeTwice(t, s)
	s.Install(s.Grants(3))
	p := s.Episode("g", 1)[0]
	require.NoError(t, s.Intend(p))
	require.NoError(t, s.Dispatcher.Report(t.Context(), p.Slot, wire.Done))
	s.Publish()
	repair(t, s, nil, archive.Repaired{Records: 6, Resubmitted: 13, DatabaseRead: true}, "archive.jsonl store.db")
}

func TestRepairGivesUpAnAlteredPayloadWithoutADatabase(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	s.Publish()
	s.RewriteArchive(withLine(t, s, 3, `"payload":"`, `"payload":"AAAA`))
	s.Stop()
	require.NoError(t, os.Remove(s.Path("store.db")))
	want := archive.Repaired{Records: 2, Refused: []string{`record 3, the request of "e:0:a": at this point a consumer answers rejected (payload_mismatch)`, "record 4,"}}
	repair(t, s, s.Root.Public(), want, "archive.jsonl.refused archive.jsonl")
}

func TestRepairEndsASnapshotWithoutItsLineFeed(t *testing.T) {
	s := storetest.OnDisk(t)
	s.SealInTwoLines()
	whole := s.ArchiveText()
	s.RewriteArchive(strings.TrimSpace(whole))
	repair(t, s, nil, archive.Repaired{Records: s.Last(), DatabaseRead: true}, "store.db")
	require.Equal(t, whole, s.ArchiveText(), "the archive")
}

func TestRepairReplacesASnapshotWithoutItsLastLine(t *testing.T) {
	s := storetest.OnDisk(t)
	p := s.SealInTwoLines()
	s.RewriteArchive(storetest.Lines(s.ArchiveText())[0])
	unsound(t, s, "record 7 is cut off")
	repair(t, s, nil, archive.Repaired{Records: s.Last(), DatabaseRead: true}, "archive.jsonl store.db")
	require.NoError(t, s.Dispatch(p))
}

func TestRepairRefusesAnotherStoresArchive(t *testing.T) {
	s := storetest.OnDisk(t)
	other, err := consumer.Create(s.Beside("other"), s.Root.Public(), "other")
	require.NoError(t, err)
	s.OnStop(other.Close)
	s.RewriteArchive(s.Read(storetest.Must(archive.Publish(t.Context(), other))))
	require.ErrorContains(t, irreparable(t.Context(), t, s, nil), s.Path("store.db")+" is of another store than "+s.File.Name())
}

// This test cuts the archive between two lines, which leaves it looking sound, and damages the next row of
// the database. Later rows show that an effect has run, which must not be forgotten.
func TestRepairForgetsNoEffectThatLaterRowsShow(t *testing.T) {
	s := storetest.OnDisk(t)
	positions := s.Episode("e", 2)
	require.NoError(t, s.Dispatch(positions[0]))
	s.Publish()
	short := s.ArchiveText()
	s.Install(s.Grants(2))
	require.NoError(t, s.Dispatch(positions[1]))
	s.Stop()
	s.RewriteArchive(short)
	s.Damage("UPDATE log SET body = x'7b' WHERE sequence = 11")
	want := archive.Repaired{Records: 10, Resubmitted: 2, Refused: []string{"record 11, which is damaged (it may be an intent"}, DatabaseRead: true}
	require.NoError(t, os.CopyFS(s.Beside("copy"), os.DirFS(s.Folder)))
	repair(t, s, nil, want, "archive.jsonl.refused store.db")
	storetest.RequireRefusal(t, s.Dispatch(positions[1]), dispatch.Duplicate)
	s.Stop()
	s.Folder = s.Beside("copy")
	s.Damage("UPDATE log SET body = x'7b' WHERE sequence = 12")
	storetest.RequireError(t, irreparable(t.Context(), t, s, nil), archive.ErrLoss, "record 13 of "+s.Path("store.db"))
}

// This test changes the archive between each two of a repair's polls in turn. What is installed must be what
// was audited, so the repair either sees the change or has no more use for that line.
func TestRepairInstallsOnlyWhatItHasAudited(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Publish()
	s.Stop()
	require.NoError(t, os.Remove(s.Path("store.db")))
	whole, noticed := s.ArchiveText(), 0
	other := string(forge.Archive([]wire.Record{genesis(t, s), {Data: target.Sign(s.Root, s.Grants(7)), Time: 1001}}))
	for _, changed := range []string{other, storetest.Swap(t, whole, `"enabled":true`, `"enabled":null`), storetest.Lines(whole)[0]} {
		for moment, polls, most := 0, 0, 1; moment < most; moment, most = moment+1, max(most, polls) {
			polls = 0
			s.RewriteArchive(whole)
			_, err := repairFolder(polled{t.Context(), func() {
				if polls++; polls == moment+1 {
					s.Write(s.File.Name(), changed)
				}
			}}, s.Folder, s.Root.Public())
			if err == nil {
				s.Restart()
				last := s.AllRecords()[s.Last()]
				require.True(t, moment == 0 || strings.Contains(whole, string(last.Data)), "at moment %d, a record is installed that was not rehearsed", moment)
				s.Stop()
				require.NoError(t, os.Remove(s.Path("store.db")))
			} else if strings.Contains(err.Error(), "has changed while") {
				noticed++
			} else if !errors.As(err, new(*recovery.Refusal)) {
				require.NoError(t, err)
			}
		}
		require.True(t, noticed > 0, "no change is noticed")
		noticed = 0
	}
}

func TestRepairChangesNothingWhenItCannotBegin(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Publish()
	user, err := consumer.Open(s.Folder)
	require.NoError(t, err)
	require.ErrorContains(t, storetest.Err(repairFolder(t.Context(), s.Folder, nil)), "is in use")
	require.ErrorContains(t, storetest.Err(archive.Mend(t.Context(), archive.Sources{DryRun: true}, s.Folder)), "is in use")
	require.NoError(t, user.Close())
	require.ErrorIs(t, irreparable(storetest.Cancelled(), t, s, nil), context.Canceled)
	s.Damage(fmt.Sprint("PRAGMA user_version = ", 99))
	require.ErrorIs(t, irreparable(t.Context(), t, s, s.Root.Public()), storage.ErrNewer)
	require.NoError(t, os.Remove(s.Path("consumer.pub")))
	storetest.RequireError(t, irreparable(t.Context(), t, s, nil), fs.ErrNotExist, "consumer.pub")
}

// keptOut returns a context that, whenever it is asked, requires that the store cannot be opened, and the count of those times.
func keptOut(t *testing.T, s *storetest.Site) (context.Context, *atomic.Int64) {
	t.Helper()
	asked := new(atomic.Int64)
	return polled{t.Context(), func() {
		asked.Add(1)
		lock, err := folder.Share(s.Folder)
		if !assert.Error(t, err, "the store can be opened meanwhile") {
			assert.NoError(t, lock.Close())
		}
	}}, asked
}

func TestNobodyCanOpenAStoreUntilItsRepairHasEnded(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Publish()
	s.Stop()
	ctx, asked := keptOut(t, s)
	require.NoError(t, storetest.Err(repairFolder(ctx, s.Folder, nil)))
	require.Positive(t, asked.Load())
	s.Restart()
}

func TestRepairReplacesAnAlteredLastLineWithoutItsLineFeed(t *testing.T) {
	s, _, _ := published(t)
	s.RewriteArchive(strings.TrimSpace(withLine(t, s, 5, `","data"`, `","payload":"AAAA","data"`)))
	repair(t, s, nil, archive.Repaired{Records: 5, DatabaseRead: true}, "archive.jsonl store.db")
}

// The repair here refuses a violation, replaces the archive, and ends with a longer log than either copy had.
func TestARepairThatIsKilledAtAnyStepEndsAlikeWhenItRunsAgain(t *testing.T) {
	s, fork := storetest.OnDisk(t), storetest.InMemory(t)
	s.Violation("e")
	s.Episode("f", 1)
	fork.Episode("e", 1)
	fork.Episode("g", 1)
	fork.Publish()
	s.Stop()
	s.RewriteArchive(fork.ArchiveText() + "\n")
	killed := map[string]string{} // A copy of the folder, by the files that it had.
	_, err := repairFolder(polled{t.Context(), func() {
		if files := s.List(s.Folder); killed[files] == "" {
			killed[files] = s.Beside(fmt.Sprint(len(killed)))
			require.NoError(t, os.CopyFS(killed[files], os.DirFS(s.Folder)))
		}
	}}, s.Folder, nil)
	require.NoError(t, err)
	require.Greater(t, len(killed), 3)
	for files, dir := range killed {
		require.NoError(t, storetest.Err(repairFolder(t.Context(), dir, nil)), files)
		for _, name := range []string{"archive.jsonl", "archive.jsonl.refused", "archive.jsonl.withheld"} {
			require.Equal(t, s.Read(s.Path(name)), s.Read(dir+"/"+name), files)
		}
	}
}

func TestARepairThatFailsAtItsLastStepLeavesTheDatabase(t *testing.T) {
	s, whole, _ := published(t)
	s.Stop()
	s.RewriteArchive(whole + "\n")
	_, err := repairFolder(polled{t.Context(), func() {
		if strings.Contains(s.List(s.Folder), "archive.jsonl.damaged") { // The new database is open by now.
			require.NoError(t, os.RemoveAll(s.Path("store.db.repaired")))
		}
	}}, s.Folder, nil)
	require.ErrorAs(t, err, new(*os.LinkError))
	require.NoError(t, storetest.Err(repairFolder(t.Context(), s.Folder, nil)))
}

// The archive's name leaves no room for the ending of a file that is kept.
func TestAnArchiveThatCannotBeKeptIsNotReplaced(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	s.Publish()
	s.Stop()
	damaged, far := storetest.Swap(t, s.ArchiveText(), `"execute"`, `"execuTe"`), s.Beside(strings.Repeat("a", 240))
	s.Write(far, damaged)
	require.NoError(t, errors.Join(os.Remove(s.File.Name()), os.Symlink(far, s.File.Name())))
	require.ErrorIs(t, storetest.Err(repairFolder(t.Context(), s.Folder, nil)), syscall.ENAMETOOLONG)
	require.Equal(t, damaged, s.Read(far))
}
