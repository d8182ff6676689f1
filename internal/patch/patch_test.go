package patch

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var tree = fstest.MapFS{
	"dir/one.txt": {Data: []byte("new first line\nalpha\nbeta\ngamma\n")},
	"two.txt":     {Data: []byte("x\ny\nx\ny\n")},
}

const (
	oneHead = "--- a/dir/one.txt\n+++ b/dir/one.txt\n"
	oneDiff = oneHead + "@@ -1,3 +1,2 @@\n alpha\n-beta\n gamma\n"
	twoHead = "--- a/two.txt\n+++ b/two.txt\n"
	headers = "Summary: drops\n  beta\nFalsifies: a, b\n\n"
)

func apply(text string) (map[string][]byte, error) {
	p, err := Parse([]byte(text))
	if err != nil {
		return nil, err
	}
	return p.Apply(tree)
}

func TestFindsAMovedHunkInEveryLayout(t *testing.T) {
	for name, text := range map[string]string{
		"headers":       headers + oneDiff,
		"git diff":      "diff --git a/dir/one.txt b/dir/one.txt\nindex 1111111..2222222 100644\n" + oneDiff,
		"no prefix":     strings.NewReplacer(" a/", " ", " b/", " ").Replace(oneDiff),
		"CRLF and BOM":  "\ufeff" + strings.ReplaceAll(headers+oneDiff, "\n", "\r\n"),
		"no last LF":    strings.TrimSuffix(oneDiff, "\n"),
		"blank lines":   "\n" + headers + "\n" + oneDiff + "\n\n",
		"format-patch":  headers + oneDiff + "-- \n2.43.0\n",
		"a free remark": "This drops beta.\n\n" + oneDiff,
	} {
		got, err := apply(text)
		if err != nil || len(got) != 1 || string(got["dir/one.txt"]) != "new first line\nalpha\ngamma\n" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestHeadersAndPaths(t *testing.T) {
	p, err := Parse([]byte(headers + twoHead + "@@ -3,2 +3,1 @@\n x\n-y\n" + oneDiff))
	if err != nil {
		t.Fatal(err)
	}
	if p.Header("summary") != "drops beta" || !slices.Equal(p.List("Falsifies"), []string{"a", "b"}) || len(p.List("Honest")) != 0 {
		t.Errorf("headers are %q", p.headers)
	}
	if !slices.Equal(p.Paths(), []string{"dir/one.txt", "two.txt"}) {
		t.Errorf("paths are %q", p.Paths())
	}
	got, err := p.Apply(tree)
	if err != nil || len(got) != 2 || string(got["two.txt"]) != "x\ny\nx\n" {
		t.Errorf("the stated line must settle a tie: got %q, %v", got, err)
	}
}

func TestRefusals(t *testing.T) {
	for want, text := range map[string]string{
		"no unified diff":        headers,
		"changes nothing":        oneHead + "@@ -1,1 +1,1 @@\n-beta\n+beta\n",
		`no line "delta"`:        oneHead + "@@ -1,2 +1,1 @@\n alpha\n-delta\n",
		"no longer next":         oneHead + "@@ -1,2 +1,1 @@\n alpha\n-gamma\n",
		"matches in 2 places":    twoHead + "@@ -2,2 +2,1 @@\n x\n-y\n",
		"no context":             oneHead + "@@ -1,0 +2,1 @@\n+more\n",
		"overlap":                oneDiff + "@@ -2,2 +2,1 @@\n beta\n-gamma\n",
		"outside every hunk":     oneHead + "@@ -1,2 +1,1 @@\n alpha\n-beta\n-gamma\n",
		"not a unified diff":     oneHead + "@@ -1,9 +1,8 @@\n alpha\n-beta\n",
		"has no file three.txt":  strings.ReplaceAll(oneDiff, "dir/one", "three"),
		"leaves the source tree": strings.ReplaceAll(oneDiff, "dir/one", "../one"),
		"files that exist":       "--- /dev/null\n+++ b/new.txt\n@@ -0,0 +1,1 @@\n+text\n",
		"appears twice":          "Summary: a\nsummary: b\n\n" + oneDiff,
	} {
		if _, err := apply(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}
