package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/internal/exit"
)

func init() { commands = append(commands, backupCommand, restoreCommand) }

func backupCommand() *cobra.Command {
	var store storeFlags
	var out string
	cmd := &cobra.Command{
		Use:     "backup --store DIR --out BACKUP",
		Short:   "Copy a store that may be in use, with its consumer key and tokens",
		Example: "  tacctl backup --store store --out backup-monday",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return store.write(cmd.Context(), func(s *consumer.Store) error { return archive.Backup(cmd.Context(), s, out) })
		},
	}
	store.add(cmd)
	cmd.Flags().StringVar(&out, "out", "", "a new or empty folder, `BACKUP`")
	require(cmd, "out")
	return cmd
}

func restoreCommand() *cobra.Command {
	var from archive.Sources
	var dir, checkpointFile string
	cmd := &cobra.Command{
		Use:   "restore [--backup BACKUP] --archive ARCHIVE --store DIR",
		Short: "Make a store from a backup, rolled forward through the archive",
		Long: `Make a store from a backup, rolled forward through an archive that is audited first.

Every intent is in the lost store's archive.jsonl before its effect, so with that file no effect is
repeated. The lost store must never run again. If it kept its archive elsewhere through a link, so
does the new one.

Without --backup, DIR is a node of a store on PostgreSQL, and its database is rolled forward. Give it the
longest archive that any node has.`,
		Example: "  tacctl restore --backup backup-monday --archive lost/archive.jsonl --store store",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if from.Backup == "" {
				return rollForward(cmd, dir, from.Archive)
			}
			if from.Checkpoint, err = readCheckpoint(checkpointFile); err != nil {
				return err
			}
			restored, err := archive.Restore(cmd.Context(), from, dir)
			switch {
			case errors.Is(err, archive.ErrExport):
				return exit.Fail(fmt.Errorf("%w: give the store's archive.jsonl, or --trust-export if nothing was dispatched since", err))
			case errors.Is(err, archive.ErrOwnRecord):
				return exit.Fail(fmt.Errorf("%w\nif nobody has rewritten the archive, --repair gives that record up, and names all that is lost with it", err))
			case errors.Is(err, consumer.ErrRolledBack), errors.As(err, new(*archive.Fault)):
				return exit.Fail(err)
			case err != nil:
				return err
			}
			if restored.Repaired != nil {
				fmt.Fprintf(cmd.OutOrStdout(), "record %d is bad, so the archive was taken only up to the one before\n", restored.Repaired.Records+1)
				printSalvage(cmd.OutOrStdout(), *restored.Repaired)
			}
			if restored.Unfinished > 0 {
				cmd.PrintErrf("the archive ends in an unfinished line, as after a crash; bytes left out: %d\n", restored.Unfinished)
			}
			if restored.Linked != "" {
				cmd.PrintErrf("the store goes on publishing to %s, through a link\n", restored.Linked)
			} else {
				cmd.PrintErrf("the store has a new archive in its folder, and no link to %s: never restore from that again\n", from.Archive)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "restored to record %d, from a backup that ended at %d\n", restored.To, restored.From)
			return err
		},
	}
	cmd.Flags().StringVar(&from.Backup, "backup", "", "the folder that backup wrote, `BACKUP`")
	cmd.Flags().StringVar(&from.Archive, "archive", "", "the lost store's archive.jsonl, `ARCHIVE`")
	cmd.Flags().StringVar(&dir, "store", "", "a new or empty folder, or a node, `DIR`")
	cmd.Flags().StringVar(&checkpointFile, "checkpoint", "", "refuse an archive that does not reach the checkpoint in `FILE`")
	cmd.Flags().BoolVar(&from.TrustExport, "trust-export", false, "take an export as ARCHIVE, vouching that nothing was dispatched after it")
	cmd.Flags().BoolVar(&from.Link, "link", false, "go on publishing to ARCHIVE, through a symbolic link")
	cmd.Flags().BoolVar(&from.Repair, "repair", false, "give up a bad record that no effect has followed, and submit the later ones again")
	require(cmd, "archive", "store")
	return cmd
}

func rollForward(cmd *cobra.Command, dir, from string) error {
	for _, name := range []string{"checkpoint", "trust-export", "link", "repair"} {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s goes with --backup", name)
		}
	}
	restored, err := archive.RollForward(cmd.Context(), dir, from)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%w\n(only a node of a store on PostgreSQL is restored without --backup)", err)
	case errors.Is(err, consumer.ErrRolledBack), errors.As(err, new(*archive.Fault)):
		return exit.Fail(err)
	case err != nil:
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "restored to record %d, from a database that ended at %d\n", restored.To, restored.From)
	return err
}
