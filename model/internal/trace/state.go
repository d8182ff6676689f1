package trace

import (
	"fmt"
	"slices"

	"github.com/tac/tac/model/internal/spthy"
)

// state is the multiset of facts, and what the adversary knows. Terms and facts go by their text.
type state struct {
	private map[string]bool
	facts   map[string]int
	known   map[string]bool
	// used holds every fresh name so far: true if a rule drew it, false if the adversary did.
	used map[string]bool
}

func newState(theory *spthy.Theory) *state {
	return &state{private: theory.Private, facts: map[string]int{}, known: map[string]bool{}, used: map[string]bool{}}
}

func (s *state) fire(instance Instance) error {
	for _, premise := range instance.Premises {
		if err := s.take(premise); err != nil {
			return err
		}
	}
	for _, conclusion := range instance.Conclusions {
		if conclusion.Name == "Out" {
			s.learn(conclusion.Args[0])
		} else {
			s.facts[conclusion.String()]++
		}
	}
	return nil
}

func (s *state) take(premise spthy.Fact) error {
	text := premise.String()
	switch {
	case premise.Name == "Fr":
		name := premise.Args[0]
		if _, used := s.used[name.String()]; used || name.Kind != spthy.Fresh {
			return fmt.Errorf("%s is not fresh", name)
		}
		s.used[name.String()] = true
	case premise.Name == "In":
		if !s.derivable(premise.Args[0]) {
			return fmt.Errorf("nobody sent %s, and the adversary cannot build it", premise.Args[0])
		}
	case s.facts[text] == 0:
		return fmt.Errorf("the premise %s does not hold", text)
	case !premise.Persistent():
		s.facts[text]--
	}
	return nil
}

// learn gives the adversary a message. With signing and hashing alone, only a tuple comes apart.
func (s *state) learn(message *spthy.Term) {
	s.known[message.String()] = true
	if message.Is("pair") {
		s.learn(message.Args[0])
		s.learn(message.Args[1])
	}
}

func (s *state) derivable(message *spthy.Term) bool {
	switch {
	case s.known[message.String()]:
		return true
	case message.Kind == spthy.Fresh:
		if s.used[message.String()] {
			return false
		}
		s.used[message.String()] = false
		return true
	case message.Kind == spthy.Function:
		return !s.private[message.Name] &&
			!slices.ContainsFunc(message.Args, func(arg *spthy.Term) bool { return !s.derivable(arg) })
	default:
		return true
	}
}
