package archive_test

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/forge"
)

// spoil stops the store, and makes these rows of its database unreadable.
func spoil(t *testing.T, s *storetest.Site, rows string) {
	t.Helper()
	s.Stop()
	s.Damage("ALTER TABLE log RENAME time TO old; ALTER TABLE log ADD time ANY; UPDATE log SET time = iif(" + rows + ", 'never', old)")
}

// This test damages the payload of a violation's request, in the only copy. The hold must outlive either disk.
func TestALostViolationWithholdsClaimsOnEitherDisk(t *testing.T) {
	s := storetest.OnDisk(t)
	path, p := s.MoveArchive("off-disk"), s.Episode("e", 1)[0]
	from := backUp(t, s)
	s.Violation("f")
	s.RewriteArchive(withLine(t, s, 7, `"payload":"`, `"payload":"AAAA`))
	s.Stop()
	require.NoError(t, os.Remove(s.Path("store.db")))
	s.Write(path+".refused", "of an earlier recovery\n")
	want := archive.Repaired{Records: 6, Refused: []string{"record 7, the request", "record 8, the receipt"}}
	repair(t, s, s.Root.Public(), want, "archive.jsonl.refused off-disk")
	storetest.RequireError(t, s.Claim(p), consumer.ErrWithheld, "a violation")
	list := s.Read(path + ".refused")
	require.Len(t, storetest.Lines(list), 3)
	require.True(t, strings.HasSuffix(list, "as a violation or a revocation does)\n"), "the list of refused records is %q", list)

	require.NoError(t, os.Rename(path+".withheld", s.Beside("away")))
	require.ErrorIs(t, s.Claim(p), consumer.ErrWithheld)
	require.NoError(t, archive.Backup(t.Context(), s.Store, s.Beside("later")))
	later, err := archive.Restore(t.Context(), archive.Sources{Backup: s.Beside("later"), Archive: path, DryRun: true}, s.Beside("none"))
	require.NoError(t, err)
	require.True(t, strings.HasPrefix(later.Withheld, "when this copy was made, claims are withheld"), "a later backup gives %q", later.Withheld)
	require.NoError(t, os.Rename(s.Beside("away"), path+".withheld"))

	from.Archive = s.Beside("copy")
	s.Write(from.Archive, s.ArchiveText())
	restored := restore(t, s, from)
	require.Equal(t, s.Read(path+".withheld"), restored.Withheld, "the reason")
	require.Len(t, storetest.Lines(restored.Withheld), 1, "the count of its lines")
	require.ErrorIs(t, s.Claim(p), consumer.ErrWithheld)
	s.FailAt("Lock 1")
	require.ErrorIs(t, s.Release(t.Context()), storetest.ErrFault)
	s.MoveArchive("elsewhere")
	s.Write(s.Beside("elsewhere.withheld"), "also here\n")
	require.NoError(t, s.Release(t.Context()))
	require.NoError(t, s.Claim(p))

	require.NoError(t, os.Mkdir(s.Path("archive.jsonl.withheld"), 0o700)) // A note that cannot be read withholds too.
	require.ErrorContains(t, s.Claim(s.Episode("g", 1)[0]), "archive.jsonl.withheld")
}

func TestADryRunGivesThePlanAndChangesNothing(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	last := s.Last()
	from := backUp(t, s)
	s.RewriteArchive(withLine(t, s, 5, `"execute"`, `"execuTe"`))
	s.Stop()
	files, text := s.List(s.Folder), s.ArchiveText()
	plan, err := archive.Mend(t.Context(), archive.Sources{Repair: true, DryRun: true}, s.Folder)
	require.NoError(t, err)
	require.Equal(t, "records 0 to 4 from "+s.File.Name()+"\nrecords 5 to 15 from "+s.Path("store.db")+"\n", plan.Plan, "the plan")
	require.Equal(t, files, s.List(s.Folder))
	require.Equal(t, text, s.ArchiveText())
	require.Equal(t, last, plan.To)
	from.DryRun = true
	require.Equal(t, last, storetest.Must(archive.Restore(t.Context(), from, s.Beside("restored"))).To, "the last record")
	require.ErrorIs(t, storetest.Err(os.Stat(s.Beside("restored"))), fs.ErrNotExist)
}

// requireNothingWithheld requires that none of these archives seems to have the remains of a lost record, and repairs the last.
func requireNothingWithheld(t *testing.T, s *storetest.Site, texts ...string) {
	t.Helper()
	last := s.Last()
	s.Stop()
	for i, text := range texts {
		s.RewriteArchive(text)
		plan, err := archive.Mend(t.Context(), archive.Sources{Archive: s.File.Name(), DryRun: true}, s.Folder)
		require.NoError(t, err, "archive %d", i)
		require.Equal(t, archive.Restored{From: last, To: last}, outline(plan), "archive %d", i)
	}
	repair(t, s, nil, archive.Repaired{Records: last, DatabaseRead: true}, "archive.jsonl store.db")
}

// published returns a site whose archive has the records 0 to 5, with that archive and its last record.
func published(t *testing.T) (s *storetest.Site, whole string, last wire.Record) {
	t.Helper()
	s = storetest.OnDisk(t)
	s.Episode("e", 1)
	s.Publish()
	return s, s.ArchiveText(), s.AllRecords()[5]
}

func TestShortJunkAndADamagedCheckpointWithholdNothing(t *testing.T) {
	s, whole, _ := published(t)
	checkpoint := storetest.Swap(t, string(s.NewCheckpoint()), `"checkpoint"`, `"checkp0int"`)
	requireNothingWithheld(t, s, whole+"damaged\n", whole+strings.Repeat("x", 96)+"\n", whole+checkpoint+"\n")
}

func TestADamagedSealWithholdsNothing(t *testing.T) {
	s, whole, last := published(t)
	seal := storetest.SealLine(storetest.ConsumerKey(), last, s.Snapshot(), nil)
	with := func(old, damage string) string { return whole + storetest.Swap(t, seal, old, damage) }
	requireNothingWithheld(t, s, with(`"seal"`, `"sea1"`), with("TAC-Seal", "TAC-Sea1"), with(`{"sequence":5`, `{"sequence":6`),
		with(string(last.Chain.Digest()), string(target.Policy)), with(`"data"`, `"date"`),
		whole+storetest.SealLine(s.Root, wire.Record{Sequence: 99, Chain: s.AllRecords()[3].Chain}, s.Snapshot(), nil))
}

func TestAMisnumberedOrSplitLineWithholdsNothing(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	whole := s.ArchiveText()
	line := storetest.Lines(whole)[15]
	with := func(old, damage string) string {
		return storetest.Swap(t, whole, line, storetest.Swap(t, line, old, damage))
	}
	requireNothingWithheld(t, s, with(`"sequence":15`, `"sequence":95`), with(string(s.AllRecords()[15].Chain.Digest()), string(target.Policy)),
		with(`"sequence":15`, `"sequence":11`), with(line, line[:120]+"\n"+line[120:]+strings.Repeat("x", 200)+"\n"))
}

func TestCarriageReturnsAreNoDamage(t *testing.T) {
	s, whole, _ := published(t)
	s.RewriteArchive(strings.ReplaceAll(whole, "\n", "\r\n"))
	repair(t, s, nil, archive.Repaired{Records: 5, DatabaseRead: true}, "store.db")
}

func TestRepairRefusesALineThatIsTooLongToRead(t *testing.T) {
	s, whole, _ := published(t)
	s.RewriteArchive(whole + strings.Repeat("x", 24<<20+1) + "\n")
	s.Stop()
	require.ErrorIs(t, storetest.Err(repairFolder(t.Context(), s.Folder, nil)), archive.ErrLoss)
}

func TestABackupCarriesTheReasonToWithhold(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Write(s.Path("archive.jsonl.withheld"), "a reason\n")
	backUp(t, s)
	require.FileExists(t, s.Beside("backup/archive.jsonl.withheld"))
	require.Regexp(t, `^when this copy was made, .*a reason.*\n$`, s.Read(s.Beside("backup/archive.jsonl.withheld")))
}

func TestAnAcceptedLossGivesEachReasonOnALine(t *testing.T) {
	s := storetest.OnDisk(t)
	plan, err := archive.Restore(t.Context(), archive.Sources{Backup: backUp(t, s).Backup, AcceptLoss: true, DryRun: true}, s.Beside("none"))
	require.NoError(t, err)
	require.Regexp(t, `^no archive or database at hand .*\nthe observer's key \w{16} must be replaced\n$`, plan.Withheld)
}

// This test has the database end at record 13, before an intent whose line is damaged in each way.
func TestRepairRefusesToLoseAnIntentOnADamagedLastLine(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	last := s.Last()
	all := storetest.Lines(s.ArchiveText())
	s.Damage("DELETE FROM log WHERE sequence > 13")
	before, junk := strings.Join(all[:13], ""), strings.Repeat("\x00", 97)+"\n"
	for _, text := range []string{
		before + all[13] + junk,
		before + all[13] + storetest.Swap(t, all[14], `"data"`, `"date"`),
		before + all[13] + storetest.Swap(t, all[14], `"intent"`, `"imtent"`),
		before + strings.TrimSpace(all[13]) + "J" + all[14],
		before + storetest.Swap(t, all[13], `"data"`, `"date"`) + storetest.Swap(t, all[14], `"data"`, `"date"`),
		before + all[13] + storetest.Swap(t, all[14], `"executor"`, `"TAC-Seal-v1"`),
	} {
		s.RewriteArchive(text)
		require.ErrorIs(t, irreparable(t.Context(), t, s, nil), archive.ErrLoss)
	}
	s.RewriteArchive(junk + junk + all[14]) // The database gives it a parent.
	repair(t, s, nil, archive.Repaired{Records: last - 1, DatabaseRead: true}, "archive.jsonl store.db")
	s.RewriteArchive(junk)
	repair(t, s, nil, archive.Repaired{Records: last - 1, DatabaseRead: true}, "archive.jsonl store.db")
}

// This test requires that the rows after one that cannot be read are found, and that an unreadable end is noticed.
func TestRepairReadsPastUnreadableRows(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	last := s.Last()
	whole := storetest.Lines(s.ArchiveText())
	spoil(t, s, "sequence IN (2, 3, 4, 6)")
	s.RewriteArchive(strings.Join(whole[:7], ""))
	repair(t, s, nil, archive.Repaired{Records: last, DatabaseRead: true}, "store.db")
	spoil(t, s, "sequence = 15")
	s.RewriteArchive(strings.Join(whole[:15], ""))
	repair(t, s, nil, archive.Repaired{Records: last - 1, Refused: []string{"record 15, which is damaged"}, DatabaseRead: true}, "archive.jsonl.refused store.db")
	require.NoError(t, s.Release(t.Context()))

	s.Stop()
	s.Damage("ALTER TABLE log RENAME chain TO lost")
	repair(t, s, nil, archive.Repaired{Records: last - 1}, "archive.jsonl.refused store.db")
	s.Stop()
	s.Damage("DELETE FROM identity")
	repair(t, s, s.Root.Public(), archive.Repaired{Records: last - 1}, "archive.jsonl.refused store.db")
}

func TestRepairDoesNotTakeAnExportForTheEndOfTheLog(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	require.NoError(t, archive.Export(t.Context(), s.Store, s.Beside("export")))
	s.RewriteArchive(s.Read(s.Beside("export")))
	s.Damage("DELETE FROM log WHERE sequence > 2")
	storetest.RequireError(t, irreparable(t.Context(), t, s, nil), archive.ErrLoss, "record 5 of "+s.File.Name())
}

func TestRepairTakesTheRowsAfterPrunedOnes(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 3)
	require.NoError(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold"))))
	s.Episode("f", 1)
	repair(t, s, nil, archive.Repaired{Records: s.Last(), DatabaseRead: true}, "store.db")
}

func TestRepairListsAnUnreadableRecordOfAFork(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	s.Publish()
	s.Tamper("DELETE FROM log WHERE sequence > 1; DELETE FROM episodes")
	unheardGrants(t, s, 2)
	spoil(t, s, "sequence = 2")
	repair(t, s, nil, archive.Repaired{Records: 5, Refused: []string{"record 2, which"}, DatabaseRead: true}, "archive.jsonl.refused store.db")
}

func TestRepairListsTheRefusedDispatchesOfAFork(t *testing.T) {
	s := storetest.OnDisk(t)
	positions := s.Episode("e", 2)
	require.NoError(t, s.Claim(positions[0]))
	s.Revoke()
	s.Tamper("DELETE FROM log WHERE sequence > 8; DELETE FROM unsettled")
	require.NoError(t, errors.Join(s.Intend(positions[1]), s.Dispatcher.Report(t.Context(), positions[1].Slot, wire.Failed), s.Intend(positions[0])))
	want := archive.Repaired{Records: 10, Refused: []string{"record 9, the intent: revoked", "record 10, the result"}, DatabaseRead: true}
	repair(t, s, nil, want, "archive.jsonl.refused store.db")
	require.Regexp(t, `^record 9, .*\nrecord 10, .*\n$`, s.Read(s.Path("archive.jsonl.refused")))
}

func TestRepairSubmitsAgainWhatTheSegmentsOfAForkHold(t *testing.T) {
	s := storetest.OnDisk(t)
	for _, version := range []int64{7, 8} {
		require.NoError(t, s.File.AddSegment(fmt.Sprint("0-1-", version), func(w io.Writer) error {
			compressed := gzip.NewWriter(w)
			require.NoError(t, storetest.Err(compressed.Write(forge.Archive([]wire.Record{genesis(t, s), {Data: target.Sign(s.Root, s.Grants(version))}}))))
			return compressed.Close()
		}))
	}
	s.RewriteArchive(s.ArchiveText() + "\n")
	repair(t, s, nil, archive.Repaired{Records: 1, Resubmitted: 2, DatabaseRead: true}, "archive.jsonl damaged damaged store.db")
}

func TestMendTakesALostSegmentFromABackup(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	from := backUp(t, s)
	require.NoError(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold"))))
	s.Episode("f", 1)
	last := s.Last()
	require.NoError(t, os.RemoveAll(s.Beside("cold")))
	require.ErrorIs(t, irreparable(t.Context(), t, s, nil), archive.ErrLoss)
	require.Equal(t, last, storetest.Must(archive.Mend(t.Context(), archive.Sources{Backup: from.Backup}, s.Folder)).From, "the last record before")
	s.Restart()
	s.RequireSound()
}
