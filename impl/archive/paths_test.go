package archive_test

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/storetest"
)

// requirePathsTaken takes a store with a linked archive through every command. Each path is relative, and starts and ends with odd.
func requirePathsTaken(t *testing.T, odd string) {
	t.Helper()
	s, ctx := storetest.OnDisk(t), t.Context()
	name := func(what string) string { return odd + what + odd }
	t.Chdir(s.Parent)
	far := s.MoveArchive(name("far"))
	require.NoError(t, archive.Backup(ctx, s.Store, name("backup")))
	s.Write(name("stale"), s.ArchiveText())
	positions := s.Episode("e", 3)
	require.NoError(t, errors.Join(s.Claim(positions[0]), storetest.Err(archive.Prune(ctx, s.Store, name("cold")+"/"))))
	require.NoError(t, errors.Join(s.Claim(positions[1]), storetest.Err(archive.MakeRoom(ctx, "store", name("colder")))))
	require.NoError(t, archive.Export(ctx, s.Store, name("export")))
	require.Equal(t, "../"+name("far"), storetest.Must(os.Readlink(s.File.Name())), "the store's link")
	last := s.Last()
	for _, path := range []string{name("export"), name("far"), "store/archive.jsonl"} {
		file := storetest.Must(os.Open(path))
		report, err := archive.Audit(ctx, file, s.Pins())
		require.NoError(t, errors.Join(err, file.Close()))
		require.Equal(t, last, report.Covered, path)
	}

	s.Stop()
	require.NoError(t, errors.Join(os.RemoveAll(s.Folder), os.RemoveAll(far+storage.SegmentsSuffix)))
	from := archive.Sources{Backup: name("backup"), Archive: name("stale"), Others: []string{name("colder"), name("cold")}}
	require.Equal(t, archive.Restored{From: 1, To: last, Linked: far}, outline(storetest.Must(archive.Restore(ctx, from, name("new")))))
	require.Contains(t, s.Read(name("stale")+".withheld"), strconv.Quote(s.Beside(name("new"))))
	require.NoError(t, os.Remove(filepath.Join(name("new"), "store.db")))
	require.Equal(t, archive.Restored{To: last}, outline(storetest.Must(archive.Mend(ctx, archive.Sources{Root: s.Root.Public()}, name("new")))))

	t.Chdir(name("backup"))
	restored := open(t, s, name("new"))
	storetest.RequireRefusal(t, restored.claim(positions[1]), dispatch.Indeterminate)
	require.NoError(t, restored.claim(positions[2]))
}

func TestPathsMayHaveBlanksAtEitherEnd(t *testing.T) { requirePathsTaken(t, " \tÉ\n ") }

func TestPathsMayLookLikePatternsOrAddresses(t *testing.T) {
	requirePathsTaken(t, `-[*]?x=%41+#,:'"\$HOME.v2.`)
}

func TestAFolderOfTheSameNameElsewhereIsAnotherStore(t *testing.T) {
	s := storetest.OnDisk(t)
	from := backUp(t, s)
	require.NoError(t, errors.Join(os.Mkdir(s.Beside("first"), 0o700), os.MkdirAll(s.Beside("second/new"), 0o700)))
	t.Chdir(s.Beside("first"))
	require.NoError(t, storetest.Err(archive.Restore(t.Context(), from, "new")))
	t.Chdir(s.Beside("second"))
	s.Write("new/store.db.restored", "") // A restore into this folder was killed.
	require.NoError(t, storetest.Err(archive.Restore(t.Context(), from, "new")))
	storetest.RequireError(t, open(t, s, "second/new").Withheld(t.Context()), consumer.ErrWithheld, s.Beside("first/new"))
}

func TestABackupHasTheBytesOfFilesThatAreLinkedEmptyOrLarge(t *testing.T) {
	s := storetest.OnDisk(t)
	files := map[string]string{"policy.yaml": "", "tools.json": string(make([]byte, 1<<20+1)), "root.key": " a key\r\n\n"}
	for name, content := range files {
		s.Write(s.Beside(name), content)
		require.NoError(t, os.Symlink(s.Beside(name), s.Path(name)))
	}
	from := backUp(t, s)
	for name := range files {
		require.NoError(t, os.Remove(s.Beside(name)))
	}
	restore(t, s, from)
	for name, content := range files {
		require.True(t, content == s.Read(s.Path(name)), name)
	}
}
