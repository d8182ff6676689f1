package abstract

import (
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/model/internal/spthy"
	"github.com/tac/tac/model/internal/trace"
)

// Run is the steps that stand for some logs.
type Run struct {
	Steps []trace.Step
	// History holds their actions, whether or not they are a run of the theory.
	History *spthy.History
}

// builder collects steps. Its first error sticks.
type builder struct {
	Run
	theory *spthy.Theory
	// stored holds the conclusions so far, by name, for later steps to take values from.
	stored map[string][]spthy.Fact
	made   map[Key]bool
	err    error
}

func newBuilder(theory *spthy.Theory) *builder {
	return &builder{Run: Run{History: &spthy.History{}}, theory: theory, stored: map[string][]spthy.Fact{}, made: map[Key]bool{}}
}

func (b *builder) failf(format string, args ...any) {
	if b.err == nil {
		b.err = fmt.Errorf(format, args...)
	}
}

func (b *builder) rule(name string) *spthy.Rule {
	rule := b.theory.Rule(name)
	if rule == nil {
		b.failf("the theory has no rule %s, which model/internal/abstract needs", name)
		return &spthy.Rule{}
	}
	return rule
}

// step adds an instance of a rule. The given values are those that the record itself holds. What the
// rule looks up in the store comes from the latest fact that fits; if none does, it is a name that
// no fact holds, so that the premise fails.
func (b *builder) step(ruleName string, given ...spthy.Binding) {
	rule := b.rule(ruleName)
	values := merge(given...)
	maps.DeleteFunc(values, func(name string, _ *spthy.Term) bool { return rule.Variables[name] == nil })
	var unmet []spthy.Fact
	for _, premise := range rule.Premises {
		if premise.Name != "In" && premise.Name != "Fr" && !b.lookUp(premise, values) {
			unmet = append(unmet, premise)
		}
	}
	for _, premise := range unmet {
		spthy.Tuple(append(slices.Clone(premise.Args), constant(""))...).Walk(func(t *spthy.Term) {
			if rule.Variables[t.Name] != nil && t.Kind < spthy.Constant && values[t.Name] == nil {
				values[t.Name] = spthy.Atom(t.Kind, "none")
			}
		})
	}
	step := trace.Step{Rule: ruleName, With: values}
	instance, err := step.Instance(b.theory)
	if err != nil {
		b.failf("model/internal/abstract does not fit the rule %s: %w", ruleName, err)
		return
	}
	b.Steps = append(b.Steps, step)
	b.History.Append(instance.Actions)
	for _, fact := range instance.Conclusions {
		b.stored[fact.Name] = append(b.stored[fact.Name], fact)
	}
}

func (b *builder) lookUp(premise spthy.Fact, values spthy.Binding) bool {
	for _, fact := range slices.Backward(b.stored[premise.Name]) {
		if values.Match(premise.Args, fact.Args) {
			return true
		}
	}
	return false
}

// forget keeps later look-ups from choosing a fact that holds the value.
func (b *builder) forget(value *spthy.Term) {
	for name, facts := range b.stored {
		b.stored[name] = slices.DeleteFunc(facts, func(fact spthy.Fact) bool { return slices.ContainsFunc(fact.Args, value.Equal) })
	}
}

// latest returns the arguments of the last fact of that name whose first argument is the given one.
func (b *builder) latest(name string, first *spthy.Term) []*spthy.Term {
	for _, fact := range slices.Backward(b.stored[name]) {
		if fact.Args[0].Equal(first) {
			return fact.Args
		}
	}
	return nil
}

// start adds the steps for a log's genesis, and returns its audience.
func (b *builder) start(root Key, genesis *wire.Genesis) *spthy.Term {
	audience := name(genesis.Audience)
	b.makeKey("Make_Root", "root", root)
	b.step("Create_Store", spthy.Binding{"aud": audience, "root": root.secret()})
	return audience
}

// makeKey adds the step that draws a key, the first time that the key is met.
func (b *builder) makeKey(rule, variable string, key Key) {
	if !b.made[key] {
		b.made[key] = true
		b.step(rule, spthy.Binding{variable: key.secret()})
	}
}

// signature returns the term for a record's signature. If it really verifies under the key, that is
// the key's signature on the rule's tuple, and a step of the signing rule is added first.
func (b *builder) signature(valid bool, signer Key, rule, tuple string, fields spthy.Binding) spthy.Binding {
	if !valid {
		return spthy.Binding{"sig": name("invalid_signature")}
	}
	body := b.rule(rule).Lets[tuple]
	if body == nil {
		b.failf("the rule %s defines no tuple named %s", rule, tuple)
		return nil
	}
	b.step(rule, fields)
	return spthy.Binding{"sig": spthy.Apply("sign", fields.Term(body), signer.secret())}
}

func (k Key) signed(entry Entry) bool {
	raw, err := hex.DecodeString(k.Hex)
	if err != nil {
		return false
	}
	key, err := wire.NewPublicKey(k.Algorithm, raw)
	prefix := entry.Body.Kind().Prefix()
	return err == nil && key.Verify(append([]byte(prefix+"\x00"), entry.Canonical()...), prefix, entry.Signature)
}

// merge joins bindings; a later one wins.
func merge(bindings ...spthy.Binding) spthy.Binding {
	merged := spthy.Binding{}
	for _, binding := range bindings {
		maps.Copy(merged, binding)
	}
	return merged
}
