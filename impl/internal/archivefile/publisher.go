package archivefile

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/tac/tac/impl/internal/durable"
	"github.com/tac/tac/impl/internal/store"
	"github.com/tac/tac/impl/storage"
)

// Publisher appends a store's log to the archive in its folder. It is safe for concurrent use, and
// publishers in several processes take turns by a lock on the file.
type Publisher struct {
	store *store.Store
	path  string

	mu     sync.Mutex
	writer *bufio.Writer
	// The file as this publisher last left it. Its first synced bytes are on disk.
	file         fs.FileInfo
	size, synced int64
	head         storage.Head
}

// NewPublisher returns a publisher for s. It touches nothing yet.
func NewPublisher(s *store.Store) *Publisher {
	return &Publisher{store: s, path: filepath.Join(s.Dir(), store.ArchiveFile), writer: bufio.NewWriterSize(nil, 128<<10)}
}

// Path returns the archive's path.
func (p *Publisher) Path() string { return p.path }

// Publish returns once all that was committed before the call is in the archive, on disk. The size
// is that of the archive's published part.
func (p *Publisher) Publish(ctx context.Context) (size int64, err error) { return p.locked(ctx, true) }

// Stage is Publish without the sync, for a caller that reads the archive now and publishes next.
func (p *Publisher) Stage(ctx context.Context) (size int64, err error) { return p.locked(ctx, false) }

func (p *Publisher) locked(ctx context.Context, sync bool) (size int64, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.publish(ctx, sync); err != nil {
		p.file = nil
		return 0, fmt.Errorf("publishing to %s: %w", p.path, err)
	}
	return p.size, nil
}

func (p *Publisher) publish(ctx context.Context, sync bool) error {
	file, err := os.OpenFile(p.path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer file.Close() // releases the lock
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if p.file == nil || !os.SameFile(info, p.file) || info.Size() != p.size {
		if err := p.recover(ctx, file, info.Size()); err != nil {
			return err
		}
		p.file, p.synced = info, p.size
	}
	head, err := p.store.Log().Head(ctx)
	if err != nil {
		return err
	}
	p.writer.Reset(file)
	if err = Copy(ctx, p.writer, p.store.Log(), p.head, head); err == nil {
		p.head = head
		p.size, err = file.Seek(0, io.SeekEnd)
	}
	if err == nil && sync && p.synced < p.size {
		if err = file.Sync(); err == nil {
			p.synced = p.size
		}
	}
	if err != nil {
		// After a failed sync the kernel may have dropped these bytes while still showing them.
		return errors.Join(err, file.Truncate(p.synced))
	}
	return nil
}

// recover takes up a file that another publisher left, perhaps in the middle of a line or unsynced.
func (p *Publisher) recover(ctx context.Context, file *os.File, size int64) (err error) {
	if p.size, err = WholeLines(file, size); err != nil {
		return err
	}
	p.head = storage.Head{Sequence: -1}
	if p.size > 0 {
		if p.head, err = lastRecord(file, p.size); err != nil {
			return fmt.Errorf("its last line is damaged (move the file aside, and it is published anew): %w", err)
		}
		held, err := p.store.Log().Holds(ctx, p.head.Sequence, p.head.Chain.Digest())
		if err != nil {
			return err
		}
		if !held {
			return fmt.Errorf("%w: it lacks record %d of its archive", store.ErrRolledBack, p.head.Sequence)
		}
	}
	if p.size < size {
		if err := file.Truncate(p.size); err != nil {
			return err
		}
	}
	return errors.Join(file.Sync(), durable.Sync(p.store.Dir()))
}

func lastRecord(file *os.File, size int64) (storage.Head, error) {
	start, err := WholeLines(file, size-1)
	if err != nil {
		return storage.Head{}, err
	}
	line := make([]byte, min(size-1-start, MaxLine))
	if _, err := file.ReadAt(line, start); err != nil {
		return storage.Head{}, err
	}
	record, err := ParseLine(line)
	return storage.Head{Sequence: record.Sequence, Chain: record.Chain}, err
}
