package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
)

func init() { commands = append(commands, initCommand, migrateCommand) }

func initCommand() *cobra.Command {
	var dir, rootFile, audience, database string
	cmd := &cobra.Command{
		Use:   "init --store DIR --root ROOT.pub [--audience NAME] [--database URL]",
		Short: "Make a store that trusts one root key",
		Long: `Make a store in a new or empty folder, with consumer.key, consumer.pub, admin.token and
executor.token, and print its audience. With --database, each copy of the folder is another node.

An audience names one store for life: a new store under an old name would accept every old message again.`,
		Example: "  tacctl init --store store --root root.pub",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			root, err := wire.ReadPublicKey(rootFile)
			if err != nil {
				return err
			}
			s, err := consumer.CreateOn(database, dir, root, audience)
			if err != nil {
				return err
			}
			if _, err = archive.Publish(cmd.Context(), s); err == nil {
				err = say(cmd, "%s", s.Audience())
			}
			return errors.Join(err, s.Close())
		},
	}
	cmd.Flags().StringVar(&dir, "store", "", "the folder to make, `DIR`")
	cmd.Flags().StringVar(&rootFile, "root", "", "the root's public key, `ROOT.pub`")
	cmd.Flags().StringVar(&audience, "audience", "", "the store's `NAME` (default: a random one)")
	cmd.Flags().StringVar(&database, "database", "", "keep the log in the PostgreSQL database at `URL`, which holds no password")
	requireFlags(cmd, "store", "root")
	return cmd
}

func migrateCommand() *cobra.Command {
	var dir, database string
	cmd := &cobra.Command{
		Use:     "migrate --store DIR --database URL",
		Short:   "Move a SQLite store to PostgreSQL, on the same chain",
		Long:    "Check a store that nobody has open, copy its log to PostgreSQL, and make its folder the first node there.",
		Example: "  tacctl migrate --store store --database postgres://tac@db1,db2/tac",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			last, err := archive.Migrate(cmd.Context(), dir, database)
			if err != nil {
				return explain(err)
			}
			return say(cmd, "moved to record %d; store.db.migrated is no longer used, and can be deleted", last)
		},
	}
	cmd.Flags().StringVar(&dir, "store", "", "the store's folder, `DIR`")
	cmd.Flags().StringVar(&database, "database", "", "the PostgreSQL database's `URL`, which holds no password")
	requireFlags(cmd, "store", "database")
	return cmd
}
