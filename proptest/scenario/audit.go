package scenario

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/target/forge"
)

// An audit step's fault acts on the record that its Visit counts back to from the last. One that finds
// nothing of its kind there or before alters the first snapshot instead.
var archiveFaults = []string{"cut", "drop", "swap", "forged-decision", "altered-report", "altered-payload"}

// audit gives the auditor a checkpoint and the log, perhaps rewritten with a chain that fits.
func (r *run) audit(ctx context.Context, h *handle, step Step) error {
	checkpoint, err := h.Checkpoint(ctx)
	if err != nil {
		return err
	}
	key, err := wire.ReadPublicKey(filepath.Join(r.dir, "consumer.pub"))
	if err != nil {
		return err
	}
	records := slices.Clone(r.Records)
	switch at := max(len(records)-1-step.Visit, 2); step.Fault {
	case "cut":
		records = records[:at]
	case "drop":
		records = slices.Delete(records, at, at+1)
	case "swap":
		records[at-1], records[at] = records[at], records[at-1]
	case "forged-decision":
		alter(records[:at+1], func(r *wire.Record) bool { return rewrite(&r.Data, `"decision":"block"`, `"decision":"execute"`) })
	case "altered-report":
		alter(records[:at+1], func(r *wire.Record) bool { return rewrite(&r.Data, `"compliant":false`, `"compliant":true`) })
	case "altered-payload":
		alter(records[:at+1], func(r *wire.Record) bool { return rewrite(&r.Payload, `:7,`, `:99,`) })
	}
	report, err := archive.Audit(ctx, bytes.NewReader(forge.Archive(records)), archive.Pins{Root: r.Root, Consumer: key, Checkpoint: checkpoint})
	if r.answer = "passed"; report.Fault != nil {
		r.answer = report.Fault.Problem
	}
	switch {
	case err != nil && !errors.As(err, new(*archive.Fault)):
		return err
	case step.Fault != "" && err == nil:
		return check.Violated("the audit passes a rewritten archive")
	case step.Fault == "" && (err != nil || report.Covered != int64(len(records)-1)):
		return check.Violated("the audit of the true archive covers %d of %d records, with the error %v", report.Covered, len(records)-1, err)
	}
	return nil
}

// alter changes the latest record that it can.
func alter(records []wire.Record, change func(*wire.Record) bool) {
	for i := range slices.Backward(records) {
		if change(&records[i]) {
			return
		}
	}
	rewrite(&records[1].Data, `"enabled":true`, `"enabled":false`)
}

func rewrite(text *[]byte, old, with string) bool {
	found := bytes.Contains(*text, []byte(old))
	*text = bytes.Replace(*text, []byte(old), []byte(with), 1)
	return found
}
