package sqlitelog

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

const (
	beginView    = "BEGIN"
	beginUpdate  = "BEGIN IMMEDIATE"
	insertEntry  = "INSERT INTO log VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
	selectHolds  = "SELECT (SELECT chain = ?2 FROM log WHERE sequence = ?1), pruned FROM identity"
	entryColumns = "sequence, kind, key, checksum, note, body"
	// A row of packed has the sequence -1, and its entries in the place of the body.
	selectHistory = "SELECT " + entryColumns + ` FROM log INDEXED BY slots
		WHERE stream = (SELECT stream FROM episodes WHERE name = ?1) AND sequence > ?2
		UNION ALL SELECT -1, kind, 0, 0, NULL, entries FROM packed
		WHERE stream = (SELECT stream FROM episodes WHERE name = ?1) AND ?2 < (SELECT pruned FROM identity)`
	selectProvisioning = `SELECT sequence, kind, key, checksum, note,
		CASE WHEN kind = 'series' OR key = (SELECT max(key) FROM log WHERE stream = 0 AND kind = 'grants') THEN body END
		FROM log INDEXED BY slots WHERE stream = 0 AND kind IN ('grants', 'series') AND key > ?`
)

// transaction is the [storage.Tx] of each of a handle's transactions in turn.
type transaction struct {
	*statements
	conn         *sql.Conn
	checkpointer checkpointer
}

func newTransaction(pool *sql.DB) (*transaction, error) {
	conn, err := pool.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	return &transaction{newStatements(conn.PrepareContext), conn, checkpointer{pool: pool}}, nil
}

func (tx *transaction) close() error {
	tx.checkpointer.running.Wait()
	return errors.Join(tx.statements.close(), tx.conn.Close())
}

// run calls work between begin and a commit, or a rollback if anything fails or panics.
func (tx *transaction) run(begin string, work func() error) error {
	if err := tx.exec(begin); err != nil {
		return err
	}
	committed := false
	defer func() {
		if !committed {
			_ = tx.exec("ROLLBACK") // after some errors SQLite has rolled back already
		}
	}()
	if err := work(); err != nil {
		return err
	}
	if err := tx.exec("COMMIT"); err != nil {
		return err
	}
	committed = true
	return nil
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum guards what a store loads against damage that SQLite does not notice.
func checksum(e *storage.Entry) int64 {
	sum := crc32.Update(uint32(e.Index), castagnoli, e.Note)
	return int64(crc32.Update(sum, castagnoli, e.Body))
}

func (tx *transaction) Append(entries ...storage.Entry) error {
	for i := range entries {
		if err := tx.insert(&entries[i]); err != nil {
			return err
		}
	}
	return nil
}

func (tx *transaction) insert(e *storage.Entry) error {
	err := tx.exec(insertEntry, e.Sequence, e.Stream, string(e.Kind), e.Index, e.Chain[:], checksum(e),
		e.Note, e.Body, e.Signature, e.Payload, e.Time)
	tx.checkpointer.written += len(e.Body) + len(e.Signature) + len(e.Payload)
	switch {
	case err != nil:
	case e.Episode != "" && e.Stream == e.Sequence:
		err = tx.exec("INSERT INTO episodes VALUES (?, ?)", e.Episode, e.Stream)
	case e.Kind == wire.KindIntent:
		err = tx.exec("INSERT INTO unsettled VALUES (?, ?)", e.Stream, e.Index)
	case e.Kind == wire.KindResult:
		err = tx.exec("DELETE FROM unsettled WHERE stream = ? AND key = ?", e.Stream, e.Index)
	}
	return err
}

func (tx *transaction) Head() (storage.Head, error) { return scanHead(tx.query(selectHead)) }

func (tx *transaction) Holds(head storage.Head) (bool, error) {
	var held sql.NullBool // null if the log has no record of that number
	var pruned int64
	rows, err := tx.query(selectHolds, head.Sequence, head.Chain[:])
	err = onlyRow(rows, err, &held, &pruned)
	if !held.Valid && head.Sequence < pruned {
		err = fmt.Errorf("record %d was %w from the store", head.Sequence, storage.ErrPruned)
	}
	return held.Bool, err
}

func (tx *transaction) History(episode string, after int64) ([]storage.Entry, error) {
	entries, err := scanEntries(tx.query(selectHistory, episode, after))
	return slices.DeleteFunc(entries, func(e storage.Entry) bool { return e.Sequence <= after }), err
}

func (tx *transaction) Provisioning(after int64) ([]storage.Entry, error) {
	return scanEntries(tx.query(selectProvisioning, after))
}

func scanEntries(rows *sql.Rows, err error) ([]storage.Entry, error) {
	var entries []storage.Entry
	err = eachRow(rows, err, func() error {
		var e storage.Entry
		var sum int64
		if err := rows.Scan(&e.Sequence, (*string)(&e.Kind), &e.Index, &sum, &e.Note, &e.Body); err != nil {
			return err
		}
		if e.Sequence < 0 {
			pruned, err := expand(e.Body)
			entries = append(entries, pruned...)
			return err
		}
		if e.Body != nil && sum != checksum(&e) {
			return fmt.Errorf("record %d is %w: its checksum does not match", e.Sequence, storage.ErrDamaged)
		}
		entries = append(entries, e)
		return nil
	})
	slices.SortFunc(entries, func(a, b storage.Entry) int { return cmp.Compare(a.Sequence, b.Sequence) })
	return entries, err
}
