package oracle

import (
	"strings"
	"testing"
)

// TestRequestOrder starts from a request with every fault, and repairs them one by one in the order of clause M.
func TestRequestOrder(t *testing.T) {
	w := provisioned(t)
	w.regrant(disableAgent)
	q := request(Slot{"unknown", 5, "a"})
	q.KeyID, q.KeyEpoch, q.Operation, q.Resource, q.PayloadDigest = "observer-key", 1, "erase", "other", "other"
	env := Envelope{TooLarge: true, Malformed: true, SignedBy: "observer-public", PayloadDigest: "other"}
	move := func(s Slot) { q.Episode, q.Visit, q.EventID = s.Episode, s.Visit, eventID(s) }
	for _, step := range []struct {
		want   string
		repair func()
	}{
		{"too_large", func() { env.TooLarge = false }},
		{"malformed", func() { env.Malformed = false }},
		{"unknown_key", func() { q.KeyID = "agent-key" }},
		{"key_disabled", func() { w.regrant() }},
		{"key_mismatch", func() { q.KeyEpoch = 0 }},
		{"bad_signature", func() { env.SignedBy = "agent-public" }},
		{"out_of_scope", func() { q.Operation = "add" }},
		{"unknown_episode", func() { move(Slot{"e", 5, "a"}) }},
		{"context_mismatch", func() { move(first) }},
		{"context_mismatch", func() { q.Resource = "counter" }},
		{"payload_mismatch", func() { q.PayloadDigest = "payload" }},
		{"payload_mismatch", func() { env.PayloadDigest = "payload" }},
		{"admitted", func() { w.seal("e") }},
		{"duplicate", func() { move(Slot{"e", 1, "a"}) }},
		{"episode_closed", func() {}},
	} {
		w.want(step.want, w.SubmitRequest(q, env))
		step.repair()
	}
}

func TestReceiptOrder(t *testing.T) {
	w := provisioned(t)
	w.regrant(disableObserver)
	r := receipt(Slot{"unknown", 5, "a"}, Observation{RequestedAutonomy: 1})
	r.KeyID, r.KeyEpoch, r.EvidenceType, r.PayloadDigest = "agent-key", 1, "rumour", "other"
	env := Envelope{TooLarge: true, Malformed: true, PayloadDigest: "other"}
	move := func(s Slot) { r.Episode, r.Visit, r.EventID = s.Episode, s.Visit, eventID(s) }
	for _, step := range []struct {
		want   string
		repair func()
	}{
		{"too_large", func() { env.TooLarge = false }},
		{"malformed", func() { env.Malformed = false }},
		{"unknown_key", func() { r.KeyID = "observer-key" }},
		{"key_disabled", func() { w.regrant() }},
		{"key_mismatch", func() { r.KeyEpoch = 0 }},
		{"bad_signature", func() { env.SignedBy = "observer-public" }},
		{"out_of_scope", func() { r.EvidenceType = "assessment" }},
		{"unknown_episode", func() { move(Slot{"e", 5, "a"}) }},
		{"context_mismatch", func() { move(first) }},
		{"payload_mismatch", func() { r.PayloadDigest = "payload" }},
		{"payload_mismatch", func() { env.PayloadDigest = "payload" }},
		{"no_request", func() {
			w.want("admitted", w.SubmitRequest(request(first), byAgent))
			w.regrant(disableAgent)
		}},
		{"agent_disabled", func() { w.regrant(func(g *Grants) { g.Agents[0].Resources = nil }) }},
		{"agent_disabled", func() { w.regrant(func(g *Grants) { g.Agents[0].Agent = "other" }) }},
		{"agent_disabled", func() { w.regrant(rotateAgent) }},
		{"request_mismatch", func() { r.Observation.RequestedAutonomy = 0 }},
		{"accepted", func() { w.seal("e") }},
		{"duplicate", func() { r.Observation.Compliant = true }},
		{"conflicting_duplicate", func() { move(Slot{"e", 1, "a"}) }},
		{"episode_closed", func() {}},
	} {
		w.want(step.want, w.SubmitReceipt(r, env))
		step.repair()
	}
}

func TestEveryRequestFieldIsChecked(t *testing.T) {
	w := provisioned(t)
	for want, edits := range map[string][]func(*Request){
		"malformed": {
			func(q *Request) { q.Schema = "TAC-Evidence-v1" },
			func(q *Request) { q.EventID = "e:00:a" },
			func(q *Request) { *q = request(Slot{"e", 64, "a"}) },
			func(q *Request) { q.Algorithm = "RSA" },
			func(q *Request) { q.RequestedAutonomy = 4 },
			func(q *Request) { q.Subject = "é" },
			func(q *Request) { q.Client = strings.Repeat("c", 257) },
		},
		"key_mismatch": {func(q *Request) { q.Agent = "other" }, func(q *Request) { q.Algorithm = "ML-DSA-44" }},
		"out_of_scope": {
			func(q *Request) { q.Subject = "x" },
			func(q *Request) { *q = request(Slot{"e", 0, "x"}) },
			func(q *Request) { q.Audience = "x" },
			func(q *Request) { q.Resource = "x" },
			func(q *Request) { q.RequestedAutonomy = 3 },
		},
		"context_mismatch": {
			func(q *Request) { q.Subject = "other" },
			func(q *Request) { *q = request(Slot{"e", 0, "other"}) },
			func(q *Request) { q.Audience = "other" },
			func(q *Request) { q.Domain = "other" },
			func(q *Request) { q.PolicyDigest = "other" },
			func(q *Request) { q.Operation = "other" },
			func(q *Request) { q.RequestedAutonomy = 2 },
		},
	} {
		for _, edit := range edits {
			w.want(want, w.SubmitRequest(request(first, edit), byAgent))
		}
	}
	w.regrant(func(g *Grants) { g.Agents[0].Agent = "other" })
	w.want("context_mismatch", w.SubmitRequest(request(first, func(q *Request) { q.Agent = "other" }), byAgent))
}

func TestEveryReceiptFieldIsChecked(t *testing.T) {
	w := provisioned(t)
	for want, edits := range map[string][]func(*Receipt){
		"malformed": {
			func(r *Receipt) { r.PayloadBinding = "sha256" },
			func(r *Receipt) { r.Schema = "TAC-Request-v1" },
			func(r *Receipt) { r.KeyEpoch = 64 },
			func(r *Receipt) { r.Findings = strings.Repeat("f", 2001) },
			func(r *Receipt) { r.Findings = "two\nlines" },
			func(r *Receipt) { r.Observation.RequestedAutonomy = -1 },
		},
		"key_mismatch": {func(r *Receipt) { r.Issuer = "other" }, func(r *Receipt) { r.Algorithm = "ML-DSA-87" }},
		"out_of_scope": {
			func(r *Receipt) { r.Subject = "x" },
			func(r *Receipt) { r.Audience = "x" },
			func(r *Receipt) { *r = receipt(Slot{"e", 0, "x"}, good) },
		},
		"context_mismatch": {
			func(r *Receipt) { r.Subject = "other" },
			func(r *Receipt) { r.Audience = "other" },
			func(r *Receipt) { r.Domain = "other" },
			func(r *Receipt) { r.PolicyDigest = "other" },
			func(r *Receipt) { r.DecisionClass = "other" },
			func(r *Receipt) { r.EvidenceType = "other" },
			func(r *Receipt) { r.VerifierVersion = "other" },
		},
	} {
		for _, edit := range edits {
			w.want(want, w.SubmitReceipt(receipt(first, good, edit), byObserver))
		}
	}
}

func TestANewKeyDoesNotFreeASlot(t *testing.T) {
	w := provisioned(t)
	w.exchange(first, good)
	w.regrant(rotateAgent, rotateObserver)
	q := request(first, func(q *Request) { q.KeyEpoch = 1 })
	w.want("duplicate", w.SubmitRequest(q, Envelope{SignedBy: "agent-new", PayloadDigest: "payload"}))
	r := receipt(first, good, func(r *Receipt) { r.KeyEpoch = 1 })
	w.want("duplicate", w.SubmitReceipt(r, Envelope{SignedBy: "observer-new", PayloadDigest: "payload"}))

	w.regrant(func(g *Grants) { g.Observers[0].Issuer = "other" })
	w.want("conflicting_duplicate", w.SubmitReceipt(receipt(first, good, func(r *Receipt) { r.Issuer = "other" }), byObserver))
}

func TestClientAndFindingsArePartOfABody(t *testing.T) {
	w := provisioned(t)
	q := request(first, func(q *Request) { q.Client = strings.Repeat("c", 256) })
	w.want("admitted", w.SubmitRequest(q, byAgent))
	w.want("duplicate", w.SubmitRequest(q, byAgent))
	w.want("conflicting_duplicate", w.SubmitRequest(request(first), byAgent))
	r := receipt(first, good, func(r *Receipt) { r.Findings = strings.Repeat("f", 2000) })
	w.want("accepted", w.SubmitReceipt(r, byObserver))
	w.want("duplicate", w.SubmitReceipt(r, byObserver))
	w.want("conflicting_duplicate", w.SubmitReceipt(receipt(first, good), byObserver))
}

func TestReceiptsAlone(t *testing.T) {
	w := provisioned(t, func(p *Plan) { p.Admission, p.Visits[0]["a"] = false, Proposal{PayloadDigest: "payload"} })
	w.want("context_mismatch", w.SubmitRequest(request(first), byAgent))
	w.want("accepted", w.SubmitReceipt(receipt(Slot{"e", 1, "a"}, Observation{RequestedAutonomy: 3}), byObserver))
	equal(t, "status", w.status("e"), Status{
		Receipts: 1, Missing: []string{"a"}, Ledger: map[string]Evidence{"a": {"0", "0"}}, Transitions: []Transition{},
	})
	w.regrant(disableAgent)
	w.want("accepted", w.SubmitReceipt(receipt(first, good), byObserver))
	equal(t, "frontier", w.status("e").Frontier, 2)
	w.refuses("not_admitted", command(first))
}
