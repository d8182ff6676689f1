package logdb

import (
	"context"
	"database/sql"
	"errors"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// pageSize bounds how long one read keeps SQLite from recycling its write-ahead log.
const pageSize = 512

const selectPage = `SELECT sequence, chain, kind, body, signature, payload FROM log
	WHERE sequence > ? AND sequence <= ? ORDER BY sequence`

// Head returns the end of the committed log.
func (db *DB) Head(ctx context.Context) (storage.Head, error) {
	return scanHead(db.pool.QueryRowContext(ctx, selectHead))
}

// Holds reports whether the log has a record with this number and chain value.
func (db *DB) Holds(ctx context.Context, sequence int64, chain wire.Digest) (bool, error) {
	head, err := scanHead(db.pool.QueryRowContext(ctx, "SELECT sequence, chain FROM log WHERE sequence = ?", sequence))
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return head.Chain.Digest() == chain, err
}

// Records calls each for the records numbered above after and up to last, in order.
func (db *DB) Records(ctx context.Context, after, last int64, each func(wire.Record) error) error {
	for ; after < last; after += pageSize {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := db.readPage(after, min(after+pageSize, last), each); err != nil {
			return err
		}
	}
	return nil
}

func (db *DB) readPage(after, last int64, each func(wire.Record) error) error {
	rows, err := db.page.Query(after, last)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var record wire.Record
		var kind string
		var chain, body, signature sql.RawBytes
		if err := rows.Scan(&record.Sequence, &chain, &kind, &body, &signature, &record.Payload); err != nil {
			return err
		}
		copy(record.Chain[:], chain)
		record.Data = wire.Frame(nil, wire.Kind(kind), body, signature)
		if err := each(record); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Counts is how many records of each kind an episode has.
type Counts struct {
	Episode                                                      string
	Applications, Closures, Requests, Receipts, Intents, Results int
}

// Episodes counts every episode's records, oldest episode first.
func (db *DB) Episodes(ctx context.Context) ([]Counts, error) {
	rows, err := db.pool.QueryContext(ctx, `SELECT name, sum(kind = 'application'), sum(kind = 'closure'),
		sum(kind = 'request'), sum(kind = 'receipt'), sum(kind = 'intent'), sum(kind = 'result')
		FROM episodes CROSS JOIN log USING (stream) GROUP BY name ORDER BY episodes.stream`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []Counts
	for rows.Next() {
		var c Counts
		if err := rows.Scan(&c.Episode, &c.Applications, &c.Closures, &c.Requests, &c.Receipts, &c.Intents, &c.Results); err != nil {
			return nil, err
		}
		all = append(all, c)
	}
	return all, rows.Err()
}

// LatestNumber returns the number of a series' latest episode, or -1 before its first.
func (db *DB) LatestNumber(ctx context.Context, series string) (int64, error) {
	var number int64
	err := db.pool.QueryRowContext(ctx, `SELECT coalesce(max(CAST(substr(name, length(?1) + 2) AS INTEGER)), -1)
		FROM episodes WHERE name > ?1 || '#' AND name < ?1 || '#:' AND substr(name, length(?1) + 2) NOT GLOB '*[^0-9]*'
		AND EXISTS (SELECT 1 FROM log WHERE log.stream = episodes.stream AND kind = 'takeover')`, series).Scan(&number)
	return number, err
}
