package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/exit"
)

func init() { commands = append(commands, checkCommand, pruneCommand) }

func checkCommand() *cobra.Command {
	var store storeFlags
	var repair bool
	var rootFile string
	cmd := &cobra.Command{
		Use:   "check --store DIR [--repair [--root ROOT.pub]]",
		Short: "Compare the database with the archive, and mend either from the other",
		Long: `Audit the store's archive, and compare the database with it. The store may be in use.

With --repair, a store that fails is rebuilt from what is sound in its two copies, and needs no backup.
Nobody may have it open then. The damaged files are kept under other names.`,
		Example: "  tacctl check --store store\n  tacctl check --store store --repair --root root.pub",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			check := func(s *consumer.Store) error {
				last, err := archive.Check(cmd.Context(), s)
				if err == nil {
					_, err = fmt.Fprintf(cmd.OutOrStdout(), "the database and the archive agree on %d records\n", last)
				}
				return err
			}
			err := store.read(cmd.Context(), check)
			if err == nil || !repair || cmd.Context().Err() != nil {
				return err
			}
			cmd.PrintErrln("found:", err)
			if err := repairStore(cmd.Context(), cmd.OutOrStdout(), store.dir, rootFile); err != nil {
				return err
			}
			return store.read(cmd.Context(), check)
		},
	}
	store.add(cmd)
	cmd.Flags().BoolVar(&repair, "repair", false, "rebuild a store that fails the check")
	cmd.Flags().StringVar(&rootFile, "root", "", "the root's public key, `ROOT.pub`, for a repair without the database")
	return cmd
}

func repairStore(ctx context.Context, w io.Writer, dir, rootFile string) (err error) {
	var root *wire.PublicKey
	if rootFile != "" {
		if root, err = wire.ReadPublicKey(rootFile); err != nil {
			return err
		}
	}
	r, err := archive.Repair(ctx, dir, root)
	switch {
	case errors.Is(err, archive.ErrNoRoot) && root == nil:
		return fmt.Errorf("%w\ngive it with --root", err)
	case errors.Is(err, consumer.ErrDamaged):
		return exit.Fail(err)
	case err != nil:
		return err
	}
	fmt.Fprintf(w, "repaired to record %d\n", r.Records)
	printSalvage(w, r)
	if !r.DatabaseRead {
		fmt.Fprintln(w, "the database could not be read to its end: send again what it acknowledged last, revocations above all")
	}
	return nil
}

// printSalvage says what has become of the later records and the damaged files.
func printSalvage(w io.Writer, r archive.Repaired) {
	if r.Resubmitted+len(r.Refused) > 0 {
		fmt.Fprintf(w, "later records taken again: %d; refused: %d; a checkpoint beyond record %d no longer holds\n",
			r.Resubmitted, len(r.Refused), r.Records)
	}
	for _, refusal := range r.Refused {
		fmt.Fprintln(w, "refused", refusal)
	}
	for _, path := range r.Kept {
		fmt.Fprintln(w, "kept", path)
	}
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
			return store.write(cmd.Context(), func(s *consumer.Store) error {
				p, err := archive.Prune(cmd.Context(), s, to)
				if err == nil {
					_, err = fmt.Fprintf(cmd.OutOrStdout(), "sealed to record %d; segments moved: %d; finished episodes: %d\n",
						p.Sealed, p.Segments, p.Episodes)
				}
				return err
			})
		},
	}
	store.add(cmd)
	cmd.Flags().StringVar(&to, "to", "", "the `FOLDER` for the segments, which is made if need be")
	require(cmd, "to")
	return cmd
}
