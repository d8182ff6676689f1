package symbolic

import (
	"fmt"
	"go/types"
	"math/big"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/tac/tac/harness/proof/internal/smt"
)

// call is one call from a theorem to the code.
type call struct {
	callee  *ssa.Function
	reached *smt.Term
	args    []value
	result  value
	heap    map[*variable]value // after it
}

// Call is a call to the code with definite arguments, as Go source for the code's own package.
type Call struct {
	Expression string `json:"expression"`
	// Results are what the translation says that the call returns.
	Results []string `json:"results"`
}

// Calls returns the theorem's calls to the code up to a statement, for the inputs of a model. It is not safe for concurrent use.
func (t *Theorem) Calls(m *smt.Model, until Statement) (all []Call) {
	seen := map[string]bool{}
	for _, c := range t.calls[:until.calls] {
		if !m.Holds(c.reached) {
			continue
		}
		t.x.heap = c.heap
		var args []string
		for i, parameter := range c.callee.Params {
			args = append(args, t.x.literal(m, c.args[i], parameter.Type()))
		}
		name := c.callee.Name()
		if c.callee.Signature.Recv() != nil {
			name, args = "("+args[0]+")."+name, args[1:]
		}
		made := Call{Expression: name + "(" + strings.Join(args, ", ") + ")"}
		results, values := c.callee.Signature.Results(), []value{c.result}
		if results.Len() != 1 {
			values = c.result.(*record).parts
		}
		for i, v := range values {
			made.Results = append(made.Results, t.x.literal(m, v, results.At(i).Type()))
		}
		if !seen[made.Expression] {
			seen[made.Expression], all = true, append(all, made)
		}
	}
	return all
}

// maxElements cuts a slice short whose length has overflowed.
const maxElements = 2000

// literal writes a value as Go does. It leaves out the fields that are zero.
func (x *executor) literal(m *smt.Model, v value, t types.Type) string {
	var elements []string
	switch v := v.(type) {
	case scalar:
		if is(t, types.IsBoolean) {
			return strconv.FormatBool(m.Holds(v.Term))
		}
		return m.Value(v.Term).String()
	case text:
		if m.Holds(v.den) {
			return strconv.Quote(new(big.Rat).SetFrac(m.Value(v.num), m.Value(v.den)).RatString())
		}
		if id := m.Value(v.id).Int64(); id >= 0 && id < int64(len(x.texts)) {
			return strconv.Quote(x.texts[id])
		}
		return fmt.Sprintf(`"text %d"`, m.Value(v.id))
	case *pointer:
		return "&" + x.literal(m, x.load(v), t.(*types.Pointer).Elem())
	case *record:
		_, isStruct := t.Underlying().(*types.Struct)
		of, names := parts(t)
		for i, part := range v.parts {
			if written := x.literal(m, part, of[i]); !isStruct {
				elements = append(elements, x.element(written, of[i]))
			} else if written != x.literal(m, x.zero(of[i]), of[i]) {
				elements = append(elements, names[i]+": "+written)
			}
		}
		for len(elements) > 0 && elements[len(elements)-1] == "0" {
			elements = elements[:len(elements)-1]
		}
	default:
		s, of := x.elements(v), t.Underlying().(*types.Slice).Elem()
		for i := range int(min(m.Value(s.length).Int64(), maxElements)) {
			elements = append(elements, x.element(x.literal(m, s.at(x.Int(i)), of), of))
		}
	}
	return x.typeName(t) + "{" + strings.Join(elements, ", ") + "}"
}

// element leaves out the type, which Go infers for an element.
func (x *executor) element(written string, t types.Type) string {
	return strings.TrimPrefix(written, x.typeName(t))
}

func (x *executor) typeName(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		if p == x.Package.Pkg {
			return ""
		}
		return p.Name()
	})
}
