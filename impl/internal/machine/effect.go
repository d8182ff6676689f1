package machine

import (
	"errors"
	"fmt"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
)

// Order asks for one slot's effect.
type Order struct {
	wire.Slot
	Operation, Resource string
	Digest              wire.Digest

	Sink          string
	Transactional bool
}

// resumes reports whether the order goes to the very sink that intent named, and that sink can be
// asked twice.
func (o Order) resumes(intent *wire.Intent) bool {
	return o.Transactional && intent.Transactional && o.Sink == intent.Sink
}

// Code is the cause of a Refusal.
type Code string

// The codes of D2 to D5 in spec/protocol.md, in the order in which they are tried.
const (
	NotAdmitted     Code = "not_admitted"
	CommandMismatch Code = "command_mismatch"
	Undecided       Code = "undecided"
	NotPermitted    Code = "not_permitted"
	Duplicate       Code = "duplicate"
	Indeterminate   Code = "indeterminate"
	Revoked         Code = "revoked"
)

// Refusal is why an order is not carried out.
type Refusal struct {
	Code       Code
	Detail     string
	Transition *wire.Transition // once the slot is decided
}

func (r *Refusal) Error() string { return string(r.Code) + ": " + r.Detail }

// Basis is all that a permission rests on.
type Basis struct {
	Transition wire.Transition
	Enforced   bool

	request  admittedRequest
	receipt  acceptedReceipt
	approval acceptedApproval
	changes  int // how many visits and credits the ledger has counted
	ledger   gate.Ledger
}

// Agrees reports whether b, read from the store, matches a reconstruction that has read at least
// as far. A visit or a credit in between carries the ledger in its record, which the
// reconstruction has compared.
func (b Basis) Agrees(rebuilt Basis) bool {
	if b.Transition != rebuilt.Transition || b.Enforced != rebuilt.Enforced || b.request != rebuilt.request || b.receipt != rebuilt.receipt {
		return false
	}
	if b.approval.verdict != "" && b.approval != rebuilt.approval {
		return false
	}
	return b.changes < rebuilt.changes || b.changes == rebuilt.changes && b.ledger.Equal(rebuilt.ledger)
}

// target is an order's slot, once it is known to hold a decided request.
type target struct {
	*slot
	episode *episode
	index   int
}

func (t target) refuse(code Code, detail string) error {
	transition := *t.transition
	return &Refusal{code, detail, &transition}
}

func (t target) basis() Basis {
	e := t.episode
	return Basis{*t.transition, !e.shadow, *t.request, *t.receipt, t.approval, e.frontier + e.credits, e.ledger}
}

// locate returns a target whose slot is nil if there is no such slot.
func (m *Machine) locate(at wire.Slot) (target, error) {
	e, err := m.episodes.get(at.Episode)
	if e == nil {
		return target{}, err
	}
	s, index := e.find(at.Visit, at.Role)
	return target{s, e, index}, nil
}

// decidedFor holds an order to D2, D3, D8 and A6.
func (m *Machine) decidedFor(o Order) (target, error) {
	t, err := m.locate(o.Slot)
	if err != nil {
		return t, err
	}
	if t.slot == nil || t.request == nil {
		return t, &Refusal{Code: NotAdmitted, Detail: fmt.Sprintf("the slot %q has no admitted request", o.Slot)}
	}
	if o.Operation != t.request.operation || o.Resource != t.request.resource || o.Digest != t.request.digest {
		return t, &Refusal{Code: CommandMismatch, Detail: "the operation, resource or bytes are not those of the admitted request"}
	}
	if t.transition == nil {
		return t, &Refusal{Code: Undecided, Detail: fmt.Sprintf("the episode is still waiting for receipts of visit %d", t.episode.frontier)}
	}
	if t.transition.Decision != gate.Execute && t.approval.verdict != wire.Approve && !t.episode.shadow {
		return t, t.refuse(NotPermitted, fmt.Sprintf("the decision is %s (%s)", t.transition.Decision, t.transition.Reason))
	}
	return t, nil
}

// permitted holds an order to D2 to D5.
func (m *Machine) permitted(o Order) (target, error) {
	t, err := m.decidedFor(o)
	if err != nil {
		return t, err
	}
	if t.result != nil {
		return t, t.refuse(Duplicate, fmt.Sprintf("the slot was dispatched before, and ended as %s", t.result.Ending))
	}
	if t.intent != nil && !o.resumes(t.intent) {
		return t, t.refuse(Indeterminate, fmt.Sprintf("the slot was handed to %q, which has not reported; it is never tried again", t.intent.Sink))
	}
	if signer := m.revokedSigner(t, o.Role); signer != "" {
		return t, t.refuse(Revoked, "the key that signed the "+signer+" is no longer enabled and in scope")
	}
	return t, nil
}

// revokedSigner names the message whose very key has lost its grant, or returns "".
func (m *Machine) revokedSigner(t target, role string) string {
	grants, in := m.provisioned.Load().grants, t.episode.scope(role)
	if !grants.agents[grants.keyIDs[t.request.signer]].allows(in, t.request.command) {
		return "request"
	}
	observer := grants.observers[grants.keyIDs[t.receipt.signer]]
	if !observer.Enabled || observer.Issuer != t.receipt.issuer || observer.lacks(in, t.episode.evidenceType) != "" {
		return "receipt"
	}
	if t.approval.verdict == wire.Approve && !t.episode.shadow && !grants.stillApproved(t.approval, in) {
		return "approval"
	}
	return ""
}

// Permit checks an order and changes nothing. Its error is a *Refusal, or the History's.
func (m *Machine) Permit(o Order) (Basis, error) {
	t, err := m.permitted(o)
	if err != nil {
		return Basis{}, err
	}
	return t.basis(), nil
}

// Intend checks an order as Permit does, and records the intent. If the order resumes an intent that
// is recorded already, it reports that and changes nothing.
func (m *Machine) Intend(o Order) (resumed bool, err error) {
	t, err := m.permitted(o)
	if err != nil {
		return false, err
	}
	if t.intent != nil {
		return true, nil
	}
	m.recordEvent(t.episode, t.index, &wire.Intent{
		Episode: t.episode.name, Visit: o.Visit, Role: o.Role,
		Sink: o.Sink, Transactional: o.Transactional, Enforced: !t.episode.shadow,
	})
	return false, nil
}

// Reintend repeats an intent read from a log: the order is for the slot's own admitted command.
func (m *Machine) Reintend(intent *wire.Intent) error {
	o := Order{Sink: intent.Sink, Transactional: intent.Transactional}
	o.Slot = wire.Slot{Episode: intent.Episode, Visit: intent.Visit, Role: intent.Role}
	t, err := m.locate(o.Slot)
	if err != nil {
		return err
	}
	if t.slot != nil && t.request != nil {
		o.Operation, o.Resource, o.Digest = t.request.operation, t.request.resource, t.request.digest
	}
	_, err = m.Intend(o)
	return err
}

// The errors of Settle.
var (
	ErrNoIntent = errors.New("the slot has not been dispatched")
	ErrSettled  = errors.New("the slot's dispatch has already ended")
)

// Settle records how a dispatch ended. Giving the same ending again changes nothing.
func (m *Machine) Settle(result wire.Result) error {
	t, err := m.locate(wire.Slot{Episode: result.Episode, Visit: result.Visit, Role: result.Role})
	switch {
	case err != nil:
		return err
	case t.slot == nil || t.intent == nil:
		return ErrNoIntent
	case t.result == nil:
		m.recordEvent(t.episode, t.index, &result)
	case t.result.Ending != result.Ending:
		return fmt.Errorf("%w, as %s", ErrSettled, t.result.Ending)
	}
	return nil
}
