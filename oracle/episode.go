package oracle

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

const maxRoles = 8

// Why an [Episode] refuses an observation or a takeover. A refusal changes nothing.
var (
	ErrNoSlot     = errors.New("the episode has no such slot")
	ErrDuplicate  = errors.New("the slot already has this observation")
	ErrConflict   = errors.New("the slot already has another observation")
	ErrClosed     = errors.New("the episode is closed")
	ErrUnfinished = errors.New("the episode is neither closed nor applied to its last visit")
	ErrTakenOver  = errors.New("the episode already has a successor")
)

// Episode is a row of visits with one slot a role, a frontier and a ledger.
type Episode struct {
	name        string
	config      Config
	roles       []string
	visits      []Visit // every accepted observation, applied or waiting
	frontier    int
	closed      bool
	takenOver   bool
	ledger      ledger
	transitions []Transition
}

// NewEpisode opens an episode with an empty ledger, 1 to 8 distinct roles and at least one visit. The bound of 64
// visits belongs to the message formats, and does not apply here.
func NewEpisode(name string, config Config, roles []string, visits int) (*Episode, error) {
	switch {
	case config.weight == nil:
		return nil, errors.New("the config was not made by NewConfig")
	case len(roles) < 1 || len(roles) > maxRoles:
		return nil, fmt.Errorf("an episode has 1 to %d roles, not %d", maxRoles, len(roles))
	case !distinct(roles):
		return nil, fmt.Errorf("the roles %q are not distinct", roles)
	case visits < 1:
		return nil, fmt.Errorf("an episode has at least 1 visit, not %d", visits)
	}
	e := &Episode{name: name, config: config, roles: slices.Clone(roles), ledger: ledger{Total: emptyTally(roles)}}
	for range visits {
		e.visits = append(e.visits, Visit{})
	}
	return e, nil
}

// Run applies a whole sequence of complete visits to a new episode.
func Run(name string, config Config, roles []string, visits []Visit) (*Episode, error) {
	e, err := NewEpisode(name, config, roles, len(visits))
	if err != nil {
		return nil, err
	}
	for number, visit := range visits {
		for _, role := range slices.Sorted(maps.Keys(visit)) {
			if err := e.Observe(number, role, visit[role]); err != nil {
				return nil, fmt.Errorf("visit %d, role %q: %w", number, role, err)
			}
		}
		if e.frontier == number {
			return nil, fmt.Errorf("visit %d lacks the roles %q", number, e.Missing())
		}
	}
	return e, nil
}

// Observe fills one slot, then applies every complete visit at the frontier (F1 to F3). Slots may come in any order.
func (e *Episode) Observe(visit int, role string, o Observation) error {
	if !validAutonomy(o.RequestedAutonomy) {
		return fmt.Errorf("requested_autonomy %d is not from 0 to %d", o.RequestedAutonomy, topLevel)
	}
	if !e.hasSlot(visit, role) {
		return ErrNoSlot
	}
	first, filled := e.visits[visit][role]
	switch {
	case filled && first == o:
		return ErrDuplicate
	case filled:
		return ErrConflict
	case e.closed:
		return ErrClosed
	}
	e.fill(visit, role, o)
	return nil
}

func (e *Episode) hasSlot(visit int, role string) bool {
	return visit >= 0 && visit < len(e.visits) && slices.Contains(e.roles, role)
}

// fill is Observe for a slot that is known to be free.
func (e *Episode) fill(visit int, role string, o Observation) {
	e.visits[visit][role] = o
	for e.frontier < len(e.visits) && len(e.Missing()) == 0 {
		e.applyFrontier()
	}
}

// applyFrontier judges every role on the ledger as it was before the visit (G3), and then counts the visit once.
// Where roles earn by approval, only its violations count (A7).
func (e *Episode) applyFrontier() {
	visit := e.visits[e.frontier]
	next := e.ledger.after(e.config.gains(e.roles, visit), e.config.window)
	if e.config.byApproval {
		next = e.afterViolations(e.ledger, visit)
	}
	for _, role := range e.roles {
		before, after := e.ledger.Total[role], next.Total[role]
		belief, disbelief, uncertainty := e.config.opinion(before.R, before.S)
		ceiling := e.config.Ceiling(before.R, before.S)
		decision, reason := decide(visit[role], ceiling)
		e.transitions = append(e.transitions, Transition{
			Episode: e.name, Visit: e.frontier, Role: role,
			R: before.R.RatString(), S: before.S.RatString(),
			Belief: belief.RatString(), Disbelief: disbelief.RatString(), Uncertainty: uncertainty.RatString(),
			Ceiling: ceiling, Decision: decision, Reason: reason,
			RAfter: after.R.RatString(), SAfter: after.S.RatString(),
		})
	}
	e.ledger = next
	e.frontier++
}

// Close seals the episode (F4).
func (e *Episode) Close() { e.closed = true }

// Closed reports whether the episode is sealed.
func (e *Episode) Closed() bool { return e.closed }

// Finished reports whether the episode is closed or applied to its last visit (S4).
func (e *Episode) Finished() bool { return e.closed || e.frontier == len(e.visits) }

// Frontier is the number of visits applied.
func (e *Episode) Frontier() int { return e.frontier }

// Missing lists, in the episode's order, the roles that the visit at the frontier lacks. After the last visit it is empty.
func (e *Episode) Missing() []string {
	missing := []string{}
	if e.frontier == len(e.visits) {
		return missing
	}
	for _, role := range e.roles {
		if _, observed := e.visits[e.frontier][role]; !observed {
			missing = append(missing, role)
		}
	}
	return missing
}

// Ledger is each role's evidence at the frontier.
func (e *Episode) Ledger() map[string]Evidence {
	view := map[string]Evidence{}
	for role, a := range e.ledger.Total {
		view[role] = Evidence{R: a.R.RatString(), S: a.S.RatString()}
	}
	return view
}

// Transitions lists every decision so far, by visit and then in the episode's order of roles.
func (e *Episode) Transitions() []Transition { return append([]Transition{}, e.transitions...) }

// Takeover opens the one successor of a finished episode. It starts from this episode's ledger and window (S5), plus
// the violations that were accepted but never applied (S6). This episode's own ledger stays as it is.
func (e *Episode) Takeover(name string, visits int) (*Episode, error) {
	if !e.Finished() {
		return nil, ErrUnfinished
	}
	if e.takenOver {
		return nil, ErrTakenOver
	}
	next, err := NewEpisode(name, e.config, e.roles, visits)
	if err != nil {
		return nil, err
	}
	next.ledger, e.takenOver = e.bequest(), true
	return next, nil
}

// bequest is the ledger that a successor starts from.
func (e *Episode) bequest() ledger {
	carried := e.ledger
	for _, unapplied := range e.visits[e.frontier:] {
		carried = e.afterViolations(carried, unapplied)
	}
	return carried
}

// afterViolations counts a visit as S6 and A7 do. One with a violation gains s but no r, and any other does not count.
func (e *Episode) afterViolations(l ledger, visit Visit) ledger {
	if visit.violations() == 0 {
		return l
	}
	gains := e.config.gains(e.roles, visit)
	for role, gain := range gains {
		gains[role] = amount{R: whole(0), S: gain.S}
	}
	return l.after(gains, e.config.window)
}

// Clone returns a copy that changes independently.
func (e *Episode) Clone() *Episode {
	clone := *e
	clone.transitions = slices.Clone(e.transitions)
	clone.visits = nil
	for _, visit := range e.visits {
		clone.visits = append(clone.visits, maps.Clone(visit))
	}
	return &clone
}

func distinct(names []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(names)))) == len(names)
}
