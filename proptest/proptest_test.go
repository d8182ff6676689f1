package proptest

import (
	"context"
	"errors"
	"math/rand"
	"slices"
	"strings"
	"testing"

	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/proptest/scenario"
)

// `make verify` runs the whole campaign. A short one must hold too, and must say what it missed.
func TestAShortCampaignHoldsAndSaysWhatItMissed(t *testing.T) {
	report, err := Run(t.Context(), Options{Seed: 2, Runs: 2})
	if err != nil || len(report.With(Failed))+len(report.With(Broken)) > 0 {
		t.Fatal(err, report.Err())
	}
	if err := report.Err(); err == nil || !strings.Contains(err.Error(), "roles 8") {
		t.Errorf("two runs cannot have reached eight roles, yet the error is %v", err)
	}
}

func TestARunOfNothingIsRefused(t *testing.T) {
	for _, options := range []Options{{Runs: 0}, {Runs: 1, Only: []string{"efects"}}} {
		if _, err := Run(t.Context(), options); err == nil {
			t.Errorf("%+v was taken", options)
		}
	}
}

func TestAnErrorOrAPanicIsNoDetection(t *testing.T) {
	for name, next := range map[string]func(*rand.Rand) scenario.Scenario{
		"error": func(*rand.Rand) scenario.Scenario { return scenario.Scenario{} },
		"panic": func(*rand.Rand) scenario.Scenario { panic("in the generator") },
	} {
		result := property{name: name, run: func(ctx context.Context, o Options, r *Result) error {
			return (&search{Options: o, result: r}).check(ctx, 1, next)
		}}.judge(t.Context(), Options{})
		if result.Verdict != Broken {
			t.Errorf("%s: %+v", name, result)
		}
	}
}

const contended = `
algorithm: Ed25519
roles: [a]
autonomy: [0]
controller: {rule: tac}
steps: [{do: receipt, role: a}, {do: receipt, role: a, handle: 1}]
`

func TestAHistoryWithTwoAcceptancesIsNotLinearizable(t *testing.T) {
	s, err := scenario.Parse([]byte(contended))
	if err != nil {
		t.Fatal(err)
	}
	history, err := s.RunConcurrently(t.Context(), 2)
	if err := errors.Join(err, history.Check()); err != nil {
		t.Fatal(err)
	}
	history.Operations[0].Output, history.Operations[1].Output = "accepted", "accepted"
	if err := history.Check(); !errors.As(err, new(*check.Violation)) {
		t.Errorf("got %v", err)
	}
}

func TestAScenarioFileIsReplayedOrItsFaultNamed(t *testing.T) {
	report, err := Replay(t.Context(), "file", []byte(strings.ReplaceAll(contended, "\n", "\r\n")))
	if err != nil || !slices.Equal(report.With(Passed), []string{"file"}) {
		t.Errorf("got %+v, %v", report, err)
	}
	for old, cause := range map[string]string{"role: a}": "step 1: role", "handle": "not found", "Ed25519": "algorithm", "tac": "controller.rule"} {
		_, err := Replay(t.Context(), "file", []byte(strings.Replace(contended, old, strings.Replace(old+"x", "}x", "x}", 1), 1)))
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("with %s misspelt: %v", old, err)
		}
	}
}
