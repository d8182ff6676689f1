package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/internal/exit"
	"github.com/tac/tac/internal/gateway/guard"
)

func init() { commands = append(commands, checkCommand, pruneCommand) }

func checkCommand() *cobra.Command {
	var store storeFlags
	var flags recoveryFlags
	cmd := &cobra.Command{
		Use:   "check --store DIR [--repair [--root ROOT.pub] [--dry-run]]",
		Short: "Compare the database with the archive, and mend either from the other",
		Long: `Audit the store's archive, and compare the database with it. The store may be in use.

With --repair, a store that fails is rebuilt from what is sound in its two copies. So is one that passes, if
a --backup or an --archive is given too. Nobody may have a store on SQLite open then. The replaced files
are kept under other names.`,
		Example: "  tacctl check --store store\n  tacctl check --store store --repair --root root.pub --dry-run",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			named := slices.ContainsFunc([]string{"backup", "archive", "accept-loss", "dry-run"}, cmd.Flags().Changed)
			if named && !flags.Repair {
				return errors.New("--backup, --archive, --accept-loss and --dry-run go with --repair")
			}
			if err := store.loadCheckpoint(); err != nil {
				return err
			}
			check := func() error {
				return store.read(cmd.Context(), func(s *consumer.Store) error { return checkStore(cmd, s) })
			}
			if !named { // Another source may have more than two copies that agree, and a check publishes the archive.
				err := check()
				if err == nil || !flags.Repair || cmd.Context().Err() != nil {
					return err
				}
				cmd.PrintErrln("found:", err)
			}
			if err := repairStore(cmd, flags, store); err != nil || flags.DryRun {
				return err
			}
			store = storeFlags{dir: store.dir} // The repair has reached the checkpoint, or has said what it gave up.
			return check()
		},
	}
	store.add(cmd)
	flags.add(cmd)
	cmd.Flags().BoolVar(&flags.Repair, "repair", false, "rebuild a store that fails the check")
	return cmd
}

func checkStore(cmd *cobra.Command, s *consumer.Store) error {
	last, err := archive.Check(cmd.Context(), s)
	if err != nil {
		return err
	}
	if withheld := explain(s.Withheld(cmd.Context())); withheld != nil {
		cmd.PrintErrln("note:", withheld)
	}
	return say(cmd, "the database and the archive agree on %d records", last)
}

func repairStore(cmd *cobra.Command, flags recoveryFlags, store storeFlags) error {
	from, err := flags.sources(store.envelope)
	if err != nil {
		return err
	}
	r, err := archive.Mend(cmd.Context(), from, store.dir)
	if err != nil {
		return explainRecovery(err)
	}
	err = printRecovery(cmd, from, r, fmt.Sprintf("repaired to record %d", r.To))
	if !r.Repaired.DatabaseRead {
		cmd.PrintErrln("the database could not be read to its end: requests and receipts of its last second may have to be sent again")
	}
	return err
}

func pruneCommand() *cobra.Command {
	var store storeFlags
	var to string
	cmd := &cobra.Command{
		Use:   "prune --store DIR --to FOLDER",
		Short: "Move the sealed archive away, and drop finished episodes from the database",
		Long: `Seal the archive, move its segments to FOLDER, and drop the records of finished episodes from the database.

The store may be in use, and answers as before. FOLDER then holds the only copy of those records: audit,
check, backup and restore read it through the links that stay behind.`,
		Example: "  tacctl prune --store store --to /mnt/cold/tac",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			pruned, err := prune(cmd.Context(), store, to, syscall.Statfs)
			if err != nil {
				return err
			}
			return say(cmd, "sealed to record %d; segments moved: %d; finished episodes: %d", pruned.Sealed, pruned.Segments, pruned.Episodes)
		},
	}
	store.add(cmd)
	cmd.Flags().StringVar(&to, "to", "", "the `FOLDER` for the segments, which is made if need be")
	requireFlags(cmd, "to")
	return cmd
}

// statfs reports on the file system that holds a path, as [syscall.Statfs] does.
type statfs func(path string, disk *syscall.Statfs_t) error

// prune makes room and tries again if it finds the disk full.
func prune(ctx context.Context, store storeFlags, to string, stat statfs) (total archive.Pruned, err error) {
	if err := store.loadCheckpoint(); err != nil {
		return total, err
	}
	try := func(s *consumer.Store) error {
		pruned, err := archive.Prune(ctx, s, to)
		pruned.Segments += total.Segments
		if total = pruned; err != nil {
			return err
		}
		return guard.CacheCalls(ctx, s)
	}
	if err = store.write(ctx, try); err == nil || !isFull(err, store.dir, stat) {
		return total, err
	}
	moved, err := archive.MakeRoom(ctx, store.dir, to)
	if err != nil {
		return total, err
	}
	total.Segments += moved
	err = store.write(ctx, try)
	return total, err
}

// isFull reports whether a full disk may have caused err. Where there is too little room to open a store, SQLite gives
// only an I/O error. A failed check and a store that cannot be pruned have other causes.
func isFull(err error, dir string, stat statfs) bool {
	var disk syscall.Statfs_t
	refused := exit.Status(err) == exit.Failed || errors.Is(err, errors.ErrUnsupported)
	return errors.Is(err, syscall.ENOSPC) || !refused && stat(dir, &disk) == nil && disk.Bavail < 64
}
