package derive

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// callee names the function of a call, such as "fmt.Errorf" or "panic", or returns "".
func (w *walker) callee(call *ast.CallExpr) string {
	switch f := typeutil.Callee(w.TypesInfo, call).(type) {
	case *types.Func:
		return f.FullName()
	case *types.Builtin:
		return f.Name()
	}
	return ""
}

// builders only put errors together, and cannot fail themselves.
var builders = []string{"errors.New", "errors.Join", "errors.Unwrap", "fmt.Errorf", "cmp.Or"}

// fail makes a call return an error, if the code around it has to deal with that error.
func (w *walker) fail(call *ast.CallExpr, stack []ast.Node) {
	results := resultsOf(w.TypesInfo.TypeOf(call))
	canFail := len(results) > 0 && len(results) <= 4 && results[len(results)-1] == types.Universe.Lookup("error").Type()
	if !canFail || w.TypesInfo.Types[call.Fun].IsType() || w.builds(call) || w.reports(call) || w.isPassedOn(call, stack) {
		return
	}
	id := w.add(Failure, call, w.name(w.source(call), "fails"), w.source(call)+" /* fails */")
	w.wrap(call, fmt.Sprintf("_m.Of%d(", len(results)), fmt.Sprintf(").Fail%d(%d)", len(results), id))
}

// reports tells a call that only says how things stand, and so cannot fail by itself.
func (w *walker) reports(call *ast.CallExpr) bool { return w.callee(call) == "(context.Context).Err" }

func resultsOf(t types.Type) (results []types.Type) {
	tuple, several := t.(*types.Tuple)
	if !several {
		return []types.Type{t}
	}
	for result := range tuple.Variables() {
		results = append(results, result.Type())
	}
	return results
}

// isPassedOn reports whether a call's error needs no handling here: it is returned as it is, or added
// to another, or the call is deferred, or the code says with a blank that it has no use for it.
func (w *walker) isPassedOn(call *ast.CallExpr, stack []ast.Node) bool {
	for _, outer := range slices.Backward(stack) {
		switch outer := outer.(type) {
		case *ast.ReturnStmt:
			return true
		case *ast.AssignStmt:
			last, _ := outer.Lhs[len(outer.Lhs)-1].(*ast.Ident)
			return last != nil && last.Name == "_"
		case *ast.DeferStmt:
			return outer.Call == call
		case *ast.GoStmt:
			return outer.Call == call
		case *ast.CallExpr:
			if w.callee(outer) != "errors.Join" {
				continue
			}
			if _, toAnother := outer.Args[0].(*ast.Ident); toAnother {
				return true
			}
		case ast.Stmt:
			return false
		}
	}
	return false
}

// builds reports whether an expression only makes an error: a literal, a call of one of the builders,
// or a call of a function of ours that returns nothing else.
func (w *walker) builds(e ast.Expr) bool {
	call, isCall := e.(*ast.CallExpr)
	if !isCall {
		_, isLiteral := e.(*ast.UnaryExpr)
		return isLiteral
	}
	if slices.Contains(builders, w.callee(call)) {
		return true
	}
	body := w.bodyOf(typeutil.StaticCallee(w.TypesInfo, call))
	if body == nil {
		return false
	}
	for n := range ast.Preorder(body) {
		if returned, ok := n.(*ast.ReturnStmt); ok && !w.onlyBuilds(returned) {
			return false
		}
	}
	return true
}

func (w *walker) onlyBuilds(returned *ast.ReturnStmt) bool {
	if len(returned.Results) != 1 {
		return false
	}
	if call, isCall := returned.Results[0].(*ast.CallExpr); isCall {
		return slices.Contains(wording, w.callee(call))
	}
	return w.builds(returned.Results[0])
}

// bodyOf returns the body of a function of this package, or nil.
func (w *walker) bodyOf(f *types.Func) *ast.BlockStmt {
	for _, file := range w.Syntax {
		for _, declaration := range file.Decls {
			if d, ok := declaration.(*ast.FuncDecl); ok && f != nil && w.TypesInfo.Defs[d.Name] == f {
				return d.Body
			}
		}
	}
	return nil
}
