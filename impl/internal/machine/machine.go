// Package machine is the protocol as a deterministic state machine. Each operation checks its input
// against the state, and either changes nothing or changes the state and emits log entries.
//
// The live store and the audit run this same machine. Neither storage nor locking is its concern:
// only Prepare may be called concurrently, and an episode that is not in memory is read back
// through a History.
package machine

import (
	"fmt"
	"sync/atomic"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// History reads back an episode's entries after a sequence number, in order. Signature and Payload
// are not needed.
type History func(episode string, after int64) ([]storage.Entry, error)

// Machine is one consumer's state.
type Machine struct {
	audience string
	root     *wire.PublicKey

	head        storage.Head
	provisioned atomic.Pointer[provisioning]
	episodes    cache
	emitted     []storage.Entry
}

// New returns the machine of a log that holds only its genesis record. It keeps about capacity slots in memory.
func New(log storage.Identity, history History, capacity int) *Machine {
	m := &Machine{audience: log.Audience, root: log.Root, episodes: cache{history: history, capacity: capacity}}
	m.Forget()
	m.head = storage.Head{Chain: log.Genesis().Chain}
	return m
}

// Head returns the end of the log, emitted entries included.
func (m *Machine) Head() storage.Head { return m.head }

// Drain returns the entries emitted since the last call.
func (m *Machine) Drain() []storage.Entry {
	entries := m.emitted
	m.emitted = nil
	return entries
}

// Forget drops all that is in memory, as is needed when emitted entries were not stored after all.
// Resume must follow.
func (m *Machine) Forget() {
	m.head, m.emitted = storage.Head{Sequence: -1}, nil
	m.provisioned.Store(&provisioning{})
	m.episodes.clear()
}

// Resume moves to a head that others have written, given the provisioning entries since the
// machine's own head. Episodes catch up as they are next used. Of several grants entries, only the
// last needs its Body.
func (m *Machine) Resume(head storage.Head, entries []storage.Entry) error {
	p, err := m.provisioned.Load().restore(entries)
	if err != nil {
		return err
	}
	m.provisioned.Store(p)
	m.episodes.generation++
	m.head = head
	return nil
}

// Trim releases the least recently used episodes. All emitted entries must be in the History.
func (m *Machine) Trim() { m.episodes.trim() }

// Submit decides a message. The error is the History's, and then nothing has changed.
func (m *Machine) Submit(in *Input) (wire.Answer, error) {
	switch body := in.message.Body.(type) {
	case *wire.Grants:
		return m.installGrants(in, body), nil
	case *wire.Plan:
		return m.installPlan(in, body)
	case *wire.Series:
		return m.installSeries(in, body), nil
	case *wire.Binding:
		return m.bind(in, body)
	case *wire.Request:
		return m.admit(in, body)
	case *wire.Receipt:
		return m.accept(in, body)
	case *wire.Approval:
		return m.approve(in, body)
	}
	return reject(wire.Malformed, "a "+string(in.message.Body.Kind())+" is not submitted to a store"), nil
}

func outcome(o wire.Outcome) wire.Answer { return wire.Answer{Outcome: o} }

func reject(reason wire.Reason, detail string) wire.Answer {
	return wire.Answer{Outcome: wire.Rejected, Reason: reason, Detail: detail}
}

// answered reports whether a step gave an answer; the zero Answer lets a message go on.
func answered(a wire.Answer) bool { return a.Outcome != "" }

// answerSecond answers a message for a slot that is taken.
func answerSecond(same bool) wire.Answer {
	if same {
		return outcome(wire.Duplicate)
	}
	return outcome(wire.ConflictingDuplicate)
}

func unknownEpisode(name string) wire.Answer {
	return reject(wire.UnknownEpisode, fmt.Sprintf("there is no episode %q", name))
}

func episodeClosed(e *episode) wire.Answer {
	return reject(wire.EpisodeClosed, fmt.Sprintf("the episode %q is closed", e.name))
}
