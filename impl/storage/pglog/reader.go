package pglog

import (
	"context"
	"math"

	"github.com/jackc/pgx/v5"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

const (
	selectHead = "SELECT sequence, chain, " + currentStart + ", (extract(epoch FROM now()) * 1e6)::bigint FROM tac_log WHERE store = " + storeID +
		" ORDER BY sequence DESC LIMIT 1"
	recordColumns = "sequence, chain, kind, body, signature, payload, time"
	// pageOf cuts rows with their sizes down to those that begin within 1 MiB.
	pageOf = "SELECT " + recordColumns + ` FROM (SELECT *, sum(size) OVER (ORDER BY sequence) - size AS before FROM page) AS sized
		WHERE before < 1048576 ORDER BY sequence`
	withSize   = "WITH page AS (SELECT entry.*, length(body) + coalesce(length(payload), 0) AS size FROM "
	selectPage = withSize + `tac_log AS entry
		WHERE store = ` + storeID + ` AND sequence > $2 AND sequence <= $3 ORDER BY sequence LIMIT 512) ` + pageOf
	selectUnsettled = withSize + `tac_unsettled AS u, LATERAL (
			SELECT * FROM tac_log WHERE store = u.store AND stream = u.stream AND kind = 'request' AND key = u.key OFFSET 0) AS entry
		WHERE u.store = ` + storeID + ` AND sequence > $2 AND sequence <= $3) ` + pageOf
	selectTallies = `SELECT name, tally.* FROM tac_episodes AS e, LATERAL (
			SELECT count(*) FILTER (WHERE kind = 'application'), count(*) FILTER (WHERE kind = 'closure'),
				count(*) FILTER (WHERE kind = 'request'), count(*) FILTER (WHERE kind = 'receipt'),
				count(*) FILTER (WHERE kind = 'intent'), count(*) FILTER (WHERE kind = 'result')
			FROM tac_log WHERE store = ` + storeID + ` AND stream = e.stream) AS tally
		WHERE store = ` + storeID + ` AND stream > CASE WHEN $2 = ''::bytea THEN 0 ELSE (SELECT stream FROM tac_episodes WHERE store = ` + storeID + ` AND name = $2) END
		ORDER BY stream LIMIT $3`
	selectSeriesLength = `SELECT coalesce((SELECT number::bigint + 1 FROM (
			SELECT stream, encode(substr(name, length($2::bytea) + 1), 'escape') AS number FROM tac_episodes
			WHERE store = ` + storeID + ` AND name > $2 AND name < $2 || ':'::bytea ORDER BY length(name) DESC, name DESC OFFSET 0
		) AS e WHERE number ~ '^[0-9]+$'
		AND EXISTS (SELECT FROM tac_log WHERE store = ` + storeID + ` AND stream = e.stream AND kind = 'takeover' OFFSET 0) LIMIT 1), 0)`
)

func (h *handle) Head(ctx context.Context) (head storage.Head, err error) {
	err = h.send(ctx, statement(selectHead, h.identity.Audience).onRow(h.headInto(&head)))
	return head, err
}

// headInto reads selectHead, and keeps it as a sighting.
func (h *handle) headInto(head *storage.Head) func(pgx.Row) error {
	return func(row pgx.Row) error {
		var chain []byte
		var started, now int64
		err := row.Scan(&head.Sequence, &chain, &started, &now)
		copy(head.Chain[:], chain)
		h.sightings.Store(started, sighting{*head, now})
		return err
	}
}

func (h *handle) Records(ctx context.Context, after, last int64, each func(wire.Record) error) error {
	return h.pages(ctx, selectPage, after, last, each)
}

// pages calls each for the records that a query gives, a page at a time.
func (h *handle) pages(ctx context.Context, query string, after, last int64, each func(wire.Record) error) error {
	for after < last {
		page, err := h.records(ctx, statement(query, h.identity.Audience, after, last))
		if err != nil || len(page) == 0 {
			return err
		}
		for _, record := range page {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := each(record); err != nil {
				return err
			}
			after = record.Sequence
		}
	}
	return nil
}

func (h *handle) Unsettled(ctx context.Context) (requests []wire.Record, err error) {
	err = h.pages(ctx, selectUnsettled, math.MinInt64, math.MaxInt64, func(request wire.Record) error {
		requests = append(requests, request)
		return nil
	})
	return requests, err
}

func (h *handle) records(ctx context.Context, query *batch) (records []wire.Record, err error) {
	err = h.send(ctx, collect(query, &records, func(row pgx.CollectableRow) (wire.Record, error) {
		var e storage.Entry
		var chain []byte
		err := row.Scan(&e.Sequence, &chain, &e.Kind, &e.Body, &e.Signature, &e.Payload, &e.Time)
		copy(e.Chain[:], chain)
		return e.Record(), err
	}))
	return records, err
}

func (h *handle) Episodes(ctx context.Context, after string, limit int) (tallies []storage.Tally, err error) {
	query := statement(selectTallies, h.identity.Audience, append([]byte{}, after...), limit)
	err = h.send(ctx, collect(query, &tallies, func(row pgx.CollectableRow) (t storage.Tally, err error) {
		var name []byte
		err = row.Scan(&name, &t.Applications, &t.Closures, &t.Requests, &t.Receipts, &t.Intents, &t.Results)
		t.Episode = string(name)
		return t, err
	}))
	return tallies, err
}

func (h *handle) SeriesLength(ctx context.Context, series string) (length int64, err error) {
	err = h.send(ctx, statement(selectSeriesLength, h.identity.Audience, []byte(series+"#")).into(&length))
	return length, err
}
