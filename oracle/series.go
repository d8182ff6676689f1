package oracle

import (
	"fmt"
	"reflect"
	"slices"
)

// SubmitSeries answers a standing plan (S1). Roles and controller are compared as written, so another order of the
// roles, or "4/2" for "2", is a change.
func (c *Consumer) SubmitSeries(s Series, env Envelope) Answer {
	if reason := c.provisioningFault(env, s.wellFormed(), s.Audience); reason != "" {
		return rejected(reason)
	}
	s = s.private()
	if current, exists := c.series[s.Series]; exists {
		switch {
		case reflect.DeepEqual(s, current):
			return duplicate
		case s.Version <= current.Version:
			return rejected("stale_version")
		case !slices.Equal(s.Roles, current.Roles) || !reflect.DeepEqual(s.Controller, current.Controller):
			return rejected("plan_frozen")
		}
	}
	c.series[s.Series] = s
	return installed
}

// SubmitBinding answers a binding (S2 to S6). Only one that is installed opens its episode.
func (c *Consumer) SubmitBinding(b Binding, env Envelope) Answer {
	series, known := c.series[b.Series]
	name := seriesEpisode(b.Series, b.Number)
	rec, open := c.episodes[name]
	switch {
	case env.TooLarge:
		return rejected("too_large")
	case env.Malformed || !b.wellFormed():
		return rejected("malformed")
	case !known:
		return rejected("unknown_key")
	case env.SignedBy != series.IngressKey:
		return rejected("bad_signature")
	case b.Audience != c.audience:
		return rejected("context_mismatch")
	case open && rec.Plan != nil:
		return rejected("plan_frozen")
	}
	if !open {
		var reason string
		if rec, reason = c.open(series, b); reason != "" {
			return rejected(reason)
		}
	}
	if !rec.episode.hasSlot(b.Visit, b.Role) {
		return rejected("context_mismatch")
	}
	proposal := b.proposal()
	if first := rec.Slots[b.Visit][b.Role].Proposal; first != nil {
		return secondMessage(reflect.DeepEqual(*first, proposal))
	}
	if rec.episode.Closed() {
		return rejected("episode_closed")
	}
	rec.Slots[b.Visit][b.Role] = slotState{Proposal: &proposal}
	c.episodes[name] = rec
	return installed
}

// open makes the record of the episode that b names, or gives the reason why it cannot open yet (S4). It leaves the
// consumer as it is, since the binding may still be refused.
func (c *Consumer) open(series Series, b Binding) (rec *record, reason string) {
	name := seriesEpisode(b.Series, b.Number)
	if b.Number == 0 {
		return newRecord(series.terms(), emptyEpisode(name, series.Controller, series.Roles, series.EpisodeVisits)), ""
	}
	predecessor, exists := c.episodes[seriesEpisode(b.Series, b.Number-1)]
	if !exists || predecessor.Plan != nil {
		return nil, "unknown_episode"
	}
	episode, err := predecessor.episode.Clone().Takeover(name, series.EpisodeVisits)
	if err != nil {
		return nil, "predecessor_open"
	}
	return newRecord(series.terms(), episode), ""
}

func seriesEpisode(series string, number int64) string { return fmt.Sprintf("%s#%d", series, number) }

func (s Series) terms() terms {
	return terms{
		Subject: s.Subject, Domain: s.Domain, Audience: s.Audience, PolicyDigest: s.PolicyDigest,
		DecisionClass: s.DecisionClass, EvidenceType: s.EvidenceType, VerifierVersion: s.VerifierVersion,
		Admission: true, Shadow: s.Shadow != nil && *s.Shadow,
	}
}

func (b Binding) proposal() Proposal {
	return Proposal{
		Agent: b.Agent, Operation: b.Operation, Resource: b.Resource,
		RequestedAutonomy: new(b.RequestedAutonomy), PayloadDigest: b.PayloadDigest,
	}
}
