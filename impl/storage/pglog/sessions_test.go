package pglog_test

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/pglog"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/internal/storetest"
)

func TestALogKeepsTheContractWithTheSettingsForAPoolerAndOnOneConnection(t *testing.T) {
	_, url := storetest.WithServer(t)
	pooled := postgres.With(postgres.With(url, "default_query_exec_mode", "cache_describe"), "pool_max_conns", "1")
	for _, name := range []string{"records", "repetition", "series-length"} {
		storetest.RequireContract(t, name, func(identity storage.Identity) (func() (storage.Log, error), error) {
			return func() (storage.Log, error) { return pglog.Open(pooled, identity) }, pglog.Create(pooled, identity, nil)
		})
		require.NoError(t, postgres.Execute(t.Context(), url, "UPDATE tac_stores SET audience = 'suite' || id"))
	}
}

func TestAWaitingWriterSeesTheLastCommitWhateverTheRolesIsolation(t *testing.T) {
	r := newRestarting(t)
	holder, waiter := r.node(), openLog(t, r.Site, postgres.With(r.url, "default_transaction_isolation", "serializable"), r.Identity())
	conn := storetest.Must(pgx.Connect(t.Context(), r.url))
	defer conn.Close(t.Context())
	waited := make(chan error, 1)
	require.NoError(t, add(holder, func() {
		go func() { waited <- add(waiter, nothing) }()
		for waiting := false; !waiting && len(waited) == 0; {
			require.NoError(t, conn.QueryRow(t.Context(), "SELECT EXISTS (SELECT FROM pg_locks WHERE relation = 'tac_stores'::regclass AND locktype = 'tuple')").Scan(&waiting))
		}
	}))
	require.NoError(t, <-waited)
}

func TestEveryLongReadSetsARolesStatementTimeOutAside(t *testing.T) {
	r := newRestarting(t)
	require.NoError(t, r.node().Update(func(tx storage.Tx) error {
		e := slotEntry(1, wire.KindRequest)
		e.Episode = "s#0"
		return tx.Append(e, slotEntry(2, wire.KindIntent), slotEntry(3, wire.KindTakeover))
	}))
	log := openLog(t, r.Site, postgres.With(r.url, "statement_timeout", "1h"), r.Identity())
	require.NoError(t, log.View(func(s storage.Snapshot) error {
		r.execute(`ALTER TABLE tac_log RENAME TO hidden;
			CREATE VIEW tac_log AS SELECT * FROM hidden WHERE pg_catalog.current_setting('statement_timeout')::integer = 0`) // "1h" is no integer.
		return errors.Join(
			storetest.Err(s.History("s#0", 0)), storetest.Err(s.Provisioning(0)), storetest.Err(log.Unsettled(t.Context())),
			storetest.Err(log.Episodes(t.Context(), "", 1)), storetest.Err(log.SeriesLength(t.Context(), "s")),
			log.Records(t.Context(), 0, 1, func(wire.Record) error { return nil }),
		)
	}))
}

// This test has the server's clock stand at a fixed time after the last statement of the lock's holder.
func TestOnlyTheHolderOfThisLockIsEndedAndOnlyAfterThreeTenthsOfTheTimeOut(t *testing.T) {
	r := newRestarting(t)
	holder, waiter, other := r.node(), r.node(), r.neighbour()
	hold := func(patience, beyond time.Duration) (held, waited error) {
		pglog.SetPatience(waiter, patience)
		r.execute(fmt.Sprintf(`CREATE OR REPLACE FUNCTION now() RETURNS timestamptz LANGUAGE sql AS $$
			SELECT coalesce(max(query_start), '2026-01-01') + interval '%d microseconds' FROM pg_stat_activity, tac_stores
			WHERE backend_xid = tac_stores.xmax AND audience <> 'other' $$`, (patience*3/10 + beyond).Microseconds()))
		return holder.Update(func(tx storage.Tx) error {
			err := storetest.Err(tx.Provisioning(0))
			waited = waiter.Update(func(storage.Tx) error { return storetest.ErrFault })
			return err
		}), waited
	}
	require.NoError(t, add(other, func() {
		held, waited := hold(3*time.Second, time.Microsecond)
		require.ErrorIs(t, held, storage.ErrUnavailable)
		require.ErrorIs(t, waited, storetest.ErrFault)
		held, waited = hold(200*time.Millisecond, 0)
		require.NoError(t, held)
		require.ErrorIs(t, waited, storage.ErrUnavailable)
	}))
}

func TestACommitIsFoundOutAfterSeveralTriesAndBehindALaterOne(t *testing.T) {
	l := newLink(t)
	var tries atomic.Int64
	rival := make(chan error, 1)
	l.Once(marked, postgres.LoseAnswer, postgres.LoseAsk, func() {
		l.Judge(func([]byte) postgres.Fate {
			try := tries.Add(1)
			if try == 1 {
				rival <- add(l.rival, nothing)
			}
			if try <= 6 {
				return postgres.LoseAsk
			}
			return postgres.Pass
		})
	})
	pglog.SetPatience(l.own, 5*time.Second)
	require.NoError(t, errors.Join(add(l.own, nothing), <-rival))
	l.endsAt(2)
}

func TestRecordsTravelInPagesOf512OrAboutAMebibyte(t *testing.T) {
	l := newLink(t)
	require.NoError(t, postgres.Execute(t.Context(), l.direct, `INSERT INTO tac_log SELECT n, 0, n, 0, 0, store, kind, chain, note,
		convert_to(repeat('b', CASE WHEN n > 513 THEN 300000 ELSE 1 END), 'UTF8'), signature,
		CASE WHEN n > 513 THEN convert_to(repeat('p', 300000), 'UTF8') END FROM tac_log, generate_series(1, 516) AS n`))
	for _, c := range []struct{ after, last, trips int64 }{{0, 512, 1}, {0, 513, 2}, {513, 515, 1}, {513, 516, 2}} {
		require.Equal(t, c.trips, l.trips(func() error {
			return l.own.Records(t.Context(), c.after, c.last, func(wire.Record) error { return nil })
		}), c)
	}
}

func TestAHolderThatFreezesInsideABatchIsEndedAndTheSecondTryHasItsOwnSettings(t *testing.T) {
	r := newRestarting(t)
	r.restart(200 * 365 * 24 * time.Hour) // Every statement is now long ago.
	url := postgres.With(postgres.With(r.url, "statement_timeout", "1h"), "idle_in_transaction_session_timeout", "1h")
	waiter := openLog(t, r.Site, postgres.With(postgres.With(url, "client_min_messages", "error"), "connect_timeout", "2"), r.Identity())
	trigger(t, r.url, `ASSERT (current_setting('statement_timeout'), current_setting('idle_in_transaction_session_timeout'),
		current_setting('client_min_messages')) = ('0', '0', 'warning')`)
	holder := storetest.Must(pgconn.Connect(t.Context(), r.url))
	defer holder.Close(t.Context())
	batch := holder.StartPipeline(t.Context())
	batch.SendQueryParams("SELECT id FROM tac_stores FOR UPDATE", nil, nil, nil, nil)
	batch.SendFlushRequest()
	require.NoError(t, batch.Flush())
	require.NoError(t, storetest.Must(batch.GetResults()).(*pgconn.ResultReader).Read().Err)
	require.NoError(t, add(waiter, nothing))
}
