package oracle

import (
	"reflect"
	"slices"
)

// SubmitRequest answers a request by the table of section M.
func (c *Consumer) SubmitRequest(q Request, env Envelope) Answer {
	grant, granted := find(c.grants.Agents, func(g AgentGrant) bool { return g.KeyID == q.KeyID })
	rec, exists := c.episode(q.Episode)
	slot := c.slot(Slot{q.Episode, q.Visit, q.Role})
	proposal := orZero(slot.Proposal)
	if refusal := c.firstOf([]row{
		{"W2", "too_large", env.TooLarge},
		{"W1", "malformed", env.Malformed || !q.wellFormed()},
		{"W3", "malformed", q.Schema != "TAC-Request-v1"},
		{"W4", "malformed", q.EventID != eventID(Slot{q.Episode, q.Visit, q.Role})},
		{"M1", "unknown_key", !granted},
		{"M2", "key_disabled", !grant.Enabled},
		{"M3", "key_mismatch", q.Agent != grant.Agent || q.Algorithm != grant.Algorithm || q.KeyEpoch != grant.KeyEpoch},
		{"M4", "bad_signature", env.SignedBy != grant.PublicKey},
		{"M5", "out_of_scope", !grant.covers(q)},
		{"M6", "unknown_episode", !exists},
		{"M7", "context_mismatch", !rec.episode.hasSlot(q.Visit, q.Role) || !rec.Terms.fitRequest(q)},
		{"S3", "unbound_slot", slot.Proposal == nil},
		{"M8", "context_mismatch", !proposal.expects(q)},
		{"M9", "payload_mismatch", q.PayloadDigest != proposal.PayloadDigest || q.PayloadDigest != env.PayloadDigest},
		{"M10", second(q.unkeyed(), orZero(slot.Request).unkeyed()), slot.Request != nil},
		{"F4", "episode_closed", rec.episode.Closed()},
	}); refusal != "" {
		return answer(refusal)
	}
	slot.Request, slot.RequestKey = &q, grant.PublicKey
	rec.Slots[q.Visit][q.Role] = slot
	c.logMessage("request", env.PayloadDigest)
	return admitted
}

// SubmitReceipt answers a receipt by the table of section M, and applies every visit that it completes.
func (c *Consumer) SubmitReceipt(r Receipt, env Envelope) Answer {
	grant, granted := find(c.grants.Observers, func(g ObserverGrant) bool { return g.KeyID == r.KeyID })
	rec, exists := c.episode(r.Episode)
	slot := c.slot(Slot{r.Episode, r.Visit, r.Role})
	proposal, q, admission := orZero(slot.Proposal), orZero(slot.Request), rec.Terms.Admission
	if refusal := c.firstOf([]row{
		{"W2", "too_large", env.TooLarge},
		{"W1", "malformed", env.Malformed || !r.wellFormed()},
		{"W3", "malformed", r.Schema != "TAC-Evidence-v1"},
		{"W4", "malformed", r.EventID != eventID(Slot{r.Episode, r.Visit, r.Role}) || r.PayloadBinding != "sha384"},
		{"M1", "unknown_key", !granted},
		{"M2", "key_disabled", !grant.Enabled},
		{"M3", "key_mismatch", r.Issuer != grant.Issuer || r.Algorithm != grant.Algorithm || r.KeyEpoch != grant.KeyEpoch},
		{"M4", "bad_signature", env.SignedBy != grant.PublicKey},
		{"M5", "out_of_scope", !grant.covers(r)},
		{"M6", "unknown_episode", !exists},
		{"M7", "context_mismatch", !rec.episode.hasSlot(r.Visit, r.Role) || !rec.Terms.fitReceipt(r)},
		{"S3", "unbound_slot", slot.Proposal == nil},
		{"M9", "payload_mismatch", r.PayloadDigest != proposal.PayloadDigest || r.PayloadDigest != env.PayloadDigest},
		{"M10", second(r.unkeyed(), orZero(slot.Receipt).unkeyed()), slot.Receipt != nil},
		{"F4", "episode_closed", rec.episode.Closed()},
		{"M11", "no_request", admission && slot.Request == nil},
		{"M12", "agent_disabled", admission && !c.anyKeyAllows(q)},
		{"M13", "request_mismatch", admission && r.Observation.RequestedAutonomy != q.RequestedAutonomy},
	}); refusal != "" {
		return answer(refusal)
	}
	slot.Receipt, slot.ReceiptKey = &r, grant.PublicKey
	rec.Slots[r.Visit][r.Role] = slot
	if slot.Request == nil {
		c.logMessage("receipt", env.PayloadDigest)
	} else {
		c.logMessage("receipt", "")
	}
	c.observe(rec.episode, r)
	return accepted
}

// observe gives an accepted receipt to its episode, and logs the visits that this applies.
func (c *Consumer) observe(e *Episode, r Receipt) {
	decided := len(e.transitions)
	c.cite("F1")
	if r.Visit > e.frontier {
		c.cite("F2")
	}
	e.fill(r.Visit, r.Role, r.Observation)
	for visit := range slices.Chunk(e.transitions[decided:], len(e.roles)) {
		c.cite("F2", "F3", "G1", "G2", "G3", "G4")
		if e.config.window > 0 {
			c.cite("G6")
		}
		if e.config.byApproval {
			c.cite("A7")
		}
		logEvent(c, "application", applicationEvent{Episode: e.name, Transitions: visit, Visit: visit[0].Visit})
	}
}

// second is the answer to a message for a slot that already has one. Of an approval, only the verdict is compared.
func second[M Request | Receipt | Proposal | string](message, first M) string {
	if reflect.DeepEqual(message, first) {
		return "duplicate"
	}
	return "conflicting_duplicate"
}

func (q Request) unkeyed() Request {
	q.KeyID, q.Algorithm, q.KeyEpoch = "", "", 0
	return q
}

func (r Receipt) unkeyed() Receipt {
	r.KeyID, r.Algorithm, r.KeyEpoch = "", "", 0
	return r
}

func orZero[T Proposal | Request | Receipt | Approval | bool | int](value *T) (zero T) {
	if value == nil {
		return zero
	}
	return *value
}

// episode is the record of an episode. One that does not exist has no slots.
func (c *Consumer) episode(name string) (rec *record, exists bool) {
	if rec, exists = c.episodes[name]; !exists {
		rec = &record{episode: &Episode{}}
	}
	return rec, exists
}

// slot is the state of a slot. One that does not exist is empty.
func (c *Consumer) slot(s Slot) slotState {
	rec, _ := c.episode(s.Episode)
	if !rec.episode.hasSlot(s.Visit, s.Role) {
		return slotState{}
	}
	return rec.Slots[s.Visit][s.Role]
}

func find[G AgentGrant | ObserverGrant | ApproverGrant](grants []G, match func(G) bool) (grant G, found bool) {
	if i := slices.IndexFunc(grants, match); i >= 0 {
		return grants[i], true
	}
	return grant, false
}

func (c *Consumer) anyKeyAllows(q Request) bool {
	return slices.ContainsFunc(c.grants.Agents, func(g AgentGrant) bool {
		return g.Agent == q.Agent && g.Enabled && g.covers(q)
	})
}

func (g AgentGrant) covers(q Request) bool {
	return slices.Contains(g.Subjects, q.Subject) && slices.Contains(g.Roles, q.Role) &&
		slices.Contains(g.Audiences, q.Audience) && slices.Contains(g.Operations, q.Operation) &&
		slices.Contains(g.Resources, q.Resource) && q.RequestedAutonomy <= g.MaxAutonomy
}

func (g ObserverGrant) covers(r Receipt) bool {
	return slices.Contains(g.Subjects, r.Subject) && slices.Contains(g.Roles, r.Role) &&
		slices.Contains(g.Audiences, r.Audience) && slices.Contains(g.EvidenceTypes, r.EvidenceType)
}

func (t terms) fitRequest(q Request) bool {
	return t.Admission &&
		q.Subject == t.Subject && q.Domain == t.Domain && q.Audience == t.Audience && q.PolicyDigest == t.PolicyDigest
}

func (t terms) fitReceipt(r Receipt) bool {
	return r.Subject == t.Subject && r.Domain == t.Domain && r.Audience == t.Audience && r.PolicyDigest == t.PolicyDigest &&
		r.DecisionClass == t.DecisionClass && r.EvidenceType == t.EvidenceType && r.VerifierVersion == t.VerifierVersion
}

func (p Proposal) expects(q Request) bool {
	return q.Agent == p.Agent && q.Operation == p.Operation && q.Resource == p.Resource &&
		q.RequestedAutonomy == orZero(p.RequestedAutonomy)
}
