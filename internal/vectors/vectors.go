// Package vectors gives tests the outside test vectors.
package vectors

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"testing"
)

// Read reads a JSON file, gzipped if its name says so, from the folder that TAC_SHARED names.
// Those files are not part of the project, so without the variable the test is skipped.
func Read[T any](t testing.TB, name string) T {
	t.Helper()
	dir := os.Getenv("TAC_SHARED")
	if dir == "" {
		t.Skip("not run: TAC_SHARED names no folder of outside test vectors")
	}
	file, err := os.Open(filepath.Join(dir, "vectors", name))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var text io.Reader = file
	if filepath.Ext(name) == ".gz" {
		if text, err = gzip.NewReader(file); err != nil {
			t.Fatal(err)
		}
	}
	var vectors T
	if err := json.NewDecoder(text).Decode(&vectors); err != nil {
		t.Fatal(err)
	}
	return vectors
}
