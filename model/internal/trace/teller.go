package trace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tac/tac/model/internal/spthy"
)

// teller remembers which step first sent each message or part of one, and which first received it.
type teller struct {
	sent, received map[string]int
}

func newTeller() teller { return teller{map[string]int{}, map[string]int{}} }

// origins says where a step's inputs came from. Where the theory tells the step in words of its own, it says nothing
// of an unsigned input to a step that sends: that is only the adversary's choice of what is sent.
func (t teller) origins(instance Instance, number int, told bool) string {
	var notes []string
	sent := messages(instance.Conclusions, "Out")
	for _, message := range messages(instance.Premises, "In") {
		if !told || len(sent) == 0 || signatureIn(message) != nil {
			notes = append(notes, t.origin(message, number, told))
		}
	}
	for _, message := range sent {
		message.Walk(func(part *spthy.Term) {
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

func (t teller) origin(message *spthy.Term, number int, told bool) string {
	text := message.String()
	signature := signatureIn(message)
	if first := t.received[text]; first > 0 && (signature != nil || !told && !isPublic(message)) {
		return fmt.Sprintf("the same message as in step %d", first)
	}
	t.received[text] = number
	switch {
	case t.sent[text] > 0 && (!told || signature == nil) && !isPublic(message):
		return fmt.Sprintf("sent in step %d", t.sent[text])
	case !told && len(message.Args) == 0:
		return "the attacker chooses " + written("", message)
	case !told:
		return strings.TrimSuffix("the attacker builds "+written("", message)+" from "+strings.Join(t.sources(message, nil), " and "), " from ")
	case signature == nil:
		return "unsigned, from the attacker"
	case t.sent[signature.String()] > 0:
		return fmt.Sprintf("with the signature of step %d", t.sent[signature.String()])
	default:
		return "signed by the attacker with key " + plain(signature.Args[1])
	}
}

// sources adds the largest parts of a message that the attacker has from earlier steps, public ones aside.
func (t teller) sources(message *spthy.Term, found []string) []string {
	step := t.sent[message.String()]
	switch source := fmt.Sprintf("%s of step %d", written("", message), step); {
	case isPublic(message) || slices.Contains(found, source):
	case step > 0 && !message.Is("pair"):
		found = append(found, source)
	default:
		for _, part := range message.Args {
			found = t.sources(part, found)
		}
	}
	return found
}

func signatureIn(message *spthy.Term) *spthy.Term {
	for _, item := range message.Items() {
		if item.Is("sign") && len(item.Args) == 2 {
			return item
		}
	}
	return nil
}
