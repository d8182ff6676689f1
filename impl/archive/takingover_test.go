package archive_test

import (
	"errors"
	"io/fs"
	"os"
	"sync"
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

func TestRestoreWithholdsIfItCannotMarkTheOldArchive(t *testing.T) {
	s := storetest.OnDisk(t)
	from, polls := backUp(t, s), 0
	from.DryRun = true
	require.NoError(t, storetest.Err(archive.Restore(polled{t.Context(), func() { polls++ }}, from, s.Beside("new"))))
	from.DryRun = false
	restored, err := archive.Restore(polled{t.Context(), func() {
		if polls--; polls == 0 { // The plan is made.
			require.NoError(t, os.Mkdir(s.Path("archive.jsonl.withheld"), 0o700))
		}
	}}, from, s.Beside("new"))
	require.NoError(t, err)
	require.Contains(t, restored.Withheld, from.Archive)
	require.Contains(t, restored.Withheld, "could not be marked")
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
