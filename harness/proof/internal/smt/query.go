package smt

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/big"
	"os/exec"
	"regexp"
	"strings"
	"time"
)

// Query asks whether some inputs make a formula true.
type Query struct {
	Text    string // in SMT-LIB
	formula *Term
	inputs  []*Term
	names   map[*Term]string
	real    bool
}

// NewQuery writes the query for a formula. The text depends only on the formula's structure.
func NewQuery(formula *Term) Query {
	q := Query{formula: formula, names: map[*Term]string{}}
	var order []*Term
	var visit func(*Term)
	whole := false
	visit = func(t *Term) {
		if _, seen := q.names[t]; seen {
			return
		}
		for _, arg := range t.args {
			visit(arg)
		}
		q.names[t], order = fmt.Sprint("$", len(order)), append(order, t)
		q.real = q.real || t.sort == Real
		whole = whole || t.op == input && t.sort == Int || t.op == "div" || t.op == "mod" || t.op == bits
	}
	visit(formula)
	if q.real && whole {
		// z3 refuses this text, so such a query is never proved.
		return Query{Text: "(a theorem may have real parameters or whole ones, but not both)"}
	}
	w := writer{Query: &q, declared: map[string]bool{}}
	for _, t := range order {
		w.term(t)
	}
	tactic := "(then (using-params simplify :som true) propagate-values solve-eqs (using-params simplify :som true) smt)"
	if q.real {
		tactic = "qfnra-nlsat"
	}
	q.Text = fmt.Sprintf("%s(assert\n%s(and%s %s)%s)\n(check-sat-using %s)\n",
		&w.declarations, &w.lets, &w.facts, q.names[formula], strings.Repeat(")", w.depth), tactic)
	return q
}

// writer names each term once, with let. z3 expands define-fun in time that grows far faster.
type writer struct {
	*Query
	declarations, lets, facts strings.Builder
	declared                  map[string]bool
	depth                     int
}

func (w *writer) number(n *big.Int) string {
	text := new(big.Int).Abs(n).String()
	if w.real {
		text += ".0"
	}
	if n.Sign() < 0 {
		return "(- " + text + ")"
	}
	return text
}

func (w *writer) term(t *Term) {
	op, args := t.op, ""
	for i, arg := range t.args {
		if t.op == bits {
			op, args = "+", fmt.Sprintf("%s (ite %s %d 0)", args, w.names[arg], 1<<i)
		} else {
			args += " " + w.names[arg]
		}
	}
	switch {
	case t.op == constant && t.sort == Bool:
		w.names[t] = fmt.Sprint(t.low.Sign() != 0)
	case t.op == constant:
		w.names[t] = w.number(t.low)
	case t.op == input:
		w.input(t, args)
	default:
		fmt.Fprintf(&w.lets, "(let ((%s (%s%s)))\n", w.names[t], op, args)
		w.depth++
	}
}

// input declares a variable. One that stands for an element of a sequence is made equal to it.
func (w *writer) input(t *Term, indexes string) {
	name := "|" + t.name + "|"
	if !w.declared[name] {
		var domain []Sort
		for _, index := range t.args {
			domain = append(domain, index.sort)
		}
		fmt.Fprintf(&w.declarations, "(declare-fun %s (%s) %s)\n", name, strings.Trim(fmt.Sprint(domain), "[]"), t.sort)
	}
	if w.declared[name], w.inputs = true, append(w.inputs, t); indexes == "" {
		w.names[t] = name
	} else {
		fmt.Fprintf(&w.declarations, "(declare-fun %s () %s)\n", w.names[t], t.sort)
		fmt.Fprintf(&w.facts, " (= %s (%s%s))\n", w.names[t], name, indexes)
	}
	if t.low != nil {
		fmt.Fprintf(&w.facts, " (<= %s %s %s)\n", w.number(t.low), w.names[t], w.number(t.high))
	}
}

// Digest identifies the query's text.
func (q Query) Digest() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(q.Text))) }

// Answer is what a solver says of a query.
type Answer string

// The answers.
const (
	Sat     Answer = "sat"
	Unsat   Answer = "unsat"
	Unknown Answer = "unknown"
)

// Z3 is the path of the solver.
type Z3 string

// Version returns the solver's own description.
func (z Z3) Version(ctx context.Context) (string, error) {
	out, err := exec.CommandContext(ctx, string(z), "--version").Output()
	name, _, _ := strings.Cut(strings.TrimSpace(string(out)), " - ")
	return name, err
}

// valueForm is the end of a pair that get-value prints.
var valueForm = regexp.MustCompile(`\s(true|false|\d+|\(- \d+\))\)\)$`)

// Solve decides a query within a time. With Sat it returns a model, which it has checked, unless the query is over the reals.
func (z Z3) Solve(ctx context.Context, q Query, limit time.Duration) (Answer, *Model, error) {
	text := q.Text
	for _, t := range q.inputs {
		text += fmt.Sprintf("(echo \";\")\n(get-value (%s))\n", q.names[t])
	}
	command := exec.CommandContext(ctx, string(z), "-in", fmt.Sprintf("-T:%.0f", limit.Seconds()))
	command.Stdin = strings.NewReader(text)
	out, err := command.Output() // Without a model, get-value makes z3 end with status 1.
	parts := strings.Split(string(out), ";\n")
	switch answer := Answer(strings.TrimSpace(parts[0])); {
	case ctx.Err() != nil:
		return Unknown, nil, ctx.Err()
	case answer == Unsat || answer == Sat && q.real:
		return answer, nil, nil
	case answer == Unknown || strings.HasSuffix(string(out), "timeout\n"):
		return Unknown, nil, nil
	case answer != Sat || len(parts) != len(q.inputs)+1:
		return Unknown, nil, fmt.Errorf("z3 gave no answer (%w): %.300s", err, out)
	}
	model := NewModel(func(string) *big.Int { return new(big.Int) })
	for i, t := range q.inputs {
		found := valueForm.FindStringSubmatch(strings.TrimSpace(parts[i+1]))
		if found == nil {
			return Unknown, nil, fmt.Errorf("z3 gave %s no value: %.300s", t.name, parts[i+1])
		}
		value, _ := new(big.Int).SetString(strings.NewReplacer("true", "1", "false", "0", "(- ", "-", ")", "").Replace(found[1]), 10)
		model.inputs[model.key(t)] = value
	}
	if !model.Holds(q.formula) {
		return Unknown, nil, errors.New("z3's model does not satisfy the formula")
	}
	return Sat, model, nil
}
