// Package consumer is the TAC controller on a durable store. It authenticates signed messages,
// consumes each at most once, applies complete visits in order and records what may run.
//
// A [Store] is safe for many goroutines, and several processes may open the same folder. Every
// answer is given only once it is on disk and, if it takes authority away, in the archive. A refused message is an [wire.Answer], not an error; an
// error means that the store could not answer, and sending the message again is always safe.
//
// Nothing in a store is encrypted, and nothing expires.
package consumer

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/internal/store"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/internal/archivefile"
	"github.com/tac/tac/internal/folder"
)

// The errors to branch on, with errors.Is.
var (
	ErrNoStore        = errors.New("there is no store")
	ErrNewerStore     = storage.ErrNewer
	ErrClosed         = store.ErrClosed
	ErrRolledBack     = storage.ErrRolledBack
	ErrDamaged        = storage.ErrDamaged
	ErrUnavailable    = storage.ErrUnavailable
	ErrBusy           = storage.ErrBusy
	ErrWithheld       = storage.ErrWithheld
	ErrPruned         = storage.ErrPruned
	ErrUnknownEpisode = machine.ErrUnknownEpisode
	ErrUnknownSeries  = errors.New("no such series")
)

// Store is an open store.
type Store struct {
	dir       string
	options   Options // with every default filled in, but for the key
	core      *store.Store
	publisher *archivefile.Publisher
	release   func() error // lets a repair into the folder again
}

// Close waits for the commits under way and closes the store. A call that still has to read or publish then fails.
func (s *Store) Close() error { return errors.Join(s.core.Close(), s.release()) }

// Core returns what package dispatch builds on. Only this module can call it.
func (s *Store) Core(access.Key) *store.Store { return s.core }

// Dir returns the store's folder.
func (s *Store) Dir() string { return s.dir }

// Audience returns the store's name.
func (s *Store) Audience() string { return s.Log().Identity().Audience }

// Root returns the key that provisions the store.
func (s *Store) Root() *wire.PublicKey { return s.Log().Identity().Root }

// Log returns the store's log, for reading.
func (s *Store) Log() storage.Reader { return s.options.Log }

// Archive returns the file to which the log is published.
func (s *Store) Archive() storage.Archive { return s.options.Archive }

// Settings returns the store's options, with every default but the key filled in. Only this module can call it.
func (s *Store) Settings(access.Key) Options { return s.options }

// Message is an envelope and, for a request or a receipt, its payload.
type Message struct{ Envelope, Payload []byte }

// Submit decides one envelope. Only a request or a receipt has a payload, which must not be changed
// until Submit returns.
func (s *Store) Submit(ctx context.Context, envelope, payload []byte) (wire.Answer, error) {
	answers, err := s.SubmitAll(ctx, Message{envelope, payload})
	if err != nil {
		return wire.Answer{}, err
	}
	return answers[0], nil
}

// SubmitAll decides messages in order and in one commit, with no other message between them. It stops after the
// first that the store does not hold (see [wire.Answer.Held]), and returns the answers up to that one. The
// messages before it stand.
func (s *Store) SubmitAll(ctx context.Context, messages ...Message) ([]wire.Answer, error) {
	var inputs []*store.Message
	var unreadable []wire.Answer // the answer to the message after the inputs, if there is one
	for _, message := range messages {
		input, rejection := s.core.Prepare(message.Envelope, message.Payload)
		if rejection != nil {
			unreadable = []wire.Answer{{Outcome: wire.Rejected, Reason: rejection.Reason, Detail: rejection.Detail}}
			break
		}
		inputs = append(inputs, input)
	}
	if len(inputs) == 0 {
		return unreadable, nil
	}
	var answers []wire.Answer
	var withdrawal storage.Head // the end of the log after the last message that takes authority away
	err := s.core.Update(ctx, func(m *machine.Machine) error {
		for _, input := range inputs {
			answer, err := m.Submit(input.Input)
			answers = append(answers, answer)
			if !answer.Held() { // None is, after an error.
				return err
			}
			if input.Withdraws {
				withdrawal = m.Head()
			}
		}
		answers = append(answers, unreadable...)
		return nil
	})
	if err == nil && withdrawal != (storage.Head{}) {
		err = s.publish(ctx, withdrawal)
	}
	if err != nil {
		return nil, err
	}
	return answers, nil
}

// publish puts a withdrawal of authority in the archive, on disk, so that it outlives the database.
func (s *Store) publish(ctx context.Context, withdrawal storage.Head) error {
	_, err := s.publisher.PublishUpTo(context.WithoutCancel(ctx), withdrawal)
	return err
}

// CloseEpisode seals an episode: it takes no new message, and what is decided stands.
func (s *Store) CloseEpisode(ctx context.Context, episode string) error {
	var closure storage.Head
	if err := s.core.Update(ctx, func(m *machine.Machine) error {
		err := m.Close(episode)
		closure = m.Head()
		return err
	}); err != nil {
		return err
	}
	return s.publish(ctx, closure)
}

// Records calls each for every committed record numbered from first on, in order. The log starts at 0.
// For records that are only in the archive now, the error wraps [ErrPruned]; package archive reads those too.
func (s *Store) Records(ctx context.Context, first int64, each func(wire.Record) error) error {
	head, err := s.Log().Head(ctx)
	if err != nil {
		return err
	}
	return s.Log().Records(ctx, first-1, head.Sequence, each)
}

// Checkpoint signs the end of the log with the consumer's key. Kept elsewhere, it exposes a later
// rollback of the store or a cut archive.
func (s *Store) Checkpoint(ctx context.Context) ([]byte, error) {
	head, err := s.core.Head(ctx)
	if err != nil {
		return nil, err
	}
	key, err := s.Key()
	if err != nil {
		return nil, err
	}
	return store.SignCheckpoint(key, s.Log().Identity(), head)
}

// CheckCheckpoint returns an error that wraps [ErrRolledBack] unless the log still holds what the
// checkpoint's envelope vouches for.
func (s *Store) CheckCheckpoint(ctx context.Context, envelope []byte) error {
	key, err := s.PublicKey()
	if err != nil {
		return err
	}
	head, err := store.OpenCheckpoint(envelope, key, s.Log().Identity())
	if err != nil {
		return err
	}
	return archivefile.Demand(ctx, s.Log(), head, "the checkpoint")
}

// Key returns the consumer's key, which signs checkpoints and seals.
func (s *Store) Key() (*wire.PrivateKey, error) {
	if s.options.Key != nil {
		return s.options.Key, nil
	}
	return wire.ReadPrivateKey(filepath.Join(s.dir, folder.PrivateKey))
}

// PublicKey returns the key that checks what [Store.Key] signed.
func (s *Store) PublicKey() (*wire.PublicKey, error) {
	if s.options.Key != nil {
		return s.options.Key.Public(), nil
	}
	return wire.ReadPublicKey(filepath.Join(s.dir, folder.PublicKey))
}
