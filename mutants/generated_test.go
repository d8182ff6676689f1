package mutants

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"

	"github.com/tac/tac"
)

// planted has a mutant for each verdict. The external sink calls it whenever it gives its name.
const planted = `package dispatch

import "strconv"

func plantedSum(most int) (total int) {
	for turn := 0; turn < most; turn++ {
		total += 2
	}
	return total
}

func plantedUnused(n int) bool { return n > 0 }

func plantedSwallow() { _, err := strconv.Atoi("1"); _ = err }

func plantedCheck(name string) string {
	plantedSwallow()
	if plantedSum(2) != 4 {
		panic("the sum is wrong")
	}
	return name
}
`

// plantedTree copies the source, with code that no property was written for, and returns a link to it.
func plantedTree(t *testing.T, excuses string) string {
	t.Helper()
	dir, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	require.NoError(t, errors.Join(os.CopyFS(dir, tac.Source), os.Symlink(dir, link)))
	sink, err := os.ReadFile(filepath.Join(dir, "impl/dispatch/sink.go"))
	require.NoError(t, errors.Join(err,
		os.WriteFile(filepath.Join(dir, "impl/dispatch/sink.go"), bytes.Replace(sink, []byte("return e.name"), []byte("return plantedCheck(e.name)"), 1), 0o600),
		os.WriteFile(filepath.Join(dir, "impl/dispatch/planted.go"), []byte(planted), 0o600),
		os.WriteFile(filepath.Join(dir, excusesFile), []byte(excuses), 0o600),
	))
	t.Chdir(link) // The go command then spells the folder as the link does.
	return link
}

func TestEachGeneratedMutantEndsWithItsOwnVerdict(t *testing.T) {
	builder := builderOf(t, plantedTree(t, `
equivalent: dispatch.plantedUnused: n > 0 => true -- Nothing calls it.
equivalent: dispatch.plantedSum: total += 2 => dropped -- This is untrue.
speed: dispatch.plantedGone: x => true -- It was there once.
`), "")
	options := GeneratedOptions{Seed: 1, Runs: 2, Only: []string{"dispatch.planted", "gate.decide: seen.PropertyVeto => false"}}
	options.With, options.Tries, options.Full = []string{"effects/", "catching-cases/veto"}, 2, true
	report, err := builder.RunGenerated(t.Context(), options)
	require.NoError(t, err)
	got := map[string]Verdict{}
	for _, g := range report.Results {
		got[g.Name] = g.Verdict
	}
	for name, want := range map[string]Verdict{
		"gate.decide: seen.PropertyVeto => false":             Caught,
		"dispatch.plantedSum: turn++ => dropped":              TimedOut,
		"dispatch.plantedSum: turn < most => turn <= most":    Crashed,
		"dispatch.plantedUnused: n > 0 => true":               Excused,
		"dispatch.plantedUnused: n > 0 => false":              Survived,
		"dispatch.plantedCheck: plantedSum(2) != 4 => false":  Survived,
		`dispatch.plantedSwallow: strconv.Atoi("1") => fails`: Survived,
		"dispatch.plantedCheck: plantedSwallow() => dropped":  Survived,
		"dispatch.plantedSum: total += 2 => dropped":          Crashed,
		"dispatch.plantedCheck: plantedSum(2) != 4 => true":   Crashed,
		"dispatch.plantedUnused: n > 0 => n >= 0":             Survived,
		"dispatch.plantedSum: turn < most => true":            TimedOut,
	} {
		if got[name] != want {
			t.Errorf("%s: got %q, want %s", name, got[name], want)
		}
	}
	for _, want := range []string{
		"excuses.txt:3: the excuse is wrong", "excuses.txt:4: the excuse is stale", "impl/dispatch/planted.go:12: ",
		"+ func plantedUnused(n int) bool { return n >= 0 }", "mutate --generated --only " + report.Survivors[0].ID,
	} {
		if err := report.Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error lacks %q: %v", want, err)
		}
	}
	t.Run("mutation.json fits its schema", func(t *testing.T) { validate(t, report) })

	for _, wrong := range []GeneratedOptions{{}, {Runs: 1, Only: []string{"gat."}}, {Runs: 1, With: []string{"efects"}}, {Runs: 1, Shard: "3/2"}, {Runs: 1, Since: "--help"}} {
		if _, err := builder.RunGenerated(t.Context(), wrong); err == nil {
			t.Errorf("%+v was taken", wrong)
		}
	}
}

func validate(t *testing.T, report GeneratedReport) {
	path := os.Getenv("TAC_MUTATION_SCHEMA")
	if path == "" {
		t.Skip("not run: TAC_MUTATION_SCHEMA does not name the schema of npm's mutation-testing-report-schema")
	}
	schema, schemaErr := jsonschema.NewCompiler().Compile(path)
	text, textErr := report.Elements()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	require.NoError(t, errors.Join(schemaErr, textErr, err))
	require.NoError(t, schema.Validate(document))
}

func TestSinceTakesOnlyChangedLines(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	write("a.go", "1\n2\n3\n4\n5\n6\n7\n")
	for _, args := range [][]string{{"init"}, {"add", "."}, {"-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "commit.gpgsign=false", "commit", "-m", "a"}} {
		_, err := git(t.Context(), dir, args...)
		require.NoError(t, err)
	}
	write("a.go", "1\ntwo\n3\n4\n5\n7\n")
	write("new.go", "1\n")
	changed, err := changedLines(t.Context(), dir, "HEAD")
	require.NoError(t, err)
	for line, want := range map[int]bool{1: false, 2: true, 3: false, 4: false, 5: true, 6: true} {
		if changed.touch("a.go", line, line) != want {
			t.Errorf("line %d: want %t", line, want)
		}
	}
	if !changed.touch("new.go", 1, 1) || !changed.touch("a.go", 1, 3) {
		t.Errorf("got %v", changed)
	}
	if _, err := changedLines(t.Context(), dir, "mian"); err == nil || !strings.Contains(err.Error(), "mian") {
		t.Errorf("got %v", err)
	}
}

func TestACampaignFailsIfNoneOfItsMutantsRan(t *testing.T) {
	report := GeneratedReport{Results: []Generated{{Verdict: NotRun}}}
	if report.Err() == nil {
		t.Error("it passes with nothing tried")
	}
	report.Results = append(report.Results, Generated{Verdict: Caught})
	require.NoError(t, report.Err())
}
