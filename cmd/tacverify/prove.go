package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tac/tac/internal/exit"
	"github.com/tac/tac/model"
)

func init() { commands = append(commands, proveCommand) }

func proveCommand(env *environment) *cobra.Command {
	options := model.Options{Progress: env.progress}
	var stories bool
	command := &cobra.Command{
		Use:   "prove [THEORY | LEMMA | MUTANT | FILE.spthy | FILE.patch]",
		Short: "Prove the Tamarin theories and falsify their mutants",
		Long: `Prove the Tamarin theories and falsify their mutants.

What this machine has already proved with the same prover is skipped. Without
tamarin-prover on PATH, the committed records are checked against the theories
instead, and the result says "recorded, not re-proved".`,
		Example: `  tacverify prove                            # everything
  tacverify prove receipt                    # one theory and its mutants
  tacverify prove composed/end_to_end        # one lemma
  tacverify prove composed/replay-slot       # one mutant, with its attack
  tacverify prove mine.spthy --lemma secret  # a theory of your own
  tacverify prove gate                       # the gate's Go source, with z3`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				options.Only = args[0]
			}
			root, err := theoryRoot(env, options.Only, options.Record)
			if err != nil {
				return err
			}
			report, err := model.Prove(cmd.Context(), root, options)
			if err != nil {
				return err
			}
			if !cmd.Flags().Changed("stories") {
				stories = isOneJob(report)
			}
			if err := show(env, report, func(w io.Writer) { report.Print(w, stories) }); err != nil {
				return err
			}
			return exit.Fail(report.Err())
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.Lemma, "lemma", "", "prove only this `lemma`, and those that its proof assumes")
	flags.BoolVar(&options.Fresh, "fresh", false, "prove again what this machine has proved before; needs Tamarin")
	flags.BoolVar(&options.Record, "record", false, "rewrite the records in the checkout; needs Tamarin")
	flags.BoolVar(&options.RequireTamarin, "require-tamarin", false, "fail if Tamarin is not installed")
	flags.BoolVar(&options.Recorded, "recorded", false, "read the records even if Tamarin is installed")
	flags.BoolVar(&stories, "stories", false, "tell every attack and witness (default for one lemma, mutant or file)")
	flags.IntVar(&options.Jobs, "jobs", 0, "provers to run side by side (default one a core, up to 4)")
	flags.DurationVar(&options.Timeout, "timeout", model.DefaultTimeout, "time cap for each prover")
	flags.IntVar(&options.MemoryMB, "memory", model.DefaultMemoryMB, "heap cap for each prover, in `MiB`")
	readingFlags(flags, &options.Reading)
	command.AddCommand(proveGateCommand(env))
	return command
}

// readingFlags adds the flags that say how a user's own theory is read.
func readingFlags(flags *pflag.FlagSet, reading *model.Reading) {
	flags.BoolVar(&reading.Diff, "diff", false, "read the file as a diff theory, for observational equivalence")
	flags.BoolVar(&reading.AutoSources, "auto-sources", false, "let Tamarin write a sources lemma, which must verify too")
	flags.StringSliceVarP(&reading.Defines, "define", "D", nil, "set these `names` for #ifdef")
	flags.StringSliceVar(&reading.Waive, "waive", nil, "let the warnings with these `names` pass")
}

// theoryRoot returns the source root, which a researcher's own theory does not need.
func theoryRoot(env *environment, theory string, record bool) (string, error) {
	if filepath.Ext(theory) == ".spthy" {
		_, err := os.Stat(theory)
		return "", err
	}
	tree, err := env.source()
	if err == nil && record && !tree.Checkout {
		err = errors.New("--record writes to a checkout: run it inside one")
	}
	return tree.Root, err
}

// isOneJob reports whether every theory of the report ran without its mutants, or only one of them.
func isOneJob(report model.Report) bool {
	for _, theory := range report.Theories {
		if len(theory.Lemmas) > 0 && len(theory.Mutants) > 0 {
			return false
		}
	}
	return true
}
