// Package trace checks that a finite sequence of steps is a run of a theory, and tells it as a story.
// It searches for nothing: it is a checker, not a prover.
package trace

import (
	"fmt"
	"slices"

	"github.com/tac/tac/model/internal/spthy"
)

// Step is one instance of a rule.
type Step struct {
	Rule string        `json:"rule"`
	With spthy.Binding `json:"with"`
}

// Instance is a step as Tamarin prints it: by its facts.
type Instance struct {
	Rule        string       `json:"rule"`
	Premises    []spthy.Fact `json:"premises"`
	Actions     []spthy.Fact `json:"actions"`
	Conclusions []spthy.Fact `json:"conclusions"`
}

// Steps finds the values that each instance gives to its rule's variables.
func Steps(theory *spthy.Theory, instances []Instance) ([]Step, error) {
	steps := make([]Step, len(instances))
	for i, instance := range instances {
		rule := theory.Rule(instance.Rule)
		if rule == nil {
			return nil, fmt.Errorf("step %d: the theory has no rule %s", i+1, instance.Rule)
		}
		steps[i] = Step{Rule: rule.Name, With: spthy.Binding{}}
		patterns := slices.Concat(rule.Premises, rule.Conclusions, rule.Actions)
		facts := slices.Concat(instance.Premises, instance.Conclusions, instance.Actions)
		for _, pattern := range patterns {
			at := slices.IndexFunc(facts, func(fact spthy.Fact) bool { return fact.Name == pattern.Name })
			if at < 0 || !bind(steps[i].With, pattern, facts[at]) {
				return nil, fmt.Errorf("step %d is no instance of the rule %s: it lacks %s", i+1, rule.Name, pattern)
			}
			facts = slices.Delete(facts, at, at+1)
		}
	}
	return steps, nil
}

// bind matches a fact, leaving out arguments that an equation may have changed.
func bind(values spthy.Binding, pattern, fact spthy.Fact) bool {
	if len(pattern.Args) != len(fact.Args) {
		return false
	}
	for i, arg := range pattern.Args {
		if arg.Reducible() {
			continue
		}
		if _, ok := values.Match(pattern.Args[i:i+1], fact.Args[i:i+1]); !ok {
			return false
		}
	}
	return true
}

// Instance returns the step's facts. It fails if a variable has no value of its sort.
func (s Step) Instance(theory *spthy.Theory) (Instance, error) {
	rule := theory.Rule(s.Rule)
	if rule == nil {
		return Instance{}, fmt.Errorf("the theory has no rule %s", s.Rule)
	}
	for name, variable := range rule.Variables {
		if value := s.With[name]; value == nil || !variable.Admits(value) {
			return Instance{}, fmt.Errorf("%s has no value of its sort", variable)
		}
	}
	return Instance{s.Rule, s.facts(rule.Premises), s.facts(rule.Actions), s.facts(rule.Conclusions)}, nil
}

func (s Step) facts(patterns []spthy.Fact) []spthy.Fact {
	facts := make([]spthy.Fact, len(patterns))
	for i, pattern := range patterns {
		facts[i] = s.With.Fact(pattern)
	}
	return facts
}

// Run checks that every step is an instance of a rule whose premises hold, and that every
// restriction is true. It returns the actions, for lemmas to be evaluated on.
func Run(theory *spthy.Theory, steps []Step) (*spthy.History, error) {
	history := &spthy.History{}
	state := newState(theory)
	for i, step := range steps {
		instance, err := step.Instance(theory)
		if err == nil {
			err = state.fire(instance)
		}
		if err != nil {
			return nil, fmt.Errorf("step %d (%s): %w", i+1, step.Rule, err)
		}
		history.Append(instance.Actions)
	}
	for _, restriction := range theory.Restrictions {
		if !history.Satisfies(restriction.Formula) {
			return nil, fmt.Errorf("the restriction %s is false", restriction.Name)
		}
	}
	return history, nil
}

// Shows checks that the steps are a run that breaks the universal lemma, or that meets the witness.
func Shows(theory *spthy.Theory, steps []Step, lemma string) error {
	claim, ok := theory.Lemma(lemma)
	if !ok {
		return fmt.Errorf("the theory has no lemma %s", lemma)
	}
	history, err := Run(theory, steps)
	if err != nil {
		return err
	}
	if history.Satisfies(claim.Formula) != claim.Witness {
		return fmt.Errorf("the lemma %s is %t of this run", lemma, !claim.Witness)
	}
	return nil
}
