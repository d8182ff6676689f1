package replay

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tac/tac/harness/corpus"
	"github.com/tac/tac/harness/internal/unsigned"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// submitters is how many episodes are under way at once, so that their commits are shared.
const submitters = 48

func consumeUnsigned(ctx context.Context, path string, c *corpus.Corpus, controller wire.Controller) (stored, error) {
	store, err := unsigned.Create(path)
	if err != nil {
		return stored{}, err
	}
	defer store.Close()
	for _, e := range c.Episodes {
		var receipts []*wire.Receipt
		var payloads [][]byte
		for _, row := range e.Rows {
			receipts, payloads = append(receipts, new(target.World).Receipt(row.Position)), append(payloads, row.Payload)
		}
		episode, err := store.Episode(controller, e.Roles)
		if err == nil {
			err = errors.Join(ctx.Err(), episode.Consume(receipts, payloads))
		}
		if err != nil {
			return stored{}, err
		}
	}
	transitions, err := store.Transitions()
	return stored{transitions: transitions}, err
}

// consumeSigned signs each receipt once and submits it to every store, since a receipt does not name its rule.
func consumeSigned(ctx context.Context, dir string, c *corpus.Corpus, controllers []wire.Controller, options Options) ([]stored, error) {
	w := target.NewWorld(options.Algorithm)
	if err := fill(ctx, dir, w, c, controllers); err != nil {
		return nil, err
	}
	var links *linker
	if options.Links {
		links = newLinker(c, w.Observer.Public())
	}
	held := make([]stored, len(controllers))
	var group errgroup.Group
	for i, controller := range controllers {
		group.Go(func() (err error) {
			held[i], err = readBack(ctx, filepath.Join(dir, controller.Rule), links)
			return err
		})
	}
	return held, group.Wait()
}

// fill leaves a closed store in dir for each controller, named after its rule.
func fill(ctx context.Context, dir string, w *target.World, c *corpus.Corpus, controllers []wire.Controller) (err error) {
	grants := w.Grants(1)
	roles := &grants.Observers[0].Roles
	for _, e := range c.Episodes {
		*roles = append(*roles, e.Roles...)
	}
	slices.Sort(*roles)
	*roles = slices.Compact(*roles)
	var stores []*consumer.Store
	defer func() {
		for _, store := range stores {
			err = errors.Join(err, store.Close())
		}
	}()
	for _, controller := range controllers {
		store, err := consumer.Create(filepath.Join(dir, controller.Rule), w.Root.Public(), w.Audience)
		if err != nil {
			return err
		}
		stores = append(stores, store)
		if err := target.Submit(ctx, store, target.Sign(w.Root, grants), nil); err != nil {
			return err
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(submitters * len(stores))
	for _, e := range c.Episodes {
		receipts := sync.OnceValue(func() (envelopes [][]byte) {
			for _, row := range e.Rows {
				envelopes = append(envelopes, target.Sign(w.Observer, w.Receipt(row.Position)))
			}
			return envelopes
		})
		for i, store := range stores {
			group.Go(func() error { return deliver(ctx, store, *w, e, controllers[i], receipts) })
		}
	}
	return group.Wait()
}

func deliver(ctx context.Context, to target.Submitter, w target.World, e corpus.Episode, controller wire.Controller,
	receipts func() [][]byte,
) error {
	var positions []target.Position
	for _, row := range e.Rows {
		positions = append(positions, row.Position)
	}
	w.Roles = e.Roles
	plan := w.Plan(positions)
	plan.Admission, plan.Controller = false, controller
	err := target.Submit(ctx, to, target.Sign(w.Root, plan), nil)
	for i := 0; i < len(positions) && err == nil; i++ {
		err = target.Submit(ctx, to, receipts()[i], positions[i].Payload)
	}
	if err != nil {
		return fmt.Errorf("episode %q: %w", e.Name, err)
	}
	return nil
}

// readBack opens a store again and reads its transitions. With a linker, it also counts those whose slot has a
// sound receipt.
func readBack(ctx context.Context, dir string, links *linker) (held stored, err error) {
	store, err := consumer.Open(dir)
	if err != nil {
		return stored{}, err
	}
	defer store.Close()
	sound := map[wire.Slot]bool{}
	err = store.Records(ctx, 0, func(record wire.Record) error {
		kind := wire.KindOf(record.Data)
		if kind != wire.KindApplication && (kind != wire.KindReceipt || links == nil) {
			return nil
		}
		message, err := record.Parse()
		if err != nil {
			return err
		}
		switch body := message.Body.(type) {
		case *wire.Application:
			held.transitions = append(held.transitions, body.Transitions...)
		case *wire.Receipt:
			sound[body.Slot()] = links.sound(record, message, body)
		}
		return nil
	})
	for _, t := range held.transitions {
		if sound[wire.Slot{Episode: t.Episode, Visit: t.Visit, Role: t.Role}] {
			held.links++
		}
	}
	return held, err
}

// linker ties stored receipts to the corpus. It is safe for concurrent use.
type linker struct {
	rows     map[wire.Slot]corpus.Row
	observer *wire.PublicKey
	verified sync.Map // of func() bool, by the SHA-256 of an envelope
}

func newLinker(c *corpus.Corpus, observer *wire.PublicKey) *linker {
	l := &linker{rows: map[wire.Slot]corpus.Row{}, observer: observer}
	for _, e := range c.Episodes {
		for _, row := range e.Rows {
			l.rows[row.Slot] = row
		}
	}
	return l
}

// sound reports whether a stored receipt verifies, and signs the corpus's very payload and observation.
func (l *linker) sound(record wire.Record, message *wire.Message, receipt *wire.Receipt) bool {
	verify := sync.OnceValue(func() bool { return message.Verify(l.observer) })
	first, _ := l.verified.LoadOrStore(sha256.Sum256(record.Data), verify)
	row := l.rows[receipt.Slot()]
	return first.(func() bool)() && receipt.PayloadDigest == wire.Sum(row.Payload) &&
		bytes.Equal(record.Payload, row.Payload) && receipt.Observation == row.Observation
}
