// Package mutants shows that each mechanism is needed in the code. A mutant is a small patch that
// takes one mechanism out. It is applied by the compiler's overlay, so the tree is never touched.
package mutants

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tac/tac/internal/patch"
)

const patchDir = "mutants/patches"

// Builder builds the programs of a source tree under mutants, each once. It is safe for concurrent use.
type Builder struct {
	root, dir string

	mu     sync.Mutex
	builds map[string]func() (string, error)
}

// NewBuilder returns a builder for the source tree at root.
func NewBuilder(root string) (*Builder, error) {
	root, err := filepath.Abs(root)
	if err == nil {
		root, err = filepath.EvalSymlinks(root) // an overlay under another spelling of the path is ignored
	}
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "tac-mutants-")
	return &Builder{root: root, dir: dir, builds: map[string]func() (string, error){}}, err
}

// Close removes the programs.
func (b *Builder) Close() error { return os.RemoveAll(b.dir) }

// readPatch takes the name of one of the tree's patches, or the path of any file that ends in .patch.
func readPatch(root, mutant string) (*patch.Patch, error) {
	if !strings.HasSuffix(mutant, ".patch") {
		mutant = filepath.Join(root, patchDir, mutant+".patch")
	}
	text, err := os.ReadFile(mutant)
	if err != nil {
		return nil, err
	}
	p, err := patch.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", mutant, err)
	}
	return p, nil
}

// Build returns the path of a main package, such as "./proptest/probe", built under a mutant.
// The mutant "" is the clean code. Any flags are for `go build`.
func (b *Builder) Build(ctx context.Context, mutant, pkg string, flags ...string) (string, error) {
	key := fmt.Sprintf("%q %q %q", mutant, pkg, flags)
	b.mu.Lock()
	build, started := b.builds[key]
	if !started {
		build = sync.OnceValues(func() (string, error) { return b.build(ctx, mutant, pkg, flags) })
		b.builds[key] = build
	}
	b.mu.Unlock()
	return build()
}

func (b *Builder) build(ctx context.Context, mutant, pkg string, flags []string) (string, error) {
	dir, err := os.MkdirTemp(b.dir, "")
	if err != nil {
		return "", err
	}
	program := filepath.Join(dir, filepath.Base(pkg))
	args := []string{"build", "-trimpath", "-buildvcs=false", "-cover=false", "-ldflags=-s -w", "-o", program}
	if mutant != "" {
		overlay, err := b.overlay(mutant, dir)
		if err != nil {
			return "", err
		}
		args = append(args, "-overlay", overlay)
	}
	command := exec.CommandContext(ctx, "go", slices.Concat(args, flags, []string{pkg})...)
	command.Dir, command.Env = b.root, append(os.Environ(), "GOWORK=off")
	if out, err := command.CombinedOutput(); errors.Is(err, exec.ErrNotFound) {
		return "", fmt.Errorf("building needs the Go toolchain on PATH: %w", err)
	} else if err != nil {
		return "", fmt.Errorf("it does not build: %w: %s", err, strings.TrimSpace(string(out)))
	}
	return program, nil
}

// overlay writes the patched files into dir, and returns the path of the map to them.
func (b *Builder) overlay(mutant, dir string) (string, error) {
	p, err := readPatch(b.root, mutant)
	if err != nil {
		return "", err
	}
	files, err := p.Apply(os.DirFS(b.root))
	if err != nil {
		return "", fmt.Errorf("the patch does not apply: %w", err)
	}
	replace := map[string]string{}
	for path, content := range files {
		patched := filepath.Join(dir, strconv.Itoa(len(replace)))
		if err := os.WriteFile(patched, content, 0o600); err != nil {
			return "", err
		}
		replace[filepath.Join(b.root, path)] = patched
	}
	text, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "overlay.json")
	return path, os.WriteFile(path, text, 0o600)
}
