package stores

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing/iotest"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/forge"
)

// The problems that an audit names.
const (
	altered   = "altered"
	misplaced = "missing or reordered"
	forged    = "forged"
	cutOff    = "cut off"
)

// history gives a store every kind of record:
//
//	0 genesis, 1 grants, 2 plan, 3 request, 4 receipt, 5 application, 6 intent, 7 result,
//	8 series, 9 binding, 10 takeover, 11 request, 12 receipt, 13 application, 14 intent, 15 closure
func (s *site) history() {
	must(s.run(s.episode("e", 1)[0]))
	series, p := s.Series("s", 2), s.Compliant("s#0", 1, 0)[0]
	series.Shadow = new(true)
	s.install(series)
	must(target.Submit(s.ctx, s, target.Sign(s.Ingress, s.Binding("s", 0, p)), nil))
	must(s.Deliver(s.ctx, s, p))
	must(s.claim(p))
	must(s.CloseEpisode(s.ctx, "s#0"))
	s.publish()
}

func (s *site) audit(text string, pins archive.Pins) (archive.Report, error) {
	return archive.Audit(s.ctx, strings.NewReader(text), pins)
}

// faulty demands an audit's fault.
func faulty(err error, sequence int64, problem, detail string) {
	fault, ok := errors.AsType[*archive.Fault](err)
	demand(ok && fault.Sequence == sequence && fault.Problem == problem && strings.Contains(fault.Detail, detail),
		"the audit gives %v, and should find that record %d is %s: %s", err, sequence, problem, detail)
}

// rechained edits the records and gives them a chain that fits.
func rechained(edit func([]wire.Record) []wire.Record) func(*site) string {
	return func(s *site) string { return string(forge.Archive(edit(s.records()))) }
}

func withData(at int, old, with string) func(*site) string {
	return rechained(func(all []wire.Record) []wire.Record {
		all[at].Data = []byte(swap(string(all[at].Data), old, with))
		return all
	})
}

func without(at, end int) func(*site) string {
	return rechained(func(all []wire.Record) []wire.Record { return slices.Delete(all, at, end) })
}

func repeated(at int) func(*site) string {
	return rechained(func(all []wire.Record) []wire.Record { return slices.Insert(all, at, all[at]) })
}

// inLine edits one line, and leaves the chain as it is.
func inLine(at int, old, with string) func(*site) string {
	return func(s *site) string {
		all := lines(s.text())
		all[at] = swap(all[at], old, with)
		return strings.Join(all, "")
	}
}

// Auditing holds the audit to passing what is true, and to naming the first record that is not.
func Auditing() (cases []check.Case) {
	const form = "the line is not"
	for _, c := range []struct {
		name            string
		text            func(*site) string
		at              int64
		problem, detail string
	}{
		{"no-opening", inLine(3, `{"sequence":`, ""), 3, altered, form},
		{"no-number", inLine(3, `:3,`, `:x,`), 3, altered, form},
		{"no-time", inLine(3, `:1003,`, `:x,`), 3, altered, form},
		{"no-chain", inLine(3, `"chain"`, `"chair"`), 3, altered, form},
		{"short-chain", func(*site) string { return `{"sequence":0,"chain":"00"}` + "\n" }, 0, altered, form},
		{"chain-alone", func(*site) string { return `{"sequence":0,"chain":"` + string(target.Policy) + "\n" }, 0, altered, form},
		{"no-hex", func(s *site) string { return swap(s.text(), string(s.records()[3].Chain.Digest()[90:]), "zzzzzz") }, 3, altered, form},
		{"no-base64", inLine(3, `"payload":"e`, `"payload":"!`), 3, altered, form},
		{"no-payload-key", inLine(3, `","payload":"`, ""), 3, altered, form},
		{"no-data", inLine(2, `","data":`, ""), 2, altered, form},
		{"no-closing", inLine(3, "}\n", "]\n"), 3, altered, form},
		{"no-message", inLine(3, `"agent"`, `"agend"`), 3, altered, "agend"},
		{"other-number", inLine(3, `:3,`, `:4,`), 3, misplaced, "record 4 stands"},
		{"other-data", inLine(5, `"execute"`, `"block"`), 5, altered, "the chain"},
		{"other-payload", inLine(3, `"payload":"e`, `"payload":"f`), 3, altered, "SHA-384"},
		{"stray-payload", inLine(2, `","data"`, `","payload":"AAAA","data"`), 2, altered, "does not belong"},
		{"cut-line", func(s *site) string { return s.text()[:len(s.text())-5] }, 15, cutOff, "middle of its line"},
		{"cut-commit", without(5, 16), 5, misplaced, `ends where the evidence calls for a record of the kind "application"`},
		{"no-genesis", without(0, 1), 0, misplaced, "starts with its genesis"},
		{"other-root", withData(0, `"root_digest":"`+string(target.NamedKey(wire.Ed25519, "root").Public().Digest()), `"root_digest":"`+string(target.Policy)),
			0, forged, "another root key"},
		{"no-application", without(5, 6), 5, misplaced, `the kind "application" here`},
		{"other-decision", withData(5, `"execute"`, `"block"`), 5, forged, "not the one that the signed evidence gives"},
		{"other-report", withData(4, `"compliant":true`, `"compliant":false`), 4, forged, "bad_signature"},
		{"message-twice", repeated(3), 4, forged, "answers duplicate"},
		{"event-twice", repeated(5), 6, forged, "nothing before it calls for this application"},
		{"intent-twice", repeated(6), 7, forged, "indeterminate"},
		{"result-alone", without(6, 7), 6, forged, "has not been dispatched"},
		{"closure-alone", withData(15, "s#0", "s#1"), 15, forged, "no such episode"},
		{"line-after-the-end", func(s *site) string { return s.text() + string(get(s.Checkpoint(s.ctx))) + "\n" + lines(s.text())[0] },
			16, misplaced, "follows the closing checkpoint"},
		{"bad-checkpoint", func(s *site) string { return s.text() + `{"checkpoint":{}}` + "\n" }, 16, altered, "an envelope ends"},
	} {
		cases = append(cases, inMemory(c.name, func(s *site) {
			s.history()
			report, err := s.audit(c.text(s), s.pins())
			faulty(err, c.at, c.problem, c.detail)
			equal("the report's fault", error(report.Fault), err)
			equal("the count of records", report.Records, max(c.at-1, 0))
		}))
	}
	return append(cases,
		inMemory("report", auditReport), inMemory("checkpoints", auditCheckpoints), inMemory("unreadable", auditUnreadable),
		inMemory("many-lines", auditManyLines), inMemory("limits", auditLimits),
		onDisk("file-without-a-name", func(s *site) {
			s.publish()
			file := get(os.Open(s.file.Name()))
			s.later(file.Close)
			must(os.Remove(file.Name()))
			get(archive.Audit(s.ctx, file, s.pins()))
		}),
	)
}

func auditReport(s *site) {
	s.history()
	text, closing := s.text(), string(get(s.Checkpoint(s.ctx)))
	want := archive.Report{
		Audience: s.Audience, Records: 15, Head: s.records()[15].Chain.Digest(), Unchecked: 15,
		Signatures: 8, Episodes: 2, Transitions: 2, Dispatches: 2, Unenforced: 1, Indeterminate: 1,
	}
	for _, saved := range []string{text, text[:len(text)-1], "\n" + strings.ReplaceAll(text, "\n", "\r\n \r\n")} {
		equal("the report", get(s.audit(saved, s.pins())), want)
	}
	equal("the report without the consumer's key", get(s.audit(text+closing, archive.Pins{Root: s.Root.Public()})), want)
	want.Covered, want.Unchecked = 15, 0
	equal("the report of an export", get(s.audit(text+closing, s.pins())), want)
	equal("the count of unenforced dispatches", get(s.audit(strings.Join(lines(text)[:8], ""), s.pins())).Unenforced, 0)
}

func auditCheckpoints(s *site) {
	pins, sign := s.pins(), func(edit func(*wire.Checkpoint)) []byte {
		body := get(wire.Parse(get(s.Checkpoint(s.ctx)))).Body.(*wire.Checkpoint)
		edit(body)
		return target.Sign(consumerKey(), body)
	}
	s.episode("e", 1)
	early := get(s.Checkpoint(s.ctx))
	s.episode("f", 1)
	s.publish()
	pins.Checkpoint = early
	report := get(s.audit(s.text(), pins))
	equal("the covered and the unchecked records", []int64{report.Covered, report.Unchecked}, []int64{5, 4})
	for _, c := range []struct {
		checkpoint      []byte
		kept, closing   int64
		problem, detail string
	}{
		{[]byte("{"), 0, -1, forged, "the checkpoint is malformed"},
		{target.Sign(s.Root, s.Grants(1)), 0, -1, forged, "no checkpoint"},
		{bytes.Replace(early, []byte(`"sequence":5`), []byte(`"sequence":4`), 1), 0, 9, forged, "not signed by this consumer's key"},
		{sign(func(c *wire.Checkpoint) { c.Audience = "other" }), 0, 9, forged, "another store"},
		{sign(func(c *wire.Checkpoint) { c.RootDigest = target.Policy }), 0, 9, forged, "another store"},
		{sign(func(c *wire.Checkpoint) { c.Sequence = 10 }), 10, 10, misplaced, "its tail was cut"},
		{sign(func(c *wire.Checkpoint) { c.Head = target.Policy }), 9, 9, altered, "not the one that the checkpoint signs"},
		{sign(func(c *wire.Checkpoint) { c.Sequence = 0 }), 0, 1, altered, "not the one that the checkpoint signs"},
		{sign(func(c *wire.Checkpoint) { c.Sequence = 3 }), 3, 4, altered, "not the one that the checkpoint signs"},
	} {
		pins.Checkpoint = c.checkpoint
		for _, closing := range []string{"", string(get(s.Checkpoint(s.ctx)))} { // An export's own checkpoint excuses nothing.
			faulty(errorOf(s.audit(s.text()+closing, pins)), c.kept, c.problem, c.detail)
		}
		if c.closing >= 0 {
			faulty(errorOf(s.audit(s.text()+string(c.checkpoint), s.pins())), c.closing, c.problem, c.detail)
		}
	}
}

func auditUnreadable(s *site) {
	s.history()
	text := s.text()
	says(errorOf(s.audit(text, archive.Pins{})), "the root's public key")
	says(errorOf(s.audit(text, archive.Pins{Root: s.Root.Public(), Checkpoint: []byte("x")})), "the consumer's public key")
	says(errorOf(s.audit("\x1f\x8b"+text, s.pins())), "gzip")
	says(errorOf(s.audit("\ufeff"+text, s.pins())), "byte order mark")
	says(errorOf(s.audit(withData(0, `"format":2`, `"format":3`)(s), s.pins())), "newer release")
	for _, empty := range []string{"", lines(text)[0]} {
		fails(errorOf(s.audit(empty, s.pins())), archive.ErrEmpty)
	}
	for _, size := range []int{5, len(text) - 5} {
		broken := io.MultiReader(iotest.TimeoutReader(strings.NewReader(text[:size])), strings.NewReader(text[size:]))
		fails(errorOf(archive.Audit(s.ctx, broken, s.pins())), iotest.ErrTimeout)
	}
	fails(errorOf(archive.Audit(cancelled(), strings.NewReader(text), s.pins())), context.Canceled)
	old := withData(0, `"format":2`, `"format":1`)(s)
	equal("the records of format 1", get(s.audit(old, s.pins())).Records, 15)
}

// auditManyLines gives the audit more than it reads ahead, with a fault at its very end.
func auditManyLines(s *site) {
	const visits = 60
	s.episode("e", visits)
	s.publish()
	text, last := s.text(), int64(2+3*visits)
	equal("the count of records", get(s.audit(text, s.pins())).Records, last)
	faulty(errorOf(s.audit(swap(text, fmt.Sprintf(`"sequence":%d,`, last), `"sequence":0,`), s.pins())), last, misplaced, "")
}

// auditLimits gives the audit the longest payload, one that is longer, and a line without an end.
func auditLimits(s *site) {
	s.publish()
	withPayload := func(size int) string {
		return rechained(func(all []wire.Record) []wire.Record {
			all[1].Payload = make([]byte, size)
			return all
		})(s)
	}
	faulty(errorOf(s.audit(withPayload(wire.MaxPayload), s.pins())), 1, altered, "does not belong")
	faulty(errorOf(s.audit(withPayload(wire.MaxPayload+1), s.pins())), 1, altered, "the line is not")
	faulty(errorOf(s.audit(s.text()+strings.Repeat("x", 25<<20), s.pins())), 2, altered, "longer than any record's")
}
