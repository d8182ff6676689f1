package derive

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/packages"
)

// swap puts a value's neighbour in its place: the nearest field of the same struct, variable of the
// same function or constant of the same list, if it has the very same type.
func (w *walker) swap(e ast.Expr, parent ast.Node) {
	if !w.isRead(e, parent) {
		return
	}
	prefix, name := "", e
	if selector, ok := e.(*ast.SelectorExpr); ok && isPlain(selector.X) {
		prefix, name = w.source(selector.X)+".", selector.Sel
	}
	identifier, _ := name.(*ast.Ident)
	own := w.TypesInfo.Uses[identifier]
	if own == nil || types.IsInterface(own.Type()) {
		return
	}
	var nearest types.Object
	for _, other := range w.relatives(own, e) {
		fits := other != own && other.Name() != "_" && types.Identical(other.Type(), own.Type())
		visible := other.Exported() || other.Pkg() == w.Types
		if fits && visible && (nearest == nil || w.distance(own, other) < w.distance(own, nearest)) {
			nearest = other
		}
	}
	if nearest == nil {
		return
	}
	explicit := ""
	if given := w.TypesInfo.Types[e]; given.Value != nil {
		explicit = "[" + w.typeName(given.Type) + "]"
	}
	id := w.change(Neighbour, e, prefix+nearest.Name())
	w.wrap(e, fmt.Sprintf("_m.Swap%s(%d, ", explicit, id), ", "+prefix+nearest.Name()+")")
}

// isRead reports whether only the value of e is used where it stands.
func (w *walker) isRead(e ast.Expr, parent ast.Node) bool {
	switch parent := parent.(type) {
	case *ast.CallExpr:
		return parent.Fun != e
	case *ast.AssignStmt:
		return slices.Contains(parent.Rhs, e)
	case *ast.KeyValueExpr:
		return parent.Value == e
	case *ast.IndexExpr:
		return parent.Index == e
	case *ast.SliceExpr:
		return parent.X != e
	case *ast.BinaryExpr, *ast.ReturnStmt, *ast.CompositeLit:
		return true
	}
	return false
}

// isPlain reports whether evaluating e a second time has no effect.
func isPlain(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.SelectorExpr:
		return isPlain(e.X)
	case *ast.IndexExpr:
		return isPlain(e.X) && isPlain(e.Index)
	case *ast.Ident, *ast.BasicLit:
		return true
	}
	return false
}

const oneLine = 1000

// distance counts lines, then columns, so that it does not depend on the order in which files were read.
func (w *walker) distance(a, b types.Object) int {
	from, to := w.Fset.Position(a.Pos()), w.Fset.Position(b.Pos())
	lines, columns := to.Line-from.Line, to.Column-from.Column
	if lines != 0 {
		return oneLine * max(lines, -lines)
	}
	return max(columns, -columns)
}

// relatives returns what could stand where e names own. Other people's packages have none.
func (w *walker) relatives(own types.Object, e ast.Expr) []types.Object {
	if !slices.ContainsFunc(w.loaded, func(p *packages.Package) bool { return p.Types == own.Pkg() }) {
		return nil
	}
	switch own := own.(type) {
	case *types.Const:
		return w.constantsBeside(own)
	case *types.Var:
		if own.IsField() {
			return w.fieldsBeside(e.(*ast.SelectorExpr))
		}
		if own.Parent() != own.Pkg().Scope() {
			return w.variablesAt(e.Pos())
		}
	}
	return nil
}

// constantsBeside returns the constants with other values on the lines above and below, which belong
// to the same list.
func (w *walker) constantsBeside(own *types.Const) (constants []types.Object) {
	scope := own.Parent()
	if scope != own.Pkg().Scope() {
		return nil
	}
	for _, name := range scope.Names() {
		other, ok := scope.Lookup(name).(*types.Const)
		if !ok || other.Val().ExactString() == own.Val().ExactString() {
			continue
		}
		if w.Fset.File(other.Pos()) == w.Fset.File(own.Pos()) && w.distance(own, other) <= oneLine {
			constants = append(constants, other)
		}
	}
	return constants
}

// fieldsBeside returns the fields of the struct that declares the selected one, where the same
// selector would reach them.
func (w *walker) fieldsBeside(selector *ast.SelectorExpr) (fields []types.Object) {
	selection := w.TypesInfo.Selections[selector]
	path, holder := selection.Index(), structOf(selection.Recv())
	for _, embedded := range path[:len(path)-1] {
		holder = structOf(holder.Field(embedded).Type())
	}
	for field := range holder.Fields() {
		if reached, _, _ := types.LookupFieldOrMethod(selection.Recv(), true, w.Types, field.Name()); reached == field {
			fields = append(fields, field)
		}
	}
	return fields
}

func structOf(t types.Type) *types.Struct {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	return t.Underlying().(*types.Struct)
}

// variablesAt returns the local variables that are in scope at a position.
func (w *walker) variablesAt(at token.Pos) (variables []types.Object) {
	innermost := w.Types.Scope().Innermost(at)
	for scope := innermost; scope != w.Types.Scope(); scope = scope.Parent() {
		for _, name := range scope.Names() {
			variable, ok := scope.Lookup(name).(*types.Var)
			if _, reached := innermost.LookupParent(name, at); ok && reached == variable {
				variables = append(variables, variable)
			}
		}
	}
	return variables
}
