package guard

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
)

// pipes is a listener whose connections stay in memory.
type pipes struct {
	accepted chan net.Conn
	closed   chan struct{}
	closing  sync.Once
}

func newPipes() *pipes { return &pipes{accepted: make(chan net.Conn), closed: make(chan struct{})} }

func (p *pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.accepted:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *pipes) Close() error {
	p.closing.Do(func() { close(p.closed) })
	return nil
}

func (p *pipes) Addr() net.Addr { return &net.UnixAddr{} }

func (p *pipes) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case p.accepted <- server:
		return client, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

// useTransport takes the place of the network for the gateways' requests.
func useTransport(t *testing.T, transport http.RoundTripper) {
	former := http.DefaultTransport
	http.DefaultTransport = transport
	t.Cleanup(func() { http.DefaultTransport = former })
}

// serveObserver runs an observer in a bubble, with the key "remote", and has the gateways that start later use it.
func (w *world) serveObserver(policyText string) *pipes {
	listener, key, file, ended := newPipes(), w.key("remote"), w.write("observer.yaml", policyText), make(chan error, 1)
	go func() { ended <- ServeObserver(w.ctx, listener, key, file) }()
	w.t.Cleanup(func() { require.NoError(w.t, <-ended) })
	useTransport(w.t, &http.Transport{DialContext: listener.dial, DisableKeepAlives: true})
	w.options.ObserverURL, w.options.ObserverKey = "http://observer.invalid/", key.Public()
	return listener
}

func TestASeparateObserverAssessesEachCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		text := levels + rule("veto", `paths.exists(p, p.endsWith("/work/a")) && args.n == 1`)
		w := newWorld(t, text)
		w.remove("store/observer.key")
		w.options.Unsupervised = true
		w.serveObserver(text)
		g := w.start()
		g.permitted("read", `{"path":"a","n":2}`)
		require.Equal(t, `the decision is block (property_veto). It breaks the veto rule "my-veto" (Mind this).`+noRetry,
			g.refuses("read", `{"path":"a","n":1}`))
		require.NoFileExists(t, w.path("store/observer.key"))
		require.Equal(t, w.key("remote").Public().Hex(), w.grants().Observers[0].PublicKey)
	})
}

// question returns one about a call under the policy levels.
func (w *world) question() question {
	p, err := policy.Parse([]byte(levels))
	require.NoError(w.t, err)
	q := question{payload: []byte(message("edit", "{}") + "\n{}")}
	q.request, err = wire.Sign(w.key("agent"), &wire.Request{
		Audience: "test", Episode: "mcp#3", Visit: 5, Role: "agent", Agent: "agent", KeyID: "agent", Subject: "mcp", Domain: "mcp",
		Operation: "tools/call", Resource: "server", PolicyDigest: p.Digest, PayloadDigest: wire.Sum(nil),
	})
	require.NoError(w.t, err)
	return q
}

func (w *world) askObserver(q question) (assessment, error) {
	return remoteObserver("http://observer.invalid")(w.ctx, q)
}

func TestAnObserverSignsWhatThePayloadSaysAndNotWhatTheRequestClaims(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := emptyWorld(t)
		w.serveObserver(levels)
		q := w.question()
		q.setting = policy.Setting{Unearned: true, Paths: []string{strings.Repeat("x", 1<<20)}}
		assessed, err := w.askObserver(q)
		require.NoError(t, err)
		signed, err := wire.Parse([]byte(assessed.Receipt))
		require.NoError(t, err)
		require.True(t, signed.Verify(w.key("remote").Public()))
		receipt := signed.Body.(*wire.Receipt)
		require.Equal(t, wire.Observation{Compliant: true, RequestedAutonomy: 2}, receipt.Observation)
		require.Equal(t, wire.Sum(q.payload), receipt.PayloadDigest)
		require.Equal(t, wire.Slot{Episode: "mcp#3", Visit: 5, Role: "agent"}, receipt.Slot())
	})
}

func TestAnObserverWithAnotherPolicySignsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := emptyWorld(t)
		w.serveObserver("tools: {edit: 0}")
		_, err := w.askObserver(w.question())
		require.EqualError(t, err, "it answers 400 Bad Request: the gateway has another policy than the observer")
	})
}

// post gives the observer's handler one request.
func (w *world) post(setting string, body io.Reader) *httptest.ResponseRecorder {
	p, err := policy.Parse([]byte(levels))
	require.NoError(w.t, err)
	request, response := httptest.NewRequest("POST", "/v1/assess", body), httptest.NewRecorder()
	request.Header.Set("TAC-Setting", setting)
	serveAssessment(response, request, w.key("remote"), p)
	return response
}

func TestAnObserverAnswersOnlyASoundRequest(t *testing.T) {
	w := emptyWorld(t)
	q := w.question()
	body := string(q.request) + "\n" + string(q.payload)
	sound := w.post("", strings.NewReader(body))
	require.Equal(t, http.StatusOK, sound.Code, sound.Body)
	require.Equal(t, "application/json", sound.Header().Get("Content-Type"))
	var answer struct {
		Receipt string `json:"receipt"`
	}
	require.NoError(t, json.Unmarshal(sound.Body.Bytes(), &answer))
	for want, response := range map[string]*httptest.ResponseRecorder{
		"^malformed":                    w.post("", strings.NewReader("noise")),
		"^the first line is no request": w.post("", strings.NewReader(answer.Receipt)),
		"^illegal base64":               w.post("!!!!", strings.NewReader(body)),
		"^it was cut":                   w.post("e30=", io.MultiReader(strings.NewReader(body), iotest.ErrReader(errors.New("it was cut")))),
	} {
		require.Equal(t, http.StatusBadRequest, response.Code, want)
		require.Regexp(t, want+".*\n$", response.Body.String())
	}
}

func TestAnObserverReadsNoMoreThanARequestAndItsPayload(t *testing.T) {
	w := emptyWorld(t)
	body := "\n\n" + strings.Repeat(" ", wire.KindRequest.Limit()+wire.MaxPayload)
	require.Equal(t, "http: request body too large\n", w.post("", strings.NewReader(body)).Body.String())
	require.Regexp(t, "^malformed", w.post("", strings.NewReader(body[:len(body)-1])).Body.String())
}

// connect sends the start of a conversation.
func (p *pipes) connect(t *testing.T, text string) net.Conn {
	conn, err := p.dial(t.Context(), "", "")
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	_, err = io.WriteString(conn, text)
	require.NoError(t, err)
	return conn
}

func requestHead(method string, length int) string {
	return fmt.Sprintf("%s /v1/assess HTTP/1.1\r\nHost: observer\r\nContent-Length: %d\r\n\r\n", method, length)
}

func status(t *testing.T, conn net.Conn) int {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	return response.StatusCode
}

func TestAnObserverHoldsAtMostEightCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		listener := emptyWorld(t).serveObserver(levels)
		for range 7 {
			listener.connect(t, requestHead("POST", 1))
		}
		for range 2 {
			synctest.Wait()
			require.Equal(t, http.StatusBadRequest, status(t, listener.connect(t, requestHead("POST", 0))))
		}
		listener.connect(t, requestHead("POST", 1))
		synctest.Wait()
		require.Equal(t, http.StatusServiceUnavailable, status(t, listener.connect(t, requestHead("POST", 0))))
		require.Equal(t, http.StatusMethodNotAllowed, status(t, listener.connect(t, requestHead("GET", 0))))
	})
}

func TestAnObserverDropsClientsThatStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		listener := emptyWorld(t).serveObserver(levels)
		untilClosed := func(conn net.Conn) time.Duration {
			start := time.Now()
			require.NoError(t, conn.SetReadDeadline(start.Add(time.Hour)))
			_, err := io.Copy(io.Discard, conn)
			require.NoError(t, err)
			return time.Since(start)
		}
		require.Equal(t, 30*time.Second, untilClosed(listener.connect(t, "POST /v1/assess HTTP/1.1\r\n")), "it does not finish its request")
		require.Equal(t, 10*time.Minute, untilClosed(listener.connect(t, requestHead("POST", 0))), "it sends no further request")

		slow, deaf := listener.connect(t, requestHead("POST", 0)), listener.connect(t, requestHead("POST", 0))
		passes(59 * time.Second)
		require.Equal(t, http.StatusBadRequest, status(t, slow))
		passes(2 * time.Second)
		_, err := deaf.Read(make([]byte, 1))
		require.ErrorIs(t, err, io.EOF, "it does not read its answer")
	})
}

func TestAnObserverThatCannotServeSaysWhy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, listener := emptyWorld(t), newPipes()
		require.ErrorIs(t, ServeObserver(w.ctx, listener, w.key("remote"), w.path("missing.yaml")), fs.ErrNotExist)
		require.ErrorIs(t, ServeObserver(w.ctx, listener, w.key("remote"), w.write("observer.yaml", levels)), net.ErrClosed)
	})
}

type roundTrip func(*http.Request) (*http.Response, error)

func (r roundTrip) RoundTrip(request *http.Request) (*http.Response, error) { return r(request) }

// closeNoter is a response's body.
type closeNoter struct {
	io.Reader
	closed bool
}

func (c *closeNoter) Close() error {
	c.closed = true
	return nil
}

// hearing returns what a gateway makes of an observer's answer.
func (w *world) hearing(code int, text string) (assessment, error) {
	body := &closeNoter{Reader: strings.NewReader(text)}
	useTransport(w.t, roundTrip(func(request *http.Request) (*http.Response, error) {
		require.Equal(w.t, "POST http://observer.invalid/under~/v1/assess", request.Method+" "+request.URL.String())
		return &http.Response{StatusCode: code, Status: fmt.Sprint(code), Body: body}, nil
	}))
	assessed, err := remoteObserver("http://observer.invalid/under~/")(w.ctx, question{})
	require.True(w.t, body.closed, err)
	return assessed, err
}

func TestAGatewayTakesNothingButAReceiptOfAtMostAMebibyte(t *testing.T) {
	w := emptyWorld(t)
	q := w.question()
	answer := strings.TrimSpace(w.post("", strings.NewReader(string(q.request)+"\n"+string(q.payload))).Body.String())
	longest := strings.Repeat(" ", 1<<20-len(answer)) + answer
	assessed, err := w.hearing(200, longest)
	require.NoError(t, err)
	require.Equal(t, wire.KindReceipt, wire.KindOf([]byte(assessed.Receipt)))
	for _, text := range []string{" " + longest, "{}", fmt.Sprintf(`{"receipt":%q}`, q.request), `{"findings":1,` + answer[1:]} {
		_, err = w.hearing(200, text)
		require.Regexp(t, "^it answers 200: {", err)
	}
	_, err = w.hearing(500, answer)
	require.EqualError(t, err, "it answers 500: "+answer[:200])
}

func TestAGatewayWaitsThirtySecondsForItsObserver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, start := emptyWorld(t), time.Now()
		useTransport(t, roundTrip(func(request *http.Request) (*http.Response, error) {
			<-request.Context().Done()
			return nil, request.Context().Err()
		}))
		_, err := w.askObserver(question{})
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.Equal(t, 30*time.Second, time.Since(start))
	})
}

func TestASeparateObserverIsToldAllThatOnlyTheGatewayKnows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := supervised(t, "tools: {write: 1, edit: 1}")
		text, err := PolicyInForce(g.ctx, g.store)
		require.NoError(t, err)
		g.serveObserver(string(text))
		g = g.restart()
		g.earns("write", 1)
		g.permitted("write", `{"a":"~~~???>>>"}`)
		require.Equal(t, "defer", g.find(g.waits("edit", "{}")).Decision)
		require.Equal(t, []Rule{{Kind: "veto", Name: "own files"}}, g.withheld(`{"path":"../store/root.key","content":"hunter2"}`).Rules)
		for _, path := range []string{"~~~???>>>", "x~~~???>>>", "xx~~~???>>>"} {
			g.permitted("write", `{"path":"`+path+`"}`)
		}
	})
}

func TestNoCallPassesWithoutTheSeparateObserversOwnReceipt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, levels)
		w.options.Unsupervised = true
		w.start().stop()
		w.serveObserver(levels)
		g := w.start()
		task := g.taskOf(" " + message("read", "{}") + " ")
		require.NotNil(t, g.do(task).Permit)
		head := g.head()
		useTransport(t, roundTrip(func(*http.Request) (*http.Response, error) { return nil, errors.New("it is down") }))
		require.Regexp(t, "^"+unjudged+"the observer: .*it is down", g.try(task).Refusal)
		require.Equal(t, head, g.head())
	})
}

func TestAnObserversSilenceLetsNoForbiddenCallThrough(t *testing.T) {
	g := supervised(t, levels+rule("veto", `has(args.bad)`))
	observe := g.guard.observe
	g.guard.observe = func(ctx context.Context, q question) (assessment, error) {
		q.setting = policy.Setting{}
		assessed, err := observe(ctx, q)
		return assessment{Receipt: assessed.Receipt}, err
	}
	require.Equal(t, "the decision is block (property_veto).", g.refuses("read", `{"bad":1}`))
	require.Contains(t, g.refuses("read", `{"path":"../store"}`), `"own files"`)
}

func TestAGatewayWaitsNoLongerForAnAnswerThatStallsAfterItsHeaders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, start := emptyWorld(t), time.Now()
		useTransport(t, roundTrip(func(request *http.Request) (*http.Response, error) {
			body, writer := io.Pipe()
			context.AfterFunc(request.Context(), func() { writer.CloseWithError(request.Context().Err()) })
			return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
		}))
		_, err := w.askObserver(question{})
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.Equal(t, 30*time.Second, time.Since(start))
	})
}
