package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/internal/exit"
	"github.com/tac/tac/internal/gateway/guard"
)

func init() { commands = append(commands, policyCommand) }

func policyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "policy", Short: "Check, try, apply or show a gateway's policy", Example: "  tacctl policy check", Args: cobra.NoArgs}
	cmd.RunE = func(*cobra.Command, []string) error { return errors.New("say what to do: check, test, apply or show") }
	cmd.AddCommand(policyCheckCommand(), policyTestCommand(), policyApplyCommand(), policyShowCommand())
	return cmd
}

// draftFlags names a policy file, and the store or the server that it is for.
type draftFlags struct {
	storeFlags
	file string
}

func (f *draftFlags) add(cmd *cobra.Command) {
	f.addGateway(cmd)
	cmd.PreRunE = nil
	cmd.Flags().StringVar(&f.file, "policy", "", "the policy, in `FILE` (default DIR/policy.yaml)")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
			return fmt.Errorf("%q is not understood: a policy goes after --policy, and a server's command after --", args[0])
		}
		return nil
	}
}

// use reads the draft. A store is needed unless the file is named and standalone says that it will do.
func (f *draftFlags) use(cmd *cobra.Command, server []string, standalone bool, use func(*guard.Draft) error) error {
	with := func(s *consumer.Store) error {
		draft, err := guard.ReadDraft(cmd.Context(), s, f.file, server, cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		return use(draft)
	}
	if standalone && f.dir == "" && f.file != "" {
		return with(nil)
	}
	if err := f.findGateway(); err != nil {
		return err
	}
	return f.write(cmd.Context(), with)
}

func checkDraft(draft *guard.Draft) error {
	problems, err := draft.Check()
	if len(problems) > 0 {
		return exit.Fail(errors.New(strings.Join(problems, "\n")))
	}
	return err
}

func policyCheckCommand() *cobra.Command {
	var f draftFlags
	cmd := &cobra.Command{
		Use:     "check [--store DIR] [--policy FILE] [-- SERVER [ARG...]]",
		Short:   "Check a policy's rules against the schemas of the server's tools",
		Example: "  tacctl policy check --store guard\n  tacctl policy check --policy draft.yaml -- mcp-server-filesystem ./work",
		RunE: func(cmd *cobra.Command, server []string) error {
			return f.use(cmd, server, len(server) > 0, func(draft *guard.Draft) error {
				if err := checkDraft(draft); err != nil {
					return err
				}
				return say(cmd, "every rule fits the server's tools")
			})
		},
	}
	f.add(cmd)
	return cmd
}

func policyTestCommand() *cobra.Command {
	var f draftFlags
	var examples string
	cmd := &cobra.Command{
		Use:   "test [--store DIR] [--policy FILE] [--calls FILE] [-- SERVER [ARG...]]",
		Short: "Run example calls, or a store's past calls, through a draft, and show what would change",
		Long: `Run a store's past calls through a draft, and show those whose outcome would change. With --calls, run the
examples in a YAML file, and show them all:

  - {tool: write_file, arguments: {path: .env, content: x}, expect: violation}

An outcome is violation, veto, ask or "level N". It fails if an example does not get the one that it expects.`,
		Example: "  tacctl policy test --store guard --policy draft.yaml\n  tacctl policy test --policy draft.yaml --calls calls.yaml",
		RunE: func(cmd *cobra.Command, server []string) error {
			tried, changed, failed := 0, 0, 0
			show := func(t guard.Trial) error {
				tried++
				line := t.Call + ": " + t.After
				if t.Before != "" && t.Before != t.After {
					line, changed = t.Call+": "+t.Before+" -> "+t.After, changed+1
				} else if examples == "" {
					return nil
				}
				if t.Failed() {
					line, failed = line+", and should be "+t.Expected, failed+1
				}
				return say(cmd, "%s", line)
			}
			if err := f.use(cmd, server, examples != "", func(draft *guard.Draft) error {
				if examples != "" {
					return draft.TryExamples(examples, show)
				}
				return draft.TryPast(cmd.Context(), show)
			}); err != nil {
				return err
			}
			err := say(cmd, "%d of %d calls would change", changed, tried)
			if failed > 0 {
				return errors.Join(exit.Fail(fmt.Errorf("%d of the examples do not get what they expect", failed)), err)
			}
			return err
		},
	}
	f.add(cmd)
	cmd.Flags().StringVar(&examples, "calls", "", "try the example calls in `FILE`")
	return cmd
}

func policyApplyCommand() *cobra.Command {
	var f draftFlags
	var rootFile string
	cmd := &cobra.Command{
		Use:   "apply [--store DIR] [--policy FILE] [--root ROOT.key]",
		Short: "Sign a policy and put it in force, also for the gateways that are running",
		Long: `Check a policy, show what it changes, and on a terminal ask first. Then sign it and put it in force.
For a supervised store, this also accepts the server and the tools that a gateway last saw.`,
		Example: "  tacctl policy apply",
		RunE: func(cmd *cobra.Command, server []string) error {
			root, err := optionalKey(rootFile)
			if err != nil {
				return err
			}
			return f.use(cmd, server, false, func(draft *guard.Draft) error {
				if err := checkDraft(draft); err != nil && !errors.Is(err, guard.ErrNoTools) {
					return err
				}
				changes := draft.Changes()
				if len(changes) == 0 {
					return say(cmd, "this policy is in force already")
				}
				if err := confirm(cmd, strings.Join(changes, "\n"), "apply this?"); err != nil {
					return err
				}
				if err := draft.Apply(cmd.Context(), root); err != nil {
					return err
				}
				return say(cmd, "applied")
			})
		},
	}
	f.add(cmd)
	cmd.Flags().StringVar(&rootFile, "root", "", "the root's private key, `ROOT.key` (default DIR/root.key)")
	return cmd
}

func policyShowCommand() *cobra.Command {
	var store storeFlags
	cmd := &cobra.Command{
		Use:     "show [--store DIR]",
		Short:   "Print the policy that is in force, as the root has signed it",
		Example: "  tacctl policy show > observer-policy.yaml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return store.read(cmd.Context(), func(s *consumer.Store) error {
				text, err := guard.PolicyInForce(cmd.Context(), s)
				if err == nil {
					_, err = cmd.OutOrStdout().Write(text)
				}
				return err
			})
		},
	}
	store.addGateway(cmd)
	return cmd
}
