package mcp

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/internal/policy"
	"github.com/tac/tac/impl/wire"
)

// guard turns calls into visits. Only one goroutine may call permit.
type guard struct {
	logger         *log.Logger
	lock           *os.File
	store          *consumer.Store
	dispatcher     *dispatch.Dispatcher
	policy         *policy.Policy
	agent, ingress *wire.PrivateKey
	observe        func(ctx context.Context, request, payload []byte) (assessment, error)

	next    int64 // counts the series' slots
	resumed bool
	lost    lostCalls
}

func (g *guard) close() (err error) {
	if g.dispatcher != nil {
		err = g.dispatcher.Close()
	}
	if g.store != nil {
		err = errors.Join(err, g.store.Close())
	}
	if g.lock != nil {
		err = errors.Join(err, g.lock.Close())
	}
	return err
}

// permit judges a call. If it may run, its intent is committed and archived, and the effect holds the
// bytes to send. Otherwise the error's text is for the agent.
func (g *guard) permit(ctx context.Context, message []byte) (dispatch.Effect, error) {
	call := policy.ParseCall(message)
	if err := g.checkNotLost(ctx, call); err != nil {
		return dispatch.Effect{}, err
	}
	slot, findings, err := g.visit(ctx, call, message)
	if errors.Is(err, errClosed) {
		slot, findings, err = g.visit(ctx, call, message)
	}
	if err != nil {
		g.logger.Print("a call could not be judged: ", err)
		return dispatch.Effect{}, fmt.Errorf("it could not be judged, which is for the operator to mend: %w", err)
	}
	if call.Fault != nil { // not even in shadow, since no one knows what it says
		return dispatch.Effect{}, fmt.Errorf("it is ambiguous, which counts as a violation: %w. Send it in a form with one reading", call.Fault)
	}
	effect, err := g.dispatcher.Claim(ctx, dispatch.Command{Slot: slot, Operation: operation, Resource: resource, Payload: message}, "mcp server")
	if refusal, ok := errors.AsType[*dispatch.Refusal](err); ok && refusal.Code == dispatch.NotPermitted {
		err = errors.New(explain(*refusal.Transition, call.Tool, g.policy, findings))
	}
	return effect, err
}

// visit has a call assessed, and only then fills a slot, so that an observer that is down costs nothing.
func (g *guard) visit(ctx context.Context, call policy.Call, payload []byte) (wire.Slot, []policy.Finding, error) {
	if !g.resumed {
		if err := g.resume(ctx); err != nil {
			return wire.Slot{}, nil, err
		}
	}
	b := &wire.Binding{
		Audience: g.store.Audience(), Series: seriesName, Number: g.next / episodeVisits, Visit: int(g.next % episodeVisits), Role: role,
		Agent: role, Operation: operation, Resource: resource, RequestedAutonomy: g.policy.Level(call.Tool), PayloadDigest: wire.Sum(payload),
	}
	slot := b.Slot()
	binding := make(chan []byte, 1)
	go func() {
		envelope, _ := wire.Sign(g.ingress, b) // the request has the same fields, and submit refuses nil
		binding <- envelope
	}()
	request, err := wire.Sign(g.agent, &wire.Request{
		Audience: b.Audience, Episode: slot.Episode, Visit: slot.Visit, Role: role, Agent: role, KeyID: role,
		Subject: subject, Domain: domain, PolicyDigest: g.policy.Digest,
		Operation: operation, Resource: resource, RequestedAutonomy: b.RequestedAutonomy, PayloadDigest: b.PayloadDigest,
	})
	if err != nil {
		return slot, nil, err
	}
	assessed, err := g.observe(ctx, request, payload)
	if err != nil {
		return slot, nil, fmt.Errorf("the observer: %w", err)
	}
	g.resumed = false // until the slot is whole
	if err := g.submit(ctx, payload, <-binding, request, []byte(assessed.Receipt)); err != nil {
		return slot, nil, err
	}
	g.next, g.resumed = g.next+1, true
	return slot, assessed.Findings, nil
}

var errClosed = errors.New("the operator has closed the episode")

// submit gives the store messages that must all be new, in one commit.
func (g *guard) submit(ctx context.Context, payload []byte, envelopes ...[]byte) error {
	messages := make([]consumer.Message, len(envelopes))
	for i, envelope := range envelopes {
		messages[i] = consumer.Message{Envelope: envelope, Payload: payload}
	}
	answers, err := g.store.SubmitAll(ctx, messages...)
	for i, answer := range answers {
		if answer.Reason == wire.EpisodeClosed {
			return errClosed
		}
		if !answer.Held() || answer.Outcome == wire.Duplicate {
			return fmt.Errorf("the store answers the %s with %s", wire.KindOf(envelopes[i]), answer)
		}
	}
	return err
}
