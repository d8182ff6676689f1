package pglog

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

const (
	// ownSettings also keeps a role from silencing the warning of a cancelled wait for the standby.
	ownSettings = ownLimits + ", set_config('lock_timeout', $1, true), set_config('client_min_messages', 'warning', true)"
	// lockStore writes the lock into the row. Every update therefore has a commit to sync and to replicate, also one
	// that only answers "duplicate" because of a commit which the standby does not have yet.
	lockStore = selectStanding + " FOR UPDATE"
	// evictHolder ends the session that holds the lock, if that has waited for its client for too long.
	evictHolder = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity, tac_stores WHERE audience = $1
		AND backend_xid = tac_stores.xmax AND wait_event_type = 'Client' AND query_start < now() - $2 * interval '1 ms'`
	selectWritten = "SELECT EXISTS (SELECT FROM tac_log WHERE store = " + storeID + " AND sequence = $2 AND writer = $3)"

	insertEntry   = "INSERT INTO tac_log VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)"
	insertEpisode = "INSERT INTO tac_episodes VALUES ($1, $2, $3)"
	unsettle      = "INSERT INTO tac_unsettled VALUES ($1, $2, $3)"
	settle        = "DELETE FROM tac_unsettled WHERE store = $1 AND stream = $2 AND key = $3"
)

// Entries wait for the next round trip until they have mostPending bytes, and then get one of their own. Each counts
// with entryBytes beyond its fields.
const (
	mostPending = 1 << 20
	entryBytes  = 4 << 10
)

// transaction is a [storage.Tx]. What it appends travels with its next read, or with its commit.
type transaction struct {
	snapshot
	standing     // as of the lock, under which the log's number cannot change
	unsent   int // bytes of entries
	writer   int64
	appended bool
}

// Update takes two round trips, and one more for each read: the first takes the lock, and the last commits.
func (h *handle) Update(work func(storage.Tx) error) error {
	return h.commit(func(tx *transaction) error {
		if err := tx.resume(); err != nil {
			return err
		}
		return work(tx)
	})
}

func (tx *transaction) begin() {
	tx.pending.and("BEGIN ISOLATION LEVEL READ COMMITTED").and(ownSettings, fmt.Sprint(tx.lockWait().Milliseconds()))
}

// transact commits what work does. If the commit gets no clear answer, it finds out whether that took place.
func (h *handle) transact(work func(*transaction) error) error {
	tx := &transaction{writer: rand.Int64()}
	var committing bool
	err := h.attempt(tx, func() error {
		err := work(tx)
		committing = err == nil
		return err
	})
	if committing && tx.appended && errors.Is(err, storage.ErrUnavailable) {
		return h.findOut(tx, err)
	}
	return err
}

// attempt runs work between a begin and a commit. The pool closes a connection that is left in a transaction.
func (h *handle) attempt(tx *transaction, work func() error) error {
	return h.withConn(context.Background(), func(conn *pgxpool.Conn) error {
		tx.snapshot = snapshot{handle: h, ctx: context.Background(), conn: conn, pending: new(batch)}
		tx.begin()
		if err := work(); err != nil {
			return err
		}
		if conn.Conn().PgConn().TxStatus() == aborted {
			return errors.New("a statement of this transaction has failed, so nothing of it is stored")
		}
		notes := conn.Conn().PgConn().CustomData()
		delete(notes, warned)
		tx.pending.and("COMMIT")
		if tx.recorded.synchronous { // A wait for the standby also ends, without a warning, when the setting is removed.
			tx.pending.and(requireSynchronous)
		}
		if err := tx.flush(); err != nil || notes[warned] == nil {
			return err
		}
		return fmt.Errorf("%w: %s", storage.ErrUnavailable, notes[warned])
	})
}

// aborted is the status of a transaction in which the server would answer a commit with a rollback, and no error.
const aborted = 'E'

// warned names a connection's last warning. With one, a commit is answered although its wait for the standby was cancelled.
const warned = "warned"

func noteWarning(conn *pgconn.PgConn, notice *pgconn.Notice) {
	if notice.SeverityUnlocalized == "WARNING" {
		conn.CustomData()[warned] = notice.Message
	}
}

// findOut returns nil if a transaction whose commit ended in cause was committed after all. It asks under the lock,
// when that transaction has ended for good, and goes by the writer, since a rival may have written equal records.
func (h *handle) findOut(lost *transaction, cause error) (err error) {
	for start := time.Now(); time.Since(start) < h.patience; time.Sleep(h.pause()) {
		var written bool
		if err = h.transact(func(tx *transaction) error {
			err := tx.resume()
			tx.pending.and(selectWritten, h.identity.Audience, lost.head.Sequence, lost.writer).into(&written)
			return err
		}); err != nil {
			continue
		}
		if written {
			return nil
		}
		return fmt.Errorf("the commit did not take place: %w", cause)
	}
	return fmt.Errorf("the commit may have taken place (%w): %w", cause, err)
}

// lock waits for the log's turn, and reads its head. It ends the session of a holder that is frozen.
func (tx *transaction) lock() error {
	for start := time.Now(); ; {
		tx.pending.and(lockStore, tx.identity.Audience).onRow(tx.scan)
		if err := tx.readHead(); code(err) != lockNotAvailable || time.Since(start) > tx.patience {
			return err
		}
		tx.pending.and("ROLLBACK")
		if err := tx.flush(); err != nil {
			return err
		}
		tx.begin()
		tx.pending.and(evictHolder, tx.identity.Audience, tx.frozenAfter().Milliseconds())
	}
}

func (tx *transaction) Append(entries ...storage.Entry) error {
	for _, e := range entries {
		tx.pending.and(insertEntry, e.Sequence, e.Stream, e.Index, e.Time, tx.writer,
			tx.id, string(e.Kind), e.Chain[:], e.Note, e.Body, e.Signature, e.Payload)
		switch {
		case e.Episode != "" && e.Stream == e.Sequence:
			tx.pending.and(insertEpisode, tx.id, []byte(e.Episode), e.Stream)
		case e.Kind == wire.KindIntent:
			tx.pending.and(unsettle, tx.id, e.Stream, e.Index)
		case e.Kind == wire.KindResult:
			tx.pending.and(settle, tx.id, e.Stream, e.Index)
		}
		tx.head, tx.appended = storage.Head{Sequence: e.Sequence, Chain: e.Chain}, true
		if tx.unsent += entryBytes + len(e.Body) + len(e.Payload); tx.unsent < mostPending {
			continue
		}
		tx.unsent = 0
		if err := tx.flush(); err != nil {
			return err
		}
	}
	return nil
}
