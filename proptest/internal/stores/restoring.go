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
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/target"
)

const secrets = "consumer.key consumer.pub executor.token"

// Restoring demands that a restored store knows of every effect, or is not made at all.
func Restoring() []check.Case {
	return []check.Case{
		onDisk("rolls-forward", rollsForward),
		onDisk("cut-publication", func(s *site) {
			from := s.backUp()
			s.episode("e", 1)
			s.publish()
			all := lines(s.text())
			for i, c := range []struct {
				text           string
				to, unfinished int64
			}{{strings.Join(all[:5], "") + all[5][:40], 5, 40}, {strings.TrimSpace(strings.Join(all[:4], "")), 3, 0}} {
				s.rewrite(c.text)
				restored := get(archive.Restore(s.ctx, from, s.beside(fmt.Sprint(i))))
				equal("what is restored", restored, archive.Restored{From: 1, To: c.to, Unfinished: c.unfinished})
			}
		}),
		onDisk("damaged-line-feed", func(s *site) {
			from, p := s.backUp(), s.episode("e", 1)[0]
			must(s.claim(p))
			s.rewrite(strings.TrimSpace(s.text()) + "\v")
			equal("what is restored", s.restore(from), archive.Restored{From: 1, To: 6, Unfinished: 1})
			refused(s.claim(p), dispatch.Indeterminate)
		}),
		onDisk("linked-snapshot-without-its-line-feed", func(s *site) {
			from, p := s.backUp(), s.sealInTwoLines()
			from.Link = true
			s.rewrite(strings.TrimSpace(s.text()))
			s.restore(from)
			must(s.run(p))
		}),
		onDisk("not-the-latest", notTheLatest),
		onDisk("behind-its-second-segment", func(s *site) {
			from := s.backUp()
			s.episode("e", 1)
			s.seal()
			stale := s.text()
			s.episode("f", 2)
			s.seal()
			s.rewrite(stale)
			fails(s.unrestorable(from), consumer.ErrRolledBack, "its segments at 12")
		}),
		onDisk("from-an-export", fromAnExport),
		onDisk("keeps-the-link", keepsTheLink),
		onDisk("stale-copy-of-a-linked-archive", staleCopy),
		onDisk("two-backups-into-one-folder", func(s *site) {
			s.at("Head 1", func() { write(s.beside("backup/backup.db"), "theirs") })
			fails(archive.Backup(s.ctx, s.Store, s.beside("backup")), fs.ErrExist)
			equal("the folder", names(s.beside("backup")), "admin.token backup.db "+secrets)
		}),
		onDisk("link-before-the-database", func(s *site) { // A backup that is cut short must not look whole.
			path := s.offDisk()
			s.at("Head 1", func() { equal("the link's file", read(s.beside("backup/archive.link")), path) })
			s.backUp()
		}),
		onDisk("damaged-keys", damagedKeys),
		onDisk("message-taken-twice", takenTwice),
		onDisk("altered-payload", alteredPayload),
		onDisk("bad-record-in-the-backup", func(s *site) {
			s.episode("e", 1)
			from := s.backUp()
			from.Repair = true
			s.rewrite(inLine(3, `"payload":"`, `"payload":"AAAA`)(s))
			faulty(s.unrestorable(from), 3, altered, "payload")
		}),
		onDisk("not-its-own-record", notItsOwnRecord),
	}
}

func (s *site) backUp() archive.Sources {
	must(archive.Backup(s.ctx, s.Store, s.beside("backup")))
	return archive.Sources{Backup: s.beside("backup"), Archive: s.file.Name()}
}

// restore goes on with a store that is restored into a new folder.
func (s *site) restore(from archive.Sources) archive.Restored {
	must(s.stop())
	s.dir += "+"
	restored := get(archive.Restore(s.ctx, from, s.dir))
	s.file = storage.ArchiveFile(s.path("archive.jsonl"))
	s.restart()
	return restored
}

// unrestorable returns the error of a restore that must leave its folder empty.
func (s *site) unrestorable(from archive.Sources) error {
	_, err := archive.Restore(s.ctx, from, s.beside("restored"))
	demand(names(s.beside("restored")) == "", "a restore that ends in %v leaves files", err)
	return err
}

func rollsForward(s *site) {
	positions := s.episode("e", 2)
	from := s.backUp()
	equal("the backup", names(from.Backup), "admin.token backup.db "+secrets)
	fails(errorOf(consumer.Open(from.Backup)), consumer.ErrNoStore)
	fails(archive.Backup(s.ctx, s.Store, from.Backup), fs.ErrExist, "not empty")
	must(s.claim(positions[0]))
	whole, token := s.text(), read(s.path("admin.token"))
	s.seal()
	equal("what is restored", s.restore(from), archive.Restored{From: 8, To: 9})
	equal("the new archive and token", []string{s.text(), read(s.path("admin.token"))}, []string{whole, token})
	refused(s.claim(positions[0]), dispatch.Indeterminate)
	must(s.claim(positions[1]))
}

func notTheLatest(s *site) {
	s.publish()
	short := s.text()
	s.episode("e", 1)
	from, whole := s.backUp(), s.text()
	must(s.CloseEpisode(s.ctx, "e"))
	from.Checkpoint = get(s.Checkpoint(s.ctx))
	faulty(s.unrestorable(from), 6, misplaced, "its tail was cut")
	from.Checkpoint = nil
	s.seal()
	s.rewrite(whole)
	fails(s.unrestorable(from), consumer.ErrRolledBack, "its segments at 6")
	must(os.RemoveAll(s.file.Name() + storage.SegmentsSuffix))
	s.rewrite(short)
	fails(s.unrestorable(from), consumer.ErrRolledBack, "ends at record 1 and the backup at 5")
	s.tamper("DELETE FROM log WHERE sequence > 1; DELETE FROM episodes")
	s.episode("fork", 1)
	s.publish()
	fails(s.unrestorable(from), consumer.ErrRolledBack, "differ at or before record 5")
	write(filepath.Join(from.Backup, "backup.db"), strings.Repeat("x", 4096))
	fails(s.unrestorable(from), storage.ErrDamaged, "opening the backup")
}

func fromAnExport(s *site) {
	from := s.backUp()
	s.episode("e", 1)
	from.Archive = s.beside("link")
	must(errors.Join(archive.Export(s.ctx, s.Store, s.beside("export")), os.Symlink("export", from.Archive)))
	fails(s.unrestorable(from), archive.ErrExport)
	from.TrustExport, from.Link = true, true
	says(s.unrestorable(from), "cannot be linked to")
	from.Link = false
	equal("what is restored", s.restore(from), archive.Restored{From: 1, To: 5})
}

// offDisk moves the archive out of the store's folder, as the manual recommends, and returns its path. The link is
// relative, so its text alone does not say where the archive is.
func (s *site) offDisk() string {
	s.publish()
	path := filepath.Join(get(filepath.EvalSymlinks(s.root)), "off-disk")
	must(errors.Join(os.Rename(s.file.Name(), path), os.Symlink("../off-disk", s.file.Name())))
	return path
}

// keepsTheLink restores three times, each with one of the three reasons to link.
func keepsTheLink(s *site) {
	from := s.backUp()
	path := s.offDisk()
	for i, edit := range []func(){
		func() {},
		func() { from.Archive, from.Link = path, true },
		func() {
			must(os.RemoveAll(from.Backup))
			from = s.backUp()
			from.Archive = path
		},
	} {
		p := s.episode(fmt.Sprint("e", i), 1)[0]
		edit()
		must(s.claim(p))
		before := get(os.Stat(path))
		equal("the link", s.restore(from).Linked, path)
		demand(os.SameFile(before, get(os.Stat(path))), "a sound archive was replaced")
		refused(s.claim(p), dispatch.Indeterminate)
	}
}

// staleCopy restores from a copy of an archive that has gone on since, as far as that can still be made out.
func staleCopy(s *site) {
	path := s.offDisk()
	from := s.backUp()
	from.Archive = s.beside("copy")
	write(from.Archive, s.text())
	s.episode("e", 1)
	s.publish()
	all := lines(s.text())
	s.rewrite(strings.Join(all[:4], "") + swap(all[4], `"sequence":4`, `"sequence":9`) + swap(all[5], `"sequence":5`, `"sequence":10`)[:99] + "\n")
	fails(s.unrestorable(from), consumer.ErrRolledBack, path+", at 3")
	s.rewrite(strings.Join(all[:4], "") + swap(all[4], `"role":"a"`, `"role":"b"`) + swap(all[2], `"plan"`, `"plam"`))
	fails(s.unrestorable(from), consumer.ErrRolledBack, path+", at 3")
	s.rewrite(strings.Join(all[:4], "\n"))
	fails(s.unrestorable(from), consumer.ErrRolledBack, path+", at 3")
	s.rewrite(strings.Join(all, ""))
	s.seal()
	seal := s.text()
	fails(s.unrestorable(from), consumer.ErrRolledBack, path+", at 5")
	s.rewrite(swap(seal, `{"sequence":5`, `{"sequence":6`) + swap(seal, string(s.records()[5].Chain.Digest()), string(target.Policy)))
	equal("what is restored", s.restore(from), archive.Restored{From: 1, To: 1})
}

func damagedKeys(s *site) {
	from := s.backUp()
	for _, c := range []struct{ file, content, says string }{
		{"consumer.pub", string(get(s.Root.Public().PEM())), "different keys"},
		{"consumer.pub", "x", "consumer.pub"},
		{"consumer.key", "x", "consumer.key"},
	} {
		path := filepath.Join(from.Backup, c.file)
		before := read(path)
		write(path, c.content)
		fails(s.unrestorable(from), storage.ErrDamaged, c.says)
		write(path, before)
	}
	must(os.Mkdir(filepath.Join(from.Backup, "archive.link"), 0o700))
	says(s.unrestorable(from), "archive.link")
	must(os.Remove(filepath.Join(from.Backup, "admin.token")))
	fails(s.unrestorable(from), fs.ErrNotExist, "admin.token")
}
