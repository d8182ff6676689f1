package symbolic

import (
	"cmp"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/tac/tac/harness/proof/internal/smt"
)

// reading says what the executor makes of a theorem's words. The obligations of a lemma or a contract are left to its own proof.
type reading int

const (
	proving    reading = iota
	asLemma            // its claims hold if its assumptions do
	asContract         // its assumptions must hold, and then so does what it ensures
)

// word executes one of the functions that the specification declares without a body.
func (x *executor) word(name string, c *ssa.CallCommon, args []value) value {
	switch name {
	case "assume":
		x.assume(args[0].(scalar).Term)
	case "claim", "ensure":
		what, isConstant := c.Args[0].(*ssa.Const)
		if !isConstant {
			panic(unknown("a claim whose name is no constant"))
		}
		if x.reading != asContract || name == "ensure" {
			x.theorem.Claims = append(x.theorem.Claims, x.statement(constant.StringVal(what.Value), args[1].(scalar).Term))
		}
	case "example":
		if x.reading == proving {
			x.theorem.Examples = append(x.theorem.Examples, args[0].(scalar).Term)
		}
	case "expectPanic":
		if x.reading != proving {
			panic(unknown("a lemma that expects a panic"))
		}
		x.panics = x.False
	case "panicked":
		return scalar{cmp.Or(x.panics, x.False)}
	case "printed":
		t := args[0].(text)
		x.require("a text is no printed fraction", x.Less(x.Int(0), t.den))
		return x.quotient(whole(t.num), whole(t.den))
	case "roundUp":
		return x.roundUp(args[0].(*ratio))
	default:
		panic(unknown("%s, which has no body", name))
	}
	return &record{}
}

// loan is what another theorem gives for some arguments: facts, which say that none of its claims is broken, and its assumptions.
type loan struct{ facts, premises *smt.Term }

func (x *executor) borrow(theorem *ssa.Function, args []value, how reading) loan {
	claims, assumed, caller, outer := x.theorem.Claims, x.assumed, x.state, x.frame
	x.theorem.Claims, x.assumed, x.reading = nil, x.True, how
	x.state, x.frame = &state{path: x.True, heap: map[*variable]value{}}, &frame{entered: x.True}
	x.inline(theorem, args)
	l := loan{x.True, x.assumed}
	for _, claim := range x.theorem.Claims {
		l.facts = x.And(l.facts, x.Not(claim.Broken))
	}
	x.theorem.Claims, x.assumed, x.reading, x.state, x.frame = claims, assumed, proving, caller, outer
	if !slices.Contains(x.theorem.Lemmas, theorem.Name()) {
		x.theorem.Lemmas = append(x.theorem.Lemmas, theorem.Name())
	}
	return l
}

func (x *executor) lemma(theorem *ssa.Function, args []value) value {
	if !x.Inline && x.reading == proving {
		x.assume(x.borrow(theorem, args, asLemma).facts)
	}
	return &record{}
}

// contractOf returns the theorem that has the name of an unexported function, capitalized, and its parameters.
func (x *executor) contractOf(function *ssa.Function) *ssa.Function {
	contract := x.Package.Func(strings.ToUpper(function.Name()[:1]) + function.Name()[1:])
	sameType := func(a, b *ssa.Parameter) bool { return types.Identical(a.Type(), b.Type()) }
	if token.IsExported(function.Name()) || contract == nil || !x.isTheorem(contract) || !slices.EqualFunc(contract.Params, function.Params, sameType) {
		return nil
	}
	return contract
}

// byContract stands for a call by an unknown function of its arguments. The contract must make this very call, since
// its own proof is what shows the call to be safe and to have no other effect.
func (x *executor) byContract(function, contract *ssa.Function, args []value) value {
	terms := x.flatten(&record{args})
	call := x.Input(function.String(), smt.Bool, nil, nil, terms...)
	if x.reading == proving {
		l, known := x.loans[call]
		if !known {
			x.covered = nil
			if l = x.borrow(contract, args, asContract); !slices.Contains(x.covered, call) {
				panic(unknown("a contract that does not call its function on its own parameters"))
			}
			x.loans[call] = l
		}
		x.require("the assumptions of "+contract.Name()+" do not hold", l.premises)
		x.assume(l.facts)
	} else if x.reached() == x.True {
		x.covered = append(x.covered, call)
	}
	return x.input(function.RelString(x.Package.Pkg), resultType(function), terms...)
}

func resultType(function *ssa.Function) types.Type {
	results := function.Signature.Results()
	if results.Len() == 1 {
		return results.At(0).Type()
	}
	return results
}

// flatten lists the numbers that determine an argument.
func (x *executor) flatten(v value) (terms []*smt.Term) {
	switch v := v.(type) {
	case scalar:
		return []*smt.Term{v.Term}
	case *record:
		for _, part := range v.parts {
			terms = append(terms, x.flatten(part)...)
		}
		return terms
	case *pointer:
		if v.fixed != nil && len(v.path) == 0 {
			if !slices.Contains(x.shared, v.variable) {
				x.shared = append(x.shared, v.variable)
			}
			return []*smt.Term{x.Int(slices.Index(x.shared, v.variable))}
		}
	}
	panic(unknown("such an argument for a function with a contract"))
}
