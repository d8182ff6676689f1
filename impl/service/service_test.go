package service

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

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
	address         string
	admin, executor string
	stop            func() // returns once Serve has
	log             bytes.Buffer
}

func start(t *testing.T, options Options) *running {
	t.Parallel()
	r := &running{World: target.NewWorld(wire.Ed25519, "a"), t: t}
	store, err := r.Create(t.Context(), t.TempDir())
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

func TestTheDescriptionHasExactlyTheRoutes(t *testing.T) {
	var description struct {
		Paths map[string]map[string]struct{ Security []map[string][]string }
	}
	must(t, yaml.Unmarshal(openAPI, &description))
	var described, served []string
	for path, methods := range description.Paths {
		for method, operation := range methods {
			described = append(described, fmt.Sprint(strings.ToUpper(method), path, operation.Security))
		}
	}
	for _, r := range routes {
		security := []string{anyone: "[]", executor: "[map[executor:[]] map[admin:[]]]", admin: "[map[admin:[]]]"}[r.access]
		served = append(served, r.method+r.pattern+security)
	}
	slices.Sort(described)
	if slices.Sort(served); !slices.Equal(described, served) {
		t.Errorf("openapi.yaml has\n%v\nand the service\n%v", described, served)
	}
}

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

	const claim, report = "POST /v1/episodes/e/claim?visit=0&role=a&operation=add&resource=a&executor=x", "POST /v1/episodes/e/report?visit=0&role=a&ending="
	for _, guarded := range []string{"GET /v1/episodes", "GET /v1/episodes/e", "POST /v1/episodes/e/close", claim, report + "done"} {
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

func TestAwkwardEpisodeNames(t *testing.T) {
	r := start(t, Options{})
	names := []string{"a/b", "/", "..", ".", "../../x", "%", "%2F", "a/close", "Case", "case", "s#0", "a b?c", `'; DROP TABLE log; --`}
	for _, name := range names {
		r.decide(r.Compliant(name, 1, 0)[0])
	}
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
	for text := ""; !strings.Contains(text, "tac_queue_bytes 0"); time.Sleep(time.Millisecond) {
		_, text = r.do("GET /metrics", "", nil)
	}
	large := r.Compliant("large", 1, 0)[0]
	large.Payload = make([]byte, wire.MaxPayload)
	r.decide(large)
	request, _ := r.Pair(large)
	chunked := io.MultiReader(bytes.NewReader(body(request, "\n", large.Payload)))
	if got, text := r.do("POST /v1/requests", "", chunked); got != 200 {
		t.Errorf("with no length given: %d %s", got, text)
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
