package storage_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/leaktest"
	"github.com/tac/tac/internal/seam"
	"github.com/tac/tac/internal/storetest"
)

func failing(w io.Writer) error { return errors.Join(storetest.Filling("half")(w), storetest.ErrFault) }

// archiveContract checks an archive against the comments of [storage.Archive].
func archiveContract(t *testing.T, a storage.Archive) {
	t.Helper()
	file, err := a.Lock()
	require.NoError(t, err)
	require.NoError(t, storetest.Err(file.WriteAt([]byte("abcd"), 2)))
	require.NoError(t, storetest.Err(file.WriteAt([]byte("X"), 3)))
	require.NoError(t, errors.Join(file.Truncate(5), file.Sync(), file.SyncName()))
	before, err := a.Open()
	require.NoError(t, err)
	defer before.Close()
	require.EqualValues(t, 5, storetest.Must(before.Size()), "the size")

	// A writer that waits for the lock must get the file that has replaced the one it waited for.
	waiting := storetest.Meanwhile(func() error {
		next, err := a.Lock()
		if err != nil {
			return err
		}
		return errors.Join(storetest.Err(next.WriteAt([]byte("!"), 3)), next.Close())
	})
	require.ErrorIs(t, file.Replace(failing), storetest.ErrFault)
	require.Equal(t, "\x00\x00aXc", string(storetest.Must(seam.Read(a))), "the file")
	require.NoError(t, errors.Join(file.Replace(storetest.Filling("new")), file.Close(), waiting()))
	require.Equal(t, "new!", string(storetest.Must(seam.Read(a))), "the file")
	require.Equal(t, "\x00\x00aXc", string(storetest.Must(io.ReadAll(io.NewSectionReader(before, 0, 9)))), "the file that was open before")

	require.Empty(t, storetest.Must(a.Segments()), "the segments")
	require.NoError(t, errors.Join(a.AddSegment("b", storetest.Filling("old")), a.AddSegment("a", storetest.Filling("1")), a.AddSegment("b", storetest.Filling("2"))))
	require.ErrorIs(t, a.AddSegment("c", failing), storetest.ErrFault)
	require.Equal(t, []string{"a", "b"}, storetest.Must(a.Segments()), "the segments")
	absent := storetest.Err(a.OpenSegment("c"))
	require.ErrorIs(t, absent, fs.ErrNotExist)
	require.NotContains(t, absent.Error(), "pruned")
	segment, err := a.OpenSegment("b")
	require.NoError(t, err)
	defer segment.Close()
	require.Equal(t, "2", string(storetest.Must(io.ReadAll(segment))), "the segment")
}

func TestAnArchiveFileKeepsTheContract(t *testing.T) {
	s := storetest.New(t)
	archiveContract(t, storage.ArchiveFile(s.Beside("archive")))
}

func TestAnArchiveInMemoryKeepsTheContract(t *testing.T) {
	leaktest.Files(t)
	archiveContract(t, new(storage.MemoryArchive))
}

func TestAnArchiveInAMissingFolderCreatesNothing(t *testing.T) {
	s := storetest.New(t)
	lost := storage.ArchiveFile(s.Beside("no/archive"))
	require.Empty(t, storetest.Must(lost.Segments()), "the segments")
	for _, err := range []error{storetest.Err(lost.Open()), storetest.Err(lost.Lock()),
		storetest.Err(lost.OpenSegment("x"))} {
		require.ErrorIs(t, err, fs.ErrNotExist)
	}
	require.Empty(t, s.List(s.Parent), "the folder")
}

func TestAWriterWaitsTenSecondsForTheArchivesLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		archive := storage.ArchiveFile(storetest.New(t).Beside("archive"))
		holder, err := archive.Lock()
		require.NoError(t, err)
		defer holder.Close()
		start := time.Now()
		require.ErrorIs(t, storetest.Err(archive.Lock()), storage.ErrBusy)
		require.Equal(t, 10*time.Second, time.Since(start))
	})
}

func TestALinkedArchiveIsPrivateAndHasItsSegmentsBesideItsTarget(t *testing.T) {
	s := storetest.New(t)
	defer syscall.Umask(syscall.Umask(0))
	require.NoError(t, storetest.Must(storage.ArchiveFile(s.Beside("target")).Lock()).Close())
	require.Equal(t, fs.FileMode(0o600), storetest.Must(os.Stat(s.Beside("target"))).Mode())
	require.NoError(t, os.Symlink("target", s.Beside("link")))
	require.NoError(t, storage.ArchiveFile(s.Beside("link")).AddSegment("a", storetest.Filling("text")))
	require.Equal(t, "text", s.Read(s.Beside("target.segments/a")))
	file := storetest.Must(storage.ArchiveFile(s.Beside("link")).Lock())
	require.NoError(t, errors.Join(file.Replace(storetest.Filling("new")), file.Close()))
	for name, mode := range map[string]fs.FileMode{"target": 0o600, "target.segments": 0o700, "target.segments/a": 0o600} {
		require.Equal(t, mode, storetest.Must(os.Stat(s.Beside(name))).Mode().Perm(), name)
	}
}

func TestAWriteInsideAFileInMemoryDoesNotLengthenIt(t *testing.T) {
	file := storetest.Must(new(storage.MemoryArchive).Lock())
	require.Equal(t, 4, storetest.Must(file.WriteAt([]byte("abcd"), 0)))
	require.Equal(t, 1, storetest.Must(file.WriteAt([]byte("X"), 1)))
	require.Equal(t, "aXcd", string(storetest.Must(io.ReadAll(io.NewSectionReader(file, 0, 9)))))
}

func TestBothArchivesShowEveryChangeToAReaderAtOnce(t *testing.T) {
	for _, archive := range []storage.Archive{new(storage.MemoryArchive), storage.ArchiveFile(storetest.New(t).Beside("archive"))} {
		file := storetest.Must(archive.Lock())
		reader := storetest.Must(archive.Open())
		random, want := rand.New(rand.NewPCG(1, 2)), []byte{}
		for step := range 60 {
			if at, text := random.IntN(len(want)+4), fmt.Append(nil, step); at <= len(want) && step%3 == 0 {
				want = slices.Clone(want[:at])
				require.NoError(t, file.Truncate(int64(at)))
			} else {
				for len(want) < at+len(text) {
					want = append(want, 0)
				}
				copy(want[at:], text)
				require.NoError(t, storetest.Err(file.WriteAt(text, int64(at))))
			}
			for _, open := range []storage.FileReader{file, reader} {
				require.EqualValues(t, len(want), storetest.Must(open.Size()))
				require.Equal(t, want, storetest.Must(io.ReadAll(io.NewSectionReader(open, 0, 999))))
			}
		}
		require.NoError(t, errors.Join(reader.Close(), file.Close()))
	}
}

func TestAnArchiveFollowsItsLinkAnewEachTime(t *testing.T) {
	s := storetest.New(t)
	t.Chdir(s.Parent)
	archive := storage.ArchiveFile("link")
	for _, target := range []string{"a.jsonl", "a.b.jsonl", "[a]* ?", "-é,#"} {
		s.Write(target, target)
		require.NoError(t, os.Symlink(target, "link"))
		file := storetest.Must(archive.Lock())
		require.NoError(t, errors.Join(storetest.Err(file.WriteAt([]byte("!"), int64(len(target)))), file.Close()))
		require.Equal(t, target+"!", string(storetest.Must(seam.Read(archive))))
		require.NoError(t, archive.AddSegment(target, storetest.Filling("")))
		require.NoError(t, os.Symlink("unmounted", target+".segments/~pruned"))
		require.Equal(t, []string{target, "~pruned"}, storetest.Must(archive.Segments()))
		storetest.RequireError(t, storetest.Err(archive.OpenSegment("~pruned")), fs.ErrNotExist, "pruned to unmounted")
		require.NoError(t, os.Remove(target))
		require.ErrorContains(t, storetest.Err(archive.Lock()), "mount that disk")
		require.NoError(t, os.Remove("link"))
	}
}

func TestSegmentsThatCannotBeListedAreNotTakenForNone(t *testing.T) {
	s := storetest.New(t)
	s.Write(s.Beside("archive.segments"), "")
	require.ErrorIs(t, storetest.Err(storage.ArchiveFile(s.Beside("archive")).Segments()), syscall.ENOTDIR)
}

func TestAWriterKeepsTheLockUntilItClosesTheFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		archive := storage.PatientArchiveFile(storetest.New(t).Beside("archive"), time.Millisecond)
		file := storetest.Must(archive.Lock())
		defer file.Close()
		require.NoError(t, errors.Join(file.Truncate(0), file.Sync(), file.SyncName(), storetest.Must(archive.Open()).Close()))
		require.ErrorIs(t, file.Replace(func(io.Writer) error { return storetest.Err(archive.Lock()) }), storage.ErrBusy)
		require.ErrorIs(t, storetest.Err(archive.Lock()), storage.ErrBusy)
	})
}

func TestReadingAMissingArchiveDoesNotBeginIt(t *testing.T) {
	s := storetest.New(t)
	archive := storage.ArchiveFile(s.Beside("archive"))
	require.ErrorIs(t, storetest.Err(archive.Open()), fs.ErrNotExist)
	require.ErrorIs(t, storetest.Err(archive.OpenSegment("x")), fs.ErrNotExist)
	require.Empty(t, storetest.Must(archive.Segments()))
	require.Empty(t, s.List(s.Parent))
}

func TestSegmentsThatMayNotBeReadAreNotTakenForNone(t *testing.T) {
	storetest.Unprivileged(t)
	archive := storage.ArchiveFile("archive")
	require.NoError(t, archive.AddSegment("a", storetest.Filling("")))
	storetest.Restrict(t, "archive.segments", 0)
	require.ErrorIs(t, storetest.Err(archive.Segments()), fs.ErrPermission)
}

func TestSegmentsMayBeAddedAtOnce(t *testing.T) {
	for _, archive := range []storage.Archive{new(storage.MemoryArchive), storage.ArchiveFile(storetest.New(t).Beside("archive"))} {
		require.NoError(t, archive.AddSegment("a", func(io.Writer) error {
			return errors.Join(archive.AddSegment("a", storetest.Filling("")), archive.AddSegment("b", storetest.Filling("")))
		}))
		require.Equal(t, []string{"a", "b"}, storetest.Must(archive.Segments()))
	}
}
