package sqlitelog

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// pageSize is the limit of selectPage. It bounds how long one read keeps SQLite from recycling its write-ahead log.
const pageSize = 512

const (
	selectHead = "SELECT sequence, chain FROM log ORDER BY sequence DESC LIMIT 1"
	selectPage = `SELECT sequence, chain, kind, body, signature, payload FROM log
		WHERE sequence > ? AND sequence <= ? ORDER BY sequence LIMIT 512`
	selectTallies = `SELECT name, sum(kind = 'application'), sum(kind = 'closure'),
		sum(kind = 'request'), sum(kind = 'receipt'), sum(kind = 'intent'), sum(kind = 'result')
		FROM (SELECT * FROM episodes WHERE ?1 = '' OR stream > (SELECT stream FROM episodes WHERE name = ?1)
			ORDER BY stream LIMIT ?2) AS page
		CROSS JOIN log USING (stream) GROUP BY page.stream ORDER BY page.stream`
	selectSeriesLength = `SELECT coalesce(max(CAST(substr(name, length(?1) + 2) AS INTEGER)) + 1, 0) FROM episodes
		WHERE name > ?1 || '#' AND name < ?1 || '#:' AND substr(name, length(?1) + 2) NOT GLOB '*[^0-9]*'
		AND EXISTS (SELECT 1 FROM log WHERE log.stream = episodes.stream AND kind = 'takeover')`
)

func (h *handle) Head(ctx context.Context) (storage.Head, error) {
	return scanHead(h.pool.QueryRowContext(ctx, selectHead))
}

func scanHead(row *sql.Row) (head storage.Head, err error) {
	var chain []byte
	err = row.Scan(&head.Sequence, &chain)
	copy(head.Chain[:], chain)
	return head, explain(err)
}

func (h *handle) Records(ctx context.Context, after, last int64, each func(wire.Record) error) error {
	for read := pageSize; read == pageSize; {
		read = 0
		rows, err := h.page.Query(after, last)
		if err != nil {
			return explain(err)
		}
		err = eachRow(rows, func() error {
			record, err := scanRecord(rows)
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			after, read = record.Sequence, read+1
			return each(record)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func scanRecord(rows *sql.Rows) (record wire.Record, err error) {
	var kind string
	var chain, body, signature sql.RawBytes
	err = rows.Scan(&record.Sequence, &chain, &kind, &body, &signature, &record.Payload)
	copy(record.Chain[:], chain)
	record.Data = wire.Frame(nil, wire.Kind(kind), body, signature)
	return record, err
}

func (h *handle) Episodes(ctx context.Context, after string, limit int) (tallies []storage.Tally, err error) {
	rows, err := h.pool.QueryContext(ctx, selectTallies, after, limit)
	if err != nil {
		return nil, explain(err)
	}
	err = eachRow(rows, func() error {
		var t storage.Tally
		err := rows.Scan(&t.Episode, &t.Applications, &t.Closures, &t.Requests, &t.Receipts, &t.Intents, &t.Results)
		tallies = append(tallies, t)
		return err
	})
	return tallies, err
}

func (h *handle) SeriesLength(ctx context.Context, series string) (length int64, err error) {
	err = h.pool.QueryRowContext(ctx, selectSeriesLength, series).Scan(&length)
	return length, explain(err)
}

// eachRow calls scan on each row, and closes rows.
func eachRow(rows *sql.Rows, scan func() error) error {
	defer rows.Close()
	for rows.Next() {
		if err := scan(); err != nil {
			return err
		}
	}
	return explain(rows.Err())
}
