// Package calls is all that gateways remember: which calls wait, are approved, denied or open, and what each tool has
// earned. An [Index] is a fold over a store's log, and does no I/O. Give each record to [Index.Apply], and ask
// [Index.Decide] about a new call. Comments cite section C of spec/protocol.md.
package calls

import (
	"crypto/sha512"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// State is how far a call has come.
type State int

// The states. A call that can neither run nor stop another is not in the index.
const (
	Proposed  State = iota // its visit is not applied yet
	Forbidden              // the same, and a norm or a veto has fired
	Claimable              // it may run, and has no intent yet
	Waiting
	Approved
	Replaced // it waited or was approved, and can now only be denied
	Denied
	Open
)

// Call is one visit of the series.
type Call struct {
	Facts
	Slot wire.Slot
	// Sequence is the number of its request's record, and Digest that of its payload.
	Sequence int64
	Digest   wire.Digest
	State    State
	// Approver stands for the key that approved it, if one has.
	Approver   wire.Digest
	ApprovedAt time.Time
}

// ID returns the name under which people know the call.
func (c *Call) ID() string { return ID(c.Slot, c.Digest) }

// Withdrawal starts the sink's name in an intent that withdraws an approval, or the operation of a binding that does so.
// Such a binding's resource is the call's ID (C10).
const Withdrawal = "withdrawn by "

// Index is the state after some record of a log.
type Index struct {
	state
	byTool map[string][]*Call
	gate   *gate.Gate // nil before the first standing plan
}

// state is the part of an index that a cache keeps.
type state struct {
	Head  storage.Head
	Calls map[wire.Slot]*Call
	Trust map[ToolPlace]*Standing
	Keys  keys

	Controller wire.Controller
	Policy     wire.Digest // of the latest standing plan
	Ledger     gate.Ledger // the series' own, under supervision
	// Shadow is as in the latest standing plan, and EpisodeShadow as in the latest episode.
	Shadow, EpisodeShadow bool

	// Next is the number of the slot for the next visit. Stuck says that it has a binding already, so that its episode must
	// be closed first. A gateway commits a visit whole, so that slot will never be applied.
	Next  int64
	Stuck bool
}

// New returns the index of a log that has no record yet.
func New() *Index {
	return &Index{
		state: state{
			Head: storage.Head{Sequence: -1}, Calls: map[wire.Slot]*Call{}, Trust: map[ToolPlace]*Standing{},
			Keys: keys{Retired: map[wire.Digest]bool{}},
		},
		byTool: map[string][]*Call{},
	}
}

// Apply takes in the next record. If that does not continue the chain, or its payload is not the one that was signed, the
// error wraps [storage.ErrDamaged] and nothing changes (C1).
func (x *Index) Apply(record wire.Record) error {
	if record.Sequence != x.Head.Sequence+1 || record.Chain != x.Head.Chain.Link(sha512.Sum384(record.Data)) {
		return fmt.Errorf("record %d is %w: it does not fit the chain", x.Head.Sequence+1, storage.ErrDamaged)
	}
	message, err := record.Parse()
	if err != nil {
		return err
	}
	switch body := message.Body.(type) {
	case *wire.Grants:
		x.grant(body)
	case *wire.Series:
		err = x.plan(body)
	case *wire.Takeover:
		if x.owns(body.Episode) {
			x.EpisodeShadow = x.Shadow
		}
	case *wire.Binding:
		x.bind(body)
	case *wire.Closure:
		if body.Episode == Slot(x.Next).Episode {
			x.Next, x.Stuck = (x.Next/EpisodeVisits+1)*EpisodeVisits, false
		}
	case *wire.Request:
		err = x.request(body, record)
	case *wire.Receipt:
		x.change(body.Episode, body.Visit, func(c *Call) { x.assess(c, body.Observation) })
	case *wire.Application:
		x.change(body.Episode, body.Visit, func(c *Call) { x.decide(c, body.Transitions[0].Decision) })
		if body.Episode == Slot(x.Next).Episode {
			x.Next, x.Stuck = x.Next+1, false
		}
	case *wire.Approval:
		x.change(body.Episode, body.Visit, func(c *Call) { x.verdict(c, body, time.UnixMilli(record.Time)) })
	case *wire.Credit:
		if x.owns(body.Episode) {
			x.Ledger = x.gate.Credit(x.Ledger, 0)
		}
	case *wire.Intent:
		x.change(body.Episode, body.Visit, func(c *Call) { x.intend(c, body.Sink) })
	case *wire.Result:
		x.change(body.Episode, body.Visit, x.remove)
	}
	if err == nil {
		x.Head = storage.Head{Sequence: record.Sequence, Chain: record.Chain}
	}
	return err
}

// owns reports whether an episode is the series'. In a store without that series, a plain plan may have such a name.
func (x *Index) owns(episode string) bool { return x.gate != nil && InSeries(episode) }

// change edits the call in a slot, if the index has it. A denial is final.
func (x *Index) change(episode string, visit int, edit func(*Call)) {
	if c := x.Calls[wire.Slot{Episode: episode, Visit: visit, Role: Role}]; c != nil && c.State != Denied {
		edit(c)
	}
}

func (x *Index) plan(series *wire.Series) (err error) {
	if series.Series == Series {
		x.Controller, x.Policy, x.Shadow = series.Controller, series.PolicyDigest, series.Shadow != nil && *series.Shadow
		x.gate, err = gate.New(x.Controller, []string{Role})
	}
	return err
}

func (x *Index) bind(b *wire.Binding) {
	if b.Series != Series {
		return
	}
	if x.Stuck = x.Stuck || b.Slot() == Slot(x.Next); b.Operation == ResetOperation {
		x.forget(func(tool string) bool {
			return b.PayloadDigest == wire.Sum(nil) || b.PayloadDigest == wire.Sum([]byte(tool))
		})
	}
	if slot := SlotOf(b.Resource); strings.HasPrefix(b.Operation, Withdrawal) {
		x.change(slot.Episode, slot.Visit, x.deny)
	}
}

// Supervised reports whether the series earns by approval.
func (x *Index) Supervised() bool { return x.gate != nil && x.gate.EarnsByApproval() }

// CheckPayload returns an error that wraps [storage.ErrDamaged] unless a request's record has the payload that was signed.
func CheckPayload(record wire.Record, signed wire.Digest) error {
	if wire.Sum(record.Payload) != signed {
		return fmt.Errorf("record %d is %w: its payload is not the one that was signed", record.Sequence, storage.ErrDamaged)
	}
	return nil
}

func (x *Index) request(r *wire.Request, record wire.Record) error {
	if !x.owns(r.Episode) {
		return nil
	}
	if err := CheckPayload(record, r.PayloadDigest); err != nil {
		return err
	}
	c := &Call{Facts: Read(record.Payload), Slot: r.Slot(), Sequence: record.Sequence, Digest: r.PayloadDigest}
	for _, earlier := range x.byTool[c.Tool] {
		if earlier.repeatedBy(c.Facts) {
			earlier.replace()
		}
	}
	x.add(c)
	return nil
}

func (x *Index) add(c *Call) { x.Calls[c.Slot], x.byTool[c.Tool] = c, append(x.byTool[c.Tool], c) }

func (x *Index) remove(c *Call) {
	delete(x.Calls, c.Slot)
	if x.byTool[c.Tool] = slices.DeleteFunc(x.byTool[c.Tool], func(other *Call) bool { return other == c }); len(x.byTool[c.Tool]) == 0 {
		delete(x.byTool, c.Tool)
	}
}

func (c *Call) replace() {
	if c.State == Waiting || c.State == Approved {
		c.State = Replaced
	}
}

func (x *Index) assess(c *Call, seen wire.Observation) {
	if !seen.Compliant || seen.PropertyVeto {
		c.State = Forbidden
	}
	if !seen.Compliant {
		clear(x.Trust)
		x.Ledger = x.gate.Carry(x.Ledger, []int{0})
	}
}

func (x *Index) decide(c *Call, decision string) {
	switch {
	case decision == gate.Execute || x.EpisodeShadow:
		c.State = Claimable
	case c.State == Proposed && x.Supervised():
		c.State = Waiting
	default:
		x.remove(c)
	}
}

func (x *Index) verdict(c *Call, a *wire.Approval, at time.Time) {
	if a.Verdict == wire.Deny {
		x.deny(c)
		return
	}
	if c.Approver, c.ApprovedAt = x.Keys.approver(a.KeyID), at; c.State == Waiting {
		c.State = Approved
	}
	x.earn(c)
}

func (x *Index) deny(c *Call) {
	c.State = Denied
	x.forget(func(tool string) bool { return tool == c.Tool })
}

func (x *Index) intend(c *Call, sink string) {
	if c.State = Open; strings.HasPrefix(sink, Withdrawal) {
		x.deny(c)
	}
}
