package archive

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/internal/archivefile"
	"github.com/tac/tac/internal/recovery"
)

// The functions in this file read each kind of copy for a survey, as far as it can be read.

// toTheEnd is beyond the last record of any log.
const toTheEnd = 1 << 53

// neverARecord is the length of a chain value in hex. No text that is as short was ever a record.
const neverARecord = 2 * len(wire.Chain{})

// text is what the lines of a file or a segment show apart from their records.
type text struct {
	sealed storage.Head // by the last seal that the consumer has signed
	export bool         // it has a checkpoint, or a seal after its records
	// legible is the last record that can be read, and damaged is how many bytes of lines that were once records follow it.
	legible int64
	damaged int
}

var (
	chainKey = []byte(`,"chain":"`)
	// noRecord matches what is left of a seal or a checkpoint after damage in any one place.
	noRecord = regexp.MustCompile(`\{"(seal|checkpoint)":|"TAC-(Seal|Checkpoint)-v1"`)
)

// readLines is a [reader] of an archive's lines. A seal stands for the record that it seals.
func (v *survey) readLines(lines io.Reader, seen *text, each func(wire.Record) error) error {
	scanner := bufio.NewScanner(lines)
	scanner.Buffer(nil, archivefile.MaxLine)
	last, legible, begun := int64(-1), true, false
	for scanner.Scan() {
		line := bytes.Clone(bytes.TrimSpace(scanner.Bytes()))
		record, err := archivefile.ParseLine(line)
		var found []wire.Record
		// A damaged line feed joins two records in one line, and a damaged byte can split one record over two lines.
		starts := bytes.Count(line, chainKey)
		sealed, isSeal := v.openSeal(record)
		kind := kindOf(record)
		switch {
		case isSeal:
			seen.sealed, seen.export = sealed, begun
			found = []wire.Record{{Sequence: sealed.Sequence, Chain: sealed.Chain}}
		case kind == recovery.Unknown && noRecord.Match(line), wire.KindOf(record.Data) == wire.KindSeal:
			if wire.KindOf(line) == wire.KindCheckpoint {
				seen.export = true
			}
			starts--
		case err == nil:
			found, begun = append(found, record), true
		case legible && len(line) > neverARecord:
			starts = max(starts, 1)
		}
		if kind != recovery.Unknown && len(found) > 0 {
			seen.legible, seen.damaged = record.Sequence, 0
		} else if kind == recovery.Unknown && wire.KindOf(line) != wire.KindCheckpoint && len(line) > neverARecord {
			seen.damaged += len(line)
		}
		for i := range max(starts, len(found)) {
			next := wire.Record{Sequence: last + 1}
			if i < len(found) {
				next = found[i]
			}
			if err := each(next); err != nil {
				return err
			}
			last = next.Sequence
		}
		legible = err == nil
	}
	if err := scanner.Err(); !errors.Is(err, bufio.ErrTooLong) {
		return err
	}
	return each(wire.Record{Sequence: toTheEnd}) // Any number of records may follow.
}

// openSeal returns the record that a line seals, if the consumer has signed it.
func (v *survey) openSeal(line wire.Record) (storage.Head, bool) {
	if wire.KindOf(line.Data) != wire.KindSeal {
		return storage.Head{}, false
	}
	message, _ := line.Parse() // A seal that is damaged seals nothing.
	if message == nil || !message.Verify(v.consumer) {
		return storage.Head{}, false
	}
	seal := message.Body.(*wire.Seal)
	return headOf(line), seal.Sequence == line.Sequence && seal.Head == line.Chain.Digest()
}

// fileEnd is how an archive's file ends.
type fileEnd struct {
	unfinished int64 // the bytes of a last line that is left out
	export     bool
}

// addFile adds an archive's file, which must stay open. An export is not current unless the operator trusts it to be.
func (v *survey) addFile(name string, file storage.FileReader, trustExport bool) (fileEnd, error) {
	size, sizeErr := file.Size()
	finished, err := archivefile.Finished(file, size)
	tail, tailErr := io.ReadAll(io.NewSectionReader(file, finished, archivefile.MaxLine))
	if err := cmp.Or(sizeErr, err, tailErr); err != nil {
		return fileEnd{}, err
	}
	var seen text
	err = v.add(recovery.Source{Name: name}, func(each func(wire.Record) error) error {
		return v.readLines(io.NewSectionReader(file, 0, finished), &seen, each)
	})
	if bytes.ContainsFunc(tail, func(r rune) bool { return r < ' ' || r > '~' }) { // No crash cuts a line so.
		seen.damaged += len(tail)
	}
	if !seen.export || trustExport {
		v.endings = append(v.endings, ending{len(v.sources) - 1, seen.legible + 1, seen.damaged})
	}
	if seen.sealed.Sequence > 0 {
		v.addFloor(name, seen.sealed)
	}
	return fileEnd{size - finished, seen.export}, err
}

// addSegments adds each segment of an archive, with its seal as a floor. One that has lost its seal, or cannot be read
// at all, still shows by its name how far the log went. It returns the segments by their index as sources.
func (v *survey) addSegments(archive storage.Archive) (map[int]archivefile.Segment, error) {
	added := map[int]archivefile.Segment{}
	segments, err := archivefile.Segments(archive)
	for _, segment := range segments {
		var seen text
		read := func(each func(wire.Record) error) error {
			return segment.Read(archive, func(lines io.Reader) error { return v.readLines(lines, &seen, each) })
		}
		if _, shared := archive.(pruneFolder); shared {
			// Without a seal of this store's it may be another's. If it cannot be read, it may as well be this one's.
			if unread := read(func(wire.Record) error { return nil }); seen.sealed.Sequence == 0 {
				if unread != nil {
					v.addFloor(fmt.Sprintf("the segment %s (%v)", segment.Name, unread), storage.Head{Sequence: segment.Last})
				}
				continue
			}
		}
		added[len(v.sources)] = segment
		name := "the segment " + segment.Name
		if unread := v.add(recovery.Source{Name: name}, read); unread != nil {
			name = fmt.Sprintf("%s (%v)", name, unread)
		}
		v.addFloor(name, cmp.Or(seen.sealed, storage.Head{Sequence: segment.Last}))
	}
	return added, cmp.Or(err, v.ctx.Err())
}

// pruneFolder is a folder of segments, as an archive of which nothing else is used.
type pruneFolder struct{ storage.Archive }

func (f pruneFolder) Segments() (names []string, err error) {
	entries, err := os.ReadDir(f.Name())
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

func (f pruneFolder) OpenSegment(name string) (io.ReadCloser, error) {
	return os.Open(filepath.Join(f.Name(), name))
}

// records is the method Records of a [storage.Reader].
type records func(ctx context.Context, after, last int64, each func(wire.Record) error) error

// peek reads a SQLite file without opening it as a log.
func peek(path string) records {
	return func(ctx context.Context, after, last int64, each func(wire.Record) error) error {
		return sqlitelog.PeekRecords(ctx, access.Key{}, path, after, last, each)
	}
}

// readAround is a [reader] of a SQLite file that ends with head, as far as that is known. It steps over pruned records
// one at a time, and over pages that cannot be read in growing steps.
func (v *survey) readAround(from records, head storage.Head) reader {
	return func(each func(wire.Record) error) error {
		var stopped error
		last := int64(-1)
		for after, step := last, int64(1); after < toTheEnd; {
			err := from(v.ctx, after, toTheEnd, func(record wire.Record) error {
				after, last, step, stopped = record.Sequence, record.Sequence, 1, each(record)
				return stopped
			})
			if stopped != nil {
				return stopped
			}
			if err == nil {
				break
			}
			if after += step; !errors.Is(err, storage.ErrPruned) {
				step *= 2
			}
		}
		if last < head.Sequence {
			return each(wire.Record{Sequence: head.Sequence, Chain: head.Chain})
		}
		return nil
	}
}
