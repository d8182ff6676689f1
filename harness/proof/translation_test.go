package proof

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tac/tac/harness/proof/internal/smt"
	"github.com/tac/tac/harness/proof/internal/symbolic"
)

// entryPoints calls everything that is translated, and assumes nothing.
const entryPoints = `//go:build ignore

package gate

import "github.com/tac/tac/impl/wire"

func CallApply(g *Gate, l Ledger, episode string, visit int, seen []wire.Observation) { g.Apply(l, episode, visit, seen) }
func CallStanding(g *Gate, l Ledger, role int) { g.Standing(l, role) }
func CallCredit(g *Gate, l Ledger, role int) { g.Credit(l, role) }
func CallCarry(g *Gate, l Ledger, role []int) { g.Carry(l, role) }
func CallLegal(g *Gate) { g.legalBeta(); g.legalNu() }
func CallAtMost(a, b fraction) { atMost(a, b) }
`

// randomInputs are mostly legal, and now and then make the code panic.
func randomInputs(random *rand.Rand) *smt.Model {
	roles, size := 1+random.IntN(8), random.IntN(54)
	rarely := func() int { return random.IntN(20) / 19 }
	return smt.NewModel(func(name string) *big.Int {
		n := random.IntN(2)
		switch has := func(part string) bool { return strings.Contains(name, part) }; {
		case name == "len g.roles" || name == "len seen":
			n = roles - rarely()
		case name == "role":
			n = random.IntN(roles) + 8*rarely()
		case has("len ") || has("window") || has("Autonomy") || has("roles") || name == "visit":
			n = random.IntN(4)
		case name == "g.rule":
			n = random.IntN(12)
		case has("g.") && (has(".num") || has(".den")):
			n = 1 + random.IntN([]int{3, 1000}[random.IntN(2)])
		case has("l.r.") || has("l.s."):
			n = 840 + random.IntN(1<<size)
		case has("num") || has("den"):
			return new(big.Int).SetUint64(random.Uint64() >> (size / 8 * 10))
		}
		return big.NewInt(int64(n))
	})
}

func TestTheTranslationComputesWhatTheCompiledCodeDoes(t *testing.T) {
	s := clean(t).with(theoremsFile, []byte(entryPoints))
	code, err := s.check()
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	var calls []symbolic.Call
	var panics []bool
	for _, function := range code.Theorems() {
		theorem, err := code.Translate(function)
		if err != nil {
			t.Fatal(err)
		}
		for range 80 {
			model := randomInputs(random)
			broken := slices.IndexFunc(theorem.Obligations, func(o symbolic.Statement) bool { return model.Holds(o.Broken) })
			if broken >= 0 && strings.Contains(theorem.Obligations[broken].What, "overflows") {
				continue // Go wraps around, and the translation only says so.
			}
			for _, call := range theorem.Calls(model, theorem.End) {
				if broken >= 0 {
					clear(call.Results)
				}
				calls, panics = append(calls, call), append(panics, broken >= 0)
			}
		}
	}
	ran, err := s.run(t.Context(), calls)
	if err != nil {
		t.Fatal(err)
	}
	seen := ""
	for i, call := range ran {
		if seen += fmt.Sprintln(call.Expression, call.Returned); call.Panicked != panics[i] || call.AsTranslated == panics[i] {
			t.Errorf("%s\ngives %s\nand the translation %s", call.Expression, call.Returned, call.Results)
		}
	}
	for _, part := range []string{`"static"`, `"team"`, `"outcome"`, "Ceiling:3", "Ceiling:1", "residual_risk", "index out of range", "one observation"} {
		if !strings.Contains(seen, part) {
			t.Errorf("none of the %d calls has %s", len(ran), part)
		}
	}
}
