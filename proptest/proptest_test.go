package proptest

import (
	"context"
	"errors"
	"math/rand"
	"slices"
	"strings"
	"testing"

	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/proptest/internal/simulation"
	"github.com/tac/tac/proptest/scenario"
)

// `make verify` runs the whole campaign. A short one must hold too, and must say what it missed.
func TestAShortCampaignHoldsAndSaysWhatItMissed(t *testing.T) {
	report, err := Run(t.Context(), Options{Seed: 2, Runs: 2})
	if err != nil || len(report.With(Failed))+len(report.With(Broken)) > 0 {
		t.Fatal(err, report.Err())
	}
	if err := report.Err(); err == nil || !strings.Contains(err.Error(), "roles 7") {
		t.Errorf("two runs cannot have reached seven roles, yet the error is %v", err)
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

// takenTwice has a stale page hide a slot, so that the store accepts and publishes its messages a second time.
const takenTwice = `
schedule:
  - {do: remember}
  - {do: backup, actor: 1}
  - {do: deliver, number: 954850}
  - {do: stale-page, number: 490721}
  - {do: deliver, actor: 1, number: 840282}
  - {do: seal, actor: 2}
  - {do: restore}
`

func TestAScheduleFileIsReplayedOrItsFaultNamed(t *testing.T) {
	s, err := simulation.Parse([]byte(takenTwice))
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{strings.ReplaceAll(takenTwice, "\n", "\r\n"), s.String()} {
		report, err := Replay(t.Context(), "file", []byte(text))
		if err != nil || !slices.Equal(report.With(Passed), []string{"file"}) || report.Results[0].Steps != 7 {
			t.Errorf("got %+v, %v", report, err)
		}
	}
	for _, c := range [][3]string{
		{"seal", "sael", "step 6: do"}, {"actor: 2", "actor: 3", "step 6: actor"}, {"490721", "-1", "step 4: number"},
		{"actor: 2", "fault: kill", "needs calls"}, {"do: restore", "do: restore, calls: 1", "step 7: calls"},
		{"actor: 2", "fault: drop", "step 6: fault"}, {"actor: 2", "actr: 2", "not found"}, {"schedule:", "memory: true\nschedule:", "step 1: do"},
	} {
		if _, err := Replay(t.Context(), "file", []byte(strings.Replace(takenTwice, c[0], c[1], 1))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %s: %v", c[1], err)
		}
	}
}
