package main

import (
	"errors"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tac/tac/impl/mcp"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/exit"
	"github.com/tac/tac/internal/gateway/child"
	"github.com/tac/tac/internal/gateway/guard"
)

func init() { commands = append(commands, mcpCommand, observeCommand) }

func mcpCommand() *cobra.Command {
	var options mcp.Options
	var observerKey string
	var supervised bool
	cmd := &cobra.Command{
		Use:   "mcp [--supervised=false] [--store DIR] [--policy FILE] -- SERVER [ARG...]",
		Short: "Guard an MCP server that speaks over standard input and output",
		Long: `Guard an MCP server that speaks over standard input and output. Give this command to the client in
place of the server's. The first run makes a store, keys and a commented policy in DIR.

A new store is supervised: a person approves each call that its tool has not earned, and only approved work
earns. DIR defaults to a folder for this server under ~/.local/state/tac. With --supervised=false and --store, any
compliant call earns. A store keeps its mode for life.`,
		Example: "  tacctl mcp -- npx @modelcontextprotocol/server-filesystem ./work",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if cmd.Flags().Changed("supervised") {
				options.Supervised, options.Unsupervised = supervised, !supervised
			}
			if options.Server = args; observerKey != "" {
				if options.ObserverKey, err = wire.ReadPublicKey(observerKey); err != nil {
					return err
				}
			}
			// No signal, however often it comes, must end the process before it has stopped the server.
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGABRT)
			defer stop()
			err = mcp.Run(ctx, cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr(), options)
			if errors.Is(err, child.ErrEnded) {
				return exit.Fail(err)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.BoolVar(&supervised, "supervised", true, "make a store in which only work that a person approved earns trust")
	flags.StringVar(&options.Store, "store", "", "the gateway's folder, `DIR`")
	flags.StringVar(&options.Policy, "policy", "", "the policy, in `FILE` (default DIR/policy.yaml, which the first run writes)")
	flags.DurationVar(&options.Timeout, "timeout", mcp.DefaultTimeout, "the time that the server has for a call")
	flags.StringVar(&options.ObserverURL, "observer", "", "the `URL` of a separate observer (see tacctl observe)")
	flags.StringVar(&observerKey, "observer-key", "", "that observer's public key, `NAME.pub`")
	cmd.MarkFlagsRequiredTogether("observer", "observer-key")
	return cmd
}

func observeCommand() *cobra.Command {
	var address listenFlags
	var keyFile, policyFile string
	cmd := &cobra.Command{
		Use:     "observe --key NAME.key --policy FILE [--listen HOST:PORT]",
		Short:   "Be a gateway's observer, with a key that the gateway never sees",
		Example: "  tacctl observe --key observer.key --policy policy.yaml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			key, err := wire.ReadPrivateKey(keyFile)
			if err != nil {
				return err
			}
			listener, err := address.listen(cmd)
			if err != nil {
				return err
			}
			return guard.ServeObserver(cmd.Context(), listener, key, policyFile)
		},
	}
	address.add(cmd, "127.0.0.1:8471")
	cmd.Flags().StringVar(&keyFile, "key", "", "the observer's private key, `NAME.key`")
	cmd.Flags().StringVar(&policyFile, "policy", "", "a copy of the gateway's policy, in `FILE`")
	requireFlags(cmd, "key", "policy")
	return cmd
}
