package mcp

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
)

// maxServerLine bounds one message from the server.
const maxServerLine = 256 << 20

// server is a running MCP server, in a process group of its own.
type server struct {
	command *exec.Cmd
	in, out *os.File
	lines   *bufio.Reader
	exited  chan struct{}
}

func startServer(argv []string, stderr io.Writer) (*server, error) {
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
	s := &server{exec.Command(argv[0], argv[1:]...), in, out, bufio.NewReaderSize(out, 64<<10), make(chan struct{})}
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

func (s *server) send(line []byte, timeout time.Duration) error {
	if err := s.in.SetWriteDeadline(time.Now().Add(timeout)); err != nil {
		return err
	}
	_, err := s.in.Write(append(slices.Clip(line), '\n'))
	return err
}

// stop ends the server as the specification says: close its input, then SIGTERM, then SIGKILL. Until
// ctx ends it is patient, since a server that is slow to start may still have requests to answer.
func (s *server) stop(ctx context.Context) {
	_ = s.in.Close()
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

var errLongLine = errors.New("the line is too long")

// readLine returns a line without its line feed. It skips one that is over the limit.
func readLine(r *bufio.Reader, limit int) ([]byte, error) {
	var line []byte
	for {
		part, err := r.ReadSlice('\n')
		if err == nil {
			part = part[:len(part)-1]
		}
		if len(line) <= limit {
			line = append(line, part...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case len(line) > limit:
			return nil, errLongLine
		case errors.Is(err, io.EOF) && len(line) > 0:
			return line, nil
		default:
			return line, err
		}
	}
}
