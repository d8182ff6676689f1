package wire

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
)

const signatureKey = `,"signature":"`

// Message is a parsed envelope or log event. Its signature is unchecked until [Message.Verify].
type Message struct {
	Body      Body
	Signature []byte // nil for an event

	signed []byte // prefix, zero byte, canonical body
}

// Canonical returns the body's bytes. The caller must not change them.
func (m *Message) Canonical() []byte { return m.signed[len(m.Body.Kind().Prefix())+1:] }

// Verify reports whether key signed this message.
func (m *Message) Verify(key *PublicKey) bool {
	return key.Verify(m.signed, m.Body.Kind().Prefix(), m.Signature)
}

// signedBytes starts the bytes that a signature covers; the body follows.
func signedBytes(kind Kind, room int) []byte {
	prefix := kind.Prefix()
	return append(append(make([]byte, 0, len(prefix)+1+room), prefix...), 0)
}

// Sign returns the envelope of body under key. It fills in what is derived and was left empty:
// schema, event_id, payload_binding, and the algorithm of a request, receipt or approval. A body that
// [Parse] would refuse is refused here, with a *[Rejection].
func Sign(key *PrivateKey, body Signable) ([]byte, error) {
	body = body.clone()
	kind := body.Kind()
	*body.schema() = cmp.Or(*body.schema(), kind.Prefix())
	switch v := body.(type) {
	case *Request:
		v.Algorithm, v.EventID = cmp.Or(v.Algorithm, key.Algorithm()), cmp.Or(v.EventID, v.Slot().String())
	case *Receipt:
		v.Algorithm, v.EventID = cmp.Or(v.Algorithm, key.Algorithm()), cmp.Or(v.EventID, v.Slot().String())
		v.PayloadBinding = cmp.Or(v.PayloadBinding, "sha384")
	case *Approval:
		v.Algorithm = cmp.Or(v.Algorithm, key.Algorithm())
	case *Plan:
		v.PayloadBinding = cmp.Or(v.PayloadBinding, "sha384")
	case *Series:
		v.PayloadBinding = cmp.Or(v.PayloadBinding, "sha384")
	}
	signed := body.encode(signedBytes(kind, 1000))
	canonical := signed[len(kind.Prefix())+1:]
	if _, err := Decode(kind, canonical); err != nil {
		return nil, err
	}
	signature, err := key.Sign(signed, kind.Prefix())
	if err != nil {
		return nil, err
	}
	envelope := Frame(nil, kind, canonical, signature)
	if err := checkSize(kind, envelope); err != nil {
		return nil, err
	}
	return envelope, nil
}

// Frame appends to dst the envelope of a canonical body and its signature or, with no signature,
// the data of a log event.
func Frame(dst []byte, kind Kind, body, signature []byte) []byte {
	if dst == nil {
		dst = make([]byte, 0, len(body)+2*len(signature)+40)
	}
	dst = append(append(appendString(append(dst, '{'), kind), ':'), body...)
	if len(signature) > 0 {
		dst = append(hex.AppendEncode(append(dst, signatureKey...), signature), '"')
	}
	return append(dst, '}')
}

// KindOf returns the kind that an envelope or event claims to be, or "" if it names none.
func KindOf(data []byte) Kind {
	rest, opens := bytes.CutPrefix(data[:min(len(data), 32)], []byte(`{"`))
	name, _, closes := bytes.Cut(rest, []byte(`":`))
	if _, known := kinds[Kind(name)]; !opens || !closes || !known {
		return ""
	}
	return Kind(name)
}

func checkSize(kind Kind, envelope []byte) error {
	if limit := cmp.Or(kind.Limit(), KindPlan.Limit()); len(envelope) > limit {
		return &Rejection{TooLarge, fmt.Sprintf("the envelope has %d bytes, and the limit is %d", len(envelope), limit)}
	}
	return nil
}

// Parse reads an envelope, which must be canonical to the byte. Its error is a *[Rejection].
func Parse(envelope []byte) (*Message, error) {
	kind := KindOf(envelope)
	body, signature, err := unframe(kind, envelope)
	if err != nil {
		return nil, err
	}
	message, err := parseBody(kind, body)
	if err != nil {
		return nil, err
	}
	message.Signature = signature
	return message, nil
}

// Verify reports whether key signed an envelope. It does not read the body, which may yet be malformed.
func Verify(envelope []byte, key *PublicKey) bool {
	kind := KindOf(envelope)
	body, signature, err := unframe(kind, envelope)
	return err == nil && key.Verify(append(signedBytes(kind, len(body)), body...), kind.Prefix(), signature)
}

func unframe(kind Kind, envelope []byte) (body, signature []byte, err error) {
	if err := checkSize(kind, envelope); err != nil {
		return nil, nil, err
	}
	if kind.Prefix() == "" {
		return nil, nil, malformed(`an envelope starts with {"<kind>": and holds no white space`)
	}
	rest, closed := bytes.CutSuffix(envelope[len(kind)+4:], []byte(`"}`))
	body, digits, _ := bytes.Cut(rest, []byte(signatureKey))
	signature, err = hex.AppendDecode(nil, digits)
	if !closed || err != nil || len(signature) == 0 || hasUpperHex(digits) {
		return nil, nil, malformed(`an envelope ends with ,"signature":"<lower-case hex>"}`)
	}
	return body, signature, nil
}

// hasUpperHex makes six vectorized scans, which on a signature cost far less than one byte by byte.
func hasUpperHex(digits []byte) bool {
	return slices.ContainsFunc([]byte("ABCDEF"), func(c byte) bool { return bytes.IndexByte(digits, c) >= 0 })
}

func parseBody(kind Kind, text []byte) (*Message, error) {
	body, err := Decode(kind, text)
	if err != nil {
		return nil, err
	}
	message := &Message{Body: body, signed: body.encode(signedBytes(kind, len(text)+1))}
	if !bytes.Equal(message.Canonical(), text) {
		return nil, malformed("the body is not canonical: keys sorted, no white space, no needless escapes")
	}
	return message, nil
}
