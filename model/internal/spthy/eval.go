package spthy

import (
	"fmt"
	"slices"
)

// History is the actions of a finite trace, on which formulas are evaluated. Its zero value is the
// empty trace.
type History struct {
	steps int
	// actions holds each occurrence's arguments and then its time, by the action's name.
	actions map[string][][]*Term
}

// Append adds one step, with its actions.
func (h *History) Append(actions []Fact) {
	if h.actions == nil {
		h.actions = map[string][][]*Term{}
	}
	h.steps++
	now := Atom(Time, fmt.Sprintf("%010d", h.steps)) // padded, so that names sort as times do
	for _, action := range actions {
		h.actions[action.Name] = append(h.actions[action.Name], append(slices.Clip(action.Args), now))
	}
}

// Satisfies reports whether f is true of the trace.
func (h *History) Satisfies(f *Formula) bool { return h.holds(f, Binding{}) }

func (h *History) holds(f *Formula, values Binding) bool {
	switch f.op {
	case opNot:
		return !h.holds(f.parts[0], values)
	case opEqual:
		return values.Term(f.terms[0]).Equal(values.Term(f.terms[1]))
	case opLess:
		return values.Term(f.terms[0]).Name < values.Term(f.terms[1]).Name
	case opAction:
		return h.matches(f.terms, h.actions[f.action], nil, values)
	default:
		return h.all(f.parts, values)
	}
}

// all reports whether the conjuncts hold, for some values of the variables that they bind.
func (h *History) all(conjuncts []*Formula, values Binding) bool {
	for i, f := range conjuncts {
		switch {
		case f.binds && f.op == opAction:
			return h.matches(f.terms, h.actions[f.action], conjuncts[i+1:], values)
		case f.binds:
			return h.matches(f.terms[:1], [][]*Term{{values.Term(f.terms[1])}}, conjuncts[i+1:], values)
		case !h.holds(f, values):
			return false
		}
	}
	return true
}

// matches reports whether the patterns match a candidate in a way under which the rest holds.
func (h *History) matches(patterns []*Term, candidates [][]*Term, rest []*Formula, values Binding) bool {
	for _, candidate := range candidates {
		added, ok := values.Match(patterns, candidate)
		ok = ok && h.all(rest, values)
		values.Forget(added)
		if ok {
			return true
		}
	}
	return false
}
