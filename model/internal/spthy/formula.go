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
	opSubterm
)

// Formula is a trace property, rewritten to conjunction, negation and guarded existence.
type Formula struct {
	op connective
	// parts of an opExists are its conjuncts, each after those that bind its variables.
	parts []*Formula
	// terms are the two sides of a comparison, or an action's arguments and then its time.
	terms  []*Term
	action string
	// binds marks a conjunct of an opExists that is matched, and so gives variables their values.
	binds bool
	// algebra has the equations under which the two sides are compared.
	algebra *Algebra
}

// predicate is a named formula, which is read anew wherever it is used.
type predicate struct {
	parameters []*Term
	body       []token
}

// renamedMark is in the name of every quantified variable, and of no other.
const renamedMark = "/"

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
	if p.accept("<=>") || p.accept("⇔") {
		other := p.implication()
		return and(implies(f, other), implies(other, f))
	}
	return f
}

func (p *parser) implication() *Formula {
	f := p.conjunction()
	for p.accept("|") || p.accept("∨") {
		f = implies(not(f), p.conjunction())
	}
	if p.accept("==>") || p.accept("⇒") {
		return implies(f, p.implication())
	}
	return f
}

func (p *parser) conjunction() *Formula {
	f := p.operand()
	for p.accept("&") || p.accept("∧") {
		f = and(f, p.operand())
	}
	return f
}

func (p *parser) operand() *Formula {
	_, isFunction := p.arity(p.peek())
	switch {
	case p.accept("not") || p.accept("¬"):
		return not(p.operand())
	case p.peek() == "All" || p.peek() == "∀":
		return not(p.quantified(not))
	case p.peek() == "Ex" || p.peek() == "∃":
		return p.quantified(func(body *Formula) *Formula { return body })
	case p.peek() == "(" && !p.startsTerm():
		p.at++
		defer p.expect(")")
		return p.formula()
	case p.peek() == "!" || p.peekAt(0).isWord() && p.peekAt(1).text == "(" && p.peekAt(3).text+p.peekAt(2).text != ")<" && !isFunction:
		return p.factAtom()
	case p.accept("T") || p.accept("⊤"):
		return and()
	case p.accept("F") || p.accept("⊥"):
		return not(and())
	}
	return p.comparison()
}

// startsTerm tells a term in brackets from a formula in brackets.
func (p *parser) startsTerm() bool {
	trial := *p
	trial.term()
	return trial.err == nil && slices.Contains([]string{"=", "<", "⊏", "("}, trial.peek())
}

func (p *parser) comparison() *Formula {
	start := p.at
	left := p.term()
	switch {
	case p.accept("⊏") || p.acceptAll("<", "<"):
		p.theory.Inexact = true
		return p.compare(opSubterm, left, p.term())
	case p.acceptAll("(", "<", ")"):
		return p.smaller(left, p.term())
	case p.accept("<"):
		p.at = start
		before := p.time()
		p.expect("<")
		return p.compare(opLess, before, p.time())
	}
	p.expect("=")
	if left.Kind == Time {
		return p.compare(opEqual, left, p.time())
	}
	return p.compare(opEqual, left, p.term())
}

func (p *parser) compare(op connective, left, right *Term) *Formula {
	return &Formula{op: op, terms: []*Term{left, right}, algebra: &p.theory.Algebra}
}

// smaller says that one multiset is a proper part of another.
func (p *parser) smaller(part, whole *Term) *Formula {
	if p.theory.Reducible(part) {
		p.refuse("a multiset comparison of a term that an equation can change")
	}
	guard := p.compare(opEqual, Apply(Union, part, p.rename(Atom(Message, "rest"))), whole)
	guard.binds = true
	return &Formula{op: opExists, parts: []*Formula{guard}}
}

// factAtom reads an action at a time, or the use of a predicate.
func (p *parser) factAtom() *Formula {
	if name := p.peek(); name == "last" {
		p.refuse("last()")
	}
	fact := p.fact()
	if !p.accept("@") {
		return p.use(fact)
	}
	if fact.Name == "KD" {
		p.refuse("KD()")
	}
	if slices.ContainsFunc(fact.Args, p.theory.Reducible) {
		p.refuse("an action with a term that an equation can change")
	}
	p.theory.WatchesAttacker = p.theory.WatchesAttacker || fact.Name == "K" || fact.Name == "KU"
	return &Formula{op: opAction, action: fact.Name, terms: append(fact.Args, p.time())}
}

// predicate reads a definition. Its body is only measured here, since a variable is guarded or not at each use.
func (p *parser) predicate() {
	head := p.fact()
	if !p.accept("⇔") {
		p.expect("<=>")
	}
	p.scope = map[string]*Term{}
	for _, parameter := range head.Args {
		p.scope[parameter.text] = parameter
	}
	p.predicates[head.Name] = predicate{head.Args, p.span(func() { p.formula() })}
	p.scope = nil
}

func (p *parser) use(fact Fact) *Formula {
	defined, ok := p.predicates[fact.Name]
	if !ok && fact.Name == "Smaller" && len(fact.Args) == 2 {
		return p.smaller(fact.Args[0], fact.Args[1])
	}
	if !ok || len(defined.parameters) != len(fact.Args) {
		p.failf("the predicate %s/%d is not defined", fact.Name, len(fact.Args))
		return and()
	}
	body := *p
	body.tokens, body.at, body.scope, body.closed = defined.body, 0, map[string]*Term{}, true
	body.predicates = maps.Clone(p.predicates)
	delete(body.predicates, fact.Name)
	for i, parameter := range defined.parameters {
		body.scope[parameter.text] = fact.Args[i]
	}
	f := body.formula()
	p.err, p.renamed = body.err, body.renamed
	return f
}

// time reads a time point, whose # may be left out.
func (p *parser) time() *Term {
	variable := p.variable()
	if bound, ok := p.scope["#"+variable.Name]; ok {
		return bound
	}
	t := p.resolve(variable)
	if t.Kind != Time {
		p.refuse("a message in place of a time point")
	}
	return t
}

func (p *parser) rename(variable *Term) *Term {
	p.renamed++
	return Atom(variable.Kind, fmt.Sprint(variable.Name, renamedMark, p.renamed))
}

// quantified reads `quantifier variables. body`, and returns: for some values of them, wrap(body).
func (p *parser) quantified(wrap func(*Formula) *Formula) *Formula {
	outer := p.scope
	p.scope = maps.Clone(outer)
	unbound := map[string]*Term{}
	for quantifier := p.peek(); p.accept(quantifier); {
		for p.err == nil && !p.accept(".") {
			variable := p.variable()
			unique := p.rename(variable)
			p.scope[variable.text], unbound[unique.Name] = unique, variable
		}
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
				term.Walk(func(t *Term) {
					delete(unbound, t.Name)
					p.patterns[t.Name] = true
				})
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
	if mentions(guard.terms[1], unbound) || f.algebra.Reducible(guard.terms[0]) {
		return nil
	}
	return &guard
}

// walk calls visit on every term of the formula, and on those inside them.
func (f *Formula) walk(visit func(*Term)) {
	for _, term := range f.terms {
		term.Walk(visit)
	}
	for _, part := range f.parts {
		part.walk(visit)
	}
}

func (f *Formula) mentions(variables map[string]*Term) bool {
	return slices.ContainsFunc(f.terms, func(t *Term) bool { return mentions(t, variables) }) ||
		slices.ContainsFunc(f.parts, func(part *Formula) bool { return part.mentions(variables) })
}

func mentions(term *Term, variables map[string]*Term) bool {
	return term.has(func(t *Term) bool { return t.isVariable() && variables[t.Name] != nil })
}

// SurvivesRemoval reports whether every restriction only forbids patterns of actions. It is then true of the empty
// trace, and stays true of a trace from which steps are taken out.
func (t *Theory) SurvivesRemoval() bool {
	fragile := func(f *Formula) bool { return !f.survivesRemoval() }
	return !slices.ContainsFunc(t.Restrictions, func(r Claim) bool { return fragile(r.Formula) || !new(History).Satisfies(r.Formula) }) &&
		!slices.ContainsFunc(t.Rules, func(r *Rule) bool { return slices.ContainsFunc(r.Conditions, fragile) })
}

func (f *Formula) survivesRemoval() bool {
	if f.op == opAnd {
		return !slices.ContainsFunc(f.parts, func(part *Formula) bool { return !part.survivesRemoval() })
	}
	return f.isComparison() || f.op == opNot && f.parts[0].isPattern()
}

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
