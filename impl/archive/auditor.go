package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/tac/tac/impl/internal/rebuild"
	"github.com/tac/tac/impl/internal/store"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/archivefile"
)

// auditSlots bounds the episodes that an audit holds in memory.
const auditSlots = 16 << 10

// auditor reads one archive.
type auditor struct {
	*rebuild.Rebuilder
	pins   Pins
	kept   storage.Head // of pins.Checkpoint
	report Report
}

func newAuditor(pins Pins, scratch string, cachedSlots int) *auditor {
	a := &auditor{Rebuilder: rebuild.New(storage.Identity{Root: pins.Root}, scratch, cachedSlots), pins: pins}
	a.Each, a.Consumer = a.passed, pins.Consumer
	return a
}

// also has each see every record that passes.
func (a *auditor) also(each func(storage.Entry) error) {
	a.Each = func(entry storage.Entry, body wire.Body) error {
		if err := a.passed(entry, body); err != nil {
			return err
		}
		return each(entry)
	}
}

func (a *auditor) passed(entry storage.Entry, body wire.Body) error {
	a.count(entry, body)
	if a.pins.Checkpoint == nil {
		return nil
	}
	if entry.Sequence == 0 {
		var err error
		if a.kept, err = a.openCheckpoint(a.pins.Checkpoint); err != nil {
			return err
		}
	}
	if a.kept.Sequence != entry.Sequence {
		return nil
	}
	return a.cover(a.kept)
}

func (a *auditor) count(entry storage.Entry, body wire.Body) {
	r := &a.report
	r.Records = entry.Sequence
	if entry.Signature != nil {
		r.Signatures++
	}
	switch body := body.(type) {
	case *wire.Genesis:
		r.Audience = body.Audience
	case *wire.Plan, *wire.Takeover:
		r.Episodes++
	case *wire.Application:
		r.Transitions += int64(len(body.Transitions))
	case *wire.Intent:
		r.Dispatches++
		r.Indeterminate++
		if !body.Enforced {
			r.Unenforced++
		}
	case *wire.Result:
		r.Indeterminate--
	}
}

func (a *auditor) openCheckpoint(envelope []byte) (storage.Head, error) {
	identity := storage.Identity{Audience: a.report.Audience, Root: a.pins.Root}
	checkpoint, err := store.OpenCheckpoint(envelope, a.pins.Consumer, identity)
	if err != nil {
		detail := err.Error() + " (unless the key or checkpoint given is the wrong one)"
		return checkpoint, &Fault{a.Head().Sequence, rebuild.Forged, detail}
	}
	return checkpoint, nil
}

// cover compares a checkpoint with the last record read.
func (a *auditor) cover(checkpoint storage.Head) error {
	head := a.Head()
	if checkpoint.Sequence > head.Sequence {
		return &Fault{head.Sequence + 1, rebuild.Misplaced, fmt.Sprintf(
			"the archive ends at record %d, and a checkpoint vouches for %d: its tail was cut, or a record dropped",
			head.Sequence, checkpoint.Sequence)}
	}
	if checkpoint != head {
		return &Fault{min(checkpoint.Sequence+1, head.Sequence), rebuild.Altered,
			"the log up to it is not the one that the checkpoint signs; an earlier record may be the cause"}
	}
	a.report.Covered = head.Sequence
	return nil
}

// read takes in lines.
func (a *auditor) read(ctx context.Context, lines io.Reader) error {
	err := a.Read(ctx, lines)
	if a.report.Sealed = a.Sealed(); a.pins.Consumer != nil {
		a.report.Covered = max(a.report.Covered, a.Sealed())
	}
	return public(err)
}

func public(err error) error {
	if fault, ok := errors.AsType[*rebuild.Fault](err); ok {
		return (*Fault)(fault)
	}
	return err
}

// readSealed takes in the segments that hold the records up to base.
func (a *auditor) readSealed(ctx context.Context, archive storage.Archive, base int64) error {
	if base == 0 {
		return nil
	}
	segments, err := archivefile.Sealed(archive, base)
	for _, segment := range segments {
		if err == nil {
			err = segment.Read(archive, func(lines io.Reader) error { return a.read(ctx, lines) })
		}
	}
	switch {
	case errors.Is(err, archivefile.ErrNoSegment), errors.Is(err, fs.ErrNotExist):
		return &Fault{a.Head().Sequence + 1, rebuild.Misplaced, err.Error()}
	case errors.Is(err, storage.ErrDamaged):
		return &Fault{a.Head().Sequence + 1, rebuild.Altered, err.Error()}
	}
	return err
}

// readArchive takes in a store's own archive. Publication may be under way or have been cut off, so it leaves
// out a last line that is not finished.
func (a *auditor) readArchive(ctx context.Context, archive storage.Archive) (err error) {
	file, err := archive.Open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	base, baseErr := archivefile.Base(file)
	size, sizeErr := file.Size()
	finished, finishedErr := archivefile.Finished(file, size)
	if err := cmp.Or(baseErr, sizeErr, finishedErr); err != nil {
		return err
	}
	if err := a.readSealed(ctx, archive, base); err != nil {
		return err
	}
	return a.readLast(ctx, io.NewSectionReader(file, 0, finished))
}

// readLast takes in the last lines, and compares all that was read with the checkpoints.
func (a *auditor) readLast(ctx context.Context, lines io.Reader) error {
	if err := a.read(ctx, lines); err != nil {
		return err
	}
	a.report.Head = a.Head().Chain.Digest()
	if a.Machine() == nil {
		return ErrEmpty
	}
	if a.kept.Sequence > a.Head().Sequence {
		return a.cover(a.kept)
	}
	if a.Trailer() == nil || a.pins.Consumer == nil {
		return nil
	}
	closing, err := a.openCheckpoint(a.Trailer())
	if err != nil {
		return err
	}
	return a.cover(closing)
}

// complete refuses an archive that ends inside a commit, or holds nothing.
func (a *auditor) complete() error {
	if due := a.Due(); len(due) > 0 {
		return &Fault{due[0].Sequence, rebuild.Misplaced,
			fmt.Sprintf("the archive ends where the evidence calls for a record of the kind %q", due[0].Kind)}
	}
	if a.report.Records == 0 {
		return ErrEmpty
	}
	return nil
}
