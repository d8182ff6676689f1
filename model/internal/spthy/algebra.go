package spthy

import (
	"fmt"
	"slices"
	"strconv"
)

// Algebra is a theory's functions and equations.
type Algebra struct {
	// Private holds the functions that the attacker cannot apply.
	Private map[string]bool
	// Equations end when they are applied: each makes a term smaller, or gives one that has no variables.
	Equations []Equation

	arities map[string]int
}

// Equation rewrites an instance of Left to that of Right.
type Equation struct{ Left, Right *Term }

// shrinks reports whether every instance of the right side is smaller than that of the left.
func (e Equation) shrinks() bool {
	size, uses, copies := 0, map[string]int{}, false
	e.Left.Walk(func(t *Term) { size, uses[t.text] = size+1, uses[t.text]+1 })
	e.Right.Walk(func(t *Term) {
		size, uses[t.text] = size-1, uses[t.text]-1
		copies = copies || t.isVariable() && uses[t.text] < 0
	})
	return size > 0 && !copies
}

func newAlgebra() Algebra { return Algebra{Private: map[string]bool{}, arities: map[string]int{}} }

// builtin is what a name in a theory's builtins declares.
type builtin struct{ functions, equations string }

var (
	pairing  = builtin{"pair/2, fst/1, snd/1", "fst(<x, y>) = x, snd(<x, y>) = y"}
	builtins = map[string]builtin{
		"hashing":               {"h/1", ""},
		"symmetric-encryption":  {"senc/2, sdec/2", "sdec(senc(m, k), k) = m"},
		"asymmetric-encryption": {"aenc/2, adec/2, pk/1", "adec(aenc(m, pk(k)), k) = m"},
		"signing":               {"sign/2, verify/3, pk/1, true/0", "verify(sign(m, k), m, pk(k)) = true"},
		"revealing-signing": {"revealSign/2, revealVerify/3, getMessage/1, pk/1, true/0",
			"revealVerify(revealSign(m, k), m, pk(k)) = true, getMessage(revealSign(m, k)) = m"},
		"multiset":        {},
		"natural-numbers": {One + "/0", ""},
	}
)

// Normal applies the equations until none is left to apply.
func (a *Algebra) Normal(t *Term) *Term {
	return t.Map(func(t *Term) *Term {
		for _, e := range a.Equations {
			if !t.Is(e.Left.Name) {
				continue
			}
			if values := (Binding{}); values.Match(e.Left.Args, t.Args) {
				return a.Normal(values.Term(e.Right))
			}
		}
		return t
	})
}

// Reducible reports whether an equation can change an instance of t, so that t is no pattern.
func (a *Algebra) Reducible(t *Term) bool {
	return t.has(func(part *Term) bool {
		return slices.ContainsFunc(a.Equations, func(e Equation) bool { return part.Is(e.Left.Name) })
	})
}

// CheckValue says why a term cannot be part of a trace of the theory, if it cannot.
func (a *Algebra) CheckValue(value *Term) (err error) {
	value.Walk(func(t *Term) {
		arity, declared := a.arities[t.Name]
		switch {
		case t.Kind == Time || t.Kind == Natural || t.Is(Plus) && !Atom(Natural, "").Admits(t):
			err = fmt.Errorf("%s is no message", t)
		case t.Kind == Function && !t.isSum() && (!declared || arity != len(t.Args)):
			err = fmt.Errorf("the function %s/%d is not declared", t.Name, len(t.Args))
		}
	})
	return err
}

func (p *parser) builtin() {
	b, ok := builtins[p.peek()]
	if !ok {
		p.refuse("the builtin " + p.peek())
	}
	p.theory.Inexact = p.theory.Inexact || p.peek() == "natural-numbers"
	p.at++
	p.declare(b)
}

func (p *parser) declare(b builtin) {
	read := func(text string, one func(*parser)) {
		tokens, _ := lex("builtins", text) // The text has no comment that could fail to end.
		for list := (&parser{tokens: tokens, theory: p.theory}); list.peek() != ""; list.accept(",") {
			if one(list); list.err != nil {
				p.failf("%v", list.err)
			}
		}
	}
	read(b.functions, (*parser).function)
	read(b.equations, (*parser).equation)
}

// function reads f/2 or f(type, type): type, and its attributes.
func (p *parser) function() {
	name, arity := p.word(), 0
	if p.accept("(") {
		p.list(")", func() { p.word(); arity++ })
		p.expect(":")
		p.word()
	} else {
		p.expect("/")
		var err error
		if arity, err = strconv.Atoi(p.word()); err != nil {
			p.failf("the arity of %s is not a number", name)
		}
	}
	if earlier, taken := p.theory.arities[name]; taken && earlier != arity || name == Union || name == Plus {
		p.refuse("a function of one's own named " + name)
	}
	p.theory.arities[name] = arity
	if p.accept("[") {
		p.list("]", func() {
			p.expect("private")
			p.theory.Private[name] = true
		})
	}
}

func (p *parser) equation() {
	left := p.term()
	p.expect("=")
	e := Equation{left, p.term()}
	ground := !e.Right.has((*Term).isVariable)
	p.theory.Equations = append(p.theory.Equations, e)
	p.theory.Inexact = p.theory.Inexact || !ground && !isProperSubterm(e.Right, left)
	regrows := func(e Equation) bool {
		return !e.shrinks() && (e.Right.has((*Term).isVariable) || p.theory.Reducible(e.Right))
	}
	switch {
	case left.Kind != Function || left.Is("pair") || left.has((*Term).isSum) || slices.ContainsFunc(p.theory.Equations, regrows):
		p.refuse("an equation that does not make its term smaller")
	case p.patterns[left.Name]:
		p.refuse("an equation for " + left.Name + " after a formula that matches on it")
	}
}
