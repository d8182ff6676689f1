package stores

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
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
		onDisk("end-overwritten", endOverwritten), onDisk("end-after-a-seal", endAfterASeal), onDisk("both-copies-behind", bothCopiesBehind),
		onDisk("export-without-its-seal-or-checkpoint", func(s *site) {
			from := s.backUp()
			from.Archive = s.beside("export")
			must(archive.Export(s.ctx, s.Store, from.Archive))
			all := lines(read(from.Archive))
			for lost := len(all) - 2; lost < len(all); lost++ {
				write(from.Archive, strings.Join(slices.Delete(slices.Clone(all), lost, lost+1), ""))
				fails(s.unrestorable(from), archive.ErrExport)
			}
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
		whole[:backedUp] + strings.Repeat("\x00", 97),
	} {
		s.rewrite(text)
		fails(s.unrestorable(from), archive.ErrLoss)
	}
	from.DryRun = true
	spoiled, junk := overwritten(backedUp-20, backedUp-10, "\x00")[:backedUp], strings.Repeat("x", 96)+"\n"
	for _, text := range []string{
		spoiled, spoiled + junk + junk, whole[:backedUp] + strings.Repeat("~ ", 100), whole[:backedUp] + strings.Repeat("\x00", 96),
	} {
		s.rewrite(text)
		equal("the last record", get(archive.Restore(s.ctx, from, s.beside("none"))).To, 5)
	}

	// Only the second of two archives shows the end, and each ends in an unfinished line.
	s.rewrite(lines(whole)[0] + "{")
	write(s.beside("second"), spoiled+"{")
	from.Others = []string{s.beside("second")}
	equal("the bytes that are left out", get(archive.Restore(s.ctx, from, s.beside("none"))).Unfinished, 2)
}

// endAfterASeal has damage follow a seal. A seal that the consumer has not signed does not end that damage.
func endAfterASeal(s *site) {
	s.episode("e", 1)
	s.seal()
	sealed := s.text()
	must(s.CloseEpisode(s.ctx, "e"))
	from, closure := s.backUp(), lines(s.text())[1]
	from.DryRun = true
	s.rewrite(sealed + swap(closure, "closure", "cl0sure"))
	equal("the last record", get(archive.Restore(s.ctx, from, s.beside("none"))).To, 6)
	s.rewrite(sealed + swap(closure, "closure", strings.Repeat("x", 200)) + sealLine(s.Root, s.records()[6], s.snapshot(), nil))
	fails(s.unrestorable(from), archive.ErrLoss)
}

// publishedUpTo returns the start of a file store.published.
func publishedUpTo(last uint64) string {
	return string(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, last), ^last))
}

// bothCopiesBehind has the database and the archive lose the same intent, which only store.published still shows.
func bothCopiesBehind(s *site) {
	s.offDisk()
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

	write(s.path("store.published"), publishedUpTo(9))
	equal("the last record", get(archive.Mend(s.ctx, archive.Sources{AcceptLoss: true}, s.dir)).To, 6)
	demand(strings.HasPrefix(read(s.path("store.published")), publishedUpTo(6)), "the last published record is not the new log's last")
	store = s.open("store")
	must(errors.Join(errorOf(archive.Publish(s.ctx, store.Store)), target.Submit(s.ctx, store, target.Sign(s.Root, s.Grants(2)), nil)))
	fails(store.Withheld(s.ctx), consumer.ErrWithheld)
}
