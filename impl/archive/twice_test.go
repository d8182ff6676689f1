package archive_test

import (
	"bytes"
	"compress/gzip"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
)

// In each of these tests a claim is won, and a recovery is then given copies that lack its intent.

func TestAStoreThatIsRestoredFromOneNodeWithholds(t *testing.T) {
	for name, change := range map[string]func(*storetest.Site, *archive.Sources){
		"a copy of the archive": func(s *storetest.Site, from *archive.Sources) {
			from.Archive = s.Beside("saved")
			s.Write(from.Archive, s.ArchiveText())
		},
		"a backup that does not say so": func(s *storetest.Site, _ *archive.Sources) {
			require.NoError(t, os.Remove(s.Beside("backup/archive.jsonl.withheld")))
		},
	} {
		s := storetest.OnNode(t)
		p, from := s.Episode("e", 1)[0], backUp(t, s)
		require.NoError(t, storetest.Err(copyNode(t, s).Claim(t.Context(), p.Command(), "executor")))
		change(s, &from)
		require.Contains(t, storetest.Must(archive.Restore(t.Context(), from, s.Beside("new"))).Withheld, "other nodes", name)
		require.ErrorIs(t, open(t, s, "new").claim(p), consumer.ErrWithheld, name)
	}
}

func TestARollForwardWithholdsAlthoughNoNodeHadNoticedTheLoss(t *testing.T) {
	s := storetest.OnNode(t)
	positions := s.Episode("e", 2)
	require.NoError(t, s.Claim(positions[0]))
	last := int(s.Last())
	require.NoError(t, storetest.Err(copyNode(t, s).Claim(t.Context(), positions[1].Command(), "executor")))
	s.Stop()
	loseAfter(t, s, last-1)
	require.Contains(t, storetest.Must(archive.Mend(t.Context(), archive.Sources{}, s.Folder)).Withheld, "had lost records")
	require.ErrorIs(t, open(t, s, "store").claim(positions[1]), consumer.ErrWithheld)
}

func TestAKilledRestoreIsNotTakenForAnEarlierOneIntoTheSamePath(t *testing.T) {
	s := storetest.OnDisk(t)
	p, from := s.Episode("e", 1)[0], backUp(t, s)
	require.NoError(t, storetest.Err(archive.Restore(t.Context(), from, s.Beside("new"))))
	require.NoError(t, open(t, s, "new").claim(p))
	s.Stop()
	require.NoError(t, os.Rename(s.Beside("new"), s.Beside("former")))
	require.NoError(t, os.Mkdir(s.Beside("new"), 0o700))
	s.Write(s.Beside("new/store.db.restored"), "")
	s.Write(s.Beside("new/store.recovery"), "KILLED")
	require.NoError(t, storetest.Err(archive.Restore(t.Context(), from, s.Beside("new"))))
	require.ErrorIs(t, open(t, s, "new").claim(p), consumer.ErrWithheld)
}

func TestARepairReadsTheArchiveThatTheBackupsStoreLinkedTo(t *testing.T) {
	s := storetest.OnDisk(t)
	p := s.Episode("e", 1)[0]
	s.Publish()
	s.Stop()
	require.NoError(t, os.CopyFS(s.Beside("stale"), os.DirFS(s.Folder)))
	s.Restart()
	s.MoveArchive("far")
	from := archive.Sources{Backup: backUp(t, s).Backup}
	require.NoError(t, s.Claim(p))
	t.Chdir(from.Backup)
	require.Less(t, storetest.Must(archive.Mend(t.Context(), archive.Sources{DryRun: true}, s.Beside("stale"))).To, s.Last(), "with no backup named")
	require.NoError(t, storetest.Err(archive.Mend(t.Context(), from, s.Beside("stale"))))
	storetest.RequireRefusal(t, open(t, s, "stale").claim(p), dispatch.Indeterminate)
}

func TestAnOlderCopyDoesNotVouchForAnArchiveWhoseEndIsOverwritten(t *testing.T) {
	s := storetest.OnDisk(t)
	from := backUp(t, s)
	s.Write(s.Beside("older"), s.ArchiveText())
	p := s.Episode("e", 1)[0]
	s.Publish()
	legible := s.ArchiveText()
	require.NoError(t, s.Claim(p))
	from.Archive, from.Others = s.Beside("newer"), []string{s.Beside("older")}
	s.Write(from.Archive, legible+strings.Repeat("\x00", len(s.ArchiveText())-len(legible)))
	storetest.RequireError(t, unrestorable(t, s, from), archive.ErrLoss, "record 5 of the log")
}

func TestTheArchiveThatABackupsStoreLinkedToCountsWithoutAnyOther(t *testing.T) {
	s := storetest.OnDisk(t)
	p := s.Episode("e", 1)[0]
	s.Publish()
	s.Stop()
	require.NoError(t, os.CopyFS(s.Beside("stale"), os.DirFS(s.Folder)))
	require.NoError(t, os.Remove(s.Beside("stale/archive.jsonl")))
	s.Restart()
	s.MoveArchive("far")
	from := archive.Sources{Backup: backUp(t, s).Backup}
	require.NoError(t, s.Claim(p))
	s.Revoke()
	require.ErrorIs(t, storetest.Err(archive.Mend(t.Context(), from, s.Beside("stale"))), archive.ErrLoss)
	from.AcceptLoss, from.DryRun = true, true
	require.Equal(t, s.Last(), storetest.Must(archive.Restore(t.Context(), from, s.Beside("new"))).Repaired.Records)
}

func TestASegmentThatCannotBeReadInAPrunesFolderShowsThatAnArchiveIsOlder(t *testing.T) {
	s := storetest.OnDisk(t)
	p, from := s.Episode("e", 1)[0], backUp(t, s)
	prune := func() { require.NoError(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold")))) }
	prune()
	from.Archive, from.Others = s.Beside("older"), []string{s.Beside("cold")}
	s.Write(from.Archive, s.ArchiveText())
	require.NoError(t, s.Claim(p))
	prune()
	last := s.Segments()[1]
	require.NoError(t, os.Truncate(s.Beside("cold/"+last), 20))
	storetest.RequireError(t, unrestorable(t, s, from), archive.ErrLoss, last)
}

func TestWhatIsRecoveredFromTheArchiveOfAMigratedStoreWithholds(t *testing.T) {
	s, url := storetest.WithServer(t)
	s.CreateStore()
	s.Publish()
	s.Stop()
	require.NoError(t, os.CopyFS(s.Beside("stale"), os.DirFS(s.Folder)))
	s.Restart()
	far := s.MoveArchive("far")
	from := archive.Sources{Backup: backUp(t, s).Backup, Archive: far, DryRun: true}
	s.Stop()
	require.Empty(t, storetest.Must(archive.Restore(t.Context(), from, s.Beside("new"))).Withheld)
	require.NoError(t, storetest.Err(archive.Migrate(t.Context(), s.Folder, url)))
	require.NoError(t, open(t, s, "store").Withheld(t.Context()))
	require.Contains(t, storetest.Must(archive.Restore(t.Context(), from, s.Beside("new"))).Withheld, "other nodes")
	require.Contains(t, storetest.Must(archive.Mend(t.Context(), archive.Sources{Archive: s.Folder}, s.Beside("stale"))).Withheld, "other nodes")
}

func TestEveryNodeOfAStoreThatHadLostItsArchiveToAnotherWithholds(t *testing.T) {
	s, url := storetest.WithServer(t)
	s.CreateStore()
	s.Publish()
	s.MoveArchive("far")
	require.NoError(t, storetest.Err(archive.Restore(t.Context(), backUp(t, s), s.Beside("new"))))
	s.Stop()
	require.NoError(t, storetest.Err(archive.Migrate(t.Context(), s.Folder, url)))
	require.NoError(t, os.Remove(s.File.Name())) // The node then has an archive of its own.
	require.ErrorIs(t, open(t, s, "store").Withheld(t.Context()), consumer.ErrWithheld)
}

func TestALinkToAnArchiveDoesNotHideWhatItsFolderKnows(t *testing.T) {
	s := storetest.OnDisk(t)
	from := backUp(t, s)
	from.Archive, from.DryRun = s.Beside("latest"), true
	require.NoError(t, os.Symlink(s.File.Name(), from.Archive))
	s.Write(s.Path("database.json"), "")
	require.Contains(t, storetest.Must(archive.Restore(t.Context(), from, s.Beside("new"))).Withheld, "other nodes")
	s.Write(s.Path("store.published"), publishedUpTo(9))
	storetest.RequireError(t, unrestorable(t, s, from), archive.ErrLoss, "store.published")
}

func TestANodesRepairWithholdsAlthoughTheLostMessageHasBeenSentAgain(t *testing.T) {
	s := storetest.OnNode(t)
	require.NoError(t, os.CopyFS(s.Beside("copy"), os.DirFS(s.Folder)))
	lost := s.Plan(s.Compliant("e", 1, 0))
	s.Install(lost)
	s.Publish()
	s.Stop()
	loseAfter(t, s, 1)
	other := open(t, s, "copy").Local
	for _, plan := range []*wire.Plan{s.Plan(s.Compliant("f", 1, 0)), lost} {
		require.NoError(t, target.Submit(t.Context(), other, target.Sign(s.Root, plan), nil))
	}
	restored := storetest.Must(archive.Mend(t.Context(), archive.Sources{Repair: true}, s.Folder))
	require.Equal(t, archive.Restored{From: 3, To: 3, Withheld: hadLost}, outline(restored))
}

func TestALaterSegmentOfAnotherStoreInAPrunesFolderShowsNothing(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	from := backUp(t, s)
	require.NoError(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold"))))
	var foreign bytes.Buffer
	require.NoError(t, gzip.NewWriter(&foreign).Close())
	s.Write(s.Beside("cold/"+storetest.Swap(t, s.Segments()[0], "000000000005-", "000000000095-")), foreign.String())
	from.Others = []string{s.Beside("cold")}
	require.Equal(t, s.Last(), storetest.Must(archive.Restore(t.Context(), from, s.Beside("new"))).To)
}

// This test needs no server, since only a file tells a node's folder or archive from another.
func TestABackupOrAnArchiveThatSaysItIsANodesWithholds(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Write(s.Path("database.json"), "")
	from := backUp(t, s)
	from.Archive, from.DryRun = s.Beside("saved"), true
	s.Write(from.Archive, s.ArchiveText())
	withheld := func() string { return storetest.Must(archive.Restore(t.Context(), from, s.Beside("new"))).Withheld }
	require.Contains(t, withheld(), "other nodes")
	require.NoError(t, os.Remove(s.Beside("backup/archive.jsonl.withheld")))
	require.Empty(t, withheld())
	s.Write(from.Archive+".migrated", "")
	require.Contains(t, withheld(), "other nodes")
}
