package gate

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/tac/tac/impl/wire"
)

func newGate(t *testing.T, c wire.Controller) *Gate {
	t.Helper()
	g, err := New(c, []string{"a"})
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// ceilings runs one role through a history of compliant (+) and violating (-) visits.
func ceilings(g *Gate, history string) string {
	var ledger Ledger
	var levels strings.Builder
	for visit, c := range history {
		var transitions []wire.Transition
		transitions, ledger = g.Apply(ledger, "e", visit, []wire.Observation{{Compliant: c == '+'}})
		fmt.Fprint(&levels, transitions[0].Ceiling)
	}
	return levels.String()
}

func TestCeilings(t *testing.T) {
	for name, c := range map[string]struct {
		window        *int
		history, want string
	}{
		"warm-up":                      {nil, "++++++++", "01222233"},
		"r = 7, s = 1 reaches level 3": {nil, "++-++++++", "012122223"},
		"a window of 7":                {new(7), "++++++++-++++++++", "01222233322222223"},
	} {
		if got := ceilings(newGate(t, wire.Controller{Rule: "tac", Window: c.window}), c.history); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestNothingOverflowsAfterMoreThanFourBillionVisits(t *testing.T) {
	// W = 999/1000 and beta = 999/1000 put the threshold at r = 999 (s + W).
	g := newGate(t, wire.Controller{Rule: "tac", PriorWeight: "999/1000", Beta: []string{"0", "0", "0", "999/1000"}})
	const s = 1 << 32
	for r, want := range map[uint64]int{999*s + 998: 2, 999*s + 999: 3} {
		transitions, _ := g.Apply(Ledger{r: [8]uint64{r * unit}, s: [8]uint64{s * unit}}, "e", 0, []wire.Observation{{}})
		belief := big.NewRat(int64(1000*r), int64(1000*(r+s)+999)).RatString()
		if got := transitions[0]; got.Ceiling != want || got.Belief != belief {
			t.Errorf("r = %d: got %+v, want ceiling %d and belief %s", r, got, want, belief)
		}
	}
}

func TestALedgerIsAValueAndSurvivesEncoding(t *testing.T) {
	g := newGate(t, wire.Controller{Rule: "tac", Window: new(7)})
	var ledger Ledger
	for range 3 {
		_, ledger = g.Apply(ledger, "e", 0, []wire.Observation{{Compliant: true}})
	}
	_, good := g.Apply(ledger, "e", 0, []wire.Observation{{Compliant: true}})
	recent := slices.Clone(good.recent)
	bad := g.Carry(ledger, []int{0})
	if !slices.Equal(good.recent, recent) || bad.Equal(good) {
		t.Fatal("two successors of one ledger share their window")
	}
	encoded, _ := bad.MarshalBinary()
	var decoded Ledger
	if err := decoded.UnmarshalBinary(encoded); err != nil || !decoded.Equal(bad) {
		t.Errorf("got %+v, %v", decoded, err)
	}
}

func TestAFaultyControllerNamesItsField(t *testing.T) {
	for _, c := range []struct {
		controller wire.Controller
		want       string
	}{
		{wire.Controller{Rule: "B1"}, "rule"},
		{wire.Controller{Rule: "tac", PriorWeight: "0"}, "prior_weight"},
		{wire.Controller{Rule: "tac", PriorWeight: "0.5"}, "prior_weight"},
		{wire.Controller{Rule: "tac", PriorWeight: "1/0"}, "prior_weight"},
		{wire.Controller{Rule: "tac", PriorWeight: "1001"}, "prior_weight"},
		{wire.Controller{Rule: "tac", Beta: []string{"1/9", "1/5", "1/2", "3/4"}}, "beta"},
		{wire.Controller{Rule: "tac", Beta: []string{"0", "1/2", "1/5", "3/4"}}, "beta"},
		{wire.Controller{Rule: "tac", Beta: []string{"0", "1/5", "1/2", "1"}}, "beta"},
		{wire.Controller{Rule: "tac", Nu: []string{"1", "1/2", "1/4"}}, "nu"},
		{wire.Controller{Rule: "tac", Nu: []string{"2", "1/2", "1/4", "1/8"}}, "nu"},
		{wire.Controller{Rule: "tac", Nu: []string{"1", "1/4", "1/2", "1/8"}}, "nu"},
		{wire.Controller{Rule: "tac", Nu: []string{"1", "1/2", "1/4", "0"}}, "nu"},
		{wire.Controller{Rule: "tac", Window: new(0)}, "window"},
	} {
		if _, err := New(c.controller, []string{"a"}); err == nil || !strings.HasPrefix(err.Error(), "controller."+c.want+":") {
			t.Errorf("%+v: got %v", c.controller, err)
		}
	}
}
