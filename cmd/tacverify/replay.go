package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tac/tac/harness/corpus"
	"github.com/tac/tac/harness/replay"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/exit"
	"github.com/tac/tac/proptest"
)

func init() { commands = append(commands, replayCommand) }

// thresholdFlags are a controller without its rule.
type thresholdFlags struct {
	thresholds wire.Controller
	window     int
}

func (f *thresholdFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.thresholds.PriorWeight, "prior-weight", "", "another prior weight, as a `fraction`")
	flags.StringSliceVar(&f.thresholds.Beta, "beta", nil, "four other belief thresholds, as `fractions`")
	flags.StringSliceVar(&f.thresholds.Nu, "nu", nil, "four other uncertainty thresholds, as `fractions`")
	flags.IntVar(&f.window, "window", 0, "count only the last `n` visits")
}

func (f thresholdFlags) controller(command *cobra.Command) wire.Controller {
	if command.Flags().Changed("window") {
		f.thresholds.Window = &f.window
	}
	return f.thresholds
}

// checkOutputs refuses, before any work, files that could not be written without a loss.
func checkOutputs(input, out, plot string) error {
	if plot != "" && (filepath.Ext(plot) != ".svg" || plot == out) {
		return errors.New("--plot needs a file of its own, whose name ends in .svg")
	}
	read, _ := os.Stat(input) // There may be no input file.
	for _, file := range []string{out, plot} {
		if written, err := os.Stat(file); err == nil && os.SameFile(read, written) {
			return fmt.Errorf("%s is the input itself, and would be overwritten", file)
		}
	}
	return nil
}

type replayFlags struct {
	thresholdFlags
	replay.Options
	seed               int64
	out, plot, episode string
}

func replayCommand(env *environment) *cobra.Command {
	f := replayFlags{Options: replay.Options{Progress: env.progress}}
	command := &cobra.Command{
		Use:   "replay [CORPUS]",
		Short: "Sign and consume recorded calls, and compare each transition with the oracle",
		Long: `Sign every position of a corpus, consume it through a durable store, and compare each transition with
the oracle. CORPUS is JSON Lines, plain or gzipped. Without one, a synthetic corpus is used.`,
		Example: `  tacverify replay calls.jsonl.gz
  tacverify replay calls.jsonl --rule tac --out transitions.jsonl
  tacverify replay calls.jsonl --beta 0,1/4,1/2,4/5 --window 7 --episode 12 --plot ceilings.svg`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := env.source(); err != nil {
				return err
			}
			f.Thresholds = f.controller(cmd)
			c, err := f.load(append(args, "")[0])
			if err != nil {
				return err
			}
			report, err := replay.Run(cmd.Context(), c, f.Options)
			if err != nil {
				return err
			}
			if err := errors.Join(show(env, report, report.Print), f.write(report)); err != nil {
				return err
			}
			return exit.Fail(report.Err())
		},
	}
	flags := command.Flags()
	flags.StringSliceVar(&f.Rules, "rule", nil, "the `rules` to compare: tac, static, outcome, team (default all)")
	flags.StringVar((*string)(&f.Algorithm), "algorithm", string(wire.MLDSA44), fmt.Sprintf("`A`, one of %v or unsigned", wire.Algorithms()))
	f.add(command)
	flags.Int64Var(&f.seed, "seed", proptest.DefaultSeed, "the seed of the synthetic corpus")
	flags.StringVar(&f.out, "out", "", "write the transitions to `FILE`")
	flags.StringVar(&f.plot, "plot", "", "draw an episode's ceilings into `FILE.svg`; needs --episode")
	flags.StringVar(&f.episode, "episode", "", "the episode to draw, by `name`")
	command.MarkFlagsRequiredTogether("plot", "episode")
	return command
}

// load also refuses, before any work, what would go wrong only after it.
func (f replayFlags) load(path string) (*corpus.Corpus, error) {
	if err := checkOutputs(path, f.out, f.plot); err != nil {
		return nil, err
	}
	c, err := corpus.Load(path, f.seed)
	if err != nil {
		return nil, err
	}
	if f.plot != "" && !slices.ContainsFunc(c.Episodes, func(e corpus.Episode) bool { return e.Name == f.episode }) {
		return nil, fmt.Errorf("the corpus has no episode %q with a complete visit", f.episode)
	}
	return c, nil
}

func (f replayFlags) write(report *replay.Report) error {
	if f.out != "" {
		var text bytes.Buffer
		if err := errors.Join(report.WriteTransitions(&text), os.WriteFile(f.out, text.Bytes(), 0o644)); err != nil {
			return err
		}
	}
	if f.plot == "" {
		return nil
	}
	svg, err := report.Plot(f.episode)
	if err != nil {
		return err
	}
	return os.WriteFile(f.plot, svg, 0o644)
}
