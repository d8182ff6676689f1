package remote

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// Command is a program that serves one store. It is given three environment variables:
//
//	TAC_DIR       a folder of its own: empty at first, and as it was left on a restart
//	TAC_ROOT      the file with the root's public key
//	TAC_AUDIENCE  the store's name
//
// It leaves the admin's token in TAC_DIR/admin.token, and then prints "listening on URL" on standard output.
type Command struct {
	Args []string // the program and its arguments
	// Nodes is how many such lines it prints, one for each server of the same store. Zero means one.
	// The first is of a server that keeps its files in TAC_DIR.
	Nodes int
	// Quiet discards its standard error, which costs a benchmark nothing and explains no failure.
	Quiet bool
	// Timeout bounds the wait for that line, and for each answer. Zero means [DefaultTimeout].
	Timeout time.Duration
}

// Tacctl is the command that serves a store with the given tacctl program, from that many processes.
func Tacctl(program string, nodes int, initFlags ...string) Command {
	const (
		create = `[ -e "$TAC_DIR/admin.token" ] || "$0" init --store "$TAC_DIR" --root "$TAC_ROOT" --audience "$TAC_AUDIENCE" "$@" || exit; `
		serve  = `"$0" serve --store "$TAC_DIR" --listen 127.0.0.1:0`
	)
	script := create + strings.Repeat(serve+" & ", nodes-1) + "exec " + serve
	return Command{Args: append([]string{"sh", "-c", script, program}, initFlags...), Nodes: nodes}
}

// DefaultTimeout is how long a [Command] is waited for, unless it says otherwise.
const DefaultTimeout = 30 * time.Second

// grace is the time between SIGTERM and SIGKILL.
const grace = time.Second

// ErrNoStart is wrapped by the error of a command that does not get as far as serving an empty folder.
var ErrNoStart = errors.New("the command does not start")

// Process is a running [Command] and the client of its first node. It is a [target.Restarter] too, and with
// several nodes a [target.Sharer].
type Process struct {
	Client
	others      []*Client // of the further nodes
	shared      int       // how often Share has been called
	command     Command
	dir         string
	environment []string
	transport   *http.Transport

	cmd    *exec.Cmd // nil while nothing runs
	stdout *os.File
	silent chan struct{} // closed once no process holds stdout any more
	stderr tail
}

// Start is the [target.Start] of a *[Process]. The command has a process group of its own, which Close ends.
func (c Command) Start(ctx context.Context, dir string, root *wire.PublicKey, audience string) (target.Target, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	p, rootFile := &Process{command: c, dir: filepath.Join(dir, "store")}, filepath.Join(dir, "root.pub")
	p.command.Timeout = cmp.Or(c.Timeout, DefaultTimeout)
	p.environment = append(os.Environ(), "TAC_DIR="+p.dir, "TAC_ROOT="+rootFile, "TAC_AUDIENCE="+audience)
	p.transport = &http.Transport{ExpectContinueTimeout: time.Second, MaxIdleConnsPerHost: 16}
	p.Transport = impatient{p.transport, p.command.Timeout}
	for range c.Nodes - 1 {
		p.others = append(p.others, &Client{Transport: p.Transport})
	}
	key, err := root.PEM()
	if err := errors.Join(err, os.MkdirAll(p.dir, 0o700), os.WriteFile(rootFile, key, 0o600)); err != nil {
		return nil, err
	}
	if err := p.start(ctx); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoStart, err)
	}
	return p, nil
}

func (p *Process) start(ctx context.Context) error {
	if len(p.command.Args) == 0 {
		return errors.New("it is empty")
	}
	stdout, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	cmd := exec.Command(p.command.Args[0], p.command.Args[1:]...)
	cmd.Env, cmd.Stdout = p.environment, writer
	if !p.command.Quiet {
		cmd.Stderr = &p.stderr
	}
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, grace
	err = cmd.Start()
	if writer.Close(); err != nil {
		stdout.Close()
		return err
	}
	p.cmd, p.stdout, p.silent = cmd, stdout, make(chan struct{})
	addresses := make(chan string, 1+len(p.others))
	go watch(stdout, addresses, p.silent)
	if err := p.await(ctx, addresses); err != nil {
		ended := p.stop(syscall.SIGTERM)
		return fmt.Errorf("%w (%s)%s", err, ended, p.LastWords())
	}
	return nil
}

var listening = regexp.MustCompile(`listening on (https?://\S+)`)

// watch sends the first addresses that the command prints, as many as the channel holds, and closes it. It
// reads on, so that the command never waits for its output to be taken.
func watch(stdout io.Reader, addresses chan<- string, silent chan<- struct{}) {
	defer close(silent)
	lines := bufio.NewScanner(stdout)
	for wanted := cap(addresses); wanted > 0 && lines.Scan(); {
		if match := listening.FindStringSubmatch(lines.Text()); match != nil {
			addresses <- match[1]
			wanted--
		}
	}
	close(addresses)
	_, _ = io.Copy(io.Discard, stdout)
}

func (p *Process) await(ctx context.Context, addresses <-chan string) error {
	nodes, limit := append([]*Client{&p.Client}, p.others...), time.After(p.command.Timeout)
	for i, client := range nodes {
		line := `a line "listening on URL"`
		if len(nodes) > 1 {
			line += fmt.Sprintf(" for node %d of %d", i+1, len(nodes))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-limit:
			return fmt.Errorf("within %s it has not printed and flushed %s on standard output", p.command.Timeout, line)
		case client.URL = <-addresses:
		}
		if client.URL == "" {
			return fmt.Errorf("its standard output ends without %s", line)
		}
	}
	token, err := os.ReadFile(filepath.Join(p.dir, "admin.token"))
	if p.Token = strings.TrimSpace(string(token)); p.Token == "" {
		return fmt.Errorf("it listens, and has left no admin.token in TAC_DIR: %w", cmp.Or(err, errors.New("the file is empty")))
	}
	for _, client := range p.others {
		client.Token = p.Token
	}
	return nil
}

// stop signals the whole group, kills what is left of it after the grace, and says how the command ended.
// The command is waited for only then, so that no other process can have taken the group's number.
func (p *Process) stop(first syscall.Signal) string {
	p.transport.CloseIdleConnections()
	for _, signal := range []syscall.Signal{first, syscall.SIGKILL} {
		_ = syscall.Kill(-p.cmd.Process.Pid, signal) // it may have ended by itself
		select {
		case <-p.silent:
		case <-time.After(grace):
		}
	}
	_ = p.cmd.Wait()
	p.stdout.Close()
	ended := p.cmd.ProcessState.String()
	p.cmd = nil
	return ended
}

// Dir returns the command's TAC_DIR.
func (p *Process) Dir() string { return p.dir }

// Restart kills the command, which gets no chance to save anything, and starts it again.
func (p *Process) Restart(ctx context.Context) error {
	if p.cmd != nil {
		p.stop(syscall.SIGKILL)
	}
	if err := p.start(ctx); err != nil {
		return fmt.Errorf("after a kill, the command does not start again: %w", err)
	}
	return nil
}

// Share returns each of the further nodes in turn. Restarting one restarts the whole command.
func (p *Process) Share(context.Context) (target.Target, error) {
	if len(p.others) == 0 {
		return nil, fmt.Errorf("%w: the command has only one node", target.ErrUnable)
	}
	p.shared++
	return node{p.others[(p.shared-1)%len(p.others)], p}, nil
}

type node struct {
	*Client
	target.Restarter
}

// Close ends the command with SIGTERM or, a second later, with SIGKILL.
func (p *Process) Close() error {
	if p.cmd != nil {
		p.stop(syscall.SIGTERM)
	}
	return nil
}

// LastWords gives the end of the command's standard error, as lines to append to a message.
func (p *Process) LastWords() string {
	lines := strings.Split(strings.TrimSpace(p.stderr.String()), "\n")
	if lines[0] == "" {
		return ""
	}
	return "\nits standard error ends with:\n  " + strings.Join(lines[max(len(lines)-8, 0):], "\n  ")
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(more []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, more...)
	t.text = t.text[max(len(t.text)-2000, 0):]
	return len(more), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}

// impatient gives each request a time limit that covers the body of its answer, and follows no redirect.
type impatient struct {
	transport http.RoundTripper
	limit     time.Duration
}

func (i impatient) RoundTrip(request *http.Request) (*http.Response, error) {
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return (&http.Client{Transport: i.transport, Timeout: i.limit, CheckRedirect: stay}).Do(request)
}
