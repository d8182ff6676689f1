package mcp

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/relay"
)

var (
	errFault = errors.New("the test's own fault")
	errEnded = errors.New("the test's server has ended")
)

// record holds what a part of the rig has seen since the test last asked.
type record[T any] struct {
	mu   sync.Mutex
	seen []T
}

func (r *record[T]) add(value T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seen = append(r.seen, value)
}

func (r *record[T]) take() []T {
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	seen := r.seen
	r.seen = nil
	return seen
}

// hold keeps those who pass it waiting while it is shut.
type hold struct {
	mu   sync.Mutex
	gate chan struct{}
}

func (h *hold) shut() (open func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	gate := make(chan struct{})
	h.gate = gate
	return sync.OnceFunc(func() { close(gate) })
}

func (h *hold) pass() {
	h.mu.Lock()
	gate := h.gate
	h.mu.Unlock()
	if gate != nil {
		<-gate
	}
}

// fakeGuard permits every call, at level 3.
type fakeGuard struct {
	hold
	policy      *policy.Policy
	judged      record[time.Time]
	settled     record[relay.Settle]
	warnings    record[string]
	maintenance record[string]
	contexts    record[context.Context] // of the calls that were judged
}

func (g *fakeGuard) Do(ctx context.Context, now time.Time, task relay.Task) relay.Ruling {
	g.pass()
	ruling := relay.Ruling{Policy: g.policy}
	switch task := task.(type) {
	case relay.Judge:
		g.judged.add(now)
		g.contexts.add(ctx)
		ruling.Permit = &relay.Permit{Level: 3, Line: task.Line}
	case relay.Settle:
		g.settled.add(task)
	}
	return ruling
}

func (g *fakeGuard) Tell(text string) { g.warnings.add(text) }

func (g *fakeGuard) Maintain(ctx context.Context) {
	g.maintenance.add("began")
	<-ctx.Done()
	g.maintenance.add("ended")
}

// reading is what one call of ReadLine returns.
type reading struct {
	line []byte
	err  error
}

// fakeServer ends when the test says so, or when it is stopped without patience.
type fakeServer struct {
	t        *testing.T
	output   chan reading
	end      func()
	ended    chan struct{}
	drained  bool
	behind   atomic.Bool
	received record[string]
	fate     record[string]
}

func (s *fakeServer) Send(line []byte) { s.received.add(string(line)) }

func (s *fakeServer) Behind() bool { return s.behind.Load() }

func (s *fakeServer) ReadLine() ([]byte, error) {
	if s.drained {
		s.t.Error("the server is read after its end")
		runtime.Goexit()
	}
	select {
	case r := <-s.output:
		return r.line, r.err
	case <-s.ended:
		s.drained = true
		return nil, io.EOF
	}
}

func (s *fakeServer) Stop(ctx context.Context) {
	s.fate.add("stopped")
	select {
	case <-s.ended:
	case <-ctx.Done():
		s.end()
	}
}

func (s *fakeServer) Ended() error { return errEnded }

func (s *fakeServer) Close() { s.fate.add("closed") }

// offer reports whether the gateway reads from the server now.
func (s *fakeServer) offer(r reading) bool {
	synctest.Wait()
	defer synctest.Wait()
	select {
	case s.output <- r:
		return true
	default:
		return false
	}
}

func (s *fakeServer) say(line string) {
	s.t.Helper()
	require.True(s.t, s.offer(reading{line: []byte(line)}), "The gateway reads the server.")
}

// fakeClient is the gateway's input and output.
type fakeClient struct {
	hold
	input    *io.PipeWriter
	failures chan error // for the next write
	received record[string]
}

func (c *fakeClient) Write(text []byte) (int, error) {
	c.pass()
	select {
	case err := <-c.failures:
		return 0, err
	default:
		c.received.add(string(text))
		return len(text), nil
	}
}

// offer reports whether the gateway reads the whole text now.
func (c *fakeClient) offer(text []byte) bool {
	written := make(chan struct{})
	go func() {
		if _, err := c.input.Write(text); err == nil {
			close(written)
		}
	}()
	synctest.Wait()
	return isClosed(written)
}

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// rig is a driver and a real session between a fake client, guard and server, on the clock of package synctest.
type rig struct {
	t      *testing.T
	client *fakeClient
	guard  *fakeGuard
	server *fakeServer
	cancel func()

	done chan struct{}
	err  error // what the driver has returned, once done is closed
}

func withRig(t *testing.T, timeout time.Duration, test func(*testing.T, *rig)) {
	withLimits(t, timeout, 1<<20, test)
}

func withLimits(t *testing.T, timeout time.Duration, maxLine int, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		in, input := io.Pipe()
		r := &rig{
			t: t, cancel: cancel, done: make(chan struct{}),
			client: &fakeClient{input: input, failures: make(chan error, 1)},
			guard:  &fakeGuard{policy: new(policy.Policy)},
			server: &fakeServer{t: t, output: make(chan reading), ended: make(chan struct{})},
		}
		r.server.end = sync.OnceFunc(func() { close(r.server.ended) })
		session := relay.New(relay.Config{Policy: r.guard.policy, Timeout: timeout})
		go func() {
			defer close(r.done)
			r.err = drive(ctx, r.guard, session, r.server, client{in, r.client, maxLine})
		}()
		defer func() {
			cancel()
			input.Close()
			if r.ended() && t.Failed() {
				t.Log("the driver's error:", r.err)
			}
		}()
		synctest.Wait()
		test(t, r)
	})
}

func (r *rig) ended() bool {
	synctest.Wait()
	return isClosed(r.done)
}

// result requires that the driver has returned.
func (r *rig) result() error {
	r.t.Helper()
	require.True(r.t, r.ended(), "The gateway has ended.")
	return r.err
}

func (r *rig) send(line string) {
	r.t.Helper()
	require.True(r.t, r.client.offer([]byte(line+"\n")), "The gateway reads the client.")
}

// only requires that a record has one new line, and returns it.
func (r *rig) only(lines *record[string]) string {
	r.t.Helper()
	seen := lines.take()
	require.Len(r.t, seen, 1)
	return seen[0]
}
