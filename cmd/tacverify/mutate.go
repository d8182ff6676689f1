package main

import (
	"github.com/spf13/cobra"

	"github.com/tac/tac/internal/exit"
	"github.com/tac/tac/mutants"
)

func init() { commands = append(commands, mutateCommand) }

func mutateCommand(env *environment) *cobra.Command {
	options := mutants.Options{Progress: env.progress}
	command := &cobra.Command{
		Use:   "mutate [FILE.patch...]",
		Short: "Take each mechanism out of the code, and see its property fail",
		Long: `Take each mechanism out of the code, and see its property fail. The tree is not touched.

A patch of your own is a unified diff against the source. A line "Property: NAME" above it names the
property that must catch it; without one, each is tried.`,
		Example: `  tacverify mutate
  tacverify mutate --only replay-slot,veto --seed 5
  tacverify mutate --shard 2/4
  tacverify mutate mine.patch`,
		RunE: func(cmd *cobra.Command, args []string) error {
			builder, err := env.builder()
			if err != nil {
				return err
			}
			options.Only = append(options.Only, args...)
			report, err := builder.Run(cmd.Context(), options)
			if err != nil {
				return err
			}
			if err := show(env, report, report.Print); err != nil {
				return err
			}
			return exit.Fail(report.Err())
		},
	}
	sampling(command, &options.Seed, &options.Runs)
	command.Flags().StringSliceVar(&options.Only, "only", nil, "try only the mutants with these `ids`")
	command.Flags().StringVar(&options.Shard, "shard", "", "try only part `I/N` of them")
	return withTheories(env, command)
}
