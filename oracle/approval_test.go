package oracle

import (
	"slices"
	"testing"
)

var (
	risky    = Observation{Compliant: true} // The gate defers it, so it can be approved.
	later    = Slot{"e", 1, "a"}
	approved = Record{Kind: "approval"}
	earning  = Controller{Rule: "tac", Earn: "approved"}
)

func deny(a *Approval) { a.Verdict = "deny" }

func under(c Controller) func(*Plan) { return func(p *Plan) { p.Controller = c } }

func (w *world) approve(want string, s Slot, edits ...func(*Approval)) {
	w.t.Helper()
	w.want(want, w.SubmitApproval(approval(s, edits...), byApprover))
}

func (w *world) cites(clause string, want bool) {
	w.t.Helper()
	equal(w.t, clause+" is cited", slices.Contains(w.Clauses(), clause), want)
}

func (w *world) logEndsWith(records ...Record) {
	w.t.Helper()
	log := w.Log()
	equal(w.t, "the end of the log", log[len(log)-len(records):], records)
}

// TestApprovalOrder starts from an approval with every fault, and repairs them one by one in the order of section A.
func TestApprovalOrder(t *testing.T) {
	w := provisioned(t)
	w.regrant(disableApprover)
	a := approval(Slot{"unknown", 5, "a"})
	a.Schema, a.KeyID, a.KeyEpoch, a.Subject, a.PayloadDigest = "TAC-Request-v1", "observer-key", 1, "x", "other"
	env := Envelope{TooLarge: true, Malformed: true, SignedBy: "observer-public", PayloadDigest: "ignored"}
	for _, step := range []struct {
		clause, want string
		repair       func()
	}{
		{"W2", "too_large", func() { env.TooLarge = false }},
		{"W1", "malformed", func() { env.Malformed = false }},
		{"W3", "malformed", func() { a.Schema = "TAC-Approval-v1" }},
		{"A1", "unknown_key", func() { a.KeyID = "approver-key" }},
		{"A1", "key_disabled", func() { w.regrant() }},
		{"A1", "key_mismatch", func() { a.KeyEpoch = 0 }},
		{"A1", "bad_signature", func() { env.SignedBy = "approver-public" }},
		{"A2", "out_of_scope", func() { a.Subject = "subject" }},
		{"M6", "unknown_episode", func() { a.Episode = "e" }},
		{"A3", "context_mismatch", func() { a.Visit = 1 }},
		{"A3", "no_request", func() { w.exchange(later, risky) }},
		{"A3", "payload_mismatch", func() { a.PayloadDigest = "payload" }},
		{"A5", "not_approvable", func() {
			w.exchange(first, good)
			w.seal("e")
		}},
		{"A4", "accepted", func() { w.logEndsWith(approved) }},
		{"A4", "duplicate", func() { deny(&a) }},
		{"A4", "conflicting_duplicate", func() {}},
	} {
		w.want(step.want, w.SubmitApproval(a, env))
		w.cites(step.clause, true)
		step.repair()
	}
}

func TestEveryApprovalFieldIsChecked(t *testing.T) {
	w := provisioned(t)
	w.exchange(first, risky)
	for want, edits := range map[string][]func(*Approval){
		"malformed": {
			func(a *Approval) { a.Verdict = "abstain" },
			func(a *Approval) { a.Visit = 64 },
			func(a *Approval) { a.Algorithm = "RSA" },
			func(a *Approval) { a.Approver = "é" },
			func(a *Approval) { a.Episode = "" },
			func(a *Approval) { a.PayloadDigest = "" },
		},
		"key_mismatch": {func(a *Approval) { a.Approver = "other" }, func(a *Approval) { a.Algorithm = "ML-DSA-44" }},
		"out_of_scope": {func(a *Approval) { a.Role = "x" }, func(a *Approval) { a.Audience = "x" }},
		"context_mismatch": {
			func(a *Approval) { a.Subject = "other" },
			func(a *Approval) { a.Audience = "other" },
			func(a *Approval) { a.Role = "other" },
		},
	} {
		for _, edit := range edits {
			w.approve(want, first, edit)
		}
	}
	w.approve("accepted", first)
	equal(t, "passed", w.Passed("not_approvable"), []string{"A5"})
}

func TestTheFirstVerdictStandsWhoeverGivesASecond(t *testing.T) {
	w := provisioned(t)
	w.exchange(first, risky)
	w.approve("accepted", first, deny)
	w.regrant(func(g *Grants) { g.Approvers[0].Approver = "other" })
	byOther := func(a *Approval) { a.Approver = "other" }
	w.approve("duplicate", first, byOther, deny)
	w.approve("conflicting_duplicate", first, byOther)
	equal(t, "execution", w.Execution(first), Execution{Approver: "approver", Verdict: "deny"})
}

// TestWhatCanBeApproved covers A5. Autonomy 1 is above the first ceiling, so there the reason hides the other faults.
func TestWhatCanBeApproved(t *testing.T) {
	for o, want := range map[Observation]string{
		good:  "not_approvable",
		bad:   "not_approvable",
		risky: "accepted",
		{RequestedAutonomy: 1, Compliant: true, RiskBelowThreshold: true}: "accepted",
		{RequestedAutonomy: 1, Compliant: true, PropertyVeto: true}:       "not_approvable",
		{RequestedAutonomy: 1, RiskBelowThreshold: true}:                  "not_approvable",
	} {
		w := provisioned(t, func(p *Plan) { *p.Visits[0]["a"].RequestedAutonomy = o.RequestedAutonomy })
		q := request(first, func(q *Request) { q.RequestedAutonomy = o.RequestedAutonomy })
		w.want("admitted", w.SubmitRequest(q, byAgent))
		w.approve("not_approvable", first)
		w.want("accepted", w.SubmitReceipt(receipt(first, o), byObserver))
		w.approve(want, first)
	}
}

func TestApprovedCommands(t *testing.T) {
	for name, c := range map[string]struct {
		shadow          bool
		verdict         string
		regrant         func(*Grants)
		clause, refusal string
	}{
		"no verdict":         {false, "", nil, "D3", "not_permitted"},
		"denied":             {false, "deny", nil, "A6", "not_permitted"},
		"approved":           {false, "approve", nil, "A6", ""},
		"a new key id":       {false, "approve", func(g *Grants) { g.Approvers[0].KeyID = "renamed" }, "A6", ""},
		"a disabled key":     {false, "approve", disableApprover, "A6", "revoked"},
		"another key":        {false, "approve", rotateApprover, "A6", "revoked"},
		"another name":       {false, "approve", func(g *Grants) { g.Approvers[0].Approver = "other" }, "A6", "revoked"},
		"a narrower scope":   {false, "approve", func(g *Grants) { g.Approvers[0].Roles = nil }, "A6", "revoked"},
		"a disabled agent":   {false, "approve", disableAgent, "D5", "revoked"},
		"disabled in shadow": {true, "approve", disableApprover, "D8", ""},
		"denied in shadow":   {true, "deny", nil, "D8", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := provisioned(t, func(p *Plan) { p.Shadow = &c.shadow })
			w.exchange(first, risky)
			if c.verdict != "" {
				w.approve("accepted", first, func(a *Approval) { a.Verdict = c.verdict })
			}
			if c.regrant != nil {
				w.regrant(c.regrant)
			}
			equal(t, "verdict", w.Dispatch(command(first)), Verdict{Refusal: c.refusal})
			w.changed(c.refusal == "")
			w.cites(c.clause, true)
		})
	}
}

func TestAnApprovedCommandRunsAtMostOnce(t *testing.T) {
	w := provisioned(t)
	w.exchange(first, risky)
	equal(t, "before the approval", w.Execution(first), Execution{})
	w.approve("accepted", first)
	w.permits(command(first, transactional), false)
	equal(t, "passed", w.Passed("not_permitted"), []string{"D3", "A6"})
	w.regrant(disableApprover)
	w.refuses("indeterminate", command(first))
	w.refuses("revoked", command(first, transactional))
	must(t, w.Finish(first, "done"))
	w.changed(true)
	w.refuses("duplicate", command(first))
	equal(t, "execution", w.Execution(first), Execution{
		Intent: true, Sink: "sink", Enforced: true, Ending: "done", Approver: "approver", Verdict: "approve",
	})
}

func TestEarningByApprovalCountsOnlyViolations(t *testing.T) {
	visits := []Visit{{"a": good, "b": good}, {"a": bad, "b": good}, {"a": good, "b": good}}
	for _, c := range []struct {
		controller Controller
		a, b       Evidence
	}{
		{Controller{Rule: "tac", Earn: "compliant"}, Evidence{"2", "1"}, Evidence{"3", "0"}},
		{Controller{Rule: "tac", Earn: "approved"}, Evidence{"0", "1"}, Evidence{"0", "0"}},
		{Controller{Rule: "tac", Earn: "approved", Window: 1}, Evidence{"0", "1"}, Evidence{"0", "0"}},
		{Controller{Rule: "static", Earn: "approved"}, Evidence{"0", "0"}, Evidence{"0", "0"}},
		{Controller{Rule: "outcome", Earn: "approved"}, Evidence{"0", "1"}, Evidence{"0", "1"}},
		{Controller{Rule: "team", Earn: "approved"}, Evidence{"0", "1/2"}, Evidence{"0", "1/2"}},
	} {
		e, err := Run("e", configOf(t, c.controller), []string{"a", "b"}, visits)
		must(t, err)
		equal(t, c.controller.Rule, e.Ledger(), map[string]Evidence{"a": c.a, "b": c.b})
	}
}

// TestCredit gives a verdict on a slot whose visit follows one violation.
func TestCredit(t *testing.T) {
	for name, c := range map[string]struct {
		controller Controller
		verdict    string
		want       Evidence
		event      string
	}{
		"approved": {earning, "approve", Evidence{"1", "1"},
			`{"credit":{"episode":"e","evidence":{"r":"1","s":"1"},"role":"a"}}`},
		"in a window": {Controller{Rule: "tac", Earn: "approved", Window: 1}, "approve", Evidence{"1", "0"},
			`{"credit":{"episode":"e","evidence":{"r":"1","s":"0"},"role":"a"}}`},
		"denied": {earning, "deny", Evidence{"0", "1"}, ""},
		"static": {Controller{Rule: "static", Earn: "approved"}, "approve", Evidence{"0", "0"},
			`{"credit":{"episode":"e","evidence":{"r":"0","s":"0"},"role":"a"}}`},
		"compliant": {Controller{Rule: "tac"}, "approve", Evidence{"1", "1"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := provisioned(t, under(c.controller))
			w.exchange(first, bad)
			w.exchange(later, risky)
			w.cites("A7", c.controller.Earn == "approved")
			w.approve("accepted", later, func(a *Approval) { a.Verdict = c.verdict })
			w.cites("A8", c.controller.Earn == "approved" && c.verdict == "approve")
			equal(t, "evidence", w.status("e").Ledger["a"], c.want)
			if c.event == "" {
				w.logEndsWith(approved)
			} else {
				w.logEndsWith(approved, Record{Kind: "credit", Event: c.event})
			}
		})
	}
}

func TestCreditGoesToTheLatestEpisodeOfASeries(t *testing.T) {
	w := provisioned(t)
	w.want("installed", w.SubmitSeries(series(1, func(s *Series) { s.Controller, s.EpisodeVisits = earning, 1 }), byRoot))
	for _, role := range []string{"a", "b"} {
		w.bind("installed", 0, 0, role)
		w.exchange(Slot{"s#0", 0, role}, risky)
	}
	w.bind("installed", 1, 0, "a")
	w.exchange(Slot{"s#1", 0, "a"}, bad)
	w.Consumer = w.Clone() // A clone must still know which series an episode is of.
	w.approve("accepted", Slot{"s#0", 0, "a"})
	w.logEndsWith(Record{Kind: "credit", Event: `{"credit":{"episode":"s#1","evidence":{"r":"1","s":"0"},"role":"a"}}`})
	w.seal("s#1")
	w.approve("accepted", Slot{"s#0", 0, "b"})
	w.bind("installed", 2, 0, "a")
	for episode, want := range map[string]map[string]Evidence{
		"s#0": {"a": {"0", "0"}, "b": {"0", "0"}},
		"s#1": {"a": {"1", "0"}, "b": {"1", "0"}},
		"s#2": {"a": {"1", "1"}, "b": {"1", "0"}},
	} {
		equal(t, episode, w.status(episode).Ledger, want)
	}
}

func TestAnApprovalLeavesACloneAlone(t *testing.T) {
	w := provisioned(t, under(earning))
	w.exchange(first, risky)
	clone := &world{Consumer: w.Clone(), t: t, seen: w.seen}
	w.approve("accepted", first)
	clone.changed(false)
	equal(t, "a fresh clone is equal", w.Clone().Equal(w.Consumer), true)
}

// TestEqualSeesWhenACreditCame ends with the same messages and the same ledger twice, but with other transitions.
func TestEqualSeesWhenACreditCame(t *testing.T) {
	early, late := provisioned(t, under(earning)), provisioned(t, under(earning))
	early.exchange(first, risky)
	early.approve("accepted", first)
	early.exchange(later, good)
	late.exchange(first, risky)
	late.exchange(later, good)
	late.approve("accepted", first)
	equal(t, "ledger", early.status("e").Ledger, late.status("e").Ledger)
	equal(t, "ceiling after the credit", early.status("e").Transitions[1].Ceiling, 1)
	equal(t, "ceiling before it", late.status("e").Transitions[1].Ceiling, 0)
	equal(t, "equal", early.Equal(late.Consumer), false)
}

// TestEqualSeesTheOrderOfAWindow ends with the same decisions and totals twice, but another credit is next to leave.
func TestEqualSeesTheOrderOfAWindow(t *testing.T) {
	w := provisioned(t)
	windowed := func(s *Series) { s.Controller = Controller{Rule: "tac", Earn: "approved", Window: 2} }
	w.want("installed", w.SubmitSeries(series(1, windowed), byRoot))
	roles := []string{"a", "b"}
	for _, role := range roles {
		w.bind("installed", 0, 0, role)
		w.exchange(Slot{"s#0", 0, role}, risky)
	}
	reversed := &world{Consumer: w.Clone(), t: t, seen: w.seen}
	for i := range roles {
		w.approve("accepted", Slot{"s#0", 0, roles[i]})
		reversed.approve("accepted", Slot{"s#0", 0, roles[1-i]})
	}
	equal(t, "status", w.status("s#0"), reversed.status("s#0"))
	equal(t, "equal", w.Equal(reversed.Consumer), false)
}
