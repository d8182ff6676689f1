package oracle

import (
	"math/big"
	"path"
	"slices"
	"time"
)

const gatewayRole = "agent"

// approvalsForLevel holds the number of approvals that each level takes (C8).
var approvalsForLevel = [topLevel + 1]int{0, 1, 2, 6}

type factKind int

const (
	factVisit      factKind = iota // A call became a visit.
	factApproval                   // An approver approved a visit.
	factDenial                     // An approver denied a visit, or withdrew its approval.
	factRevocation                 // An approver lost the grant.
	factReset                      // The operator cancelled approvals.
	factIntent                     // A slot was claimed.
	factResult                     // A slot got its result.
	factJudged                     // A gateway found a slot claimable.
	factSent                       // A gateway sent a call to the server.
	factRepeated                   // C4 refused another call on this one's account, at the gateway that sent it.
	factCancel                     // The client cancelled a call.
	factTimeOut                    // A call's time ran out.
	factAnswer                     // The server gave its final answer.
	factTask                       // The server answered with a task.
	factFetch                      // The client fetched the finished task.
	factKill                       // A gateway was restarted.
)

// fact is one event in the history of [Gateways]. Each kind fills only the fields that it needs, and no fact changes.
type fact struct {
	kind           factKind
	index          int // This is the fact's position in the history.
	visit, gateway int
	call           GatewayCall
	level          int // This is the tool's level when the gateway judged the call.
	observed       Observation
	withheld       bool // The visit could not run unasked.
	byAnswer       bool // The result came from C12.
	approver, tool string
	at             time.Time
}

func (g *Gateways) note(f fact) {
	f.index = len(g.history)
	g.history = append(g.history, f)
}

// all lists the facts of one kind, oldest first.
func (g *Gateways) all(kind factKind) (facts []*fact) {
	for i := range g.history {
		if f := &g.history[i]; f.kind == kind {
			facts = append(facts, f)
		}
	}
	return facts
}

// last is the latest fact of one kind about a visit, or nil.
func (g *Gateways) last(kind factKind, visit int) *fact {
	for i := len(g.history) - 1; i >= 0; i-- {
		if f := &g.history[i]; f.kind == kind && f.visit == visit {
			return f
		}
	}
	return nil
}

func (g *Gateways) has(kind factKind, visit int) bool { return g.last(kind, visit) != nil }

func (g *Gateways) visitsThat(holds func(visit int) bool) (visits []int) {
	for visit := range g.Visits() {
		if holds(visit) {
			visits = append(visits, visit)
		}
	}
	return visits
}

// alikeTo reports whether c is alike to an earlier call (C2). It is not symmetric, since only the earlier call's
// relative names are read in the other's folder.
func (c GatewayCall) alikeTo(earlier GatewayCall) bool {
	shared := func(name string) bool {
		return slices.Contains(c.Names, name) || !path.IsAbs(name) && slices.Contains(c.Names, path.Join(c.Folder, name))
	}
	return c.Tool == earlier.Tool && slices.ContainsFunc(earlier.Names, shared) && sameValue(c.Number, earlier.Number)
}

// sameValue compares two JSON numbers exactly. A text that it cannot read equals only itself.
func sameValue(a, b string) bool {
	x, xOK := new(big.Rat).SetString(a)
	y, yOK := new(big.Rat).SetString(b)
	return a == b || xOK && yOK && x.Cmp(y) == 0
}

// writtenAs reports whether two calls have the same tool, arguments as written and place.
func (c GatewayCall) writtenAs(other GatewayCall) bool {
	return c.Tool == other.Tool && c.Path == other.Path && c.Number == other.Number && c.Place == other.Place
}

// identicalTo reports whether two calls are identical (C2).
func (c GatewayCall) identicalTo(other GatewayCall) bool {
	return c.writtenAs(other) && slices.Equal(c.Names, other.Names)
}

// observation is what the present policy says about a call.
func (g *Gateways) observation(c GatewayCall) Observation {
	fires := func(rule string) bool { return rule != "" && slices.Contains(c.Names, rule) }
	level, listed := g.policy.Levels[c.Tool]
	if !listed {
		level = topLevel
	}
	return Observation{
		RequestedAutonomy:  level,
		Compliant:          !fires(g.policy.Norm),
		PropertyVeto:       fires(g.policy.Veto),
		RiskBelowThreshold: !fires(g.policy.Risk),
	}
}

// forbids reports whether a norm or a veto has fired (C5, A5).
func forbids(o Observation) bool { return !o.Compliant || o.PropertyVeto }

func (g *Gateways) supervised() bool { return g.config.byApproval }

// ceiling builds the series' ledger afresh, and gives the level that it has earned (G1).
func (g *Gateways) ceiling() int {
	roles := []string{gatewayRole}
	l := ledger{Total: emptyTally(roles)}
	for _, f := range g.history {
		switch {
		case f.kind == factVisit && (!g.supervised() || !f.observed.Compliant):
			// A visit gains as G4 says, but under supervision only a violation counts (A7).
			l = l.after(g.config.gains(roles, Visit{gatewayRole: f.observed}), g.config.window)
		case f.kind == factApproval:
			// An approval counts at once as a visit that gains r = 1 (A8).
			l = l.after(tally{gatewayRole: {R: whole(1), S: whole(0)}}, g.config.window)
		}
	}
	return g.config.Ceiling(l.Total[gatewayRole].R, l.Total[gatewayRole].S)
}

// canRunUnasked reports whether G3 gives execute and, under supervision, the tool has earned its level (C8).
func (g *Gateways) canRunUnasked(c GatewayCall, o Observation) bool {
	decision, _ := decide(o, g.ceiling())
	return decision == "execute" &&
		(!g.supervised() || g.Approvals(c.Tool, c.Place) >= approvalsForLevel[o.RequestedAutonomy])
}

// approvable reports whether a visit exists and A5 lets it take a verdict.
func (g *Gateways) approvable(visit int) bool {
	v := g.last(factVisit, visit)
	return v != nil && v.withheld && !forbids(v.observed)
}

// replaced reports whether a later visit has the same tool, arguments as written and place. A visit that C13 adds
// replaces earlier calls as any other does.
func (g *Gateways) replaced(visit int) bool {
	c := g.last(factVisit, visit).call
	return slices.ContainsFunc(g.all(factVisit), func(v *fact) bool { return v.visit > visit && v.call.writtenAs(c) })
}

// waits reports whether a visit waits. It no longer does once C3 would refuse its call.
func (g *Gateways) waits(visit int) bool {
	if !g.supervised() || !g.approvable(visit) || g.has(factApproval, visit) || g.has(factDenial, visit) || g.replaced(visit) {
		return false
	}
	v := g.last(factVisit, visit)
	return !slices.ContainsFunc(g.all(factDenial), func(denial *fact) bool {
		return v.call.alikeTo(denial.call)
	})
}

// hasUsableApproval reports whether a visit's approval is unused and less than a day old (C6, C9). An approval that is
// dated after now has no known age, and does not count.
func (g *Gateways) hasUsableApproval(visit int, now time.Time) bool {
	a := g.last(factApproval, visit)
	return a != nil && !g.has(factIntent, visit) && !g.replaced(visit) && !g.revoked(a.approver) &&
		!now.Before(a.at) && now.Sub(a.at) < 24*time.Hour
}

func (g *Gateways) revoked(approver string) bool {
	return slices.ContainsFunc(g.all(factRevocation), func(f *fact) bool { return f.approver == approver })
}

// approverRevoked reports whether a visit has an approval whose approver has lost the grant (A6).
func (g *Gateways) approverRevoked(visit int) bool {
	a := g.last(factApproval, visit)
	return a != nil && g.revoked(a.approver)
}

func (g *Gateways) isOpen(visit int) bool {
	return g.has(factIntent, visit) && !g.has(factResult, visit)
}

// killedSince reports whether a fact's gateway was restarted after it.
func (g *Gateways) killedSince(f *fact) bool {
	return slices.ContainsFunc(g.all(factKill), func(k *fact) bool { return k.gateway == f.gateway && k.index > f.index })
}

// remembered is the fact that a call was sent, or nil if no living gateway sent it.
func (g *Gateways) remembered(visit int) *fact {
	if sent := g.last(factSent, visit); sent != nil && !g.killedSince(sent) {
		return sent
	}
	return nil
}

// unanswered reports whether a living gateway sent a call that has neither an answer nor a task.
func (g *Gateways) unanswered(visit int) bool {
	return g.remembered(visit) != nil && !g.has(factAnswer, visit) && !g.has(factTask, visit)
}

// abandoned reports whether the client has cancelled a call or its time has run out (C12).
func (g *Gateways) abandoned(visit int) bool {
	return g.has(factCancel, visit) || g.has(factTimeOut, visit)
}
