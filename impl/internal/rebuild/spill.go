package rebuild

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

var errScratch = errors.New("the scratch file failed")

// spill keeps the entries that have passed in a nameless file, so that memory need not hold every
// episode. An episode's entries are linked backwards. The archive itself is not read twice, as it
// could have changed since it was checked.
type spill struct {
	file   scratchFile
	writer *bufio.Writer
	size   int64
	latest map[string]extent
}

type extent struct{ offset, length int64 }

// The numbers that start a spilled entry. Its kind, note and body follow.
const (
	atPreviousOffset = iota
	atPreviousLength
	atSequence
	atIndex
	atKindLength
	atNoteLength
	numbers
)

func newSpill(dir string) *spill {
	s := &spill{file: scratchFile{dir: dir}, latest: map[string]extent{}}
	s.writer = bufio.NewWriterSize(&s.file, 128<<10)
	return s
}

func (s *spill) close() error {
	if s.file.File == nil {
		return nil
	}
	return s.file.Close()
}

// scratchFile is a file without a name, which is made when it is first written.
type scratchFile struct {
	*os.File
	dir string
}

func (f *scratchFile) Write(b []byte) (n int, err error) {
	if f.File == nil {
		if f.File, err = os.CreateTemp(f.dir, ".rebuild-*"); err != nil {
			return 0, err
		}
		if err := os.Remove(f.Name()); err != nil {
			return 0, err
		}
	}
	return f.File.Write(b)
}

func (s *spill) add(e storage.Entry) error {
	if e.Episode == "" {
		return nil
	}
	previous, b := s.latest[e.Episode], s.writer.AvailableBuffer()
	for _, n := range [numbers]int64{
		previous.offset, previous.length, e.Sequence, e.Index, int64(len(e.Kind)), int64(len(e.Note)),
	} {
		b = binary.BigEndian.AppendUint64(b, uint64(n))
	}
	b = append(append(append(b, e.Kind...), e.Note...), e.Body...)
	s.latest[e.Episode] = extent{s.size, int64(len(b))}
	s.size += int64(len(b))
	if _, err := s.writer.Write(b); err != nil {
		return fmt.Errorf("%w: %w", errScratch, err)
	}
	return nil
}

// history is a [machine.History]. A rebuilder's episodes are never stale, so after is always 0.
func (s *spill) history(episode string, _ int64) ([]storage.Entry, error) {
	var entries []storage.Entry
	for at := s.latest[episode]; at.length > 0; {
		b := make([]byte, at.length)
		err := s.writer.Flush()
		if err == nil {
			_, err = s.file.ReadAt(b, at.offset)
		}
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errScratch, err)
		}
		number := func(i int) int64 { return int64(binary.BigEndian.Uint64(b[8*i:])) }
		kind, rest := b[8*numbers:][:number(atKindLength)], b[8*numbers+number(atKindLength):]
		entries = append(entries, storage.Entry{
			Sequence: number(atSequence), Index: number(atIndex), Kind: wire.Kind(kind),
			Note: rest[:number(atNoteLength)], Body: rest[number(atNoteLength):],
		})
		at = extent{number(atPreviousOffset), number(atPreviousLength)}
	}
	slices.Reverse(entries)
	return entries, nil
}
