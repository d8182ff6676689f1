package follow

import (
	"bufio"
	"context"
	"errors"
	"hash/crc32"
	"io"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/archivefile"
)

// sealing is what the follower had verified when it signed a seal.
type sealing struct {
	base, size       int64
	head             storage.Head
	sum              uint32 // of the file's first size bytes
	closing, opening []byte
}

// Seal verifies the archive up to the record numbered last or further, and moves all that its file holds into
// a segment. Dispatches go on while it compresses. It does nothing unless there is a new record.
// If atLeast is not 0, the new records must have that many bytes more than the last snapshot, so that writing
// snapshots never costs more than writing records.
func (f *Follower) Seal(ctx context.Context, last, atLeast int64) (err error) {
	key, err := f.store.Key()
	if err != nil {
		return err
	}
	var s sealing
	err = f.caughtUp(ctx, last, func() (err error) {
		r := f.rebuilder
		// Events are still due while a publisher is in the middle of a commit.
		if len(r.Due()) > 0 || atLeast > 0 && f.read-2*r.Opening() < atLeast {
			return nil
		}
		s = sealing{base: f.base, size: f.read, head: r.Head(), sum: r.Sum()}
		s.closing, s.opening, err = r.Seal(key)
		return err
	})
	if err != nil || s.head.Sequence == s.base {
		return err
	}
	archive := f.store.Archive()
	err = archivefile.AddSegment(archive, s.base, s.head, func(w io.Writer) error { return f.copy(ctx, w, s) })
	switch {
	case errors.Is(err, errOvertaken):
		return nil
	case errors.Is(err, storage.ErrDamaged):
		return errors.Join(err, f.Close()) // The next dispatch reads the file again, and refuses.
	case err != nil:
		return err
	}
	return archivefile.Rotate(archive, s.base, s.size, s.opening)
}

var errOvertaken = errors.New("another has sealed the file")

// copy writes the records of the file that was verified, without the snapshot that opens it, and then the seal.
func (f *Follower) copy(ctx context.Context, w io.Writer, s sealing) (err error) {
	file, err := f.store.Archive().Open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if base, err := archivefile.Base(file); err != nil {
		return err
	} else if base != s.base {
		return errOvertaken
	}
	sum := crc32.NewIEEE()
	lines := bufio.NewScanner(io.TeeReader(io.NewSectionReader(file, 0, s.size), sum))
	for lines.Buffer(nil, archivefile.MaxLine); lines.Scan() && ctx.Err() == nil; {
		if s.base > 0 && archivefile.ParseBase(lines.Bytes()) == s.base {
			continue
		}
		if _, err := w.Write(append(lines.Bytes(), '\n')); err != nil {
			return err
		}
	}
	if err := errors.Join(lines.Err(), ctx.Err()); err != nil {
		return err
	}
	if sum.Sum32() != s.sum {
		return f.damaged(errors.New("it has changed since it was verified"))
	}
	_, err = w.Write(s.closing)
	return err
}
