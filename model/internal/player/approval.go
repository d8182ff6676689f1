package player

import (
	"context"
	"slices"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/model/internal/abstract"
	"github.com/tac/tac/target"
)

// The approval theory has one episode with one role. The player plans a visit at level 1 for each of the trace's
// decisions, in their order, and signs the requests and receipts honestly.

func (p *player) decisions() []Move {
	return slices.DeleteFunc(slices.Clone(p.Moves), func(move Move) bool { return move.Rule != "Withhold" && move.Rule != "Execute" })
}

// decided returns the position of the decision on the current move's slot.
func (p *player) decided(s *store) target.Position {
	decisions := p.decisions()
	visit := slices.IndexFunc(decisions, func(move Move) bool { return move.Did["slot"].Equal(p.move().Did["slot"]) })
	if visit < 0 {
		p.cannotExpress("the slot %s, which the trace never decides", p.move().Did["slot"])
		return target.Position{}
	}
	position := s.Compliant(abstract.None, visit+1, 1)[visit]
	position.Payload = p.bytes(decisions[visit].Did["payload"])
	return position
}

func (p *player) planDecisions(ctx context.Context, s *store) error {
	s.Roles = s.Roles[:1]
	s.Observer, s.Agents = holderOf(observerKey), map[string]*wire.PrivateKey{s.Roles[0]: holderOf(agentKey(observerKey))}
	s.snapshot = s.Grants(1)
	positions := s.Compliant(abstract.None, max(len(p.decisions()), 1), 1)
	for visit, move := range p.decisions() {
		positions[visit].Payload = p.bytes(move.Did["payload"])
	}
	plan := s.Plan(positions)
	plan.Controller.Earn = "approved"
	if err := target.Submit(ctx, s, target.Sign(s.Root, s.snapshot), nil); err != nil {
		return err
	}
	return target.Submit(ctx, s, target.Sign(s.Root, plan), nil)
}

// grantApprover sends a snapshot in which a key is an approver's, and is enabled or no longer so.
func (p *player) grantApprover(ctx context.Context, s *store) error {
	enabled, key := p.move().Rule == "Grant_Approver", secretKey(p.move().Did["sk"]).Public()
	if !enabled {
		key = holderOf(p.move().Did["key"]).Public()
	}
	at := slices.IndexFunc(s.snapshot.Approvers, func(g wire.ApproverGrant) bool { return g.PublicKey == key.Hex() })
	if at < 0 {
		s.snapshot.Approvers = append(s.snapshot.Approvers, wire.ApproverGrant{
			Approver: target.Approver, KeyID: string(key.Digest()), Algorithm: key.Algorithm(), PublicKey: key.Hex(), Enabled: true,
			Subjects: []string{target.Subject}, Roles: s.Roles, Audiences: []string{s.Audience},
		})
	} else if !enabled {
		s.snapshot.Approvers[at].Enabled = false
	}
	s.snapshot.Version++
	return p.submit(ctx, s, s.Root, s.snapshot, nil)
}

// decide delivers a slot's request and receipt. Any report but a clean one has a veto, and the gate is told of
// a risk wherever it is to withhold.
func (p *player) decide(ctx context.Context, s *store) error {
	position, withheld := p.decided(s), p.move().Rule == "Withhold"
	position.Observation.RiskBelowThreshold = !withheld
	position.Observation.PropertyVeto = withheld && text(p.move().Did["report"]) != abstract.Clean
	if err := s.Deliver(ctx, s, position); err != nil {
		return err
	}
	status, err := s.Status(ctx, position.Episode)
	if err == nil && !withheld && status.Transitions[position.Visit].Decision != gate.Execute {
		return &Stop{Code: NotEarned, Detail: "the decision is " + status.Transitions[position.Visit].Reason}
	}
	return err
}

func (p *player) approve(ctx context.Context, s *store) error {
	position, verdict := p.decided(s), wire.Deny
	p.field(p.at, "slot") // The position has it.
	if position.Payload = p.bytes(p.field(p.at, "payload")); text(p.field(p.at, "verdict")) == string(wire.Approve) {
		verdict = wire.Approve
	}
	approval := s.Approval(position, verdict)
	approval.KeyID = string(holderOf(p.field(p.at, "key")).Public().Digest())
	return p.submit(ctx, s, p.move().signer(), approval, nil)
}

func (p *player) runDecided(ctx context.Context, s *store) error {
	_, err := target.Dispatch(ctx, s.Target, p.decided(s).Command(), target.Idle("sink"))
	return stopOf(err)
}
