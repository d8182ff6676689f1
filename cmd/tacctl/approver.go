package main

import (
	"github.com/spf13/cobra"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/guard"
)

func init() { commands = append(commands, approverCommand) }

func approverCommand() *cobra.Command {
	var store storeFlags
	cmd := &cobra.Command{
		Use:     "approver [--store DIR]",
		Short:   "List, add or revoke the people who may approve a gateway's calls",
		Example: "  tacctl approver\n  tacctl approver add night-shift night-shift.pub\n  tacctl approver revoke night-shift",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return store.read(cmd.Context(), func(s *consumer.Store) error {
				grants, err := s.Grants(cmd.Context())
				if err != nil {
					return err
				}
				var text lines
				for _, a := range grants.Approvers {
					text.addf("%q  %s", a.Approver, map[bool]string{true: "enabled", false: "revoked"}[a.Enabled])
				}
				return text.print(cmd)
			})
		},
	}
	store.addGateway(cmd)
	cmd.AddCommand(
		signedByRoot(&cobra.Command{
			Use:     "add [--store DIR] NAME NAME.pub",
			Short:   "Let a key approve and deny under a name, in place of any key that the name had",
			Example: "  tacctl keygen --out night-shift\n  tacctl approver add night-shift night-shift.pub",
			Args:    cobra.ExactArgs(2),
		}, "added", func(cmd *cobra.Command, s *consumer.Store, root *wire.PrivateKey, args []string) error {
			key, err := wire.ReadPublicKey(args[1])
			if err != nil {
				return err
			}
			return guard.AddApprover(cmd.Context(), s, root, args[0], key)
		}),
		signedByRoot(&cobra.Command{
			Use:     "revoke [--store DIR] NAME",
			Short:   "Revoke an approver's key for good, with its unused approvals and the trust that it gave",
			Example: "  tacctl approver revoke night-shift",
			Args:    cobra.ExactArgs(1),
		}, "revoked", func(cmd *cobra.Command, s *consumer.Store, root *wire.PrivateKey, args []string) error {
			return guard.RevokeApprover(cmd.Context(), s, root, args[0])
		}))
	return cmd
}

// signedByRoot completes a command that changes the grant of the approver whom its first argument names.
func signedByRoot(cmd *cobra.Command, done string, change func(*cobra.Command, *consumer.Store, *wire.PrivateKey, []string) error) *cobra.Command {
	var store storeFlags
	var rootFile string
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		root, err := optionalKey(rootFile)
		if err != nil {
			return err
		}
		if err := store.write(cmd.Context(), func(s *consumer.Store) error { return change(cmd, s, root, args) }); err != nil {
			return err
		}
		return say(cmd, "%s %q", done, args[0])
	}
	store.addGateway(cmd)
	cmd.Flags().StringVar(&rootFile, "root", "", "the root's private key, `ROOT.key` (default DIR/root.key)")
	return cmd
}
