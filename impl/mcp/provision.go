package mcp

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
)

// The names in everything that the gateway signs.
const (
	seriesName = "mcp"
	subject    = "mcp"
	role       = "agent" // also the agent and the id of its key
	issuer     = "observer"
	operation  = "tools/call"
	resource   = "server"

	domain, decisionClass, evidenceType, verifierVersion = "mcp", "tool-call", "policy-rules", "1"

	episodeVisits = 64
)

// root is read only when something changes.
func (g *guard) root() (*wire.PrivateKey, error) {
	root, err := wire.ReadPrivateKey(filepath.Join(g.store.Dir(), "root.key"))
	if err != nil {
		return nil, fmt.Errorf("the first call, new keys and a changed policy need the root's key in the store's folder: %w", err)
	}
	return root, nil
}

func (g *guard) install(ctx context.Context, body wire.Signable) error {
	root, err := g.root()
	if err != nil {
		return err
	}
	envelope, err := wire.Sign(root, body)
	if err != nil {
		return err
	}
	return g.submit(ctx, nil, envelope)
}

// grant installs the gateway's keys if they are new. It never undoes an operator's disabling or dropping of one.
func (g *guard) grant(ctx context.Context, observer *wire.PublicKey) error {
	current, err := g.store.Grants(ctx)
	if err != nil {
		return err
	}
	audience, agent := g.store.Audience(), g.agent.Public()
	otherAgent := slices.ContainsFunc(current.Agents, func(a wire.AgentGrant) bool { return a.KeyID == role && a.PublicKey != agent.Hex() })
	otherObserver := slices.ContainsFunc(current.Observers, func(o wire.ObserverGrant) bool { return o.KeyID == issuer && o.PublicKey != observer.Hex() })
	if current.Version > 0 && !otherAgent && !otherObserver {
		return nil
	}
	if current.Version == 0 || otherAgent {
		current.Agents = []wire.AgentGrant{{
			Agent: role, KeyID: role, Algorithm: agent.Algorithm(), PublicKey: agent.Hex(), Enabled: true, MaxAutonomy: 3,
			Subjects: []string{subject}, Roles: []string{role}, Audiences: []string{audience}, Operations: []string{operation}, Resources: []string{resource},
		}}
	}
	if current.Version == 0 || otherObserver {
		current.Observers = []wire.ObserverGrant{{
			Issuer: issuer, KeyID: issuer, Algorithm: observer.Algorithm(), PublicKey: observer.Hex(), Enabled: true,
			Subjects: []string{subject}, Roles: []string{role}, Audiences: []string{audience}, EvidenceTypes: []string{evidenceType},
		}}
	}
	current.Version++
	return g.install(ctx, current)
}

// plan returns the standing plan that the policy calls for, or nil if it is installed.
func (g *guard) plan(ctx context.Context) (*wire.Series, error) {
	want := &wire.Series{
		Series: seriesName, Version: 1, Audience: g.store.Audience(), Subject: subject, Domain: domain, PolicyDigest: g.policy.Digest,
		DecisionClass: decisionClass, EvidenceType: evidenceType, VerifierVersion: verifierVersion,
		Controller: g.policy.Controller(), Roles: []string{role}, EpisodeVisits: episodeVisits, Shadow: &g.policy.Shadow,
		IngressAlgorithm: g.ingress.Algorithm(), IngressKey: g.ingress.Public().Hex(),
	}
	current, _, err := g.store.Series(ctx, seriesName)
	if errors.Is(err, consumer.ErrUnknownSeries) {
		return want, nil
	} else if err != nil {
		return nil, err
	}
	window := 0
	if current.Controller.Window != nil {
		window = *current.Controller.Window
	}
	if window != int(*g.policy.Window) {
		return nil, fmt.Errorf("this store's window is %d for life, and the policy says %d: another window needs a new store", window, *g.policy.Window)
	}
	if current.PolicyDigest == want.PolicyDigest && current.IngressKey == want.IngressKey {
		return nil, nil
	}
	want.Version = current.Version + 1
	return want, nil
}

// updatePlan installs a changed policy. The first waits for the first call, so that its window can be
// edited until then.
func (g *guard) updatePlan(ctx context.Context) error {
	plan, err := g.plan(ctx)
	if plan == nil {
		return err
	}
	if plan.Version > 1 {
		return g.install(ctx, plan)
	}
	_, err = g.root()
	return err
}

// resume finds the slot for the next call. It closes the last episode, whose final slot a crash or a
// failure may have left half filled, and the next one takes over its ledger.
func (g *guard) resume(ctx context.Context) error {
	plan, err := g.plan(ctx)
	if plan != nil {
		err = g.install(ctx, plan)
	}
	if err != nil {
		return err
	}
	_, episodes, err := g.store.Series(ctx, seriesName)
	if err == nil && episodes > 0 {
		err = g.store.CloseEpisode(ctx, wire.EpisodeName(seriesName, episodes-1))
	}
	g.next, g.resumed = episodes*episodeVisits, err == nil
	return err
}
