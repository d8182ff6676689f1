// Package prover runs Tamarin under time and memory caps, and reads its verdicts and traces.
package prover

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tac/tac/model/internal/spthy"
)

// The ways in which a run gives no verdict, though nothing is wrong with the theory.
var (
	ErrNotInstalled = errors.New("tamarin-prover is not on PATH")
	ErrTimeout      = errors.New("time-out")
	ErrMemory       = errors.New("memory cap")
)

// The flags of Tamarin that add a lemma to the theory.
const (
	Diff        = "--diff"
	AutoSources = "--auto-sources"
)

// Versions names the programs that made a proof.
type Versions struct {
	Tamarin string `json:"tamarin"`
	Maude   string `json:"maude"`
	// Second is the version of the second prover, if that was installed.
	Second string `json:"tamarin_rs,omitempty"`
}

// Prover is an installed Tamarin.
type Prover struct {
	Versions
	// Timeout and MemoryMB cap each run. The memory cap is on Tamarin's heap.
	Timeout  time.Duration
	MemoryMB int
	// Threads is how many cores each run may use.
	Threads int

	// path is that of Tamarin, and second that of the second prover, or "".
	path, second string
	// build is all that --version prints, which tells development builds apart.
	build string
}

// Input is a theory, and how Tamarin is to read it.
type Input struct {
	Source *spthy.Source
	// Own marks a user's theory. Tamarin finds the files that lie beside it, such as oracles, and a failed
	// well-formedness check is part of the result and not an error.
	Own bool
	// Flags are Tamarin's own, such as --diff.
	Flags []string
}

// Task is one run of Tamarin.
type Task struct {
	Input
	// Lemmas are the ones to prove.
	Lemmas []string
	// Search is Tamarin's --stop-on-trace method, or "" for its default.
	Search string
	// Checked says that the theory is known to pass the derivation check, which is slow.
	Checked bool
	// Shows reports whether the trace checker accepts the trace of a finding.
	Shows func(Finding) bool
	// Leads holds what the second prover has already said of some of the lemmas.
	Leads map[string]Lead
}

var versionLines = regexp.MustCompile(`(?m)^Tamarin version (\S+)\s+Maude version (.*)$`)

// Find returns the Tamarin on PATH, and refuses one whose Maude is missing or unsupported.
func Find(ctx context.Context) (*Prover, error) {
	path, err := exec.LookPath("tamarin-prover")
	if err != nil {
		return nil, ErrNotInstalled
	}
	p := &Prover{path: path, Timeout: time.Minute}
	out, err := execute(ctx, p.Timeout, "", path, "--version")
	if err != nil {
		return nil, fmt.Errorf("%s --version: %w", path, err)
	}
	p.build = out.stdout
	if p.Versions, err = readVersions(out); err != nil {
		return nil, err
	}
	return p, p.findSecond(ctx)
}

func readVersions(out output) (Versions, error) {
	if err := out.failure(); err != nil {
		return Versions{}, err
	}
	match := versionLines.FindStringSubmatch(out.stdout)
	if match == nil {
		return Versions{}, fmt.Errorf("tamarin-prover --version names no Tamarin and Maude versions: %s", excerpt(out.stdout))
	}
	return Versions{Tamarin: match[1], Maude: strings.TrimSpace(match[2])}, nil
}

// Prove runs one task. It fails on a cap, and leaves it to the caller to judge verdicts.
func (p *Prover) Prove(ctx context.Context, task Task) (result Result, err error) {
	start := time.Now()
	if p.HasSecond(task.Input) {
		result, err = p.proveAfterSecond(ctx, task)
	} else {
		result, _, err = p.run(ctx, task, p.tamarinCommand)
	}
	result.Seconds = time.Since(start).Round(100 * time.Millisecond).Seconds()
	return result, err
}

// command turns a prover's arguments into its whole command line, and gives its time cap.
type command func(args []string) (time.Duration, []string)

func (p *Prover) tamarinCommand(args []string) (time.Duration, []string) {
	threads := max(p.Threads, 1)
	// A large allocation area for each thread saves much garbage collection.
	nursery := fmt.Sprintf("-A%dm", min(max(p.MemoryMB/threads/8, 1), 64))
	return p.Timeout, slices.Concat([]string{p.path}, args,
		[]string{"+RTS", fmt.Sprintf("-N%d", threads), fmt.Sprintf("-M%dm", p.MemoryMB), nursery, "-RTS"})
}

// run has one of the provers work on a task, and returns the theory as it prints it too.
func (p *Prover) run(ctx context.Context, task Task, program command) (Result, string, error) {
	scratch, err := os.MkdirTemp("", "tac-traces-")
	if err != nil {
		return Result{}, "", err
	}
	defer os.RemoveAll(scratch)
	graphs := filepath.Join(scratch, "traces.json")

	args := []string{"--output-json=" + graphs, p.derivationCheck(!task.Checked)}
	if !task.Own {
		args = append(args, "--quit-on-warning")
	}
	for _, lemma := range task.Lemmas {
		args = append(args, "--prove="+lemma)
	}
	if task.Search != "" {
		args = append(args, "--stop-on-trace="+task.Search)
	}
	if task.Source, err = task.Source.Marked(); err != nil {
		return Result{}, "", err
	}
	out, err := onTheory(ctx, program, task.Input, args...)
	if err != nil {
		return Result{}, "", err
	}
	result := Result{Versions: p.Versions, Warnings: out.warnings()}
	if len(result.Warnings) > 0 && !task.Own {
		return Result{}, "", result.Warnings[0]
	}
	if result.Lemmas, err = out.verdicts(); err != nil || slices.Contains(task.Flags, Diff) {
		return result, out.stdout, err // Tamarin writes no traces of a diff theory.
	}
	data, err := os.ReadFile(graphs)
	if err != nil {
		return Result{}, "", fmt.Errorf("the prover wrote no traces: %w", err)
	}
	return result, out.stdout, result.attachTraces(data)
}

// Check runs the well-formedness checks, with or without the slow one of derivations, and proves nothing.
func (p *Prover) Check(ctx context.Context, input Input, derivations bool) ([]Warning, error) {
	out, err := onTheory(ctx, p.tamarinCommand, input, "--output-module=msr", p.derivationCheck(derivations))
	if err != nil {
		return nil, err
	}
	return out.warnings(), out.failure()
}

// List returns the lemmas that Tamarin would prove, and proves none.
func (p *Prover) List(ctx context.Context, input Input) ([]Finding, error) {
	out, err := onTheory(ctx, p.tamarinCommand, input, p.derivationCheck(false))
	if err != nil {
		return nil, err
	}
	return out.verdicts()
}

// Expand returns a theory as plain rules, with its includes, conditions and processes resolved.
func (p *Prover) Expand(ctx context.Context, input Input) (string, error) {
	out, err := onTheory(ctx, p.tamarinCommand, input, "--output-module=msr", p.derivationCheck(false))
	if err != nil {
		return "", err
	}
	return out.stdout, out.failure()
}

// derivationCheck turns that check off, or gives it all the time that the run has.
func (p *Prover) derivationCheck(on bool) string {
	seconds := 0
	if on {
		seconds = int(p.Timeout.Seconds()) + 1
	}
	return fmt.Sprintf("--derivcheck-timeout=%d", seconds)
}

// onTheory runs a prover on a copy of the theory, in that copy's folder.
func onTheory(ctx context.Context, program command, input Input, args ...string) (output, error) {
	scratch, err := os.MkdirTemp("", "tac-theory-")
	if err != nil {
		return output{}, err
	}
	defer os.RemoveAll(scratch)
	file, err := stage(scratch, input)
	if err != nil {
		return output{}, err
	}
	// Tamarin finds the oracle THEORY.oracle only if the theory's path has no dot before its extension.
	name := filepath.Base(file)
	if strings.HasPrefix(name, "-") {
		name = "./" + name
	}
	timeout, line := program(slices.Concat(input.Flags, args, []string{name}))
	return execute(ctx, timeout, filepath.Dir(file), line...)
}

func execute(ctx context.Context, timeout time.Duration, dir string, line ...string) (output, error) {
	capped, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(capped, line[0], line[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	cmd.Env = append(cmd.Environ(), "LC_ALL="+utf8Locale())
	// Tamarin starts Maude, so the whole process group has to end.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 5 * time.Second
	err := cmd.Run()
	switch {
	case ctx.Err() != nil:
		return output{}, ctx.Err()
	case capped.Err() != nil:
		return output{}, fmt.Errorf("%w: the prover did not finish in %s (raise --timeout)", ErrTimeout, timeout)
	}
	return output{stdout: stdout.String(), stderr: stderr.String(), exit: err}, nil
}

// utf8Locale is a locale in which Tamarin can print its logical signs.
func utf8Locale() string {
	if runtime.GOOS == "darwin" {
		return "en_US.UTF-8"
	}
	return "C.UTF-8"
}
