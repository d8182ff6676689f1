package spthy

import (
	"errors"
	"fmt"
)

// parser reads tokens by recursive descent. Its first error sticks, and from then on it sees only
// the end of the input.
type parser struct {
	tokens []token
	at     int
	err    error

	// arities holds the declared functions. If it is nil, any application is read.
	arities map[string]int
	// scope maps the variables of the enclosing quantifiers to names that no other quantifier uses.
	scope   map[string]*Term
	renamed int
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
	text := p.peek()
	arity, declared := p.arities[text]
	switch {
	case p.accept("<"):
		if items := p.termsUntil(">"); len(items) > 0 {
			return Tuple(items...)
		}
		p.refuse("an empty tuple")
	case len(text) > 1 && text[0] == '\'':
		p.at++
		return Atom(Constant, text[1:len(text)-1])
	case p.peekAt(0).isWord() && p.peekAt(1).text == "(":
		return p.application()
	case declared && arity == 0:
		p.at++
		return Apply(text)
	}
	return p.resolve(p.variable())
}

// builtinArities are the functions whose arguments [Apply] looks into.
var builtinArities = map[string]int{"pair": 2, "sign": 2, "pk": 1}

func (p *parser) application() *Term {
	name := p.word()
	p.expect("(")
	args := p.termsUntil(")")
	arity, declared := p.arities[name]
	if p.arities == nil {
		if arity, declared = builtinArities[name]; !declared {
			return Apply(name, args...)
		}
	}
	if arity == 1 && len(args) > 1 {
		args = []*Term{Tuple(args...)}
	}
	if !declared || arity != len(args) {
		p.failf("the function %s/%d is not declared", name, len(args))
		return Atom(Message, name)
	}
	return Apply(name, args...)
}

func (p *parser) variable() *Term {
	for kind, mark := range sortMarks {
		if p.accept(mark) {
			return Atom(kind, p.word())
		}
	}
	return Atom(Message, p.word())
}

func (p *parser) fact() Fact {
	name := ""
	if p.accept("!") {
		name = "!"
	}
	name += p.word()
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

// parseValue reads one term of a trace.
func parseValue(text string) (*Term, error) {
	tokens, err := lex("term", text)
	if err != nil {
		return nil, err
	}
	p := &parser{tokens: tokens}
	value := p.term()
	if p.peek() != "" {
		p.unexpected("the end")
	}
	return value, p.err
}
