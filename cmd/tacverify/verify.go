package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/tac/tac/harness/verify"
	"github.com/tac/tac/internal/exit"
)

// errReported is for a failure that the output already ends with.
var errReported = errors.New("the failure has been reported")

// rootCommand runs every stage.
func rootCommand(env *environment) *cobra.Command {
	var f labFlags
	var options verify.Options
	command := &cobra.Command{
		Use:   "tacverify",
		Short: "Verify the TAC protocol and its implementation",
		Long: `With no command, tacverify runs every stage: the mechanism table, the proofs, the theories' mutants, the
proof of the gate, the exploration of the machine, the properties, the code's mutants, the bridge between model and
code, the conformance of tacctl serve, a replay, and the experiments E1 to E7. It needs Go on PATH.

Exit status: 0 holds, 1 a check failed, 2 wrong use or unreadable input.`,
		Example: "  tacverify\n  tacverify --corpus calls.jsonl.gz --require-tamarin",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if options.Runs < 1 {
				return errors.New("at least one run is needed")
			}
			if options.Lab, err = f.lab(cmd.Context(), env); err != nil {
				return err
			}
			if err := errors.Join(os.MkdirAll(f.out, 0o755), verify.Clear(f.out)); err != nil {
				return err
			}
			options.Root = env.tree.Root
			report, err := verify.Run(cmd.Context(), options)
			if err := cmp.Or(err, env.sourceUnchanged()); err != nil {
				return err
			}
			if err := report.Write(f.out); err != nil {
				return errors.Join(report.Err(), fmt.Errorf("writing the reports: %w", err))
			}
			if report.Properties != nil {
				err = saveCounterexamples(env, *report.Properties, f.out)
			}
			if report.Machine != nil {
				err = errors.Join(err, saveFailingPaths(env, report.Machine, f.out))
			}
			if err := errors.Join(err, show(env, report, func(w io.Writer) { report.Print(w, f.out) })); err != nil || report.Err() == nil {
				return err
			}
			return exit.Fail(errReported)
		},
	}
	f.add(command)
	sampling(command, &f.seed, &options.Runs)
	command.Flags().BoolVar(&options.Prove.RequireTamarin, "require-tamarin", false, "fail if Tamarin is not installed")
	command.Flags().BoolVar(&options.Fresh, "fresh", false, "reuse no result of the code's mutants, and with Tamarin prove the lemmas again")
	return command
}
