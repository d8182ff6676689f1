package consumer_test

import (
	"errors"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/seam"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
)

// repairable reports whether a repair could have the store's folder now.
func repairable(s *storetest.Site) bool {
	lock, err := folder.Own(s.Folder)
	return err == nil && lock.Close() == nil
}

func TestAStoreKeepsARepairOutUntilItsLastCallHasEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := storetest.New(t)
		first := storetest.Must(consumer.Create(s.Folder, s.Root.Public(), s.Audience))
		require.False(t, repairable(s))
		second := storetest.Must(consumer.OpenWith(s.Folder, consumer.Options{Archive: new(storage.MemoryArchive), Key: storetest.ConsumerKey()}))
		require.NoError(t, first.Close())
		var closes [2]func() error
		var early bool
		require.NoError(t, second.Core(access.Key{}).Inspect(t.Context(), func(storage.Snapshot) error {
			closes = [2]func() error{queued(second.Close), queued(second.Close)}
			early = repairable(s)
			return nil
		}))
		require.NoError(t, errors.Join(closes[0](), closes[1]()))
		require.False(t, early, "A repair could begin during a call.")
		require.True(t, repairable(s))
	})
}

func TestTheSameWithdrawalFromARivalIsArchivedBeforeItsAnswerToo(t *testing.T) {
	for _, moment := range []string{"Answer 1", "Lock 1"} {
		s := storetest.InMemory(t)
		s.Episode("e", 1)
		rival, revocation := s.Another(), target.Sign(s.Root, s.Grants(2))
		for _, withdraw := range []func(*storetest.Handle) error{
			func(h *storetest.Handle) error { return storetest.Err(h.Submit(t.Context(), revocation, nil)) },
			func(h *storetest.Handle) error { return h.CloseEpisode(t.Context(), "e") },
		} {
			s.At(moment, func() {
				require.NoError(t, withdraw(rival))
				s.RequirePublished()
			})
			require.NoError(t, withdraw(s.Handle))
		}
	}
}

// slowDisk is an archive that has something happen when it is first locked.
type slowDisk struct {
	storage.Archive
	happen func()
}

func (d *slowDisk) Lock() (storage.File, error) {
	if happen := d.happen; happen != nil {
		d.happen = nil
		happen()
	}
	return d.Archive.Lock()
}

func TestAWithdrawalDoesNotLeaveItsPublicationToOneThatIsUnderWay(t *testing.T) {
	s := storetest.InMemory(t)
	disk := &slowDisk{Archive: s.File}
	opened := storetest.Must(consumer.OpenWith(s.Folder, consumer.Options{Log: s.Options.Log, Archive: disk}))
	s.OnStop(opened.Close)
	for version := range int64(2) { // The second caller sends the same grants, and then newer ones.
		first, second := target.Sign(s.Root, s.Grants(2+version)), target.Sign(s.Root, s.Grants(2+2*version))
		var result func() error
		var archived string
		disk.happen = func() {
			result = storetest.Meanwhile(func() error {
				_, err := opened.Submit(t.Context(), second, nil)
				archived = string(storetest.Must(seam.Read(s.File)))
				return err
			})
		}
		require.NoError(t, target.Submit(t.Context(), opened, first, nil))
		require.NoError(t, result())
		require.Contains(t, archived, string(second))
	}
}
