package trace

import (
	"fmt"
	"slices"

	"github.com/tac/tac/model/internal/spthy"
)

// attacker is what the network has learnt. It takes messages apart as far as the equations allow, and builds a
// message from those parts with the public functions. Terms go by their text.
type attacker struct {
	theory  *spthy.Theory
	history *spthy.History
	// known holds each part that was learnt, with the terms that it took to get at it, such as keys.
	known map[string][]*spthy.Term
	// locked holds the parts that the attacker will learn once it has the rest of what it takes.
	locked []opening
	// drawn holds every fresh name so far: true if a rule drew it, false if the attacker did.
	drawn map[string]bool
	// built holds the terms that have had their KU action.
	built map[string]bool
}

// opening is an instance of an equation. The attacker applies its function to the inputs, and gets the result.
type opening struct {
	inputs, keys []*spthy.Term
	result       *spthy.Term
}

func (o opening) isRightOf(e spthy.Equation) bool { return o.result.Equal(e.Right) }

func newAttacker(theory *spthy.Theory) *attacker {
	a := &attacker{theory: theory, history: &spthy.History{},
		known: map[string][]*spthy.Term{}, drawn: map[string]bool{}, built: map[string]bool{}}
	for _, e := range theory.Equations {
		a.lock(e, spthy.Binding{}, nil, nil)
	}
	a.unlock()
	return a
}

func (a *attacker) receive(message *spthy.Term) {
	a.learn(message, nil)
	a.unlock()
}

func (a *attacker) learn(message *spthy.Term, keys []*spthy.Term) {
	if _, known := a.known[message.String()]; known {
		return
	}
	a.known[message.String()] = keys
	if isOpen(message) {
		for _, part := range message.Args {
			a.learn(part, keys)
		}
		return
	}
	for _, e := range a.theory.Equations {
		e.Left.Walk(func(pattern *spthy.Term) {
			if pattern == e.Left || !pattern.Is(message.Name) {
				return
			}
			if values := (spthy.Binding{}); values.Match([]*spthy.Term{pattern}, []*spthy.Term{message}) {
				a.lock(e, values, message, keys)
			}
		})
	}
}

// isOpen reports whether anyone can take a message apart.
func isOpen(message *spthy.Term) bool { return message.Is("pair") || message.Is(spthy.Union) }

// lock notes what an equation can get out of a message. A variable without a value stays, and is the attacker's choice.
func (a *attacker) lock(e spthy.Equation, values spthy.Binding, message *spthy.Term, keys []*spthy.Term) {
	o := opening{keys: slices.Clone(keys), result: values.Term(e.Right)}
	if a.theory.Private[e.Left.Name] || a.derivable(o.result) {
		return
	}
	for _, arg := range e.Left.Args {
		input := a.theory.Normal(values.Term(arg))
		if o.inputs = append(o.inputs, input); message == nil || !input.Equal(message) {
			o.keys = append(o.keys, input)
		}
	}
	o.result = a.theory.Normal(spthy.Apply(e.Left.Name, o.inputs...))
	// Only a smaller term is learnt from a message, or an equation could make ever larger ones.
	if message == nil || len(o.result.String()) < len(message.String()) || slices.ContainsFunc(a.theory.Equations, o.isRightOf) {
		a.locked = append(a.locked, o)
	}
}

func (a *attacker) unlock() {
	ready := func(o opening) bool { return a.allDerivable(o.inputs) }
	for at := slices.IndexFunc(a.locked, ready); at >= 0; at = slices.IndexFunc(a.locked, ready) {
		o := a.locked[at]
		a.locked = slices.Delete(a.locked, at, at+1)
		a.learn(o.result, o.keys)
	}
}

func (a *attacker) derivable(message *spthy.Term) bool {
	if _, known := a.known[message.String()]; known {
		return true
	}
	if message.Kind == spthy.Function {
		return !a.theory.Private[message.Name] && a.allDerivable(message.Args)
	}
	return !a.drawn[message.String()]
}

func (a *attacker) allDerivable(messages []*spthy.Term) bool {
	return !slices.ContainsFunc(messages, func(m *spthy.Term) bool { return !a.derivable(m) })
}

// build has the attacker make a message. The fresh names in it that no rule has drawn are its own from now on.
func (a *attacker) build(message *spthy.Term) error {
	if !a.derivable(message) {
		return fmt.Errorf("nobody sent %s, and the adversary cannot build it", message)
	}
	message.Walk(func(t *spthy.Term) {
		if t.Kind == spthy.Fresh && !a.drawn[t.String()] {
			a.drawn[t.String()] = false
		}
	})
	if a.theory.WatchesAttacker {
		a.logBuilding(message)
	}
	return nil
}

// logBuilding gives a message its one KU action, after those of the terms that it is made with.
func (a *attacker) logBuilding(message *spthy.Term) {
	if a.built[message.String()] {
		return
	}
	a.built[message.String()] = true
	needs, known := a.known[message.String()]
	if !known || isOpen(message) {
		needs = message.Args
	}
	for _, need := range needs {
		a.logBuilding(need)
	}
	a.history.Append([]spthy.Fact{{Name: "KU", Args: []*spthy.Term{message}}})
}

func (a *attacker) send(message *spthy.Term) error {
	err := a.build(message)
	if err == nil && a.theory.WatchesAttacker {
		a.history.Append([]spthy.Fact{{Name: "K", Args: []*spthy.Term{message}}})
	}
	return err
}
