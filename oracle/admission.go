package oracle

import "slices"

// SubmitRequest answers a request by the table of clause M, one case a row.
func (c *Consumer) SubmitRequest(q Request, env Envelope) Answer {
	grant, granted := find(c.grants.Agents, func(g AgentGrant) bool { return g.KeyID == q.KeyID })
	rec, exists := c.episodes[q.Episode]
	slot := c.slot(Slot{q.Episode, q.Visit, q.Role})
	switch {
	case env.TooLarge:
		return rejected("too_large")
	case env.Malformed || !q.wellFormed():
		return rejected("malformed")
	case !granted: // M1
		return rejected("unknown_key")
	case !grant.Enabled: // M2
		return rejected("key_disabled")
	case q.Agent != grant.Agent || q.Algorithm != grant.Algorithm || q.KeyEpoch != grant.KeyEpoch: // M3
		return rejected("key_mismatch")
	case env.SignedBy != grant.PublicKey: // M4
		return rejected("bad_signature")
	case !grant.covers(q): // M5
		return rejected("out_of_scope")
	case !exists: // M6
		return rejected("unknown_episode")
	case !rec.episode.hasSlot(q.Visit, q.Role) || !rec.Terms.fitRequest(q): // M7
		return rejected("context_mismatch")
	case slot.Proposal == nil: // S3
		return rejected("unbound_slot")
	case !slot.Proposal.expects(q): // M8
		return rejected("context_mismatch")
	case q.PayloadDigest != slot.Proposal.PayloadDigest || q.PayloadDigest != env.PayloadDigest: // M9
		return rejected("payload_mismatch")
	case slot.Request != nil: // M10
		q.KeyID, q.Algorithm, q.KeyEpoch = slot.Request.KeyID, slot.Request.Algorithm, slot.Request.KeyEpoch
		return secondMessage(q == *slot.Request)
	case rec.episode.Closed(): // F4
		return rejected("episode_closed")
	}
	slot.Request, slot.RequestKey = &q, grant.PublicKey
	rec.Slots[q.Visit][q.Role] = slot
	return admitted
}

// SubmitReceipt answers a receipt by the table of clause M, and applies every visit that it completes.
func (c *Consumer) SubmitReceipt(r Receipt, env Envelope) Answer {
	grant, granted := find(c.grants.Observers, func(g ObserverGrant) bool { return g.KeyID == r.KeyID })
	rec, exists := c.episodes[r.Episode]
	slot := c.slot(Slot{r.Episode, r.Visit, r.Role})
	switch {
	case env.TooLarge:
		return rejected("too_large")
	case env.Malformed || !r.wellFormed():
		return rejected("malformed")
	case !granted: // M1
		return rejected("unknown_key")
	case !grant.Enabled: // M2
		return rejected("key_disabled")
	case r.Issuer != grant.Issuer || r.Algorithm != grant.Algorithm || r.KeyEpoch != grant.KeyEpoch: // M3
		return rejected("key_mismatch")
	case env.SignedBy != grant.PublicKey: // M4
		return rejected("bad_signature")
	case !grant.covers(r): // M5
		return rejected("out_of_scope")
	case !exists: // M6
		return rejected("unknown_episode")
	case !rec.episode.hasSlot(r.Visit, r.Role) || !rec.Terms.fitReceipt(r): // M7
		return rejected("context_mismatch")
	case slot.Proposal == nil: // S3
		return rejected("unbound_slot")
	case r.PayloadDigest != slot.Proposal.PayloadDigest || r.PayloadDigest != env.PayloadDigest: // M9
		return rejected("payload_mismatch")
	case slot.Receipt != nil: // M10
		r.KeyID, r.Algorithm, r.KeyEpoch = slot.Receipt.KeyID, slot.Receipt.Algorithm, slot.Receipt.KeyEpoch
		return secondMessage(r == *slot.Receipt)
	case rec.episode.Closed(): // F4
		return rejected("episode_closed")
	case rec.Terms.Admission && slot.Request == nil: // M11
		return rejected("no_request")
	case rec.Terms.Admission && !c.anyKeyAllows(*slot.Request): // M12
		return rejected("agent_disabled")
	case rec.Terms.Admission && r.Observation.RequestedAutonomy != slot.Request.RequestedAutonomy: // M13
		return rejected("request_mismatch")
	}
	slot.Receipt, slot.ReceiptKey = &r, grant.PublicKey
	rec.Slots[r.Visit][r.Role] = slot
	rec.episode.fill(r.Visit, r.Role, r.Observation)
	return accepted
}

// slot is the state of a slot. One that does not exist is empty.
func (c *Consumer) slot(s Slot) slotState {
	rec, exists := c.episodes[s.Episode]
	if !exists || !rec.episode.hasSlot(s.Visit, s.Role) {
		return slotState{}
	}
	return rec.Slots[s.Visit][s.Role]
}

func find[G AgentGrant | ObserverGrant](grants []G, match func(G) bool) (grant G, found bool) {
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
		q.RequestedAutonomy == *p.RequestedAutonomy
}
