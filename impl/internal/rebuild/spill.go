package rebuild

import (
	"bufio"
	"encoding/binary"
	"os"
	"slices"

	"github.com/tac/tac/impl/internal/packed"
	"github.com/tac/tac/impl/storage"
)

// spill keeps the entries that have passed in a nameless file, so that memory need not hold every
// episode. An episode's entries are linked backwards. The archive itself is not read twice, as it
// could have changed since it was checked.
type spill struct {
	file   scratchFile
	writer *bufio.Writer
	size   int64
	latest map[string]extent
}

const (
	spillBuffer  = 128 << 10    // bytes, below which a spill needs no file
	scratchNames = ".rebuild-*" // the pattern of that file's name, until it is removed
)

type extent struct{ offset, length int64 }

func newSpill(dir string) *spill {
	s := &spill{file: scratchFile{dir: dir}, latest: map[string]extent{}}
	s.writer = bufio.NewWriterSize(&s.file, spillBuffer)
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
		if f.File, err = os.CreateTemp(f.dir, scratchNames); err != nil {
			return 0, err
		}
		if err := os.Remove(f.Name()); err != nil {
			return 0, err
		}
	}
	return f.File.Write(b)
}

// add writes the extent of the episode's previous entry, and then this entry.
func (s *spill) add(e storage.Entry) error {
	if e.Episode == "" {
		return nil
	}
	previous := s.latest[e.Episode]
	b := binary.BigEndian.AppendUint64(s.writer.AvailableBuffer(), uint64(previous.offset))
	b = packed.Append(binary.BigEndian.AppendUint64(b, uint64(previous.length)), e)
	s.latest[e.Episode] = extent{s.size, int64(len(b))}
	s.size += int64(len(b))
	_, err := s.writer.Write(b)
	return err
}

func (s *spill) history(episode string) ([]storage.Entry, error) {
	var entries []storage.Entry
	for at := s.latest[episode]; at != (extent{}); {
		b := make([]byte, at.length)
		if err := s.writer.Flush(); err != nil {
			return nil, err
		}
		if _, err := s.file.ReadAt(b, at.offset); err != nil {
			return nil, err
		}
		at = extent{int64(binary.BigEndian.Uint64(b)), int64(binary.BigEndian.Uint64(b[8:]))}
		entries = append(entries, packed.Entries(b[16:])...)
	}
	slices.Reverse(entries)
	return entries, nil
}
