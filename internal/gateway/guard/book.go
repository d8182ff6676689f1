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
	"github.com/tac/tac/internal/folder"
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

// withBook opens a book for an operator's command, and then renews the cache.
func withBook(ctx context.Context, s *consumer.Store, use func(*book) error) error {
	b, err := openBook(ctx, s)
	if err != nil {
		return err
	}
	err = use(b)
	_ = b.save(ctx) // The next reader catches up from the log.
	return err
}

// CacheCalls brings a gateway's cache of its calls up to date, so that the gateway can start without the folder that the
// store was just pruned to. It leaves any other store alone.
func CacheCalls(ctx context.Context, s *consumer.Store) error {
	if _, _, err := s.Series(ctx, calls.Series); errors.Is(err, consumer.ErrUnknownSeries) {
		return nil
	} else if err != nil {
		return err
	}
	b, err := openBook(ctx, s)
	if err != nil {
		return err
	}
	return b.save(ctx)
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
// It verifies nothing, so each must do that.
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
	_ = s.Log().Records(ctx, sequence-1, sequence, keep) // The archive is read if this does not give the payload.
	if wire.Sum(found.Payload) == digest {
		return found, nil
	}
	if err := fromArchive(ctx, s.Archive(), sequence-1, sequence, keep); err != nil {
		return found, err
	}
	return found, calls.CheckPayload(found, digest)
}

// save catches up and renews the cache. A cache that is missing or cut short is built again from the log, so nothing is synced.
func (b *book) save(ctx context.Context) error {
	if err := b.catchUp(context.WithoutCancel(ctx)); err != nil || b.Head == b.saved {
		return err
	}
	cache, err := b.Encode()
	if err != nil {
		return err
	}
	partial, err := os.CreateTemp(b.store.Dir(), partialFile)
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	_, err = partial.Write(cache)
	if err := errors.Join(err, partial.Close()); err != nil {
		return err
	}
	if err := os.Rename(partial.Name(), filepath.Join(b.store.Dir(), cacheFile)); err != nil {
		return err
	}
	b.saved = b.Head
	return nil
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

// note logs an act of the operator's as a binding in the next slot. No visit follows it, so its episode is closed.
func (b *book) note(ctx context.Context, act, about string, payload []byte) error {
	ingress, err := readKey(b.store, folder.IngressKey)
	if err != nil {
		return err
	}
	return b.inNextSlot(ctx, func() error {
		binding := b.binding(act, 0, payload)
		binding.Resource = about
		envelope, err := wire.Sign(ingress, binding)
		if err != nil {
			return err
		}
		if err := b.fill(ctx, wire.Installed, consumer.Message{Envelope: envelope}); err != nil {
			return err
		}
		return b.store.CloseEpisode(ctx, binding.Slot().Episode)
	})
}
