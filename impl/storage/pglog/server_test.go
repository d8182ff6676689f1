package pglog_test

import (
	"errors"
	"fmt"
	"io/fs"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/pglog"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/internal/storetest"
)

// pretend returns a URL on which the server reports the timeline and the standbys that the function which it returns has set.
func pretend(t *testing.T, url string) (string, func(timeline int, standbys string)) {
	t.Helper()
	require.NoError(t, postgres.Execute(t.Context(), url, `CREATE TABLE pretended AS SELECT 1 AS timeline, '' AS standbys;
		CREATE FUNCTION pg_walfile_name(pg_lsn) RETURNS text LANGUAGE sql AS $$ SELECT lpad(to_hex(timeline), 8, '0') FROM pretended $$;
		CREATE FUNCTION current_setting(text) RETURNS text LANGUAGE sql AS $$
			SELECT CASE $1 WHEN 'synchronous_standby_names' THEN standbys ELSE pg_catalog.current_setting($1) END FROM pretended $$`))
	return url + ",pg_catalog", func(timeline int, standbys string) { // The URL ends with its search path.
		require.NoError(t, postgres.Execute(t.Context(), url, fmt.Sprintf("UPDATE pretended SET timeline = %d, standbys = '%s'", timeline, standbys)))
	}
}

func TestANewLogIsFilledAfterItsGenesis(t *testing.T) {
	s, url := storetest.WithServer(t)
	var held bool
	require.NoError(t, pglog.Create(url, s.Identity(), func(tx storage.Tx) (err error) {
		held, err = tx.Holds(storage.Head{Chain: s.Identity().Genesis().Chain})
		return err
	}))
	require.True(t, held)
}

func TestALogIsCreatedWholeAndOnlyOnce(t *testing.T) {
	s, url := storetest.WithServer(t)
	open := func(url string) error { return storetest.Err(pglog.Open(url, s.Identity())) }
	storetest.RequireError(t, open(url), fs.ErrNotExist, s.Audience)
	require.ErrorIs(t, pglog.Create(url, s.Identity(), func(storage.Tx) error { return storetest.ErrFault }), storetest.ErrFault)
	storetest.RequireError(t, open(url), fs.ErrNotExist, s.Audience)
	require.NoError(t, pglog.Create(url, s.Identity(), nil))
	require.ErrorContains(t, pglog.Create(url, s.Identity(), nil), "already")
}

func TestALogOfANewerReleaseIsRefused(t *testing.T) {
	s, url := storetest.WithServer(t)
	require.NoError(t, pglog.Create(url, s.Identity(), nil))
	require.NoError(t, postgres.Execute(t.Context(), url, "UPDATE tac_stores SET version = 2"))
	err := storetest.Err(pglog.Open(url, s.Identity()))
	storetest.RequireError(t, err, storage.ErrNewer, "version 2", "up to 1")
	require.NotErrorIs(t, err, storage.ErrUnavailable)
}

func TestOpenAndCreateRefuseAPassword(t *testing.T) {
	s, url := storetest.WithServer(t)
	url = postgres.With(url, "password", "secret")
	require.ErrorContains(t, storetest.Err(pglog.Open(url, s.Identity())), "PGPASSWORD")
	require.ErrorContains(t, pglog.Create(url, s.Identity(), nil), "PGPASSWORD")
}

func TestAServerThatIsDownOrReadOnlyIsUnavailable(t *testing.T) {
	s, url := storetest.WithServer(t)
	closed, err := postgres.NewProxy(url)
	require.NoError(t, err)
	require.NoError(t, closed.Close())
	require.ErrorIs(t, storetest.Err(pglog.Open(closed.URL, s.Identity())), storage.ErrUnavailable)
	require.ErrorIs(t, pglog.Create(closed.URL, s.Identity(), nil), storage.ErrUnavailable)
	readOnly := postgres.With(url, "default_transaction_read_only", "on")
	storetest.RequireError(t, pglog.Create(readOnly, s.Identity(), nil), storage.ErrUnavailable, "read only connection")
}

func TestAServerThatCouldLoseACommitIsRefused(t *testing.T) {
	s, url := storetest.WithServer(t)
	lax := postgres.With(url, "synchronous_commit", "off")
	require.ErrorContains(t, pglog.Create(lax, s.Identity(), nil), "synchronous_commit = off")
	require.NoError(t, pglog.Create(url, s.Identity(), nil))
	err := storetest.Err(pglog.Open(lax, s.Identity()))
	storetest.RequireText(t, err, "could lose a commit", "synchronous_commit = off")
	require.NotErrorIs(t, err, storage.ErrUnavailable)

	// A setting may change under a handle, here through a trigger.
	log := openLog(t, s, postgres.With(url, "pool_max_conns", "1"), s.Identity())
	trigger(t, url, "SET synchronous_commit = off")
	require.NoError(t, add(log, nothing))
	require.ErrorContains(t, add(log, nothing), "synchronous_commit = off")
}

// This test writes to one log, and reads it, while another in the same tables is locked.
func TestLogsInTheSameTablesDoNotWaitForEachOther(t *testing.T) {
	s, url := storetest.WithServer(t)
	other := storage.Identity{Audience: "other", Root: s.Root.Public()}
	require.NoError(t, errors.Join(pglog.Create(url, s.Identity(), nil), pglog.Create(url, other, nil)))
	first, second := openLog(t, s, url, s.Identity()), openLog(t, s, url, other)
	require.NoError(t, add(first, func() {
		require.NoError(t, errors.Join(add(second, nothing), add(second, nothing)))
		require.NoError(t, first.View(func(storage.Snapshot) error { return nil }))
	}))
	require.Equal(t, []int64{1, 2}, []int64{storetest.Must(first.Head(t.Context())).Sequence, storetest.Must(second.Head(t.Context())).Sequence}, "the two heads")
}

func TestAFailoverWithholdsUnlessItWasSynchronous(t *testing.T) {
	s, url := storetest.WithServer(t)
	url, become := pretend(t, url)
	become(1, "*")
	require.NoError(t, pglog.Create(url, s.Identity(), nil))
	log := openLog(t, s, url, s.Identity())
	withholder := log.(storage.Withholder)
	for _, step := range []struct {
		timeline        int
		standbys, doubt string
	}{
		{2, "*", ""}, {3, "", ""}, {4, "", "from timeline 3 to 4"}, {4, "*", ""}, {4, "*", ""}, {6, "*", "from timeline 4 to 6"},
		{7, "*", ""}, {7, "", "stopped waiting"}, {7, "", ""}, {8, "*", "from timeline 7 to 8"},
	} {
		if become(step.timeline, step.standbys); step.doubt != "" {
			storetest.RequireError(t, withholder.Withheld(t.Context()), pglog.ErrFailover, step.doubt)
			storetest.RequireError(t, add(log, nothing), storage.ErrWithheld, step.doubt)
			require.NoError(t, withholder.Release(t.Context()))
		} else {
			require.NoError(t, errors.Join(withholder.Withheld(t.Context()), add(log, nothing)))
		}
	}
	require.NoError(t, postgres.Execute(t.Context(), url, "ALTER TABLE tac_log RENAME TO dumped; CREATE TABLE tac_log AS TABLE dumped"))
	storetest.RequireError(t, withholder.Withheld(t.Context()), pglog.ErrFailover, "as by a dump")
}

func TestAmendExtendsALogAndWithholdsUntilARelease(t *testing.T) {
	s, url := storetest.WithServer(t)
	amend := func(next int64, reason string) {
		require.NoError(t, pglog.Amend(access.Key{}, url, s.Identity(), reason, func(tx storage.Tx) error {
			return tx.Append(storage.Entry{Sequence: next, Index: next, Body: []byte(marked)})
		}))
	}
	require.NoError(t, pglog.Create(url, s.Identity(), nil))
	amend(1, "")
	log := openLog(t, s, url, s.Identity())
	withholder := log.(storage.Withholder)
	require.NoError(t, withholder.Withheld(t.Context()))
	amend(2, "one\n")
	amend(3, "two\n")
	amend(4, "one\n")
	require.NoError(t, add(log, nothing))
	require.EqualValues(t, 5, storetest.Must(log.Head(t.Context())).Sequence)
	err := withholder.Withheld(t.Context())
	require.ErrorIs(t, err, storage.ErrWithheld)
	require.EqualError(t, err, storage.ErrWithheld.Error()+": one\ntwo")
	require.NoError(t, errors.Join(withholder.Release(t.Context()), withholder.Withheld(t.Context())))
}

func TestAmendEndsTheDoubtAfterAFailover(t *testing.T) {
	r := newRestarting(t)
	r.become(2, "")
	r.requireDoubt(r.node(), "from timeline 1 to 2")
	require.NoError(t, pglog.Amend(access.Key{}, r.url, r.Identity(), "", func(storage.Tx) error { return nil }))
	r.requireDoubt(r.node(), "")
}

// This test has a commit's wait for the standby end because the server no longer has one.
func TestACommitIsInDoubtIfItsStandbyIsDropped(t *testing.T) {
	s, url := storetest.WithServer(t)
	url, become := pretend(t, url)
	become(1, "*")
	require.NoError(t, pglog.Create(url, s.Identity(), nil))
	log := openLog(t, s, postgres.With(url, "connect_timeout", "1"), s.Identity())
	storetest.RequireError(t, add(log, func() { become(1, "") }), storage.ErrWithheld, "may have taken place")
}

func TestAStandbyIsRecordedOnceItHasConfirmedACommit(t *testing.T) {
	s, url := storetest.WithServer(t)
	url, become := pretend(t, url)
	require.NoError(t, pglog.Create(url, s.Identity(), nil))
	log := openLog(t, s, url, s.Identity())
	// A commit in the place that is recorded leaves the row as it is.
	steady := func() {
		require.NoError(t, postgres.Execute(t.Context(), url, `CREATE FUNCTION steady() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''updated''; END';
			CREATE TRIGGER steady BEFORE UPDATE ON tac_stores EXECUTE FUNCTION steady()`))
		require.NoError(t, errors.Join(add(log, nothing), postgres.Execute(t.Context(), url, "DROP FUNCTION steady CASCADE")))
	}
	steady()
	become(1, "*")
	require.ErrorIs(t, log.Update(func(storage.Tx) error { return storetest.ErrFault }), storetest.ErrFault)
	require.NoError(t, add(log, func() { become(1, "") })) // No standby has confirmed a commit yet, so none is relied on.
	become(1, "*")
	require.NoError(t, add(log, nothing))
	steady()
	become(1, "")
	storetest.RequireError(t, add(log, nothing), pglog.ErrFailover, "stopped waiting")
}

func TestTablesOfAnEarlierReleaseAreMigrated(t *testing.T) {
	s, url := storetest.WithServer(t)
	url, become := pretend(t, url)
	require.NoError(t, pglog.Create(url, s.Identity(), nil))
	require.NoError(t, postgres.Execute(t.Context(), url, "ALTER TABLE tac_stores DROP origin, DROP timeline, DROP started, DROP synchronous, DROP withheld, DROP promoted; DROP TABLE tac_running"))
	log := openLog(t, s, url, s.Identity())
	become(2, "")
	require.ErrorIs(t, add(log, nothing), pglog.ErrFailover)
	require.ErrorIs(t, openLog(t, s, url, s.Identity()).(storage.Withholder).Withheld(t.Context()), pglog.ErrFailover)
}

// This test makes the tables again under an open handle, with the audiences in another order.
func TestAHandleFindsItsLogInTablesThatWereMadeAgain(t *testing.T) {
	s, url := storetest.WithServer(t)
	require.NoError(t, pglog.Create(url, s.Identity(), nil))
	log, other := openLog(t, s, url, s.Identity()), storage.Identity{Audience: "other", Root: s.Root.Public()}
	require.NoError(t, postgres.Execute(t.Context(), url, "DROP TABLE tac_stores, tac_log, tac_episodes, tac_unsettled"))
	require.NoError(t, errors.Join(pglog.Create(url, other, nil), pglog.Create(url, s.Identity(), nil), add(openLog(t, s, url, other), nothing)))
	require.NoError(t, openLog(t, s, url, other).Update(func(tx storage.Tx) error {
		for i, kind := range []wire.Kind{wire.KindTakeover, wire.KindRequest, wire.KindIntent} {
			require.NoError(t, tx.Append(storage.Entry{Sequence: int64(2 + i), Kind: kind, Episode: "s#0", Stream: 2, Body: []byte(marked)}))
		}
		return nil
	}))
	require.NoError(t, log.Records(t.Context(), 0, 9, func(wire.Record) error { return storetest.ErrFault }))
	require.Empty(t, storetest.Must(log.Episodes(t.Context(), "", 9)))
	require.Empty(t, storetest.Must(log.Unsettled(t.Context())))
	require.Zero(t, storetest.Must(log.SeriesLength(t.Context(), "s")))
	require.Equal(t, storage.Head{Chain: s.Identity().Genesis().Chain}, storetest.Must(log.Head(t.Context())), "the head")
	require.NoError(t, add(log, nothing))
}

// overTheLimit is longer than the time-out that [limited] sets.
const overTheLimit = 350 * time.Millisecond

// limited returns a log whose role has that time-out, and a URL without it.
func limited(t *testing.T, timeout string) (log storage.Log, url string) {
	t.Helper()
	s, url := storetest.WithServer(t)
	require.NoError(t, pglog.Create(url, s.Identity(), nil))
	return openLog(t, s, postgres.With(url, timeout, "300"), s.Identity()), url
}

func TestARolesStatementTimeOutDoesNotEndACommit(t *testing.T) {
	log, url := limited(t, "statement_timeout")
	trigger(t, url, fmt.Sprint("PERFORM pg_sleep(", overTheLimit.Seconds(), ")"))
	require.NoError(t, add(log, nothing))
}

func TestARolesStatementTimeOutDoesNotEndARead(t *testing.T) {
	log, url := limited(t, "statement_timeout")
	require.NoError(t, postgres.Execute(t.Context(), url, fmt.Sprint(
		"ALTER TABLE tac_log RENAME TO quick; CREATE VIEW tac_log AS SELECT * FROM quick WHERE (SELECT pg_sleep(", overTheLimit.Seconds(), ")::text) = ''")))
	require.NoError(t, storetest.Err(log.Head(t.Context())))
}

func TestARolesTimeOutDoesNotEndAnIdleTransaction(t *testing.T) {
	log, _ := limited(t, "idle_in_transaction_session_timeout")
	require.NoError(t, add(log, func() { time.Sleep(overTheLimit) }))
}

func TestARolesTimeOutOfAnIdleSessionDoesNoHarm(t *testing.T) {
	log, _ := limited(t, "idle_session_timeout")
	time.Sleep(overTheLimit)
	require.NoError(t, add(log, nothing))
}

func TestTheErrorOfARefusedRowHasNoPayload(t *testing.T) {
	s := storetest.OnNode(t)
	require.NoError(t, postgres.Execute(t.Context(), s.URL, "ALTER TABLE tac_log ADD CHECK (kind <> 'request') NOT VALID"))
	err := s.Run(t.Context(), s, s.Compliant("e", 1, 0))
	require.ErrorContains(t, err, "check constraint")
	storetest.RequireNoSecret(t, err.Error())
}
