// Command tacverify verifies the TAC protocol and its implementation.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/tac/tac/internal/exit"
	"github.com/tac/tac/internal/flags"
	"github.com/tac/tac/internal/scratch"
)

// commands holds the subcommands, each added by its own file.
var commands []func(*environment) *cobra.Command

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	env := &environment{stdout: os.Stdout, stderr: os.Stderr}
	root := rootCommand(env)
	root.SilenceUsage, root.SilenceErrors = true, true
	root.PersistentPreRunE = flags.RefuseEmpty
	root.PersistentFlags().BoolVar(&env.json, "json", false, "print the result as JSON")
	for _, command := range commands {
		root.AddCommand(command(env))
	}
	removeScratch, err := scratch.Confine()
	if err == nil {
		err = untilInterrupted(ctx, root.ExecuteContext)
		env.close()
		if err := removeScratch(); err != nil {
			fmt.Fprintln(os.Stderr, "tacverify:", err)
		}
	}
	stop()
	if err != nil && !errors.Is(err, errReported) {
		fmt.Fprintln(os.Stderr, "tacverify:", err)
	}
	os.Exit(exit.Status(err))
}

// untilInterrupted runs a command. Once ctx ends, the command has a moment to stop its children. It is then
// abandoned, since it may be in a call that nothing cancels, such as a read from a terminal.
func untilInterrupted(ctx context.Context, run func(context.Context) error) error {
	const moment = 2 * time.Second
	ended := make(chan error, 1)
	go func() { ended <- run(ctx) }()
	select {
	case err := <-ended:
		if ctx.Err() == nil {
			return err
		}
	case <-ctx.Done():
		select {
		case <-ended:
		case <-time.After(moment):
		}
	}
	return errors.New("interrupted")
}
