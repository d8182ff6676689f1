package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/tac/tac/harness/proof"
	"github.com/tac/tac/internal/exit"
)

func proveGateCommand(env *environment) *cobra.Command {
	options := proof.Options{Progress: env.progress}
	var withMutants bool
	command := &cobra.Command{
		Use:   "gate",
		Short: "Prove the gate's Go source against the paper's equations",
		Long: `Translate the source of impl/gate to SMT, and have z3 prove the theorems of spec/gate for all inputs.

Without z3 on PATH, the answers are read from the committed record of the same queries, and the result says so.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			builder, err := env.builder()
			if err != nil {
				return err
			}
			if options.Record && !env.tree.Checkout {
				return errors.New("--record writes to a checkout: run it inside one")
			}
			if withMutants {
				options.Mutants = builder.Changes
			}
			report, err := proof.Run(cmd.Context(), env.tree.Root, options)
			if err != nil {
				return err
			}
			if err := show(env, report, report.Print); err != nil {
				return err
			}
			return exit.Fail(report.Err())
		},
	}
	command.Flags().BoolVar(&options.Record, "record", false, "rewrite the record in the checkout; needs z3")
	command.Flags().BoolVar(&options.Recorded, "recorded", false, "read the record even if z3 is installed")
	command.Flags().BoolVar(&withMutants, "mutants", false, "also try each generated mutant of the translated code; needs z3")
	command.MarkFlagsMutuallyExclusive("recorded", "record")
	command.MarkFlagsMutuallyExclusive("recorded", "mutants")
	return command
}
