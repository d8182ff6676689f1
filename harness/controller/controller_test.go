package controller

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
)

func TestTheSurprisesOfTheRules(t *testing.T) {
	for want, c := range map[string]wire.Controller{
		"No violation ever raises": {Rule: "tac"},
		"from 2 to 3, at the earliest after: 17 compliant, 1 violating alone (confirmed by replay)": {Rule: "tac", Nu: strings.Fields("1 4/5 1/2 1/10")},
		"from 2 to 3, at the earliest after: 1 violating alone, 6 compliant, 1 violating with":      {Rule: "tac", Window: new(7)},
		"6, beyond the window": {Rule: "team", Window: new(5)},
		"always 3":             {Rule: "static"},
		"is not worked out":    {Rule: "team", Earn: "approved"},
		"not run":              {Rule: "outcome", PriorWeight: "1000", Nu: strings.Fields("1 1/2 1/20 1/1000")},
	} {
		report, err := Analyse(t.Context(), c, 4)
		if err != nil {
			t.Fatal(err)
		}
		var text strings.Builder
		if report.Print(&text, true); report.Err() != nil || !strings.Contains(text.String(), want) {
			t.Errorf("want %q, got %v in\n%s", want, report.Err(), &text)
		}
	}
}

func TestAWrongFigureIsRefuted(t *testing.T) {
	report, err := Analyse(t.Context(), wire.Controller{Rule: "tac"}, 1)
	if l := report.Levels[2]; err != nil || l.WarmUp != 6 || l.LostAfter != 1 || l.WonBackAfter != 1 || l.Rate != "3/10" {
		t.Fatalf("got %+v, %v", l, err)
	}
	report.Controller.PriorWeight = "3"
	if err := report.confirm(t.Context()); err != nil || report.Err() == nil {
		t.Errorf("the figures of one controller pass for another's (%v)", err)
	}
}

// shortestRaise tries every history of at most so many visits on the gate, and returns 0 if none raises a ceiling.
func shortestRaise(g *gate.Gate, roles, most int) int {
	ledgers := []gate.Ledger{{}}
	for length := 1; length <= most; length++ {
		next := map[string]gate.Ledger{}
		for _, before := range ledgers {
			for violators := range 2 * roles {
				v := Visit{Violates: violators >= roles, Violators: violators % roles}
				if v.Violates {
					v.Violators++
				}
				for _, seen := range (History{{1, v}}).observations(roles) {
					transitions, after := g.Apply(before, "", 0, seen)
					if _, ceiling := g.Standing(after, 0); v.Violates && ceiling > transitions[0].Ceiling {
						return length
					}
					// Only the first role's evidence and the window matter.
					encoded, _ := after.MarshalBinary()
					next[string(encoded[:16])+string(encoded[16*wire.MaxRoles:])] = after
					break
				}
			}
		}
		ledgers = nil
		for _, ledger := range next {
			ledgers = append(ledgers, ledger)
		}
	}
	return 0
}

func TestTheFiguresAgreeWithASearchOnTheGate(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(texts string) string { return strings.Fields(texts)[random.IntN(len(strings.Fields(texts)))] }
	found := map[bool]int{}
	for range 120 {
		c := wire.Controller{
			Rule: pick("tac tac outcome team"), PriorWeight: pick("1 2 3/2 1/2 7/5"),
			Beta: []string{"0", pick("0 1/5 1/4"), pick("1/4 1/3 9/20"), pick("9/20 1/2 3/5 7/10")},
			Nu:   []string{"1", pick("1 4/5 2/3"), pick("2/3 1/2 3/7"), pick("2/5 1/3 1/4 2/9")},
		}
		roles, most := 1+random.IntN(4), 8
		if random.IntN(2) == 0 {
			c.Window = new(1 + random.IntN(4))
			roles, most = min(roles, 3), *c.Window+2
		}
		a, err := newRules(c, roles)
		if err != nil {
			t.Fatal(err)
		}
		g, _ := gate.New(c, roleNames(roles))
		raise, length := a.raise(), 0
		witnesses := []*Witness{raise}
		if found[raise != nil]++; raise != nil && raise.History.Len() <= most {
			length = raise.History.Len()
		}
		if want := shortestRaise(g, roles, most); length != want {
			t.Errorf("%+v, %d roles: the shortest raise takes %d visits, got %+v", c, roles, want, raise)
		}
		for level := 1; level <= 3; level++ {
			for _, violation := range a.violations() {
				l := a.level(level, violation)
				witnesses = append(witnesses, l.Loss, l.Keeping)
				// One more violation in each period loses the level.
				if bad, period := a.rate(level, violation); l.Reachable && bad < period && period < 30 {
					h := History{}.then(l.WarmUp, good)
					for range 10 {
						h = h.then(period-bad-1, good).then(bad+1, violation)
					}
					if ceilings := ceilingsOn(g, h, roles); ceilings[len(ceilings)-1] >= level {
						t.Errorf("%+v: level %d is kept at a higher rate than %s", c, level, l.Rate)
					}
				}
			}
		}
		for _, w := range witnesses {
			if w != nil && !w.expect(ceilingsOn(g, w.History, roles)) {
				t.Errorf("%+v, %d roles: the gate refutes %s", c, roles, w.History)
			}
		}
	}
	if found[true] < 20 || found[false] < 20 {
		t.Errorf("too few controllers have a raise, or have none: %v", found)
	}
}

func TestPlansAsPeopleSaveThem(t *testing.T) {
	const body = `{"roles": ["a", "b"], "series": "s",` + "\r\n" + `"controller": {"rule": "team", "window": 7}}`
	for _, text := range []string{body, "\ufeff" + body + "\r\n", `{"plan":` + body + `,"signature":"00"}`, `{"series":` + body + `,"signature":"00"}`} {
		if c, roles, err := FromPlan([]byte(text)); err != nil || roles != 2 || c.Rule != "team" || *c.Window != 7 {
			t.Errorf("%s: got %+v, %d, %v", text, c, roles, err)
		}
	}
	for text, want := range map[string]string{"": "no plan in JSON", `{"roles":["a"]}`: "lacks one", strings.Replace(body, "window", "windwo", 1): "windwo"} {
		if _, _, err := FromPlan([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
