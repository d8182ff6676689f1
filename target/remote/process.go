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
	// Timeout bounds the wait for that line, and for each answer. Zero means [DefaultTimeout].
	Timeout time.Duration
}

// DefaultTimeout is how long a [Command] is waited for, unless it says otherwise.
const DefaultTimeout = 30 * time.Second

// grace is the time between SIGTERM and SIGKILL.
const grace = time.Second

// ErrNoStart is wrapped by the error of a command that does not get as far as serving an empty folder.
var ErrNoStart = errors.New("the command does not start")

// Process is a running [Command] and its client. It is a [target.Restarter] too.
type Process struct {
	Client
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
	cmd.Env, cmd.Stdout, cmd.Stderr = p.environment, writer, &p.stderr
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, grace
	err = cmd.Start()
	if writer.Close(); err != nil {
		stdout.Close()
		return err
	}
	p.cmd, p.stdout, p.silent = cmd, stdout, make(chan struct{})
	address := make(chan string, 1)
	go watch(stdout, address, p.silent)
	if err := p.await(ctx, address); err != nil {
		ended := p.stop(syscall.SIGTERM)
		return fmt.Errorf("%w (%s)%s", err, ended, p.LastWords())
	}
	return nil
}

var listening = regexp.MustCompile(`listening on (https?://\S+)`)

// watch sends the first address that the command prints, or closes the channel if there is none. It
// reads on, so that the command never waits for its output to be taken.
func watch(stdout io.Reader, address chan<- string, silent chan<- struct{}) {
	defer close(silent)
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if match := listening.FindStringSubmatch(lines.Text()); match != nil {
			address <- match[1]
			break
		}
	}
	close(address)
	_, _ = io.Copy(io.Discard, stdout)
}

func (p *Process) await(ctx context.Context, address <-chan string) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(p.command.Timeout):
		return fmt.Errorf(`within %s it has not printed and flushed a line "listening on URL" on standard output`, p.command.Timeout)
	case p.URL = <-address:
	}
	if p.URL == "" {
		return errors.New(`its standard output ends without a line "listening on URL"`)
	}
	token, err := os.ReadFile(filepath.Join(p.dir, "admin.token"))
	if p.Token = strings.TrimSpace(string(token)); p.Token == "" {
		return fmt.Errorf("it listens, and has left no admin.token in TAC_DIR: %w", cmp.Or(err, errors.New("the file is empty")))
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
