package campaign

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/tac/tac/model/internal/prover"
	"github.com/tac/tac/model/internal/spthy"
	"github.com/tac/tac/model/internal/trace"
)

// pool holds the attacks found so far, by the rule whose mutant they are on. One attack often works on several.
type pool struct {
	mu      sync.Mutex
	attacks map[string][][]trace.Step
}

func (p *pool) add(rule string, steps []trace.Step) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.attacks == nil {
		p.attacks = map[string][][]trace.Step{}
	}
	p.attacks[rule] = append(p.attacks[rule], steps)
}

// offers lists the attacks that may work on a mutant of the rule, or with "" of several rules.
func (p *pool) offers(rule string) [][]trace.Step {
	p.mu.Lock()
	defer p.mu.Unlock()
	var offers [][]trace.Step
	for _, owner := range slices.Sorted(maps.Keys(p.attacks)) {
		if rule == "" || owner == "" || owner == rule {
			offers = append(offers, p.attacks[owner]...)
		}
	}
	return offers
}

// recall takes the attacks that were found on this mutant before, if they still stand.
func (t *trial) recall() {
	for _, f := range t.known.Findings {
		lemma, ok := t.job.Outline.Lemma(f.Lemma)
		if ok && f.Verdict == prover.Falsified && (len(f.Trace) > 0 || f.Key == t.key(lemma)) {
			t.admit(f)
		}
	}
}

// borrow tries the attacks on other mutants. A dropped restriction takes all that work, to fill its row.
func (t *trial) borrow() error {
	if t.theory == nil {
		return nil
	}
	for _, steps := range t.pool.offers(t.Rule) {
		if len(t.attacks) > 0 && !t.DropsRestriction() {
			break
		}
		if t.admit(finding{Verdict: prover.Falsified, Trace: t.trimmed(t.inherit(steps))}) {
			if err := t.ledger.append(t.used); err != nil {
				return err
			}
		}
	}
	return nil
}

// admit counts an attack that a prover found, on this mutant or on another, if it falsifies a lemma that has not
// fallen yet. The trace checker, where it can read the theory, decides which lemmas those are.
func (t *trial) admit(f finding) bool {
	if t.theory == nil || len(f.Story) > 0 {
		if len(f.Trace) > 0 || t.fell(f.Lemma) || !slices.Contains(t.targets, f.Lemma) {
			return false
		}
		t.used.add(f)
		t.attacks = append(t.attacks, Attack{Lemmas: []string{f.Lemma}, Story: f.Story})
		return true
	}
	steps := t.completed(f.Trace)
	attack, err := t.check(steps)
	if err != nil || len(attack.Lemmas) == 0 {
		return false
	}
	if !slices.Contains(attack.Lemmas, f.Lemma) {
		f.Lemma = attack.Lemmas[0]
	}
	lemma, _ := t.job.Outline.Lemma(f.Lemma)
	f.Key = t.key(lemma)
	t.pool.add(t.Rule, steps)
	t.used.add(f)
	t.attacks = append(t.attacks, attack)
	return true
}

// check runs steps on the mutant, and returns them as an attack on the lemmas that they are the first to falsify.
// It is a fault if one of those was proved, of the mutant or of a theory that has the same run.
func (t *trial) check(steps []trace.Step) (Attack, error) {
	history, err := trace.Run(t.theory, steps)
	if err != nil {
		return Attack{}, err
	}
	attack := Attack{Checked: true, Steps: steps, Lemmas: slices.DeleteFunc(slices.Clone(t.targets), func(name string) bool {
		claim, ok := t.theory.Lemma(name)
		return !ok || t.fell(name) || history.Satisfies(claim.Formula)
	})}
	if len(attack.Lemmas) == 0 {
		return attack, nil
	}
	for _, lemma := range attack.Lemmas {
		if t.holds[lemma] {
			t.fault(refutedProof(lemma))
		}
	}
	if t.unmutated != nil && trace.Shows(t.unmutated, steps, attack.Lemmas[0]) == nil {
		t.fault(fmt.Sprintf("its attack is a run of the theory itself, and refutes the proof of %s", attack.Lemmas[0]))
	}
	attack.Story, err = trace.Story(t.theory, steps)
	return attack, err
}

func refutedProof(lemma string) string {
	return "the prover calls " + lemma + " verified, but a run of the mutant refutes that"
}

func (t *trial) fell(lemma string) bool {
	return slices.ContainsFunc(t.attacks, func(a Attack) bool { return slices.Contains(a.Lemmas, lemma) })
}

// falsifies reports whether the lemma's fall counts, as it does only in a mutant that is caught.
func (t *trial) falsifies(lemma string) bool { return t.verdict == Caught && t.fell(lemma) }

// trimmed leaves out each variable that stands for itself, and completed puts those back.
func (t *trial) trimmed(steps []trace.Step) []trace.Step {
	return t.rebound(steps, func(variable, value *spthy.Term) *spthy.Term {
		if value != nil && value.Equal(variable) {
			return nil
		}
		return value
	})
}

func (t *trial) completed(steps []trace.Step) []trace.Step {
	return t.rebound(steps, func(variable, value *spthy.Term) *spthy.Term {
		if value == nil {
			return variable
		}
		return value
	})
}

func (t *trial) rebound(steps []trace.Step, pick func(variable, value *spthy.Term) *spthy.Term) []trace.Step {
	result := make([]trace.Step, len(steps))
	for i, step := range steps {
		result[i] = trace.Step{Rule: step.Rule, With: spthy.Binding{}}
		rule := t.theory.Rule(step.Rule)
		if rule == nil { // The attacker's own steps have no rule.
			result[i] = step
			continue
		}
		for name, variable := range rule.Variables {
			if value := pick(variable, step.With[name]); value != nil {
				result[i].With[name] = value
			}
		}
	}
	return result
}
