package symbolic

import (
	"go/token"
	"go/types"
	"math/big"
	"slices"

	"github.com/tac/tac/harness/proof/internal/smt"
)

// ratio is an exact number of the specification: num divided by scale and by each of the factors, which are all
// above 0. Keeping the factors apart lets them cancel, so that the solver compares polynomials of the least degree.
type ratio struct {
	num     *smt.Term
	scale   int
	factors []*smt.Term
}

func whole(num *smt.Term) *ratio { return &ratio{num: num, scale: 1} }

func (x *executor) isReal(t types.Type) bool { return t == x.real }

// without returns a less the factors that it shares with b.
func without(a, b []*smt.Term) []*smt.Term {
	a = slices.Clone(a)
	for _, factor := range b {
		if at := slices.Index(a, factor); at >= 0 {
			a = slices.Delete(a, at, at+1)
		}
	}
	return a
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// times multiplies two scales.
func times(a, b int) int {
	if a >= 1<<31 || b >= 1<<31 {
		panic(unknown("a constant denominator of more than 31 bits"))
	}
	return a * b
}

// commonTerms returns the numerators of a and b over their common denominator, and that denominator with no numerator.
func (x *executor) commonTerms(a, b *ratio) (left, right *smt.Term, common ratio) {
	onlyA, onlyB := without(a.factors, b.factors), without(b.factors, a.factors)
	common = ratio{scale: times(a.scale/gcd(a.scale, b.scale), b.scale), factors: slices.Concat(a.factors, onlyB)}
	return x.Mul(x.Mul(a.num, x.Int(common.scale/a.scale)), onlyB...), x.Mul(x.Mul(b.num, x.Int(common.scale/b.scale)), onlyA...), common
}

// chooseRatio shares a factor only if both have it, since a factor is known to be above 0 only on its own branch.
func (x *executor) chooseRatio(condition *smt.Term, a, b *ratio) *ratio {
	left, right, chosen := x.commonTerms(&ratio{num: a.num, scale: a.scale}, &ratio{num: b.num, scale: b.scale})
	chosen.num, chosen.factors = x.If(condition, left, right), a.factors
	if !slices.Equal(a.factors, b.factors) {
		chosen.factors = []*smt.Term{x.If(condition, x.Mul(x.Int(1), a.factors...), x.Mul(x.Int(1), b.factors...))}
	}
	return &chosen
}

func (x *executor) realOperation(op token.Token, a, b *ratio) value {
	switch op {
	case token.MUL:
		return &ratio{x.Mul(a.num, b.num), times(a.scale, b.scale), slices.Concat(a.factors, b.factors)}
	case token.QUO:
		return x.quotient(a, b)
	}
	left, right, result := x.commonTerms(a, b)
	switch op {
	case token.ADD:
		result.num = x.Add(left, right)
	case token.SUB:
		result.num = x.Sub(left, right)
	default:
		return x.compare(op, left, right)
	}
	return &result
}

func (x *executor) quotient(a, b *ratio) *ratio {
	x.require("the specification divides by a number that is not above 0", x.Less(x.Int(0), b.num))
	shared := gcd(a.scale, b.scale)
	q := ratio{x.Mul(x.Mul(a.num, x.Int(b.scale/shared)), without(b.factors, a.factors)...), a.scale / shared, without(a.factors, b.factors)}
	by := func(divisor int) *ratio { return &ratio{q.num, times(q.scale, divisor), q.factors} }
	if n := b.num.Constant(); n != nil && n.Sign() > 0 && n.BitLen() < 32 {
		return by(int(n.Int64()))
	}
	if _, high := b.num.Range(); high == nil || high.Cmp(big.NewInt(smallDivisors)) > 0 {
		return &ratio{q.num, q.scale, append(q.factors, b.num)}
	}
	cases := by(1)
	for divisor := 2; divisor <= smallDivisors; divisor++ {
		cases = x.chooseRatio(x.Equal(b.num, x.Int(divisor)), by(divisor), cases)
	}
	return cases
}

// equalRatios also says what follows anyway: that fractions with equal terms are equal. The solver needs no products to see that.
func (x *executor) equalRatios(a, b *ratio) *smt.Term {
	left, right, common := x.commonTerms(a, b)
	if len(common.factors) == 0 {
		return x.Equal(left, right)
	}
	return x.Or(x.And(x.Equal(a.num, b.num), x.Equal(x.denominator(a), x.denominator(b))), x.Equal(left, right))
}

func (x *executor) denominator(a *ratio) *smt.Term { return x.Mul(x.Int(a.scale), a.factors...) }

// roundUp returns the one whole number c with c − 1 < a ≤ c.
func (x *executor) roundUp(a *ratio) *ratio {
	den := x.denominator(a)
	c := x.Input("roundUp", smt.Int, nil, nil, a.num, den)
	x.assume(x.And(x.Less(x.Mul(x.Sub(c, x.Int(1)), den), a.num), x.AtMost(a.num, x.Mul(c, den))))
	return whole(c)
}
