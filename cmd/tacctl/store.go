package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/internal/exit"
	"github.com/tac/tac/internal/folder"
)

// storeFlags names a store, and a checkpoint that it must not have fallen behind.
type storeFlags struct {
	cmd        *cobra.Command // that uses the store
	dir        string
	checkpoint string
	envelope   []byte // what that file holds, once it has been read
}

// add declares --store and --checkpoint.
func (f *storeFlags) add(cmd *cobra.Command) {
	f.cmd = cmd
	cmd.Flags().StringVar(&f.dir, "store", "", "the store's folder, `DIR`")
	cmd.Flags().StringVar(&f.checkpoint, "checkpoint", "", "refuse a store that lacks what the checkpoint in `FILE` vouches for")
	requireFlags(cmd, "store")
}

// loadCheckpoint reads the checkpoint's file only once, since it may be a pipe.
func (f *storeFlags) loadCheckpoint() (err error) {
	if f.envelope == nil {
		f.envelope, err = readCheckpoint(f.checkpoint)
	}
	return err
}

// read calls use with the open store, once that has been checked against the checkpoint.
func (f *storeFlags) read(ctx context.Context, use func(*consumer.Store) error) error {
	if err := f.loadCheckpoint(); err != nil {
		return err
	}
	s, err := consumer.Open(f.dir)
	if err != nil {
		return explain(err)
	}
	if f.envelope != nil {
		if _, err = s.PublicKey(); err == nil { // A key that cannot be read is no failed check.
			err = exit.Fail(s.CheckCheckpoint(ctx, f.envelope))
		}
	}
	if err == nil {
		err = use(s)
	}
	return errors.Join(explain(err), s.Close())
}

// explain makes damage a failed check, and says how to mend it.
func explain(err error) error {
	if errors.Is(err, consumer.ErrWithheld) {
		return exit.Fail(fmt.Errorf("%w\n(after a failover, `tacctl restore` takes the nodes' archives; `tacctl release` says that nothing is left to find)", err))
	}
	if errors.Is(err, consumer.ErrRolledBack) || errors.Is(err, consumer.ErrDamaged) || errors.Is(err, consumer.ErrPruned) {
		return exit.Fail(fmt.Errorf("%w\n(`tacctl check --repair` mends one copy from the other, and `tacctl restore` a database on PostgreSQL)", err))
	}
	return err
}

// write is read for a command that changes the store or vouches for it. It refuses a store that is
// behind its own archive, and leaves the archive published.
func (f *storeFlags) write(ctx context.Context, use func(*consumer.Store) error) error {
	return f.read(ctx, func(s *consumer.Store) error {
		existed := folder.Exists(s.Archive().Name())
		if _, err := archive.Publish(ctx, s); err != nil {
			return err
		}
		if !existed {
			f.cmd.PrintErrln("tacctl: there was no archive, so one was begun:", s.Archive().Name())
		}
		err := use(s)
		if _, unpublished := archive.Publish(context.WithoutCancel(ctx), s); unpublished != nil {
			err = errors.Join(err, fmt.Errorf("the store is ahead of its archive: %w", unpublished))
		}
		return err
	})
}
