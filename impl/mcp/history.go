package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/internal/archivefile"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
)

// Call is what a gateway's log says of one call.
type Call struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time,omitzero"` // the store's own word; records of format 1 have none
	wire.Slot
	PayloadDigest wire.Digest     `json:"payload_digest"`
	Client        string          `json:"client,omitempty"`
	Tool          string          `json:"tool"`
	Arguments     json.RawMessage `json:"arguments,omitempty"`
	Level         int             `json:"level"`
	Policy        wire.Digest     `json:"policy"`
	Decision      string          `json:"decision"`
	Reason        string          `json:"reason"`
	Rules         []Rule          `json:"rules"`
	// Pending says that a person can still approve the call, and that no later one has taken its place.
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

// exactly returns all of a call that its server acts on.
func exactly(call policy.Call) []byte {
	params := maps.Clone(call.Params)
	delete(params, "_meta")
	delete(params, "task")
	return fmt.Appendf(nil, "%s %s", call.Method, compact(params.Encode()))
}

func compact(text []byte) []byte {
	var out bytes.Buffer
	_ = json.Compact(&out, text) // What is no JSON is left out.
	return out.Bytes()
}

// Refused reports whether the gate withheld the call, and it has not run since.
func (c Call) Refused() bool { return c.Decision != gate.Execute && c.Ending == "" }

// Exact shows the whole call, safely for a terminal.
func (c Call) Exact() string { return visible(string(exactly(policy.ParseCall(c.payload)))) }

// JSON is the call on one line, safe for a terminal.
func (c Call) JSON() string { return visible(string(encode(c))) }

// String is the call on one line, safe for a terminal, and with long arguments cut short.
func (c Call) String() string {
	const longest = 200
	arguments, when := []rune(visible(string(c.Arguments))), "-"
	if len(arguments) > longest {
		arguments = append(arguments[:longest], '…')
	}
	if !c.Time.IsZero() {
		when = c.Time.Local().Format(time.DateTime)
	}
	outcome := []string{c.Decision}
	if c.Decision != gate.Execute {
		outcome[0] += " (" + c.Reason + ")"
	}
	for _, rule := range c.Rules {
		outcome = append(outcome, fmt.Sprintf("%s %q", rule.Kind, rule.Name))
	}
	if c.Verdict != "" {
		outcome = append(outcome, map[wire.Verdict]string{wire.Approve: "approved by ", wire.Deny: "denied by "}[c.Verdict]+c.Approver)
	}
	outcome = append(outcome, cmp.Or(c.Ending, map[bool]string{true: "waiting", false: "not run"}[c.Pending]))
	return fmt.Sprintf("%s  %s  %s  %s  %.80q %s", c.ID, when, cmp.Or(c.Client, "-"), visible(strings.Join(outcome, ", ")), c.Tool, string(arguments))
}

// history puts calls together from a log's records.
type history struct {
	since    time.Time
	head     storage.Head
	policies map[wire.Digest]*policy.Policy
	calls    map[wire.Slot]*Call
	pending  map[policy.Fingerprint]*Call
	changed  []*Call
}

func newHistory(since time.Time) *history {
	return &history{since: since, policies: map[wire.Digest]*policy.Policy{}, calls: map[wire.Slot]*Call{}, pending: map[policy.Fingerprint]*Call{}}
}

// change edits a call, unless it is older than what was asked for.
func (h *history) change(episode string, visit int, edit func(*Call)) {
	if c := h.calls[wire.Slot{Episode: episode, Visit: visit, Role: role}]; c != nil {
		edit(c)
		h.changed = append(h.changed, c)
	}
}

func (h *history) take(record wire.Record) error {
	h.head = storage.Head{Sequence: record.Sequence, Chain: record.Chain}
	message, err := record.Parse()
	if err != nil {
		return err
	}
	switch body := message.Body.(type) {
	case *wire.Series:
		if wire.Sum(record.Payload) == body.PolicyDigest {
			h.policies[body.PolicyDigest], _ = policy.Parse(record.Payload) // Another series' text may be no policy.
		}
	case *wire.Request:
		return h.request(body, record)
	case *wire.Receipt:
		h.change(body.Episode, body.Visit, func(c *Call) { h.assessed(c, body) })
	case *wire.Application:
		h.change(body.Episode, body.Visit, func(c *Call) {
			c.Decision, c.Reason = body.Transitions[0].Decision, body.Transitions[0].Reason
			c.Pending = c.Pending && c.Decision != gate.Execute
		})
	case *wire.Approval:
		h.change(body.Episode, body.Visit, func(c *Call) { c.Approver, c.Verdict, c.Pending = body.Approver, body.Verdict, false })
	case *wire.Intent:
		h.change(body.Episode, body.Visit, func(c *Call) { c.Ending, c.Pending = consumer.Indeterminate, false })
	case *wire.Result:
		h.change(body.Episode, body.Visit, func(c *Call) { c.Ending = string(body.Ending) })
	}
	return nil
}

func (h *history) request(r *wire.Request, record wire.Record) error {
	if wire.Sum(record.Payload) != r.PayloadDigest {
		return fmt.Errorf("record %d is %w: its payload is not the one that was signed", record.Sequence, storage.ErrDamaged)
	}
	call := policy.ParseCall(record.Payload)
	c := &Call{
		ID: callID(r.Slot(), r.PayloadDigest), Slot: r.Slot(), PayloadDigest: r.PayloadDigest, Client: r.Client, Tool: call.Tool,
		Arguments: compact(call.Arguments), Level: r.RequestedAutonomy, Policy: r.PolicyDigest, Rules: []Rule{}, payload: record.Payload,
	}
	if record.Time != 0 {
		c.Time = time.UnixMilli(record.Time).UTC()
	}
	if earlier := h.pending[call.Fingerprint]; earlier != nil && earlier.Pending {
		h.change(earlier.Episode, earlier.Visit, func(c *Call) { c.Pending = false })
	}
	if strings.HasPrefix(r.Episode, seriesName+"#") && !c.Time.Before(h.since) {
		h.calls[c.Slot], h.pending[call.Fingerprint] = c, c
	}
	return nil
}

func (h *history) assessed(c *Call, receipt *wire.Receipt) {
	p := h.policies[c.Policy]
	c.Pending = p != nil && p.Supervised() && receipt.Observation.Compliant && !receipt.Observation.PropertyVeto
	for _, finding := range policy.Recall(receipt.Findings) {
		rule := Rule{Kind: finding.Kind, Name: finding.Rule}
		if p != nil {
			if at := slices.IndexFunc(p.Rules, func(r policy.Rule) bool { return r.Name == rule.Name && r.Kind == rule.Kind }); at >= 0 {
				rule.When, rule.Message = p.Rules[at].When, p.Rules[at].Message
			}
		}
		c.Rules = append(c.Rules, rule)
	}
}

// flush calls each for every call that has changed since the last time, once, in the order of their first changes.
func (h *history) flush(each func(Call) error) error {
	seen, changed := map[*Call]bool{}, h.changed
	h.changed = nil
	for _, c := range changed {
		if !seen[c] {
			if err := each(*c); err != nil {
				return err
			}
		}
		seen[c] = true
	}
	return nil
}

// Calls audits a gateway's archive, and then calls each for every call from since on, oldest first. With follow it goes
// on until ctx ends, and gives a call again whenever something has happened to it.
func Calls(ctx context.Context, s *consumer.Store, since time.Time, follow bool, each func(Call) error) (err error) {
	h := newHistory(since)
	if _, err := archive.Read(ctx, s, h.take); err != nil {
		return err
	}
	auditor := dispatch.New(s)
	defer func() { err = errors.Join(err, auditor.Close()) }()
	for err = h.flush(each); err == nil && follow; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(idleTime / 4):
		}
		if err = h.catchUp(context.WithoutCancel(ctx), s, auditor); err == nil {
			err = h.flush(each)
		}
	}
	return err
}

// catchUp takes in the new records once they have passed the audit.
func (h *history) catchUp(ctx context.Context, s *consumer.Store, auditor *dispatch.Dispatcher) error {
	head, err := s.Log().Head(ctx)
	if err != nil || head == h.head {
		return err
	}
	if err := auditor.CatchUp(ctx); err != nil {
		return err
	}
	return archivefile.Walk(ctx, s.Log(), h.head, head.Sequence, h.take)
}

// ErrNoCall is wrapped by the error for an id that no call has.
var ErrNoCall = errors.New("there is no such call")

// Find returns the call with an id. It reads only that call's records, unless they were pruned, so it leaves Pending false.
func Find(ctx context.Context, s *consumer.Store, id string) (Call, error) {
	c, err := callIn(ctx, s, slotOf(id))
	if err != nil || c == nil || c.ID != id {
		return Call{}, cmp.Or(err, fmt.Errorf("%w: %q", ErrNoCall, id))
	}
	c.Pending = false
	return *c, nil
}

// callIn returns the call in a slot, or nil if the gateway has put none there.
func callIn(ctx context.Context, s *consumer.Store, slot wire.Slot) (*Call, error) {
	h := newHistory(time.Time{})
	entries, err := slotEntries(ctx, s, slot)
	for _, e := range entries {
		if err == nil {
			err = s.Log().Records(ctx, e.Sequence-1, e.Sequence, h.take)
		}
	}
	if errors.Is(err, storage.ErrPruned) {
		_, err = archive.Read(ctx, s, h.take)
	}
	return h.calls[slot], err
}

// slotEntries returns a slot's entries, pruned or not. With one role, a slot's number is its visit.
func slotEntries(ctx context.Context, s *consumer.Store, slot wire.Slot) (entries []storage.Entry, err error) {
	err = s.Inspect(ctx, func(log storage.Snapshot) (err error) {
		entries, err = log.History(slot.Episode, 0)
		return err
	})
	return slices.DeleteFunc(entries, func(e storage.Entry) bool { return e.Index != int64(slot.Visit) }), err
}
