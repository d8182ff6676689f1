package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tac/tac/internal/exit"
	"github.com/tac/tac/mutants"
)

func init() { commands = append(commands, mutateCommand) }

// mutateFlags serves both campaigns on the code. The named one uses only some of them.
type mutateFlags struct {
	mutants.GeneratedOptions
	generated bool
	out       string
}

func mutateCommand(env *environment) *cobra.Command {
	f := mutateFlags{GeneratedOptions: mutants.GeneratedOptions{Progress: env.progress}}
	command := &cobra.Command{
		Use:   "mutate [FILE.patch...]",
		Short: "Put faults into the code or a theory, and see the checks notice",
		Long: `Take each mechanism out of the code, and see its property fail. The tree is not touched.

With --generated, the mutants are derived from the syntax of the product's code. Each must be noticed
by a property or a Go test, or have a line in mutants/excuses.txt.

A patch of your own is a unified diff against the source. A line "Property: NAME" above it names the
property or Go test that must catch it; without one, all are tried.

A result is reused if nothing that its run executed or read has changed. --fresh reuses none.`,
		Example: `  tacverify mutate
  tacverify mutate --only replay-slot,veto --seed 5
  tacverify mutate mine.patch
  tacverify mutate --generated --since main --shard 2/4
  tacverify mutate --generated --only machine. --save`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.check(cmd, args); err != nil {
				return err
			}
			f.Fresh = cmd.Flag("fresh").Value.String() == "true"
			builder, err := env.builder()
			if err != nil {
				return err
			}
			if f.Save && !env.tree.Checkout {
				return errors.New("--save writes into the source, so it needs a checkout")
			}
			if f.generated {
				return f.runGenerated(cmd, env, builder)
			}
			return f.runNamed(cmd, env, builder, args)
		},
	}
	sampling(command, &f.Seed, &f.Runs)
	flags := command.Flags()
	flags.StringSliceVar(&f.Only, "only", nil, "try only the mutants with these `ids`, or generated ones whose names start so")
	flags.StringVar(&f.Shard, "shard", "", "try only part `I/N` of them")
	flags.BoolVar(&f.Save, "save", false, "write the cases that caught the mutants into the checkout, to be tried first next time")
	flags.BoolVar(&f.generated, "generated", false, "try the mutants that are derived from the code's syntax")
	flags.StringVar(&f.Since, "since", "", "with --generated: only the lines that differ from the git `revision`")
	flags.StringSliceVar(&f.With, "with", nil, "with --generated: search only the cases and tests whose `names` start so")
	flags.IntVar(&f.Tries, "tries", 0, "with --generated: give a mutant up after this `many` cases of each kind")
	flags.BoolVar(&f.Full, "full", false, "with --generated: try a mutant that is excused, or caught by wording, on every case that it changes")
	flags.StringVar(&f.out, "out", latestReports, "with --generated: the `folder` for mutation.json")
	withTheories(env, command)
	flags.Lookup("fresh").Usage = "reuse no earlier result; with a theory, ignore its records too"
	return command
}

func (f mutateFlags) check(cmd *cobra.Command, args []string) error {
	if f.generated && len(args) > 0 {
		return errors.New("--generated derives its own mutants, and takes no patch")
	}
	for _, name := range []string{"since", "with", "tries", "full", "out"} {
		if cmd.Flags().Changed(name) && !f.generated {
			return fmt.Errorf("--%s goes with --generated", name)
		}
	}
	return nil
}

func (f mutateFlags) runNamed(cmd *cobra.Command, env *environment, builder *mutants.Builder, patches []string) error {
	report, err := builder.Run(cmd.Context(), mutants.Options{
		Only: append(f.Only, patches...), Shard: f.Shard, Seed: f.Seed, Runs: f.Runs, Save: f.Save, Fresh: f.Fresh, Progress: f.Progress,
	})
	if err != nil {
		return err
	}
	if err := show(env, report, report.Print); err != nil {
		return err
	}
	return exit.Fail(report.Err())
}

func (f mutateFlags) runGenerated(cmd *cobra.Command, env *environment, builder *mutants.Builder) error {
	if err := os.MkdirAll(f.out, 0o755); err != nil {
		return err
	}
	report, err := builder.RunGenerated(cmd.Context(), f.GeneratedOptions)
	if err != nil {
		return err
	}
	elements, err := report.Elements()
	if err == nil {
		err = os.WriteFile(filepath.Join(f.out, "mutation.json"), elements, 0o644)
	}
	if err := errors.Join(err, show(env, report, report.Print)); err != nil || report.Err() == nil {
		return err
	}
	return exit.Fail(errReported)
}
