package child

import (
	"bufio"
	"io"
	"net"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// peer is a process that the test plays, over pipes in memory and on the clock of package synctest. It ignores all signals.
type peer struct {
	t             *testing.T
	stdin, stdout net.Conn
	input         *bufio.Reader
	began         time.Time

	exit   func()
	exited chan struct{}

	mu      sync.Mutex
	signals []signalled
}

// signalled is a signal, and how long after the start it came.
type signalled struct {
	signal syscall.Signal
	after  time.Duration
}

func withPeer(t *testing.T, test func(*testing.T, *Server, *peer)) {
	synctest.Test(t, func(t *testing.T) {
		stdin, in := net.Pipe()
		stdout, out := net.Pipe()
		p := &peer{t: t, stdin: stdin, stdout: stdout, input: bufio.NewReader(stdin), began: time.Now(), exited: make(chan struct{})}
		p.exit = sync.OnceFunc(func() { close(p.exited) })
		defer p.end()
		test(t, attach(p, in, out), p)
	})
}

func (p *peer) wait() string {
	<-p.exited
	p.stdin.Close()
	return "exit status 3"
}

func (p *peer) signal(signal syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.signals = append(p.signals, signalled{signal, time.Since(p.began)})
}

func (p *peer) received() []signalled {
	synctest.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.signals
}

// end exits, and leaves no child behind that holds the output open.
func (p *peer) end() {
	p.stdout.Close()
	p.exit()
}

// next returns the next line of the input, or an error if none is waiting.
func (p *peer) next() (string, error) {
	_ = p.stdin.SetReadDeadline(time.Now().Add(time.Nanosecond)) // A closed pipe needs none.
	line, err := p.input.ReadString('\n')
	return strings.TrimSuffix(line, "\n"), err
}

func (p *peer) read() string {
	p.t.Helper()
	line, err := p.next()
	require.Truef(p.t, err == nil, "the server has got %q, and then: %v", line, err)
	return line
}

func (p *peer) requireClosedInput() {
	p.t.Helper()
	line, err := p.next()
	require.Empty(p.t, line)
	require.ErrorIs(p.t, err, io.EOF)
}

// write requires that the line is read at once.
func (p *peer) write(line string) {
	p.t.Helper()
	_ = p.stdout.SetWriteDeadline(time.Now().Add(time.Nanosecond)) // A closed pipe needs none.
	_, err := io.WriteString(p.stdout, line+"\n")
	require.Truef(p.t, err == nil, "the server cannot write %q: %v", line, err)
}

// inBackground starts work, and returns a function that reports whether it has finished.
func inBackground(work func()) (finished func() bool) {
	done := make(chan struct{}, 1)
	go func() {
		work()
		done <- struct{}{}
	}()
	return func() bool {
		synctest.Wait()
		return len(done) > 0
	}
}
