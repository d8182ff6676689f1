package stores

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/target"
)

// nodes lists the cases of whole stores on PostgreSQL.
func nodes() []check.Case {
	return []check.Case{
		onNode("node", secondNode), onNode("node-file", nodeFile), onNode("failover", lossyFailover), onNode("fork", forkedDatabase),
		onNode("timeline", nodeOnAnotherTimeline), onNode("lost-database", lostServer), onServer("migrate", migration), onServer("migrate-again", migrationAgain),
		onServer("migrate-format-1", func(s *site, url string) {
			s.create()
			old := s.identity()
			old.Format = 1
			must(errors.Join(s.stop(), os.Remove(s.path("store.db")), os.Remove(s.file.Name()), sqlitelog.Create(s.path("store.db"), old, nil)))
			get(archive.Migrate(s.ctx, s.dir, url))
			must(get(consumer.Open(s.dir)).Close())
		}),
	}
}

func onNode(name string, run func(*site)) check.Case {
	return onServer(name, func(s *site, url string) {
		s.url = url
		s.create()
		run(s)
	})
}

// copyNode opens a copy of the store's folder.
func (s *site) copyNode() target.Target {
	must(os.CopyFS(s.beside("copy"), os.DirFS(s.dir)))
	node := target.Over(get(consumer.Open(s.beside("copy"))))
	s.later(func() error {
		_ = node.Dispatcher.Close() // It may be ahead of the database.
		return node.Store.Close()
	})
	return node
}

// loseAfter makes the database what a standby had that got no record after last.
func (s *site) loseAfter(last int) {
	must(postgres.Execute(s.ctx, s.url, fmt.Sprintf(
		"DELETE FROM tac_log WHERE sequence > %d; DELETE FROM tac_episodes WHERE stream > %[1]d; DELETE FROM tac_unsettled", last)))
}

func (s *site) rollForward(path string) (archive.Restored, error) {
	restored, err := archive.Mend(s.ctx, archive.Sources{Archive: path}, s.dir)
	return outline(restored), err
}

func secondNode(s *site) {
	other, positions := s.copyNode(), s.episode("e", 2)
	must(s.claim(positions[0]))
	refused(errorOf(other.Claim(s.ctx, positions[0].Command(), "executor")), dispatch.Indeterminate)
	get(other.Claim(s.ctx, positions[1].Command(), "executor"))
	s.sound(10)
	equal("the other node's archive", read(s.beside("copy/archive.jsonl")), s.text())
	whole := s.text()
	must(os.Remove(s.beside("copy/archive.jsonl"))) // A node may begin a new one.
	equal("its new archive", read(get(archive.Publish(s.ctx, other.(*target.Local).Store))), whole)
	s.rewrite(inLine(5, `"execute"`, `"execuTe"`)(s))
	s.reported(get(repairFolder(s.ctx, s.dir, nil)), archive.Repaired{Records: 10, DatabaseRead: true}, "archive.jsonl")
	equal("the archive", s.text(), whole)
	must(os.Remove(s.file.Name()))
	s.reported(get(repairFolder(s.ctx, s.dir, nil)), archive.Repaired{Records: 10, DatabaseRead: true}, "")
	must(postgres.Execute(s.ctx, s.url, "UPDATE tac_log SET time = time + 1"))
	s.sound(10)
	s.reported(get(repairFolder(s.ctx, s.dir, nil)), archive.Repaired{Records: 10, DatabaseRead: true}, "")
	must(postgres.Execute(s.ctx, s.url, "UPDATE tac_log SET payload = 'x' WHERE sequence = 3"))
	says(errorOf(repairFolder(s.ctx, s.dir, nil)), "the database has a damaged record")
	says(errorOf(archive.Migrate(s.ctx, s.dir, s.url)), "already")
	says(errorOf(consumer.CreateOn(s.url, s.beside("twin"), s.Root.Public(), s.Audience)), "already")
	equal("what a refused store leaves", names(s.beside("twin")), "")
}

func nodeFile(s *site) {
	path := s.path("database.json")
	text := read(path)
	open := func(text string) error {
		write(path, text)
		return errorOf(consumer.Open(s.dir))
	}
	says(open(text[1:]), path, "invalid character")
	says(open(swap(text, "BEGIN", "")), path, "root")
	fails(open(swap(text, `"format": 1`, `"format": 2`)), consumer.ErrNewerStore, path, "format 2")
	fails(open(swap(text, `"log_format": 0`, `"log_format": 1`)), consumer.ErrDamaged)
	write(path, "{")
	says(errorOf(s.rollForward(s.path("archive.jsonl"))), path)
}

// lossyFailover loses an intent that was acted on.
func lossyFailover(s *site) {
	positions := s.episode("e", 1)
	must(archive.Export(s.ctx, s.Store, s.beside("export")))
	must(s.claim(positions[0]))
	s.loseAfter(3)
	fails(errorOf(s.rollForward(s.beside("export"))), archive.ErrExport)
	fails(s.claim(positions[0]), consumer.ErrRolledBack)
	s.restart()
	fails(s.dispatcher.Publish(s.ctx), consumer.ErrRolledBack)
	whole := s.text()
	all := lines(whole)
	s.rewrite(all[0])
	write(s.beside("short"), all[0]+all[1])
	equal("a short archive's restore", get(s.rollForward(s.beside("short"))), archive.Restored{From: 3, To: 3})
	write(s.beside("altered"), swap(whole, `"executor"`, `"impostor"`))
	fails(errorOf(s.rollForward(s.beside("altered"))), archive.ErrLoss)
	write(s.beside("cut"), all[0]+all[1]+all[2]+all[3]+all[4])
	equal("the restore of half a commit", get(s.rollForward(s.beside("cut"))), archive.Restored{From: 3, To: 5})
	s.rewrite(whole) // The node's own archive counts, whichever is named.
	equal("the restore", get(s.rollForward(s.beside("short"))), archive.Restored{From: 5, To: 6})
	s.restart()
	refused(s.claim(positions[0]), dispatch.Indeterminate)
}

// forkedDatabase lets a node that has not seen the lost commits go on.
func forkedDatabase(s *site) {
	other := s.copyNode()
	p := s.episode("e", 1)[0]
	must(s.claim(p))
	s.violation("f")
	s.seal()
	s.loseAfter(1)
	must(target.Submit(s.ctx, other, target.Sign(s.Root, s.Grants(2)), nil))
	fails(errorOf(s.rollForward(s.path("archive.jsonl"))), archive.ErrOwnRecord, "different ways", "record 2")
	equal("the last record", get(s.Log().Head(s.ctx)).Sequence, 2)

	// The lost violation conflicts with a receipt that the database has taken since.
	must(s.Run(s.ctx, other, s.Compliant("f", 1, 0)))
	want := archive.Repaired{Records: 6, Resubmitted: 4, Refused: []string{"record 9, the receipt"}, DatabaseRead: true}
	s.reported(get(repairFolder(s.ctx, s.dir, nil)), want, "archive.jsonl.refused archive.jsonl damaged")
	s.handle = s.another()
	s.sound(11)
	node, next := other.(*target.Local), s.Compliant("f", 1, 0)[0].Command()
	refused(errorOf(node.Claim(s.ctx, p.Command(), "executor")), dispatch.Indeterminate)
	fails(errorOf(node.Claim(s.ctx, next, "executor")), consumer.ErrWithheld, "violation")
	get(s.rollForward(s.path("archive.jsonl")))
	err := node.Withheld(s.ctx)
	fails(err, consumer.ErrWithheld)
	equal("how often the reason is given", strings.Count(err.Error(), "violation"), 1)
	must(target.Submit(s.ctx, node, target.Sign(s.Root, s.Grants(3)), nil)) // What must come before a release is taken.
	must(node.Release(s.ctx))
	must(s.Withheld(s.ctx))
	get(node.Claim(s.ctx, next, "executor"))
}

func lostServer(s *site) {
	s.episode("e", 1)
	s.publish()
	stale := s.text()
	s.spill()
	s.seal()
	must(s.stop())
	must(postgres.Execute(s.ctx, s.url, "DROP TABLE tac_stores, tac_log, tac_episodes, tac_unsettled"))
	foreign := get(consumer.Create(s.beside("foreign"), s.Root.Public(), "foreign"))
	s.later(foreign.Close)
	path := get(archive.Publish(s.ctx, foreign))
	says(errorOf(s.rollForward(path)), path, "another store")
	says(errorOf(repairFolder(s.ctx, s.dir, nil)), "the archives of all nodes are needed")
	sealed, segments := s.text(), s.file.Name()+storage.SegmentsSuffix
	s.rewrite("")
	must(os.Rename(segments, s.beside("away")))
	says(errorOf(s.rollForward(path)), "this node is of another store than "+path)
	must(os.Rename(s.beside("away"), segments))
	s.rewrite(stale)
	fails(errorOf(s.rollForward(s.path("archive.jsonl"))), consumer.ErrRolledBack, "record 16 of the segment")
	s.rewrite(sealed)
	restored := get(s.rollForward(s.dir))
	demand(restored.To == 16 && strings.Contains(restored.Withheld, "the database was lost"), "the restore gives %+v", restored)
	s.restart()
	s.sound(16)
}

func migration(s *site, url string) {
	s.create()
	positions := s.episode("e", 2)
	must(s.claim(positions[0]))
	user := get(consumer.Open(s.dir))
	err := errorOf(archive.Migrate(s.ctx, s.dir, url))
	must(user.Close())
	says(err, "in use")
	s.revoke()
	must(s.stop())
	write(s.path("archive.jsonl.withheld"), "a reason\n")
	says(errorOf(archive.Migrate(s.ctx, s.dir, "nowhere")), "postgres://")
	says(errorOf(archive.Migrate(s.ctx, s.root, url)), s.beside("store.db"))
	streamed := false // The log must go to the server while it is read, so that it is never all in memory.
	watch := polled{s.ctx, func() {
		streamed = streamed || postgres.Execute(s.ctx, url, "SELECT 1 / (count(*) = 0)::int FROM tac_stores") == nil
	}}
	equal("the last record moved", get(archive.Migrate(watch, s.dir, url)), 10)
	demand(streamed, "the whole log is read before any of it is written")
	_, err = os.Stat(s.path("store.db"))
	fails(err, fs.ErrNotExist)
	get(os.Stat(s.path("store.db.migrated")))
	node := target.Over(get(consumer.Open(s.dir)))
	s.later(node.Close)
	fails(errorOf(os.Stat(s.path("archive.jsonl.withheld"))), fs.ErrNotExist)
	fails(node.Withheld(s.ctx), consumer.ErrWithheld, "a reason")
	equal("the last record checked", get(archive.Check(s.ctx, node.Store)), 10)
	refused(errorOf(node.Claim(s.ctx, positions[0].Command(), "executor")), dispatch.Indeterminate)
	refused(errorOf(node.Claim(s.ctx, positions[1].Command(), "executor")), dispatch.Revoked)
}

// migrationAgain has a migration cut short after its copy, and then a stale copy of the folder follow it.
func migrationAgain(s *site, url string) {
	s.create()
	must(s.stop())
	must(os.CopyFS(s.beside("stale"), os.DirFS(s.dir)))
	must(os.CopyFS(s.beside("first"), os.DirFS(s.dir)))
	get(archive.Migrate(s.ctx, s.beside("first"), url))
	s.restart()
	s.episode("e", 1)
	s.publish()
	must(s.stop())
	equal("the last record moved", get(archive.Migrate(s.ctx, s.dir, url)), 5)
	fails(errorOf(archive.Migrate(s.ctx, s.beside("stale"), url)), consumer.ErrRolledBack, "up to record 5", s.beside("stale")+" only to 1")
	write(s.beside("stale/archive.jsonl"), "damage\n")
	fails(errorOf(archive.Migrate(s.ctx, s.beside("stale"), url)), storage.ErrDamaged)
}
