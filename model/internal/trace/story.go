package trace

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tac/tac/model/internal/spthy"
)

var placeholder = regexp.MustCompile(`\{\w+\}`)

// Story tells a run in one line a step, by each rule's `story:` comment.
func Story(theory *spthy.Theory, steps []Step) ([]string, error) {
	var lines []string
	teller := newTeller()
	for i, step := range steps {
		instance, err := step.Instance(theory)
		if err != nil {
			return nil, fmt.Errorf("step %d (%s): %w", i+1, step.Rule, err)
		}
		rule := theory.Rule(step.Rule)
		line := placeholder.ReplaceAllStringFunc(rule.Story, func(mark string) string {
			name := mark[1 : len(mark)-1]
			return plain(step.With.Term(rule.Lets.Term(spthy.Atom(spthy.Message, name))))
		})
		if line == "" {
			line = byActions(instance)
		}
		lines = append(lines, line+teller.origins(instance, i+1))
	}
	return lines, nil
}

// PlainStory tells a run of any theory, by each step's actions.
func PlainStory(instances []Instance) []string {
	var lines []string
	teller := newTeller()
	for i, instance := range instances {
		lines = append(lines, byActions(instance)+teller.origins(instance, i+1))
	}
	return lines
}

func byActions(instance Instance) string {
	var actions []string
	for _, action := range instance.Actions {
		if len(action.Args) != 2 || !action.Args[0].Equal(action.Args[1]) { // an equality check says nothing
			actions = append(actions, action.String())
		}
	}
	if len(actions) == 0 {
		return instance.Rule
	}
	return instance.Rule + ": " + strings.Join(actions, ", ")
}

var marks = strings.NewReplacer("~", "", "$", "", "'", "")

func plain(term *spthy.Term) string { return marks.Replace(term.String()) }

// teller remembers which step sent each message, and which first received it.
type teller struct {
	sent, received map[string]int
}

func newTeller() teller { return teller{map[string]int{}, map[string]int{}} }

// origins says where a step's inputs came from. It says nothing of an unsigned input to a
// step that sends: that is only the adversary's choice of what is sent.
func (t teller) origins(instance Instance, number int) string {
	var notes []string
	sends := slices.ContainsFunc(instance.Conclusions, func(f spthy.Fact) bool { return f.Name == "Out" })
	for _, premise := range instance.Premises {
		if premise.Name == "In" && (!sends || signatureIn(premise.Args[0]) != nil) {
			notes = append(notes, t.origin(premise.Args[0], number))
		}
	}
	for _, conclusion := range instance.Conclusions {
		if conclusion.Name != "Out" {
			continue
		}
		conclusion.Args[0].Walk(func(part *spthy.Term) {
			if t.sent[part.String()] == 0 {
				t.sent[part.String()] = number
			}
		})
	}
	if len(notes) == 0 {
		return ""
	}
	return " (" + strings.Join(notes, "; ") + ")"
}

func (t teller) origin(message *spthy.Term, number int) string {
	text := message.String()
	signature := signatureIn(message)
	if first := t.received[text]; first > 0 && signature != nil {
		return fmt.Sprintf("the same message as in step %d", first)
	}
	t.received[text] = number
	switch {
	case signature == nil && t.sent[text] > 0 && message.Kind == spthy.Function:
		return fmt.Sprintf("sent in step %d", t.sent[text])
	case signature == nil:
		return "unsigned, from the attacker"
	case t.sent[signature.String()] > 0:
		return fmt.Sprintf("with the signature of step %d", t.sent[signature.String()])
	default:
		return "signed by the attacker with key " + plain(signature.Args[1])
	}
}

func signatureIn(message *spthy.Term) *spthy.Term {
	for _, item := range message.Items() {
		if item.Is("sign") {
			return item
		}
	}
	return nil
}
