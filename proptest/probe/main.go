// Command probe is the small program that the mutation campaign runs under each mutant. It prints
// JSON, and ends with 0 whatever the verdict, so that a crash can never pass for a detection.
//
//	probe attack SOURCE_ROOT ID
//	probe trials < TRIALS
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/tac/tac/internal/schemata"
	"github.com/tac/tac/model/bridge"
)

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(schemata.Misused)
	}
}

func run(ctx context.Context, args []string) error {
	switch {
	case len(args) == 1 && args[0] == "trials":
		return trials(ctx)
	case len(args) == 3 && args[0] == "attack":
		out, err := bridge.Play(ctx, args[1], args[2])
		if err == nil {
			fmt.Printf("%s\n", out)
		}
		return err
	}
	return errors.New("usage: probe attack SOURCE_ROOT ID | probe trials")
}
