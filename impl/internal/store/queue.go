package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/storage"
)

// call is an operation waiting for its commit.
type call struct {
	operation func(*machine.Machine) error
	writes    bool
	err       error
	lead      chan bool // true: commit the queue, this call included; false: it has been committed
}

// queue lets one caller at a time commit what is waiting. A caller that finds no one
// ahead of it commits at once, on its own goroutine.
type queue struct {
	mu      sync.Mutex
	waiting []*call
	leading bool
	closed  bool
	active  sync.WaitGroup
	closing sync.Once
}

// fullBatch is the size past which a commit leaves some callers waiting, at most half of them. The
// others then check their next signatures during the next commit, instead of all waiting for one sync.
const fullBatch = 32

var errAbandoned = errors.New("the commit was abandoned")

// enqueue returns once the operation has run and its transaction has ended.
func (s *Store) enqueue(ctx context.Context, operation func(*machine.Machine) error, writes bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	q, own := &s.queue, &call{operation: operation, writes: writes, lead: make(chan bool, 1)}
	q.mu.Lock()
	if q.closed {
		q.mu.Unlock()
		return ErrClosed
	}
	q.active.Add(1)
	defer q.active.Done()
	q.waiting = append(q.waiting, own)
	if !q.leading {
		q.leading = true
		own.lead <- true
	}
	q.mu.Unlock()
	if <-own.lead {
		s.lead()
	}
	return own.err
}

// lead commits what is waiting, answers it, and passes the lead on.
func (s *Store) lead() {
	q := &s.queue
	q.mu.Lock()
	size := min(len(q.waiting), max(fullBatch, len(q.waiting)/2))
	batch := q.waiting[:size]
	q.waiting = slices.Clone(q.waiting[size:])
	q.mu.Unlock()

	err := errAbandoned // stays if an operation panics
	defer func() {
		if err != nil {
			s.machine.Forget()
		}
		q.mu.Lock()
		defer q.mu.Unlock()
		if errors.Is(err, storage.ErrBusy) { // Those who have waited meanwhile would otherwise wait as long again.
			batch, q.waiting = slices.Concat(batch, q.waiting), nil
		}
		for _, c := range batch {
			if err != nil {
				c.err = fmt.Errorf("the store could not commit: %w", err)
			}
			c.lead <- false
		}
		if q.leading = len(q.waiting) > 0; q.leading {
			q.waiting[0].lead <- true
		}
	}()
	err = s.transact(batch)
}

// Close waits for the operations under way and closes the log. No call of it returns before the log is closed.
func (s *Store) Close() (err error) {
	q := &s.queue
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	q.active.Wait()
	q.closing.Do(func() { err = s.log.Close() })
	return err
}
