// Package player carries out a trace of a theory on a real consumer.
//
// It knows what each rule of the composed, series and approval theories means, and nothing about any mutant:
// keys, messages and their order all come from the trace.
package player

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/scratch"
	"github.com/tac/tac/model/internal/abstract"
	"github.com/tac/tac/target"
)

// The theories whose traces can be played.
const (
	Composed = "composed"
	Series   = "series"
	Approval = "approval"
)

// The codes for a step that the code does not refuse, but simply does not take.
const (
	NotApplied   = "not_applied"   // the visit was not applied, or not again
	PrivateCopy  = "private_copy"  // the effect used the checked bytes, not the caller's later ones
	SinkIdentity = "sink_identity" // the sink knew the slot, and did nothing
	NotEarned    = "not_earned"    // the gate withheld a command that the trace has it execute
	OtherLedger  = "other_ledger"  // the episode opened, but not with the ledger that the trace has
)

// Stop is the step of a trace that the code did not take.
type Stop struct {
	// Step counts from 1, as a story does.
	Step int `json:"step"`
	// Code is a rejection's reason, an outcome, a dispatch's refusal or one of the constants above.
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

func (s *Stop) Error() string {
	return fmt.Sprintf("stopped at step %d by %s (%s)", s.Step, s.Code, s.Detail)
}

// Inexpressible is a part of a trace that the player has no real counterpart for. Such a trace says
// nothing about the code.
type Inexpressible struct {
	Step int
	What string
}

func (e *Inexpressible) Error() string {
	return fmt.Sprintf("at step %d, model/internal/player cannot express %s", e.Step, e.What)
}

// Playback is what really happened.
type Playback struct {
	// Stop is nil if the trace ran to its end.
	Stop *Stop
	// Logs is empty if the target does not give out its log.
	Logs []abstract.Log
	// Refused names the real fields for which a signature on another value was refused.
	Refused []string
}

// player holds the real counterparts of a trace's names.
type player struct {
	Script
	start  target.Start
	dir    string
	stores map[string]*store
	order  []*store
	// at is the number of the move that is being played.
	at int
	// unread holds, for each move, the fields of its message that no real message has carried yet.
	unread []map[string]bool
	// lacks is the first part of the trace that could not be expressed. Nothing is sent after it.
	lacks *Inexpressible
	// met lists the different names that each kind of value has had, such as the levels of one slot.
	met        map[string][]string
	violations []wire.Digest
	refused    []string
}

// store is a real consumer.
type store struct {
	target.Target
	*target.World
	dir      string
	integers *dispatch.Integers
	grants   []*grant
	// snapshot is the last that was sent, in the approval theory.
	snapshot *wire.Grants
	// sent holds the messages that the store took.
	sent []submission
	seen abstract.Seen
}

type submission struct{ envelope, payload []byte }

// Play carries out a script on fresh targets, and stops at the first move that they do not take.
func Play(ctx context.Context, script Script, start target.Start) (playback Playback, err error) {
	p := &player{Script: script, start: start, stores: map[string]*store{}, met: map[string][]string{}}
	for _, move := range script.Moves {
		unread := map[string]bool{}
		for field := range move.Got {
			unread[field] = true
		}
		p.unread = append(p.unread, unread)
	}
	if p.dir, err = scratch.Dir(); err != nil {
		return Playback{}, err
	}
	defer func() { err = errors.Join(err, p.close()) }()
	for p.at = 0; p.at < len(p.Moves) && playback.Stop == nil; p.at++ {
		err := p.play(ctx)
		if p.lacks != nil {
			return Playback{}, p.lacks
		}
		if stop, ok := errors.AsType[*Stop](err); ok {
			stop.Step, playback.Stop = p.at+1, stop
		} else if err != nil {
			return Playback{}, fmt.Errorf("step %d (%s): %w", p.at+1, p.move().Rule, err)
		}
	}
	playback.Refused = p.refused
	playback.Logs, err = p.logs(ctx)
	return playback, err
}

func (p *player) move() Move { return p.Moves[p.at] }

func (p *player) cannotExpress(format string, args ...any) {
	if p.lacks == nil {
		p.lacks = &Inexpressible{p.at + 1, fmt.Sprintf(format, args...)}
	}
}

// meanings says what each rule of a store does to the real one.
var meanings = map[string]map[string]func(p *player, ctx context.Context, s *store) error{
	Composed: {
		"Install_Agent_Grant":    (*player).installGrant,
		"Install_Observer_Grant": (*player).installGrant,
		"Disable_Grant":          (*player).disableGrant,
		"Adopt_Plan":             (*player).installPlan,
		"Admit_Request":          (*player).admit,
		"Accept_Receipt":         (*player).accept,
		"Apply_Visit":            (*player).apply,
		"Close_Episode":          (*player).closeEpisode,
		"Dispatch":               (*player).dispatch,
		"Run_Sink":               (*player).runSink,
	},
	Series: {
		"Install_Series": (*player).installSeries,
		"Open_First":     (*player).open,
		"Open_Next":      (*player).open,
		"Take_Binding":   (*player).bind,
		"Admit_Request":  (*player).admitBound,
		"Accept_Receipt": (*player).acceptBound,
		"Apply_Visit":    (*player).apply,
		"Close_Episode":  (*player).closeEpisode,
		"Dispatch":       (*player).dispatchBound,
	},
	Approval: {
		"Grant_Approver":   (*player).grantApprover,
		"Disable_Approver": (*player).grantApprover,
		"Withhold":         (*player).decide,
		"Execute":          (*player).decide,
		"Accept_Approval":  (*player).approve,
		"Run_Approved":     (*player).runDecided,
		"Run_Earned":       (*player).runDecided,
	},
}

func (p *player) play(ctx context.Context) error {
	move := p.move()
	switch move.Rule {
	case "Make_Root", "Make_Key", "Reveal_Key":
		return nil // a key follows from its name
	case "Sign_Agent_Grant", "Sign_Observer_Grant", "Sign_Plan", "Sign_Proposal", "Sign_Request", "Sign_Receipt",
		"Sign_Series", "Sign_Binding", "Sign_Approval":
		return nil // a message is signed when it is sent
	case "Adopt_Proposal":
		p.demandRead(p.at) // it went with its plan
		return nil
	case "Abandon_Visit", "Carry_Violations", "Credit":
		return nil // the code works out a ledger by itself
	case "Violate_Norms":
		p.violations = append(p.violations, wire.Sum(p.bytes(move.Did["payload"])))
		return nil
	case "Create_Store":
		return p.create(ctx)
	}
	meaning, s := meanings[p.Theory][move.Rule], p.stores[move.store()]
	if s == nil && p.Theory == Approval { // That theory has one store, and no rule for it.
		if err := p.create(ctx); err != nil {
			return err
		}
		s = p.order[0]
	}
	switch {
	case meaning == nil:
		p.cannotExpress("the rule %s of the theory %s", move.Rule, p.Theory)
	case s == nil:
		p.cannotExpress("a step of the store %s, which the trace has not started", move.store())
	default:
		return meaning(p, ctx, s)
	}
	return nil
}

func (p *player) create(ctx context.Context) (err error) {
	s := &store{
		World: &target.World{Audience: p.move().store(), Roles: abstract.Roles(), Root: secretKey(p.move().Did["root"])},
		dir:   filepath.Join(p.dir, fmt.Sprint(len(p.order))),
		seen:  abstract.Seen{Payloads: map[wire.Digest]wire.Digest{}},
	}
	if s.Target, err = p.start(ctx, s.dir, s.Root.Public(), s.Audience); err != nil {
		return err
	}
	p.stores[s.Audience], p.order = s, append(p.order, s)
	switch p.Theory {
	case Series:
		return p.grantAll(ctx, s)
	case Approval:
		return p.planDecisions(ctx, s)
	}
	return nil
}

func (p *player) logs(ctx context.Context) ([]abstract.Log, error) {
	var logs []abstract.Log
	for _, s := range p.order {
		records, err := target.Records(ctx, s.Target, 0)
		if errors.Is(err, target.ErrUnable) {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		s.seen.Violations = p.violations
		logs = append(logs, abstract.Log{Root: abstract.KeyOf(s.Root.Public()), Records: records, Seen: &s.seen})
	}
	return logs, nil
}

func (p *player) close() error {
	var err error
	for _, s := range p.order {
		err = errors.Join(err, s.Close())
		if s.integers != nil {
			err = errors.Join(err, s.integers.Close())
		}
	}
	return errors.Join(err, os.RemoveAll(p.dir))
}

// demandRead makes sure that every field of a move's message has gone into a real one.
func (p *player) demandRead(at int) {
	if unread := slices.Sorted(maps.Keys(p.unread[at])); len(unread) > 0 {
		p.cannotExpress("the field %s of the message in %s", unread[0], p.Moves[at].Rule)
	}
}

// submit signs and sends the message of the current move, which the store must take as new.
func (p *player) submit(ctx context.Context, s *store, key *wire.PrivateKey, body wire.Signable, payload []byte) error {
	if p.demandRead(p.at); p.lacks != nil {
		return p.lacks
	}
	envelope := sign(key, body)
	if body.Kind().Prefix() == p.unsigned.prefix && p.move().Signer != nil {
		if err := p.splice(ctx, s, key, envelope, payload); err != nil {
			return err
		}
	}
	answer, err := s.Submit(ctx, envelope, payload)
	switch {
	case err != nil:
		return err
	case answer.Outcome == wire.Rejected:
		return &Stop{Code: string(answer.Reason), Detail: answer.Detail}
	case answer.Outcome == wire.Duplicate || answer.Outcome == wire.ConflictingDuplicate:
		return &Stop{Code: string(answer.Outcome), Detail: "the slot is taken"}
	}
	s.sent = append(s.sent, submission{envelope, payload})
	s.seen.Payloads[wire.Sum(envelope)] = wire.Sum(payload)
	return nil
}

// sign signs a snapshot even if it breaks a rule of form, as one with a key of both kinds does.
func sign(key *wire.PrivateKey, body wire.Signable) []byte {
	grants, ok := body.(*wire.Grants)
	if !ok {
		return target.Sign(key, body)
	}
	grants.Schema = wire.KindGrants.Prefix()
	return target.SignAnyway(key, wire.KindGrants, grants.Schema, wire.Encode(grants))
}
