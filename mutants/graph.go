package mutants

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/tac/tac/mutants/internal/derive"
)

// graph knows the programs that a campaign runs: the probe, and the tests of each package of the product.
// Its paths are relative to the root, with slashes.
type graph struct {
	// files lists the tree's files that go into each program, by the program's name for [Builder.compile].
	files map[string][]string
	// tests names each test that can be run alone, as FOLDER/TestName or FOLDER/TestName/SCRIPT.
	tests []string
	// marked holds the tests and properties that check wording, rewritten by [derive.MarkWording].
	marked map[string][]byte
	// postgres holds the files that import [postgresLog].
	postgres map[string]bool
}

func (b *Builder) graph(ctx context.Context) (*graph, error) {
	return b.graphs.get("", func() (*graph, error) {
		loaded, err := packages.Load(&packages.Config{
			Context: ctx, Dir: b.root, Env: b.goEnvironment(), Tests: true,
			Mode: packages.NeedName | packages.NeedFiles | packages.NeedEmbedFiles | packages.NeedImports | packages.NeedDeps,
		}, append(b.productPatterns(), Probe)...)
		if err != nil {
			return nil, fmt.Errorf("reading the code needs the Go toolchain on PATH: %w", err)
		}
		g := &graph{files: map[string][]string{}, marked: map[string][]byte{}, postgres: map[string]bool{}}
		for _, p := range loaded {
			dir, _ := b.relative(p.Dir)
			switch isTest := strings.HasSuffix(p.ID, testSuffix); {
			case isTest && within(dir, product...):
				g.files["./"+dir+testSuffix] = b.filesOf(p)
			case "./"+dir == Probe && p.ID == p.PkgPath && !isTest:
				g.files[Probe] = b.filesOf(p)
			}
		}
		all := slices.Concat(slices.Collect(maps.Values(g.files))...)
		slices.Sort(all)
		for _, file := range slices.Compact(all) {
			if err := g.read(b.root, file); err != nil {
				return nil, err
			}
		}
		return g, nil
	})
}

// relative returns a path as the graph has it, and whether it is in the tree.
func (b *Builder) relative(absolute string) (string, bool) {
	relative, inside := strings.CutPrefix(absolute, b.root+string(filepath.Separator))
	return filepath.ToSlash(relative), inside
}

func (b *Builder) filesOf(program *packages.Package) (files []string) {
	for p := range packages.Postorder([]*packages.Package{program}) {
		for _, file := range slices.Concat(p.GoFiles, p.OtherFiles, p.EmbedFiles) {
			// The main function of a test program is generated, in a cache that may be inside the tree.
			if relative, inside := b.relative(file); inside && !strings.HasSuffix(p.ID, testSuffix) {
				files = append(files, relative)
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// read adds what one file says to the graph.
func (g *graph) read(root, file string) error {
	if path.Ext(file) != ".go" {
		return nil
	}
	text, err := os.ReadFile(filepath.Join(root, file))
	if err != nil {
		return err
	}
	dir, isTest := path.Dir(file), strings.HasSuffix(file, "_test.go")
	g.postgres[file] = strings.Contains(string(text), "/"+postgresLog+`"`)
	if isTest && within(dir, product...) {
		tests, err := testsIn(os.DirFS(root), file, text)
		if err != nil {
			return err
		}
		g.tests = append(g.tests, tests...)
	}
	if isTest || within(dir, "proptest") && "./"+dir != Probe {
		marked, err := derive.MarkWording(file, text)
		if marked != nil {
			g.marked[file] = marked
		}
		return err
	}
	return nil
}

// links reports whether a program is built from a package that has one of the files.
func (g *graph) links(program string, files []string) bool {
	return slices.ContainsFunc(g.files[program], func(own string) bool {
		return slices.ContainsFunc(files, func(file string) bool { return path.Dir(file) == path.Dir(own) })
	})
}
