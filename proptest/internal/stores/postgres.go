package stores

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	neturl "net/url"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/pglog"
	"github.com/tac/tac/impl/storage/storagetest"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/proptest/internal/check"
)

// Postgres holds the log on a real server to the suite, and to what a network and other nodes can do to it.
func Postgres() (cases []check.Case) {
	for _, c := range storagetest.Cases() {
		cases = append(cases, onServer(c.Name, func(s *site, url string) {
			must(judged(c.Run(s.ctx, func(identity storage.Identity) (func() (storage.Log, error), error) {
				return func() (storage.Log, error) { return pglog.Open(url, identity) }, pglog.Create(url, identity, nil)
			})))
		}))
	}
	return slices.Concat(cases, nodes(), servers(), []check.Case{
		onServer("opening", openingOnServer), onServer("settings", unsafeSettings), onServer("audiences", audiences),
		linked("trips", roundTrips), linked("lost-answer", lostAnswer), linked("lost-commit", lostCommit),
		linked("lost-for-long", lostForLong), linked("warned", warnedCommit), linked("refused", refusedCommit),
		linked("silent", silentServer), linked("frozen", frozenNode), linked("busy", busyNode), linked("hosts", severalHosts),
	})
}

// onServer makes a case that has an empty schema.
func onServer(name string, run func(s *site, url string)) check.Case {
	return script(name, func(s *site) {
		url, drop, err := postgres.Schema(s.ctx)
		must(err)
		err = play(func() { run(s, url) })
		must(errors.Join(err, s.stop(), drop()))
	})
}

// link is a log with two handles: one whose connections go through a proxy, and a rival that has the server itself.
type link struct {
	*site
	*postgres.Proxy
	direct     string
	own, rival storage.Log
}

// patience is that of a link's own handle.
const patience = 2 * time.Second

func linked(name string, run func(*link)) check.Case {
	return onServer(name, func(s *site, url string) {
		must(pglog.Create(url, s.identity(), nil))
		proxy := get(postgres.NewProxy(postgres.With(postgres.With(url, "client_min_messages", "error"), "connect_timeout", "2")))
		own, err := pglog.Open(proxy.URL, s.identity())
		if err == nil {
			s.later(own.Close)
		}
		s.later(proxy.Close) // first, so that the handle does not wait for a silent server
		must(err)
		run(&link{s, proxy, url, own, s.openLog(url, s.identity())})
	})
}

func (s *site) openLog(url string, identity storage.Identity) storage.Log {
	log := get(pglog.Open(url, identity))
	s.later(log.Close)
	return log
}

// marked is the body of the entries that these cases write.
const marked = "a marked body"

// add appends one entry, and calls meanwhile before the commit.
func add(log storage.Log, meanwhile func()) error {
	return log.Update(func(tx storage.Tx) error {
		next := get(tx.Head()).Sequence + 1
		meanwhile()
		return tx.Append(storage.Entry{Sequence: next, Index: next, Kind: wire.KindGrants, Body: []byte(marked)})
	})
}

func nothing() {}

func (l *link) endsAt(last int64) { equal("the last record", get(l.rival.Head(l.ctx)).Sequence, last) }

func openingOnServer(s *site, url string) {
	open := func(url string) error { return errorOf(pglog.Open(url, s.identity())) }
	fails(open(url), fs.ErrNotExist, s.Audience)
	fails(pglog.Create(url, s.identity(), func(storage.Tx) error { return errFault }), errFault)
	fails(open(url), fs.ErrNotExist, s.Audience)
	must(pglog.Create(url, s.identity(), nil))
	says(pglog.Create(url, s.identity(), nil), "already")
	must(postgres.Execute(s.ctx, url, "UPDATE tac_stores SET version = 2"))
	fails(open(url), storage.ErrNewer, "version 2", "up to 1")
	demand(!errors.Is(open(url), storage.ErrUnavailable), "a newer release is taken for an outage")
	for _, url := range []string{"host=h", "postgres://u:secret@h/d", "postgres://h/d?password=secret"} {
		says(open(url), "PGPASSWORD")
		says(pglog.Create(url, s.identity(), nil), "PGPASSWORD")
	}
	says(open("postgres://h/d?sslmode=perhaps"), "sslmode")
	closed := get(postgres.NewProxy(url))
	must(closed.Close())
	fails(open(closed.URL), storage.ErrUnavailable)
	fails(pglog.Create(closed.URL, s.identity(), nil), storage.ErrUnavailable)
	says(pglog.Create(postgres.With(url, "default_transaction_read_only", "on"), s.identity(), nil), "read only connection")
}

func unsafeSettings(s *site, url string) {
	lax := postgres.With(url, "synchronous_commit", "off")
	says(pglog.Create(lax, s.identity(), nil), "synchronous_commit = off")
	must(pglog.Create(url, s.identity(), nil))
	err := errorOf(pglog.Open(lax, s.identity()))
	says(err, "could lose a commit", "synchronous_commit = off")
	demand(!errors.Is(err, storage.ErrUnavailable), "a setting is taken for an outage: %v", err)

	// A setting may change under a handle, here through a trigger.
	log := s.openLog(postgres.With(url, "pool_max_conns", "1"), s.identity())
	s.trigger(url, "SET synchronous_commit = off")
	must(add(log, nothing))
	says(add(log, nothing), "synchronous_commit = off")
}

// trigger has the server run a statement for each entry.
func (s *site) trigger(url, statement string) {
	must(postgres.Execute(s.ctx, url, "CREATE OR REPLACE FUNCTION fault() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "+statement+
		"; RETURN NULL; END $$; CREATE OR REPLACE TRIGGER fault AFTER INSERT ON tac_log FOR EACH ROW EXECUTE FUNCTION fault()"))
}

// audiences writes to one log, and reads it, while another in the same tables is locked.
func audiences(s *site, url string) {
	other := storage.Identity{Audience: "other", Root: s.Root.Public()}
	must(errors.Join(pglog.Create(url, s.identity(), nil), pglog.Create(url, other, nil)))
	first, second := s.openLog(url, s.identity()), s.openLog(url, other)
	must(add(first, func() {
		must(errors.Join(add(second, nothing), add(second, nothing)))
		must(first.View(func(storage.Snapshot) error { return nil }))
	}))
	equal("the two heads", []int64{get(first.Head(s.ctx)).Sequence, get(second.Head(s.ctx)).Sequence}, []int64{1, 2})
}

// trips counts the round trips of work. It takes the least of a few tries, since a connection that is new or has
// been idle needs more.
func (l *link) trips(work func() error) int64 {
	var counts []int64
	for range 4 {
		l.Trips.Store(0)
		must(work())
		counts = append(counts, l.Trips.Load())
	}
	return slices.Min(counts)
}

func roundTrips(l *link) {
	equal("the round trips of a commit", l.trips(func() error { return add(l.own, nothing) }), 2)
	equal("the round trips of a view", l.trips(func() error { return l.own.View(func(storage.Snapshot) error { return nil }) }), 1)
	equal("the round trips of reading records", l.trips(func() error {
		return l.own.Records(l.ctx, 0, 2, func(wire.Record) error { return nil })
	}), 1)
	l.endsAt(4)
}

func lostAnswer(l *link) {
	l.Once(marked, postgres.LoseAnswer, postgres.Pass, nothing)
	must(add(l.own, nothing))
	l.endsAt(1)
}

// lostCommit has a rival write the very entry that was lost, which must not pass for the handle's own.
func lostCommit(l *link) {
	rival := make(chan error, 1)
	l.Once(marked, postgres.LoseAsk, postgres.LoseAsk, func() {
		go func() {
			err := add(l.rival, nothing)
			l.Judge(func([]byte) postgres.Fate { return postgres.Pass })
			rival <- err
		}()
	})
	fails(add(l.own, nothing), storage.ErrUnavailable, "did not take place")
	must(errors.Join(<-rival, add(l.own, nothing)))
	l.endsAt(2)

	// Nothing is searched for if nothing was sent or appended.
	for _, work := range []func(storage.Tx) error{
		func(storage.Tx) error { return nil },
		func(tx storage.Tx) error {
			return errors.Join(tx.Append(storage.Entry{Sequence: 3, Body: []byte{}}), errorOf(tx.History("e", 0)))
		},
	} {
		l.Judge(func([]byte) postgres.Fate { return postgres.Pass })
		err := l.own.Update(func(tx storage.Tx) error {
			l.Judge(func([]byte) postgres.Fate { return postgres.LoseAsk })
			return work(tx)
		})
		failsPlainly(err, storage.ErrUnavailable)
	}
}

// failsPlainly demands an error that says nothing of a search for the commit.
func failsPlainly(err, want error) {
	fails(err, want)
	demand(!strings.Contains(err.Error(), "the commit"), "the commit was searched for: %v", err)
}

func lostForLong(l *link) {
	tries := new(atomic.Int64)
	l.Once(marked, postgres.LoseAnswer, postgres.LoseAsk, func() {
		l.Judge(func([]byte) postgres.Fate {
			tries.Add(1)
			return postgres.LoseAsk
		})
	})
	fails(add(l.own, nothing), storage.ErrUnavailable, "may have taken place")
	demand(tries.Load() <= 110, "it asked %d times without a pause", tries.Load())
	l.endsAt(1)
}

// warnedCommit stands for a wait for the standby that was cancelled. Only a second commit makes the first safe.
func warnedCommit(l *link) {
	l.trigger(l.direct, "RAISE WARNING 'not replicated'")
	equal("the round trips of a commit with a warning", l.trips(func() error { return add(l.own, nothing) }), 4)
	l.trigger(l.direct, "RAISE INFO 'harmless'")
	equal("the round trips of a commit with a notice", l.trips(func() error { return add(l.own, nothing) }), 2)
}

func refusedCommit(l *link) {
	l.trigger(l.direct, "RAISE WARNING 'nearly full'; RAISE disk_full")
	failsPlainly(add(l.own, nothing), syscall.ENOSPC)
	l.trigger(l.direct, "RAISE division_by_zero")
	says(l.own.Update(func(tx storage.Tx) error {
		must(tx.Append(storage.Entry{Sequence: 1, Index: 1, Kind: wire.KindGrants, Body: []byte(marked)}))
		says(errorOf(tx.History("e", 0)), "division_by_zero") // The entry travels with this read.
		return nil
	}), "nothing of it is stored")
	err := add(l.own, nothing)
	demand(err != nil && !errors.Is(err, storage.ErrUnavailable), "a refusal ends in %v", err)
	l.endsAt(0)
	must(postgres.Execute(l.ctx, l.direct, "DELETE FROM tac_log"))
	err = errorOf(l.own.Head(l.ctx))
	demand(err != nil && !errors.Is(err, storage.ErrUnavailable), "a log without rows ends in %v", err)
	err = errorOf(l.own.Head(cancelled()))
	demand(errors.Is(err, context.Canceled) && !errors.Is(err, storage.ErrUnavailable), "a cancelled read ends in %v", err)
	l.Judge(func([]byte) postgres.Fate { return postgres.LoseAsk })
	for range 2 { // on a connection that it had, and on none
		fails(l.own.View(func(storage.Snapshot) error { return errFault }), storage.ErrUnavailable)
	}
	fails(l.own.Records(l.ctx, -1, 1, func(wire.Record) error { return errFault }), storage.ErrUnavailable)
}

func silentServer(l *link) {
	ctx, cancel := context.WithCancel(l.ctx)
	defer cancel()
	l.Once(l.Audience, postgres.Ignore, postgres.Pass, cancel)
	equal("the error of a read that is cancelled", errorOf(l.own.Head(ctx)), context.Canceled)
	get(l.own.Head(l.ctx))
	l.Judge(func([]byte) postgres.Fate { return postgres.Ignore })
	fails(errorOf(l.own.Head(l.ctx)), storage.ErrUnavailable)
}

// severalHosts demands that a silent host leaves time for the next, and that a standby is not taken.
func severalHosts(l *link) {
	silent := get(postgres.NewProxy(l.direct))
	l.later(silent.Close)
	silent.Judge(func([]byte) postgres.Fate { return postgres.Ignore })
	both := get(neturl.Parse(l.URL))
	both.Host = get(neturl.Parse(silent.URL)).Host + "," + strings.Replace(get(neturl.Parse(silent.URL)).Host, "127.0.0.1", "localhost", 1) + "," + both.Host
	l.openLog(both.String(), l.identity())

	must(postgres.Execute(l.ctx, l.direct, "CREATE FUNCTION pg_is_in_recovery() RETURNS boolean LANGUAGE sql AS 'SELECT true'"))
	primary := postgres.With(l.direct+",pg_catalog", "target_session_attrs", "primary") // The URL ends with its search path.
	fails(errorOf(pglog.Open(primary, l.identity())), storage.ErrUnavailable, "standby")
}

// frozenNode has the rival stop while it holds the lock.
func frozenNode(l *link) {
	fails(add(l.rival, func() { must(add(l.own, nothing)) }), storage.ErrUnavailable, "did not take place")
	l.endsAt(1)
}

// busyNode has the rival hold the lock for long, while the server works for it. It is left alone.
func busyNode(l *link) {
	l.trigger(l.direct, fmt.Sprint("PERFORM pg_sleep(", 2*patience.Seconds(), ")"))
	waited := make(chan error, 1)
	must(add(l.rival, func() {
		go func() { waited <- l.own.Update(func(storage.Tx) error { return errFault }) }()
	}))
	fails(<-waited, storage.ErrUnavailable, "lock timeout")
	l.endsAt(1)
}
