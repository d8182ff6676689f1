package derive

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// force makes an operand of a condition true, and false.
func (w *walker) force(e ast.Expr, stack []ast.Node) {
	if !isOperand(e, stack) {
		return
	}
	id := w.change(Condition, e, "true")
	w.change(Condition, e, "false")
	w.wrap(e, fmt.Sprintf("_m.Cond(%d, ", id), ")")
}

// isOperand reports whether e is a comparison, or is tested as a whole or under && or ||.
func isOperand(e ast.Expr, stack []ast.Node) bool {
	if isLogical(ast.Unparen(e)) || e != ast.Unparen(e) {
		return false
	}
	if binary, ok := e.(*ast.BinaryExpr); ok && binary.Op.Precedence() == token.EQL.Precedence() {
		return true
	}
	at := len(stack) - 1
	for ; ; at-- {
		parenthesized, ok := stack[at].(*ast.ParenExpr)
		if !ok {
			break
		}
		e = parenthesized
	}
	switch parent := stack[at].(type) {
	case *ast.IfStmt:
		return parent.Cond == e
	case *ast.ForStmt:
		return parent.Cond == e
	case *ast.CaseClause:
		choice, ok := stack[at-2].(*ast.SwitchStmt)
		return ok && choice.Tag == nil
	case ast.Expr:
		return isLogical(parent)
	}
	return false
}

func isLogical(e ast.Expr) bool {
	binary, ok := e.(*ast.BinaryExpr)
	return ok && (binary.Op == token.LAND || binary.Op == token.LOR)
}

// boundaries gives each comparison its function in package schemata, and what its mutant compares with.
var boundaries = map[token.Token]struct{ function, moved string }{
	token.LSS: {"Less", "<="}, token.LEQ: {"AtMost", "<"}, token.GTR: {"Greater", ">="}, token.GEQ: {"AtLeast", ">"},
}

func (w *walker) moveBoundary(e ast.Expr) {
	binary, ok := e.(*ast.BinaryExpr)
	if !ok {
		return
	}
	if b, ordered := boundaries[binary.Op]; ordered {
		id := w.change(Boundary, e, w.source(binary.X)+" "+b.moved+" "+w.source(binary.Y))
		w.wrap(e, fmt.Sprintf("_m.%s(%d, ", b.function, id), ")")
		w.replace(binary.OpPos, len(binary.Op.String()), ",")
	}
}

// leaveOrReplace drops a statement, puts in its place what was written for it, and makes a deferred Close at once.
func (w *walker) leaveOrReplace(s ast.Stmt, parent ast.Node) {
	before, after := "", ""
	switch parent.(type) {
	case *ast.BlockStmt, *ast.CaseClause, *ast.CommClause:
		w.replaceStatementAsWritten(s)
	case *ast.TypeSwitchStmt:
		return
	default: // The head of an if, a for or a switch takes only a simple statement.
		before, after = "func() { ", " }()"
	}
	if w.canDrop(s) {
		id := w.add(Statement, s, w.name(w.source(s), "dropped"), "")
		w.wrap(s, fmt.Sprintf("%sif !_m.On(%d) { ", before, id), " }"+after)
	}
	if deferred, ok := s.(*ast.DeferStmt); ok && strings.HasSuffix(w.callee(deferred.Call), ").Close") {
		call := w.source(deferred.Call)
		id := w.add(Statement, s, w.name(w.source(s), "at once"), call)
		w.wrap(s, fmt.Sprintf("if _m.On(%d) { %s } else { ", id, call), " }")
	}
}

// canDrop leaves out declarations, without which the code would not compile, and jumps, whose
// conditions are forced instead.
func (w *walker) canDrop(s ast.Stmt) bool {
	switch s := s.(type) {
	case *ast.AssignStmt:
		return s.Tok != token.DEFINE
	case *ast.ExprStmt:
		call, ok := s.X.(*ast.CallExpr)
		return !ok || w.callee(call) != "panic"
	case *ast.IncDecStmt, *ast.SendStmt, *ast.GoStmt, *ast.DeferStmt:
		return true
	}
	return false
}

// leaveOut gives a field of a struct literal its zero value.
func (w *walker) leaveOut(value ast.Expr, stack []ast.Node) {
	field := w.fieldGiven(value, stack)
	given := w.TypesInfo.Types[value]
	if field == nil || isZero(given) {
		return
	}
	// A constant or a shift takes its type from where it stands.
	explicit := ""
	if _, computed := value.(*ast.BinaryExpr); computed || given.Value != nil || !types.Identical(given.Type, field.Type()) {
		explicit = "[" + w.typeName(field.Type()) + "]"
	}
	id := w.add(Field, value, w.name(field.Name()+": "+w.source(value), "left out"), "/* left out */")
	w.wrap(value, fmt.Sprintf("_m.Field%s(%d, ", explicit, id), ")")
}

// fieldGiven returns the field of a struct literal that value is for, or nil.
func (w *walker) fieldGiven(value ast.Expr, stack []ast.Node) *types.Var {
	switch parent := stack[len(stack)-1].(type) {
	case *ast.KeyValueExpr:
		key, _ := parent.Key.(*ast.Ident)
		if field, ok := w.TypesInfo.Uses[key].(*types.Var); ok && field.IsField() && parent.Value == value {
			return field
		}
	case *ast.CompositeLit:
		fields, isStruct := w.TypesInfo.TypeOf(parent).Underlying().(*types.Struct)
		_, keyed := value.(*ast.KeyValueExpr)
		if at := slices.Index(parent.Elts, value); isStruct && !keyed && at >= 0 {
			return fields.Field(at)
		}
	}
	return nil
}

func isZero(given types.TypeAndValue) bool {
	return given.IsNil() || given.Value != nil && slices.Contains([]string{"0", `""`, "false"}, given.Value.ExactString())
}

// loop counts a loop's turns, and ends it after the first. A loop with a label or without a condition cannot be
// given a block around it or a way out.
func (w *walker) loop(s ast.Stmt, parent ast.Node) {
	var body *ast.BlockStmt
	_, fixed := parent.(*ast.LabeledStmt)
	switch loop := s.(type) {
	case *ast.ForStmt:
		body, fixed = loop.Body, fixed || loop.Cond == nil
	case *ast.RangeStmt:
		body = loop.Body
	default:
		return
	}
	w.replace(body.Lbrace+1, 0, "_m.Turn();")
	if fixed {
		return
	}
	head := string(w.text[w.offset(s.Pos()):w.offset(body.Lbrace)])
	id := w.add(Loop, s, w.name(head, "one turn"), w.source(s)+" /* only its first turn */")
	w.wrap(s, fmt.Sprintf("{ var _turned%d bool; ", id), " }")
	w.replace(body.Lbrace+1, 0, fmt.Sprintf("if _turned%[1]d && _m.On(%[1]d) { break }; _turned%[1]d = true;", id))
}
