package oracle

import (
	"maps"
	"slices"
	"time"
)

// GatewayPolicy gives each tool its level, and has three rules. A rule fires on a call that has the rule's string among
// its names, and "" is no rule. A tool that Levels lacks has the highest level.
type GatewayPolicy struct {
	Levels           map[string]int
	Norm, Veto, Risk string
}

// GatewayCall is a call with one path and one number, both as written. Number is JSON, such as 100, 100.0 or 1e2. Names
// are the path's sorted names, and Folder is the call's only folder.
type GatewayCall struct {
	Tool, Place, Folder, Path, Number string
	Names                             []string
}

// GatewayOutcome is what the table of section C makes of a call.
type GatewayOutcome string

// These are the outcomes of [Gateways.Judge].
const (
	CallDenied    GatewayOutcome = "denied"    // The call is alike to a denied one (C3).
	CallOpen      GatewayOutcome = "open"      // The call is alike to an open one (C4).
	CallRefused   GatewayOutcome = "refused"   // The call is a visit that neither runs nor waits.
	CallWaits     GatewayOutcome = "waits"     // An identical call waits (C7), or the call is a new visit that waits.
	CallClaimable GatewayOutcome = "claimable" // An identical call is approved (C6), or the new visit can run unasked.
	CallLeft      GatewayOutcome = "left"      // The call returns from a dialog, and has no approval of its own to run on (C15).
)

// Gateways models section C for any number of gateways that share a store. It keeps a plain history, and answers each
// question by scanning it (C1). The series is one unbroken ledger of one role, under the rule tac and the default
// thresholds. Visits are numbered from 0 in the order in which they are added.
type Gateways struct {
	config  Config
	policy  GatewayPolicy
	history []fact
}

// NewGateways starts with an empty history. A window of 0 is no window, and it panics on one that G6 does not allow.
func NewGateways(supervised bool, window int, p GatewayPolicy) *Gateways {
	controller := Controller{Rule: "tac", Window: window}
	if supervised {
		controller.Earn = "approved"
	}
	config, err := NewConfig(controller)
	if err != nil {
		panic(err)
	}
	g := &Gateways{config: config}
	g.SetPolicy(p)
	return g
}

// SetPolicy replaces the policy at every gateway. Decisions that were made before stand.
func (g *Gateways) SetPolicy(p GatewayPolicy) {
	p.Levels = maps.Clone(p.Levels)
	g.policy = p
}

// Judge decides a call by the first row of C3 to C7 that applies. The visit is -1 for [CallDenied] and [CallOpen].
func (g *Gateways) Judge(gateway int, c GatewayCall, now time.Time) (outcome GatewayOutcome, visit int) {
	c.Names = slices.Clone(c.Names)
	observed := g.observation(c)
	level := observed.RequestedAutonomy
	if refusal := g.refuse(gateway, c, level); refusal != "" {
		return refusal, -1
	}
	// A call on which a norm or a veto fires is a visit that does not run (C5).
	if forbids(observed) {
		return CallRefused, g.addVisit(c, observed, true)
	}
	claimable := func(visit int) (GatewayOutcome, int) {
		g.note(fact{kind: factJudged, gateway: gateway, visit: visit, call: c, level: level})
		return CallClaimable, visit
	}
	// An identical call's approval is used before anything else is tried (C6).
	for _, v := range g.all(factVisit) {
		if c.identicalTo(v.call) && g.hasUsableApproval(v.visit, now) {
			return claimable(v.visit)
		}
	}
	if g.canRunUnasked(c, observed) {
		return claimable(g.addVisit(c, observed, false))
	}
	// A call that cannot run unasked is refused under the ID of an identical call that waits (C7).
	for _, v := range g.all(factVisit) {
		if c.identicalTo(v.call) && g.waits(v.visit) {
			return CallWaits, v.visit
		}
	}
	visit = g.addVisit(c, observed, true)
	if !g.supervised() {
		return CallRefused, visit
	}
	return CallWaits, visit
}

// Return decides again a call that was held for the dialog about a visit (C15). It never adds a visit.
func (g *Gateways) Return(gateway, held int, c GatewayCall, now time.Time) (outcome GatewayOutcome, visit int) {
	before := len(g.history)
	outcome, visit = g.Judge(gateway, c, now)
	added := slices.ContainsFunc(g.history[before:], func(f fact) bool { return f.kind == factVisit })
	if added || outcome == CallClaimable && visit != held {
		g.history = g.history[:before]
		return CallLeft, -1
	}
	return outcome, visit
}

// refuse applies C3 and C4, and returns "" if neither holds. A refusal under C4 puts in doubt every call on whose
// account it is made, if this gateway sent that call (C12).
func (g *Gateways) refuse(gateway int, c GatewayCall, level int) (refusal GatewayOutcome) {
	for _, denial := range g.all(factDenial) {
		if c.alikeTo(denial.call) {
			return CallDenied
		}
	}
	for _, visit := range g.Open() {
		if level > 0 && c.alikeTo(g.last(factVisit, visit).call) {
			refusal = CallOpen
			if sent := g.remembered(visit); sent != nil && sent.gateway == gateway {
				g.note(fact{kind: factRepeated, visit: visit})
			}
		}
	}
	return refusal
}

func (g *Gateways) addVisit(c GatewayCall, observed Observation, withheld bool) int {
	visit := g.Visits()
	g.note(fact{kind: factVisit, visit: visit, call: c, observed: observed, withheld: withheld})
	return visit
}

// Claim claims a slot that Judge found claimable at this gateway, and reports whether the effect starts (C11). If the
// gateway has judged that slot more than once, the last time counts.
func (g *Gateways) Claim(gateway, visit int) bool {
	var judged *fact
	for _, f := range g.all(factJudged) {
		if f.gateway == gateway && f.visit == visit && !g.killedSince(f) {
			judged = f
		}
	}
	if judged == nil || g.has(factIntent, visit) || g.approverRevoked(visit) {
		return false
	}
	// The last look comes before the intent is noted, so that only other calls can count against this one (C11).
	refusal := g.refuse(gateway, judged.call, judged.level)
	g.note(fact{kind: factIntent, visit: visit})
	if refusal != "" {
		g.note(fact{kind: factResult, visit: visit})
		return false
	}
	g.note(fact{kind: factSent, gateway: gateway, visit: visit, call: judged.call, level: judged.level})
	return true
}

// Approve reports whether an approval is accepted. Only a call that waits can be approved, and not while a norm or a
// veto fires on it (C5).
func (g *Gateways) Approve(visit int, approver string, now time.Time) bool {
	if g.revoked(approver) || !g.waits(visit) {
		return false
	}
	c := g.last(factVisit, visit).call
	if forbids(g.observation(c)) {
		return false
	}
	g.note(fact{kind: factApproval, visit: visit, call: c, approver: approver, at: now})
	return true
}

// Deny reports whether a denial is accepted. Denying an approved call claims its slot and ends it, unless the
// approval's approver is revoked (C10).
func (g *Gateways) Deny(visit int, approver string) bool {
	if g.revoked(approver) || !g.approvable(visit) || g.has(factIntent, visit) || g.has(factDenial, visit) {
		return false
	}
	if g.has(factApproval, visit) && !g.approverRevoked(visit) {
		g.note(fact{kind: factIntent, visit: visit})
		g.note(fact{kind: factResult, visit: visit})
	}
	g.note(fact{kind: factDenial, visit: visit, call: g.last(factVisit, visit).call})
	return true
}

// Revoke takes away an approver's grant for good (C9). The approver's denials and credits on the ledger stand.
func (g *Gateways) Revoke(approver string) { g.note(fact{kind: factRevocation, approver: approver}) }

// Reset cancels, for C8, the approvals of one tool, or of all tools if tool is "" (C9).
func (g *Gateways) Reset(tool string) { g.note(fact{kind: factReset, tool: tool}) }

// Answer is the server's final answer to a running call, and says whether it could be written to the client (C12).
func (g *Gateways) Answer(visit int, written bool) {
	if g.unanswered(visit) {
		g.note(fact{kind: factAnswer, visit: visit})
		g.settle(visit, written)
	}
}

// settle gives an answered call its result, unless C12 keeps it open.
func (g *Gateways) settle(visit int, written bool) {
	doubt := g.abandoned(visit) || g.has(factRepeated, visit)
	if g.isOpen(visit) && (g.remembered(visit).level == 0 || written && !doubt) {
		g.note(fact{kind: factResult, visit: visit, byAnswer: true})
	}
}

// StartTask is the server's answer with a task (C14). It is a plain answer if the call was cancelled or timed out.
func (g *Gateways) StartTask(visit int) {
	if g.abandoned(visit) {
		g.Answer(visit, true)
	} else if g.unanswered(visit) {
		g.note(fact{kind: factTask, visit: visit})
	}
}

// NotifyTask is the notification that a call's task has finished, which counts as a written answer (C14).
func (g *Gateways) NotifyTask(visit int) {
	if g.remembered(visit) != nil && g.has(factTask, visit) {
		g.settle(visit, true)
	}
}

// FetchTask is the client's fetching of a finished task. It gives the result even to a call in doubt (C14).
func (g *Gateways) FetchTask(visit int) {
	if g.remembered(visit) == nil || !g.has(factTask, visit) {
		return
	}
	g.note(fact{kind: factFetch, visit: visit})
	if g.isOpen(visit) {
		g.note(fact{kind: factResult, visit: visit})
	}
}

// Cancel is the client's cancellation of a call that was sent. Before the result it puts the call in doubt (C12). After
// a result from C12 it adds an open visit once (C13), unless the client has fetched the call's task.
func (g *Gateways) Cancel(visit int) {
	sent := g.remembered(visit)
	if sent == nil || g.has(factCancel, visit) {
		return
	}
	g.note(fact{kind: factCancel, visit: visit})
	if result := g.last(factResult, visit); sent.level > 0 && result != nil && result.byAnswer && !g.has(factFetch, visit) {
		added := g.addVisit(sent.call, Observation{Compliant: true, RiskBelowThreshold: true}, false)
		g.note(fact{kind: factIntent, visit: added})
	}
}

// TimeOut ends the time of every call that the gateway has sent and that has neither an answer nor a task (C12, C14).
func (g *Gateways) TimeOut(gateway int) {
	for _, sent := range g.all(factSent) {
		if sent.gateway == gateway && g.unanswered(sent.visit) {
			g.note(fact{kind: factTimeOut, visit: sent.visit})
		}
	}
}

// Kill restarts a gateway, which then remembers none of its calls. Those that are open stay open (C12).
func (g *Gateways) Kill(gateway int) { g.note(fact{kind: factKill, gateway: gateway}) }

// Resolve gives an open call its result, and reports whether the call was open (D9).
func (g *Gateways) Resolve(visit int) bool {
	if !g.isOpen(visit) {
		return false
	}
	g.note(fact{kind: factResult, visit: visit})
	return true
}

// Visits is the number of visits so far.
func (g *Gateways) Visits() int { return len(g.all(factVisit)) }

// Waiting lists the visits that wait, in ascending order.
func (g *Gateways) Waiting() []int { return g.visitsThat(g.waits) }

// Open lists the visits that have an intent and no result, in ascending order.
func (g *Gateways) Open() []int { return g.visitsThat(g.isOpen) }

// Approvals counts the approvals of a tool in a place that C9 has not cancelled (C8).
func (g *Gateways) Approvals(tool, place string) int {
	count := 0
	for _, f := range g.history {
		switch {
		case f.kind == factApproval && f.call.Tool == tool && f.call.Place == place && !g.revoked(f.approver):
			count++
		case f.kind == factDenial && f.call.Tool == tool,
			f.kind == factVisit && !f.observed.Compliant,
			f.kind == factReset && (f.tool == "" || f.tool == tool):
			count = 0
		}
	}
	return count
}
