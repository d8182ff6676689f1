package mutants

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/proptest"
	"github.com/tac/tac/spec"
)

// builderOf returns a builder that keeps its results in cacheFile, or nowhere.
func builderOf(t *testing.T, root, cacheFile string) *Builder {
	builder, err := NewBuilder(root)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, builder.Close()) })
	builder.cacheFile = cacheFile
	return builder
}

func TestEachKindOfGapIsFound(t *testing.T) {
	tree := os.DirFS("..")
	table, err := spec.Mechanisms(tree)
	require.NoError(t, errors.Join(err, Gaps(tree, table)))
	for gap, spoil := range map[string]func(*spec.Mechanism){
		"has no row":             func(m *spec.Mechanism) { *m = table[1] },
		"listed twice":           func(m *spec.Mechanism) { *m = table[1] },
		"no Go mutant":           func(m *spec.Mechanism) { m.Mutant = "\n" },
		"no mechanism":           func(m *spec.Mechanism) { m.MaskedBy = "luck" },
		"needs an area":          func(m *spec.Mechanism) { m.Summary = "" },
		"no clause":              func(m *spec.Mechanism) { m.Clause = "M99" },
		"no property":            func(m *spec.Mechanism) { m.Property = "" },
		"names no lemma":         func(m *spec.Mechanism) { m.Lemma = "" },
		"no theory mutant":       func(m *spec.Mechanism) { m.Lemma = "series/x" },
		"first under Falsifies":  func(m *spec.Mechanism) { m.Lemma = "composed/end_to_end" },
		"how the real code stop": func(m *spec.Mechanism) { m.StoppedBy = "" },
	} {
		spoiled := slices.Clone(table)
		spoil(&spoiled[0])
		if err := Gaps(tree, spoiled); err == nil || !strings.Contains(err.Error(), gap) {
			t.Errorf("want %q, got %v", gap, err)
		}
	}
	without := slices.DeleteFunc(table, func(m spec.Mechanism) bool { return m.Clause == "D9" })
	if err := Gaps(tree, without); err == nil || !strings.Contains(err.Error(), "the clause D9 has no row") {
		t.Errorf("without a row for D9: %v", err)
	}
}

func TestOnlyAFailedAssertionIsACatch(t *testing.T) {
	builder := builderOf(t, "..", "")
	own := func(name, line string) string {
		path := filepath.Join(t.TempDir(), name+".patch")
		require.NoError(t, os.WriteFile(path, []byte("Property: warm-up\r\n\r\n--- a/impl/gate/gate.go\r\n+++ b/impl/gate/gate.go\r\n@@ -1,1 +1,1 @@\r\n"+
			"-\tcase seen.RequestedAutonomy > ceiling:\r\n+\t"+line+"\r\n"), 0o600))
		return path
	}
	options := Options{Seed: 1, Runs: 2, Only: []string{
		own("caught", "case seen.RequestedAutonomy >= ceiling:"),
		own("harmless", "case ceiling < seen.RequestedAutonomy:"),
		own("panics", "case []bool{}[ceiling]:"),
		own("broken", "case undefined:"),
	}}
	report, err := builder.Run(t.Context(), options)
	require.NoError(t, err)
	for i, want := range []Verdict{Caught, Survived, Invalid, Invalid} {
		if got := report.Results[i]; got.Verdict != want {
			t.Errorf("%s: got %s (%s), want %s", got.ID, got.Verdict, got.Detail, want)
		}
	}
	counterexample := report.Results[0].Counterexample
	replayed, err := proptest.Replay(t.Context(), "shrunk", []byte(counterexample))
	if err := errors.Join(err, replayed.Err()); err != nil || report.Err() == nil || strings.Count(counterexample, "{do:") > 16 {
		t.Errorf("the counterexample must be short, and pass on the clean code: %v\n%s", err, counterexample)
	}

	options.Only, options.Clean = options.Only[:1], []proptest.Result{{Name: "warm-up", Verdict: proptest.Failed}}
	if report, err = builder.Run(t.Context(), options); err != nil || report.Results[0].Verdict != Invalid {
		t.Errorf("with clean code that fails: %+v, %v", report, err)
	}
	for _, wrong := range []Options{{Runs: 1, Only: []string{"vetoe"}}, {Runs: 1, Shard: "0/2"}, {Runs: 1, Shard: "9999/9999"}, {}} {
		if _, err := builder.Run(t.Context(), wrong); err == nil {
			t.Errorf("%+v was taken", wrong)
		}
	}
}

func TestShardsShareOutEveryMutantOnce(t *testing.T) {
	names := []string{"a", "b", "c", "d", "e"}
	one, oneErr := shard(names, "1/2")
	two, twoErr := shard(names, "2/2")
	if require.NoError(t, errors.Join(oneErr, twoErr)); !slices.Equal(slices.Sorted(slices.Values(append(one, two...))), names) {
		t.Errorf("got %v and %v", one, two)
	}
}

func TestEveryNamedMutantIsInTheCode(t *testing.T) {
	builder := builderOf(t, "..", "")
	table, err := builder.table()
	require.NoError(t, err)
	for _, m := range table {
		if _, err := builder.mutantsOf(t.Context(), m.ID); err != nil {
			t.Error(err)
		}
	}
}
