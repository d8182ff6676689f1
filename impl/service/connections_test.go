package service

import (
	"cmp"
	"crypto/tls"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/storetest"
)

const healthRequest = "GET /healthz HTTP/1.1\r\nHost: x\r\n"

// closesAfter checks that the service closes a connection just when that much time has passed.
func (c *client) closesAfter(wait time.Duration) {
	c.t.Helper()
	time.Sleep(wait - time.Millisecond)
	early := c.isClosed()
	if time.Sleep(2 * time.Millisecond); early || !c.isClosed() {
		c.t.Errorf("closed before %v: %t, and after: %t", wait, early, c.isClosed())
	}
}

func TestTheTimeLimitsOfAConnection(t *testing.T) {
	for timeout, headers := range map[time.Duration]time.Duration{0: 10 * time.Second, 3 * time.Second: 3 * time.Second} {
		serve(t, Options{Timeout: timeout}, func(t *testing.T, r *running) {
			timeout = cmp.Or(timeout, time.Minute)
			r.connect().closesAfter(headers)

			idle := r.connect().send(healthRequest + "\r\n")
			idle.status()
			idle.closesAfter(2 * timeout)

			// This client never reads its answer.
			r.connect().send(healthRequest + "\r\n").closesAfter(timeout + 10*time.Minute)

			for _, size := range []int{100, 2 * smallBody} {
				start := time.Now()
				if c, _ := r.upload(size, ""); c.status() != 408 || time.Since(start) != timeout {
					t.Errorf("a body of %d bytes that never comes is given up after %v", size, time.Since(start))
				}
			}
		})
	}
}

func TestLongHeadersAreRefused(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		for size, want := range map[int]int{16<<10 - 64: 200, 21 << 10: 431} {
			if got := r.connect().send(healthRequest+"X: %s\r\n\r\n", strings.Repeat("x", size)).status(); got != want {
				t.Errorf("headers of %d bytes: %d", size, got)
			}
		}
	})
}

func TestTheLongestSilentStrangerMakesRoom(t *testing.T) {
	const files = 64
	var limit syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: files, Max: limit.Max}))
	defer func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)) }()
	serve(t, Options{}, func(t *testing.T, r *running) {
		known := r.connect().send(healthRequest+"Authorization: Bearer %s\r\n\r\n", executorToken)
		known.status()
		busy, silent, next := r.connect(), r.connect(), r.connect()
		busy.send(healthRequest + "\r\n").status()
		r.connect().Close() // A connection that has ended takes no room.
		for range files/2 - 3 {
			r.connect()
		}
		if silent.isClosed() {
			t.Error("a connection was closed while there was room")
		}
		r.connect()
		if !silent.isClosed() || known.isClosed() || busy.isClosed() || next.isClosed() {
			t.Error("the silent connection alone should be closed")
		}
		for range files / 2 {
			r.connect()
		}
		if known.isClosed() || !busy.isClosed() {
			t.Error("only a token should keep a connection open")
		}
	})
}

// heldOpen is a connection that cannot be closed yet, as when TLS waits for its peer.
type heldOpen struct {
	net.Conn
	release chan struct{}
}

func (c heldOpen) Close() error {
	<-c.release
	return nil
}

func TestTheStrangersAreLeftUnlocked(t *testing.T) {
	s, conn := newStrangers(), new(net.TCPConn)
	requireUnlocked := func() {
		t.Helper()
		require.True(t, s.mu.TryLock())
		s.mu.Unlock()
	}
	ctx := s.arrive(t.Context(), conn)
	requireUnlocked()
	s.follow(conn, http.StateActive)
	requireUnlocked()
	s.vouch(new(http.Request).WithContext(ctx))
	requireUnlocked()
}

func TestAConnectionThatIsSlowToCloseTakesNoRoomAndLeavesNothingBehind(t *testing.T) {
	s := newStrangers()
	s.limit = 1
	var conns []net.Conn
	for range 3 {
		conn := heldOpen{release: make(chan struct{})}
		defer close(conn.release)
		s.arrive(t.Context(), conn)
		conns = append(conns, conn)
	}
	if s.order.Len() != 1 {
		t.Errorf("%d strangers have room", s.order.Len())
	}
	for _, conn := range conns {
		s.follow(conn, http.StateClosed)
	}
	if len(s.places) != 0 {
		t.Errorf("%d connections are remembered", len(s.places))
	}
}

func TestATrickleDoesNotExtendTheTimeLimit(t *testing.T) {
	serve(t, Options{Timeout: 90 * time.Second}, func(t *testing.T, r *running) {
		for _, request := range []string{"POST /v1/plans", claim} {
			start := time.Now()
			c := r.connect().send("%s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Length: 9\r\n\r\n", request, adminToken)
			for range 4 {
				time.Sleep(20 * time.Second)
				c.send("{")
			}
			require.Equal(t, 408, c.status())
			require.Equal(t, 90*time.Second, time.Since(start))
			r.expectQueued(0)
		}
		r.connect().closesAfter(10 * time.Second)
	})
}

// limitFiles sets how many files the process may open, until the test ends.
func limitFiles(t *testing.T, files uint64) {
	var limit syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	if files > limit.Max {
		t.Skipf("not run: the process may not open %d files", files)
	}
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: files, Max: limit.Max}))
	t.Cleanup(func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)) })
}

func TestAtMost4096StrangersStayOpen(t *testing.T) {
	limitFiles(t, 10000)
	require.Equal(t, 4096, newStrangers().limit)
}

func TestEitherTokenKeepsAConnectionOpenAndAWrongOneDoesNot(t *testing.T) {
	limitFiles(t, 64)
	serve(t, Options{}, func(t *testing.T, r *running) {
		clients := map[string]*client{}
		for _, token := range []string{adminToken, executorToken, "wrong"} {
			clients[token] = r.connect()
			for _, shown := range []string{"", token, ""} {
				clients[token].send(healthRequest+"Authorization: Bearer %s\r\n\r\n", shown).status()
			}
		}
		for range 32 {
			r.connect()
		}
		for token, c := range clients {
			require.Equal(t, token == "wrong", c.isClosed(), token)
		}
	})
}

func TestBeginningOrEndingARequestKeepsAStrangerLongerAndATokenCountsFromItsHeaders(t *testing.T) {
	limitFiles(t, 64)
	serve(t, Options{}, func(t *testing.T, r *running) {
		known, ending, beginning, silent := r.stall(2, executorToken), r.stall(2, ""), r.connect(), r.connect()
		beginning.send("POST /v1/plans HTTP/1.1\r\nHost: x\r\nContent-Length: 2\r\n\r\n")
		ending.send("}").status()
		for range 32 - 3 {
			r.connect()
		}
		order := []*client{silent, beginning, ending}
		for closed := range len(order) + 1 {
			for i, c := range order {
				require.Equal(t, i < closed, c.isClosed(), "connection %d, after %d too many", i, closed)
			}
			r.connect()
		}
		require.False(t, known.isClosed())
	})
}

func TestEachChangeToTheStrangersWaitsForTheirLock(t *testing.T) {
	s, conn := newStrangers(), new(net.TCPConn)
	request := new(http.Request).WithContext(s.arrive(t.Context(), conn))
	for _, change := range []func(){
		func() { s.vouch(request) }, func() { s.arrive(t.Context(), conn) }, func() { s.follow(conn, http.StateClosed) },
	} {
		s.mu.Lock()
		before := s.order.Len()
		result := storetest.Meanwhile(func() error { change(); return nil })
		during := s.order.Len()
		s.mu.Unlock()
		require.NoError(t, result())
		require.Equal(t, before, during)
		require.NotEqual(t, before, s.order.Len())
	}
}

func TestAConnectionOverTLSIsFollowedLikeAnyOther(t *testing.T) {
	s, first, second := newStrangers(), tls.Server(new(net.TCPConn), nil), tls.Server(new(net.TCPConn), nil)
	request := new(http.Request).WithContext(s.arrive(t.Context(), first))
	s.arrive(t.Context(), second)
	s.follow(first, http.StateActive)
	require.Same(t, second, s.order.Front().Value)
	s.follow(second, http.StateClosed)
	s.vouch(request)
	require.Zero(t, s.order.Len())
}
