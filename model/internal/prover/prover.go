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
	"strings"
	"syscall"
	"time"
)

// ErrNotInstalled means that tamarin-prover is not on PATH.
var ErrNotInstalled = errors.New("tamarin-prover is not on PATH")

// Versions names the programs that made a proof.
type Versions struct {
	Tamarin string `json:"tamarin"`
	Maude   string `json:"maude"`
}

// Prover is an installed Tamarin.
type Prover struct {
	Versions
	// Timeout and MemoryMB cap each run. The memory cap is on Tamarin's heap.
	Timeout  time.Duration
	MemoryMB int
	// Threads is how many cores each run may use.
	Threads int

	path string
	// build is all that --version prints, which tells development builds apart.
	build string
}

// Task is one run of Tamarin.
type Task struct {
	// Path is the theory's file.
	Path string
	// Lemmas are the ones to prove.
	Lemmas []string
	// Search is Tamarin's --stop-on-trace method, or "" for its default.
	Search string
}

var versionLines = regexp.MustCompile(`(?m)^Tamarin version (\S+)\s+Maude version (.*)$`)

// Find returns the Tamarin on PATH, and refuses one whose Maude is missing or unsupported.
func Find(ctx context.Context) (*Prover, error) {
	path, err := exec.LookPath("tamarin-prover")
	if err != nil {
		return nil, ErrNotInstalled
	}
	p := &Prover{path: path, Timeout: time.Minute}
	out, err := p.execute(ctx, "", "--version")
	if err != nil {
		return nil, fmt.Errorf("%s --version: %w", path, err)
	}
	p.build = out.stdout
	p.Versions, err = readVersions(out)
	return p, err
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

// Prove runs one task. It fails on a warning or a cap, and leaves it to the caller to judge verdicts.
func (p *Prover) Prove(ctx context.Context, task Task) (Result, error) {
	scratch, err := os.MkdirTemp("", "tac-traces-")
	if err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(scratch)
	graphs := filepath.Join(scratch, "traces.json")

	args := []string{"--quit-on-warning", "--output-json=" + graphs,
		fmt.Sprintf("--derivcheck-timeout=%d", int(p.Timeout.Seconds())+1)}
	for _, lemma := range task.Lemmas {
		args = append(args, "--prove="+lemma)
	}
	if task.Search != "" {
		args = append(args, "--stop-on-trace="+task.Search)
	}
	start := time.Now()
	out, err := p.onTheory(ctx, task.Path, args...)
	if err != nil {
		return Result{}, err
	}
	result := Result{Versions: p.Versions, Seconds: time.Since(start).Round(100 * time.Millisecond).Seconds()}
	if result.Lemmas, err = out.verdicts(); err != nil {
		return Result{}, err
	}
	data, err := os.ReadFile(graphs)
	if err != nil {
		return Result{}, fmt.Errorf("the prover wrote no traces: %w", err)
	}
	return result, result.attachTraces(data)
}

// Expand returns a theory as plain rules, with its includes, conditions and processes resolved.
func (p *Prover) Expand(ctx context.Context, path string) (string, error) {
	out, err := p.onTheory(ctx, path, "--output-module=msr", "--derivcheck-timeout=0")
	if err != nil {
		return "", err
	}
	return out.stdout, out.failure()
}

// onTheory runs Tamarin in the theory's folder, where it looks for oracles.
func (p *Prover) onTheory(ctx context.Context, path string, args ...string) (output, error) {
	threads := max(p.Threads, 1)
	// A large allocation area for each thread saves much garbage collection.
	nursery := fmt.Sprintf("-A%dm", min(max(p.MemoryMB/threads/8, 1), 64))
	args = append(args, "./"+filepath.Base(path),
		"+RTS", fmt.Sprintf("-N%d", threads), fmt.Sprintf("-M%dm", p.MemoryMB), nursery, "-RTS")
	return p.execute(ctx, filepath.Dir(path), args...)
}

func (p *Prover) execute(ctx context.Context, dir string, args ...string) (output, error) {
	capped, cancel := context.WithTimeout(ctx, p.Timeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(capped, p.path, args...)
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
		return output{}, fmt.Errorf("time-out: the prover did not finish in %s (raise --timeout)", p.Timeout)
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
