package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tac/tac/conform"
	"github.com/tac/tac/internal/exit"
	"github.com/tac/tac/proptest"
	"github.com/tac/tac/proptest/scenario"
	"github.com/tac/tac/target/remote"
)

func init() { commands = append(commands, conformCommand) }

type conformFlags struct {
	conform.Options
	replay, export, out string
}

func conformCommand(env *environment) *cobra.Command {
	f := conformFlags{Options: conform.Options{Progress: env.progress}}
	command := &cobra.Command{
		Use:   "conform [flags] -- COMMAND...",
		Short: "Check any implementation of the HTTP service, clause by clause",
		Long: `Run the scenarios, the committed catching cases and Tamarin's attacks against COMMAND, and give a verdict
for each clause of the protocol. COMMAND is started once for each case, with these variables:

  TAC_DIR       a folder of its own: empty, or as it was left on a restart
  TAC_ROOT      the file with the root's public key
  TAC_AUDIENCE  the store's name

It leaves admin.token in TAC_DIR, takes a free port, and then prints "listening on URL".`,
		Example: `  tacverify conform -- python3 server.py
  tacverify conform --replay reports/latest/conform/failed-M4.yaml -- python3 server.py
  tacverify conform --export vectors`,
		RunE: func(cmd *cobra.Command, args []string) error {
			f.Command.Args = args
			if err := f.prepare(); err != nil {
				return err
			}
			if f.export != "" {
				return f.writeVectors(cmd.Context(), env)
			}
			return f.check(cmd.Context(), env)
		},
	}
	flags := command.Flags()
	flags.SetInterspersed(false)
	flags.Int64Var(&f.Seed, "seed", proptest.DefaultSeed, "the seed of every sampled property")
	flags.IntVar(&f.Runs, "runs", conform.DefaultRuns, "scenarios for each sampled property")
	flags.BoolVar(&f.Quick, "quick", false, "leave out the catching cases and the sweep of every field")
	flags.StringSliceVar(&f.Only, "only", nil, "run only the cases whose names start with these `prefixes`, such as attack")
	flags.StringVar(&f.replay, "replay", "", "run only the scenario in `FILE`")
	flags.IntVar(&f.Command.Nodes, "nodes", 1, "how many servers of one store COMMAND announces")
	flags.IntVar(&f.Jobs, "jobs", 0, "how many copies of COMMAND run at once (default: one for each core)")
	flags.DurationVar(&f.Command.Timeout, "timeout", remote.DefaultTimeout, "the wait for a start, and for each answer")
	flags.BoolVar(&f.FailFast, "fail-fast", false, "stop at the first case that fails")
	flags.BoolVar(&f.RequireAll, "require-all", false, "fail if an extension or an optional route is lacking")
	flags.StringVar(&f.out, "out", latestReports+"/conform", "the `folder` for junit.xml, conform.json and failed scenarios")
	flags.StringVar(&f.export, "export", "", "check nothing, and write the cases as signed vectors into `DIR`")
	command.MarkFlagsMutuallyExclusive("only", "replay")
	return command
}

// prepare refuses wrong use before any work, and reads the scenario to replay.
func (f *conformFlags) prepare() error {
	switch {
	case f.export == "" && len(f.Command.Args) == 0:
		return errors.New("name the command to check, after --")
	case f.export != "" && len(f.Command.Args) > 0:
		return errors.New("--export writes the answers of this repository's tacctl, and takes no command")
	case f.Command.Nodes < 1 || f.Command.Nodes > 64:
		return errors.New("--nodes is 1 to 64")
	case f.Jobs < 0 || f.Command.Timeout <= 0:
		return errors.New("--jobs and --timeout must be above 0")
	case f.replay == "":
		return nil
	}
	text, err := os.ReadFile(f.replay)
	if err != nil {
		return err
	}
	s, err := scenario.Parse(text)
	if err != nil {
		return fmt.Errorf("%s: %w", f.replay, err)
	}
	f.Replay = &scenario.Named{Name: filepath.Base(f.replay), Scenario: s}
	return nil
}

func (f *conformFlags) check(ctx context.Context, env *environment) error {
	if err := os.MkdirAll(f.out, 0o755); err != nil {
		return err
	}
	report, err := conform.Run(ctx, f.Options)
	if err != nil {
		return err
	}
	err = errors.Join(report.Write(f.out), show(env, report, func(w io.Writer) {
		report.Print(w)
		for _, failure := range report.Failures {
			if failure.Scenario != "" {
				fmt.Fprintln(w, "run a failure again with: --replay", filepath.Join(f.out, failure.File()))
			}
		}
		fmt.Fprintf(w, "report: %s\n%s\n", filepath.Join(f.out, "junit.xml"), report.Verdict)
	}))
	if err != nil || report.Err() == nil {
		return err
	}
	return exit.Fail(errReported)
}

func (f *conformFlags) writeVectors(ctx context.Context, env *environment) error {
	builder, err := env.builder()
	if err != nil {
		return err
	}
	tacctl, err := builder.Build(ctx, "", "./cmd/tacctl")
	if err != nil {
		return err
	}
	written, err := conform.Export(ctx, remote.Tacctl(tacctl, 1), f.Selection, f.export)
	if err != nil {
		return err
	}
	return show(env, written, func(w io.Writer) { fmt.Fprintf(w, "%d vectors are in %s\n", written, f.export) })
}
