package scenario

import (
	"encoding/json"
	"slices"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/oracle"
	"github.com/tac/tac/target"
)

// draft is a message before it is signed. The pointers lead to those fields of body that a fault may
// change, and are nil where its kind has no such field.
type draft struct {
	Scenario
	body    wire.Signable
	signer  string // the name of a key
	prefix  string
	payload []byte
	// mangle, if set, changes the finished envelope.
	mangle func([]byte) []byte
	// truth is what the oracle is told of the bytes.
	truth    oracle.Envelope
	unsigned bool // the signature is not one of these bytes under the right prefix

	audience, holder, keyID, subject, domain *string
	algorithm                                *wire.Algorithm
	epoch, autonomy                          *int
	policy, digest                           *wire.Digest
	version                                  *int64
	controller                               *wire.Controller
}

// provisioned is what the root has had installed so far.
type provisioned struct {
	grantsVersion, seriesVersion int64
	changed                      standings
}

// draft returns a step's honest message, and what is provisioned once the store has taken it.
func (s Scenario) draft(step Step, p provisioned) (*draft, provisioned) {
	d := &draft{Scenario: s, signer: "root"}
	at := s.position(step)
	switch step.Do {
	case Grants:
		p.grantsVersion, p.changed = p.grantsVersion+1, p.changed.after(step)
		b := s.grants(p.grantsVersion, p.changed)
		b.Schema = b.Kind().Prefix()
		d.body, d.audience, d.version = b, &b.Audience, &b.Version
	case Plan:
		b := s.plan(step.Episode)
		b.Schema, b.PayloadBinding = b.Kind().Prefix(), "sha384"
		d.body, d.audience, d.domain, d.controller = b, &b.Audience, &b.Domain, &b.Controller
	case Series:
		p.seriesVersion++
		b := s.series(p.seriesVersion, step.Key)
		b.Schema, b.PayloadBinding = b.Kind().Prefix(), "sha384"
		d.body, d.audience, d.version, d.controller = b, &b.Audience, &b.Version, &b.Controller
	case Bind:
		b := s.fixture().Binding(seriesName, int64(step.Episode), at)
		b.Schema, d.signer = b.Kind().Prefix(), keyID("ingress", step.Key)
		d.body, d.audience, d.keyID, d.digest = b, &b.Audience, &b.Series, &b.PayloadDigest
	case Request:
		b := s.fixture().Request(at)
		d.signer, d.payload = keyID(step.Role, step.Key), at.Payload
		b.Schema, b.EventID, b.Algorithm, b.KeyID, b.KeyEpoch = b.Kind().Prefix(), at.String(), s.Algorithm, d.signer, step.Key
		d.body, d.audience, d.holder, d.keyID, d.subject, d.domain = b, &b.Audience, &b.Agent, &b.KeyID, &b.Subject, &b.Domain
		d.algorithm, d.epoch, d.autonomy, d.policy, d.digest = &b.Algorithm, &b.KeyEpoch, &b.RequestedAutonomy, &b.PolicyDigest, &b.PayloadDigest
	default:
		b := s.fixture().Receipt(at)
		d.signer, d.payload, b.PayloadBinding = keyID(target.Observer, step.Key), at.Payload, "sha384"
		b.Schema, b.EventID, b.Algorithm, b.KeyID, b.KeyEpoch = b.Kind().Prefix(), at.String(), s.Algorithm, d.signer, step.Key
		d.body, d.audience, d.holder, d.keyID, d.subject, d.domain = b, &b.Audience, &b.Issuer, &b.KeyID, &b.Subject, &b.Domain
		d.algorithm, d.epoch, d.autonomy, d.policy, d.digest = &b.Algorithm, &b.KeyEpoch, &b.Observation.RequestedAutonomy, &b.PolicyDigest, &b.PayloadDigest
	}
	d.prefix = d.body.Kind().Prefix()
	return d, p
}

// message is a step's bytes, and the oracle's way of answering them.
type message struct {
	envelope, payload []byte
	predict           func(*oracle.Consumer) oracle.Answer
}

// message signs a step's message, with its fault. It does without wire.Sign, which refuses what is wrong.
func (s Scenario) message(step Step, before provisioned) (message, provisioned, error) {
	d, after := s.draft(step, before)
	if at := slices.IndexFunc(faults, func(f fault) bool { return f.name == step.Fault }); at >= 0 {
		faults[at].apply(d)
	}
	body, key := wire.Encode(d.body), s.key(d.signer)
	signature, err := key.Sign(slices.Concat([]byte(d.prefix), []byte{0}, body), d.prefix)
	if err != nil {
		return message{}, before, err
	}
	m := message{envelope: wire.Frame(nil, d.body.Kind(), body, signature), payload: d.payload}
	if d.mangle != nil {
		m.envelope = d.mangle(m.envelope)
	}
	if !d.unsigned {
		d.truth.SignedBy = key.Public().Hex()
	}
	if !d.truth.TooLarge {
		d.truth.PayloadDigest = string(wire.Sum(d.payload))
	}
	switch step.Do {
	case Grants:
		m.predict, err = predictor((*oracle.Consumer).SubmitGrants, body, d.truth)
	case Plan:
		m.predict, err = predictor((*oracle.Consumer).SubmitPlan, body, d.truth)
	case Series:
		m.predict, err = predictor((*oracle.Consumer).SubmitSeries, body, d.truth)
	case Bind:
		m.predict, err = predictor((*oracle.Consumer).SubmitBinding, body, d.truth)
	case Request:
		m.predict, err = predictor((*oracle.Consumer).SubmitRequest, body, d.truth)
	default:
		m.predict, err = predictor((*oracle.Consumer).SubmitReceipt, body, d.truth)
	}
	return m, after, err
}

type oracleBody interface {
	oracle.Grants | oracle.Plan | oracle.Series | oracle.Binding | oracle.Request | oracle.Receipt
}

// predictor reads the body with encoding/json, so that the oracle does not depend on the codec under test.
func predictor[B oracleBody](submit func(*oracle.Consumer, B, oracle.Envelope) oracle.Answer, text []byte, truth oracle.Envelope,
) (func(*oracle.Consumer) oracle.Answer, error) {
	var body B
	err := json.Unmarshal(text, &body)
	return func(c *oracle.Consumer) oracle.Answer { return submit(c, body, truth) }, err
}
