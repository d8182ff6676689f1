package spthy

import (
	"fmt"
	"maps"
	"slices"
)

// History is the actions of a finite trace, on which formulas are evaluated. Its zero value is the
// empty trace.
type History struct {
	steps int
	// actions holds each occurrence's arguments and then its time, by the action's name.
	actions map[string][][]*Term
}

// Append adds one step, with its actions, and returns its time.
func (h *History) Append(actions []Fact) *Term {
	if h.actions == nil {
		h.actions = map[string][][]*Term{}
	}
	h.steps++
	now := Atom(Time, fmt.Sprintf("%010d", h.steps)) // padded, so that names sort as times do
	for _, action := range actions {
		h.actions[action.Name] = append(h.actions[action.Name], append(slices.Clip(action.Args), now))
	}
	return now
}

// Satisfies reports whether f is true of the trace.
func (h *History) Satisfies(f *Formula) bool { return h.holds(f, Binding{}) }

// Meets reports whether a rule's condition is true of the trace, for the step with these values and this time.
func (h *History) Meets(condition *Formula, values Binding, now *Term) bool {
	all := Binding{Now: now}
	maps.Copy(all, values)
	return h.holds(condition, all)
}

// side returns the value of one side of a comparison.
func (f *Formula) side(i int, values Binding) *Term { return f.algebra.Normal(values.Term(f.terms[i])) }

func (h *History) holds(f *Formula, values Binding) bool {
	switch f.op {
	case opNot:
		return !h.holds(f.parts[0], values)
	case opEqual:
		return f.side(0, values).Equal(f.side(1, values))
	case opSubterm:
		return isProperSubterm(f.side(0, values), f.side(1, values))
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
			return h.matches(f.terms[:1], [][]*Term{{f.side(1, values)}}, conjuncts[i+1:], values)
		case !h.holds(f, values):
			return false
		}
	}
	return true
}

// matches reports whether the patterns match a candidate in a way under which the rest holds.
func (h *History) matches(patterns []*Term, candidates [][]*Term, rest []*Formula, values Binding) bool {
	then := func() bool { return h.all(rest, values) }
	return slices.ContainsFunc(candidates, func(candidate []*Term) bool { return values.Solve(patterns, candidate, then) })
}

// isProperSubterm counts a part of a union or a sum as a subterm of it, in any grouping.
func isProperSubterm(small, big *Term) bool {
	return !small.Equal(big) && big.has(func(t *Term) bool {
		if !t.isSum() {
			return t.Equal(small)
		}
		_, isPart := without(t.Args, small.operands(t.Name))
		return isPart
	})
}
