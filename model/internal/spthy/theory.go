package spthy

import (
	"maps"
	"slices"
	"strings"
)

// Theory is a parsed theory.
type Theory struct {
	Rules        []*Rule
	Restrictions []Claim
	Lemmas       []Claim
	Algebra
	// WatchesAttacker says that a formula speaks of K or KU.
	WatchesAttacker bool
	// Inexact says that the trace checker may refuse a trace that Tamarin is right to give. With natural numbers or
	// the subterm relation, such a trace has variables that only some values fit. With an equation that is not
	// subterm-convergent, the attacker may know more than the checker works out.
	Inexact bool
}

// Rule is a multiset rewriting rule, with its let block expanded.
type Rule struct {
	Name string
	// Story is the text of a `story:` comment right above the rule.
	Story                          string
	Premises, Actions, Conclusions []Fact
	// Lets holds the let block's definitions, and Variables every variable that is left.
	Lets, Variables Binding
	// Conditions are the rule's _restrict formulas, over its variables and the time [Now].
	Conditions []*Formula
}

// Now is the variable for the time of a step, in its rule's conditions.
const Now = "NOW"

// Claim is a restriction or a lemma.
type Claim struct {
	Name    string
	Witness bool
	Formula *Formula
}

// Rule finds a rule by name, or returns nil.
func (t *Theory) Rule(name string) *Rule {
	for _, rule := range t.Rules {
		if rule.Name == name {
			return rule
		}
	}
	return nil
}

// Lemma finds a lemma by name.
func (t *Theory) Lemma(name string) (Claim, bool) {
	for _, lemma := range t.Lemmas {
		if lemma.Name == name {
			return lemma, true
		}
	}
	return Claim{}, false
}

// Parse reads the whole theory. It refuses what it cannot give a meaning, naming the line.
func (s *Source) Parse() (*Theory, error) {
	theory := &Theory{Algebra: newAlgebra()}
	p := &parser{tokens: s.tokens, theory: theory, macros: map[string]macro{}, predicates: map[string]predicate{},
		patterns: map[string]bool{}}
	p.declare(pairing)
	p.expect("theory")
	p.word()
	if p.accept("configuration") { // options for the prover's search
		p.expect(":")
		p.quoted()
	}
	p.expect("begin")
	for p.err == nil && !p.accept("end") {
		p.item()
	}
	if p.err != nil {
		return nil, p.err
	}
	return theory, nil
}

// Value reads a term that is written with the theory's functions.
func (t *Theory) Value(text string) (*Term, error) { return parseValue(text, t) }

func (p *parser) item() {
	first, theory := p.peekAt(0), p.theory
	switch {
	case p.accept("builtins"):
		p.declarations(p.builtin)
	case p.accept("functions") || p.accept("function"):
		p.declarations(p.function)
	case p.accept("equations"):
		p.skipAttributes()
		p.declarations(p.equation)
	case p.accept("macros"):
		p.declarations(p.macro)
	case p.accept("predicates") || p.accept("predicate"):
		p.declarations(p.predicate)
	case p.accept("export"): // text for another tool
		p.word()
		p.expect(":")
		p.quoted()
	case p.accept("heuristic"):
		for next := p.peekAt(0); next.line == first.line && next.file == first.file; next = p.peekAt(0) {
			p.at++
		}
	case p.accept("tactic"): // like a heuristic, it only steers the prover
		p.skipTactic()
	case p.accept("rule"):
		theory.Rules = append(theory.Rules, p.rule(first.comment))
	case p.accept("restriction") || p.accept("axiom"):
		theory.Restrictions = append(theory.Restrictions, p.claim())
	case p.accept("lemma"):
		theory.Lemmas = append(theory.Lemmas, p.claim())
		p.skipProof()
	default:
		p.unexpected("a rule, restriction or lemma")
	}
}

func (p *parser) skipTactic() {
	p.expect(":")
	p.word()
	for {
		switch p.peek() {
		case "presort", "prio", "deprio":
			p.at++
			p.expect(":")
			if p.accept("{") {
				p.word()
				p.expect("}")
			} else if p.tokens[p.at-2].text == "presort" {
				p.word()
			}
		case "|", "&", "not":
			p.at++
		case `"`:
			p.quoted()
		default:
			if !p.peekAt(0).isWord() || p.peekAt(1).text != `"` {
				return
			}
			p.at++
		}
	}
}

// quoted skips a text in double quotes.
func (p *parser) quoted() {
	p.expect(`"`)
	for p.peek() != "" && !p.accept(`"`) {
		p.at++
	}
}

func (p *parser) declarations(one func()) {
	p.expect(":")
	for one(); p.accept(","); {
		one()
	}
}

func (p *parser) macro() {
	name := p.word()
	p.expect("(")
	m := macro{parameters: p.termsUntil(")")}
	p.expect("=")
	m.body = p.term()
	p.macros[name] = m
}

func (p *parser) rule(comment string) *Rule {
	p.skipModulo()
	rule := &Rule{Name: p.word(), Lets: Binding{}, Variables: Binding{}}
	if _, story, ok := strings.Cut(comment, "story:"); ok {
		rule.Story, _, _ = strings.Cut(strings.TrimSpace(story), "\n")
	}
	p.skipAttributes()
	p.expect(":")
	p.scope = map[string]*Term{}
	if p.accept("let") {
		for p.err == nil && !p.accept("in") {
			name := p.variable()
			p.expect("=")
			rule.Lets[name.Name] = p.bounded(p.term())
			p.scope[name.text] = rule.Lets[name.Name]
		}
	}
	p.expect("[")
	rule.Premises = p.facts(rule, "]")
	if !p.accept("-->") {
		p.expect("--[")
		rule.Actions = p.facts(rule, "]->")
	}
	p.expect("[")
	rule.Conclusions = p.facts(rule, "]")
	p.scope = nil
	return rule
}

func (p *parser) facts(rule *Rule, closing string) []Fact {
	var facts []Fact
	p.list(closing, func() {
		if p.acceptAll("_restrict", "(") {
			rule.Conditions = append(rule.Conditions, p.condition(rule))
			p.expect(")")
			return
		}
		fact := p.fact()
		if slices.Contains([]string{"K", "KU", "KD"}, fact.Name) {
			p.refuse("the fact " + fact.Name + " in a rule")
		}
		if slices.Contains([]string{"Fr", "In", "Out"}, fact.Name) && len(fact.Args) != 1 {
			p.failf("%s takes one argument", fact.Name)
		}
		for _, arg := range fact.Args {
			arg.Walk(func(t *Term) { p.noteVariable(rule, t) })
		}
		facts = append(facts, fact)
	})
	return facts
}

// condition reads the formula of a _restrict.
func (p *parser) condition(rule *Rule) *Formula {
	lets := p.scope
	p.scope = maps.Clone(lets)
	p.scope["#"+Now] = Atom(Time, Now)
	f := p.formula()
	p.scope = lets
	f.walk(func(t *Term) {
		if t.Kind != Time && !strings.Contains(t.Name, renamedMark) {
			p.noteVariable(rule, t)
		}
	})
	return f
}

func (p *parser) noteVariable(rule *Rule, t *Term) {
	if !t.isVariable() {
		return
	}
	if other, seen := rule.Variables[t.Name]; seen && other.Kind != t.Kind {
		p.refuse("a rule with both " + other.text + " and " + t.text)
	}
	rule.Variables[t.Name] = t
}

func (p *parser) claim() Claim {
	p.skipModulo()
	claim := Claim{Name: p.word()}
	p.skipAttributes()
	p.expect(":")
	if !p.accept("all-traces") {
		claim.Witness = p.accept("exists-trace")
	}
	p.expect(`"`)
	p.scope, p.closed = map[string]*Term{}, true
	claim.Formula = p.formula()
	p.scope, p.closed = nil, false
	p.expect(`"`)
	return claim
}
