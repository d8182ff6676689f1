package conform

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/junit"
	"github.com/tac/tac/proptest/scenario"
	"github.com/tac/tac/spec"
)

func only(prefixes ...string) Selection { return Selection{Seed: 1, Runs: 1, Only: prefixes} }

// eventful has a forged receipt, a restart and an effect among steps that do not matter.
func eventful(t *testing.T) Selection {
	s, err := scenario.Parse([]byte(`{algorithm: Ed25519, roles: [a], autonomy: [0], controller: {rule: tac}, admission: true,
  steps: [{do: grants}, {do: request, role: a}, {do: request, role: a}, {do: receipt, role: a, fault: forged},
    {do: receipt, role: a}, {do: restart}, {do: dispatch, role: a}, {do: dispatch, role: a}]}`))
	require.NoError(t, err)
	return Selection{Replay: &scenario.Named{Name: "eventful", Scenario: s}}
}

func check(t *testing.T, options Options) *Report {
	t.Helper()
	report, err := Run(t.Context(), options)
	require.NoError(t, err)
	return report
}

func TestEachFlawFailsItsClauseAlone(t *testing.T) {
	for _, c := range []struct {
		flaw   string
		cases  Selection
		clause string
		detail string
		steps  int // of the shrunk scenario
	}{
		{"takes forgeries", eventful(t), "M4", "the target answers accepted, and the oracle bad_signature", 1},
		{"takes forgeries", only("attack/receipt-signature"), "M4", "had to stop with bad_signature", 0},
		{"forgets", eventful(t), "F5", "exists is false", 1},
		{"wrong status", eventful(t), Service, "requires that answer with the status 403", 1},
		{"crashes", eventful(t), Service, "out of luck", 1},
		{"commits by halves", only("service/kills"), "F5", "applied 32 of the 64 visits", 0},
		{"never syncs", only("service/syncs"), "F5", "nothing was synced", 0},
		{"never syncs its archive", only("service/synced-archive"), "D6", "is not synced", 0},
		{"archives no intent", only("service/archive"), "D6", "has 0 intents", 0},
		{"chains wrongly", only("service/archive"), "L2", "record 2 is altered", 0},
		{"trusts its database", only("service/altered-archive"), "D7", "a claim is won", 0},
		{"claims twice", only("service/races"), "D4", "claimed:12", 0},
		{"needs no token", only("service/tokens"), Service, "without the right token", 0},
	} {
		t.Run(c.flaw, func(t *testing.T) {
			t.Parallel()
			if strings.Contains(c.flaw, "syncs") && exec.Command("strace", "true").Run() != nil {
				t.Skip("not run: it needs strace")
			}
			r := check(t, Options{Command: server(c.flaw), Selection: c.cases})
			if !slices.Equal(r.With(Failed), []string{c.clause}) || r.Verdict != "does not conform: it fails "+c.clause {
				t.Fatalf("got %s: %v", r.Verdict, r.Failures)
			}
			if f := r.Failures[0]; !strings.Contains(f.Detail, c.detail) || strings.Count(f.Scenario, "do:") != c.steps {
				t.Errorf("got %s", f)
			}
		})
	}
}

func TestAFailureIsSavedAndFailsAgain(t *testing.T) {
	t.Parallel()
	r, dir := check(t, Options{Command: server("takes forgeries"), Selection: eventful(t)}), t.TempDir()
	require.NoError(t, r.Write(dir))
	text, err := os.ReadFile(filepath.Join(dir, "junit.xml"))
	require.NoError(t, err)
	var results junit.Document
	require.NoError(t, xml.Unmarshal(text, &results))
	for _, c := range results.Suites[0].Cases {
		if failed := c.Failure != nil && strings.Contains(c.Failure.Body, "fault: forged"); failed != (c.Name == "M4") {
			t.Errorf("%s: got %+v", c.Name, c.Failure)
		}
		if (c.Name == "D6" || c.Name == "S1") && c.Skipped == nil {
			t.Errorf("%s did not run, and is not skipped", c.Name)
		}
	}
	text, err = os.ReadFile(filepath.Join(dir, "failed-M4.yaml"))
	require.NoError(t, err)
	s, err := scenario.Parse(text)
	require.NoError(t, err)
	again := Selection{Replay: &scenario.Named{Name: "again", Scenario: s}}
	if r := check(t, Options{Command: server("takes forgeries"), Selection: again}); r.Err() == nil {
		t.Error("the saved scenario passes")
	}
	if r := check(t, Options{Command: server("none"), Selection: again}); !strings.HasPrefix(r.Verdict, "what was chosen holds") {
		t.Errorf("on a sound target: %s", r.Verdict)
	}
}

func TestALackingExtensionIsNotRunAndDoesNotFail(t *testing.T) {
	t.Parallel()
	r := check(t, Options{Command: server("core only"), Selection: Selection{Seed: 1, Runs: 1, Quick: true}})
	if r.Err() != nil || !slices.Equal(r.Lacks, []Feature{StandingPlans, Window, Shadow, Approval, PolicyText, ReadingSeries, Archive}) {
		t.Fatalf("got %s, lacking %v: %v", r.Verdict, r.Lacks, r.Failures)
	}
	for i, clause := range spec.Clauses() {
		if c := r.Clauses[i]; clause.Extension != "" && (c.Verdict != NotRun || !strings.Contains(c.Note, clause.Extension)) {
			t.Errorf("got %+v", c)
		}
	}
	if r := check(t, Options{Command: server("core only"), Selection: eventful(t), RequireAll: true}); r.Err() == nil {
		t.Error("it passes although everything is required")
	}
	if r := check(t, Options{Command: server("core only"), Selection: only("series/")}); r.Err() == nil {
		t.Error("it passes although no case ran")
	}
}

func TestATargetThatHangsIsGivenUp(t *testing.T) {
	t.Parallel()
	command := server("hangs")
	command.Timeout = 3 * time.Second
	r := check(t, Options{Command: command, Selection: Selection{Seed: 1, Runs: 1}, Jobs: patience})
	if !slices.Equal(r.With(Failed), []string{Service}) || r.Skipped < r.Played || len(r.With(Holds)) > 0 {
		t.Errorf("got %s, after %s", r.Verdict, r.Summary())
	}
}

func TestTheNotesNameRealClauses(t *testing.T) {
	found := 0
	for _, clause := range spec.Clauses() {
		for _, note := range []string{unseen[clause.ID], partlySeen[clause.ID], string(featureOf[clause.ID])} {
			found += min(len(note), 1)
		}
		if !slices.Contains([]Feature{"", StandingPlans, Window, Shadow, Approval}, Feature(clause.Extension)) {
			t.Errorf("nothing probes for the extension %s", clause.Extension)
		}
	}
	if found != len(unseen)+len(partlySeen)+len(featureOf) {
		t.Error("a note is for a clause that the protocol lacks")
	}
}
