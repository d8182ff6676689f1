// Package machinetest lets the checks outside impl/ drive the protocol's state machine with no store around it, copy it
// and compare it. It is for TAC's own verification, and no program that runs the protocol imports it.
package machinetest

import (
	"slices"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/access"
)

type (
	// Input is a prepared message.
	Input = machine.Input
	// Order asks for an effect.
	Order = machine.Order
	// Basis is what a permission rests on.
	Basis = machine.Basis
	// Refusal is why an order is not carried out.
	Refusal = machine.Refusal
	// View is a copy of an episode.
	View = machine.View
	// Approved is a verdict in a View.
	Approved = machine.Approved
	// Dispatched is an intent in a View.
	Dispatched = machine.Dispatched
)

// The machine's own errors.
var (
	ErrUnknownEpisode = machine.ErrUnknownEpisode
	ErrNoIntent       = machine.ErrNoIntent
	ErrSettled        = machine.ErrSettled
)

// Machine is the real machine, with the log that it reads back from. Neither it nor its copies are safe for concurrent use.
type Machine struct {
	*machine.Machine
	Log []storage.Entry

	digests digests
}

// New returns a machine whose log holds its genesis record.
// Only this module can call it.
func New(_ access.Key, identity storage.Identity) *Machine {
	m := &Machine{Log: []storage.Entry{identity.Genesis()}, digests: digests{}}
	m.Machine = machine.New(identity, m.history, 0)
	return m
}

func (m *Machine) history(episode string, after int64) (entries []storage.Entry, _ error) {
	for i := range m.Log {
		if m.Log[i].Episode == episode && m.Log[i].Sequence > after {
			entries = append(entries, m.Log[i])
		}
	}
	return entries, nil
}

// Commit moves the emitted entries to the log, and returns them.
func (m *Machine) Commit() []storage.Entry {
	entries := m.Drain()
	if len(entries) > 0 {
		m.Log = append(slices.Clip(m.Log), entries...)
	}
	return entries
}

// Follow takes a longer log that another machine has written, as a second handle of a store does.
func (m *Machine) Follow(log []storage.Entry) error {
	provisioning := slices.DeleteFunc(slices.Clone(log[len(m.Log):]), func(e storage.Entry) bool { return e.Episode != "" })
	m.Log = log
	return m.Resume(storage.Head{Sequence: log[len(log)-1].Sequence, Chain: log[len(log)-1].Chain}, provisioning)
}
