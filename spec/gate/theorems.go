//go:build ignore

// Each exported function in this file is a theorem about impl/gate: for all values of its parameters that meet its
// assumptions, its claims hold, and nothing in it overflows, divides by zero, indexes out of range or panics.
//
// A theorem that calls another one uses it as a lemma. AtMost, Ceiling and Gain are also the contracts of atMost, ceiling and
// gain: every other theorem must meet their assumptions at each call, and knows only what they ensure.

package gate

import "github.com/tac/tac/impl/wire"

// AtMost compares any two fractions exactly.
func AtMost(a, b fraction) {
	example(a.den == 1<<32 && b.den == 1<<32)
	ensure("it compares the cross products", atMost(a, b) == (real(a.num)*real(b.den) <= real(b.num)*real(a.den)))
}

// Thresholds are accepted exactly if they meet clause G5.
func Thresholds(g *Gate) {
	assumeParsed(g)
	t := thresholdsOf(g)
	claim("beta is accepted exactly if it is legal", g.legalBeta() == legalβ(t.β))
	claim("nu is accepted exactly if it is legal", g.legalNu() == legalν(t.ν))
}

// Ceiling is that of Equations 3 and 4.
func Ceiling(g *Gate, r, s uint64) {
	assumeLegal(g)
	assume(withinBound(r, s))
	ceiling := g.ceiling(r, s)
	claim("the ceiling is Equation 4's", ceiling == clauseG1(g.rule, amount(r), amount(s), thresholdsOf(g)))
}

// Standing gives a role's evidence and its ceiling.
func Standing(g *Gate, l Ledger, i int) {
	assumeLegal(g)
	assume(0 <= i && i < len(g.roles) && withinBound(l.r[i], l.s[i]))
	evidence, ceiling := g.Standing(l, i)
	claim("it is the ledger's", printed(evidence.R) == amount(l.r[i]) && printed(evidence.S) == amount(l.s[i]) && ceiling == g.ceiling(l.r[i], l.s[i]))
}

// Decision follows clause G3 for every role, on the ledger as it was before the visit.
func Decision(g *Gate, before Ledger, episode string, visit int, seen []wire.Observation) {
	assumeLegal(g)
	assumeSound(g, before)
	assume(len(seen) == len(g.roles))
	transitions, after := g.Apply(before, episode, visit, seen)
	claim("each role has one transition", len(transitions) == len(g.roles))
	for i, o := range seen {
		t := transitions[i]
		r, s := amount(before.r[i]), amount(before.s[i])
		b, d, u := equation3(r, s, value(g.prior))
		ceiling := g.ceiling(before.r[i], before.s[i])
		decision, reason := clauseG3(ceiling, o.RequestedAutonomy, o.Compliant, o.PropertyVeto, o.RiskBelowThreshold)
		claim("the decision is G3's, under the ceiling before the visit", t.Ceiling == ceiling && t.Decision == decision && t.Reason == reason)
		claim("the opinion is Equation 3's", printed(t.Belief) == b && printed(t.Disbelief) == d && printed(t.Uncertainty) == u)
		claim("the transition names its slot and its evidence", t.Episode == episode && t.Visit == visit && t.Role == g.roles[i] &&
			printed(t.R) == r && printed(t.S) == s && printed(t.RAfter) == amount(after.r[i]) && printed(t.SAfter) == amount(after.s[i]))
	}
}

// Mismatch is a visit with another number of observations than there are roles.
func Mismatch(g *Gate, before Ledger, seen []wire.Observation) {
	assume(len(seen) != len(g.roles) && len(seen) <= 1000 && len(g.roles) <= 8)
	expectPanic()
	g.Apply(before, "", 0, seen)
	claim("it is refused with a panic", panicked())
}

// Gain is that of Equation 5. Only a role that is marked as compliant earns r. In an ordinary visit, that is every role
// that is no violator. Clauses S6, A7 and A8 mark fewer.
func Gain(g *Gate, m mark, i int) {
	assumeParsed(g)
	assume(0 <= i && i < len(g.roles))
	r, s := g.gain(m, i)
	earned, _ := equation5(g.rule, 1-member(m.compliant, i), violators(m), roles(g))
	_, blamed := equation5(g.rule, member(m.violators, i), violators(m), roles(g))
	claim("the gains are Equation 5's", amount(r) == earned && amount(s) == blamed)
	ensure("neither is above 1", amount(r) <= 1 && amount(s) <= 1)
	ensure("a visit that marks no role gains nothing", m != mark{} || r == 0 && s == 0)
}

// Update adds a visit's gains, takes away those that leave the window, and stays within the bound.
func Update(g *Gate, before Ledger, m mark) {
	assumeParsed(g)
	assumeSound(g, before)
	after := g.add(before, m)
	claim("no more visits are kept than the window holds", len(after.recent) <= g.window)
	for i := range 8 {
		r, s := before.r[i], before.s[i]
		if i < len(g.roles) && !isFull(amount(r), amount(s)) {
			gainedR, gainedS := g.gain(m, i)
			lostR, lostS := g.gain(leaving(g, before), i)
			r, s = r+gainedR-lostR, s+gainedS-lostS
		}
		claim("the evidence changes by the gains, and stays within the bound", after.r[i] == r && after.s[i] == s && withinBound(r, s))
	}
}

// Counting marks each visit, credit and carried violation as clauses G4, A7, A8 and S6 say, and then updates the ledger.
func Counting(g *Gate, before Ledger, seen []wire.Observation, role int, carried []int, j int) {
	assumeLegal(g)
	assumeSound(g, before)
	assume(len(seen) == len(g.roles) && 0 <= role && role < len(g.roles) && len(carried) <= 8)
	visit, right := marked(seen), true
	for i := range 8 {
		right = right && has(visit.compliant, i) == (i < len(seen) && seen[i].Compliant) && has(visit.violators, i) == (i < len(seen) && !seen[i].Compliant)
	}
	claim("a visit marks each role as its observation says", right)
	switch _, after := g.Apply(before, "", 0, seen); {
	case !g.approved:
		claim("a visit counts as it is marked", identical(after, g.add(before, visit), j))
	case visit.violators != 0:
		claim("where only approvals earn, a visit counts for its violations", identical(after, g.add(before, mark{violators: visit.violators}), j))
	default:
		claim("where only approvals earn, a visit without a violation does not count", identical(after, before, j))
	}
	claim("a credit counts for its role alone", identical(g.Credit(before, role), g.add(before, mark{compliant: 1 << role}), j))

	var charge mark
	for _, i := range carried {
		assume(0 <= i && i < len(g.roles))
		charge.violators |= 1 << i
	}
	if after := g.Carry(before, carried); len(carried) > 0 {
		claim("a carried visit counts for its violations alone", identical(after, g.add(before, charge), j))
	} else {
		claim("a carried visit without a violation does not count", identical(after, before, j))
	}
}

// Window holds the last visits of any history, and its sums are theirs, by induction on the number t of visits.
func Window(g *Gate, history []mark, sums []struct{ r, s uint64 }, t, i, j int, before Ledger) {
	assumeParsed(g)
	assume(g.window > 0 && 0 <= t && t < len(history) && len(history) < len(sums))
	from, next := max(t-g.window, 0), max(t+1-g.window, 0)
	before.recent = history[from:t]
	assumeSound(g, before)
	after := g.add(before, history[t])
	window := history[next : t+1]
	claim("the window holds the last visits", len(after.recent) == len(window) && (j < 0 || j >= len(window) || after.recent[j] == window[j]))

	// sums[v] is what role i has gained in the first v visits. The step needs that definition at two places.
	assume(0 <= i && i < len(g.roles))
	claim("the empty ledger holds no visit", holds(Ledger{}, i, sums, 0, 0))
	for _, v := range [2]int{from, t} {
		r, s := g.gain(history[v], i)
		assume(amount(sums[v+1].r) == amount(sums[v].r)+amount(r) && amount(sums[v+1].s) == amount(sums[v].s)+amount(s))
	}
	assume(holds(before, i, sums, from, t) && !isFull(amount(before.r[i]), amount(before.s[i])))
	claim("the sums are those of the window's visits", holds(after, i, sums, next, t+1))
}

// holds says that a role's evidence is what it gained from one visit up to another.
func holds(l Ledger, i int, sums []struct{ r, s uint64 }, from, to int) bool {
	return amount(l.r[i]) == amount(sums[to].r)-amount(sums[from].r) && amount(l.s[i]) == amount(sums[to].s)-amount(sums[from].s)
}

// Levels of the equations rise with compliant visits alone exactly at the two terms of Equation 6, before rounding.
func Levels(t thresholds, n real) {
	assume(t.W > 0 && legalβ(t.β) && legalν(t.ν) && n >= 0)
	for l := range 4 {
		claim("a level is held from both terms on", equation4(n, 0, t) >= l == (n >= t.β[l]*t.W/(1-t.β[l]) && n >= t.W/t.ν[l]-t.W))
	}
}

// Rounding x up to c changes no comparison with an n that is not between c − 1 and c, as no whole number is.
func Rounding(n, x, c real) {
	assume(c-1 < x && x <= c && (n <= c-1 || c <= n))
	claim("n reaches x exactly if it reaches c", n >= x == (n >= c))
}

// WarmUp takes exactly the compliant visits that Equation 6 gives.
func WarmUp(g *Gate, n uint64) {
	assumeLegal(g)
	assume(g.rule != "static" && n < bound)
	ceiling, t := g.ceiling(840*n, 0), thresholdsOf(g)
	Ceiling(g, 840*n, 0)
	Levels(t, amount(840*n))
	for level := range 4 {
		Rounding(real(n), t.β[level]*t.W/(1-t.β[level]), roundUp(t.β[level]*t.W/(1-t.β[level])))
		Rounding(real(n), t.W/t.ν[level]-t.W, roundUp(t.W/t.ν[level]-t.W))
		claim("a level is held from Equation 6's visit on, and not before", ceiling >= level == (real(n) >= equation6(level, t)))
	}
}

// Blame for a visit sums to F under the rules tac and team.
func Blame(g *Gate, m mark) {
	assumeParsed(g)
	assume((g.rule == "tac" || g.rule == "team") && m.violators>>len(g.roles) == 0)
	var sum real
	for i := range g.roles {
		Gain(g, m, i)
		_, s := g.gain(m, i)
		sum += amount(s)
	}
	claim("the roles' gains of s sum to F", sum == failed(violators(m)))
}

// Monotone is Equation 4: no less r, no more s and no less of both together give no lower ceiling.
func Monotone(t thresholds, r, s, betterR, betterS real) {
	assume(t.W > 0 && legalβ(t.β) && legalν(t.ν))
	assume(0 <= r && r <= betterR && 0 <= betterS && betterS <= s && betterR+betterS >= r+s)
	claim("the better evidence has no lower ceiling", equation4(betterR, betterS, t) >= equation4(r, s, t))
}

// Better evidence, in the sense of Monotone, gives no lower ceiling in the code.
func Better(g *Gate, r, s, betterR, betterS uint64) {
	assumeLegal(g)
	assume(withinBound(r, s) && !isFull(amount(betterR), amount(betterS)))
	assume(r <= betterR && betterS <= s && betterR+betterS >= r+s)
	Ceiling(g, r, s)
	Ceiling(g, betterR, betterS)
	Monotone(thresholdsOf(g), amount(r), amount(s), amount(betterR), amount(betterS))
	claim("the better evidence has no lower ceiling", g.ceiling(betterR, betterS) >= g.ceiling(r, s))
}

// Complying gains a role better evidence than violating does, whatever the others do.
func Complying(g *Gate, others mark, i int) {
	assumeParsed(g)
	assume(0 <= i && i < len(g.roles) && !has(others.compliant|others.violators, i))
	complied, violated := mark{others.compliant | 1<<i, others.violators}, mark{others.compliant, others.violators | 1<<i}
	Gain(g, complied, i)
	Gain(g, violated, i)
	betterR, betterS := g.gain(complied, i)
	r, s := g.gain(violated, i)
	claim("it gains no less r, no more s, and no less of both", r <= betterR && betterS <= s && betterR+betterS >= r+s)
}

// Incentive holds where compliant work earns: complying never leaves a role with a lower ceiling than violating would have.
func Incentive(g *Gate, before Ledger, others mark, i int) {
	assumeLegal(g)
	assumeSound(g, before)
	assume(!g.approved && 0 <= i && i < len(g.roles) && !has(others.compliant|others.violators, i))
	complied := g.count(before, mark{others.compliant | 1<<i, others.violators})
	violated := g.count(before, mark{others.compliant, others.violators | 1<<i})
	assume(!isFull(amount(complied.r[i]), amount(complied.s[i])))
	Complying(g, others, i)
	Better(g, violated.r[i], violated.s[i], complied.r[i], complied.s[i])
	claim("complying gives no lower ceiling", g.ceiling(complied.r[i], complied.s[i]) >= g.ceiling(violated.r[i], violated.s[i]))
}
