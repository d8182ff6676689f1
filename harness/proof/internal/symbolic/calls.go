package symbolic

import (
	"cmp"
	"go/token"
	"go/types"
	"maps"
	"math/big"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/tac/tac/harness/proof/internal/smt"
)

// evaluate executes an instruction that has a value.
func (x *executor) evaluate(v ssa.Value) value {
	switch in := v.(type) {
	case *ssa.Alloc:
		return &pointer{variable: x.allocate(x.zero(in.Type().(*types.Pointer).Elem()))}
	case *ssa.BinOp:
		return x.binary(in.Op, x.value(in.X), x.value(in.Y), in.X.Type())
	case *ssa.UnOp:
		return x.unary(in)
	case *ssa.Convert:
		return x.convert(in)
	case *ssa.Extract:
		return x.value(in.Tuple).(*record).parts[in.Index]
	case *ssa.Field:
		return x.value(in.X).(*record).parts[in.Field]
	case *ssa.FieldAddr:
		return x.value(in.X).(*pointer).to(x.Int(in.Field))
	case *ssa.Index:
		return x.part(x.value(in.X), x.index(in.Index, x.length(in.X.Type())))
	case *ssa.IndexAddr:
		return x.indexAddress(in)
	case *ssa.Slice:
		return x.slice(in)
	case *ssa.MakeSlice:
		return x.makeSlice(in)
	case *ssa.Call:
		return x.call(in.Common())
	case *ssa.MakeInterface:
		if uses := *in.Referrers(); len(uses) == 1 {
			if _, panics := uses[0].(*ssa.Panic); panics {
				return x.value(in.X)
			}
		}
	}
	panic(unknown("the operation %s", v))
}

func (x *executor) call(c *ssa.CallCommon) value {
	var args []value
	for _, arg := range c.Args {
		args = append(args, x.value(arg))
	}
	if builtin, ok := c.Value.(*ssa.Builtin); ok {
		return x.builtin(builtin.Name(), args, c.Args[0].Type())
	}
	callee := c.StaticCallee()
	switch {
	case callee == nil || callee.Parent() != nil:
		panic(unknown("a call through an interface or a function value"))
	case callee.Pkg != x.Package:
		return x.library(cmp.Or(callee.Origin(), callee).String(), args)
	case callee.RelString(x.Package.Pkg) == x.Printer:
		terms := args[0].(*record).parts
		x.require("a fraction with the denominator 0 is printed", x.Less(x.Int(0), terms[1].(scalar).Term))
		return text{x.Int(0), terms[0].(scalar).Term, terms[1].(scalar).Term}
	case x.inSpec(callee) && !x.inSpec(x.frame.function):
		panic(unknown("a call from the code to its specification"))
	case x.inSpec(callee) && callee.Blocks == nil:
		return x.word(callee.Name(), c, args)
	case callee.Blocks == nil:
		panic(unknown("%s, which has no Go source", callee.Name()))
	case x.isTheorem(callee):
		return x.lemma(callee, args)
	case x.inSpec(callee):
		return x.inline(callee, args)
	}
	if contract := x.contractOf(callee); contract != nil && contract != x.stack[0] && !x.Inline {
		return x.byContract(callee, contract, args)
	}
	if !slices.Contains(x.theorem.Translated, callee) {
		x.theorem.Translated = append(x.theorem.Translated, callee)
	}
	if len(x.stack) > 1 {
		return x.inline(callee, args)
	}
	made := &call{callee: callee, reached: x.reached(), args: args}
	x.theorem.calls = append(x.theorem.calls, made)
	made.result = x.inline(callee, args)
	made.heap = maps.Clone(x.heap)
	return made.result
}

func (x *executor) builtin(name string, args []value, t types.Type) value {
	_, isSlice := t.Underlying().(*types.Slice)
	switch {
	case name == "len" && isSlice:
		return scalar{x.elements(args[0]).length}
	case name == "append" && isSlice:
		front, back := x.elements(args[0]), x.elements(args[1])
		if !front.clipped {
			panic(unknown("append without slices.Clip, which may write to memory that the caller can see"))
		}
		return &sequence{length: x.fit(x.Add(front.length, back.length), types.Typ[types.Int]).Term, at: func(i *smt.Term) value {
			return x.choose(x.Less(i, front.length), front.at(i), back.at(x.Sub(i, front.length)))
		}}
	case name == "max" && len(args) == 2:
		return x.choose(x.binary(token.LSS, args[0], args[1], t).(scalar).Term, args[1], args[0])
	case name == "min" && len(args) == 2:
		return x.choose(x.binary(token.LSS, args[0], args[1], t).(scalar).Term, args[0], args[1])
	}
	panic(unknown("%s of %s", name, t))
}

// library gives the functions of the standard library their documented meaning.
func (x *executor) library(name string, args []value) value {
	switch name {
	case "math/bits.Mul64":
		product, base := x.Mul(args[0].(scalar).Term, args[1].(scalar).Term), x.Big(new(big.Int).Lsh(big.NewInt(1), 64))
		return &record{[]value{scalar{x.Div(product, base)}, scalar{x.Mod(product, base)}}}
	case "math/bits.OnesCount8":
		count := x.Int(0)
		for _, digit := range x.Bits(args[0].(scalar).Term, 8) {
			count = x.Add(count, x.If(digit, x.Int(1), x.Int(0)))
		}
		return scalar{count}
	case "slices.Clip":
		if s, ok := args[0].(*sequence); ok {
			return &sequence{s.length, s.at, true}
		}
	}
	panic(unknown("this call of %s", name))
}
