// Package derive finds the mutants of Go packages from their syntax and types, and rewrites the source
// so that one build holds them all. Package schemata chooses among them at run time.
package derive

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"go/ast"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// Operator is a way to make a mutant.
type Operator string

// The operators.
const (
	Literal    Operator = "literal"    // a number, a string or a truth value changed
	Arithmetic Operator = "arithmetic" // - for +, and the like
	Condition  Operator = "condition"  // an operand forced true or false
	Boundary   Operator = "boundary"   // < for <=, and the like
	Statement  Operator = "statement"  // a statement dropped, or a deferred Close made at once
	Loop       Operator = "loop"       // a loop ended after its first turn
	Field      Operator = "field"      // a field left out of a literal
	Neighbour  Operator = "neighbour"  // a value swapped for another of its type
	Failure    Operator = "failure"    // a call made to return an error
	Written    Operator = "written"    // a replacement that a person wrote
)

// Mutant is one small change to the source.
type Mutant struct {
	// Name is "FUNCTION: CODE => CHANGE". It holds no line number, so it outlasts edits elsewhere. Where
	// a function has the same mutant again, the code is followed by its number, such as "(2)".
	Name     string
	Operator Operator
	Package  string
	File     string // relative to the root, with slashes
	// The bytes from Start to End read as Replacement under the mutant.
	Start, End  int
	Replacement string
	Switch      int
}

// ID is a short stand-in for the name.
func (m Mutant) ID() string { return fmt.Sprintf("%.5x", sha256.Sum256([]byte(m.Name))) }

// Source says which code to mutate.
type Source struct {
	Root     string // with no symbolic link in it
	Env      []string
	Patterns []string
	// Mutated says, of a package's folder relative to Root, whether it gets mutants.
	Mutated func(dir string) bool
	// Overlay replaces files, by their absolute paths.
	Overlay map[string][]byte
	// Wanted names mutants. One that no operator makes is added as written, if its function has its code.
	Wanted []string
}

// Program is the mutants of a source.
type Program struct {
	Mutants   []Mutant
	Functions []Function
	// Original and Rewritten hold the files that were changed, by their relative paths.
	Original, Rewritten map[string][]byte
	// Outlines holds, for each of those files, a digest of all but the bodies of its functions.
	Outlines map[string]Digest
}

// perPackage is the range of switches that each package has. An edit in one package then leaves the
// rewritten source of the others as it was, and the compiler's cache keeps them.
const perPackage = 4096

// Load derives the mutants of all hand-written files of the packages.
func Load(ctx context.Context, source Source) (*Program, error) {
	loaded, err := packages.Load(&packages.Config{
		Context: ctx, Dir: source.Root, Env: source.Env, Overlay: source.Overlay, BuildFlags: []string{"-trimpath"},
		Mode: packages.NeedName | packages.NeedFiles | packages.NeedCompiledGoFiles | packages.NeedSyntax | packages.NeedTypes |
			packages.NeedTypesInfo | packages.NeedTypesSizes | packages.NeedImports,
	}, source.Patterns...)
	if err != nil {
		return nil, fmt.Errorf("reading the code needs the Go toolchain on PATH: %w", err)
	}
	loaded = slices.DeleteFunc(loaded, func(p *packages.Package) bool { return len(p.Errors) == 0 && !source.Mutated(source.dir(p)) })
	slices.SortFunc(loaded, func(a, b *packages.Package) int { return strings.Compare(a.PkgPath, b.PkgPath) })
	if len(loaded) == 0 || len(loaded)*perPackage > FirstCheck {
		return nil, fmt.Errorf("there are %d packages to mutate, outside 1 to %d", len(loaded), FirstCheck/perPackage)
	}
	for _, p := range loaded {
		if len(p.Errors) > 0 {
			return nil, fmt.Errorf("the code does not compile: %w", p.Errors[0])
		}
	}
	// Only a first walk can tell which of the wanted mutants the operators do not make.
	program, err := walk(source, loaded, nil)
	if err != nil {
		return nil, err
	}
	written := slices.DeleteFunc(slices.Clone(source.Wanted), func(name string) bool {
		return slices.ContainsFunc(program.Mutants, func(m Mutant) bool { return m.Name == name })
	})
	slices.Sort(written)
	return walk(source, loaded, slices.Compact(written))
}

func walk(source Source, loaded []*packages.Package, written []string) (*Program, error) {
	program := &Program{Original: map[string][]byte{}, Rewritten: map[string][]byte{}, Outlines: map[string]Digest{}}
	for i, p := range loaded {
		w := &walker{Package: p, folder: filepath.Base(p.Dir), loaded: loaded, written: written, next: i * perPackage, named: map[string]int{}}
		for j, file := range p.Syntax {
			if ast.IsGenerated(file) {
				continue
			}
			path := p.CompiledGoFiles[j]
			relative, relativeErr := filepath.Rel(source.Root, path)
			text, readErr := source.read(path)
			if err := errors.Join(relativeErr, readErr); err != nil {
				return nil, err
			}
			relative = filepath.ToSlash(relative)
			if rewritten := w.file(relative, text, file); rewritten != nil {
				program.Original[relative], program.Rewritten[relative] = text, rewritten
				program.Outlines[relative] = w.outline(file)
			}
		}
		if w.next > (i+1)*perPackage {
			return nil, fmt.Errorf("%s has more than %d mutants: split it", p.PkgPath, perPackage)
		}
		program.Mutants, program.Functions = append(program.Mutants, w.mutants...), append(program.Functions, w.functions...)
	}
	return program, nil
}

func (s Source) dir(p *packages.Package) string {
	return strings.TrimPrefix(filepath.ToSlash(p.Dir), filepath.ToSlash(s.Root)+"/")
}

func (s Source) read(path string) ([]byte, error) {
	if text, replaced := s.Overlay[path]; replaced {
		return text, nil
	}
	return os.ReadFile(path)
}
