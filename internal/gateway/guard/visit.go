package guard

import (
	"context"
	"fmt"
	"slices"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/gateway/calls"
	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/relay"
	"github.com/tac/tac/internal/gateway/rpc"
	"github.com/tac/tac/internal/jsonobject"
)

// inNextSlot is the book's, with the policy that is in force.
func (g *Guard) inNextSlot(ctx context.Context, try func() error) error {
	return g.book.inNextSlot(ctx, func() error {
		if g.book.Policy == "" {
			return g.firstPlan(ctx)
		}
		if err := g.refreshPolicy(ctx); err != nil {
			return err
		}
		return try()
	})
}

// firstPlan signs the policy of an unsupervised store, at its first call.
func (g *Guard) firstPlan(ctx context.Context) error {
	plan, err := nextPlan(ctx, g.store, g.policy, g.ingress.Public())
	if plan != nil && plan.Version == 1 { // Otherwise another gateway has come first.
		err = signPlan(ctx, g.store, nil, plan, g.policy)
	}
	if err != nil {
		return err
	}
	return errStale
}

// withoutSecrets returns what is to be logged of a call. One that is refused for touching secrets keeps only the paths that
// are secret by themselves, since any other string may be its content.
func (g *Guard) withoutSecrets(e examined) examined {
	secret := slices.ContainsFunc(e.findings, policy.Finding.Secret)
	if !secret && e.call.Fault == nil || g.policy.Shadow && e.barred() == "" {
		return e
	}
	kept := map[string][]string{}
	for _, text := range e.call.Suspects(e.line) {
		line := e.call.With(jsonobject.Members{text.Key: rpc.Encode(text.Value)})
		alone := g.examine(e.Caller, policy.ParseCall(line), line)
		if slices.ContainsFunc(alone.findings, func(f policy.Finding) bool { return f.Secret() && f.Evaluated() }) {
			kept[text.Key] = append(kept[text.Key], text.Value)
		}
	}
	if !secret && len(kept) == 0 {
		return e
	}
	arguments := jsonobject.Members{}
	for key, values := range kept {
		if arguments[key] = rpc.Encode(values); len(values) == 1 {
			arguments[key] = rpc.Encode(values[0])
		}
	}
	line := e.call.With(arguments)
	call := policy.ParseCall(line)
	facts := calls.Facts{Tool: e.call.Tool, Place: e.facts.Place, Files: g.site.Resolve(call).Files, Withheld: true}
	return examined{Caller: e.Caller, call: call, line: line, facts: facts, setting: policy.Setting{Findings: e.findings, Withheld: true}}
}

// visit fills the next slot with a call. It has the call assessed before it submits anything, so that an observer that is
// down costs nothing.
func (g *Guard) visit(ctx context.Context, e examined) (*relay.Permit, error) {
	e = g.withoutSecrets(e)
	q := question{payload: calls.Payload(e.line, e.facts), call: e.call, setting: e.setting}
	if len(q.payload) > wire.MaxPayload {
		return nil, fmt.Errorf("with the paths that it leads to, it has more than %d bytes", wire.MaxPayload)
	}
	b := g.book.binding(operation, g.policy.Level(e.call), q.payload)
	slot, binding := b.Slot(), make(chan []byte, 1)
	request := &wire.Request{
		Audience: b.Audience, Episode: slot.Episode, Visit: slot.Visit, Role: slot.Role, Agent: b.Agent, KeyID: folder.AgentKey, Client: e.Client,
		Subject: subject, Domain: domain, PolicyDigest: g.policy.Digest,
		Operation: operation, Resource: resource, RequestedAutonomy: b.RequestedAutonomy, PayloadDigest: b.PayloadDigest,
	}
	go func() {
		envelope, _ := wire.Sign(g.ingress, b) // The request has the same fields, and the store refuses nil.
		binding <- envelope
	}()
	var err error
	if q.request, err = wire.Sign(g.agent, request); err != nil {
		return nil, err
	}
	assessed, err := g.observe(ctx, q)
	if err != nil {
		return nil, fmt.Errorf("the observer: %w", err)
	}
	permit := &relay.Permit{
		Slot: slot, ID: calls.ID(slot, request.PayloadDigest), Facts: e.facts, Level: request.RequestedAutonomy,
		Payload: q.payload, Line: e.line, Call: e.call, Findings: assessed.Findings,
	}
	return permit, g.book.fill(ctx, wire.Accepted, consumer.Message{Envelope: <-binding},
		consumer.Message{Envelope: q.request, Payload: q.payload}, consumer.Message{Envelope: []byte(assessed.Receipt), Payload: q.payload})
}
