package storage

import (
	"cmp"
	"crypto/sha512"

	"github.com/tac/tac/impl/wire"
)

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
	Time                     int64  // as in [wire.Record]
}

// Data appends the entry's envelope or event to dst.
func (e *Entry) Data(dst []byte) []byte { return wire.Frame(dst, e.Kind, e.Body, e.Signature) }

// Record returns the entry as an archive has it.
func (e *Entry) Record() wire.Record {
	return wire.Record{Sequence: e.Sequence, Chain: e.Chain, Data: e.Data(nil), Payload: e.Payload, Time: e.Time}
}

// Head names a record, usually the last of a log. Through its Chain it stands for all before it too.
type Head struct {
	Sequence int64
	Chain    wire.Chain
}

// Format is the version of the archive that this release writes.
const Format = 2

// Identity is what a log is bound to for life.
type Identity struct {
	Audience string
	Root     *wire.PublicKey
	// Format is the one that the genesis record names, with which the log began. Zero stands for [Format].
	Format int64
}

// Genesis returns the first entry of every log with this identity.
func (id Identity) Genesis() Entry {
	genesis := &wire.Genesis{Audience: id.Audience, Format: cmp.Or(id.Format, Format), RootDigest: id.Root.Digest()}
	entry := Entry{Kind: genesis.Kind(), Body: wire.Encode(genesis)}
	entry.Chain = wire.Chain{}.Link(sha512.Sum384(entry.Data(nil)))
	return entry
}
