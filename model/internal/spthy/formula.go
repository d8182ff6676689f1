package spthy

import (
	"fmt"
	"maps"
	"slices"
)

type connective uint8

const (
	opAnd connective = iota // of any number of parts, so also T
	opNot
	opExists
	opAction
	opEqual
	opLess
)

// Formula is a trace property, rewritten to conjunction, negation and guarded existence.
type Formula struct {
	op connective
	// parts of an opExists are its conjuncts, each after those that bind its variables.
	parts []*Formula
	// terms are the two sides of opEqual and opLess, or an action's arguments and then its time.
	terms  []*Term
	action string
	// binds marks a conjunct of an opExists that is matched, and so gives variables their values.
	binds bool
}

func not(f *Formula) *Formula {
	if f.op == opNot {
		return f.parts[0]
	}
	return &Formula{op: opNot, parts: []*Formula{f}}
}

func and(parts ...*Formula) *Formula {
	f := &Formula{op: opAnd}
	for _, part := range parts {
		if part.op == opAnd {
			f.parts = append(f.parts, part.parts...)
		} else {
			f.parts = append(f.parts, part)
		}
	}
	return f
}

func implies(a, b *Formula) *Formula { return not(and(a, not(b))) }

// formula reads a formula. From loose to tight the connectives are <=>, ==>, |, & and not, and a
// quantifier reaches as far to the right as it can.
func (p *parser) formula() *Formula {
	f := p.implication()
	if p.accept("<=>") {
		other := p.implication()
		return and(implies(f, other), implies(other, f))
	}
	return f
}

func (p *parser) implication() *Formula {
	f := p.conjunction()
	for p.accept("|") {
		f = implies(not(f), p.conjunction())
	}
	if p.accept("==>") {
		return implies(f, p.implication())
	}
	return f
}

func (p *parser) conjunction() *Formula {
	f := p.operand()
	for p.accept("&") {
		f = and(f, p.operand())
	}
	return f
}

func (p *parser) operand() *Formula {
	_, isFunction := p.arities[p.peek()]
	switch {
	case p.accept("not"):
		return not(p.operand())
	case p.accept("All"):
		return not(p.quantified(not))
	case p.accept("Ex"):
		return p.quantified(func(body *Formula) *Formula { return body })
	case p.accept("("):
		f := p.formula()
		p.expect(")")
		return f
	case p.peekAt(0).isWord() && p.peekAt(1).text == "(" && !isFunction:
		return p.actionAtom()
	case p.accept("T"):
		return and()
	case p.accept("F"):
		return not(and())
	}
	left := p.term()
	if p.accept("<") {
		return &Formula{op: opLess, terms: []*Term{p.time(left), p.time(p.term())}}
	}
	p.expect("=")
	return &Formula{op: opEqual, terms: []*Term{left, p.term()}}
}

func (p *parser) actionAtom() *Formula {
	if name := p.peek(); slices.Contains([]string{"K", "KU", "KD", "last"}, name) {
		p.refuse(name + "()")
	}
	fact := p.fact()
	if !p.accept("@") {
		p.refuse("the predicate " + fact.Name)
	}
	if slices.ContainsFunc(fact.Args, (*Term).Reducible) {
		p.refuse("verify, fst or snd in a formula's action")
	}
	return &Formula{op: opAction, action: fact.Name, terms: append(fact.Args, p.time(p.term()))}
}

func (p *parser) time(t *Term) *Term {
	if t.Kind != Time {
		p.refuse("a message in place of a time point")
	}
	return t
}

// resolve returns the quantified variable that a name in a formula stands for.
func (p *parser) resolve(variable *Term) *Term {
	if p.scope == nil {
		return variable
	}
	for _, text := range []string{variable.text, "#" + variable.text} {
		if bound, ok := p.scope[text]; ok {
			return bound
		}
	}
	p.failf("no quantifier binds %s", variable)
	return variable
}

// quantified reads `variables. body`, and returns: for some values of them, wrap(body).
func (p *parser) quantified(wrap func(*Formula) *Formula) *Formula {
	outer := p.scope
	p.scope = maps.Clone(outer)
	unbound := map[string]*Term{}
	for p.err == nil && !p.accept(".") {
		variable := p.variable()
		p.renamed++
		unique := Atom(variable.Kind, fmt.Sprintf("%s/%d", variable.Name, p.renamed))
		p.scope[variable.text], unbound[unique.Name] = unique, variable
	}
	conjuncts := and(wrap(p.formula())).parts
	p.scope = outer

	f := &Formula{op: opExists}
	for len(conjuncts) > 0 && p.err == nil {
		// Tests go first, since each prunes the search.
		next := slices.IndexFunc(conjuncts, func(c *Formula) bool { return !c.mentions(unbound) })
		if next < 0 {
			next = slices.IndexFunc(conjuncts, func(c *Formula) bool { return c.asGuard(unbound) != nil })
			if next < 0 {
				p.refuse("a quantifier whose variables no action guards")
				break
			}
			conjuncts[next] = conjuncts[next].asGuard(unbound)
			for _, term := range conjuncts[next].terms {
				term.Walk(func(t *Term) { delete(unbound, t.Name) })
			}
		}
		f.parts = append(f.parts, conjuncts[next])
		conjuncts = slices.Delete(conjuncts, next, next+1)
	}
	return f
}

// asGuard returns f as a conjunct that binds variables, with the pattern of an equation on the
// left, or nil if it cannot be one.
func (f *Formula) asGuard(unbound map[string]*Term) *Formula {
	guard := *f
	guard.binds = true
	if f.op == opAction {
		return &guard
	}
	if f.op != opEqual {
		return nil
	}
	if mentions(f.terms[1], unbound) {
		guard.terms = []*Term{f.terms[1], f.terms[0]}
	}
	if mentions(guard.terms[1], unbound) || guard.terms[0].Reducible() {
		return nil
	}
	return &guard
}

func (f *Formula) mentions(variables map[string]*Term) bool {
	return slices.ContainsFunc(f.terms, func(t *Term) bool { return mentions(t, variables) }) ||
		slices.ContainsFunc(f.parts, func(part *Formula) bool { return part.mentions(variables) })
}

func mentions(term *Term, variables map[string]*Term) bool {
	found := false
	term.Walk(func(t *Term) { found = found || t.isVariable() && variables[t.Name] != nil })
	return found
}

// SurvivesRemoval reports whether f stays true of a trace from which steps are taken out, as it does if it
// only forbids patterns of actions.
func (f *Formula) SurvivesRemoval() bool { return f.op == opNot && f.parts[0].isPattern() }

// isPattern reports whether f stays true when steps are added.
func (f *Formula) isPattern() bool {
	if f.op == opNot {
		return f.parts[0].isComparison()
	}
	return !slices.ContainsFunc(f.parts, func(part *Formula) bool { return !part.isPattern() })
}

func (f *Formula) isComparison() bool {
	return f.op != opAction && !slices.ContainsFunc(f.parts, func(part *Formula) bool { return !part.isComparison() })
}
