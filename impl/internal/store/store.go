// Package store joins the machine to its log on disk. It is the inside of consumer.Store, which the
// archive and the dispatcher reach by conversion.
package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/tac/tac/impl/internal/durable"
	"github.com/tac/tac/impl/internal/logdb"
	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// The files of a store's folder.
const (
	DatabaseFile      = "store.db"
	ArchiveFile       = "archive.jsonl"
	KeyFile           = keyName + ".key"
	PublicKeyFile     = keyName + ".pub"
	AdminTokenFile    = "admin.token"
	ExecutorTokenFile = "executor.token"

	keyName = "consumer"
)

// cachedSlots bounds the episodes held in memory, to about 30 MB.
const cachedSlots = 32 << 10

const smallMessage = 64 << 10

// The errors that callers can branch on.
var (
	ErrNoStore    = errors.New("there is no store")
	ErrClosed     = errors.New("the store is closed")
	ErrRolledBack = errors.New("the store was rolled back or rewritten")
)

// Store is an open store. It is safe for concurrent use.
type Store struct {
	dir     string
	root    *wire.PublicKey
	db      *logdb.DB
	machine *machine.Machine
	queue   queue
	turns   chan struct{}

	rolledBack error // once the log has been seen to shrink
}

// Create makes a store in dir, which must be empty or not exist.
func Create(dir string, root *wire.PublicKey, audience string) error {
	_, genesis := machine.New(audience, root, nil, 0)
	if _, err := wire.Decode(genesis.Kind, genesis.Body); err != nil {
		return fmt.Errorf("the audience %q is not usable: %w", audience, err)
	}
	key, err := wire.GenerateKey(root.Algorithm())
	if err != nil {
		return err
	}
	rootPEM, err := root.PEM()
	if err != nil {
		return err
	}
	return durable.Folder(dir, func() error {
		if err := key.WriteFiles(filepath.Join(dir, keyName)); err != nil {
			return err
		}
		for _, name := range []string{AdminTokenFile, ExecutorTokenFile} {
			if err := durable.Write(filepath.Join(dir, name), []byte(rand.Text()+"\n")); err != nil {
				return err
			}
		}
		return logdb.Create(filepath.Join(dir, DatabaseFile), logdb.Identity{Audience: audience, Root: rootPEM}, genesis)
	})
}

// Open opens the store in dir.
func Open(dir string) (*Store, error) {
	path := filepath.Join(dir, DatabaseFile)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w in %s: it has no %s", ErrNoStore, dir, DatabaseFile)
	}
	db, err := logdb.Open(path)
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	s := &Store{dir: dir, db: db, turns: make(chan struct{}, runtime.GOMAXPROCS(0))}
	if err := s.start(); err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", path, err), db.Close())
	}
	return s, nil
}

func (s *Store) start() error {
	var err error
	if s.root, err = wire.ParsePublicKey(s.db.Root); err != nil {
		return fmt.Errorf("its root key is damaged: %w", err)
	}
	var genesis storage.Entry
	s.machine, genesis = machine.New(s.db.Audience, s.root, s.db.Writer.History, cachedSlots)
	intact, err := s.db.Holds(context.Background(), genesis.Sequence, genesis.Chain.Digest())
	if err != nil {
		return err
	}
	if !intact {
		return errors.New("its audience or root key is not the one that its log began with")
	}
	return s.Do(context.Background(), func(*machine.Machine) error { return nil })
}

// Dir returns the store's folder.
func (s *Store) Dir() string { return s.dir }

// Root returns the store's root key.
func (s *Store) Root() *wire.PublicKey { return s.root }

// Log returns the database, for reading.
func (s *Store) Log() *logdb.DB { return s.db }

// Prepare parses a message and does its costly checks, outside any transaction. Its error is a
// *[wire.Rejection]. Small messages take turns for the cores, or the caller that is committing would
// queue behind all of them after each system call.
func (s *Store) Prepare(envelope, payload []byte) (*machine.Input, error) {
	if len(envelope)+len(payload) <= smallMessage {
		s.turns <- struct{}{}
		defer func() { <-s.turns }()
	}
	message, err := wire.Parse(envelope)
	if err != nil {
		return nil, err
	}
	return s.machine.Prepare(message, envelope, payload), nil
}

// Sign returns the consumer's signed checkpoint of a head.
func (s *Store) Sign(head storage.Head) ([]byte, error) {
	key, err := wire.ReadPrivateKey(filepath.Join(s.dir, KeyFile))
	if err != nil {
		return nil, err
	}
	return wire.Sign(key, &wire.Checkpoint{
		Audience: s.db.Audience, RootDigest: s.root.Digest(), Sequence: head.Sequence, Head: head.Chain.Digest(),
	})
}

// OpenCheckpoint returns the body of a checkpoint that key signed for this audience and root.
func OpenCheckpoint(envelope []byte, key *wire.PublicKey, audience string, root *wire.PublicKey) (*wire.Checkpoint, error) {
	message, err := wire.Parse(envelope)
	if err != nil {
		return nil, fmt.Errorf("the checkpoint is %w", err)
	}
	checkpoint, ok := message.Body.(*wire.Checkpoint)
	switch {
	case !ok:
		return nil, fmt.Errorf("a %s is no checkpoint", message.Body.Kind())
	case !message.Verify(key):
		return nil, errors.New("the checkpoint is not signed by this consumer's key")
	case checkpoint.Audience != audience || checkpoint.RootDigest != root.Digest():
		return nil, fmt.Errorf("the checkpoint is for another store (audience %q)", checkpoint.Audience)
	}
	return checkpoint, nil
}
