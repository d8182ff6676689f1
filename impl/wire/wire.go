// Package wire holds TAC's messages, their one valid encoding, and the keys that sign them.
//
// A signed message travels as an envelope, one line of canonical JSON:
//
//	{"request":{"agent":"a",…,"visit":0},"signature":"8f03…"}
//
// The signature covers the kind's prefix, a zero byte and the body. [Sign] makes an envelope and
// [Parse] reads one. spec/protocol.md is the normative text; the types and their codec are generated
// from spec/messages.yaml.
package wire

import (
	"crypto/sha512"
	"encoding/hex"
	"strconv"
)

// MaxPayload is the size limit of a payload, in bytes.
const MaxPayload = 16 << 20

// Kind names a signed message or a log event.
type Kind string

type kindFormat struct {
	prefix string
	limit  int
	empty  func() Body
}

// Prefix is the kind's signing prefix and schema name. It is empty for a log event.
func (k Kind) Prefix() string { return kinds[k].prefix }

// Limit is the size limit of the kind's envelope, in bytes. It is 0 for a log event.
func (k Kind) Limit() int { return kinds[k].limit }

// Body is a pointer to a message or a log event, such as *Request or *Closure.
type Body interface {
	Kind() Kind
	encode([]byte) []byte
	decode(*decoder)
}

// Signable is a Body that travels under a signature.
type Signable interface {
	Body
	schema() *string
	clone() Signable
}

// Digest is a SHA-384 value in lower-case hex.
type Digest string

// Sum returns the digest of data.
func Sum(data []byte) Digest {
	sum := sha512.Sum384(data)
	return Digest(hex.EncodeToString(sum[:]))
}

// Ending is how a dispatch ended.
type Ending string

// The endings. Neither is ever followed by another attempt.
const (
	Done   Ending = "done"
	Failed Ending = "failed"
)

// Verdict is what an approver says of a command.
type Verdict string

// The verdicts. The first that a slot gets is final.
const (
	Approve Verdict = "approve"
	Deny    Verdict = "deny"
)

// Slot is the place of one proposal.
type Slot struct {
	Episode string `json:"episode"`
	Visit   int    `json:"visit"`
	Role    string `json:"role"`
}

// String returns the slot's event id, "<episode>:<visit>:<role>".
func (s Slot) String() string { return s.Episode + ":" + strconv.Itoa(s.Visit) + ":" + s.Role }

// Slot returns the slot that the request is for.
func (v *Request) Slot() Slot { return Slot{v.Episode, v.Visit, v.Role} }

// Slot returns the slot that the receipt is for.
func (v *Receipt) Slot() Slot { return Slot{v.Episode, v.Visit, v.Role} }

// Slot returns the slot that the approval is for.
func (v *Approval) Slot() Slot { return Slot{v.Episode, v.Visit, v.Role} }

// Slot returns the slot that the binding fills.
func (v *Binding) Slot() Slot { return Slot{EpisodeName(v.Series, v.Number), v.Visit, v.Role} }

// EpisodeName is the name of a series' episode. Numbers start at 0.
func EpisodeName(series string, number int64) string {
	return series + "#" + strconv.FormatInt(number, 10)
}
