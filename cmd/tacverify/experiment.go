package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tac/tac/harness/corpus"
	"github.com/tac/tac/harness/experiment"
	"github.com/tac/tac/internal/exit"
	"github.com/tac/tac/proptest"
)

func init() { commands = append(commands, experimentCommand) }

// latestReports is where a run writes unless told otherwise. Git ignores it.
const latestReports = "reports/latest"

// labFlags is what the experiments need to know.
type labFlags struct {
	corpus, out string
	full        bool
	seed        int64
}

func (f *labFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.corpus, "corpus", "", "replay the corpus in `FILE` (default: a synthetic one)")
	flags.StringVar(&f.out, "out", latestReports, "the `folder` for reports")
	flags.BoolVar(&f.full, "full", false, "use the paper's batch counts, and the synthetic corpus beside yours")
}

func (f labFlags) lab(ctx context.Context, env *environment) (*experiment.Lab, error) {
	builder, err := env.builder()
	if err != nil {
		return nil, err
	}
	paths := []string{f.corpus}
	if f.full && f.corpus != "" {
		paths = append(paths, "")
	}
	lab := &experiment.Lab{Builder: builder, Progress: env.progress}
	for _, path := range paths {
		c, err := corpus.Load(path, f.seed)
		if err != nil {
			return nil, err
		}
		lab.Corpora = append(lab.Corpora, c)
	}
	lab.Environment = experiment.Describe(ctx, env.tree, f.seed, f.full, lab.Corpora)
	return lab, nil
}

func experimentCommand(env *environment) *cobra.Command {
	var f labFlags
	var produce string
	var bundle experiment.Bundle
	command := &cobra.Command{
		Use:   "experiment [" + strings.Join(experiment.IDs(), "|") + "]...",
		Short: "Reproduce the paper's experiments, and write their reports",
		Example: `  tacverify experiment E6
  tacverify experiment E3 E5 --full
  tacverify experiment E4b --produce bundle.json                 # on one host
  tacverify experiment E4b --consume bundle.json --sha256 HASH   # on another`,
		RunE: func(cmd *cobra.Command, ids []string) (err error) {
			for i, name := range ids {
				if ids[i], err = experiment.Find(name); err != nil {
					return err
				}
			}
			if produce+bundle.File != "" && !slices.Equal(ids, []string{"E4b"}) {
				return errors.New("--produce and --consume are for E4b alone")
			}
			if bundle.File != "" {
				if err := bundle.Check(); errors.Is(err, experiment.ErrOtherBundle) {
					return exit.Fail(err)
				} else if err != nil {
					return err
				}
			}
			lab, err := f.lab(cmd.Context(), env)
			if err != nil {
				return err
			}
			if lab.Bundle = bundle; produce == "" {
				return runExperiments(cmd.Context(), env, lab, ids, f.out)
			}
			hash, err := lab.Produce(cmd.Context(), produce)
			if err != nil {
				return err
			}
			return show(env, hash, func(w io.Writer) { fmt.Fprintf(w, "consume it with: --consume %s --sha256 %s\n", produce, hash) })
		},
	}
	f.add(command)
	flags := command.Flags()
	flags.Int64Var(&f.seed, "seed", proptest.DefaultSeed, "the seed of the synthetic corpus")
	flags.StringVar(&produce, "produce", "", "only write E4b's bundle to `FILE`")
	flags.StringVar(&bundle.File, "consume", "", "run E4b on the bundle in `FILE`")
	flags.StringVar(&bundle.SHA256, "sha256", "", "the `HASH` that --produce printed")
	command.MarkFlagsRequiredTogether("consume", "sha256")
	command.MarkFlagsMutuallyExclusive("produce", "consume")
	return command
}

func runExperiments(ctx context.Context, env *environment, lab *experiment.Lab, ids []string, out string) error {
	if len(ids) == 0 {
		ids = experiment.IDs()
	}
	var results []*experiment.Result
	var failures error
	for _, id := range ids {
		result := lab.Run(ctx, id)
		if err := errors.Join(ctx.Err(), result.Write(out)); err != nil {
			return err
		}
		if results = append(results, result); result.Err() != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", id, result.Err()))
		}
	}
	return errors.Join(exit.Fail(failures), show(env, results, func(w io.Writer) {
		for _, result := range results {
			result.Print(w)
		}
		fmt.Fprintln(w, "reports are in", out)
	}))
}
