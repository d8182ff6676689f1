// Command tacverify verifies the TAC protocol and its implementation.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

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
		err = root.ExecuteContext(ctx)
		if ctx.Err() != nil {
			err = errors.New("interrupted")
		}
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
