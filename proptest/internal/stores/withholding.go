package stores

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/forge"
)

// withholding lists the cases in which a repair may lose something, or must make out what is left of a record.
func withholding() []check.Case {
	cases := []check.Case{
		onDisk("violation-lost", violationLost), onDisk("dry-run", dryRun), onDisk("lines-that-are-no-records", noRecords),
		onDisk("last-lines-damaged", lastLinesDamaged), onDisk("rows-that-cannot-be-read", unreadableRows),
		onDisk("export-beyond-the-database", func(s *site) {
			s.episode("e", 1)
			must(archive.Export(s.ctx, s.Store, s.beside("export")))
			s.rewrite(read(s.beside("export")))
			execute(s.path("store.db"), "DELETE FROM log WHERE sequence > 2")
			fails(s.irreparable(s.ctx, nil), archive.ErrLoss, "record 5 of "+s.file.Name())
		}),
		onDisk("rows-after-pruned-ones", func(s *site) {
			s.episode("e", 3)
			get(archive.Prune(s.ctx, s.Store, s.beside("cold")))
			s.episode("f", 1)
			s.repair(nil, archive.Repaired{Records: 15, DatabaseRead: true}, "store.db")
		}),
		onDisk("fork-that-cannot-be-read", func(s *site) {
			s.episode("e", 1)
			s.publish()
			s.tamper("DELETE FROM log WHERE sequence > 1; DELETE FROM episodes")
			s.unheardGrants(2)
			s.spoil("sequence = 2")
			s.repair(nil, archive.Repaired{Records: 5, Refused: []string{"record 2, which"}, DatabaseRead: true}, "archive.jsonl.refused store.db")
		}),
		onDisk("dispatches-on-a-fork", func(s *site) {
			positions := s.episode("e", 2)
			must(s.claim(positions[0]))
			s.revoke()
			s.tamper("DELETE FROM log WHERE sequence > 8; DELETE FROM unsettled")
			must(errors.Join(s.intend(positions[1]), s.dispatcher.Report(s.ctx, positions[1].Slot, wire.Failed), s.intend(positions[0])))
			want := archive.Repaired{Records: 10, Refused: []string{"record 9, the intent: revoked", "record 10, the result"}, DatabaseRead: true}
			s.repair(nil, want, "archive.jsonl.refused store.db")
		}),
		onDisk("segments-of-a-fork", func(s *site) {
			for _, version := range []int64{7, 8} {
				must(s.file.AddSegment(fmt.Sprint("0-1-", version), func(w io.Writer) error {
					compressed := gzip.NewWriter(w)
					get(compressed.Write(forge.Archive([]wire.Record{s.genesis(), {Data: target.Sign(s.Root, s.Grants(version))}})))
					return compressed.Close()
				}))
			}
			s.rewrite(s.text() + "\n")
			s.repair(nil, archive.Repaired{Records: 1, Resubmitted: 2, DatabaseRead: true}, "archive.jsonl damaged damaged store.db")
		}),
		onDisk("segment-from-a-backup", func(s *site) {
			s.history()
			from := s.backUp()
			get(archive.Prune(s.ctx, s.Store, s.beside("cold")))
			s.episode("f", 1)
			must(os.RemoveAll(s.beside("cold")))
			fails(s.irreparable(s.ctx, nil), archive.ErrLoss)
			equal("the last record before", get(archive.Mend(s.ctx, archive.Sources{Backup: from.Backup}, s.dir)).From, 19)
			s.restart()
			s.sound(19)
		}),
	}
	for i := range 2 * pairedRecords {
		cases = append(cases, onDisk(fmt.Sprint("pairs-", i), func(s *site) { pairsOfDamage(s, i) }))
	}
	return cases
}

// violationLost damages the payload of a violation's request, in the only copy. The hold must outlive either disk.
func violationLost(s *site) {
	path, p := s.offDisk(), s.episode("e", 1)[0]
	from := s.backUp()
	s.violation("f")
	s.rewrite(inLine(7, `"payload":"`, `"payload":"AAAA`)(s))
	must(errors.Join(s.stop(), os.Remove(s.path("store.db"))))
	write(path+".refused", "of an earlier recovery\n")
	want := archive.Repaired{Records: 6, Refused: []string{"record 7, the request", "record 8, the receipt"}}
	s.repair(s.Root.Public(), want, "archive.jsonl.refused off-disk")
	fails(s.claim(p), consumer.ErrWithheld, "a violation")
	list := read(path + ".refused")
	demand(len(lines(list)) == 3 && strings.HasSuffix(list, "as a violation or a revocation does)\n"), "the list of refused records is %q", list)

	must(os.Rename(path+".withheld", s.beside("away")))
	fails(s.claim(p), consumer.ErrWithheld)
	must(archive.Backup(s.ctx, s.Store, s.beside("later")))
	later := get(archive.Restore(s.ctx, archive.Sources{Backup: s.beside("later"), Archive: path, DryRun: true}, s.beside("none")))
	demand(strings.HasPrefix(later.Withheld, "when this copy was made, claims are withheld"), "a later backup gives %q", later.Withheld)
	must(os.Rename(s.beside("away"), path+".withheld"))

	from.Archive = s.beside("copy")
	write(from.Archive, s.text())
	restored := s.restore(from)
	equal("the reason", restored.Withheld, read(path+".withheld"))
	equal("the count of its lines", len(lines(restored.Withheld)), 1)
	fails(s.claim(p), consumer.ErrWithheld)
	s.failAt("Lock 1")
	fails(s.Release(s.ctx), errFault)
	s.offDiskAs("elsewhere")
	write(s.beside("elsewhere.withheld"), "also here\n")
	must(s.Release(s.ctx))
	must(s.claim(p))

	must(os.Mkdir(s.path("archive.jsonl.withheld"), 0o700)) // A note that cannot be read withholds too.
	says(s.claim(s.episode("g", 1)[0]), "archive.jsonl.withheld")
}

func dryRun(s *site) {
	s.history()
	from := s.backUp()
	s.rewrite(inLine(5, `"execute"`, `"execuTe"`)(s))
	must(s.stop())
	files, text := names(s.dir), s.text()
	plan := get(archive.Mend(s.ctx, archive.Sources{Repair: true, DryRun: true}, s.dir))
	equal("the plan", plan.Plan, "records 0 to 4 from "+s.file.Name()+"\nrecords 5 to 15 from "+s.path("store.db")+"\n")
	demand(names(s.dir) == files && s.text() == text && plan.To == 15, "a dry run leaves %s", names(s.dir))
	from.DryRun = true
	equal("the last record", get(archive.Restore(s.ctx, from, s.beside("restored"))).To, 15)
	fails(errorOf(os.Stat(s.beside("restored"))), fs.ErrNotExist)
}

// noRecords adds lines to an archive that must not be taken for the remains of a record, so that nothing is withheld.
func noRecords(s *site) {
	s.history()
	whole, checkpoint := s.text(), string(get(s.Checkpoint(s.ctx)))
	seal := sealLine(consumerKey(), s.records()[15], s.snapshot(), nil)
	last := lines(whole)[15]
	for _, text := range []string{
		whole + "damaged\n", whole + strings.Repeat("x", 96) + "\n", whole + swap(checkpoint, `"checkpoint"`, `"checkp0int"`) + "\n",
		whole + swap(seal, `"seal"`, `"sea1"`), whole + swap(seal, "TAC-Seal", "TAC-Sea1"), whole + swap(seal, `{"sequence":15`, `{"sequence":16`),
		whole + swap(seal, string(s.records()[15].Chain.Digest()), string(target.Policy)), whole + swap(seal, `"data"`, `"date"`),
		whole + sealLine(s.Root, wire.Record{Sequence: 99, Chain: s.records()[3].Chain}, s.snapshot(), nil),
		swap(whole, last, swap(last, `"sequence":15`, `"sequence":95`)), swap(whole, last, swap(last, string(s.records()[15].Chain.Digest()), string(target.Policy))),
		swap(whole, last, swap(last, `"sequence":15`, `"sequence":11`)),
		swap(whole, last, last[:120]+"\n"+last[120:]+strings.Repeat("x", 200)+"\n"),
	} {
		s.rewrite(text)
		get(archive.Mend(s.ctx, archive.Sources{Archive: s.file.Name(), DryRun: true}, s.dir))
		s.repair(nil, archive.Repaired{Records: 15, DatabaseRead: true}, "archive.jsonl store.db")
	}
	s.rewrite(strings.ReplaceAll(whole, "\n", "\r\n"))
	s.repair(nil, archive.Repaired{Records: 15, DatabaseRead: true}, "store.db")
}

// lastLinesDamaged has the database end at record 13, before an intent whose line is damaged in each way.
func lastLinesDamaged(s *site) {
	s.history()
	all := lines(s.text())
	execute(s.path("store.db"), "DELETE FROM log WHERE sequence > 13")
	before, junk := strings.Join(all[:13], ""), strings.Repeat("\x00", 97)+"\n"
	for _, text := range []string{
		before + all[13] + junk,
		before + all[13] + swap(all[14], `"data"`, `"date"`),
		before + all[13] + swap(all[14], `"intent"`, `"imtent"`),
		before + strings.TrimSpace(all[13]) + "J" + all[14],
		before + swap(all[13], `"data"`, `"date"`) + swap(all[14], `"data"`, `"date"`),
		before + all[13] + strings.Repeat("x", 24<<20+1) + "\n" + all[14],
		before + all[13] + swap(all[14], `"executor"`, `"TAC-Seal-v1"`),
	} {
		s.rewrite(text)
		fails(s.irreparable(s.ctx, nil), archive.ErrLoss)
	}
	s.rewrite(junk + junk + all[14]) // The database gives it a parent.
	s.repair(nil, archive.Repaired{Records: 14, DatabaseRead: true}, "archive.jsonl store.db")
	s.rewrite(junk)
	s.repair(nil, archive.Repaired{Records: 14, DatabaseRead: true}, "archive.jsonl store.db")
}

// spoil stops the store, and makes these rows of its database unreadable.
func (s *site) spoil(rows string) {
	must(s.stop())
	execute(s.path("store.db"), "ALTER TABLE log RENAME time TO old; ALTER TABLE log ADD time ANY; UPDATE log SET time = iif("+rows+", 'never', old)")
}

// unreadableRows requires that the rows after one that cannot be read are found, and that an unreadable end is noticed.
func unreadableRows(s *site) {
	s.history()
	whole := lines(s.text())
	s.spoil("sequence IN (2, 3, 4, 6)")
	s.rewrite(strings.Join(whole[:7], ""))
	s.repair(nil, archive.Repaired{Records: 15, DatabaseRead: true}, "store.db")
	s.spoil("sequence = 15")
	s.rewrite(strings.Join(whole[:15], ""))
	s.repair(nil, archive.Repaired{Records: 14, Refused: []string{"record 15, which is damaged"}, DatabaseRead: true}, "archive.jsonl.refused store.db")
	must(s.Release(s.ctx))

	must(s.stop())
	execute(s.path("store.db"), "ALTER TABLE log RENAME chain TO lost")
	s.repair(nil, archive.Repaired{Records: 14}, "archive.jsonl.refused store.db")
	must(s.stop())
	execute(s.path("store.db"), "DELETE FROM identity")
	s.repair(s.Root.Public(), archive.Repaired{Records: 14}, "archive.jsonl.refused store.db")
}

// pairedRecords is the length of the log of pairsOfDamage: genesis, grants, a slot's four records, its intent and a revocation.
const pairedRecords = 8

// pairsOfDamage cuts or alters the archive at one record, and the database at each in turn, on real files. While the
// intent and the revocation have a trace in either, no repair may give the claim out.
func pairsOfDamage(s *site, n int) {
	p := s.episode("e", 1)[0]
	must(s.claim(p))
	s.revoke()
	must(s.stop())
	all, database := lines(s.text()), read(s.path("store.db"))
	at, cut := n/2, n%2 == 0
	text := strings.Join(all[:at], "")
	if !cut {
		text += swap(all[at], `"data":{"`, `"data":{"x`) + strings.Join(all[at+1:], "")
	}
	for row := 1; row < 2*pairedRecords; row++ {
		rowsCut, damage := row%2 == 0, "UPDATE log SET body = x'7b' WHERE sequence = %d"
		if rowsCut {
			damage = "DELETE FROM log WHERE sequence >= %d"
		}
		must(errors.Join(os.RemoveAll(s.path("archive.jsonl.withheld")), os.RemoveAll(s.path("archive.jsonl.refused"))))
		write(s.path("store.db"), database)
		execute(s.path("store.db"), fmt.Sprintf(damage, row/2))
		s.rewrite(text)
		whole := at < row/2 && !cut || row/2 < at && !rowsCut
		repaired, err := repairFolder(s.ctx, s.dir, s.Root.Public())
		if err != nil {
			demand(!whole && (errors.Is(err, archive.ErrLoss) || errors.Is(err, storage.ErrDamaged)), "with %q at %d, the repair ends in %v", damage, row/2, err)
			continue
		}
		s.restart()
		withheld := s.Withheld(s.ctx) != nil
		demand(!whole || !withheld && repaired.Records == pairedRecords-1, "with %q at %d, the whole log is not recovered", damage, row/2)
		if !withheld && (!cut || !rowsCut) {
			refused(s.claim(p), dispatch.Indeterminate)
			demand(slices.ContainsFunc(get(s.Store.Grants(s.ctx)).Agents, func(g wire.AgentGrant) bool { return !g.Enabled }), "the revocation is lost")
		}
		must(s.stop())
	}
}
