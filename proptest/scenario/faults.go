package scenario

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// fault is a named way to spoil a message: by fields, before it is signed, or in its finished envelope.
type fault struct {
	name   string
	of     []Action
	truth  truth
	set    Fields
	before func(*draft)
	after  func(envelope []byte) []byte
}

// truth is what is wrong with a message's bytes. With none of these, they are canonical and validly signed.
type truth int

const (
	unsigned truth = iota + 1
	malformed
	tooLarge
)

var (
	signed   = []Action{Grants, Plan, Series, Bind, Request, Receipt, Approval}
	slotted  = []Action{Bind, Request, Receipt, Approval}
	keyed    = []Action{Request, Receipt, Approval}
	evidence = []Action{Request, Receipt}
	commands = []Action{Request, Dispatch}

	overLimit = sync.OnceValue(func() []byte { return make([]byte, wire.MaxPayload+1) })
	asDeputy  = Fields{"agent": deputy, "issuer": deputy, "approver": deputy, "key_id": keyID(deputy, 0), "key_epoch": 0}
)

var faults = []fault{
	{name: "forged", of: signed, before: signedBy("stranger")},
	{name: "observer-key", of: []Action{Request}, before: signedBy(keyID(target.Observer, 0))},
	{name: "other-agent", of: []Action{Request}, before: signedBy(keyID(deputy, 0)), set: asDeputy},
	{name: "agent-key", of: []Action{Receipt, Approval}, before: signedBy(keyID(deputy, 0)), set: asDeputy},
	{name: "other-prefix", of: signed, truth: unsigned, before: func(d *draft) { d.prefix = wire.KindCheckpoint.Prefix() }},
	{name: "cut-signature", of: signed, truth: unsigned, after: func(e []byte) []byte { return append(e[:len(e)-4], `"}`...) }},
	{name: "flipped-signature", of: signed, truth: unsigned, after: flipDigit},
	{name: "altered", of: evidence, truth: unsigned, after: alterDomain},

	{name: "white-space", of: signed, truth: malformed, after: pad(1)},
	{name: "key-twice", of: slotted, truth: malformed, after: replace(`"role":`, `"role":"z","role":`)},
	{name: "unknown-field", of: signed, truth: malformed, after: replace(`"schema":`, `"scale":1,"schema":`)},
	{name: "float", of: evidence, truth: malformed, after: replace(`,"key_id"`, `.0,"key_id"`)},
	{name: "cut-envelope", of: signed, truth: malformed, after: func(e []byte) []byte { return e[:300] }},
	{name: "trailing-bytes", of: signed, truth: malformed, after: func(e []byte) []byte { return append(e, "{}"...) }},
	{name: "long-envelope", of: append(slotted, Series), truth: tooLarge, after: pad(wire.KindReceipt.Limit())},
	{name: "long-payload", of: evidence, truth: tooLarge, before: func(d *draft) { d.payload = overLimit() }},

	{name: "other-payload", of: append(evidence, Dispatch), before: otherPayload},
	{name: "other-proposal", of: slotted, before: otherPayload, set: Fields{"payload_digest": digestOf + other}},
	{name: "other-audience", of: signed, set: Fields{"audience": "another consumer"}},
	{name: "other-event-id", of: evidence, set: Fields{"event_id": other}},
	{name: "other-schema", of: evidence, set: Fields{"schema": other}},
	{name: "unknown-key", of: slotted, set: Fields{"key_id": other, "series": other}},
	{name: "other-name", of: keyed, set: Fields{"agent": other, "issuer": other, "approver": other}},
	{name: "other-epoch", of: keyed, set: Fields{"key_epoch": 63}},
	{name: "other-subject", of: keyed, set: Fields{"subject": other}},
	{name: "other-domain", of: append(evidence, Plan), set: Fields{"domain": other}},
	{name: "other-policy", of: evidence, set: Fields{"policy_digest": digestOf + other}},
	{name: "other-operation", of: commands, set: Fields{"operation": other}},
	{name: "other-resource", of: commands, set: Fields{"resource": "vault"}},
	{name: "other-role", of: []Action{Request}, set: Fields{"role": "vault"}},
	{name: "other-verifier", of: []Action{Receipt}, set: Fields{"verifier_version": other}},
	{name: "other-class", of: []Action{Receipt}, set: Fields{"decision_class": other}},
	{name: "other-evidence", of: []Action{Receipt}, set: Fields{"evidence_type": "hearsay"}},
	{name: "other-algorithm", of: keyed, before: func(d *draft) {
		all := wire.Algorithms()
		d.set["algorithm"] = string(all[(slices.Index(all, d.Algorithm)+1)%len(all)])
	}},
	{name: "other-autonomy", of: evidence, before: func(d *draft) {
		level := (d.Autonomy[d.step.Visit] + 3) % 4
		d.set["requested_autonomy"], d.set["observation.requested_autonomy"] = level, level
	}},

	{name: "same-version", of: []Action{Grants, Series}, before: sameVersion},
	{name: "same-version-longer", of: []Action{Grants}, before: func(d *draft) { sameVersion(d); grantObserver(d, "stranger") }},
	{name: "same-version-shorter", of: []Action{Grants}, before: func(d *draft) { sameVersion(d); dropLast(d, "observers") }},
	{name: "one-visit-more", of: []Action{Plan}, before: func(d *draft) {
		visits := d.body["visits"].([]any)
		d.body["visits"] = append(visits, visits[0])
	}},
	{name: "one-visit-less", of: []Action{Plan}, before: func(d *draft) {
		dropLast(d, "visits")
		d.truth.Malformed = len(d.Autonomy) == 1
	}},
	{name: "first-version", of: []Action{Grants, Series}, set: Fields{"version": 1}},
	{name: "other-controller", of: []Action{Plan, Series}, set: Fields{"controller.prior_weight": "999"}},
	{name: "with-policy", of: []Action{Series}, before: func(d *draft) { d.payload = []byte("policy") }},
	{name: "with-other-policy", of: []Action{Series}, before: func(d *draft) { d.payload = []byte(other) }},
	{name: "root-as-observer", of: []Action{Grants}, before: func(d *draft) { grantObserver(d, "root") }},
	{name: "agent-turns-observer", of: []Action{Grants}, before: func(d *draft) {
		grantObserver(d, keyID(deputy, 0))
		d.body["agents"] = d.body["agents"].([]any)[1:]
	}},

	// These are carried out by the step itself.
	{name: "lost-answer", of: []Action{Dispatch}},
	{name: "lost-command", of: []Action{Dispatch}},
	{name: "sink-fails", of: []Action{Dispatch}},
	{name: "no-archive", of: []Action{Dispatch}},
	{name: "altered-archive", of: []Action{Dispatch}},
}

func signedBy(name string) func(*draft) { return func(d *draft) { d.signer = name } }

func sameVersion(d *draft) { d.set["version"] = int(d.body["version"].(float64)) - 1 }

func dropLast(d *draft, list string) {
	members := d.body[list].([]any)
	d.body[list] = members[:max(len(members)-1, 0)]
}

func otherPayload(d *draft) {
	if d.payload != nil {
		d.payload = []byte(other)
	}
}

func flipDigit(envelope []byte) []byte {
	digit := &envelope[len(envelope)-20]
	*digit = map[bool]byte{true: '1', false: '0'}[*digit == '0']
	return envelope
}

func replace(old, with string) func([]byte) []byte {
	return func(envelope []byte) []byte { return bytes.Replace(envelope, []byte(old), []byte(with), 1) }
}

// alterDomain changes the domain's first character. It keeps the length, so an empty or overlong domain stays malformed, and no other becomes so.
func alterDomain(envelope []byte) []byte {
	if _, domain, _ := bytes.Cut(envelope, []byte(`"domain":"`)); bytes.HasPrefix(domain, []byte("~")) {
		domain[0] = '!'
	} else if len(domain) > 0 && domain[0] != '"' {
		domain[0] = '~'
	}
	return envelope
}

// pad puts spaces before the body's first key. The signature still covers the canonical body.
func pad(spaces int) func([]byte) []byte { return replace(`":{`, `":{`+strings.Repeat(" ", spaces)) }

// grantObserver adds an observer with the key of that name.
func grantObserver(d *draft, key string) {
	grant := d.draft(Step{Do: Grants}, provisioned{}).body["observers"].([]any)[0].(object)
	grant["key_id"], grant["public_key"] = "newcomer", keyOf+key
	d.body["observers"] = append(d.body["observers"].([]any), grant)
}

func faultNamed(name string) fault {
	if at := slices.IndexFunc(faults, func(f fault) bool { return f.name == name }); at >= 0 {
		return faults[at]
	}
	return fault{}
}

// faultsOf lists the faults that a step with this action can have.
func faultsOf(action Action) (names []string) {
	if action == Audit {
		return archiveFaults
	}
	for _, f := range faults {
		if slices.Contains(f.of, action) {
			names = append(names, f.name)
		}
	}
	return names
}
