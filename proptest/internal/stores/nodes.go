package stores

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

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
		onNode("lost-database", lostServer), onServer("migrate", migration), onServer("migrate-again", migrationAgain),
		onServer("migrate-format-1", func(s *site, url string) {
			s.create()
			old := s.identity()
			old.Format = 1
			must(errors.Join(s.stop(), os.Remove(s.path("store.db")), sqlitelog.Create(s.path("store.db"), old, nil)))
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
	return archive.RollForward(s.ctx, s.dir, path)
}

func secondNode(s *site) {
	other, positions := s.copyNode(), s.episode("e", 2)
	must(s.claim(positions[0]))
	refused(errorOf(other.Claim(s.ctx, positions[0].Command(), "executor")), dispatch.Indeterminate)
	get(other.Claim(s.ctx, positions[1].Command(), "executor"))
	s.sound(10)
	equal("the other node's archive", read(s.beside("copy/archive.jsonl")), s.text())
	says(errorOf(archive.Repair(s.ctx, s.dir, nil)), "PostgreSQL")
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
	must(os.Remove(path))
	fails(errorOf(s.rollForward(s.path("archive.jsonl"))), fs.ErrNotExist, path)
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
	all := lines(s.text())
	write(s.beside("short"), all[0]+all[1])
	equal("a short archive's restore", get(s.rollForward(s.beside("short"))), archive.Restored{From: 3, To: 3})
	write(s.beside("altered"), swap(s.text(), `"executor"`, `"impostor"`))
	says(errorOf(s.rollForward(s.beside("altered"))), "altered")
	write(s.beside("cut"), all[0]+all[1]+all[2]+all[3]+all[4])
	equal("the restore of half a commit", get(s.rollForward(s.beside("cut"))), archive.Restored{From: 3, To: 5})
	equal("the restore", get(s.rollForward(s.path("archive.jsonl"))), archive.Restored{From: 5, To: 6})
	s.restart()
	refused(s.claim(positions[0]), dispatch.Indeterminate)
}

// forkedDatabase lets a node that has not seen the lost commits go on.
func forkedDatabase(s *site) {
	other := s.copyNode()
	s.episode("e", 1)
	s.publish()
	s.loseAfter(1)
	must(target.Submit(s.ctx, other, target.Sign(s.Root, s.Grants(2)), nil))
	fails(errorOf(s.rollForward(s.path("archive.jsonl"))), consumer.ErrRolledBack, "different ways", "record 2")
	equal("the last record", get(s.Log().Head(s.ctx)).Sequence, 2)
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
	key := read(s.path("consumer.pub"))
	write(s.path("consumer.pub"), read(s.beside("foreign/consumer.pub")))
	says(errorOf(s.rollForward(s.path("archive.jsonl"))), "seal")
	write(s.path("consumer.pub"), key)
	sealed := s.text()
	s.rewrite(stale)
	fails(errorOf(s.rollForward(s.path("archive.jsonl"))), consumer.ErrRolledBack, "its segments at 16")
	s.rewrite(sealed)
	equal("the restore", get(s.rollForward(s.path("archive.jsonl"))), archive.Restored{To: 16})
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
	s.revoke() // This is not published yet.
	must(s.stop())
	says(errorOf(archive.Migrate(s.ctx, s.dir, "nowhere")), "postgres://")
	says(errorOf(archive.Migrate(s.ctx, s.root, url)), s.beside("store.db"))
	equal("the last record moved", get(archive.Migrate(s.ctx, s.dir, url)), 10)
	_, err = os.Stat(s.path("store.db"))
	fails(err, fs.ErrNotExist)
	get(os.Stat(s.path("store.db.migrated")))
	node := target.Over(get(consumer.Open(s.dir)))
	s.later(node.Close)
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
