package stores

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/forge"
)

// Sealing holds segments and snapshots to their format, and a dispatcher to trusting only what the consumer signed.
func Sealing() []check.Case {
	return []check.Case{
		inMemory("format", sealFormat),
		inMemory("only-when-due", sealsOnlyWhenDue),
		inMemory("goes-on-from-the-snapshot", goesOnFromTheSnapshot),
		inMemory("large-snapshot", largeSnapshot),
		inMemory("spoiled-seal", spoiledSeal),
		inMemory("overtaken", overtakenSealing),
		inMemory("cut-short", sealingCutShort),
		inMemory("changed-meanwhile", func(s *site) {
			p := s.episode("e", 1)[0]
			s.at("AddSegment 1", func() { s.rewrite(swap(s.text(), `"enabled":true`, `"enabled":True`)) })
			fails(s.dispatcher.Seal(s.ctx), storage.ErrDamaged, "changed since it was verified")
			refused(s.claim(p), dispatch.Diverged)
		}),
		inMemory("inside-a-commit", func(s *site) {
			s.publish()
			must(s.dispatcher.CatchUp(s.ctx))
			other := s.another()
			s.at("Open 1", func() {
				must(s.Run(s.ctx, other, s.Compliant("e", 1, 0)))
				must(other.dispatcher.Publish(s.ctx))
				s.rewrite(strings.Join(lines(s.text())[:5], ""))
			})
			s.seal()
			equal("the segments", s.segments(), nil)
		}),
		onDisk("store-differs-from-the-snapshot", func(s *site) {
			p := s.episode("e", 1)[0]
			must(s.run(p))
			s.episode("f", 1)
			s.seal()
			s.tamper("DELETE FROM log WHERE kind IN ('intent', 'result')")
			refused(s.run(p), dispatch.Diverged, "not those that were sealed")
		}),
		onDisk("store-differs-at-a-later-load", differsAtALaterLoad),
		inMemory("numbers-that-start-as-the-seals", func(s *site) {
			s.episode("e", 1)
			s.seal()
			s.episode("f", 16)
			s.seal()
			s.sound(54)
		}),
		onDisk("audit-across-segments", auditAcrossSegments),
		inMemory("old-seal-again", func(s *site) {
			p := s.episode("e", 1)[0]
			s.seal()
			opening := s.text()
			must(s.claim(p))
			s.rewrite(s.text() + opening)
			fails(s.dispatcher.CatchUp(s.ctx), storage.ErrDamaged, "a seal of record 5")
		}),
		inMemory("maintained", maintained),
		inMemory("spills", spills),
		inMemory("keeps-what-it-has-read", keepsWhatItHasRead),
	}
}

func (s *site) segments() []string { return get(s.file.Segments()) }

func (s *site) segment(name string) string {
	file := get(s.file.OpenSegment(name))
	defer file.Close()
	return string(get(io.ReadAll(get(gzip.NewReader(file)))))
}

// sealLine is the line of a seal, written from the specification.
func sealLine(key *wire.PrivateKey, last wire.Record, snapshot, piece []byte) string {
	seal := target.Sign(key, &wire.Seal{
		Sequence: last.Sequence, Head: last.Chain.Digest(), Snapshot: wire.Sum(snapshot), Size: int64(len(snapshot)),
	})
	payload := ""
	if piece != nil {
		payload = `"payload":"` + base64.StdEncoding.EncodeToString(piece) + `",`
	}
	return fmt.Sprintf(`{"sequence":%d,"chain":"%s",%s"data":%s}`+"\n", last.Sequence, last.Chain.Digest(), payload, seal)
}

// sealFormat compares two sealings, byte for byte, with those that the specification gives.
func sealFormat(s *site) {
	s.history()
	var base int64
	for round := range 2 {
		unsealed, last := lines(s.text())[round:], s.records()[len(s.records())-1]
		s.seal()
		snapshot := s.snapshot()
		name := fmt.Sprintf("%012d-%012d-%s.jsonl.gz", base, last.Sequence, last.Chain.Digest()[:12])
		equal("the last segment", s.segments()[round], name)
		equal("its lines", s.segment(name), strings.Join(unsealed, "")+sealLine(consumerKey(), last, snapshot, nil))
		equal("the file", s.text(), sealLine(consumerKey(), last, snapshot, snapshot))
		base = last.Sequence
		must(s.CloseEpisode(s.ctx, "e"))
		for _, episode := range []string{"f", "g", "h", "i"} {
			s.episode(fmt.Sprint(episode, round), 1)
		}
		s.restart()
		s.publish()
	}
	s.sound(48)
}

func sealsOnlyWhenDue(s *site) {
	s.episode("e", 1)
	s.publish()
	s.options.SegmentBytes = int64(len(s.text())) + 1
	s.restart()
	s.making("Lock SyncName Sync", s.seal)
	s.options.SegmentBytes--
	s.restart()
	s.seal()
	equal("the count of segments", len(s.segments()), 1)

	// The next one is due when the file has grown by that much beyond twice its snapshot.
	s.episode("f", 2)
	s.publish()
	s.options.SegmentBytes = int64(len(s.text())-2*base64.StdEncoding.EncodedLen(len(s.snapshotAt(5)))) + 1
	for _, segments := range []int{1, 2} {
		s.restart()
		s.seal()
		equal("the count of segments", len(s.segments()), segments)
		s.options.SegmentBytes--
	}
}

// goesOnFromTheSnapshot dispatches without the segments, which shows that none is read.
func goesOnFromTheSnapshot(s *site) {
	s.history()
	s.install(s.Series("other", 1))
	positions := s.Compliant("f", 2, 0)
	s.install(s.Plan(positions))
	must(s.Deliver(s.ctx, s, positions[0]))
	s.seal()
	must(s.file.AddSegment(s.segments()[0], filling("")))
	must(s.claim(positions[0]))
	must(s.Deliver(s.ctx, s, positions[1]))
	next := s.Compliant("s#1", 1, 0)[0]
	must(target.Submit(s.ctx, s, target.Sign(s.Ingress, s.Binding("s", 1, next)), nil))
	must(s.Deliver(s.ctx, s, next))
	s.restart()
	must(errors.Join(s.claim(positions[1]), s.claim(next), s.claim(s.episode("g", 1)[0])))
}

// sealInTwoLines seals an episode's one position with grants that make the snapshot need two lines.
func (s *site) sealInTwoLines() target.Position {
	grants := s.Grants(2)
	for i := range 280 {
		grants.Agents[0].Resources = append(grants.Agents[0].Resources, fmt.Sprintf("%0250d", i))
	}
	s.install(grants)
	p := s.episode("e", 1)[0]
	s.seal()
	return p
}

func largeSnapshot(s *site) {
	p := s.sealInTwoLines()
	opening, snapshot, last := lines(s.text()), s.snapshot(), s.records()[6]
	equal("the file", opening, []string{
		sealLine(consumerKey(), last, snapshot, snapshot[:64<<10]), sealLine(consumerKey(), last, snapshot, snapshot[64<<10:]),
	})
	must(s.claim(p))
	s.sound(7)
	whole := s.text()
	for _, c := range []struct{ old, with, says string }{
		{opening[1], "", misplaced + ": the snapshot before it lacks a line"},
		{opening[0], sealLine(s.Root, last, snapshot, snapshot[:64<<10]), "not signed by this consumer's key"},
		{opening[1], sealLine(s.Root, last, snapshot, snapshot[64<<10:]), "not signed by this consumer's key"},
	} {
		s.rewrite(swap(whole, c.old, c.with))
		s.restart()
		fails(s.dispatcher.CatchUp(s.ctx), storage.ErrDamaged, c.says)
		fails(errorOf(archive.Check(s.ctx, s.Store)), storage.ErrDamaged, c.says)
	}
}

// differsAtALaterLoad loses a sealed dispatch after its episode has been loaded once, and has left memory again.
func differsAtALaterLoad(s *site) {
	positions := s.episode("e", 2)
	must(s.run(positions[0]))
	s.seal()
	s.options.CachedSlots = 1
	s.restart()
	must(errors.Join(s.run(positions[1]), s.run(s.episode("f", 1)[0])))
	execute(s.path("store.db"), "DELETE FROM log WHERE sequence IN (9, 10)")
	refused(s.run(positions[0]), dispatch.Diverged, "not those that were sealed")
}

func spoiledSeal(s *site) {
	s.episode("e", 1)
	s.publish()
	records, last, snapshot := s.text(), s.records()[5], s.snapshot()
	other := bytes.Repeat([]byte{1}, len(snapshot))
	honest := sealLine(consumerKey(), last, snapshot, snapshot)
	for _, c := range []struct{ line, problem, detail string }{
		{swap(honest, `{"sequence":5`, `{"sequence":4`), altered, "does not name the record"},
		{swap(honest, string(last.Chain.Digest()), string(target.Policy)), altered, "does not name the record"},
		{sealLine(s.Root, last, snapshot, snapshot), forged, "not signed by this consumer's key"},
		{sealLine(consumerKey(), last, snapshot, other), altered, "not the one that its seal signs"},
		{sealLine(consumerKey(), last, other, nil), forged, "another state"},
		{sealLine(consumerKey(), s.records()[4], snapshot, snapshot), misplaced, "a seal of record 4"},
	} {
		faulty(errorOf(s.audit(records+c.line, s.pins())), 6, c.problem, c.detail)
	}
	faulty(errorOf(s.audit(swap(records, ":1003,", ":1004,")+honest, s.pins())), 6, forged, "other times")
	faulty(errorOf(s.audit(honest, s.pins())), 0, misplaced, "without the segments")
	for covered, pins := range map[int64]archive.Pins{5: s.pins(), 0: {Root: s.Root.Public()}} {
		report := get(s.audit(records+honest, pins))
		equal("the sealed and the covered records", []int64{report.Sealed, report.Covered}, []int64{5, covered})
	}
	for _, line := range []string{sealLine(s.Root, last, snapshot, snapshot), sealLine(consumerKey(), last, snapshot, nil)} {
		s.rewrite(line)
		s.restart()
		fails(s.dispatcher.CatchUp(s.ctx), storage.ErrDamaged)
	}
}

// overtakenSealing lets another seal first, before and after this one's segment is written.
func overtakenSealing(s *site) {
	other := s.another()
	for round, moment := range []string{"AddSegment 1", "Lock 2"} {
		s.episode(fmt.Sprint("e", round), 2)
		var theirs string
		s.at(moment, func() {
			must(s.Run(s.ctx, other, s.Compliant(fmt.Sprint("f", round), 1, 0)))
			must(other.dispatcher.Seal(s.ctx))
			theirs = s.text()
		})
		s.seal()
		equal("the file", s.text(), theirs)
		equal("the count of segments", len(s.segments()), 1+2*round)
	}
	s.sound(23)

	// What another publishes meanwhile stays in the file.
	s.episode("g", 2)
	s.at("Lock 2", func() {
		must(other.CloseEpisode(s.ctx, "g"))
		must(other.dispatcher.Publish(s.ctx))
	})
	s.seal()
	equal("the file after its seal", lines(s.text())[1:], lines(string(forge.Archive(s.records())))[31:])
	s.sound(31)
}

func sealingCutShort(s *site) {
	s.episode("e", 1)
	s.publish()
	before := s.text()
	ctx, cancel := context.WithCancel(s.ctx)
	s.at("AddSegment 1", cancel)
	fails(s.dispatcher.Seal(ctx), context.Canceled)
	equal("the segments", s.segments(), nil)
	for _, moment := range []string{"AddSegment 1", "Replace 1"} {
		s.failAt(moment)
		fails(s.dispatcher.Seal(s.ctx), errFault)
		equal("the file", s.text(), before)
	}
	s.episode("f", 1)
	s.seal()
	for _, stray := range []string{"+9-9-x", "+10-9-x", "+0-9", "+x-9-x", ".partial-1"} { // All of these sort first.
		must(s.file.AddSegment(stray, filling("")))
	}
	s.sound(9)
}

func auditAcrossSegments(s *site) {
	audit := func() (archive.Report, error) {
		file := get(os.Open(s.file.Name()))
		defer file.Close()
		return archive.Audit(s.ctx, file, s.pins())
	}
	for _, episode := range []string{"e", "f", "g"} {
		s.episode(episode, 2)
		if s.publish(); episode != "g" {
			s.seal()
		}
	}
	report := get(audit())
	equal("the records, sealed and unchecked", []int64{report.Records, report.Sealed, report.Unchecked}, []int64{22, 15, 7})
	second := s.file.Name() + storage.SegmentsSuffix + "/" + s.segments()[1]
	must(errors.Join(os.Remove(second), os.Symlink("elsewhere", second)))
	faulty(errorOf(audit()), 9, misplaced, "no such file or directory (it was pruned to elsewhere")
	first := s.file.Name() + storage.SegmentsSuffix + "/" + s.segments()[0]
	whole := read(first)
	write(first, whole[:len(whole)-1])
	faulty(errorOf(audit()), 9, altered, "the segment "+s.segments()[0])
	write(first, "plain")
	faulty(errorOf(audit()), 0, altered, "the segment "+s.segments()[0])
	must(os.Remove(first))
	faulty(errorOf(audit()), 0, misplaced, "ends with record 8")
}

// maintained must seal a store that has come to rest at once, and one that never does at its 60th turn.
func maintained(s *site) {
	s.episode("e", 1)
	ctx, cancel := context.WithCancel(s.ctx)
	var sealedAt []int
	turn := 0
	s.dispatcher.Maintain(ctx, time.Microsecond, func(err error) {
		if turn++; turn == 61 {
			fails(err, errFault)
			s.at("Lock 1", cancel)
			return
		}
		must(err)
		if len(s.segments()) > len(sealedAt) {
			sealedAt = append(sealedAt, turn)
		}
		if turn > 1 {
			s.install(s.Plan(s.Compliant(fmt.Sprint("e", turn), 1, 0)))
		}
		if turn == 60 {
			s.failAt("Lock 1")
		}
	})
	equal("the turns that sealed, and the last that was reported", append(sealedAt, turn), []int{2, 60, 61})
}

// spill installs eleven plans, which take more than a reconstruction buffers.
func (s *site) spill() {
	for i := range 11 {
		s.install(s.Plan(s.Compliant(fmt.Sprint("large ", i), 64, 0)))
	}
}

// spills gives a reconstruction more episodes than it keeps, and more bytes of them than it buffers.
func spills(s *site) {
	s.options.CachedSlots = 1
	s.restart()
	first := s.episode("e", 2)
	s.spill()
	must(os.Remove(s.dir))
	fails(s.claim(first[0]), fs.ErrNotExist, ".rebuild-")
	must(os.Mkdir(s.dir, 0o700))
	must(errors.Join(s.claim(first[0]), s.claim(s.episode("f", 1)[0]), s.claim(first[1])))
	equal("the folder", names(s.dir), "")
	s.seal()
	s.sound(26)
}

// keepsWhatItHasRead spoils a line once it has been read, which only a second reading could notice.
func keepsWhatItHasRead(s *site) {
	p := s.episode("e", 1)[0]
	ctx, cancel := context.WithCancel(s.ctx)
	s.at("Open 1", cancel)
	fails(s.dispatcher.CatchUp(ctx), context.Canceled)
	s.rewrite(swap(s.text(), `"format":2`, `"format":9`))
	must(s.claim(p))

	// One that waits for its turn can give up.
	s.at("Open 1", func() { fails(s.dispatcher.CatchUp(cancelled()), context.Canceled) })
	must(s.dispatcher.CatchUp(s.ctx))
	must(s.dispatcher.Close())
	says(s.dispatcher.CatchUp(s.ctx), "record 0")
}
