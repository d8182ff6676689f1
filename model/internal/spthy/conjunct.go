package spthy

import (
	"fmt"
	"slices"
)

// dropRestriction takes out a restriction, and then each of its conjuncts by itself.
func (d *deriver) dropRestriction(restriction Heading) {
	name := "restriction " + restriction.Name
	for i, conjunct := range conjuncts(restriction.formula[1:len(restriction.formula)-1], false) {
		d.add(conjunct[0], Change{Name: fmt.Sprintf("%s: conjunct %d => dropped", name, i+1), Operator: DropConjunct,
			Subject: restriction.Name, Before: spell(conjunct), edits: replace(conjunct, "T")})
	}
	d.add(restriction.tokens[0], Change{Name: name + " => dropped", Operator: DropRestriction, Subject: restriction.Name,
		Before: name, edits: replace(restriction.tokens, "")})
}

// conjuncts lists the parts of a formula without which it demands less. Right under Ex it leaves the actions and
// equations alone, since they give the variables their values.
func conjuncts(formula []token, underEx bool) (found [][]token) {
	for level, spellings := range connectives {
		at := outermost(formula, spellings)
		switch {
		case at < 0:
			continue
		case spellings[0] == "==>":
			return conjuncts(formula[at+1:], false)
		case spellings[0] == "|":
			return append(conjuncts(formula[:at], false), conjuncts(formula[at+1:], false)...)
		case level == 0:
			return nil
		}
		for ; len(formula) > 0; formula = formula[min(at+1, len(formula)):] {
			if at = outermost(formula, spellings); at < 0 {
				at = len(formula)
			}
			if part := formula[:at]; len(part) > 0 && (!underEx || !mayGuard(part)) {
				found = append(found, part)
			}
			found = append(found, conjuncts(formula[:at], underEx)...)
		}
		return found
	}
	if inner := unbracketed(formula); len(inner) < len(formula) {
		return conjuncts(inner, underEx)
	}
	if first := textAt(formula, 0); isQuantifier(first) {
		return conjuncts(formula[max(indexOf(formula, "."), 0)+1:], first == "Ex" || first == "∃")
	}
	return nil
}

func unbracketed(formula []token) []token {
	if size, _ := measureArguments(formula); textAt(formula, 0) == "(" && size == len(formula) && size > 1 {
		return unbracketed(formula[1 : size-1])
	}
	return formula
}

func mayGuard(conjunct []token) bool {
	conjunct = unbracketed(conjunct)
	first := textAt(conjunct, 0)
	return !isQuantifier(first) && first != "not" && first != "¬" && outermost(conjunct, slices.Concat(connectives[:3]...)) < 0 &&
		(indexOf(conjunct, "@") >= 0 || indexOf(conjunct, "=") >= 0)
}
