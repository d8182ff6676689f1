package mutants

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tac/tac/internal/schemata"
	"github.com/tac/tac/internal/scratch"
	"github.com/tac/tac/proptest"
)

// probe is the path of the probe program. Each use is a new process, so that no mutant leaves
// anything behind for the next.
type probe string

// ending is how a process ended: with the first trial that did not pass, or else with the last.
type ending struct {
	schemata.Reply
	at      int // the index of that trial
	verdict Verdict
	// changed says of each switch whether it would have changed a value, if the process took notes.
	changed switchSet
}

type switchSet []uint64

func (s switchSet) has(id int) bool { return id/64 < len(s) && s[id/64]>>(id%64)&1 == 1 }

func newSwitchSet(notes []byte) switchSet {
	set := make(switchSet, len(notes)/64)
	for id, noted := range notes {
		set[id/64] |= uint64(noted) << (id % 64)
	}
	return set
}

// run makes the trials with the given switches on. With none on, it takes notes instead.
func (p probe) run(ctx context.Context, switches string, trials ...schemata.Trial) (end ending, err error) {
	input, err := json.Marshal(trials)
	if err != nil {
		return ending{}, err
	}
	dir, err := scratch.Dir()
	if err != nil {
		return ending{}, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	command := grouped(ctx, string(p), "trials")
	// One thread makes a run repeatable. Without a collector, no finalizer closes a file that was left open.
	command.Env = append(os.Environ(), "GOMAXPROCS=1", "GOGC=off", "GOMEMLIMIT=256MiB",
		"TMPDIR="+dir, scratch.Variable+"="+dir, schemata.OnVariable+"="+switches)
	notes := filepath.Join(dir, "notes")
	if switches == "" {
		command.Env = append(command.Env, schemata.NotesVariable+"="+notes)
		if err := os.WriteFile(notes, make([]byte, schemata.Switches), 0o600); err != nil {
			return ending{}, err
		}
	}
	var stdout, stderr bytes.Buffer
	command.Stdin, command.Stdout, command.Stderr, command.Dir = bytes.NewReader(input), &stdout, &stderr, dir
	exit := command.Run()
	if ctx.Err() != nil {
		return ending{}, ctx.Err()
	}
	if end, err = readEnding(stdout.Bytes(), stderr.String(), exit); err != nil || switches != "" {
		return end, err
	}
	noted, err := os.ReadFile(notes)
	end.changed = newSwitchSet(noted)
	return end, err
}

// verdicts says what it means for a mutant that a case ended so.
var verdicts = map[proptest.Verdict]Verdict{
	proptest.Passed: Survived, proptest.Failed: Caught, proptest.Broken: Crashed, proptest.NotRun: NotRun,
}

func readEnding(stdout []byte, stderr string, exit error) (ending, error) {
	end := ending{at: -1}
	for line := range bytes.Lines(stdout) {
		end = ending{at: end.at + 1}
		if err := json.Unmarshal(line, &end.Reply); err != nil {
			return ending{}, fmt.Errorf("the probe's answer is unreadable: %w", err)
		}
		end.verdict = verdicts[proptest.Verdict(end.Verdict)]
	}
	exited, ok := errors.AsType[*exec.ExitError](exit)
	switch {
	case exit == nil && end.verdict != "":
		return end, nil
	case !ok || exited.ExitCode() == schemata.Misused || !exited.Exited():
		// A signal comes from outside, since Go turns a fault of its own into an exit status.
		return ending{}, fmt.Errorf("the probe could not run (%v): %.500s", exit, stderr) //nolint:errorlint // exit may be nil
	}
	first, _, _ := strings.Cut(strings.TrimSpace(stderr), "\n")
	end = ending{Reply: schemata.Reply{Detail: first}, at: end.at + 1, verdict: Crashed}
	if exited.ExitCode() == schemata.OutOfTime {
		end.verdict = TimedOut
	}
	return end, nil
}
