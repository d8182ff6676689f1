package model

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	toyTheory = "model/tamarin/toy.spthy"
	toyPatch  = "model/tamarin/mutants/toy/signature.patch"
	toyRecord = "model/tamarin/records/toy/signature.json"
)

// fixture is a copy of the toy source tree, with an empty cache and a prover that replays real output.
type fixture struct {
	*testing.T
	root string
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	f := fixture{t, t.TempDir()}
	f.must(os.CopyFS(f.root, os.DirFS("testdata/toy")))
	f.must(os.CopyFS(f.path("captured"), os.DirFS("testdata/captured")))
	script, err := os.ReadFile("testdata/tamarin-prover")
	f.must(err)
	f.must(os.Mkdir(f.path("bin"), 0o700))
	f.must(os.WriteFile(f.path("bin/tamarin-prover"), script, 0o700))
	for name, value := range map[string]string{
		"PATH": f.path("bin") + ":/usr/bin:/bin", "HOME": f.path("home"), "XDG_CACHE_HOME": f.path("home"),
		"CAPTURED": f.path("captured"), "CALLS": f.path("calls"), "AS_THEORY": "verified", "AS_MUTANT": "falsified",
	} {
		t.Setenv(name, value)
	}
	return f
}

// recordedFixture starts with up-to-date records and a warm cache.
func recordedFixture(t *testing.T) fixture {
	t.Helper()
	f := newFixture(t)
	f.holds(Options{Record: true})
	f.calls()
	return f
}

func (f fixture) path(name string) string { return filepath.Join(f.root, name) }

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) uninstall() { f.Setenv("PATH", f.path("home")) }

func (f fixture) read(name string) string {
	f.Helper()
	data, err := os.ReadFile(f.path(name))
	f.must(err)
	return string(data)
}

func (f fixture) write(name, text string) {
	f.Helper()
	f.must(os.WriteFile(f.path(name), []byte(text), 0o600))
}

func (f fixture) edit(name, old, replacement string) {
	f.Helper()
	text := f.read(name)
	if !strings.Contains(text, old) {
		f.Fatalf("%s has no %q", name, old)
	}
	f.write(name, strings.ReplaceAll(text, old, replacement))
}

// calls returns the prover's calls since it was last asked.
func (f fixture) calls() []string {
	data, _ := os.ReadFile(f.path("calls")) // absent before the first call
	f.write("calls", "")
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
}

func (f fixture) prove(options Options) Report {
	f.Helper()
	report, err := Prove(f.Context(), f.root, options)
	f.must(err)
	return report
}

func (f fixture) holds(options Options) Report {
	f.Helper()
	report := f.prove(options)
	f.must(report.Err())
	return report
}

func (f fixture) fails(options Options, cause string) Report {
	f.Helper()
	report := f.prove(options)
	if err := report.Err(); err == nil || !strings.Contains(err.Error(), cause) {
		f.Fatalf("want a failure that says %q, got: %v", cause, err)
	}
	return report
}

func printed(report Report, stories bool) string {
	var text strings.Builder
	report.Print(&text, stories)
	return text.String()
}

func mustContain(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}
