package spthy

import (
	"slices"
	"strconv"
	"strings"
)

// Theory is a parsed theory.
type Theory struct {
	Rules        []*Rule
	Restrictions []Claim
	Lemmas       []Claim
	// Private holds the functions that the adversary cannot apply.
	Private map[string]bool
}

// Rule is a multiset rewriting rule, with its let block expanded.
type Rule struct {
	Name string
	// Story is the text of a `story:` comment right above the rule.
	Story                          string
	Premises, Actions, Conclusions []Fact
	// Lets holds the let block's definitions, and Variables every variable that is left.
	Lets, Variables Binding
}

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

var builtins = map[string]map[string]int{
	"hashing": {"h": 1},
	"signing": {"sign": 2, "verify": 3, "pk": 1, "true": 0},
}

// Parse reads the whole theory. It takes the builtins signing and hashing, free functions, rules
// with let blocks, and guarded restrictions and lemmas. It refuses all else, naming the line.
func (s *Source) Parse() (*Theory, error) {
	p := &parser{tokens: s.tokens, arities: map[string]int{"pair": 2, "fst": 1, "snd": 1}}
	theory := &Theory{Private: map[string]bool{}}
	p.expect("theory")
	p.word()
	if p.accept("configuration") { // options for the prover's search
		p.expect(":")
		p.quoted()
	}
	p.expect("begin")
	for p.err == nil && !p.accept("end") {
		p.item(theory)
	}
	if p.err != nil {
		return nil, p.err
	}
	return theory, nil
}

func (p *parser) item(theory *Theory) {
	first := p.peekAt(0)
	switch {
	case p.accept("builtins"):
		p.declarations(p.builtin)
	case p.accept("functions"):
		p.declarations(func() { p.function(theory) })
	case p.accept("heuristic"):
		for next := p.peekAt(0); next.line == first.line && next.file == first.file; next = p.peekAt(0) {
			p.at++
		}
	case p.accept("tactic"): // like a heuristic, it only steers the prover
		p.skipTactic()
	case p.accept("rule"):
		theory.Rules = append(theory.Rules, p.rule(first.comment))
	case p.accept("restriction"):
		theory.Restrictions = append(theory.Restrictions, p.claim())
	case p.accept("lemma"):
		theory.Lemmas = append(theory.Lemmas, p.claim())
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

func (p *parser) builtin() {
	functions, ok := builtins[p.peek()]
	if !ok {
		p.refuse("the builtin " + p.peek())
	}
	p.at++
	for name, arity := range functions {
		p.arities[name] = arity
	}
}

func (p *parser) function(theory *Theory) {
	name := p.word()
	if _, taken := p.arities[name]; taken || builtins["signing"][name] > 0 {
		p.refuse("a function of one's own named " + name)
	}
	p.expect("/")
	arity, err := strconv.Atoi(p.word())
	if err != nil {
		p.failf("the arity of %s is not a number", name)
	}
	p.arities[name] = arity
	if p.accept("[") {
		p.expect("private")
		p.expect("]")
		theory.Private[name] = true
	}
}

func (p *parser) rule(comment string) *Rule {
	rule := &Rule{Name: p.word(), Lets: Binding{}, Variables: Binding{}}
	if _, story, ok := strings.Cut(comment, "story:"); ok {
		rule.Story, _, _ = strings.Cut(strings.TrimSpace(story), "\n")
	}
	p.skipAttributes()
	p.expect(":")
	if p.accept("let") {
		for p.err == nil && !p.accept("in") {
			name := p.word()
			p.expect("=")
			rule.Lets[name] = rule.Lets.Term(p.term())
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
	for _, premise := range rule.Premises {
		if slices.ContainsFunc(premise.Args, (*Term).Reducible) {
			p.refuse("verify, fst or snd in a premise of " + rule.Name)
		}
	}
	return rule
}

func (p *parser) facts(rule *Rule, closing string) []Fact {
	var facts []Fact
	p.list(closing, func() {
		if p.peek() == "_restrict" {
			p.refuse("_restrict")
		}
		fact := rule.Lets.Fact(p.fact())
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
	claim := Claim{Name: p.word()}
	p.skipAttributes()
	p.expect(":")
	if !p.accept("all-traces") {
		claim.Witness = p.accept("exists-trace")
	}
	p.expect(`"`)
	p.scope = map[string]*Term{}
	claim.Formula = p.formula()
	p.scope = nil
	p.expect(`"`)
	return claim
}
