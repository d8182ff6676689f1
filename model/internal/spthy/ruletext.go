package spthy

import (
	"fmt"
	"slices"
	"strings"
)

// ruleText is a rule as it is written, in any of Tamarin's language.
type ruleText struct {
	name                           string
	tokens                         []token
	premises, actions, conclusions []factText
	// arrow is the token that follows the premises.
	arrow token
}

// factText is a fact as it is written.
type factText struct {
	// name starts with "!" if the fact is persistent.
	name string
	// tokens ends with hint, which is an annotation such as [+], or empty.
	tokens, hint []token
	// args is the bracketed arguments, with the rule's let names replaced.
	args []token
}

func (f factText) String() string { return f.name + spell(f.args) + spell(f.hint) }

func (f factText) isPersistent() bool { return strings.HasPrefix(f.name, "!") }

func (f factText) arguments() [][]token { return splitList(f.args[1:max(len(f.args)-1, 1)]) }

func (f factText) signature() string {
	_, arity := measureArguments(f.args)
	return fmt.Sprintf("%s/%d", strings.TrimPrefix(f.name, "!"), arity)
}

func (p *parser) ruleText() ruleText {
	var rule ruleText
	rule.tokens = p.span(func() {
		p.expect("rule")
		p.skipModulo()
		rule.name = p.word()
		p.skipAttributes()
		p.expect(":")
		lets := p.letTexts()
		p.expect("[")
		rule.premises = p.factTexts(lets, "]")
		if rule.arrow = p.peekAt(0); !p.accept("-->") {
			p.expect("--[")
			rule.actions = p.factTexts(lets, "]->")
		}
		p.expect("[")
		rule.conclusions = p.factTexts(lets, "]")
	})
	return rule
}

// letTexts reads a let block, and returns what each name stands for.
func (p *parser) letTexts() map[string][]token {
	lets := map[string][]token{}
	if !p.accept("let") {
		return lets
	}
	startsBinding := func() bool {
		return p.peekAt(1).text == "=" || isSortMark(p.peek()) && p.peekAt(2).text == "="
	}
	for p.err == nil && !p.accept("in") {
		name := p.variable().text
		p.expect("=")
		value := substitute(lets, p.span(func() {
			for p.peek() != "" && p.peek() != "in" && !startsBinding() {
				p.at++
			}
		}))
		if slices.ContainsFunc(value, isOperator) {
			value = slices.Concat([]token{{text: "("}}, value, []token{{text: ")"}})
		}
		if len(value) > maxTokens {
			p.failf("%s stands for a term of more than %d signs", name, maxTokens)
		}
		lets[name] = value
	}
	return lets
}

// maxTokens bounds a let name's value, which can double with each line.
const maxTokens = 100_000

func isSortMark(text string) bool { return text == "~" || text == "$" || text == "%" }

func isOperator(t token) bool { return slices.Contains([]string{"^", "*", "+", "XOR", "⊕"}, t.text) }

func substitute(lets map[string][]token, tokens []token) []token {
	var result []token
	for i, t := range tokens {
		mark := textAt(tokens, i-1)
		if !isSortMark(mark) {
			mark = ""
		}
		if value, defined := lets[mark+t.text]; defined && !isApplied(tokens, i) {
			result = append(result[:len(result)-len(mark)], value...)
		} else {
			result = append(result, t)
		}
	}
	return result
}

// isApplied reports whether a word is a function's name, as in f(x) and f{x}y.
func isApplied(tokens []token, i int) bool {
	return textAt(tokens, i+1) == "(" || textAt(tokens, i+1) == "{"
}

func (p *parser) factTexts(lets map[string][]token, closing string) []factText {
	var facts []factText
	p.list(closing, func() {
		var fact factText
		fact.tokens = p.span(func() {
			if p.accept("!") {
				fact.name = "!"
			}
			fact.name += p.word()
			if p.peek() != "(" {
				p.unexpected("(")
				return
			}
			size, _ := measureArguments(p.tokens[p.at:])
			fact.args = substitute(lets, p.span(func() { p.at += size }))
			fact.hint = p.span(p.skipAttributes)
		})
		facts = append(facts, fact)
	})
	return facts
}

func (r ruleText) facts() []factText { return slices.Concat(r.premises, r.actions, r.conclusions) }

func (r ruleText) withoutHints() []token {
	var hints []token
	for _, fact := range r.facts() {
		hints = append(hints, fact.hint...)
	}
	return slices.DeleteFunc(slices.Clone(r.tokens), func(t token) bool { return slices.Contains(hints, t) })
}

// Marker is the action that [Source.Marked] adds. No formula speaks of it.
const Marker = "TacStep"

// Marked returns the source with an action on every rule that Tamarin would leave out of its traces,
// which is one with no action and at most one premise and one conclusion.
func (s *Source) Marked() (*Source, error) {
	outline, err := s.Outline()
	if err != nil {
		return nil, err
	}
	var edits []edit
	for _, rule := range outline.rules {
		switch {
		case len(rule.actions) > 0 || len(rule.premises) > 1 || len(rule.conclusions) > 1:
		case rule.arrow.text == "-->":
			edits = append(edits, edit{rule.arrow, "--[ " + Marker + "() ]->"})
		default:
			edits = append(edits, edit{rule.arrow, "--[ " + Marker + "() "})
		}
	}
	return s.edited(edits)
}
