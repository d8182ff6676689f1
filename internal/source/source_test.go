package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

var embedded = fstest.MapFS{
	"go.mod":    {Data: []byte("module " + module + "\n")},
	"impl/a.go": {Data: []byte("package impl\n")},
}

func TestOutsideACheckoutTheEmbeddedSourceIsUnpacked(t *testing.T) {
	tree, err := Locate(embedded, t.TempDir())
	if err != nil || tree.Checkout {
		t.Fatalf("got %+v, %v", tree, err)
	}
	file := filepath.Join(tree.Root, "impl", "a.go")
	if got, err := os.ReadFile(file); err != nil || string(got) != "package impl\n" {
		t.Fatalf("unpacked %q, %v", got, err)
	}
	if err := tree.Release(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(file); err == nil {
		t.Error("the copy outlived Release")
	}
}

func TestACheckoutMustEqualTheEmbeddedSource(t *testing.T) {
	for name, c := range map[string]struct {
		write, remove, refusal string
	}{
		"the same":       {},
		"an editor file": {write: "impl/.a.go.swp"},
		"a report":       {write: "report.txt"},
		"changed":        {write: "impl/a.go", refusal: "impl/a.go"},
		"added":          {write: "impl/b.go", refusal: "impl/b.go"},
		"removed":        {remove: "impl/a.go", refusal: "impl/a.go"},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			err := os.CopyFS(root, embedded)
			if err == nil && c.write != "" {
				err = os.WriteFile(filepath.Join(root, c.write), []byte("x"), 0o600)
			}
			if err == nil && c.remove != "" {
				err = os.Remove(filepath.Join(root, c.remove))
			}
			if err != nil {
				t.Fatal(err)
			}
			tree, err := Locate(embedded, filepath.Join(root, "impl"))
			if c.refusal == "" && (err != nil || tree.Root != root || !tree.Checkout) {
				t.Fatalf("got %+v, %v", tree, err)
			}
			if c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal) || !strings.Contains(err.Error(), "make verify")) {
				t.Fatalf("want a refusal that names %s, got %v", c.refusal, err)
			}
		})
	}
}
