package derive

import (
	"fmt"
	"go/ast"
	"strings"
)

// writtenFor records each written mutant of a node, and calls wrap with its switch and its code.
func (w *walker) writtenFor(n ast.Node, wrap func(id int, code string)) {
	if len(w.written) == 0 {
		return
	}
	start := w.name(w.source(n), "")
	for _, name := range w.written {
		if code, ok := strings.CutPrefix(name, start); ok {
			// A replacement that edits a statement of SQL needs package strings, which its file may lack.
			if strings.Contains(code, "strings.") {
				w.imports["_strings"] = "strings"
			}
			wrap(w.add(Written, n, name, code), strings.ReplaceAll(code, "strings.", "_strings."))
		}
	}
}

func (w *walker) replaceAsWritten(e ast.Expr) {
	if !w.TypesInfo.Types[e].IsValue() {
		return
	}
	w.writtenFor(e, func(id int, code string) {
		var results []string
		for _, t := range resultsOf(w.TypesInfo.TypeOf(e)) {
			results = append(results, w.typeName(t))
		}
		w.wrap(e, fmt.Sprintf("func() (%s) { if _m.On(%d) { return %s }; return ", strings.Join(results, ", "), id, code), " }()")
	})
}

func (w *walker) replaceStatementAsWritten(s ast.Stmt) {
	if _, isExpression := s.(*ast.ExprStmt); isExpression && len(resultsOf(w.TypesInfo.TypeOf(s.(*ast.ExprStmt).X))) > 0 {
		return // It has the same text as its call, which is replaced instead.
	}
	w.writtenFor(s, func(id int, code string) {
		w.wrap(s, fmt.Sprintf("if _m.On(%d) { %s } else { ", id, code), " }")
	})
}
