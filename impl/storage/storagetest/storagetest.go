// Package storagetest is the one suite that every [storage.Log] passes. Each case holds a new log to a
// part of the contract that the comments of package storage state.
package storagetest

import (
	"context"
	"crypto/sha512"
	"errors"
	"fmt"
	"reflect"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// Create makes a log that holds only the identity's genesis entry, and returns a way to open handles on it.
type Create func(storage.Identity) (open func() (storage.Log, error), err error)

// Case is one part of the contract.
type Case struct {
	Name string
	run  func(*trial) error
}

// ErrBreach is wrapped by the error of a case whose log answers against the contract. Any other error is the log's.
var ErrBreach = errors.New("the log breaks its contract")

// Cases returns the suite.
func Cases() []Case {
	return []Case{
		{"genesis", genesis}, {"records", records}, {"many-records", manyRecords}, {"history", history},
		{"provisioning", provisioning}, {"tallies", tallies}, {"series-length", seriesLength},
		{"unsettled", unsettled}, {"upkeep", upkeep}, {"lookalikes", lookalikes}, {"repetition", repetition},
		{"abandoned", abandoned}, {"repeats", repeats}, {"isolation", isolation}, {"turns", turns},
	}
}

// Run makes a log, and checks it through two handles.
func (c Case) Run(ctx context.Context, create Create) (err error) {
	root, err := wire.GenerateKey(wire.Ed25519)
	if err != nil {
		return err
	}
	t := &trial{ctx: ctx, identity: storage.Identity{Audience: "suite", Root: root.Public()}}
	t.entries = []storage.Entry{t.identity.Genesis()}
	open, err := create(t.identity)
	if err != nil {
		return err
	}
	for _, handle := range []*storage.Log{&t.writer, &t.reader} {
		if *handle, err = open(); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, (*handle).Close()) }()
	}
	return c.run(t)
}

// trial is a log under test, and the entries that it should hold.
type trial struct {
	ctx            context.Context
	identity       storage.Identity
	writer, reader storage.Log
	entries        []storage.Entry
}

// next makes the entry that follows those made before. Its fields all differ from each other.
func (t *trial) next(kind wire.Kind, episode string, index int64) storage.Entry {
	n := int64(len(t.entries))
	e := storage.Entry{
		Sequence: n, Kind: kind, Episode: episode, Index: index,
		Body: fmt.Appendf(nil, `{"n":%d}`, n), Note: fmt.Appendf(nil, "note %d", n),
		Signature: fmt.Appendf(nil, "signature %d", n), Payload: fmt.Appendf(nil, "payload %d", n), Time: 1000 + n,
	}
	e.Chain = t.entries[n-1].Chain.Link(sha512.Sum384(e.Data(nil)))
	if episode == "" {
		e.Index = n
	}
	for _, earlier := range append(t.entries, e) {
		if episode != "" && earlier.Episode == episode {
			e.Stream = earlier.Sequence
			break
		}
	}
	t.entries = append(t.entries, e)
	return e
}

func (t *trial) commit(entries ...storage.Entry) error {
	return t.writer.Update(func(tx storage.Tx) error { return tx.Append(entries...) })
}

func (t *trial) head(sequence int) storage.Head {
	return storage.Head{Sequence: int64(sequence), Chain: t.entries[sequence].Chain}
}

// endsAt demands that both handles have this head, in a transaction and outside one.
func (t *trial) endsAt(sequence int) (err error) {
	for _, log := range []storage.Log{t.writer, t.reader} {
		err = errors.Join(err, got(log.Head(t.ctx)).is(t.head(sequence), "the head"), log.View(func(s storage.Snapshot) error {
			return got(s.Head()).is(t.head(sequence), "a snapshot's head")
		}))
	}
	return err
}

// answer is what a call returned.
type answer[T any] struct {
	value T
	err   error
}

func got[T any](value T, err error) answer[T] { return answer[T]{value, err} }

func (a answer[T]) is(want T, what string) error {
	if a.err == nil && !reflect.DeepEqual(a.value, want) {
		return fmt.Errorf("%w: %s is %.300s, and should be %.300s", ErrBreach, what, fmt.Sprint(a.value), fmt.Sprint(want))
	}
	return a.err
}

// failsWith demands that err is, or wraps, want.
func failsWith(err, want error, what string) error {
	if errors.Is(err, want) {
		return nil
	}
	return errors.Join(fmt.Errorf("%w: %s should fail with %q", ErrBreach, what, want.Error()), err)
}
