package mutants

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac"
	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/mutants/internal/derive"
)

// door is a package that no property knows, with ordinary tests and a script.
var door = map[string]string{
	"impl/door/door.go": `package door

import (
	"errors"
	"fmt"
	"os"
)

func Admit(age int) bool {
	if age < 0 {
		return false
	}
	return second(age)
}

func second(age int) bool { return true }

func Untested(a, b int) bool { return a == b }

func Check(name string, known bool) error {
	if name == "" {
		return errors.New("no name")
	}
	if !known {
		return errors.New("unknown")
	}
	return nil
}

func First(list []int) int {
	if len(list) == 0 {
		return 0
	}
	return list[0]
}

func Size(path string) (int, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	return len(text), nil
}

func Main() {
	if len(os.Args) > 1 {
		fmt.Fprintln(os.Stderr, "no arguments")
		os.Exit(1)
	}
}
`,
	"impl/door/door_test.go": `package door

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"door": Main}) }

func TestScripts(t *testing.T) { testscript.Run(t, testscript.Params{Dir: "testdata"}) }

func TestAdmit(t *testing.T) {
	if Admit(-1) {
		t.Error("admitted")
	}
}

func TestCheck(t *testing.T) {
	if err := Check("", false); err == nil || !strings.Contains(err.Error(), "no name") || strings.Contains(err.Error(), "secret") {
		t.Error(err)
	}
	if err := Check("a", false); err == nil || !strings.Contains(err.Error(), "unknown") {
		t.Error(err)
	}
}

func TestFirst(t *testing.T) { First(nil) }

func TestSize(t *testing.T) {
	if size, err := Size("testdata/three"); size != 3 {
		t.Error(size, err)
	}
}

func TestSkipped(t *testing.T) {
	t.Skip("not run: it never is")
	Untested(1, 2)
}
`,
	"impl/door/testdata/three":           "abc",
	"impl/door/testdata/arguments.txtar": "! exec door x\nstderr 'no arguments'\n",
}

func write(t *testing.T, root string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o600))
	}
}

// treeWithDoor copies the source and adds door, as on a machine without PostgreSQL.
func treeWithDoor(t *testing.T) string {
	t.Setenv(postgres.Variable, "")
	root := t.TempDir()
	require.NoError(t, os.CopyFS(root, tac.Source))
	write(t, root, door)
	return root
}

func edit(t *testing.T, root, file, old, replacement string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, file))
	if require.NoError(t, err); !strings.Contains(string(text), old) {
		t.Fatalf("%s lacks %q", file, old)
	}
	write(t, root, map[string]string{file: strings.Replace(string(text), old, replacement, 1)})
}

func byName(t *testing.T, builder *Builder, options GeneratedOptions) (map[string]Generated, GeneratedReport) {
	t.Helper()
	options.Seed, options.Runs = 1, 1
	report, err := builder.RunGenerated(t.Context(), options)
	require.NoError(t, err)
	results := map[string]Generated{}
	for _, g := range report.Results {
		results[g.Name] = g
	}
	return results, report
}

func TestOrdinaryTestsCountAndNoHintDecides(t *testing.T) {
	const survivor = "door.Untested: a == b => true"
	want := map[string]struct {
		verdict Verdict
		by      string
	}{
		"door.Admit: age < 0 => false":                                  {Caught, "impl/door/TestAdmit"},
		`door.Check: name == "" => false`:                               {Wording, "impl/door/TestCheck"},
		"door.Check: !known => false":                                   {Caught, "impl/door/TestCheck"},
		"door.First: len(list) == 0 => false":                           {Crashed, "impl/door/TestFirst"},
		"door.Size: os.ReadFile(path) => fails":                         {Caught, "impl/door/TestSize!"},
		"door.Size: err != nil => false":                                {Caught, "impl/door/TestSize!"},
		"door.Main: os.Exit(1) => dropped":                              {Caught, "impl/door/TestScripts/arguments"},
		`door.Main: fmt.Fprintln(os.Stderr, "no arguments") => dropped`: {Wording, "impl/door/TestScripts/arguments"},
		survivor: {Survived, ""},
	}
	root, id := treeWithDoor(t), func(name string) string { return derive.Mutant{Name: name}.ID() }
	write(t, root, map[string]string{
		hintsDir + "/door.txt": "impl/storage/pglog/TestOpenAndCreateSayWhyTheyFail\t" + id(survivor) + "\nimpl/door/TestSkipped\t" + id("door.Admit: age < 0 => false") +
			"\nimpl/door/TestGone\t" + id("door.Check: !known => false") + "\n",
	})
	builder := builderOf(t, root, "")
	got, report := byName(t, builder, GeneratedOptions{Only: slices.Collect(maps.Keys(want)), With: []string{"impl/door/", "impl/storage/pglog/"}})
	for name, want := range want {
		if g := got[name]; g.Verdict != want.verdict || !strings.HasPrefix(g.By, want.by) {
			t.Errorf("%s: %s by %s (%s), want %v", name, g.Verdict, g.By, g.Detail, want)
		}
	}
	if row := strings.Join(report.Table()[1], " "); report.Err() == nil || row != "impl/door 5 2 0 1 0 1 0" {
		t.Errorf("the table has %q, and the error is %v", row, report.Err())
	}

	t.Run("only the code that needs a server is not run", func(t *testing.T) {
		got, report := byName(t, builder, GeneratedOptions{Only: []string{"pglog.Open: "}})
		if len(got) == 0 || report.Counts[NotRun] != len(got) {
			t.Errorf("got %v", report.Counts)
		}
	})

	t.Run("a patch is tried on the tests", func(t *testing.T) {
		patch := func(old, replacement string) string {
			dir := t.TempDir()
			write(t, dir, map[string]string{"own.patch": "--- a/impl/door/door.go\n+++ b/impl/door/door.go\n@@ -1,1 +1,1 @@\n-" + old + "\n+" + replacement + "\n"})
			return filepath.Join(dir, "own.patch")
		}
		report, err := builder.Run(t.Context(), Options{Seed: 1, Runs: 1, Only: []string{
			patch("\tif age < 0 {", "\tif age < -1 {"), patch("\treturn list[0]", "\treturn list[len(list)-1]"),
		}})
		require.NoError(t, err)
		if caught, survived := report.Results[0], report.Results[1]; caught.Verdict != Caught || caught.Property != "impl/door/TestAdmit" ||
			survived.Verdict != Survived || !strings.Contains(survived.Detail, "cannot run impl/door/TestSkipped") || report.Err() == nil {
			t.Errorf("got %+v", report.Results)
		}
	})
}

func TestAResultIsReusedUntilSomethingThatItsRunUsedChanges(t *testing.T) {
	const masked, reads = "door.Admit: age < 0 => false", "door.Size: err != nil => true"
	root, cacheFile := treeWithDoor(t), filepath.Join(t.TempDir(), "cache")
	run := func(fresh bool) (map[string]Generated, GeneratedReport) {
		return byName(t, builderOf(t, root, cacheFile), GeneratedOptions{Only: []string{masked, reads}, With: []string{"impl/door/"}, Fresh: fresh})
	}
	expect := func(when string, g Generated, verdict Verdict, cached bool) {
		t.Helper()
		if g.Verdict != verdict || g.Cached != cached {
			t.Errorf("%s: %s is %s, and cached is %t", when, g.Name, g.Verdict, g.Cached)
		}
	}
	write(t, filepath.Dir(cacheFile), map[string]string{"cache": "damaged"})
	got, _ := run(false)
	expect("at first", got[masked], Caught, false)

	edit(t, root, "impl/door/door.go", "a == b }", "a == b && a > 0 }\n\n// A comment changes nothing.")
	got, report := run(false)
	expect("after an edit that no run came to", got[masked], Caught, true)
	if !strings.Contains(report.Summary(), "2 unchanged since a run on this machine") {
		t.Errorf("the summary is %q", report.Summary())
	}
	got, _ = run(true)
	expect("when fresh", got[masked], Caught, false)

	// Only the mutant's run enters this function, and the clean run does not.
	edit(t, root, "impl/door/door.go", "bool { return true }", "bool { return age >= 0 }")
	got, _ = run(false)
	expect("after an edit that masks it", got[masked], Survived, false)
	expect("after an edit that masks another", got[reads], Caught, true)

	edit(t, root, "impl/door/testdata/three", "abc", "abcd")
	if _, report = run(false); report.Err() == nil || !strings.Contains(report.Err().Error(), "the clean code does not pass impl/door/TestSize") {
		t.Errorf("after an edit of a file that a test reads: %v", report.Err())
	}
}

func TestANamedMutantMustFailMoreThanACheckOfWording(t *testing.T) {
	root := treeWithDoor(t)
	write(t, root, map[string]string{"spec/mechanisms.yaml": `
- id: reworded
  property: explanations
  mutant: |
    machine.keyDisabled: fmt.Sprintf("the key %q is disabled", id) => fmt.Sprintf("the key %q is off", id)
`})
	report, err := builderOf(t, root, "").Run(t.Context(), Options{Seed: 1, Runs: 1, Only: []string{"reworded"}})
	if require.NoError(t, err); report.Results[0].Verdict != Invalid || !strings.Contains(report.Results[0].Detail, "only a check of wording") {
		t.Errorf("got %+v", report.Results)
	}
}
