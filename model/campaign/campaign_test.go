package campaign

import (
	"encoding/csv"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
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

func TestExcusesMayHaveAnyLineEnds(t *testing.T) {
	for _, end := range []string{"\r\n", "\r"} {
		report, err := Run(t.Context(), tree(t, "approval.excuses", "\n", end), Options{Theory: "approval", Recorded: true, Only: []string{"Reveal_Key"}})
		if err != nil || len(report.With(Excused)) != 2 {
			t.Errorf("%q: %v, %+v", end, err, report)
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

func needTamarin(t *testing.T) {
	if _, err := exec.LookPath("tamarin-prover"); err != nil {
		t.Skip("not run: tamarin-prover is not on PATH")
	}
}

// The first mutant changes no rule, and the second has an attack that needs no prover.
func TestAShortcutGivesNoVerdictThatTamarinWouldNot(t *testing.T) {
	needTamarin(t)
	for mutant, test := range map[string]struct {
		theory, attacks string
		want            Verdict
	}{
		"restriction unknown => dropped": {theory: `
			restriction unknown: "All #i. K('password') @ i ==> F"
			rule Login: [ In('password') ] --[ Admin() ]-> [ ]`, want: Caught},
		"Login: In => dropped": {theory: `
			functions: password/0 [private]
			rule List: [ ] --> [ !Listed(password) ]
			rule Login: [ In(m), !Listed(fst(m)) ] --[ Admin() ]-> [ Out(m) ]`,
			attacks: "attack: Login: In => dropped\n List\n Login: m = <password, 'x'>", want: IllFormed},
	} {
		file := filepath.Join(t.TempDir(), "login")
		theory := "theory login begin" + test.theory + ` lemma nobody: "All #i. Admin() @ i ==> F" end`
		if err := errors.Join(os.WriteFile(file+".spthy", []byte(theory), 0o600), os.WriteFile(file+".attacks", []byte(test.attacks), 0o600)); err != nil {
			t.Fatal(err)
		}
		report, err := Run(t.Context(), "", Options{Theory: file + ".spthy", Only: []string{mutant}, Fresh: true})
		if err != nil || len(report.With(test.want)) != 1 {
			t.Errorf("%s should be %s: %v, %+v", mutant, test.want, err, report)
		}
	}
}

func TestTheDoorOfTheManual(t *testing.T) {
	needTamarin(t)
	const once = `lemma opens_once:
  "All h1 h2 d1 d2 nonce #i #j. Opened(h1, d1, nonce) @ i & Opened(h2, d2, nonce) @ j ==> #i = #j"

// A door can open.`
	mended := filepath.Join(t.TempDir(), "door.spthy")
	edit(t, "../../examples/door.spthy", mended, "// A door can open.", once)
	for theory, survivors := range map[string]int{"../../examples/door.spthy": 5, mended: 1} {
		report, err := Run(t.Context(), "", Options{Theory: theory, Fresh: true})
		if err != nil || len(report.With(Survived)) != survivors || report.Err() == nil {
			t.Errorf("%s: %v, %+v", theory, err, report)
		}
	}
}

func TestASuppliedAttackCountsOnlyIfTheCheckerAcceptsIt(t *testing.T) {
	const mutant = "Dispatch: number in !Episode => any"
	for cause, change := range map[string][2]string{
		"":                                    {"\n", " \r\n\r"},
		"every lemma is true of it":           {"  Dispatch\n", ""},
		"the restriction permit is false":     {"'shadow'", "'enforce'"},
		"the rule Dispatch has no variable x": {"  Dispatch\n", "  Dispatch: x = 'x'\n"},
		"the function f/1 is not declared":    {"  Dispatch\n", "  Dispatch: id = f('x')\n"},
		"a step has the form":                 {"  Dispatch\n", "  Dispatch: id\n"},
		"there is no such mutant":             {"attack: Abandon_Visit: id", "attack: Abandon: id"},
	} {
		report, err := Run(t.Context(), tree(t, "series.attacks", change[0], change[1]), Options{Theory: "series", Recorded: true, Only: []string{mutant}})
		if err == nil {
			err = report.Err()
		}
		if (err == nil) != (cause == "") || err != nil && !strings.Contains(err.Error(), cause) {
			t.Errorf("the error should say %q: %v", cause, err)
		}
	}
}

func TestACampaignThatShowsNothingFails(t *testing.T) {
	caught, leak := Mutant{Side: "protocol", Verdict: Caught}, Mutant{Side: "attacker", Verdict: Caught}
	excused, blocked := Mutant{Side: "protocol", Verdict: Excused}, Mutant{Side: "protocol", Verdict: Blocked}
	for _, test := range []struct {
		report Report
		cause  string
	}{
		{Report{Whole: true, Mutants: []Mutant{caught, blocked}}, ""},
		{Report{Mutants: []Mutant{excused}}, ""},
		{Report{Whole: true, Mutants: []Mutant{excused, leak}}, "no mutant of the protocol is caught"},
		{Report{Whole: true, Mutants: []Mutant{caught, blocked, {Verdict: IllFormed}}}, "2 of 3 mutants are ill-formed or blocked"},
		{Report{Mutants: []Mutant{blocked}}, "1 of 1 mutants"},
	} {
		if err := test.report.Err(); (err == nil) != (test.cause == "") || err != nil && !strings.Contains(err.Error(), test.cause) {
			t.Errorf("%v: the error should say %q: %v", test.report.Mutants, test.cause, err)
		}
	}
}

func TestABudgetThatEndsLeavesAReportThatFails(t *testing.T) {
	report, err := Run(t.Context(), tree(t, "", "", ""), Options{Theory: "approval", Recorded: true, Budget: time.Nanosecond})
	if err != nil || len(report.With(NotRun)) != len(report.Mutants) || !strings.Contains(report.Err().Error(), "the time budget ended") {
		t.Errorf("%v, %+v", err, report)
	}
}

func TestACampaignIsWholeOnceEveryMutantHasAVerdict(t *testing.T) {
	c, err := start(t.Context(), tree(t, "", "", ""), Options{Theory: "earning", Recorded: true})
	if err != nil {
		t.Fatal(err)
	}
	trials, err := c.derive()
	if err != nil || c.report(trials, trials).Whole {
		t.Fatalf("a campaign that has tried nothing is whole: %v", err)
	}
	if err := errors.Join(c.proveBase(t.Context()), c.tryAll(t.Context(), trials, trials)); err != nil {
		t.Fatal(err)
	}
	// The budget may end while lemmas that have not fallen are tried on the caught mutants.
	if c.stopped = "the time budget ended"; !c.report(trials, trials).Whole {
		t.Error("the checks of a whole campaign are skipped")
	}
}

func TestExports(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "mutants")
	report, err := Run(t.Context(), tree(t, "", "", ""), Options{Theory: "approval", Recorded: true, Only: []string{"Sign_Approval: $slot in sign"}, Export: folder})
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(folder, "approval-"+report.Mutants[0].ID+".spthy"))
	if err != nil || !strings.Contains(string(text), "Out(sign(<'TAC-Approval-v1', pk(~sk), h($payload), $verdict>, ~sk))") {
		t.Errorf("%v: the mutant is\n%s", err, text)
	}
	rows, err := csv.NewReader(strings.NewReader(report.CSV())).ReadAll()
	if err != nil || len(rows) != 2 || rows[0][5] != "approval_is_authentic" || rows[1][4] != "caught" || rows[1][5] != "falsified" {
		t.Errorf("%v: the matrix is %q", err, rows)
	}
	if want := `\texttt{Sign\_Approval: \$slot in sign =\textgreater{} left out} & caught & $\times$ &`; !strings.Contains(report.LaTeX(), want) {
		t.Errorf("no %s in\n%s", want, report.LaTeX())
	}
}
