package oracle

import "slices"

// SubmitApproval answers an approval by the table of section A, and counts the credit that it earns (A8).
func (c *Consumer) SubmitApproval(a Approval, env Envelope) Answer {
	grant, granted := find(c.grants.Approvers, func(g ApproverGrant) bool { return g.KeyID == a.KeyID })
	rec, exists := c.episode(a.Episode)
	slot := c.slot(Slot{a.Episode, a.Visit, a.Role})
	named := a.Approver == grant.Approver && a.Algorithm == grant.Algorithm && a.KeyEpoch == grant.KeyEpoch
	observed := orZero(slot.Receipt).Observation
	if refusal := c.firstOf([]row{
		{"W2", "too_large", env.TooLarge},
		{"W1", "malformed", env.Malformed || !a.wellFormed()},
		{"W3", "malformed", a.Schema != "TAC-Approval-v1"},
		{"A1", "unknown_key", !granted},
		{"A1", "key_disabled", !grant.Enabled},
		{"A1", "key_mismatch", !named},
		{"A1", "bad_signature", env.SignedBy != grant.PublicKey},
		{"A2", "out_of_scope", !grant.covers(a)},
		{"M6", "unknown_episode", !exists},
		{"A3", "context_mismatch", !rec.episode.hasSlot(a.Visit, a.Role) || !rec.Terms.fitApproval(a)},
		{"A3", "no_request", slot.Request == nil},
		{"A3", "payload_mismatch", a.PayloadDigest != orZero(slot.Request).PayloadDigest},
		{"A4", second(a.Verdict, slot.verdict()), slot.Approval != nil},
		{"A5", "not_approvable", !rec.episode.withholds(a.Visit, a.Role) || !observed.Compliant || observed.PropertyVeto},
	}); refusal != "" {
		return answer(refusal)
	}
	slot.Approval, slot.ApprovalKey = &a, grant.PublicKey
	rec.Slots[a.Visit][a.Role] = slot
	c.cite("A4")
	c.logMessage("approval", "")
	if a.Verdict == "approve" && rec.episode.config.byApproval {
		c.credit(c.latest(rec).episode, a.Role)
	}
	return accepted
}

// credit counts an approval on an episode's ledger (A8). The event names that episode, which need not be the slot's.
func (c *Consumer) credit(e *Episode, role string) {
	c.cite("A8")
	if e.config.window > 0 {
		c.cite("G6")
	}
	gains := emptyTally(e.roles)
	if e.config.rule != "static" {
		gains[role] = amount{R: whole(1), S: whole(0)}
	}
	e.ledger = e.ledger.after(gains, e.config.window)
	logEvent(c, "credit", creditEvent{Episode: e.name, Evidence: e.Ledger()[role], Role: role})
}

// verdict is "approve" or "deny" for a slot with an approval, and "" for any other.
func (s slotState) verdict() string { return orZero(s.Approval).Verdict }

func (g ApproverGrant) covers(a Approval) bool {
	return slices.Contains(g.Subjects, a.Subject) && slices.Contains(g.Roles, a.Role) &&
		slices.Contains(g.Audiences, a.Audience)
}

func (t terms) fitApproval(a Approval) bool {
	return a.Subject == t.Subject && a.Audience == t.Audience
}
