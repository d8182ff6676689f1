package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
)

// Gateways that share a store take its slots without a lock. One whose guess was wrong asks the store, and tries again.

var errStale = errors.New("other gateways keep taking the next slot")

func slotNumbered(n int64) wire.Slot {
	return wire.Slot{Episode: wire.EpisodeName(seriesName, n/episodeVisits), Visit: int(n % episodeVisits), Role: role}
}

// fill has a call assessed, and only then submits its messages, so that an observer that is down costs nothing.
func (g *guard) fill(ctx context.Context, q question) (slot wire.Slot, assessed assessment, err error) {
	p, slot := g.policy.Load(), slotNumbered(g.next)
	b := &wire.Binding{
		Audience: g.store.Audience(), Series: seriesName, Number: g.next / episodeVisits, Visit: slot.Visit, Role: role,
		Agent: role, Operation: operation, Resource: resource, RequestedAutonomy: p.Level(q.call.Tool), PayloadDigest: wire.Sum(q.payload),
	}
	binding := make(chan []byte, 1)
	go func() {
		envelope, _ := wire.Sign(g.ingress, b) // The request has the same fields, and the store refuses nil.
		binding <- envelope
	}()
	q.request, err = wire.Sign(g.agent, &wire.Request{
		Audience: b.Audience, Episode: slot.Episode, Visit: slot.Visit, Role: role, Agent: role, KeyID: role, Client: g.client,
		Subject: subject, Domain: domain, PolicyDigest: p.Digest,
		Operation: operation, Resource: resource, RequestedAutonomy: b.RequestedAutonomy, PayloadDigest: b.PayloadDigest,
	})
	if err != nil {
		return slot, assessed, err
	}
	if assessed, err = g.observe(ctx, q); err != nil {
		return slot, assessed, fmt.Errorf("the observer: %w", err)
	}
	messages := []consumer.Message{
		{Envelope: <-binding}, {Envelope: q.request, Payload: q.payload}, {Envelope: []byte(assessed.Receipt), Payload: q.payload},
	}
	answers, err := g.store.SubmitAll(ctx, messages...)
	if err != nil {
		return slot, assessed, err
	}
	switch last := answers[len(answers)-1]; {
	case last.Outcome == wire.Accepted:
		g.next++
		return slot, assessed, nil
	case last.Outcome != wire.Rejected || slices.Contains([]wire.Reason{wire.EpisodeClosed, wire.ContextMismatch}, last.Reason):
		return slot, assessed, errStale
	default:
		return slot, assessed, fmt.Errorf("the store answers the %s with %s", wire.KindOf(messages[len(answers)-1].Envelope), last)
	}
}

// resume finds the slot for the next call. If that is the one which has just failed, a crash or a change of policy
// has left it half filled. Its episode is then closed, and the next one takes over the ledger.
func (g *guard) resume(ctx context.Context) error {
	_, episodes, err := g.store.Series(ctx, seriesName)
	if errors.Is(err, consumer.ErrUnknownSeries) {
		err = g.firstPlan(ctx)
	}
	if err == nil {
		err = g.refresh(ctx)
	}
	failed := g.next
	if g.next = episodes * episodeVisits; err != nil || episodes == 0 {
		return err
	}
	last, err := g.store.Status(ctx, wire.EpisodeName(seriesName, episodes-1))
	switch next := (episodes-1)*episodeVisits + int64(last.Frontier); {
	case err != nil:
		g.next = -1
	case last.Closed || last.Frontier == last.Visits:
	case next == failed:
		err = g.store.CloseEpisode(ctx, last.Episode)
	default:
		g.next = next
	}
	return err
}

func (g *guard) firstPlan(ctx context.Context) error {
	plan, err := nextPlan(ctx, g.store, g.policy.Load(), g.ingress.Public())
	if plan == nil || plan.Version > 1 { // Another gateway has come first.
		return err
	}
	root, err := readRoot(g.store)
	if err != nil {
		return err
	}
	return submit(ctx, g.store, root, plan, g.policy.Load().Text)
}

// refresh takes up the policy that the operator, or a gateway that started later, has put in force.
func (g *guard) refresh(ctx context.Context) error {
	series, _, err := g.store.Series(ctx, seriesName)
	if errors.Is(err, consumer.ErrUnknownSeries) {
		return nil
	}
	if err != nil || series.PolicyDigest == g.policy.Load().Digest {
		return err
	}
	p, err := policyInForce(ctx, g.store, series)
	if err == nil {
		g.policy.Store(p)
	}
	return err
}
