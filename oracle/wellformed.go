package oracle

import (
	"fmt"
	"slices"
	"strings"
)

// These are the checks behind the answer "malformed" that a parsed body can fail: the bounds of spec/messages.yaml,
// G5 and P5.

const (
	maxText     = 256
	maxFindings = 2000
	maxEpisode  = 200
	maxSeries   = 180
	maxRole     = 32
	maxVisits   = 64
	maxIndex    = 63
	maxCounter  = 1<<53 - 1
)

func validString(text string, limit int) bool {
	unprintable := func(r rune) bool { return r < 0x20 || r > 0x7e }
	return text != "" && len(text) <= limit && !strings.ContainsFunc(text, unprintable)
}

func validTexts(texts ...string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !validString(text, maxText) })
}

func validOptional(text string, limit int) bool { return text == "" || validString(text, limit) }

func validIndex(n int) bool     { return n >= 0 && n <= maxIndex }
func validAutonomy(n int) bool  { return n >= 0 && n <= topLevel }
func validVersion(n int64) bool { return n >= 1 && n <= maxCounter }

func validAlgorithm(name string) bool {
	return slices.Contains([]string{"ML-DSA-44", "ML-DSA-65", "ML-DSA-87", "Ed25519"}, name)
}

func validKeyName(id, algorithm string, epoch int) bool {
	return validTexts(id) && validAlgorithm(algorithm) && validIndex(epoch)
}

func eventID(s Slot) string { return fmt.Sprintf("%s:%d:%s", s.Episode, s.Visit, s.Role) }

func (c Controller) wellFormed() bool {
	_, err := NewConfig(c)
	return err == nil
}

// emptyEpisode is the episode that a plan or standing plan describes, or nil if its controller, roles or number of
// visits is out of bounds.
func emptyEpisode(name string, controller Controller, roles []string, visits int) *Episode {
	badRole := func(role string) bool { return !validString(role, maxRole) || strings.Contains(role, ":") }
	config, err := NewConfig(controller)
	if err != nil || visits > maxVisits || slices.ContainsFunc(roles, badRole) {
		return nil
	}
	episode, err := NewEpisode(name, config, roles, visits)
	if err != nil {
		return nil
	}
	return episode
}

func (g Grants) wellFormed() bool {
	for _, a := range g.Agents {
		scope := slices.Concat(a.Audiences, a.Operations, a.Resources, a.Roles, a.Subjects)
		if !validTexts(a.Agent) || !validKeyName(a.KeyID, a.Algorithm, a.KeyEpoch) || a.PublicKey == "" ||
			!validTexts(scope...) || !validAutonomy(a.MaxAutonomy) {
			return false
		}
	}
	for _, o := range g.Observers {
		scope := slices.Concat(o.Audiences, o.EvidenceTypes, o.Roles, o.Subjects)
		if !validTexts(o.Issuer) || !validKeyName(o.KeyID, o.Algorithm, o.KeyEpoch) || o.PublicKey == "" ||
			!validTexts(scope...) {
			return false
		}
	}
	for _, a := range g.Approvers {
		scope := slices.Concat(a.Audiences, a.Roles, a.Subjects)
		if !validTexts(a.Approver) || !validKeyName(a.KeyID, a.Algorithm, a.KeyEpoch) || a.PublicKey == "" ||
			!validTexts(scope...) {
			return false
		}
	}
	return validTexts(g.Audience) && validVersion(g.Version)
}

func (p Plan) fillsItsSlots() bool {
	for _, visit := range p.Visits {
		if len(visit) != len(p.Roles) {
			return false
		}
		for role, proposal := range visit {
			if !slices.Contains(p.Roles, role) || !proposal.wellFormed(p.Admission) {
				return false
			}
		}
	}
	return true
}

func (p Proposal) wellFormed(admission bool) bool {
	for _, text := range []string{p.Agent, p.Operation, p.Resource} {
		if (admission || text != "") && !validTexts(text) {
			return false
		}
	}
	if p.RequestedAutonomy == nil {
		return !admission && p.PayloadDigest != ""
	}
	return validAutonomy(*p.RequestedAutonomy) && p.PayloadDigest != ""
}

func (s Series) wellFormed() bool {
	return validString(s.Series, maxSeries) &&
		validVersion(s.Version) && validAlgorithm(s.IngressAlgorithm) && s.IngressKey != "" &&
		s.terms().wellFormed() && emptyEpisode(s.Series, s.Controller, s.Roles, s.EpisodeVisits) != nil
}

func (t terms) wellFormed() bool {
	return validTexts(t.Subject, t.Domain, t.Audience, t.DecisionClass, t.EvidenceType, t.VerifierVersion) &&
		t.PolicyDigest != ""
}

func (b Binding) wellFormed() bool {
	return validString(b.Series, maxSeries) && b.Number >= 0 && b.Number <= maxCounter &&
		validIndex(b.Visit) && validTexts(b.Audience, b.Role) && b.proposal().wellFormed(true)
}

func (q Request) wellFormed() bool {
	return validTexts(q.EventID, q.Episode, q.Role) && validIndex(q.Visit) &&
		validKeyName(q.KeyID, q.Algorithm, q.KeyEpoch) && validAutonomy(q.RequestedAutonomy) &&
		validTexts(q.Agent, q.Audience, q.Domain, q.Operation, q.Resource, q.Subject) &&
		q.PayloadDigest != "" && q.PolicyDigest != "" && validOptional(q.Client, maxText)
}

func (r Receipt) wellFormed() bool {
	return validTexts(r.EventID, r.Episode, r.Role) && validIndex(r.Visit) &&
		validKeyName(r.KeyID, r.Algorithm, r.KeyEpoch) && validAutonomy(r.Observation.RequestedAutonomy) &&
		validTexts(r.Issuer, r.Audience, r.DecisionClass, r.Domain, r.EvidenceType, r.Subject, r.VerifierVersion) &&
		r.PayloadDigest != "" && r.PolicyDigest != "" && validOptional(r.Findings, maxFindings)
}

func (a Approval) wellFormed() bool {
	return validTexts(a.Episode, a.Role) && validIndex(a.Visit) && validKeyName(a.KeyID, a.Algorithm, a.KeyEpoch) &&
		validTexts(a.Approver, a.Audience, a.Subject) && a.PayloadDigest != "" &&
		(a.Verdict == "approve" || a.Verdict == "deny")
}
