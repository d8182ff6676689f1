package machine

import (
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/tac/tac/impl/wire"
)

// key is a public key from a provisioning message, unpacked when first used.
type key struct {
	digest wire.Digest
	unpack func() *wire.PublicKey
}

// newKey takes a key whose form and length wire has checked.
func newKey(algorithm wire.Algorithm, text string) key {
	raw, _ := hex.DecodeString(text)
	return key{wire.Sum(raw), sync.OnceValue(func() *wire.PublicKey {
		public, _ := wire.NewPublicKey(algorithm, raw) // nil verifies nothing
		return public
	})}
}

// unpacked returns nil for the zero key.
func (k key) unpacked() *wire.PublicKey {
	if k.unpack == nil {
		return nil
	}
	return k.unpack()
}

type agentGrant struct {
	wire.AgentGrant
	key
}

type observerGrant struct {
	wire.ObserverGrant
	key
}

// The kinds of key, as a grants entry's Note marks them.
const (
	agentKey    = 'a'
	observerKey = 'o'
	approverKey = 'p'
)

// grantedKey is how a snapshot lists a key.
type grantedKey struct {
	id   string
	kind byte
}

// snapshot is the grants in force. It is immutable.
type snapshot struct {
	body      *wire.Grants // nil before the first
	identity  identity
	agents    map[string]agentGrant // by key id
	observers map[string]observerGrant
	approvers map[string]approverGrant
	keys      map[string]key // by their text, whose length fixes the algorithm
	keyIDs    map[wire.Digest]string
	keysOf    map[string][]string // each agent's key ids
}

// newSnapshot indexes body, and keeps the keys that previous has already unpacked.
func newSnapshot(body *wire.Grants, previous snapshot) snapshot {
	s := snapshot{
		body: body, identity: identify(body), agents: map[string]agentGrant{}, observers: map[string]observerGrant{},
		approvers: map[string]approverGrant{}, keys: map[string]key{}, keyIDs: map[wire.Digest]string{}, keysOf: map[string][]string{},
	}
	list := func(id string, algorithm wire.Algorithm, text string) key {
		key := previous.key(algorithm, text)
		s.keys[text], s.keyIDs[key.digest] = key, id
		return key
	}
	for _, grant := range body.Agents {
		s.agents[grant.KeyID] = agentGrant{grant, list(grant.KeyID, grant.Algorithm, grant.PublicKey)}
		s.keysOf[grant.Agent] = append(s.keysOf[grant.Agent], grant.KeyID)
	}
	for _, grant := range body.Observers {
		s.observers[grant.KeyID] = observerGrant{grant, list(grant.KeyID, grant.Algorithm, grant.PublicKey)}
	}
	for _, grant := range body.Approvers {
		s.approvers[grant.KeyID] = approverGrant{grant, list(grant.KeyID, grant.Algorithm, grant.PublicKey)}
	}
	return s
}

// key returns the snapshot's own key if it has this one, which may be unpacked already.
func (s snapshot) key(algorithm wire.Algorithm, text string) key {
	if held, has := s.keys[text]; has {
		return held
	}
	return newKey(algorithm, text)
}

// scope is where a message speaks.
type scope struct{ subject, role, audience string }

// outside returns the first part of the scope that a grant's lists do not cover, or "".
func (in scope) outside(subjects, roles, audiences []string) string {
	switch {
	case !slices.Contains(subjects, in.subject):
		return "subject"
	case !slices.Contains(roles, in.role):
		return "role"
	case !slices.Contains(audiences, in.audience):
		return "audience"
	}
	return ""
}

// lacks returns the first thing that the grant does not cover, or "".
func (g agentGrant) lacks(in scope, c command) string {
	switch field := in.outside(g.Subjects, g.Roles, g.Audiences); {
	case field != "":
		return field
	case !slices.Contains(g.Operations, c.operation):
		return "operation"
	case !slices.Contains(g.Resources, c.resource):
		return "resource"
	case c.autonomy > g.MaxAutonomy:
		return "requested_autonomy"
	}
	return ""
}

// lacks returns the first thing that the grant does not cover, or "".
func (g observerGrant) lacks(in scope, evidenceType string) string {
	switch field := in.outside(g.Subjects, g.Roles, g.Audiences); {
	case field != "":
		return field
	case !slices.Contains(g.EvidenceTypes, evidenceType):
		return "evidence_type"
	}
	return ""
}

// allows reports whether the grant is enabled and lets its agent request c.
func (g agentGrant) allows(in scope, c command) bool {
	return g.Enabled && g.Agent == c.agent && g.lacks(in, c) == ""
}

// agentAllowed reports whether any key of c's agent may request it.
func (s snapshot) agentAllowed(in scope, c command) bool {
	return slices.ContainsFunc(s.keysOf[c.agent], func(id string) bool { return s.agents[id].allows(in, c) })
}

func (m *Machine) installGrants(in *Input, body *wire.Grants) wire.Answer {
	p := m.provisioned.Load()
	offered := map[wire.Digest]grantedKey{}
	for _, grant := range body.Agents {
		offered[p.grants.key(grant.Algorithm, grant.PublicKey).digest] = grantedKey{grant.KeyID, agentKey}
	}
	for _, grant := range body.Observers {
		offered[p.grants.key(grant.Algorithm, grant.PublicKey).digest] = grantedKey{grant.KeyID, observerKey}
	}
	for _, grant := range body.Approvers {
		offered[p.grants.key(grant.Algorithm, grant.PublicKey).digest] = grantedKey{grant.KeyID, approverKey}
	}
	var note []byte // each key not seen before: its kind, then its digest
	for _, digest := range slices.Sorted(maps.Keys(offered)) {
		id, kind := offered[digest].id, offered[digest].kind
		earlier, seen := p.kinds[digest]
		switch {
		case digest == m.root.Digest():
			return reject(wire.Malformed, fmt.Sprintf("the key %q is the root's", id))
		case seen && earlier != kind:
			return reject(wire.Malformed, fmt.Sprintf("the key %q was once installed as another kind (agent, observer or approver)", id))
		case !seen:
			note = append(append(note, kind), digest...)
		}
	}
	if answer := m.checkRoot(in, body.Audience); answered(answer) {
		return answer
	}
	if current := p.grants.body; current != nil {
		if answer := checkVersion(body.Version, current.Version, in.identity == p.grants.identity); answered(answer) {
			return answer
		}
	}
	m.recordProvisioning(in, note)
	return outcome(wire.Installed)
}

// Grants returns the canonical body of the snapshot in force, or nil before the first.
func (m *Machine) Grants() []byte {
	if body := m.provisioned.Load().grants.body; body != nil {
		return wire.Encode(body)
	}
	return nil
}
