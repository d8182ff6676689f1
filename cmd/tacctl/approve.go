package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/exit"
	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/gateway/guard"
)

func init() {
	commands = append(commands,
		func() *cobra.Command {
			return verdictCommand(wire.Approve, "approved", "Let a call that waits run once, at its next retry")
		},
		func() *cobra.Command {
			return verdictCommand(wire.Deny, "denied", "Refuse a call for good, or withdraw its unused approval")
		})
}

func verdictCommand(verdict wire.Verdict, done, short string) *cobra.Command {
	var dir, keyFile string
	cmd := &cobra.Command{
		Use:     string(verdict) + " [--store DIR] [--key NAME.key] ID",
		Short:   short,
		Long:    short + ". It shows the exact call and its files, and on a terminal asks first.\n`tacctl log --pending` lists the calls that wait.",
		Example: "  tacctl " + string(verdict) + " 12-4be1a0",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			store, err := storeWith(cmd, dir, args[0])
			if err != nil {
				return err
			}
			return store.write(cmd.Context(), func(s *consumer.Store) error {
				call, err := guard.Find(cmd.Context(), s, args[0])
				if err != nil {
					return err
				}
				key, err := wire.ReadPrivateKey(cmp.Or(keyFile, filepath.Join(s.Dir(), folder.ApproverKey+".key")))
				if err != nil {
					return fmt.Errorf("reading the approver's key: %w", err)
				}
				if err := confirm(cmd, call.Exact(), string(verdict)+" this call?"); err != nil {
					return err
				}
				if err := guard.Decide(cmd.Context(), s, key, call, verdict); err != nil {
					return exit.Fail(err)
				}
				return say(cmd, "%s %s", done, call.ID)
			})
		},
	}
	addGateways(cmd, &dir)
	cmd.Flags().StringVar(&keyFile, "key", "", "the approver's private key, `NAME.key` (default DIR/approver.key)")
	return cmd
}

// storeWith returns the one store that has the call with an id.
func storeWith(cmd *cobra.Command, dir, id string) (*storeFlags, error) {
	stores, err := gateways(cmd, dir)
	if err != nil {
		return nil, err
	}
	if len(stores) == 1 {
		return stores[0], nil
	}
	var found []*storeFlags
	unread := inEach(stores, func(store *storeFlags, _ string) error {
		return store.read(cmd.Context(), func(s *consumer.Store) error {
			_, err := guard.Find(cmd.Context(), s, id)
			if err == nil {
				found = append(found, store)
			} else if errors.Is(err, guard.ErrNoCall) {
				return nil
			}
			return err
		})
	})
	switch len(found) {
	case 0:
		return nil, errors.Join(fmt.Errorf("%w in any of your stores: %q", guard.ErrNoCall, id), unread)
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("both %s and %s have a call %q, so name one with --store", found[0].dir, found[1].dir, id)
}
