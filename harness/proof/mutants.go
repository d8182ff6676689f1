package proof

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"time"

	"golang.org/x/tools/go/ssa"

	"github.com/tac/tac/harness/proof/internal/smt"
	"github.com/tac/tac/mutants"
)

// Change is a generated mutant.
type Change = mutants.Change

// firstTry is the time after which a query about a mutant is narrowed to the examples.
const firstTry = 3 * time.Second

// Mutant is what the theorems say of a mutant of the translated code.
type Mutant struct {
	Name string `json:"name"`
	// Breaks names the first theorem that fails. If none does, the mutant is equivalent, since the theorems fix every
	// result of the code for every input within the bound.
	Breaks string `json:"breaks,omitempty"`
	// Problem says why there is no verdict.
	Problem string `json:"problem,omitempty"`
}

func (p *prover) mutants(ctx context.Context, report *Report, list func(context.Context) ([]Change, error)) ([]Mutant, error) {
	changes, err := list(ctx)
	if err != nil {
		return nil, err
	}
	changes = slices.DeleteFunc(changes, func(c Change) bool { return len(p.reaching(report, c)) == 0 })
	if len(changes) == 0 {
		return nil, fmt.Errorf("no mutant was derived from %s", codeDir)
	}
	all := make([]Mutant, len(changes))
	return all, inParallel(ctx, len(changes), func(ctx context.Context, i int) (err error) {
		p.progress("gate: mutant " + changes[i].Name)
		all[i], err = p.mutant(ctx, p.reaching(report, changes[i]), changes[i])
		return err
	})
}

// reaching lists the theorems that translate the function in which a change lies, those that translate least first.
func (p *prover) reaching(report *Report, c Change) []Theorem {
	file := p.code.syntax[c.File]
	if file == nil {
		return nil
	}
	at := file.FileStart + token.Pos(c.Start)
	theorems := slices.DeleteFunc(slices.Clone(report.Theorems), func(t Theorem) bool {
		return !slices.ContainsFunc(t.translated, func(f *ssa.Function) bool { return f.Syntax().Pos() <= at && at < f.Syntax().End() })
	})
	slices.SortStableFunc(theorems, func(a, b Theorem) int { return len(a.translated) - len(b.translated) })
	return theorems
}

// apply returns the text of a file under a change.
func (p *prover) apply(c Change) []byte {
	file, text := p.code.syntax[c.File], p.files[c.File]
	replacement := c.Replacement
	ast.Inspect(file, func(n ast.Node) bool {
		if n == nil || int(n.Pos()-file.FileStart) != c.Start || int(n.End()-file.FileStart) != c.End {
			return true
		}
		if value, isValue := n.(ast.Expr); isValue && c.LeftOut {
			replacement = "*new(" + types.TypeString(types.Default(p.code.info.TypeOf(value)), types.RelativeTo(p.code.Package.Pkg)) + ")"
		} else if c.OneTurn {
			replacement = string(text[c.Start:c.End-len("}")]) + "; break }"
		}
		return false
	})
	return slices.Concat(text[:c.Start], []byte(replacement), text[c.End:])
}

func (p *prover) mutant(ctx context.Context, theorems []Theorem, c Change) (Mutant, error) {
	m := Mutant{Name: c.Name}
	code, err := p.with(c.File, p.apply(c)).check()
	if err != nil {
		m.Problem = err.Error()
		return m, nil //nolint:nilerr // the mutant has no verdict
	}
	for _, clean := range theorems {
		t, err := code.Translate(code.Package.Func(clean.Name))
		if err != nil {
			m.Problem = cmp.Or(m.Problem, err.Error())
			continue
		}
		for _, g := range slices.Backward(goalsOf(t)) {
			broken, _ := g.formulas(t)
			q := smt.NewQuery(broken)
			if clean.answers[q.Digest()] == smt.Unsat {
				continue
			}
			answer, _, err := p.z3.Solve(ctx, q, firstTry)
			if answer == smt.Unknown && err == nil {
				answer, _, err = p.refute(ctx, t, broken)
			}
			if answer == smt.Sat || err != nil {
				return Mutant{Name: c.Name, Breaks: clean.Name}, err
			}
			if answer != smt.Unsat {
				m.Problem = fmt.Sprintf("z3 cannot decide whether %s", g.name)
			}
		}
	}
	return m, nil
}
