package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tac/tac/spec"
)

func formats(t *testing.T) spec.Formats {
	t.Helper()
	formats, err := spec.Messages()
	if err != nil {
		t.Fatal(err)
	}
	return formats
}

func TestGeneratedFilesAreCurrent(t *testing.T) {
	files, err := generate(formats(t))
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range files {
		if got, err := os.ReadFile(filepath.Join("../../..", path)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is not what spec/messages.yaml gives (%v): run go generate ./...", path, err)
		}
	}
}

func TestAFaultyFieldIsNamed(t *testing.T) {
	for want, field := range map[string]spec.Field{
		"Request.nonce has the unknown type": {Name: "nonce", Type: "[]txet"},
		"Request.agent is listed twice":      {Name: "agent", Type: "text"},
	} {
		changed := formats(t)
		changed.Objects[0].Fields = append(changed.Objects[0].Fields, field)
		if _, err := generate(changed); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
