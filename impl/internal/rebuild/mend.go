package rebuild

import (
	"bytes"
	"errors"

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
	return nil
}

// Redo does at the end of the log what a record from elsewhere says was done, and reports whether that was allowed.
func (r *Rebuilder) Redo(record wire.Record) (bool, error) {
	l := r.lineOf(record)
	if l.message == nil {
		return false, nil
	}
	err := r.perform(l)
	if _, refused := errors.AsType[*Fault](err); refused {
		return false, nil
	} else if err != nil {
		return false, err
	}
	for i := range r.due {
		r.due[i].Time = record.Time
	}
	return true, r.Finish()
}
