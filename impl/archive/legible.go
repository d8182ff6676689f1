package archive

import (
	"bufio"
	"bytes"
	"crypto/sha512"
	"io"
	"os"

	"github.com/tac/tac/impl/internal/archivefile"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// legible calls each with the lines that still have the form of a record, as far as they can be read at all.
func legible(damaged io.Reader, each func(wire.Record)) {
	lines := bufio.NewScanner(damaged)
	for lines.Buffer(nil, archivefile.MaxLine); lines.Scan(); {
		if record, _ := archivefile.ParseLine(bytes.Clone(lines.Bytes())); record.Data != nil {
			each(record)
		}
	}
}

// legibleIn is legible for a file, which may be lost.
func legibleIn(path string, each func(wire.Record)) {
	file, _ := os.Open(path) // A nil file cannot be read, and has no lines.
	defer file.Close()
	legible(file, each)
}

// lastRecord returns the last record that can be made out in an archive's file, which may be lost or damaged.
// Only a line that the one before it bears out counts, or damage could make up a record.
func lastRecord(path string) storage.Head {
	last, previous := archivefile.Start, archivefile.Start
	legibleIn(path, func(r wire.Record) {
		follows := r.Sequence == previous.Sequence+1 && r.Chain == previous.Chain.Link(sha512.Sum384(r.Data))
		previous = storage.Head{Sequence: r.Sequence, Chain: r.Chain}
		if follows || sealsItsLine(r) {
			last = previous
		}
	})
	return last
}

func sealsItsLine(r wire.Record) bool {
	message, _ := r.Parse() // A line that is damaged seals nothing.
	if message == nil {
		return false
	}
	seal, ok := message.Body.(*wire.Seal)
	return ok && seal.Sequence == r.Sequence && seal.Head == r.Chain.Digest()
}
