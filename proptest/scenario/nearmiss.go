package scenario

import (
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strings"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// closeTexts lists a prefix, an extension and another case of a text. More adds the same at its other end, and a few others.
func closeTexts(text string, more bool) []string {
	last := len(text) - 1
	texts := []string{text[:last], text + "0", strings.ToUpper(text)}
	if more {
		texts = append(texts, text[1:], "x"+text, text+" ", text+"/x", text[:last]+string(text[last]^1), string(text[0]^1)+text[1:], "*")
	}
	return texts
}

// prefixes lists every start and every end of a text.
func prefixes(text string) (parts []string) {
	for cut := 1; cut < len(text); cut++ {
		parts = append(parts, text[:cut], text[cut:])
	}
	return parts
}

// closeDigests changes the first and the last digit.
func closeDigests(digest string) []string {
	other := func(digit byte) string { return map[bool]string{true: "1", false: "0"}[digit == '0'] }
	last := len(digest) - 1
	return []string{other(digest[0]) + digest[1:], digest[:last] + other(digest[last])}
}

// closeFractions lists one more and one less in the numerator, and the same value in other terms.
func closeFractions(text string) []string {
	f, _ := new(big.Rat).SetString(text)
	n, d := f.Num().Int64(), f.Denom().Int64()
	return []string{fmt.Sprint(n+1, "/", d), fmt.Sprint(n-1, "/", d), fmt.Sprint(2*n, "/", 2*d)}
}

// plain turns encoding/json's numbers into integers.
func plain(value any) any {
	if n, isNumber := value.(float64); isNumber {
		return int(n)
	}
	return value
}

// close lists the scalars that are next to one of the place's.
func (p place) close(own any, more bool) (values []any) {
	var texts []string
	switch s := p.scalar(); own := own.(type) {
	case bool:
		return []any{!own}
	case int:
		if s.Max <= 3 {
			return []any{0, 1, 2, 3}
		}
		return []any{own + 1, own - 1}
	case string:
		switch {
		case own == "" || strings.HasPrefix(own, keyOf): // The first is derived when the message is signed.
		case s.Enum != nil:
			texts = s.Enum
		case s.Base == "hex":
			texts = closeDigests(own)
		case strings.HasSuffix(p.Type, "fraction"):
			texts = closeFractions(own)
		default:
			texts = closeTexts(own, more)
		}
	}
	for _, text := range texts {
		values = append(values, text)
	}
	return values
}

// neighbours lists the values of the fields of the same kind that come just before and after the place. More lists all of that kind.
func (p place) neighbours(all []place, more bool) (values []any) {
	alike := slices.DeleteFunc(slices.Clone(all), func(q place) bool {
		return q.path != p.path && (!p.allows(plain(q.in[q.Name])) || q.in[q.Name] == nil || q.scalar().Base != p.scalar().Base)
	})
	at := slices.IndexFunc(alike, func(q place) bool { return q.path == p.path })
	for i, q := range alike {
		if more || i == at-1 || i == at+1 {
			values = append(values, plain(q.in[q.Name]))
		}
	}
	return values
}

// nearMisses lists the values that a careless comparison would take for the place's own: one more, one less, a prefix, an
// extension, another case, and the value of a neighbouring field. A list has each member changed so, or left out.
func (p place) nearMisses(all []place, more bool) []any {
	own := plain(p.in[p.Name])
	values := append(p.close(own, more), p.neighbours(all, more)...)
	if list, isList := own.([]any); isList {
		for i, member := range list {
			values = append(values, slices.Delete(slices.Clone(list), i, i+1))
			for _, value := range p.close(member, more) {
				values = append(values, slices.Replace(slices.Clone(list), i, i+1, value))
			}
		}
		reversed := slices.Clone(list)
		slices.Reverse(reversed)
		values = append(values, reversed, append(slices.Clone(list), other))
	}
	return distinct(own, values)
}

// distinct leaves out own, and each value that has come before.
func distinct(own any, values []any) (others []any) {
	for _, value := range values {
		same := func(seen any) bool { return reflect.DeepEqual(seen, value) }
		if !same(own) && !slices.ContainsFunc(others, same) {
			others = append(others, value)
		}
	}
	return others
}

// otherNames gives a text of a wide scenario each other name, and each part of its own. It gives a list all of those
// at once, in place of its members.
func (s Scenario) otherNames(p place) []any {
	var names []any
	add := func(texts ...[]string) {
		for _, text := range slices.Concat(texts...) {
			names = append(names, text)
		}
	}
	switch own := p.in[p.Name].(type) {
	case string:
		if s.Wide && p.scalar().Base == "string" {
			add(s.names(), prefixes(own))
		}
	case []any:
		if first, isText := own[0].(string); isText && p.Max == 0 {
			add(s.names(), closeTexts(first, true), prefixes(first))
			return []any{slices.DeleteFunc(names, func(name any) bool { return slices.Contains(own, name) })}
		}
	}
	return names
}

// missed gives a step each near miss of one of its places.
func (s Scenario) missed(step Step, p place, all []place, more bool) (steps []Step) {
	values := p.nearMisses(all, more)
	if more || p.in[p.Name] == nil {
		values = append(values, p.alternatives(nil)...)
	}
	if more {
		values = append(values, s.otherNames(p)...)
	}
	if p.Type == "public_key" { // The second keys, which may have been granted to another kind of holder.
		values = append(values, keyOf+keyID(s.Roles[0], 1), keyOf+keyID(target.Observer, 1), keyOf+keyID(approver, 1))
	}
	for _, value := range distinct(plain(p.in[p.Name]), values) {
		// A command has no format to break, but its caller may name any visit.
		if _, isNumber := value.(int); p.allows(value) || more && isNumber && !step.Do.isMessage() {
			steps = append(steps, step.with(Fields{p.path: value}))
		}
	}
	return steps
}

// with returns a step that sets these fields too.
func (s Step) with(fields Fields) Step {
	set := Fields{}
	maps.Copy(set, s.Set)
	maps.Copy(set, fields)
	s.Set = set
	return s
}

// swaps has each two fields of one kind trade their values, so that the right value is there, and in the wrong field. One
// of the two must be in the same object as the other, or in one above it.
func swaps(step Step, all []place) (steps []Step) {
	within := func(inner, outer place) bool {
		return strings.HasPrefix(inner.path, strings.TrimSuffix(outer.path, outer.Name))
	}
	for i, p := range all {
		for _, q := range all[:i] {
			a, b := plain(p.in[p.Name]), plain(q.in[q.Name])
			if (within(p, q) || within(q, p)) && a != nil && b != nil && !reflect.DeepEqual(a, b) && p.allows(b) && q.allows(a) &&
				p.scalar().Base == q.scalar().Base {
				steps = append(steps, step.with(Fields{p.path: b, q.path: a}))
			}
		}
	}
	return steps
}

func (a Action) isMessage() bool { return slices.Contains(signed, a) }

// nearMisses gives a step each near miss of each field that varies says yes to, and each named fault.
func (s Scenario) nearMisses(step Step, p provisioned, varies func(path string) bool, more bool) (steps []Step) {
	if step.Do == Close {
		for _, name := range slices.Concat(closeTexts(s.episode(step.Episode), more), prefixes(s.episode(step.Episode))) {
			steps = append(steps, Step{Do: Close, Set: Fields{"episode": name}})
		}
		return steps
	}
	d := s.spoiled(step, p)
	all := places(d.kind, d.body)
	for _, place := range all {
		if varies(place.path) {
			steps = append(steps, s.missed(step, place, all, more)...)
		}
	}
	if more {
		steps = append(steps, swaps(step, slices.DeleteFunc(all, func(p place) bool { return !varies(p.path) }))...)
	}
	if varied := step; more && slices.Contains([]Action{Request, Receipt, Dispatch}, step.Do) {
		for _, varied.Payload = range closeTexts(string(d.payload), false) {
			steps = append(steps, varied)
		}
	}
	if opposite := step; !step.Do.isMessage() {
		opposite.Failed, opposite.Transactional = step.Do != Dispatch && !step.Failed, step.Do == Dispatch && !step.Transactional
		steps = append(steps, opposite)
	}
	if step.Do == Dispatch {
		for _, step.SinkName = range slices.Concat(closeTexts(sinkName(step), more), prefixes(sinkName(step))) {
			steps = append(steps, step)
		}
	}
	for _, f := range faults {
		if step.Do.isMessage() && slices.Contains(f.of, step.Do) && f.truth != tooLarge {
			step.Fault = f.name
			steps = append(steps, step)
		}
	}
	return steps
}

// isDigest reports whether a text is a digest as messages spell it.
func isDigest(text string) bool {
	return len(text) == len(wire.Sum(nil)) && strings.Trim(text, "0123456789abcdef") == ""
}
