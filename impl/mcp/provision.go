package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
)

// The names in everything that the gateway signs.
const (
	seriesName = "mcp"
	subject    = "mcp"
	role       = "agent" // also the agent and the id of its key
	issuer     = "observer"
	operation  = policy.ToolCall
	resource   = "server"
	approver   = "operator"

	domain, decisionClass, evidenceType, verifierVersion = "mcp", "tool-call", "policy-rules", "1"

	episodeVisits = 64
)

// readRoot is called only when something changes.
func readRoot(s *consumer.Store) (*wire.PrivateKey, error) {
	root, err := readKey(s, rootKey)
	if err != nil {
		return nil, fmt.Errorf("the first call, new keys and a changed policy need the root's key in the store's folder: %w", err)
	}
	return root, nil
}

// submit signs a message that the store must then hold.
func submit(ctx context.Context, s *consumer.Store, key *wire.PrivateKey, body wire.Signable, payload []byte) error {
	envelope, err := wire.Sign(key, body)
	if err != nil {
		return err
	}
	answer, err := s.Submit(ctx, envelope, payload)
	if err == nil && !answer.Held() {
		return fmt.Errorf("the store answers the %s with %s", body.Kind(), answer)
	}
	return err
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
	if current.Version == 0 && g.policy.Load().Supervised() {
		key, err := ownKey(g.store, approverKey)
		if err != nil {
			return err
		}
		current.Approvers = []wire.ApproverGrant{{
			Approver: approver, KeyID: approverKey, Algorithm: key.Algorithm(), PublicKey: key.Public().Hex(), Enabled: true,
			Subjects: []string{subject}, Roles: []string{role}, Audiences: []string{audience},
		}}
	}
	root, err := readRoot(g.store)
	if err != nil {
		return err
	}
	current.Version++
	return submit(ctx, g.store, root, current, nil)
}

func supervised(series *wire.Series) bool { return series.Controller.Earn == "approved" }

func checkWindow(series *wire.Series, p *policy.Policy) error {
	if window := *cmp.Or(series.Controller.Window, new(0)); window != int(*p.Window) {
		return fmt.Errorf("this store's window is %d for life, and the policy says %d: another window needs a new store", window, *p.Window)
	}
	return nil
}

// nextPlan returns the standing plan that a policy calls for, or nil if that is installed. A nil ingress stays as it is.
func nextPlan(ctx context.Context, s *consumer.Store, p *policy.Policy, ingress *wire.PublicKey) (*wire.Series, error) {
	current, _, err := s.Series(ctx, seriesName)
	if errors.Is(err, consumer.ErrUnknownSeries) {
		current = &wire.Series{
			Series: seriesName, Audience: s.Audience(), Subject: subject, Domain: domain, Controller: p.Controller(),
			DecisionClass: decisionClass, EvidenceType: evidenceType, VerifierVersion: verifierVersion,
			Roles: []string{role}, EpisodeVisits: episodeVisits,
		}
	} else if err != nil {
		return nil, err
	}
	if err := checkWindow(current, p); err != nil {
		return nil, err
	}
	want := *current
	want.Version, want.PolicyDigest, want.Shadow, want.Controller = current.Version+1, p.Digest, &p.Shadow, p.Controller()
	if ingress != nil {
		want.IngressAlgorithm, want.IngressKey = ingress.Algorithm(), ingress.Hex()
	}
	if want.PolicyDigest == current.PolicyDigest && want.IngressKey == current.IngressKey {
		return nil, nil
	}
	return &want, nil
}

// installPlan puts a policy in force, with its text. An episode keeps the policy that it opened with, so the last is closed.
func installPlan(ctx context.Context, s *consumer.Store, root *wire.PrivateKey, plan *wire.Series, p *policy.Policy) error {
	if err := submit(ctx, s, root, plan, p.Text); err != nil {
		return err
	}
	_, episodes, err := s.Series(ctx, seriesName)
	if err != nil || episodes == 0 {
		return err
	}
	return s.CloseEpisode(ctx, wire.EpisodeName(seriesName, episodes-1))
}

// policyInForce reads the text that the log keeps with the standing plan.
func policyInForce(ctx context.Context, s *consumer.Store, series *wire.Series) (*policy.Policy, error) {
	var entries []storage.Entry
	if err := s.Inspect(ctx, func(log storage.Snapshot) (err error) {
		entries, err = log.Provisioning(0)
		return err
	}); err != nil {
		return nil, err
	}
	record, err := recordOf(ctx, s, entries, func(e storage.Entry) bool { return bytes.Equal(e.Body, wire.Encode(series)) })
	if err != nil {
		return nil, err
	}
	if wire.Sum(record.Payload) != series.PolicyDigest {
		return nil, errors.New("the store does not hold the text of the policy that is in force")
	}
	return policy.Parse(record.Payload)
}

// recordOf reads the whole record of the entry that is wanted. If there is none, that is the zero record.
func recordOf(ctx context.Context, s *consumer.Store, entries []storage.Entry, wanted func(storage.Entry) bool) (record wire.Record, err error) {
	if at := slices.IndexFunc(entries, wanted); at >= 0 {
		err = s.Log().Records(ctx, entries[at].Sequence-1, entries[at].Sequence, func(r wire.Record) error {
			record = r
			return nil
		})
	}
	return record, err
}
