package symbolic

import (
	"fmt"
	"go/constant"
	"go/types"
	"math/big"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/tac/tac/harness/proof/internal/smt"
)

// value is a Go value in terms of a theorem's inputs. No value is changed once it is made.
type value interface{ isValue() }

type (
	// scalar is a boolean or an integer. Integers are unbounded, and an obligation keeps each within its type.
	scalar struct{ *smt.Term }
	// text is a string. Equal strings have equal ids. One that is a printed fraction has a den other than 0 instead.
	text struct{ id, num, den *smt.Term }
	// record is a struct, an array or the results of a call.
	record struct{ parts []value }
	// sequence is a slice that cannot be written to. Appending to a clipped one is known to copy it.
	sequence struct {
		length  *smt.Term
		at      func(index *smt.Term) value
		clipped bool
	}
	// pointer names a part of a variable.
	pointer struct {
		*variable
		path []*smt.Term
	}
	// view is a slice of the whole of a variable.
	view struct {
		*variable
		length *smt.Term
	}
)

func (scalar) isValue()    {}
func (text) isValue()      {}
func (*record) isValue()   {}
func (*sequence) isValue() {}
func (*pointer) isValue()  {}
func (view) isValue()      {}
func (*ratio) isValue()    {}

// variable is a place in memory. One that has a fixed value cannot be written to, and is not in the heap.
type variable struct {
	fixed value
}

// limits returns the least and the greatest value of an integer type, or nil for another type.
func limits(t types.Type) (low, high *big.Int) {
	basic, ok := t.Underlying().(*types.Basic)
	if !ok || basic.Info()&types.IsInteger == 0 {
		return nil, nil
	}
	size := uint(8 * types.SizesFor("gc", "amd64").Sizeof(types.Default(basic)))
	low, one := new(big.Int), big.NewInt(1)
	if basic.Info()&types.IsUnsigned == 0 {
		size--
		low.Neg(low.Lsh(one, size))
	}
	high = new(big.Int).Lsh(one, size)
	return low, high.Sub(high, one)
}

func is(t types.Type, info types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

func isByte(t types.Type) bool { return types.Identical(t.Underlying(), types.Typ[types.Uint8]) }

// parts lists the types and the names of the parts of a struct, an array or a tuple.
func parts(t types.Type) (of []types.Type, names []string) {
	switch t := t.Underlying().(type) {
	case *types.Struct:
		for field := range t.Fields() {
			of, names = append(of, field.Type()), append(names, field.Name())
		}
	case *types.Array:
		for i := range t.Len() {
			of, names = append(of, t.Elem()), append(names, fmt.Sprint(i))
		}
	case *types.Tuple:
		for i := range t.Len() {
			of, names = append(of, t.At(i).Type()), append(names, fmt.Sprint(i))
		}
	default:
		panic(unknown("the type %s", t))
	}
	return of, names
}

func (x *executor) text(s string) text {
	if !slices.Contains(x.texts, s) {
		x.texts = append(x.texts, s)
	}
	return text{x.Int(slices.Index(x.texts, s)), x.Int(0), x.Int(0)}
}

func (x *executor) zero(t types.Type) value {
	switch {
	case is(t, types.IsBoolean):
		return scalar{x.False}
	case is(t, types.IsInteger):
		return scalar{x.Int(0)}
	case is(t, types.IsString):
		return x.text("")
	case x.isReal(t):
		return whole(x.Int(0))
	}
	if slice, ok := t.Underlying().(*types.Slice); ok {
		element := x.zero(slice.Elem())
		return &sequence{x.Int(0), func(*smt.Term) value { return element }, true}
	}
	r := &record{}
	of, _ := parts(t)
	for _, part := range of {
		r.parts = append(r.parts, x.zero(part))
	}
	return r
}

func (x *executor) constant(c *ssa.Const) value {
	switch {
	case c.Value == nil:
		return x.zero(c.Type())
	case is(c.Type(), types.IsString):
		return x.text(constant.StringVal(c.Value))
	case is(c.Type(), types.IsBoolean) && constant.BoolVal(c.Value):
		return scalar{x.True}
	case is(c.Type(), types.IsBoolean):
		return scalar{x.False}
	}
	n, isWhole := new(big.Int).SetString(constant.ToInt(c.Value).ExactString(), 10)
	switch {
	case isWhole && is(c.Type(), types.IsInteger):
		return scalar{x.Big(n)}
	case isWhole && x.isReal(c.Type()) && n.BitLen() <= 53: // The type checker has rounded a longer one.
		return whole(x.Big(n))
	}
	panic(unknown("the constant %s", c))
}

// input makes an unknown value of a type. With an index, it is an element of an unknown slice.
func (x *executor) input(name string, t types.Type, index ...*smt.Term) value {
	_, most := limits(types.Typ[types.Int])
	switch low, high := limits(t); {
	case isByte(t):
		digits := make([]*smt.Term, 8)
		for i := range digits {
			digits[i] = x.Input(fmt.Sprint(name, ".", i), smt.Bool, nil, nil, index...)
		}
		return scalar{x.FromBits(digits)}
	case low != nil:
		return scalar{x.Input(name, smt.Int, low, high, index...)}
	case is(t, types.IsBoolean):
		return scalar{x.Input(name, smt.Bool, nil, nil, index...)}
	case is(t, types.IsString):
		return text{x.Input(name, smt.Int, new(big.Int), most, index...), x.Int(0), x.Int(0)}
	case x.isReal(t):
		return whole(x.Input(name, smt.Real, nil, nil, index...))
	}
	switch t := t.Underlying().(type) {
	case *types.Pointer:
		return &pointer{variable: &variable{x.input(name, t.Elem(), index...)}}
	case *types.Slice:
		return &sequence{length: x.Input("len "+name, smt.Int, new(big.Int), most, index...), at: func(i *smt.Term) value {
			return x.input(name, t.Elem(), append(slices.Clip(index), i)...)
		}}
	}
	r := &record{}
	of, names := parts(t)
	for i, part := range of {
		r.parts = append(r.parts, x.input(name+"."+names[i], part, index...))
	}
	return r
}

// choose is a if the condition holds, and otherwise b.
func (x *executor) choose(condition *smt.Term, a, b value) value {
	if a == b || condition == x.True {
		return a
	}
	if condition == x.False {
		return b
	}
	switch a := a.(type) {
	case scalar:
		return scalar{x.If(condition, a.Term, b.(scalar).Term)}
	case text:
		b := b.(text)
		return text{x.If(condition, a.id, b.id), x.If(condition, a.num, b.num), x.If(condition, a.den, b.den)}
	case *ratio:
		return x.chooseRatio(condition, a, b.(*ratio))
	case *record:
		r := &record{make([]value, len(a.parts))}
		for i, other := range b.(*record).parts {
			r.parts[i] = x.choose(condition, a.parts[i], other)
		}
		return r
	case *sequence:
		if b, ok := b.(*sequence); ok {
			at := func(i *smt.Term) value { return x.choose(condition, a.at(i), b.at(i)) }
			return &sequence{x.If(condition, a.length, b.length), at, a.clipped && b.clipped}
		}
	}
	panic(unknown("a choice between two pointers, or between slices that can be written to"))
}

func (x *executor) equal(a, b value) *smt.Term {
	switch a := a.(type) {
	case scalar:
		return x.Equal(a.Term, b.(scalar).Term)
	case *ratio:
		return x.equalRatios(a, b.(*ratio))
	case text:
		if b := b.(text); a.den == x.Int(0) && b.den == a.den {
			return x.Equal(a.id, b.id)
		}
		x.require("a printed fraction is compared as text", x.And(x.Equal(a.den, x.Int(0)), x.Equal(b.(text).den, x.Int(0))))
		return x.Equal(a.id, b.(text).id)
	case *record:
		all := x.True
		for i, other := range b.(*record).parts {
			all = x.And(all, x.equal(a.parts[i], other))
		}
		return all
	}
	panic(unknown("a comparison of pointers or slices"))
}

// part returns a field or an element. An index outside its range gives some element, and fails an obligation elsewhere.
func (x *executor) part(of value, index *smt.Term) value {
	if s, ok := of.(*sequence); ok {
		return s.at(index)
	}
	all := of.(*record).parts
	found := all[0]
	for i, part := range all[1:] {
		found = x.choose(x.Equal(index, x.Int(i+1)), part, found)
	}
	return found
}

// with returns a value with the part at the end of a path replaced.
func (x *executor) with(of value, path []*smt.Term, part value) value {
	if len(path) == 0 {
		return part
	}
	element := func(i *smt.Term, old value) value {
		if here := x.Equal(i, path[0]); here != x.False {
			return x.choose(here, x.with(old, path[1:], part), old)
		}
		return old
	}
	if s, ok := of.(*sequence); ok {
		return &sequence{length: s.length, at: func(i *smt.Term) value { return element(i, s.at(i)) }}
	}
	r := &record{}
	for i, old := range of.(*record).parts {
		r.parts = append(r.parts, element(x.Int(i), old))
	}
	return r
}

func (x *executor) load(p *pointer) value {
	v := p.fixed
	if v == nil {
		v = x.heap[p.variable]
	}
	for _, index := range p.path {
		v = x.part(v, index)
	}
	return v
}

func (x *executor) store(p *pointer, v value) {
	if p.fixed != nil {
		panic(unknown("a write to memory that the caller can see"))
	}
	x.heap[p.variable] = x.with(x.heap[p.variable], p.path, v)
}

func (x *executor) allocate(v value) *variable {
	place := &variable{}
	x.heap[place] = v
	return place
}

// elements returns what a slice holds now.
func (x *executor) elements(slice value) *sequence {
	v, writable := slice.(view)
	if !writable {
		return slice.(*sequence)
	}
	held := x.load(&pointer{variable: v.variable})
	return &sequence{length: v.length, at: func(i *smt.Term) value { return x.part(held, i) }}
}
