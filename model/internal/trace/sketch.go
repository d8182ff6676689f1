package trace

import (
	"maps"
	"slices"

	"github.com/tac/tac/model/internal/spthy"
)

// lastSent is the value that stands, in a sketch, for the last message that a rule has sent.
const lastSent = "sent"

// Fill makes steps of a sketch, which gives only some of the values. A variable of a premise takes its value from the
// latest facts that fit, and any other stands for itself. The result is a guess, for [Run] to judge.
func Fill(theory *spthy.Theory, sketch []Step) []Step {
	var facts []spthy.Fact
	sent := spthy.Binding{}
	steps := slices.Clone(sketch)
	for i, step := range sketch {
		values := spthy.Binding{}
		for name, value := range step.With {
			values[name] = sent.Term(value)
		}
		steps[i].With = values
		rule := theory.Rule(step.Rule)
		if rule == nil {
			continue
		}
		maps.Copy(values, lookUp(rule.Premises, facts, values))
		for name, variable := range rule.Variables {
			if values[name] == nil {
				values[name] = variable
			}
		}
		for _, premise := range steps[i].facts(theory, rule.Premises) {
			at := slices.IndexFunc(facts, func(f spthy.Fact) bool { return f.String() == premise.String() })
			if at >= 0 && !premise.Persistent() {
				facts = slices.Delete(facts, at, at+1)
			}
		}
		for _, fact := range steps[i].facts(theory, rule.Conclusions) {
			if facts = append(facts, fact); fact.Name == "Out" {
				sent[lastSent] = fact.Args[0]
			}
		}
	}
	return steps
}

// lookUp returns values under which every premise on the state is one of the facts, or nil.
func lookUp(premises, facts []spthy.Fact, values spthy.Binding) (found spthy.Binding) {
	if len(premises) == 0 {
		return maps.Clone(values)
	}
	premise := premises[0]
	if premise.Name == "In" || premise.Name == "Fr" {
		return lookUp(premises[1:], facts, values)
	}
	for _, fact := range slices.Backward(facts) {
		if fact.Name == premise.Name && values.Solve(premise.Args, fact.Args, func() bool {
			found = lookUp(premises[1:], facts, values)
			return found != nil
		}) {
			break
		}
	}
	return found
}

// Prune leaves out each step that cannot be taken when its turn comes. The result is a guess too.
func Prune(theory *spthy.Theory, steps []Step) []Step {
	state := newState(theory)
	return slices.DeleteFunc(slices.Clone(steps), func(step Step) bool {
		instance, err := step.Instance(theory)
		if err == nil {
			_, err = state.fire(instance)
		}
		return err != nil
	})
}
