// Package source decides which source tree tacverify verifies, and makes sure that it is the one
// tacverify was built from.
package source

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

const module = "github.com/tac/tac"

// manual is embedded for the tests that run its examples. No program is built from it, so it may differ.
var manual = []string{"README.md", "docs"}

// Tree is a folder whose source equals the embedded one.
type Tree struct {
	Root     string `json:"root"`
	Checkout bool   `json:"checkout"` // false for an unpacked copy
	Digest   string `json:"digest"`
}

func (t Tree) String() string {
	if t.Checkout {
		return fmt.Sprintf("the checkout at %s (source %.12s)", t.Root, t.Digest)
	}
	return fmt.Sprintf("the source embedded in this program (source %.12s)", t.Digest)
}

// Locate returns the checkout that holds dir, refusing one that differs from embedded. Outside a
// checkout it unpacks embedded into a temporary folder, which Release removes.
func Locate(embedded fs.FS, dir string) (Tree, error) {
	top, err := fs.Glob(embedded, "*")
	if err != nil {
		return Tree{}, err
	}
	top = slices.DeleteFunc(top, func(name string) bool { return slices.Contains(manual, name) })
	own, err := hashFiles(embedded, top)
	if err != nil {
		return Tree{}, err
	}
	tree := Tree{Digest: digest(own)}
	if tree.Root, tree.Checkout = findCheckout(dir); !tree.Checkout {
		if tree.Root, err = os.MkdirTemp("", "tac-source-"); err != nil {
			return Tree{}, err
		}
		return tree, os.CopyFS(tree.Root, embedded)
	}
	found, err := hashFiles(os.DirFS(tree.Root), top)
	if err != nil {
		return Tree{}, err
	}
	if path, differs := firstDifference(own, found); differs {
		return Tree{}, fmt.Errorf("the checkout at %s differs from the source of this tacverify (first in %s): "+
			"run `make verify` there, which builds one that matches", tree.Root, path)
	}
	return tree, nil
}

// Release removes an unpacked copy.
func (t Tree) Release() error {
	if t.Checkout || t.Root == "" {
		return nil
	}
	return os.RemoveAll(t.Root)
}

func findCheckout(dir string) (string, bool) {
	for {
		if mod, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil && modfile.ModulePath(mod) == module {
			return dir, true
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", false
		}
		dir = parent
	}
}

type hashes map[string][sha256.Size]byte

// hashFiles hashes the files under top that go:embed would take.
func hashFiles(tree fs.FS, top []string) (hashes, error) {
	files := hashes{}
	visit := func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".") || strings.HasPrefix(entry.Name(), "_")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if hidden || entry.IsDir() {
			return nil
		}
		content, err := fs.ReadFile(tree, path)
		files[path] = sha256.Sum256(content)
		return err
	}
	for _, name := range top {
		if err := fs.WalkDir(tree, name, visit); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return files, nil
}

func digest(files hashes) string {
	sum := sha256.New()
	for _, path := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(sum, "%x %s\n", files[path], path)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func firstDifference(a, b hashes) (string, bool) {
	both := maps.Clone(a)
	maps.Copy(both, b)
	for _, path := range slices.Sorted(maps.Keys(both)) {
		if a[path] != b[path] {
			return path, true
		}
	}
	return "", false
}
