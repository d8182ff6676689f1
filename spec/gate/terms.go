//go:build ignore

// This file defines the words that the theorems use, and says how the code's values are read as the equations' numbers.

package gate

// The prover knows the functions without a body by their names.

// assume restricts the rest of a theorem to the inputs for which the condition holds.
func assume(condition bool)

// claim states that the condition holds whenever this call is reached.
func claim(what string, condition bool)

// ensure is a claim of a contract that its function's callers may rely on.
func ensure(what string, condition bool)

// example names inputs among which a witness or a counterexample is looked for first. It restricts no proof.
func example(condition bool)

// expectPanic lets the code call panic from here on, and panicked says whether it has.
func expectPanic()
func panicked() bool

// printed is the value of a text that fraction.String wrote.
func printed(text string) real

// amount reads evidence, which the code counts in 840ths.
func amount(units uint64) real { return real(units) / 840 }

func value(f fraction) real { return real(f.num) / real(f.den) }

func thresholdsOf(g *Gate) (t thresholds) {
	t.W = value(g.prior)
	for l := range 4 {
		t.β[l], t.ν[l] = value(g.beta[l]), value(g.nu[l])
	}
	return t
}

// parsed says that a fraction is one that a controller can spell (G5).
func parsed(f fraction) bool { return f.num <= 1000 && 1 <= f.den && f.den <= 1000 }

// assumeParsed admits every controller whose fields are each in their range, for 1 to 8 roles.
func assumeParsed(g *Gate) {
	assume(1 <= len(g.roles) && len(g.roles) <= 8 && 0 <= g.window && g.window <= 1000)
	assume(g.rule == "tac" || g.rule == "static" || g.rule == "outcome" || g.rule == "team")
	assume(parsed(g.prior) && g.prior.num > 0)
	for l := range 4 {
		assume(parsed(g.beta[l]) && parsed(g.nu[l]))
	}
	example(g.prior == fraction{2, 1} &&
		g.beta == [4]fraction{{0, 1}, {1, 5}, {9, 20}, {7, 10}} && g.nu == [4]fraction{{1, 1}, {4, 5}, {1, 2}, {1, 4}})
	example(g.prior == fraction{999, 1000} &&
		g.beta == [4]fraction{{0, 1000}, {1, 1000}, {500, 999}, {999, 1000}} && g.nu == [4]fraction{{7, 7}, {999, 1000}, {2, 999}, {1, 1000}})
}

// assumeLegal admits every legal controller.
func assumeLegal(g *Gate) {
	assumeParsed(g)
	t := thresholdsOf(g)
	assume(legalβ(t.β) && legalν(t.ν))
}

// withinBound says that a role has no more than the visit which filled it can leave.
func withinBound(r, s uint64) bool { return amount(r) < bound+1 && amount(s) < bound+1 }

// assumeSound admits every ledger within the bound whose sums include the oldest visit of its window. The theorems
// Update and Window show that no other ledger arises.
func assumeSound(g *Gate, l Ledger) {
	assume(len(l.recent) <= g.window)
	for i := range 8 {
		assume(withinBound(l.r[i], l.s[i]))
	}
	for i := range g.roles {
		r, s := g.gain(leaving(g, l), i)
		assume(l.r[i] >= r && l.s[i] >= s)
	}
}

// leaving is the visit that the next one pushes out of the window. It marks no role if there is none.
func leaving(g *Gate, l Ledger) (m mark) {
	if g.window > 0 && len(l.recent) == g.window {
		m = l.recent[0]
	}
	return m
}

func has(set uint8, role int) bool { return set>>role&1 == 1 }

// member is 1 for a role that is in the set, and otherwise 0.
func member(set uint8, role int) real {
	if has(set, role) {
		return 1
	}
	return 0
}

// violators is the paper's k.
func violators(m mark) (k real) {
	for i := range 8 {
		k += member(m.violators, i)
	}
	return k
}

// roles is the paper's N.
func roles(g *Gate) (N real) {
	for range g.roles {
		N++
	}
	return N
}

// identical compares two ledgers, and their windows at the place j. A theorem holds for every j.
func identical(a, b Ledger, j int) bool {
	return a.r == b.r && a.s == b.s && len(a.recent) == len(b.recent) && (j < 0 || j >= len(a.recent) || a.recent[j] == b.recent[j])
}
