package scenario

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/seam"
	"github.com/tac/tac/oracle"
	"github.com/tac/tac/target"
	"github.com/tac/tac/target/forge"
)

// local returns the target if [Scenario.Run] started it, since only then are its archive and its key within reach.
func (r *run) local() (*target.Local, error) {
	if !r.own {
		return nil, fmt.Errorf("%w: the target's archive is out of reach", target.ErrUnable)
	}
	return r.handle.(*target.Local), nil
}

// checkPublished looks for the intent of an effect that is about to start in the archive.
func (r *run) checkPublished(c oracle.Command) error {
	local, err := r.local()
	if r.lacks(err, "D6") {
		return nil
	}
	r.cite("D6")
	published, err := seam.Read(local.Archive())
	intent := fmt.Appendf(nil, `"episode":%q,"role":%q,"sink":%q,"transactional":%t,"visit":%d}`,
		c.Slot.Episode, c.Slot.Role, c.Sink, c.Transactional, c.Slot.Visit)
	if err == nil && !bytes.Contains(published, intent) {
		return violated([]string{"D6"}, "the effect starts, and its intent is not in the archive")
	}
	return err
}

// dispatchWithSpoiledArchive dispatches through a handle whose archive cannot be written, or has a broken signature.
func (r *run) dispatchWithSpoiledArchive(ctx context.Context, step Step, spy *target.Spy) error {
	clause, due := "D7", dispatch.Diverged
	if step.Fault == "no-archive" {
		clause, due = "D6", dispatch.Unpublished
	}
	r.cite(clause)
	local, err := r.local()
	if err != nil {
		return err
	}
	options := consumer.Options{Archive: storage.ArchiveFile(r.dir), CachedSlots: r.Cache} // A folder cannot be written to.
	if log, inMemory := local.Log().(*seam.Faulty); inMemory {
		options.Log = log
	}
	if due == dispatch.Diverged {
		text := bytes.Replace(forge.Archive(r.due), []byte(`"signature":"`), []byte(`"signature":"00`), 1)
		options.Archive = storage.ArchiveFile(filepath.Join(r.dir, "altered.jsonl"))
		if err := os.WriteFile(options.Archive.Name(), text, 0o600); err != nil {
			return err
		}
	}
	spoiled, err := target.With(options, local.Dir())
	if err != nil {
		return err
	}
	command, asked := r.command(step)
	_, failure := target.Dispatch(ctx, spoiled, command, spy)
	_ = spoiled.Close() // It cannot publish to its archive.
	return r.checkRefusal(spy, failure, cmp.Or(r.model.Permit(asked).Refusal, string(due)), asked)
}

// An audit step's fault acts on the record that its Visit counts back to from the last. One that finds
// nothing of its kind there or before alters the first snapshot instead.
var archiveFaults = []string{"cut", "drop", "swap", "forged-decision", "altered-report", "altered-payload"}

// audit gives the auditor a checkpoint and the log, perhaps rewritten with a chain that fits.
func (r *run) audit(ctx context.Context, step Step) error {
	r.cite("L3")
	local, err := r.local()
	if err != nil {
		return err
	}
	checkpoint, err := local.Checkpoint(ctx)
	if err != nil {
		return err
	}
	records := slices.Clone(r.result.Records)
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
	pins := archive.Pins{Root: r.result.Root, Consumer: r.key("consumer").Public(), Checkpoint: checkpoint}
	report, err := archive.Audit(ctx, bytes.NewReader(forge.Archive(records)), pins)
	if r.now.Answer = "passed"; report.Fault != nil {
		r.now.Answer = report.Fault.Problem
	}
	switch {
	case err != nil && !errors.As(err, new(*archive.Fault)):
		return err
	case step.Fault != "" && err == nil:
		return violated([]string{"L3"}, "the audit passes a rewritten archive")
	case step.Fault == "" && (err != nil || report.Covered != int64(len(records)-1)):
		return violated([]string{"L3"}, "the audit of the true archive covers %d of %d records, with the error %v",
			report.Covered, len(records)-1, err)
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
