// Command probe is the small program that the mutation campaign runs under each mutant. It prints
// JSON, and ends with 0 whatever the verdict, so that a crash can never pass for a detection.
//
//	probe property NAME SEED RUNS
//	probe attack SOURCE_ROOT ID
//	probe trials < TRIALS
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/tac/tac/internal/schemata"
	"github.com/tac/tac/model/bridge"
	"github.com/tac/tac/proptest"
)

func main() {
	if len(os.Args) == 2 && os.Args[1] == "trials" {
		if err := trials(context.Background()); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(schemata.Misused)
		}
		return
	}
	out, err := run(context.Background(), os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	fmt.Printf("%s\n", out)
}

func run(ctx context.Context, args []string) ([]byte, error) {
	if len(args) == 3 && args[0] == "attack" {
		return bridge.Play(ctx, args[1], args[2])
	}
	if len(args) != 4 || args[0] != "property" {
		return nil, errors.New("usage: probe property NAME SEED RUNS | probe attack SOURCE_ROOT ID | probe trials")
	}
	seed, seedErr := strconv.ParseInt(args[2], 10, 64)
	runs, runsErr := strconv.Atoi(args[3])
	if err := errors.Join(seedErr, runsErr); err != nil {
		return nil, err
	}
	report, err := proptest.Run(ctx, proptest.Options{Only: args[1:2], Seed: seed, Runs: runs})
	if err != nil {
		return nil, err
	}
	return json.Marshal(report.Results[0])
}
