package archive_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/forge"
)

// noRecord starts the detail for a line that cannot be parsed.
const noRecord = "the line is not"

// fault is a damaged archive, and what its audit must find.
type fault struct {
	text            string
	at              int64
	problem, detail string
}

func requireFaults(t *testing.T, s *storetest.Site, faults map[string]fault) {
	t.Helper()
	for name, c := range faults {
		t.Log(name)
		report, err := auditText(t, c.text, s.Pins())
		requireFault(t, err, c.at, c.problem, c.detail)
		require.Equal(t, err, error(report.Fault), "the report's fault")
		require.Equal(t, max(c.at-1, 0), report.Records, "the records before the fault")
		for _, closing := range []string{"", string(s.NewCheckpoint())} { // None of these faults needs the consumer's key.
			if strings.HasSuffix(c.text, "\n") {
				requireFault(t, storetest.Err(auditText(t, c.text+closing, archive.Pins{Root: s.Root.Public()})), c.at, c.problem, c.detail)
			}
		}
	}
}

// withData returns the archive with one record edited, and a chain that fits.
func withData(t *testing.T, s *storetest.Site, at int, old, with string) string {
	t.Helper()
	all := s.AllRecords()
	all[at].Data = []byte(storetest.Swap(t, string(all[at].Data), old, with))
	return string(forge.Archive(all))
}

func without(t *testing.T, s *storetest.Site, at, end int) string {
	t.Helper()
	return string(forge.Archive(slices.Delete(s.AllRecords(), at, end)))
}

func repeated(t *testing.T, s *storetest.Site, at int) string {
	t.Helper()
	all := s.AllRecords()
	return string(forge.Archive(slices.Insert(all, at, all[at])))
}

func TestAuditNamesALineThatIsNoRecord(t *testing.T) {
	s := storetest.InMemory(t)
	s.AddHistory()
	requireFaults(t, s, map[string]fault{
		"no opening":     {withLine(t, s, 3, `{"sequence":`, ""), 3, altered, noRecord},
		"no number":      {withLine(t, s, 3, `:3,`, `:x,`), 3, altered, noRecord},
		"no time":        {withLine(t, s, 3, `:1003,`, `:x,`), 3, altered, noRecord},
		"no chain":       {withLine(t, s, 3, `"chain"`, `"chair"`), 3, altered, noRecord},
		"short chain":    {`{"sequence":0,"chain":"00"}` + "\n", 0, altered, noRecord},
		"chain alone":    {`{"sequence":0,"chain":"` + string(target.Policy) + "\n", 0, altered, noRecord},
		"no hex":         {storetest.Swap(t, s.ArchiveText(), string(s.AllRecords()[3].Chain.Digest()[90:]), "zzzzzz"), 3, altered, noRecord},
		"no base64":      {withLine(t, s, 3, `"payload":"e`, `"payload":"!`), 3, altered, noRecord},
		"no payload key": {withLine(t, s, 3, `","payload":"`, ""), 3, altered, noRecord},
		"no data":        {withLine(t, s, 2, `","data":`, ""), 2, altered, noRecord},
		"no closing":     {withLine(t, s, 3, "}\n", "]\n"), 3, altered, noRecord},
		"no message":     {withLine(t, s, 3, `"agent"`, `"agend"`), 3, altered, "agend"},
	})
}

func TestAuditNamesARecordThatDoesNotFitTheChain(t *testing.T) {
	s := storetest.InMemory(t)
	s.AddHistory()
	requireFaults(t, s, map[string]fault{
		"other number":    {withLine(t, s, 3, `:3,`, `:4,`), 3, misplaced, "record 4 stands"},
		"other data":      {withLine(t, s, 5, `"execute"`, `"block"`), 5, altered, "the chain"},
		"other payload":   {withLine(t, s, 3, `"payload":"e`, `"payload":"f`), 3, altered, "SHA-384"},
		"stray payload":   {withLine(t, s, 2, `","data"`, `","payload":"AAAA","data"`), 2, altered, "does not belong"},
		"no payload":      {withLine(t, s, 3, `"payload":"`+base64.StdEncoding.EncodeToString(s.AllRecords()[3].Payload)+`",`, ""), 3, altered, "SHA-384"},
		"event's payload": {withLine(t, s, 5, `","data"`, `","payload":"AAAA","data"`), 5, altered, "does not belong"},
		"event's number":  {withLine(t, s, 5, `:5,`, `:4,`), 5, misplaced, "record 4 stands"},
		"cut line":        {s.ArchiveText()[:len(s.ArchiveText())-5], 15, cutOff, "middle of its line"},
	})
}

func TestAuditNamesRecordsThatAreMissingOrForgedUnderASoundChain(t *testing.T) {
	s := storetest.InMemory(t)
	s.AddHistory()
	requireFaults(t, s, map[string]fault{
		"cut commit": {without(t, s, 5, 16), 5, misplaced, `ends where the evidence calls for a record of the kind "application"`},
		"no genesis": {without(t, s, 0, 1), 0, misplaced, "starts with its genesis"},
		"other root": {withData(t, s, 0, `"root_digest":"`+string(target.NamedKey(wire.Ed25519, "root").Public().Digest()), `"root_digest":"`+string(target.Policy)),
			0, forged, "another root key"},
		"no application": {without(t, s, 5, 6), 5, misplaced, `the kind "application" here`},
		"other decision": {withData(t, s, 5, `"execute"`, `"block"`), 5, forged, "not the one that the signed evidence gives"},
		"other report":   {withData(t, s, 4, `"compliant":true`, `"compliant":false`), 4, forged, "bad_signature"},
	})
}

func TestAuditNamesARecordThatNothingBeforeItAllows(t *testing.T) {
	s := storetest.InMemory(t)
	s.AddHistory()
	requireFaults(t, s, map[string]fault{
		"message twice": {repeated(t, s, 3), 4, forged, "answers duplicate"},
		"event twice":   {repeated(t, s, 5), 6, forged, "nothing before it calls for this application"},
		"intent twice":  {repeated(t, s, 6), 7, forged, "indeterminate"},
		"result alone":  {without(t, s, 6, 7), 6, forged, "has not been dispatched"},
		"closure alone": {withData(t, s, 15, "s#0", "s#1"), 15, forged, "no such episode"},
	})
}

func TestAuditNamesWhatIsWrongAfterTheLastRecord(t *testing.T) {
	s := storetest.InMemory(t)
	s.AddHistory()
	requireFaults(t, s, map[string]fault{
		"line after the end": {s.ArchiveText() + string(s.NewCheckpoint()) + "\n" + storetest.Lines(s.ArchiveText())[0], 16, misplaced, "follows the closing checkpoint"},
		"two checkpoints":    {s.ArchiveText() + strings.Repeat(string(s.NewCheckpoint())+"\n", 2), 16, misplaced, "follows the closing checkpoint"},
		"seal after the end": {s.ArchiveText() + string(s.NewCheckpoint()) + "\n" + storetest.SealLine(storetest.ConsumerKey(), s.AllRecords()[15], s.Snapshot(), nil),
			16, misplaced, "follows the closing checkpoint"},
		"cut line after the end":  {s.ArchiveText() + string(s.NewCheckpoint()) + "\n{", 16, misplaced, "follows the closing checkpoint"},
		"zeros":                   {s.ArchiveText() + "\x00\x00", 16, cutOff, "middle of its line"},
		"a line of zeros":         {s.ArchiveText() + "\x00\n", 16, altered, noRecord},
		"junk after a blank line": {s.ArchiveText() + "\n\n{}\n", 16, altered, noRecord},
		"bad checkpoint":          {s.ArchiveText() + `{"checkpoint":{}}` + "\n", 16, altered, "an envelope ends"},
	})
}

func TestAuditReportsATrueArchiveHoweverItsLinesEnd(t *testing.T) {
	s := storetest.InMemory(t)
	s.AddHistory()
	text, closing := s.ArchiveText(), string(s.NewCheckpoint())
	want := archive.Report{
		Audience: s.Audience, Records: s.Last(), Head: s.AllRecords()[s.Last()].Chain.Digest(), Unchecked: s.Last(),
		Signatures: 8, Episodes: 2, Transitions: 2, Dispatches: 2, Unenforced: 1, Indeterminate: 1,
	}
	for _, saved := range []string{text, text[:len(text)-1], "\n" + strings.ReplaceAll(text, "\n", "\r\n \r\n")} {
		require.Equal(t, want, storetest.Must(auditText(t, saved, s.Pins())), "the report")
	}
	require.Equal(t, want, storetest.Must(auditText(t, text+closing, archive.Pins{Root: s.Root.Public()})), "the report without the consumer's key")
	want.Covered, want.Unchecked = s.Last(), 0
	require.Equal(t, want, storetest.Must(auditText(t, text+closing, s.Pins())), "the report of an export")
	require.EqualValues(t, 0, storetest.Must(auditText(t, strings.Join(storetest.Lines(text)[:8], ""), s.Pins())).Unenforced, "the count of unenforced dispatches")
}

func TestAuditVerifiesCheckpoints(t *testing.T) {
	s := storetest.InMemory(t)
	pins, sign := s.Pins(), func(edit func(*wire.Checkpoint)) []byte {
		body := storetest.Must(wire.Parse(s.NewCheckpoint())).Body.(*wire.Checkpoint)
		edit(body)
		return target.Sign(storetest.ConsumerKey(), body)
	}
	s.Episode("e", 1)
	early, covered := s.NewCheckpoint(), s.Last()
	s.Episode("f", 1)
	s.Publish()
	pins.Checkpoint = early
	report, err := auditText(t, s.ArchiveText(), pins)
	require.NoError(t, err)
	require.Equal(t, []int64{covered, s.Last() - covered}, []int64{report.Covered, report.Unchecked}, "the covered and the unchecked records")
	for _, c := range []struct {
		checkpoint      []byte
		kept, closing   int64
		problem, detail string
	}{
		{[]byte("{"), 0, -1, forged, "the checkpoint is malformed"},
		{[]byte{}, 0, -1, forged, "the checkpoint is malformed"},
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
		for _, closing := range []string{"", string(s.NewCheckpoint())} { // An export's own checkpoint excuses nothing.
			requireFault(t, storetest.Err(auditText(t, s.ArchiveText()+closing, pins)), c.kept, c.problem, c.detail)
		}
		for _, pins.Checkpoint = range [][]byte{nil, early, s.NewCheckpoint()} { // Nor does one that was kept elsewhere.
			if c.closing >= 0 {
				requireFault(t, storetest.Err(auditText(t, s.ArchiveText()+string(c.checkpoint), pins)), c.closing, c.problem, c.detail)
			}
		}
	}
	requireFault(t, storetest.Err(auditText(t, s.ArchiveText()+string(early), s.Pins())), covered+1, altered, "the checkpoint signs")
}

func TestAuditSaysWhyItCannotReadAnArchive(t *testing.T) {
	s := storetest.InMemory(t)
	s.AddHistory()
	text := s.ArchiveText()
	require.ErrorContains(t, storetest.Err(auditText(t, text, archive.Pins{})), "the root's public key")
	require.ErrorContains(t, storetest.Err(auditText(t, text, archive.Pins{Root: s.Root.Public(), Checkpoint: []byte("x")})), "the consumer's public key")
	require.ErrorContains(t, storetest.Err(auditText(t, "\x1f\x8b"+text, s.Pins())), "gzip")
	require.ErrorContains(t, storetest.Err(auditText(t, "\ufeff"+text, s.Pins())), "byte order mark")
	for _, start := range []string{"\x1f\x8b", "\ufeff", ""} {
		requireDiscreet(t, storetest.Err(auditText(t, start+private+"\n", s.Pins())).Error())
	}
	require.ErrorContains(t, storetest.Err(auditText(t, withData(t, s, 0, `"format":2`, `"format":3`), s.Pins())), "newer release")
	for _, empty := range []string{"", storetest.Lines(text)[0]} {
		require.ErrorIs(t, storetest.Err(auditText(t, empty, s.Pins())), archive.ErrEmpty)
	}
	for _, size := range []int{5, len(text) - 5} {
		broken := io.MultiReader(iotest.TimeoutReader(strings.NewReader(text[:size])), strings.NewReader(text[size:]))
		require.ErrorIs(t, storetest.Err(archive.Audit(t.Context(), broken, s.Pins())), iotest.ErrTimeout)
	}
	for _, read := range []string{"", text} {
		for _, cause := range []error{storetest.ErrFault, io.ErrUnexpectedEOF} {
			require.ErrorIs(t, storetest.Err(archive.Audit(t.Context(), io.MultiReader(strings.NewReader(read), iotest.ErrReader(cause)), s.Pins())), cause)
		}
	}
	require.ErrorIs(t, storetest.Err(archive.Audit(storetest.Cancelled(), strings.NewReader(text), s.Pins())), context.Canceled)
	old := withData(t, s, 0, `"format":2`, `"format":1`)
	require.Equal(t, s.Last(), storetest.Must(auditText(t, old, s.Pins())).Records, "the records of format 1")
}

// This test gives the audit more than it reads ahead, with a fault at its very end.
func TestAuditFindsAFaultBeyondWhatItReadsAhead(t *testing.T) {
	s := storetest.InMemory(t)
	s.Episode("e", 60)
	s.Publish()
	text, last := s.ArchiveText(), s.Last()
	require.Equal(t, last, storetest.Must(auditText(t, text, s.Pins())).Records, "the count of records")
	requireFault(t, storetest.Err(auditText(t, storetest.Swap(t, text, fmt.Sprintf(`"sequence":%d,`, last), `"sequence":0,`), s.Pins())), last, misplaced, "")
}

// This test gives the audit the longest payload, one that is longer, and a line without an end.
func TestAuditLimitsPayloads(t *testing.T) {
	s := storetest.InMemory(t)
	s.Publish()
	withPayload := func(size int) string {
		all := s.AllRecords()
		all[1].Payload = make([]byte, size)
		return string(forge.Archive(all))
	}
	requireFault(t, storetest.Err(auditText(t, withPayload(wire.MaxPayload), s.Pins())), 1, altered, "does not belong")
	requireFault(t, storetest.Err(auditText(t, withPayload(wire.MaxPayload+1), s.Pins())), 1, altered, "the line is not")
}

func TestAuditLimitsLines(t *testing.T) {
	s := storetest.InMemory(t)
	s.Publish()
	requireFault(t, storetest.Err(auditText(t, s.ArchiveText()+strings.Repeat("x", 25<<20), s.Pins())), 2, altered, "longer than any record's")
}

func TestAuditReadsAFileThatHasLostItsName(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Publish()
	file, err := os.Open(s.File.Name())
	require.NoError(t, err)
	s.OnStop(file.Close)
	require.NoError(t, os.Remove(file.Name()))
	require.NoError(t, storetest.Err(archive.Audit(t.Context(), file, s.Pins())))
}

// The name of a pipe is a link that leads nowhere.
func TestAuditReadsAFileWhoseLinkLeadsNowhere(t *testing.T) {
	s := storetest.OnDisk(t)
	path := s.MoveArchive("off-disk")
	file, err := os.Open(s.File.Name())
	require.NoError(t, err)
	s.OnStop(file.Close)
	require.NoError(t, os.Remove(path))
	require.NoError(t, storetest.Err(archive.Audit(t.Context(), file, s.Pins())))
}

func TestAuditNamesASpoiledSeal(t *testing.T) {
	s := storetest.InMemory(t)
	s.Episode("e", 1)
	s.Publish()
	records, last, snapshot := s.ArchiveText(), s.AllRecords()[5], s.Snapshot()
	other := bytes.Repeat([]byte{1}, len(snapshot))
	honest := storetest.SealLine(storetest.ConsumerKey(), last, snapshot, snapshot)
	for _, c := range []struct{ line, problem, detail string }{
		{storetest.Swap(t, honest, `{"sequence":5`, `{"sequence":4`), altered, "does not name the record"},
		{storetest.Swap(t, honest, string(last.Chain.Digest()), string(target.Policy)), altered, "does not name the record"},
		{storetest.SealLine(s.Root, last, snapshot, snapshot), forged, "not signed by this consumer's key"},
		{storetest.SealLine(storetest.ConsumerKey(), last, snapshot, other), altered, "not the one that its seal signs"},
		{storetest.SealLine(storetest.ConsumerKey(), last, other, nil), forged, "another state"},
		{storetest.SealLine(storetest.ConsumerKey(), s.AllRecords()[4], snapshot, snapshot), misplaced, "a seal of record 4"},
	} {
		for _, before := range []string{records, records + honest} {
			requireFault(t, storetest.Err(auditText(t, before+c.line, s.Pins())), 6, c.problem, c.detail)
		}
	}
	requireFault(t, storetest.Err(auditText(t, storetest.Swap(t, records, ":1003,", ":1004,")+honest, s.Pins())), 6, forged, "other times")
	requireFault(t, storetest.Err(auditText(t, honest, s.Pins())), 0, misplaced, "without the segments")
	for covered, pins := range map[int64]archive.Pins{5: s.Pins(), 0: {Root: s.Root.Public()}} {
		report, err := auditText(t, records+honest, pins)
		require.NoError(t, err)
		require.Equal(t, []int64{5, covered}, []int64{report.Sealed, report.Covered}, "the sealed and the covered records")
	}
	for _, line := range []string{storetest.SealLine(s.Root, last, snapshot, snapshot), storetest.SealLine(storetest.ConsumerKey(), last, snapshot, nil)} {
		s.RewriteArchive(line)
		s.Restart()
		require.ErrorIs(t, s.Dispatcher.CatchUp(t.Context()), storage.ErrDamaged)
	}
}

func TestAuditReadsSegmentsAndNamesALostOrAlteredOne(t *testing.T) {
	s := storetest.OnDisk(t)
	audit := func() (archive.Report, error) {
		file, err := os.Open(s.File.Name())
		require.NoError(t, err)
		defer file.Close()
		return archive.Audit(t.Context(), file, s.Pins())
	}
	for _, episode := range []string{"e", "f"} {
		s.Episode(episode, 2)
		s.Seal()
	}
	sealed := s.Last()
	s.Episode("g", 2)
	s.Publish()
	report, err := audit()
	require.NoError(t, err)
	require.Equal(t, []int64{s.Last(), sealed, s.Last() - sealed}, []int64{report.Records, report.Sealed, report.Unchecked}, "the records, sealed and unchecked")
	second := s.File.Name() + storage.SegmentsSuffix + "/" + s.Segments()[1]
	require.NoError(t, errors.Join(os.Remove(second), os.Symlink("elsewhere", second)))
	requireFault(t, storetest.Err(audit()), 9, misplaced, "no such file or directory (it was pruned to elsewhere")
	first := s.File.Name() + storage.SegmentsSuffix + "/" + s.Segments()[0]
	whole := s.Read(first)
	s.Write(first, whole[:len(whole)-1])
	requireFault(t, storetest.Err(audit()), 9, altered, "the segment "+s.Segments()[0])
	s.Write(first, "plain")
	requireFault(t, storetest.Err(audit()), 0, altered, "the segment "+s.Segments()[0])
	require.NoError(t, os.Remove(first))
	requireFault(t, storetest.Err(audit()), 0, misplaced, "ends with record 8")
}

func TestAuditTakesASnapshotInPiecesOfAnySize(t *testing.T) {
	s := storetest.InMemory(t)
	s.Publish()
	snapshot := s.Snapshot()
	piece := func(b []byte) string {
		return storetest.SealLine(storetest.ConsumerKey(), s.AllRecords()[1], snapshot, b)
	}
	report, err := auditText(t, s.ArchiveText()+piece(snapshot[:1])+piece(snapshot[1:]), s.Pins())
	require.NoError(t, err)
	require.EqualValues(t, 1, report.Sealed)
}
