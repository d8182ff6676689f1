package player

import (
	"bytes"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/model/internal/spthy"
	"github.com/tac/tac/spec"
)

// In a mutant whose signatures leave a field out, the attacker takes a true signature and sends it with another value
// in that field. The player does the same with each real field that the theory's field stands for. The store must refuse
// the signature, and then take the same message with a signature of its own, which shows that nothing else was wrong.

// Spliced is the code for a store that did not refuse a signature on another message.
const Spliced = "spliced"

// unsigned is a field of one kind of message.
type unsigned struct{ prefix, symbol string }

// WithoutSignatureOn returns the script for an attack on a mutant in which a rule does not sign a field. The field
// is given as that rule writes it, with the let names spelt out.
func (s Script) WithoutSignatureOn(rule *spthy.Rule, field string) Script {
	s.unsigned.symbol = field
	for name, value := range rule.Lets {
		if value.String() == field {
			s.unsigned.symbol = name
		} else if isSignedTuple(value) {
			s.unsigned.prefix = value.Items()[0].Name
		}
	}
	s.Moves = slices.Clone(s.Moves)
	for i, move := range s.Moves {
		if sig := move.Did["sig"]; sig != nil && sig.Is("sign") {
			s.Moves[i].Signer = sig.Args[1]
		}
	}
	return s
}

// splice sends a message under the signature of each other that differs from it in the unsigned field alone.
func (p *player) splice(ctx context.Context, s *store, key *wire.PrivateKey, envelope, payload []byte) error {
	message, err := wire.Parse(envelope)
	if err != nil {
		return err
	}
	formats, err := spec.Messages()
	if err != nil {
		return err
	}
	kind := message.Body.Kind()
	for n := 0; ; n++ {
		other, err := wire.Decode(kind, message.Canonical())
		if err != nil {
			return err
		}
		fields := fieldsOf(formats, reflect.ValueOf(other).Elem(), p.unsigned.symbol)
		if n == len(fields) {
			return nil
		}
		fields[n].alter()
		signature := signatureOn(key, other, message.Canonical())
		if signature == nil {
			continue
		}
		answer, err := s.Submit(ctx, wire.Frame(nil, kind, message.Canonical(), signature), payload)
		if err != nil {
			return err
		}
		if answer.Reason != wire.BadSignature {
			return &Stop{Code: Spliced, Detail: fmt.Sprintf("a signature on another %s is answered with %s %s", fields[n].name, answer.Outcome, answer.Reason)}
		}
		if !slices.Contains(p.refused, fields[n].name) {
			p.refused = append(p.refused, fields[n].name)
		}
	}
}

// signatureOn signs a message as its real sender does. It returns nil if no sender would sign it, or if it is the
// message that is sent.
func signatureOn(key *wire.PrivateKey, body wire.Body, sent []byte) []byte {
	switch body := body.(type) { // The sender derives an event's id from its slot.
	case *wire.Request:
		body.EventID = ""
	case *wire.Receipt:
		body.EventID = ""
	}
	envelope, invalid := wire.Sign(key, body.(wire.Signable))
	if invalid != nil {
		return nil
	}
	signed, invalid := wire.Parse(envelope)
	if invalid != nil || bytes.Equal(signed.Canonical(), sent) {
		return nil
	}
	return signed.Signature
}

// realField is a field of a real message, with a way to give it another value.
type realField struct {
	name  string
	alter func()
}

// fieldsOf finds the fields of a message or part that have a symbol in spec/messages.yaml.
func fieldsOf(formats spec.Formats, object reflect.Value, symbol string) (fields []realField) {
	format := formats.Objects[slices.IndexFunc(formats.Objects, func(o spec.Object) bool { return o.Name == object.Type().Name() })]
	for i := range object.NumField() {
		name, _, _ := strings.Cut(object.Type().Field(i).Tag.Get("json"), ",")
		at := slices.IndexFunc(format.Fields, func(f spec.Field) bool { return f.Name == name })
		switch value := object.Field(i); {
		case at < 0:
		case strings.TrimPrefix(format.Fields[at].Symbol, "$") == symbol:
			fields = append(fields, realField{name, func() { alter(value) }})
		case format.Fields[at].Symbol != "+":
		case value.Kind() == reflect.Struct:
			fields = append(fields, fieldsOf(formats, value, symbol)...)
		case value.Type().Elem().Kind() == reflect.Map:
			fields = append(fields, proposalFields(formats, object.Addr().Interface().(*wire.Plan), symbol)...)
		case value.Len() > 0:
			fields = append(fields, fieldsOf(formats, value.Index(value.Len()-1), symbol)...)
		}
	}
	return fields
}

// proposalFields finds the fields of a plan's first proposal. Its visit and role are its place in the plan.
func proposalFields(formats spec.Formats, plan *wire.Plan, symbol string) []realField {
	visit, first, second := plan.Visits[0], plan.Roles[0], plan.Roles[1]
	switch symbol {
	case "visit":
		return []realField{{"visits", func() { plan.Visits = slices.Insert(plan.Visits, 0, visit) }}}
	case "role":
		return []realField{{"visits", func() { visit[first], visit[second] = visit[second], visit[first] }}}
	}
	proposal := visit[first]
	fields := fieldsOf(formats, reflect.ValueOf(&proposal).Elem(), symbol)
	for i, field := range fields {
		fields[i].alter = func() {
			field.alter()
			visit[first] = proposal
		}
	}
	return fields
}

// alter gives a field another value of its type.
func alter(value reflect.Value) {
	switch field := value.Addr().Interface().(type) {
	case *wire.Verdict:
		*field = map[wire.Verdict]wire.Verdict{wire.Approve: wire.Deny, wire.Deny: wire.Approve}[*field]
	case *wire.Controller:
		field.Window = new(1)
	case *string, *wire.Digest, *wire.Algorithm:
		text := value.String() // The last character is replaced, so that a digest or a key stays one.
		value.SetString(text[:max(len(text)-1, 0)] + map[bool]string{true: "1", false: "0"}[strings.HasSuffix(text, "0")])
	case *bool:
		*field = !*field
	case **bool:
		*field = map[bool]*bool{true: new(true)}[*field == nil]
	case *int, *int64:
		value.SetInt(value.Int() + map[bool]int64{true: 1, false: -1}[value.Int() <= 1])
	case **int:
		alter(value.Elem())
	case *[]string:
		alter(value.Index(0))
	}
}
