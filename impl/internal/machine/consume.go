package machine

import (
	"fmt"

	"github.com/tac/tac/impl/wire"
)

// The checks below follow the table of section M in spec/protocol.md, row by row.

func (m *Machine) admit(in *Input, r *wire.Request) (wire.Answer, error) {
	grant, granted := m.provisioned.Load().grants.agents[r.KeyID]
	if !granted {
		return reject(wire.UnknownKey, fmt.Sprintf("no agent is granted the key %q", r.KeyID)), nil
	}
	if !grant.Enabled {
		return keyDisabled(r.KeyID), nil
	}
	if r.Agent != grant.Agent || r.Algorithm != grant.Algorithm || r.KeyEpoch != grant.KeyEpoch {
		return keyMismatch(r.KeyID, grant.Agent, grant.Algorithm, grant.KeyEpoch), nil
	}
	if !in.signedBy(grant.unpacked()) {
		return badSignature(r.KeyID), nil
	}
	if field := grant.lacks(scope{r.Subject, r.Role, r.Audience}, requested(r)); field != "" {
		return outOfScope(r.KeyID, field), nil
	}
	e, err := m.episodes.get(r.Episode)
	if e == nil {
		return unknownEpisode(r.Episode), err
	}
	if !e.admission {
		return reject(wire.ContextMismatch, "the plan has no admission, and takes receipts alone"), nil
	}
	if field := e.differs(r.Subject, r.Domain, r.Audience, r.PolicyDigest); field != "" {
		return notAsPlanned(field), nil
	}
	s, index, answer := e.boundSlot(r.Slot())
	if answered(answer) {
		return answer, nil
	}
	if field := s.proposal.differs(requested(r)); field != "" {
		return notAsPlanned(field), nil
	}
	if answer := checkPayload(r.PayloadDigest, s.proposal.digest, in.payloadDigest); answered(answer) {
		return answer, nil
	}
	if s.request != nil {
		return answerSecond(s.request.identity == in.identity), nil
	}
	if e.closed {
		return episodeClosed(e), nil
	}
	m.recordEvidence(e, index, in, grant.digest, in.payload)
	return outcome(wire.Admitted), nil
}

func (m *Machine) accept(in *Input, r *wire.Receipt) (wire.Answer, error) {
	grants := m.provisioned.Load().grants
	grant, granted := grants.observers[r.KeyID]
	if !granted {
		return reject(wire.UnknownKey, fmt.Sprintf("no observer is granted the key %q", r.KeyID)), nil
	}
	if !grant.Enabled {
		return keyDisabled(r.KeyID), nil
	}
	if r.Issuer != grant.Issuer || r.Algorithm != grant.Algorithm || r.KeyEpoch != grant.KeyEpoch {
		return keyMismatch(r.KeyID, grant.Issuer, grant.Algorithm, grant.KeyEpoch), nil
	}
	if !in.signedBy(grant.unpacked()) {
		return badSignature(r.KeyID), nil
	}
	if field := grant.lacks(scope{r.Subject, r.Role, r.Audience}, r.EvidenceType); field != "" {
		return outOfScope(r.KeyID, field), nil
	}
	e, err := m.episodes.get(r.Episode)
	if e == nil {
		return unknownEpisode(r.Episode), err
	}
	if field := e.differsFromReceipt(r); field != "" {
		return notAsPlanned(field), nil
	}
	s, index, answer := e.boundSlot(r.Slot())
	if answered(answer) {
		return answer, nil
	}
	held, keep := in.payloadDigest, in.payload
	if e.admission {
		keep = nil // the request's entry has it
		if in.archived {
			held = r.PayloadDigest
		}
	}
	if answer := checkPayload(r.PayloadDigest, s.proposal.digest, held); answered(answer) {
		return answer, nil
	}
	if s.receipt != nil {
		return answerSecond(s.receipt.identity == in.identity), nil
	}
	if e.closed {
		return episodeClosed(e), nil
	}
	if e.admission {
		if answer := checkRequest(s.request, r, grants, e.scope(r.Role)); answered(answer) {
			return answer, nil
		}
	}
	m.recordEvidence(e, index, in, grant.digest, keep)
	m.advance(e)
	return outcome(wire.Accepted), nil
}

// checkRequest holds a receipt to its slot's request (M11 to M13).
func checkRequest(request *admittedRequest, r *wire.Receipt, grants snapshot, in scope) wire.Answer {
	if request == nil {
		return reject(wire.NoRequest, "the slot has no admitted request yet; send the receipt again after it")
	}
	if !grants.agentAllowed(in, request.command) {
		return reject(wire.AgentDisabled, fmt.Sprintf("the agent %q holds no enabled grant for its request", request.agent))
	}
	if seen := r.Observation.RequestedAutonomy; seen != request.autonomy {
		return reject(wire.RequestMismatch, fmt.Sprintf("it reports autonomy %d, and the request has %d", seen, request.autonomy))
	}
	return wire.Answer{}
}

func checkPayload(signed, planned, held wire.Digest) wire.Answer {
	if signed != planned {
		return reject(wire.PayloadMismatch, "payload_digest is not the planned proposal's")
	}
	if signed != held {
		return reject(wire.PayloadMismatch, "payload_digest is not the SHA-384 of the payload sent with it")
	}
	return wire.Answer{}
}

func (e *episode) boundSlot(at wire.Slot) (*slot, int, wire.Answer) {
	s, index := e.find(at.Visit, at.Role)
	if s == nil {
		return nil, 0, noSuchSlot(at)
	}
	if s.proposal == nil {
		return nil, 0, reject(wire.UnboundSlot, "the ingress has bound no proposal to the slot yet")
	}
	return s, index, wire.Answer{}
}

// differs returns the first field that is not the plan's, or "".
func (t terms) differs(subject, domain, audience string, policy wire.Digest) string {
	switch {
	case subject != t.subject:
		return "subject"
	case domain != t.domain:
		return "domain"
	case audience != t.audience:
		return "audience"
	case policy != t.policy:
		return "policy_digest"
	}
	return ""
}

func (t terms) differsFromReceipt(r *wire.Receipt) string {
	switch {
	case r.DecisionClass != t.decisionClass:
		return "decision_class"
	case r.EvidenceType != t.evidenceType:
		return "evidence_type"
	case r.VerifierVersion != t.verifierVersion:
		return "verifier_version"
	}
	return t.differs(r.Subject, r.Domain, r.Audience, r.PolicyDigest)
}

// differs returns the first field, the digest aside, in which asked is not the proposal, or "".
func (c *command) differs(asked command) string {
	switch {
	case asked.agent != c.agent:
		return "agent"
	case asked.operation != c.operation:
		return "operation"
	case asked.resource != c.resource:
		return "resource"
	case asked.autonomy != c.autonomy:
		return "requested_autonomy"
	}
	return ""
}

func keyDisabled(id string) wire.Answer {
	return reject(wire.KeyDisabled, fmt.Sprintf("the key %q is disabled", id))
}

func keyMismatch(id, name string, algorithm wire.Algorithm, epoch int) wire.Answer {
	return reject(wire.KeyMismatch, fmt.Sprintf("the key %q is granted to %q, with %s and epoch %d", id, name, algorithm, epoch))
}

func badSignature(id string) wire.Answer {
	return reject(wire.BadSignature, fmt.Sprintf("the signature does not verify under the key %q", id))
}

func outOfScope(id, field string) wire.Answer {
	return reject(wire.OutOfScope, fmt.Sprintf("the grant of the key %q does not cover this %s", id, field))
}

func notAsPlanned(field string) wire.Answer {
	return reject(wire.ContextMismatch, field+" is not the plan's")
}

func noSuchSlot(at wire.Slot) wire.Answer {
	return reject(wire.ContextMismatch, fmt.Sprintf("the episode has no visit %d with the role %q", at.Visit, at.Role))
}
