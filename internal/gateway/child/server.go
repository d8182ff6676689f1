// Package child runs an MCP server as a child process, which speaks over its standard input and output.
package child

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/tac/tac/internal/gateway/rpc"
)

// maxServerLine bounds one message from the server.
const maxServerLine = 256 << 20

// ErrEnded is wrapped by the error for a server that ended before its client.
var ErrEnded = errors.New("the server ended")

// Server is a running MCP server, in a process group of its own.
type Server struct {
	command *exec.Cmd
	in, out *os.File
	lines   *bufio.Reader
	exited  chan struct{}
	input   Lane
}

// Start starts a server. The caller stops it, and then closes it.
func Start(argv []string, stderr io.Writer) (*Server, error) {
	childIn, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	out, childOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, in.Close())
	}
	defer childOut.Close()
	s := &Server{command: exec.Command(argv[0], argv[1:]...), in: in, out: out, lines: bufio.NewReaderSize(out, 64<<10), exited: make(chan struct{})}
	s.command.Stdin, s.command.Stdout, s.command.Stderr = childIn, childOut, stderr
	s.command.SysProcAttr, s.command.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
	if err := s.command.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the server: %w", err), in.Close(), out.Close())
	}
	go func() {
		_ = s.command.Wait() // ProcessState says how it ended
		// A child that it left behind may hold the pipe open for ever.
		_ = syscall.Kill(-s.command.Process.Pid, syscall.SIGKILL)
		close(s.exited)
	}()
	return s, nil
}

// Send queues a line, so that a server which is busy with one call holds up nothing else.
func (s *Server) Send(line []byte) {
	s.input.Add(len(line), func() {
		_, _ = s.in.Write(append(slices.Clip(line), '\n')) // A server that has ended is noticed by its output.
	})
}

// Behind reports whether the server has so much left to read that nothing more should be sent.
func (s *Server) Behind() bool { return s.input.Behind() }

// ReadLine returns the server's next line, as [rpc.ReadLine] does.
func (s *Server) ReadLine() ([]byte, error) { return rpc.ReadLine(s.lines, maxServerLine) }

// Ended returns the error for a server that has ended too soon.
func (s *Server) Ended() error { return fmt.Errorf("%w (%s)", ErrEnded, s.command.ProcessState) }

// Close gives up the rest of the server's output.
func (s *Server) Close() { _ = s.out.Close() }

// Stop ends the server as the specification says: close its input, then SIGTERM, then SIGKILL. Until
// ctx ends it is patient, since a server that is slow to start may still have requests to answer.
func (s *Server) Stop(ctx context.Context) {
	s.input.Add(0, func() { _ = s.in.Close() })
	defer s.in.Close() // This ends a write to a pipe that a child of the server holds open.
	select {
	case <-s.exited:
	case <-ctx.Done():
	case <-time.After(15 * time.Second):
	}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		select {
		case <-s.exited:
		case <-time.After(time.Second):
			_ = syscall.Kill(-s.command.Process.Pid, signal)
		}
	}
	<-s.exited
	_ = s.out.SetReadDeadline(time.Now().Add(time.Second))
}
