package spthy

import (
	"fmt"
	"slices"
	"strings"
)

// spoilNonce gives a fresh value to the attacker, and has a rule use one value again and again. A value that is in no
// message, such as a session's id, is no nonce, and a long-term key is used again and again already.
func (d *deriver) spoilNonce(rule ruleText, premise factText) {
	drawn := d.occurrences(premise)
	if len(drawn) != 1 || !d.travels(rule, drawn[0].name, map[string]bool{}) {
		return
	}
	v, last := drawn[0], rule.conclusions[len(rule.conclusions)-1]
	change := Change{Rule: rule.name, Subject: "Fr", Before: premise.String(), Freed: []string{v.name}}
	if !slices.ContainsFunc(rule.conclusions, func(f factText) bool {
		return f.name == "Out" && slices.ContainsFunc(d.occurrences(f), func(w occurrence) bool { return w.name == v.name && w.exposed })
	}) {
		public, out := change, "Out"+spell(premise.args)
		public.Name, public.Operator, public.After = v.String()+" => public", PublishNonce, premise.String()+" and "+out
		public.edits = []edit{{last.tokens[0], out + ", " + last.tokens[0].text}}
		d.add(premise.tokens[0], public)
	}
	onlyDraws := !slices.ContainsFunc(rule.premises, func(f factText) bool { return f.name != "Fr" })
	if onlyDraws && slices.ContainsFunc(rule.conclusions, func(f factText) bool { return f.isPersistent() && count(d.occurrences(f), v.name) > 0 }) {
		return
	}
	change.SetUp = "Constant_" + strings.ReplaceAll(v.name, ".", "_") + "_of_" + rule.name
	change.Name, change.Operator, change.After = v.String()+" => constant", ReuseNonce, "!"+change.SetUp+spell(premise.args)
	change.edits = append(replace(premise.tokens, change.After),
		edit{rule.tokens[len(rule.tokens)-1], fmt.Sprintf("] rule %s: [ %s ] --> [ %s ]", change.SetUp, premise, change.After)})
	d.add(premise.tokens[0], change)
}

// travels reports whether a rule's variable can be part of a message, in this rule or in one that reads its facts.
func (d *deriver) travels(rule ruleText, name string, seen map[string]bool) bool {
	if seen[rule.name+" "+name] {
		return false
	}
	seen[rule.name+" "+name] = true
	for _, fact := range rule.facts() {
		if (fact.name == "Out" || fact.name == "In") && count(d.occurrences(fact), name) > 0 {
			return true
		}
	}
	for _, fact := range rule.conclusions {
		for i, arg := range fact.arguments() {
			if count(d.occurrences(factText{args: arg}), name) > 0 && d.travelsFrom(fact.name, i, seen) {
				return true
			}
		}
	}
	return false
}

// travelsFrom asks the same of one argument of a fact.
func (d *deriver) travelsFrom(fact string, index int, seen map[string]bool) bool {
	for _, reader := range d.rules {
		for _, premise := range reader.premises {
			if args := premise.arguments(); premise.name == fact && index < len(args) &&
				slices.ContainsFunc(d.occurrences(factText{args: args[index]}), func(v occurrence) bool { return d.travels(reader, v.name, seen) }) {
				return true
			}
		}
	}
	return false
}
