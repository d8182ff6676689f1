package player

import (
	"context"
	"errors"
	"fmt"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

func (p *player) admit(ctx context.Context, s *store) error {
	request, policy := s.Request(p.position(p.at)), p.field(p.at, "policy")
	p.fill(p.at, request)
	request.KeyID, request.Resource = keyID(false, p.field(p.at, "key")), text(p.field(p.at, "act"))
	request.Domain, request.PolicyDigest = text(policy), digestOf(policy)
	return p.submit(ctx, s, p.move().signer(), request, p.bytes(p.move().Did["sent"]))
}

func (p *player) accept(ctx context.Context, s *store) error {
	position := p.position(p.at)
	position.Observation = p.observation(p.move(), p.field(p.at, "verdict"), position.Observation.RequestedAutonomy)
	receipt, policy, profile := s.Receipt(position), p.field(p.at, "policy"), text(p.field(p.at, "profile"))
	p.fill(p.at, receipt)
	receipt.KeyID = keyID(true, p.field(p.at, "key"))
	receipt.Domain, receipt.PolicyDigest = text(policy), digestOf(policy)
	receipt.DecisionClass, receipt.VerifierVersion = profile, profile
	return p.submit(ctx, s, p.move().signer(), receipt, p.bytes(p.move().Did["sent"]))
}

func (p *player) closeEpisode(ctx context.Context, s *store) error {
	return s.CloseEpisode(ctx, p.slot(p.move()).Episode)
}

// apply looks for the step in the episode's status. Nobody can tell the code to apply a visit: it does
// so when a receipt arrives. So if the step is missing, the attacker sends every message again.
func (p *player) apply(ctx context.Context, s *store) error {
	slot, wanted := p.slot(p.move()), p.occurrence(p.at, ofVisit)
	if found, err := s.applications(ctx, slot); err != nil || found >= wanted {
		return err
	}
	for _, message := range s.sent {
		if _, err := s.Submit(ctx, message.envelope, message.payload); err != nil {
			return err
		}
	}
	found, err := s.applications(ctx, slot)
	if err != nil || found >= wanted {
		return err
	}
	detail := fmt.Sprintf("visit %d was applied %d times, and the trace needs %d", slot.Visit, found, wanted)
	return &Stop{Code: NotApplied, Detail: detail}
}

// applications counts how often a visit was applied. A status need not show a second time, so the log is
// read where the target gives it out.
func (s *store) applications(ctx context.Context, slot wire.Slot) (count int, err error) {
	var transitions []wire.Transition
	records, err := target.Records(ctx, s.Target, 0)
	if errors.Is(err, target.ErrUnable) {
		var status consumer.Status
		status, err = s.Status(ctx, slot.Episode)
		transitions = status.Transitions
	}
	for _, record := range records {
		if wire.KindOf(record.Data) != wire.KindApplication {
			continue
		}
		message, err := record.Parse()
		if err != nil {
			return 0, err
		}
		transitions = append(transitions, message.Body.(*wire.Application).Transitions...)
	}
	for _, t := range transitions {
		if t.Episode == slot.Episode && t.Visit == slot.Visit && t.Role == s.Roles[0] {
			count++
		}
	}
	return count, err
}
