package oracle

import (
	"errors"
	"fmt"
	"slices"
)

// Why a result cannot be recorded.
var (
	ErrNoIntent = errors.New("the slot has no intent")
	ErrFinal    = errors.New("the slot already has a result")
)

// Slot names one role's place in one visit of an episode.
type Slot struct {
	Episode string
	Visit   int
	Role    string
}

// Command is what a caller asks to have executed, and by which sink.
type Command struct {
	Slot          Slot
	Operation     string
	Resource      string
	PayloadDigest string
	Sink          string
	Transactional bool // the sink commits effect and identity together
}

// Verdict answers a Command. An empty Refusal is permission to hand it to the sink.
type Verdict struct {
	Refusal string
	Retry   bool // the intent was there already, and its transactional sink is asked again
}

// Execution is how far a slot's dispatch has come. Its zero value is a slot with no approval and no intent.
type Execution struct {
	Intent   bool
	Sink     string // the sink that the intent named
	Enforced bool   // false for an intent under a shadow plan
	Ending   string // "done" or "failed" once there is a result, else ""
	Resolved bool   // the result is an operator's, not the sink's
	Approver string // who gave the slot's approval, or "" if it has none
	Verdict  string // "approve" or "deny" once there is an approval, else ""
}

// Permit decides a command (D2 to D5, D8, A6), and changes nothing.
func (c *Consumer) Permit(cmd Command) Verdict {
	at := cmd.Slot
	rec, _ := c.episode(at.Episode)
	slot := c.slot(at)
	q, execution := orZero(slot.Request), slot.Execution
	named := cmd.Operation == q.Operation && cmd.Resource == q.Resource && cmd.PayloadDigest == q.PayloadDigest
	again := cmd.Transactional && slot.Transactional && cmd.Sink == execution.Sink
	withheld := !rec.Terms.Shadow && rec.episode.withholds(at.Visit, at.Role)
	refusal := c.firstOf([]row{
		{"D2", "not_admitted", slot.Request == nil},
		{"D2", "command_mismatch", !named},
		{"D3", "undecided", at.Visit >= rec.episode.Frontier()},
		{"D3", "not_permitted", withheld && slot.Approval == nil},
		{"A6", "not_permitted", withheld && slot.verdict() == "deny"},
		{"D4", "duplicate", execution.Ending != ""},
		{"D4", "indeterminate", execution.Intent && !again},
		{"D5", "revoked", !c.signersStillGranted(slot)},
		{"A6", "revoked", withheld && !c.approverStillGranted(slot)},
	})
	return Verdict{Refusal: refusal, Retry: refusal == "" && execution.Intent}
}

// Dispatch is the commit that decides a command and, if it is permitted, records the intent. The sink's answer is a
// second step, [Consumer.Finish]; leaving that out models a crash between the two.
func (c *Consumer) Dispatch(cmd Command) Verdict {
	verdict, at := c.Permit(cmd), cmd.Slot
	if verdict.Refusal != "" {
		return verdict
	}
	rec, slot := c.episodes[at.Episode], c.slot(at)
	c.cite("D4")
	if rec.Terms.Shadow {
		c.cite("D8")
	}
	if slot.verdict() == "approve" {
		c.cite("A6")
	}
	if verdict.Retry {
		return verdict
	}
	slot.Execution = Execution{Intent: true, Sink: cmd.Sink, Enforced: !rec.Terms.Shadow}
	slot.Transactional = cmd.Transactional
	rec.Slots[at.Visit][at.Role] = slot
	logEvent(c, "intent", intentEvent{
		Episode: at.Episode, Visit: at.Visit, Role: at.Role,
		Sink: cmd.Sink, Transactional: cmd.Transactional, Enforced: !rec.Terms.Shadow,
	})
	return Verdict{}
}

// withholds reports whether a slot's visit is applied, and its decision is to block or to defer.
func (e *Episode) withholds(visit int, role string) bool {
	return slices.ContainsFunc(e.transitions, func(t Transition) bool {
		return t.Visit == visit && t.Role == role && t.Decision != "execute"
	})
}

// signersStillGranted is D5. A key is known by its public bytes, so its key id and epoch may have changed.
func (c *Consumer) signersStillGranted(slot slotState) bool {
	q, r := orZero(slot.Request), orZero(slot.Receipt)
	agent := slices.ContainsFunc(c.grants.Agents, func(g AgentGrant) bool {
		return g.PublicKey == slot.RequestKey && g.Agent == q.Agent && g.Enabled && g.covers(q)
	})
	observer := slices.ContainsFunc(c.grants.Observers, func(g ObserverGrant) bool {
		return g.PublicKey == slot.ReceiptKey && g.Issuer == r.Issuer && g.Enabled && g.covers(r)
	})
	return agent && observer
}

// approverStillGranted is what A6 adds to D5.
func (c *Consumer) approverStillGranted(slot slotState) bool {
	a := orZero(slot.Approval)
	return slices.ContainsFunc(c.grants.Approvers, func(g ApproverGrant) bool {
		return g.PublicKey == slot.ApprovalKey && g.Approver == a.Approver && g.Enabled && g.covers(a)
	})
}

// Finish records the sink's ending, "done" or "failed", for a slot with an intent and no result.
func (c *Consumer) Finish(s Slot, ending string) error { return c.recordResult(s, ending, false) }

// Resolve is [Consumer.Finish] by an operator, for an intent whose sink never answered.
func (c *Consumer) Resolve(s Slot, ending string) error { return c.recordResult(s, ending, true) }

func (c *Consumer) recordResult(s Slot, ending string, resolved bool) error {
	slot := c.slot(s)
	c.passed, c.clauses = nil, []string{"D4"}
	if resolved {
		c.clauses = []string{"D9"}
	}
	switch {
	case ending != "done" && ending != "failed":
		return fmt.Errorf("ending %q is not done or failed", ending)
	case !slot.Execution.Intent:
		return ErrNoIntent
	case slot.Execution.Ending != "":
		return ErrFinal
	}
	slot.Execution.Ending, slot.Execution.Resolved = ending, resolved
	c.episodes[s.Episode].Slots[s.Visit][s.Role] = slot
	logEvent(c, "result", resultEvent{Episode: s.Episode, Visit: s.Visit, Role: s.Role, Ending: ending, Resolved: resolved})
	return nil
}

// Execution is the approval, intent and result of a slot. It shows an approval also before there is an intent.
func (c *Consumer) Execution(s Slot) Execution {
	slot := c.slot(s)
	execution, a := slot.Execution, orZero(slot.Approval)
	execution.Approver, execution.Verdict = a.Approver, a.Verdict
	return execution
}
