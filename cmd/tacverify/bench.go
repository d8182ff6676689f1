package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tac/tac/harness/bench"
)

func init() { commands = append(commands, benchCommand) }

func benchCommand(env *environment) *cobra.Command {
	options := bench.Options{Progress: env.progress}
	command := &cobra.Command{
		Use:   "bench",
		Short: "Measure speed against the hardware's floor and a baseline",
		Long: "Measures the product and its references in alternating rounds, with ML-DSA-44, and prints each ratio\n" +
			"beside its aim. A ratio that is not reached is reported, and does not change the exit status.",
		Example: "  tacverify bench --only pair --baseline 'python3 harness/bench/baseline.py'\n  tacverify bench --full --dir /var/tmp/tac-bench",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			tree, err := env.source()
			if err != nil {
				return err
			}
			self, err := os.Executable()
			if err != nil {
				return err
			}
			options.Source, options.Worker = tree.Root, []string{self, "bench", "worker"}
			report, err := bench.Run(command.Context(), options)
			if err != nil {
				return err
			}
			return show(env, report, report.Print)
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.Baseline, "baseline", "", "a shell `command` that prints pair_p50_us and consume_pairs_per_s as JSON")
	flags.StringVar(&options.Dir, "dir", "", "the `folder` for stores, which keeps the large ones for the next run (default: a temporary one)")
	flags.StringSliceVar(&options.Only, "only", nil, "measure only these `groups`: "+strings.Join(bench.Groups(), ", "))
	flags.IntVar(&options.Rounds, "rounds", 3, "how many alternating rounds")
	flags.BoolVar(&options.Full, "full", false, "fill a store of 1,000,000 messages (needs 8 GB of disk)")
	command.AddCommand(&cobra.Command{
		Use:    "worker",
		Hidden: true,
		RunE: func(command *cobra.Command, args []string) error {
			return bench.Work(command.Context(), args, env.stdout)
		},
	})
	return command
}
