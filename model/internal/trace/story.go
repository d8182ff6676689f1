package trace

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tac/tac/model/internal/spthy"
)

var placeholder = regexp.MustCompile(`\{\w+\}`)

// Story tells a run in one line a step, by each rule's `story:` comment. Without any, it is the [PlainStory].
func Story(theory *spthy.Theory, steps []Step) ([]string, error) {
	var lines []string
	var instances []Instance
	teller, commented := newTeller(), false
	for i, step := range steps {
		instance, err := step.Instance(theory)
		if err != nil {
			return nil, fmt.Errorf("step %d (%s): %w", i+1, step.Rule, err)
		}
		instances = append(instances, instance)
		rule := theory.Rule(step.Rule)
		if rule == nil {
			continue
		}
		line := placeholder.ReplaceAllStringFunc(rule.Story, func(mark string) string {
			name := mark[1 : len(mark)-1]
			return plain(step.With.Term(rule.Lets.Term(spthy.Atom(spthy.Message, name))))
		})
		commented = commented || line != ""
		lines = append(lines, cmp.Or(line, byFacts(instance))+teller.origins(instance, len(lines)+1, line != ""))
	}
	if !commented {
		return PlainStory(instances), nil
	}
	return append(lines, secrets(instances)...), nil
}

// PlainStory tells a run of any theory, by what each step does and sends. It leaves out mere set-up.
func PlainStory(instances []Instance) []string {
	var lines []string
	teller := newTeller()
	rules := slices.DeleteFunc(slices.Clone(instances), func(i Instance) bool { return isAttackers(i.Rule) })
	if len(rules) == 0 {
		return []string{"no rule has to run: the attacker needs nothing from the protocol"}
	}
	for i, instance := range rules {
		if i == len(rules)-1 || !isSetUp(instance) {
			lines = append(lines, byFacts(instance)+teller.origins(instance, len(lines)+1, false))
		}
	}
	return append(lines, secrets(instances)...)
}

// secrets tells of each message that the attacker sends to no rule, and so only to show that it knows it.
func secrets(instances []Instance) (lines []string) {
	for _, instance := range instances {
		received := func(i Instance) bool {
			return slices.ContainsFunc(messages(i.Premises, "In"), instance.attackerMessage().Equal)
		}
		if instance.Rule == Sends && !slices.ContainsFunc(instances, received) {
			lines = append(lines, "the attacker knows "+written("", instance.attackerMessage()))
		}
	}
	return lines
}

// isSetUp reports whether a step has no action and no input, and sends only what is meant to be public.
func isSetUp(instance Instance) bool {
	return len(instance.Actions)+len(messages(instance.Premises, "In")) == 0 &&
		!slices.ContainsFunc(messages(instance.Conclusions, "Out"), func(m *spthy.Term) bool { return !isPublic(m) })
}

func isPublic(m *spthy.Term) bool {
	return m.Is("pk") || m.Kind == spthy.Public || m.Kind == spthy.Constant || m.Is("pair") && isPublic(m.Args[0]) && isPublic(m.Args[1])
}

func messages(facts []spthy.Fact, name string) (found []*spthy.Term) {
	for _, fact := range facts {
		if fact.Name == name {
			found = append(found, fact.Args[0])
		}
	}
	return found
}

var equalityCheck = regexp.MustCompile(`(?i)^eq(uals?|uality)?$`)

func byFacts(instance Instance) string {
	var parts []string
	for _, action := range instance.Actions {
		if !equalityCheck.MatchString(action.Name) || len(action.Args) != 2 || !action.Args[0].Equal(action.Args[1]) {
			parts = append(parts, action.Name+"("+written(", ", action.Args...)+")")
		}
	}
	if sent := messages(instance.Conclusions, "Out"); len(sent) > 0 {
		parts = append(parts, "sends "+written(" and ", sent...))
	}
	return strings.TrimSuffix(instance.Rule+": "+strings.Join(parts, ", "), ": ")
}

// infix holds the operators that Tamarin's traces give by name.
var infix = map[string]string{"exp": "^", "Mult": "*", "Union": " ++ ", "Xor": " XOR ", "NatPlus": " %+ "}

// written spells terms as a theory does.
func written(separator string, terms ...*spthy.Term) string {
	texts := make([]string, len(terms))
	for i, t := range terms {
		switch operator := infix[t.Name]; {
		case t.Kind != spthy.Function:
			texts[i] = t.String()
		case t.Is(spthy.One):
			texts[i] = "%1"
		case len(t.Args) == 0:
			texts[i] = t.Name
		case t.Is("pair"):
			texts[i] = "<" + written(", ", t.Items()...) + ">"
		case operator == "":
			texts[i] = t.Name + "(" + written(", ", t.Args...) + ")"
		case strings.Contains(separator, ",") || separator == "":
			texts[i] = written(operator, t.Args...)
		default:
			texts[i] = "(" + written(operator, t.Args...) + ")"
		}
	}
	return strings.Join(texts, separator)
}

var marks = strings.NewReplacer("~", "", "$", "", "'", "")

func plain(term *spthy.Term) string { return marks.Replace(term.String()) }
