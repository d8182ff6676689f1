package derive

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/schemata"
)

const (
	toy     = "mutants/internal/derive/testdata/toy"
	written = "toy.main: parse(\"7\") => parse(strings.Repeat(\"7\", 2))"
)

func everywhere(string) bool { return true }

func load(t *testing.T, edit func(string) string) (*Program, string) {
	t.Helper()
	root, err := filepath.Abs("../../..")
	require.NoError(t, err)
	path := filepath.Join(root, toy, "main.go")
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	program, err := Load(t.Context(), Source{
		Root: root, Patterns: []string{"./" + toy}, Overlay: map[string][]byte{path: []byte(edit(string(text)))},
		Mutated: everywhere,
		Wanted:  []string{written, "toy.count: total++ => total += 2", "toy.count: absent => true"},
	})
	require.NoError(t, err)
	return program, path
}

func names(program *Program) (list []string) {
	for _, m := range program.Mutants {
		list = append(list, m.Name)
	}
	return list
}

func TestOneBuildBehavesAsEachMutantWould(t *testing.T) {
	program, path := load(t, strings.Clone)
	dir := t.TempDir()
	rewritten, overlay, binary := filepath.Join(dir, "main.go"), filepath.Join(dir, "overlay"), filepath.Join(dir, "toy")
	mapping, err := json.Marshal(map[string]map[string]string{"Replace": {path: rewritten}})
	require.NoError(t, errors.Join(err, os.WriteFile(overlay, mapping, 0o600), os.WriteFile(rewritten, program.Rewritten[toy+"/main.go"], 0o600)))
	if out, err := exec.Command("go", "build", "-overlay", overlay, "-o", binary, "./testdata/toy").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for name, want := range map[string]string{
		"":                                   "3 7",
		"toy.span.holds: s.low <= n => true": "5 7",
		"toy.span.holds: n != 4 => false":    "0 7",
		"toy.span.holds: s.low <= n => s.low < n": "2 7",
		"toy.span.holds: s.low => s.high":         "1 7",
		"toy.count: for n := range 6 => one turn": "0 7",
		"toy.count: total++ => dropped":           "0 7",
		"toy.count: total++ => total += 2":        "6 7",
		"toy.main: low: 2 => left out":            "5 7",
		"toy.parse: err != nil => true":           "3 0",
		"toy.main: 2 => 3":                        "2 7",
		`toy.main: "7" => "7~"`:                   "3 0",
		"toy.weigh: n * 1 => n + 1":               "3 8",
		"toy.weigh: n * 1 => -(n * 1)":            "3 -7",
		written:                                   "3 77",
	} {
		command := exec.Command(binary)
		if at := slices.Index(names(program), name); at >= 0 {
			path := filepath.Join(t.TempDir(), schemata.BoardSuffix)
			board, err := schemata.NewBoard(path)
			require.NoError(t, err)
			board.On[program.Mutants[at].Switch] = true
			require.NoError(t, board.Close())
			command.Env = []string{"PATH=" + path}
		} else if name != "" {
			t.Fatalf("%s is not among\n%s", name, strings.Join(names(program), "\n"))
		}
		if out, err := command.Output(); err != nil || strings.TrimSpace(string(out)) != want {
			t.Errorf("%s: got %s (%v), want %s", name, out, err, want)
		}
	}
}

func TestOnlyCallsWhoseErrorNeedsHandlingAreMadeToFail(t *testing.T) {
	program, _ := load(t, strings.Clone)
	failing := slices.DeleteFunc(names(program), func(name string) bool { return !strings.HasSuffix(name, "=> fails") })
	want := []string{
		"toy.parse: strconv.Atoi(text) => fails", "toy.main: fmt.Println(count(span{2, 5}), weigh(n)) => fails",
	}
	if !slices.Equal(failing, want) {
		t.Errorf("got %q", failing)
	}
}

func TestAZeroIsMutatedUnlessItStandsBesideAnError(t *testing.T) {
	for body, mutated := range map[string]bool{
		`return 0, fmt.Errorf("%w", err)`:                false,
		"if err != nil { return 0, err }; return n, nil": false,
		"return 0, err": true,
		"return 0, nil": true,
		"if err == nil { return 0, err }; return n, nil":                           true,
		"if err != nil { err = nil; return 0, err }; return n, nil":                true,
		"if err != nil { return n, err } else { return 0, err }":                   true,
		"if err != nil { return 0, func() error { return nil }() }; return n, nil": true,
	} {
		program, _ := load(t, func(text string) string { return text + "func added(n int, err error) (int, error) { " + body + " }" })
		require.Equal(t, mutated, slices.Contains(names(program), "toy.added: 0 => 1"), body)
	}
}

func TestNamesOutlastAnEditElsewhere(t *testing.T) {
	before, _ := load(t, strings.Clone)
	after, _ := load(t, func(text string) string {
		return strings.Replace(text, "type span", "func added(a, b int) bool { return a < b }\n\ntype span", 1)
	})
	kept := slices.DeleteFunc(names(after), func(name string) bool { return strings.HasPrefix(name, "toy.added: ") })
	if !slices.Equal(kept, names(before)) || len(kept) == len(after.Mutants) {
		t.Errorf("before: %q\nafter: %q", names(before), names(after))
	}
}
