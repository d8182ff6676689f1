package campaign

import (
	"maps"
	"slices"

	"github.com/tac/tac/model/internal/prover"
	"github.com/tac/tac/model/internal/spthy"
	"github.com/tac/tac/model/internal/trace"
)

// A run of the theory, changed a little, is often a run of the mutant or an attack on it. The functions here guess
// such runs, which spares the prover. The trace checker judges each guess.

// inherit makes a run of another theory fit this mutant, as far as it can.
func (t *trial) inherit(steps []trace.Step) (carried []trace.Step) {
	for _, step := range steps {
		step.With = t.Carry(step.Rule, step.With)
		if t.SetUp != "" && step.Rule == t.Rule {
			carried = append(carried, trace.Step{Rule: t.SetUp, With: step.With})
		}
		carried = append(carried, step)
	}
	return t.completed(carried)
}

// honestRun returns a run of the mutant that shows a witness, if one is close to the theory's own.
func (t *trial) honestRun(witness string) []trace.Step {
	if t.theory == nil {
		return nil
	}
	steps := t.inherit(t.witnesses[witness])
	if trace.Shows(t.theory, steps, witness) == nil {
		return steps
	}
	for _, everywhere := range []bool{false, true} {
		if guess := trace.Prune(t.theory, t.withAttackersValues(steps, everywhere)); trace.Shows(t.theory, guess, witness) == nil {
			return guess
		}
	}
	return nil
}

// withAttackersValues gives the changed rule the attacker's own fresh values in place of those that it now has to
// supply. With everywhere set, the other steps get them too, but for those that draw the original ones.
func (t *trial) withAttackersValues(steps []trace.Step, everywhere bool) []trace.Step {
	own := spthy.Binding{}
	for _, step := range steps {
		for _, name := range t.Supplied {
			if value := step.With[name]; step.Rule == t.Rule && value != nil && value.Kind == spthy.Fresh {
				own[value.Name] = spthy.Atom(spthy.Fresh, "own_"+value.Name)
			}
		}
	}
	steps = slices.Clone(steps)
	for i, step := range steps {
		rule := t.theory.Rule(step.Rule)
		if rule == nil || step.Rule != t.Rule && !everywhere {
			continue
		}
		steps[i].With = maps.Clone(step.With)
		for name, value := range step.With {
			drawn := slices.ContainsFunc(rule.Premises, func(f spthy.Fact) bool { return f.Name == "Fr" && f.Args[0].Name == name })
			if !drawn && (step.Rule != t.Rule || name != t.Loose) {
				steps[i].With[name] = own.Term(value)
			}
		}
	}
	return steps
}

// tryHonestRuns evaluates the lemmas on the mutant's honest runs.
func (t *trial) tryHonestRuns() {
	for _, steps := range t.runs {
		if t.theory != nil && (len(t.attacks) == 0 || len(t.holds) > 0) {
			t.admit(finding{Verdict: prover.Falsified, Trace: t.trimmed(steps)})
		}
	}
}

// tryOtherValue has the sender of an honest run mean another value for the field that is left out of its message.
func (t *trial) tryOtherValue() {
	if t.theory == nil || t.Operator != spthy.LeaveOut {
		return
	}
	for _, steps := range t.runs {
		for i, step := range steps {
			if step.Rule != t.Rule || len(t.attacks) > 0 {
				continue
			}
			other := slices.Clone(steps)
			other[i].With = maps.Clone(step.With)
			for _, name := range t.Freed {
				other[i].With[name] = spthy.Atom(spthy.Public, "other")
			}
			t.admit(finding{Verdict: prover.Falsified, Trace: t.trimmed(other)})
		}
	}
}
