package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/internal/folder"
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
	requireFlags(cmd, "out")
	return cmd
}

func restoreCommand() *cobra.Command {
	var flags recoveryFlags
	var dir, checkpointFile string
	cmd := &cobra.Command{
		Use:   "restore [--backup BACKUP] --archive ARCHIVE --store DIR",
		Short: "Make a store from a backup and its archive, or roll a node's database forward",
		Long: `Make a store from the records that a backup and an archive hold between them, after auditing those.

Every intent is in the lost store's archive.jsonl before its effect, so with that file no effect is
repeated. The lost store gives out no claim afterwards. If it kept its archive elsewhere through a link,
so does the new one. A backup without an archive needs --accept-loss.

If DIR is a node of a store on PostgreSQL, its database is rolled forward. Give --archive once for each
node. After a failover or the loss of the database, claims then wait for release.`,
		Example: "  tacctl restore --backup backup-monday --archive lost/archive.jsonl --store store\n" +
			"  tacctl restore --store node1 --archive node1/archive.jsonl --archive node2/archive.jsonl",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			checkpoint, err := readCheckpoint(checkpointFile)
			if err != nil {
				return err
			}
			from, err := flags.sources(checkpoint)
			if err != nil {
				return err
			}
			if folder.IsNode(dir) {
				return rollForward(cmd, from, dir)
			}
			return restore(cmd, from, dir)
		},
	}
	flags.add(cmd)
	cmd.Flags().StringVar(&dir, "store", "", "a new or empty folder, or a node, `DIR`")
	cmd.Flags().StringVar(&checkpointFile, "checkpoint", "", "refuse a log that does not reach the checkpoint in `FILE`")
	cmd.Flags().BoolVar(&flags.TrustExport, "trust-export", false, "take an export as ARCHIVE, vouching that nothing was dispatched after it")
	cmd.Flags().BoolVar(&flags.Link, "link", false, "go on publishing to the first ARCHIVE, through a symbolic link")
	cmd.Flags().BoolVar(&flags.Repair, "repair", false, "give up a bad record, and submit those after it or on a fork again")
	requireFlags(cmd, "store")
	return cmd
}

// restore makes a new store in dir, unless from asks for a dry run.
func restore(cmd *cobra.Command, from archive.Sources, dir string) error {
	if from.Backup == "" {
		return fmt.Errorf("%s is no node of a store on PostgreSQL, so --backup is needed", dir)
	}
	restored, err := archive.Restore(cmd.Context(), from, dir)
	if err != nil {
		return explainRecovery(err)
	}
	err = printRecovery(cmd, from, restored, fmt.Sprintf("restored to record %d, from a backup that ended at %d", restored.To, restored.From))
	subject := "the store"
	if from.DryRun {
		subject = "once restored, the store"
	}
	if restored.Linked != "" {
		cmd.PrintErrf("%s goes on publishing to %s, through a link\n", subject, restored.Linked)
	} else if from.Archive != "" {
		cmd.PrintErrf("%s has a new archive in its folder; any other store that goes on from %s withholds its claims\n", subject, from.Archive)
	}
	return err
}

func rollForward(cmd *cobra.Command, from archive.Sources, dir string) error {
	if from.Link {
		return errors.New("--link is for a new store, and a node keeps the archive that it has")
	}
	restored, err := archive.Mend(cmd.Context(), from, dir)
	if err != nil {
		return explainRecovery(err)
	}
	return printRecovery(cmd, from, restored, fmt.Sprintf("restored to record %d, from a database that ended at %d", restored.To, restored.From))
}
