package guard

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/archivefile"
	"github.com/tac/tac/internal/gateway/calls"
)

// book keeps the index of a store's calls up to date with its log. A file in the store's folder caches that index, and may
// be deleted at any moment.
type book struct {
	*calls.Index
	store *consumer.Store
	saved storage.Head
}

// openBook returns a book that has caught up.
func openBook(ctx context.Context, s *consumer.Store) (*book, error) {
	cache, _ := os.ReadFile(filepath.Join(s.Dir(), cacheFile)) // Without it, the log is read from its start.
	b := &book{Index: calls.Decode(cache), store: s}
	b.saved = b.Head
	return b, b.catchUp(ctx)
}

// withBook lends an operator's command a book, and then renews the cache.
func withBook(ctx context.Context, s *consumer.Store, use func(*book) error) error {
	b, err := openBook(ctx, s)
	if err != nil {
		return err
	}
	defer b.save(ctx)
	return use(b)
}

// CacheCalls brings a gateway's cache of its calls up to date, so that the gateway can start without the folder that the
// store was just pruned to. It leaves any other store alone.
func CacheCalls(ctx context.Context, s *consumer.Store) error {
	if _, _, err := s.Series(ctx, calls.Series); errors.Is(err, consumer.ErrUnknownSeries) {
		return nil
	}
	return withBook(ctx, s, func(*book) error { return nil })
}

// catchUp takes in the new records. If the log does not go on from the index, it starts again from the first record (C1).
func (b *book) catchUp(ctx context.Context) error {
	err := advance(ctx, b.store, b.Index)
	if errors.Is(err, storage.ErrDamaged) || errors.Is(err, storage.ErrRolledBack) {
		rebuilt := calls.New()
		if err = advance(ctx, b.store, rebuilt); err == nil {
			b.Index = rebuilt
		}
	}
	return err
}

// advance gives an index the records that it lacks: from the database or, where that has lost them, from the archive.
func advance(ctx context.Context, s *consumer.Store, x *calls.Index) error {
	err := fromDatabase(ctx, s, x)
	if !errors.Is(err, storage.ErrPruned) && !errors.Is(err, storage.ErrDamaged) {
		return err
	}
	if err := fromArchive(ctx, s.Archive(), x.Head.Sequence, math.MaxInt64, x.Apply); err != nil {
		return err
	}
	return fromDatabase(ctx, s, x)
}

func fromDatabase(ctx context.Context, s *consumer.Store, x *calls.Index) error {
	head, err := s.Log().Head(ctx)
	if err == nil && head.Sequence > x.Head.Sequence {
		err = s.Log().Records(ctx, x.Head.Sequence, head.Sequence, x.Apply)
	}
	switch {
	case err != nil || x.Head == head:
		return err
	case x.Head.Sequence < head.Sequence:
		return fmt.Errorf("record %d is %w in the store: it is missing", x.Head.Sequence+1, storage.ErrDamaged)
	}
	return fmt.Errorf("%w: it lacks record %d as it was seen before", storage.ErrRolledBack, x.Head.Sequence)
}

// fromArchive calls each for the archive's records that are numbered above after and up to last, as far as it has them.
// It checks nothing, so each must.
func fromArchive(ctx context.Context, archive storage.Archive, after, last int64, each func(wire.Record) error) (err error) {
	file, err := archive.Open() // It comes first, so that a seal made meanwhile takes no record away.
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	read := func(text io.Reader) error {
		lines := bufio.NewScanner(text)
		for lines.Buffer(nil, archivefile.MaxLine); after < last && ctx.Err() == nil && lines.Scan(); {
			if archivefile.ParseBase(lines.Bytes()) != after+1 { // A seal's lines repeat the number of its last record.
				continue
			}
			if record, unfinished := archivefile.ParseLine(lines.Bytes()); unfinished == nil {
				if err := each(record); err != nil {
					return err
				}
				after++
			}
		}
		return errors.Join(lines.Err(), ctx.Err())
	}
	segments, err := archivefile.Segments(archive)
	for _, segment := range segments {
		if err == nil && after < min(segment.Last, last) {
			err = segment.Read(archive, read)
		}
	}
	if err != nil {
		return err
	}
	return read(io.NewSectionReader(file, 0, math.MaxInt64))
}

// recordWith returns the record with that number, whose payload must have that digest.
func recordWith(ctx context.Context, s *consumer.Store, sequence int64, digest wire.Digest) (found wire.Record, err error) {
	found.Sequence = sequence
	keep := func(record wire.Record) error {
		found = record
		return nil
	}
	if s.Log().Records(ctx, sequence-1, sequence, keep) == nil && wire.Sum(found.Payload) == digest {
		return found, nil
	}
	if err := fromArchive(ctx, s.Archive(), sequence-1, sequence, keep); err != nil {
		return found, err
	}
	return found, calls.CheckPayload(found, digest)
}

// save renews the cache. A cache that is missing or cut short costs only time, so nothing is synced and no error counts.
func (b *book) save(ctx context.Context) {
	if b.catchUp(context.WithoutCancel(ctx)) != nil || b.Head == b.saved {
		return
	}
	cache, err := b.Encode()
	partial, createErr := os.CreateTemp(b.store.Dir(), ".partial-*")
	if createErr != nil {
		return
	}
	defer os.Remove(partial.Name())
	_, writeErr := partial.Write(cache)
	if errors.Join(err, writeErr, partial.Close()) == nil && os.Rename(partial.Name(), filepath.Join(b.store.Dir(), cacheFile)) == nil {
		b.saved = b.Head
	}
}

// errStale is for a slot that another gateway has taken first. Gateways take slots without a lock, and try again.
var errStale = errors.New("other gateways keep taking the next slot")

// mostTries bounds how often one of them tries.
const mostTries = 100

// inNextSlot calls try, after catching up, until that no longer fails with [errStale]. The slot numbered Next is then free.
func (b *book) inNextSlot(ctx context.Context, try func() error) error {
	err := errStale
	for tries := 0; tries < mostTries && errors.Is(err, errStale); tries++ {
		switch err = b.catchUp(ctx); {
		case err != nil:
		case b.Stuck:
			if err = b.store.CloseEpisode(ctx, calls.Slot(b.Next).Episode); err == nil {
				err = errStale
			}
		default:
			err = try()
		}
	}
	return err
}

// binding returns that of the next slot.
func (b *book) binding(operation string, level int, payload []byte) *wire.Binding {
	return &wire.Binding{
		Audience: b.store.Audience(), Series: calls.Series, Number: b.Next / calls.EpisodeVisits, Visit: calls.Slot(b.Next).Visit, Role: calls.Role,
		Agent: calls.Role, Operation: operation, Resource: resource, RequestedAutonomy: level, PayloadDigest: wire.Sum(payload),
	}
}

// fill commits the messages of the next slot together. The last of them must get the outcome that is wanted.
func (b *book) fill(ctx context.Context, wanted wire.Outcome, messages ...consumer.Message) error {
	answers, err := b.store.SubmitAll(ctx, messages...)
	if err != nil {
		return err
	}
	switch last := answers[len(answers)-1]; {
	case last.Outcome == wanted:
		return nil
	case last.Outcome != wire.Rejected || last.Reason == wire.EpisodeClosed || last.Reason == wire.ContextMismatch:
		return errStale
	default:
		return fmt.Errorf("the store answers the %s with %s", wire.KindOf(messages[len(answers)-1].Envelope), last)
	}
}
