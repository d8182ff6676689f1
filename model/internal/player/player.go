// Package player carries out a trace of a theory on the real consumer, archive and dispatcher.
//
// It knows what each rule of the theory means, and nothing about any mutant: keys, messages and
// their order all come from the trace.
package player

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/model/internal/abstract"
	"github.com/tac/tac/model/internal/spthy"
)

// The codes for a step that the code does not refuse, but simply does not take.
const (
	NotApplied   = "not_applied"   // the visit was not applied, or not again
	PrivateCopy  = "private_copy"  // the effect used the checked bytes, not the caller's later ones
	SinkIdentity = "sink_identity" // the sink knew the slot, and did nothing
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

// Playback is what really happened.
type Playback struct {
	// Stop is nil if the trace ran to its end.
	Stop *Stop
	Logs []abstract.Log
}

// player holds the real counterparts of a trace's names.
type player struct {
	dir    string
	script []Move
	roles  []string
	stores map[string]*store
	order  []*store
	// levels and verdicts list, for each slot, the different names that it has been given.
	levels, verdicts map[string][]string
	violations       []wire.Digest
}

// store is a real consumer.
type store struct {
	*consumer.Store
	name       *spthy.Term
	root       *wire.PrivateKey
	dispatcher *dispatch.Dispatcher
	integers   *dispatch.Integers

	version int64
	grants  []*grant
	// sent holds the messages that the store took.
	sent []submission
	seen abstract.Seen
}

type submission struct{ envelope, payload []byte }

// Play carries out the moves in fresh stores, and stops at the first that the code does not take.
func Play(ctx context.Context, theory *spthy.Theory, script []Move) (playback Playback, err error) {
	p := &player{script: script, roles: RoleNames(theory), stores: map[string]*store{},
		levels: map[string][]string{}, verdicts: map[string][]string{}}
	if p.dir, err = os.MkdirTemp("", "tac-replay-"); err != nil {
		return Playback{}, err
	}
	defer func() { err = errors.Join(err, p.close()) }()
	for i, move := range script {
		err := p.play(ctx, i)
		if stop, ok := errors.AsType[*Stop](err); ok {
			stop.Step, playback.Stop = i+1, stop
			break
		}
		if err != nil {
			return Playback{}, fmt.Errorf("step %d (%s): %w", i+1, move.Rule, err)
		}
	}
	for _, s := range p.order {
		log := abstract.Log{Root: abstract.KeyOf(s.Root()), Seen: &s.seen}
		log.Seen.Violations = p.violations
		if log.Records, err = s.records(ctx); err != nil {
			return Playback{}, err
		}
		playback.Logs = append(playback.Logs, log)
	}
	return playback, nil
}

func (p *player) play(ctx context.Context, at int) error {
	move := p.script[at]
	switch move.Rule {
	case "Make_Root", "Make_Key", "Reveal_Key", "Sign_Agent_Grant", "Sign_Observer_Grant", "Sign_Plan", "Sign_Request", "Sign_Receipt":
		return nil // a key follows from its name, and a message is signed when it is sent
	case "Plan_Visit":
		return nil // the plan was installed with all its visits
	case "Violate_Norms":
		p.violations = append(p.violations, wire.Sum(p.bytes(move.Did["payload"])))
		return nil
	case "Create_Store":
		return p.create(move)
	}
	action, ok := storeActions[move.Rule]
	if !ok {
		return errors.New("model/internal/player does not know what this rule means")
	}
	s := p.stores[move.store()]
	if s == nil {
		return errors.New("the trace has not started its store")
	}
	return action(p, ctx, s, at)
}

var storeActions = map[string]func(p *player, ctx context.Context, s *store, at int) error{
	"Install_Agent_Grant":    (*player).installGrant,
	"Install_Observer_Grant": (*player).installGrant,
	"Disable_Grant":          (*player).disableGrant,
	"Install_Plan":           (*player).installPlan,
	"Admit_Request":          (*player).admit,
	"Accept_Receipt":         (*player).accept,
	"Apply_Visit":            (*player).apply,
	"Close_Episode":          (*player).closeEpisode,
	"Dispatch":               (*player).dispatch,
	"Run_Sink":               (*player).runSink,
}

func (p *player) create(move Move) (err error) {
	s := &store{name: move.Did["aud"], root: secretKey(move.Did["root"])}
	s.seen.Payloads = map[wire.Digest]wire.Digest{}
	if s.Store, err = consumer.Create(filepath.Join(p.dir, fmt.Sprint(len(p.order))), s.root.Public(), text(s.name)); err != nil {
		return err
	}
	s.dispatcher = dispatch.New(s.Store)
	p.stores[move.store()], p.order = s, append(p.order, s)
	return nil
}

func (p *player) close() error {
	var err error
	for _, s := range p.order {
		err = errors.Join(err, s.dispatcher.Close(), s.Close())
		if s.integers != nil {
			err = errors.Join(err, s.integers.Close())
		}
	}
	return errors.Join(err, os.RemoveAll(p.dir))
}

// submit signs and sends a message, which the store must take as new.
func (s *store) submit(ctx context.Context, key *wire.PrivateKey, body wire.Signable, payload []byte) error {
	envelope, err := wire.Sign(key, body)
	if rejection, ok := errors.AsType[*wire.Rejection](err); ok {
		// Sign refuses what the store would, but an attacker signs it anyway.
		envelope, err = signAnyway(key, body, rejection)
	}
	if err != nil {
		return err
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

// signAnyway signs a snapshot that breaks a rule of form. Any other such message is a fault of the player.
func signAnyway(key *wire.PrivateKey, body wire.Signable, rejection *wire.Rejection) ([]byte, error) {
	grants, ok := body.(*wire.Grants)
	if !ok {
		return nil, rejection
	}
	prefix := wire.KindGrants.Prefix()
	grants.Schema = prefix
	canonical := wire.Encode(grants)
	signature, err := key.Sign(append([]byte(prefix+"\x00"), canonical...), prefix)
	return wire.Frame(nil, wire.KindGrants, canonical, signature), err
}

func (s *store) records(ctx context.Context) ([]wire.Record, error) {
	var records []wire.Record
	err := s.Records(ctx, 0, func(record wire.Record) error {
		records = append(records, record)
		return nil
	})
	return records, err
}
