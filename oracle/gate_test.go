package oracle

import (
	"math/big"
	"reflect"
	"slices"
	"testing"
)

var (
	good = Observation{Compliant: true, RiskBelowThreshold: true}
	bad  = Observation{RiskBelowThreshold: true}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func configOf(t *testing.T, c Controller) Config {
	t.Helper()
	config, err := NewConfig(c)
	must(t, err)
	return config
}

// ceilings runs one role through the observations and gives the ceiling that each was judged under.
func ceilings(t *testing.T, c Controller, observations ...Observation) []int {
	t.Helper()
	var visits []Visit
	for _, o := range observations {
		visits = append(visits, Visit{"a": o})
	}
	e, err := Run("e", configOf(t, c), []string{"a"}, visits)
	must(t, err)
	var levels []int
	for _, transition := range e.Transitions() {
		levels = append(levels, transition.Ceiling)
	}
	return levels
}

func times(n int, o Observation) []Observation { return slices.Repeat([]Observation{o}, n) }

func TestPaperWarmUp(t *testing.T) {
	tac := Controller{Rule: "tac"}
	equal(t, "ceilings", ceilings(t, tac, times(8, good)...), []int{0, 1, 2, 2, 2, 2, 3, 3})
	for level, want := range []int{0, 1, 2, 6} {
		got, _ := configOf(t, tac).WarmUp(level)
		equal(t, "warm-up", got, want)
	}
}

func TestEquation6AgreesWithTheGate(t *testing.T) {
	for _, c := range []Controller{
		{Rule: "static"},
		{Rule: "tac", Window: 5},
		{Rule: "tac", Window: 6},
		{Rule: "team", PriorWeight: "7/3"},
		{Rule: "outcome", PriorWeight: "1/1000"},
		{Rule: "tac", Beta: []string{"0", "0", "2/3", "19/20"}, Nu: []string{"1", "1", "1", "1"}},
		{Rule: "tac", Beta: []string{"0", "0", "0", "0"}, Nu: []string{"1", "3/7", "3/7", "1/21"}},
	} {
		levels := ceilings(t, c, times(60, good)...)
		for level := range 4 {
			want, reachable := configOf(t, c).WarmUp(level)
			if !reachable {
				want = -1
			}
			if got := slices.IndexFunc(levels, func(l int) bool { return l >= level }); got != want {
				t.Errorf("%+v: level %d first held at visit %d, Equation 6 says %d", c, level, got, want)
			}
		}
	}
}

func TestThresholdIsExact(t *testing.T) {
	config := configOf(t, Controller{Rule: "tac"})
	equal(t, "on the threshold", config.Ceiling(whole(7), whole(1)), 3)
	equal(t, "just under it", config.Ceiling(whole(7), big.NewRat(1<<60+1, 1<<60)), 2)
}

func TestOneViolationCostsAWindow(t *testing.T) {
	levels := ceilings(t, Controller{Rule: "tac", Window: 7}, slices.Concat(times(1000, good), times(1, bad), times(9, good))...)
	equal(t, "from the violation on", levels[1000:], []int{3, 2, 2, 2, 2, 2, 2, 2, 3, 3})
}

func TestTrustIsHardToLoseWithoutAWindow(t *testing.T) {
	levels := ceilings(t, Controller{Rule: "tac"}, slices.Concat(times(1000, good), times(430, bad))...)
	equal(t, "violations until level 2", slices.Index(levels[1000:], 2), 427)
}

func TestDecisionOrder(t *testing.T) {
	for o, want := range map[Observation][2]string{
		{RequestedAutonomy: 2, PropertyVeto: true}:                        {"block", "above_ceiling"},
		{RequestedAutonomy: 1, PropertyVeto: true}:                        {"block", "norm_violation"},
		{Compliant: true, PropertyVeto: true}:                             {"block", "property_veto"},
		{Compliant: true}:                                                 {"defer", "residual_risk"},
		{Compliant: true, RiskBelowThreshold: true, RequestedAutonomy: 1}: {"execute", "ok"},
	} {
		decision, reason := decide(o, 1)
		equal(t, "decision", [2]string{decision, reason}, want)
	}
}

func TestUpdateRules(t *testing.T) {
	blocked := Observation{Compliant: true, PropertyVeto: true, RequestedAutonomy: 3}
	visits := []Visit{{"a": bad, "b": bad, "c": blocked}, {"a": good, "b": good, "c": good}}
	for rule, want := range map[string]map[string]Evidence{
		"tac":     {"a": {"1", "1/2"}, "b": {"1", "1/2"}, "c": {"2", "0"}},
		"static":  {"a": {"0", "0"}, "b": {"0", "0"}, "c": {"0", "0"}},
		"outcome": {"a": {"1", "1"}, "b": {"1", "1"}, "c": {"2", "1"}},
		"team":    {"a": {"1", "1/3"}, "b": {"1", "1/3"}, "c": {"2", "1/3"}},
	} {
		e, err := Run("e", configOf(t, Controller{Rule: rule}), []string{"a", "b", "c"}, visits)
		must(t, err)
		equal(t, rule, e.Ledger(), want)
	}
}

func TestControllerBounds(t *testing.T) {
	configOf(t, Controller{
		Rule: "tac", PriorWeight: "1000/1000", Window: 1000,
		Beta: []string{"0/7", "2/4", "1/2", "999/1000"}, Nu: []string{"3/3", "1", "1", "1/1000"},
	})
	invalid := []Controller{{}, {Rule: "TAC"}, {Rule: "tac", Window: -1}, {Rule: "tac", Window: 1001}}
	for _, weight := range []string{"0", "0/3", "1/0", "-1", "+1", "02", "1/02", "1.5", "1e2", "1001", "1/1001", " 1", "1\n", "1/2/3"} {
		invalid = append(invalid, Controller{Rule: "tac", PriorWeight: weight})
	}
	for _, beta := range [][]string{{}, {"0", "0", "0"}, {"1/9", "1/5", "1/4", "1/3"}, {"0", "1/2", "1/3", "2/3"}, {"0", "0", "0", "1"}, {"0", "0", "0", "x"}} {
		invalid = append(invalid, Controller{Rule: "tac", Beta: beta})
	}
	for _, nu := range [][]string{{"1", "1", "1", "1", "1"}, {"1/2", "1/2", "1/2", "1/2"}, {"2", "1", "1", "1"}, {"1", "1/3", "1/2", "1/4"}, {"1", "1", "1", "0"}} {
		invalid = append(invalid, Controller{Rule: "tac", Nu: nu})
	}
	for _, c := range invalid {
		if _, err := NewConfig(c); err == nil {
			t.Errorf("%+v was accepted", c)
		}
	}
}

func TestAFullRoleGainsNothingMore(t *testing.T) {
	before := ledger{Total: tally{"full": {R: whole(1 << 43), S: whole(0)}, "nearly": {R: whole(1<<43 - 1), S: whole(0)}}}
	gain := amount{R: whole(1), S: whole(1)}
	after := before.after(tally{"full": gain, "nearly": gain}, 0).Total
	if after["full"] != before.Total["full"] || !after["nearly"].full() || after["nearly"].S.Sign() == 0 {
		t.Errorf("got %v", after)
	}
}
