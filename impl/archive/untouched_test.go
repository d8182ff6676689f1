package archive_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/storetest"
)

// The tests in this file require that a command leaves alone what it has no reason to change.

// digests returns the digest of each file under dir by its path.
func digests(t *testing.T, s *storetest.Site, dir string) map[string]wire.Digest {
	t.Helper()
	all := map[string]wire.Digest{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if all[path] = ""; err == nil && !entry.IsDir() {
			all[path] = wire.Sum([]byte(s.Read(path)))
		}
		return err
	}))
	return all
}

// This test has a linked archive that has lost an intent, so that a recovery would write every kind of note.
func TestARefusalOrADryRunChangesNoFileAndForetellsTheResult(t *testing.T) {
	for name, run := range map[string]func(archive.Sources, *storetest.Site) (archive.Restored, error){
		"mend": func(from archive.Sources, s *storetest.Site) (archive.Restored, error) {
			return archive.Mend(t.Context(), from, s.Folder)
		},
		"restore": func(from archive.Sources, s *storetest.Site) (archive.Restored, error) {
			return archive.Restore(t.Context(), from, s.Beside("new"))
		},
	} {
		s := storetest.OnDisk(t)
		s.MoveArchive("off-disk")
		from := backUp(t, s)
		from.Others = []string{s.Beside("copy"), s.Beside("export")}
		s.Write(s.Beside("copy"), s.ArchiveText())
		s.Write(s.Beside("copy.withheld"), "an earlier reason\n")
		require.NoError(t, archive.Export(t.Context(), s.Store, s.Beside("export")))
		s.AddHistory()
		s.RewriteArchive(withLine(t, s, 6, `"intent"`, `"imtent"`))
		s.Stop()
		s.Write(s.Path("store.db"), "lost")
		s.Write(s.Path("store.published"), publishedUpTo(99))
		before := digests(t, s, s.Parent)

		require.ErrorIs(t, storetest.Err(run(from, s)), archive.ErrExport, name)
		from.TrustExport, from.Repair = true, true
		require.ErrorIs(t, storetest.Err(run(from, s)), archive.ErrLoss, name)
		from.AcceptLoss, from.DryRun = true, true
		foretold := storetest.Must(run(from, s))
		require.Equal(t, before, digests(t, s, s.Parent), name)

		from.DryRun = false
		done := storetest.Must(run(from, s))
		done.Repaired.Kept = nil
		require.Equal(t, foretold, done, name)
		require.Regexp(t, `^an earlier reason\n.+\nthe observer's key`, done.Withheld, name)
		after := digests(t, s, s.Parent)
		for path, digest := range before {
			if strings.HasPrefix(path, from.Backup) || path == from.Others[0] || path == from.Others[1] {
				require.Equal(t, digest, after[path], path)
			}
		}
		for _, path := range from.Others {
			require.Contains(t, s.Read(path+".withheld"), "was restored into", name)
		}
	}
}

func TestEachRepairKeepsTheDatabasesFilesAsTheyWere(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Publish()
	s.Stop()
	want := map[string]string{}
	for round := range 3 {
		names := []string{"store.db", "store.db-wal", "store.db-shm"}
		for _, name := range names {
			s.Write(s.Path(name), fmt.Sprint(name, round))
		}
		kept := storetest.Must(repairFolder(t.Context(), s.Folder, s.Root.Public())).Kept
		require.Len(t, kept, len(names))
		for i, path := range kept {
			want[path] = fmt.Sprint(names[i], round)
		}
	}
	require.Len(t, want, 9)
	for path, content := range want {
		require.Equal(t, content, s.Read(path))
	}
}

func TestPruneAndMakeRoomLeaveOtherFilesInTheirFolder(t *testing.T) {
	s := storetest.OnDisk(t)
	cold := s.Beside("cold")
	require.NoError(t, os.MkdirAll(cold+"/.partial-other", 0o700))
	for _, name := range []string{"notes", "copy", ".partial-other/copy", "000000000000-000000000001-0123456789abcdef.jsonl.gz"} {
		s.Write(filepath.Join(cold, name), name)
	}
	before := digests(t, s, cold)
	require.NoError(t, storetest.Err(archive.Prune(t.Context(), s.Store, cold)))
	s.Episode("e", 1)
	require.NoError(t, storetest.Err(archive.MakeRoom(t.Context(), s.Folder, cold)))
	require.Subset(t, digests(t, s, cold), before)
	require.Len(t, digests(t, s, cold), len(before)+2)
}

func TestNobodyCanPublishWhileRoomIsMade(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Seal()
	s.Episode("e", 1)
	var attempts []error
	watch := polled{t.Context(), func() {
		file := storetest.Must(os.Open(s.File.Name()))
		attempts = append(attempts, errors.Join(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), file.Close()))
	}}
	require.NoError(t, storetest.Err(archive.MakeRoom(watch, s.Folder, s.Beside("cold"))))
	require.NotEmpty(t, attempts)
	for _, err := range attempts {
		require.ErrorIs(t, err, syscall.EWOULDBLOCK)
	}
}

func TestMakeRoomKeepsReplacedFilesAndLeavesNoKeyOrCopyElsewhere(t *testing.T) {
	s, whole, _ := published(t)
	s.RewriteArchive(whole + "\n")
	kept := repair(t, s, nil, archive.Repaired{Records: 5, DatabaseRead: true}, "archive.jsonl store.db")
	cold, key := s.Beside("cold"), wire.Sum([]byte(s.Read(s.Path("consumer.key"))))
	watch := polled{t.Context(), func() {
		for _, path := range storetest.Must(filepath.Glob(cold + "/*/*")) {
			content, _ := os.ReadFile(path) // It may be gone, or be a folder.
			assert.NotEqual(t, key, wire.Sum(content), path)
		}
	}}
	require.NoError(t, storetest.Err(archive.MakeRoom(watch, s.Folder, cold)))
	s.Damage("DELETE FROM log WHERE sequence > 1; DELETE FROM episodes")
	require.Error(t, storetest.Err(archive.MakeRoom(watch, s.Folder, cold)))
	require.Equal(t, s.Segments()[0], s.List(cold))
	for _, path := range kept {
		require.FileExists(t, path)
	}
}
