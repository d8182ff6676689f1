package replay

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tac/tac/harness/corpus"
	"github.com/tac/tac/harness/internal/unsigned"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// submitters is how many episodes are under way at once, so that their commits are shared.
const submitters = 48

func consumeUnsigned(ctx context.Context, dir string, c *corpus.Corpus, controller wire.Controller) (stored, error) {
	store, err := unsigned.Create(filepath.Join(dir, "unsigned.db"))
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

func consumeSigned(ctx context.Context, dir string, c *corpus.Corpus, controller wire.Controller, options Options) (stored, error) {
	w := target.NewWorld(options.Algorithm)
	grants := w.Grants(1)
	roles := &grants.Observers[0].Roles
	for _, e := range c.Episodes {
		*roles = append(*roles, e.Roles...)
	}
	slices.Sort(*roles)
	*roles = slices.Compact(*roles)
	store, err := consumer.Create(dir, w.Root.Public(), w.Audience)
	if err != nil {
		return stored{}, err
	}
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(submitters)
	if err = target.Submit(ctx, store, target.Sign(w.Root, grants), nil); err == nil {
		for _, e := range c.Episodes {
			group.Go(func() error { return deliver(running, store, *w, e, controller) })
		}
	}
	if err := errors.Join(err, group.Wait(), store.Close()); err != nil {
		return stored{}, err
	}
	if store, err = consumer.Open(dir); err != nil {
		return stored{}, err
	}
	defer store.Close()
	held, err := readTransitions(ctx, store)
	if err == nil && options.Links {
		held.links, err = countLinks(ctx, store, c, w.Observer.Public(), held.transitions)
	}
	return held, err
}

func deliver(ctx context.Context, to target.Submitter, w target.World, e corpus.Episode, controller wire.Controller) error {
	var positions []target.Position
	for _, row := range e.Rows {
		positions = append(positions, row.Position)
	}
	w.Roles = e.Roles
	plan := w.Plan(positions)
	plan.Admission, plan.Controller = false, controller
	err := target.Submit(ctx, to, target.Sign(w.Root, plan), nil)
	for i := 0; i < len(positions) && err == nil; i++ {
		err = target.Submit(ctx, to, target.Sign(w.Observer, w.Receipt(positions[i])), positions[i].Payload)
	}
	if err != nil {
		return fmt.Errorf("episode %q: %w", e.Name, err)
	}
	return nil
}

func readTransitions(ctx context.Context, store *consumer.Store) (held stored, err error) {
	err = store.Records(ctx, 0, func(record wire.Record) error {
		if wire.KindOf(record.Data) != wire.KindApplication {
			return nil
		}
		message, err := record.Parse()
		if err == nil {
			held.transitions = append(held.transitions, message.Body.(*wire.Application).Transitions...)
		}
		return err
	})
	return held, err
}

// countLinks counts the transitions whose slot has a stored receipt that verifies, and that signs the
// corpus's very payload and observation.
func countLinks(ctx context.Context, store *consumer.Store, c *corpus.Corpus, observer *wire.PublicKey, transitions []wire.Transition) (int, error) {
	rows := map[wire.Slot]corpus.Row{}
	for _, e := range c.Episodes {
		for _, row := range e.Rows {
			rows[row.Slot] = row
		}
	}
	signed := map[wire.Slot]bool{}
	err := store.Records(ctx, 0, func(record wire.Record) error {
		if wire.KindOf(record.Data) != wire.KindReceipt {
			return nil
		}
		message, err := record.Parse()
		if err != nil {
			return err
		}
		receipt := message.Body.(*wire.Receipt)
		row := rows[receipt.Slot()]
		signed[receipt.Slot()] = message.Verify(observer) && receipt.PayloadDigest == wire.Sum(row.Payload) &&
			bytes.Equal(record.Payload, row.Payload) && receipt.Observation == row.Observation
		return nil
	})
	links := 0
	for _, t := range transitions {
		if signed[wire.Slot{Episode: t.Episode, Visit: t.Visit, Role: t.Role}] {
			links++
		}
	}
	return links, err
}
