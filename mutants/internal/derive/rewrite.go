package derive

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
)

const schemataPath = "github.com/tac/tac/internal/schemata"

// rewriter collects the edits of one file. None adds a line, so a panic's line numbers stay true.
type rewriter struct {
	tokens  *token.File
	text    []byte
	edits   []edit
	imports map[string]string // paths, by the name that the edits use
	aliases []string
}

// edit inserts text at an offset, in place of some bytes. Edits at one offset go in the order of rank.
type edit struct {
	offset, removes, rank int
	text                  string
}

func (r *rewriter) offset(at token.Pos) int { return r.tokens.Offset(at) }

func (r *rewriter) source(n ast.Node) string {
	return string(r.text[r.offset(n.Pos()):r.offset(n.End())])
}

// wrap puts text around a node. Of two wraps of one node, the first is the outer.
func (r *rewriter) wrap(n ast.Node, before, after string) {
	rank := len(r.edits) + 1
	r.edits = append(r.edits, edit{r.offset(n.Pos()), 0, rank, before}, edit{r.offset(n.End()), 0, -rank, after})
}

func (r *rewriter) replace(at token.Pos, length int, text string) {
	r.edits = append(r.edits, edit{r.offset(at), length, len(r.edits) + 1, text})
}

// alias names a type at the top level of the file, where no local variable can hide it.
func (r *rewriter) alias(t types.Type, own *types.Package, number int) string {
	spelled := types.TypeString(types.Default(t), func(p *types.Package) string {
		if p == own {
			return ""
		}
		name := "_p" + p.Name()
		r.imports[name] = p.Path()
		return name
	})
	name := fmt.Sprintf("_t%d_%d", number, len(r.aliases))
	r.aliases = append(r.aliases, fmt.Sprintf("type %s = %s\n", name, spelled))
	return name
}

// result returns the file with its edits, or nil if it has none.
func (r *rewriter) result(file *ast.File) []byte {
	if len(r.edits) == 0 {
		return nil
	}
	r.imports["_m"] = schemataPath
	for _, name := range slices.Sorted(maps.Keys(r.imports)) {
		r.replace(file.Name.End(), 0, fmt.Sprintf("; import %s %q", name, r.imports[name]))
	}
	slices.SortFunc(r.edits, func(a, b edit) int { return cmp.Or(a.offset-b.offset, a.rank-b.rank) })
	var out []byte
	copied := 0
	for _, e := range r.edits {
		out = append(append(out, r.text[copied:e.offset]...), e.text...)
		copied = e.offset + e.removes
	}
	return slices.Concat(out, r.text[copied:], []byte(strings.Join(r.aliases, "")))
}
