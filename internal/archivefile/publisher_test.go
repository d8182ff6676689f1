package archivefile_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/seam"
	"github.com/tac/tac/internal/storetest"
)

// requireNeeds requires that a publication fails for as long as each of these calls does, and succeeds afterwards.
func requireNeeds(t *testing.T, s *storetest.Site, calls ...string) {
	t.Helper()
	for _, call := range calls {
		s.FailAt(call + " 1")
		require.ErrorIs(t, s.Dispatcher.Publish(t.Context()), storetest.ErrFault)
	}
	s.Publish()
}

func TestPublishSyncsWhatIsNewAndNothingElse(t *testing.T) {
	s := storetest.InMemory(t)
	s.Episode("first", 1)
	requireNeeds(t, s, "SyncName")
	s.RequirePublished()
	s.Without(s.Publish, "WriteAt", "Truncate", "SyncName", "Sync")
	s.Episode("e", 1)
	s.Without(s.Publish, "Truncate", "SyncName")
	s.RequirePublished()
	s.Restart() // A new publisher cannot know what is on disk.
	requireNeeds(t, s, "SyncName", "Sync")
	s.Restart()
	s.Without(s.Publish, "WriteAt", "Truncate")
}

func TestPublishGoesOnFromACutLine(t *testing.T) {
	s := storetest.InMemory(t)
	s.Episode("e", 1)
	s.Publish()
	whole := s.ArchiveText()
	for _, size := range []int{0, 1, len(storetest.Lines(whole)[0]), len(storetest.Lines(whole)[0]) + 1, len(whole) - 1} {
		s.RewriteArchive(whole[:size])
		s.Disk.Reset([]byte(whole[:size]))
		s.Publish()
		s.RequirePublished()
	}
	for _, damage := range []string{"\v", "\vmore"} {
		s.RewriteArchive(strings.TrimSpace(whole) + damage)
		s.Disk.Reset([]byte(s.ArchiveText()))
		s.Restart()
		s.Publish()
		s.RequirePublished()
	}
	s.RewriteArchive(whole + `{"sequence":`)
	s.Without(func() { requireNeeds(t, s, "SyncName") }, "WriteAt", "Sync")
	s.RequirePublished()
}

func TestPublishGoesOnFromALongLine(t *testing.T) {
	s := storetest.InMemory(t)
	positions := s.Compliant("e", 1, 0)
	positions[0].Payload = []byte(strings.Repeat("x", 40<<10))
	require.NoError(t, s.Run(t.Context(), s, positions))
	s.Publish()
	whole := s.ArchiveText()
	afterRequest := len(strings.Join(storetest.Lines(whole)[:4], ""))
	for _, size := range []int{afterRequest, afterRequest - 1, len(strings.Join(storetest.Lines(whole)[:3], "")) + 16<<10 - 1} {
		s.RewriteArchive(whole[:size])
		s.Publish()
		require.Equal(t, whole, s.ArchiveText(), "the archive")
	}
}

func TestPublishGoesOnAfterAFailedWrite(t *testing.T) {
	s := storetest.InMemory(t)
	s.Publish()
	s.Episode("e", 1)
	s.FailAt("WriteAt 1")
	require.ErrorIs(t, s.Dispatcher.Seal(t.Context()), storetest.ErrFault)
	s.FailAt("WriteAt 1")
	require.ErrorIs(t, s.Dispatcher.Publish(t.Context()), storetest.ErrFault)
	s.FailAt("SyncName 1")
	require.ErrorIs(t, s.Dispatcher.Publish(t.Context()), storetest.ErrFault)
	requireNeeds(t, s, "SyncName", "Sync")
	s.RequirePublished()
}

// This test has the system give up the bytes of a failed sync, while it still shows them.
func TestBytesThatAFailedSyncLostAreWrittenAgain(t *testing.T) {
	s := storetest.InMemory(t)
	for _, episode := range []string{"e", "f"} {
		s.Episode(episode, 1)
		s.Trap("Sync 1", func() error { return seam.ErrSyncLost })
		require.Equal(t, "publishing to "+s.File.Name()+": "+seam.ErrSyncLost.Error(), fmt.Sprint(s.Dispatcher.Publish(t.Context())), "the error")
		require.NoError(t, s.Another().Dispatcher.Publish(t.Context()))
		s.RequirePublished()
		s.Publish()
	}
}

// This test cancels a publisher that is behind another, whose lines must stay.
func TestACancelledPublisherLeavesAnothersLines(t *testing.T) {
	s := storetest.InMemory(t)
	s.Publish()
	s.Episode("e", 1)
	require.NoError(t, s.Another().Dispatcher.Publish(t.Context()))
	theirs := s.ArchiveText()
	s.Episode("f", 1)
	ctx, cancel := context.WithCancel(t.Context())
	s.At("Head 1", cancel)
	require.ErrorIs(t, s.Dispatcher.Publish(ctx), context.Canceled)
	require.Equal(t, theirs, s.ArchiveText(), "the archive")
	s.Publish()
	s.RequirePublished()
}

// This test has another seal the file, which then grows to the very size that it had.
func TestAReplacedFileOfTheSameSizeIsSynced(t *testing.T) {
	s := storetest.InMemory(t)
	s.Episode("e", 1)
	s.Publish()
	size := len(s.ArchiveText())
	require.NoError(t, s.Another().Dispatcher.Seal(t.Context()))
	sealed := s.ArchiveText()
	s.RewriteArchive(sealed[:len(sealed)-1] + strings.Repeat(" ", size-len(sealed)) + "\n")
	requireNeeds(t, s, "SyncName", "Sync")
	s.Without(s.Publish, "WriteAt", "Truncate", "SyncName", "Sync")
}

func TestPublishRefusesADamagedLastLine(t *testing.T) {
	s := storetest.InMemory(t)
	s.Publish()
	s.RewriteArchive(s.ArchiveText() + "\n")
	storetest.RequireError(t, s.Dispatcher.Publish(t.Context()), storage.ErrDamaged, "its last line", "in memory")
	s.RewriteArchive("\n")
	storetest.RequireError(t, s.Dispatcher.Publish(t.Context()), storage.ErrDamaged, "its last line")
}

func TestPublishRefusesALogThatWasRolledBack(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	s.Publish()
	before := s.ArchiveText()
	const rollBack = "DELETE FROM log WHERE sequence > 1; DELETE FROM episodes"
	s.Damage(rollBack)
	storetest.RequireError(t, s.Dispatcher.Publish(t.Context()), storage.ErrRolledBack, "record 5", "its archive")
	fork := s.Another()
	for _, episode := range []string{"f", "g"} { // first as long as the archive, and then longer
		require.NoError(t, s.Run(t.Context(), fork, s.Compliant(episode, 1, 0)))
		require.ErrorIs(t, s.Dispatcher.Publish(t.Context()), storage.ErrRolledBack)
		require.ErrorIs(t, fork.Dispatcher.Publish(t.Context()), storage.ErrRolledBack)
	}
	require.Equal(t, before, s.ArchiveText(), "the archive")
}

func TestPublishTakesBackNoLineThatHasLostItsFeed(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	s.Publish()
	unterminated := strings.TrimSpace(s.ArchiveText())
	s.RewriteArchive(unterminated)
	s.Tamper("DELETE FROM log WHERE sequence = 5")
	storetest.RequireError(t, s.Dispatcher.Publish(t.Context()), storage.ErrRolledBack, "record 5")
	require.Equal(t, unterminated, s.ArchiveText(), "the archive")
}

func TestPublishNamesADamagedRecord(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	for _, c := range []struct{ damage, undo, record string }{
		{"UPDATE log SET body = CAST(body || ' ' AS BLOB) WHERE sequence = 3", "UPDATE log SET body = substr(body, 1, length(body) - 1) WHERE sequence = 3", "record 3"},
		{"UPDATE log SET sequence = 9 WHERE sequence = 5", "UPDATE log SET sequence = 5 WHERE sequence = 9", "record 5"},
	} {
		s.Damage(c.damage)
		err := s.Dispatcher.Publish(t.Context())
		storetest.RequireError(t, err, storage.ErrDamaged, c.record)
		require.NotErrorIs(t, err, storage.ErrRolledBack)
		s.Damage(c.undo)
	}
	s.At("Records 2", func() { s.Damage("DELETE FROM log WHERE sequence = 5") })
	storetest.RequireError(t, s.Dispatcher.Publish(t.Context()), storage.ErrDamaged, "record 5")
	s.Publish()
	s.RequirePublished()
}

func TestPublishNoticesATailThatIsLostMeanwhile(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Publish()
	s.Episode("e", 1)
	s.At("Records 1", func() { s.Damage("DELETE FROM log WHERE sequence > 3") })
	storetest.RequireError(t, s.Dispatcher.Publish(t.Context()), storage.ErrDamaged, "record 4")
}

func TestPublishNoticesATailThatIsRewrittenMeanwhile(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Publish()
	s.Episode("e", 1)
	s.At("Records 1", func() {
		s.Damage("DELETE FROM log WHERE sequence > 1; DELETE FROM episodes")
		require.NoError(t, s.Run(t.Context(), s.Another(), s.Compliant("fork", 1, 0)))
	})
	storetest.RequireError(t, s.Dispatcher.Publish(t.Context()), storage.ErrDamaged, "record 5")
}

// This test has the archive's lock held. Those who wait behind the first caller fail with it.
func TestThoseWhoWaitBehindATimedOutPublisherFailWithIt(t *testing.T) {
	s := storetest.OnDisk(t)
	p, holder := s.Episode("e", 1)[0], storetest.Must(s.File.Lock())
	s.File = storage.PatientArchiveFile(s.File.Name(), 20*time.Millisecond)
	s.Restart()
	var second func() error
	s.At("Lock 1", func() {
		started := make(chan struct{})
		second = storetest.Meanwhile(func() error {
			close(started)
			return s.Dispatcher.Publish(t.Context())
		})
		<-started
		time.Sleep(20 * time.Millisecond)
	})
	s.FailAt("Lock 2")
	storetest.RequireError(t, s.Dispatcher.Publish(t.Context()), storage.ErrBusy, "suspended", "20ms")
	require.ErrorIs(t, second(), storage.ErrBusy)
	s.Restart()
	storetest.RequireRefusal(t, s.Claim(p), dispatch.Unpublished, "suspended")
	require.NoError(t, holder.Close())
	require.NoError(t, s.Claim(p))

	s.Trap("Lock 1", func() error {
		second = storetest.Meanwhile(func() error { return s.Dispatcher.Publish(t.Context()) })
		return storetest.ErrFault
	})
	require.ErrorIs(t, s.Dispatcher.Publish(t.Context()), storetest.ErrFault)
	require.NoError(t, second())
}

func TestAFileThatWasBegunAgainIsWrittenAgainFromItsFirstByte(t *testing.T) {
	s := storetest.InMemory(t)
	s.Publish()
	s.RewriteArchive("")
	s.Disk.Reset(nil)
	s.Trap("Sync 1", func() error { return seam.ErrSyncLost })
	require.ErrorIs(t, s.Dispatcher.Publish(t.Context()), seam.ErrSyncLost)
	s.Publish()
	s.RequirePublished()
}

func TestANewPublisherRefusesALogThatIsBehindASegment(t *testing.T) {
	s := storetest.InMemory(t)
	require.NoError(t, s.File.AddSegment(fmt.Sprint("0-", s.Last()+1, "-x"), storetest.Filling("")))
	s.Restart()
	require.ErrorIs(t, s.Dispatcher.Publish(t.Context()), storage.ErrRolledBack)
}

func TestPublishGoesOnFromARecordThatFollowsPrunedOnes(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	s.Revoke()
	require.NoError(t, s.Log().(storage.Upkeep).Prune(t.Context(), s.Last(), []string{"e"}))
	s.Restart()
	s.Publish()
}
