package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tac/tac"
	"github.com/tac/tac/internal/source"
)

func TestAnEditDuringARunLeavesNoVerdict(t *testing.T) {
	env := environment{tree: source.Tree{Root: t.TempDir(), Checkout: true}}
	if err := os.CopyFS(env.tree.Root, tac.Source); err != nil {
		t.Fatal(err)
	}
	if err := env.sourceUnchanged(); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(env.tree.Root, "spec", "protocol.md"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := env.sourceUnchanged(); err == nil || !strings.Contains(err.Error(), "spec/protocol.md") {
		t.Errorf("got %v", err)
	}
}
