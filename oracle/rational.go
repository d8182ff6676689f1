package oracle

import "math/big"

// Each of these returns a new number. No number is changed once made, so numbers can be shared freely.

func whole(n int) *big.Rat       { return big.NewRat(int64(n), 1) }
func add(a, b *big.Rat) *big.Rat { return new(big.Rat).Add(a, b) }
func sub(a, b *big.Rat) *big.Rat { return new(big.Rat).Sub(a, b) }
func mul(a, b *big.Rat) *big.Rat { return new(big.Rat).Mul(a, b) }
func quo(a, b *big.Rat) *big.Rat { return new(big.Rat).Quo(a, b) }

// roundUp is the least integer not below a, for a ≥ 0.
func roundUp(a *big.Rat) int {
	floor := int(new(big.Int).Quo(a.Num(), a.Denom()).Int64())
	if a.IsInt() {
		return floor
	}
	return floor + 1
}
