package sqlitelog

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// pageSize is the limit of selectPage. It bounds how long one read keeps SQLite from recycling its write-ahead log.
const pageSize = 512

const (
	selectHead    = "SELECT sequence, chain FROM log ORDER BY sequence DESC LIMIT 1"
	recordColumns = "sequence, chain, kind, body, signature, payload, coalesce(time, 0)"
	// Each row of a page has where the log is pruned, as of the same moment. SQLite's subtraction does not wrap around.
	selectPage = "SELECT (SELECT pruned FROM identity), " + recordColumns + ` FROM log
		WHERE sequence > ?1 ORDER BY sequence LIMIT max(min(?2 - ?1, 512), 0)`
	selectPageOfVersion1 = `SELECT 0, sequence, chain, kind, body, signature, payload, 0 FROM log
		WHERE sequence > ?1 ORDER BY sequence LIMIT max(min(?2 - ?1, 512), 0)`
	selectUnsettled = "SELECT 0, " + recordColumns + ` FROM log WHERE sequence IN (
		SELECT min(sequence) FROM unsettled CROSS JOIN log USING (stream, key) WHERE kind IN ('request', 'intent')
		GROUP BY stream, key) ORDER BY sequence`
	selectTallies = `WITH page AS (
			SELECT * FROM episodes WHERE ?1 = '' OR stream > (SELECT stream FROM episodes WHERE name = ?1)
			ORDER BY stream LIMIT ?2)
		SELECT name, sum(n * (kind = 'application')), sum(n * (kind = 'closure')), sum(n * (kind = 'request')),
			sum(n * (kind = 'receipt')), sum(n * (kind = 'intent')), sum(n * (kind = 'result'))
		FROM (SELECT name, stream, kind, 1 AS n FROM page CROSS JOIN log USING (stream)
			UNION ALL SELECT name, stream, kind, count FROM page CROSS JOIN packed USING (stream))
		GROUP BY stream ORDER BY stream`
	selectSeriesLength = `SELECT CAST(substr(name, length(?1) + 2) AS INTEGER) + 1 FROM (
			SELECT * FROM episodes WHERE name > ?1 || '#' AND name < ?1 || '#:' ORDER BY length(name) DESC, name DESC LIMIT -1
		) AS e WHERE substr(name, length(?1) + 2) NOT GLOB '*[^0-9]*'
		AND (EXISTS (SELECT 1 FROM log WHERE stream = e.stream AND kind = 'takeover')
			OR EXISTS (SELECT 1 FROM packed WHERE stream = e.stream AND kind = 'takeover')) LIMIT 1`
)

func (h *handle) Head(ctx context.Context) (storage.Head, error) {
	head, err := scanHead(h.reads.query(selectHead))
	return head, cmp.Or(err, ctx.Err())
}

func scanHead(rows *sql.Rows, err error) (storage.Head, error) {
	var head storage.Head
	var chain []byte
	err = onlyRow(rows, err, &head.Sequence, &chain)
	copy(head.Chain[:], chain)
	return head, err
}

func (h *handle) Records(ctx context.Context, after, last int64, each func(wire.Record) error) error {
	return readPages(ctx, h.reads.query, selectPage, after, last, each)
}

func readPages(ctx context.Context, query func(string, ...any) (*sql.Rows, error), page string, after, last int64, each func(wire.Record) error) error {
	after = max(after, -1)
	for read := pageSize; read == pageSize; {
		read = 0
		rows, err := query(page, after, last)
		err = eachRow(rows, err, func() error {
			pruned, record, err := scanRecord(rows)
			if err == nil && record.Sequence > after+1 && after+1 < pruned {
				err = fmt.Errorf("record %d was %w from the store", after+1, storage.ErrPruned)
			}
			if err := cmp.Or(err, ctx.Err()); err != nil || record.Sequence > last {
				return err
			}
			if record.Sequence <= after { // A page that is stale can lead back, and then round for ever.
				return fmt.Errorf("the database is %w: it gives record %d after record %d", storage.ErrDamaged, record.Sequence, after)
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

func scanRecord(rows *sql.Rows) (pruned int64, record wire.Record, err error) {
	var kind string
	var chain, body, signature sql.RawBytes
	err = rows.Scan(&pruned, &record.Sequence, &chain, &kind, &body, &signature, &record.Payload, &record.Time)
	copy(record.Chain[:], chain)
	record.Data = wire.Frame(nil, wire.Kind(kind), body, signature)
	return pruned, record, err
}

func (h *handle) Unsettled(ctx context.Context) (requests []wire.Record, err error) {
	rows, err := h.reads.query(selectUnsettled)
	err = eachRow(rows, err, func() error {
		_, record, err := scanRecord(rows)
		requests = append(requests, record)
		return err
	})
	return requests, cmp.Or(err, ctx.Err())
}

func (h *handle) Episodes(ctx context.Context, after string, limit int) (tallies []storage.Tally, err error) {
	rows, err := h.pool.QueryContext(ctx, selectTallies, after, limit)
	err = eachRow(rows, err, func() error {
		var t storage.Tally
		err := rows.Scan(&t.Episode, &t.Applications, &t.Closures, &t.Requests, &t.Receipts, &t.Intents, &t.Results)
		tallies = append(tallies, t)
		return err
	})
	return tallies, err
}

func (h *handle) SeriesLength(ctx context.Context, series string) (length int64, err error) {
	rows, err := h.pool.QueryContext(ctx, selectSeriesLength, series)
	err = eachRow(rows, err, func() error { return rows.Scan(&length) })
	return length, err
}

// onlyRow is eachRow for a query that has one row in a sound log.
func onlyRow(rows *sql.Rows, err error, fields ...any) error {
	missing := sql.ErrNoRows
	err = eachRow(rows, err, func() error {
		missing = nil
		return rows.Scan(fields...)
	})
	return cmp.Or(err, explain(missing))
}

// eachRow calls scan on each row that a query returned with err, and closes rows.
func eachRow(rows *sql.Rows, err error, scan func() error) error {
	if err != nil {
		return explain(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(); err != nil {
			return err
		}
	}
	return explain(rows.Err())
}
