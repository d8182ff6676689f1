package proof

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"

	"github.com/tac/tac/harness/proof/internal/symbolic"
)

const (
	codeDir = "impl/gate"
	specDir = "spec/gate"
)

// source is the gate's code and its specification.
type source struct {
	root    string
	path    string            // of the package
	files   map[string][]byte // by their paths from the root
	imports importer
}

type importer map[string]*types.Package

func (i importer) Import(path string) (*types.Package, error) {
	if i[path] == nil {
		return nil, fmt.Errorf("the gate does not import %s", path)
	}
	return i[path], nil
}

// goEnvironment sets PWD, because the go command ignores an overlay that spells the folder otherwise.
func goEnvironment(root string) []string { return append(os.Environ(), "GOWORK=off", "PWD="+root) }

// load reads the files that the go command builds the gate from.
func load(ctx context.Context, root string) (source, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return source{}, err
	}
	loaded, err := packages.Load(&packages.Config{
		Context: ctx, Dir: root, Env: goEnvironment(root), BuildFlags: []string{"-trimpath"},
		Mode: packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedTypes | packages.NeedSyntax,
	}, "./"+codeDir)
	if err != nil {
		return source{}, fmt.Errorf("reading the gate needs the Go toolchain on PATH: %w", err)
	}
	gate := loaded[0]
	if len(gate.Errors) > 0 {
		return source{}, fmt.Errorf("the gate does not compile: %w", gate.Errors[0])
	}
	if others := slices.Concat(gate.IgnoredFiles, gate.OtherFiles); len(others) > 0 {
		return source{}, fmt.Errorf("the gate must be the same Go code on every system, and it has %s", others[0])
	}
	s := source{root: root, path: gate.PkgPath, files: map[string][]byte{}, imports: importer{}}
	for _, imported := range gate.Types.Imports() {
		s.imports[imported.Path()] = imported
	}
	names, err := fs.Glob(os.DirFS(root), specDir+"/*.go")
	for _, file := range gate.GoFiles {
		names = append(names, codeDir+"/"+filepath.Base(file))
	}
	for _, name := range names {
		text, readErr := os.ReadFile(filepath.Join(root, name))
		s.files[name], err = text, errors.Join(err, readErr)
	}
	return s, err
}

// with returns the source with one file replaced.
func (s source) with(name string, text []byte) source {
	s.files = maps.Clone(s.files)
	s.files[name] = text
	return s
}

// checked is a type-checked source.
type checked struct {
	symbolic.Program
	syntax map[string]*ast.File
	info   *types.Info
}

// check builds the SSA form. It lets unused variables pass, which a mutant may leave, and functions without a body.
func (s source) check() (checked, error) {
	c := checked{Program: symbolic.Program{Printer: "(fraction).String"}, syntax: map[string]*ast.File{}, info: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{}, Instances: map[*ast.Ident]types.Instance{}, Scopes: map[ast.Node]*types.Scope{},
		Selections: map[*ast.SelectorExpr]*types.Selection{}, FileVersions: map[*ast.File]string{},
	}}
	positions := token.NewFileSet()
	var files []*ast.File
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		file, err := parser.ParseFile(positions, name, s.files[name], parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return c, err
		}
		if c.syntax[name], files = file, append(files, file); strings.HasPrefix(name, specDir) {
			c.Spec = append(c.Spec, name)
		}
	}
	var failure error
	config := types.Config{Importer: s.imports, Error: func(err error) {
		if typed, ok := errors.AsType[types.Error](err); !ok || !typed.Soft {
			failure = errors.Join(failure, err)
		}
	}}
	gate, _ := config.Check(s.path, positions, files, c.info)
	if failure != nil {
		return c, failure
	}
	program := ssa.NewProgram(positions, 0)
	for _, imported := range s.imports {
		program.CreatePackage(imported, nil, nil, true)
	}
	c.Package = program.CreatePackage(gate, files, c.info, false)
	c.Package.Build()
	return c, nil
}
