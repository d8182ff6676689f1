package derive

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// walker derives the mutants of one package.
type walker struct {
	*packages.Package
	folder  string              // names the package, which for a command is not "main"
	loaded  []*packages.Package // those whose names a value may be swapped for
	written []string

	mutants   []Mutant
	functions []Function
	next      int            // the next free switch
	named     map[string]int // how often each name has been given

	rewriter
	path     string
	function string
}

func (w *walker) file(path string, text []byte, file *ast.File) []byte {
	w.path = path
	w.rewriter = rewriter{tokens: w.Fset.File(file.Pos()), text: text, imports: map[string]string{}}
	for _, declaration := range file.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			w.function = w.functionName(d)
			w.body(d.Body)
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				if variable, ok := spec.(*ast.ValueSpec); ok && d.Tok == token.VAR {
					w.function = w.folder + "." + variable.Names[0].Name
					ast.PreorderStack(variable, nil, w.visit)
				}
			}
		}
	}
	return w.result(file)
}

// body makes a function note that it was entered, and derives its mutants.
func (w *walker) body(body *ast.BlockStmt) {
	entered, first := w.next, len(w.mutants)
	w.next++
	w.replace(body.Lbrace+1, 0, fmt.Sprintf("_m.Note(%d);", entered))
	ast.PreorderStack(body, nil, w.visit)
	w.functions = append(w.functions, Function{Switch: entered, Digest: w.digestOf(body, w.mutants[first:])})
}

func (w *walker) functionName(d *ast.FuncDecl) string {
	if d.Recv == nil {
		return w.folder + "." + d.Name.Name
	}
	receiver, _, _ := strings.Cut(strings.TrimPrefix(w.source(d.Recv.List[0].Type), "*"), "[")
	return w.folder + "." + receiver + "." + d.Name.Name
}

// visit applies every operator to a node, the outermost wrap first.
func (w *walker) visit(n ast.Node, stack []ast.Node) bool {
	if len(stack) == 0 {
		return true
	}
	parent := stack[len(stack)-1]
	switch n := n.(type) {
	case ast.Stmt:
		if clause, ok := parent.(*ast.CommClause); ok && clause.Comm == n {
			return false
		}
		w.leaveOrReplace(n, parent)
		w.loop(n, parent)
	case ast.Expr:
		kind := w.TypesInfo.Types[n]
		if kind.IsType() {
			return false
		}
		w.leaveOut(n, stack)
		w.replaceAsWritten(n)
		if kind.Value == nil {
			w.force(n, stack)
			w.moveBoundary(n)
		}
		w.swap(n, parent)
		w.changeArithmetic(n, parent)
		w.changeLiteral(n, stack)
		call, isCall := n.(*ast.CallExpr)
		if isCall {
			w.fail(call, stack)
		}
		// Inside a constant nothing may become a call, and inside a message every change is wording.
		return kind.Value == nil && (!isCall || !slices.Contains(wording, w.callee(call)))
	}
	return true
}

// wording lists the functions whose arguments make up a message.
var wording = []string{"fmt.Errorf", "fmt.Sprintf", "errors.New"}

// brief is code on one line, and cut short if it is long.
func brief(code string) string {
	const most = 72
	if runes := []rune(strings.Join(strings.Fields(code), " ")); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return strings.Join(strings.Fields(code), " ")
}

// name returns the name of the next mutant that makes this change to this code.
func (w *walker) name(code, change string) string {
	start := w.function + ": " + brief(code)
	w.named[start+change]++
	if number := w.named[start+change]; number > 1 {
		start += fmt.Sprintf(" (%d)", number)
	}
	return start + " => " + change
}

// add records a mutant of a node, and returns its switch.
func (w *walker) add(operator Operator, n ast.Node, name, replacement string) int {
	w.mutants = append(w.mutants, Mutant{
		Name: name, Operator: operator, Package: w.folder, File: w.path,
		Start: w.offset(n.Pos()), End: w.offset(n.End()), Replacement: replacement, Switch: w.next,
	})
	w.next++
	return w.next - 1
}

// change is add for a mutant whose name shows its replacement.
func (w *walker) change(operator Operator, n ast.Node, replacement string) int {
	return w.add(operator, n, w.name(w.source(n), brief(replacement)), replacement)
}

func (w *walker) typeName(t types.Type) string { return w.alias(t, w.Types, w.next) }
