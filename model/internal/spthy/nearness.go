package spthy

import (
	"math"
	"slices"
	"strings"
)

// Nearness guesses, for each lemma, how likely the change is to falsify it. A lemma is near if it speaks of
// the changed rule's actions, above all of those with the freed variables, and of little else.
func (o Outline) Nearness(change Change) map[string]float64 {
	d := deriver{Outline: o, constants: o.constants()}
	weights := map[string]float64{}
	raise := func(action string, weight float64) { weights[action] = max(weights[action], weight) }
	freed := func(v occurrence) bool { return slices.Contains(change.Freed, v.name) }
	changed := o.changedRules(change)
	for _, rule := range o.downstream(changed) {
		for _, action := range rule.actions {
			raise(action.signature(), 1)
		}
	}
	for _, rule := range changed {
		for _, action := range rule.actions {
			raise(action.signature(), 4)
			if slices.ContainsFunc(d.occurrences(action), freed) {
				raise(action.signature(), 6)
			}
		}
	}
	for _, rule := range o.rules {
		for _, action := range rule.actions {
			if has(rule.conclusions, change.Subject) {
				raise(action.signature(), 3)
			}
		}
	}
	for _, restriction := range o.Restrictions {
		if restriction.reads(change.Subject) {
			for _, action := range restriction.Actions {
				raise(action, 5)
			}
		}
	}
	nearness := map[string]float64{}
	for _, lemma := range o.Lemmas {
		for _, action := range lemma.Actions {
			nearness[lemma.Name] += weights[action] / math.Sqrt(float64(len(lemma.Actions)))
		}
		if change.Operator == MakePersistent && strings.Contains(lemma.Formula, "=#") { // It says that something happens once.
			nearness[lemma.Name] *= 2
		}
	}
	return nearness
}

func has(facts []factText, name string) bool {
	return slices.ContainsFunc(facts, func(f factText) bool { return f.name == name })
}

// attackerActions are the actions of the attacker's own steps, as name/arity.
var attackerActions = []string{"K/1", "KU/1", "KD/1"}

// changedRules lists the rules that the change edits, or lets fire where they could not. A restriction on the
// attacker's actions holds back every rule that receives a message.
func (o Outline) changedRules(change Change) []ruleText {
	var read []string
	for _, restriction := range o.Restrictions {
		if change.DropsRestriction() && restriction.Name == change.Subject {
			read = restriction.Actions
		}
	}
	freesAttacker := slices.ContainsFunc(read, func(action string) bool { return slices.Contains(attackerActions, action) })
	return slices.DeleteFunc(slices.Clone(o.rules), func(rule ruleText) bool {
		return rule.name != change.Rule && !slices.Contains(change.rules, rule.name) &&
			(!freesAttacker || !has(rule.premises, "In")) &&
			(change.Operator != MakePersistent || !has(rule.premises, change.Subject)) &&
			!slices.ContainsFunc(rule.actions, func(f factText) bool { return slices.Contains(read, f.signature()) })
	})
}

// downstream lists the given rules, and those that may use what a listed rule produces.
func (o Outline) downstream(rules []ruleText) []ruleText {
	rules = slices.Clone(rules)
	for i := 0; i < len(rules); i++ {
		for _, rule := range o.rules {
			uses := slices.ContainsFunc(rules[i].conclusions, func(f factText) bool {
				return has(rule.premises, f.name) || f.name == "Out" && has(rule.premises, "In")
			})
			if uses && !slices.ContainsFunc(rules, func(r ruleText) bool { return r.name == rule.name }) {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

// Reach lists the actions, as name/arity, of the steps that a change can add to a run: those of the changed
// rules and of all that depend on them, and the attacker's own.
func (o Outline) Reach(change Change) []string {
	actions := slices.Clone(attackerActions)
	for _, rule := range o.downstream(o.changedRules(change)) {
		for _, action := range rule.actions {
			actions = append(actions, action.signature())
		}
	}
	return actions
}

// SoleRestriction names the restriction that all the changes take away, in whole or for one action, or is "". A
// restriction that only compares the arguments of one action does not count: it is how a rule makes a check.
func (o Outline) SoleRestriction(changes []Change) string {
	for _, restriction := range o.Restrictions {
		other := func(c Change) bool {
			return (!c.DropsRestriction() || c.Subject != restriction.Name) &&
				(c.Operator != DropAction || !restriction.reads(c.Subject))
		}
		compares := strings.Count(restriction.Formula, "@") == 1 && !strings.Contains(restriction.Formula, "'")
		if len(changes) > 0 && !compares && !slices.ContainsFunc(changes, other) {
			return restriction.Name
		}
	}
	return ""
}

func (h Heading) reads(action string) bool {
	return slices.ContainsFunc(h.Actions, func(a string) bool { return strings.HasPrefix(a, action+"/") })
}
