package spthy

import (
	"regexp"
	"slices"
)

// Side says whose rules a change edits.
type Side string

// A change to the attacker's or the claims' rules is no mistake in the protocol. It tests how the theory is set up.
const (
	Protocol Side = "protocol"
	Attacker Side = "attacker"
	Claims   Side = "claims"
)

var (
	attackerName = regexp.MustCompile(`(?i)reveal|compromis|corrupt|leak|steal`)
	claimName    = regexp.MustCompile(`(?i)claim`)
)

func (o Outline) sideOf(change Change) Side {
	var sides []Side
	for _, rule := range o.changedRules(change) {
		sides = append(sides, o.side(rule))
	}
	if sides = slices.Compact(sides); len(sides) != 1 {
		return Protocol
	}
	return sides[0]
}

// side guesses a rule's part. The attacker's rules only give away what the state holds, and the claims' only
// announce it. A rule that uses up a fact counts as either only if its names say so.
func (o Outline) side(rule ruleText) Side {
	if has(rule.premises, "In") || has(rule.premises, "Fr") || len(rule.premises) == 0 || len(rule.actions) == 0 {
		return Protocol
	}
	onlyReads := !slices.ContainsFunc(rule.premises, func(f factText) bool { return !f.isPersistent() })
	givesAway := !slices.ContainsFunc(rule.conclusions, func(f factText) bool {
		return f.name != "Out" || slices.ContainsFunc(itemsOf(f.args), func(item []token) bool { return variableIn(item) == "" })
	})
	switch {
	case len(rule.conclusions) > 0 && attackerName.MatchString(rule.name), len(rule.conclusions) > 0 && givesAway && onlyReads:
		return Attacker
	case len(rule.conclusions) > 0 || slices.ContainsFunc(rule.actions, o.isCheck):
	case onlyReads || claimName.MatchString(rule.name) || has(rule.actions, rule.premises[0].name):
		return Claims
	}
	return Protocol
}
