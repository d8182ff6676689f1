package player

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tac/tac/model/internal/abstract"
	"github.com/tac/tac/model/internal/spthy"
	"github.com/tac/tac/model/internal/trace"
)

// Move is a step of a trace, in the variable names of the unmutated rule.
type Move struct {
	Rule string
	// Got holds the fields of the step's signed message, and Did those in its actions.
	Got, Did spthy.Binding
	// Signer is the secret key whose signature on that very message came with it, if there is one.
	Signer *spthy.Term
}

// Script reads a trace of a mutant of base, or of base itself. A mutant may rename variables, so
// each step is read by matching its signed tuple and actions against those of the base rule.
func Script(base, mutant *spthy.Theory, steps []trace.Step) ([]Move, error) {
	script := make([]Move, len(steps))
	for i, step := range steps {
		instance, err := step.Instance(mutant)
		if err != nil {
			return nil, fmt.Errorf("step %d (%s): %w", i+1, step.Rule, err)
		}
		rule := base.Rule(step.Rule)
		if rule == nil {
			return nil, fmt.Errorf("step %d: the rule %s is the mutant's own, so the code has nothing that it stands for", i+1, step.Rule)
		}
		move := Move{Rule: rule.Name, Got: spthy.Binding{}, Did: spthy.Binding{}}
		if err := move.readMessage(rule, mutant.Rule(step.Rule), step.With); err != nil {
			return nil, fmt.Errorf("step %d: %w", i+1, err)
		}
		for _, action := range pairUp(rule.Actions, instance.Actions) {
			for n := range min(len(action[0].Args), len(action[1].Args)) {
				if action[0].Name != "Eq" { // a check that the mutant may have dropped
					move.Did.Match(action[0].Args[n:n+1], action[1].Args[n:n+1])
				}
			}
		}
		for name := range rule.Variables {
			move.Did[name] = cmp.Or(move.Did[name], move.Got[name], step.With[name], spthy.Atom(spthy.Public, "none"))
		}
		script[i] = move
	}
	return script, nil
}

// readMessage takes the fields of the signed tuple that the rule defines, if it defines one.
func (m *Move) readMessage(rule, mutated *spthy.Rule, values spthy.Binding) error {
	for name, pattern := range rule.Lets {
		if prefix := pattern.Items()[0]; prefix.Kind != spthy.Constant || !strings.HasPrefix(prefix.Name, "TAC-") {
			continue
		}
		message := values.Term(mutated.Lets.Term(spthy.Atom(spthy.Message, name)))
		if _, ok := m.Got.Match([]*spthy.Term{pattern}, []*spthy.Term{message}); !ok {
			return fmt.Errorf("the mutant changes the form of %s in %s", name, rule.Name)
		}
		if sig := values["sig"]; sig != nil && sig.Is("sign") && sig.Args[0].Equal(message) {
			m.Signer = sig.Args[1]
		}
	}
	return nil
}

// pairUp pairs each pattern with the next fact of its name.
func pairUp(patterns, facts []spthy.Fact) [][2]spthy.Fact {
	var pairs [][2]spthy.Fact
	facts = slices.Clone(facts)
	for _, pattern := range patterns {
		if at := slices.IndexFunc(facts, func(fact spthy.Fact) bool { return fact.Name == pattern.Name }); at >= 0 {
			pairs = append(pairs, [2]spthy.Fact{pattern, facts[at]})
			facts = slices.Delete(facts, at, at+1)
		}
	}
	return pairs
}

// slot returns the audience, episode, visit and role that the move acts on. Some may be nil.
func (m Move) slot() [4]*spthy.Term {
	if slot := m.Did["slot"]; slot != nil && len(slot.Items()) == 4 {
		return [4]*spthy.Term(slot.Items())
	}
	return [4]*spthy.Term{cmp.Or(m.Did["store"], m.Did["aud"]), m.Did["ep"], m.Did["visit"], m.Did["role"]}
}

func (m Move) store() string { return text(m.slot()[0]) }

// place names the move's episode (depth 2), visit (3) or slot (4) among those of all stores.
func (m Move) place(depth int) string {
	slot := m.slot()
	return fmt.Sprint(slot[:depth])
}

// RoleNames returns the real names of the theory's roles.
func RoleNames(theory *spthy.Theory) []string {
	var names []string
	for _, role := range abstract.Roles(theory) {
		names = append(names, text(role))
	}
	return names
}
