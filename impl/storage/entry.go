// Package storage defines what a store needs of the places that keep its log and its archive.
package storage

import "github.com/tac/tac/impl/wire"

// Entry is a log record in the form in which it is stored.
type Entry struct {
	Sequence int64
	Chain    wire.Chain
	Kind     wire.Kind

	// Episode is the episode that the entry belongs to, and Stream is the Sequence of that episode's
	// first entry. The genesis record, grants and standing plans have no Episode, and Stream 0.
	Episode string
	Stream  int64
	// Index tells apart the entries of one Kind in one Stream. It is the number of a slot or of a
	// visit, or the Sequence in Stream 0.
	Index int64

	Body, Signature, Payload []byte
	Note                     []byte // what the store derived for this entry, and needs to load it again
}

// Data appends the entry's envelope or event to dst.
func (e *Entry) Data(dst []byte) []byte { return wire.Frame(dst, e.Kind, e.Body, e.Signature) }

// Head names a record, usually the last of a log. Through its Chain it stands for all before it too.
type Head struct {
	Sequence int64
	Chain    wire.Chain
}
