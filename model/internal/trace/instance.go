package trace

import (
	"fmt"
	"slices"

	"github.com/tac/tac/model/internal/spthy"
)

// Instance is a step as Tamarin prints it: by its facts.
type Instance struct {
	Rule        string       `json:"rule"`
	Premises    []spthy.Fact `json:"premises"`
	Actions     []spthy.Fact `json:"actions"`
	Conclusions []spthy.Fact `json:"conclusions"`
}

// AttackerInstance is the step in which the attacker [Sends] or [Builds] a message.
func AttackerInstance(rule string, message *spthy.Term) Instance {
	return Instance{Rule: rule, Actions: []spthy.Fact{{Name: rule, Args: []*spthy.Term{message}}}}
}

// attackerMessage returns the message of one of the attacker's own steps, or nil for the step of a rule.
func (i Instance) attackerMessage() *spthy.Term {
	if !isAttackers(i.Rule) {
		return nil
	}
	return i.Actions[0].Args[0]
}

// Steps finds the values that each instance gives to its rule's variables. It keeps the attacker's own steps only
// if a formula can tell that they happen. Each unknown natural number gets a value of its own.
func Steps(theory *spthy.Theory, instances []Instance) ([]Step, error) {
	steps, numbers := []Step{}, numbering{}
	for _, instance := range instances {
		if message := instance.attackerMessage(); message != nil {
			if theory.WatchesAttacker {
				steps = append(steps, Step{instance.Rule, spthy.Binding{Message: message.Map(numbers.value)}})
			}
			continue
		}
		rule := theory.Rule(instance.Rule)
		if rule == nil {
			return nil, fmt.Errorf("step %d: the theory has no rule %s", len(steps)+1, instance.Rule)
		}
		values, err := instance.values(theory, rule, numbers)
		if err != nil {
			return nil, fmt.Errorf("step %d is no instance of the rule %s: %w", len(steps)+1, rule.Name, err)
		}
		steps = append(steps, Step{rule.Name, values})
	}
	return steps, nil
}

// values matches the instance's facts with the rule's. An argument that an equation may have changed is only a hint.
func (i Instance) values(theory *spthy.Theory, rule *spthy.Rule, numbers numbering) (spthy.Binding, error) {
	var exact, hints struct{ patterns, values []*spthy.Term }
	for _, side := range [][2][]spthy.Fact{{rule.Premises, i.Premises}, {rule.Conclusions, i.Conclusions}, {rule.Actions, i.Actions}} {
		facts := slices.Clone(side[1])
		for _, pattern := range side[0] {
			at := slices.IndexFunc(facts, func(f spthy.Fact) bool { return f.Name == pattern.Name && len(f.Args) == len(pattern.Args) })
			if at < 0 {
				return nil, fmt.Errorf("it lacks %s", pattern)
			}
			for n, arg := range pattern.Args {
				list := &exact
				if theory.Reducible(arg) {
					list = &hints
				}
				list.patterns, list.values = append(list.patterns, arg), append(list.values, facts[at].Args[n].Map(numbers.value))
			}
			facts = slices.Delete(facts, at, at+1)
		}
	}
	values := spthy.Binding{}
	if !values.Match(exact.patterns, exact.values) {
		return nil, fmt.Errorf("no values of its variables give the facts %s", slices.Concat(i.Premises, i.Actions, i.Conclusions))
	}
	for n, pattern := range hints.patterns {
		takeHint(values, pattern, hints.values[n])
	}
	return values, nil
}

// takeHint binds the variables in those parts of a pattern that the value still shows.
func takeHint(values spthy.Binding, pattern, value *spthy.Term) {
	if values.Match([]*spthy.Term{pattern}, []*spthy.Term{value}) || !value.Is(pattern.Name) || len(value.Args) != len(pattern.Args) {
		return
	}
	for n, arg := range pattern.Args {
		takeHint(values, arg, value.Args[n])
	}
}

// numbering gives the unknown natural numbers of a trace the values 1, 2, 3 and so on.
type numbering map[string]*spthy.Term

func (n numbering) value(t *spthy.Term) *spthy.Term {
	if t.Kind != spthy.Natural {
		return t
	}
	if n[t.Name] == nil {
		n[t.Name] = spthy.Apply(spthy.Plus, slices.Repeat([]*spthy.Term{spthy.Apply(spthy.One)}, len(n)+1)...)
	}
	return n[t.Name]
}
