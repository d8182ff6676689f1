package pglog

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"syscall"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/tac/tac/impl/storage"
)

// batch is the statements of one round trip, each with what is done to its rows.
type batch struct{ pgx.Batch }

// ownLimits sets aside the role's time-outs until the transaction ends, since a handle has limits of its own.
const ownLimits = "SELECT set_config('statement_timeout', '0', true), set_config('idle_in_transaction_session_timeout', '0', true)"

// statement starts a batch that is a transaction by itself.
func statement(sql string, args ...any) *batch { return new(batch).and(ownLimits).and(sql, args...) }

func (b *batch) and(sql string, args ...any) *batch {
	b.Queue(sql, args...)
	return b
}

// onRow has the one row of the last statement read.
func (b *batch) onRow(read func(pgx.Row) error) *batch {
	b.QueuedQueries[b.Len()-1].QueryRow(read)
	return b
}

func (b *batch) into(fields ...any) *batch {
	return b.onRow(func(row pgx.Row) error { return row.Scan(fields...) })
}

// collect has each row of the last statement added to a list.
func collect[T any](b *batch, list *[]T, read pgx.RowToFunc[T]) *batch {
	b.QueuedQueries[b.Len()-1].Query(func(rows pgx.Rows) (err error) {
		*list, err = pgx.AppendRows(*list, rows, read)
		return err
	})
	return b
}

func (h *handle) sendTo(ctx context.Context, to *pgxpool.Conn, b *batch) error {
	bounded, cancel := context.WithTimeout(ctx, h.patience)
	defer cancel()
	err := to.SendBatch(bounded, &b.Batch).Close()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return explain(err)
}

// send runs a batch outside any transaction.
func (h *handle) send(ctx context.Context, b *batch) error {
	return h.withConn(ctx, func(conn *pgxpool.Conn) error { return h.sendTo(ctx, conn, b) })
}

// The SQLSTATE codes to branch on.
const (
	undefinedTable   = "42P01"
	undefinedColumn  = "42703"
	lockNotAvailable = "55P03"
	diskFull         = "53100"
)

func code(err error) string {
	if cause, ok := errors.AsType[*pgconn.PgError](err); ok {
		return cause.Code
	}
	return ""
}

// transient matches the lack of an answer, and the codes of a broken connection, of a server that has no room for
// another or is stopping, of a standby, and of a lock that was not had.
var transient = regexp.MustCompile(`^(|08...|53300|57...|25006|55P03)$`)

// explain marks the errors that mean a full disk, or a server that may answer another time.
func explain(err error) error {
	if code(err) == diskFull {
		return fmt.Errorf("%w: %w", syscall.ENOSPC, err)
	}
	if err != nil && transient.MatchString(code(err)) && !errors.Is(err, pgx.ErrNoRows) && !errors.Is(err, errUnsafe) && !errors.Is(err, storage.ErrNewer) {
		return fmt.Errorf("%w: %w", storage.ErrUnavailable, err)
	}
	return err
}
