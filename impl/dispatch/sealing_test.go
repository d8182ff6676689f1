package dispatch_test

import (
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/forge"
)

func segment(t *testing.T, s *storetest.Site, name string) string {
	t.Helper()
	file, err := s.File.OpenSegment(name)
	require.NoError(t, err)
	defer file.Close()
	return string(storetest.Must(io.ReadAll(storetest.Must(gzip.NewReader(file)))))
}

// This test compares two sealings, byte for byte, with those that the specification gives.
func TestSegmentsAndSealsAreThoseOfTheSpecification(t *testing.T) {
	s := storetest.InMemory(t)
	s.AddHistory()
	var base int64
	for round := range 2 {
		unsealed, last := storetest.Lines(s.ArchiveText())[round:], s.AllRecords()[s.Last()]
		s.Seal()
		snapshot := s.Snapshot()
		name := fmt.Sprintf("%012d-%012d-%s.jsonl.gz", base, last.Sequence, last.Chain.Digest()[:12])
		require.Equal(t, name, s.Segments()[round], "the last segment")
		require.Equal(t, strings.Join(unsealed, "")+storetest.SealLine(storetest.ConsumerKey(), last, snapshot, nil), segment(t, s, name), "its lines")
		require.Equal(t, storetest.SealLine(storetest.ConsumerKey(), last, snapshot, snapshot), s.ArchiveText(), "the file")
		base = last.Sequence
		require.NoError(t, s.CloseEpisode(t.Context(), "e"))
		for _, episode := range []string{"f", "g", "h", "i"} {
			s.Episode(fmt.Sprint(episode, round), 1)
		}
		s.Restart()
		s.Publish()
	}
	s.RequireSound()
}

func TestSealWaitsUntilTheFileHasGrownEnough(t *testing.T) {
	s := storetest.InMemory(t)
	s.Episode("e", 1)
	s.Publish()
	s.Options.SegmentBytes = int64(len(s.ArchiveText())) + 1
	s.Restart()
	s.Without(s.Seal, "Open", "AddSegment")
	s.Options.SegmentBytes--
	s.Restart()
	s.Seal()
	require.Len(t, s.Segments(), 1, "the count of segments")

	// The next one is due when the file has grown by that much beyond twice its snapshot.
	sealed := s.Last()
	s.Episode("f", 2)
	s.Publish()
	s.Options.SegmentBytes = int64(len(s.ArchiveText())-2*base64.StdEncoding.EncodedLen(len(s.SnapshotAt(sealed)))) + 1
	for _, segments := range []int{1, 2} {
		s.Restart()
		s.Seal()
		require.Len(t, s.Segments(), segments, "the count of segments")
		s.Options.SegmentBytes--
	}
}

// This test dispatches without the segments, which shows that none is read.
func TestADispatcherGoesOnFromTheSnapshotAlone(t *testing.T) {
	s := storetest.InMemory(t)
	s.AddHistory()
	s.Install(s.Series("other", 1))
	positions := s.Compliant("f", 2, 0)
	s.Install(s.Plan(positions))
	require.NoError(t, s.Deliver(t.Context(), s, positions[0]))
	s.Seal()
	require.NoError(t, s.File.AddSegment(s.Segments()[0], storetest.Filling("")))
	require.NoError(t, s.Claim(positions[0]))
	require.NoError(t, s.Deliver(t.Context(), s, positions[1]))
	next := s.Compliant("s#1", 1, 0)[0]
	require.NoError(t, target.Submit(t.Context(), s, target.Sign(s.Ingress, s.Binding("s", 1, next)), nil))
	require.NoError(t, s.Deliver(t.Context(), s, next))
	s.Restart()
	require.NoError(t, errors.Join(s.Claim(positions[1]), s.Claim(next), s.Claim(s.Episode("g", 1)[0])))
}

func TestEveryLineOfALargeSnapshotMustBeSigned(t *testing.T) {
	s := storetest.InMemory(t)
	p := s.SealInTwoLines()
	opening, snapshot, last := storetest.Lines(s.ArchiveText()), s.Snapshot(), s.AllRecords()[6]
	require.Equal(t, []string{
		storetest.SealLine(storetest.ConsumerKey(), last, snapshot, snapshot[:64<<10]), storetest.SealLine(storetest.ConsumerKey(), last, snapshot, snapshot[64<<10:]),
	}, opening, "the file")
	require.NoError(t, s.Claim(p))
	s.RequireSound()
	whole := s.ArchiveText()
	for _, c := range []struct{ old, with, says string }{
		{opening[1], "", "missing or reordered: the snapshot before it lacks a line"},
		{opening[0], storetest.SealLine(s.Root, last, snapshot, snapshot[:64<<10]), "not signed by this consumer's key"},
		{opening[1], storetest.SealLine(s.Root, last, snapshot, snapshot[64<<10:]), "not signed by this consumer's key"},
	} {
		s.RewriteArchive(storetest.Swap(t, whole, c.old, c.with))
		s.Restart()
		storetest.RequireError(t, s.Dispatcher.CatchUp(t.Context()), storage.ErrDamaged, c.says)
		storetest.RequireError(t, storetest.Err(archive.Check(t.Context(), s.Store)), storage.ErrDamaged, c.says)
	}
}

// This test lets another seal first, before and after this one's segment is written.
func TestASealingThatIsOvertakenLosesNothing(t *testing.T) {
	s := storetest.InMemory(t)
	other := s.Another()
	for round, moment := range []string{"AddSegment 1", "Lock 2"} {
		s.Episode(fmt.Sprint("e", round), 2)
		var theirs string
		s.At(moment, func() {
			require.NoError(t, s.Run(t.Context(), other, s.Compliant(fmt.Sprint("f", round), 1, 0)))
			require.NoError(t, other.Dispatcher.Seal(t.Context()))
			theirs = s.ArchiveText()
		})
		s.Seal()
		require.Equal(t, theirs, s.ArchiveText(), "the file")
		require.Len(t, s.Segments(), 1+2*round, "the count of segments")
	}
	s.RequireSound()

	// What another publishes meanwhile stays in the file.
	s.Episode("g", 2)
	s.At("Lock 2", func() {
		require.NoError(t, other.CloseEpisode(t.Context(), "g"))
		require.NoError(t, other.Dispatcher.Publish(t.Context()))
	})
	sealed := s.Last()
	s.Seal()
	require.Equal(t, storetest.Lines(string(forge.Archive(s.AllRecords())))[sealed+1:], storetest.Lines(s.ArchiveText())[1:], "the file after its seal")
	s.RequireSound()
}

func TestASealingThatIsCutShortLeavesTheFileAsItWas(t *testing.T) {
	s := storetest.InMemory(t)
	s.Episode("e", 1)
	s.Publish()
	before := s.ArchiveText()
	ctx, cancel := context.WithCancel(t.Context())
	s.At("AddSegment 1", cancel)
	require.ErrorIs(t, s.Dispatcher.Seal(ctx), context.Canceled)
	require.Empty(t, s.Segments(), "the segments")
	for _, moment := range []string{"AddSegment 1", "Replace 1"} {
		s.FailAt(moment)
		require.ErrorIs(t, s.Dispatcher.Seal(t.Context()), storetest.ErrFault)
		require.Equal(t, before, s.ArchiveText(), "the file")
	}
	s.Episode("f", 1)
	s.Seal()
	for _, stray := range []string{"+9-9-x", "+10-9-x", "+0-9", "+x-9-x", ".partial-1"} { // All of these sort first.
		require.NoError(t, s.File.AddSegment(stray, storetest.Filling("")))
	}
	s.RequireSound()
}

func TestSealRefusesAFileThatChangedSinceItWasVerified(t *testing.T) {
	s := storetest.InMemory(t)
	p := s.Episode("e", 1)[0]
	s.At("AddSegment 1", func() { s.RewriteArchive(storetest.Swap(t, s.ArchiveText(), `"enabled":true`, `"enabled":True`)) })
	storetest.RequireError(t, s.Dispatcher.Seal(t.Context()), storage.ErrDamaged, "changed since it was verified")
	storetest.RequireRefusal(t, s.Claim(p), dispatch.Diverged)
}

func TestNothingIsSealedInsideACommit(t *testing.T) {
	s := storetest.InMemory(t)
	s.Publish()
	require.NoError(t, s.Dispatcher.CatchUp(t.Context()))
	other := s.Another()
	s.At("Open 1", func() {
		require.NoError(t, s.Run(t.Context(), other, s.Compliant("e", 1, 0)))
		require.NoError(t, other.Dispatcher.Publish(t.Context()))
		s.RewriteArchive(strings.Join(storetest.Lines(s.ArchiveText())[:5], ""))
	})
	s.Seal()
	require.Empty(t, s.Segments(), "the segments")
}

func TestAStoreThatDiffersFromTheSnapshotDispatchesNothing(t *testing.T) {
	s := storetest.OnDisk(t)
	p := s.Episode("e", 1)[0]
	require.NoError(t, s.Dispatch(p))
	s.Episode("f", 1)
	s.Seal()
	s.Tamper("DELETE FROM log WHERE kind IN ('intent', 'result')")
	storetest.RequireRefusal(t, s.Dispatch(p), dispatch.Diverged, "not those that were sealed")
}

// This test loses a sealed dispatch after its episode has been loaded once, and has left memory again.
func TestAnEpisodeIsComparedWithTheSnapshotAtEachLoad(t *testing.T) {
	s := storetest.OnDisk(t)
	positions := s.Episode("e", 2)
	require.NoError(t, s.Dispatch(positions[0]))
	s.Seal()
	s.Options.CachedSlots = 1
	s.Restart()
	require.NoError(t, errors.Join(s.Dispatch(positions[1]), s.Dispatch(s.Episode("f", 1)[0])))
	s.Damage("DELETE FROM log WHERE sequence IN (9, 10)")
	storetest.RequireRefusal(t, s.Dispatch(positions[0]), dispatch.Diverged, "not those that were sealed")
}

func TestRecordsWhoseNumbersStartWithTheSealsAreSealedToo(t *testing.T) {
	s := storetest.InMemory(t)
	s.Episode("e", 1)
	s.Seal()
	s.Episode("f", 16)
	s.Seal()
	s.RequireSound()
}

func TestAnOldSealAmongLaterRecordsIsDamage(t *testing.T) {
	s := storetest.InMemory(t)
	p := s.Episode("e", 1)[0]
	s.Seal()
	opening := s.ArchiveText()
	require.NoError(t, s.Claim(p))
	s.RewriteArchive(s.ArchiveText() + opening)
	storetest.RequireError(t, s.Dispatcher.CatchUp(t.Context()), storage.ErrDamaged, "a seal of record 5")
}

func TestMaintainSealsAtRestAndAtEverySixtiethTurn(t *testing.T) {
	s := storetest.InMemory(t)
	s.Episode("e", 1)
	ctx, cancel := context.WithCancel(t.Context())
	var sealedAt []int
	turn := 0
	s.Dispatcher.Maintain(ctx, time.Microsecond, func(err error) {
		if turn++; turn == 61 {
			require.ErrorIs(t, err, storetest.ErrFault)
			s.At("Lock 1", cancel)
			return
		}
		require.NoError(t, err)
		if len(s.Segments()) > len(sealedAt) {
			sealedAt = append(sealedAt, turn)
		}
		if turn > 1 {
			s.Install(s.Plan(s.Compliant(fmt.Sprint("e", turn), 1, 0)))
		}
		if turn == 60 {
			s.FailAt("Lock 1")
		}
	})
	require.Equal(t, []int{2, 60, 61}, append(sealedAt, turn), "the turns that sealed, and the last that was reported")
}

// This test gives a reconstruction more episodes than it keeps, and more bytes of them than it buffers.
func TestAReconstructionSpillsIntoANamelessFile(t *testing.T) {
	s := storetest.InMemory(t)
	s.Options.CachedSlots = 1
	s.Restart()
	first := s.Episode("e", 2)
	s.AddLargePlans()
	require.NoError(t, os.Remove(s.Folder))
	storetest.RequireError(t, s.Claim(first[0]), fs.ErrNotExist, ".rebuild-")
	require.NoError(t, os.Mkdir(s.Folder, 0o700))
	require.NoError(t, errors.Join(s.Claim(first[0]), s.Claim(s.Episode("f", 1)[0]), s.Claim(first[1])))
	require.Empty(t, s.List(s.Folder), "the folder")
	s.Seal()
	s.RequireSound()
}

// This test spoils a line once it has been read, which only a second reading could notice.
func TestACancelledCatchUpKeepsWhatItHasRead(t *testing.T) {
	s := storetest.InMemory(t)
	p := s.Episode("e", 1)[0]
	ctx, cancel := context.WithCancel(t.Context())
	s.At("Open 1", cancel)
	require.ErrorIs(t, s.Dispatcher.CatchUp(ctx), context.Canceled)
	s.RewriteArchive(storetest.Swap(t, s.ArchiveText(), `"format":2`, `"format":9`))
	require.NoError(t, s.Claim(p))

	// One that waits for its turn can give up.
	s.At("Open 1", func() { require.ErrorIs(t, s.Dispatcher.CatchUp(storetest.Cancelled()), context.Canceled) })
	require.NoError(t, s.Dispatcher.CatchUp(t.Context()))
	require.NoError(t, s.Dispatcher.Close())
	require.ErrorContains(t, s.Dispatcher.CatchUp(t.Context()), "record 0")
}

func TestAMaintainedStoreNoticesTheLossOfWhatItHasPublished(t *testing.T) {
	s := storetest.OnDisk(t)
	other := s.Another()
	s.Episode("e", 1)
	ctx, cancel := context.WithCancel(t.Context())
	other.Dispatcher.Maintain(ctx, time.Microsecond, func(err error) {
		require.NoError(t, err)
		cancel()
	})
	s.Damage("DELETE FROM log WHERE sequence > 1; DELETE FROM episodes")
	require.ErrorIs(t, storetest.Err(other.Submit(t.Context(), target.Sign(s.Root, s.Plan(s.Compliant("f", 1, 0))), nil)), storage.ErrRolledBack)
}

func TestASegmentLeavesOutTheSnapshotBeforeIt(t *testing.T) {
	s := storetest.InMemory(t)
	s.Seal()
	s.Episode("e", 1)
	s.Seal()
	require.True(t, strings.HasPrefix(segment(t, s, s.Segments()[1]), `{"sequence":2,`))
}

func TestASmallSegmentSizeStillWaitsForMoreRecordsThanSnapshot(t *testing.T) {
	s := storetest.InMemory(t)
	s.Episode("e", 1)
	s.Seal()
	require.NoError(t, s.CloseEpisode(t.Context(), "e"))
	s.Seal()
	require.Len(t, s.Segments(), 1)
}

func TestOneCallAtATimeReconstructs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := storetest.InMemory(t)
		s.At("Open 1", func() {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			require.ErrorIs(t, s.Dispatcher.CatchUp(ctx), context.DeadlineExceeded)
		})
		require.NoError(t, s.Dispatcher.CatchUp(t.Context()))
	})
}

// A dispatcher keeps half as many slots as its store, and compares what it loads again with the snapshot. Damage to a
// sealed episode therefore shows whether that episode had left the dispatcher's memory.
func TestADispatcherKeepsHalfAsManySlotsAsItsStore(t *testing.T) {
	const twoEpisodes = 2 * (2 + 4) // An episode counts as four slots more than it has.
	for cached, evicted := range map[int]bool{2 * twoEpisodes: false, 2*twoEpisodes - 2: true} {
		s := storetest.OnDisk(t)
		e, f := s.Episode("e", 2), s.Episode("f", 2)
		s.Seal()
		s.Options.CachedSlots = cached
		s.Restart()
		require.NoError(t, errors.Join(s.Claim(e[0]), s.Claim(f[0])))
		s.Damage("DELETE FROM log WHERE sequence = 3")
		if err := s.Claim(e[1]); evicted {
			storetest.RequireRefusal(t, err, dispatch.Diverged)
		} else {
			require.NoError(t, err)
		}
	}
}

func TestASealedEpisodeMayBeginWithRecordOne(t *testing.T) {
	s := storetest.New(t)
	s.Folder, s.File = s.Parent, new(storage.MemoryArchive)
	s.Options = consumer.Options{Log: storage.NewMemoryLog(s.Identity()), Key: storetest.ConsumerKey(), SegmentBytes: 1}
	s.Restart()
	positions := s.Compliant("e", 1, 0)
	s.Install(s.Plan(positions))
	s.Install(s.Grants(1))
	require.NoError(t, s.Deliver(t.Context(), s, positions...))
	s.Seal()
	require.NoError(t, s.Claim(positions[0]))
}
