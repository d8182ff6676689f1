package spthy

import "slices"

// UsesLast reports whether the formula has a last() atom.
func (h Heading) UsesLast() bool {
	for i, t := range h.formula {
		if t.text == "last" && textAt(h.formula, i+1) == "(" {
			return true
		}
	}
	return false
}

// Ignored reports whether Tamarin would never apply the formula as a restriction. It keeps one that demands no
// action's existence among its lemmas, and applies only those conjuncts of it that start with All.
func (h Heading) Ignored() bool {
	if len(h.formula) < 3 {
		return false
	}
	s := shapeOf(h.formula[1:len(h.formula)-1], true)
	return s.unapplied && !s.existential
}

// shape describes a formula once its negations are pushed inward.
type shape struct{ existential, unapplied bool }

// connectives holds each one's spellings, from loose to tight.
var connectives = [][]string{{"<=>", "⇔"}, {"==>", "⇒"}, {"|", "∨"}, {"&", "∧"}}

func isQuantifier(text string) bool {
	return slices.Contains([]string{"All", "∀", "Ex", "∃"}, text)
}

// shapeOf takes a formula as it stands if positive, and otherwise its negation.
func shapeOf(formula []token, positive bool) shape {
	for level, spellings := range connectives {
		at := outermost(formula, spellings)
		if at < 0 {
			continue
		}
		left, right := formula[:at], formula[at+1:]
		if level == 0 {
			both := shapeOf(left, true).join(shapeOf(left, false)).join(shapeOf(right, true)).join(shapeOf(right, false))
			return shape{both.existential, true}
		}
		s := shapeOf(left, positive != (level == 1)).join(shapeOf(right, positive))
		s.unapplied = s.unapplied || positive != (level == 3) // a disjunction
		return s
	}
	switch first := textAt(formula, 0); {
	case first == "not" || first == "¬":
		return shapeOf(formula[1:], !positive)
	case isQuantifier(first):
		body := shapeOf(formula[max(indexOf(formula, "."), 0)+1:], positive)
		return shape{existential: body.existential || positive == (first == "Ex" || first == "∃")}
	case len(unbracketed(formula)) < len(formula):
		return shapeOf(unbracketed(formula), positive)
	case len(formula) == 1: // T or F
		return shape{unapplied: positive == (first == "F" || first == "⊥")}
	}
	return shape{}
}

func (s shape) join(other shape) shape {
	return shape{s.existential || other.existential, s.unapplied || other.unapplied}
}

// outermost finds a connective that no bracket encloses and no quantifier reaches, or returns -1.
func outermost(formula []token, spellings []string) int {
	depth := 0
	for i, t := range formula {
		switch {
		case t.text == "(":
			depth++
		case t.text == ")":
			depth--
		case depth > 0:
		case isQuantifier(t.text):
			return -1
		case slices.Contains(spellings, t.text):
			return i
		}
	}
	return -1
}
