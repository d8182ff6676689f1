package archivefile

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tac/tac/impl/storage"
)

// BaseBytes is how much of a file's start [ParseBase] needs.
const BaseBytes = 32

// ParseBase returns the number of the last sealed record, given the start of an archive's file. A file that
// goes on from a seal starts with that seal, under that number. For any other the base is 0.
func ParseBase(start []byte) int64 {
	number, _, _ := bytes.Cut(bytes.TrimPrefix(start, []byte(sequenceKey)), []byte(","))
	base, _ := strconv.ParseInt(string(number), 10, 64) // Whoever reads the line reports what is wrong with it.
	return base
}

// Base is [ParseBase] for an open file.
func Base(file io.ReaderAt) (int64, error) {
	start := make([]byte, BaseBytes)
	if _, err := file.ReadAt(start, 0); err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	return ParseBase(start), nil
}

// Segment is a compressed run of an archive's lines: the records above Base and up to Last, and Last's seal.
// The first segment has Base 0, and record 0 too.
type Segment struct {
	Name       string
	Base, Last int64
}

// The chain value in a name keeps the segments of different stores apart.
const segmentName = "%012d-%012d-%s"

// Segments lists an archive's segments, by their Base and then their Last.
func Segments(archive storage.Archive) (segments []Segment, err error) {
	names, err := archive.Segments()
	for _, name := range names {
		if s := parseName(name); s.Base < s.Last {
			segments = append(segments, s)
		}
	}
	return segments, err
}

// parseName gives the zero Segment for a name that is none's. Every start lists the segments, and fmt.Sscanf is too slow for that.
func parseName(name string) Segment {
	parts := strings.SplitN(name, "-", 3)
	if len(parts) < 3 {
		return Segment{}
	}
	base, baseErr := strconv.ParseInt(parts[0], 10, 64)
	last, _ := strconv.ParseInt(parts[1], 10, 64) // What is no number gives 0, which is above no base.
	if baseErr != nil {
		return Segment{}
	}
	return Segment{name, base, last}
}

// ErrNoSegment is wrapped by the error for sealed records whose segment is not there.
var ErrNoSegment = errors.New("no segment")

// Sealed returns the segments that hold the records up to base, in order. A sealing that was cut short
// or overtaken may have left others.
func Sealed(archive storage.Archive, base int64) (run []Segment, err error) {
	all, err := Segments(archive)
	for err == nil && base > 0 {
		at := slices.IndexFunc(all, func(s Segment) bool { return s.Last == base })
		if at < 0 {
			return nil, fmt.Errorf("%w of %s ends with record %d", ErrNoSegment, archive.Name(), base)
		}
		run, base = slices.Insert(run, 0, all[at]), all[at].Base
	}
	return run, err
}

// DemandSealed returns an error that wraps [storage.ErrRolledBack] if a segment goes beyond last, which is where
// the copy that is named ends. The segments still bear witness when the archive's file is lost or stale.
func DemandSealed(archive storage.Archive, copied string, last int64) error {
	segments, err := Segments(archive)
	for _, s := range segments {
		if s.Last > last {
			return fmt.Errorf("%w: %s ends at record %d and its segments at %d, in %s", storage.ErrRolledBack, copied, last, s.Last, s.Name)
		}
	}
	return err
}

// Read calls use with the segment's lines. An error in reading them wraps [storage.ErrDamaged].
func (s Segment) Read(archive storage.Archive, use func(io.Reader) error) (err error) {
	file, err := archive.OpenSegment(s.Name)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	lines, err := gzip.NewReader(file)
	if err != nil {
		return s.damaged(err)
	}
	return use(segmentReader{s, lines})
}

func (s Segment) damaged(cause error) error {
	return fmt.Errorf("the segment %s is %w: %w", s.Name, storage.ErrDamaged, cause)
}

type segmentReader struct {
	Segment
	lines io.Reader
}

func (r segmentReader) Read(b []byte) (int, error) {
	n, err := r.lines.Read(b)
	if err != nil && !errors.Is(err, io.EOF) {
		err = r.damaged(err)
	}
	return n, err
}

// AddSegment stores the lines that fill writes, which lead from base to last.
func AddSegment(archive storage.Archive, base int64, last storage.Head, fill func(io.Writer) error) error {
	name := fmt.Sprintf(segmentName, base, last.Sequence, last.Chain.Digest()[:12]+".jsonl.gz")
	return archive.AddSegment(name, func(w io.Writer) error {
		compressed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // The level is valid.
		return cmp.Or(fill(compressed), compressed.Close())
	})
}

// Rotate puts the lines of a seal in the place of the first size bytes of the archive's file, which a segment
// now holds. If the file no longer has that base, another has sealed it first, and nothing changes.
func Rotate(archive storage.Archive, base, size int64, seal []byte) (err error) {
	file, err := archive.Lock()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if current, err := Base(file); err != nil || current != base {
		return err
	}
	return file.Replace(func(w io.Writer) error {
		_, err := io.Copy(w, io.MultiReader(bytes.NewReader(seal), io.NewSectionReader(file, size, math.MaxInt64)))
		return err
	})
}
