package machine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tac/tac/impl/wire"
)

// ErrUnknownEpisode is wrapped by the error for an episode that does not exist.
var ErrUnknownEpisode = errors.New("no such episode")

// complete reports whether the episode has this visit, and a receipt for each of its roles.
func (e *episode) complete(visit int) bool {
	return visit < e.visits() && !slices.ContainsFunc(e.visit(visit), func(s slot) bool { return s.receipt == nil })
}

// apply feeds a complete visit to the ledger and moves the frontier past it. A new application has
// no transitions yet, and is given the gate's. A stored one keeps those that were committed.
func (e *episode) apply(application *wire.Application) {
	slots := e.visit(application.Visit)
	seen := make([]wire.Observation, len(slots))
	for i, s := range slots {
		seen[i] = s.receipt.observation
	}
	var transitions []wire.Transition
	transitions, e.ledger = e.gate.Apply(e.ledger, e.name, application.Visit, seen)
	if application.Transitions == nil {
		application.Transitions = transitions
	}
	for i := range slots {
		slots[i].transition = &application.Transitions[i]
	}
	e.frontier = application.Visit + 1
}

// advance applies every complete visit from the frontier up.
func (m *Machine) advance(e *episode) {
	for e.complete(e.frontier) {
		m.recordEvent(e, e.frontier, &wire.Application{Episode: e.name, Visit: e.frontier})
	}
}

func (m *Machine) mustGet(name string) (*episode, error) {
	e, err := m.episodes.get(name)
	if e == nil && err == nil {
		err = fmt.Errorf("%w: %q", ErrUnknownEpisode, name)
	}
	return e, err
}

// Close seals an episode, unless it is closed already.
func (m *Machine) Close(name string) error {
	e, err := m.mustGet(name)
	if err != nil || e.closed {
		return err
	}
	m.recordEvent(e, 0, &wire.Closure{Episode: name})
	return nil
}
