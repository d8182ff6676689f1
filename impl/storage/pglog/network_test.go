package pglog_test

import (
	"context"
	"errors"
	"net"
	neturl "net/url"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/pglog"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/internal/storetest"
)

// link is a log with two handles: one whose connections go through a proxy, and a rival that has the server itself.
type link struct {
	*storetest.Site
	*postgres.Proxy
	t          *testing.T
	direct     string
	own, rival storage.Log
}

func (l *link) endsAt(last int64) {
	require.Equal(l.t, last, storetest.Must(l.rival.Head(l.t.Context())).Sequence, "the last record")
}

// trips counts the round trips of work. It takes the least of a few tries, since a connection that is new or has
// been idle needs more.
func (l *link) trips(work func() error) int64 {
	var counts []int64
	for range 4 {
		l.Trips.Store(0)
		require.NoError(l.t, work())
		counts = append(counts, l.Trips.Load())
	}
	return slices.Min(counts)
}

// failsPlainly requires an error that says nothing of a search for the commit.
func failsPlainly(t *testing.T, err, want error) {
	t.Helper()
	require.ErrorIs(t, err, want)
	require.NotContains(t, err.Error(), "the commit")
}

func newLink(t *testing.T) *link {
	t.Helper()
	s, url := storetest.WithServer(t)
	require.NoError(t, pglog.Create(url, s.Identity(), nil))
	proxy, err := postgres.NewProxy(postgres.With(postgres.With(url, "client_min_messages", "error"), "connect_timeout", "2"))
	require.NoError(t, err)
	own, err := pglog.Open(proxy.URL, s.Identity())
	if err == nil {
		s.OnStop(own.Close)
	}
	s.OnStop(proxy.Close) // It closes first, so that the handle does not wait for a silent server.
	require.NoError(t, err)
	return &link{s, proxy, t, url, own, openLog(t, s, url, s.Identity())}
}

func TestACommitTakesTwoRoundTripsAndAReadOne(t *testing.T) {
	l := newLink(t)
	require.EqualValues(t, 2, l.trips(func() error { return add(l.own, nothing) }), "the round trips of a commit")
	require.EqualValues(t, 1, l.trips(func() error { return l.own.View(func(storage.Snapshot) error { return nil }) }), "the round trips of a view")
	require.EqualValues(t, 1, l.trips(func() error {
		return l.own.Records(t.Context(), 0, 2, func(wire.Record) error { return nil })
	}), "the round trips of reading records")
	l.endsAt(4)
}

func TestReadingEndsWithTheLastRecord(t *testing.T) {
	l := newLink(t)
	require.NoError(t, add(l.rival, nothing))
	var sent atomic.Int64
	l.Judge(func([]byte) postgres.Fate {
		if sent.Add(1) > 20 { // A reading that goes in circles fails.
			return postgres.LoseAsk
		}
		return postgres.Pass
	})
	var read []int64
	require.NoError(t, l.own.Records(t.Context(), -1, 9, func(r wire.Record) error {
		read = append(read, r.Sequence)
		return nil
	}))
	require.Equal(t, []int64{0, 1}, read)
}

func TestALockThatIsFreeIsTakenAtTheFirstTry(t *testing.T) {
	s, url := storetest.WithServer(t)
	proxy, err := postgres.NewProxy(url)
	require.NoError(t, err)
	s.OnStop(proxy.Close)
	proxy.Once("ROLLBACK", postgres.LoseAsk, postgres.LoseAsk, nothing)
	require.ErrorIs(t, pglog.Create(proxy.URL, s.Identity(), func(storage.Tx) error { return storetest.ErrFault }), storetest.ErrFault)
}

func TestACommitWhoseAnswerIsLostIsFoundOut(t *testing.T) {
	l := newLink(t)
	l.Once(marked, postgres.LoseAnswer, postgres.Pass, nothing)
	require.NoError(t, add(l.own, nothing))
	l.endsAt(1)
}

// This test has a rival write the very entry that was lost, which must not pass for the handle's own.
func TestALostCommitIsNotTakenForARivals(t *testing.T) {
	l := newLink(t)
	rival := make(chan error, 1)
	l.Once(marked, postgres.LoseAsk, postgres.LoseAsk, func() {
		go func() {
			err := add(l.rival, nothing)
			l.Judge(func([]byte) postgres.Fate { return postgres.Pass })
			rival <- err
		}()
	})
	storetest.RequireError(t, add(l.own, nothing), storage.ErrUnavailable, "did not take place")
	require.NoError(t, errors.Join(<-rival, add(l.own, nothing)))
	l.endsAt(2)
}

func TestNoCommitIsSearchedForIfNothingWasSentOrAppended(t *testing.T) {
	l := newLink(t)
	for _, work := range []func(storage.Tx) error{
		func(storage.Tx) error { return nil },
		func(tx storage.Tx) error {
			return errors.Join(tx.Append(storage.Entry{Sequence: 1, Body: []byte{}}), storetest.Err(tx.History("e", 0)))
		},
	} {
		l.Judge(func([]byte) postgres.Fate { return postgres.Pass })
		err := l.own.Update(func(tx storage.Tx) error {
			l.Judge(func([]byte) postgres.Fate { return postgres.LoseAsk })
			return work(tx)
		})
		failsPlainly(t, err, storage.ErrUnavailable)
	}
}

func TestACommitThatCannotBeFoundOutIsSaidToBeInDoubt(t *testing.T) {
	l := newLink(t)
	tries := new(atomic.Int64)
	l.Once(marked, postgres.LoseAnswer, postgres.LoseAsk, func() {
		l.Judge(func([]byte) postgres.Fate {
			if tries.Add(1) > 110 { // A search without a pause or an end finds the commit.
				return postgres.Pass
			}
			return postgres.LoseAsk
		})
	})
	storetest.RequireError(t, add(l.own, nothing), storage.ErrUnavailable, "may have taken place")
	l.endsAt(1)
}

// This test stands for a wait for the standby that was cancelled. Only a second commit makes the first safe.
func TestACommitWithAWarningIsConfirmedByAnother(t *testing.T) {
	l := newLink(t)
	trigger(t, l.direct, "RAISE WARNING 'not replicated'")
	require.EqualValues(t, 4, l.trips(func() error { return add(l.own, nothing) }), "the round trips of a commit with a warning")
	trigger(t, l.direct, "RAISE INFO 'harmless'")
	require.EqualValues(t, 2, l.trips(func() error { return add(l.own, nothing) }), "the round trips of a commit with a notice")
}

func TestARefusalIsToldFromAnOutage(t *testing.T) {
	l := newLink(t)
	trigger(t, l.direct, "RAISE WARNING 'nearly full'; RAISE disk_full")
	failsPlainly(t, add(l.own, nothing), syscall.ENOSPC)
	trigger(t, l.direct, "RAISE division_by_zero")
	require.ErrorContains(t, l.own.Update(func(tx storage.Tx) error {
		require.NoError(t, tx.Append(storage.Entry{Sequence: 1, Index: 1, Kind: wire.KindGrants, Body: []byte(marked)}))
		require.ErrorContains(t, storetest.Err(tx.History("e", 0)), "division_by_zero") // The entry travels with this read.
		return nil
	}), "nothing of it is stored")
	err := add(l.own, nothing)
	require.Error(t, err)
	require.NotErrorIs(t, err, storage.ErrUnavailable)
	l.endsAt(0)
	require.NoError(t, postgres.Execute(t.Context(), l.direct, "DELETE FROM tac_log"))
	err = storetest.Err(l.own.Head(t.Context()))
	require.Error(t, err)
	require.NotErrorIs(t, err, storage.ErrUnavailable)
	err = storetest.Err(l.own.Head(storetest.Cancelled()))
	require.ErrorIs(t, err, context.Canceled)
	require.NotErrorIs(t, err, storage.ErrUnavailable)
	l.Judge(func([]byte) postgres.Fate { return postgres.LoseAsk })
	for range 2 { // on a connection that it had, and on none
		require.ErrorIs(t, l.own.View(func(storage.Snapshot) error { return storetest.ErrFault }), storage.ErrUnavailable)
	}
	require.ErrorIs(t, l.own.Records(t.Context(), -1, 1, func(wire.Record) error { return storetest.ErrFault }), storage.ErrUnavailable)
}

func TestAReadFromASilentServerCanBeCancelled(t *testing.T) {
	l := newLink(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	l.Once(l.Audience, postgres.Ignore, postgres.Pass, cancel)
	require.Equal(t, context.Canceled, storetest.Err(l.own.Head(ctx)), "the error of a read that is cancelled")
	require.NoError(t, storetest.Err(l.own.Head(t.Context())))
}

func TestASilentServerIsUnavailable(t *testing.T) {
	l := newLink(t)
	pglog.SetPatience(l.own, 10*time.Millisecond)
	l.Judge(func([]byte) postgres.Fate { return postgres.Ignore })
	for range 2 { // on a connection that it had, and on none
		require.ErrorIs(t, storetest.Err(l.own.Head(t.Context())), storage.ErrUnavailable)
	}
}

// This test has the rival stop while it holds the lock.
func TestAFrozenNodeLosesItsLock(t *testing.T) {
	l := newLink(t)
	storetest.RequireError(t, add(l.rival, func() { require.NoError(t, add(l.own, nothing)) }), storage.ErrUnavailable, "did not take place")
	l.endsAt(1)
}

// This test has the rival hold the lock while its commit waits on the server, for a table that the test has locked.
func TestABusyNodeKeepsItsLock(t *testing.T) {
	l := newLink(t)
	require.NoError(t, postgres.Execute(t.Context(), l.direct, "CREATE TABLE gate ()"))
	trigger(t, l.direct, "LOCK gate")
	gate, err := pgx.Connect(t.Context(), l.direct)
	require.NoError(t, err)
	defer gate.Close(t.Context())
	require.NoError(t, storetest.Err(gate.Exec(t.Context(), "BEGIN; LOCK gate")))
	pglog.SetPatience(l.rival, time.Minute)
	committed := make(chan error, 1)
	go func() { committed <- add(l.rival, nothing) }()
	for waiting := false; !waiting && len(committed) == 0; {
		require.NoError(t, gate.QueryRow(t.Context(), "SELECT EXISTS (SELECT FROM pg_locks WHERE relation = 'gate'::regclass AND NOT granted)").Scan(&waiting))
	}
	pglog.SetPatience(l.own, 300*time.Millisecond)
	waited := l.own.Update(func(storage.Tx) error { return storetest.ErrFault })
	require.NoError(t, errors.Join(storetest.Err(gate.Exec(t.Context(), "ROLLBACK")), <-committed))
	require.ErrorIs(t, waited, storage.ErrUnavailable)
	l.endsAt(1)
}

func TestASilentHostLeavesTimeForTheNext(t *testing.T) {
	l := newLink(t)
	silent, err := postgres.NewProxy(l.direct)
	require.NoError(t, err)
	l.OnStop(silent.Close)
	silent.Judge(func([]byte) postgres.Fate { return postgres.Ignore })
	both, err := neturl.Parse(l.Proxy.URL)
	require.NoError(t, err)
	both.Host = storetest.Must(neturl.Parse(silent.URL)).Host + "," + both.Host
	openLog(t, l.Site, both.String(), l.Identity())
}

func TestAStandbyIsPassedOver(t *testing.T) {
	s, url := storetest.WithServer(t)
	require.NoError(t, postgres.Execute(t.Context(), url, "CREATE FUNCTION pg_is_in_recovery() RETURNS boolean LANGUAGE sql AS 'SELECT true'"))
	primary := postgres.With(url+",pg_catalog", "target_session_attrs", "primary") // The URL ends with its search path.
	storetest.RequireError(t, storetest.Err(pglog.Open(primary, s.Identity())), storage.ErrUnavailable, "standby")
}

// tripsOfCommit returns the round trips of a commit of so many entries, each with a body and a payload of those sizes.
func (l *link) tripsOfCommit(count, body, payload int) int64 {
	return l.trips(func() error {
		return l.own.Update(func(tx storage.Tx) error {
			var entries []storage.Entry
			for next := storetest.Must(tx.Head()).Sequence + 1; len(entries) < count; next++ {
				entries = append(entries, storage.Entry{Sequence: next, Index: next, Kind: wire.KindGrants, Body: make([]byte, body), Payload: make([]byte, payload)})
			}
			return tx.Append(entries...)
		})
	})
}

func TestACommitOfLargeEntriesIsSentInBatches(t *testing.T) {
	require.EqualValues(t, 4, newLink(t).tripsOfCommit(5, 300<<10, 300<<10))
}

func TestACommitOfManyEntriesIsSentInBatches(t *testing.T) {
	l := newLink(t)
	require.EqualValues(t, 3, l.tripsOfCommit(256, 0, 0))
	require.EqualValues(t, 4, l.tripsOfCommit(512, 0, 0))
	require.EqualValues(t, 2, l.tripsOfCommit(255, 0, 0))
}

// This test names the proxy by an address that leads to this machine, and that is not one of loopback. The server
// behind it has no certificate that could be verified.
func TestAHostBeyondLoopbackNeedsACertificate(t *testing.T) {
	l := newLink(t)
	address, err := neturl.Parse(l.Proxy.URL)
	require.NoError(t, err)
	near := address.Host
	_, port, err := net.SplitHostPort(near)
	require.NoError(t, err)
	far := "0.0.0.0:" + port
	open := func(hosts, query string) error {
		log, err := pglog.Open("postgres://"+address.User.String()+"@"+hosts+address.Path+query, l.Identity())
		if err == nil {
			return log.Close()
		}
		return err
	}
	schema := "?search_path=" + address.Query().Get("search_path")
	for _, hosts := range []string{far, far + "," + near, near + "," + far} {
		require.ErrorContains(t, open(hosts, schema), "tls")
		require.NoError(t, open(hosts, schema+"&sslmode=prefer"))
	}
	require.ErrorContains(t, open(far, ""), "tls")
	require.NoError(t, open("localhost:"+port, schema))
	err = open(neturl.QueryEscape(l.Parent)+":"+port+","+near, schema)
	require.True(t, err == nil || !strings.Contains(err.Error(), "tls"), "a socket's folder is taken for a remote host: %v", err)
}
