package campaign

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// tree copies the theories and their records, and edits one file of the copy unless file is empty.
func tree(t *testing.T, file, old, with string) string {
	root := t.TempDir()
	dir := filepath.Join(root, "model/tamarin")
	if err := os.CopyFS(dir, os.DirFS("../tamarin")); err != nil {
		t.Fatal(err)
	}
	if file != "" {
		edit(t, filepath.Join(dir, file), filepath.Join(dir, file), old, with)
	}
	return root
}

func edit(t *testing.T, from, to, old, with string) {
	text, err := os.ReadFile(from)
	if err != nil || !strings.Contains(string(text), old) {
		t.Fatalf("%s lacks %q: %v", from, old, err)
	}
	if err := os.WriteFile(to, []byte(strings.ReplaceAll(string(text), old, with)), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestRecordsStandInForTheProver(t *testing.T) {
	report, err := Run(t.Context(), tree(t, "approval.spthy", "\nbegin\n", "\nbegin // A comment costs nothing.\n"), Options{Theory: "approval", Recorded: true})
	if err != nil || report.Err() != nil || !strings.Contains(report.Summary(), "not re-proved") {
		t.Fatalf("%v, %+v", err, report)
	}
	for _, m := range report.With(Caught) {
		if len(m.Attacks) == 0 || !m.Attacks[0].Checked {
			t.Errorf("%s is caught without an attack that the trace checker accepts", m.Name)
		}
	}
}

func TestWhatTheRecordsDoNotBearOutFails(t *testing.T) {
	for cause, change := range map[string][3]string{
		"survived: Credit":         {"approval.excuses", "harmless: Credit", "# Credit"},
		"there is no such mutant":  {"approval.excuses", "harmless: Credit", "harmless: Debit"},
		"the mutant is caught":     {"approval.excuses", "Credit: $slot in !Verdict => any", "restriction equality => dropped"},
		"records do not cover":     {"records/approval.generated.jsonl", `"rule":"`, `"rule":"Other_`},
		"survived: Disable_Approv": {"approval.excuses", "harmless: Disable", "undecided: Disable"},
	} {
		report, err := Run(t.Context(), tree(t, change[0], change[1], change[2]), Options{Theory: "approval", Recorded: true})
		if err == nil {
			err = report.Err()
		}
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("the error should say %q: %v", cause, err)
		}
	}
}

func TestTheDoorOfTheManual(t *testing.T) {
	if _, err := exec.LookPath("tamarin-prover"); err != nil {
		t.Skip("not run: tamarin-prover is not on PATH")
	}
	const once = `lemma opens_once:
  "All h1 h2 d1 d2 nonce #i #j. Opened(h1, d1, nonce) @ i & Opened(h2, d2, nonce) @ j ==> #i = #j"

// A door can open.`
	mended := filepath.Join(t.TempDir(), "door.spthy")
	edit(t, "../../examples/door.spthy", mended, "// A door can open.", once)
	for theory, survivors := range map[string]int{"../../examples/door.spthy": 2, mended: 1} {
		report, err := Run(t.Context(), "", Options{Theory: theory, Fresh: true})
		if err != nil || len(report.With(Survived)) != survivors || len(report.With(Caught)) != 7-survivors || report.Err() == nil {
			t.Errorf("%s: %v, %+v", theory, err, report)
		}
	}
}
