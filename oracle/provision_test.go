package oracle

import (
	"slices"
	"strings"
	"testing"
)

func TestSnapshots(t *testing.T) {
	w := provisioned(t)
	elsewhere := grants(1, func(g *Grants) { g.Audience = "other" })
	w.want("too_large", w.SubmitGrants(elsewhere, Envelope{TooLarge: true, Malformed: true}))
	w.want("malformed", w.SubmitGrants(elsewhere, Envelope{Malformed: true}))
	w.want("bad_signature", w.SubmitGrants(elsewhere, byAgent))
	w.want("context_mismatch", w.SubmitGrants(elsewhere, byRoot))
	w.want("duplicate", w.SubmitGrants(grants(1), byRoot))
	w.want("stale_version", w.SubmitGrants(grants(1, disableAgent), byRoot))
	w.want("installed", w.SubmitGrants(grants(5, func(g *Grants) { g.Agents = nil }), byRoot))
	w.want("duplicate", w.SubmitGrants(grants(5, func(g *Grants) { g.Agents = []AgentGrant{} }), byRoot))
	w.want("stale_version", w.SubmitGrants(grants(1), byRoot))
	w.want("unknown_key", w.SubmitRequest(request(first), byAgent))
	w.want("installed", w.SubmitGrants(grants(6, func(g *Grants) { g.Approvers = nil }), byRoot))
	w.want("duplicate", w.SubmitGrants(grants(6, func(g *Grants) { g.Approvers = []ApproverGrant{} }), byRoot))
	w.want("unknown_key", w.SubmitApproval(approval(first), byApprover))
}

func TestMalformedSnapshots(t *testing.T) {
	w := provisioned(t)
	w.regrant(rotateAgent, rotateObserver, rotateApprover)
	for _, edit := range []func(*Grants){
		func(g *Grants) { g.Observers[0].KeyID = "agent-key" },
		func(g *Grants) { g.Agents[0].PublicKey, g.Observers[0].PublicKey = "fresh", "fresh" },
		func(g *Grants) { g.Agents[0].PublicKey = "root" },
		func(g *Grants) { g.Agents[0].PublicKey, g.Observers = "observer-public", nil },
		func(g *Grants) { g.Observers[0].PublicKey, g.Agents = "agent-public", nil },
		func(g *Grants) { g.Approvers[0].KeyID = "observer-key" },
		func(g *Grants) { g.Agents[0].PublicKey, g.Approvers[0].PublicKey = "fresh", "fresh" },
		func(g *Grants) { g.Approvers[0].PublicKey = "root" },
		func(g *Grants) { g.Approvers[0].PublicKey = "agent-new" },
		func(g *Grants) { g.Approvers[0].PublicKey = "observer-new" },
		func(g *Grants) { g.Agents[0].PublicKey = "approver-new" },
		func(g *Grants) { g.Observers[0].PublicKey = "approver-new" },
		func(g *Grants) { g.Approvers[0].Approver = "" },
		func(g *Grants) { g.Approvers[0].KeyEpoch = 64 },
		func(g *Grants) { g.Approvers[0].Subjects = []string{""} },
		func(g *Grants) { g.Agents[0].MaxAutonomy = 4 },
		func(g *Grants) { g.Observers[0].Roles = []string{""} },
		func(g *Grants) { g.Version = 0 },
	} {
		w.want("malformed", w.SubmitGrants(grants(9, edit), Envelope{}))
	}
}

func TestPlans(t *testing.T) {
	w := provisioned(t)
	w.want("duplicate", w.SubmitPlan(plan(), byRoot))
	w.want("bad_signature", w.SubmitPlan(plan(), Envelope{}))
	w.want("context_mismatch", w.SubmitPlan(plan(func(p *Plan) { p.Audience = "other" }), byRoot))
	w.want("plan_frozen", w.SubmitPlan(plan(func(p *Plan) { p.Shadow = new(false) }), byRoot))
	for _, edit := range []func(*Plan){
		func(p *Plan) { p.Roles = []string{"a", "a"} },
		func(p *Plan) { p.Roles = []string{"b"} },
		func(p *Plan) { p.Roles, p.Visits = []string{":"}, []map[string]Proposal{{":": p.Visits[0]["a"]}} },
		func(p *Plan) { p.Visits = nil },
		func(p *Plan) { p.Visits = slices.Repeat(p.Visits[:1], 65) },
		func(p *Plan) { p.Visits[1] = nil },
		func(p *Plan) { p.Visits[1]["a"] = Proposal{PayloadDigest: "payload"} },
		func(p *Plan) {
			p.Visits[1]["a"] = edited(p.Visits[1]["a"], func(p *Proposal) { p.RequestedAutonomy = nil })
		},
		func(p *Plan) { p.Controller.PriorWeight = "0" },
		func(p *Plan) { p.Controller.Earn = "always" },
		func(p *Plan) { p.Episode = strings.Repeat("e", 201) },
	} {
		w.want("malformed", w.SubmitPlan(plan(edit), byRoot))
	}
	equal(t, "episodes", w.Episodes(), []string{"e"})
	equal(t, "closing an unknown episode", w.Close("unknown"), false)
}

func TestConsumerKeepsPrivateCopies(t *testing.T) {
	w := provisioned(t)
	g, p := grants(2), plan(func(p *Plan) { p.Episode = "f" })
	w.want("installed", w.SubmitGrants(g, byRoot))
	w.want("installed", w.SubmitPlan(p, byRoot))
	g.Agents[0].Roles[0], g.Observers[0].Enabled, p.Roles[0] = "x", false, "x"
	g.Approvers[0].Roles[0], g.Approvers[0].Enabled = "x", false
	*p.Visits[0]["a"].RequestedAutonomy = 3
	w.changed(false)
}

func TestClonesAreIndependent(t *testing.T) {
	w := provisioned(t)
	w.exchange(Slot{"e", 1, "a"}, bad)
	before := w.status("e")
	clone := &world{Consumer: w.Clone(), t: t, seen: w.seen}
	equal(t, "a fresh clone is equal", clone.Equal(w.Consumer), true)
	clone.exchange(first, good)
	clone.permits(command(first), false)
	clone.regrant(rotateAgent)
	clone.want("installed", clone.SubmitSeries(series(1), byRoot))
	clone.seal("e")
	w.changed(false)
	equal(t, "the original's status", w.status("e"), before)
	equal(t, "a changed clone is equal", clone.Equal(w.Consumer), false)
}

func TestFingerprintIgnoresArrivalOrder(t *testing.T) {
	ascending, descending := provisioned(t), provisioned(t)
	for visit := range 2 {
		ascending.exchange(Slot{"e", visit, "a"}, good)
		descending.exchange(Slot{"e", 1 - visit, "a"}, good)
	}
	equal(t, "fingerprint", ascending.Fingerprint(), descending.Fingerprint())
}
