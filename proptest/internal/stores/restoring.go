package stores

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/target"
)

const secrets = "consumer.key consumer.pub executor.token"

// Restoring demands that a restored store knows of every effect, or is not made at all.
func Restoring() []check.Case {
	return append([]check.Case{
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
				must(os.RemoveAll(s.path("archive.jsonl.withheld")))
				restored := get(archive.Restore(s.ctx, from, s.beside(fmt.Sprint(i))))
				equal("what is restored", outline(restored), archive.Restored{From: 1, To: c.to, Unfinished: c.unfinished})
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
			fails(s.unrestorable(from), consumer.ErrRolledBack, "goes on from record 12 of the segment "+s.segments()[1]+", so")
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
		onDisk("one-archive-named-twice", func(s *site) {
			path := s.offDisk()
			from := s.backUp()
			from.Others, from.DryRun = []string{from.Archive}, true
			s.rewrite(s.text() + sealLine(s.Root, s.records()[1], s.snapshot(), nil) + `{"seq`)
			write(s.path("archive.jsonl.withheld"), "both\nwhy\n")
			write(path+".withheld", "first\nboth\n")
			restored := get(archive.Restore(s.ctx, from, s.beside("none")))
			equal("the plan", restored.Plan, "records 0 to 1 from "+from.Archive+"\n")
			equal("what is restored", outline(restored), archive.Restored{From: 1, To: 1, Linked: path, Unfinished: 5, Withheld: "first\nboth\nwhy\n"})
		}),
		onDisk("backup-alone", backupAlone),
		onDisk("lost-segment", lostSegment),
		onDisk("run-again", runAgain),
		onDisk("backup-of-format-1", func(s *site) {
			s.episode("e", 1)
			from := s.backUp()
			execute(filepath.Join(from.Backup, "backup.db"), Version1)
			s.rewrite(strings.Join(lines(s.text())[4:], ""))
			equal("what is restored", s.restore(from), archive.Restored{From: 5, To: 5})
		}),
		onDisk("files-of-a-gateway", func(s *site) {
			for _, name := range []string{"agent.key", "tools.json"} {
				write(s.path(name), name)
			}
			s.restore(s.backUp())
			equal("the files", read(s.path("agent.key"))+read(s.path("tools.json")), "agent.keytools.json")
			must(os.Mkdir(s.path("policy.yaml"), 0o700))
			says(archive.Backup(s.ctx, s.Store, s.beside("second")), "policy.yaml")
		}),
		onDisk("damaged-keys", damagedKeys),
		onDisk("message-taken-twice", takenTwice),
		onDisk("altered-payload", alteredPayload),
		onDisk("record-that-only-the-backup-has", func(s *site) {
			s.episode("e", 1)
			from := s.backUp()
			s.rewrite(inLine(3, `"payload":"`, `"payload":"AAAA`)(s))
			from.Link = true
			equal("what is restored", s.restore(from), archive.Restored{From: 5, To: 5, Linked: get(filepath.EvalSymlinks(from.Archive))})
			s.sound(5)
		}),
		onDisk("not-its-own-record", notItsOwnRecord),
	}, slices.Concat(takingOver(), showingTheEnd())...)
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
	s.report = *restored.Repaired
	get(os.Stat(s.path("store.published")))
	s.file = storage.ArchiveFile(s.path("archive.jsonl"))
	s.restart()
	return outline(restored)
}

// outline leaves out the plan and the report.
func outline(r archive.Restored) archive.Restored {
	r.Plan, r.Repaired = "", nil
	return r
}

// unrestorable returns the error of a restore that must leave its folder empty.
func (s *site) unrestorable(from archive.Sources) error {
	_, err := archive.Restore(s.ctx, from, s.beside("restored"))
	left, _ := os.ReadDir(s.beside("restored")) // There may be no folder.
	demand(len(left) == 0, "a restore that ends in %v leaves files", err)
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
	from.DryRun = true
	equal("the plan", get(archive.Restore(s.ctx, from, s.beside("none"))).Plan, "records 0 to 9 from the segment "+s.segments()[0]+"\n")
	from.DryRun = false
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
	s.unheard(func() error { return s.CloseEpisode(s.ctx, "e") })
	from.Checkpoint = get(s.Checkpoint(s.ctx))
	fails(s.unrestorable(from), archive.ErrLoss, "up to record 5, and not record 6 as the checkpoint has it")
	from.Checkpoint = from.Checkpoint[1:]
	says(s.unrestorable(from), "the checkpoint is malformed")
	from.Checkpoint = nil
	s.seal()
	s.rewrite(whole)
	fails(s.unrestorable(from), consumer.ErrRolledBack, "record 6 of the segment")
	must(os.RemoveAll(s.file.Name() + storage.SegmentsSuffix))
	s.rewrite(short)
	fails(s.unrestorable(from), consumer.ErrRolledBack, "record 5 of the backup")
	s.tamper("DELETE FROM log WHERE sequence > 1; DELETE FROM episodes")
	s.episode("fork", 1)
	s.publish()
	fails(s.unrestorable(from), consumer.ErrRolledBack, "record 5 of the backup")
	write(filepath.Join(from.Backup, "backup.db"), strings.Repeat("x", 4096))
	fails(s.unrestorable(from), storage.ErrDamaged, "opening the backup")
}

func fromAnExport(s *site) {
	from := s.backUp()
	s.episode("e", 1)
	from.Archive = s.beside("link")
	must(errors.Join(archive.Export(s.ctx, s.Store, s.beside("export")), os.Symlink("export", from.Archive)))
	fails(s.unrestorable(from), archive.ErrExport)
	from.Others = []string{s.file.Name()}
	from.TrustExport, from.Link = true, true
	says(s.unrestorable(from), "cannot be linked to")
	from.Link, from.Others, from.TrustExport, from.AcceptLoss, from.DryRun = false, nil, false, true, true
	says(errors.New(get(archive.Restore(s.ctx, from, s.beside("none"))).Withheld), "later effects would be unknown")
	from.TrustExport, from.AcceptLoss, from.DryRun = true, false, false
	equal("what is restored", s.restore(from), archive.Restored{From: 1, To: 5})
}

// offDisk moves the archive out of the store's folder, as the manual recommends, and returns its path. The link is
// relative, so its text alone does not say where the archive is.
func (s *site) offDisk() string { return s.offDiskAs("off-disk") }

func (s *site) offDiskAs(name string) string {
	s.publish()
	path := filepath.Join(get(filepath.EvalSymlinks(s.root)), name)
	must(errors.Join(os.Rename(s.file.Name(), path), os.Symlink("../"+name, s.file.Name())))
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

// staleCopy restores from a copy of an archive that has gone on since. The backup knows where that archive is.
func staleCopy(s *site) {
	path := s.offDisk()
	from := s.backUp()
	from.Archive = s.beside("copy")
	write(from.Archive, s.text())
	must(s.claim(s.episode("e", 1)[0]))
	s.seal()
	fails(s.unrestorable(archive.Sources{Backup: from.Backup}), archive.ErrLoss)
	equal("what is restored", s.restore(from), archive.Restored{From: 1, To: 6, Linked: path})
	demand(strings.Contains(names(s.root), "copy.withheld"), "the copy that is left behind is not marked")
	must(errors.Join(os.Remove(path), os.RemoveAll(from.Archive+".withheld")))
	fails(s.unrestorable(from), archive.ErrLoss, "record 6 of the segment")
	must(os.RemoveAll(path + storage.SegmentsSuffix))
	says(errors.New(s.restore(from).Withheld), path, "not found")
}

// backupAlone has slots in every state. Once the operator has released the store, none that the backup knows may run.
func backupAlone(s *site) {
	done, open := s.episode("done", 4), s.Compliant("open", 2, 0)
	must(s.run(done[0]))
	s.episode("other", 1)
	s.install(s.Plan(open))
	must(s.Deliver(s.ctx, s, open[0]))
	observers := func(version int64, first string, firstEnabled bool) *wire.Grants {
		grants := s.Grants(version)
		other := grants.Observers[0]
		other.KeyID, other.PublicKey, other.Enabled = "other", target.NamedKey(wire.Ed25519, first).Public().Hex(), firstEnabled
		grants.Observers = append([]wire.ObserverGrant{other}, grants.Observers...)
		return grants
	}
	s.install(observers(2, "second observer", true))
	from := archive.Sources{Backup: s.backUp().Backup, Repair: true, Link: true}
	fails(s.unrestorable(from), archive.ErrLoss, "record 25 of the backup")
	from.AcceptLoss, from.DryRun = true, true
	says(errors.New(get(archive.Restore(s.ctx, from, s.beside("none"))).Plan), "records 0 to 25 from the backup\nevery slot")
	from.DryRun = false
	restored := s.restore(from)
	demand(restored.To == 31 && restored.Linked == "" && strings.Contains(restored.Withheld, "record 25 of the backup"), "the restore gives %+v", restored)
	demand(s.records()[2].Time == 1002 && s.records()[26].Time > 1e12, "a record has lost its time, or an intent has none")
	fresh := s.episode("fresh", 1)[0]
	fails(s.claim(fresh), consumer.ErrWithheld)
	fails(s.Release(s.ctx), consumer.ErrWithheld, `key "other"`)
	s.install(observers(3, "new observer", true))
	fails(s.Release(s.ctx), consumer.ErrWithheld, `key "observer"`)
	s.Observer = target.NamedKey(wire.Ed25519, "another new observer")
	s.install(observers(4, "second observer", false))
	must(s.Release(s.ctx))
	refused(s.claim(fresh), dispatch.Revoked)
	fresh = s.episode("later", 1)[0]
	refused(s.claim(done[0]), dispatch.Duplicate)
	for _, p := range []target.Position{done[1], done[3], open[0]} {
		refused(s.claim(p), dispatch.Indeterminate, "lost in a recovery")
	}
	says(s.Deliver(s.ctx, s, open[1]), "episode_closed")
	must(s.claim(fresh))
}

// lostSegment loses the links to pruned segments, in a folder that another store prunes to as well.
func lostSegment(s *site) {
	other := get(s.Create(s.ctx, s.beside("other")))
	s.later(other.Close)
	must(target.Submit(s.ctx, other, target.Sign(s.Root, s.Grants(9)), nil))
	get(archive.Prune(s.ctx, other, s.beside("cold")))
	from := s.backUp()
	for _, episode := range []string{"e", "f"} {
		must(s.claim(s.episode(episode, 1)[0]))
		get(archive.Prune(s.ctx, s.Store, s.beside("cold")))
	}
	must(os.RemoveAll(s.file.Name() + storage.SegmentsSuffix))
	fails(s.unrestorable(from), archive.ErrLoss, "record 11 as "+from.Archive)
	from.Others = []string{s.beside("cold")}
	equal("what is restored", s.restore(from), archive.Restored{From: 1, To: 11})
}

// runAgain restores into the folder of a restore that was killed, and into no other that has files.
func runAgain(s *site) {
	from := s.backUp()
	must(os.Mkdir(s.dir+"+", 0o700))
	for _, name := range []string{"admin.token", "zebra"} {
		write(filepath.Join(s.dir+"+", name), "left over")
	}
	fails(errorOf(archive.Restore(s.ctx, from, s.dir+"+")), fs.ErrExist)
	write(filepath.Join(s.dir+"+", "store.db.restored"), "")
	marked := true
	watch := polled{s.ctx, func() {
		_, unmarked := os.Stat(filepath.Join(s.dir+"+", "store.db.restored"))
		marked = marked && unmarked == nil
	}}
	get(archive.Restore(watch, from, s.dir+"+"))
	demand(marked, "a restore that is under way does not mark its folder")
	equal("the folder", names(s.dir+"+"), "admin.token archive.jsonl "+secrets+" store.db store.published")

	// It is killed after it has marked the archive, which is no reason to withhold.
	must(os.Rename(filepath.Join(s.dir+"+", "store.db"), filepath.Join(s.dir+"+", "store.db.restored")))
	equal("the reason to withhold", get(archive.Restore(s.ctx, from, s.dir+"+")).Withheld, "")
}

func damagedKeys(s *site) {
	from := s.backUp()
	for _, c := range []struct{ file, content, says string }{
		{"consumer.pub", string(get(s.Root.Public().PEM())), "different keys"},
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
	must(errors.Join(os.Remove(filepath.Join(from.Backup, "archive.link")), os.Remove(filepath.Join(from.Backup, "admin.token"))))
	fails(s.unrestorable(from), fs.ErrNotExist, "admin.token")
}
