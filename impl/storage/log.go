// Package storage defines what a store needs of the two places that keep its records: a [Log], which
// decides their order, and an [Archive], which is a second copy as text.
//
// By default they are a SQLite file (package sqlitelog) and an [ArchiveFile]. Package pglog keeps the log in
// PostgreSQL. [NewMemoryLog] and [MemoryArchive] are for tests. The comments on the interfaces are their contract.
// An interface never gains a method: a new ability will be an interface of its own.
package storage

import (
	"context"
	"errors"

	"github.com/tac/tac/impl/wire"
)

// The errors to branch on, with errors.Is.
var (
	// ErrDamaged means that what was read back is not what was stored.
	ErrDamaged = errors.New("damaged")
	// ErrRolledBack means that a log lacks a record that it is known to have had.
	ErrRolledBack = errors.New("the store was rolled back or rewritten")
	// ErrPruned means that a record has left the log, and is in the archive alone.
	ErrPruned = errors.New("pruned")
	// ErrNewer means that a later release wrote the log, which is left untouched.
	ErrNewer = errors.New("the store is from a newer release")
	// ErrUnavailable means that the log's server gave no answer, and may give one later.
	ErrUnavailable = errors.New("the database is unavailable")
	// ErrBusy means that another process has held a lock for longer than anyone waits.
	ErrBusy = errors.New("another process is in the way, and may be suspended")
	// ErrWithheld means that records may have been lost, so that no claim is given out until the operator has acted.
	ErrWithheld = errors.New("claims are withheld")
)

// Log is a handle on one store's entries, which start with its identity's genesis and never change.
// Several handles, in any processes, may share them. One handle runs one transaction at a time, and
// its Reader methods may be called at any moment from any goroutine.
//
// A log does not interpret bodies or check chain values. It may keep the byte slices that it is given,
// a Payload only until the transaction ends, and nobody changes those of the entries that it gives out.
type Log interface {
	Reader

	// View calls work with a snapshot that has every commit which ended before the call, and no part of
	// any that is under way. It takes no write lock, and returns work's error.
	View(work func(Snapshot) error) error

	// Update calls work once, with the latest state, which no other handle can change meanwhile.
	//
	// If work returns an error or panics, nothing is stored and Update does the same. Otherwise Update
	// commits all that was appended, or none of it. A nil result means that it is on disk. After an
	// error of the commit itself it may be either, as when a server's answer is lost: the next
	// transaction shows which, and the handle stays usable.
	Update(work func(Tx) error) error

	// Close releases the handle. No call may be under way.
	Close() error
}

// Reader reads what is committed and on disk, outside any transaction.
type Reader interface {
	Identity() Identity

	// Head returns the end of the log.
	Head(ctx context.Context) (Head, error)

	// Records calls each for the records numbered above after and up to last, in order, until it returns
	// an error or ctx ends. A record is each's to keep, and each may use the log. At a record that
	// was pruned, the error wraps [ErrPruned].
	Records(ctx context.Context, after, last int64, each func(wire.Record) error) error

	// Episodes tallies at most limit episodes, oldest first. They are those that began after the one
	// named, or from the first if after is empty. None follows an episode that does not exist.
	Episodes(ctx context.Context, after string, limit int) ([]Tally, error)

	// SeriesLength returns one more than the highest n for which the episode [wire.EpisodeName](series, n)
	// has a takeover, or 0 if there is none.
	SeriesLength(ctx context.Context, series string) (int64, error)

	// Unsettled returns the request of each slot that has an intent and no result, oldest first. Where that
	// request was pruned, the intent stands for it.
	Unsettled(ctx context.Context) ([]wire.Record, error)
}

// Upkeep is an ability of a log whose storage can be checked and made smaller. Its methods may be called as
// those of a [Reader] are.
type Upkeep interface {
	// Verify checks the storage's own structures. Its error wraps [ErrDamaged] if they are not sound.
	Verify(ctx context.Context) error

	// Prune lets the log forget the records below first, and has it drop those of these episodes that have no
	// unsettled slot. Only Records, Holds and Unsettled can tell afterwards.
	Prune(ctx context.Context, first int64, episodes []string) error
}

// Withholder is an ability of a log that can tell when it may have lost records, and keeps a recovery's reason to
// withhold claims. Its methods may be called as those of a [Reader] are.
type Withholder interface {
	// Withheld returns an error that wraps [ErrWithheld] if the store must give out no claim.
	Withheld(ctx context.Context) error

	// ReportLoss tells the log that one of its archives has records which it lacks, so that no other handle gives out a claim.
	ReportLoss(ctx context.Context, archive string) error

	// Release records the operator's word that nothing is left to find.
	Release(ctx context.Context) error
}

// Tally is how many entries of each kind an episode has.
type Tally struct {
	Episode                                                      string
	Applications, Closures, Requests, Receipts, Intents, Results int
}

// Snapshot is one state of a log, and is valid until its transaction ends. The entries that it returns
// are in order, and need only have their Sequence, Kind, Index, Note and Body.
type Snapshot interface {
	// Head returns the end of the log.
	Head() (Head, error)

	// Holds reports whether the log has a record with this number and chain value. If it cannot tell any
	// more, the error wraps [ErrPruned].
	Holds(Head) (bool, error)

	// History returns an episode's entries that are numbered above after.
	History(episode string, after int64) ([]Entry, error)

	// Provisioning returns the grants and standing plans that are numbered above after. Grants that
	// later ones have replaced come without their Body.
	Provisioning(after int64) ([]Entry, error)
}

// Tx is a snapshot that can grow, and that shows what it has appended.
type Tx interface {
	Snapshot

	// Append adds entries, whose numbers must go on from the head. On one that repeats the Sequence of
	// another, or its Stream, Kind and Index, or that begins an episode for the second time, it fails, or a
	// later call or the commit does. The caller must then abandon the transaction.
	Append(entries ...Entry) error
}
