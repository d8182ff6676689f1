package stores

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/target"
)

// showingTheEnd lists the cases of copies that look as if the log ended with them, and do not show that.
func showingTheEnd() []check.Case {
	return []check.Case{
		onDisk("end-overwritten", endOverwritten), onDisk("both-copies-behind", bothCopiesBehind),
		onDisk("export-without-its-checkpoint", func(s *site) {
			from := s.backUp()
			from.Archive = s.beside("export")
			must(archive.Export(s.ctx, s.Store, from.Archive))
			all := lines(read(from.Archive))
			write(from.Archive, strings.Join(all[:len(all)-1], ""))
			fails(s.unrestorable(from), archive.ErrExport)
		}),
		onDisk("damaged-backup", func(s *site) {
			s.episode("e", 1)
			from := s.backUp()
			from.DryRun = true
			database := filepath.Join(from.Backup, "backup.db")
			execute(database, "UPDATE log SET chain = randomblob(48) WHERE sequence = 5")
			equal("the last record", get(archive.Restore(s.ctx, from, s.beside("none"))).To, 5)
			write(database, strings.Repeat("x", 4096))
			from.Root = s.Root.Public()
			equal("the last record", get(archive.Restore(s.ctx, from, s.beside("none"))).To, 5)
			must(os.Remove(database))
			says(s.unrestorable(from), "opening the backup")
		}),
		onDisk("dry-run-on-a-killed-store", func(s *site) {
			s.episode("e", 1)
			must(os.CopyFS(s.beside("killed"), os.DirFS(s.dir)))
			must(os.MkdirAll(s.beside("killed/store.db.survey/store.db"), 0o700))
			before := read(s.beside("killed/store.db")) + read(s.beside("killed/store.db-wal"))
			equal("the last record", get(archive.Mend(s.ctx, archive.Sources{DryRun: true}, s.beside("killed"))).To, 5)
			demand(read(s.beside("killed/store.db"))+read(s.beside("killed/store.db-wal")) == before, "a dry run changes the database")
		}),
	}
}

// endOverwritten overwrites an archive from within the backup's last record, or from just after it, so that an intent is lost.
func endOverwritten(s *site) {
	p, from := s.episode("e", 1)[0], s.backUp()
	backedUp := len(s.text())
	must(s.claim(p))
	whole := s.text()
	overwritten := func(start, end int, with string) string {
		return whole[:start] + strings.Repeat(with, end-start) + whole[end:]
	}
	for _, text := range []string{
		overwritten(backedUp+40, len(whole), "\x00"), overwritten(backedUp+40, len(whole), "\x7f"),
		overwritten(backedUp-20, len(whole)-20, "\x00"), overwritten(backedUp-20, len(whole)-20, "x"), overwritten(backedUp-20, len(whole)-1, "x"),
	} {
		s.rewrite(text)
		fails(s.unrestorable(from), archive.ErrLoss)
	}
	from.DryRun = true
	for _, text := range []string{overwritten(backedUp-20, backedUp-10, "\x00")[:backedUp], whole[:backedUp] + strings.Repeat("~ ", 100)} {
		s.rewrite(text)
		equal("the last record", get(archive.Restore(s.ctx, from, s.beside("none"))).To, 5)
	}
}

// bothCopiesBehind has the database and the archive lose the same intent, which only store.published still shows.
func bothCopiesBehind(s *site) {
	p, from := s.episode("e", 1)[0], s.backUp()
	short := s.text()
	must(s.stop())
	database := read(s.path("store.db"))
	store := s.open("store")
	must(store.claim(p))
	must(s.stop())
	write(s.path("store.db"), database)
	for _, text := range []string{"", short} {
		s.rewrite(text)
		refused(s.open("store").claim(p), dispatch.Unpublished, "rolled back", "has published record 6")
		fails(s.irreparable(s.ctx, nil), archive.ErrLoss, "record 6 of "+s.path("store.published"))
	}
	fails(s.unrestorable(from), archive.ErrLoss, "store.published")
	write(s.path("copy"), short) // The folder says nothing of any other file.
	get(archive.Restore(s.ctx, archive.Sources{Backup: from.Backup, Archive: s.path("copy"), DryRun: true}, s.beside("none")))

	remembered := read(s.path("store.published"))
	write(s.path("store.published"), remembered[:7]+"\x07"+remembered[8:])
	get(archive.Publish(s.ctx, s.open("store").Store)) // A damaged number shows nothing.
	must(s.stop())

	write(s.path("store.published"), "\x00\x00\x00\x00\x00\x00\x00\x09\xff\xff\xff\xff\xff\xff\xff\xf6")
	equal("the last record", get(archive.Mend(s.ctx, archive.Sources{AcceptLoss: true}, s.dir)).To, 6)
	store = s.open("store")
	must(errors.Join(errorOf(archive.Publish(s.ctx, store.Store)), target.Submit(s.ctx, store, target.Sign(s.Root, s.Grants(2)), nil)))
	fails(store.Withheld(s.ctx), consumer.ErrWithheld)
}
