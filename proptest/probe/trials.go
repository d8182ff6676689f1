package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/tac/tac/internal/leaktest"
	"github.com/tac/tac/internal/schemata"
	"github.com/tac/tac/proptest"
)

// trials answers the trials on standard input, up to the first that does not pass.
func trials(ctx context.Context) error {
	var list []schemata.Trial
	if err := json.NewDecoder(os.Stdin).Decode(&list); err != nil {
		return err
	}
	for _, trial := range list {
		reply, err := try(ctx, trial)
		if err == nil {
			err = json.NewEncoder(os.Stdout).Encode(reply)
		}
		if err != nil || reply.Verdict != string(proptest.Passed) {
			return err
		}
	}
	return nil
}

func try(ctx context.Context, trial schemata.Trial) (schemata.Reply, error) {
	defer watch(trial.Patience)()
	if trial.Runs > 0 {
		return tryProperty(ctx, trial)
	}
	before, err := leaktest.Count()
	if err != nil {
		return schemata.Reply{}, err
	}
	start := time.Now()
	schemata.Begin(trial.Turns)
	schemata.FailOnce(trial.Failure)
	result, err := proptest.RunCase(ctx, trial.Case, trial.Seed, trial.Shrink)
	reply := schemata.Reply{
		Verdict: string(result.Verdict), Detail: result.Detail, Counterexample: result.Counterexample,
		Unreached: schemata.Pending(), Turns: schemata.Turns(), Took: time.Since(start),
	}
	after, countErr := leaktest.Count()
	switch failed := trial.Failure >= 0 && !reply.Unreached; {
	case failed && strings.Contains(result.Detail, schemata.ErrInjected.Error()):
		reply.Verdict = string(proptest.Passed)
	case failed:
		reply.Verdict = string(proptest.Failed)
		reply.Detail = strings.TrimSpace("a call failed, and its error did not reach the caller. " + result.Detail)
	case result.Verdict == proptest.Passed && (countErr != nil || after > before):
		reply.Verdict, reply.Detail = string(proptest.Failed), "a file was left open"
	}
	return reply, err
}

func tryProperty(ctx context.Context, trial schemata.Trial) (schemata.Reply, error) {
	report, err := proptest.Run(ctx, proptest.Options{Only: []string{trial.Case}, Seed: trial.Seed, Runs: trial.Runs})
	if err != nil {
		return schemata.Reply{}, err
	}
	result := report.Results[0]
	return schemata.Reply{Verdict: string(result.Verdict), Detail: result.Detail, Counterexample: result.Counterexample}, nil
}

// watch ends the process once it has waited for longer than patience without working, or has gone on
// for ten times as long. It counts its own ticks, which it misses on a machine that is too busy or asleep.
func watch(patience time.Duration) (stop func()) {
	const tick, progress = 100 * time.Millisecond, 20 * time.Millisecond
	ticker, stopped := time.NewTicker(tick), make(chan struct{})
	go func() {
		var waited, lasted time.Duration
		for last := worked(); waited < patience && lasted < 10*patience; waited, lasted = waited+tick, lasted+tick {
			select {
			case <-stopped:
				return
			case <-ticker.C:
			}
			if now := worked(); now-last > progress {
				last, waited = now, 0
			}
		}
		fmt.Fprintln(os.Stderr, "the run does not end")
		os.Exit(schemata.OutOfTime)
	}()
	return func() {
		ticker.Stop()
		close(stopped)
	}
}

func worked() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for a wrong argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
