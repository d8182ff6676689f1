package player

import (
	"context"
	"fmt"

	"github.com/tac/tac/impl/wire"
)

func (p *player) admit(ctx context.Context, s *store, at int) error {
	move := p.script[at]
	got, slot := move.Got, p.slot(move)
	return s.submit(ctx, move.signer(), &wire.Request{
		Audience: text(got["aud"]), Episode: slot.Episode, Visit: slot.Visit, Role: slot.Role,
		Agent: text(got["agent"]), KeyID: keyID(false, got["key"]), Subject: text(got["subject"]),
		Domain: text(got["policy"]), PolicyDigest: digestOf(got["policy"]),
		Operation: operation, Resource: text(got["act"]),
		PayloadDigest: p.digest(got["digest"]), RequestedAutonomy: p.level(move.place(4), got["level"]),
	}, p.bytes(move.Did["payload"]))
}

func (p *player) accept(ctx context.Context, s *store, at int) error {
	move := p.script[at]
	got, slot := move.Got, p.slot(move)
	return s.submit(ctx, move.signer(), &wire.Receipt{
		Audience: text(got["aud"]), Episode: slot.Episode, Visit: slot.Visit, Role: slot.Role,
		Issuer: text(got["issuer"]), KeyID: keyID(true, got["key"]), Subject: text(got["subject"]),
		Domain: text(got["policy"]), PolicyDigest: digestOf(got["policy"]),
		DecisionClass: text(got["profile"]), EvidenceType: evidenceType, VerifierVersion: text(got["profile"]),
		PayloadDigest: p.digest(got["digest"]), Observation: p.observation(move.place(4), got["verdict"], got["level"]),
	}, p.bytes(move.Did["payload"]))
}

func (p *player) closeEpisode(ctx context.Context, s *store, at int) error {
	return s.CloseEpisode(ctx, text(p.script[at].Did["ep"]))
}

// apply looks for the step in the log. Nobody can tell the code to apply a visit: it does so when a
// receipt arrives. So if the step is missing, the attacker sends every message again.
func (p *player) apply(ctx context.Context, s *store, at int) error {
	slot, wanted := p.slot(p.script[at]), p.occurrence(at, 3)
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
	return &Stop{Code: NotApplied, Detail: fmt.Sprintf("the log has %d applications of visit %d, and the trace needs %d", found, slot.Visit, wanted)}
}

// occurrence counts the moves, up to and including this one, of its rule and place.
func (p *player) occurrence(at, depth int) int {
	count := 0
	for _, move := range p.script[:at+1] {
		if move.Rule == p.script[at].Rule && move.place(depth) == p.script[at].place(depth) {
			count++
		}
	}
	return count
}

func (s *store) applications(ctx context.Context, slot wire.Slot) (int, error) {
	count := 0
	err := s.Records(ctx, 0, func(record wire.Record) error {
		message, err := record.Parse()
		if err != nil {
			return err
		}
		if applied, ok := message.Body.(*wire.Application); ok && applied.Episode == slot.Episode && applied.Visit == slot.Visit {
			count++
		}
		return nil
	})
	return count, err
}
