package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tac/tac/impl/internal/machine"
)

// Operation works on the machine inside a transaction. If it returns an error it has changed nothing.
type Operation func(*machine.Machine) error

// call is an operation waiting for its commit.
type call struct {
	operation Operation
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
}

// fullBatch is the size past which a commit leaves some callers waiting, at most half of them. The
// others then check their next signatures during the next commit, instead of all waiting for one sync.
const fullBatch = 32

var errAbandoned = errors.New("the commit was abandoned")

// Do runs operation on the current state, and returns once what it emitted or saw is on disk. The
// context is consulted only before the operation is queued.
func (s *Store) Do(ctx context.Context, operation Operation) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	q, own := &s.queue, &call{operation: operation, lead: make(chan bool, 1)}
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
		for _, c := range batch {
			if err != nil {
				c.err = fmt.Errorf("the store could not commit: %w", err)
			}
			c.lead <- false
		}
		q.mu.Lock()
		defer q.mu.Unlock()
		if q.leading = len(q.waiting) > 0; q.leading {
			q.waiting[0].lead <- true
		}
	}()
	err = s.db.Writer.Transact(func() error { return s.run(batch) })
}

func (s *Store) run(batch []*call) error {
	if err := s.catchUp(); err != nil {
		return err
	}
	for _, c := range batch {
		c.err = c.operation(s.machine)
		if err := s.db.Writer.Append(s.machine.Drain()); err != nil {
			return err
		}
		s.machine.Trim()
	}
	return nil
}

// catchUp makes the machine aware of what other processes have committed.
func (s *Store) catchUp() error {
	if s.rolledBack != nil {
		return s.rolledBack
	}
	head, err := s.db.Writer.Head()
	if err != nil || head == s.machine.Head() {
		return err
	}
	if head.Sequence <= s.machine.Head().Sequence {
		s.rolledBack = fmt.Errorf("%w: its log ends at record %d, and had reached %d", ErrRolledBack, head.Sequence, s.machine.Head().Sequence)
		return s.rolledBack
	}
	entries, err := s.db.Writer.Provisioning(s.machine.Head().Sequence)
	if err != nil {
		return err
	}
	return s.machine.Resume(head, entries)
}

// Close waits for the operations under way and closes the database.
func (s *Store) Close() error {
	q := &s.queue
	q.mu.Lock()
	already := q.closed
	q.closed = true
	q.mu.Unlock()
	if already {
		return nil
	}
	q.active.Wait()
	return s.db.Close()
}

// Ask is Do for an operation with a result, which is given only if the commit succeeds.
func Ask[T any](ctx context.Context, s *Store, operation func(*machine.Machine) (T, error)) (T, error) {
	var result, none T
	err := s.Do(ctx, func(m *machine.Machine) (err error) {
		result, err = operation(m)
		return err
	})
	if err != nil {
		return none, err
	}
	return result, nil
}
