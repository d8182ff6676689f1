package codec

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"unicode"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/spec"
)

var formats = sync.OnceValues(spec.Messages)

// kinds holds a twin for each signed message and log event, in the order of the specification.
type kinds []twin

func (all kinds) draw(kind string) drawing {
	for _, t := range all {
		if t.Kind == kind {
			return t.draw()
		}
	}
	panic("spec/messages.yaml has no kind " + kind)
}

// fromSpec lists cases that are made from spec/messages.yaml. If that cannot be read, its one case says so.
func fromSpec(list func(kinds) []check.Case) []check.Case {
	f, err := formats()
	if err != nil {
		return []check.Case{pure("spec/messages.yaml", func() error { return err })}
	}
	var all kinds
	for _, object := range f.Objects {
		if object.Kind != "" {
			all = append(all, twin{object, f})
		}
	}
	return list(all)
}

// pure makes a case that needs no folder.
func pure(name string, run func() error) check.Case {
	return check.Case{Name: name, Run: func(context.Context, string) error { return run() }}
}

// Bodies lists a case for each field of each kind, and those for JSON's syntax and the rules that relate fields.
func Bodies() []check.Case {
	return fromSpec(func(all kinds) []check.Case {
		var cases []check.Case
		for _, t := range all {
			d := t.draw()
			d.visit(spec.Field{Type: t.Name}, "", func(field spec.Field, place string) {
				cases = append(cases, pure(t.Kind+place, func() error { return holdAll(d.variants(field, place)) }))
			})
		}
		return append(append(cases, relations(all)...), syntax(all)...)
	})
}

func holdAll(drawings []drawing) error {
	for _, d := range drawings {
		if err := d.hold(d.String()); err != nil {
			return err
		}
	}
	return nil
}

// hold demands the twin's verdict on text, both from Decode and from the strict reading of a record.
func (t twin) hold(text string) error {
	if err := t.compare(text); err != nil {
		return fmt.Errorf("%w, in %.2000q", err, text)
	}
	return nil
}

func (t twin) compare(text string) error {
	canonical, found := t.read(text)
	body, decodeErr := wire.Decode(wire.Kind(t.Kind), []byte(text))
	_, parseErr := t.parse(text)
	switch {
	case found != nil:
		return errors.Join(found.isNamedBy(decodeErr), found.isNamedBy(parseErr))
	case decodeErr != nil:
		return check.Violated("a valid body is refused: %v", decodeErr)
	case text != canonical:
		if err := rejected(parseErr, wire.Malformed, "not canonical"); err != nil {
			return err
		}
	}
	message, err := t.parse(canonical)
	if err != nil {
		return check.Violated("the canonical form is refused: %v", err)
	}
	// The tags of the Go types show whether each value went into the field of its own name.
	tagged, err := json.Marshal(body)
	if err != nil {
		return err
	}
	fields, _ := t.read(string(tagged))
	return errors.Join(
		same("the kind", string(body.Kind()), t.Kind),
		same("the Go value", fields, canonical),
		same("the encoding", string(wire.Encode(body)), canonical),
		same("the parsed body", string(wire.Encode(message.Body)), canonical),
		same("the signed body", string(message.Canonical()), canonical),
	)
}

// frame is the envelope of a message, or the data of an event, which has no signature.
func (t twin) frame(body string, signature []byte) string {
	if t.Prefix == "" {
		return fmt.Sprintf(`{"%s":%s}`, t.Kind, body)
	}
	return fmt.Sprintf(`{"%s":%s,"signature":"%x"}`, t.Kind, body, signature)
}

func (t twin) parse(body string) (*wire.Message, error) {
	return wire.Record{Data: []byte(t.frame(body, []byte{0}))}.Parse()
}

func (f *fault) isNamedBy(err error) error {
	if err := rejected(err, wire.Malformed, f.cause); err != nil {
		return err
	}
	if f.path != "" && !strings.HasPrefix(err.Error(), "malformed: "+f.path+": ") {
		return check.Violated("the fault is at %s, and the error is: %v", f.path, err)
	}
	return nil
}

// rejected demands a rejection for the given reason, whose detail is one short line that mentions cause.
func rejected(err error, reason wire.Reason, cause string) error {
	rejection, ok := errors.AsType[*wire.Rejection](err)
	if !ok || rejection.Reason != reason || !strings.Contains(rejection.Detail, cause) {
		return check.Violated("want %s because of %q, got: %v", reason, cause, err)
	}
	if detail := rejection.Detail; detail == "" || len(detail) > 1000 || strings.ContainsFunc(detail, unicode.IsControl) {
		return check.Violated("the detail is not one short line: %.1100q", detail)
	}
	return nil
}

func same[T comparable](what string, got, want T) error {
	if got != want {
		return check.Violated("%s is %.2000s, want %.2000s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
	return nil
}
