package oracle

import (
	"math/big"
	"slices"
)

// amount is one role's evidence, or what one visit adds to it.
type amount struct{ R, S *big.Rat }

// full reports whether a role's evidence has reached the bound of G2.
func (a amount) full() bool { return a.R.Cmp(whole(1<<43)) >= 0 || a.S.Cmp(whole(1<<43)) >= 0 }

// tally holds an amount for each role.
type tally map[string]amount

func emptyTally(roles []string) tally {
	t := tally{}
	for _, role := range roles {
		t[role] = amount{R: whole(0), S: whole(0)}
	}
	return t
}

func sum(terms ...tally) tally {
	total := tally{}
	for role := range terms[0] {
		r, s := whole(0), whole(0)
		for _, term := range terms {
			r, s = add(r, term[role].R), add(s, term[role].S)
		}
		total[role] = amount{R: r, S: s}
	}
	return total
}

// ledger is every role's evidence. It is a value: counting a visit makes a new one.
type ledger struct {
	Total  tally
	Recent []tally // the gains of the visits in the window, oldest first; nil without a window
}

// after counts one more visit. With a window it adds up the last visits afresh, as G6 defines it.
func (l ledger) after(gains tally, window int) ledger {
	if window == 0 {
		total := sum(l.Total, gains)
		for role, before := range l.Total {
			if before.full() {
				total[role] = before
			}
		}
		return ledger{Total: total}
	}
	recent := slices.Concat(l.Recent, []tally{gains})
	if len(recent) > window {
		recent = recent[1:]
	}
	return ledger{Total: sum(recent...), Recent: recent}
}
