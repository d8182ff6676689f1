package pglog

import (
	"os"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/postgres"
)

func TestATransactionCommitsAndGivesItsConnectionBack(t *testing.T) {
	url := os.Getenv(postgres.Variable)
	if url == "" {
		t.Skip("not run:", postgres.ErrNone)
	}
	h, err := connect(url, storage.Identity{})
	require.NoError(t, err)
	var waits []time.Duration
	require.NoError(t, h.transact(func(tx *transaction) error {
		var wait time.Duration
		tx.pending.and("SELECT current_setting('lock_timeout')::interval").into(&wait)
		err := tx.flush()
		waits = append(waits, wait)
		return err
	}))
	require.Equal(t, []time.Duration{h.lockWait()}, waits)
	require.Zero(t, h.pool.Stat().AcquiredConns(), "connections that closing would wait for")
	require.NoError(t, h.Close())
}

func TestAHandleLeavesNoSettingInItsSession(t *testing.T) {
	url := os.Getenv(postgres.Variable)
	if url == "" {
		t.Skip("not run:", postgres.ErrNone)
	}
	for _, name := range []string{"statement_timeout", "idle_in_transaction_session_timeout", "lock_timeout"} {
		url = postgres.With(url, name, "1h")
	}
	h, err := connect(postgres.With(url, "pool_max_conns", "1"), storage.Identity{})
	require.NoError(t, err)
	defer h.Close()
	require.NoError(t, h.send(t.Context(), statement("SELECT")))
	require.NoError(t, h.transact(func(*transaction) error { return nil }))
	var left string
	require.NoError(t, h.pool.QueryRow(t.Context(), "SELECT coalesce(string_agg(name, ' '), '') FROM pg_settings WHERE source = 'session'").Scan(&left))
	require.Empty(t, left)
}

func TestAWarningInAnyLanguagePutsACommitInDoubtEvenIfNothingWasAppended(t *testing.T) {
	url := os.Getenv(postgres.Variable)
	if url == "" {
		t.Skip("not run:", postgres.ErrNone)
	}
	h, err := connect(url, storage.Identity{})
	require.NoError(t, err)
	defer h.Close()
	require.ErrorIs(t, h.transact(func(tx *transaction) error {
		tx.pending.and("SELECT").onRow(func(row pgx.Row) error {
			noteWarning(tx.conn.Conn().PgConn(), &pgconn.Notice{Severity: "WARNUNG", SeverityUnlocalized: "WARNING"})
			return row.Scan()
		})
		return nil
	}), storage.ErrUnavailable)
}
