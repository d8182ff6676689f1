package machine

import (
	"fmt"
	"slices"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
)

// acceptedApproval is what a slot keeps of its approval. The zero value is a slot that has none.
type acceptedApproval struct {
	verdict  wire.Verdict
	approver string
	signer   wire.Digest
}

type approverGrant struct {
	wire.ApproverGrant
	key
}

// approve follows the table of section A in spec/protocol.md, row by row.
func (m *Machine) approve(in *Input, a *wire.Approval) (wire.Answer, error) {
	grant, granted := m.provisioned.Load().grants.approvers[a.KeyID]
	if !granted {
		return reject(wire.UnknownKey, fmt.Sprintf("no approver is granted the key %q", a.KeyID)), nil
	}
	if !grant.Enabled {
		return keyDisabled(a.KeyID), nil
	}
	if a.Approver != grant.Approver || a.Algorithm != grant.Algorithm || a.KeyEpoch != grant.KeyEpoch {
		return keyMismatch(a.KeyID, grant.Approver, grant.Algorithm, grant.KeyEpoch), nil
	}
	if !in.signedBy(grant.unpacked()) {
		return badSignature(a.KeyID), nil
	}
	if field := grant.lacks(scope{a.Subject, a.Role, a.Audience}); field != "" {
		return outOfScope(a.KeyID, field), nil
	}
	e, err := m.episodes.get(a.Episode)
	if e == nil {
		return unknownEpisode(a.Episode), err
	}
	if field := e.differs(a.Subject, e.domain, a.Audience, e.policy); field != "" {
		return notAsPlanned(field), nil
	}
	s, index := e.find(a.Visit, a.Role)
	if s == nil {
		return noSuchSlot(a.Slot()), nil
	}
	if answer := s.checkApproval(a); answered(answer) {
		return answer, nil
	}
	// Reading the latest episode can fail, so it comes before the first change.
	latest, err := m.latestAfter(e)
	if err != nil {
		return wire.Answer{}, err
	}
	m.recordEvidence(e, index, in, grant.digest, nil)
	if a.Verdict == wire.Approve && e.gate.EarnsByApproval() {
		m.recordEvent(latest, latest.credits, &wire.Credit{Episode: latest.name, Role: a.Role})
	}
	return outcome(wire.Accepted), nil
}

func (g approverGrant) lacks(in scope) string { return in.outside(g.Subjects, g.Roles, g.Audiences) }

// checkApproval holds an approval to its slot (A3 to A5).
func (s *slot) checkApproval(a *wire.Approval) wire.Answer {
	switch {
	case s.request == nil:
		return reject(wire.NoRequest, "the slot has no admitted request")
	case a.PayloadDigest != s.request.digest:
		return reject(wire.PayloadMismatch, "payload_digest is not the admitted request's")
	case s.approval.verdict != "":
		return answerSecond(s.approval.verdict == a.Verdict)
	case s.transition == nil:
		return reject(wire.NotApprovable, "the slot is not decided yet; send the approval again once it is")
	case s.transition.Decision == gate.Execute:
		return reject(wire.NotApprovable, "the command may run without an approval")
	case !s.receipt.observation.Compliant || s.receipt.observation.PropertyVeto:
		return reject(wire.NotApprovable, "no approval overrides a violation or a veto")
	}
	return wire.Answer{}
}

// latestAfter returns the latest episode of e's series, or e itself if it has a plan of its own.
func (m *Machine) latestAfter(e *episode) (*episode, error) {
	for e.series != "" {
		next, err := m.episodes.get(wire.EpisodeName(e.series, e.number()+1))
		if next == nil || next.series != e.series {
			return e, err
		}
		e = next
	}
	return e, nil
}

// credit adds what an approval earns to the ledger, and notes the role's evidence in the event (A8).
func (e *episode) credit(c *wire.Credit) {
	role := slices.Index(e.roles, c.Role)
	e.ledger = e.gate.Credit(e.ledger, role)
	e.credits++
	c.Evidence, _ = e.gate.Standing(e.ledger, role)
}

// stillApproved reports whether the very key that signed an approval may still do so (A6).
func (s snapshot) stillApproved(a acceptedApproval, in scope) bool {
	grant := s.approvers[s.keyIDs[a.signer]]
	return grant.Enabled && grant.Approver == a.approver && grant.lacks(in) == ""
}
