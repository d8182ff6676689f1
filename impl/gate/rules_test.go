package gate

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
)

func threeRoles(t *testing.T, c wire.Controller) *Gate {
	t.Helper()
	g, err := New(c, []string{"a", "b", "c"})
	require.NoError(t, err)
	return g
}

// standings gives each role's evidence as "r s".
func standings(g *Gate, ledger Ledger) (all []string) {
	for role := range g.roles {
		evidence, _ := g.Standing(ledger, role)
		all = append(all, evidence.R+" "+evidence.S)
	}
	return all
}

func TestEachRuleSharesOutAVisitsBlame(t *testing.T) {
	for rule, want := range map[string][]string{
		"tac":     {"1 0", "0 1/2", "0 1/2"},
		"outcome": {"1 1", "0 1", "0 1"},
		"team":    {"1 1/3", "0 1/3", "0 1/3"},
		"static":  {"0 0", "0 0", "0 0"},
	} {
		g := threeRoles(t, wire.Controller{Rule: rule})
		_, ledger := g.Apply(Ledger{}, "e", 0, []wire.Observation{{Compliant: true}, {}, {}})
		require.Equal(t, want, standings(g, ledger), rule)
	}
}

func TestTheStaticRuleLeavesTheLedgerEmpty(t *testing.T) {
	g := threeRoles(t, wire.Controller{Rule: "static"})
	transitions, ledger := g.Apply(Ledger{}, "e", 0, []wire.Observation{{Compliant: true}, {}, {}})
	require.Equal(t, Ledger{}, ledger)
	require.Equal(t, 3, transitions[0].Ceiling)
}

// A visit that leaves the window takes away what it gave, and an empty place in the window takes nothing.
func TestEachRuleForgetsWhatLeavesTheWindow(t *testing.T) {
	for _, rule := range Rules() {
		g := threeRoles(t, wire.Controller{Rule: rule, Window: new(1)})
		last := []wire.Observation{{Compliant: true}, {Compliant: true}, {}}
		_, want := g.Apply(Ledger{}, "e", 0, last)
		_, ledger := g.Apply(Ledger{}, "e", 0, []wire.Observation{{}, {}, {Compliant: true}})
		_, ledger = g.Apply(ledger, "e", 1, last)
		require.Equal(t, want, ledger, rule)
	}
}

func TestWhereOnlyApprovalsEarnAVisitCountsOnlyForItsViolations(t *testing.T) {
	g := threeRoles(t, wire.Controller{Rule: "tac", Earn: "approved"})
	for _, rule := range Rules() {
		require.True(t, threeRoles(t, wire.Controller{Rule: rule, Earn: "approved"}).EarnsByApproval(), rule)
	}
	_, ledger := g.Apply(Ledger{}, "e", 0, []wire.Observation{{Compliant: true}, {Compliant: true}, {}})
	require.Equal(t, []string{"0 0", "1 0", "0 1"}, standings(g, g.Credit(ledger, 1)))
	require.False(t, threeRoles(t, wire.Controller{Rule: "tac", Earn: "compliant"}).EarnsByApproval())
}

func TestEvidenceIsWrittenReducedAndInDecimal(t *testing.T) {
	for units, want := range map[uint64]string{0: "0", 12 * unit: "12", unit / 8: "1/8", 11 * unit / 2: "11/2", 2 * 121: "121/420"} {
		require.Equal(t, want, evidence(units))
	}
}

func TestBothTermsOfEveryFractionAreAtMost1000(t *testing.T) {
	for term, valid := range map[string]bool{"1000": true, "1001": false, "66536": false} {
		for _, c := range []wire.Controller{
			{PriorWeight: term + "/7"}, {PriorWeight: "7/" + term},
			{Beta: []string{"0/" + term, "0", "0", "0"}}, {Beta: []string{"0", "1/" + term, "1/2", "1/2"}},
			{Beta: []string{"0", "0", "1/" + term, "1/2"}}, {Beta: []string{"0", "0", "0", "2/" + term}},
			{Nu: []string{term + "/" + term, "1", "1", "1"}}, {Nu: []string{"1", "1", "1", "1/" + term}},
		} {
			for _, c.Rule = range Rules() {
				_, err := New(c, []string{"a"})
				require.Equal(t, valid, err == nil, "%+v: %v", c, err)
			}
		}
	}
}

func TestAGateKeepsItsOwnCopyOfTheRoles(t *testing.T) {
	roles := []string{"c", "a", "b"}
	g, err := New(wire.Controller{Rule: "tac"}, roles)
	require.NoError(t, err)
	roles[0] = "changed"
	transitions, _ := g.Apply(Ledger{}, "e", 0, make([]wire.Observation, 3))
	require.Equal(t, []string{"c", "a", "b"}, []string{transitions[0].Role, transitions[1].Role, transitions[2].Role})
}

func TestTheLongestWindowSurvivesEncodingAndForgetsOnTime(t *testing.T) {
	g := threeRoles(t, wire.Controller{Rule: "tac", Window: new(1000)})
	ledger := g.Carry(Ledger{}, []int{2, 0, 1})
	for range 999 {
		ledger = g.Credit(ledger, 2)
	}
	encoded, err := ledger.MarshalBinary()
	require.NoError(t, err)
	require.NoError(t, ledger.UnmarshalBinary(encoded))
	require.Equal(t, []string{"0 1/3", "0 1/3", "999 1/3"}, standings(g, ledger))
	ledger = g.Credit(ledger, 1)
	require.Equal(t, []string{"0 0", "1 0", "999 0"}, standings(g, ledger))
	require.Equal(t, []string{"1 0", "1 0", "998 0"}, standings(g, g.Credit(ledger, 0)))
}

func TestEveryTermAndEveryWindowIsTakenAsWritten(t *testing.T) {
	for n := 1; n <= 1000; n++ {
		text, want := fmt.Sprint(n, "/1000"), fraction{uint64(n), 1000}
		g := threeRoles(t, wire.Controller{
			Rule: "tac", Window: &n, PriorWeight: fmt.Sprint(n, "/", 1001-n),
			Beta: []string{"0", "0", "0", fmt.Sprint(n-1, "/", n)}, Nu: []string{"1", "1", text, text},
		})
		require.Equal(t, n, g.window)
		for _, pair := range [][2]fraction{
			{g.prior, {uint64(n), uint64(1001 - n)}}, {g.beta[3], {uint64(n - 1), uint64(n)}}, {g.nu[2], want}, {g.nu[3], want},
		} {
			require.Equal(t, pair[1].String(), pair[0].String())
		}
	}
}

func TestAFractionHasOnlyPlainDigitsAndOneSlash(t *testing.T) {
	for _, text := range []string{"1 1/2", "7 / 10", " 2", "2 ", "2\n", "\n2", "+2", "02", "1/02", "1_0", "1,0", "1e1", "0x2", "2.0", "1/2/3", "2/", "/2", "２", "2000/4000"} {
		_, err := New(wire.Controller{Rule: "tac", PriorWeight: text}, []string{"a"})
		require.ErrorContains(t, err, "controller.prior_weight: ", text)
	}
}
