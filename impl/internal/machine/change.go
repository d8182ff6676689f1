package machine

import (
	"crypto/sha512"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// The state changes only in the two fold methods below. An operation that has passed its checks
// calls a record method, which folds and emits an entry. Loading folds the same entry again.

// change is what an episode needs to know of an entry.
type change struct {
	body     wire.Body
	index    int
	identity identity    // of a request or receipt
	signer   wire.Digest // of the key that signed a request, receipt or approval
}

// fold makes a change that has passed every check.
func (e *episode) fold(c change) {
	if credit, ok := c.body.(*wire.Credit); ok {
		e.credit(credit) // Its index counts credits, not slots.
		return
	}
	switch s := &e.slots[c.index]; body := c.body.(type) {
	case *wire.Binding:
		s.proposal = bound(body)
	case *wire.Request:
		s.request = &admittedRequest{requested(body), c.identity, c.signer}
		if s.proposal != nil && s.request.command == *s.proposal {
			s.request.command = *s.proposal // sharing its strings lets the request's bytes go
		}
	case *wire.Receipt:
		s.receipt = &acceptedReceipt{body.Observation, strings.Clone(body.Issuer), c.identity, c.signer}
	case *wire.Approval:
		s.approval = acceptedApproval{body.Verdict, strings.Clone(body.Approver), c.signer}
	case *wire.Application:
		e.apply(body)
	case *wire.Closure:
		e.closed = true
	case *wire.Intent:
		s.intent = body
	case *wire.Result:
		s.result = body
	}
}

// fold installs grants or a standing plan. Grants that were replaced since need only their note.
func (p *provisioning) fold(body wire.Body, note []byte) {
	for marked := range slices.Chunk(note, 1+2*sha512.Size384) {
		p.kinds[wire.Digest(marked[1:])] = marked[0]
	}
	switch body := body.(type) {
	case *wire.Grants:
		p.grants = newSnapshot(body, p.grants)
	case *wire.Series:
		p.series[body.Series] = newStandingPlan(body)
	}
}

// recordProvisioning records grants or a standing plan.
func (m *Machine) recordProvisioning(in *Input, note []byte) {
	p := m.provisioned.Load().clone()
	p.fold(in.message.Body, note)
	m.provisioned.Store(p)
	m.emit(nil, in.entry(0, note, in.payload), in.digest)
}

// recordMessage records a plan or a binding.
func (m *Machine) recordMessage(e *episode, index int, in *Input, note []byte) {
	e.fold(change{body: in.message.Body, index: index})
	m.emit(e, in.entry(index, note, nil), in.digest)
}

// recordEvidence records a request, a receipt or an approval. Its note is the digest of the key that signed it.
func (m *Machine) recordEvidence(e *episode, index int, in *Input, signer wire.Digest, payload []byte) {
	e.fold(change{in.message.Body, index, in.identity, signer})
	m.emit(e, in.entry(index, []byte(signer), payload), in.digest)
}

// recordEvent records an event of an episode.
func (m *Machine) recordEvent(e *episode, index int, event wire.Body) {
	e.fold(change{body: event, index: index})
	entry := storage.Entry{Kind: event.Kind(), Index: int64(index), Body: wire.Encode(event)}
	m.emit(e, entry, sha512.Sum384(entry.Data(nil)))
}

func (in *Input) entry(index int, note, payload []byte) storage.Entry {
	return storage.Entry{
		Kind: in.message.Body.Kind(), Index: int64(index),
		Body: in.message.Canonical(), Signature: in.message.Signature, Payload: payload, Note: note,
	}
}

// emit gives an entry its place in the log, and in its episode if it has one.
func (m *Machine) emit(e *episode, entry storage.Entry, digest [sha512.Size384]byte) {
	m.head = storage.Head{Sequence: m.head.Sequence + 1, Chain: m.head.Chain.Link(digest)}
	entry.Sequence, entry.Chain = m.head.Sequence, m.head.Chain
	if e == nil {
		entry.Index = entry.Sequence
	} else {
		e.stamp(entry.Sequence)
		entry.Stream, entry.Episode = e.first, e.name
	}
	m.emitted = append(m.emitted, entry)
}

func (e *episode) stamp(sequence int64) {
	if e.first == 0 {
		e.first = sequence
	}
	e.last = sequence
}

// damaged is the error for a stored entry that cannot be loaded. It hides the cause's type, since a
// *[wire.Rejection] would pass for an answer to the message at hand.
func damaged(entry storage.Entry, cause error) error {
	return fmt.Errorf("record %d is %w: %s", entry.Sequence, storage.ErrDamaged, cause.Error())
}

var errMisplaced = errors.New("it does not fit its episode")

// load folds a stored entry into its episode, which is nil before the first. The entry passed every
// check when it was emitted, so load only makes sure that a damaged one cannot cause a panic.
func load(e *episode, name string, entry storage.Entry) (*episode, error) {
	body, err := wire.Decode(entry.Kind, entry.Body)
	if err != nil {
		return nil, err
	}
	c := change{body: body, index: int(entry.Index)}
	switch body := body.(type) {
	case *wire.Plan:
		e, err = planEpisode(body, identify(body))
	case *wire.Request, *wire.Receipt, *wire.Approval:
		c.identity, c.signer = identify(body), wire.Digest(entry.Note)
	}
	if e == nil && err == nil {
		e, err = openedEpisode(name, entry.Note)
	}
	if err != nil {
		return nil, err
	}
	if !e.fits(c) {
		return nil, errMisplaced
	}
	e.fold(c)
	e.stamp(entry.Sequence)
	return e, nil
}

// fits reports whether the episode has all that c rests on.
func (e *episode) fits(c change) bool {
	if credit, ok := c.body.(*wire.Credit); ok {
		return slices.Contains(e.roles, credit.Role)
	}
	if c.index < 0 || c.index >= len(e.slots) {
		return false
	}
	switch body := c.body.(type) {
	case *wire.Application:
		return e.complete(body.Visit) && len(body.Transitions) == len(e.roles)
	case *wire.Approval:
		return e.slots[c.index].transition != nil
	}
	return true
}
