package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tac/tac/internal/exit"
	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/proptest"
)

func init() { commands = append(commands, propsCommand) }

func propsCommand(env *environment) *cobra.Command {
	options := proptest.Options{Progress: env.progress}
	var scenario, out, database string
	command := &cobra.Command{
		Use:   "props [PROPERTY...]",
		Short: "Check the real controller against the oracle",
		Long: "Check the real controller against the oracle. A failure is shrunk and saved as a scenario file.\n\nProperties: " +
			strings.Join(proptest.Names(), ", ") + ".",
		Example: `  tacverify props
  tacverify props effects --seed 7 --runs 5000
  tacverify props --replay reports/latest/effects.yaml`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := env.source(); err != nil {
				return err
			}
			if options.Only = args; scenario != "" && len(args) > 0 {
				return errors.New("--replay makes every assertion on one scenario, and takes no property")
			}
			if options.OnPostgres = database != ""; options.OnPostgres {
				if err := os.Setenv(postgres.Variable, database); err != nil {
					return err
				}
			}
			report, err := runProps(cmd, options, scenario)
			if err != nil {
				return err
			}
			if err := show(env, report, report.Print); err != nil {
				return err
			}
			if err := saveCounterexamples(env, report, out); err != nil {
				return err
			}
			return exit.Fail(report.Err())
		},
	}
	flags := command.Flags()
	sampling(command, &options.Seed, &options.Runs)
	flags.BoolVar(&options.Long, "long", false, "try all 40,320 delivery orders of two visits and four roles")
	flags.StringVar(&scenario, "replay", "", "run only the scenario or schedule in `FILE`")
	flags.StringVar(&database, "database", "", "play the scenarios on the PostgreSQL database at `URL`, each in a schema of its own")
	command.MarkFlagsMutuallyExclusive("database", "replay")
	flags.StringVar(&out, "out", latestReports, "the `folder` for counterexamples")
	return command
}

// sampling declares --seed and --runs.
func sampling(command *cobra.Command, seed *int64, runs *int) {
	command.Flags().Int64Var(seed, "seed", proptest.DefaultSeed, "the seed of every sampled property")
	command.Flags().IntVar(runs, "runs", proptest.DefaultRuns, "scenarios for each sampled property")
}

func runProps(cmd *cobra.Command, options proptest.Options, scenario string) (proptest.Report, error) {
	if scenario == "" {
		return proptest.Run(cmd.Context(), options)
	}
	text, err := os.ReadFile(scenario)
	if err != nil {
		return proptest.Report{}, err
	}
	return proptest.Replay(cmd.Context(), scenario, text)
}

func saveCounterexamples(env *environment, report proptest.Report, dir string) error {
	program := "tacverify"
	if env.tree.Checkout {
		program = "go run ./cmd/tacverify"
	}
	for _, result := range report.Results {
		if result.Counterexample == "" {
			continue
		}
		path := filepath.Join(dir, result.Name+".yaml")
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(result.Counterexample), 0o644); err != nil {
			return err
		}
		fmt.Fprintf(env.stderr, "replay it with: %s props --replay %s\n", program, path)
	}
	return nil
}
