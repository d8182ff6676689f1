package player

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tac/tac/model/internal/spthy"
	"github.com/tac/tac/model/internal/trace"
)

// Script is a trace, ready to play.
type Script struct {
	// Theory is the name of the unmutated theory, which gives the rules their meaning.
	Theory string
	Moves  []Move

	// unsigned is the field that the signatures of the trace leave out, if there is one.
	unsigned unsigned
}

// Move is a step of a trace.
type Move struct {
	Rule string
	// Did holds the step's variables, and the names of its let block.
	Did spthy.Binding
	// Got holds the fields of the step's signed message, in the variables of the unmutated rule.
	Got spthy.Binding
	// Signer is the secret key whose signature on that very message came with it, if there is one.
	Signer *spthy.Term
}

// Read makes a script of a trace of mutant, which is base itself or a mutant of it.
func Read(name string, base, mutant *spthy.Theory, steps []trace.Step) (Script, error) {
	script := Script{Theory: name}
	for i, step := range steps {
		rule, mutated := base.Rule(step.Rule), mutant.Rule(step.Rule)
		if rule == nil || mutated == nil {
			return Script{}, &Inexpressible{i + 1, "the rule " + step.Rule + ", which is the mutant's own"}
		}
		move := Move{Rule: rule.Name, Did: maps.Clone(step.With), Got: spthy.Binding{}}
		for name, definition := range mutated.Lets {
			move.Did[name] = step.With.Term(definition)
		}
		if !move.readMessage(rule) {
			return Script{}, &Inexpressible{i + 1, "the message of " + rule.Name + ", whose form the mutant changes"}
		}
		script.Moves = append(script.Moves, move)
	}
	return script, nil
}

func isSignedTuple(term *spthy.Term) bool {
	prefix := term.Items()[0]
	return prefix.Kind == spthy.Constant && strings.HasPrefix(prefix.Name, "TAC-")
}

// readMessage takes the fields of the signed tuple that the rule defines, if it defines one.
func (m *Move) readMessage(rule *spthy.Rule) bool {
	for name, pattern := range rule.Lets {
		if !isSignedTuple(pattern) {
			continue
		}
		message := m.Did[name]
		if message == nil {
			return false
		}
		if !m.Got.Match([]*spthy.Term{pattern}, []*spthy.Term{message}) {
			return false
		}
		if sig := m.Did["sig"]; sig != nil && sig.Is("sign") && sig.Args[0].Equal(message) {
			m.Signer = sig.Args[1]
		}
	}
	return true
}

// slot returns the audience, episode, visit and role that the move acts on. Some may be nil.
// In the series theory the episode is the pair of the series' name and a number, and there is no visit.
func (m Move) slot() [4]*spthy.Term {
	if slot := m.Did["slot"]; slot != nil && len(slot.Items()) == 4 {
		return [4]*spthy.Term(slot.Items())
	}
	if id := m.Did["id"]; id != nil && id.Is("pair") {
		return [4]*spthy.Term{id.Args[0], m.Did["ep"], nil, m.Did["role"]}
	}
	if store := m.Did["store"]; store != nil {
		return [4]*spthy.Term{store, m.Did["ep"]}
	}
	return [4]*spthy.Term{m.Did["aud"], m.Did["ep"], m.Did["visit"], m.Did["role"]}
}

func (m Move) store() string { return text(m.slot()[0]) }

// How many parts of a slot name an episode, a visit and the slot itself.
const (
	ofEpisode = 2
	ofVisit   = 3
	ofSlot    = 4
)

// place names the move's episode, visit or slot among those of all stores.
func (m Move) place(depth int) string {
	slot := m.slot()
	return fmt.Sprint(slot[:depth])
}

// near lists the numbers of the moves, of any of the rules, that have the same place as move.
func (s Script) near(move Move, depth int, rules ...string) []int {
	var found []int
	for i, other := range s.Moves {
		if slices.Contains(rules, other.Rule) && other.place(depth) == move.place(depth) {
			found = append(found, i)
		}
	}
	return found
}

// occurrence counts the moves, up to and including this one, of its rule and place.
func (s Script) occurrence(at, depth int) int {
	return 1 + slices.Index(s.near(s.Moves[at], depth, s.Moves[at].Rule), at)
}
