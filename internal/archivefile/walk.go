package archivefile

import (
	"context"
	"crypto/sha512"
	"errors"
	"fmt"
	"io"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// Start is the head that precedes the genesis record.
var Start = storage.Head{Sequence: -1}

// Walk calls each for the records after from, up to the one numbered last. It recomputes the chain as it
// goes, so that damage in the log does not reach an archive.
func Walk(ctx context.Context, log storage.Reader, from storage.Head, last int64, each func(wire.Record) error) error {
	err := log.Records(ctx, from.Sequence, last, func(r wire.Record) error {
		if r.Sequence != from.Sequence+1 || r.Chain != from.Chain.Link(sha512.Sum384(r.Data)) {
			return damaged(from.Sequence + 1)
		}
		from = headOf(r)
		return each(r)
	})
	if err == nil && from.Sequence != last {
		return damaged(from.Sequence + 1)
	}
	return err
}

// Rewrite replaces an archive's file with every record of the log.
func Rewrite(ctx context.Context, log storage.Reader, archive storage.Archive) (err error) {
	file, err := archive.Lock()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	head, err := log.Head(ctx)
	if err != nil {
		return err
	}
	return file.Replace(func(w io.Writer) error {
		return Walk(ctx, log, Start, head.Sequence, func(record wire.Record) error {
			_, err := w.Write(AppendLine(nil, record))
			return err
		})
	})
}

func damaged(sequence int64) error {
	return fmt.Errorf("record %d is %w in the store: it does not fit the chain", sequence, storage.ErrDamaged)
}

func headOf(r wire.Record) storage.Head { return storage.Head{Sequence: r.Sequence, Chain: r.Chain} }

// Demand returns an error that wraps [storage.ErrRolledBack] unless the log holds a record that witness has.
func Demand(ctx context.Context, log storage.Reader, head storage.Head, witness string) error {
	held := false
	err := log.Records(ctx, head.Sequence-1, head.Sequence, func(r wire.Record) error {
		held = headOf(r) == head
		return nil
	})
	if err == nil && !held {
		return fmt.Errorf("%w: it lacks record %d as %s has it", storage.ErrRolledBack, head.Sequence, witness)
	}
	return err
}
