package policy

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// A way leads from args to what a rule reads, by keys. anyElement stands for an index, or a key that is not a constant.
type way = []string

const anyElement = "[]"

// waysIn lists what an expression reads of the variables in scope, each of which is given by its own way.
func waysIn(e ast.NavigableExpr, scope map[string]way) (all []way) {
	if found, leads := wayOf(e, scope); leads {
		all = append(all, found)
		if !slices.Contains(found, anyElement) {
			return all
		}
	}
	children := e.Children()
	if e.Kind() == ast.ComprehensionKind {
		// The first child is the loop's range, in which the loop's variable is not yet in scope.
		loop := e.AsComprehension()
		all, children = waysIn(children[0], scope), children[1:]
		over, leads := wayOf(loop.IterRange(), scope)
		scope = maps.Clone(scope)
		if delete(scope, loop.IterVar()); leads {
			scope[loop.IterVar()] = append(slices.Clone(over), anyElement)
		}
	}
	for _, child := range children {
		all = append(all, waysIn(child, scope)...)
	}
	return all
}

// wayOf returns the way that an expression stands for, and whether it leads from a variable in scope.
func wayOf(e ast.Expr, scope map[string]way) (way, bool) {
	switch e.Kind() {
	case ast.IdentKind:
		found, leads := scope[e.AsIdent()]
		return found, leads
	case ast.SelectKind:
		found, leads := wayOf(e.AsSelect().Operand(), scope)
		return append(slices.Clone(found), e.AsSelect().FieldName()), leads
	case ast.CallKind:
		switch operands := e.AsCall().Args(); e.AsCall().FunctionName() {
		case operators.Index, operators.OptIndex, operators.OptSelect:
			found, leads := wayOf(operands[0], scope)
			return append(slices.Clone(found), keyOf(operands[1])), leads
		case operators.In: // Only of args itself is it known that "in" asks for a key.
			found, leads := wayOf(operands[1], scope)
			return way{keyOf(operands[0])}, leads && len(found) == 0
		}
	}
	return nil, false
}

func keyOf(e ast.Expr) string {
	if name, constant := e.AsLiteral().(types.String); constant {
		return string(name)
	}
	return anyElement
}

func (r *Rule) appliesTo(tool string) bool {
	return len(r.Tools) == 0 || slices.Contains(r.Tools, tool)
}

// Mistyped says where an argument that a rule reads has another type than the tool's schema gives it, or returns nil.
// A server may convert such a value, and then act on what no rule has seen. A rule that computes a key reads all of args.
func (p *Policy) Mistyped(call Call, tool Tool) error {
	read := func(key string) bool {
		return slices.ContainsFunc(p.Rules, func(r Rule) bool {
			return r.appliesTo(call.Tool) && (r.readsPaths && namesPath(key) ||
				slices.ContainsFunc(r.reads, func(w way) bool { return len(w) == 0 || w[0] == key }))
		})
	}
	return tool.mistypedMembers(decode[map[string]json.RawMessage](call.Arguments), tool.parameters(), "args", read)
}

// Check compares the policy with a server's tools, and names each thing that it speaks of and they lack.
func (p *Policy) Check(tools []Tool) (problems []string) {
	for _, name := range slices.Sorted(maps.Keys(p.Tools)) { // These include the tools of every rule.
		switch {
		case slices.ContainsFunc(tools, func(t Tool) bool { return t.Name == name }):
		case slices.Contains(Readers(), name):
			tools = append(slices.Clip(tools), Tool{Name: name, Schema: []byte(`{"properties":{"uri":{},"name":{},"arguments":{}}}`)})
		case isMethod(name):
			tools = append(slices.Clip(tools), Tool{Name: name})
		default:
			problems = append(problems, fmt.Sprintf("the policy names the tool %q, which the server does not list", name))
		}
	}
	for _, r := range p.Rules {
		judged := slices.DeleteFunc(slices.Clone(tools), func(t Tool) bool { return !r.appliesTo(t.Name) })
		for _, w := range r.reads {
			if len(judged) > 0 && !slices.ContainsFunc(judged, func(t Tool) bool { return t.has(t.Schema, w) }) {
				path := strings.ReplaceAll("args."+strings.Join(w, "."), "."+anyElement, anyElement)
				problems = append(problems, fmt.Sprintf("the rule %q reads %s, which none of its tools takes", r.Name, path))
			}
		}
	}
	return slices.Compact(problems)
}
