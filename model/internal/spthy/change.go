package spthy

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Operator is a kind of mistake.
type Operator string

// These operators take a check out of one place.
const (
	DropRestriction Operator = "restriction dropped"
	DropConjunct    Operator = "conjunct dropped"
	DropAction      Operator = "checking action dropped"
	DropPremise     Operator = "premise dropped"
	MakePersistent  Operator = "fact made persistent"
	LoosenVariable  Operator = "variable loosened"
)

// These change the protocol, for its sender and its receiver alike.
const (
	LeaveOut     Operator = "field left out"
	Unprotect    Operator = "encryption or hash removed"
	Swap         Operator = "identity or key swapped"
	PublishNonce Operator = "nonce made public"
	ReuseNonce   Operator = "nonce made constant"
)

// Change is one small fault, derived from a theory's text.
type Change struct {
	// Name holds no line number, so it outlasts edits elsewhere.
	Name     string
	Operator Operator
	Side     Side
	// Rule is the rule that changes, or the sender of a message that does. It is "" for a restriction or a fact.
	Rule string
	// Subject is the restriction, the action, the fact or the function that changes.
	Subject string
	File    string
	Line    int
	// Before and After are the text that changes.
	Before, After string
	// Field is the part of a message that is left out or swapped.
	Field string
	// SetUp is the rule that the change adds, which draws a constant nonce.
	SetUp string

	// Loose is the new variable that one occurrence of the variable loosened has become.
	Loose, loosened string
	// Freed are the variables whose values the change sets free, and Supplied those that the attacker now chooses.
	Freed, Supplied []string

	// carry turns a value of the theory's message into one of the mutant's.
	carry Equation
	// rules are all those whose text changes with a message.
	rules []string
	edits []edit
}

// Spared is a check that gets no mutant.
type Spared struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// DropsRestriction reports whether the change takes out the restriction Subject, or a part of it.
func (c Change) DropsRestriction() bool {
	return c.Operator == DropRestriction || c.Operator == DropConjunct
}

// Carry turns the values of a step of the theory into those of the same step of the mutant, as far as it can.
func (c Change) Carry(rule string, values Binding) Binding {
	carried := Binding{}
	for name, value := range values {
		if carried[name] = value; c.carry.Left != nil {
			carried[name] = value.Map(func(t *Term) *Term {
				if parts := (Binding{}); parts.Match([]*Term{c.carry.Left}, []*Term{t}) && sameLengths(c.carry.Left, t) {
					return parts.Term(c.carry.Right)
				}
				return t
			})
		}
	}
	if value := carried[c.loosened]; rule == c.Rule && value != nil && carried[c.Loose] == nil {
		carried[c.Loose] = value
	}
	return carried
}

// sameLengths tells a message from a longer one, whose last fields the pattern's last variable would match together.
func sameLengths(pattern, value *Term) bool {
	return slices.EqualFunc(pattern.Args, value.Args, func(a, b *Term) bool { return !a.Is("pair") || len(a.Items()) == len(b.Items()) })
}

// Changed returns the source with one change made.
func (s *Source) Changed(change Change) (*Source, error) { return s.edited(change.edits) }

// Changes derives every change, and names the checks that get none. Those of one rule come together, the narrowest first.
func (o Outline) Changes() ([]Change, []Spared) {
	d := deriver{Outline: o, constants: o.constants(), crypto: o.cryptography(), named: map[string]int{}}
	for _, rule := range o.rules {
		for i, premise := range rule.premises {
			if premise.name == "Fr" {
				d.spoilNonce(rule, premise)
				continue
			}
			d.loosen(rule, i)
			d.dropPremise(rule, i)
		}
		for _, action := range rule.actions {
			d.dropAction(rule, action)
		}
	}
	d.changeMessages()
	d.makePersistent()
	for _, restriction := range o.Restrictions {
		d.dropRestriction(restriction)
	}
	return d.changes, d.spared
}

type deriver struct {
	Outline
	constants map[string]bool
	crypto    cryptography
	changes   []Change
	spared    []Spared
	named     map[string]int
}

func (d *deriver) spare(name, reason string) {
	if check := (Spared{name, reason}); !slices.Contains(d.spared, check) {
		d.spared = append(d.spared, check)
	}
}

func (d *deriver) add(at token, change Change) {
	if change.Rule != "" {
		change.Name = change.Rule + ": " + change.Name
	}
	if d.named[change.Name]++; d.named[change.Name] > 1 {
		change.Name = strings.Replace(change.Name, " => ", fmt.Sprintf(" (%d) => ", d.named[change.Name]), 1)
	}
	change.File, change.Line, change.Side = at.file, at.line, d.sideOf(change)
	d.changes = append(d.changes, change)
}

// constants returns the words that look like variables and are not.
func (o Outline) constants() map[string]bool {
	constants := map[string]bool{"XOR": true}
	builtin := map[string]string{"signing": "true", "revealing-signing": "true", "dest-signing": "true", "xor": "zero",
		"diffie-hellman": "DH_neutral", "bilinear-pairing": "DH_neutral"}
	for i, t := range o.rest {
		if textAt(o.rest, i+1) == "/" && textAt(o.rest, i+2) == "0" || textAt(o.rest, i+1) == "(" && textAt(o.rest, i+2) == ")" {
			constants[t.text] = true
		}
		constants[builtin[t.text]] = true
	}
	return constants
}

// occurrence is one place where a fact has a variable.
type occurrence struct {
	name, mark string
	at         int // in the fact's args
	// exposed says that only tuples enclose it.
	exposed bool
}

func (v occurrence) String() string { return v.mark + v.name }

func (v occurrence) received() string { return "In(" + v.String() + ")" }

var sortSuffixes = map[string]string{"pub": "$", "fresh": "~", "nat": "%"}

func (d *deriver) occurrences(facts ...factText) []occurrence {
	var found []occurrence
	for _, fact := range facts {
		args, depth := fact.args, 0
		for i, t := range args {
			switch before, after := textAt(args, i-1), textAt(args, i+1); {
			case nesting(t) != 0:
				depth += nesting(t)
			case !t.isWord() || unicode.IsDigit(rune(t.text[0])) || isApplied(args, i) || before == ":" || d.constants[t.text]:
			default:
				v := occurrence{name: t.text, at: i}
				if isSortMark(before) {
					v.mark, before = before, textAt(args, i-2)
				} else if after == ":" {
					v.mark = sortSuffixes[textAt(args, i+2)]
				}
				v.exposed = depth == 1 && strings.Contains("(<,", before) && strings.Contains(")>,", after)
				found = append(found, v)
			}
		}
	}
	return found
}

func count(list []occurrence, name string) int {
	n := 0
	for _, v := range list {
		if v.name == name {
			n++
		}
	}
	return n
}

// loosen gives each occurrence of a variable in a premise a name of its own, so that it matches anything.
func (d *deriver) loosen(rule ruleText, index int) {
	premise := rule.premises[index]
	bound, all := d.occurrences(rule.premises...), d.occurrences(rule.facts()...)
	earlier, here := d.occurrences(rule.premises[:index]...), d.occurrences(premise)
	for i, v := range here {
		switch {
		case count(all, v.name) == 1: // It matches anything already.
		case count(all, v.name) == 2 && count(earlier, v.name)+count(here[:i], v.name) == 1 && d.hasLoosened(rule, v.name):
		case premise.name == "In" && v.exposed && (v.mark == "$" || count(bound, v.name) == 1): // The attacker chooses it already.
		default:
			loose := unusedName(rule, strings.ReplaceAll(v.name, ".", "_")+"_any")
			changed := premise
			changed.args = slices.Clone(premise.args)
			changed.args[v.at].text = loose
			place := v.String()
			if count(here, v.name) > 1 {
				place += fmt.Sprintf("#%d", count(here[:i+1], v.name))
			}
			change := Change{Name: place + " in " + label(rule.premises, index) + " => any", Operator: LoosenVariable,
				loosened: v.name, Loose: loose, Freed: []string{v.name}}
			loosened := rule
			if premise.name == "In" {
				loosened.actions = change.follow(rule.actions, premise, v.at)
				loosened.conclusions = change.follow(rule.conclusions, premise, v.at)
			}
			d.changePremise(loosened, index, []factText{changed}, change)
		}
	}
}

// follow loosens each copy of a received message too, so that a rule which logs or keeps the message still has the
// one that it received. A copy is of the whole message, or of the item of its tuple that has the variable.
func (c *Change) follow(facts []factText, received factText, at int) []factText {
	start, end, depth := 1, len(received.args)-1, 0
	spans := [][2]int{{start, end}}
	for i, t := range received.args {
		depth += nesting(t)
		if separates := depth == 1 && strings.Contains("<,>", t.text); separates && i < at {
			start = i + 1
		} else if separates {
			end = min(end, i)
		}
	}
	spans = append(spans, [2]int{start, end})
	sameText := func(a, b token) bool { return a.text == b.text }
	facts = slices.Clone(facts)
	for i, fact := range facts {
		args := slices.Clone(fact.args)
		for _, span := range spans {
			message := received.args[span[0]:span[1]]
			for from := 0; len(message) > 2 && from+len(message) <= len(args); from++ {
				if slices.EqualFunc(args[from:from+len(message)], message, sameText) {
					args[from+at-span[0]].text = c.Loose
				}
			}
		}
		if !slices.Equal(args, fact.args) {
			facts[i].args = args
			c.edits = append(c.edits, replace(fact.tokens, facts[i].String())...)
		}
	}
	return facts
}

// nesting is 1 for a token that opens a function's arguments, and -1 for one that closes them.
func nesting(t token) int {
	switch t.text {
	case "(", "{":
		return 1
	case ")", "}":
		return -1
	}
	return 0
}

// hasLoosened reports whether another occurrence of the rule's variable has its change.
func (d *deriver) hasLoosened(rule ruleText, name string) bool {
	return slices.ContainsFunc(d.changes, func(c Change) bool { return c.Rule == rule.name && c.loosened == name })
}

func unusedName(rule ruleText, name string) string {
	for slices.ContainsFunc(rule.tokens, func(t token) bool { return strings.EqualFold(t.text, name) }) {
		name += "_"
	}
	return name
}

// label names a premise, with its number among those of the same name if there are several.
func label(premises []factText, index int) string {
	name := premises[index].name
	same := func(facts []factText) int {
		return len(slices.DeleteFunc(slices.Clone(facts), func(f factText) bool { return f.name != name }))
	}
	if same(premises) == 1 {
		return name
	}
	return fmt.Sprintf("%s#%d", name, same(premises[:index+1]))
}

func (d *deriver) dropPremise(rule ruleText, index int) {
	premise := rule.premises[index]
	change := Change{Name: label(rule.premises, index) + " => dropped", Operator: DropPremise}
	bound, here := d.occurrences(rule.premises...), d.occurrences(premise)
	checks := indexOf(premise.args[1:], "(") >= 0 || indexOf(premise.args, "{") >= 0
	for _, t := range premise.args {
		checks = checks || d.constants[t.text] || isOperator(t)
	}
	for _, v := range here {
		change.Freed = append(change.Freed, v.name)
		checks = checks || v.mark != "$" && count(bound, v.name) > count(here, v.name)
	}
	if premise.name != "In" || checks {
		d.changePremise(rule, index, nil, change)
	}
}

// supply returns each variable of the lost facts that the rule uses and no longer binds.
func (d *deriver) supply(rule ruleText, lost ...factText) (supplied []occurrence) {
	bound, used := d.occurrences(rule.premises...), d.occurrences(slices.Concat(rule.actions, rule.conclusions)...)
	for _, v := range d.occurrences(lost...) {
		if v.mark != "$" && count(bound, v.name) == 0 && count(used, v.name) > 0 {
			supplied, bound = append(supplied, v), append(bound, v)
		}
	}
	return supplied
}

func (d *deriver) signsWith(rule ruleText, key string) bool {
	return slices.ContainsFunc(rule.conclusions, func(fact factText) bool {
		return slices.ContainsFunc(d.crypto.calls(fact.args), func(one call) bool {
			p, ok := d.crypto.primitives[one.function]
			return ok && p.protection == signs && p.maker == one.function && len(one.args) == 2 && p.payload < 2 && variableIn(one.args[1-p.payload]) == key
		})
	})
}

// changePremise puts facts in the place of a premise. The attacker supplies each value that no premise binds any more.
func (d *deriver) changePremise(rule ruleText, index int, facts []factText, change Change) {
	premise := rule.premises[index]
	rule.premises = slices.Concat(rule.premises[:index], facts, rule.premises[index+1:])
	var texts []string
	for _, fact := range facts {
		texts = append(texts, fact.String())
	}
	for _, v := range d.supply(rule, premise) {
		if d.signsWith(rule, v.name) {
			d.spare(rule.name+": "+v.String()+" in "+premise.name, "the rule signs with this key, which the attacker cannot supply")
			return
		}
		texts, change.Supplied = append(texts, v.received()), append(change.Supplied, v.name)
	}
	change.Rule, change.Subject = rule.name, premise.name
	change.Before, change.After = premise.String(), strings.Join(texts, ", ")
	if change.After == "" {
		change.edits = dropItem(rule.tokens, premise.tokens)
	} else {
		change.edits = append(change.edits, replace(premise.tokens, change.After)...)
	}
	d.add(premise.tokens[0], change)
}

// isCheck reports whether a restriction reads an action, or the action is a restriction itself.
func (o Outline) isCheck(action factText) bool {
	reads := func(r Heading) bool { return slices.Contains(r.Actions, action.signature()) }
	return action.name == "_restrict" || slices.ContainsFunc(o.Restrictions, reads) || slices.ContainsFunc(o.rules, func(r ruleText) bool {
		return has(r.actions, "_restrict") && slices.Contains(o.actionsOf(r.tokens), action.signature())
	})
}

// dropAction takes out an action that only restrictions read. Without an action that a lemma reads, the
// lemma would say something else. Dropping an action's only use is dropping its restriction.
func (d *deriver) dropAction(rule ruleText, action factText) {
	uses := 0
	for _, other := range d.rules {
		uses += len(slices.DeleteFunc(slices.Clone(other.actions), func(f factText) bool { return f.name != action.name }))
	}
	if !d.isCheck(action) || uses == 1 && action.name != "_restrict" {
		return
	}
	text := spell(action.tokens)
	if at := slices.IndexFunc(d.Lemmas, func(l Heading) bool { return slices.Contains(l.Actions, action.signature()) }); at >= 0 {
		d.spare(rule.name+": "+text, "the lemma "+d.Lemmas[at].Name+" reads this action too")
		return
	}
	change := Change{Name: text + " => dropped", Operator: DropAction, Rule: rule.name, Subject: action.name,
		Before: text, edits: dropItem(rule.tokens, action.tokens)}
	for _, v := range d.occurrences(action) {
		change.Freed = append(change.Freed, v.name)
	}
	d.add(action.tokens[0], change)
}

// makePersistent lets each linear fact that some rule consumes be used any number of times.
func (d *deriver) makePersistent() {
	done := map[string]bool{"Fr": true, "In": true}
	for _, consumer := range d.rules {
		for _, premise := range consumer.premises {
			if done[premise.name] || premise.isPersistent() {
				continue
			}
			done[premise.name] = true
			name := "!" + premise.name
			if slices.ContainsFunc(d.rules, func(r ruleText) bool { return has(r.actions, premise.name) }) {
				name += "_kept" // Tamarin warns if an action has the name of a persistent fact.
			}
			change := Change{Name: "fact " + premise.name + " => persistent", Operator: MakePersistent, Subject: premise.name,
				Before: premise.name + "(...)", After: name + "(...)"}
			for _, rule := range d.rules {
				for _, fact := range slices.Concat(rule.premises, rule.conclusions) {
					if fact.name == premise.name {
						change.edits = append(change.edits, edit{fact.tokens[0], name})
					}
				}
			}
			d.add(premise.tokens[0], change)
		}
	}
}
