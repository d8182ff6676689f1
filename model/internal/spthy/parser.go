package spthy

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// parser reads tokens by recursive descent. Its first error sticks, and from then on it sees only
// the end of the input.
type parser struct {
	tokens []token
	at     int
	err    error

	// theory is what has been read so far. If it is nil, any application is read.
	theory     *Theory
	macros     map[string]macro
	predicates map[string]predicate
	// scope says what each name stands for, by its text: a let name, a parameter, or a quantified variable, which
	// gets a name that no other quantifier uses. If closed is set, there are no other variables.
	scope   map[string]*Term
	closed  bool
	renamed int
	// patterns holds the functions that formulas have matched on, which no later equation may rewrite.
	patterns map[string]bool
}

type macro struct {
	parameters []*Term
	body       *Term
}

func (p *parser) peekAt(ahead int) token {
	if p.err != nil || p.at+ahead >= len(p.tokens) {
		return token{}
	}
	return p.tokens[p.at+ahead]
}

func (p *parser) peek() string { return p.peekAt(0).text }

func (p *parser) accept(text string) bool {
	if p.peek() != text {
		return false
	}
	p.at++
	return true
}

// acceptAll accepts a sign that the lexer takes apart, such as << or %+.
func (p *parser) acceptAll(texts ...string) bool {
	for i, text := range texts {
		if p.peekAt(i).text != text {
			return false
		}
	}
	p.at += len(texts)
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected(text)
	}
}

func (p *parser) word() string {
	t := p.peekAt(0)
	if !t.isWord() {
		p.unexpected("a name")
	}
	p.at++
	return t.text
}

func (p *parser) failf(format string, args ...any) {
	switch {
	case p.err != nil:
	case len(p.tokens) == 0:
		p.err = errors.New("the text is empty")
	default:
		p.err = p.tokens[min(p.at, len(p.tokens)-1)].errorf(format, args...)
	}
}

func (p *parser) refuse(what string) {
	p.failf("%s is outside the subset of Tamarin's language that the trace checker reads", what)
}

func (p *parser) unexpected(wanted string) {
	if p.peek() == "" {
		p.failf("the text ends where %s should be", wanted)
	}
	p.refuse(fmt.Sprintf("%q in place of %s", p.peek(), wanted))
}

// list reads items, with commas between them, up to and including the closing token.
func (p *parser) list(closing string, item func()) {
	for p.err == nil && !p.accept(closing) {
		item()
		if p.peek() != closing && !p.accept(",") {
			p.unexpected(", or " + closing)
		}
	}
}

func (p *parser) termsUntil(closing string) []*Term {
	var terms []*Term
	p.list(closing, func() { terms = append(terms, p.term()) })
	return terms
}

func (p *parser) term() *Term {
	t := p.sum()
	for p.acceptAll("+", "+") || p.accept("+") {
		t = Apply(Union, t, p.sum())
	}
	return t
}

func (p *parser) sum() *Term {
	t := p.simpleTerm()
	for p.acceptAll("%", "+") {
		t = Apply(Plus, t, p.simpleTerm())
	}
	return t
}

func (p *parser) simpleTerm() *Term {
	text := p.peek()
	arity, declared := p.arity(text)
	switch {
	case p.accept("<"):
		return p.tuple(">")
	case p.accept("("):
		defer p.expect(")")
		return p.term()
	case len(text) > 1 && text[0] == '\'':
		p.at++
		return Atom(Constant, text[1:len(text)-1])
	case p.acceptAll("%", "1") || p.acceptAll("1", ":", "nat"):
		return Apply(One)
	case p.peekAt(0).isWord() && p.peekAt(1).text == "{":
		p.at += 2
		return p.apply(text, []*Term{p.tuple("}"), p.simpleTerm()})
	case p.peekAt(0).isWord() && p.peekAt(1).text == "(" && (declared || !p.closed):
		p.at += 2
		return p.apply(text, p.termsUntil(")"))
	case declared && arity == 0:
		p.at++
		return p.apply(text, nil)
	}
	return p.resolve(p.variable())
}

func (p *parser) tuple(closing string) *Term {
	items := p.termsUntil(closing)
	if len(items) == 0 {
		p.refuse("an empty tuple")
		return Atom(Message, "")
	}
	return Tuple(items...)
}

// arity tells how many arguments a function or a macro takes.
func (p *parser) arity(name string) (arity int, declared bool) {
	if m, ok := p.macros[name]; ok {
		return len(m.parameters), true
	}
	if p.theory == nil {
		return 2, name == "pair"
	}
	arity, declared = p.theory.arities[name]
	return arity, declared
}

func (p *parser) apply(name string, args []*Term) *Term {
	arity, declared := p.arity(name)
	if arity == 1 && len(args) > 1 {
		args = []*Term{Tuple(args...)}
	}
	if (declared || p.theory != nil) && (!declared || arity != len(args)) {
		p.failf("the function %s/%d is not declared", name, len(args))
		return Atom(Message, name)
	}
	m, ok := p.macros[name]
	if !ok {
		return Apply(name, args...)
	}
	return p.bounded(m.body.Map(func(t *Term) *Term {
		if at := slices.IndexFunc(m.parameters, t.Equal); at >= 0 {
			return args[at]
		}
		return t
	}))
}

// bounded refuses a term that let names or macros have blown up.
func (p *parser) bounded(t *Term) *Term {
	if len(t.text) > maxTokens {
		p.failf("a term has more than %d signs", maxTokens)
		return Atom(Message, "")
	}
	return t
}

var sortNames = map[string]Kind{"msg": Message, "fresh": Fresh, "pub": Public, "nat": Natural, "node": Time}

func (p *parser) variable() *Term {
	for kind, mark := range sortMarks {
		if p.accept(mark) {
			return Atom(kind, p.word())
		}
	}
	name := p.word()
	kind, sorted := sortNames[p.peekAt(1).text]
	if !sorted || p.peek() != ":" {
		return Atom(Message, name)
	}
	p.at += 2
	return Atom(kind, name)
}

// resolve returns what a name stands for.
func (p *parser) resolve(variable *Term) *Term {
	for _, text := range []string{variable.text, "#" + variable.text} {
		if bound, ok := p.scope[text]; ok {
			return bound
		}
	}
	if p.closed {
		p.failf("no quantifier binds %s", variable)
	}
	return variable
}

// builtinFacts are those whose names Tamarin reads in any case.
var builtinFacts = map[string]string{"FR": "Fr", "IN": "In", "OUT": "Out", "KU": "KU", "KD": "KD"}

func (p *parser) fact() Fact {
	persistent := p.accept("!")
	name := p.word()
	if builtin, ok := builtinFacts[strings.ToUpper(name)]; ok {
		name = builtin
	} else if persistent {
		name = "!" + name
	}
	p.expect("(")
	fact := Fact{Name: name, Args: p.termsUntil(")")}
	p.skipAttributes() // [+], [-] and [no_precomp] only steer the prover
	return fact
}

func (p *parser) skipAttributes() {
	if p.accept("[") {
		for p.peek() != "" && !p.accept("]") {
			p.at++
		}
	}
}

// parseValue reads one term of a trace, with the functions of the theory unless that is nil.
func parseValue(text string, theory *Theory) (*Term, error) {
	tokens, err := lex("term", text)
	if err != nil {
		return nil, err
	}
	p := &parser{tokens: tokens, theory: theory}
	value := p.term()
	if p.peek() != "" {
		p.unexpected("the end")
	}
	return value, p.err
}
