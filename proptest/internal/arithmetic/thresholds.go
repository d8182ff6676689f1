package arithmetic

import (
	"cmp"
	"fmt"
	"math/big"
	"math/rand/v2"
	"sort"
	"strings"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/oracle"
	"github.com/tac/tac/proptest/internal/check"
)

// most is the r or s of 2^43 visits, at which a role is full.
const most = unit << 43

// thresholds lists the cases for G1 and G2. They read ledgers from their encoding, so they reach sizes that no
// history could. Belief and uncertainty bound each other, so each list of defaults is also tried alone.
func thresholds() []check.Case {
	var cases []check.Case
	f := strings.Fields
	for _, c := range []struct {
		name string
		oracle.Controller
	}{
		{"the defaults", oracle.Controller{}},
		{"the default beta alone", oracle.Controller{Nu: f("1 1 1 1")}},
		{"the default nu alone", oracle.Controller{Beta: f("0 0 0 0")}},
		{"the default nu alone, finely", oracle.Controller{Beta: f("0 0 0 0"), PriorWeight: "1000"}},
		{"the largest terms", oracle.Controller{
			PriorWeight: "999/1000", Beta: f("0/1000 1/1000 500/999 999/1000"), Nu: f("1000/1000 999/1000 2/999 1/1000"),
		}},
		{"the least weight", oracle.Controller{PriorWeight: "1/1000", Beta: f("0 333/1000 2/6 667/1000")}},
		{"equal levels", oracle.Controller{PriorWeight: "7/3", Beta: f("0 1/2 2/4 1/2"), Nu: f("1 1/3 1/3 2/6")}},
	} {
		c.Rule = "tac"
		for _, s := range []uint64{0, 1, unit, 5*unit + 120, unit << 32, most / 1000} {
			cases = append(cases, pure(fmt.Sprintf("%s: each threshold at s = %d/840", c.name, s), func() error {
				return aroundThresholds(c.Controller, s)
			}))
		}
		cases = append(cases, pure(c.name+": ledgers of every size", func() error { return everySize(c.Controller) }))
	}
	return append(cases, pure("ledgers at the bound", atTheBound))
}

// atTheBound tries r and s on either side of the bound, under thresholds that only a full role fails.
func atTheBound() error {
	c := oracle.Controller{Rule: "tac", PriorWeight: "999/1000", Beta: strings.Fields("0 0 0 0"), Nu: strings.Fields("1 1 1 1")}
	g, config, err := both(c, allRoles[:1])
	sizes := []uint64{0, most - 1, most, most + unit - 1}
	for _, r := range sizes {
		for _, s := range sizes {
			err = cmp.Or(err, judgeLedger(g, c, config, r, s))
		}
	}
	return err
}

// aroundThresholds asks the oracle for the least r that earns each level, and tries that r and its neighbours.
func aroundThresholds(c oracle.Controller, s uint64) error {
	g, config, err := both(c, allRoles[:1])
	if err != nil {
		return err
	}
	for level := 1; level <= 3; level++ {
		least := uint64(sort.Search(most, func(r int) bool { return config.Ceiling(fraction(uint64(r)), fraction(s)) >= level }))
		for r := max(least, 1) - 1; r <= least+1; r++ {
			if err := judgeLedger(g, c, config, r, s); err != nil {
				return err
			}
		}
	}
	return nil
}

func everySize(c oracle.Controller) error {
	g, config, err := both(c, allRoles[:1])
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 120 {
		bound := uint64(most) >> max(i-68, 0) // most ledgers are large enough for products above 2^64
		if err := judgeLedger(g, c, config, random.Uint64N(bound+1), random.Uint64N(bound+1)>>(i%4)); err != nil {
			return err
		}
	}
	return judgeLedger(g, c, config, most-unit, most-unit)
}

// judgeLedger applies one compliant visit to a ledger with the given r and s.
func judgeLedger(g *gate.Gate, c oracle.Controller, config oracle.Config, rUnits, sUnits uint64) error {
	var held stored
	held.Evidence[0].R, held.Evidence[0].S = rUnits, sUnits
	ledger, err := held.ledger()
	if err != nil {
		return err
	}
	r, s := fraction(rUnits), fraction(sUnits)
	weight, _ := new(big.Rat).SetString(cmp.Or(c.PriorWeight, "2"))
	total := new(big.Rat).Add(weight, fraction(rUnits+sUnits))
	share := func(part *big.Rat) string { return new(big.Rat).Quo(part, total).RatString() }
	want := wire.Transition{
		Episode: "e", Visit: 63, Role: allRoles[0], Ceiling: config.Ceiling(r, s), Decision: "execute", Reason: "ok",
		R: r.RatString(), S: s.RatString(), RAfter: fraction(rUnits + unit).RatString(), SAfter: s.RatString(),
		Belief: share(r), Disbelief: share(s), Uncertainty: share(weight),
	}
	if max(rUnits, sUnits) >= most {
		want.RAfter = want.R
	}
	got, _ := g.Apply(ledger, "e", 63, []wire.Observation{{Compliant: true, RiskBelowThreshold: true}})
	if len(got) != 1 || got[0] != want {
		return check.Violated("the transitions are %+v, want %+v", got, want)
	}
	return standing(g, config, ledger, 0, r, s)
}
