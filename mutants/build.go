// Package mutants shows that the properties and the tests notice a fault anywhere in the code that decides or stores.
//
// A generated mutant is one small change, derived from the syntax. A named mutant takes one mechanism of
// spec/mechanisms.yaml out. One build holds both kinds, and a process chooses among them at run time. A
// patch gets a build of its own. All go through the compiler's overlay, so the tree is never touched.
package mutants

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/tac/tac/internal/patch"
	"github.com/tac/tac/internal/schemata"
	"github.com/tac/tac/mutants/internal/derive"
)

// Probe is the program that runs properties, their cases and attacks under a mutant.
const Probe = "./proptest/probe"

// Builder builds the programs of a source tree under mutants, each once. It is safe for concurrent use.
type Builder struct {
	root, dir string
	cacheFile string // empty if results are not kept

	programs     memo[*derive.Program]
	builds       memo[string]
	graphs       memo[*graph]
	caches       memo[*cache]
	descriptions memo[string]
}

// memo does the work for each key once.
type memo[T any] struct{ results sync.Map }

func (m *memo[T]) get(key string, work func() (T, error)) (T, error) {
	result, _ := m.results.LoadOrStore(key, sync.OnceValues(work))
	return result.(func() (T, error))()
}

// NewBuilder returns a builder for the source tree at root.
func NewBuilder(root string) (*Builder, error) {
	root, err := filepath.Abs(root)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "tac-mutants-")
	return &Builder{root: root, dir: dir, cacheFile: cacheFileOf(root)}, err
}

// Close removes the programs.
func (b *Builder) Close() error { return os.RemoveAll(b.dir) }

// goEnvironment sets PWD, because the go command takes its spelling of the folder from there, and
// silently ignores an overlay that spells the folder otherwise.
func (b *Builder) goEnvironment() []string {
	return append(os.Environ(), "GOWORK=off", "PWD="+b.root)
}

// derived returns the mutants of the tree, with the given files replaced.
func (b *Builder) derived(ctx context.Context, key string, files map[string][]byte) (*derive.Program, error) {
	return b.programs.get(key, func() (*derive.Program, error) {
		table, err := b.table()
		if err != nil {
			return nil, err
		}
		source := derive.Source{
			Root: b.root, Env: b.goEnvironment(), Overlay: map[string][]byte{},
			Patterns: b.productPatterns(), Mutated: isMutated,
		}
		for path, text := range files {
			source.Overlay[filepath.Join(b.root, path)] = text
		}
		for _, m := range table {
			source.Wanted = append(source.Wanted, changes(m)...)
		}
		return derive.Load(ctx, source)
	})
}

func readPatch(path string) (*patch.Patch, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	p, err := patch.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

func (b *Builder) patched(path string) (map[string][]byte, error) {
	p, err := readPatch(path)
	if err != nil {
		return nil, err
	}
	files, err := p.Apply(os.DirFS(b.root))
	if err != nil {
		return nil, fmt.Errorf("the patch does not apply: %w", err)
	}
	return files, nil
}

func isPatch(mutant string) bool { return strings.HasSuffix(mutant, ".patch") }

// Build returns the path of a main package, such as "./proptest/probe", built under a mutant: the id of
// a mechanism, the path of a .patch file, or "" for the clean code. Any flags are for `go build`.
func (b *Builder) Build(ctx context.Context, mutant, pkg string, flags ...string) (string, error) {
	return b.builds.get(fmt.Sprintf("%q %q %q", mutant, pkg, flags), func() (string, error) {
		if mutant == "" {
			return b.compile(ctx, nil, pkg, flags)
		}
		if !isPatch(mutant) {
			return b.starter(ctx, mutant, pkg, flags)
		}
		files, err := b.patched(mutant)
		if err != nil {
			return "", err
		}
		return b.compile(ctx, files, pkg, flags)
	})
}

// instrumented builds a package with every generated and named mutant in it.
func (b *Builder) instrumented(ctx context.Context, pkg string, flags ...string) (string, error) {
	return b.builds.get(fmt.Sprintf("all %q %q", pkg, flags), func() (string, error) {
		program, programErr := b.derived(ctx, "", nil)
		g, graphErr := b.graph(ctx)
		if err := cmp.Or(programErr, graphErr); err != nil {
			return "", err
		}
		files := maps.Clone(program.Rewritten)
		maps.Copy(files, g.marked)
		return b.compile(ctx, files, pkg, flags)
	})
}

// starter writes a script that runs the instrumented program with a mechanism's switches on.
func (b *Builder) starter(ctx context.Context, id, pkg string, flags []string) (string, error) {
	on, err := b.mutantsOf(ctx, id)
	if err != nil {
		return "", err
	}
	program, err := b.instrumented(ctx, pkg, flags...)
	if err != nil {
		return "", err
	}
	path := program + "." + hex.EncodeToString([]byte(id))
	board, err := setting{on: on}.board(path + schemata.BoardSuffix)
	if err != nil {
		return "", err
	}
	script := fmt.Sprintf("#!/bin/sh\nPATH=\"$PATH:$0%s\" exec \"${0%%.*}\" \"$@\"\n", schemata.BoardSuffix)
	// A script that a child of ours still holds open for writing cannot be run, so no fork may come between.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return path, errors.Join(board.Close(), os.WriteFile(path, []byte(script), 0o700))
}

// testSuffix after a package, as in "./impl/wire.test", names the program that runs its tests.
const testSuffix = ".test"

func (b *Builder) compile(ctx context.Context, files map[string][]byte, pkg string, flags []string) (string, error) {
	dir, err := os.MkdirTemp(b.dir, "")
	if err != nil {
		return "", err
	}
	overlay, err := b.overlay(files, dir)
	if err != nil {
		return "", err
	}
	program, verb := filepath.Join(dir, filepath.Base(pkg)), []string{"build"}
	if tested, isTest := strings.CutSuffix(pkg, testSuffix); isTest {
		pkg, verb = tested, []string{"test", "-c", "-vet=off"}
	}
	args := []string{"-trimpath", "-buildvcs=false", "-cover=false", "-ldflags=-s -w", "-overlay", overlay, "-o", program}
	command := grouped(ctx, "go", slices.Concat(verb, args, flags, []string{pkg})...)
	command.Dir, command.Env = b.root, b.goEnvironment()
	if out, err := command.CombinedOutput(); errors.Is(err, exec.ErrNotFound) {
		return "", fmt.Errorf("building needs the Go toolchain on PATH: %w", err)
	} else if err != nil {
		return "", fmt.Errorf("it does not build: %w: %s", err, strings.TrimSpace(string(out)))
	}
	return program, nil
}

// overlay writes the files into dir, and returns the path of the map to them.
func (b *Builder) overlay(files map[string][]byte, dir string) (string, error) {
	replace := map[string]string{}
	for path, content := range files {
		written := filepath.Join(dir, strconv.Itoa(len(replace)))
		if err := os.WriteFile(written, content, 0o600); err != nil {
			return "", err
		}
		replace[filepath.Join(b.root, path)] = written
	}
	text, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "overlay.json")
	return path, os.WriteFile(path, text, 0o600)
}

// grouped is a command that ends, with all its children, when ctx does.
func grouped(ctx context.Context, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, program, args...)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	return command
}

// Output builds a main package under a mutant, runs it and returns what it printed.
func (b *Builder) Output(ctx context.Context, mutant, pkg string, args ...string) ([]byte, error) {
	program, err := b.Build(ctx, mutant, pkg)
	if err != nil {
		return nil, err
	}
	out, err := grouped(ctx, program, args...).Output()
	if exited, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("%w: %.2000s", err, strings.TrimSpace(string(exited.Stderr)))
	}
	return out, err
}
