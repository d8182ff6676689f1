package oracle

import "math/big"

// Visit holds one visit's observations by role.
type Visit map[string]Observation

// opinion is Equation 3.
func (c Config) opinion(r, s *big.Rat) (belief, disbelief, uncertainty *big.Rat) {
	total := add(add(r, s), c.weight)
	return quo(r, total), quo(s, total), quo(c.weight, total)
}

// Ceiling is the highest level that the evidence r, s ≥ 0 earns (G1, G2).
func (c Config) Ceiling(r, s *big.Rat) int {
	if c.rule == "static" {
		return topLevel
	}
	if (amount{R: r, S: s}).full() {
		return 0
	}
	belief, _, uncertainty := c.opinion(r, s)
	for level := topLevel; level > 0; level-- {
		if belief.Cmp(c.beta[level]) >= 0 && uncertainty.Cmp(c.nu[level]) <= 0 {
			return level
		}
	}
	return 0
}

// decide is the table of G3.
func decide(o Observation, ceiling int) (decision, reason string) {
	switch {
	case o.RequestedAutonomy > ceiling:
		return "block", "above_ceiling"
	case !o.Compliant:
		return "block", "norm_violation"
	case o.PropertyVeto:
		return "block", "property_veto"
	case !o.RiskBelowThreshold:
		return "defer", "residual_risk"
	default:
		return "execute", "ok"
	}
}

// violations is the k of G4.
func (v Visit) violations() int {
	k := 0
	for _, o := range v {
		if !o.Compliant {
			k++
		}
	}
	return k
}

// gains is the table of G4. A role that the visit lacks, which happens only under S6, has x = 0.
func (c Config) gains(roles []string, visit Visit) tally {
	gains := emptyTally(roles)
	if c.rule == "static" {
		return gains
	}
	k := visit.violations()
	for _, role := range roles {
		x := 0
		if o, observed := visit[role]; observed && !o.Compliant {
			x = 1
		}
		s := whole(0)
		if k > 0 {
			switch c.rule {
			case "tac":
				s = quo(whole(x), whole(k))
			case "outcome":
				s = whole(1)
			case "team":
				s = quo(whole(1), whole(len(roles)))
			}
		}
		gains[role] = amount{R: whole(1 - x), S: s}
	}
	return gains
}
