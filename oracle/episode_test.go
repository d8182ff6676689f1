package oracle

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func episodeOf(t *testing.T, c Controller, visits int, roles ...string) *Episode {
	t.Helper()
	e, err := NewEpisode("e", configOf(t, c), roles, visits)
	must(t, err)
	return e
}

func TestFrontier(t *testing.T) {
	e := episodeOf(t, Controller{Rule: "tac"}, 3, "b", "a")
	must(t, e.Observe(1, "a", good))
	must(t, e.Observe(1, "b", good))
	equal(t, "missing", e.Missing(), []string{"b", "a"})
	must(t, e.Observe(0, "a", bad))
	equal(t, "frontier with an incomplete visit", e.Frontier(), 0)
	must(t, e.Observe(0, "b", good))
	equal(t, "frontier with the waiting visit", e.Frontier(), 2)
	equal(t, "last transition", e.Transitions()[3], Transition{
		Episode: "e", Visit: 1, Role: "a", R: "0", S: "1", Belief: "0", Disbelief: "1/3", Uncertainty: "2/3",
		Ceiling: 0, Decision: "execute", Reason: "ok", RAfter: "1", SAfter: "1",
	})

	e.Close()
	equal(t, "again", e.Observe(0, "a", bad), ErrDuplicate)
	equal(t, "otherwise", e.Observe(0, "a", good), ErrConflict)
	equal(t, "new", e.Observe(2, "a", good), ErrClosed)
	equal(t, "no visit", e.Observe(3, "a", good), ErrNoSlot)
	equal(t, "no role", e.Observe(0, "c", good), ErrNoSlot)
	equal(t, "ledger", e.Ledger(), map[string]Evidence{"a": {"1", "1"}, "b": {"2", "0"}})
}

func TestArrivalOrderDoesNotMatter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for count := 1; count <= maxRoles; count++ {
		roles := strings.Split("abcdefgh"[:count], "")
		visits := make([]Visit, 12)
		for i := range visits {
			visits[i] = Visit{}
			for _, role := range roles {
				visits[i][role] = Observation{Compliant: random.IntN(4) > 0, RequestedAutonomy: random.IntN(4)}
			}
		}
		controller := Controller{Rule: "tac", Window: 5}
		ordered, err := Run("e", configOf(t, controller), roles, visits)
		must(t, err)
		shuffled := episodeOf(t, controller, len(visits), roles...)
		for _, n := range random.Perm(len(visits) * count) {
			visit, role := n/count, roles[n%count]
			must(t, shuffled.Observe(visit, role, visits[visit][role]))
		}
		equal(t, "transitions", shuffled.Transitions(), ordered.Transitions())
		equal(t, "missing at the end", shuffled.Missing(), []string{})
	}
}

func TestRunNamesBadInput(t *testing.T) {
	config := configOf(t, Controller{Rule: "tac"})
	for want, c := range map[string]struct {
		roles  string
		visits []Visit
	}{
		`visit 1 lacks the roles ["b"]`: {"ab", []Visit{{"a": good, "b": good}, {"a": good}}},
		"no such slot":                  {"a", []Visit{{"a": good, "z": good}}},
		"requested_autonomy 4":          {"a", []Visit{{"a": {RequestedAutonomy: 4}}}},
		"at least 1 visit":              {"a", nil},
		"not distinct":                  {"aa", []Visit{{}}},
		"roles, not 0":                  {"", []Visit{{}}},
		"roles, not 9":                  {"abcdefghi", []Visit{{}}},
	} {
		if _, err := Run("e", config, strings.Split(c.roles, ""), c.visits); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestTakeoverCarriesViolations(t *testing.T) {
	for _, c := range []struct {
		controller Controller
		a, b, c    Evidence
	}{
		{Controller{Rule: "tac"}, Evidence{"1", "3/2"}, Evidence{"1", "1/2"}, Evidence{"1", "0"}},
		{Controller{Rule: "static"}, Evidence{"0", "0"}, Evidence{"0", "0"}, Evidence{"0", "0"}},
		{Controller{Rule: "outcome"}, Evidence{"1", "2"}, Evidence{"1", "2"}, Evidence{"1", "2"}},
		{Controller{Rule: "team"}, Evidence{"1", "2/3"}, Evidence{"1", "2/3"}, Evidence{"1", "2/3"}},
		{Controller{Rule: "tac", Window: 3}, Evidence{"1", "3/2"}, Evidence{"1", "1/2"}, Evidence{"1", "0"}},
		{Controller{Rule: "tac", Window: 1}, Evidence{"0", "1/2"}, Evidence{"0", "1/2"}, Evidence{"0", "0"}},
	} {
		e := episodeOf(t, c.controller, 5, "a", "b", "c")
		for number, visit := range []Visit{
			{"a": good, "b": good, "c": good}, // applied
			{"a": bad},                        // incomplete, carried
			{"a": good, "b": good, "c": good}, // waiting, dropped
			{"a": bad, "b": bad, "c": good},   // waiting, carried without r
		} {
			for role, o := range visit {
				must(t, e.Observe(number, role, o))
			}
		}
		_, err := e.Takeover("next", 1)
		equal(t, "while open", err, ErrUnfinished)
		e.Close()
		own := e.Ledger()
		next, err := e.Takeover("next", 1)
		must(t, err)
		equal(t, c.controller.Rule, next.Ledger(), map[string]Evidence{"a": c.a, "b": c.b, "c": c.c})
		equal(t, "the predecessor's ledger", e.Ledger(), own)
		_, err = e.Takeover("other", 1)
		equal(t, "twice", err, ErrTakenOver)
	}
}

func TestWindowCrossesEpisodes(t *testing.T) {
	controller := Controller{Rule: "tac", Window: 7}
	observations := times(1000, good)
	for i := 20; i < len(observations); i += 21 {
		observations[i] = bad
	}
	var levels []int
	e := episodeOf(t, controller, 64, "a")
	for _, o := range observations {
		if e.Finished() {
			next, err := e.Takeover("e", 64)
			must(t, err)
			e = next
		}
		must(t, e.Observe(e.Frontier(), "a", o))
		levels = append(levels, e.Transitions()[e.Frontier()-1].Ceiling)
	}
	equal(t, "ceilings", levels, ceilings(t, controller, observations...))
}
