package guard

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/calls"
	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/relay"
	"github.com/tac/tac/internal/gateway/rpc"
	"github.com/tac/tac/internal/jsonobject"
)

// examined is a call, with all that the gateway and the policy in force make of it.
type examined struct {
	relay.Caller
	call     policy.Call
	line     []byte
	facts    calls.Facts
	setting  policy.Setting
	findings []policy.Finding
	// approved is the payload of the approved call, if this is its retry.
	approved []byte
}

func (g *Guard) examine(caller relay.Caller, call policy.Call, line []byte) examined {
	e := examined{Caller: caller, call: call, line: line}
	var paths policy.Resolved
	unaccepted := g.policy.Unaccepted(g.offering.Digest, call.Method, call.Tool, caller.Tool)
	paths, e.setting, e.findings = g.site.examine(g.policy, inquiry{call: call, tool: caller.Tool, unaccepted: unaccepted})
	e.facts = calls.FactsOf(call, g.site.place(), paths)
	return e
}

// barred says why a call does not pass even in shadow, or is empty.
func (e examined) barred() string {
	switch {
	case e.call.Fault != nil:
		return fmt.Sprintf("it is ambiguous, which counts as a violation: %v. Send it in a form with one reading", e.call.Fault)
	case len(e.setting.Findings) > 0:
		return "it is refused." + explainRules(e.findings)
	}
	return ""
}

// judge asks the index about a call, and makes it a visit unless an earlier call decides it.
func (g *Guard) judge(ctx context.Context, now time.Time, t relay.Judge) (ruling relay.Ruling, err error) {
	if err := g.reopen(ctx); err != nil {
		return ruling, err
	}
	err = g.inNextSlot(ctx, func() (err error) {
		e := g.examine(t.Caller, t.Call, t.Line)
		decision := g.decide(e, now)
		if earlier := decision.Earlier; earlier != nil && earlier[0].State == calls.Approved {
			if e, err = g.asApproved(ctx, e, earlier[0]); err != nil {
				return err
			}
			decision = g.decide(e, now)
		}
		if t.Waited != "" && !decision.Continues(t.Waited) {
			ruling.Refusal = explainReturn(t.Waited, g.book.Waits(calls.SlotOf(t.Waited)), e.findings)
			return nil
		}
		if decision.Earlier != nil {
			ruling = g.recall(e, decision.Earlier)
			return nil
		}
		e.setting.Unearned = decision.Unearned
		visit, err := g.visit(ctx, e)
		if err == nil {
			ruling, err = g.rule(ctx, e, visit)
		}
		return err
	})
	return ruling, err
}

func (g *Guard) decide(e examined, now time.Time) calls.Decision {
	return g.book.Decide(calls.Question{Facts: e.facts, Level: g.policy.Level(e.call), Findings: e.findings, Now: now})
}

// asApproved examines what the server would get for a retry: the call that was approved, under the retry's id. The two may
// have different inputs, so what the rules say of the retry does not hold for it.
func (g *Guard) asApproved(ctx context.Context, retry examined, c *calls.Call) (examined, error) {
	record, err := recordWith(ctx, g.store, c.Sequence, c.Digest)
	if err != nil {
		return examined{}, err
	}
	call := policy.ParseCall(calls.Line(record.Payload))
	params := maps.Clone(call.Params)
	params["_meta"], params["task"] = retry.call.Params["_meta"], retry.call.Params["task"]
	e := g.examine(retry.Caller, call, rpc.Request(rpc.Decode[jsonobject.Members](retry.line)["id"], call.Method, params.Encode()))
	e.approved = record.Payload
	return e, nil
}

// rule says what follows from a new visit.
func (g *Guard) rule(ctx context.Context, e examined, visit *relay.Permit) (relay.Ruling, error) {
	if barred := e.barred(); barred != "" {
		return relay.Ruling{Refusal: barred}, nil
	}
	if err := g.book.catchUp(ctx); err != nil {
		return relay.Ruling{}, err
	}
	switch c := g.book.Calls[visit.Slot]; {
	case c == nil:
		status, err := g.store.Status(ctx, visit.Slot.Episode)
		if err != nil {
			return relay.Ruling{}, err
		}
		return relay.Ruling{Refusal: explain(status.Transitions[visit.Slot.Visit], e.call, g.policy, visit.Findings)}, nil
	case c.State == calls.Claimable:
		return relay.Ruling{Permit: visit}, nil
	}
	g.logger.Printf("a call of %s waits: tacctl approve --store %q %s", visible(fmt.Sprintf("%.80q", e.call.Tool)), g.store.Dir(), visit.ID)
	ruling := relay.Ruling{Refusal: explainWait(visit.ID, visit.Findings), Waits: visit.ID}
	if _, _, err := approverOf(ctx, g.store, nil); err == nil {
		ruling.Question = askAbout(visit)
	}
	return ruling, nil
}

// recall answers a call that earlier ones decide.
func (g *Guard) recall(e examined, earlier []*calls.Call) relay.Ruling {
	c := earlier[0]
	if c.State == calls.Waiting {
		return relay.Ruling{Refusal: explainWait(c.ID(), e.findings), Waits: c.ID()}
	}
	if c.State != calls.Approved {
		return stoppedBy(earlier)
	}
	return relay.Ruling{Permit: &relay.Permit{
		Slot: c.Slot, ID: c.ID(), Facts: e.facts, Level: g.policy.Level(e.call), Payload: e.approved, Line: e.line, Call: e.call, Findings: e.findings,
	}}
}

// claim commits and archives a call's intent, and then looks once more for what another gateway has done meanwhile (C11).
func (g *Guard) claim(ctx context.Context, p *relay.Permit) (relay.Ruling, error) {
	_, err := g.dispatcher.Claim(ctx, command(p.Slot, p.Payload), "mcp server")
	if spent(err) {
		return relay.Ruling{Refusal: "its approval has just been used or withdrawn"}, nil
	} else if err != nil {
		return relay.Ruling{}, err
	}
	err = g.book.catchUp(context.WithoutCancel(ctx))
	obstacles := g.book.Obstacles(p.Facts, 0, wire.Slot{}) // These are the denials, which may include its own (C10).
	if obstacles == nil {
		obstacles = g.book.Obstacles(p.Facts, p.Level, p.Slot)
	}
	if err == nil && obstacles == nil {
		return relay.Ruling{}, nil
	}
	g.settle(p.Slot, wire.Failed)
	return stoppedBy(obstacles), err
}

func command(slot wire.Slot, payload []byte) dispatch.Command {
	return dispatch.Command{Slot: slot, Operation: operation, Resource: resource, Payload: payload}
}

// spent reports whether a claim was refused because its slot has an intent.
func spent(err error) bool { return refusedAs(err, dispatch.Duplicate, dispatch.Indeterminate) }

func refusedAs(err error, codes ...dispatch.Code) bool {
	refusal, refused := errors.AsType[*dispatch.Refusal](err)
	return refused && slices.Contains(codes, refusal.Code)
}

// judgeInput judges what a client adds to a call that is under way. An input that passes is part of that call's visit. One
// on which a further rule fires is refused, in a visit of its own.
func (g *Guard) judgeInput(ctx context.Context, t relay.JudgeInput) (ruling relay.Ruling, err error) {
	err = g.inNextSlot(ctx, func() error {
		e := g.examine(t.Caller, policy.ParseCall(t.Line), t.Line)
		cause := policy.Finding{Kind: policy.Veto, Rule: "later input", Detail: "it adds to a call that is under way"}
		switch further := slices.ContainsFunc(e.findings, func(f policy.Finding) bool { return !slices.Contains(t.Permit.Findings, f) }); {
		case e.barred() == "" && g.policy.Shadow:
			return nil
		case g.policy.Supervised() && t.Permit.Level > 0 && e.call.Fault == nil && !t.Permit.Facts.SameFiles(e.facts):
			ruling.Refusal = "the client's roots or its files have changed since it was judged. Send it again from the start"
			return nil
		case e.barred() == "" && !further:
			return nil
		}
		e.setting.Findings, e.findings = append(e.setting.Findings, cause), append(e.findings, cause)
		ruling.Refusal = e.barred()
		_, err := g.visit(ctx, e)
		return err
	})
	return ruling, err
}

// reopen gives each call that is owed one a visit that stays open (C13).
func (g *Guard) reopen(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	for ; len(g.owed) > 0; g.owed = g.owed[1:] {
		line := rpc.Request([]byte("0"), policy.Doubt, []byte("{}"))
		e := examined{call: policy.ParseCall(line), line: line, facts: g.owed[0].Facts}
		e.facts.Doubts = g.owed[0].ID
		if err := g.inNextSlot(ctx, func() error {
			visit, err := g.visit(ctx, e)
			if err == nil {
				_, err = g.dispatcher.Claim(ctx, command(visit.Slot, visit.Payload), "unseen answer")
			}
			return err
		}); err != nil {
			return fmt.Errorf("noting that the client may have missed the answer to %s: %w", e.facts.Doubts, err)
		}
	}
	return nil
}
