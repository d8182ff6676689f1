package main

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/tac/tac/harness/verify"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/exit"
	"github.com/tac/tac/model/bridge"
	"github.com/tac/tac/proptest"
	"github.com/tac/tac/spec"
)

func init() { commands = append(commands, bridgeCommand) }

func bridgeCommand(env *environment) *cobra.Command {
	sampled := proptest.Options{Progress: env.progress}
	command := &cobra.Command{
		Use:     "bridge [MECHANISM...]",
		Short:   "Play Tamarin's attacks on the code, and check real logs against the theory",
		Long:    "Play Tamarin's recorded attacks on the code and on its mutants, and check real logs against the theory.\nIt needs no Tamarin.",
		Example: "  tacverify bridge\n  tacverify bridge current-grant   # one attack, told step by step",
		RunE: func(cmd *cobra.Command, args []string) error {
			builder, err := env.builder()
			if err != nil {
				return err
			}
			table, err := spec.Mechanisms(os.DirFS(env.tree.Root))
			if err != nil {
				return err
			}
			options := verify.BridgeOptions(env.tree.Root, builder, table)
			options.Only, options.Progress = args, env.progress
			options.Logs = func(ctx context.Context, add func(*wire.PublicKey, []wire.Record)) error {
				sampled.Log = add
				report, err := proptest.Run(ctx, sampled)
				if err != nil {
					return err
				}
				return report.Err()
			}
			report, err := bridge.Run(cmd.Context(), env.tree.Root, options)
			if err != nil {
				return err
			}
			if err := show(env, report, func(w io.Writer) { report.Print(w, len(args) > 0) }); err != nil {
				return err
			}
			return exit.Fail(report.Err())
		},
	}
	sampling(command, &sampled.Seed, &sampled.Runs)
	return command
}
