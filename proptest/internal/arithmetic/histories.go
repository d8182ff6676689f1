package arithmetic

import (
	"bytes"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/oracle"
	"github.com/tac/tac/proptest/internal/check"
)

// histories lists the cases for G3, G4, G6 and S6, which lead the gate and the oracle through the same visits.
func histories() []check.Case {
	var cases []check.Case
	for _, rule := range rules {
		for roles := 1; roles <= len(allRoles); roles++ {
			for _, window := range []int{0, 1, 3} {
				c := oracle.Controller{Rule: rule, Window: window, PriorWeight: []string{"", "1/3", "5/4"}[roles%3]}
				name := fmt.Sprintf("%s, %d roles, window %d", rule, roles, window)
				cases = append(cases, pure(name, func() error { return mixedHistory(c, allRoles[:roles]) }))
			}
		}
		for _, warmUp := range []int{0, 1, 2, 6} {
			name := fmt.Sprintf("%s, every observation after %d compliant visits", rule, warmUp)
			cases = append(cases, pure(name, func() error { return everyObservation(rule, warmUp) }))
		}
	}
	return append(cases, pure("the longest window", longestWindow), pure("a visit of another size", wrongVisits))
}

// walk is a gate's ledger and the oracle's episode, after the same visits.
type walk struct {
	gate    *gate.Gate
	roles   []string
	window  int
	ledger  gate.Ledger
	config  oracle.Config
	episode *oracle.Episode
	name    string // of the episode
	marks   []byte // two for each visit that was counted
}

const episodeVisits = 16

func newWalk(c oracle.Controller, roles []string) (*walk, error) {
	g, config, err := both(c, roles)
	if err != nil {
		return nil, err
	}
	w := &walk{gate: g, roles: roles, window: c.Window, config: config, name: "first"}
	w.episode, err = oracle.NewEpisode(w.name, config, roles, episodeVisits)
	return w, err
}

// apply counts a complete visit.
func (w *walk) apply(seen []wire.Observation) error {
	visit := w.episode.Frontier()
	var compliant, violators byte
	for i, o := range seen {
		if err := w.episode.Observe(visit, w.roles[i], oracle.Observation{
			Compliant: o.Compliant, PropertyVeto: o.PropertyVeto, RiskBelowThreshold: o.RiskBelowThreshold,
			RequestedAutonomy: o.RequestedAutonomy,
		}); err != nil {
			return err
		}
		if o.Compliant {
			compliant |= 1 << i
		} else {
			violators |= 1 << i
		}
	}
	w.marks = append(w.marks, compliant, violators)
	got, after := w.gate.Apply(w.ledger, w.name, visit, seen)
	w.gate.Carry(w.ledger, []int{0}) // a second successor of the same ledger must not disturb the first
	w.ledger = after
	want := w.episode.Transitions()[visit*len(w.roles):]
	if !slices.EqualFunc(got, want, func(a wire.Transition, b oracle.Transition) bool { return oracle.Transition(a) == b }) {
		return check.Violated("after %+v the transitions are %+v, want %+v", seen, got, want)
	}
	return w.compareLedgers()
}

// takeOver closes the episode with visits that were never applied, each given by its violators.
func (w *walk) takeOver(unapplied ...[]int) (err error) {
	for i, violators := range unapplied {
		var set byte
		for _, role := range violators {
			set |= 1 << role
			// The visit at the frontier stays empty, so none of these is applied.
			if err := w.episode.Observe(w.episode.Frontier()+1+i, w.roles[role], oracle.Observation{}); err != nil {
				return err
			}
		}
		if set != 0 {
			w.marks = append(w.marks, 0, set)
		}
		w.ledger = w.gate.Carry(w.ledger, violators)
	}
	w.episode.Close()
	w.name = "second"
	if w.episode, err = w.episode.Takeover(w.name, episodeVisits); err != nil {
		return err
	}
	return w.compareLedgers()
}

// compareLedgers checks each role's standing and the ledger's encoding.
func (w *walk) compareLedgers() error {
	want := stored{window: w.marks[max(len(w.marks)-2*w.window, 0):]}
	ledger := w.episode.Ledger()
	for i, role := range w.roles {
		r, _ := new(big.Rat).SetString(ledger[role].R)
		s, _ := new(big.Rat).SetString(ledger[role].S)
		if err := standing(w.gate, w.config, w.ledger, i, r, s); err != nil {
			return err
		}
		want.Evidence[i].R = r.Mul(r, big.NewRat(unit, 1)).Num().Uint64()
		want.Evidence[i].S = s.Mul(s, big.NewRat(unit, 1)).Num().Uint64()
	}
	encoded, encodeErr := w.ledger.MarshalBinary()
	decoded, decodeErr := want.ledger()
	if err := errors.Join(encodeErr, decodeErr); err != nil {
		return err
	}
	if !bytes.Equal(encoded, want.bytes()) || !decoded.Equal(w.ledger) {
		return check.Violated("the ledger is encoded as %x, and should be written and read as %x", encoded, want.bytes())
	}
	return nil
}

func standing(g *gate.Gate, config oracle.Config, ledger gate.Ledger, role int, r, s *big.Rat) error {
	evidence, ceiling := g.Standing(ledger, role)
	if want := config.Ceiling(r, s); evidence.R != r.RatString() || evidence.S != s.RatString() || ceiling != want {
		return check.Violated("role %d stands at %+v with ceiling %d, want {R:%s S:%s} with ceiling %d",
			role, evidence, ceiling, r.RatString(), s.RatString(), want)
	}
	return nil
}

// mixedHistory has every number of violators in one visit, then a takeover, and enough visits after it for the
// carried ones to leave the window.
func mixedHistory(c oracle.Controller, roles []string) error {
	w, err := newWalk(c, roles)
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(uint64(len(roles)), uint64(c.Window)))
	some := func(k int) []int { return random.Perm(len(roles))[:k] }
	visits := func(violators ...int) error {
		for _, k := range violators {
			seen, chosen := make([]wire.Observation, len(roles)), some(k)
			for i := range seen {
				seen[i] = wire.Observation{
					Compliant: !slices.Contains(chosen, i), PropertyVeto: random.IntN(4) == 0,
					RiskBelowThreshold: random.IntN(4) > 0, RequestedAutonomy: random.IntN(4),
				}
			}
			if err := w.apply(seen); err != nil {
				return err
			}
		}
		return nil
	}
	if err := visits(append([]int{0, 0}, random.Perm(len(roles)+1)...)...); err != nil {
		return err
	}
	if err := w.takeOver(some(len(roles)), nil, some((len(roles)+1)/2), []int{}); err != nil {
		return err
	}
	return visits(0, 1, 0)
}

// everyObservation fills G3's table at one ceiling: the eight roles take the eight combinations of flags.
func everyObservation(rule string, warmUp int) error {
	w, err := newWalk(oracle.Controller{Rule: rule}, allRoles)
	for i := 0; i < warmUp && err == nil; i++ {
		err = w.apply(slices.Repeat([]wire.Observation{{Compliant: true}}, len(allRoles)))
	}
	for autonomy := 0; autonomy <= 3 && err == nil; autonomy++ {
		branch := *w
		branch.episode = w.episode.Clone()
		var seen []wire.Observation
		for i := range allRoles {
			seen = append(seen, wire.Observation{
				Compliant: i&1 != 0, PropertyVeto: i&2 != 0, RiskBelowThreshold: i&4 != 0, RequestedAutonomy: autonomy,
			})
		}
		err = branch.apply(seen)
	}
	return err
}

// longestWindow follows one violation until it is forgotten, and without a window for as long.
func longestWindow() error {
	for _, window := range []int{1000, 0} {
		g, config, err := both(oracle.Controller{Rule: "tac", Window: window}, allRoles[:1])
		if err != nil {
			return err
		}
		var ledger gate.Ledger
		for visit := range 1002 {
			_, ledger = g.Apply(ledger, "e", visit%64, []wire.Observation{{Compliant: visit > 0}})
			r, s := int64(visit), int64(1)
			if window > 0 && visit >= window {
				r, s = int64(window), 0
			}
			if visit >= 999 {
				if err := standing(g, config, ledger, 0, big.NewRat(r, 1), big.NewRat(s, 1)); err != nil {
					return fmt.Errorf("window %d, visit %d: %w", window, visit, err)
				}
			}
		}
	}
	return nil
}

// wrongVisits demands the panic that Apply promises, since an incomplete visit must never count.
func wrongVisits() error {
	g, _, err := both(oracle.Controller{Rule: "tac"}, allRoles[:2])
	if err != nil {
		return err
	}
	panics := func(observations int) (did bool) {
		defer func() { did = recover() != nil }()
		g.Apply(gate.Ledger{}, "e", 0, make([]wire.Observation, observations))
		return false
	}
	for _, observations := range []int{0, 1, 3} {
		if !panics(observations) {
			return check.Violated("a visit of two roles was applied with %d observations", observations)
		}
	}
	return nil
}
