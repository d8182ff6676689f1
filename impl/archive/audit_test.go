package archive_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/forge"
)

// history returns a log with every kind of record, and the pins that vouch for all of it.
func history(t *testing.T) ([]wire.Record, archive.Pins) {
	ctx, w := t.Context(), target.NewWorld(wire.Ed25519, "a", "b")
	store, err := w.Create(ctx, t.TempDir())
	require.NoError(t, err)
	defer store.Close()
	positions, live := w.Compliant("e", 3, 0), w.Compliant("s#0", 1, 0)[0]
	positions[1].Observation.Compliant = false
	revoking := w.Grants(2)
	revoking.Agents[0].Enabled = false
	dispatcher := dispatch.New(store)
	require.NoError(t, errors.Join(
		target.Submit(ctx, store, target.Sign(w.Root, w.Series("s", 2)), nil),
		target.Submit(ctx, store, target.Sign(w.Ingress, w.Binding("s", 0, live)), nil),
		target.Submit(ctx, store, target.Sign(w.Root, w.Plan(positions)), nil),
		w.Deliver(ctx, store, positions[:4]...),
	))
	_, err = dispatcher.Dispatch(ctx, dispatch.Command{Slot: positions[0].Slot, Operation: "add", Resource: "a", Payload: positions[0].Payload},
		dispatch.Func("sink", func(context.Context, dispatch.Effect) error { return nil }))
	require.NoError(t, errors.Join(err, w.Deliver(ctx, store, positions[4]), target.Submit(ctx, store, target.Sign(w.Root, revoking), nil),
		store.CloseEpisode(ctx, "e"), store.CloseEpisode(ctx, "s#0"), dispatcher.Close()))
	var records []wire.Record
	require.NoError(t, store.Records(ctx, 0, func(r wire.Record) error { records = append(records, r); return nil }))
	checkpoint, err := store.Checkpoint(ctx)
	key, keyErr := wire.ReadPublicKey(filepath.Join(store.Dir(), "consumer.pub"))
	published, readErr := os.ReadFile(filepath.Join(store.Dir(), "archive.jsonl"))
	require.NoError(t, errors.Join(err, keyErr, readErr))
	if !bytes.Equal(published, forge.Archive(records)) {
		t.Fatal("the published archive is not in the documented format")
	}
	return records, archive.Pins{Root: w.Root.Public(), Consumer: key, Checkpoint: checkpoint}
}

func audit(t *testing.T, text []byte, pins archive.Pins) (archive.Report, error) {
	return archive.Audit(t.Context(), bytes.NewReader(text), pins)
}

func TestNoRewriteSurvivesACheckpoint(t *testing.T) {
	records, pins := history(t)
	if report, err := audit(t, forge.Archive(records), pins); err != nil || report.Unchecked != 0 || report.Transitions != 4 || report.Dispatches != 1 {
		t.Fatalf("the true archive: %+v, %v", report, err)
	}
	fails := func(what string, at int, rewritten []wire.Record) {
		if report, err := audit(t, forge.Archive(rewritten), pins); report.Fault == nil {
			t.Errorf("with record %d %s, the audit gives %v", at, what, err)
		}
	}
	for at := range records {
		without := slices.Delete(slices.Clone(records), at, at+1)
		fails("dropped", at, without)
		fails("repeated", at, slices.Insert(slices.Clone(records), at, records[at]))
		fails("the last", at, records[:max(at, 1)])
		for to := range records {
			if to != at {
				fails("moved", at, slices.Insert(slices.Clone(without), to, records[at]))
			}
		}
		altered := slices.Clone(records)
		altered[at].Payload = append(bytes.Clone(altered[at].Payload), '!')
		fails("given other bytes", at, altered)
		for offset := 0; offset < len(records[at].Data); offset += 37 {
			altered[at] = wire.Record{Data: bytes.Clone(records[at].Data), Payload: records[at].Payload}
			altered[at].Data[offset] ^= 1
			fails("altered", at, altered)
		}
	}
}

func TestTheFirstBadRecordIsNamed(t *testing.T) {
	records, pins := history(t)
	find := func(text string) int {
		return slices.IndexFunc(records, func(r wire.Record) bool { return bytes.Contains(r.Data, []byte(text)) })
	}
	decision, revocation, closure := find(`"decision":"block"`), find(`"enabled":false`), find(`"closure"`)
	forged, moved := slices.Clone(records), slices.Clone(records)
	forged[decision].Data = bytes.Replace(records[decision].Data, []byte(`"block"`), []byte(`"execute"`), 1)
	moved[revocation-1], moved[revocation] = records[revocation], records[revocation-1]
	lines := bytes.SplitAfter(forge.Archive(records), []byte("\n"))
	for name, c := range map[string]struct {
		text    []byte
		at      int
		problem string
	}{
		"a forged decision":             {forge.Archive(forged), decision, "forged"},
		"a receipt after a revocation":  {forge.Archive(moved), revocation, "forged"},
		"a missing line":                {bytes.Join(slices.Delete(slices.Clone(lines), 5, 6), nil), 5, "missing or reordered"},
		"an edit that breaks the chain": {bytes.Replace(forge.Archive(records), []byte(`"block"`), []byte(`"defer"`), 1), decision, "altered"},
		"a tail cut inside a commit":    {forge.Archive(records[:decision]), decision, "missing or reordered"},
	} {
		if report, _ := audit(t, c.text, archive.Pins{Root: pins.Root}); report.Fault == nil || int(report.Fault.Sequence) != c.at || report.Fault.Problem != c.problem {
			t.Errorf("%s: got %v, want record %d to be %s", name, report.Fault, c.at, c.problem)
		}
	}
	// Only a checkpoint exposes a dropped closure, and without one the report says so.
	dropped := forge.Archive(slices.Delete(slices.Clone(records), closure, closure+1))
	if report, err := audit(t, dropped, archive.Pins{Root: pins.Root, Consumer: pins.Consumer}); err != nil || report.Unchecked != report.Records {
		t.Errorf("without a checkpoint: %+v, %v", report, err)
	}
}

// FuzzArchive mends the chain after its change, to get past it. What passes under the checkpoint must
// be the true log.
func FuzzArchive(f *testing.F) {
	text, err := os.ReadFile("../testdata/format1/export.jsonl")
	root, rootErr := wire.ReadPublicKey("../testdata/format1/root.pub")
	key, keyErr := wire.ReadPublicKey("../testdata/format1/consumer.pub")
	require.NoError(f, errors.Join(err, rootErr, keyErr))
	lines := bytes.SplitAfter(bytes.TrimSpace(text), []byte("\n"))
	pins := archive.Pins{Root: root, Consumer: key, Checkpoint: lines[len(lines)-1]}
	lines = lines[:len(lines)-1]
	want, err := archive.Audit(f.Context(), bytes.NewReader(text), pins)
	require.NoError(f, err)
	for at, line := range lines {
		f.Add(uint8(at), line, at%2 == 0)
	}
	f.Fuzz(func(t *testing.T, index uint8, line []byte, mend bool) {
		at := int(index) % len(lines)
		changed := slices.Concat(bytes.Join(lines[:at], nil), line, []byte("\n"), bytes.Join(lines[at+1:], nil))
		if mend {
			changed = forge.Mend(changed)
		}
		report, err := audit(t, changed, pins)
		if err == nil && report.Covered != want.Records {
			t.Errorf("the audit passes %+v", report)
		}
		if _, data, _ := bytes.Cut(bytes.TrimSpace(lines[at]), []byte(`"data":`)); err == nil && !bytes.Contains(line, data) {
			t.Errorf("the audit passes without record %d", at)
		}
	})
}
