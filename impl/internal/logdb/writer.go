package logdb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/tac/tac/impl/storage"
)

const (
	insertEntry   = "INSERT INTO log VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
	selectHead    = "SELECT sequence, chain FROM log ORDER BY sequence DESC LIMIT 1"
	selectHistory = `SELECT sequence, kind, key, checksum, note, body FROM log INDEXED BY slots
		WHERE stream = (SELECT stream FROM episodes WHERE name = ?) AND sequence > ?`
	selectProvisioning = `SELECT sequence, kind, key, checksum, note,
		CASE WHEN kind = 'series' OR key = (SELECT max(key) FROM log WHERE stream = 0 AND kind = 'grants') THEN body END
		FROM log INDEXED BY slots WHERE stream = 0 AND kind IN ('grants', 'series') AND key > ?`
)

// Writer is the one connection that writes, and that reads inside its transactions. It is not safe
// for concurrent use.
type Writer struct {
	conn                        *sql.Conn
	begin, commit, rollback     *sql.Stmt
	insert, name                *sql.Stmt
	head, history, provisioning *sql.Stmt
	prepared                    []*sql.Stmt
	checkpointer                checkpointer
}

func newWriter(pool *sql.DB) (*Writer, error) {
	ctx := context.Background()
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, err
	}
	w := &Writer{conn: conn, checkpointer: checkpointer{pool: pool}}
	for target, query := range map[**sql.Stmt]string{
		&w.begin: "BEGIN IMMEDIATE", &w.commit: "COMMIT", &w.rollback: "ROLLBACK",
		&w.insert: insertEntry, &w.name: "INSERT INTO episodes VALUES (?, ?)",
		&w.head: selectHead, &w.history: selectHistory, &w.provisioning: selectProvisioning,
	} {
		if *target, err = conn.PrepareContext(ctx, query); err != nil {
			return nil, errors.Join(err, w.close())
		}
		w.prepared = append(w.prepared, *target)
	}
	return w, nil
}

func (w *Writer) close() error {
	w.checkpointer.running.Wait()
	var err error
	for _, statement := range w.prepared {
		err = errors.Join(err, statement.Close())
	}
	return errors.Join(err, w.conn.Close())
}

// Transact runs work in one immediate transaction. A nil result means that all it appended is on disk.
func (w *Writer) Transact(work func() error) error {
	if _, err := w.begin.Exec(); err != nil {
		return err
	}
	committed := false
	defer func() {
		if !committed {
			_, _ = w.rollback.Exec() // after some errors SQLite has rolled back already
		}
	}()
	if err := work(); err != nil {
		return err
	}
	_, err := w.commit.Exec()
	if committed = err == nil; committed {
		w.checkpointer.committed()
	}
	return err
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum guards what the machine loads against damage that SQLite does not notice.
func checksum(e *storage.Entry) int64 {
	sum := crc32.Update(uint32(e.Index), castagnoli, e.Note)
	return int64(crc32.Update(sum, castagnoli, e.Body))
}

// Append adds entries to the log.
func (w *Writer) Append(entries []storage.Entry) error {
	for i := range entries {
		e := &entries[i]
		if e.Episode != "" && e.Stream == e.Sequence {
			if _, err := w.name.Exec(e.Episode, e.Stream); err != nil {
				return err
			}
		}
		if _, err := w.insert.Exec(e.Sequence, e.Stream, string(e.Kind), e.Index, e.Chain[:], checksum(e),
			e.Note, e.Body, e.Signature, e.Payload); err != nil {
			return err
		}
		w.checkpointer.written += len(e.Body) + len(e.Signature) + len(e.Payload)
	}
	return nil
}

// Head returns the end of the log.
func (w *Writer) Head() (storage.Head, error) { return scanHead(w.head.QueryRow()) }

func scanHead(row *sql.Row) (storage.Head, error) {
	var head storage.Head
	var chain []byte
	err := row.Scan(&head.Sequence, &chain)
	copy(head.Chain[:], chain)
	return head, err
}

// History is a [machine.History].
func (w *Writer) History(episode string, after int64) ([]storage.Entry, error) {
	return scanEntries(w.history.Query(episode, after))
}

// Provisioning returns the entries after a sequence number that [machine.Machine.Resume] needs.
func (w *Writer) Provisioning(after int64) ([]storage.Entry, error) {
	return scanEntries(w.provisioning.Query(after))
}

func scanEntries(rows *sql.Rows, err error) ([]storage.Entry, error) {
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var entries []storage.Entry
	for rows.Next() {
		var e storage.Entry
		var sum int64
		if err := rows.Scan(&e.Sequence, (*string)(&e.Kind), &e.Index, &sum, &e.Note, &e.Body); err != nil {
			return nil, err
		}
		if e.Body != nil && sum != checksum(&e) {
			return nil, fmt.Errorf("record %d is damaged: its checksum does not match", e.Sequence)
		}
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b storage.Entry) int { return cmp.Compare(a.Sequence, b.Sequence) })
	return entries, rows.Err()
}
