//go:build ignore

// This file states the paper's Equations 3 to 6 and the rest of section G of protocol.md. It is normative, and it is
// never compiled: `tacverify prove gate` reads it as a part of package gate.

package gate

// real is an exact number. The prover never rounds one, although Go's type checker takes it for a float.
type real float64

// roundUp is ⌈x⌉. The prover knows it by its name.
func roundUp(x real) real

// thresholds are the prior weight W, and β and ν for the levels 0 to 3.
type thresholds struct {
	W    real
	β, ν [4]real
}

// legalβ and legalν are clause G5.
func legalβ(β [4]real) bool {
	return 0 == β[0] && β[0] <= β[1] && β[1] <= β[2] && β[2] <= β[3] && β[3] < 1
}

func legalν(ν [4]real) bool {
	return 1 == ν[0] && ν[0] >= ν[1] && ν[1] >= ν[2] && ν[2] >= ν[3] && ν[3] > 0
}

// equation3 is the opinion: belief, disbelief and uncertainty.
func equation3(r, s, W real) (b, d, u real) {
	return r / (r + s + W), s / (r + s + W), W / (r + s + W)
}

// equation4 is the ceiling: the largest level l with b ≥ β[l] and u ≤ ν[l].
func equation4(r, s real, t thresholds) int {
	b, _, u := equation3(r, s, t.W)
	for l := 3; l >= 0; l-- {
		if b >= t.β[l] && u <= t.ν[l] {
			return l
		}
	}
	return -1 // The theorems show that some level always qualifies.
}

// equation5 is what a role's r and s gain in a visit of N roles with k violators, under each rule of clause G4.
// x is 1 if the role is one of the violators, and otherwise 0.
func equation5(rule string, x, k, N real) (r, s real) {
	switch {
	case rule == "static":
		return 0, 0
	case k == 0:
		return 1 - x, 0
	case rule == "outcome":
		return 1 - x, failed(k)
	case rule == "team":
		return 1 - x, failed(k) / N
	}
	return 1 - x, x / k
}

// failed is the paper's F.
func failed(k real) real {
	if k > 0 {
		return 1
	}
	return 0
}

// equation6 is the warm-up of level l. Its second term rounds the whole difference: ⌈W/ν⌉ − W is another number
// unless W is whole.
func equation6(l int, t thresholds) real {
	return max(roundUp(t.β[l]*t.W/(1-t.β[l])), roundUp(t.W/t.ν[l]-t.W))
}

// clauseG3 is the decision.
func clauseG3(ceiling, autonomy int, compliant, veto, riskBelowThreshold bool) (decision, reason string) {
	switch {
	case autonomy > ceiling:
		return "block", "above_ceiling"
	case !compliant:
		return "block", "norm_violation"
	case veto:
		return "block", "property_veto"
	case !riskBelowThreshold:
		return "defer", "residual_risk"
	}
	return "execute", "ok"
}

// bound is the evidence at which a role is full (G2).
const bound = 1 << 43

func isFull(r, s real) bool { return r >= bound || s >= bound }

// clauseG1 is the ceiling under any rule.
func clauseG1(rule string, r, s real, t thresholds) int {
	switch {
	case rule == "static":
		return 3
	case isFull(r, s):
		return 0
	}
	return equation4(r, s, t)
}
