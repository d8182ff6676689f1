// Package seam stands between a store and its log and archive. A check can see each call there, make it fail, or
// do something else first.
package seam

import (
	"cmp"
	"context"
	"errors"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// Hook is told the name of each call before it is made. If it returns an error, the call fails with that.
// No transaction of the log is open meanwhile, so a hook may use the store through another handle.
type Hook func(call string) error

// Log calls its hook with "Head", "Records", "Unsettled", "View" and "Update", and with "Answer" after a commit. It
// gives each record a time that follows from its number, so that the same run leaves the same bytes.
type Log struct {
	storage.Log
	Hook Hook
}

// Head is part of [storage.Reader].
func (l Log) Head(ctx context.Context) (storage.Head, error) {
	if err := l.Hook("Head"); err != nil {
		return storage.Head{}, err
	}
	return l.Log.Head(ctx)
}

// Unsettled is part of [storage.Reader].
func (l Log) Unsettled(ctx context.Context) ([]wire.Record, error) {
	if err := l.Hook("Unsettled"); err != nil {
		return nil, err
	}
	return l.Log.Unsettled(ctx)
}

// Records reads all the records before it gives out the first.
func (l Log) Records(ctx context.Context, after, last int64, each func(wire.Record) error) error {
	if err := l.Hook("Records"); err != nil {
		return err
	}
	var records []wire.Record
	unread := l.Log.Records(ctx, after, last, func(r wire.Record) error {
		records = append(records, r)
		return nil
	})
	for _, r := range records {
		if err := cmp.Or(each(r), ctx.Err()); err != nil {
			return err
		}
	}
	return unread
}

// View is part of [storage.Log].
func (l Log) View(work func(storage.Snapshot) error) error {
	if err := l.Hook("View"); err != nil {
		return err
	}
	return l.Log.View(work)
}

// Update is part of [storage.Log].
func (l Log) Update(work func(storage.Tx) error) error {
	if err := l.Hook("Update"); err != nil {
		return err
	}
	if err := l.Log.Update(func(tx storage.Tx) error { return work(timed{tx}) }); err != nil {
		return err
	}
	return l.Hook("Answer")
}

type timed struct{ storage.Tx }

func (tx timed) Append(entries ...storage.Entry) error {
	for i := range entries {
		entries[i].Time = 1000 + entries[i].Sequence
	}
	return tx.Tx.Append(entries...)
}

// Verify is part of [storage.Upkeep].
func (l Log) Verify(ctx context.Context) error {
	if upkeep, able := l.Log.(storage.Upkeep); able {
		return upkeep.Verify(ctx)
	}
	return nil
}

// Prune is part of [storage.Upkeep].
func (l Log) Prune(ctx context.Context, first int64, episodes []string) error {
	if upkeep, able := l.Log.(storage.Upkeep); able {
		return upkeep.Prune(ctx, first, episodes)
	}
	return errors.ErrUnsupported
}
