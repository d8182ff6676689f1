package spthy

import (
	"fmt"
	"slices"
	"strings"
)

// field is one item of what a call protects.
type field struct {
	arg, item int
	text      []token
}

// message is one kind of signed, encrypted or hashed term. Its calls are in the rules that make it and in those
// that check it, and a change is made to all of them together.
type message struct {
	primitive
	// sample is the call that names the message and its fields: that of a sender, if there is one.
	sample call
	sender ruleText
	calls  []call
	rules  []ruleText
}

func (c cryptography) fields(one call) (fields []field) {
	p := c.primitives[one.function]
	for arg, text := range one.args {
		if p.protection == hashes || arg == p.payload {
			for item, text := range itemsOf(text) {
				fields = append(fields, field{arg, item, text})
			}
		}
	}
	return fields
}

// includes reports whether a call has the message's form: as many fields, and no other tag in any of them.
func (c cryptography) includes(m *message, one call) bool {
	if p, ok := c.primitives[one.function]; !ok || p.maker != m.maker || p.protection == opens {
		return false
	}
	return !slices.ContainsFunc(m.calls, func(other call) bool {
		return !slices.EqualFunc(c.fields(one), c.fields(other), func(a, b field) bool {
			return a.item == b.item && (!isConstant(a.text) || !isConstant(b.text) || a.text[0].text == b.text[0].text)
		})
	})
}

// isOpaque reports whether a call takes its message whole, so that it may stand for any of the same function.
func (c cryptography) isOpaque(one call) bool {
	return !slices.ContainsFunc(c.fields(one), func(f field) bool { return f.item > 0 || variableIn(f.text) == "" })
}

func (d *deriver) messages() (messages []*message) {
	for _, rule := range d.rules {
		for _, fact := range rule.facts() {
			for _, one := range d.crypto.calls(fact.args) {
				p, ok := d.crypto.primitives[one.function]
				if !ok || p.protection == opens || len(d.crypto.fields(one)) == 0 {
					continue
				}
				at := slices.IndexFunc(messages, func(m *message) bool { return d.crypto.includes(m, one) })
				if at < 0 {
					at, messages = len(messages), append(messages, &message{primitive: d.crypto.primitives[p.maker], sample: one, sender: rule})
				}
				messages[at].note(rule, fact, one)
			}
		}
	}
	return messages
}

func (m *message) note(rule ruleText, fact factText, one call) {
	sends := func(r ruleText) bool {
		return slices.ContainsFunc(r.conclusions, func(f factText) bool {
			return f.name == "Out" && strings.Contains(spell(f.args), spell(m.sample.args[m.payload]))
		})
	}
	if one.function == m.maker && fact.name == "Out" && (m.sample.function != m.maker || !sends(m.sender)) {
		m.sample, m.sender = one, rule
	}
	if m.calls = append(m.calls, one); len(m.rules) == 0 || m.rules[len(m.rules)-1].name != rule.name {
		m.rules = append(m.rules, rule)
	}
}

// changeMessages derives the mistakes that a protocol's sender and receiver make together.
func (d *deriver) changeMessages() {
	messages := d.messages()
	for _, m := range messages {
		if reason := d.whyFixed(m, messages); reason != "" {
			d.spare(m.sender.name+": "+spell(m.sample.tokens()), reason)
			continue
		}
		fields := d.crypto.fields(m.sample)
		for i, f := range fields {
			if len(fields) > 1 || m.protection == signs {
				d.changeMessage(m, Change{Name: spell(f.text) + " in " + m.maker + " => left out", Operator: LeaveOut, Field: f.name(), Freed: d.variablesIn(f.text)},
					func(_ ruleText, one call) []token { return d.leaveOut(one, i) })
			}
		}
		if m.protection == encrypts || m.protection == hashes && len(m.sample.args) == 1 {
			d.changeMessage(m, Change{Name: spell(m.sample.tokens()) + " => plain", Operator: Unprotect},
				func(_ ruleText, one call) []token { return one.args[m.payload] })
		}
		d.swapIdentities(m)
		d.swapKeys(m, messages)
	}
}

func (d *deriver) variablesIn(term []token) (names []string) {
	for _, v := range d.occurrences(factText{args: term}) {
		names = append(names, v.name)
	}
	return names
}

func (f field) name() string {
	if name := variableIn(f.text); name != "" {
		return name
	}
	return spell(f.text)
}

// whyFixed says why a message cannot be changed at all of its ends, or returns "".
func (d *deriver) whyFixed(m *message, all []*message) string {
	c := d.crypto
	for _, one := range c.calls(c.elsewhere) {
		if c.includes(m, one) || one.function == m.maker && c.isOpaque(one) {
			return "a formula or a macro has this term too"
		}
	}
	for _, rule := range d.rules {
		for _, fact := range rule.facts() {
			for _, one := range c.calls(fact.args) {
				if p := c.primitives[one.function]; p.protection == opens && p.maker == m.maker {
					return "the rule " + rule.name + " takes such terms apart with " + one.function
				}
			}
		}
	}
	for _, other := range all {
		if other != m && other.maker == m.maker && len(m.rules) == 1 && (c.isOpaque(m.sample) || c.isOpaque(other.sample)) {
			return "no other rule has a term of this form, so its other end is not known"
		}
	}
	return ""
}

// leaveOut takes a field out of what a call protects. What is no longer encrypted travels beside the cipher text.
func (d *deriver) leaveOut(one call, index int) []token {
	f := d.crypto.fields(one)[index]
	one.args = slices.Clone(one.args)
	one.args[f.arg] = tupleOf(slices.Delete(itemsOf(one.args[f.arg]), f.item, f.item+1))
	if d.crypto.primitives[one.function].protection == encrypts {
		return tupleOf([][]token{f.text, one.tokens()})
	}
	return one.tokens()
}

// changeMessage rewrites every call of a message, in every rule.
func (d *deriver) changeMessage(m *message, change Change, rewrite func(ruleText, call) []token) {
	var at token
	for _, rule := range m.rules {
		changed := func(facts []factText) []factText {
			facts = slices.Clone(facts)
			for i := range facts {
				facts[i].args = d.crypto.rewrite(facts[i].args, func(one call) []token {
					if !d.crypto.includes(m, one) {
						return nil
					}
					return rewrite(rule, one)
				})
			}
			return facts
		}
		mutated := rule
		mutated.premises, mutated.actions, mutated.conclusions = changed(rule.premises), changed(rule.actions), changed(rule.conclusions)
		var supplied []string
		for _, v := range d.supply(mutated, rule.premises...) {
			supplied = append(supplied, v.received())
		}
		for i, fact := range mutated.facts() {
			if fact.String() != rule.facts()[i].String() {
				change.edits = append(change.edits, replace(fact.tokens, strings.Join(append([]string{fact.String()}, supplied...), ", "))...)
				if supplied = nil; rule.name == m.sender.name {
					at = fact.tokens[0]
				}
			}
		}
		change.rules = append(change.rules, rule.name)
	}
	change.Rule, change.Subject = m.sender.name, m.maker
	change.Before, change.After = spell(m.sample.tokens()), spell(rewrite(m.sender, m.sample))
	if change.Operator != Swap {
		change.carry = d.equationOf(m, rewrite)
	}
	if len(change.edits) > 0 {
		d.add(at, change)
	}
}

// equationOf says what a rewriting makes of any value of the message. Its sides are nil if that cannot be told.
func (d *deriver) equationOf(m *message, rewrite func(ruleText, call) []token) Equation {
	general := call{m.sample.function, make([][]token, len(m.sample.args))}
	for arg, text := range m.sample.args {
		items := itemsOf(text)
		for item := range items {
			if !isConstant(items[item]) {
				items[item] = words(fmt.Sprintf("x%d_%d", arg, item))
			}
		}
		general.args[arg] = tupleOf(items)
	}
	left, leftErr := parseValue(spell(general.tokens()), nil)
	right, rightErr := parseValue(spell(rewrite(m.sender, general)), nil)
	if leftErr != nil || rightErr != nil {
		return Equation{}
	}
	return Equation{left, right}
}

// inEveryRule writes a term with the variables of each of the message's rules, or returns nil if one lacks some.
func (d *deriver) inEveryRule(m *message, term []token) map[string][]token {
	spelt := map[string][]token{}
	for _, rule := range m.rules {
		has, text := d.occurrences(rule.facts()...), slices.Clone(term)
		for _, v := range slices.Backward(d.occurrences(factText{args: term})) {
			at := slices.IndexFunc(has, func(w occurrence) bool { return w.name == v.name })
			if at < 0 {
				return nil
			}
			start := v.at
			if isSortMark(textAt(text, start-1)) {
				start--
			}
			text = slices.Replace(text, start, v.at+1, words(strings.Fields(has[at].mark+" "+v.name)...)...)
		}
		spelt[rule.name] = text
	}
	return spelt
}

// identities names the variables under which rules look up keys: those beside a fresh value in a small persistent fact.
func (d *deriver) identities() (names []string) {
	places := map[string][]int{}
	for _, rule := range d.rules {
		for _, fact := range rule.conclusions {
			args := fact.arguments()
			for i, arg := range args {
				if fact.isPersistent() && has(rule.premises, "Fr") && len(args) <= 3 && indexOf(fact.args, "~") >= 0 && arg[0].text == "$" {
					places[fact.name] = append(places[fact.name], i)
				}
			}
		}
	}
	for _, rule := range d.rules {
		for _, fact := range rule.premises {
			for i, arg := range fact.arguments() {
				if name := variableIn(arg); name != "" && slices.Contains(places[fact.name], i) && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	return names
}

// swapIdentities has a message name the other party. If it names both, their order means nothing.
func (d *deriver) swapIdentities(m *message) {
	fields, identities := d.crypto.fields(m.sample), d.identities()
	for i, f := range fields {
		for _, other := range identities {
			spelt := d.inEveryRule(m, words(other))
			named := slices.ContainsFunc(fields, func(g field) bool { return g.name() == other })
			if spelt == nil || named || !slices.Contains(identities, f.name()) {
				continue
			}
			name := spell(f.text) + " in " + m.maker + " => " + spell(spelt[m.sender.name])
			d.changeMessage(m, Change{Name: name, Operator: Swap, Field: f.name(), Freed: d.variablesIn(f.text)}, func(rule ruleText, one call) []token {
				place := d.crypto.fields(one)[i]
				items := itemsOf(one.args[place.arg])
				items[place.item], one.args = spelt[rule.name], slices.Clone(one.args)
				one.args[place.arg] = tupleOf(items)
				return one.tokens()
			})
		}
	}
}

// keyOf returns the argument that holds the key of a cipher or a MAC, or -1.
func (m *message) keyOf() int {
	switch {
	case len(m.sample.args) != 2 || m.protection == signs:
		return -1
	case m.protection == hashes && len(itemsOf(m.sample.args[1])) > 1:
		return 0
	}
	return 1 - m.payload
}

// swapKeys protects a message with the key of another, where both of its ends have that key.
func (d *deriver) swapKeys(m *message, all []*message) {
	key := m.keyOf()
	if key < 0 {
		return
	}
	unmarked := func(term []token) string { return marks.Replace(spell(term)) }
	tried := []string{unmarked(m.sample.args[key])}
	for _, other := range all {
		if other.keyOf() < 0 {
			continue
		}
		wrong := other.sample.args[other.keyOf()]
		spelt := d.inEveryRule(m, wrong)
		if spelt == nil || slices.Contains(tried, unmarked(wrong)) {
			continue
		}
		tried = append(tried, unmarked(wrong))
		name := "key " + spell(m.sample.args[key]) + " of " + m.maker + " => " + spell(spelt[m.sender.name])
		d.changeMessage(m, Change{Name: name, Operator: Swap}, func(rule ruleText, one call) []token {
			one.args = slices.Clone(one.args)
			one.args[key] = spelt[rule.name]
			return one.tokens()
		})
	}
}

var marks = strings.NewReplacer("~", "", "$", "")
