// Package packed encodes what a machine needs to load an entry: its Sequence, Index, Kind, Note and Body.
// Snapshots and pruned databases hold this encoding, so it never changes.
package packed

import (
	"encoding/binary"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// Append appends the two numbers as varints, and then each of the other fields after a varint of its length.
func Append(b []byte, entries ...storage.Entry) []byte {
	for _, e := range entries {
		b = binary.AppendVarint(binary.AppendVarint(b, e.Sequence), e.Index)
		for _, field := range [][]byte{[]byte(e.Kind), e.Note, e.Body} {
			b = append(binary.AppendVarint(b, int64(len(field))), field...)
		}
	}
	return b
}

// Entries reads back what Append wrote. It may panic on anything else, so the caller checks b first.
func Entries(b []byte) (entries []storage.Entry) {
	number := func() int64 {
		n, size := binary.Varint(b)
		b = b[size:]
		return n
	}
	field := func() []byte {
		size := number()
		field := append([]byte(nil), b[:size]...)
		b = b[size:]
		return field
	}
	for len(b) > 0 {
		entries = append(entries, storage.Entry{
			Sequence: number(), Index: number(), Kind: wire.Kind(field()), Note: field(), Body: field(),
		})
	}
	return entries
}
