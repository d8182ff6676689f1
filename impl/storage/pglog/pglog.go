// Package pglog keeps a [storage.Log] in PostgreSQL. One database holds any number of logs, which do not wait for
// each other. A handle keeps nothing in a session, so it reconnects by itself and may sit behind a pooler.
package pglog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/tac/tac/impl/storage"
)

// defaultPatience holds unless the URL has a connect_timeout.
const defaultPatience = 10 * time.Second

// handle is an open log.
type handle struct {
	identity storage.Identity
	pool     *pgxpool.Pool
	id       int32 // of the log's row in tac_stores
	// patience bounds each round trip, the wait for the lock, and the search for the outcome of a commit.
	patience time.Duration
}

// Create makes a log that holds the identity's genesis entry and all that fill, if it is not nil, appends. The
// log appears whole or not at all, and never replaces one with the same audience.
func Create(url string, identity storage.Identity, fill func(storage.Tx) error) error {
	h, err := connect(url, identity)
	if err != nil {
		return err
	}
	defer h.pool.Close()
	if err := h.send(context.Background(), statement(schema)); err != nil {
		return err
	}
	return h.transact(func(tx *transaction) error {
		tx.pending.and(selectUnsafe).onRow(refuseUnsafe).and(insertStore, identity.Audience, version).into(&h.id)
		err := tx.flush()
		if errors.Is(err, pgx.ErrNoRows) {
			return fmt.Errorf("the database has a store with the audience %q already", identity.Audience)
		}
		if err != nil {
			return err
		}
		if err := tx.Append(identity.Genesis()); err != nil || fill == nil {
			return err
		}
		return fill(tx)
	})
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
	var found int
	batch := statement(selectUnsafe).onRow(refuseUnsafe)
	err := h.send(context.Background(), batch.and(selectStore, h.identity.Audience).into(&h.id, &found))
	switch {
	case errors.Is(err, pgx.ErrNoRows) || code(err) == undefinedTable:
		return fmt.Errorf("the database has no store with the audience %q: %w", h.identity.Audience, fs.ErrNotExist)
	case found > version:
		return fmt.Errorf("%w: its schema is version %d, and this release reads up to %d", storage.ErrNewer, found, version)
	}
	return err
}

var (
	isURL       = regexp.MustCompile(`^postgres(ql)?://`)
	hasPassword = regexp.MustCompile(`://[^@?]*:[^?]*@|://[^@?]*:[^=]*@|password=`)
)

// connect makes a pool, which opens its connections as they are needed. No error repeats a password.
func connect(url string, identity storage.Identity) (*handle, error) {
	if !isURL.MatchString(url) || hasPassword.MatchString(url) {
		return nil, errors.New("a database is named as postgres://USER@HOST/NAME, with its password in PGPASSWORD or ~/.pgpass")
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	patience := cmp.Or(config.ConnConfig.ConnectTimeout, defaultPatience)
	// Of several hosts, only the primary will do, and one that is down must leave time to try the next.
	config.ConnConfig.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsPrimary
	config.ConnConfig.ConnectTimeout = patience / 2
	config.ConnConfig.OnNotice = noteWarning
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	return &handle{identity: identity, pool: pool, patience: patience}, err
}

func (h *handle) Identity() storage.Identity { return h.identity }

func (h *handle) Close() error {
	h.pool.Close()
	return nil
}
