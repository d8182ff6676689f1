package spthy

import (
	"maps"
	"slices"
)

// Binding gives variables their values. A variable goes by its name without its sort mark.
type Binding map[string]*Term

// Term returns pattern with the bound variables replaced.
func (b Binding) Term(pattern *Term) *Term {
	return pattern.Map(func(t *Term) *Term {
		if value, ok := b[t.Name]; ok && t.isVariable() {
			return value
		}
		return t
	})
}

// Match binds more variables so that each pattern becomes its value. If there is no way to, it leaves b as it was.
func (b Binding) Match(patterns, values []*Term) bool {
	var solution Binding
	ok := b.Solve(patterns, values, func() bool {
		solution = maps.Clone(b)
		return true
	})
	maps.Copy(b, solution)
	return ok
}

// Solve reports whether accept is true for some way to match the patterns with the values. There can be several
// ways if a pattern has a union or a sum. The new variables are bound only while accept runs.
func (b Binding) Solve(patterns, values []*Term, accept func() bool) bool {
	m := matcher{Binding: b}
	ok := m.all(patterns, values) && b.solveSums(m.sums, accept)
	for _, name := range m.added {
		delete(b, name)
	}
	return ok
}

// matcher does the part of matching that leaves no choice, and puts unions and sums aside.
type matcher struct {
	Binding
	added []string
	sums  [][2]*Term
}

func (m *matcher) all(patterns, values []*Term) bool {
	if len(patterns) != len(values) {
		return false
	}
	for i, pattern := range patterns {
		if !m.one(pattern, values[i]) {
			return false
		}
	}
	return true
}

func (m *matcher) one(pattern, value *Term) bool {
	switch {
	case pattern.isSum():
		m.sums = append(m.sums, [2]*Term{pattern, value})
		return value.Is(pattern.Name)
	case !pattern.isVariable():
		return pattern.Kind == value.Kind && pattern.Name == value.Name && m.all(pattern.Args, value.Args)
	}
	if bound, ok := m.Binding[pattern.Name]; ok {
		return bound.Equal(value)
	}
	if !pattern.Admits(value) {
		return false
	}
	m.Binding[pattern.Name], m.added = value, append(m.added, pattern.Name)
	return true
}

func (b Binding) solveSums(sums [][2]*Term, accept func() bool) bool {
	if len(sums) == 0 {
		return accept()
	}
	pattern, value := sums[0][0], sums[0][1]
	return b.share(pattern.Name, pattern.Args, value.Args, func() bool { return b.solveSums(sums[1:], accept) })
}

// share deals the sorted operands of a value out to those of a pattern. A free variable takes one or more.
func (b Binding) share(operator string, patterns, operands []*Term, accept func() bool) bool {
	if len(patterns) == 0 || len(operands) == 0 {
		return len(patterns) == len(operands) && accept()
	}
	at := max(slices.IndexFunc(patterns, func(t *Term) bool { return !t.isVariable() || b[t.Name] != nil }), 0)
	pattern, others := patterns[at], slices.Delete(slices.Clone(patterns), at, at+1)
	give := func(part []*Term) bool {
		rest, ok := without(operands, part)
		return ok && len(part) > 0 && b.Solve([]*Term{pattern}, []*Term{Apply(operator, part...)}, func() bool {
			return b.share(operator, others, rest, accept)
		})
	}
	switch {
	case len(others) == 0:
		return give(operands)
	case pattern.isVariable() && b[pattern.Name] != nil:
		return give(b[pattern.Name].operands(operator))
	case pattern.Kind == Message || pattern.Kind == Natural:
		return somePart(operands, nil, give)
	}
	return slices.ContainsFunc(operands, func(operand *Term) bool { return give([]*Term{operand}) })
}

// somePart tests chosen together with each different part of a sorted multiset.
func somePart(operands, chosen []*Term, test func([]*Term) bool) bool {
	if len(operands) == 0 {
		return test(chosen)
	}
	copies := 1
	for copies < len(operands) && operands[copies].Equal(operands[0]) {
		copies++
	}
	for n := range copies + 1 {
		if somePart(operands[copies:], slices.Concat(chosen, operands[:n]), test) {
			return true
		}
	}
	return false
}

// without takes a part out of a multiset, and reports whether it was there.
func without(whole, part []*Term) ([]*Term, bool) {
	rest := slices.Clone(whole)
	for _, item := range part {
		at := slices.IndexFunc(rest, item.Equal)
		if at < 0 {
			return nil, false
		}
		rest = slices.Delete(rest, at, at+1)
	}
	return rest, true
}

// Admits reports whether value has the sort of the variable t. A natural number is a sum of ones: an unknown
// number would be neither less than, equal to nor greater than another.
func (t *Term) Admits(value *Term) bool {
	if t.Kind == Natural {
		return !slices.ContainsFunc(value.operands(Plus), func(operand *Term) bool { return !operand.Is(One) })
	}
	return t.Kind == Message || t.Kind == value.Kind || t.Kind == Public && value.Kind == Constant
}
