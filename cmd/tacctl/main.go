// Command tacctl provisions, runs and audits a TAC consumer.
package main

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tac/tac/internal/exit"
	"github.com/tac/tac/internal/flags"
)

// commands holds the subcommands, each added by its own file.
var commands []func() *cobra.Command

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	// With SIGPIPE caught, a write to a closed pipe fails like any other, and the command can finish its work.
	_, _ = signal.NotifyContext(context.Background(), syscall.SIGPIPE)
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run carries out one command, and returns its exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err != nil {
		root.PrintErrln("tacctl:", err)
	}
	return exit.Status(err)
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use: "tacctl",
		Long: `tacctl provisions, runs and audits a TAC consumer.

Exit status: 0 holds, 1 a check failed or a message was refused, 2 wrong use or unreadable input.`,
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: flags.RefuseEmpty,
	}
	for _, command := range commands {
		root.AddCommand(command())
	}
	return root
}

// requireFlags marks flags that the command has declared as mandatory.
func requireFlags(cmd *cobra.Command, names ...string) {
	for _, flag := range names {
		if err := cmd.MarkFlagRequired(flag); err != nil {
			panic(err)
		}
	}
}
