package calls

import (
	"slices"

	"github.com/tac/tac/impl/wire"
)

// keys follows the grants. A key is named by the digest of its hex.
type keys struct {
	// Granted holds the keys that may sign for the series now, and Retired all others that a snapshot has listed.
	Granted map[wire.Digest]grant
	Retired map[wire.Digest]bool
}

type grant struct {
	Signs wire.Kind
	KeyID string // only an approver's is kept
}

func keyName(hex string) wire.Digest { return wire.Sum([]byte(hex)) }

// Retired reports whether the root has disabled, dropped or replaced a key.
func (x *Index) Retired(key *wire.PublicKey) bool { return x.Keys.Retired[keyName(key.Hex())] }

func (k keys) approver(keyID string) wire.Digest {
	for name, g := range k.Granted {
		if g == (grant{wire.KindApproval, keyID}) {
			return name
		}
	}
	return ""
}

func (x *Index) grant(snapshot *wire.Grants) {
	before := x.Keys.Granted
	x.Keys.Granted = map[wire.Digest]grant{}
	note := func(hex string, g grant, enabled bool, roles []string) {
		if name := keyName(hex); enabled && slices.Contains(roles, Role) {
			x.Keys.Granted[name] = g
			delete(x.Keys.Retired, name)
		} else {
			x.Keys.Retired[name] = true
		}
	}
	for _, a := range snapshot.Agents {
		note(a.PublicKey, grant{Signs: wire.KindRequest}, a.Enabled, a.Roles)
	}
	for _, o := range snapshot.Observers {
		note(o.PublicKey, grant{Signs: wire.KindReceipt}, o.Enabled, o.Roles)
	}
	for _, a := range snapshot.Approvers {
		note(a.PublicKey, grant{wire.KindApproval, a.KeyID}, a.Enabled, a.Roles)
	}
	for name, g := range before {
		if _, kept := x.Keys.Granted[name]; !kept {
			x.retire(name, g.Signs)
		}
	}
}

// retire takes back what rests on a key (C9). By D5, no call that an agent's or an observer's former key has signed can run.
func (x *Index) retire(key wire.Digest, signs wire.Kind) {
	x.Keys.Retired[key] = true
	for _, c := range x.Calls {
		if signs != wire.KindApproval || c.Approver == key {
			c.replace()
		}
	}
	for at, standing := range x.Trust {
		if delete(standing.By, key); signs == wire.KindRequest || len(standing.By) == 0 {
			delete(x.Trust, at)
		}
	}
}
