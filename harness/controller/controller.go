// Package controller works out what a controller allows one role: how it earns each level, loses it, wins it back and
// keeps it, and how a violation can raise its ceiling. Start with [Analyse].
//
// The figures come from the equations, in integers. Each has a history, which is then run on the real gate.
package controller

import (
	"context"
	"fmt"
	"math"
	"math/big"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/oracle"
)

// unit is one piece of evidence. Every share of blame among at most 8 roles is a whole part of it.
const unit = 840

// rules is a controller for some number of roles. Here r counts whole pieces of evidence, and s counts 840ths.
type rules struct {
	oracle.Config
	rule          string
	roles, window int
	weight        *big.Rat
	beta, nu      []*big.Rat
	least         [4]int // the r and s, in 840ths, that each level's uncertainty needs together
}

func newRules(c wire.Controller, roles int) (*rules, error) {
	if roles < 1 || roles > wire.MaxRoles {
		return nil, fmt.Errorf("roles: there are %d, outside 1 to %d", roles, wire.MaxRoles)
	}
	if _, err := gate.New(c, roleNames(roles)); err != nil {
		return nil, err
	}
	a := &rules{rule: c.Rule, roles: roles}
	if c.Window != nil {
		a.window = *c.Window
	}
	var err error
	if a.Config, err = oracle.NewConfig(oracle.Controller{Rule: c.Rule, PriorWeight: c.PriorWeight, Beta: c.Beta, Nu: c.Nu, Window: a.window}); err != nil {
		return nil, err
	}
	a.weight, a.beta, a.nu = a.Thresholds()
	wn, wd := terms(a.weight)
	for level, nu := range a.nu {
		n, d := terms(nu)
		a.least[level] = divideUp(unit*wn*(d-n), wd*n)
	}
	return a, nil
}

func terms(x *big.Rat) (num, den int) { return int(x.Num().Int64()), int(x.Denom().Int64()) }

// divideUp is ⌈a/b⌉, for b above 0.
func divideUp(a, b int) int {
	if a <= 0 {
		return a / b
	}
	return (a + b - 1) / b
}

// unbounded stands for the s that a level allows if it asks for no belief.
const unbounded = math.MaxInt / 2

// allowed returns the least and the greatest s with which r holds a level: uncertainty sets the first, and belief the second.
func (a *rules) allowed(level, r int) (low, high int) {
	low = a.least[level] - unit*r
	n, d := terms(a.beta[level])
	if n == 0 {
		return low, unbounded
	}
	wn, wd := terms(a.weight)
	return low, -divideUp(unit*(wn*n-r*(d-n)*wd), n*wd)
}

func (a *rules) holds(level, r, s int) bool {
	low, high := a.allowed(level, r)
	return low <= s && s <= high
}

// blame is what a role's s gains when it is one of k violators.
func (a *rules) blame(k int) int {
	switch a.rule {
	case "outcome":
		return unit
	case "team":
		return unit / a.roles
	}
	return unit / k
}

// violations lists the kinds of the role's own violation that differ in their blame.
func (a *rules) violations() (kinds []Visit) {
	for k := 1; k <= a.roles && (k == 1 || a.rule == "tac"); k++ {
		kinds = append(kinds, Visit{Violates: true, Violators: k})
	}
	return kinds
}

// gain is what a visit adds to the role's r and s.
func (a *rules) gain(v Visit) (r, s int) {
	switch {
	case v.Violates:
		return 0, a.blame(v.Violators)
	case v.Violators > 0 && a.rule != "tac":
		return 1, a.blame(v.Violators)
	}
	return 1, 0
}

// Analyse returns the figures for a controller with some number of roles. A figure that its history does not confirm is
// part of the report (see [Report.Err]). An error means wrong use or cancellation.
func Analyse(ctx context.Context, c wire.Controller, roles int) (*Report, error) {
	a, err := newRules(c, roles)
	if err != nil {
		return nil, err
	}
	report := &Report{Controller: c, Roles: roles, rules: a}
	if a.rule == "static" {
		return report, nil
	}
	for level := 1; level <= 3; level++ {
		for _, violation := range a.violations() {
			report.Levels = append(report.Levels, a.level(level, violation))
		}
	}
	// Where only approvals earn, other roles' visits take places in the window and add blame without r. The search does not try those.
	if report.RaiseSearched = c.Earn != "approved" || roles == 1 || a.rule == "tac" && a.window == 0; report.RaiseSearched {
		report.Raise = a.raise()
	}
	return report, report.confirm(ctx)
}

func (a *rules) level(level int, violation Visit) Level {
	l := Level{Level: level, Violators: violation.Violators}
	if l.WarmUp, l.Reachable = a.WarmUp(level); !l.Reachable {
		l.Loss = &Witness{History: History{}.then(a.window+1, good), expect: heldWhen(level, func(int) bool { return false })}
		return l
	}
	start := History{}.then(l.WarmUp, good)
	l.LostAfter, l.WonBackAfter = a.loss(level, l.WarmUp, violation)
	lost, back := l.WarmUp+l.LostAfter, l.WarmUp+l.LostAfter+l.WonBackAfter
	l.Loss = &Witness{
		History: start.then(l.LostAfter, violation).then(l.WonBackAfter, good),
		expect:  heldWhen(level, func(n int) bool { return n >= l.WarmUp && (n < lost || n >= back) }),
	}
	if l.LostAfter == 0 {
		l.Loss.History = start.then(a.window+1, violation)
	}
	bad, period := a.rate(level, violation)
	l.Rate = big.NewRat(int64(bad), int64(period)).RatString()
	l.Keeping = &Witness{History: start, expect: heldWhen(level, func(n int) bool { return n >= l.WarmUp })}
	for range 2 {
		l.Keeping.History = l.Keeping.History.then(period-bad, good).then(bad, violation)
	}
	return l
}

// loss returns how many violations in a row lose a level just after its warm-up, and how many compliant visits then win
// it back. Both are 0 if it is never lost.
func (a *rules) loss(level, warmUp int, violation Visit) (lost, back int) {
	blame := a.blame(violation.Violators)
	if a.window == 0 {
		_, high := a.allowed(level, warmUp)
		if high == unbounded {
			return 0, 0
		}
		for lost = high/blame + 1; !a.holds(level, warmUp+back, lost*blame); {
			back++
		}
		return lost, back
	}
	held := func() bool {
		newest := min(back, a.window)
		bad := min(lost, a.window-newest)
		return a.holds(level, newest+min(warmUp, a.window-newest-bad), bad*blame)
	}
	for held() {
		if lost++; lost > a.window {
			return 0, 0
		}
	}
	for !held() {
		back++
	}
	return lost, back
}

// rate returns the most violations in a period that keep a level for ever. Without a window, belief tends to the
// share of r in what a period gains, which must be β at least. With one, every window must hold the level.
func (a *rules) rate(level int, violation Visit) (bad, period int) {
	blame := a.blame(violation.Violators)
	if a.window == 0 {
		n, d := terms(a.beta[level])
		return terms(big.NewRat(int64(unit*(d-n)), int64(unit*(d-n)+n*blame)))
	}
	for bad < a.window && a.holds(level, a.window-bad-1, (bad+1)*blame) {
		bad++
	}
	return bad, a.window
}

// heldWhen expects the level to be held after exactly those numbers of visits for which when is true.
func heldWhen(level int, when func(visits int) bool) func([]int) bool {
	return func(ceilings []int) bool {
		for visits, ceiling := range ceilings {
			if ceiling >= level != when(visits) {
				return false
			}
		}
		return true
	}
}
