package archive

import (
	"bufio"
	"bytes"
	"crypto/sha512"
	"errors"
	"io"
	"os"

	"github.com/tac/tac/impl/internal/archivefile"
	"github.com/tac/tac/impl/internal/rebuild"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// legible calls each with the lines that still have the form of a record, as far as they can be read at all. It
// reports whether it has met a checkpoint, which only an export has.
func legible(damaged io.Reader, each func(wire.Record)) (export bool) {
	lines := bufio.NewScanner(damaged)
	for lines.Buffer(nil, archivefile.MaxLine); lines.Scan(); {
		if record, _ := archivefile.ParseLine(bytes.Clone(lines.Bytes())); record.Data != nil {
			each(record)
		}
		export = export || wire.KindOf(lines.Bytes()) == wire.KindCheckpoint
	}
	return export
}

// legibleIn is legible for a file, which may be lost.
func legibleIn(path string, each func(wire.Record)) (export bool) {
	file, _ := os.Open(path) // A nil file cannot be read, and has no lines.
	defer file.Close()
	return legible(file, each)
}

// lastRecord returns the last record that can be made out in an archive's file, which may be lost or damaged.
// Only a line that the one before it bears out counts, or damage could make up a record.
func lastRecord(path string) storage.Head {
	last, previous := archivefile.Start, archivefile.Start
	legibleIn(path, func(r wire.Record) {
		if follows(previous, r) || sealsItsLine(r) {
			last = headOf(r)
		}
		previous = headOf(r)
	})
	return last
}

func follows(previous storage.Head, r wire.Record) bool {
	return r.Sequence == previous.Sequence+1 && r.Chain == previous.Chain.Link(sha512.Sum384(r.Data))
}

func headOf(r wire.Record) storage.Head { return storage.Head{Sequence: r.Sequence, Chain: r.Chain} }

// atOwnRecord reports whether the audit of the file at path has stopped at a bad record that a damaged database
// wrote. The chain then goes on through it to the end of the file. No reconstruction has got past such a record, so no
// effect has come after it. The chain does not cover a payload, though, so an altered one may be the archive's own
// damage. It counts only if no intent follows, and if vouched takes that record for the database's.
func (a *auditor) atOwnRecord(path string, vouched func(wire.Record) bool) bool {
	head := a.Head()
	var next wire.Record
	end, intended := head, false
	export := legibleIn(path, func(r wire.Record) {
		if follows(head, r) {
			next = r
		}
		if follows(end, r) {
			end = headOf(r)
		}
		intended = intended || r.Sequence > head.Sequence && wire.KindOf(r.Data) == wire.KindIntent
	})
	// The audit may have stopped at a seal, a checkpoint or a stray line, so the record is tried by itself.
	fault, bad := errors.AsType[*rebuild.Fault](a.Take(next))
	return bad && !export && end == lastRecord(path) && (fault.Problem != rebuild.Altered || !intended && vouched(next))
}

func sealsItsLine(r wire.Record) bool {
	message, _ := r.Parse() // A line that is damaged seals nothing.
	if message == nil {
		return false
	}
	seal, ok := message.Body.(*wire.Seal)
	return ok && seal.Sequence == r.Sequence && seal.Head == r.Chain.Digest()
}
