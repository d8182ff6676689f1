package spthy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Heading is what can be told of a lemma or a restriction without understanding its formula.
type Heading struct {
	Name string
	// Meaning is the comment right above the lemma.
	Meaning string
	// Witness marks an exists-trace lemma.
	Witness bool
	// Fails marks a lemma whose comment has the line "expect: falsified".
	Fails bool
	// Reuse and Sources mark a lemma that Tamarin assumes, proved or not: in the proofs of later
	// lemmas, or in all proofs.
	Reuse, Sources bool
	// Statement is the lemma's whole text without comments and layout, and Formula its last part.
	Statement, Formula string
	// Actions holds the actions that the formula speaks of, itself or through predicates, as name/arity.
	Actions []string

	tokens     []token
	attributes []token // with their brackets
	formula    []token // with its quotes
	proof      []token
}

// Outline is the parts of a theory, in any of Tamarin's language.
type Outline struct {
	Lemmas, Restrictions []Heading
	// Translated marks a theory with processes or accountability lemmas. Tamarin turns those into
	// rules and lemmas that the outline lacks.
	Translated bool

	rules []ruleText
	// model is every token that decides which runs the theory has, and rest those of them that are in
	// no rule or restriction.
	model, rest []token
}

// Outline finds a theory's lemmas, restrictions and rules.
func (s *Source) Outline() (Outline, error) {
	var o Outline
	for p := (&parser{tokens: s.tokens}); p.peek() != ""; {
		start, keyword := p.at, p.peek()
		switch {
		case keyword == "lemma" && p.isAccountability():
			o.Translated = true
			p.at++
			continue
		case keyword == "lemma" || keyword == "diffLemma":
			o.addLemma(p)
		case keyword == "tactic" && p.peekAt(1).text == ":":
			p.at++
			p.skipTactic()
		case keyword == "restriction" || keyword == "axiom":
			o.Restrictions = append(o.Restrictions, p.heading())
			o.model = append(o.model, s.tokens[start:min(p.at, len(s.tokens))]...)
		case keyword == "rule":
			o.rules = append(o.rules, p.ruleText())
			o.model = append(o.model, o.rules[len(o.rules)-1].withoutHints()...)
		default:
			if keyword == `"` {
				p.quoted()
			} else {
				p.at++
			}
			o.Translated = o.Translated || slices.Contains([]string{"process", "equivLemma", "diffEquivLemma"}, keyword) && p.peek() == ":"
			o.rest = append(o.rest, s.tokens[start:p.at]...)
			o.model = append(o.model, s.tokens[start:p.at]...)
		}
		if p.err != nil {
			return Outline{}, p.err
		}
	}
	for _, claims := range [][]Heading{o.Lemmas, o.Restrictions} {
		for i, claim := range claims {
			claims[i].Actions = o.actionsOf(claim.formula)
		}
	}
	return o, nil
}

// actionsOf lists the actions that a formula speaks of, and those of the predicates that it uses.
func (o Outline) actionsOf(formula []token) []string {
	var starts []int
	for i, t := range o.rest {
		if size, _ := measureArguments(o.rest[i+1:]); t.isWord() && textAt(o.rest, i+1) == "(" &&
			slices.Contains(connectives[0], textAt(o.rest, i+1+size)) && slices.Contains([]string{",", ":"}, textAt(o.rest, i-1)) {
			starts = append(starts, i)
		}
	}
	end := len(o.rest)
	for _, start := range slices.Backward(starts) { // A predicate can use only those before it.
		if indexOf(formula, o.rest[start].text) >= 0 {
			formula = slices.Concat(formula, o.rest[start:end])
		}
		end = start
	}
	return actionsIn(formula)
}

func (o *Outline) addLemma(p *parser) {
	lemma := p.heading()
	lemma.proof = p.span(p.skipProof)
	// In a diff theory, each side may have a lemma of the same name.
	sided := indexOf(lemma.attributes, "left") >= 0 || indexOf(lemma.attributes, "right") >= 0
	if _, twice := o.Lemma(lemma.Name); !twice {
		o.Lemmas = append(o.Lemmas, lemma)
	} else if !sided && p.err == nil {
		p.err = lemma.tokens[0].errorf("a second lemma is named %s", lemma.Name)
	} else {
		at := slices.IndexFunc(o.Lemmas, func(l Heading) bool { return l.Name == lemma.Name })
		o.Lemmas[at].Statement += " " + lemma.Statement
	}
}

// isAccountability reports whether the lemma that starts here says "accounts for" before its formula.
func (p *parser) isAccountability() bool {
	rest := p.tokens[p.at:]
	open := indexOf(rest, `"`)
	return textAt(rest, open-1) == "for"
}

var expectation = regexp.MustCompile(`(?mi)^expect:\s*falsified\.?$\n?`)

// heading reads a lemma or a restriction up to the end of its formula.
func (p *parser) heading() Heading {
	first, start := p.peekAt(0), p.at
	p.at++
	p.skipModulo()
	heading := Heading{Name: p.peek(), Fails: expectation.MatchString(first.comment)}
	heading.Meaning = strings.TrimSpace(strings.ReplaceAll(expectation.ReplaceAllString(first.comment, ""), "\n", " "))
	named := p.peekAt(0).isWord()
	p.at++
	heading.attributes = p.span(p.skipAttributes)
	named = p.accept(":") && named
	heading.Witness = !p.accept("all-traces") && p.accept("exists-trace")
	if named && p.peek() == `"` {
		heading.formula = p.span(p.quoted)
	}
	if !named || first.text != "diffLemma" && (len(heading.formula) < 2 || p.tokens[p.at-1].text != `"`) {
		p.err = first.errorf("a %s needs a name and a formula in double quotes", first.text)
		return Heading{}
	}
	heading.tokens = p.tokens[start:p.at]
	heading.Reuse = indexOf(heading.attributes, "reuse") >= 0 || indexOf(heading.attributes, "diff_reuse") >= 0
	heading.Sources = indexOf(heading.attributes, "sources") >= 0 || indexOf(heading.attributes, "typing") >= 0
	heading.Statement, heading.Formula = spell(heading.tokens), spell(heading.formula)
	return heading
}

// skipModulo skips the "(modulo E)" that Tamarin prints.
func (p *parser) skipModulo() {
	if p.peek() == "(" && p.peekAt(1).text == "modulo" && p.peekAt(3).text == ")" {
		p.at += 4
	}
}

// span returns the tokens that read consumes.
func (p *parser) span(read func()) []token {
	start := min(p.at, len(p.tokens))
	read()
	return p.tokens[start:min(p.at, len(p.tokens))]
}

// Lemma finds a lemma by name.
func (o Outline) Lemma(name string) (Heading, bool) {
	for _, lemma := range o.Lemmas {
		if lemma.Name == name {
			return lemma, true
		}
	}
	return Heading{}, false
}

// Parts names every rule, restriction and lemma, as in "rule Sign".
func (o Outline) Parts() []string {
	var parts []string
	for _, rule := range o.rules {
		parts = append(parts, "rule "+rule.name)
	}
	for _, restriction := range o.Restrictions {
		parts = append(parts, "restriction "+restriction.Name)
	}
	for _, lemma := range o.Lemmas {
		parts = append(parts, "lemma "+lemma.Name)
	}
	return parts
}

// Assumed lists the lemmas that Tamarin takes for granted when it proves the named one.
func (o Outline) Assumed(name string) []Heading {
	at := slices.IndexFunc(o.Lemmas, func(l Heading) bool { return l.Name == name })
	var assumed []Heading
	for i, lemma := range o.Lemmas {
		if at >= 0 && !o.Lemmas[at].Sources && !lemma.Witness && (lemma.Sources || lemma.Reuse && i < at) {
			assumed = append(assumed, lemma)
		}
	}
	return assumed
}

// ModelFingerprint is a hash of all that decides which runs the theory has. It ignores lemmas,
// tactics, hints for the prover, comments and layout.
func (o Outline) ModelFingerprint() string { return fingerprint(o.model) }

// Vacuous names each lemma, restriction and predicate that speaks of an action that no rule emits.
// Some releases of Tamarin accept those without a warning.
func (o Outline) Vacuous() []string {
	emitted := map[string]bool{}
	for _, action := range attackerActions {
		emitted[action] = true
	}
	for _, rule := range o.rules {
		for _, action := range rule.actions {
			emitted[action.signature()] = true
		}
	}
	var problems []string
	check := func(what string, actions []string) {
		for _, action := range actions {
			if !emitted[action] {
				problems = append(problems, fmt.Sprintf("%s is about the action %s, which no rule emits", what, action))
			}
		}
	}
	for _, lemma := range o.Lemmas {
		check("lemma "+lemma.Name, lemma.Actions)
	}
	for _, restriction := range o.Restrictions {
		check("restriction "+restriction.Name, restriction.Actions)
	}
	for _, rule := range o.rules {
		check("a _restrict of rule "+rule.name, actionsIn(rule.tokens))
	}
	check("a predicate", actionsIn(o.rest))
	return problems
}

// actionsIn lists, as name/arity, the facts that stand before an @.
func actionsIn(tokens []token) []string {
	var actions []string
	for i := range tokens {
		if !tokens[i].isWord() || textAt(tokens, i+1) != "(" {
			continue
		}
		size, arity := measureArguments(tokens[i+1:])
		if textAt(tokens, i+1+size) == "[" { // an annotation, such as [+]
			size += indexOf(tokens[i+1+size:], "]") + 1
		}
		if textAt(tokens, i+1+size) != "@" {
			continue
		}
		if action := fmt.Sprintf("%s/%d", tokens[i].text, arity); !slices.Contains(actions, action) {
			actions = append(actions, action)
		}
	}
	return actions
}

// measureArguments counts the tokens and the items of the bracketed list that starts tokens.
func measureArguments(tokens []token) (size, arity int) {
	round, inner := 0, 0
	for i, t := range tokens {
		switch t.text {
		case "(":
			round++
		case ")":
			round--
		case "<", "{":
			inner++
		case ">", "}":
			inner--
		}
		if round == 0 {
			return i + 1, arity
		}
		if i == 1 || t.text == "," && round == 1 && inner == 0 {
			arity++
		}
	}
	return len(tokens), arity
}

// assumptions are the attributes that make Tamarin assume a lemma.
var assumptions = []string{"reuse", "diff_reuse", "sources", "typing"}

// Unassuming returns the source in which Tamarin no longer assumes the lemmas that are picked.
func (s *Source) Unassuming(pick func(Heading) bool) (*Source, error) {
	outline, err := s.Outline()
	if err != nil {
		return nil, err
	}
	var edits []edit
	for _, lemma := range outline.Lemmas {
		if !lemma.Reuse && !lemma.Sources || !pick(lemma) {
			continue
		}
		list := lemma.attributes
		at := slices.IndexFunc(list, func(t token) bool { return slices.Contains(assumptions, t.text) })
		switch {
		case lemma.Sources: // Tamarin proves a sources lemma by induction unasked.
			edits = append(edits, edit{list[at], "use_induction"})
			continue
		case len(list) == 3:
		case list[at-1].text == ",":
			list = list[at-1 : at+1]
		default:
			list = list[at : at+2]
		}
		for _, t := range list {
			edits = append(edits, edit{t, strings.Repeat(" ", len(t.text))})
		}
	}
	if len(edits) == 0 {
		return s, nil
	}
	if s, err = s.edited(edits); err != nil {
		return nil, err
	}
	return s.Unassuming(pick) // A lemma may have two such attributes.
}
