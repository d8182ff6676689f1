// Package gate is the TAC controller's arithmetic: it turns a ledger of evidence and one visit's
// observations into decisions and the next ledger. It is pure, exact and does no I/O.
//
// With at most 8 roles, every amount of evidence is a whole number of 840ths, so the package works
// in integers and compares fractions by 128-bit cross-multiplication.
//
// `tacverify prove gate` translates this file, apart from the printing of fractions, and proves it against
// the equations in spec/gate. It must therefore keep to the Go that docs/gate-proof.md lists.
package gate

import (
	"math/bits"
	"slices"
	"strconv"

	"github.com/tac/tac/impl/wire"
)

// unit is one whole piece of evidence: the least common multiple of 1 to 8.
const unit = 840

// limit is the evidence of 2^43 visits. Much more would overflow an opinion.
const limit = unit << 43

// full reports whether a role's evidence has reached the limit. Such a role gains nothing more, and its ceiling is 0.
func full(r, s uint64) bool { return r >= limit || s >= limit }

const topLevel = 3

// The decisions of a [wire.Transition].
const (
	Execute = "execute"
	Block   = "block"
	Defer   = "defer"
)

// Gate is a controller's configuration for a fixed list of roles. It is immutable.
type Gate struct {
	roles    []string
	rule     string
	approved bool // only approvals earn r
	window   int  // 0 keeps every visit
	prior    fraction
	beta, nu [topLevel + 1]fraction
}

// opinion holds the numerators of belief, disbelief and uncertainty over their common total.
type opinion struct{ belief, disbelief, uncertainty, total uint64 }

func (g *Gate) opinion(r, s uint64) opinion {
	o := opinion{belief: r * g.prior.den, disbelief: s * g.prior.den, uncertainty: unit * g.prior.num}
	o.total = o.belief + o.disbelief + o.uncertainty
	return o
}

func (g *Gate) ceiling(r, s uint64) (highest int) {
	if g.rule == "static" {
		return topLevel
	}
	if full(r, s) {
		return 0
	}
	o := g.opinion(r, s)
	for level := range g.beta {
		believed := atMost(g.beta[level], fraction{o.belief, o.total})
		certain := atMost(fraction{o.uncertainty, o.total}, g.nu[level])
		if believed && certain {
			highest = level
		}
	}
	return highest
}

// legalBeta reports whether the belief thresholds start at 0, never fall, and stay below 1.
func (g *Gate) legalBeta() bool {
	rising := true
	for level := range topLevel {
		rising = rising && atMost(g.beta[level], g.beta[level+1])
	}
	return g.beta[0].num == 0 && rising && g.beta[topLevel].num < g.beta[topLevel].den
}

// legalNu reports whether the uncertainty thresholds start at 1, never rise, and stay above 0.
func (g *Gate) legalNu() bool {
	falling := true
	for level := range topLevel {
		falling = falling && atMost(g.nu[level+1], g.nu[level])
	}
	return g.nu[0].num == g.nu[0].den && falling && g.nu[topLevel].num != 0
}

// Standing returns the evidence and the ceiling of the role at the given index.
func (g *Gate) Standing(ledger Ledger, role int) (wire.Evidence, int) {
	r, s := ledger.r[role], ledger.s[role]
	return wire.Evidence{R: evidence(r), S: evidence(s)}, g.ceiling(r, s)
}

func decide(ceiling int, seen wire.Observation) (decision, reason string) {
	switch {
	case seen.RequestedAutonomy > ceiling:
		return Block, "above_ceiling"
	case !seen.Compliant:
		return Block, "norm_violation"
	case seen.PropertyVeto:
		return Block, "property_veto"
	case !seen.RiskBelowThreshold:
		return Defer, "residual_risk"
	}
	return Execute, "ok"
}

// Apply judges a complete visit on the ledger as it stood before, and returns one transition a
// role and the next ledger. It panics unless seen has one observation for each role, in order.
func (g *Gate) Apply(before Ledger, episode string, visit int, seen []wire.Observation) ([]wire.Transition, Ledger) {
	if len(seen) != len(g.roles) {
		panic("gate: a visit needs one observation for each role")
	}
	after := g.count(before, marked(seen))
	transitions := make([]wire.Transition, len(seen))
	for i, observation := range seen {
		o := g.opinion(before.r[i], before.s[i])
		t := wire.Transition{
			Episode: episode, Visit: visit, Role: g.roles[i],
			R: evidence(before.r[i]), S: evidence(before.s[i]),
			RAfter: evidence(after.r[i]), SAfter: evidence(after.s[i]),
			Belief:      fraction{o.belief, o.total}.String(),
			Disbelief:   fraction{o.disbelief, o.total}.String(),
			Uncertainty: fraction{o.uncertainty, o.total}.String(),
			Ceiling:     g.ceiling(before.r[i], before.s[i]),
		}
		t.Decision, t.Reason = decide(t.Ceiling, observation)
		transitions[i] = t
	}
	return transitions, after
}

func marked(seen []wire.Observation) (m mark) {
	for i, observation := range seen {
		if observation.Compliant {
			m.compliant |= 1 << i
		} else {
			m.violators |= 1 << i
		}
	}
	return m
}

// count adds an applied visit. Where only approvals earn, it counts only for its violations.
func (g *Gate) count(before Ledger, m mark) Ledger {
	switch {
	case !g.approved:
		return g.add(before, m)
	case m.violators == 0:
		return before
	}
	return g.add(before, mark{violators: m.violators})
}

// EarnsByApproval reports whether only approved work earns trust, through [Gate.Credit].
func (g *Gate) EarnsByApproval() bool { return g.approved }

// Credit counts an approval as a visit in which only the role at the given index earns anything.
func (g *Gate) Credit(before Ledger, role int) Ledger {
	return g.add(before, mark{compliant: 1 << role})
}

// Carry charges the violations of a visit that was never applied, given the indexes of the roles
// reported as violators. No role earns anything by it, and with no violator it does not count.
func (g *Gate) Carry(before Ledger, violators []int) Ledger {
	if len(violators) == 0 {
		return before
	}
	var m mark
	for _, i := range violators {
		m.violators |= 1 << i
	}
	return g.add(before, m)
}

// gain is what one visit adds to a role's r and s.
func (g *Gate) gain(m mark, role int) (r, s uint64) {
	if g.rule == "static" {
		return 0, 0
	}
	r = unit * uint64(m.compliant>>role&1)
	k := uint64(bits.OnesCount8(m.violators))
	switch {
	case k == 0:
	case g.rule == "outcome":
		s = unit
	case g.rule == "team":
		s = unit / uint64(len(g.roles))
	default:
		s = uint64(m.violators>>role&1) * unit / k
	}
	return r, s
}

// add counts one more visit, and forgets the one that leaves the window.
func (g *Gate) add(ledger Ledger, m mark) Ledger {
	var leaving mark
	if g.window > 0 {
		if ledger.recent = append(slices.Clip(ledger.recent), m); len(ledger.recent) > g.window {
			leaving, ledger.recent = ledger.recent[0], ledger.recent[1:]
		}
	}
	for i := range g.roles {
		r, s := g.gain(m, i)
		lostR, lostS := g.gain(leaving, i)
		if !full(ledger.r[i], ledger.s[i]) {
			ledger.r[i], ledger.s[i] = ledger.r[i]+r-lostR, ledger.s[i]+s-lostS
		}
	}
	return ledger
}

type fraction struct{ num, den uint64 }

func atMost(a, b fraction) bool {
	leftHigh, leftLow := bits.Mul64(a.num, b.den)
	rightHigh, rightLow := bits.Mul64(b.num, a.den)
	return leftHigh < rightHigh || leftHigh == rightHigh && leftLow <= rightLow
}

func evidence(units uint64) string { return fraction{units, unit}.String() }

// String returns the fraction reduced.
func (f fraction) String() string {
	gcd, rest := f.den, f.num
	for rest != 0 {
		gcd, rest = rest, gcd%rest
	}
	if gcd == f.den {
		return strconv.FormatUint(f.num/gcd, 10)
	}
	return strconv.FormatUint(f.num/gcd, 10) + "/" + strconv.FormatUint(f.den/gcd, 10)
}
