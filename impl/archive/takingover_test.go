package archive_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/internal/storetest"
)

func TestOnlyTheFirstRestoredStoreGivesOutClaims(t *testing.T) {
	s := storetest.OnDisk(t)
	p, from := s.Episode("e", 1)[0], backUp(t, s)
	require.NoError(t, storetest.Err(archive.Restore(t.Context(), from, s.Beside("first"))))
	storetest.RequireError(t, s.Claim(p), consumer.ErrWithheld, s.Beside("first"))
	require.NoError(t, open(t, s, "first").claim(p))
	require.NoError(t, storetest.Err(archive.Restore(t.Context(), from, s.Beside("second"))))
	storetest.RequireError(t, open(t, s, "second").claim(p), consumer.ErrWithheld, s.Beside("first"))
	require.NoError(t, os.Rename(s.Beside("first"), s.Beside("lost")))
	require.NoError(t, storetest.Err(archive.Restore(t.Context(), from, s.Beside("first"))))
	storetest.RequireError(t, open(t, s, "first").Withheld(t.Context()), consumer.ErrWithheld, s.Beside("first"))
}

func TestARestoreStopsAClaimThatIsUnderWay(t *testing.T) {
	s := storetest.OnDisk(t)
	p, from := s.Episode("e", 1)[0], backUp(t, s)
	s.At("Update 1", func() { require.NoError(t, storetest.Err(archive.Restore(t.Context(), from, s.Beside("new")))) })
	storetest.RequireRefusal(t, s.Claim(p), dispatch.Unpublished, "withheld")
	require.NoError(t, open(t, s, "new").claim(p))
}

// This test has the old store change its archive after the restore has read that.
func TestAClaimStopsARestoreThatIsUnderWay(t *testing.T) {
	s := storetest.OnDisk(t)
	positions, from := s.Episode("e", 2), backUp(t, s)
	for _, change := range []func(){
		func() { require.NoError(t, s.Claim(positions[0])) },
		func() { // Another file of the same size takes its place.
			s.Write(s.Beside("other"), s.ArchiveText())
			require.NoError(t, os.Rename(s.Beside("other"), s.File.Name()))
		},
	} {
		require.NoError(t, s.Release(t.Context()))
		_, err := archive.Restore(polled{t.Context(), sync.OnceFunc(change)}, from, s.Beside("new"))
		require.ErrorContains(t, err, "has changed")
		require.ErrorIs(t, storetest.Err(os.Stat(s.Beside("new/store.db"))), fs.ErrNotExist)
	}
}

func TestOnlyOneOfTwoStoresOnAnArchiveGivesOutClaims(t *testing.T) {
	s := storetest.OnDisk(t)
	positions := s.Episode("e", 2)
	path, from := s.MoveArchive("off-disk"), backUp(t, s)
	from.Archive = path
	require.NoError(t, storetest.Err(archive.Restore(t.Context(), from, s.Beside("new"))))
	twin := open(t, s, "new")
	storetest.RequireError(t, s.Claim(positions[0]), consumer.ErrWithheld, "taken that over")
	require.NoError(t, errors.Join(twin.Withheld(t.Context()), s.Release(t.Context())))
	storetest.RequireError(t, twin.claim(positions[0]), consumer.ErrWithheld, "taken that over")
	require.NoError(t, s.Claim(positions[0]))
	require.NoError(t, errors.Join(os.Remove(path+".owner"), os.Mkdir(path+".owner", 0o700)))
	require.ErrorContains(t, s.Claim(positions[1]), path+".owner")
}

// recoveries makes a store in the folder "new" in either way. A repair starts there from a copy of the site's store.
var recoveries = map[string]func(context.Context, *storetest.Site, archive.Sources) (archive.Restored, error){
	"restore": func(ctx context.Context, s *storetest.Site, from archive.Sources) (archive.Restored, error) {
		return archive.Restore(ctx, from, s.Beside("new"))
	},
	"mend": func(ctx context.Context, s *storetest.Site, from archive.Sources) (archive.Restored, error) {
		if err := errors.Join(os.RemoveAll(s.Beside("new")), os.CopyFS(s.Beside("new"), os.DirFS(s.Folder))); err != nil {
			return archive.Restored{}, err
		}
		return archive.Mend(ctx, from, s.Beside("new"))
	},
}

// oncePlanned runs one of the recoveries, and lets something happen when its plan is made.
func oncePlanned(t *testing.T, s *storetest.Site, name string, from archive.Sources, happen func()) (archive.Restored, error) {
	t.Helper()
	polls, dry := 0, from
	dry.DryRun = true
	require.NoError(t, storetest.Err(recoveries[name](polled{t.Context(), func() { polls++ }}, s, dry)))
	return recoveries[name](polled{t.Context(), func() {
		if polls--; polls == 0 {
			happen()
		}
	}}, s, from)
}

func TestRestoreWithholdsIfItCannotMarkTheOldArchive(t *testing.T) {
	for name := range recoveries {
		s := storetest.OnDisk(t)
		from := backUp(t, s)
		restored, err := oncePlanned(t, s, name, from, func() { require.NoError(t, os.Mkdir(s.Path("archive.jsonl.withheld"), 0o700)) })
		require.NoError(t, err)
		require.Contains(t, restored.Withheld, from.Archive+" could be restored from again, since it could not be marked")
		storetest.RequireError(t, open(t, s, "new").Withheld(t.Context()), consumer.ErrWithheld, "could not be marked")
	}
}

// The note is a named pipe here, which holds the recovery while it marks the archive.
func TestNoConsentExcusesAnArchiveThatGrowsWhileItIsMarked(t *testing.T) {
	for name := range recoveries {
		s := storetest.OnDisk(t)
		from, note, grown := backUp(t, s), s.Path("archive.jsonl.withheld"), make(chan error, 1)
		from.TrustExport, from.Repair, from.AcceptLoss = true, true, true
		longer := []byte(s.ArchiveText() + "{")
		_, err := oncePlanned(t, s, name, from, func() {
			require.NoError(t, syscall.Mkfifo(note, 0o600))
			go func() {
				pipe, err := os.OpenFile(note, os.O_WRONLY, 0)
				grown <- errors.Join(err, os.WriteFile(from.Archive, longer, 0o600), os.Remove(note), pipe.Close())
			}()
		})
		require.ErrorContains(t, err, "has changed", name)
		require.NoError(t, <-grown)
	}
}

func TestARestoreThatLinksToACopyStillReadsAndMarksTheFormerArchive(t *testing.T) {
	s := storetest.OnDisk(t)
	s.MoveArchive("off-disk")
	from := archive.Sources{Backup: backUp(t, s).Backup, Archive: s.Beside("copy"), Link: true}
	s.Write(from.Archive, s.ArchiveText())
	require.NoError(t, s.Claim(s.Episode("e", 1)[0]))
	require.Equal(t, s.Last(), storetest.Must(archive.Restore(t.Context(), from, s.Beside("new"))).To)
	storetest.RequireError(t, s.Withheld(t.Context()), consumer.ErrWithheld, s.Beside("new"))
}

func TestBackupAndRestoreFollowEveryLinkToTheArchive(t *testing.T) {
	s := storetest.OnDisk(t)
	far := s.MoveArchive("far")
	require.NoError(t, errors.Join(os.Symlink(".", s.Beside("current")), os.Remove(s.File.Name()), os.Symlink(s.Beside("current/far"), s.File.Name())))
	from := backUp(t, s)
	require.Equal(t, far, s.Read(s.Beside("backup/archive.link")))
	restore(t, s, from)
	require.Equal(t, far, storetest.Must(os.Readlink(s.File.Name())))
}

func TestAStoreWhoseArchiveIsTakenMakesNoExportWithoutThatReason(t *testing.T) {
	s := storetest.OnDisk(t)
	s.MoveArchive("off-disk")
	require.NoError(t, storetest.Err(archive.Restore(t.Context(), backUp(t, s), s.Beside("new"))))
	require.NoError(t, archive.Export(t.Context(), s.Store, s.Beside("export")))
	require.Contains(t, s.Read(s.Beside("export.withheld")), "taken that over")
	require.NoError(t, os.Mkdir(s.Beside("second.withheld"), 0o700))
	require.ErrorContains(t, archive.Export(t.Context(), s.Store, s.Beside("second")), "second.withheld")
	require.NoFileExists(t, s.Beside("second"))
}

func TestMendTakesOverFromALaterArchive(t *testing.T) {
	s := storetest.OnDisk(t)
	p := s.Episode("e", 1)[0]
	s.Publish()
	s.Stop()
	require.NoError(t, os.CopyFS(s.Beside("old"), os.DirFS(s.Folder)))
	s.Restart()
	require.NoError(t, s.Claim(p))
	require.NoError(t, storetest.Err(archive.Mend(t.Context(), archive.Sources{Archive: s.Folder}, s.Beside("old"))))
	storetest.RequireRefusal(t, open(t, s, "old").claim(p), dispatch.Indeterminate)
	storetest.RequireError(t, s.Withheld(t.Context()), consumer.ErrWithheld, s.Beside("old"))
	s.Stop() // The folder may have been rolled back since, so its own mark counts too.
	require.Contains(t, storetest.Must(archive.Mend(t.Context(), archive.Sources{Archive: s.Folder}, s.Beside("old"))).Withheld, s.Beside("old"))
}

func TestRestoreFindsTheLinkAmongOtherSources(t *testing.T) {
	s := storetest.OnDisk(t)
	path := s.MoveArchive("off-disk")
	s.Episode("e", 1)
	require.NoError(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold"))))
	from := backUp(t, s)
	from.Archive, from.Others = s.Beside("cold"), []string{path}
	require.Equal(t, path, restore(t, s, from).Linked, "the link")
}

func TestRestoreRefusesAFolderWithoutAnArchive(t *testing.T) {
	s := storetest.OnDisk(t)
	from := backUp(t, s)
	from.Others = []string{from.Backup}
	storetest.RequireText(t, unrestorable(t, s, from), from.Backup, "neither")
}

func TestAnExportCarriesTheReasonToWithhold(t *testing.T) {
	s := storetest.OnDisk(t)
	from := backUp(t, s)
	s.Write(s.Path("archive.jsonl.withheld"), "a reason\n")
	from.Archive, from.TrustExport = s.Beside("export"), true
	require.NoError(t, archive.Export(t.Context(), s.Store, from.Archive))
	require.Contains(t, restore(t, s, from).Withheld, "a reason")
}

func TestARepairDoesNotTakeAnArchiveBack(t *testing.T) {
	s := storetest.OnDisk(t)
	from := backUp(t, s)
	from.Link = true
	require.NoError(t, storetest.Err(archive.Restore(t.Context(), from, s.Beside("new"))))
	s.Stop()
	require.NoError(t, storetest.Err(repairFolder(t.Context(), s.Folder, nil)))
	storetest.RequireError(t, open(t, s, "store").Withheld(t.Context()), consumer.ErrWithheld, "taken that over")
	require.NoError(t, open(t, s, "new").Withheld(t.Context()))
}
