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
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type running struct {
	*target.World
	t               *testing.T
	address, dir    string
	admin, executor string
	stop            func() // returns once Serve has
	log             bytes.Buffer
	header          http.Header // of the last answer
}

func start(t *testing.T, options Options) *running {
	t.Parallel()
	r := &running{World: target.NewWorld(wire.Ed25519, "a"), t: t, dir: t.TempDir()}
	r.Audience = "a <b> & c"
	store, err := r.Create(t.Context(), r.dir)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	r.address, options.Logger = listener.Addr().String(), slog.New(slog.NewJSONHandler(&r.log, nil))
	r.admin, _ = readToken(store, "admin.token")
	r.executor, _ = readToken(store, "executor.token")
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- Serve(ctx, store, listener, options) }()
	r.stop = sync.OnceFunc(func() {
		http.DefaultClient.CloseIdleConnections()
		cancel()
		must(t, <-ended)
		must(t, store.Close())
	})
	t.Cleanup(r.stop)
	return r
}

func (r *running) do(request, token string, body io.Reader) (int, string) {
	method, path, _ := strings.Cut(request, " ")
	q, err := http.NewRequest(method, "http://"+r.address+path, body)
	must(r.t, err)
	q.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(q)
	must(r.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(r.t, err)
	r.header = response.Header
	r.holdToDescription(q, response.StatusCode, text)
	return response.StatusCode, string(text)
}

func (r *running) expect(request, token string, body []byte, status int, part string) {
	r.t.Helper()
	if got, text := r.do(request, token, bytes.NewReader(body)); got != status || !strings.Contains(text, part) {
		r.t.Errorf("%s: got %d %.300s, want %d with %s", request, got, text, status, part)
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
	claim  = "POST /v1/episodes/e/claim?visit=0&role=a&operation=add&resource=a&executor=x"
	report = "POST /v1/episodes/e/report?visit=0&role=a&ending="
)

func TestStatusesTokensAndLogs(t *testing.T) {
	r := start(t, Options{})
	p := r.Compliant("e", 1, 0)[0]
	p.Payload = []byte("\nsecret\r\npayload\n")
	r.decide(p)
	request, receipt := r.Pair(p)
	conflicting := p
	conflicting.Observation.Compliant = false
	r.expect("POST /v1/receipts", "", body(receipt, "\n", p.Payload), 200, `{"outcome":"duplicate"}`)
	r.expect("POST /v1/receipts", "", body(target.Sign(r.Observer, r.Receipt(conflicting)), "\n", p.Payload), 409, "conflicting_duplicate")
	r.expect("POST /v1/receipts", "", body(target.Sign(r.Root, r.Receipt(p)), "\n", p.Payload), 403, "bad_signature")
	r.expect("POST /v1/receipts", "", receipt, 422, "payload_mismatch")
	r.expect("POST /v1/receipts", "", body(request, "\n", p.Payload), 400, "takes the kind receipt")
	r.expect("POST /v1/grants", "", []byte("{\n}"), 400, "malformed")
	r.expect("POST /v1/bindings", "", make([]byte, 30000), 413, "too_large")
	r.expect("GET /v1/requests", "", nil, 405, "POST")
	r.expect("PUT /v1/grants", "", nil, 405, "POST, GET, HEAD")

	for _, route := range routes {
		if route.access == anyone {
			continue
		}
		guarded := route.method + " " + strings.NewReplacer("{", "", "}", "").Replace(route.pattern)
		r.expect(guarded, "", nil, 401, "Bearer")
		r.expect(guarded, r.admin+"x", nil, 401, "Bearer")
	}
	r.expect("POST /v1/episodes/e/close", r.executor, nil, 401, "admin.token")
	r.expect(report+"done", r.executor, nil, 409, "not been dispatched")
	r.expect(strings.Replace(claim, "&role=a", "", 1), r.executor, p.Payload, 400, "role")
	r.expect(claim, r.executor, p.Payload, 200, `"decision":"execute"`)
	r.expect(claim, r.executor, p.Payload, 409, `"code":"indeterminate"`)
	r.expect("GET /v1/episodes", r.executor, nil, 200, `"indeterminate":1`)
	r.expect(report+"done", r.executor, nil, 200, "done")
	r.expect(report+"failed", r.executor, nil, 409, "already ended")
	r.expect("POST /v1/episodes/e/close", r.admin, nil, 200, `"closed":true`)
	r.expect("GET /v1/episodes/f", r.admin, nil, 404, "no such episode")
	r.expect("GET /healthz", "", nil, 200, "ok")
	r.expect("GET /metrics", "", nil, 200, `tac_requests_total{outcome="rejected",reason="bad_signature",route="/v1/receipts",status="403"} 1`)
	r.stop()
	for _, secret := range []string{"secret", r.admin, r.executor} {
		if text := r.log.String(); strings.Contains(text, secret) || !strings.Contains(text, `"outcome":"claimed"`) {
			t.Errorf("the log has %q, or lacks the claim", secret)
		}
	}
}

func TestReadingWhatIsProvisioned(t *testing.T) {
	r := start(t, Options{})
	r.expect("POST /v1/grants", "", target.Sign(r.Root, r.Grants(7)), 200, "installed")
	r.expect("GET /v1/grants", r.executor, nil, 200, `"version":7,"grants":{"agents":[{"agent":"a"`)

	r.expect("GET /v1/series/a%2Fb", r.executor, nil, 404, `"code":"unknown_series"`)
	r.expect("POST /v1/series", "", target.Sign(r.Root, r.Series("a/b", 2)), 200, "installed")
	r.expect("GET /v1/series/a%2Fb", r.executor, nil, 200, `{"version":1,"episodes":0,`)
	r.expect("POST /v1/bindings", "", target.Sign(r.Ingress, r.Binding("a/b", 0, r.Compliant("", 1, 0)[0])), 200, "installed")
	r.expect("GET /v1/series/a%2Fb", r.executor, nil, 200, `{"version":1,"episodes":1,`)

	_, checkpoint := r.do("GET /v1/checkpoint", r.executor, nil)
	key, err := wire.ReadPublicKey(filepath.Join(r.dir, "consumer.pub"))
	must(t, err)
	published, err := os.Open(filepath.Join(r.dir, "archive.jsonl"))
	must(t, err)
	defer published.Close()
	pins := archive.Pins{Root: r.Root.Public(), Consumer: key, Checkpoint: []byte(strings.TrimSuffix(checkpoint, "\n"))}
	if report, err := archive.Audit(t.Context(), published, pins); err != nil || report.Covered < 4 || report.Unchecked != 0 {
		t.Errorf("the audit with the checkpoint: %+v, %v", report, err)
	}
}

func TestResolving(t *testing.T) {
	r := start(t, Options{})
	p := r.Compliant("e", 1, 0)[0]
	r.decide(p)
	const resolve = "POST /v1/episodes/e/resolve?visit=0&role=a&ending="
	r.expect(resolve+"failed", r.admin, nil, 409, `"code":"not_dispatched"`)
	r.expect(claim, r.executor, p.Payload, 200, "execute")
	r.expect(resolve+"failed", r.executor, nil, 401, "admin.token")
	r.expect(resolve+"maybe", r.admin, nil, 400, "done or failed")
	r.expect(resolve+"failed", r.admin, nil, 200, "failed")
	r.expect(resolve+"done", r.admin, nil, 409, `"code":"settled"`)
	r.expect("GET /v1/episodes/e", r.admin, nil, 200, `"state":"failed","enforced":true,"resolved":true`)
	r.expect(claim, r.executor, p.Payload, 409, `"code":"duplicate"`)
}

func TestHeadAnswersAsGetDoes(t *testing.T) {
	r := start(t, Options{})
	r.decide(r.Compliant("episode", 1, 0)[0])
	for _, route := range routes {
		if route.method != "GET" {
			continue
		}
		for _, token := range []string{"", r.executor} {
			path := strings.NewReplacer("{", "", "}", "").Replace(route.pattern)
			want, _ := r.do("GET "+path, token, nil)
			wantType := r.header.Get("Content-Type")
			if got, text := r.do("HEAD "+path, token, nil); got != want || text != "" || r.header.Get("Content-Type") != wantType {
				t.Errorf("HEAD %s: %d %v %q, and GET gives %d %s", path, got, r.header, text, want, wantType)
			}
		}
	}
}

func TestAwkwardEpisodeNames(t *testing.T) {
	r := start(t, Options{})
	names := []string{"a/b", "/", "..", ".", "../../x", "%", "%2F", "a/close", "Case", "case", "s#0", "a b?c", `'; DROP TABLE log; --`}
	for _, name := range names {
		r.decide(r.Compliant(name, 1, 0)[0])
	}
	var listed []string
	for page := "?limit=2"; page != ""; {
		_, text := r.do("GET /v1/episodes"+page, r.executor, nil)
		var summaries []consumer.Summary
		if must(t, json.Unmarshal([]byte(text), &summaries)); len(summaries) != min(2, len(names)-len(listed)) {
			t.Fatalf("the page %s: %s", page, text)
		}
		for _, s := range summaries {
			listed = append(listed, s.Episode)
		}
		page = strings.TrimSuffix(strings.TrimPrefix(r.header.Get("Link"), "<"), `>; rel="next"`)
	}
	if !slices.Equal(listed, names) {
		t.Errorf("the pages list %q", listed)
	}
	if r.expect(fmt.Sprint("GET /v1/episodes?limit=", len(names)), r.executor, nil, 200, "DROP"); r.header.Get("Link") != "" {
		t.Error("a full last page has a next one")
	}
	r.expect("GET /v1/episodes?after="+url.QueryEscape(names[len(names)-1]), r.executor, nil, 200, "[]")
	r.expect("GET /v1/episodes?after=none", r.executor, nil, 404, "unknown_episode")
	r.expect("GET /v1/episodes?limit=0", r.executor, nil, 400, "limit")
	for _, name := range names {
		path := "/v1/episodes/" + url.PathEscape(name)
		r.expect("GET "+path, r.admin, nil, 200, fmt.Sprintf(`{"episode":%q,"frontier":1,"closed":false`, name))
		r.expect("POST "+path+"/close", r.admin, nil, 200, `"closed":true`)
	}
}

// upload announces a body, and sends none of it.
func (r *running) upload(size int) (net.Conn, *bufio.Reader) {
	conn, err := net.Dial("tcp", r.address)
	must(r.t, err)
	r.t.Cleanup(func() { conn.Close() })
	_, err = fmt.Fprintf(conn, "POST /v1/requests HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", size)
	must(r.t, err)
	return conn, bufio.NewReader(conn)
}

func status(t *testing.T, answers *bufio.Reader) int {
	response, err := http.ReadResponse(answers, nil)
	must(t, err)
	return response.StatusCode
}

func TestManySlowUploadsAreBoundedAndBlockNoSmallMessage(t *testing.T) {
	r := start(t, Options{})
	statuses := map[int]int{}
	var conns []net.Conn
	for range 100 {
		conn, answers := r.upload(wire.MaxPayload)
		statuses[status(t, answers)]++
		conns = append(conns, conn)
	}
	if fit := DefaultQueueBytes / wire.MaxPayload; statuses[100] != fit || statuses[503] != 100-fit {
		t.Errorf("statuses: %v", statuses)
	}
	if _, answers := r.upload(2 * wire.MaxPayload); status(t, answers) != 413 {
		t.Error("a body over the limit was not refused before it was sent")
	}
	r.decide(r.Compliant("small", 1, 0)[0])
	for _, conn := range conns {
		conn.Close()
	}
	r.awaitQueue(0)
	large := r.Compliant("large", 1, 0)[0]
	large.Payload = make([]byte, wire.MaxPayload)
	r.decide(large)
	request, _ := r.Pair(large)
	chunked := io.MultiReader(bytes.NewReader(body(request, "\n", large.Payload)))
	if got, text := r.do("POST /v1/requests", "", chunked); got != 200 {
		t.Errorf("with no length given: %d %s", got, text)
	}
}

func TestStalledStrangersKeepOutNoCallerWithAToken(t *testing.T) {
	r := start(t, Options{QueueBytes: 8 * smallBody})
	p := r.Compliant("e", 1, 0)[0]
	var stalled []net.Conn
	for _, size := range []int{smallBody, smallBody, 8 * smallBody} {
		conn, answers := r.upload(size)
		status(t, answers)
		stalled = append(stalled, conn)
	}
	r.decide(p) // they have sent nothing, so they hold no room for small bodies
	for _, conn := range stalled {
		_, err := conn.Write([]byte("{"))
		must(t, err)
	}
	r.awaitQueue(10 * smallBody)
	revocation := target.Sign(r.Root, r.Grants(2))
	r.expect("POST /v1/grants", "", revocation, 503, "the queue is full")
	r.expect("POST /v1/grants", r.admin, revocation, 200, "installed")
	r.expect(claim, r.executor, make([]byte, wire.MaxPayload), 409, "command_mismatch")
	r.expect(claim, r.executor, p.Payload, 200, "execute")
	for _, conn := range stalled {
		conn.Close()
	}
}

func (r *running) awaitQueue(used int) {
	for text := ""; !strings.Contains(text, fmt.Sprintf("tac_queue_bytes %d\n", used)); time.Sleep(time.Millisecond) {
		_, text = r.do("GET /metrics", "", nil)
	}
}

func TestTheLongestSilentStrangerMakesRoom(t *testing.T) {
	s := newStrangers()
	s.limit = 2
	arrive := func() (server, client net.Conn, ctx context.Context) {
		server, client = net.Pipe()
		t.Cleanup(func() { client.Close() })
		return server, client, s.arrive(t.Context(), server)
	}
	_, known, ctx := arrive()
	s.vouch(new(http.Request).WithContext(ctx))
	busyServer, busy, _ := arrive()
	_, silent, _ := arrive()
	s.follow(busyServer, http.StateIdle)
	_, latest, _ := arrive()
	if _, err := silent.Read(nil); !errors.Is(err, io.EOF) {
		t.Errorf("the silent connection: %v", err)
	}
	for name, conn := range map[string]net.Conn{"known": known, "busy": busy, "latest": latest} {
		if err := conn.SetDeadline(time.Time{}); err != nil {
			t.Errorf("the %s connection: %v", name, err)
		}
	}
}

func TestABodyThatNeverComesTimesOut(t *testing.T) {
	_, answers := start(t, Options{Timeout: time.Second}).upload(100)
	if got := []int{status(t, answers), status(t, answers)}; !slices.Equal(got, []int{100, 408}) {
		t.Errorf("statuses: %v", got)
	}
}

func TestShutdownFinishesWhatIsUnderWay(t *testing.T) {
	r := start(t, Options{})
	conn, answers := r.upload(2)
	status(t, answers)
	var stopping sync.WaitGroup
	stopping.Go(r.stop)
	for refused := false; !refused; {
		probe, err := net.Dial("tcp", r.address)
		if refused = err != nil; !refused {
			probe.Close()
		}
	}
	_, err := conn.Write([]byte("{}"))
	if must(t, err); status(t, answers) != 400 {
		t.Error("the request under way got no answer")
	}
	stopping.Wait()
}
