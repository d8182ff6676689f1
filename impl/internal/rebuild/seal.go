package rebuild

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/archivefile"
)

// pieceBytes is how much of a snapshot one line carries.
const pieceBytes = 64 << 10

// Seal signs the state that the records so far give. It returns the line that closes a segment or an export,
// and the lines that open the file which goes on from here and carry the snapshot.
func (r *Rebuilder) Seal(key *wire.PrivateKey) (closing, opening []byte, err error) {
	snapshot := r.summary.snapshot(r.machine.Provisioning())
	line := wire.Record{Sequence: r.head.Sequence, Chain: r.head.Chain}
	line.Data, err = wire.Sign(key, &wire.Seal{
		Sequence: r.head.Sequence, Head: r.head.Chain.Digest(), Snapshot: wire.Sum(snapshot), Size: int64(len(snapshot)),
	})
	closing = archivefile.AppendLine(nil, line)
	for line.Payload = range slices.Chunk(snapshot, pieceBytes) {
		opening = archivefile.AppendLine(opening, line)
	}
	return closing, opening, err
}

// Sealed returns the last record whose seal has passed, or 0.
func (r *Rebuilder) Sealed() int64 { return r.sealed }

// Opening returns the size of the snapshot that the rebuilder has gone on from, in base64, or 0.
func (r *Rebuilder) Opening() int64 { return r.opening }

// takeSeal compares a seal with the records before it or, if there were none, goes on from its snapshot.
func (r *Rebuilder) takeSeal(l *line, seal *wire.Seal) error {
	at := storage.Head{Sequence: l.record.Sequence, Chain: l.record.Chain}
	switch {
	case seal.Sequence != at.Sequence || seal.Head != at.Chain.Digest():
		return r.fault(Altered, "the line of a seal does not name the record that it seals")
	case r.Consumer != nil && !l.message.Verify(r.Consumer):
		return r.fault(Forged, "the seal before it is not signed by this consumer's key")
	}
	r.pieces = append(r.pieces, l.record.Payload...)
	if len(l.record.Payload) > 0 && int64(len(r.pieces)) < seal.Size {
		return nil
	}
	snapshot := r.pieces
	if r.pieces = nil; snapshot != nil && wire.Sum(snapshot) != seal.Snapshot {
		return r.fault(Altered, "the snapshot before it is not the one that its seal signs")
	}
	switch {
	case r.machine == nil && r.Past != nil && snapshot != nil:
		return r.resume(at, snapshot)
	case at != r.head:
		return r.fault(Misplaced, fmt.Sprintf("a seal of record %d stands in its place, without the segments that lead to it", at.Sequence))
	case wire.Sum(r.summary.snapshot(r.machine.Provisioning())) != seal.Snapshot:
		return r.fault(Forged, "the seal before it signs another state, or other times, than the records give")
	}
	r.sealed = at.Sequence
	return nil
}

func (r *Rebuilder) resume(at storage.Head, snapshot []byte) error {
	provisioning := r.summary.resume(snapshot)
	r.head, r.resumedAt, r.resumed = at, at.Sequence, r.summary.table
	r.opening = int64(base64.StdEncoding.EncodedLen(len(snapshot)))
	r.machine = machine.New(r.identity, r.history, r.cachedSlots)
	return r.machine.Resume(at, provisioning)
}

// errHistory marks a failure to load an episode, which is no fault of the record at hand.
var errHistory = errors.New("an episode could not be loaded")

// history is a [machine.History]. A rebuilder's episodes are never stale, so after is always 0.
func (r *Rebuilder) history(episode string, _ int64) ([]storage.Entry, error) {
	sealed, sealedErr := r.sealedHistory(episode)
	later, laterErr := r.spill.history(episode)
	if err := errors.Join(sealedErr, laterErr); err != nil {
		return nil, fmt.Errorf("%w: %w", errHistory, err)
	}
	return append(sealed, later...), nil
}

// sealedHistory returns an episode's entries from before the snapshot that the rebuilder resumed. They come
// from the store, and count only if they have the fingerprint that the snapshot gives.
func (r *Rebuilder) sealedHistory(episode string) ([]storage.Entry, error) {
	var found short
	want := r.resumed.fingerprint(shorten([]byte(episode)))
	if want == found {
		return nil, nil
	}
	entries, err := r.Past(episode)
	entries = slices.DeleteFunc(entries, func(e storage.Entry) bool { return e.Sequence > r.resumedAt })
	for _, e := range entries {
		found = extend(found, e)
	}
	if err == nil && found != want {
		err = fmt.Errorf("the store is %w: its records of %q are not those that were sealed", storage.ErrDamaged, episode)
	}
	return entries, err
}
