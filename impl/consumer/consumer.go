// Package consumer is the TAC controller on a durable store. It authenticates signed messages,
// consumes each at most once, applies complete visits in order and records what may run.
//
// A [Store] is safe for many goroutines, and several processes may open the same folder. Every
// answer is given only once it is on disk. A refused message is an [wire.Answer], not an error; an
// error means that the store could not answer, and sending the message again is always safe.
//
// Nothing in a store is encrypted, and nothing expires.
package consumer

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tac/tac/impl/internal/logdb"
	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/internal/store"
	"github.com/tac/tac/impl/wire"
)

// The errors to branch on, with errors.Is.
var (
	ErrNoStore        = store.ErrNoStore
	ErrNewerStore     = logdb.ErrNewer
	ErrClosed         = store.ErrClosed
	ErrRolledBack     = store.ErrRolledBack
	ErrUnknownEpisode = machine.ErrUnknownEpisode
	ErrUnknownSeries  = errors.New("no such series")
)

// Store is an open store.
type Store store.Store

func (s *Store) inner() *store.Store { return (*store.Store)(s) }

// Create makes and opens a store that trusts root. The folder must be empty or not exist. An empty
// audience gets a random one; never reuse an audience, as a new store would accept every old message.
func Create(dir string, root *wire.PublicKey, audience string) (*Store, error) {
	if err := store.Create(dir, root, cmp.Or(audience, "consumer-"+strings.ToLower(rand.Text()))); err != nil {
		return nil, err
	}
	return Open(dir)
}

// Open opens the store in dir.
func Open(dir string) (*Store, error) {
	s, err := store.Open(dir)
	return (*Store)(s), err
}

// Close waits for the calls under way and closes the store.
func (s *Store) Close() error { return s.inner().Close() }

// Dir returns the store's folder.
func (s *Store) Dir() string { return s.inner().Dir() }

// Audience returns the store's name.
func (s *Store) Audience() string { return s.inner().Log().Audience }

// Root returns the key that provisions the store.
func (s *Store) Root() *wire.PublicKey { return s.inner().Root() }

// Submit decides one envelope. Only a request or a receipt has a payload, which must not be changed
// until Submit returns.
func (s *Store) Submit(ctx context.Context, envelope, payload []byte) (wire.Answer, error) {
	if len(payload) > wire.MaxPayload {
		detail := fmt.Sprintf("the payload has %d bytes, and the limit is %d", len(payload), wire.MaxPayload)
		return wire.Answer{Outcome: wire.Rejected, Reason: wire.TooLarge, Detail: detail}, nil
	}
	in, err := s.inner().Prepare(envelope, payload)
	if rejection, ok := errors.AsType[*wire.Rejection](err); ok {
		return wire.Answer{Outcome: wire.Rejected, Reason: rejection.Reason, Detail: rejection.Detail}, nil
	} else if err != nil {
		return wire.Answer{}, err
	}
	return store.Ask(ctx, s.inner(), func(m *machine.Machine) (wire.Answer, error) { return m.Submit(in) })
}

// CloseEpisode seals an episode: it takes no new message, and what is decided stands.
func (s *Store) CloseEpisode(ctx context.Context, episode string) error {
	return s.inner().Do(ctx, func(m *machine.Machine) error { return m.Close(episode) })
}

// Records calls each for every committed record numbered from first on, in order. The log starts at 0.
func (s *Store) Records(ctx context.Context, first int64, each func(wire.Record) error) error {
	head, err := s.inner().Log().Head(ctx)
	if err != nil {
		return err
	}
	return s.inner().Log().Records(ctx, first-1, head.Sequence, each)
}

// Checkpoint signs the end of the log with the consumer's key. Kept elsewhere, it exposes a later
// rollback of the store or a cut archive.
func (s *Store) Checkpoint(ctx context.Context) ([]byte, error) {
	head, err := s.inner().Log().Head(ctx)
	if err != nil {
		return nil, err
	}
	return s.inner().Sign(head)
}

// CheckCheckpoint returns an error that wraps [ErrRolledBack] unless the log still holds what the
// checkpoint's envelope vouches for.
func (s *Store) CheckCheckpoint(ctx context.Context, envelope []byte) error {
	key, err := wire.ReadPublicKey(filepath.Join(s.Dir(), store.PublicKeyFile))
	if err != nil {
		return err
	}
	checkpoint, err := store.OpenCheckpoint(envelope, key, s.Audience(), s.Root())
	if err != nil {
		return err
	}
	held, err := s.inner().Log().Holds(ctx, checkpoint.Sequence, checkpoint.Head)
	if err == nil && !held {
		err = fmt.Errorf("%w: it lacks record %d as the checkpoint has it", ErrRolledBack, checkpoint.Sequence)
	}
	return err
}
