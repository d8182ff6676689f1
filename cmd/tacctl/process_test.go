package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/target"
)

// The tests in this file are about what only a process of its own shows: exit statuses, standard streams and signals.

func TestProcessEndsWithTheCommandsStatus(t *testing.T) {
	command := exec.Command("tacctl", "policy")
	var stdout, stderr strings.Builder
	command.Stdout, command.Stderr = &stdout, &stderr
	require.Error(t, command.Run())
	require.Equal(t, outcome{status: 2, stderr: "tacctl: say what to do: check, test, apply or show\n"},
		outcome{command.ProcessState.ExitCode(), stdout.String(), stderr.String()})
}

func TestProcessThatIsStuckEndsAtASecondSignal(t *testing.T) {
	key := filepath.Join(t.TempDir(), "key")
	require.NoError(t, syscall.Mkfifo(key, 0o600))
	command := exec.CommandContext(t.Context(), "tacctl", "sign", "plan", "--key", key, "plan")
	require.NoError(t, command.Start())
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	var writer *os.File
	eventually(t, "the command reads its key", func() bool {
		require.Empty(t, ended)
		writer, _ = os.OpenFile(key, os.O_WRONLY|syscall.O_NONBLOCK, 0) // This fails until there is a reader.
		return writer != nil
	})
	defer writer.Close()
	for {
		_ = command.Process.Signal(syscall.SIGTERM) // It may have ended.
		select {
		case err := <-ended:
			require.EqualError(t, err, "signal: terminated")
			return
		case <-time.After(time.Millisecond):
		}
	}
}

func TestTheServiceEndsWithStatus0AtEitherSignal(t *testing.T) {
	d := deploy(t)
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		s := listen(t, "serve", "--store", d.dir)
		_, err := s.post(d.episode("e", 1)[0])
		require.NoError(t, err)
		require.NoError(t, s.Process.Signal(signal))
		require.NoError(t, s.Wait(), signal)
	}
}

// stops requires that a gateway ends with status 0 after the event, and that its server, which runs afterwards when its input ends, is gone.
func (s site) stops(afterwards string, event func(*session)) {
	c := s.attach(s.command("--", "sh", "-c", `echo $$ > "$0"; mockserver; `+afterwards, s.path("pid")))
	c.ask(call(1, "read", "{}"), ran)
	var pid int
	_, err := fmt.Sscan(s.read("pid"), &pid)
	require.NoError(s.t, err)
	server, err := os.FindProcess(pid)
	require.NoError(s.t, err)
	defer func() { _, _ = server.Kill(), server.Release() }() // A gateway that fails the test leaves it running.
	event(c)
	require.NoError(s.t, c.Wait(), &c.stderr)
	require.ErrorIs(s.t, syscall.Kill(pid, 0), syscall.ESRCH, "the server lives on")
}

func TestTheGatewayStopsItsServerAtEachSignal(t *testing.T) {
	s := newSite(t, mockPolicy)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGABRT} {
		s.stops("true", func(c *session) { require.NoError(t, c.Process.Signal(signal)) })
	}
}

// The server repeats every signal while the gateway waits for it.
func TestTheGatewayStopsAServerThatOutlivesItsInput(t *testing.T) {
	newSite(t, mockPolicy).stops(`for s in HUP QUIT ABRT INT TERM; do kill -$s $PPID; done; exec sleep 600`, func(c *session) { require.NoError(t, c.Process.Signal(syscall.SIGHUP)) })
}

func TestTheGatewayOutlivesAClientThatHasGone(t *testing.T) {
	newSite(t, mockPolicy).stops("true", func(c *session) {
		require.NoError(t, c.stdout.Close())
		c.send(call(2, "read", "{}"))
		require.NoError(t, c.in.Close())
	})
}

func TestProcessPublishesAndEndsWithStatus2IfItsReaderHasGone(t *testing.T) {
	enterForServers(t)
	s := createStore(t, "a")
	write(t, "plan", target.Sign(s.Root, s.Plan(s.Compliant("e", 1, 0))))
	r, w, err := os.Pipe()
	require.NoError(t, errors.Join(err, r.Close()))
	defer w.Close()
	command := exec.Command("tacctl", "submit", "--store", "store", "plan")
	command.Stdout = w
	require.EqualError(t, command.Run(), "exit status 2")
	require.Contains(t, read(t, "store/archive.jsonl"), `{"plan":`)
}

func TestTheGatewayGoesOnAfterABrokenPipe(t *testing.T) {
	newSite(t, mockPolicy).stops("true", func(c *session) {
		for id := range 3 {
			require.NoError(t, c.Process.Signal(syscall.SIGPIPE))
			c.ask(call(2+id, "read", "{}"), ran)
		}
		require.NoError(t, c.in.Close())
	})
}
