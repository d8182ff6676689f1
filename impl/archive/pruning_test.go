package archive_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
)

func TestAPrunedStoreAnswersAsBefore(t *testing.T) {
	s := storetest.OnDisk(t)
	s.AddHistory()
	cold, open, closed := storetest.Must(filepath.Rel(storetest.Must(filepath.EvalSymlinks(storetest.Must(os.Getwd()))), s.Beside("cold"))), s.Compliant("open", 2, 0), s.Compliant("closed", 2, 0)
	s.Install(s.Plan(open))
	behind := s.Another()
	s.Install(s.Plan(closed))
	require.NoError(t, errors.Join(s.Deliver(t.Context(), s, open[0], closed[0]), s.CloseEpisode(t.Context(), "closed")))
	request, _ := s.Pair(open[1])
	require.NoError(t, target.Submit(t.Context(), s, request, open[1].Payload))
	before, err := s.Episodes(t.Context())
	require.NoError(t, err)
	require.Equal(t, archive.Pruned{Sealed: s.Last(), Segments: 1, Episodes: 2}, storetest.Must(archive.Prune(t.Context(), s.Store, cold)), "what is pruned")
	require.Equal(t, archive.Pruned{Sealed: s.Last(), Episodes: 2}, storetest.Must(archive.Prune(t.Context(), s.Store, cold)), "what is pruned again")
	require.Equal(t, s.Segments()[0], s.List(cold), "the other folder")
	linked := filepath.Join(s.File.Name()+storage.SegmentsSuffix, s.Segments()[0])
	require.Equal(t, storetest.Must(filepath.EvalSymlinks(filepath.Join(s.Beside("cold"), s.Segments()[0]))), storetest.Must(os.Readlink(linked)), "the link")
	require.ErrorIs(t, s.Records(t.Context(), 0, func(wire.Record) error { return nil }), consumer.ErrPruned)
	s.RequireSound()

	require.NoError(t, os.Rename(cold, s.Beside("away"))) // A store in use does not need it.
	require.NoError(t, target.Submit(t.Context(), behind, target.Sign(s.Observer, s.Receipt(open[1])), open[1].Payload))
	s.Restart()
	before[2].Frontier, before[2].Receipts = 2, 2
	require.Equal(t, before, storetest.Must(s.Episodes(t.Context())), "the episodes")
	old := s.Compliant("e", 1, 0)
	request, _ = s.Pair(old[0])
	require.Equal(t, wire.Duplicate, storetest.Must(s.Submit(t.Context(), request, old[0].Payload)).Outcome, "the answer to an old request")
	require.Equal(t, wire.PlanFrozen, storetest.Must(s.Submit(t.Context(), target.Sign(s.Root, s.Plan(s.Compliant("e", 2, 0))), nil)).Reason, "the answer to a new plan")
	storetest.RequireRefusal(t, s.Dispatch(old[0]), dispatch.Duplicate)
	require.NoError(t, s.Dispatch(closed[0]))
	require.NoError(t, target.Submit(t.Context(), s, target.Sign(s.Ingress, s.Binding("s", 1, old[0])), nil))
	require.Equal(t, "1", s.StatusOf("s#1").Ledger["a"].R, "the ledger that is taken over")
}

// This test adds to an episode that is packed already, while another handle has it in memory.
func TestAPrunedEpisodeGoesOnInEveryHandle(t *testing.T) {
	s := storetest.OnDisk(t)
	positions, behind := s.Episode("e", 2), s.Another()
	for i, step := range []func() error{
		func() error { return s.Dispatch(positions[0]) },
		func() error { return s.Dispatch(positions[1]) },
		func() error { return s.CloseEpisode(t.Context(), "e") },
	} {
		require.NoError(t, storetest.Err(behind.Status(t.Context(), "e")))
		require.NoError(t, step())
		want := s.StatusOf("e")
		s.Install(s.Grants(int64(2 + i)))
		require.NoError(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold"))))
		for _, h := range []*storetest.Handle{behind, s.Another()} {
			require.Equal(t, want, storetest.Must(h.Status(t.Context(), "e")), "the status")
		}
	}
	s.RequireSound()
}

func TestPruneSealsALittleThatIsNewOnlyOnce(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	s.Seal()
	require.NoError(t, s.CloseEpisode(t.Context(), "e"))
	for _, moved := range []int{2, 0} {
		require.Equal(t, archive.Pruned{Sealed: s.Last(), Segments: moved, Episodes: 1}, storetest.Must(archive.Prune(t.Context(), s.Store, s.Beside("far/cold"))), "what is pruned")
		require.Len(t, s.Segments(), 2, "the count of segments")
	}
}

func TestRecordsBesideThePrunedOnesCanBeRead(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	require.NoError(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold"))))
	s.Episode("f", 1)
	s.Damage("DELETE FROM log WHERE sequence = 5")
	require.NoError(t, s.Log().Records(t.Context(), -1, 1, func(wire.Record) error { return nil }))
	require.NoError(t, s.Records(t.Context(), 5, func(wire.Record) error { return nil }))
}

func TestRecordsAfterAPruneAreStillChecked(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	require.NoError(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold"))))
	s.Episode("f", 1)
	s.Publish()
	s.Tamper("UPDATE log SET time = 1 WHERE sequence = 7")
	unsound(t, s, "record 7 is damaged in the store")
}

func TestPruneDropsNothingUnlessTheSegmentsAreSound(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	s.Seal()
	require.ErrorContains(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.File.Name()+storage.SegmentsSuffix)), "name another folder")
	s.AddLargePlans()
	s.Seal()
	require.NoError(t, s.File.AddSegment(s.Segments()[1], storetest.Filling("x")))
	require.ErrorIs(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold"))), storage.ErrDamaged)
	require.ErrorIs(t, storetest.Err(archive.MakeRoom(t.Context(), s.Folder, s.Beside("cold"))), storage.ErrDamaged)
	require.Equal(t, "store", s.List(s.Parent), "the folders")
	require.Len(t, s.AllRecords(), int(s.Last()+1), "the count of records")
}

func TestPruneRefusesTheLinkedFolderOfItsSegments(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	s.Seal()
	segments := s.File.Name() + storage.SegmentsSuffix
	require.NoError(t, errors.Join(os.Rename(segments, s.Beside("cold")), os.Symlink(s.Beside("cold"), segments)))
	require.ErrorContains(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold"))), "name another folder")
	s.RequireSound()
}

func TestDamageToAPrunedEpisodeIsNamed(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	require.NoError(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold"))))
	for _, damage := range []string{"substr(entries, 1, length(entries) - 1)", "x'00'"} {
		s.Tamper("UPDATE packed SET entries = " + damage + " WHERE kind = 'request'")
		storetest.RequireError(t, storetest.Err(s.Status(t.Context(), "e")), storage.ErrDamaged, "a pruned episode")
	}
}

func TestPruneRefusesAFolderThatIsNotMounted(t *testing.T) {
	s := storetest.OnDisk(t)
	require.NoError(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold"))))
	s.Episode("e", 1)
	require.NoError(t, errors.Join(os.Rename(s.Beside("cold"), s.Beside("away")), folder.MarkPublished(s.Folder, 1)))
	storetest.RequireError(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold"))), storage.ErrDamaged, "mounted")
	require.ErrorContains(t, storetest.Err(archive.MakeRoom(t.Context(), s.Folder, s.Beside("cold"))), "mounted")
	require.Greater(t, len(s.Read(s.Path("store.published"))), 100_000, "the reserve for the next try")
	require.Equal(t, "away store", s.List(s.Parent), "the folders")
}

func TestPrunesMayOverlap(t *testing.T) {
	s := storetest.OnDisk(t)
	for i, moment := range []string{"AddSegment 1", "Unsettled 1", "Lock 3"} {
		s.Episode(fmt.Sprint("e", i), 1)
		other := s.Another()
		s.At(moment, func() { require.NoError(t, storetest.Err(archive.Prune(t.Context(), other.Store, s.Beside("cold")))) })
		require.NoError(t, storetest.Err(archive.Prune(t.Context(), s.Store, s.Beside("cold"))))
	}
	s.RequireSound()
}

// This test has a sealed segment, a file and unpublished records, all of which must end up in the other folder.
func TestMakeRoomWritesNothingToTheFullDisk(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Seal()
	s.AddLargePlans()
	cold, err := filepath.Rel(storetest.Must(filepath.EvalSymlinks(storetest.Must(os.Getwd()))), s.Beside("cold"))
	require.NoError(t, err)
	reserve := int64(-1)
	watch := polled{t.Context(), func() {
		reserve = storetest.Must(os.Stat(s.Path("store.published"))).Size()
		require.NotContains(t, s.List(s.Folder), ".partial")
		for _, descriptor := range storetest.Must(filepath.Glob("/proc/self/fd/*")) { // Only Linux shows a file that has no name.
			file, _ := os.Readlink(descriptor)
			require.False(t, strings.HasPrefix(file, s.Path(".rebuild-")), "the scratch file is on the full disk")
		}
	}}
	s.Write(s.Path("store.published"), publishedUpTo(1)+strings.Repeat("reserve", 1000))
	require.EqualValues(t, 2, storetest.Must(archive.MakeRoom(watch, s.Folder, cold)), "the count of segments moved")
	require.Equal(t, strings.Join(s.Segments(), " "), s.List(cold), "the other folder")
	for _, name := range s.Segments() {
		require.NoError(t, storetest.Err(os.Readlink(filepath.Join(s.File.Name()+storage.SegmentsSuffix, name))))
	}
	require.True(t, reserve < 100, "the reserve has %d bytes meanwhile, and is not made again", reserve)
	require.True(t, len(s.Read(s.Path("store.published"))) > 100_000, "the reserve has %d bytes meanwhile, and is not made again", reserve)
	require.True(t, strings.HasPrefix(s.Read(s.Path("store.published")), publishedUpTo(1)), "the last published record is forgotten")
	require.Len(t, storetest.Lines(s.ArchiveText()), 1, "the count of lines in the file")
	s.RequireSound()

	// The first segment needs a folder for its link.
	s.Stop()
	require.NoError(t, errors.Join(os.RemoveAll(s.File.Name()+storage.SegmentsSuffix), os.Truncate(s.File.Name(), 0)))
	require.EqualValues(t, 1, storetest.Must(archive.MakeRoom(t.Context(), s.Folder, cold)), "the count of segments moved")
	s.Restart()
	s.RequireSound()
	require.NoError(t, os.Remove(s.File.Name()))
	require.ErrorIs(t, storetest.Err(archive.MakeRoom(t.Context(), s.Folder, cold)), fs.ErrNotExist)
}

func TestPruneRefusesALogThatCannotBePruned(t *testing.T) {
	s := storetest.InMemory(t)
	store, err := consumer.OpenWith(s.Folder, consumer.Options{Log: s.Options.Log, Archive: s.File, Key: storetest.ConsumerKey()})
	require.NoError(t, err)
	s.OnStop(store.Close)
	require.ErrorIs(t, storetest.Err(archive.Prune(t.Context(), store, s.Beside("cold"))), errors.ErrUnsupported)
	require.Equal(t, s.Last(), storetest.Must(archive.Check(t.Context(), store)), "the last record checked")
}

func TestMakeRoomSealsEverythingIntoTheOtherFolder(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Seal()
	s.Revoke()
	moved, err := archive.MakeRoom(t.Context(), s.Folder, s.Beside("cold"))
	require.NoError(t, err)
	require.Equal(t, 2, moved)
	require.Equal(t, strings.Join(s.Segments(), " "), s.List(s.Beside("cold")), "the other folder")
	require.Len(t, storetest.Lines(s.ArchiveText()), 1, "the count of lines in the file")
	s.RequireSound()
}

func TestNoRepairCanBeginWhileRoomIsMade(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Publish()
	s.Stop()
	var refusals []error
	watch := polled{t.Context(), func() { refusals = append(refusals, storetest.Err(folder.Own(s.Folder))) }}
	require.NoError(t, storetest.Err(archive.MakeRoom(watch, s.Folder, s.Beside("cold"))))
	require.NotEmpty(t, refusals)
	require.NotContains(t, refusals, nil)
}

// replacesStrayCopies requires that no record is lost to a file in the other folder that only has a segment's name.
func replacesStrayCopies(t *testing.T, move func(s *storetest.Site, to string) error) {
	t.Helper()
	s := storetest.OnDisk(t)
	cold := s.Beside("cold")
	require.NoError(t, os.Mkdir(cold, 0o700))
	want := map[string]string{}
	for i, spoil := range []func(string) string{
		func(string) string { return "" },
		func(text string) string { return text[:len(text)/2] },
		func(text string) string { return strings.Repeat("x", len(text)) },
		func(text string) string { return text + "more" },
	} {
		s.Episode(fmt.Sprint("e", i), 1)
		s.Seal()
		name := s.Segments()[i]
		want[name] = s.Read(filepath.Join(s.File.Name()+storage.SegmentsSuffix, name))
		s.Write(filepath.Join(cold, name), spoil(want[name]))
	}
	require.NoError(t, move(s, cold))
	for name, text := range want {
		require.Equal(t, text, s.Read(filepath.Join(cold, name)), name)
	}
	s.RequireSound()
}

func TestPruneReplacesABadCopyInTheOtherFolder(t *testing.T) {
	replacesStrayCopies(t, func(s *storetest.Site, to string) error {
		return storetest.Err(archive.Prune(t.Context(), s.Store, to))
	})
}

func TestMakeRoomReplacesABadCopyInTheOtherFolder(t *testing.T) {
	replacesStrayCopies(t, func(s *storetest.Site, to string) error {
		return storetest.Err(archive.MakeRoom(t.Context(), s.Folder, to))
	})
}

// A segment that was renamed instead would have no name in the store until its link is made.
func TestASegmentIsCopiedAndALaterPruneStillPacksItsEpisodes(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	s.Seal()
	name := s.Segments()[0]
	require.NoError(t, os.Link(filepath.Join(s.File.Name()+storage.SegmentsSuffix, name), s.Beside("original")))
	require.NoError(t, storetest.Err(archive.MakeRoom(t.Context(), s.Folder, s.Beside("cold"))))
	require.False(t, os.SameFile(storetest.Must(os.Stat(s.Beside("original"))), storetest.Must(os.Stat(s.Beside("cold/"+name)))))
	require.Equal(t, archive.Pruned{Sealed: 5, Episodes: 1}, storetest.Must(archive.Prune(t.Context(), s.Store, s.Beside("cold"))))
	require.ErrorIs(t, s.Records(t.Context(), 0, func(wire.Record) error { return nil }), consumer.ErrPruned)
}
