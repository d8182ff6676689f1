package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tac/tac/internal/exit"
	"github.com/tac/tac/model"
	"github.com/tac/tac/model/campaign"
)

// withTheories lets the mutate command take a Tamarin theory as well.
func withTheories(env *environment, command *cobra.Command) *cobra.Command {
	options := campaign.Options{Progress: env.progress}
	var stories bool
	var csv, latex string
	flags := pflag.NewFlagSet("theory", pflag.ContinueOnError)
	flags.BoolVar(&options.List, "list", false, "list the mutants, and try none")
	flags.BoolVar(&options.All, "all", false, "try every lemma on every mutant, and do not stop at the first that falls")
	flags.BoolVar(&stories, "stories", false, "tell every attack (default for one mutant)")
	flags.BoolVar(&options.Fresh, "fresh", false, "ignore the records and what this machine has proved before")
	flags.BoolVar(&options.Record, "record", false, "rewrite its records in the checkout")
	flags.BoolVar(&options.Recorded, "recorded", false, "read the records, and run no prover")
	flags.IntVar(&options.Jobs, "jobs", 0, "provers to run side by side (default one a core, up to 4)")
	flags.DurationVar(&options.Timeout, "timeout", 0, fmt.Sprintf("time cap for each prover (default %s)", campaign.DefaultTimeout))
	flags.IntVar(&options.MemoryMB, "memory", 0, fmt.Sprintf("heap cap for each prover, in `MiB` (default %d)", model.DefaultMemoryMB))
	flags.DurationVar(&options.Budget, "budget", 0, "end the campaign after this long, and report what it has")
	flags.StringVar(&options.Export, "export", "", "write each chosen mutant as a .spthy file into this `folder`")
	flags.StringVar(&csv, "csv", "", "write the matrix of mutants and lemmas to this `file`, as CSV")
	flags.StringVar(&latex, "latex", "", "write that matrix to this `file`, as a LaTeX table")
	readingFlags(flags, &options.Reading)
	flags.VisitAll(func(flag *pflag.Flag) { flag.Usage = "with a theory: " + flag.Usage })
	command.Flags().AddFlagSet(flags)

	command.Use = "mutate [THEORY | FILE.spthy] [FILE.patch...]"
	command.Long += `

With a Tamarin theory, the mutants are derived from its rules and restrictions, or are the patches that follow it.
Each must falsify a lemma, or have a line in the file THEORY.excuses beside the theory. An attack that the
prover does not find can be written down in THEORY.attacks.`
	command.Example += `
  tacverify mutate mine.spthy
  tacverify mutate mine.spthy mine.patch
  tacverify mutate receipt --only Accept_Receipt --stories`

	onCode := command.RunE
	command.RunE = func(cmd *cobra.Command, args []string) error {
		isTheory := len(args) > 0 && namesTheory(args[0])
		if err := checkFlagsFit(cmd, flags, isTheory); err != nil {
			return err
		}
		if !isTheory {
			return onCode(cmd, args)
		}
		options.Theory, options.Patches = args[0], args[1:]
		options.Shard = cmd.Flag("shard").Value.String()
		options.Only = cmd.Flag("only").Value.(pflag.SliceValue).GetSlice()
		root, err := theoryRoot(env, options.Theory, options.Record)
		if err != nil {
			return err
		}
		report, err := campaign.Run(cmd.Context(), root, options)
		if report == nil || err != nil && report.Stopped == "" {
			return err
		}
		if !cmd.Flags().Changed("stories") {
			stories = len(report.Mutants) == 1
		}
		err = errors.Join(err, show(env, report, func(w io.Writer) { report.Print(w, stories) }),
			writeMatrix(csv, report.CSV), writeMatrix(latex, report.LaTeX))
		if err != nil {
			return err
		}
		return exit.Fail(report.Err())
	}
	return command
}

func writeMatrix(file string, matrix func() string) error {
	if file == "" {
		return nil
	}
	return os.WriteFile(file, []byte(matrix()), 0o644)
}

// namesTheory tells a theory from a patch of the code, whose file may have any name.
func namesTheory(arg string) bool {
	info, err := os.Stat(arg)
	return filepath.Ext(arg) == ".spthy" || filepath.Ext(arg) == "" && (err != nil || info.IsDir()) && filepath.Base(arg) == arg
}

// checkFlagsFit refuses a flag that belongs to the other kind of campaign.
func checkFlagsFit(cmd *cobra.Command, theoryFlags *pflag.FlagSet, isTheory bool) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		switch forTheory := theoryFlags.Lookup(flag.Name) != nil; {
		case slices.Contains([]string{"only", "shard", "json", "fresh"}, flag.Name) || forTheory == isTheory:
		case forTheory:
			err = fmt.Errorf("--%s goes with a theory", flag.Name)
		default:
			err = fmt.Errorf("--%s does not go with a theory", flag.Name)
		}
	})
	return err
}
