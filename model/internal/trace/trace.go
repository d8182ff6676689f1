// Package trace checks that a finite sequence of steps is a run of a theory, and tells it as a story.
// It searches for nothing: it is a checker, not a prover.
package trace

import (
	"fmt"

	"github.com/tac/tac/model/internal/spthy"
)

// The attacker's own steps, which only the actions K and KU can see. Each has the one variable Message. A rule that
// receives a message needs neither: if no step has sent it yet, the attacker does so just before.
const (
	Sends   = "attacker sends"
	Builds  = "attacker builds"
	Message = "message"
)

func isAttackers(rule string) bool { return rule == Sends || rule == Builds }

// Step is one instance of a rule.
type Step struct {
	Rule string        `json:"rule"`
	With spthy.Binding `json:"with"`
}

// Instance returns the step's facts. It fails if a variable has no value of its sort.
func (s Step) Instance(theory *spthy.Theory) (Instance, error) {
	for _, value := range s.With {
		if value == nil {
			continue
		}
		if err := theory.CheckValue(value); err != nil {
			return Instance{}, err
		}
	}
	if message := s.With[Message]; isAttackers(s.Rule) && message != nil {
		return AttackerInstance(s.Rule, theory.Normal(message)), nil
	}
	rule := theory.Rule(s.Rule)
	if rule == nil {
		return Instance{}, fmt.Errorf("the theory has no rule %s", s.Rule)
	}
	for name, variable := range rule.Variables {
		if value := s.With[name]; value == nil || !variable.Admits(value) {
			return Instance{}, fmt.Errorf("%s has no value of its sort", variable)
		}
	}
	return Instance{s.Rule, s.facts(theory, rule.Premises), s.facts(theory, rule.Actions), s.facts(theory, rule.Conclusions)}, nil
}

func (s Step) facts(theory *spthy.Theory, patterns []spthy.Fact) []spthy.Fact {
	facts := make([]spthy.Fact, len(patterns))
	for i, pattern := range patterns {
		facts[i] = spthy.Fact{Name: pattern.Name, Args: make([]*spthy.Term, len(pattern.Args))}
		for n, arg := range pattern.Args {
			facts[i].Args[n] = theory.Normal(s.With.Term(arg))
		}
	}
	return facts
}

// Run checks that every step is an instance of a rule whose premises hold, and that every
// restriction is true. It returns the actions, for lemmas to be evaluated on.
func Run(theory *spthy.Theory, steps []Step) (*spthy.History, error) {
	state, times := newState(theory), make([]*spthy.Term, len(steps))
	for i, step := range steps {
		instance, err := step.Instance(theory)
		if err == nil {
			times[i], err = state.fire(instance)
		}
		if err != nil {
			return nil, fmt.Errorf("step %d (%s): %w", i+1, step.Rule, err)
		}
	}
	history := state.history
	for i, step := range steps {
		if !isAttackers(step.Rule) && !step.meetsConditions(theory, history, times[i]) {
			return nil, fmt.Errorf("step %d (%s): a _restrict is false", i+1, step.Rule)
		}
	}
	for _, restriction := range theory.Restrictions {
		if !history.Satisfies(restriction.Formula) {
			return nil, fmt.Errorf("the restriction %s is false", restriction.Name)
		}
	}
	return history, nil
}

func (s Step) meetsConditions(theory *spthy.Theory, history *spthy.History, now *spthy.Term) bool {
	rule := theory.Rule(s.Rule)
	for _, condition := range rule.Conditions {
		values := spthy.Binding{}
		for name := range rule.Variables {
			values[name] = theory.Normal(s.With[name])
		}
		if !history.Meets(condition, values, now) {
			return false
		}
	}
	return true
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
