package spthy

import (
	"fmt"
	"slices"
	"strings"
)

// Heading is what can be told of a lemma without reading its formula.
type Heading struct {
	Name string
	// Meaning is the comment right above the lemma.
	Meaning string
	// Witness marks an exists-trace lemma.
	Witness bool
	// Reuse and Sources mark a lemma that Tamarin assumes, proved or not: in the proofs of later
	// lemmas, or in all proofs.
	Reuse, Sources bool
	// Statement is the lemma's whole text without comments and layout.
	Statement string

	attributes []token // with their brackets
	actions    []string
}

// Outline lists a theory's lemmas and the actions of its rules.
type Outline struct {
	Lemmas []Heading

	emitted map[string]bool
}

// Outline finds the lemmas and actions of any theory that has no processes or #ifdef.
func (s *Source) Outline() (Outline, error) {
	outline := Outline{emitted: map[string]bool{}}
	for i := 0; i < len(s.tokens); i++ {
		switch rest := s.tokens[i:]; rest[0].text {
		case `"`:
			i += indexOf(rest[1:], `"`) + 1
		case "--[":
			for _, action := range factsIn(rest[:indexOf(rest, "]->")+1], false) {
				outline.emitted[action] = true
			}
		case "lemma":
			heading, size, err := readHeading(rest)
			if err != nil {
				return Outline{}, err
			}
			if _, twice := outline.Lemma(heading.Name); twice {
				return Outline{}, rest[0].errorf("a second lemma is named %s", heading.Name)
			}
			outline.Lemmas = append(outline.Lemmas, heading)
			i += size - 1
		}
	}
	return outline, nil
}

// Lemma finds a lemma by name.
func (o Outline) Lemma(name string) (Heading, bool) {
	for _, lemma := range o.Lemmas {
		if lemma.Name == name {
			return lemma, true
		}
	}
	return Heading{}, false
}

// Vacuous names each lemma that speaks of an action that no rule emits. Some releases of Tamarin
// verify such a lemma without a warning.
func (o Outline) Vacuous() []string {
	var problems []string
	for _, lemma := range o.Lemmas {
		for _, action := range lemma.actions {
			if !o.emitted[action] && !slices.Contains([]string{"K/1", "KU/1", "KD/1"}, action) {
				problems = append(problems, fmt.Sprintf("lemma %s is about the action %s, which no rule emits", lemma.Name, action))
			}
		}
	}
	return problems
}

// readHeading reads a lemma up to the end of its formula, and says how many tokens that took.
func readHeading(tokens []token) (Heading, int, error) {
	open := indexOf(tokens, `"`)
	if bracket := indexOf(tokens, "]"); len(tokens) > 2 && tokens[2].text == "[" && bracket > 0 {
		open = bracket + indexOf(tokens[bracket:], `"`) // an attribute may quote an oracle's name
	}
	size := open + indexOf(tokens[open+1:], `"`) + 2
	if open < 3 || size < open+2 || !tokens[1].isWord() {
		return Heading{}, 0, tokens[0].errorf("a lemma needs a name and a formula in double quotes")
	}
	heading := Heading{
		Name:    tokens[1].text,
		Meaning: strings.ReplaceAll(tokens[0].comment, "\n", " "),
		Witness: tokens[open-1].text == "exists-trace",
		actions: factsIn(tokens[open:size], true),
	}
	if tokens[2].text == "[" {
		heading.attributes = tokens[2 : indexOf(tokens, "]")+1]
	}
	heading.Reuse = indexOf(heading.attributes, "reuse") >= 0
	heading.Sources = indexOf(heading.attributes, "sources") >= 0 || indexOf(heading.attributes, "typing") >= 0
	for _, t := range tokens[:size] {
		heading.Statement += t.text + " "
	}
	return heading, size, nil
}

// factsIn lists, as name/arity, the outermost applications, or in a formula those before an @.
func factsIn(tokens []token, formula bool) []string {
	var facts []string
	for i := 0; i+2 < len(tokens); i++ {
		if !tokens[i].isWord() || tokens[i+1].text != "(" {
			continue
		}
		size, arity := measureArguments(tokens[i+1:])
		if end := i + 1 + size; !formula || end < len(tokens) && tokens[end].text == "@" {
			if fact := fmt.Sprintf("%s/%d", tokens[i].text, arity); !slices.Contains(facts, fact) {
				facts = append(facts, fact)
			}
			i += size
		}
	}
	return facts
}

// measureArguments counts the tokens and the items of the bracketed list that starts tokens.
func measureArguments(tokens []token) (size, arity int) {
	round, angle := 0, 0
	for i, t := range tokens {
		switch t.text {
		case "(":
			round++
		case ")":
			round--
		case "<":
			angle++
		case ">":
			angle--
		}
		if round == 0 {
			return i + 1, arity
		}
		if i == 1 || t.text == "," && round == 1 && angle == 0 {
			arity++
		}
	}
	return len(tokens), arity
}

// WithoutReuse returns the source with the reuse attribute taken off every lemma but the kept ones.
func (s *Source) WithoutReuse(kept []string) (*Source, error) {
	outline, err := s.Outline()
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, lemma := range outline.Lemmas {
		if !lemma.Reuse || slices.Contains(kept, lemma.Name) {
			continue
		}
		list, at := lemma.attributes, indexOf(lemma.attributes, "reuse")
		switch {
		case len(list) == 3:
		case list[at-1].text == ",":
			list = list[at-1 : at+1]
		default:
			list = list[at : at+2]
		}
		for _, t := range list {
			if files[t.file] == nil {
				files[t.file] = []byte(s.Files[t.file])
			}
			copy(files[t.file][t.offset:], strings.Repeat(" ", len(t.text)))
		}
	}
	return s.With(files)
}

func indexOf(tokens []token, text string) int {
	return slices.IndexFunc(tokens, func(t token) bool { return t.text == text })
}

func (t token) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", t.file, t.line, fmt.Sprintf(format, args...))
}
