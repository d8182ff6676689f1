// Package spthy reads Tamarin theories.
//
// [Load] and [Source.Outline] take any theory and find its lemmas. [Source.Parse] reads rules and
// formulas as well, but only in the subset of the language that TAC's theories use.
package spthy

import (
	"fmt"
	"strings"
)

// Kind says what a term is.
type Kind uint8

// In a rule or a formula a Message, Fresh, Public or Time term is a variable of that sort. In a
// trace it is a value of that sort, different from every value with another name.
const (
	Message  Kind = iota // x
	Fresh                // ~x
	Public               // $x
	Time                 // #i
	Constant             // 'x'
	Function             // f(x, y); a tuple is pairs nested to the right
)

// Term is an immutable symbolic message.
type Term struct {
	Kind Kind
	Name string
	Args []*Term

	text string
}

var sortMarks = map[Kind]string{Fresh: "~", Public: "$", Time: "#"}

// Atom returns a term without arguments.
func Atom(kind Kind, name string) *Term {
	if kind == Constant {
		return &Term{Kind: kind, Name: name, text: "'" + name + "'"}
	}
	return &Term{Kind: kind, Name: name, text: sortMarks[kind] + name}
}

// Apply returns a function's value, reduced by the equations of signing and pairs.
func Apply(name string, args ...*Term) *Term {
	switch {
	case name == "verify" && len(args) == 3 && verifies(args[0], args[1], args[2]):
		return Apply("true")
	case name == "fst" && len(args) == 1 && args[0].Is("pair"):
		return args[0].Args[0]
	case name == "snd" && len(args) == 1 && args[0].Is("pair"):
		return args[0].Args[1]
	}
	t := &Term{Kind: Function, Name: name, Args: args}
	switch {
	case name == "pair" && args[1].Is("pair"):
		t.text = "<" + args[0].text + ", " + args[1].text[1:]
	case name == "pair":
		t.text = "<" + join(args) + ">"
	default:
		t.text = name + "(" + join(args) + ")"
	}
	return t
}

func verifies(signature, message, key *Term) bool {
	return signature.Is("sign") && key.Is("pk") &&
		signature.Args[0].Equal(message) && signature.Args[1].Equal(key.Args[0])
}

// Tuple returns <a, b, ...>, or the one term that it is given.
func Tuple(terms ...*Term) *Term {
	if len(terms) == 1 {
		return terms[0]
	}
	return Apply("pair", terms[0], Tuple(terms[1:]...))
}

// Items undoes [Tuple].
func (t *Term) Items() []*Term {
	var items []*Term
	for ; t.Is("pair"); t = t.Args[1] {
		items = append(items, t.Args[0])
	}
	return append(items, t)
}

// Is reports whether t is an application of the function.
func (t *Term) Is(function string) bool { return t.Kind == Function && t.Name == function }

// Equal reports whether two terms are the same.
func (t *Term) Equal(other *Term) bool { return t.text == other.text }

func (t *Term) String() string { return t.text }

func (t *Term) isVariable() bool { return t.Kind < Constant }

// Walk calls visit on t and on every term inside it.
func (t *Term) Walk(visit func(*Term)) {
	visit(t)
	for _, arg := range t.Args {
		arg.Walk(visit)
	}
}

// Reducible reports whether an equation can change an instance of t, so that t is no pattern.
func (t *Term) Reducible() bool {
	found := false
	t.Walk(func(part *Term) { found = found || part.Is("verify") || part.Is("fst") || part.Is("snd") })
	return found
}

// MarshalText writes a term in Tamarin's syntax.
func (t *Term) MarshalText() ([]byte, error) { return []byte(t.text), nil }

// UnmarshalText reads what MarshalText wrote.
func (t *Term) UnmarshalText(text []byte) error {
	parsed, err := parseValue(string(text))
	if err != nil {
		return fmt.Errorf("the term %q: %w", text, err)
	}
	*t = *parsed
	return nil
}

func join(terms []*Term) string {
	texts := make([]string, len(terms))
	for i, term := range terms {
		texts[i] = term.text
	}
	return strings.Join(texts, ", ")
}

// Fact is a premise, an action or a conclusion. A persistent fact's name starts with "!".
type Fact struct {
	Name string  `json:"name"`
	Args []*Term `json:"args"`
}

// Persistent reports whether a rule that needs the fact leaves it in place.
func (f Fact) Persistent() bool { return strings.HasPrefix(f.Name, "!") }

func (f Fact) String() string { return f.Name + "(" + join(f.Args) + ")" }

// Binding gives variables their values. A variable goes by its name without its sort mark.
type Binding map[string]*Term

// Term returns pattern with the bound variables replaced.
func (b Binding) Term(pattern *Term) *Term {
	if value, ok := b[pattern.Name]; ok && pattern.isVariable() {
		return value
	}
	if len(pattern.Args) == 0 {
		return pattern
	}
	return Apply(pattern.Name, b.terms(pattern.Args)...)
}

// Fact returns pattern with the bound variables replaced.
func (b Binding) Fact(pattern Fact) Fact {
	return Fact{Name: pattern.Name, Args: b.terms(pattern.Args)}
}

func (b Binding) terms(patterns []*Term) []*Term {
	terms := make([]*Term, len(patterns))
	for i, pattern := range patterns {
		terms[i] = b.Term(pattern)
	}
	return terms
}

// Match binds more variables so that each pattern becomes its value, and returns their names. If
// there is no way to, it leaves b as it was.
func (b Binding) Match(patterns, values []*Term) (added []string, ok bool) {
	if !b.matchAll(patterns, values, &added) {
		b.Forget(added)
		return nil, false
	}
	return added, true
}

// Forget unbinds variables.
func (b Binding) Forget(names []string) {
	for _, name := range names {
		delete(b, name)
	}
}

func (b Binding) matchAll(patterns, values []*Term, added *[]string) bool {
	if len(patterns) != len(values) {
		return false
	}
	for i, pattern := range patterns {
		if !b.match(pattern, values[i], added) {
			return false
		}
	}
	return true
}

func (b Binding) match(pattern, value *Term, added *[]string) bool {
	if !pattern.isVariable() {
		return pattern.Kind == value.Kind && pattern.Name == value.Name && b.matchAll(pattern.Args, value.Args, added)
	}
	if bound, ok := b[pattern.Name]; ok {
		return bound.Equal(value)
	}
	if !pattern.Admits(value) {
		return false
	}
	b[pattern.Name] = value
	*added = append(*added, pattern.Name)
	return true
}

// Admits reports whether value has the sort of the variable t.
func (t *Term) Admits(value *Term) bool {
	return t.Kind == Message || t.Kind == value.Kind || t.Kind == Public && value.Kind == Constant
}
