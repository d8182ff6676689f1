package storage_test

import (
	"errors"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/storetest"
)

func TestAPatientWriterWaitsAsLongAsItWasToldEachTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := storetest.New(t)
		holder := storetest.Must(storage.ArchiveFile(s.Beside("archive")).Lock())
		defer holder.Close()
		require.NoError(t, os.Symlink("archive", s.Beside("link")))
		for name, patience := range map[string]time.Duration{"archive": 7 * time.Millisecond, "link": 50 * time.Millisecond} {
			archive := storage.PatientArchiveFile(s.Beside(name), patience)
			for range 2 {
				start := time.Now()
				require.ErrorIs(t, storetest.Err(archive.Lock()), storage.ErrBusy)
				require.Equal(t, patience, time.Since(start))
			}
		}
	})
}

func TestAnArchiveBehindTwoLinksIsReplacedAtTheirEnd(t *testing.T) {
	s := storetest.New(t)
	require.NoError(t, errors.Join(os.Mkdir(s.Beside("disk"), 0o700), os.Symlink("disk/near", s.Beside("link")), os.Symlink("far", s.Beside("disk/near"))))
	archive := storage.ArchiveFile(s.Beside("link"))
	for _, err := range []error{storetest.Err(archive.Lock()), storetest.Err(archive.Segments()), archive.AddSegment("a", storetest.Filling(""))} {
		require.ErrorContains(t, err, "mount that disk")
	}
	require.Equal(t, "near", s.List(s.Beside("disk")))
	s.Write(s.Beside("disk/far"), "")
	for _, text := range []string{"first", "second"} {
		file := storetest.Must(archive.Lock())
		require.NoError(t, errors.Join(file.Replace(storetest.Filling(text)), file.Close(), archive.AddSegment(text, storetest.Filling(text))))
		require.Equal(t, text, s.Read(s.Beside("disk/far")))
		require.Equal(t, text, s.Read(s.Beside("disk/far.segments/"+text)))
	}
	require.Equal(t, []string{"first", "second"}, storetest.Must(archive.Segments()))
}

func TestAWaitingWriterFollowsALinkThatIsMovedAndKeepsItsPatience(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := storetest.New(t)
		first, second := storetest.Must(storage.ArchiveFile(s.Beside("first")).Lock()), storetest.Must(storage.ArchiveFile(s.Beside("second")).Lock())
		defer second.Close()
		require.NoError(t, os.Symlink("first", s.Beside("link")))
		start, waited := time.Now(), make(chan error)
		go func() {
			waited <- storetest.Err(storage.PatientArchiveFile(s.Beside("link"), 20*time.Millisecond).Lock())
		}()
		synctest.Wait()
		require.NoError(t, errors.Join(os.Remove(s.Beside("link")), os.Symlink("second", s.Beside("link")), first.Close()))
		require.ErrorIs(t, <-waited, storage.ErrBusy)
		require.LessOrEqual(t, time.Since(start), 40*time.Millisecond)
	})
}
