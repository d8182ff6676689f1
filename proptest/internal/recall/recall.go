// Package recall checks how a store reads its state back from its log: what it keeps in memory, and what it does
// with entries that are not what it wrote. The log is seen through a lens that counts and alters what is read.
package recall

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/seam"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/target"
)

// lens is a log that notes each read of an episode, and can show other entries than it has.
type lens struct {
	*seam.Faulty
	reads []string // such as "e:2", for two entries of the episode e
	alter func([]storage.Entry) []storage.Entry
}

func (l *lens) View(work func(storage.Snapshot) error) error {
	return l.Faulty.View(func(s storage.Snapshot) error { return work(seen{s, l, nil}) })
}

func (l *lens) Update(work func(storage.Tx) error) error {
	return l.Faulty.Update(func(tx storage.Tx) error { return work(seen{tx, l, tx}) })
}

// seen is a transaction of a lens.
type seen struct {
	storage.Snapshot
	lens *lens
	tx   storage.Tx
}

func (s seen) Append(entries ...storage.Entry) error { return s.tx.Append(entries...) }

func (s seen) History(episode string, after int64) ([]storage.Entry, error) {
	entries, err := s.Snapshot.History(episode, after)
	s.lens.reads = append(s.lens.reads, fmt.Sprint(episode, ":", len(entries)))
	return s.lens.alter(slices.Clone(entries)), err
}

func (s seen) Provisioning(after int64) ([]storage.Entry, error) {
	entries, err := s.Snapshot.Provisioning(after)
	return s.lens.alter(slices.Clone(entries)), err
}

// bench is a store of one role behind a lens. Its methods keep the first error, and do nothing after it.
type bench struct {
	*target.World
	*lens
	ctx   context.Context
	store *target.Local
	err   error
}

// on makes a case of what play does to a new store that keeps about cachedSlots slots in memory.
func on(name string, cachedSlots int, play func(*bench)) check.Case {
	return check.Case{Name: name, Run: func(ctx context.Context, dir string) error {
		b := &bench{World: target.NewWorld(wire.Ed25519, "a"), ctx: ctx}
		log := storage.NewMemoryLog(storage.Identity{Audience: b.Audience, Root: b.Root.Public()})
		b.lens = &lens{Faulty: &seam.Faulty{Log: log}, alter: slices.Clone[[]storage.Entry]}
		options := consumer.Options{Log: b.lens, Archive: new(storage.MemoryArchive), Key: b.Root, CachedSlots: cachedSlots}
		opened, err := target.With(options, dir)
		if err != nil {
			return err
		}
		b.store = opened.(*target.Local)
		play(b)
		if err := b.store.Close(); b.err == nil && !errors.Is(err, consumer.ErrClosed) {
			return err
		}
		return b.err
	}}
}

func (b *bench) do(work func() error) {
	if b.err == nil {
		b.err = work()
	}
}

func (b *bench) demand(holds bool, format string, args ...any) {
	if b.err == nil && !holds {
		b.err = check.Violated(format, args...)
	}
}

func (b *bench) install(key *wire.PrivateKey, body wire.Signable) {
	b.do(func() error { return target.Submit(b.ctx, b.store, target.Sign(key, body), nil) })
}

func (b *bench) deliver(positions ...target.Position) {
	b.do(func() error { return b.Deliver(b.ctx, b.store, positions...) })
}
