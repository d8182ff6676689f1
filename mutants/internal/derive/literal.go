package derive

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"

	"github.com/tac/tac/internal/schemata"
)

// prose matches the strings that are messages or SQL, and not names or formats.
var prose = regexp.MustCompile(`\pL\s+\pL`)

// changeLiteral gives another value to a constant expression that has a literal in it.
func (w *walker) changeLiteral(e ast.Expr, stack []ast.Node) {
	given := w.TypesInfo.Types[e]
	if given.Value == nil || !hasLiteral(e) || w.mustBeConstant(e, stack) || isZero(given) && w.isBesideError(stack) {
		return
	}
	basic, isBasic := types.Default(given.Type).Underlying().(*types.Basic)
	var other string
	switch {
	case !isBasic:
		return
	case basic.Info()&types.IsBoolean != 0:
		other = strconv.FormatBool(!constant.BoolVal(given.Value))
	case basic.Info()&types.IsString != 0 && !prose.MatchString(constant.StringVal(given.Value)):
		other = strconv.Quote(constant.StringVal(given.Value) + "~")
	case basic.Info()&types.IsInteger != 0:
		other = w.otherInteger(e, constant.ToInt(given.Value), basic).ExactString()
	default:
		return
	}
	id := w.change(Literal, e, other)
	w.wrap(e, fmt.Sprintf("_m.Swap[%s](%d, ", w.typeName(given.Type), id), ", "+other+")")
}

// otherInteger adds 1 to a number. It doubles a quantity such as 10*time.Second, where 1 more would mean nothing.
// If the type has no room for the result, it subtracts 1.
func (w *walker) otherInteger(e ast.Expr, value constant.Value, t *types.Basic) constant.Value {
	one := constant.MakeInt64(1)
	other := constant.BinaryOp(value, token.ADD, one)
	if product, ok := ast.Unparen(e).(*ast.BinaryExpr); ok && (product.Op == token.MUL || product.Op == token.SHL) {
		other = constant.BinaryOp(value, token.ADD, value)
	}
	bits := 8 * int(w.TypesSizes.Sizeof(t))
	if t.Info()&types.IsUnsigned == 0 {
		bits--
	}
	if constant.BitLen(other) > bits && constant.Sign(value) > 0 {
		return constant.BinaryOp(value, token.SUB, one)
	}
	return other
}

func hasLiteral(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		name, _ := n.(*ast.Ident)
		if _, is := n.(*ast.BasicLit); is || name != nil && (name.Name == "true" || name.Name == "false") {
			return true
		}
	}
	return false
}

// mustBeConstant reports whether e is in the declaration of a constant, or is an index in a literal list.
func (w *walker) mustBeConstant(e ast.Expr, stack []ast.Node) bool {
	if pair, ok := stack[len(stack)-1].(*ast.KeyValueExpr); ok && pair.Key == e {
		_, isMap := w.TypesInfo.TypeOf(stack[len(stack)-2].(ast.Expr)).Underlying().(*types.Map)
		return !isMap
	}
	return slices.ContainsFunc(stack, func(n ast.Node) bool {
		declaration, ok := n.(*ast.GenDecl)
		return ok && declaration.Tok == token.CONST
	})
}

// isBesideError reports whether the innermost node of stack returns an error that cannot be nil. By Go's convention,
// nobody reads the zero values beside such an error.
func (w *walker) isBesideError(stack []ast.Node) bool {
	returned, ok := stack[len(stack)-1].(*ast.ReturnStmt)
	if !ok {
		return false
	}
	last := returned.Results[len(returned.Results)-1]
	if w.TypesInfo.TypeOf(last) != types.Universe.Lookup("error").Type() {
		return false
	}
	if call, ok := last.(*ast.CallExpr); ok {
		return slices.Contains(wording, w.callee(call))
	}
	check, ok := stack[max(len(stack)-3, 0)].(*ast.IfStmt)
	return ok && check.Body.List[0] == returned && w.source(check.Cond) == w.source(last)+" != nil"
}

// changeArithmetic replaces an operator on integers, and exchanges += and -=.
func (w *walker) changeArithmetic(e ast.Expr, parent ast.Node) {
	given := w.TypesInfo.Types[e]
	if !given.IsValue() {
		return
	}
	if basic, ok := given.Type.Underlying().(*types.Basic); !ok || basic.Info()&types.IsInteger == 0 {
		return
	}
	if step, ok := parent.(*ast.AssignStmt); ok && step.Rhs[0] == e && (step.Tok == token.ADD_ASSIGN || step.Tok == token.SUB_ASSIGN) {
		id := w.change(Arithmetic, e, "-("+w.source(e)+")")
		w.wrap(e, fmt.Sprintf("_m.Step[%s](%d, ", w.typeName(given.Type), id), ")")
	}
	binary, ok := e.(*ast.BinaryExpr)
	if !ok || given.Value != nil || len(binary.Op.String()) > 1 {
		return
	}
	operator := binary.Op.String()[0]
	id := w.change(Arithmetic, e, fmt.Sprintf("%s %c %s", w.source(binary.X), schemata.Replaced[operator], w.source(binary.Y)))
	w.wrap(e, fmt.Sprintf("_m.Calculate[%s](%d, ", w.typeName(given.Type), id), ")")
	w.replace(binary.OpPos, 1, fmt.Sprintf(", %q,", operator))
}
