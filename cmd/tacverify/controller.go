package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/tac/tac/harness/controller"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/exit"
)

func init() { commands = append(commands, controllerCommand) }

type controllerFlags struct {
	thresholdFlags
	rule      string
	roles     int
	histories bool
	out, plot string
}

func controllerCommand(env *environment) *cobra.Command {
	var f controllerFlags
	command := &cobra.Command{
		Use:   "controller [PLAN]",
		Short: "Show what a controller allows: how each level is earned, lost and kept",
		Long: `Work out exactly how a role earns each level, loses it, wins it back and keeps it, and the shortest history
in which a violation raises its ceiling. Each figure has a history, which is then run on the real code.

The controller comes from the flags, or from PLAN: a plan or a standing plan in JSON, signed or not.`,
		Example: `  tacverify controller
  tacverify controller --nu 1,4/5,1/2,1/10 --histories
  tacverify controller plan.json --out histories.jsonl --plot levels.svg`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, roles, err := f.load(cmd, append(args, "")[0])
			if err != nil {
				return err
			}
			report, err := controller.Analyse(cmd.Context(), c, roles)
			if err != nil {
				return err
			}
			if err := errors.Join(show(env, report, func(w io.Writer) { report.Print(w, f.histories) }), f.write(env, report)); err != nil {
				return err
			}
			return exit.Fail(report.Err())
		},
	}
	f.add(command)
	flags := command.Flags()
	flags.StringVar(&f.rule, "rule", "tac", "the `rule`: tac, static, outcome or team")
	flags.IntVar(&f.roles, "roles", 4, "the number of roles, `n` from 1 to 8")
	flags.BoolVar(&f.histories, "histories", false, "print each figure's history")
	flags.StringVar(&f.out, "out", "", "write the histories to `FILE`, as a corpus for replay")
	flags.StringVar(&f.plot, "plot", "", "draw the levels over r and s into `FILE.svg`")
	return command
}

func (f controllerFlags) load(cmd *cobra.Command, plan string) (wire.Controller, int, error) {
	c := f.controller(cmd)
	if err := checkOutputs(plan, f.out, f.plot); err != nil || plan == "" {
		c.Rule = f.rule
		return c, f.roles, err
	}
	for _, name := range []string{"rule", "roles", "prior-weight", "beta", "nu", "window"} {
		if cmd.Flags().Changed(name) {
			return c, 0, fmt.Errorf("--%s cannot be given with a plan, which sets it", name)
		}
	}
	text, err := os.ReadFile(plan)
	if err != nil {
		return c, 0, err
	}
	c, roles, err := controller.FromPlan(text)
	if err != nil {
		err = fmt.Errorf("%s: %w", plan, err)
	}
	return c, roles, err
}

func (f controllerFlags) write(env *environment, report *controller.Report) error {
	if f.plot != "" {
		svg, err := report.Plot()
		if err == nil {
			err = os.WriteFile(f.plot, svg, 0o644)
		}
		if err != nil {
			return err
		}
	}
	if f.out == "" {
		return nil
	}
	var text bytes.Buffer
	if err := report.WriteCorpus(&text); err != nil || text.Len() == 0 {
		return errors.Join(err, errors.New("--out has nothing to write: there is no history that fits into an episode's 64 visits"))
	}
	fmt.Fprintf(env.stderr, "to replay the histories: tacverify replay %s %s\n", f.out, report.Flags())
	return os.WriteFile(f.out, text.Bytes(), 0o644)
}
