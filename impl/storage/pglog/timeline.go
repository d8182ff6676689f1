package pglog

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tac/tac/impl/storage"
)

// A log's row says where its last commit was made, and whether commits there wait for a synchronous standby. A server
// on which the row says otherwise than the server itself may lack commits that were answered (R9).
//
// A server that is started from a base backup or a snapshot keeps its timeline, and cannot tell that start from one after a
// crash. Either empties the unlogged table tac_running, which a clean restart does not. After either, it takes a handle
// that has watched the server all along and misses nothing.

const (
	// currentOrigin names the cluster and the table, so that it changes when a dump is restored.
	currentOrigin   = "(SELECT system_identifier FROM pg_control_system()) || '/' || 'tac_log'::regclass::oid"
	currentTimeline = "('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::bigint"
	currentStart    = "(extract(epoch FROM pg_postmaster_start_time()) * 1e6)::bigint"
	// A setting of synchronous_commit with which a commit does not wait is refused.
	currentlySynchronous = "current_setting('synchronous_standby_names') <> ''"

	selectStanding = "SELECT id, version, withheld, origin, timeline, started, synchronous, promoted, NOT EXISTS (SELECT FROM tac_running WHERE audience = $1), " +
		currentOrigin + ", " + currentTimeline + ", " + currentStart + ", " + currentlySynchronous + ", (" + selectUnsafe + ") FROM tac_stores WHERE audience = $1"
	// requireSynchronous fails with a code of the class that stands for an operator's intervention.
	requireSynchronous = "DO $$ BEGIN IF NOT " + currentlySynchronous +
		" THEN RAISE 'the server has stopped waiting for its synchronous standby' USING ERRCODE = '57000'; END IF; END $$"
	adoptServer     = "UPDATE tac_stores SET origin = " + currentOrigin + ", timeline = " + currentTimeline + ", synchronous = false WHERE audience = $1"
	markPromoted    = "UPDATE tac_stores SET promoted = " + currentStart + " WHERE audience = $1"
	adoptProcess    = "UPDATE tac_stores SET started = " + currentStart + " WHERE audience = $1"
	markRunning     = "INSERT INTO tac_running VALUES ($1) ON CONFLICT DO NOTHING"
	markSynchronous = "UPDATE tac_stores SET synchronous = true WHERE audience = $1 AND timeline = " + currentTimeline + " AND " + currentlySynchronous
	withhold        = "UPDATE tac_stores SET withheld = withheld || $2 WHERE audience = $1 AND strpos(withheld, $2) = 0"
	release         = "UPDATE tac_stores SET withheld = '' WHERE audience = $1"
)

// ErrFailover is wrapped, beside [storage.ErrWithheld], by the error for a server that may lack commits.
var ErrFailover = errors.New("the database may lack commits that were answered")

// place is where commits are made.
type place struct {
	origin      string // empty in a row that has not been written yet
	timeline    int64
	started     int64 // when the server's process did, in microseconds
	synchronous bool
}

// standing is a log's row, and the server that has it.
type standing struct {
	id                int32
	withheld          string
	recorded, current place
	promoted          int64 // when the process started that the last synchronous failover led to
	crashed           bool  // the server has been through crash recovery since the last commit
}

// sighting is the log's head as a handle last saw it under one process of the server, and the server's time then.
type sighting struct {
	head storage.Head
	at   int64
}

// longestOutage is how long before a restart a handle must have seen the server, if it is to vouch for it. It is long enough for a
// supervisor to restart a server, and too short for a person to restore one.
const longestOutage = time.Minute

// scan reads selectStanding. It refuses a row that a newer release has written, and a server with unsafe settings.
func (s *standing) scan(row pgx.Row) error {
	var found int
	var unsafe string
	if err := row.Scan(&s.id, &found, &s.withheld, &s.recorded.origin, &s.recorded.timeline, &s.recorded.started, &s.recorded.synchronous,
		&s.promoted, &s.crashed, &s.current.origin, &s.current.timeline, &s.current.started, &s.current.synchronous, &unsafe); err != nil {
		return err
	}
	if found > version {
		return fmt.Errorf("%w: its schema is version %d, and this release reads up to %d", storage.ErrNewer, found, version)
	}
	if unsafe != "" {
		return fmt.Errorf("%w: it has %s", errUnsafe, unsafe)
	}
	return nil
}

// doubt says why the server may lack commits, or may lack the next one after a failover that needs nobody.
// Of several hosts, another may have been promoted while this one was down. A synchronous one would then have no standby.
func (s standing) doubt(hosts int, watched bool) string {
	was, is := s.recorded, s.current
	switch {
	case was.origin == "":
	case was.origin != is.origin:
		return "its tables were copied from elsewhere, as by a dump or an upgrade"
	case was.timeline != is.timeline:
		if !was.synchronous || is.timeline != was.timeline+1 {
			return fmt.Sprintf("it has gone from timeline %d to %d, and not by one synchronous failover", was.timeline, is.timeline)
		}
	case was.synchronous && !is.synchronous:
		return "it has stopped waiting for its synchronous standby, which must not be promoted unless it has caught up"
	case was.started == is.started:
	case !was.synchronous && hosts > 1:
		return "it has been restarted, and another of its hosts may have been promoted meanwhile"
	case s.crashed && !watched:
		return "it has crashed or was started from a backup, and no running node has watched it come back"
	}
	return ""
}

// refusal returns the error with which a server that may lack commits refuses every update, or nil.
func (s *snapshot) refusal(of standing) error {
	if of.doubt(s.hosts, false) == "" {
		return nil
	}
	watched, err := s.watched(of)
	if doubt := of.doubt(s.hosts, watched); doubt != "" && err == nil {
		return fmt.Errorf("%w, since %w: %s", storage.ErrWithheld, ErrFailover, doubt)
	}
	return err
}

// watched reports whether this handle saw the process that made the last commit until shortly before the present one
// started, and whether the log still has all that it saw.
func (s *snapshot) watched(of standing) (bool, error) {
	last, _ := s.sightings.Load(of.recorded.started)
	seen, _ := last.(sighting) // Without one, it has last seen the server in 1970.
	if of.current.started-seen.at <= longestOutage.Microseconds() {
		return s.Holds(seen.head)
	}
	return false, nil
}

func (h *handle) Withheld(ctx context.Context) error {
	var row standing
	err := h.view(ctx, statement(selectStanding, h.identity.Audience).onRow(row.scan), func(s *snapshot) error { return s.refusal(row) })
	if row.withheld != "" {
		err = errors.Join(err, fmt.Errorf("%w: %s", storage.ErrWithheld, strings.TrimSpace(row.withheld)))
	}
	return err
}

// justPromoted reports whether a failover has led to the server's present process. After a synchronous one, an archive may
// have a commit that was read but never answered, which is no loss. After any other, the log takes no commit anyway.
func (s standing) justPromoted() bool {
	return s.recorded.timeline != s.current.timeline || s.promoted == s.current.started
}

func (h *handle) ReportLoss(ctx context.Context, archive string) error {
	var row standing
	if err := h.send(ctx, statement(selectStanding, h.identity.Audience).onRow(row.scan)); err != nil || row.justPromoted() {
		return err
	}
	reason := fmt.Sprintf("a node has found that the database lacks records of its archive %q\n", archive)
	return h.send(ctx, statement(withhold, h.identity.Audience, reason))
}

func (h *handle) Release(context.Context) error {
	return h.commit(func(tx *transaction) error {
		err := tx.lock()
		tx.adopt()
		tx.pending.and(release, h.identity.Audience)
		return err
	})
}

// resume takes the lock and refuses a server that may lack commits. It adopts one that has failed over or restarted without a loss.
func (tx *transaction) resume() error {
	if err := tx.lock(); err != nil {
		return err
	}
	err := tx.refusal(tx.standing)
	if tx.recorded.timeline != tx.current.timeline {
		tx.adopt()
		tx.pending.and(markPromoted, tx.identity.Audience)
	} else if tx.recorded.started != tx.current.started || tx.crashed {
		tx.adoptProcess()
	}
	return err
}

// adopt records the server as the place of the log's commits.
func (tx *transaction) adopt() {
	tx.pending.and(adoptServer, tx.identity.Audience)
	tx.recorded.synchronous = false
	tx.adoptProcess()
}

func (tx *transaction) adoptProcess() {
	tx.pending.and(adoptProcess, tx.identity.Audience).and(markRunning, tx.identity.Audience)
}

// commit is transact, after which it records that commits are synchronous if a standby has just confirmed the first.
func (h *handle) commit(work func(*transaction) error) error {
	var first bool
	err := h.transact(func(tx *transaction) error {
		err := work(tx)
		first = tx.current.synchronous && !tx.recorded.synchronous
		return err
	})
	if err != nil || !first {
		return err
	}
	return h.send(context.Background(), statement(markSynchronous, h.identity.Audience))
}
