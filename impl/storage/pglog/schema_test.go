package pglog_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/pglog"
	"github.com/tac/tac/internal/storetest"
)

func (r restarting) texts(query string) []string {
	conn := storetest.Must(pgx.Connect(r.t.Context(), r.url))
	defer conn.Close(r.t.Context())
	return storetest.Must(pgx.CollectRows(storetest.Must(conn.Query(r.t.Context(), query)), pgx.RowTo[string]))
}

// A crash must empty tac_running and no other table. Nodes of other releases use the same columns and keys.
func TestTheTablesHaveTheirColumnsAndKeysAndOnlyOneIsUnlogged(t *testing.T) {
	require.ElementsMatch(t, []string{
		"tac_stores: id int4, audience text, version int4, origin text, timeline int8, started int8, synchronous bool, withheld text, promoted int8; PRIMARY KEY (id); UNIQUE (audience)",
		"tac_log: sequence int8, stream int8, key int8, time int8, writer int8, store int4, kind text, chain bytea, note bytea, body bytea, signature bytea, payload bytea; " +
			"PRIMARY KEY (store, sequence); UNIQUE (store, stream, kind, key)",
		"tac_episodes: store int4, name bytea, stream int8; PRIMARY KEY (store, name); UNIQUE (store, stream)",
		"tac_unsettled: store int4, stream int8, key int8; PRIMARY KEY (store, stream, key)",
		"unlogged tac_running: audience text; PRIMARY KEY (audience)",
	}, newRestarting(t).texts(`SELECT concat(CASE WHEN relpersistence <> 'p' THEN 'unlogged ' END, relname, ': ',
		(SELECT string_agg(attname || ' ' || typname, ', ' ORDER BY attnum) FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attrelid = c.oid AND attnum > 0), '; ',
		(SELECT string_agg(pg_get_constraintdef(oid), '; ' ORDER BY contype) FROM pg_constraint WHERE conrelid = c.oid AND contype IN ('p', 'u')))
		FROM pg_class c WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r' AND relname LIKE 'tac%'`))
}

func TestSeveralLogsMayBeTheFirstInADatabase(t *testing.T) {
	s, url := storetest.WithServer(t)
	var all sync.WaitGroup
	failures := make([]error, 4)
	for i := range failures {
		all.Go(func() {
			failures[i] = pglog.Create(url, storage.Identity{Audience: fmt.Sprint(i), Root: s.Root.Public()}, nil)
		})
	}
	all.Wait()
	require.NoError(t, errors.Join(failures...))
}

func TestALogThatANewerReleaseHasTakenOverIsRefusedAndItsNeighbourIsNot(t *testing.T) {
	r := newRestarting(t)
	log, other := r.node(), r.neighbour()
	r.execute("UPDATE tac_stores SET version = 2 WHERE audience <> 'other'")
	withholder := log.(storage.Withholder)
	for _, err := range []error{
		add(log, nothing), withholder.Withheld(t.Context()), withholder.Release(t.Context()), withholder.ReportLoss(t.Context(), "a"), r.amend("", nil),
	} {
		require.ErrorIs(t, err, storage.ErrNewer)
	}
	require.NoError(t, add(other, nothing))
}
