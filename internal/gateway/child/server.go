// Package child runs an MCP server as a child process, which speaks over its standard input and output.
package child

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"syscall"
	"time"

	"github.com/tac/tac/internal/gateway/rpc"
)

const (
	// maxServerLine bounds one message from the server.
	maxServerLine = 256 << 20
	// readSize is how much of the server's output is read at once.
	readSize = 64 << 10
	// patience is how long a server may go on working after it was told to end.
	patience = 15 * time.Second
	// grace is the wait before each signal, and for the output of a server that has ended.
	grace = time.Second
)

// ErrEnded is wrapped by the error for a server that ended before its client.
var ErrEnded = errors.New("the server ended")

// process is the program behind a server's pipes.
type process interface {
	// wait returns how it ended. By then its input is closed, which ends any write to it.
	wait() string
	// signal reaches its children too.
	signal(syscall.Signal)
}

// output is the end of a pipe from which a server's lines are read.
type output interface {
	io.ReadCloser
	SetReadDeadline(time.Time) error
}

// Server is a running MCP server.
type Server struct {
	process process
	in      io.WriteCloser
	input   Lane
	out     output
	lines   *bufio.Reader

	exited chan struct{}
	status string // is set before exited is closed
}

func attach(p process, in io.WriteCloser, out output) *Server {
	s := &Server{process: p, in: in, out: out, lines: bufio.NewReaderSize(out, readSize), exited: make(chan struct{})}
	go func() {
		s.status = p.wait()
		p.signal(syscall.SIGKILL) // A child that it left behind may hold the pipe open for ever.
		close(s.exited)
	}()
	return s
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

// Ended returns the error for a server that has ended too soon. It may be called once [Server.Stop] has returned.
func (s *Server) Ended() error { return fmt.Errorf("%w (%s)", ErrEnded, s.status) }

// Close gives up the rest of the server's output.
func (s *Server) Close() { _ = s.out.Close() }

// Stop ends the server as the specification says: close its input, then SIGTERM, then SIGKILL. Until
// ctx ends it is patient, since a server that is slow to start may still have requests to answer.
func (s *Server) Stop(ctx context.Context) {
	s.input.Add(0, func() { _ = s.in.Close() })
	select {
	case <-s.exited:
	case <-ctx.Done():
	case <-time.After(patience):
	}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		select {
		case <-s.exited:
		case <-time.After(grace):
			s.process.signal(signal)
		}
	}
	<-s.exited
	_ = s.out.SetReadDeadline(time.Now().Add(grace))
}
