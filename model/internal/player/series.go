package player

import (
	"context"
	"fmt"
	"slices"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/model/internal/abstract"
	"github.com/tac/tac/model/internal/spthy"
	"github.com/tac/tac/target"
)

// The series theory has no grants, and its requests and receipts are unsigned. So the player grants
// every agent of the trace all that it asks for, and signs honestly for it and for one observer.

// window is how many gains a ledger of the theory holds.
const window = 2

var observerKey = spthy.Atom(spthy.Fresh, target.Observer)

func agentKey(agent *spthy.Term) *spthy.Term { return spthy.Apply("key_of", agent) }

func (p *player) grantAll(ctx context.Context, s *store) error {
	for _, role := range s.Roles {
		s.grants = append(s.grants, &grant{
			key: observerKey, observer: true, holder: target.Observer, subject: target.Subject, role: role,
		})
	}
	for _, move := range p.Moves {
		if agent := move.Did["agent"]; move.Rule == "Admit_Request" {
			s.grants = append(s.grants, &grant{
				key: agentKey(agent), holder: text(agent), subject: target.Subject,
				role: text(move.Did["role"]), act: text(move.Did["act"]),
			})
		}
	}
	return p.submit(ctx, s, s.Root, p.snapshot(s, nil, s.Audience), nil)
}

// NeedsWindow reports whether the script opens an episode that has more gains before it than the theory's ledger holds.
// Any other plays the same without a window, and so on a target that has none.
func (s Script) NeedsWindow() bool {
	return slices.ContainsFunc(s.Moves, func(move Move) bool {
		if move.Rule != "Open_Next" {
			return false
		}
		number, _ := abstract.Count(move.Did["number"])
		return number > window
	})
}

// episode returns the series and number of the episode that a move acts on.
func (p *player) episode(move Move) (series string, number int64) {
	n, base := abstract.Count(move.Did["number"])
	if text(base) != abstract.Zero {
		p.cannotExpress("the episode number %s", move.Did["number"])
	}
	return text(move.Did["id"].Args[1]), int64(n)
}

func (p *player) installSeries(ctx context.Context, s *store) error {
	s.Ingress = holderOf(p.field(p.at, "key"))
	plan := s.Series("", 1)
	p.fill(p.at, plan)
	plan.Version = p.version(text(p.move().Did["id"]), p.field(p.at, "version"))
	if text(p.field(p.at, "mode")) == abstract.Shadow {
		plan.Shadow = new(true)
	}
	if p.NeedsWindow() {
		plan.Controller.Window = new(window)
	}
	return p.submit(ctx, s, p.move().signer(), plan, nil)
}

func (p *player) bind(ctx context.Context, s *store) error {
	delete(p.unread[p.at], "number") // the move's episode has it
	series, number := p.episode(p.move())
	binding := s.Binding(series, number, p.position(p.at))
	p.fill(p.at, binding)
	binding.Resource = text(p.field(p.at, "act"))
	return p.submit(ctx, s, p.move().signer(), binding, nil)
}

// open sends the binding that opens an episode, and compares the real ledger with the sums of the trace's.
func (p *player) open(ctx context.Context, s *store) error {
	if err := p.bind(ctx, s); err != nil {
		return err
	}
	status, err := s.Status(ctx, p.slot(p.move()).Episode)
	if err != nil {
		return err
	}
	violators := abstract.Violators{}
	for _, move := range p.Moves[:p.at] {
		if text(move.Did["verdict"]) == abstract.Violation && move.Did["id"].Equal(p.move().Did["id"]) {
			_, number := p.episode(move)
			violators[number] = append(violators[number], text(move.Did["role"]))
		}
	}
	sums := violators.Sums(p.move().Did["ledger"])
	for _, role := range s.Roles {
		if got, wanted := status.Ledger[role], sums[role]; got.R != wanted.R || got.S != wanted.S {
			return &Stop{Code: OtherLedger, Detail: fmt.Sprintf(
				"%s starts from r = %s and s = %s, and the trace needs %s and %s", role, got.R, got.S, wanted.R, wanted.S)}
		}
	}
	return nil
}

// requested returns the move that admits the request of the current move's slot, and that request's position.
func (p *player) requested() (Move, target.Position) {
	move := p.move()
	for _, at := range p.near(move, ofSlot, "Admit_Request") {
		if at <= p.at {
			move = p.Moves[at]
		}
	}
	return move, target.Position{
		Slot: p.slot(move), Payload: p.bytes(move.Did["payload"]),
		Observation: wire.Observation{RequestedAutonomy: p.level(move, move.Did["level"])},
	}
}

func (p *player) admitBound(ctx context.Context, s *store) error {
	move, position := p.requested()
	request, key := s.Request(position), agentKey(move.Did["agent"])
	request.Agent, request.KeyID, request.Resource = text(move.Did["agent"]), keyID(false, key), text(move.Did["act"])
	return p.submit(ctx, s, holderOf(key), request, position.Payload)
}

func (p *player) acceptBound(ctx context.Context, s *store) error {
	move, position := p.requested()
	position.Observation = p.observation(move, p.move().Did["verdict"], position.Observation.RequestedAutonomy)
	receipt := s.Receipt(position)
	receipt.KeyID = keyID(true, observerKey)
	return p.submit(ctx, s, holderOf(observerKey), receipt, position.Payload)
}

func (p *player) dispatchBound(ctx context.Context, s *store) error {
	request, _ := p.requested()
	_, err := target.Dispatch(ctx, s.Target, p.command(request), target.Idle("sink"))
	return stopOf(err)
}
