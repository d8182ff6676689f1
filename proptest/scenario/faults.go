package scenario

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// fault is one way to spoil a message. Unless it says otherwise, the spoiled message is validly signed.
type fault struct {
	name  string
	of    []Action
	apply func(*draft)
}

var (
	signed   = []Action{Grants, Plan, Series, Bind, Request, Receipt}
	evidence = []Action{Request, Receipt}

	otherBytes = []byte("other bytes")
	overLimit  = sync.OnceValue(func() []byte { return make([]byte, wire.MaxPayload+1) })
)

var faults = []fault{
	{"forged", signed, func(d *draft) { d.signer = "stranger" }},
	{"cut-signature", signed, func(d *draft) {
		d.unsigned, d.mangle = true, func(e []byte) []byte { return append(e[:len(e)-4], `"}`...) }
	}},
	{"flipped-signature", evidence, func(d *draft) {
		d.unsigned, d.mangle = true, func(e []byte) []byte {
			digit := &e[len(e)-20]
			*digit = map[bool]byte{true: '1', false: '0'}[*digit == '0']
			return e
		}
	}},
	{"altered", evidence, func(d *draft) {
		d.unsigned, d.mangle = true, replace(`"domain":"`, `"domain":"altered `)
	}},
	{"other-prefix", signed, func(d *draft) { d.unsigned, d.prefix = true, wire.KindCheckpoint.Prefix() }},
	{"white-space", signed, malformed(pad(1))},
	{"other-audience", signed, func(d *draft) { *d.audience = "another consumer" }},

	{"key-twice", evidence, malformed(replace(`"role":`, `"role":"z","role":`))},
	{"unknown-field", evidence, malformed(replace(`"role":`, `"rank":1,"role":`))},
	{"float", evidence, malformed(replace(`,"key_id"`, `.0,"key_id"`))},
	{"cut-envelope", evidence, malformed(func(e []byte) []byte { return e[:300] })},
	{"trailing-bytes", evidence, malformed(func(e []byte) []byte { return append(e, "{}"...) })},
	{"other-event-id", evidence, malformed(replace(`"event_id":"`, `"event_id":"other `))},
	{"other-schema", evidence, malformed(replace(`-v1"`, `-v2"`))},

	{"long-envelope", evidence, func(d *draft) { d.truth.TooLarge, d.mangle = true, pad(wire.KindReceipt.Limit()) }},
	{"long-payload", evidence, func(d *draft) { d.truth.TooLarge, d.payload = true, overLimit() }},
	{"unknown-key", []Action{Bind, Request, Receipt}, func(d *draft) { *d.keyID = "unknown" }},
	{"other-name", evidence, func(d *draft) { *d.holder = "someone else" }},
	{"other-epoch", evidence, func(d *draft) { *d.epoch = 63 }},
	{"other-algorithm", evidence, func(d *draft) {
		all := wire.Algorithms()
		*d.algorithm = all[(slices.Index(all, *d.algorithm)+1)%len(all)]
	}},
	{"other-subject", evidence, func(d *draft) { *d.subject = guests }},
	{"other-domain", []Action{Plan, Request, Receipt}, func(d *draft) { *d.domain = "another domain" }},
	{"other-policy", evidence, func(d *draft) { *d.policy = wire.Sum(otherBytes) }},
	{"other-autonomy", evidence, func(d *draft) { *d.autonomy = (*d.autonomy + 3) % 4 }},
	{"other-payload", evidence, func(d *draft) { d.payload = otherBytes }},
	{"other-proposal", []Action{Bind, Request, Receipt}, func(d *draft) {
		if *d.digest = wire.Sum(otherBytes); d.payload != nil {
			d.payload = otherBytes
		}
	}},

	{"other-agent", []Action{Request}, func(d *draft) {
		d.signer = keyID(deputy, 0)
		*d.holder, *d.keyID, *d.epoch = deputy, d.signer, 0
	}},
	{"other-operation", []Action{Request}, func(d *draft) { d.body.(*wire.Request).Operation = "assign" }},
	{"other-resource", []Action{Request}, func(d *draft) { d.body.(*wire.Request).Resource = "vault" }},
	{"other-role", []Action{Request}, func(d *draft) {
		r := d.body.(*wire.Request)
		r.Role = "vault"
		r.EventID = r.Slot().String()
	}},
	{"observer-key", []Action{Request}, func(d *draft) { d.signer = keyID(target.Observer, 0) }},
	{"other-verifier", []Action{Receipt}, func(d *draft) { d.body.(*wire.Receipt).VerifierVersion = "2" }},
	{"other-class", []Action{Receipt}, func(d *draft) { d.body.(*wire.Receipt).DecisionClass = "another class" }},
	{"other-evidence", []Action{Receipt}, func(d *draft) { d.body.(*wire.Receipt).EvidenceType = "hearsay" }},
	{"agent-key", []Action{Receipt}, func(d *draft) {
		d.signer = keyID(deputy, 0)
		*d.holder, *d.keyID, *d.epoch = deputy, d.signer, 0
	}},

	{"same-version", []Action{Grants, Series}, func(d *draft) { *d.version-- }},
	{"first-version", []Action{Grants, Series}, func(d *draft) { *d.version = 1 }},
	{"other-controller", []Action{Plan, Series}, func(d *draft) { d.controller.PriorWeight = "999" }},
	{"agent-turns-observer", []Action{Grants}, func(d *draft) {
		grants := d.body.(*wire.Grants)
		grantObserver(grants, grants.Agents[0].PublicKey)
		grants.Agents = grants.Agents[1:]
	}},
	{"root-as-observer", []Action{Grants}, func(d *draft) { grantObserver(d.body.(*wire.Grants), d.key("root").Public().Hex()) }},
}

func malformed(mangle func([]byte) []byte) func(*draft) {
	return func(d *draft) { d.truth.Malformed, d.mangle = true, mangle }
}

func replace(old, with string) func([]byte) []byte {
	return func(envelope []byte) []byte { return bytes.Replace(envelope, []byte(old), []byte(with), 1) }
}

// pad puts spaces before the body's first key. The signature still covers the canonical body.
func pad(spaces int) func([]byte) []byte {
	return replace(`":{`, `":{`+strings.Repeat(" ", spaces))
}

func grantObserver(grants *wire.Grants, key string) {
	like := grants.Agents[0]
	grants.Observers = append(grants.Observers, wire.ObserverGrant{
		Issuer: "newcomer", KeyID: "newcomer", Algorithm: like.Algorithm, PublicKey: key, Enabled: true,
		Subjects: like.Subjects, Roles: like.Roles, Audiences: like.Audiences, EvidenceTypes: []string{"any"},
	})
}

// faultsOf lists the faults that a step with this action can have.
func faultsOf(action Action) []string {
	switch action {
	case Dispatch:
		return dispatchFaults
	case Audit:
		return archiveFaults
	}
	var names []string
	for _, f := range faults {
		if slices.Contains(f.of, action) {
			names = append(names, f.name)
		}
	}
	return names
}
