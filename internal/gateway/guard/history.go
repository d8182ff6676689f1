package guard

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/internal/gateway/calls"
	"github.com/tac/tac/internal/gateway/policy"
)

// Call is what a gateway's log says of one call.
type Call struct {
	ID    string    `json:"id"`
	Store string    `json:"store"`
	Time  time.Time `json:"time,omitzero"` // the store's own word; records of format 1 have none
	wire.Slot
	PayloadDigest wire.Digest     `json:"payload_digest"`
	Client        string          `json:"client,omitempty"`
	Tool          string          `json:"tool"`
	Arguments     json.RawMessage `json:"arguments,omitempty"`
	// Files are those that its paths led to when it was judged, and Place is where it was made.
	Files []string `json:"files,omitempty"`
	Place string   `json:"place,omitempty"`
	// Withheld says that the log has only the paths among its arguments, because it touched secrets.
	Withheld bool `json:"withheld,omitempty"`
	// Doubts is set if this is no call of the agent's, but keeps open the one with that ID, which was cancelled late.
	Doubts   string      `json:"doubts,omitempty"`
	Level    int         `json:"level"`
	Policy   wire.Digest `json:"policy"`
	Decision string      `json:"decision"`
	Reason   string      `json:"reason"`
	Rules    []Rule      `json:"rules"`
	// Pending says that a person can still approve the call.
	Pending  bool         `json:"pending"`
	Approver string       `json:"approver,omitempty"`
	Verdict  wire.Verdict `json:"verdict,omitempty"`
	// Ending is "done", "failed" or "indeterminate", and empty for a call that was never sent.
	Ending string `json:"ending,omitempty"`

	payload []byte
}

// Rule is one that fired. When and Message are from the policy's text in the log; the gateway's own checks have none.
type Rule struct {
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	When    string `json:"when,omitempty"`
	Message string `json:"message,omitempty"`
}

// Refused reports whether the gate withheld the call, and it has not run since.
func (c Call) Refused() bool { return c.Decision != gate.Execute && c.Ending == "" }

func newCall(s *consumer.Store, r *wire.Request, record wire.Record) *Call {
	facts := calls.Read(record.Payload)
	c := &Call{
		ID: calls.ID(r.Slot(), r.PayloadDigest), Store: s.Dir(), Slot: r.Slot(), PayloadDigest: r.PayloadDigest, Client: r.Client,
		Tool: facts.Tool, Arguments: compact(policy.ParseCall(calls.Line(record.Payload)).Arguments),
		Files: facts.Files, Place: facts.Place.Digest, Withheld: facts.Withheld, Doubts: facts.Doubts,
		Level: r.RequestedAutonomy, Policy: r.PolicyDigest, Rules: []Rule{}, payload: record.Payload,
	}
	if record.Time != 0 {
		c.Time = time.UnixMilli(record.Time).UTC()
	}
	return c
}

// tell adds what a record says to the call that it is about.
func tell(body wire.Body, find func(episode string, visit int) *Call) {
	switch b := body.(type) {
	case *wire.Binding:
		if approver, withdrawn := strings.CutPrefix(b.Operation, calls.Withdrawal); withdrawn && b.Series == calls.Series {
			slot := calls.SlotOf(b.Resource)
			c := find(slot.Episode, slot.Visit)
			c.Approver, c.Verdict = approver, wire.Deny
		}
	case *wire.Receipt:
		c := find(b.Episode, b.Visit)
		for _, finding := range policy.Recall(b.Findings) {
			c.Rules = append(c.Rules, Rule{Kind: finding.Kind, Name: finding.Rule})
		}
	case *wire.Application:
		c := find(b.Episode, b.Visit)
		c.Decision, c.Reason = b.Transitions[0].Decision, b.Transitions[0].Reason
	case *wire.Approval:
		c := find(b.Episode, b.Visit)
		c.Approver, c.Verdict = b.Approver, b.Verdict
	case *wire.Intent:
		c := find(b.Episode, b.Visit)
		if approver, withdrawn := strings.CutPrefix(b.Sink, calls.Withdrawal); withdrawn {
			c.Approver, c.Verdict = approver, wire.Deny
		} else {
			c.Ending = consumer.Indeterminate
		}
	case *wire.Result:
		if c := find(b.Episode, b.Visit); c.Ending != "" {
			c.Ending = string(b.Ending)
		}
	}
}

// policies holds the texts that a store's calls were judged by. One that the log lacks is nil.
type policies map[wire.Digest]*policy.Policy

// quote gives a call's rules their text.
func (known policies) quote(ctx context.Context, s *consumer.Store, c Call) Call {
	c.Rules = slices.Clone(c.Rules)
	for i, rule := range c.Rules {
		if _, looked := known[c.Policy]; !looked {
			known[c.Policy], _ = policyWith(ctx, s, c.Policy) // Format 1 keeps no text.
		}
		if p := known[c.Policy]; p != nil {
			if at := slices.IndexFunc(p.Rules, func(r policy.Rule) bool { return r.Name == rule.Name && r.Kind == rule.Kind }); at >= 0 {
				c.Rules[i].When, c.Rules[i].Message = p.Rules[at].When, p.Rules[at].Message
			}
		}
	}
	return c
}

// ErrNoCall is wrapped by the error for an id that no call has.
var ErrNoCall = errors.New("there is no such call")

// Find returns the call with an id. It reads only that call's records, so it leaves Pending false, and misses a denial
// that has a slot of its own (C10).
func Find(ctx context.Context, s *consumer.Store, id string) (Call, error) {
	slot := calls.SlotOf(id)
	var entries []storage.Entry
	if err := s.Core(access.Key{}).Inspect(ctx, func(log storage.Snapshot) (err error) {
		entries, err = log.History(slot.Episode, 0)
		return err
	}); err != nil {
		return Call{}, err
	}
	c, found := new(Call), false
	for _, e := range entries {
		if e.Index != int64(slot.Visit) { // With one role, a slot's number is its visit.
			continue
		}
		body, err := wire.Decode(e.Kind, e.Body)
		if r, isRequest := body.(*wire.Request); isRequest && calls.ID(slot, r.PayloadDigest) == id {
			var record wire.Record
			record, err = recordWith(ctx, s, e.Sequence, r.PayloadDigest)
			c, found = newCall(s, r, record), true
		}
		if err != nil {
			return Call{}, err
		}
		tell(body, func(string, int) *Call { return c })
	}
	if !found {
		return Call{}, fmt.Errorf("%w: %q", ErrNoCall, id)
	}
	return *c, nil
}

// Pending calls each for every call that waits for a person, oldest first. It reads no record of a call that is finished.
func Pending(ctx context.Context, s *consumer.Store, each func(Call) error) error {
	if _, err := archive.Publish(ctx, s); err != nil { // This refuses a database that is behind its archive.
		return err
	}
	return withBook(ctx, s, func(b *book) error {
		known := policies{}
		for _, waiting := range b.In(calls.Waiting) {
			if !b.Waits(waiting.Slot) {
				continue
			}
			c, err := Find(ctx, s, waiting.ID())
			if c.Pending = true; err != nil {
				return err
			}
			if err := each(known.quote(ctx, s, c)); err != nil {
				return err
			}
		}
		return nil
	})
}

// history puts all calls together, from a log's first record on.
type history struct {
	store    *consumer.Store
	since    time.Time
	index    *calls.Index
	policies policies
	calls    map[wire.Slot]*Call
	// changed holds the calls that have changed since the last flush, and pending those that waited then.
	changed, pending []*Call
}

func (h *history) take(record wire.Record) error {
	message, err := record.Parse()
	if err := cmp.Or(err, h.index.Apply(record)); err != nil {
		return err
	}
	if r, isRequest := message.Body.(*wire.Request); isRequest && calls.InSeries(r.Episode) {
		if c := newCall(h.store, r, record); !c.Time.Before(h.since) {
			h.calls[c.Slot] = c
		}
	}
	tell(message.Body, func(episode string, visit int) *Call {
		c := h.calls[wire.Slot{Episode: episode, Visit: visit, Role: calls.Role}]
		if c == nil { // It is older than what was asked for.
			return new(Call)
		}
		h.changed = append(h.changed, c)
		return c
	})
	return nil
}

// flush calls each for every call that has changed since the last time, once, in the order of their first changes.
func (h *history) flush(ctx context.Context, each func(Call) error) error {
	seen, candidates, changes := map[*Call]bool{}, slices.Concat(h.changed, h.pending), len(h.changed)
	h.changed, h.pending = nil, nil
	for i, c := range candidates {
		if seen[c] {
			continue
		}
		if seen[c], c.Pending = true, h.index.Waits(c.Slot); c.Pending {
			h.pending = append(h.pending, c)
		}
		if i < changes || !c.Pending {
			if err := each(h.policies.quote(ctx, h.store, *c)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Calls audits a gateway's archive, and then calls each for every call from since on, oldest first. With follow it goes
// on until ctx ends, and gives a call again whenever something has happened to it.
func Calls(ctx context.Context, s *consumer.Store, since time.Time, follow bool, each func(Call) error) (err error) {
	h := &history{store: s, since: since, index: calls.New(), policies: policies{}, calls: map[wire.Slot]*Call{}}
	if _, err := archive.Read(ctx, s, h.take); err != nil {
		return err
	}
	auditor := dispatch.New(s)
	defer func() { err = errors.Join(err, auditor.Close()) }()
	for err = h.flush(ctx, each); err == nil && follow; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(IdleTime / 4):
		}
		if err = h.catchUp(context.WithoutCancel(ctx), auditor); err == nil {
			err = h.flush(ctx, each)
		}
	}
	return err
}

// catchUp takes in the new records once they have passed the audit.
func (h *history) catchUp(ctx context.Context, auditor *dispatch.Dispatcher) error {
	head, err := h.store.Log().Head(ctx)
	if err != nil || head == h.index.Head {
		return err
	}
	if err := auditor.CatchUp(ctx); err != nil {
		return err
	}
	return h.store.Log().Records(ctx, h.index.Head.Sequence, head.Sequence, h.take)
}
