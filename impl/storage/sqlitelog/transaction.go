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
	conn                                     *sql.Conn
	beginView, beginUpdate, commit, rollback *sql.Stmt
	insertEntry, insertEpisode               *sql.Stmt
	unsettle, settle                         *sql.Stmt
	head, holds, history, provisioning       *sql.Stmt
	prepared                                 []*sql.Stmt
	checkpointer                             checkpointer
}

func newTransaction(pool *sql.DB) (*transaction, error) {
	ctx := context.Background()
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, err
	}
	tx := &transaction{conn: conn, checkpointer: checkpointer{pool: pool}}
	for statement, query := range map[**sql.Stmt]string{
		&tx.beginView:     "BEGIN",
		&tx.beginUpdate:   "BEGIN IMMEDIATE",
		&tx.commit:        "COMMIT",
		&tx.rollback:      "ROLLBACK",
		&tx.insertEntry:   "INSERT INTO log VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		&tx.insertEpisode: "INSERT INTO episodes VALUES (?, ?)",
		&tx.unsettle:      "INSERT INTO unsettled VALUES (?, ?)",
		&tx.settle:        "DELETE FROM unsettled WHERE stream = ? AND key = ?",
		&tx.head:          selectHead,
		&tx.holds:         "SELECT EXISTS (SELECT 1 FROM log WHERE sequence = ? AND chain = ?), pruned FROM identity",
		&tx.history:       selectHistory,
		&tx.provisioning:  selectProvisioning,
	} {
		if *statement, err = conn.PrepareContext(ctx, query); err != nil {
			return nil, errors.Join(err, tx.close())
		}
		tx.prepared = append(tx.prepared, *statement)
	}
	return tx, nil
}

func (tx *transaction) close() (err error) {
	tx.checkpointer.running.Wait()
	for _, statement := range tx.prepared {
		err = errors.Join(err, statement.Close())
	}
	return errors.Join(err, tx.conn.Close())
}

// run calls work between begin and a commit, or a rollback if anything fails or panics.
func (tx *transaction) run(begin *sql.Stmt, work func() error) error {
	if _, err := begin.Exec(); err != nil {
		return explain(err)
	}
	committed := false
	defer func() {
		if !committed {
			_, _ = tx.rollback.Exec() // after some errors SQLite has rolled back already
		}
	}()
	if err := work(); err != nil {
		return err
	}
	if _, err := tx.commit.Exec(); err != nil {
		return explain(err)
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
			return explain(err)
		}
	}
	return nil
}

func (tx *transaction) insert(e *storage.Entry) error {
	_, err := tx.insertEntry.Exec(e.Sequence, e.Stream, string(e.Kind), e.Index, e.Chain[:], checksum(e),
		e.Note, e.Body, e.Signature, e.Payload, e.Time)
	tx.checkpointer.written += len(e.Body) + len(e.Signature) + len(e.Payload)
	switch {
	case err != nil:
	case e.Episode != "" && e.Stream == e.Sequence:
		_, err = tx.insertEpisode.Exec(e.Episode, e.Stream)
	case e.Kind == wire.KindIntent:
		_, err = tx.unsettle.Exec(e.Stream, e.Index)
	case e.Kind == wire.KindResult:
		_, err = tx.settle.Exec(e.Stream, e.Index)
	}
	return err
}

func (tx *transaction) Head() (storage.Head, error) { return scanHead(tx.head.QueryRow()) }

func (tx *transaction) Holds(head storage.Head) (held bool, err error) {
	var pruned int64
	err = tx.holds.QueryRow(head.Sequence, head.Chain[:]).Scan(&held, &pruned)
	if !held && head.Sequence < pruned {
		err = fmt.Errorf("record %d was %w from the store", head.Sequence, storage.ErrPruned)
	}
	return held, explain(err)
}

func (tx *transaction) History(episode string, after int64) ([]storage.Entry, error) {
	entries, err := scanEntries(tx.history.Query(episode, after))
	return slices.DeleteFunc(entries, func(e storage.Entry) bool { return e.Sequence <= after }), err
}

func (tx *transaction) Provisioning(after int64) ([]storage.Entry, error) {
	return scanEntries(tx.provisioning.Query(after))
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
