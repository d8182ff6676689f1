package oracle

import (
	"reflect"
	"slices"
)

// provisioningFault is the first of the checks that grants, plans and standing plans share to fail, or "".
func (c *Consumer) provisioningFault(env Envelope, wellFormed bool, audience string) string {
	switch {
	case env.TooLarge:
		return "too_large"
	case env.Malformed || !wellFormed:
		return "malformed"
	case env.SignedBy == "" || env.SignedBy != c.root: // P1
		return "bad_signature"
	case audience != c.audience: // P2
		return "context_mismatch"
	}
	return ""
}

// SubmitGrants answers a grants snapshot (P1 to P4).
func (c *Consumer) SubmitGrants(g Grants, env Envelope) Answer {
	if reason := c.provisioningFault(env, g.wellFormed() && c.keysKeptApart(g), g.Audience); reason != "" {
		return rejected(reason)
	}
	g = g.private()
	switch {
	case reflect.DeepEqual(g, c.grants):
		return duplicate
	case g.Version <= c.grants.Version:
		return rejected("stale_version")
	}
	c.grants = g
	for _, a := range g.Agents {
		c.keyKinds[a.PublicKey] = "agent"
	}
	for _, o := range g.Observers {
		c.keyKinds[o.PublicKey] = "observer"
	}
	return installed
}

// keysKeptApart is P4. Agents and observers share one space of key ids, and a disabled grant counts like any other.
func (c *Consumer) keysKeptApart(g Grants) bool {
	var ids, keys []string
	for _, a := range g.Agents {
		if c.keyKinds[a.PublicKey] == "observer" {
			return false
		}
		ids, keys = append(ids, a.KeyID), append(keys, a.PublicKey)
	}
	for _, o := range g.Observers {
		if c.keyKinds[o.PublicKey] == "agent" {
			return false
		}
		ids, keys = append(ids, o.KeyID), append(keys, o.PublicKey)
	}
	return distinct(ids) && distinct(keys) && !slices.Contains(keys, c.root)
}

// SubmitPlan answers a plan (P1, P2, P5).
func (c *Consumer) SubmitPlan(p Plan, env Envelope) Answer {
	if reason := c.provisioningFault(env, p.wellFormed(), p.Audience); reason != "" {
		return rejected(reason)
	}
	p = p.private()
	if existing, exists := c.episodes[p.Episode]; exists {
		if reflect.DeepEqual(existing.Plan, &p) {
			return duplicate
		}
		return rejected("plan_frozen")
	}
	rec := newRecord(p.terms(), emptyEpisode(p.Episode, p.Controller, p.Roles, len(p.Visits)))
	rec.Plan = &p
	for number, visit := range p.Visits {
		for role, proposal := range visit {
			rec.Slots[number][role] = slotState{Proposal: &proposal}
		}
	}
	c.episodes[p.Episode] = rec
	return installed
}

func (p Plan) terms() terms {
	return terms{
		Subject: p.Subject, Domain: p.Domain, Audience: p.Audience, PolicyDigest: p.PolicyDigest,
		DecisionClass: p.DecisionClass, EvidenceType: p.EvidenceType, VerifierVersion: p.VerifierVersion,
		Admission: p.Admission, Shadow: p.Shadow != nil && *p.Shadow,
	}
}
