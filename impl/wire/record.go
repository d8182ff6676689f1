package wire

import (
	"bytes"
	"crypto/sha512"
	"encoding/hex"
)

// Chain is a log's hash chain value. The zero value precedes record 0.
type Chain [sha512.Size384]byte

// Link returns the chain value of the record that follows c, given the SHA-384 of its data.
func (c Chain) Link(data [sha512.Size384]byte) Chain {
	var both [2 * sha512.Size384]byte
	copy(both[copy(both[:], c[:]):], data[:])
	return sha512.Sum384(both[:])
}

// Digest returns c in hex.
func (c Chain) Digest() Digest { return Digest(hex.EncodeToString(c[:])) }

// Record is one entry of a store's log, and one line of its archive.
type Record struct {
	Sequence int64
	Chain    Chain
	Data     []byte // an envelope, or an event as {"<kind>":<body>}
	Payload  []byte // kept with a slot's first request or receipt
	// Time is when the consumer says that it committed the record, in Unix milliseconds, or 0 if it does not
	// say. No decision depends on it, and the chain does not cover it.
	Time int64
}

// Parse reads the record's data, which must be canonical to the byte.
func (r Record) Parse() (*Message, error) {
	kind := KindOf(r.Data)
	if kind == "" || kind.Prefix() != "" {
		return Parse(r.Data)
	}
	// Data that does not end with a brace leaves a body that does not either, which is refused.
	return parseBody(kind, bytes.TrimSuffix(r.Data[len(kind)+4:], []byte("}")))
}
