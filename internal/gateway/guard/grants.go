package guard

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/gateway/calls"
	"github.com/tac/tac/internal/gateway/rpc"
)

// firstApprover is the name under which approver.key is granted.
const firstApprover = "operator"

// regrant signs the snapshot that edit leaves, unless it has changed nothing. A nil root stands for root.key in the store's folder.
func regrant(ctx context.Context, s *consumer.Store, root *wire.PrivateKey, edit func(*wire.Grants) error) error {
	grants, err := s.Grants(ctx)
	if err != nil {
		return err
	}
	before := rpc.Encode(grants)
	if err := edit(grants); err != nil || slices.Equal(before, rpc.Encode(grants)) {
		return err
	}
	if root, err = rootOr(s, root); err != nil {
		return err
	}
	grants.Version++
	return submit(ctx, s, root, grants, nil)
}

// grant installs the gateway's keys. A new key takes the place of one that is enabled, and of no other, so that whatever
// the root has revoked stays revoked.
func (g *Guard) grant(ctx context.Context, observer *wire.PublicKey) error {
	agent := g.agent.Public()
	return regrant(ctx, g.store, nil, func(grants *wire.Grants) (err error) {
		subjects, roles, audiences := []string{subject}, []string{calls.Role}, []string{grants.Audience}
		if grants.Version == 0 {
			grants.Agents = []wire.AgentGrant{{
				Agent: calls.Role, KeyID: folder.AgentKey, Enabled: true, MaxAutonomy: 3,
				Subjects: subjects, Roles: roles, Audiences: audiences, Operations: []string{operation}, Resources: []string{resource},
			}}
			grants.Observers = []wire.ObserverGrant{{
				Issuer: issuer, KeyID: folder.ObserverKey, Enabled: true,
				Subjects: subjects, Roles: roles, Audiences: audiences, EvidenceTypes: []string{evidenceType},
			}}
		}
		for i := range grants.Agents {
			if a := &grants.Agents[i]; a.KeyID == folder.AgentKey && a.Enabled && a.PublicKey != agent.Hex() {
				a.Algorithm, a.PublicKey, err = agent.Algorithm(), agent.Hex(), errors.Join(err, g.book.checkFresh(agent, "the agent's"))
			}
		}
		for i := range grants.Observers {
			if o := &grants.Observers[i]; o.KeyID == folder.ObserverKey && o.Enabled && o.PublicKey != observer.Hex() {
				o.Algorithm, o.PublicKey, err = observer.Algorithm(), observer.Hex(), errors.Join(err, g.book.checkFresh(observer, "the observer's"))
			}
		}
		if err != nil || g.book.Policy != "" || !g.policy.Supervised() || len(grants.Approvers) > 0 {
			return err
		}
		key, err := ownKey(g.store, folder.ApproverKey)
		if err == nil {
			setApprover(grants, firstApprover, key.Public())
		}
		return err
	})
}

func (b *book) checkFresh(key *wire.PublicKey, whose string) error {
	if b.Retired(key) {
		return fmt.Errorf("%s key has been revoked or replaced, and is not granted again: use a new one (a gateway makes any key that its folder lacks)", whose)
	}
	return nil
}

// setApprover makes a key the only one of an approver.
func setApprover(grants *wire.Grants, name string, key *wire.PublicKey) {
	keyID := folder.ApproverKey
	if name != firstApprover {
		keyID += "-" + name
	}
	grants.Approvers = append(slices.DeleteFunc(grants.Approvers, func(a wire.ApproverGrant) bool { return a.Approver == name }), wire.ApproverGrant{
		Approver: name, KeyID: keyID, Algorithm: key.Algorithm(), PublicKey: key.Hex(), Enabled: true,
		Subjects: []string{subject}, Roles: []string{calls.Role}, Audiences: []string{grants.Audience},
	})
}

// AddApprover lets a key approve and deny under a name, in place of any key that the name had. A nil root stands for
// root.key in the store's folder.
func AddApprover(ctx context.Context, s *consumer.Store, root *wire.PrivateKey, name string, key *wire.PublicKey) error {
	return withBook(ctx, s, func(b *book) error {
		if !b.Supervised() {
			return errors.New("only the store of a supervised gateway has approvers")
		}
		return regrant(ctx, s, root, func(grants *wire.Grants) error {
			setApprover(grants, name, key)
			return b.checkFresh(key, "this")
		})
	})
}

// RevokeApprover disables an approver's keys. That cancels the trust that they gave, and their unused approvals.
func RevokeApprover(ctx context.Context, s *consumer.Store, root *wire.PrivateKey, name string) error {
	return regrant(ctx, s, root, func(grants *wire.Grants) error {
		err := fmt.Errorf("there is no approver %q", name)
		for i := range grants.Approvers {
			if a := &grants.Approvers[i]; a.Approver == name {
				a.Enabled, err = false, nil
			}
		}
		return err
	})
}

// approverOf returns a key with its grant, which must be enabled. A nil key stands for approver.key in the store's folder.
func approverOf(ctx context.Context, s *consumer.Store, key *wire.PrivateKey) (_ *wire.PrivateKey, grant wire.ApproverGrant, err error) {
	if key == nil {
		if key, err = readKey(s, folder.ApproverKey); err != nil {
			return nil, grant, fmt.Errorf("the approver's key is not in the store's folder: %w", err)
		}
	}
	grants, err := s.Grants(ctx)
	if err != nil {
		return nil, grant, err
	}
	at := slices.IndexFunc(grants.Approvers, func(a wire.ApproverGrant) bool { return a.Enabled && a.PublicKey == key.Public().Hex() })
	if at < 0 {
		return nil, grant, errors.New("the root has granted this key to no approver, or has revoked it (see: tacctl approver)")
	}
	return key, grants.Approvers[at], nil
}

// newApproverKey returns the key in the store's folder if the operator has put it there in place of the one that is granted.
func (b *book) newApproverKey(ctx context.Context) (*wire.PublicKey, error) {
	key, _ := readKey(b.store, folder.ApproverKey) // It may be kept elsewhere.
	grants, err := b.store.Grants(ctx)
	if key == nil || err != nil || b.Retired(key.Public()) {
		return nil, err
	}
	granted := slices.ContainsFunc(grants.Approvers, func(a wire.ApproverGrant) bool { return a.PublicKey == key.Public().Hex() })
	if granted || !slices.ContainsFunc(grants.Approvers, func(a wire.ApproverGrant) bool { return a.Approver == firstApprover && a.Enabled }) {
		return nil, nil
	}
	return key.Public(), nil
}
