package smt

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"os/exec"
	"testing"
	"time"
)

// Each term is built twice: from inputs, which the builder may only simplify, and from their values, which it folds.
func TestTheBuilderTheModelAndZ3Agree(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	b := NewBuilder()
	model := NewModel(func(string) *big.Int { return big.NewInt(random.Int64N(19) - 9) })
	fixed, agreed := b.True, b.True
	type twins struct{ open, folded *Term }
	numbers, truths := []twins{{b.Int(0), b.Int(0)}, {b.Int(1), b.Int(1)}}, []twins{{b.True, b.True}, {b.False, b.False}}
	for i := range 6 {
		x := b.Input(fmt.Sprint("x", i), Int, big.NewInt(-9), big.NewInt(9))
		numbers, fixed = append(numbers, twins{x, b.Big(model.Value(x))}), b.And(fixed, b.Equal(x, b.Big(model.Value(x))))
	}
	for range 1500 {
		x, y := numbers[random.IntN(len(numbers))], numbers[random.IntN(len(numbers))]
		p, q := truths[random.IntN(len(truths))], truths[random.IntN(len(truths))]
		operation := random.IntN(15)
		build := func(x, y, p, q *Term) *Term {
			digits := b.FromBits([]*Term{p, q, b.Not(p)})
			return []*Term{
				b.Add(x, y), b.Sub(x, y), b.Mul(x, y), b.Div(x, y), b.Mod(x, y), b.If(p, x, y), digits, b.Bits(b.If(q, digits, b.Mul(x, x)), 3)[1],
				b.Equal(x, y), b.AtMost(x, y), b.Less(x, y), b.Or(b.And(p, q), b.And(p, b.Less(x, y))), b.Implies(p, q), b.If(p, q, b.Less(x, y)), b.Or(p, q),
			}[operation]
		}
		made := twins{build(x.open, y.open, p.open, q.open), build(x.folded, y.folded, p.folded, q.folded)}
		if model.Value(made.open).Cmp(made.folded.Constant()) != 0 {
			t.Fatalf("operation %d is %s when simplified, and %s when folded", operation, model.Value(made.open), made.folded.Constant())
		}
		if agreed = b.And(agreed, b.Equal(made.open, made.folded)); made.open.sort == Bool {
			truths = append(truths, made)
		} else if made.folded.Constant().BitLen() < 20 {
			numbers = append(numbers, made)
		}
	}
	if _, err := exec.LookPath("z3"); err != nil {
		t.Skip("not run: z3 is not on PATH")
	}
	for formula, want := range map[*Term]Answer{b.And(fixed, agreed): Sat, b.And(fixed, b.Not(agreed)): Unsat} {
		if got, _, err := Z3("z3").Solve(t.Context(), NewQuery(formula), 5*time.Minute); got != want || err != nil {
			t.Errorf("got %s and %v, want %s", got, err, want)
		}
	}
}
