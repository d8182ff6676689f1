package trace

import (
	"fmt"

	"github.com/tac/tac/model/internal/spthy"
)

// state is the multiset of facts, what the attacker knows, and the actions so far. Facts go by their text.
type state struct {
	*attacker
	facts map[string]int
	// sent counts the messages that the attacker has sent in a step of its own, and that no rule has received yet.
	sent map[string]int
}

func newState(theory *spthy.Theory) *state {
	return &state{attacker: newAttacker(theory), facts: map[string]int{}, sent: map[string]int{}}
}

// fire takes one step, and returns its time.
func (s *state) fire(instance Instance) (*spthy.Term, error) {
	if message := instance.attackerMessage(); message != nil {
		if instance.Rule == Builds {
			return nil, s.build(message)
		}
		s.sent[message.String()]++
		return nil, s.send(message)
	}
	for _, premise := range instance.Premises {
		if err := s.take(premise); err != nil {
			return nil, err
		}
	}
	for _, conclusion := range instance.Conclusions {
		if conclusion.Name == "Out" {
			s.receive(conclusion.Args[0])
		} else {
			s.facts[conclusion.String()]++
		}
	}
	return s.history.Append(instance.Actions), nil
}

func (s *state) take(premise spthy.Fact) error {
	text := premise.String()
	switch {
	case premise.Name == "Fr":
		name := premise.Args[0]
		if _, used := s.drawn[name.String()]; used || name.Kind != spthy.Fresh {
			return fmt.Errorf("%s is not fresh", name)
		}
		s.drawn[name.String()] = true
	case premise.Name == "In" && s.sent[premise.Args[0].String()] > 0:
		s.sent[premise.Args[0].String()]--
	case premise.Name == "In":
		return s.send(premise.Args[0])
	case s.facts[text] == 0:
		return fmt.Errorf("the premise %s does not hold", text)
	case !premise.Persistent():
		s.facts[text]--
	}
	return nil
}
