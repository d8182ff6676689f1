package main

import (
	"bytes"
	"io/fs"
	"os"
	"testing"
)

func TestTheDescriptionIsCurrent(t *testing.T) {
	tree := os.DirFS("../../..")
	want, err := generate(tree)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := fs.ReadFile(tree, description); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s is not what spec/schemas gives (%v): run go generate ./...", description, err)
	}
}
