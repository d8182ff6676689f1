package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tac/tac/spec"
)

// withField returns the formats, with one more field at the end of an object.
func withField(t *testing.T, object string, field spec.Field) spec.Formats {
	t.Helper()
	formats := readFormats(t)
	i := slices.IndexFunc(formats.Objects, func(o spec.Object) bool { return o.Name == object })
	if i < 0 {
		t.Fatalf("spec/messages.yaml has no %s", object)
	}
	formats.Objects[i].Fields = append(formats.Objects[i].Fields, field)
	return formats
}

func readFormats(t *testing.T) spec.Formats {
	t.Helper()
	formats, err := spec.Messages()
	if err != nil {
		t.Fatal(err)
	}
	return formats
}

// readTheories returns the committed theories by file name.
func readTheories(t *testing.T) map[string]string {
	t.Helper()
	paths, err := filepath.Glob("../../../model/tamarin/*.spthy")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no theory (error: %v)", err)
	}
	theories := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		theories[filepath.Base(path)] = string(text)
	}
	return theories
}

func TestTheoriesAreAsGenerated(t *testing.T) {
	formats := readFormats(t)
	for name, committed := range readTheories(t) {
		generated, err := rewrite(formats, committed)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		want := strings.Split(generated, "\n")
		for i, line := range strings.Split(committed, "\n") {
			if line != want[i] {
				t.Errorf("%s:%d is out of date: run go generate ./spec/...\nhave %s\nwant %s", name, i+1, line, want[i])
			}
		}
	}
}

// A new field must reach the theories: as a variable if it has a symbol, and as an error if not.
func TestNewField(t *testing.T) {
	theories := readTheories(t)
	for theory, objects := range map[string][]string{
		"receipt.spthy":  {"Receipt", "Observation"},
		"composed.spthy": {"Request", "Receipt", "Observation", "Plan", "Proposal", "Grants", "AgentGrant", "ObserverGrant"},
		"series.spthy":   {"Series", "Binding"},
	} {
		for _, object := range objects {
			t.Run(theory+"/"+object, func(t *testing.T) {
				field := spec.Field{Name: "nonce", Type: "text"}
				_, err := rewrite(withField(t, object, field), theories[theory])
				if err == nil || !strings.Contains(err.Error(), object+".nonce") {
					t.Errorf("without a symbol: got error %v, want one that names the field", err)
				}
				field.Symbol = "$nonce"
				text, err := rewrite(withField(t, object, field), theories[theory])
				if err != nil || !strings.Contains(text, ", $nonce") {
					t.Errorf("with a symbol: no tuple has it (error: %v)", err)
				}
			})
		}
	}
}

func TestBadMarkerIsRefused(t *testing.T) {
	for line, want := range map[string]string{
		"m = <> // signed: Nothing":    "no signed message Nothing",
		"m = <> // signed: Genesis":    "no signed message Genesis",
		"m = <> // signed: Plan.roles": "one of the lists",
		"  $visit> // signed: Receipt": "on one line",
	} {
		if _, err := rewrite(readFormats(t), line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got error %v, want %q", line, err, want)
		}
	}
}
