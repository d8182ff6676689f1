package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
)

func init() { commands = append(commands, initCommand) }

func initCommand() *cobra.Command {
	var dir, rootFile, audience string
	cmd := &cobra.Command{
		Use:   "init --store DIR --root ROOT.pub [--audience NAME]",
		Short: "Make a store that trusts one root key",
		Long: `Make a store in a new or empty folder, with consumer.key, consumer.pub, admin.token and
executor.token, and print its audience.

An audience names one store for life: a new store under an old name would accept every old message again.`,
		Example: "  tacctl init --store store --root root.pub",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			root, err := wire.ReadPublicKey(rootFile)
			if err != nil {
				return err
			}
			s, err := consumer.Create(dir, root, audience)
			if err != nil {
				return err
			}
			if _, err = archive.Publish(cmd.Context(), s); err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), s.Audience())
			}
			return errors.Join(err, s.Close())
		},
	}
	cmd.Flags().StringVar(&dir, "store", "", "the folder to make, `DIR`")
	cmd.Flags().StringVar(&rootFile, "root", "", "the root's public key, `ROOT.pub`")
	cmd.Flags().StringVar(&audience, "audience", "", "the store's `NAME` (default: a random one)")
	require(cmd, "store", "root")
	return cmd
}
