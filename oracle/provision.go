package oracle

import (
	"reflect"
	"slices"
)

// provisioning is the table of grants, plans and standing plans. They differ in the rows that make them malformed,
// and in those that compare them with what is installed.
func (c *Consumer) provisioning(env Envelope, audience string, form, conflicts []row) string {
	return c.firstOf(slices.Concat(
		[]row{{"W2", "too_large", env.TooLarge}, {"W1", "malformed", env.Malformed}},
		form,
		[]row{
			{"P1", "bad_signature", env.SignedBy == "" || env.SignedBy != c.root},
			{"P2", "context_mismatch", audience != c.audience},
		},
		conflicts,
	))
}

// SubmitGrants answers a grants snapshot (P1 to P4).
func (c *Consumer) SubmitGrants(g Grants, env Envelope) Answer {
	g = g.private()
	if refusal := c.provisioning(env, g.Audience, []row{
		{"W1", "malformed", !g.wellFormed()},
		{"W3", "malformed", g.Schema != "TAC-Grants-v1"},
		{"P4", "malformed", !c.keysKeptApart(g)},
	}, []row{
		{"P3", "duplicate", reflect.DeepEqual(g, c.grants)},
		{"P3", "stale_version", g.Version <= c.grants.Version},
	}); refusal != "" {
		return answer(refusal)
	}
	c.cite("P3")
	c.logMessage("grants", "")
	c.grants = g
	for _, key := range g.keys() {
		c.keyKinds[key.public] = key.kind
	}
	return installed
}

// grantedKey is what P4 reads of a grant.
type grantedKey struct{ kind, id, public string }

func (g Grants) keys() []grantedKey {
	var keys []grantedKey
	for _, a := range g.Agents {
		keys = append(keys, grantedKey{"agent", a.KeyID, a.PublicKey})
	}
	for _, o := range g.Observers {
		keys = append(keys, grantedKey{"observer", o.KeyID, o.PublicKey})
	}
	for _, a := range g.Approvers {
		keys = append(keys, grantedKey{"approver", a.KeyID, a.PublicKey})
	}
	return keys
}

// keysKeptApart is P4. The three kinds of key share one space of key ids, and a disabled grant counts like any other.
func (c *Consumer) keysKeptApart(g Grants) bool {
	var ids, keys []string
	for _, key := range g.keys() {
		if kind, known := c.keyKinds[key.public]; known && kind != key.kind {
			return false
		}
		ids, keys = append(ids, key.id), append(keys, key.public)
	}
	return distinct(ids) && distinct(keys) && !slices.Contains(keys, c.root)
}

// SubmitPlan answers a plan (P1, P2, P5).
func (c *Consumer) SubmitPlan(p Plan, env Envelope) Answer {
	p = p.private()
	existing, exists := c.episode(p.Episode)
	episode := emptyEpisode(p.Episode, p.Controller, p.Roles, len(p.Visits))
	if refusal := c.provisioning(env, p.Audience, []row{
		{"W1", "malformed", !validString(p.Episode, maxEpisode) || !p.terms().wellFormed()},
		{"W3", "malformed", p.Schema != "TAC-Plan-v1"},
		{"W4", "malformed", p.PayloadBinding != "sha384"},
		{"G5", "malformed", !p.Controller.wellFormed()},
		{"P5", "malformed", episode == nil || !p.fillsItsSlots()},
	}, []row{
		{"P5", "duplicate", reflect.DeepEqual(existing.Plan, &p)},
		{"P5", "plan_frozen", exists},
	}); refusal != "" {
		return answer(refusal)
	}
	rec := newRecord(p.terms(), episode)
	rec.Plan = &p
	for number, visit := range p.Visits {
		for role, proposal := range visit {
			rec.Slots[number][role] = slotState{Proposal: &proposal}
		}
	}
	c.add(rec)
	c.cite("P5")
	c.logMessage("plan", "")
	return installed
}

func (p Plan) terms() terms {
	return terms{
		Subject: p.Subject, Domain: p.Domain, Audience: p.Audience, PolicyDigest: p.PolicyDigest,
		DecisionClass: p.DecisionClass, EvidenceType: p.EvidenceType, VerifierVersion: p.VerifierVersion,
		Admission: p.Admission, Shadow: orZero(p.Shadow),
	}
}
