package smt

import "math/big"

// Model gives every input a whole value, and so every term. It is not safe for concurrent use.
type Model struct {
	choose func(name string) *big.Int
	inputs map[string]*big.Int
	values map[*Term]*big.Int
}

// NewModel returns a model that asks choose, once, for each input and each element of an unknown sequence.
func NewModel(choose func(name string) *big.Int) *Model {
	return &Model{choose, map[string]*big.Int{}, map[*Term]*big.Int{}}
}

func (m *Model) key(input *Term) string {
	key := input.name
	for _, index := range input.args {
		key += " " + m.Value(index).String()
	}
	return key
}

// Holds reports whether a formula is true.
func (m *Model) Holds(formula *Term) bool { return m.Value(formula).Sign() != 0 }

// Value computes a term.
func (m *Model) Value(t *Term) *big.Int {
	value, known := m.values[t]
	switch {
	case known:
		return value
	case t.op == constant:
		return t.low
	case t.op != input:
		value = t.compute(m.Value)
	default:
		key := m.key(t)
		if m.inputs[key] == nil {
			m.inputs[key] = m.choose(t.name)
		}
		value = m.inputs[key]
	}
	m.values[t] = value
	return value
}

// compute applies a term's operator to the values of its arguments. A division by zero gives 0.
func (t *Term) compute(of func(*Term) *big.Int) *big.Int {
	truth := func(holds bool) *big.Int {
		if holds {
			return big.NewInt(1)
		}
		return new(big.Int)
	}
	result, x := new(big.Int), of(t.args[0])
	switch t.op {
	case "not":
		return truth(x.Sign() == 0)
	case "and":
		return truth(x.Sign() != 0 && of(t.args[1]).Sign() != 0)
	case "ite":
		return of(t.args[2-x.Sign()])
	case bits:
		for i, digit := range t.args {
			result.SetBit(result, i, of(digit).Bit(0))
		}
		return result
	}
	switch y := of(t.args[1]); {
	case t.op == "=":
		return truth(x.Cmp(y) == 0)
	case t.op == "<=":
		return truth(x.Cmp(y) <= 0)
	case t.op == "+":
		return result.Add(x, y)
	case t.op == "-":
		return result.Sub(x, y)
	case t.op == "*":
		return result.Mul(x, y)
	case y.Sign() == 0:
		return result
	case t.op == "div":
		return result.Div(x, y)
	default:
		return result.Mod(x, y)
	}
}
