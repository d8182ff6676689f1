package rebuild

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/archivefile"
)

// The methods in this file are for a log that is put together from damaged or unfinished copies.

// Take takes in the next record.
func (r *Rebuilder) Take(record wire.Record) error { return r.take(r.lineOf(record)) }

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

// Redo does at the end of the log what a record from elsewhere says was done. It says what was refused and why, unless
// the log now has the same message or closure, or an intent for the same slot.
func (r *Rebuilder) Redo(record wire.Record) (refusal string, err error) {
	l := r.lineOf(record)
	if l.message == nil {
		return "which cannot be read", nil
	}
	outcome, err := r.apply(l)
	if err != nil {
		return "", err
	}
	cause, ok := errors.AsType[*machine.Refusal](outcome.refusal)
	dispatched := ok && (cause.Code == machine.Duplicate || cause.Code == machine.Indeterminate) || errors.Is(outcome.refusal, machine.ErrSettled)
	if outcome.refusal != nil && !dispatched && !outcome.answer.Held() {
		return describe(l.message.Body) + ": " + outcome.refusal.Error(), nil //nolint:nilerr // a refusal is an answer
	}
	return "", r.emit(record.Time)
}

// Foreclose gives each slot of these episodes that could be claimed an intent to that sink, and closes those episodes
// that could still take a message.
func (r *Rebuilder) Foreclose(episodes []string, sink string, time int64) error {
	for _, name := range episodes {
		view, err := r.machine.View(name)
		if err != nil {
			return err
		}
		for _, t := range view.Transitions {
			// View has loaded the episode, so an error here only says that the slot cannot be claimed.
			_ = r.machine.Reintend(&wire.Intent{Episode: name, Visit: t.Visit, Role: t.Role, Sink: sink})
		}
		if view.Frontier < view.Visits {
			if err := r.machine.Close(name); err != nil {
				return err
			}
		}
		if err := r.emit(time); err != nil {
			return err
		}
	}
	return nil
}

// emit passes what the machine has emitted, with that time.
func (r *Rebuilder) emit(time int64) error {
	r.due = r.machine.Drain()
	for i := range r.due {
		r.due[i].Time = time
	}
	return r.Finish()
}

func describe(body wire.Body) string {
	if slotted, ok := body.(interface{ Slot() wire.Slot }); ok {
		return fmt.Sprintf("the %s of %q", body.Kind(), slotted.Slot())
	}
	return "the " + string(body.Kind())
}
