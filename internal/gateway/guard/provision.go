package guard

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
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/internal/exit"
	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/gateway/calls"
	"github.com/tac/tac/internal/gateway/policy"
)

// The names in everything that the gateway signs.
const (
	subject   = "mcp"
	issuer    = "observer"
	operation = policy.ToolCall
	resource  = "server"

	domain, decisionClass, evidenceType, verifierVersion = "mcp", "tool-call", "policy-rules", "1"
)

// rootOr returns the key that is given or, for nil, the one in the store's folder. It is called only when something changes.
func rootOr(s *consumer.Store, given *wire.PrivateKey) (*wire.PrivateKey, error) {
	if given != nil {
		return given, nil
	}
	root, err := readKey(s, folder.RootKey)
	if err != nil {
		return nil, fmt.Errorf("the first call, new keys and a changed policy need the root's key, in the store's folder or through a command's --root: %w", err)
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
		return exit.Fail(fmt.Errorf("the store answers the %s with %s", body.Kind(), answer))
	}
	return err
}

func checkWindow(series *wire.Series, p *policy.Policy) error {
	if window := *cmp.Or(series.Controller.Window, new(0)); window != int(*p.Window) {
		return fmt.Errorf("this store's window is %d for life, and the policy says %d: another window needs a new store", window, *p.Window)
	}
	return nil
}

// nextPlan returns the standing plan that a policy calls for, or nil if that is installed. A nil ingress stays as it is.
func nextPlan(ctx context.Context, s *consumer.Store, p *policy.Policy, ingress *wire.PublicKey) (*wire.Series, error) {
	current, _, err := s.Series(ctx, calls.Series)
	if errors.Is(err, consumer.ErrUnknownSeries) {
		current = &wire.Series{
			Series: calls.Series, Audience: s.Audience(), Subject: subject, Domain: domain, Controller: p.Controller(),
			DecisionClass: decisionClass, EvidenceType: evidenceType, VerifierVersion: verifierVersion,
			Roles: []string{calls.Role}, EpisodeVisits: calls.EpisodeVisits,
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

// signPlan puts a policy in force, with its text. An episode keeps the policy that it opened with, so the last is closed.
func signPlan(ctx context.Context, s *consumer.Store, root *wire.PrivateKey, plan *wire.Series, p *policy.Policy) error {
	root, err := rootOr(s, root)
	if err != nil {
		return err
	}
	if err := submit(ctx, s, root, plan, p.Text); err != nil || plan.Version == 1 {
		return err
	}
	_, episodes, err := s.Series(ctx, calls.Series)
	switch {
	case err != nil:
		return err
	case episodes == 0:
		return nil
	}
	return s.CloseEpisode(ctx, wire.EpisodeName(calls.Series, episodes-1))
}

func policyInForce(ctx context.Context, s *consumer.Store) (*policy.Policy, error) {
	series, _, err := s.Series(ctx, calls.Series)
	if err != nil {
		return nil, err
	}
	return policyWith(ctx, s, series.PolicyDigest)
}

// policyWith reads the text that the log keeps with the latest standing plan of that digest.
func policyWith(ctx context.Context, s *consumer.Store, digest wire.Digest) (*policy.Policy, error) {
	var entries []storage.Entry
	if err := s.Core(access.Key{}).Inspect(ctx, func(log storage.Snapshot) (err error) {
		entries, err = log.Provisioning(0)
		return err
	}); err != nil {
		return nil, err
	}
	for _, e := range slices.Backward(entries) {
		if !bytes.Contains(e.Body, []byte(digest)) {
			continue
		}
		if record, err := recordWith(ctx, s, e.Sequence, digest); err == nil {
			return policy.Parse(record.Payload)
		} else if !errors.Is(err, storage.ErrDamaged) {
			return nil, err
		}
	}
	return nil, errors.New("the store does not hold the text of the policy that is in force")
}
