package oracle

import (
	"testing"
)

var (
	byRoot     = Envelope{SignedBy: "root"}
	byIngress  = Envelope{SignedBy: "ingress"}
	byAgent    = Envelope{SignedBy: "agent-public", PayloadDigest: "payload"}
	byObserver = Envelope{SignedBy: "observer-public", PayloadDigest: "payload"}
	byApprover = Envelope{SignedBy: "approver-public"}
	first      = Slot{"e", 0, "a"}
)

// edited applies edits to a valid body.
func edited[T any](body T, edits ...func(*T)) T {
	for _, edit := range edits {
		edit(&body)
	}
	return body
}

// grants has an agent, an observer and an approver. Their scopes are wider than any plan here, by the value "other".
func grants(version int64, edits ...func(*Grants)) Grants {
	return edited(Grants{
		Schema: "TAC-Grants-v1", Audience: "store", Version: version,
		Agents: []AgentGrant{{
			Agent: "agent", KeyID: "agent-key", Algorithm: "Ed25519", PublicKey: "agent-public", Enabled: true,
			Subjects: []string{"subject", "other"}, Roles: []string{"a", "b", "other"}, Audiences: []string{"store", "other"},
			Operations: []string{"add", "other"}, Resources: []string{"counter", "other"}, MaxAutonomy: 2,
		}},
		Observers: []ObserverGrant{{
			Issuer: "observer", KeyID: "observer-key", Algorithm: "Ed25519", PublicKey: "observer-public", Enabled: true,
			Subjects: []string{"subject", "other"}, Roles: []string{"a", "b", "other"}, Audiences: []string{"store", "other"},
			EvidenceTypes: []string{"assessment", "other"},
		}},
		Approvers: []ApproverGrant{{
			Approver: "approver", KeyID: "approver-key", Algorithm: "Ed25519", PublicKey: "approver-public", Enabled: true,
			Subjects: []string{"subject", "other"}, Roles: []string{"a", "b", "other"}, Audiences: []string{"store", "other"},
		}},
	}, edits...)
}

// plan is the episode "e": two visits of the one role "a".
func plan(edits ...func(*Plan)) Plan {
	return edited(Plan{
		Schema: "TAC-Plan-v1", Episode: "e", Subject: "subject", Domain: "domain", Audience: "store", PolicyDigest: "policy",
		PayloadBinding: "sha384", DecisionClass: "action", EvidenceType: "assessment", VerifierVersion: "1",
		Admission: true, Controller: Controller{Rule: "tac"}, Roles: []string{"a"},
		Visits: []map[string]Proposal{{"a": binding(0, 0, "a").proposal()}, {"a": binding(0, 1, "a").proposal()}},
	}, edits...)
}

// series is the standing plan "s": two visits an episode, and the roles "a" and "b".
func series(version int64, edits ...func(*Series)) Series {
	return edited(Series{
		Schema: "TAC-Series-v1", Series: "s", Version: version, Subject: "subject", Domain: "domain", Audience: "store",
		PolicyDigest: "policy", PayloadBinding: "sha384", DecisionClass: "action", EvidenceType: "assessment",
		VerifierVersion: "1", Controller: Controller{Rule: "tac"}, Roles: []string{"a", "b"}, EpisodeVisits: 2,
		IngressAlgorithm: "Ed25519", IngressKey: "ingress",
	}, edits...)
}

func binding(number int64, visit int, role string, edits ...func(*Binding)) Binding {
	return edited(Binding{
		Schema: "TAC-Binding-v1", Audience: "store", Series: "s", Number: number, Visit: visit, Role: role,
		Agent: "agent", Operation: "add", Resource: "counter", PayloadDigest: "payload",
	}, edits...)
}

func request(s Slot, edits ...func(*Request)) Request {
	return edited(Request{
		Schema: "TAC-Request-v1", Episode: s.Episode, Visit: s.Visit, Role: s.Role, EventID: eventID(s),
		Agent: "agent", KeyID: "agent-key", Algorithm: "Ed25519", Subject: "subject", Domain: "domain", Audience: "store",
		PolicyDigest: "policy", Operation: "add", Resource: "counter", PayloadDigest: "payload",
	}, edits...)
}

func receipt(s Slot, o Observation, edits ...func(*Receipt)) Receipt {
	return edited(Receipt{
		Schema: "TAC-Evidence-v1", Episode: s.Episode, Visit: s.Visit, Role: s.Role, EventID: eventID(s),
		Issuer: "observer", KeyID: "observer-key", Algorithm: "Ed25519", Subject: "subject", Domain: "domain",
		Audience: "store", PolicyDigest: "policy", DecisionClass: "action", EvidenceType: "assessment",
		VerifierVersion: "1", PayloadBinding: "sha384", PayloadDigest: "payload", Observation: o,
	}, edits...)
}

func approval(s Slot, edits ...func(*Approval)) Approval {
	return edited(Approval{
		Schema: "TAC-Approval-v1", Episode: s.Episode, Visit: s.Visit, Role: s.Role, Verdict: "approve",
		Approver: "approver", KeyID: "approver-key", Algorithm: "Ed25519", Subject: "subject", Audience: "store",
		PayloadDigest: "payload",
	}, edits...)
}

// world is a consumer under test. Every step is held to the rule that the state changes exactly when it succeeds.
type world struct {
	*Consumer
	t    *testing.T
	seen string
}

// provisioned has the grants at version 1 and the plan.
func provisioned(t *testing.T, edits ...func(*Plan)) *world {
	t.Helper()
	w := &world{Consumer: NewConsumer("store", "root"), t: t}
	w.want("installed", w.SubmitGrants(grants(1), byRoot))
	w.want("installed", w.SubmitPlan(plan(edits...), byRoot))
	return w
}

// want checks an answer against an outcome or, for a rejection, a reason.
func (w *world) want(code string, got Answer) {
	w.t.Helper()
	changes := code == "installed" || code == "admitted" || code == "accepted"
	want := rejected(code)
	if changes || code == "duplicate" || code == "conflicting_duplicate" {
		want = Answer{Outcome: code}
	}
	equal(w.t, "answer", got, want)
	w.changed(changes)
}

func (w *world) changed(want bool) {
	w.t.Helper()
	now := w.Fingerprint()
	equal(w.t, "the state changed", now != w.seen, want)
	w.seen = now
}

func (w *world) regrant(edits ...func(*Grants)) {
	w.t.Helper()
	w.want("installed", w.SubmitGrants(grants(w.grants.Version+1, edits...), byRoot))
}

func (w *world) exchange(s Slot, o Observation) {
	w.t.Helper()
	w.want("admitted", w.SubmitRequest(request(s), byAgent))
	w.want("accepted", w.SubmitReceipt(receipt(s, o), byObserver))
}

func (w *world) seal(episode string) {
	w.t.Helper()
	equal(w.t, "the episode exists", w.Close(episode), true)
	w.changed(true)
}

func (w *world) status(episode string) Status {
	w.t.Helper()
	status, exists := w.Status(episode)
	equal(w.t, "the episode exists", exists, true)
	return status
}

func disableAgent(g *Grants)    { g.Agents[0].Enabled = false }
func disableObserver(g *Grants) { g.Observers[0].Enabled = false }
func disableApprover(g *Grants) { g.Approvers[0].Enabled = false }
func rotateAgent(g *Grants)     { g.Agents[0].PublicKey, g.Agents[0].KeyEpoch = "agent-new", 1 }
func rotateObserver(g *Grants)  { g.Observers[0].PublicKey, g.Observers[0].KeyEpoch = "observer-new", 1 }
func rotateApprover(g *Grants)  { g.Approvers[0].PublicKey, g.Approvers[0].KeyEpoch = "approver-new", 1 }
