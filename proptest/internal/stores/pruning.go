package stores

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/target"
)

// Pruning demands that a pruned store answers as it did, and that nothing is dropped which no segment holds.
func Pruning() []check.Case {
	return []check.Case{
		onDisk("answers-stay", answersStay),
		onDisk("after-every-step", prunedAfterEveryStep),
		onDisk("little-that-is-new", func(s *site) {
			s.episode("e", 1)
			s.seal()
			must(s.CloseEpisode(s.ctx, "e"))
			for _, moved := range []int{2, 0} {
				equal("what is pruned", get(archive.Prune(s.ctx, s.Store, s.beside("far/cold"))), archive.Pruned{Sealed: 6, Segments: moved, Episodes: 1})
				equal("the count of segments", len(s.segments()), 2)
			}
		}),
		onDisk("lost-is-not-pruned", func(s *site) {
			s.episode("e", 1)
			get(archive.Prune(s.ctx, s.Store, s.beside("cold")))
			s.episode("f", 1)
			execute(s.path("store.db"), "DELETE FROM log WHERE sequence = 5")
			must(s.Log().Records(s.ctx, -1, 1, func(wire.Record) error { return nil }))
			must(s.Records(s.ctx, 5, func(wire.Record) error { return nil }))
		}),
		onDisk("later-records-are-checked", func(s *site) {
			s.episode("e", 1)
			get(archive.Prune(s.ctx, s.Store, s.beside("cold")))
			s.episode("f", 1)
			s.publish()
			s.tamper("UPDATE log SET time = 1 WHERE sequence = 7")
			s.unsound("record 7 is damaged in the store")
		}),
		onDisk("only-when-sound", func(s *site) {
			s.episode("e", 1)
			s.seal()
			says(errorOf(archive.Prune(s.ctx, s.Store, s.file.Name()+storage.SegmentsSuffix)), "name another folder")
			s.spill()
			s.seal()
			must(s.file.AddSegment(s.segments()[1], filling("x")))
			fails(errorOf(archive.Prune(s.ctx, s.Store, s.beside("cold"))), storage.ErrDamaged)
			fails(errorOf(archive.MakeRoom(s.ctx, s.dir, s.beside("cold"))), storage.ErrDamaged)
			equal("the folders", names(s.root), "store")
			equal("the count of records", len(s.records()), 17)
		}),
		onDisk("into-the-linked-folder-of-its-segments", func(s *site) {
			s.episode("e", 1)
			s.seal()
			segments := s.file.Name() + storage.SegmentsSuffix
			must(errors.Join(os.Rename(segments, s.beside("cold")), os.Symlink(s.beside("cold"), segments)))
			says(errorOf(archive.Prune(s.ctx, s.Store, s.beside("cold"))), "name another folder")
			s.sound(5)
		}),
		onDisk("pruned-episode-damaged", func(s *site) {
			s.episode("e", 1)
			get(archive.Prune(s.ctx, s.Store, s.beside("cold")))
			for _, damage := range []string{"substr(entries, 1, length(entries) - 1)", "x'00'"} {
				s.tamper("UPDATE packed SET entries = " + damage + " WHERE kind = 'request'")
				fails(errorOf(s.Status(s.ctx, "e")), storage.ErrDamaged, "a pruned episode")
			}
		}),
		onDisk("folder-not-mounted", func(s *site) {
			get(archive.Prune(s.ctx, s.Store, s.beside("cold")))
			s.episode("e", 1)
			must(os.Rename(s.beside("cold"), s.beside("away")))
			fails(errorOf(archive.Prune(s.ctx, s.Store, s.beside("cold"))), storage.ErrDamaged, "mounted")
			says(errorOf(archive.MakeRoom(s.ctx, s.dir, s.beside("cold"))), "mounted")
			equal("the folders", names(s.root), "away store")
		}),
		onDisk("overlapping", func(s *site) {
			for i, moment := range []string{"AddSegment 1", "Unsettled 1", "Lock 3"} {
				s.episode(fmt.Sprint("e", i), 1)
				other := s.another()
				s.at(moment, func() { get(archive.Prune(s.ctx, other.Store, s.beside("cold"))) })
				get(archive.Prune(s.ctx, s.Store, s.beside("cold")))
			}
			s.sound(13)
		}),
		onDisk("making-room", makingRoom),
		onDisk("stops-at-damage", func(s *site) {
			s.episode("e", 1)
			execute(s.path("store.db"), "UPDATE log SET note = x'00' WHERE sequence = 3")
			fails(s.Log().(storage.Upkeep).Prune(s.ctx, 6, []string{"e"}), storage.ErrDamaged)
			s.episode("f", 1)
			equal("the count of records", len(s.records()), 10)
		}),
		inMemory("unable", func(s *site) {
			store := get(consumer.OpenWith(s.dir, consumer.Options{Log: s.log, Archive: s.file, Key: consumerKey()}))
			s.later(store.Close)
			fails(errorOf(archive.Prune(s.ctx, store, s.beside("cold"))), errors.ErrUnsupported)
			equal("the last record checked", get(archive.Check(s.ctx, store)), 1)
		}),
	}
}

// prunedAfterEveryStep adds to an episode that is packed already, while another handle has it in memory.
func prunedAfterEveryStep(s *site) {
	positions, behind := s.episode("e", 2), s.another()
	for i, step := range []func() error{
		func() error { return s.run(positions[0]) },
		func() error { return s.run(positions[1]) },
		func() error { return s.CloseEpisode(s.ctx, "e") },
	} {
		get(behind.Status(s.ctx, "e"))
		must(step())
		want := get(s.Status(s.ctx, "e"))
		s.install(s.Grants(int64(2 + i)))
		get(archive.Prune(s.ctx, s.Store, s.beside("cold")))
		for _, h := range []*handle{behind, s.another()} {
			equal("the status", get(h.Status(s.ctx, "e")), want)
		}
	}
	s.sound(16)
}

func answersStay(s *site) {
	s.history()
	cold, open, closed := get(filepath.Rel(get(filepath.EvalSymlinks(get(os.Getwd()))), s.beside("cold"))), s.Compliant("open", 2, 0), s.Compliant("closed", 2, 0)
	s.install(s.Plan(open))
	behind := s.another()
	s.install(s.Plan(closed))
	must(errors.Join(s.Deliver(s.ctx, s, open[0], closed[0]), s.CloseEpisode(s.ctx, "closed")))
	request, _ := s.Pair(open[1])
	must(target.Submit(s.ctx, s, request, open[1].Payload))
	before := get(s.Episodes(s.ctx))
	equal("what is pruned", get(archive.Prune(s.ctx, s.Store, cold)), archive.Pruned{Sealed: 25, Segments: 1, Episodes: 2})
	equal("what is pruned again", get(archive.Prune(s.ctx, s.Store, cold)), archive.Pruned{Sealed: 25, Episodes: 2})
	equal("the other folder", names(cold), s.segments()[0])
	link := filepath.Join(s.file.Name()+storage.SegmentsSuffix, s.segments()[0])
	equal("the link", get(os.Readlink(link)), get(filepath.EvalSymlinks(filepath.Join(s.beside("cold"), s.segments()[0]))))
	fails(s.Records(s.ctx, 0, func(wire.Record) error { return nil }), consumer.ErrPruned)
	s.sound(25)

	must(os.Rename(cold, s.beside("away"))) // A store in use does not need it.
	must(target.Submit(s.ctx, behind, target.Sign(s.Observer, s.Receipt(open[1])), open[1].Payload))
	s.restart()
	before[2].Frontier, before[2].Receipts = 2, 2
	equal("the episodes", get(s.Episodes(s.ctx)), before)
	old := s.Compliant("e", 1, 0)
	request, _ = s.Pair(old[0])
	equal("the answer to an old request", get(s.Submit(s.ctx, request, old[0].Payload)).Outcome, wire.Duplicate)
	equal("the answer to a new plan", get(s.Submit(s.ctx, target.Sign(s.Root, s.Plan(s.Compliant("e", 2, 0))), nil)).Reason, wire.PlanFrozen)
	refused(s.run(old[0]), dispatch.Duplicate)
	must(s.run(closed[0]))
	must(target.Submit(s.ctx, s, target.Sign(s.Ingress, s.Binding("s", 1, old[0])), nil))
	equal("the ledger that is taken over", get(s.Status(s.ctx, "s#1")).Ledger["a"].R, "1")
}

// makingRoom has a sealed segment, a file and unpublished records, all of which must end up in the other folder.
func makingRoom(s *site) {
	s.seal()
	s.spill()
	cold := get(filepath.Rel(get(filepath.EvalSymlinks(get(os.Getwd()))), s.beside("cold")))
	reserve := int64(-1)
	watch := polled{s.ctx, func() {
		reserve = get(os.Stat(s.path("store.published"))).Size()
		demand(!strings.Contains(names(s.dir), ".partial"), "the full disk has the files %s", names(s.dir))
		for _, descriptor := range get(filepath.Glob("/proc/self/fd/*")) { // Only Linux shows a file that has no name.
			file, _ := os.Readlink(descriptor)
			demand(!strings.HasPrefix(file, s.path(".rebuild-")), "the scratch file is on the full disk")
		}
	}}
	write(s.path("store.published"), publishedUpTo(1)+strings.Repeat("reserve", 1000))
	equal("the count of segments moved", get(archive.MakeRoom(watch, s.dir, cold)), 2)
	equal("the other folder", names(cold), strings.Join(s.segments(), " "))
	for _, name := range s.segments() {
		get(os.Readlink(filepath.Join(s.file.Name()+storage.SegmentsSuffix, name)))
	}
	demand(reserve < 100 && len(read(s.path("store.published"))) > 100_000, "the reserve has %d bytes meanwhile, and is not made again", reserve)
	demand(strings.HasPrefix(read(s.path("store.published")), publishedUpTo(1)), "the last published record is forgotten")
	equal("the count of lines in the file", len(lines(s.text())), 1)
	s.sound(12)

	// The first segment needs a folder for its link.
	must(s.stop())
	must(errors.Join(os.RemoveAll(s.file.Name()+storage.SegmentsSuffix), os.Truncate(s.file.Name(), 0)))
	equal("the count of segments moved", get(archive.MakeRoom(s.ctx, s.dir, cold)), 1)
	s.restart()
	s.sound(12)
	must(os.Remove(s.file.Name()))
	fails(errorOf(archive.MakeRoom(s.ctx, s.dir, cold)), fs.ErrNotExist)
}
