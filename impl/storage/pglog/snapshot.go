package pglog

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/tac/tac/impl/storage"
)

const (
	selectHolds   = `SELECT EXISTS (SELECT FROM tac_log WHERE store = ` + storeID + ` AND sequence = $2 AND sequence <= $3 AND chain = $4)`
	selectHistory = `SELECT sequence, kind, key, note, body FROM (SELECT * FROM tac_log WHERE store = ` + storeID + `
		AND stream = (SELECT stream FROM tac_episodes WHERE store = ` + storeID + ` AND name = $4) OFFSET 0) AS episode
		WHERE sequence > $2 AND sequence <= $3 ORDER BY sequence`
	selectProvisioning = `SELECT sequence, kind, key, note,
		CASE WHEN kind = 'series' OR key = max(key) OVER (PARTITION BY kind) THEN body END FROM tac_log
		WHERE store = ` + storeID + ` AND stream = 0 AND kind IN ('grants', 'series') AND key > $2 AND key <= $3 ORDER BY key`
)

// snapshot is a [storage.Snapshot]. Entries never change, so the log up to a head is one without any transaction.
type snapshot struct {
	*handle
	ctx     context.Context
	conn    *pgxpool.Conn
	pending *batch // what the next round trip sends
	head    storage.Head
}

func (h *handle) View(work func(storage.Snapshot) error) error {
	return h.view(context.Background(), new(batch), func(s *snapshot) error { return work(s) })
}

// view sends first in the round trip that reads the head.
func (h *handle) view(ctx context.Context, first *batch, work func(*snapshot) error) error {
	return h.withConn(ctx, func(conn *pgxpool.Conn) error {
		s := &snapshot{handle: h, ctx: ctx, conn: conn, pending: first}
		if err := s.readHead(); err != nil {
			return err
		}
		return work(s)
	})
}

// flush makes a round trip.
func (s *snapshot) flush() error {
	sent := s.pending
	s.pending = new(batch)
	return s.sendTo(s.ctx, s.conn, sent)
}

func (s *snapshot) readHead() error {
	s.pending.and(selectHead, s.identity.Audience).onRow(s.headInto(&s.head))
	return s.flush()
}

func (s *snapshot) Head() (storage.Head, error) { return s.head, nil }

func (s *snapshot) Holds(head storage.Head) (held bool, err error) {
	s.pending.and(selectHolds, s.identity.Audience, head.Sequence, s.head.Sequence, head.Chain[:]).into(&held)
	err = s.flush()
	return held, err
}

func (s *snapshot) History(episode string, after int64) ([]storage.Entry, error) {
	return s.entries(s.pending.and(ownLimits).and(selectHistory, s.identity.Audience, after, s.head.Sequence, []byte(episode)))
}

func (s *snapshot) Provisioning(after int64) ([]storage.Entry, error) {
	return s.entries(s.pending.and(ownLimits).and(selectProvisioning, s.identity.Audience, after, s.head.Sequence))
}

func (s *snapshot) entries(pending *batch) (entries []storage.Entry, err error) {
	collect(pending, &entries, func(row pgx.CollectableRow) (e storage.Entry, err error) {
		err = row.Scan(&e.Sequence, &e.Kind, &e.Index, &e.Note, &e.Body)
		return e, err
	})
	err = s.flush()
	return entries, err
}
