// Package store joins the machine to a log. Operations wait in one queue, those that wait together share a
// transaction, and each transaction starts by catching up with what other handles have committed.
package store

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// smallMessage is the size up to which checking a message takes about as long as a commit.
const smallMessage = 64 << 10

// ErrClosed is the error for any operation on a store that was closed.
var ErrClosed = errors.New("the store is closed")

// Store is a machine on its log. It is safe for concurrent use.
type Store struct {
	log     storage.Log
	machine *machine.Machine
	queue   queue
	cores   chan struct{} // holds a token for each small message that is being checked
	large   sync.Mutex    // is held while a large envelope is being checked

	// Only the caller that leads the queue uses these.
	snapshot   storage.Snapshot // of the transaction under way
	failedRead error            // of the operation under way
	known      storage.Head     // the furthest record that was seen to be committed
	rolledBack error            // set for good once the log has lacked that record
}

// Open starts a machine that keeps about cachedSlots slots in memory. Closing the store closes the log,
// and so does a failure to open it.
func Open(log storage.Log, cachedSlots int) (*Store, error) {
	s := &Store{log: log, cores: make(chan struct{}, runtime.GOMAXPROCS(0))}
	s.machine = machine.New(log.Identity(), s.history, cachedSlots)
	s.known = s.machine.Head()
	_, err := s.Head(context.Background())
	if errors.Is(err, storage.ErrRolledBack) {
		err = fmt.Errorf("it is %w: its audience or root key is not the one that its log began with", storage.ErrDamaged)
	}
	if err != nil {
		return nil, errors.Join(err, log.Close())
	}
	return s, nil
}

func (s *Store) history(episode string, after int64) ([]storage.Entry, error) {
	entries, err := s.snapshot.History(episode, after)
	s.failedRead = errors.Join(s.failedRead, err)
	return entries, err
}

// Message is a prepared message.
type Message struct {
	*machine.Input
	Withdraws bool // see [Withdraws]
}

// Prepare parses a message and does its costly checks, outside any transaction.
//
// It checks only as many small messages at once as there are cores, so that the goroutine which is
// committing is not starved each time that it returns from a system call.
func (s *Store) Prepare(envelope, payload []byte) (*Message, *wire.Rejection) {
	if len(payload) > wire.MaxPayload {
		detail := fmt.Sprintf("the payload has %d bytes, and the limit is %d", len(payload), wire.MaxPayload)
		return nil, &wire.Rejection{Reason: wire.TooLarge, Detail: detail}
	}
	if len(envelope) > smallMessage && len(envelope) <= wire.KindOf(envelope).Limit() {
		// A body can take many times its size once it is built, so strangers get none built, and the root one at a time.
		s.large.Lock()
		defer s.large.Unlock()
		if !wire.Verify(envelope, s.log.Identity().Root) {
			return nil, &wire.Rejection{Reason: wire.BadSignature, Detail: "the signature is not this store's root's"}
		}
	}
	if len(envelope)+len(payload) <= smallMessage {
		s.cores <- struct{}{}
		defer func() { <-s.cores }()
	}
	message, err := wire.Parse(envelope)
	if rejection, ok := errors.AsType[*wire.Rejection](err); ok {
		return nil, rejection
	}
	return &Message{s.machine.Prepare(message, envelope, payload), Withdraws(message.Body)}, nil
}

// Update runs an operation on the current state, and returns once what it emitted or saw is on disk. What it
// emitted is stored even if it returns an error, unless the log has failed a read. The context is consulted only before it is queued.
func (s *Store) Update(ctx context.Context, operation func(*machine.Machine) error) error {
	return s.enqueue(ctx, operation, true)
}

// View is [Store.Update] for an operation that emits nothing, and so needs no write lock.
func View[T any](ctx context.Context, s *Store, operation func(*machine.Machine) (T, error)) (T, error) {
	var result, none T
	err := s.enqueue(ctx, func(m *machine.Machine) (err error) {
		result, err = operation(m)
		return err
	}, false)
	if err != nil {
		return none, err
	}
	return result, nil
}

// Head returns the end of the log. Unlike the log's own, it fails once the log was seen to be rolled back.
func (s *Store) Head(ctx context.Context) (storage.Head, error) {
	return View(ctx, s, func(m *machine.Machine) (storage.Head, error) { return m.Head(), nil })
}

// Inspect calls look with the snapshot of a transaction.
func (s *Store) Inspect(ctx context.Context, look func(storage.Snapshot) error) error {
	return s.enqueue(ctx, func(*machine.Machine) error {
		s.failedRead = look(s.snapshot)
		return s.failedRead
	}, false)
}

// transact runs a batch of calls in one transaction.
func (s *Store) transact(batch []*call) error {
	if !slices.ContainsFunc(batch, func(c *call) bool { return c.writes }) {
		return s.log.View(func(snapshot storage.Snapshot) error {
			return s.run(snapshot, batch, func() error { return nil })
		})
	}
	err := s.log.Update(func(tx storage.Tx) error {
		now := time.Now().UnixMilli()
		return s.run(tx, batch, func() error {
			// A database may answer a failed read by rolling back, and so drop what the calls before have appended.
			if s.failedRead != nil {
				return s.failedRead
			}
			entries := s.machine.Drain()
			for i := range entries {
				entries[i].Time = now
			}
			return tx.Append(entries...)
		})
	})
	if err == nil {
		s.known = s.machine.Head()
	}
	return err
}

// run performs each call, and has keep store what it emitted.
func (s *Store) run(snapshot storage.Snapshot, batch []*call, keep func() error) error {
	s.snapshot = snapshot
	if err := s.catchUp(); err != nil {
		return err
	}
	for _, c := range batch {
		s.failedRead = nil
		c.err = c.operation(s.machine)
		if err := keep(); err != nil {
			return err
		}
		s.machine.Trim()
	}
	return nil
}

// catchUp makes the machine aware of what other handles have committed. After a failed transaction the
// machine has forgotten everything, so this is also how it finds out whether that commit took place.
func (s *Store) catchUp() error {
	if s.rolledBack != nil {
		return s.rolledBack
	}
	head, err := s.snapshot.Head()
	if err != nil || head == s.machine.Head() {
		return err
	}
	held, err := s.snapshot.Holds(s.known)
	if errors.Is(err, storage.ErrPruned) { // The archive held that record, and the log was checked against it.
		held, err = true, nil
	}
	if err != nil {
		return err
	}
	if !held {
		s.rolledBack = fmt.Errorf("%w: its log has lost record %d", storage.ErrRolledBack, s.known.Sequence)
		return s.rolledBack
	}
	s.known = head
	entries, err := s.snapshot.Provisioning(s.machine.Head().Sequence)
	if err != nil {
		return err
	}
	return s.machine.Resume(head, entries)
}
