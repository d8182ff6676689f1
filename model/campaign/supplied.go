package campaign

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tac/tac/model/internal/spthy"
	"github.com/tac/tac/model/internal/trace"
)

// suppliedAttack is an attack that someone has written down in THEORY.attacks. It counts once the trace checker
// accepts it, and it never enters the records.
type suppliedAttack struct {
	// place is the file and line of its heading.
	place string
	steps []suppliedStep
}

// suppliedStep is one line, `Rule: variable = value; variable = value`. Its values are read once the mutant is known.
type suppliedStep struct {
	place, rule string
	values      map[string]string
}

var (
	attackHeading = regexp.MustCompile(`^attack\s*:\s*(.+)$`)
	assignment    = regexp.MustCompile(`^\s*[~$%]?([\pL\pN_.]+)\s*=((?:[^;']|'[^']*')+)(?:;|$)`)
)

// parseAttacks returns a file's attacks by mutant. Blank lines, and lines that start with #, are skipped.
func parseAttacks(file string, text []byte) (map[string][]suppliedAttack, error) {
	attacks, mutant := map[string][]suppliedAttack{}, ""
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n") {
		place, line := fmt.Sprintf("%s:%d", file, i+1), strings.Join(strings.Fields(line), " ")
		switch heading := attackHeading.FindStringSubmatch(line); {
		case line == "" || strings.HasPrefix(line, "#"):
		case heading != nil:
			mutant = heading[1]
			attacks[mutant] = append(attacks[mutant], suppliedAttack{place: place})
		case mutant == "":
			return nil, fmt.Errorf(`%s: an attack starts with the line "attack: MUTANT"`, place)
		default:
			step, err := parseStep(place, line)
			if err != nil {
				return nil, err
			}
			attack := &attacks[mutant][len(attacks[mutant])-1]
			attack.steps = append(attack.steps, step)
		}
	}
	return attacks, nil
}

func parseStep(place, line string) (suppliedStep, error) {
	rule, rest, _ := strings.Cut(line, ":")
	step := suppliedStep{place, strings.TrimSpace(rule), map[string]string{}}
	for rest != "" {
		match := assignment.FindStringSubmatch(rest)
		if match == nil || step.values[match[1]] != "" {
			return step, fmt.Errorf(`%s: a step has the form "RULE: VARIABLE = VALUE; VARIABLE = VALUE", with each variable once`, place)
		}
		step.values[match[1]], rest = match[2], rest[len(match[0]):]
	}
	return step, nil
}

// read gives the attack's steps for a theory, with the values that are left out filled in.
func (a suppliedAttack) read(theory *spthy.Theory) ([]trace.Step, error) {
	var sketch []trace.Step
	for _, written := range a.steps {
		step, rule := trace.Step{Rule: written.rule, With: spthy.Binding{}}, theory.Rule(written.rule)
		for _, name := range slices.Sorted(maps.Keys(written.values)) {
			if rule != nil && rule.Variables[name] == nil {
				return nil, fmt.Errorf("%s: the rule %s has no variable %s", written.place, rule.Name, name)
			}
			var err error
			if step.With[name], err = theory.Value(written.values[name]); err != nil {
				return nil, fmt.Errorf("%s: the value of %s: %w", written.place, name, err)
			}
		}
		sketch = append(sketch, step)
	}
	return trace.Fill(theory, sketch), nil
}

// takeSupplied counts the attacks that were written down for this mutant. One that shows nothing is a fault.
func (t *trial) takeSupplied() {
	for _, supplied := range t.supplied[t.Name] {
		if err := t.take(supplied); err != nil {
			t.fault(fmt.Sprintf("the attack at %s does not count: %v", supplied.place, err))
		}
	}
}

func (t *trial) take(supplied suppliedAttack) error {
	theory, err := t.job.Checker()
	if err != nil {
		return err
	}
	steps, err := supplied.read(theory)
	if err != nil {
		return err
	}
	attack, err := t.check(steps)
	if err != nil {
		return err
	}
	if attack.Supplied = supplied.place; len(attack.Lemmas) > 0 {
		t.attacks = append(t.attacks, attack)
		return nil
	}
	falsifies := func(lemma string) bool { return trace.Shows(theory, steps, lemma) == nil }
	if !slices.ContainsFunc(t.targets, falsifies) {
		return errors.New("it is a run of the mutant, but every lemma is true of it")
	}
	return nil
}

// staleAttacks names each attack whose mutant is gone.
func (c *campaign) staleAttacks(derived []*trial) (problems []string) {
	for _, name := range slices.Sorted(maps.Keys(c.supplied)) {
		if !slices.ContainsFunc(derived, func(t *trial) bool { return t.Name == name }) {
			problems = append(problems, fmt.Sprintf("%s: remove the attack on %q: there is no such mutant", c.supplied[name][0].place, name))
		}
	}
	return problems
}
