package simulation

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"path/filepath"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage/sqlitelog"
	"github.com/tac/tac/internal/seam"
	"github.com/tac/tac/proptest/internal/check"
)

// actor is one process. Its operation is a coroutine, so only one actor runs at a time, and the schedule decides all.
type actor struct {
	*world
	store      *consumer.Store // nil until it is first needed
	dispatcher *dispatch.Dispatcher

	// These describe the operation under way. resume is nil if there is none.
	resume    func() (struct{}, bool)
	pause     func(struct{}) bool
	interrupt context.CancelFunc
	calls     int
	fault     string
	struck    string
}

var errKilled = errors.New("the process was killed")

func (a *actor) open() error {
	log, archive := a.memoryLog, a.archive()
	if a.memoryLog == nil {
		var err error
		if log, err = sqlitelog.Open(filepath.Join(a.dir, database)); err != nil {
			return err
		}
	}
	store, err := consumer.OpenWith(a.dir, consumer.Options{
		Log: seam.Log{Log: log, Hook: a.hook}, Archive: seam.Archive{Archive: archive, Hook: a.hook, Disk: &a.disk},
		Key: consumerKey(), CachedSlots: 16, SegmentBytes: 2000,
	})
	if err == nil {
		a.store, a.dispatcher = store, dispatch.New(store)
	}
	return err
}

// hook is where an actor pauses or is struck.
func (a *actor) hook(call string) error {
	if call == "Unlock" {
		a.locker = nil
		return nil
	}
	if a.calls--; a.calls == 0 && a.fault == "" {
		a.pause(struct{}{})
	}
	if a.calls == 0 && a.fault != "" {
		if a.struck, a.fault = a.fault, ""; a.struck == fail {
			return seam.ErrSyncLost
		}
		a.interrupt()
	}
	if a.struck == kill {
		return errKilled
	}
	if call == "Lock" {
		for a.locker != nil {
			a.locker.advance(1, "")
		}
		a.locker = a
	}
	return nil
}

// begin readies an operation, which [actor.advance] then runs.
func (a *actor) begin(operation func(context.Context, *actor, int) error, n int) {
	ctx, interrupt := context.WithCancel(a.ctx)
	a.interrupt, a.struck = interrupt, ""
	a.resume, _ = iter.Pull(func(pause func(struct{}) bool) {
		defer interrupt()
		a.pause = pause
		var err error
		if a.store == nil {
			err = a.open()
		}
		if err == nil {
			err = operation(ctx, a, n)
		}
		a.failure = cmp.Or(a.failure, a.judge(err))
	})
}

// advance lets the operation make that many calls, or with 0 all of them.
func (a *actor) advance(calls int, fault string) {
	a.calls, a.fault = calls, fault
	if _, paused := a.resume(); paused {
		return
	}
	if a.resume, a.calls = nil, 0; a.struck == kill {
		a.failure = cmp.Or(a.failure, a.die())
	}
}

// die ends the process wherever it is. From then on it changes nothing, so closing it only releases its files.
func (a *actor) die() error {
	if a.struck = kill; a.resume != nil {
		a.advance(0, "")
	}
	if a.store == nil {
		return nil
	}
	_ = a.dispatcher.Close() // It cannot publish any more.
	store := a.store
	a.store = nil
	return a.unlessDamaged(store.Close())
}

// judge returns an operation's error, unless a fault or damage explains it.
func (a *actor) judge(err error) error {
	refusal, refused := errors.AsType[*dispatch.Refusal](err)
	blamesStorage := refused && (refusal.Code == dispatch.Unpublished || refusal.Code == dispatch.Diverged)
	switch {
	case errors.As(err, new(*check.Violation)):
		return err
	case err == nil || a.damaged != "" || a.struck == fail || a.struck == kill || refused && !blamesStorage:
		return nil
	case a.struck == cancel && !refused && errors.Is(err, context.Canceled):
		return nil
	}
	return check.Violated("both copies are whole, and an operation that no fault has struck ends in: %v", err)
}
