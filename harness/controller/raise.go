package controller

import "math/big"

// mix is some visits, in an order that does not matter: the role complies in r of them and violates in c, and they blame it with s.
type mix struct{ r, c, s int }

// mixer finds the visits that make a mix.
type mixer struct {
	*rules
	// sums[c] has bit s set if c violations under the rule tac can blame a role with s.
	sums []*big.Int
}

// bystanders is in how many of the visits that a role complies in it can be blamed for others' violations.
func (m *mixer) bystanders(r int) int {
	if m.rule == "tac" || m.roles == 1 {
		return 0
	}
	return r
}

func (m *mixer) sumsOf(c int) *big.Int {
	for len(m.sums) <= c {
		next, last := new(big.Int), m.sums[len(m.sums)-1]
		for k := 1; k <= m.roles; k++ {
			next.Or(next, new(big.Int).Lsh(last, uint(m.blame(k))))
		}
		m.sums = append(m.sums, next)
	}
	return m.sums[c]
}

// find returns a mix whose s lies between low and high.
func (m *mixer) find(r, c, low, high int) (mix, bool) {
	if blame := m.blame(1); m.rule != "tac" {
		blamed := max(c, divideUp(low, blame))
		return mix{r, c, blamed * blame}, blamed <= c+m.bystanders(r) && blamed*blame <= high
	}
	for s := max(low, c*m.blame(m.roles)); s <= min(high, c*unit); s++ {
		if m.sumsOf(c).Bit(s) == 1 {
			return mix{r, c, s}, true
		}
	}
	return mix{}, false
}

func (m *mixer) extend(h History, x mix) History {
	if m.rule != "tac" {
		others := x.s/m.blame(1) - x.c
		return h.then(x.r-others, good).then(others, Visit{Violators: 1}).then(x.c, m.violations()[0])
	}
	h = h.then(x.r, good)
	for _, v := range m.violations() {
		for blame := m.blame(v.Violators); x.c > 0 && x.s >= blame && m.sumsOf(x.c-1).Bit(x.s-blame) == 1; {
			h, x.c, x.s = h.then(1, v), x.c-1, x.s-blame
		}
	}
	return h
}

// raise returns a shortest history whose last visit is a violation of the role's own and raises its ceiling, or nil.
//
// A history that fits into the window, if there is one, can only do that by lowering the uncertainty. In a longer one
// only the last visits matter, so the shortest is one visit longer than the window.
func (a *rules) raise() *Witness {
	m := &mixer{a, []*big.Int{big.NewInt(1)}}
	var shortest History
	for level := 1; level <= 3; level++ {
		for _, last := range a.violations() {
			if h := m.byCertainty(level, last); h != nil && (shortest == nil || h.Len() < shortest.Len()) {
				shortest = h
			}
		}
	}
	if a.window > 0 && (shortest == nil || shortest.Len() > a.window) {
		shortest = m.bySliding()
	}
	if shortest == nil {
		return nil
	}
	return &Witness{History: shortest, expect: func(ceilings []int) bool { return ceilings[len(ceilings)-1] > ceilings[len(ceilings)-2] }}
}

// Under the rule tac, a shortest history has fewer than k violations with k violators, for k from 2 to 8, since k of them
// blame as much as one lone violation. That makes at most 28, which blame with less than 6. A lone violation before the last
// can be replaced by a compliant visit, which keeps the uncertainty and raises the belief.
const (
	mostShared      = 28
	mostSharedBlame = 6
)

// byCertainty returns a shortest history whose last visit brings the uncertainty down to a level's, with enough belief left.
func (m *mixer) byCertainty(level int, last Visit) History {
	blame, enough := m.blame(last.Violators), divideUp(m.least[level], unit)
	var best mix
	found, fewest, spare := false, 0, 0
	if m.rule == "tac" {
		fewest, spare = max(enough-mostSharedBlame-2, 0), mostShared
	}
	for r := enough - 1; r >= fewest; r-- {
		low, high := m.allowed(level, r)
		first := max(divideUp(low-blame, m.blame(1))-m.bystanders(r), 0)
		for c := first; c <= first+spare && (!found || r+c < best.r+best.c); c++ {
			if x, ok := m.find(r, c, low-blame, min(low-1, high-blame)); ok {
				best, found = x, true
			}
		}
	}
	if !found {
		return nil
	}
	return m.extend(nil, best).then(1, last)
}

// bySliding returns a history whose last visit pushes its first out of the window, and so raises the ceiling.
func (m *mixer) bySliding() History {
	firsts := append(m.violations(), good)
	if m.bystanders(1) > 0 {
		firsts = append(firsts, Visit{Violators: 1})
	}
	for r := m.window - 1; r >= 0; r-- {
		for level := 3; level >= 1; level-- {
			for _, first := range firsts {
				for _, last := range m.violations() {
					if x, ok := m.between(level, r, first, last); ok {
						return m.extend(History{}.then(1, first), x).then(1, last)
					}
				}
			}
		}
	}
	return nil
}

// between finds the rest of a window that holds a level with last, and does not with first.
func (m *mixer) between(level, r int, first, last Visit) (mix, bool) {
	firstR, firstS := m.gain(first)
	_, lastS := m.gain(last)
	low, high := m.allowed(level, r)
	lowBefore, highBefore := m.allowed(level, r+firstR)
	if x, ok := m.find(r, m.window-1-r, low-lastS, min(high-lastS, lowBefore-firstS-1)); ok || highBefore == unbounded {
		return x, ok
	}
	return m.find(r, m.window-1-r, max(low-lastS, highBefore-firstS+1), high-lastS)
}
