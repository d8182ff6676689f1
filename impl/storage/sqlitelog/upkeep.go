package sqlitelog

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"database/sql"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/tac/tac/impl/internal/packed"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// selectVerdict gives SQLite's own verdict, and then looks for a row that speaks of an entry which the log has lost.
const selectVerdict = `SELECT coalesce(
	(SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check <> 'ok'),
	(SELECT 'it has the name of the episode ' || quote(name) || ' without its first record' FROM episodes AS e
		WHERE NOT EXISTS (SELECT 1 FROM log WHERE sequence = e.stream AND stream = e.stream)
		AND NOT EXISTS (SELECT 1 FROM packed WHERE stream = e.stream)),
	(SELECT 'it waits for the result of a dispatch that it has ended or never begun' FROM unsettled AS u
		WHERE (SELECT group_concat(kind) FROM log WHERE stream = u.stream AND kind IN ('intent', 'result') AND key = u.key) IS NOT 'intent'),
	'ok')`

func (h *handle) Verify(ctx context.Context) error {
	var verdict string
	err := h.pool.QueryRowContext(ctx, selectVerdict).Scan(&verdict)
	if err == nil && verdict != "ok" {
		return fmt.Errorf("the database is %w: %s", storage.ErrDamaged, verdict)
	}
	return explain(err)
}

// Prune takes one transaction for each episode, so that other writers wait only briefly.
func (h *handle) Prune(ctx context.Context, first int64, episodes []string) error {
	if _, err := h.pool.ExecContext(ctx, "UPDATE identity SET pruned = max(pruned, ?)", first); err != nil {
		return explain(err)
	}
	for _, episode := range episodes {
		err := inTransaction(h.pool, func(tx *sql.Tx) error { return pack(tx, episode, first) })
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return explain(err)
		}
	}
	_, err := h.pool.ExecContext(ctx, "VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
	return explain(err)
}

// pack replaces an episode's rows below first by one row for each kind, without signatures and payloads.
func pack(tx *sql.Tx, episode string, first int64) error {
	const stream = "(SELECT stream FROM episodes WHERE name = ?)"
	entries, err := scanEntries(tx.Query("DELETE FROM log WHERE stream = "+stream+` AND sequence < ?
		AND NOT EXISTS (SELECT 1 FROM unsettled WHERE stream = log.stream) RETURNING `+entryColumns, episode, first))
	if err != nil {
		return err
	}
	byKind := map[wire.Kind][]storage.Entry{}
	for _, e := range entries {
		byKind[e.Kind] = append(byKind[e.Kind], e)
	}
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		entries := byKind[kind]
		_, err := tx.Exec("INSERT INTO packed VALUES ("+stream+", ?, ?, ?)", episode, string(kind), len(entries), compress(entries))
		if err != nil {
			return err
		}
	}
	return nil
}

func compress(entries []storage.Entry) []byte {
	var compressed bytes.Buffer // Writing to it cannot fail.
	w := gzip.NewWriter(&compressed)
	_, _ = w.Write(packed.Append(nil, entries...))
	_ = w.Close()
	return compressed.Bytes()
}

func expand(compressed []byte) ([]storage.Entry, error) {
	var text []byte
	r, err := gzip.NewReader(bytes.NewReader(compressed))
	if err == nil {
		text, err = io.ReadAll(r)
	}
	if err != nil {
		return nil, fmt.Errorf("a pruned episode is %w: %w", storage.ErrDamaged, err)
	}
	return packed.Entries(text), nil
}
