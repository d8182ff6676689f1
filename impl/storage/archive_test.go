package storage_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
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
}

func TestAWriteInsideAFileInMemoryDoesNotLengthenIt(t *testing.T) {
	file := storetest.Must(new(storage.MemoryArchive).Lock())
	require.Equal(t, 4, storetest.Must(file.WriteAt([]byte("abcd"), 0)))
	require.Equal(t, 1, storetest.Must(file.WriteAt([]byte("X"), 1)))
	require.Equal(t, "aXcd", string(storetest.Must(io.ReadAll(io.NewSectionReader(file, 0, 9)))))
}
