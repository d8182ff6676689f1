// Package spthy reads Tamarin theories.
//
// [Load] and [Source.Outline] take any theory and find its lemmas. [Source.Parse] reads rules and
// formulas as well, unless the theory has Diffie-Hellman, XOR, pairings, diff terms or processes.
package spthy

import (
	"fmt"
	"slices"
	"strings"
)

// Kind says what a term is.
type Kind uint8

// In a rule or a formula a term of any kind before Constant is a variable of that sort. In a
// trace it is a value of that sort, different from every value with another name.
const (
	Message  Kind = iota // x
	Fresh                // ~x
	Public               // $x
	Natural              // %n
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

var sortMarks = map[Kind]string{Fresh: "~", Public: "$", Natural: "%", Time: "#"}

// Atom returns a term without arguments.
func Atom(kind Kind, name string) *Term {
	if kind == Constant {
		return &Term{Kind: kind, Name: name, text: "'" + name + "'"}
	}
	return &Term{Kind: kind, Name: name, text: sortMarks[kind] + name}
}

// The functions of multisets and natural numbers, under the names that Tamarin's traces give them.
const (
	Union = "Union"
	Plus  = "NatPlus"
	One   = "tone"
)

// Apply returns a function's application. The arguments of a union or a sum are flattened and sorted, so that
// terms which differ only in order and grouping are equal. No other equation is applied: see [Algebra.Normal].
func Apply(name string, args ...*Term) *Term {
	if name == Union || name == Plus {
		var operands []*Term
		for _, arg := range args {
			operands = append(operands, arg.operands(name)...)
		}
		if len(operands) == 1 {
			return operands[0]
		}
		slices.SortFunc(operands, func(a, b *Term) int { return strings.Compare(a.text, b.text) })
		args = operands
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

// operands returns the parts of a union or a sum. Any other term is its own only part.
func (t *Term) operands(operator string) []*Term {
	if t.Is(operator) {
		return t.Args
	}
	return []*Term{t}
}

func (t *Term) isSum() bool { return t.Is(Union) || t.Is(Plus) }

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

// has reports whether the test is true of t or of a term inside it.
func (t *Term) has(test func(*Term) bool) bool {
	return test(t) || slices.ContainsFunc(t.Args, func(arg *Term) bool { return arg.has(test) })
}

// Map rebuilds t from the inside out, with each term replaced by what change makes of it.
func (t *Term) Map(change func(*Term) *Term) *Term {
	var args []*Term
	for i, arg := range t.Args {
		if changed := arg.Map(change); changed != arg {
			if args == nil {
				args = slices.Clone(t.Args)
			}
			args[i] = changed
		}
	}
	if args != nil {
		t = Apply(t.Name, args...)
	}
	return change(t)
}

// MarshalText writes a term in Tamarin's syntax.
func (t *Term) MarshalText() ([]byte, error) { return []byte(t.text), nil }

// UnmarshalText reads what MarshalText wrote.
func (t *Term) UnmarshalText(text []byte) error {
	parsed, err := parseValue(string(text), nil)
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
