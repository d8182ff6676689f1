package machine

import (
	"crypto/sha256"
	"crypto/sha512"

	"github.com/tac/tac/impl/wire"
)

// Input is a message with the costly work already done: parsing, hashing and, where the key was
// known, the signature check. It decides nothing; Submit makes every check.
type Input struct {
	message  *wire.Message
	digest   [sha512.Size384]byte // of the envelope
	identity identity

	payload       []byte
	payloadDigest wire.Digest
	archived      bool

	checkedWith *wire.PublicKey
	authentic   bool
}

// identity tells a duplicate from a conflict.
type identity [sha256.Size]byte

// identify hashes a body without the fields that only say which key signed it. Each case does its own
// encoding, because a body of a known type is encoded without allocating.
func identify(body wire.Body) identity {
	switch v := body.(type) {
	case *wire.Request:
		unkeyed := *v
		unkeyed.KeyID, unkeyed.Algorithm, unkeyed.KeyEpoch = "", "", 0
		return sha256.Sum256(wire.Encode(&unkeyed))
	case *wire.Receipt:
		unkeyed := *v
		unkeyed.KeyID, unkeyed.Algorithm, unkeyed.KeyEpoch = "", "", 0
		return sha256.Sum256(wire.Encode(&unkeyed))
	}
	return sha256.Sum256(wire.Encode(body))
}

// Prepare readies a message parsed from envelope. It is safe for concurrent use.
func (m *Machine) Prepare(message *wire.Message, envelope, payload []byte) *Input {
	in := &Input{message: message, digest: sha512.Sum384(envelope), identity: identify(message.Body)}
	p := m.provisioned.Load()
	likely := m.root
	switch body := message.Body.(type) {
	case *wire.Request:
		likely = p.grants.agents[body.KeyID].unpacked()
		in.payload, in.payloadDigest = payload, wire.Sum(payload)
	case *wire.Receipt:
		likely = p.grants.observers[body.KeyID].unpacked()
		in.payload, in.payloadDigest = payload, wire.Sum(payload)
	case *wire.Approval:
		likely = p.grants.approvers[body.KeyID].unpacked()
	case *wire.Series:
		if wire.Sum(payload) == body.PolicyDigest {
			in.payload = payload
		}
	case *wire.Binding:
		likely = p.series[body.Series].unpacked()
	}
	in.signedBy(likely)
	return in
}

// PrepareRecord is Prepare for a log record, in which an admitted request keeps the payload for
// its receipt too.
func (m *Machine) PrepareRecord(message *wire.Message, record wire.Record) *Input {
	in := m.Prepare(message, record.Data, record.Payload)
	in.archived = true
	return in
}

// signedBy checks the signature, unless that was last done with this very key.
func (in *Input) signedBy(key *wire.PublicKey) bool {
	if key == nil {
		return false
	}
	if key != in.checkedWith {
		in.checkedWith, in.authentic = key, in.message.Verify(key)
	}
	return in.authentic
}

// Digest returns the SHA-384 of the envelope.
func (in *Input) Digest() [sha512.Size384]byte { return in.digest }
