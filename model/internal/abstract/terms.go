package abstract

import (
	"fmt"
	"net/url"
	"reflect"
	"strings"
	"sync"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/model/internal/spthy"
	"github.com/tac/tac/spec"
)

// The constants that mean something to the theories.
const (
	Zero          = "0"             // the first visit or episode, and the autonomy that needs no trust
	None          = "none"          // the prior of the paper's controller, and an empty place in a ledger
	Clean         = "clean"         // a report on which the gate may execute
	Violation     = "violation"     // a report that is not compliant
	Shadow        = "shadow"        // the mode in which any decision is dispatched
	Transactional = "transactional" // a sink that commits an effect together with its identity
)

// Roles returns the constants that the theories have for a visit's roles.
func Roles() []string { return []string{"r1", "r2"} }

// name is the public name for a list of real values. Different lists get different names.
func name(values ...string) *spthy.Term {
	escaped := make([]string, len(values))
	for i, value := range values {
		escaped[i] = url.QueryEscape(value)
	}
	return spthy.Atom(spthy.Public, strings.Join(escaped, "/"))
}

func constant(text string) *spthy.Term { return spthy.Atom(spthy.Constant, text) }

// numeral is the term for the number of a visit or an episode.
func numeral[N int | int64](n N) *spthy.Term {
	term := constant(Zero)
	for ; n > 0; n-- {
		term = spthy.Apply("succ", term)
	}
	return term
}

// Count takes a numeral apart: it is succ, applied n times to base.
func Count(numeral *spthy.Term) (n int, base *spthy.Term) {
	for base = numeral; base.Is("succ"); base = base.Args[0] {
		n++
	}
	return n, base
}

func level(autonomy int) *spthy.Term {
	if autonomy == 0 {
		return constant(Zero)
	}
	return name(fmt.Sprint("level", autonomy))
}

// short keeps terms readable. 96 bits still tell the values of one run apart.
func short(digest wire.Digest) string { return string(digest[:min(len(digest), 24)]) }

// payload stands for the bytes that have the digest.
func payload(digest wire.Digest) *spthy.Term { return name("payload", short(digest)) }

func (k Key) secret() *spthy.Term {
	return spthy.Atom(spthy.Fresh, "key_"+short(wire.Sum([]byte(k.Hex))))
}

func (k Key) public() *spthy.Term { return spthy.Apply("pk", k.secret()) }

func verdict(seen wire.Observation) *spthy.Term {
	switch {
	case !seen.Compliant:
		return constant(Violation)
	case !seen.PropertyVeto && seen.RiskBelowThreshold:
		return constant(Clean)
	default:
		return name(fmt.Sprintf("veto_%t_safe_%t", seen.PropertyVeto, seen.RiskBelowThreshold))
	}
}

// texts binds the variables that stand for one text of a message each.
func texts(body wire.Body) spthy.Binding {
	values := spthy.Binding{}
	for variable, field := range Texts(body) {
		values[variable] = name(*field)
	}
	return values
}

var formats = sync.OnceValue(func() spec.Formats {
	formats, err := spec.Messages()
	if err != nil {
		panic(err) // the file is embedded, and package wire was generated from it
	}
	return formats
})

// Texts returns each text of a message that has a public variable to itself in spec/messages.yaml,
// by the name of that variable. A new field of this sort so needs no code here or in the player.
func Texts(body wire.Body) map[string]*string {
	symbols, shares := map[string]string{}, map[string]int{}
	for _, object := range formats().Objects {
		if object.Kind == string(body.Kind()) {
			for _, field := range object.Fields {
				symbols[field.Name] = field.Symbol
				shares[field.Symbol]++
			}
		}
	}
	fields := map[string]*string{}
	message := reflect.ValueOf(body).Elem()
	for i := range message.NumField() {
		key, _, _ := strings.Cut(message.Type().Field(i).Tag.Get("json"), ",")
		variable, public := strings.CutPrefix(symbols[key], "$")
		if !public || shares[symbols[key]] > 1 {
			continue
		}
		if text, ok := message.Field(i).Addr().Interface().(*string); ok {
			fields[variable] = text
		}
	}
	return fields
}
