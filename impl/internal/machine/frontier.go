package machine

import (
	"errors"
	"fmt"

	"github.com/tac/tac/impl/wire"
)

// ErrUnknownEpisode is wrapped by the error for an episode that does not exist.
var ErrUnknownEpisode = errors.New("no such episode")

// observations returns a visit's observations in role order, or nil while any is missing.
func (e *episode) observations(visit int) []wire.Observation {
	var seen []wire.Observation
	for _, s := range e.visit(visit) {
		if s.receipt == nil {
			return nil
		}
		seen = append(seen, s.receipt.observation)
	}
	return seen
}

// apply feeds a complete visit to the ledger and moves the frontier past it.
func (e *episode) apply(visit int, seen []wire.Observation) []wire.Transition {
	var transitions []wire.Transition
	transitions, e.ledger = e.gate.Apply(e.ledger, e.name, visit, seen)
	e.frontier = visit + 1
	return transitions
}

func (e *episode) commit(application *wire.Application) {
	for i := range application.Transitions {
		e.visit(application.Visit)[i].transition = &application.Transitions[i]
	}
}

// advance applies every complete visit from the frontier up.
func (m *Machine) advance(e *episode) {
	for visit := e.frontier; visit < e.visits(); visit++ {
		seen := e.observations(visit)
		if seen == nil {
			return
		}
		application := &wire.Application{Episode: e.name, Visit: visit, Transitions: e.apply(visit, seen)}
		e.commit(application)
		m.emitEvent(e, visit, application)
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
	e.closed = true
	m.emitEvent(e, 0, &wire.Closure{Episode: name})
	return nil
}
