package stores

import (
	"errors"
	"fmt"
	"net"
	neturl "net/url"
	"strings"
	"time"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/storage/pglog"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/target"
)

// servers lists the cases of a server that has failed over, or has settings of its own. The tests of tacctl do the
// same with real standbys.
func servers() []check.Case {
	return []check.Case{
		onServer("timelines", timelines), onServer("standby-dropped", standbyDropped), onServer("restart", restartAmongHosts), onServer("earlier-release", earlierRelease),
		onServer("renumbered", renumbered), onServer("time-outs", roleTimeOuts), linked("large-batches", largeBatches), linked("certificate", certificate),
	}
}

// pretend returns a URL on which the server reports the timeline and the standbys that the function which it returns has set.
func (s *site) pretend(url string) (string, func(timeline int, standbys string)) {
	must(postgres.Execute(s.ctx, url, `CREATE TABLE pretended AS SELECT 1 AS timeline, '' AS standbys;
		CREATE FUNCTION pg_walfile_name(pg_lsn) RETURNS text LANGUAGE sql AS $$ SELECT lpad(to_hex(timeline), 8, '0') FROM pretended $$;
		CREATE FUNCTION current_setting(text) RETURNS text LANGUAGE sql AS $$
			SELECT CASE $1 WHEN 'synchronous_standby_names' THEN standbys ELSE pg_catalog.current_setting($1) END FROM pretended $$`))
	return url + ",pg_catalog", func(timeline int, standbys string) { // The URL ends with its search path.
		must(postgres.Execute(s.ctx, url, fmt.Sprintf("UPDATE pretended SET timeline = %d, standbys = '%s'", timeline, standbys)))
	}
}

func timelines(s *site, url string) {
	url, become := s.pretend(url)
	become(1, "*")
	must(pglog.Create(url, s.identity(), nil))
	log := s.openLog(url, s.identity())
	withholder := log.(storage.Withholder)
	for _, step := range []struct {
		timeline        int
		standbys, doubt string
	}{
		{2, "*", ""}, {3, "", ""}, {4, "", "from timeline 3 to 4"}, {4, "*", ""}, {4, "*", ""}, {6, "*", "from timeline 4 to 6"},
		{7, "*", ""}, {7, "", "stopped waiting"}, {7, "", ""}, {8, "*", "from timeline 7 to 8"},
	} {
		if become(step.timeline, step.standbys); step.doubt != "" {
			fails(withholder.Withheld(s.ctx), pglog.ErrFailover, step.doubt)
			fails(add(log, nothing), storage.ErrWithheld, step.doubt)
			must(withholder.Release(s.ctx))
		} else {
			must(errors.Join(withholder.Withheld(s.ctx), add(log, nothing)))
		}
	}
	must(postgres.Execute(s.ctx, url, "ALTER TABLE tac_log RENAME TO dumped; CREATE TABLE tac_log AS TABLE dumped"))
	fails(withholder.Withheld(s.ctx), pglog.ErrFailover, "as by a dump")
}

// standbyDropped has a commit's wait for the standby end because the server no longer has one.
func standbyDropped(s *site, url string) {
	url, become := s.pretend(url)
	must(pglog.Create(url, s.identity(), nil))
	log := s.openLog(postgres.With(url, "connect_timeout", "1"), s.identity())
	// A commit in the place that is recorded leaves the row as it is.
	steady := func() {
		must(postgres.Execute(s.ctx, url, `CREATE FUNCTION steady() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''updated''; END';
			CREATE TRIGGER steady BEFORE UPDATE ON tac_stores EXECUTE FUNCTION steady()`))
		must(errors.Join(add(log, nothing), postgres.Execute(s.ctx, url, "DROP FUNCTION steady CASCADE")))
	}
	steady()
	become(1, "*")
	fails(log.Update(func(storage.Tx) error { return errFault }), errFault)
	must(add(log, func() { become(1, "") })) // No standby has confirmed a commit yet, so none is relied on.
	become(1, "*")
	must(add(log, nothing))
	steady()
	fails(add(log, func() { become(1, "") }), storage.ErrWithheld, "may have taken place")
}

// restartAmongHosts has a primary come back that may have been replaced, unless it is the only host or waits for a standby.
func restartAmongHosts(s *site, url string) {
	url, become := s.pretend(url)
	must(pglog.Create(url, s.identity(), nil))
	host := get(neturl.Parse(url)).Host
	alone, among := s.openLog(url, s.identity()), s.openLog(swap(url, host, host+",127.0.0.1:1"), s.identity())
	restart := func() { must(postgres.Execute(s.ctx, url, "UPDATE tac_stores SET started = started - 1")) }
	must(add(among, nothing))
	restart()
	must(add(alone, nothing))
	fails(add(among, nothing), pglog.ErrFailover, "restarted")
	become(1, "*")
	must(among.(storage.Withholder).Release(s.ctx))
	restart()
	must(add(among, nothing))
}

func earlierRelease(s *site, url string) {
	url, become := s.pretend(url)
	must(pglog.Create(url, s.identity(), nil))
	must(postgres.Execute(s.ctx, url, "ALTER TABLE tac_stores DROP origin, DROP timeline, DROP started, DROP synchronous, DROP withheld"))
	log := s.openLog(url, s.identity())
	become(2, "")
	fails(add(log, nothing), pglog.ErrFailover)
	fails(s.openLog(url, s.identity()).(storage.Withholder).Withheld(s.ctx), pglog.ErrFailover)
}

// renumbered makes the tables again under an open handle, with the audiences in another order.
func renumbered(s *site, url string) {
	must(pglog.Create(url, s.identity(), nil))
	log, other := s.openLog(url, s.identity()), storage.Identity{Audience: "other", Root: s.Root.Public()}
	must(postgres.Execute(s.ctx, url, "DROP TABLE tac_stores, tac_log, tac_episodes, tac_unsettled"))
	must(errors.Join(pglog.Create(url, other, nil), pglog.Create(url, s.identity(), nil), add(s.openLog(url, other), nothing)))
	equal("the head", get(log.Head(s.ctx)), storage.Head{Chain: s.identity().Genesis().Chain})
	must(add(log, nothing))
}

func roleTimeOuts(s *site, url string) {
	must(pglog.Create(url, s.identity(), nil))
	// The server takes longer than the time-out for each entry that it writes or reads.
	s.trigger(url, "PERFORM pg_sleep(0.35)")
	limited := url
	for _, name := range []string{"statement_timeout", "idle_in_transaction_session_timeout", "idle_session_timeout"} {
		limited = postgres.With(limited, name, "300")
	}
	log, pause := s.openLog(limited, s.identity()), func() { time.Sleep(350 * time.Millisecond) }
	pause()
	must(add(log, pause))
	must(postgres.Execute(s.ctx, url, "ALTER TABLE tac_log RENAME TO quick; CREATE VIEW tac_log AS SELECT * FROM quick WHERE (SELECT pg_sleep(0.35)::text) = ''"))
	get(log.Head(s.ctx))
}

func largeBatches(l *link) {
	for _, c := range []struct {
		entries, body, payload int
		trips                  int64
	}{{5, 300 << 10, 300 << 10, 4}, {3, 0, 700 << 10, 3}, {3, 700 << 10, 0, 3}, {256, 0, 0, 3}} {
		equal(fmt.Sprint("the round trips of ", c), l.trips(func() error {
			return l.own.Update(func(tx storage.Tx) error {
				var entries []storage.Entry
				for next := get(tx.Head()).Sequence + 1; len(entries) < c.entries; next++ {
					entries = append(entries, storage.Entry{Sequence: next, Index: next, Kind: wire.KindGrants, Body: make([]byte, c.body), Payload: make([]byte, c.payload)})
				}
				return tx.Append(entries...)
			})
		}), c.trips)
	}
}

// certificate names the proxy by an address that leads to this machine, and that is not one of loopback. The server
// behind it has no certificate that could be verified.
func certificate(l *link) {
	address := get(neturl.Parse(l.URL))
	near := address.Host
	_, port, err := net.SplitHostPort(near)
	must(err)
	far := "0.0.0.0:" + port
	open := func(hosts, query string) error {
		log, err := pglog.Open("postgres://"+address.User.String()+"@"+hosts+address.Path+query, l.identity())
		if err == nil {
			return log.Close()
		}
		return err
	}
	schema := "?search_path=" + address.Query().Get("search_path")
	for _, hosts := range []string{far, far + "," + near, near + "," + far} {
		says(open(hosts, schema), "tls")
		must(open(hosts, schema+"&sslmode=prefer"))
	}
	says(open(far, ""), "tls")
	must(open("localhost:"+port, schema))
	err = open(neturl.QueryEscape(l.root)+":"+port+","+near, schema)
	demand(err == nil || !strings.Contains(err.Error(), "tls"), "a socket's folder is taken for a remote host: %v", err)
}

// nodeOnAnotherTimeline loses an intent in a failover. The other node has never seen it.
func nodeOnAnotherTimeline(s *site) {
	other, p := s.copyNode().(*target.Local), s.episode("e", 1)[0]
	short := s.beside("copy/archive.jsonl")
	must(s.claim(p))
	s.loseAfter(5)
	must(postgres.Execute(s.ctx, s.url, "UPDATE tac_stores SET timeline = timeline + 1"))
	fails(errorOf(archive.Mend(s.ctx, archive.Sources{Archive: short}, other.Dir())), archive.ErrLoss, "record 5 of the database")
	fails(errorOf(other.Claim(s.ctx, p.Command(), "executor")), consumer.ErrWithheld, "timeline")
	fails(errorOf(repairFolder(s.ctx, other.Dir(), nil)), consumer.ErrWithheld, "the archives of all nodes are needed")
	must(archive.Backup(s.ctx, other.Store, s.beside("backup")))
	says(errors.New(read(s.beside("backup/archive.jsonl.withheld"))), "timeline")
	idle := get(archive.Mend(s.ctx, archive.Sources{Archive: short}, other.Dir()))
	says(errors.New(idle.Withheld), "after a failover")
	demand(!errors.Is(other.Withheld(s.ctx), pglog.ErrFailover), "the log takes no message after it was rolled forward")
	fails(errorOf(other.Claim(s.ctx, p.Command(), "executor")), consumer.ErrWithheld, "may have records that it still lacks")
	restored := get(archive.Mend(s.ctx, archive.Sources{Archive: short, Others: []string{s.file.Name()}}, other.Dir()))
	equal("the last record", restored.To, 6)
	write(short+".withheld", "a note of its own")
	fails(other.Withheld(s.ctx), consumer.ErrWithheld, "of its own", "after a failover")
	must(errors.Join(other.Release(s.ctx), other.Withheld(s.ctx)))
	refused(errorOf(other.Claim(s.ctx, p.Command(), "executor")), dispatch.Indeterminate)
}
