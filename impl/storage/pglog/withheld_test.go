package pglog_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/pglog"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/internal/storetest"
)

// neighbour makes a log with the audience "other" in the same tables.
func (r restarting) neighbour() storage.Log {
	other := storage.Identity{Audience: "other", Root: r.Root.Public()}
	require.NoError(r.t, pglog.Create(r.url, other, nil))
	return openLog(r.t, r.Site, r.url, other)
}

// amend runs a recovery that appends nothing, and ends with that failure.
func (r restarting) amend(reason string, failure error) error {
	return pglog.Amend(access.Key{}, r.url, r.Identity(), reason, func(storage.Tx) error { return failure })
}

func TestNothingThatALogGoesThroughChangesItsNeighboursRow(t *testing.T) {
	r := newRestarting(t)
	log := r.node()
	withholder := log.(storage.Withholder)
	require.NoError(t, r.neighbour().(storage.Withholder).ReportLoss(t.Context(), "theirs"))
	const row = "SELECT concat(s, EXISTS (SELECT FROM tac_running WHERE audience = 'other')) FROM tac_stores s WHERE audience = 'other'"
	before := r.texts(row)
	require.NoError(t, withholder.ReportLoss(t.Context(), "ours"))
	require.NoError(t, withholder.Release(t.Context()))
	for timeline := range 2 {
		r.restart(time.Hour)
		r.become(timeline+1, "*")
		r.requireDoubt(log, "")
	}
	require.NoError(t, r.amend("a reason\n", nil))
	require.Equal(t, before, r.texts(row))
}

func TestEveryReasonToWithholdIsKeptOnceUntilARelease(t *testing.T) {
	r := newRestarting(t)
	r.execute("TRUNCATE tac_stores, tac_log")
	require.NoError(t, r.amend("the database was lost\n", nil))
	log, want := r.node().(storage.Withholder), "claims are withheld: the database was lost"
	for _, archive := range []string{"x/abc", "y/abc", "x/a_c", "x/%", "x/a.c", "x/ABC", "x/ab", `'\(é`} {
		require.NoError(t, errors.Join(log.ReportLoss(t.Context(), archive), log.ReportLoss(t.Context(), archive)))
		want += fmt.Sprintf("\na node has found that the database lacks records of its archive %q", archive)
	}
	require.NoError(t, r.amend("", nil))
	r.become(1, "*")
	require.NoError(t, add(r.node(), nothing))
	r.restart(time.Second)
	r.become(2, "")
	require.NoError(t, add(r.node(), nothing))
	require.EqualError(t, log.Withheld(t.Context()), want)
	r.become(4, "")
	storetest.RequireError(t, log.Withheld(t.Context()), pglog.ErrFailover, want)
	require.NoError(t, errors.Join(r.node().(storage.Withholder).Release(t.Context()), log.Withheld(t.Context())))
}

func TestNothingButARecoveryOrAReleaseEndsADoubt(t *testing.T) {
	r := newRestarting(t)
	for reason, mishap := range map[string]func(){
		"no running node": func() { r.crash(time.Hour) },
		"from timeline":   func() { r.become(2, "") },
		"copied from elsewhere": func() {
			r.execute("CREATE FUNCTION pg_control_system() RETURNS TABLE (system_identifier bigint) LANGUAGE sql AS 'SELECT 1::bigint'")
		},
	} {
		mishap()
		log := r.node()
		require.ErrorIs(t, r.amend("never stored\n", storetest.ErrFault), storetest.ErrFault)
		require.ErrorContains(t, pglog.Create(r.url, r.Identity(), nil), "already")
		require.ErrorIs(t, log.Update(func(storage.Tx) error { return storetest.ErrFault }), pglog.ErrFailover)
		require.NoError(t, log.View(func(s storage.Snapshot) error { return storetest.Err(s.Provisioning(0)) }))
		r.restart(time.Hour)
		r.requireDoubt(log, reason)
		require.NoError(t, r.amend("", nil))
		r.requireDoubt(log, "")
	}
}

func TestAStandbyIsNotRecordedIfTheServerFailsOverRightAfterTheCommit(t *testing.T) {
	r := newRestarting(t)
	r.become(1, "*")
	log := r.node()
	require.NoError(t, add(log, func() { r.become(2, "*") }))
	r.requireDoubt(log, "from timeline 1 to 2")
}

func TestANodeDoesNotVouchForAnotherRecordOfTheSameNumber(t *testing.T) {
	r := newRestarting(t)
	log := r.node()
	r.crash(time.Second)
	r.execute("UPDATE tac_log SET chain = sha384(chain)")
	r.requireDoubt(log, "no running node")
}

func TestANodeDoesNotVouchForAProcessThatItNeverSaw(t *testing.T) {
	r := newRestarting(t)
	log := r.node()
	r.restart(time.Second)
	require.NoError(t, add(r.node(), nothing))
	r.crash(time.Second)
	r.requireDoubt(log, "no running node")
}

func TestAWatchersUpdateEndsTheDoubtEvenIfItAppendsNothing(t *testing.T) {
	r := newRestarting(t)
	watching := r.node()
	r.crash(time.Second)
	require.NoError(t, watching.Update(func(storage.Tx) error { return nil }))
	r.requireDoubt(r.node(), "")
}

func TestAnUpdateThatAppendsNothingFailsIfItsStandbyIsDropped(t *testing.T) {
	r := newRestarting(t)
	r.become(1, "*")
	log := r.node()
	require.NoError(t, add(log, nothing))
	storetest.RequireError(t, log.Update(func(storage.Tx) error {
		r.become(1, "")
		return nil
	}), storage.ErrUnavailable, "stopped waiting")
}
