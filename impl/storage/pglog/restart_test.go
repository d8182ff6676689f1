package pglog_test

import (
	"fmt"
	neturl "net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/pglog"
	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/internal/storetest"
)

// restarting is a log on a server that pretends to restart. Its clock stands still between restarts.
type restarting struct {
	*storetest.Site
	t      *testing.T
	url    string
	become func(timeline int, standbys string)
}

func newRestarting(t *testing.T) restarting {
	t.Helper()
	s, url := storetest.WithServer(t)
	url, become := pretend(t, url)
	r := restarting{s, t, url, become}
	r.execute(`CREATE TABLE clock AS SELECT timestamptz '2026-01-01' AS time;
		CREATE FUNCTION pg_postmaster_start_time() RETURNS timestamptz LANGUAGE sql AS 'SELECT time FROM clock';
		CREATE FUNCTION now() RETURNS timestamptz LANGUAGE sql AS 'SELECT time FROM clock'`)
	require.NoError(t, pglog.Create(url, s.Identity(), nil))
	return r
}

func (r restarting) execute(statements string) {
	r.t.Helper()
	require.NoError(r.t, postgres.Execute(r.t.Context(), r.url, statements))
}

func (r restarting) restart(after time.Duration) {
	r.execute(fmt.Sprintf("UPDATE clock SET time = time + interval '%d microseconds'", after.Microseconds()))
}

func (r restarting) crash(after time.Duration) {
	r.restart(after)
	r.execute("TRUNCATE tac_running")
}

// node opens a handle, which reads the head as a running node does every second.
func (r restarting) node() storage.Log {
	r.t.Helper()
	log := openLog(r.t, r.Site, r.url, r.Identity())
	require.NoError(r.t, storetest.Err(log.Head(r.t.Context())))
	return log
}

// requireDoubt requires that the log withholds claims and takes no commit for that reason or, given "", that it does neither.
func (r restarting) requireDoubt(log storage.Log, reason string) {
	r.t.Helper()
	for _, err := range []error{log.(storage.Withholder).Withheld(r.t.Context()), add(log, nothing)} {
		if reason == "" {
			require.NoError(r.t, err)
		} else {
			storetest.RequireError(r.t, err, pglog.ErrFailover, reason)
		}
	}
}

func TestACleanRestartWithholdsOnlyIfAnotherHostMayHaveTakenOver(t *testing.T) {
	r := newRestarting(t)
	second, err := postgres.NewProxy(r.url)
	require.NoError(t, err)
	r.OnStop(second.Close)
	host := storetest.Must(neturl.Parse(r.url)).Host
	among := func() storage.Log {
		return openLog(t, r.Site, storetest.Swap(t, r.url, host, host+","+storetest.Must(neturl.Parse(second.URL)).Host), r.Identity())
	}
	r.restart(time.Hour)
	r.requireDoubt(among(), "restarted")
	r.requireDoubt(r.node(), "")
	r.requireDoubt(among(), "")

	r.become(1, "*")
	require.NoError(t, add(among(), nothing))
	r.restart(time.Hour)
	r.requireDoubt(among(), "")
}

func TestACrashWithholdsUntilANodeThatWatchedItCommits(t *testing.T) {
	r := newRestarting(t)
	watching := r.node()
	r.crash(time.Minute)
	down := r.node()
	r.requireDoubt(down, "no running node")
	r.requireDoubt(watching, "")
	r.requireDoubt(down, "")
	r.restart(time.Hour)
	r.requireDoubt(r.node(), "")
}

func TestANodeThatWasOutOfTouchForTooLongDoesNotVouchForACrash(t *testing.T) {
	r := newRestarting(t)
	log := r.node()
	r.crash(time.Minute + time.Microsecond)
	r.requireDoubt(log, "no running node")
	r.restart(time.Second)
	r.requireDoubt(log, "no running node")
	require.NoError(t, log.(storage.Withholder).Release(t.Context()))
	r.restart(time.Hour)
	r.requireDoubt(r.node(), "")
}

func TestANodeDoesNotVouchForAServerThatLacksWhatItSaw(t *testing.T) {
	r := newRestarting(t)
	require.NoError(t, add(r.node(), nothing))
	log := r.node()
	r.crash(time.Second)
	r.execute("DELETE FROM tac_log WHERE sequence = 1")
	require.NoError(t, storetest.Err(log.Head(t.Context())))
	r.requireDoubt(log, "no running node")
}

// PostgreSQL goes through crash recovery without a new process when one of its sessions has crashed.
func TestACrashOfOneSessionDoesNotCountAgainstALaterRestart(t *testing.T) {
	r := newRestarting(t)
	r.crash(0)
	r.requireDoubt(r.node(), "")
	r.restart(time.Hour)
	r.requireDoubt(r.node(), "")
}

func TestTablesWithoutTheUnloggedOneAreMigrated(t *testing.T) {
	r := newRestarting(t)
	r.execute("DROP TABLE tac_running")
	r.requireDoubt(r.node(), "")
}

func TestARestartDoesNotEndTheRelianceOnASynchronousStandby(t *testing.T) {
	r := newRestarting(t)
	r.become(1, "*")
	require.NoError(t, add(r.node(), nothing))
	r.restart(time.Hour)
	log := r.node()
	require.NoError(t, add(log, nothing))
	r.become(2, "")
	r.requireDoubt(log, "")
}

func TestANodeVouchesForACrashByWhenItLastSawTheServer(t *testing.T) {
	r := newRestarting(t)
	log := r.node()
	r.execute("CREATE OR REPLACE FUNCTION now() RETURNS timestamptz LANGUAGE sql AS $$ SELECT time + interval '1 hour' FROM clock $$")
	require.NoError(t, storetest.Err(log.Head(t.Context())))
	r.crash(time.Hour + time.Minute)
	r.requireDoubt(log, "")
}

func TestAReportedLossWithholdsAtEveryNodeUnlessAFailoverExplainsIt(t *testing.T) {
	r := newRestarting(t)
	withheldAfterReport := func() error {
		require.NoError(t, r.node().(storage.Withholder).ReportLoss(t.Context(), "node/archive\n"))
		other := r.node().(storage.Withholder)
		return other.Withheld(t.Context())
	}
	storetest.RequireError(t, withheldAfterReport(), storage.ErrWithheld, `"node/archive\n"`)
	require.NoError(t, r.node().(storage.Withholder).Release(t.Context()))

	r.become(1, "*")
	require.NoError(t, add(r.node(), nothing))
	r.restart(time.Second)
	r.become(2, "")
	require.NoError(t, withheldAfterReport(), "before the first commit after a synchronous failover")
	require.NoError(t, add(r.node(), nothing))
	require.NoError(t, withheldAfterReport(), "after that commit")
	r.restart(time.Second)
	require.NoError(t, add(r.node(), nothing))
	require.ErrorIs(t, withheldAfterReport(), storage.ErrWithheld, "after a later restart")
}

func TestTablesWithoutTheColumnForPromotionsAreMigrated(t *testing.T) {
	r := newRestarting(t)
	r.execute("ALTER TABLE tac_stores DROP promoted")
	r.requireDoubt(r.node(), "")
}
