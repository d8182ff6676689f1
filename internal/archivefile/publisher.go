package archivefile

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// Mark is a place in an archive: the size of its lines up to a record, and that record.
type Mark struct {
	Size int64
	Head storage.Head
	// Base is the last record that has left the file for a segment.
	Base int64
}

// Publisher appends a log to its archive. It is safe for concurrent use, and several take turns by the
// archive's lock. It never takes back a whole line, even one that has lost its line feed, because another
// publisher may have synced that line and acted on it.
type Publisher struct {
	log     storage.Reader
	archive storage.Archive

	mu     sync.Mutex
	writer *bufio.Writer
	end    Mark  // where this publisher last left the file
	synced int64 // how many bytes it knows to be on disk
	named  bool  // it knows the file's name to be on disk

	timedOut time.Time // when it last gave up waiting for the lock
	busy     error     // says so
}

// witness is an archive that remembers, apart from its file, which record it has reached. That shows a rollback of the
// log although the file has lost the same records.
type witness interface {
	Reached() int64
	Reach(last int64)
}

// writeBuffer is how many bytes of lines a publisher gathers for one write.
const writeBuffer = 128 << 10

// NewPublisher returns a publisher that has touched nothing yet.
func NewPublisher(log storage.Reader, archive storage.Archive) *Publisher {
	return &Publisher{log: log, archive: archive, writer: bufio.NewWriterSize(nil, writeBuffer)}
}

// Publish returns once all that was committed before the call is in the archive, on disk.
func (p *Publisher) Publish(ctx context.Context) (Mark, error) { return p.locked(ctx, p.sync) }

// PublishUpTo is Publish for a caller that relies on a commit. It fails unless the archive has the record that this commit
// ended with, which a log can lose in a failover.
func (p *Publisher) PublishUpTo(ctx context.Context, commit storage.Head) (Mark, error) {
	published, err := p.Publish(ctx)
	if err == nil && published.Head != commit {
		err = Demand(ctx, p.log, commit, "its own commit")
	}
	return published, err
}

// Stage is Publish without the sync, for a caller that reads the archive now and publishes next.
func (p *Publisher) Stage(ctx context.Context) (Mark, error) {
	return p.locked(ctx, func(storage.File) error { return nil })
}

// locked brings the file up to date and calls finish, all under the archive's lock.
func (p *Publisher) locked(ctx context.Context, finish func(storage.File) error) (Mark, error) {
	called := time.Now()
	p.mu.Lock()
	defer p.mu.Unlock()
	file, err := p.lock(called)
	if err == nil {
		if err = p.extend(ctx, file); err == nil {
			err = finish(file)
		}
		err = errors.Join(err, file.Close())
	}
	if shared, ok := p.log.(storage.Withholder); ok && errors.Is(err, storage.ErrRolledBack) {
		err = errors.Join(err, shared.ReportLoss(ctx, p.archive.Name()))
	}
	if err != nil {
		return Mark{}, fmt.Errorf("publishing to %s: %w", p.archive.Name(), err)
	}
	return p.end, nil
}

// lock takes the archive's lock. A caller that has waited for its turn while another timed out fails with it, so
// that no caller waits for longer than one time-out.
func (p *Publisher) lock(called time.Time) (storage.File, error) {
	if called.Before(p.timedOut) {
		return nil, p.busy
	}
	file, err := p.archive.Lock()
	if errors.Is(err, storage.ErrBusy) {
		p.timedOut, p.busy = time.Now(), err
	}
	return file, err
}

// extend appends the records that the file lacks. If it fails, the next call takes up what it has written.
func (p *Publisher) extend(ctx context.Context, file storage.File) error {
	size, sizeErr := file.Size()
	base, baseErr := Base(file)
	if err := cmp.Or(sizeErr, baseErr); err != nil {
		return err
	}
	if size == 0 || size != p.end.Size || base != p.end.Base {
		if err := p.takeUp(ctx, file, size, base); err != nil {
			return err
		}
	}
	head, err := p.log.Head(ctx)
	if err != nil || head == p.end.Head {
		return err
	}
	end := p.end
	p.writer.Reset(io.NewOffsetWriter(file, end.Size))
	err = Walk(ctx, p.log, end.Head, head.Sequence, func(r wire.Record) error {
		n, err := p.writer.Write(AppendLine(p.writer.AvailableBuffer(), r))
		end.Size, end.Head = end.Size+int64(n), headOf(r)
		return err
	})
	if end.Head != head { // A log that was rolled back does not fit the chain either.
		err = cmp.Or(p.demand(ctx, p.end), err, damaged(head.Sequence))
	}
	if err := cmp.Or(err, p.writer.Flush()); err != nil {
		return err
	}
	p.end = end
	return nil
}

// demand refuses a log that lacks the archive's last record.
func (p *Publisher) demand(ctx context.Context, end Mark) error {
	if end.Size == 0 {
		return nil
	}
	return Demand(ctx, p.log, end.Head, "its archive")
}

// takeUp goes on from a file that was left by another publisher, perhaps unsynced or in the middle of a line.
func (p *Publisher) takeUp(ctx context.Context, file storage.File, size, base int64) error {
	end, unterminated, err := lastLine(file, size)
	if err != nil {
		return err
	}
	end.Base = base
	if err := p.demand(ctx, end); err != nil {
		return err
	}
	replaced := end.Size < p.end.Size || base != p.end.Base
	if replaced || p.end.Size == 0 { // This file is new to the publisher, and may be an old one.
		head, err := p.log.Head(ctx)
		if err := cmp.Or(err, DemandSealed(p.archive, "the log", head.Sequence)); err != nil {
			return err
		}
		if w, ok := p.archive.(witness); ok && head.Sequence < w.Reached() {
			return fmt.Errorf("%w: it ends at record %d, and has published record %d", storage.ErrRolledBack, head.Sequence, w.Reached())
		}
	}
	if replaced {
		p.synced = 0
	}
	if unterminated {
		if _, err := file.WriteAt([]byte("\n"), end.Size); err != nil {
			return err
		}
		end.Size++
	}
	p.end, p.named = end, false
	if end.Size >= size {
		return nil
	}
	return file.Truncate(end.Size)
}

func (p *Publisher) sync(file storage.File) error {
	if !p.named {
		if err := file.SyncName(); err != nil {
			return err
		}
		p.named = true
	}
	if p.synced == p.end.Size {
		return nil
	}
	if err := file.Sync(); err != nil {
		// The system may have given up on these bytes while it still shows them. Writing them again makes
		// the next sync, whoever asks for it, either store them or fail too.
		doubtful := io.NewSectionReader(file, p.synced, p.end.Size-p.synced)
		_, unwritten := io.Copy(io.NewOffsetWriter(file, p.synced), doubtful)
		return errors.Join(err, unwritten)
	}
	if w, ok := p.archive.(witness); ok {
		w.Reach(p.end.Head.Sequence)
	}
	p.synced = p.end.Size
	return nil
}
