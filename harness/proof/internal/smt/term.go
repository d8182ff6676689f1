// Package smt builds formulas over unbounded numbers, writes them as SMT-LIB, and has z3 decide them.
//
// Start with a [Builder]. It folds constants and shares equal terms, and otherwise leaves all reasoning to the solver.
package smt

import (
	"math/big"
	"slices"
	"strconv"
)

// Sort is the type of a term.
type Sort string

// The sorts.
const (
	Bool Sort = "Bool"
	Int  Sort = "Int"
	Real Sort = "Real"
)

// Term is a formula or a number. Equal terms of one [Builder] are the same pointer.
type Term struct {
	id   int
	op   string // an operator of SMT-LIB, or one of the three below
	sort Sort
	args []*Term
	name string // of an input
	// low and high bound the value, if they are not nil. They are equal for a constant, and a truth value is 0 or 1.
	low, high *big.Int
}

const (
	constant = "constant"
	input    = "input" // a variable or, with an argument, an element of an unknown sequence
	bits     = "bits"  // the number whose binary digits are the arguments, lowest first
)

// Constant returns the value of a term that is a constant, or nil.
func (t *Term) Constant() *big.Int {
	if t.op != constant {
		return nil
	}
	return t.low
}

// Range returns bounds that follow from the term's form, or nil.
func (t *Term) Range() (low, high *big.Int) { return t.low, t.high }

// Builder makes terms. It is not safe for concurrent use, but its terms are.
type Builder struct {
	True, False *Term
	terms       map[string]*Term
	small       map[int]*Term
}

// NewBuilder returns an empty builder.
func NewBuilder() *Builder {
	b := &Builder{terms: map[string]*Term{}, small: map[int]*Term{}}
	b.False, b.True = b.constant(Bool, big.NewInt(0)), b.constant(Bool, big.NewInt(1))
	return b
}

func (b *Builder) share(t Term) *Term {
	key := append(append(append(make([]byte, 0, 64), t.op...), t.sort...), t.name...)
	for _, arg := range t.args {
		key = strconv.AppendInt(append(key, ' '), int64(arg.id), 36)
	}
	if known, ok := b.terms[string(key)]; ok {
		return known
	}
	made := t
	made.id = len(b.terms)
	b.terms[string(key)] = &made
	return &made
}

func (b *Builder) constant(sort Sort, value *big.Int) *Term {
	return b.share(Term{op: constant, sort: sort, name: value.String(), low: value, high: value})
}

// Big returns a constant.
func (b *Builder) Big(n *big.Int) *Term { return b.constant(Int, n) }

// Int returns a constant.
func (b *Builder) Int(n int) *Term {
	if b.small[n] == nil {
		b.small[n] = b.Big(big.NewInt(int64(n)))
	}
	return b.small[n]
}

// Input returns an unknown between two bounds, which may both be nil. With an index, it is an element of an unknown sequence.
func (b *Builder) Input(name string, sort Sort, low, high *big.Int, index ...*Term) *Term {
	return b.share(Term{op: input, sort: sort, name: name, low: low, high: high, args: index})
}

// apply makes a term, and folds it if all of its arguments are constants.
func (b *Builder) apply(op string, sort Sort, args ...*Term) *Term {
	t := Term{op: op, sort: sort, args: args}
	if !slices.ContainsFunc(args, func(arg *Term) bool { return arg.op != constant }) {
		return b.constant(sort, t.compute((*Term).Constant))
	}
	switch last := args[len(args)-1]; {
	case op == bits:
		t.low, t.high = new(big.Int), big.NewInt(1<<len(args)-1)
	case op == "+" && args[0].low != nil && last.low != nil:
		t.low, t.high = new(big.Int).Add(args[0].low, last.low), new(big.Int).Add(args[0].high, last.high)
	case op == "ite" && args[1].low != nil && last.low != nil:
		t.low = slices.MinFunc([]*big.Int{args[1].low, last.low}, (*big.Int).Cmp)
		t.high = slices.MaxFunc([]*big.Int{args[1].high, last.high}, (*big.Int).Cmp)
	}
	return b.share(t)
}

// Not negates a formula.
func (b *Builder) Not(x *Term) *Term {
	if x.op == "not" {
		return x.args[0]
	}
	return b.apply("not", Bool, x)
}

// And is true if all formulas are.
func (b *Builder) And(all ...*Term) *Term {
	x := b.True
	for _, y := range all {
		switch {
		case x == b.True || y == b.False:
			x = y
		case y != b.True && x != b.False && x != y:
			x = b.apply("and", Bool, x, y)
		}
	}
	return x
}

// Or is true if either formula is. It joins the two branches of a condition into the path that led to them.
func (b *Builder) Or(x, y *Term) *Term {
	switch {
	case x == b.Not(y):
		return b.True
	case x.op == "and" && y.op == "and" && x.args[0] == y.args[0]:
		return b.And(x.args[0], b.Or(x.args[1], y.args[1]))
	}
	return b.Not(b.And(b.Not(x), b.Not(y)))
}

// Implies is true unless x is true and y is false.
func (b *Builder) Implies(x, y *Term) *Term { return b.Not(b.And(x, b.Not(y))) }

// If chooses between two terms of one sort.
func (b *Builder) If(condition, then, otherwise *Term) *Term {
	switch {
	case condition == b.True || then == otherwise:
		return then
	case condition == b.False:
		return otherwise
	case then.sort == Bool && then.op == constant:
		if then == b.True {
			return b.Or(condition, otherwise)
		}
		return b.And(b.Not(condition), otherwise)
	case otherwise.sort == Bool && otherwise.op == constant:
		return b.If(b.Not(condition), otherwise, then)
	}
	return b.apply("ite", then.sort, condition, then, otherwise)
}

// Equal compares two terms of one sort.
func (b *Builder) Equal(x, y *Term) *Term {
	if x == y {
		return b.True
	}
	if x.op == bits && y.Constant() != nil && y.low.Sign() == 0 {
		none := b.True
		for _, digit := range x.args {
			none = b.And(none, b.Not(digit))
		}
		return none
	}
	return b.apply("=", Bool, x, y)
}

// AtMost is x ≤ y.
func (b *Builder) AtMost(x, y *Term) *Term {
	if x == y || x.high != nil && y.low != nil && x.high.Cmp(y.low) <= 0 {
		return b.True
	}
	return b.apply("<=", Bool, x, y)
}

// Less is x < y.
func (b *Builder) Less(x, y *Term) *Term { return b.Not(b.AtMost(y, x)) }

// Add is x + y.
func (b *Builder) Add(x, y *Term) *Term {
	if y == b.Int(0) {
		return x
	}
	return b.apply("+", Int, x, y)
}

// Sub is x − y.
func (b *Builder) Sub(x, y *Term) *Term { return b.apply("-", Int, x, y) }

// Mul is the product of the terms.
func (b *Builder) Mul(x *Term, others ...*Term) *Term {
	for _, y := range others {
		if one := b.Int(1); x == one {
			x = y
		} else if y != one {
			x = b.apply("*", Int, x, y)
		}
	}
	return x
}

// Div is the Euclidean quotient, or 0 if y is 0.
func (b *Builder) Div(x, y *Term) *Term {
	return b.If(b.Equal(y, b.Int(0)), y, b.apply("div", Int, x, y))
}

// Mod is the Euclidean remainder, or 0 if y is 0.
func (b *Builder) Mod(x, y *Term) *Term {
	return b.If(b.Equal(y, b.Int(0)), y, b.apply("mod", Int, x, y))
}

// FromBits is the number with these binary digits, lowest first.
func (b *Builder) FromBits(digits []*Term) *Term { return b.apply(bits, Int, digits...) }

// Bits returns the lowest n binary digits of a number that is not negative.
func (b *Builder) Bits(x *Term, n int) []*Term {
	known := map[*Term][]*Term{}
	var of func(*Term) []*Term
	of = func(x *Term) []*Term {
		if known[x] != nil {
			return known[x]
		}
		digits := make([]*Term, n)
		for i := range digits {
			switch {
			case x.op == bits && i < len(x.args):
				digits[i] = x.args[i]
			case x.op == "ite":
				digits[i] = b.If(x.args[0], of(x.args[1])[i], of(x.args[2])[i])
			default:
				digits[i] = b.Equal(b.Mod(b.Div(x, b.Int(1<<i)), b.Int(2)), b.Int(1))
			}
		}
		known[x] = digits
		return digits
	}
	return of(x)
}
