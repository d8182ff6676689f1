package oracle

import (
	"fmt"
	"reflect"
	"slices"
)

// SubmitSeries answers a standing plan (S1). Roles and controller are compared as written, so another order of the
// roles, "4/2" for "2", or a default that is spelled out is a change. The log keeps the payload if it is the policy (L1).
func (c *Consumer) SubmitSeries(s Series, env Envelope) Answer {
	s = s.private()
	current, exists := c.series[s.Series]
	alike := slices.Equal(s.Roles, current.Roles) && reflect.DeepEqual(s.Controller, current.Controller)
	if refusal := c.provisioning(env, s.Audience, []row{
		{"G5", "malformed", !s.Controller.wellFormed()},
		{"W1", "malformed", !s.wellFormed()},
		{"W3", "malformed", s.Schema != "TAC-Series-v1"},
		{"W4", "malformed", s.PayloadBinding != "sha384"},
	}, []row{
		{"S1", "duplicate", reflect.DeepEqual(s, current)},
		{"S1", "stale_version", s.Version <= current.Version},
		{"S1", "plan_frozen", exists && !alike},
	}); refusal != "" {
		return answer(refusal)
	}
	c.series[s.Series] = s
	c.cite("S1")
	if env.PayloadDigest == s.PolicyDigest {
		c.logMessage("series", env.PayloadDigest)
	} else {
		c.logMessage("series", "")
	}
	return installed
}

// SubmitBinding answers a binding (S2 to S6). Only one that is installed opens its episode.
func (c *Consumer) SubmitBinding(b Binding, env Envelope) Answer {
	series, known := c.series[b.Series]
	name, proposal := seriesEpisode(b.Series, b.Number), b.proposal()
	rec, open := c.episode(name)
	predecessor, _ := c.episode(seriesEpisode(b.Series, b.Number-1))
	follows := !open && b.Number > 0
	hasSlot := rec.episode.hasSlot(b.Visit, b.Role)
	if !open {
		hasSlot = b.Visit < series.EpisodeVisits && slices.Contains(series.Roles, b.Role)
	}
	first := c.slot(Slot{name, b.Visit, b.Role}).Proposal
	if refusal := c.firstOf([]row{
		{"W2", "too_large", env.TooLarge},
		{"W1", "malformed", env.Malformed || !b.wellFormed()},
		{"W3", "malformed", b.Schema != "TAC-Binding-v1"},
		{"S2", "unknown_key", !known},
		{"S2", "bad_signature", env.SignedBy != series.IngressKey},
		{"S1", "context_mismatch", b.Audience != c.audience},
		{"S4", "plan_frozen", rec.Plan != nil},
		{"S4", "unknown_episode", follows && !c.inSeries(b.Series, b.Number-1)},
		{"S4", "predecessor_open", follows && !predecessor.episode.Finished()},
		{"S3", "context_mismatch", !hasSlot},
		{"S3", second(proposal, orZero(first)), first != nil},
		{"S3", "episode_closed", rec.episode.Closed()},
	}); refusal != "" {
		return answer(refusal)
	}
	c.cite("S3")
	c.logMessage("binding", "")
	if !open {
		rec = c.open(series, b.Number)
	}
	rec.Slots[b.Visit][b.Role] = slotState{Proposal: &proposal}
	return installed
}

// open adds the episode of a series that is due (S4 to S6).
func (c *Consumer) open(series Series, number int64) *record {
	name := seriesEpisode(series.Series, number)
	episode := emptyEpisode(name, series.Controller, series.Roles, series.EpisodeVisits)
	c.cite("S4", "S5")
	if number > 0 {
		predecessor := c.episodes[seriesEpisode(series.Series, number-1)].episode
		episode.ledger = predecessor.bequest()
		if predecessor.frontier < len(predecessor.visits) {
			c.cite("S6")
		}
	}
	rec := newRecord(series.terms(), episode)
	rec.Series = series.Series
	c.add(rec)
	logEvent(c, "takeover", takeoverEvent{Episode: name, Ledger: episode.Ledger(), Version: series.Version})
	return rec
}

// inSeries reports whether a series has opened its episode of that number. A plain plan may only bear the name.
func (c *Consumer) inSeries(series string, number int64) bool {
	rec, exists := c.episodes[seriesEpisode(series, number)]
	return exists && rec.Plan == nil
}

// latest is the newest episode of a record's series. For a plain plan it is the record itself.
func (c *Consumer) latest(rec *record) *record {
	if rec.Plan != nil {
		return rec
	}
	_, episodes, _ := c.Series(rec.Series)
	return c.episodes[seriesEpisode(rec.Series, episodes-1)]
}

func seriesEpisode(series string, number int64) string { return fmt.Sprintf("%s#%d", series, number) }

func (s Series) terms() terms {
	return terms{
		Subject: s.Subject, Domain: s.Domain, Audience: s.Audience, PolicyDigest: s.PolicyDigest,
		DecisionClass: s.DecisionClass, EvidenceType: s.EvidenceType, VerifierVersion: s.VerifierVersion,
		Admission: true, Shadow: orZero(s.Shadow),
	}
}

func (b Binding) proposal() Proposal {
	return Proposal{
		Agent: b.Agent, Operation: b.Operation, Resource: b.Resource,
		RequestedAutonomy: new(b.RequestedAutonomy), PayloadDigest: b.PayloadDigest,
	}
}
