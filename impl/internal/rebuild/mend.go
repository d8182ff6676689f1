package rebuild

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/tac/tac/impl/internal/archivefile"
	"github.com/tac/tac/impl/wire"
)

// The methods in this file are for a log that is put together from damaged or unfinished copies.

// Take takes in a record from another copy of the log, unless the rebuilder is past its number.
func (r *Rebuilder) Take(record wire.Record) error {
	if record.Sequence <= r.head.Sequence {
		return nil
	}
	r.trailer, r.pieces = nil, nil
	return r.take(r.lineOf(record))
}

func (r *Rebuilder) lineOf(record wire.Record) *line {
	l := &line{text: bytes.TrimSpace(archivefile.AppendLine(nil, record))}
	l.prepare(r.machine)
	return l
}

// Finish passes the entries that are still due, as if they had been read. Each sees them without a body.
func (r *Rebuilder) Finish() error {
	for len(r.due) > 0 {
		if err := r.pass(nil); err != nil {
			return err
		}
	}
	return r.failure
}

// Redo does at the end of the log what a record from elsewhere says was done. If that is not allowed, it says what
// was refused and why.
func (r *Rebuilder) Redo(record wire.Record) (refusal string, err error) {
	l := r.lineOf(record)
	if l.message == nil {
		return "which cannot be read", nil
	}
	err = r.perform(l)
	if fault, refused := errors.AsType[*Fault](err); refused {
		return describe(l.message.Body) + ": " + fault.Detail, nil
	} else if err != nil {
		return "", err
	}
	for i := range r.due {
		r.due[i].Time = record.Time
	}
	return "", r.Finish()
}

func describe(body wire.Body) string {
	if slotted, ok := body.(interface{ Slot() wire.Slot }); ok {
		return fmt.Sprintf("the %s of %q", body.Kind(), slotted.Slot())
	}
	return "the " + string(body.Kind())
}
