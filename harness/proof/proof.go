// Package proof proves the Go source of impl/gate against the equations in spec/gate. Start with [Run].
//
// The source is translated through go/ssa, and z3 decides the queries. Without z3, the answers are read from a record
// of the same queries.
package proof

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/tools/go/ssa"

	"github.com/tac/tac/harness/proof/internal/smt"
	"github.com/tac/tac/harness/proof/internal/symbolic"
)

// Options says how to prove.
type Options struct {
	// Recorded reads the record even if z3 is installed. Record rewrites it, and needs z3.
	Recorded, Record bool
	// Mutants, if set, lists the generated mutants. Those of the translated functions are tried too, which needs z3.
	Mutants  func(context.Context) ([]Change, error)
	Progress func(line string)
}

const solver = "z3"

// SolverInstalled reports whether z3 is on PATH.
func SolverInstalled() bool {
	_, err := exec.LookPath(solver)
	return err == nil
}

// timeLimit is far above the second or so that the slowest query takes.
const timeLimit = 5 * time.Minute

// safety is the name of the goal that a theorem's obligations make up.
const safety = "nothing overflows, divides by zero or panics"

// goal is all the statements of a theorem that have one name.
type goal struct {
	name       string
	statements []symbolic.Statement
}

func goalsOf(t *symbolic.Theorem) []goal {
	goals := []goal{{safety, t.Obligations}}
	for _, claim := range t.Claims {
		at := slices.IndexFunc(goals, func(g goal) bool { return g.name == claim.What })
		if at < 0 {
			at, goals = len(goals), append(goals, goal{name: claim.What})
		}
		goals[at].statements = append(goals[at].statements, claim)
	}
	return goals
}

// formulas returns what holds for the inputs that break the goal, and for those that it speaks of.
func (g goal) formulas(t *symbolic.Theorem) (broken, reached *smt.Term) {
	broken, reached = t.False, t.False
	for _, s := range g.statements {
		broken, reached = t.Or(broken, s.Broken), t.Or(reached, s.Reached)
	}
	return broken, reached
}

// Run proves the gate of the source tree at root. A theorem that is not proved is part of the report (see
// [Report.Err]). An error means wrong use, unreadable input or cancellation.
func Run(ctx context.Context, root string, options Options) (*Report, error) {
	s, err := load(ctx, root)
	if err != nil {
		return nil, err
	}
	return s.prove(ctx, options)
}

func (s source) prove(ctx context.Context, options Options) (*Report, error) {
	code, err := s.check()
	if err != nil {
		return nil, fmt.Errorf("%s does not fit %s: %w", specDir, codeDir, err)
	}
	p := &prover{source: s, code: code, progress: options.Progress}
	if p.progress == nil {
		p.progress = func(string) {}
	}
	if p.record, err = readRecord(s.root); err != nil {
		return nil, err
	}
	report := &Report{Solver: p.record.solver, Recorded: true}
	if SolverInstalled() && !options.Recorded {
		p.z3, report.Recorded = solver, false
		if report.Solver, err = p.z3.Version(ctx); err != nil {
			return nil, fmt.Errorf("running %s: %w", solver, err)
		}
	} else if options.Record || options.Mutants != nil {
		return nil, errors.New("recording the proof and trying its mutants need z3 on PATH")
	}
	theorems := code.Theorems()
	report.Theorems = make([]Theorem, len(theorems))
	if err := inParallel(ctx, len(theorems), func(ctx context.Context, i int) (err error) {
		report.Theorems[i], err = p.theorem(ctx, theorems[i])
		return err
	}); err != nil {
		return nil, err
	}
	report.settle()
	if report.Err() != nil {
		return report, nil //nolint:nilerr // the report holds the failure
	}
	renewed := recordOf(report)
	if report.StaleRecord = !renewed.within(p.record); options.Record {
		report.StaleRecord, err = false, renewed.write(s.root)
	}
	if err == nil && options.Mutants != nil {
		report.Mutants, err = p.mutants(ctx, report, options.Mutants)
	}
	return report, err
}

func inParallel(ctx context.Context, n int, work func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error { return errors.Join(work(ctx, i), ctx.Err()) })
	}
	return group.Wait()
}

type prover struct {
	source
	code     checked
	z3       smt.Z3 // empty if the answers come from the record
	record   record
	progress func(string)
}

// ask decides a query for a theorem, and notes the answer there. The model is nil unless z3 has just found one.
func (p *prover) ask(ctx context.Context, t *Theorem, formula *smt.Term) (answer smt.Answer, model *smt.Model, err error) {
	q := smt.NewQuery(formula)
	digest := q.Digest()
	if answer = t.answers[digest]; answer == "" && p.z3 == "" {
		answer = p.record.answers[digest]
	} else if answer == "" {
		answer, model, err = p.z3.Solve(ctx, q, timeLimit)
	}
	t.answers[digest] = answer
	return answer, model, err
}

// translate returns a theorem for proving it, and with every call inlined, for finding inputs.
func (c checked) translate(function *ssa.Function) (modular, whole *symbolic.Theorem, err error) {
	if modular, err = c.Translate(function); err != nil {
		return nil, nil, err
	}
	c.Inline = true
	whole, err = c.Translate(function)
	return modular, whole, err
}

func (p *prover) theorem(ctx context.Context, function *ssa.Function) (Theorem, error) {
	p.progress("gate: theorem " + function.Name())
	t := Theorem{Name: function.Name(), answers: map[string]smt.Answer{}}
	modular, whole, err := p.code.translate(function)
	if err != nil {
		t.Problem = err.Error()
		return t, nil //nolint:nilerr // code that cannot be translated is not proved
	}
	t.Lemmas, t.translated = modular.Lemmas, modular.Translated
	for _, g := range goalsOf(modular) {
		broken, _ := g.formulas(modular)
		switch answer, model, err := p.ask(ctx, &t, broken); {
		case err != nil:
			return t, err
		case answer == smt.Unsat:
			t.Claims = append(t.Claims, g.name)
		case p.z3 == "":
			t.Problem = fmt.Sprintf("the record has no proof that %s: %s", g.name, renewHint)
			return t, nil
		default:
			t.Problem = fmt.Sprintf("z3 does not prove that %s: it answers %s", g.name, answer)
			t.Counterexample, err = p.counterexample(ctx, whole, g.name, model)
			return t, err
		}
	}
	return t, p.witness(ctx, &t, whole)
}

// witness requires that some run of the code meets the assumptions of each claim, since contradictory ones prove anything.
func (p *prover) witness(ctx context.Context, t *Theorem, whole *symbolic.Theorem) error {
	claims := goalsOf(whole)[1:]
	if len(claims) == 0 {
		t.Problem = "it claims nothing"
	}
	for _, g := range claims {
		_, reached := g.formulas(whole)
		answer, _, err := p.ask(ctx, t, whole.And(append(whole.Examples, whole.True)[0], reached))
		if answer != smt.Sat {
			t.Problem = fmt.Sprintf("no input is known to meet the assumptions of the claim that %s", g.name)
			return err
		}
	}
	return nil
}

// settle lists the translated functions, and marks a theorem as proved once its own queries and all its lemmas are.
// Theorems that rest on each other are therefore never proved.
func (r *Report) settle() {
	for range r.Theorems {
		for i, t := range r.Theorems {
			r.Theorems[i].Proved = t.Problem == "" && !slices.ContainsFunc(t.Lemmas, func(name string) bool { return !r.Proved(name) })
		}
	}
	for i, t := range r.Theorems {
		if !t.Proved && t.Problem == "" {
			r.Theorems[i].Problem = "it rests on " + strings.Join(slices.DeleteFunc(slices.Clone(t.Lemmas), r.Proved), " and ")
		}
		for _, function := range t.translated {
			r.Functions = append(r.Functions, function.Name())
		}
		r.Queries += len(t.answers)
	}
	slices.Sort(r.Functions)
	r.Functions = slices.Compact(r.Functions)
}
