package archive_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/internal/storetest"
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
