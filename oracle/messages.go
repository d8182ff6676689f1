package oracle

import "slices"

// The bodies are generated from spec/messages.yaml. An optional field that is zero or nil is one that was left out. A
// public key or a digest is any ASCII text that is not empty, and is only ever compared with another.

// Envelope stands for everything about a submission that is not in its parsed body.
type Envelope struct {
	// TooLarge says that the envelope or the payload is over its limit (W2).
	TooLarge bool
	// Malformed says that something is wrong which the body cannot show: bytes that are not canonical, an unknown,
	// missing or empty optional field, bad hex, or a public key of the wrong length.
	Malformed bool
	// SignedBy is the public key that signed these very bytes under the right prefix, or "" if none did.
	SignedBy string
	// PayloadDigest is the digest of the payload that came with a request, a receipt or a standing plan.
	PayloadDigest string
}

// The consumer keeps private copies, so that a caller may go on changing what it submitted. In a copy, a required
// list is never nil and an empty list of approvers is nil, so that equal bodies are deeply equal.

func (g Grants) private() Grants {
	g.Agents, g.Observers = copyList(g.Agents), copyList(g.Observers)
	for i := range g.Agents {
		a := &g.Agents[i]
		a.Audiences, a.Roles, a.Subjects = copyList(a.Audiences), copyList(a.Roles), copyList(a.Subjects)
		a.Operations, a.Resources = copyList(a.Operations), copyList(a.Resources)
	}
	for i := range g.Observers {
		o := &g.Observers[i]
		o.Audiences, o.Roles, o.Subjects = copyList(o.Audiences), copyList(o.Roles), copyList(o.Subjects)
		o.EvidenceTypes = copyList(o.EvidenceTypes)
	}
	g.Approvers = append([]ApproverGrant(nil), g.Approvers...)
	for i := range g.Approvers {
		a := &g.Approvers[i]
		a.Audiences, a.Roles, a.Subjects = copyList(a.Audiences), copyList(a.Roles), copyList(a.Subjects)
	}
	return g
}

func (p Plan) private() Plan {
	p.Controller, p.Roles, p.Shadow = p.Controller.private(), copyList(p.Roles), copyOptional(p.Shadow)
	p.Visits = copyList(p.Visits)
	for i, visit := range p.Visits {
		p.Visits[i] = map[string]Proposal{}
		for role, proposal := range visit {
			proposal.RequestedAutonomy = copyOptional(proposal.RequestedAutonomy)
			p.Visits[i][role] = proposal
		}
	}
	return p
}

func (s Series) private() Series {
	s.Controller, s.Roles, s.Shadow = s.Controller.private(), copyList(s.Roles), copyOptional(s.Shadow)
	return s
}

func (c Controller) private() Controller {
	c.Beta, c.Nu = slices.Clone(c.Beta), slices.Clone(c.Nu)
	return c
}

func copyList[T AgentGrant | ObserverGrant | string | map[string]Proposal](list []T) []T {
	return append([]T{}, list...)
}

func copyOptional[T bool | int](value *T) *T {
	if value == nil {
		return nil
	}
	return new(*value)
}
