package stores

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/forge"
)

// Checking demands that damage to either copy is named, and that no backup or export succeeds on it.
func Checking() (cases []check.Case) {
	for _, c := range []struct{ name, damage, says string }{
		{"body", "UPDATE log SET body = CAST(body || ' ' AS BLOB) WHERE sequence = 6", "record 6 is damaged in the store"},
		{"chain", "UPDATE log SET chain = zeroblob(48) WHERE sequence = 6", "record 6 is damaged in the store"},
		{"time", "UPDATE log SET time = 1 WHERE sequence = 6", "record 6 is damaged in the store"},
		{"payload", "UPDATE log SET payload = x'00' WHERE sequence = 3", "record 3 is damaged in the store"},
		{"payload-of-the-same-length", "UPDATE log SET payload = zeroblob(length(payload)) WHERE sequence = 3", "record 3 is damaged in the store"},
		{"row", "DELETE FROM log WHERE sequence = 14", "record 14 is damaged in the store"},
		{"note", "UPDATE log SET note = x'00' WHERE sequence = 3", "record 3 is damaged: its checksum"},
		{"slot", "UPDATE log SET key = 1 WHERE sequence = 3", "record 3 is damaged: its checksum"},
		{"episode", "DELETE FROM episodes WHERE name = 'e'", `the archive's records of "e"`},
		{"provisioning", "UPDATE log SET stream = 99 WHERE kind = 'series'", "grants and standing plans"},
		{"unsettled", "DELETE FROM unsettled", "every dispatch that has no result"},
		{"plan-of-a-name", "INSERT INTO episodes VALUES ('f', 6)", "the episode 'f' without its first record"},
		{"result-of-a-dispatch", "INSERT INTO unsettled VALUES (2, 0)", "a dispatch that it has ended or never begun"},
		{"intent-of-a-dispatch", "INSERT INTO unsettled VALUES (2, 1)", "a dispatch that it has ended or never begun"},
		{"structure", "CREATE TABLE t (x); INSERT INTO t VALUES (1); PRAGMA writable_schema = ON; DELETE FROM sqlite_schema WHERE name = 't'", "never used"},
	} {
		cases = append(cases, onDisk("lost-"+c.name, func(s *site) {
			s.history()
			s.tamper(c.damage)
			s.unsound(c.says)
		}))
	}
	return append(cases,
		onDisk("archive-altered", func(s *site) {
			s.history()
			s.offDisk()
			s.rewrite(inLine(5, `"execute"`, `"execuTe"`)(s))
			s.unsound("archive.jsonl is damaged: record 5 is altered")
		}),
		onDisk("sealed-by-a-stranger", func(s *site) {
			s.episode("e", 1)
			s.publish()
			s.rewrite(s.text() + sealLine(s.Root, s.records()[5], s.snapshot(), nil))
			s.unsound("not signed by this consumer's key")
			s.repair(nil, archive.Repaired{Records: 5, DatabaseRead: true}, "archive.jsonl store.db")
		}),
		onDisk("lost-plan-sent-again", func(s *site) {
			plan := s.Plan(s.Compliant("e", 1, 0))
			s.install(plan)
			s.tamper("DELETE FROM log WHERE sequence = 2")
			fails(errorOf(s.Submit(s.ctx, target.Sign(s.Root, plan), nil)), storage.ErrDamaged, "UNIQUE")
		}),
		onDisk("cut-under-a-check", func(s *site) {
			s.history()
			s.at("Open 1", func() { execute(s.path("store.db"), "DELETE FROM log WHERE sequence = 15") })
			fails(errorOf(archive.Check(s.ctx, s.Store)), storage.ErrDamaged, "record 15 is damaged in the store")
		}),
		onDisk("one-unsettled-of-several", func(s *site) {
			e, f := s.episode("e", 2), s.episode("f", 1)
			must(errors.Join(s.claim(e[0]), s.claim(f[0]), s.claim(e[1])))
			s.tamper("DELETE FROM unsettled WHERE key = 1")
			s.unsound("every dispatch that has no result")
		}),
		onDisk("more-than-fits-in-memory", func(s *site) {
			from := s.backUp()
			s.spill()
			s.sound(12)
			get(s.audit(s.text(), s.pins()))
			s.restore(from)
			s.repair(nil, archive.Repaired{Records: 12, DatabaseRead: true}, "store.db")
		}),
		onDisk("audit-of-a-pipe", func(s *site) { // The name of a pipe is a link that leads nowhere.
			path := s.offDisk()
			file := get(os.Open(s.file.Name()))
			s.later(file.Close)
			must(os.Remove(path))
			get(archive.Audit(s.ctx, file, s.pins()))
		}),
		inMemory("in-use", checkInUse),
		onDisk("large", checkLarge),
		inMemory("read", func(s *site) {
			s.history()
			var records []wire.Record
			get(archive.Read(s.ctx, s.Store, func(r wire.Record) error {
				records = append(records, r)
				return nil
			}))
			equal("the records", forge.Archive(records), []byte(s.text()))
			fails(errorOf(archive.Read(s.ctx, s.Store, func(wire.Record) error { return errFault })), errFault)
		}),
		inMemory("export", export),
		script("export-of-nothing", func(s *site) {
			store := get(consumer.Create(s.dir, s.Root.Public(), s.Audience))
			s.later(store.Close)
			must(archive.Export(s.ctx, store, s.beside("export")))
			equal("the count of lines", len(lines(read(s.beside("export")))), 2)
		}),
	)
}

// unsound demands that the check, a backup and an export all name the damage, and leave nothing behind.
func (s *site) unsound(damage string) {
	fails(errorOf(archive.Check(s.ctx, s.Store)), storage.ErrDamaged, damage)
	fails(archive.Backup(s.ctx, s.Store, s.beside("backup")), storage.ErrDamaged, damage)
	fails(archive.Export(s.ctx, s.Store, s.beside("backup/export")), storage.ErrDamaged, damage)
	equal("what is left", names(s.beside("backup")), "")
}

// checkInUse lets another handle write at each moment of a check.
func checkInUse(s *site) {
	positions, own := s.episode("e", 3), s.handle
	s.handle = s.another()
	own.at("Lock 1", func() { must(s.claim(positions[0])) })
	equal("the last record", get(archive.Check(s.ctx, own.Store)), 12)
	own.at("View 1", func() { must(errors.Join(s.run(positions[1]), s.CloseEpisode(s.ctx, "e"))) })
	equal("the last record", get(archive.Check(s.ctx, own.Store)), 12)
	for i, cut := range []int{1, 5} { // A publisher has written a receipt, and little or none of its application.
		own.at("Open 1", func() {
			s.episode(strings.Repeat("f", i+1), 1)
			s.publish()
			all := lines(s.text())
			s.rewrite(strings.Join(all[:len(all)-1], "") + all[len(all)-1][:cut-1])
		})
		equal("the last record", get(archive.Check(s.ctx, own.Store)), int64(19+4*i))
	}
}

// checkLarge has more bytes than the check compares at once, and damages the records on both sides of that edge.
func checkLarge(s *site) {
	positions := s.Compliant("e", 1, 0)
	positions[0].Payload = make([]byte, 1<<20)
	must(s.Run(s.ctx, s, positions))
	s.sound(5)
	for sequence := 1; sequence <= 5; sequence++ {
		execute(s.path("store.db"), fmt.Sprint("UPDATE log SET time = time + 1 WHERE sequence = ", sequence))
		fails(errorOf(archive.Check(s.ctx, s.Store)), storage.ErrDamaged, fmt.Sprint("record ", sequence))
		execute(s.path("store.db"), fmt.Sprint("UPDATE log SET time = time - 1 WHERE sequence = ", sequence))
	}
	s.rewrite(swap(s.text(), ":1002,", ":1003,"))
	fails(errorOf(archive.Check(s.ctx, s.Store)), storage.ErrDamaged, "record 2")
}

func export(s *site) {
	s.history()
	records, path := s.text(), s.beside("export")
	s.seal()
	must(archive.Export(s.ctx, s.Store, path))
	want := records + sealLine(consumerKey(), s.records()[15], s.snapshot(), nil) + string(get(s.Checkpoint(s.ctx))) + "\n"
	equal("the export", read(path), want)
	equal("its mode", get(os.Stat(path)).Mode(), 0o600)
	s.making("", func() { fails(archive.Export(s.ctx, s.Store, path), fs.ErrExist) })
	fails(archive.Export(s.ctx, s.Store, s.beside("no/export")), fs.ErrNotExist, "making "+s.beside("no/export")+": no such")
	equal("the folder", names(s.root), "export")
}
