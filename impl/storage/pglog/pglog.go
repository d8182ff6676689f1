// Package pglog keeps a [storage.Log] in PostgreSQL. One database holds any number of logs, which do not wait for
// each other. A handle keeps nothing in a session, so it reconnects by itself and may sit behind a pooler. It is a
// [storage.Withholder].
package pglog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/access"
)

// handle is an open log. It finds its rows by its audience in every statement, since a restore may renumber the logs.
type handle struct {
	identity storage.Identity
	pool     *pgxpool.Pool
	hosts    int
	// patience bounds each connection, each round trip, the wait for the lock, and the search for the outcome of a commit.
	patience time.Duration
	// sightings has a [sighting] for each process of the server, by when that started.
	sightings sync.Map
}

// Create makes a log that holds the identity's genesis entry and all that fill, if it is not nil, appends. The
// log appears whole or not at all, and never replaces one with the same audience.
func Create(url string, identity storage.Identity, fill func(storage.Tx) error) error {
	return write(url, identity, func(tx *transaction, made bool) error {
		if !made {
			return fmt.Errorf("the database has a store with the audience %q already", identity.Audience)
		}
		if fill == nil {
			return nil
		}
		return fill(tx)
	})
}

// Amend is an update by a recovery, after which the log takes commits again. It makes the log if the database has none.
// Unless withheld is empty, the log reports that reason to withhold claims until it is released.
// Only this module can call it.
func Amend(_ access.Key, url string, identity storage.Identity, withheld string, fill func(storage.Tx) error) error {
	return write(url, identity, func(tx *transaction, _ bool) error {
		tx.pending.and(withhold, identity.Audience, withheld)
		return fill(tx)
	})
}

// write commits what work does to a log that it has made if need be.
func write(url string, identity storage.Identity, work func(tx *transaction, made bool) error) error {
	h, err := connect(url, identity)
	if err != nil {
		return err
	}
	defer h.pool.Close()
	if err := h.send(context.Background(), statement(schema).and(upgrade)); err != nil {
		return err
	}
	return h.commit(func(tx *transaction) error {
		made, err := tx.lockOrMake()
		if err != nil {
			return err
		}
		tx.adopt()
		return work(tx, made)
	})
}

// lockOrMake takes the log's lock, and makes the log first unless the database has it.
func (tx *transaction) lockOrMake() (made bool, err error) {
	if err := tx.lock(); !errors.Is(err, pgx.ErrNoRows) {
		return false, err
	}
	tx.pending.and(insertStore, tx.identity.Audience, version).and(selectStanding, tx.identity.Audience).onRow(tx.scan)
	if err = tx.flush(); err == nil {
		err = tx.Append(tx.identity.Genesis())
	}
	return true, err
}

// Open opens the log with that identity. If the database has none, the error wraps [fs.ErrNotExist].
func Open(url string, identity storage.Identity) (storage.Log, error) {
	h, err := connect(url, identity)
	if err != nil {
		return nil, err
	}
	if err := h.find(); err != nil {
		h.pool.Close()
		return nil, err
	}
	return h, nil
}

func (h *handle) find() error {
	var s standing
	err := h.send(context.Background(), statement(selectStanding, h.identity.Audience).onRow(s.scan))
	if code(err) == undefinedColumn || code(err) == undefinedTable {
		err = h.send(context.Background(), statement(upgrade))
	}
	// The place of an earlier release's log is recorded now, so that a standby has it before the first claim.
	if err == nil && s.recorded.origin == "" {
		err = h.Update(func(storage.Tx) error { return nil })
	}
	if errors.Is(err, pgx.ErrNoRows) || code(err) == undefinedTable {
		return fmt.Errorf("the database has no store with the audience %q: %w", h.identity.Audience, fs.ErrNotExist)
	}
	return err
}

func (h *handle) Identity() storage.Identity { return h.identity }

func (h *handle) Close() error {
	h.pool.Close()
	return nil
}
