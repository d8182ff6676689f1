package service

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
)

// The tests run the service on a store and a network in memory, and on the clock of package synctest. Nothing in
// them depends on timing. The tests of cmd/tacctl and `tacverify conform` run it on real ones.

// pipes is a listener whose connections are in memory.
type pipes struct {
	arriving chan net.Conn
	closed   chan struct{}
	closing  sync.Once
}

func (p *pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.arriving:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *pipes) Close() error {
	p.closing.Do(func() { close(p.closed) })
	return nil
}

func (p *pipes) Addr() net.Addr { return &net.UnixAddr{Name: "pipes"} }

func (p *pipes) isClosed() bool {
	select {
	case <-p.closed:
		return true
	default:
		return false
	}
}

// fault is an error that a test turns on and off.
type fault struct{ cause atomic.Pointer[func() error] }

func (f *fault) set(err error) { f.call(func() error { return err }) }

func (f *fault) call(cause func() error) { f.cause.Store(&cause) }

func (f *fault) get() error {
	if cause := f.cause.Load(); cause != nil {
		return (*cause)()
	}
	return nil
}

type faultyLog struct {
	storage.Log
	fault
	listed int // the most episodes that were asked for at once
}

func (l *faultyLog) View(work func(storage.Snapshot) error) error {
	if err := l.get(); err != nil {
		return err
	}
	return l.Log.View(work)
}

func (l *faultyLog) Update(work func(storage.Tx) error) error {
	if err := l.get(); err != nil {
		return err
	}
	return l.Log.Update(work)
}

func (l *faultyLog) Episodes(ctx context.Context, after string, limit int) ([]storage.Tally, error) {
	l.listed = max(l.listed, limit)
	tallies, err := l.Log.Episodes(ctx, after, limit)
	return tallies, errors.Join(err, l.get())
}

type faultyArchive struct {
	storage.Archive
	writing, reading, sealing fault
}

func (a *faultyArchive) Lock() (storage.File, error) {
	if err := a.writing.get(); err != nil {
		return nil, err
	}
	return a.Archive.Lock()
}

func (a *faultyArchive) Open() (storage.FileReader, error) {
	if err := a.reading.get(); err != nil {
		return nil, err
	}
	return a.Archive.Open()
}

func (a *faultyArchive) AddSegment(name string, fill func(io.Writer) error) error {
	if err := a.sealing.get(); err != nil {
		return err
	}
	return a.Archive.AddSegment(name, fill)
}

// logbook keeps the lines of the service's log.
type logbook struct {
	mu   sync.Mutex
	text []byte
}

func (l *logbook) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, line...)
	return len(line), nil
}

func (l *logbook) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.text)
}

type logLine struct {
	Level, Msg, Route, Outcome, Reason, Peer, Error string
	Status, Us                                      int
}

const (
	adminToken    = "the-admin-token"
	executorToken = "the-executor-token"
)

// running is a store, and the service on it once start has been called.
type running struct {
	*target.World
	t        *testing.T
	dir      string
	key      *wire.PrivateKey
	store    *consumer.Store
	database *faultyLog
	archive  *faultyArchive
	listener *pipes
	log      logbook
	cancel   func()       // begins the shutdown
	stop     func() error // returns what Serve does
	header   http.Header  // of the last answer
}

// prepare gives a test a store that has no grants yet. The store seals from segmentBytes on. The test fails if
// the service logs a token or a payload.
func prepare(t *testing.T, segmentBytes int64, test func(*testing.T, *running)) {
	synctest.Test(t, func(t *testing.T) {
		r := &running{World: target.NewWorld(wire.Ed25519, "a"), t: t, dir: t.TempDir(), key: target.NewKey(wire.Ed25519)}
		r.Audience = "a <b> & c"
		r.database = &faultyLog{Log: storage.NewMemoryLog(storage.Identity{Audience: r.Audience, Root: r.Root.Public()})}
		r.archive = &faultyArchive{Archive: new(storage.MemoryArchive)}
		r.listener = &pipes{arriving: make(chan net.Conn), closed: make(chan struct{})}
		r.write("admin.token", adminToken+"\n")
		r.write("executor.token", executorToken+"\r\n")
		var err error
		r.store, err = consumer.OpenWith(r.dir, consumer.Options{Log: r.database, Archive: r.archive, Key: r.key, SegmentBytes: segmentBytes})
		require.NoError(t, err)
		t.Cleanup(func() {
			if require.NoError(t, r.store.Close()); t.Failed() {
				t.Logf("the service's log:\n%s", &r.log)
			}
			storetest.RequireNoSecret(t, r.log.String(), adminToken, executorToken)
		})
		test(t, r)
	})
}

// serve gives a test a running service, with version 1 of the grants installed.
func serve(t *testing.T, options Options, test func(*testing.T, *running)) {
	prepare(t, 0, func(t *testing.T, r *running) {
		r.grant()
		r.start(options)
		test(t, r)
		require.NoError(t, r.stop())
	})
}

func (r *running) write(name, text string) {
	require.NoError(r.t, os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o600))
}

func (r *running) grant() {
	require.NoError(r.t, target.Submit(r.t.Context(), r.store, target.Sign(r.Root, r.Grants(1)), nil))
}

// start returns once the service waits for connections, or has ended.
func (r *running) start(options Options) {
	options.Logger = slog.New(slog.NewJSONHandler(&r.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	ctx, cancel := context.WithCancel(context.Background())
	r.cancel = cancel
	ended := make(chan error, 1)
	go func() { ended <- Serve(ctx, r.store, r.listener, options) }()
	r.stop = sync.OnceValue(func() error {
		cancel()
		select {
		case err := <-ended:
			return err
		case <-time.After(time.Minute):
			panic("Serve does not end")
		}
	})
	r.t.Cleanup(func() {
		if err := r.stop(); r.t.Failed() {
			r.t.Log("Serve returned", err)
		}
	})
	synctest.Wait()
}

// logged returns the log's lines of one level.
func (r *running) logged(level string) (lines []logLine) {
	synctest.Wait()
	for text := range strings.Lines(r.log.String()) {
		var line logLine
		if require.NoError(r.t, json.Unmarshal([]byte(text), &line)); line.Level == level {
			lines = append(lines, line)
		}
	}
	return lines
}

// client is one connection to the service.
type client struct {
	net.Conn
	t       *testing.T
	answers *bufio.Reader
}

func (r *running) connect() *client {
	r.t.Helper()
	own, theirs := net.Pipe()
	select {
	case r.listener.arriving <- theirs:
	case <-r.listener.closed:
		r.t.Fatal("the service does not listen")
	}
	r.t.Cleanup(func() { own.Close() })
	require.NoError(r.t, own.SetDeadline(time.Now().Add(30*time.Minute)))
	synctest.Wait()
	return &client{own, r.t, bufio.NewReader(own)}
}

// send returns once the service has read all of the text that it is going to.
func (c *client) send(format string, args ...any) *client {
	go fmt.Fprintf(c, format, args...) // The service may answer without reading to the end.
	synctest.Wait()
	return c
}

func (c *client) answer(request *http.Request) (*http.Response, string) {
	c.t.Helper()
	response, err := http.ReadResponse(c.answers, request)
	require.NoError(c.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	synctest.Wait()
	return response, string(text)
}

func (c *client) status() int {
	c.t.Helper()
	response, _ := c.answer(nil)
	return response.StatusCode
}

// isClosed reports whether the service has closed the connection.
func (c *client) isClosed() bool {
	synctest.Wait()
	return c.SetWriteDeadline(time.Time{}) != nil
}

// do makes a request, such as "GET /healthz", on a connection of its own. A body of unknown length is sent in chunks.
func (r *running) do(request, token string, body io.Reader) (int, string) {
	r.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	q, err := http.NewRequest(method, "http://service"+path, body)
	require.NoError(r.t, err)
	q.Header.Set("Authorization", "Bearer "+token)
	c := r.connect()
	defer c.Close()
	go func() { _ = q.Write(c) }() // The service may answer without reading to the end.
	response, text := c.answer(q)
	r.header = response.Header
	if response.Close {
		r.header.Set("Connection", "close")
	}
	r.checkAgainstDescription(q, response.StatusCode, []byte(text))
	return response.StatusCode, text
}

// expect checks an answer, and that a request which is refused leaves the log as it was.
func (r *running) expect(request, token string, body []byte, status int, part string) {
	r.t.Helper()
	before := storetest.Must(r.database.Head(r.t.Context()))
	if got, text := r.do(request, token, bytes.NewReader(body)); got != status || !strings.Contains(text, part) {
		r.t.Errorf("%s: got %d %.300s, want %d with %s", request, got, text, status, part)
	}
	if status/100 == 4 {
		require.Equal(r.t, before, storetest.Must(r.database.Head(r.t.Context())), request)
	}
}

// expectHeader checks the last answer.
func (r *running) expectHeader(name, want string) {
	r.t.Helper()
	if got := r.header.Get(name); got != want {
		r.t.Errorf("%s is %q, and should be %q", name, got, want)
	}
}

func body(envelope []byte, end string, payload []byte) []byte {
	return slices.Concat(envelope, []byte(end), payload)
}

// decide takes one position through its plan, request and receipt.
func (r *running) decide(p target.Position) {
	r.t.Helper()
	request, receipt := r.Pair(p)
	r.expect("POST /v1/plans", "", body(target.Sign(r.Root, r.Plan([]target.Position{p})), "\r\n\r\n", nil), 200, "installed")
	r.expect("POST /v1/requests", "", body(request, "\r\n", p.Payload), 200, "admitted")
	r.expect("POST /v1/receipts", "", body(receipt, "\n", p.Payload), 200, "accepted")
}

const (
	claim   = "POST /v1/episodes/e/claim?visit=0&role=a&operation=add&resource=a&executor=x"
	report  = "POST /v1/episodes/e/report?visit=0&role=a&ending="
	resolve = "POST /v1/episodes/e/resolve?visit=0&role=a&ending="
)
