package symbolic

import (
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/tac/tac/harness/proof/internal/smt"
)

// smallDivisors is the greatest unknown divisor that is tried case by case, which keeps a division linear.
const smallDivisors = 8

// fit returns an integer, with the obligation that its type can hold it.
func (x *executor) fit(n *smt.Term, t types.Type) scalar {
	low, high := limits(t)
	x.require("an integer overflows", x.And(x.AtMost(x.Big(low), n), x.AtMost(n, x.Big(high))))
	return scalar{n}
}

func (x *executor) binary(op token.Token, a, b value, t types.Type) value {
	switch op {
	case token.EQL:
		return scalar{x.equal(a, b)}
	case token.NEQ:
		return scalar{x.Not(x.equal(a, b))}
	}
	if a, ok := a.(*ratio); ok {
		return x.realOperation(op, a, b.(*ratio))
	}
	if !is(t, types.IsInteger) {
		panic(unknown("%s on %s", op, t))
	}
	left, right := a.(scalar).Term, b.(scalar).Term
	switch op {
	case token.ADD:
		return x.fit(x.Add(left, right), t)
	case token.SUB:
		return x.fit(x.Sub(left, right), t)
	case token.MUL:
		return x.fit(x.Mul(left, right), t)
	case token.QUO, token.REM:
		return x.divide(op, left, right, t)
	case token.AND, token.OR, token.SHL, token.SHR:
		if !isByte(t) {
			panic(unknown("%s on %s", op, t))
		}
		return scalar{x.bitwise(op, left, right)}
	}
	return x.compare(op, left, right)
}

func (x *executor) compare(op token.Token, left, right *smt.Term) scalar {
	switch op {
	case token.LSS:
		return scalar{x.Less(left, right)}
	case token.LEQ:
		return scalar{x.AtMost(left, right)}
	case token.GTR:
		return scalar{x.Less(right, left)}
	case token.GEQ:
		return scalar{x.AtMost(right, left)}
	}
	panic(unknown("the operator %s", op))
}

// divide takes only unsigned operands, on which Go's division is the solver's.
func (x *executor) divide(op token.Token, left, right *smt.Term, t types.Type) scalar {
	if !is(t, types.IsUnsigned) {
		panic(unknown("%s on %s", op, t))
	}
	x.require("a division by zero", x.Not(x.Equal(right, x.Int(0))))
	by := x.Div
	if op == token.REM {
		by = x.Mod
	}
	result := by(left, right)
	for divisor := 1; divisor <= smallDivisors; divisor++ {
		result = x.If(x.Equal(right, x.Int(divisor)), by(left, x.Int(divisor)), result)
	}
	return scalar{result}
}

// bitwise works on bytes, digit by digit. A shift drops the digits that leave the byte, as it does in Go.
func (x *executor) bitwise(op token.Token, left, right *smt.Term) *smt.Term {
	digits, result := x.Bits(left, 8), make([]*smt.Term, 8)
	if op == token.AND || op == token.OR {
		for i, other := range x.Bits(right, 8) {
			if result[i] = x.Or(digits[i], other); op == token.AND {
				result[i] = x.And(digits[i], other)
			}
		}
		return x.FromBits(result)
	}
	x.require("a shift by a negative count", x.AtMost(x.Int(0), right))
	for to := range result {
		result[to] = x.False
		for from, digit := range digits {
			count := to - from
			if op == token.SHR {
				count = -count
			}
			if count >= 0 {
				result[to] = x.Or(result[to], x.And(x.Equal(right, x.Int(count)), digit))
			}
		}
	}
	return x.FromBits(result)
}

func (x *executor) unary(in *ssa.UnOp) value {
	switch operand := x.value(in.X); in.Op {
	case token.MUL:
		return x.load(operand.(*pointer))
	case token.NOT:
		return scalar{x.Not(operand.(scalar).Term)}
	}
	panic(unknown("the unary operator %s", in.Op))
}

func (x *executor) convert(in *ssa.Convert) value {
	switch fromInteger := is(in.X.Type(), types.IsInteger); {
	case fromInteger && is(in.Type(), types.IsInteger):
		return x.fit(x.term(in.X), in.Type())
	case fromInteger && x.isReal(in.Type()):
		return whole(x.term(in.X))
	}
	panic(unknown("a conversion from %s to %s", in.X.Type(), in.Type()))
}

func (x *executor) index(in ssa.Value, length *smt.Term) *smt.Term {
	i := x.term(in)
	x.require("an index is out of range", x.And(x.AtMost(x.Int(0), i), x.Less(i, length)))
	return i
}

// length is that of an array, or of the array that a pointer names.
func (x *executor) length(t types.Type) *smt.Term {
	if p, ok := t.Underlying().(*types.Pointer); ok {
		t = p.Elem()
	}
	array, ok := t.Underlying().(*types.Array)
	if !ok {
		panic(unknown("an index into %s", t))
	}
	return x.Int(int(array.Len()))
}

func (p *pointer) to(index *smt.Term) *pointer {
	return &pointer{p.variable, append(p.path[:len(p.path):len(p.path)], index)}
}

func (x *executor) indexAddress(in *ssa.IndexAddr) *pointer {
	switch of := x.value(in.X).(type) {
	case *sequence:
		return &pointer{variable: &variable{of.at(x.index(in.Index, of.length))}}
	case view:
		return (&pointer{variable: of.variable}).to(x.index(in.Index, of.length))
	default:
		return of.(*pointer).to(x.index(in.Index, x.length(in.X.Type())))
	}
}

// slice refuses to reach beyond the length, although Go allows that up to the capacity.
func (x *executor) slice(in *ssa.Slice) value {
	switch of := x.value(in.X).(type) {
	case *pointer:
		if len(of.path) == 0 && in.Low == nil && in.High == nil {
			return view{of.variable, x.length(in.X.Type())}
		}
	case *sequence:
		low, high := x.Int(0), of.length
		if in.Low != nil {
			low = x.term(in.Low)
		}
		if in.High != nil {
			high = x.term(in.High)
		}
		if in.Max == nil {
			x.require("a slice is out of range", x.And(x.AtMost(x.Int(0), low), x.AtMost(low, high), x.AtMost(high, of.length)))
			return &sequence{length: x.Sub(high, low), at: func(i *smt.Term) value { return of.at(x.Add(low, i)) }}
		}
	}
	panic(unknown("this form of slice expression"))
}

func (x *executor) makeSlice(in *ssa.MakeSlice) view {
	if in.Cap != in.Len {
		panic(unknown("a slice with spare capacity"))
	}
	length, made := x.term(in.Len), *x.zero(in.Type()).(*sequence)
	x.require("a slice's length is out of range", x.And(x.AtMost(x.Int(0), length), x.AtMost(length, x.Int(1<<20))))
	made.length = length
	return view{x.allocate(&made), length}
}
