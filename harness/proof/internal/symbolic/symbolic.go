// Package symbolic translates Go functions, through go/ssa, into formulas. Start with [Program.Translate].
//
// A theorem is a function of a specification, which is type-checked as a part of the package that it speaks of. The
// translator executes it on unknown inputs, with calls inlined and loops unrolled. Integers are unbounded, and
// each operation adds an obligation that Go would compute the same: it does not overflow, divide by zero or panic. A
// construct that the translator does not know is an error.
package symbolic

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/tac/tac/harness/proof/internal/smt"
)

// Program is a package together with its specification.
type Program struct {
	Package *ssa.Package
	// Spec names the files of the specification.
	Spec []string
	// Printer names the method that prints a fraction. It is not translated: its result stands for the fraction's value.
	Printer string
	// Inline has every call of the code executed, and no contract or lemma used. The formulas are then harder to
	// refute, but each of their models is a run of the code.
	Inline bool
}

func (p Program) inSpec(f *ssa.Function) bool {
	return slices.Contains(p.Spec, p.Package.Prog.Fset.Position(f.Pos()).Filename)
}

func (p Program) isTheorem(f *ssa.Function) bool { return p.inSpec(f) && token.IsExported(f.Name()) }

// Theorems lists the exported functions of the specification, in the order of the source.
func (p Program) Theorems() (all []*ssa.Function) {
	for _, member := range p.Package.Members {
		if f, ok := member.(*ssa.Function); ok && p.isTheorem(f) {
			all = append(all, f)
		}
	}
	slices.SortFunc(all, func(a, b *ssa.Function) int { return int(a.Pos() - b.Pos()) })
	return all
}

// Statement is a claim or an obligation, at one point of the execution.
type Statement struct {
	What string
	At   token.Position
	// Reached holds for the inputs that meet the assumptions so far and get here. Broken holds for those that also
	// make the statement false.
	Reached, Broken *smt.Term

	calls int // how many calls to the code have begun
}

// Theorem is a translated function of the specification. It holds if no statement can be broken, and its lemmas hold.
type Theorem struct {
	*smt.Builder
	Claims, Obligations []Statement
	Examples            []*smt.Term
	// End is a statement after all others.
	End Statement
	// Lemmas names the theorems that this one uses, contracts included.
	Lemmas []string
	// Translated lists the functions of the code that the theorem reaches.
	Translated []*ssa.Function

	calls []*call
	x     *executor
}

type executor struct {
	Program
	*smt.Builder
	*state
	theorem *Theorem
	real    types.Type
	texts   []string    // by id
	shared  []*variable // the read-only variables that were given to a function with a contract

	frame   *frame
	stack   []*ssa.Function
	at      token.Pos
	assumed *smt.Term
	panics  *smt.Term // holds if a call of panic was reached; nil unless the theorem expects one
	reading reading
	loans   map[*smt.Term]loan // by the call that they are for
	covered []*smt.Term        // the calls that the contract under way has made
}

// unknownConstruct is how the executor unwinds to [Program.Translate].
type unknownConstruct string

func unknown(format string, args ...any) unknownConstruct {
	return unknownConstruct(fmt.Sprintf(format, args...))
}

// Translate executes a theorem. Its error names the first construct that the translator does not know.
func (p Program) Translate(theorem *ssa.Function) (_ *Theorem, err error) {
	b := smt.NewBuilder()
	x := &executor{
		Program: p, Builder: b, state: &state{path: b.True, heap: map[*variable]value{}}, theorem: &Theorem{Builder: b},
		texts: []string{""}, frame: &frame{entered: b.True}, at: theorem.Pos(), assumed: b.True, loans: map[*smt.Term]loan{},
	}
	if declared := p.Package.Type("real"); declared != nil {
		x.real = declared.Type()
	}
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case unknownConstruct:
			err = fmt.Errorf("%s: the translator does not know %s", p.Package.Prog.Fset.Position(x.at), failure)
		default:
			panic(failure)
		}
	}()
	var args []value
	for _, parameter := range theorem.Params {
		args = append(args, x.input(parameter.Name(), parameter.Type()))
	}
	x.inline(theorem, args)
	x.theorem.x, x.theorem.End = x, x.statement("it ends", b.True)
	return x.theorem, nil
}

func (x *executor) reached() *smt.Term { return x.And(x.frame.entered, x.path) }

func (x *executor) assume(condition *smt.Term) {
	x.assumed = x.And(x.assumed, x.Implies(x.reached(), condition))
}

func (x *executor) statement(what string, condition *smt.Term) Statement {
	reached := x.And(x.assumed, x.reached())
	return Statement{what, x.Package.Prog.Fset.Position(x.at), reached, x.And(reached, x.Not(condition)), len(x.theorem.calls)}
}

// require adds an obligation. What says what happens if it is broken.
func (x *executor) require(what string, condition *smt.Term) {
	if condition != x.True && x.reading == proving {
		x.theorem.Obligations = append(x.theorem.Obligations, x.statement(what, condition))
	}
}
