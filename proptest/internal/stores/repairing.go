package stores

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/recovery"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/forge"
)

// Repairing requires that a store is rebuilt from what its copies hold together, and that a refusal changes nothing.
func Repairing() []check.Case {
	withHistory := func(name string, run func(*site)) check.Case {
		return onDisk(name, func(s *site) {
			s.history()
			run(s)
		})
	}
	return append([]check.Case{
		withHistory("database-lost", databaseLost),
		withHistory("database-behind", databaseBehind),
		withHistory("archive-altered", func(s *site) {
			whole := s.text()
			s.rewrite(inLine(5, `"execute"`, `"execuTe"`)(s))
			damaged := s.text()
			kept := s.repair(nil, archive.Repaired{Records: 15, DatabaseRead: true}, "archive.jsonl store.db")
			equal("the archive, and the one that is kept", []string{s.text(), read(kept[0])}, []string{whole, damaged})
		}),
		withHistory("archive-lost", func(s *site) {
			must(os.Remove(s.file.Name()))
			s.repair(nil, archive.Repaired{Records: 15, DatabaseRead: true}, "store.db")
		}),
		withHistory("sealed-archive-lost", func(s *site) {
			s.seal()
			must(os.Remove(s.file.Name()))
			s.repair(nil, archive.Repaired{Records: 15, DatabaseRead: true}, "store.db")
		}),
		withHistory("large-sealed-archive-lost", func(s *site) {
			s.spill()
			s.seal()
			must(os.Remove(s.file.Name()))
			s.repair(nil, archive.Repaired{Records: 26, DatabaseRead: true}, "store.db")
		}),
		withHistory("only-segments-left", onlySegmentsLeft),
		withHistory("archive-behind-and-without-its-line-feed", func(s *site) {
			s.rewrite(strings.TrimSpace(strings.Join(lines(s.text())[:7], "")))
			s.repair(nil, archive.Repaired{Records: 15, DatabaseRead: true}, "store.db")
		}),
		withHistory("success-on-a-fork", func(s *site) {
			s.tamper("DELETE FROM log WHERE sequence = 15")
			must(s.dispatcher.Report(s.ctx, s.Compliant("s#0", 1, 0)[0].Slot, wire.Done))
			s.repair(nil, archive.Repaired{Records: 15, Resubmitted: 1, DatabaseRead: true}, "store.db")
		}),
		withHistory("archive-with-another-chain", func(s *site) {
			s.rewrite(swap(s.text(), string(s.records()[3].Chain.Digest()), string(target.Policy)))
			s.repair(nil, archive.Repaired{Records: 15, DatabaseRead: true}, "archive.jsonl store.db")
		}),
		withHistory("records-without-times", func(s *site) {
			must(errors.Join(s.stop(), os.Remove(s.file.Name())))
			s.tamper(Version1)
			s.repair(nil, archive.Repaired{Records: 15, DatabaseRead: true}, "store.db")
		}),
		withHistory("row-lost-after-a-prune", func(s *site) {
			get(archive.Prune(s.ctx, s.Store, s.beside("cold")))
			s.episode("f", 1)
			s.episode("g", 1)
			execute(s.path("store.db"), "DELETE FROM log WHERE sequence = 17")
			s.repair(nil, archive.Repaired{Records: 16, Resubmitted: 3, Refused: []string{`record 18, the receipt of "f:0:a"`}, DatabaseRead: true}, "archive.jsonl.refused store.db")
		}),
		withHistory("unfinished-commit", func(s *site) {
			s.rewrite(strings.Join(lines(s.text())[:5], ""))
			execute(s.path("store.db"), "DELETE FROM log WHERE sequence > 4")
			s.repair(nil, archive.Repaired{Records: 4, DatabaseRead: true}, "store.db")
			s.sound(5)
		}),
		withHistory("archive-ends-in-a-checkpoint", func(s *site) {
			s.rewrite(s.text() + string(get(s.Checkpoint(s.ctx))) + "\n{}\n")
			s.episode("f", 1)
			s.repair(nil, archive.Repaired{Records: 19, DatabaseRead: true}, "archive.jsonl store.db")
		}),
		withHistory("export-in-the-archives-place", func(s *site) {
			must(archive.Export(s.ctx, s.Store, s.beside("export")))
			write(s.beside("copy"), s.text())
			s.rewrite(read(s.beside("export")))
			get(archive.Mend(s.ctx, archive.Sources{Archive: s.beside("copy"), DryRun: true}, s.dir))
			s.repair(nil, archive.Repaired{Records: 15, DatabaseRead: true}, "archive.jsonl store.db")
		}),
		withHistory("archive-ends-in-a-blank-line", func(s *site) {
			s.rewrite(s.text() + "\n")
			s.repair(nil, archive.Repaired{Records: 15, DatabaseRead: true}, "archive.jsonl store.db")
		}),
		withHistory("database-unreadable", func(s *site) {
			execute(s.path("store.db"), "ALTER TABLE log DROP COLUMN time; ALTER TABLE log ADD COLUMN time TEXT DEFAULT 'never'")
			s.repair(nil, archive.Repaired{Records: 15, DatabaseRead: true}, "store.db")
		}),
		withHistory("both-damaged", bothDamaged),
		withHistory("longer-fork-and-archive-altered", func(s *site) {
			s.tamper("DELETE FROM log WHERE sequence > 5; DELETE FROM episodes WHERE name <> 'e'; DELETE FROM unsettled")
			s.episode("fork", 4)
			s.rewrite(inLine(5, `"execute"`, `"execuTe"`)(s))
			s.repair(nil, archive.Repaired{Records: 15, Resubmitted: 9, DatabaseRead: true}, "archive.jsonl store.db")
		}),
		withHistory("stale-file-after-a-prune", staleFileAfterAPrune),
		withHistory("segment-damaged", func(s *site) {
			s.seal()
			must(s.file.AddSegment(s.segments()[0], filling("x")))
			s.repair(nil, archive.Repaired{Records: 15, DatabaseRead: true}, "archive.jsonl store.db")
		}),
		onDisk("segment-misnamed", func(s *site) {
			long := s.Compliant("long", 1, 0)
			long[0].Payload = make([]byte, 64<<10)
			must(s.Run(s.ctx, s, long))
			s.seal()
			path := s.file.Name() + storage.SegmentsSuffix + "/" + s.segments()[0]
			must(os.Rename(path, swap(path, "000000000005-", "000000000095-")))
			s.repair(nil, archive.Repaired{Records: 5, DatabaseRead: true}, "archive.jsonl damaged store.db")
		}),
		onDisk("bad-record-in-both", badRecordInBoth),
		onDisk("bad-record-and-no-database", func(s *site) {
			s.takeTwice()
			must(errors.Join(s.stop(), os.Remove(s.path("store.db"))))
			s.repair(s.Root.Public(), archive.Repaired{Records: 6, Resubmitted: 7}, "archive.jsonl")
		}),
		onDisk("success-after-a-bad-record", func(s *site) { // It can only be an operator's mistake, since no effect has run.
			s.takeTwice()
			s.install(s.Grants(3))
			p := s.episode("g", 1)[0]
			must(s.intend(p))
			must(s.dispatcher.Report(s.ctx, p.Slot, wire.Done))
			s.publish()
			s.repair(nil, archive.Repaired{Records: 6, Resubmitted: 13, DatabaseRead: true}, "archive.jsonl store.db")
		}),
		onDisk("altered-payload-and-no-database", func(s *site) {
			s.episode("e", 1)
			s.publish()
			s.rewrite(inLine(3, `"payload":"`, `"payload":"AAAA`)(s))
			must(errors.Join(s.stop(), os.Remove(s.path("store.db"))))
			want := archive.Repaired{Records: 2, Refused: []string{`record 3, the request of "e:0:a": at this point a consumer answers rejected (payload_mismatch)`, "record 4,"}}
			s.repair(s.Root.Public(), want, "archive.jsonl.refused archive.jsonl")
		}),
		onDisk("snapshot-without-its-line-feed", func(s *site) {
			s.sealInTwoLines()
			whole := s.text()
			s.rewrite(strings.TrimSpace(whole))
			s.repair(nil, archive.Repaired{Records: 6, DatabaseRead: true}, "store.db")
			equal("the archive", s.text(), whole)
		}),
		onDisk("snapshot-without-its-last-line", func(s *site) {
			p := s.sealInTwoLines()
			s.rewrite(lines(s.text())[0])
			s.unsound("record 7 is cut off")
			s.repair(nil, archive.Repaired{Records: 6, DatabaseRead: true}, "archive.jsonl store.db")
			must(s.run(p))
		}),
		onDisk("archive-of-another-store", archiveOfAnotherStore),
		onDisk("effect-that-neither-copy-bears-out", effectInNeitherCopy),
		onDisk("changed-meanwhile", changedMeanwhile),
		onDisk("not-now", notNow),
	}, withholding()...)
}

// repairFolder does what check --repair does.
func repairFolder(ctx context.Context, dir string, root *wire.PublicKey) (archive.Repaired, error) {
	restored, err := archive.Mend(ctx, archive.Sources{Root: root, Repair: true}, dir)
	if err != nil {
		return archive.Repaired{}, err
	}
	return *restored.Repaired, nil
}

// repair repairs the store and opens it again. It requires the report, of whose refusals want has only the starts, and
// returns the paths of the files that are kept.
func (s *site) repair(root *wire.PublicKey, want archive.Repaired, kept string) []string {
	must(s.stop())
	repaired := get(repairFolder(s.ctx, s.dir, root))
	s.reported(repaired, want, kept)
	mended := s.text()
	s.restart()
	get(archive.Check(s.ctx, s.Store))
	demand(strings.HasPrefix(mended, s.text()), "the repair has left records to be published")
	equal("whether claims are withheld", errors.Is(s.Withheld(s.ctx), consumer.ErrWithheld), strings.Contains(strings.Join(repaired.Refused, ""), " (it "))
	return repaired.Kept
}

var keptSuffix = regexp.MustCompile(`\.damaged-.*|-[A-Z2-7]{8}-.*`)

func (s *site) reported(repaired, want archive.Repaired, kept string) {
	var originals []string
	for _, path := range repaired.Kept {
		originals = append(originals, keptSuffix.ReplaceAllString(filepath.Base(path), ""))
		get(os.Stat(path))
	}
	for i := range min(len(want.Refused), len(repaired.Refused)) {
		if strings.HasPrefix(repaired.Refused[i], want.Refused[i]) {
			want.Refused[i] = repaired.Refused[i]
		}
	}
	want.Kept = repaired.Kept
	equal("the report", repaired, want)
	equal("the files that are kept", strings.Join(originals, " "), kept)
}

// unheard commits a withdrawal that cannot be archived, and so gets no answer.
func (s *site) unheard(commit func() error) {
	s.failAt("Lock 1")
	fails(commit(), errFault)
}

func (s *site) unheardGrants(version int64) {
	s.unheard(func() error { return target.Submit(s.ctx, s, target.Sign(s.Root, s.Grants(version)), nil) })
}

// irreparable returns the error of a repair that must change nothing.
func (s *site) irreparable(ctx context.Context, root *wire.PublicKey) error {
	must(s.stop())
	files, text := names(s.dir), s.text()
	_, err := repairFolder(ctx, s.dir, root)
	demand(names(s.dir) == files && s.text() == text, "a repair that ends in %v leaves the files %s", err, names(s.dir))
	return err
}

func databaseLost(s *site) {
	s.seal()
	must(errors.Join(s.stop(), os.Remove(s.path("store.db"))))
	fails(s.irreparable(s.ctx, nil), archive.ErrNoRoot, "does not open")
	fails(s.irreparable(s.ctx, s.Ingress.Public()), archive.ErrNoRoot, "another root key")
	for _, name := range []string{"store.db-wal", "store.db-shm", "store.db.repaired"} {
		write(s.path(name), "left over")
	}
	s.repair(s.Root.Public(), archive.Repaired{Records: 15}, "store.db-wal store.db-shm")
	demand(!strings.Contains(names(s.dir), "repaired"), "the folder has %s", names(s.dir))
	refused(s.run(s.Compliant("e", 1, 0)[0]), dispatch.Duplicate)
}

// onlySegmentsLeft loses the database and the archive's file. Records may have followed the last segment.
func onlySegmentsLeft(s *site) {
	s.seal()
	s.spill()
	s.seal()
	equal("the number of segments", len(s.segments()), 2)
	must(errors.Join(s.stop(), os.Remove(s.path("store.db"))))
	s.rewrite("")
	fails(s.irreparable(s.ctx, s.Root.Public()), archive.ErrLoss, "rolled back", "no archive or database at hand goes on from record 15")
	fails(s.irreparable(cancelled(), s.Root.Public()), context.Canceled)
}

// databaseBehind has a store that was rolled back go on for a while. What it took meanwhile is submitted again.
func databaseBehind(s *site) {
	s.seal()
	s.tamper("DELETE FROM log WHERE sequence > 1; DELETE FROM episodes; DELETE FROM unsettled")
	p := s.episode("f", 1)[0]
	s.episode("e", 1)
	for _, episode := range []string{"f", "e"} {
		s.unheard(func() error { return s.CloseEpisode(s.ctx, episode) })
	}
	must(errors.Join(s.intend(p), s.intend(s.Compliant("e", 1, 0)[0]), s.dispatcher.Report(s.ctx, s.Compliant("e", 1, 0)[0].Slot, wire.Failed)))
	s.unheardGrants(2)
	execute(s.path("store.db"), "UPDATE log SET chain = zeroblob(48) WHERE sequence = 1")
	s.repair(nil, archive.Repaired{Records: 15, Resubmitted: 7, DatabaseRead: true}, "store.db")
	demand(get(s.Status(s.ctx, "f")).Closed, "a closure is lost")
	equal("the times of a plan that was taken again, and of a receipt's application", []int64{s.records()[16].Time, s.records()[19].Time}, []int64{1002, 1004})
	refused(s.run(p), dispatch.Indeterminate)
}

func bothDamaged(s *site) {
	whole := s.text()
	execute(s.path("store.db"), "DELETE FROM log WHERE sequence > 5")
	for _, text := range []string{inLine(6, `"sink"`, `"sinK"`)(s), swap(whole, lines(whole)[6], "")} {
		s.rewrite(text)
		fails(s.irreparable(s.ctx, nil), archive.ErrLoss, "damaged", "of "+s.file.Name())
	}
	s.rewrite(strings.Join(lines(whole)[:3], "") + "{}\n")
	execute(s.path("store.db"), "DELETE FROM log WHERE sequence = 4")
	s.repair(nil, archive.Repaired{Records: 3, Refused: []string{"record 5, which is damaged"}, DatabaseRead: true}, "archive.jsonl.refused archive.jsonl store.db")
}

// staleFileAfterAPrune leaves records in the segments alone, which a file that looks sound knows nothing of.
func staleFileAfterAPrune(s *site) {
	stale := strings.Join(lines(s.text())[:2], "")
	s.seal()
	long := s.Compliant("long", 1, 0)
	long[0].Payload = make([]byte, 64<<10)
	must(s.Run(s.ctx, s, long))
	get(archive.Prune(s.ctx, s.Store, s.beside("cold")))
	s.episode("f", 1)
	s.rewrite(stale)
	must(os.Rename(s.beside("cold"), s.beside("away")))
	fails(s.irreparable(s.ctx, nil), archive.ErrLoss, "damaged", "up to record 1, and not record 15", "whether that folder is mounted")
	must(os.Rename(s.beside("away"), s.beside("cold")))
	s.repair(nil, archive.Repaired{Records: 23, DatabaseRead: true}, "store.db")
}

// badRecordInBoth has a damaged store publish a payload that is not its request's. No effect can have come after it.
func badRecordInBoth(s *site) {
	s.episode("e", 1)
	s.episode("f", 1)
	s.tamper("UPDATE log SET payload = x'00' WHERE sequence = 3")
	s.episode("g", 1)
	s.rewrite("")
	s.publish()
	s.unheardGrants(2)
	execute(s.path("store.db"), "DELETE FROM log WHERE sequence BETWEEN 10 AND 13")
	want := archive.Repaired{Records: 2, Resubmitted: 7, Refused: []string{"record 3,", "record 4,", "record 14,"}, DatabaseRead: true}
	s.repair(nil, want, "archive.jsonl.refused archive.jsonl store.db")
}

func archiveOfAnotherStore(s *site) {
	other := get(consumer.Create(s.beside("other"), s.Root.Public(), "other"))
	s.later(other.Close)
	s.rewrite(read(get(archive.Publish(s.ctx, other))))
	says(s.irreparable(s.ctx, nil), s.path("store.db")+" is of another store than "+s.file.Name())
}

// effectInNeitherCopy cuts the archive between two lines, which leaves it looking sound, and damages the next row of
// the database. Later rows show that an effect has run, which must not be forgotten.
func effectInNeitherCopy(s *site) {
	positions := s.episode("e", 2)
	must(s.run(positions[0]))
	s.publish()
	short := s.text()
	s.install(s.Grants(2))
	must(s.run(positions[1]))
	must(s.stop())
	s.rewrite(short)
	execute(s.path("store.db"), "UPDATE log SET body = x'7b' WHERE sequence = 11")
	want := archive.Repaired{Records: 10, Resubmitted: 2, Refused: []string{"record 11, which is damaged (it may be an intent"}, DatabaseRead: true}
	must(os.CopyFS(s.beside("copy"), os.DirFS(s.dir)))
	s.repair(nil, want, "archive.jsonl.refused store.db")
	refused(s.run(positions[1]), dispatch.Duplicate)
	must(s.stop())
	s.dir = s.beside("copy")
	execute(s.path("store.db"), "UPDATE log SET body = x'7b' WHERE sequence = 12")
	fails(s.irreparable(s.ctx, nil), archive.ErrLoss, "record 13 of "+s.path("store.db"))
}

// polled is a context that lets something happen whenever it is asked whether it has ended.
type polled struct {
	context.Context
	happen func()
}

func (p polled) Err() error {
	p.happen()
	return nil
}

// changedMeanwhile changes the archive between each two of a repair's polls in turn. What is installed must be what
// was audited, so the repair either sees the change or has no more use for that line.
func changedMeanwhile(s *site) {
	s.publish()
	must(errors.Join(s.stop(), os.Remove(s.path("store.db"))))
	whole, noticed := s.text(), 0
	other := string(forge.Archive([]wire.Record{s.genesis(), {Data: target.Sign(s.Root, s.Grants(7)), Time: 1001}}))
	for _, changed := range []string{other, swap(whole, `"enabled":true`, `"enabled":null`), lines(whole)[0]} {
		for moment, polls, most := 0, 0, 1; moment < most; moment, most = moment+1, max(most, polls) {
			polls = 0
			s.rewrite(whole)
			_, err := repairFolder(polled{s.ctx, func() {
				if polls++; polls == moment+1 {
					write(s.file.Name(), changed)
				}
			}}, s.dir, s.Root.Public())
			if err == nil {
				s.restart()
				last := s.records()[len(s.records())-1]
				demand(moment == 0 || strings.Contains(whole, string(last.Data)), "at moment %d, a record is installed that was not rehearsed", moment)
				must(errors.Join(s.stop(), os.Remove(s.path("store.db"))))
			} else if strings.Contains(err.Error(), "has changed while") {
				noticed++
			} else if !errors.As(err, new(*recovery.Refusal)) {
				must(err)
			}
		}
		demand(noticed > 0, "no change is noticed")
		noticed = 0
	}
}

func (s *site) genesis() wire.Record {
	entry := s.identity().Genesis()
	return entry.Record()
}

func notNow(s *site) {
	s.publish()
	user := get(consumer.Open(s.dir))
	says(errorOf(repairFolder(s.ctx, s.dir, nil)), "is in use")
	must(user.Close())
	fails(s.irreparable(cancelled(), nil), context.Canceled)
	execute(s.path("store.db"), fmt.Sprint("PRAGMA user_version = ", 99))
	fails(s.irreparable(s.ctx, s.Root.Public()), storage.ErrNewer)
	must(os.Remove(s.path("consumer.pub")))
	fails(s.irreparable(s.ctx, nil), fs.ErrNotExist, "consumer.pub")
}
