package stores

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/proptest/internal/seam"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/forge"
)

// Publishing holds a publisher to keeping the archive a copy of the log, on disk, whatever it finds there.
func Publishing() []check.Case {
	return []check.Case{
		inMemory("syncs-what-is-new", syncsWhatIsNew),
		inMemory("takes-up-a-cut-line", takesUpACutLine),
		inMemory("takes-up-long-lines", takesUpLongLines),
		inMemory("failed-write", failedWrite),
		inMemory("failed-sync", failedSync),
		inMemory("two-publishers", twoPublishers),
		inMemory("replaced-file", replacedFile),
		inMemory("last-line-damaged", func(s *site) {
			s.publish()
			s.rewrite(s.text() + "\n")
			fails(s.dispatcher.Publish(s.ctx), storage.ErrDamaged, "its last line", "in memory")
			s.rewrite("\n")
			fails(s.dispatcher.Publish(s.ctx), storage.ErrDamaged, "its last line")
		}),
		onDisk("log-rolled-back", logRolledBack),
		onDisk("log-behind-a-line-without-its-feed", func(s *site) {
			s.episode("e", 1)
			s.publish()
			unterminated := strings.TrimSpace(s.text())
			s.rewrite(unterminated)
			s.tamper("DELETE FROM log WHERE sequence = 5")
			fails(s.dispatcher.Publish(s.ctx), storage.ErrRolledBack, "record 5")
			equal("the archive", s.text(), unterminated)
		}),
		onDisk("maintained-handle-knows-what-it-has-published", func(s *site) {
			other := s.another()
			s.episode("e", 1)
			ctx, cancel := context.WithCancel(s.ctx)
			other.dispatcher.Maintain(ctx, time.Microsecond, func(err error) {
				must(err)
				cancel()
			})
			execute(s.path("store.db"), "DELETE FROM log WHERE sequence > 1; DELETE FROM episodes")
			fails(errorOf(other.Submit(s.ctx, target.Sign(s.Root, s.Plan(s.Compliant("f", 1, 0))), nil)), storage.ErrRolledBack)
		}),
		onDisk("log-behind-its-segments", logBehindItsSegments),
		onDisk("log-damaged", logDamaged),
		onDisk("tail-lost-meanwhile", func(s *site) {
			s.publish()
			s.episode("e", 1)
			s.at("Records 1", func() { execute(s.path("store.db"), "DELETE FROM log WHERE sequence > 3") })
			fails(s.dispatcher.Publish(s.ctx), storage.ErrDamaged, "record 4")
		}),
		onDisk("tail-rewritten-meanwhile", func(s *site) {
			s.publish()
			s.episode("e", 1)
			s.at("Records 1", func() {
				execute(s.path("store.db"), "DELETE FROM log WHERE sequence > 1; DELETE FROM episodes")
				must(s.Run(s.ctx, s.another(), s.Compliant("fork", 1, 0)))
			})
			fails(s.dispatcher.Publish(s.ctx), storage.ErrDamaged, "record 5")
		}),
		onDisk("nothing-beyond-a-gap", func(s *site) {
			s.episode("e", 1)
			execute(s.path("store.db"), "DELETE FROM log WHERE sequence = 3")
			must(s.Log().Records(s.ctx, 2, 3, func(wire.Record) error { return errFault }))
		}),
		onDisk("rows-that-lead-back", func(s *site) {
			s.episode("e", 1)
			execute(s.path("store.db"), `ALTER TABLE log RENAME TO former;
				CREATE TABLE log AS SELECT * FROM former UNION ALL SELECT * FROM former WHERE sequence = 3`)
			fails(s.Records(s.ctx, 0, func(wire.Record) error { return nil }), storage.ErrDamaged, "record 3 after record 3")
		}),
		inMemory("memory-faults", memoryFaults),
		script("archive-file", func(s *site) { archiveContract(storage.ArchiveFile(s.beside("archive"))) }),
		script("archive-in-memory", func(*site) { archiveContract(new(storage.MemoryArchive)) }),
		script("archive-lost", func(s *site) {
			lost := storage.ArchiveFile(s.beside("no/archive"))
			equal("the segments", get(lost.Segments()), nil)
			for _, err := range []error{errorOf(lost.Open()), errorOf(lost.Lock()),
				errorOf(lost.OpenSegment("x"))} {
				fails(err, fs.ErrNotExist)
			}
			equal("the folder", names(s.root), "")
		}),
		inMemory("withdrawals", withdrawals),
		inMemory("withdrawal-during-a-seal", withdrawalDuringASeal),
		onDisk("withdrawal-lost-in-a-failover", withdrawalLostInAFailover),
		onDisk("disk-not-mounted", diskNotMounted),
		script("never-begun-again", neverBegunAgain),
		onDisk("suspended-publisher", suspendedPublisher),
		inMemory("suspended-writer", suspendedWriter),
		onDisk("publish-names-the-file", func(s *site) {
			equal("the path", get(archive.Publish(s.ctx, s.Store)), s.path("archive.jsonl"))
			equal("the mode", get(os.Stat(s.path("archive.jsonl"))).Mode(), 0o600)
		}),
	}
}

// published demands that the file is the log in the documented format, and on disk.
func (s *site) published() {
	want := string(forge.Archive(s.records()))
	equal("the archive", s.text(), want)
	equal("the archive on disk", string(s.disk.Synced), want)
}

func syncsWhatIsNew(s *site) {
	s.episode("first", 1)
	s.making("Lock WriteAt SyncName Sync", s.publish)
	s.making("Lock", s.publish)
	s.episode("e", 1)
	s.making("Lock WriteAt Sync", s.publish)
	s.published()
	s.restart()
	s.making("Lock SyncName Sync", s.publish)
}

func takesUpACutLine(s *site) {
	s.episode("e", 1)
	s.publish()
	whole := s.text()
	for _, size := range []int{0, 1, len(lines(whole)[0]), len(lines(whole)[0]) + 1, len(whole) - 1} {
		s.rewrite(whole[:size])
		s.disk.Reset([]byte(whole[:size]))
		s.publish()
		s.published()
	}
	for _, damage := range []string{"\v", "\vmore"} {
		s.rewrite(strings.TrimSpace(whole) + damage)
		s.disk.Reset([]byte(s.text()))
		s.restart()
		s.publish()
		s.published()
	}
	s.rewrite(whole + `{"sequence":`)
	s.making("Lock Truncate SyncName", s.publish)
	s.published()
}

func takesUpLongLines(s *site) {
	positions := s.Compliant("e", 1, 0)
	positions[0].Payload = []byte(strings.Repeat("x", 40<<10))
	must(s.Run(s.ctx, s, positions))
	s.publish()
	whole := s.text()
	afterRequest := len(strings.Join(lines(whole)[:4], ""))
	for _, size := range []int{afterRequest, afterRequest - 1, len(strings.Join(lines(whole)[:3], "")) + 16<<10 - 1} {
		s.rewrite(whole[:size])
		s.publish()
		equal("the archive", s.text(), whole)
	}
}

func failedWrite(s *site) {
	s.publish()
	s.episode("e", 1)
	s.failAt("WriteAt 1")
	fails(s.dispatcher.Seal(s.ctx), errFault)
	s.failAt("WriteAt 1")
	fails(s.dispatcher.Publish(s.ctx), errFault)
	s.failAt("SyncName 1")
	fails(s.dispatcher.Publish(s.ctx), errFault)
	s.making("Lock SyncName Sync", s.publish)
	s.published()
}

// failedSync has the system give up the bytes of a failed sync, while it still shows them.
func failedSync(s *site) {
	for _, episode := range []string{"e", "f"} {
		s.episode(episode, 1)
		s.at("Sync 1", func() { must(seam.ErrSyncLost) })
		equal("the error", fmt.Sprint(s.dispatcher.Publish(s.ctx)), "publishing to "+s.file.Name()+": "+seam.ErrSyncLost.Error())
		must(s.another().dispatcher.Publish(s.ctx))
		s.published()
		s.publish()
	}
}

// twoPublishers cancels one that is behind the other, whose lines must stay.
func twoPublishers(s *site) {
	s.publish()
	s.episode("e", 1)
	must(s.another().dispatcher.Publish(s.ctx))
	theirs := s.text()
	s.episode("f", 1)
	ctx, cancel := context.WithCancel(s.ctx)
	s.at("Head 1", cancel)
	fails(s.dispatcher.Publish(ctx), context.Canceled)
	equal("the archive", s.text(), theirs)
	s.publish()
	s.published()
}

// replacedFile has another seal the file, which then grows to the very size that it had.
func replacedFile(s *site) {
	s.episode("e", 1)
	s.publish()
	size := len(s.text())
	must(s.another().dispatcher.Seal(s.ctx))
	sealed := s.text()
	s.rewrite(sealed[:len(sealed)-1] + strings.Repeat(" ", size-len(sealed)) + "\n")
	s.making("Lock SyncName Sync", s.publish)
	s.making("Lock", s.publish)
}

func logRolledBack(s *site) {
	s.episode("e", 1)
	s.publish()
	before := s.text()
	const rollBack = "DELETE FROM log WHERE sequence > 1; DELETE FROM episodes"
	execute(s.path("store.db"), rollBack)
	fails(s.dispatcher.Publish(s.ctx), storage.ErrRolledBack, "record 5", "its archive")
	fork := s.another()
	for _, episode := range []string{"f", "g"} { // first as long as the archive, and then longer
		must(s.Run(s.ctx, fork, s.Compliant(episode, 1, 0)))
		fails(s.dispatcher.Publish(s.ctx), storage.ErrRolledBack)
		fails(fork.dispatcher.Publish(s.ctx), storage.ErrRolledBack)
	}
	equal("the archive", s.text(), before)
}

// logBehindItsSegments leaves the later records in a segment alone, beside a file that is lost or as old as the log.
func logBehindItsSegments(s *site) {
	s.publish()
	stale := s.text()
	s.seal()
	s.episode("e", 1)
	s.seal()
	running := s.another()
	must(running.dispatcher.Publish(s.ctx))
	execute(s.path("store.db"), "DELETE FROM log WHERE sequence > 1; DELETE FROM episodes")
	s.rewrite(stale)
	fails(running.dispatcher.Publish(s.ctx), storage.ErrRolledBack, "its segments at 5")
	segment := s.file.Name() + storage.SegmentsSuffix + "/" + s.segments()[1]
	whole := read(segment)
	for _, content := range []string{whole, whole[:len(whole)/4], "unreadable"} {
		write(segment, content)
		for _, text := range []string{"", stale} {
			s.rewrite(text)
			s.restart()
			fails(s.dispatcher.Publish(s.ctx), storage.ErrRolledBack, "its segments at 5")
			fails(s.irreparable(s.ctx, nil), archive.ErrLoss, "record 5 ", s.segments()[1])
		}
	}
}

func logDamaged(s *site) {
	s.episode("e", 1)
	for _, c := range []struct{ damage, undo, record string }{
		{"UPDATE log SET body = CAST(body || ' ' AS BLOB) WHERE sequence = 3", "UPDATE log SET body = substr(body, 1, length(body) - 1) WHERE sequence = 3", "record 3"},
		{"UPDATE log SET sequence = 9 WHERE sequence = 5", "UPDATE log SET sequence = 5 WHERE sequence = 9", "record 5"},
	} {
		execute(s.path("store.db"), c.damage)
		err := s.dispatcher.Publish(s.ctx)
		fails(err, storage.ErrDamaged, c.record)
		demand(!errors.Is(err, storage.ErrRolledBack), "damage is called a rollback: %v", err)
		execute(s.path("store.db"), c.undo)
	}
	s.at("Records 2", func() { execute(s.path("store.db"), "DELETE FROM log WHERE sequence = 5") })
	fails(s.dispatcher.Publish(s.ctx), storage.ErrDamaged, "record 5")
	s.publish()
	s.published()
}

// memoryFaults holds the twins in memory to the faults that they promise.
func memoryFaults(s *site) {
	log, file := s.log.(*storage.MemoryLog), s.file.(*storage.MemoryArchive)
	fault := func() error { return errFault }
	log.Inject(storage.LogFaults{Append: func(storage.Entry) error { return nil }})
	s.install(s.Plan(s.Compliant("e", 1, 0)))
	for closed, faults := range []storage.LogFaults{{Commit: fault}, {Answer: fault}} {
		log.Inject(faults)
		fails(s.CloseEpisode(s.ctx, "e"), errFault, "could not commit")
		equal("whether the episode is closed", get(s.Status(s.ctx, "e")).Closed, closed == 1)
	}
	whole := string(forge.Archive(s.records()))
	s.rewrite("")
	for i, faults := range []storage.ArchiveFaults{{Write: fault}, {Sync: fault}} {
		file.Inject(faults)
		fails(s.dispatcher.Publish(s.ctx), errFault)
		equal("the archive", s.text(), whole[:len(whole)*(i+1)/2])
	}
}
