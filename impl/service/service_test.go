package service

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

func TestEachAnswerHasItsStatus(t *testing.T) {
	for status, answers := range map[int][]wire.Answer{
		200: {{Outcome: wire.Installed}, {Outcome: wire.Admitted}, {Outcome: wire.Accepted}, {Outcome: wire.Duplicate}},
		400: {{Reason: wire.Malformed}},
		403: {
			{Reason: wire.UnknownKey}, {Reason: wire.KeyDisabled}, {Reason: wire.KeyMismatch},
			{Reason: wire.BadSignature}, {Reason: wire.OutOfScope}, {Reason: wire.AgentDisabled},
		},
		409: {{Outcome: wire.ConflictingDuplicate}},
		413: {{Reason: wire.TooLarge}},
		422: {{Reason: wire.UnknownEpisode}, {Reason: wire.StaleVersion}},
	} {
		for _, answer := range answers {
			if got := statusOf(answer); got != status {
				t.Errorf("%+v has the status %d, and should have %d", answer, got, status)
			}
		}
	}
}

func TestMessages(t *testing.T) {
	serve(t, Options{}, func(_ *testing.T, r *running) {
		p := r.Compliant("e", 1, 0)[0]
		p.Payload = []byte("\na payload\r\nof lines\n")
		r.decide(p)
		r.expectHeader("Content-Type", "application/json")
		r.expectHeader("X-Content-Type-Options", "nosniff")
		request, receipt := r.Pair(p)
		conflicting := p
		conflicting.Observation.Compliant = false
		r.expect("POST /v1/receipts", "", body(receipt, "\n", p.Payload), 200, `{"outcome":"duplicate"}`)
		r.expect("POST /v1/receipts", "", body(target.Sign(r.Observer, r.Receipt(conflicting)), "\n", p.Payload), 409, "conflicting_duplicate")
		r.expect("POST /v1/receipts", "", body(target.Sign(r.Root, r.Receipt(p)), "\n", p.Payload), 403, "bad_signature")
		r.expect("POST /v1/receipts", "", receipt, 422, "payload_mismatch")
		r.expect("POST /v1/receipts", "", body(request, "\n", p.Payload), 400, `{"outcome":"rejected","reason":"malformed","detail":"the route takes the kind receipt`)
		r.expect("POST /v1/approvals", "", request, 400, "takes the kind approval")
		r.expect("POST /v1/grants", "", []byte("{}"), 400, "an envelope starts with")
		r.expect("POST /v1/grants", "", nil, 400, "malformed")
		r.expect("POST /v1/grants", "", body(target.Sign(r.Root, r.Grants(2)), "\n", []byte("x")), 400, "must be one line")
		r.expect("GET /v1/grants", executorToken, nil, 200, `"version":1`)
	})
}

func TestRoutes(t *testing.T) {
	serve(t, Options{}, func(_ *testing.T, r *running) {
		r.expect("GET /v1/requests", "", nil, 405, "the route takes POST")
		r.expect("HEAD /v1/requests", "", nil, 405, "")
		r.expect("PUT /v1/grants", "", nil, 405, "POST, GET, HEAD")
		r.expectHeader("Allow", "POST, GET, HEAD")
		r.expect("GET /v1/nothing", adminToken, nil, 404, "no such route")
		r.expect("GET /v1/episodes/a/b", adminToken, nil, 404, "no such route")
		r.expect("GET /openapi.yaml", "", nil, 200, string(openAPI))
		r.expectHeader("Content-Type", "application/yaml")
		r.expect("GET /healthz", "", nil, 200, `{"status":"ok"}`)
	})
}

func TestEachRouteNeedsItsToken(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		for _, route := range routes {
			request := route.method + " " + strings.NewReplacer("{", "", "}", "").Replace(route.pattern)
			for token, shown := range map[string]access{
				"": anyone, adminToken + "x": anyone, executorToken[1:]: anyone, executorToken: executor, adminToken: admin,
			} {
				if status, _ := r.do(request, token, nil); (status == 401) != (shown < route.access) {
					t.Errorf("%s with the token %q: %d", request, token, status)
				}
			}
		}
		r.expect("GET /v1/grants", "", nil, 401, "with executor.token or admin.token")
		r.expectHeader("WWW-Authenticate", "Bearer")
		r.expect("POST /v1/episodes/e/close", executorToken, nil, 401, `with admin.token"`)
		for header, want := range map[string]int{"bearer " + adminToken: 200, "Basic " + adminToken: 401, adminToken: 401, "Bearer": 401} {
			if got := r.connect().send("GET /v1/grants HTTP/1.1\r\nHost: x\r\nAuthorization: %s\r\n\r\n", header).status(); got != want {
				t.Errorf("Authorization: %s gives %d", header, got)
			}
		}
	})
}

func TestClaimingAndReporting(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		p := r.Compliant("e", 1, 0)[0]
		r.decide(p)
		r.expect(report+"done", executorToken, nil, 409, `"code":"not_dispatched"`)
		for _, name := range []string{"visit", "role", "operation", "resource", "executor"} {
			r.expect(strings.Replace(claim, name+"=", "other=", 1), executorToken, p.Payload, 400, "the query needs "+name+`, once"`)
			r.expect(claim+"&"+name+"=0", executorToken, p.Payload, 400, "the query needs "+name+`, once"`)
		}
		r.expect(strings.Replace(claim, "visit=0", "visit=first", 1), executorToken, p.Payload, 400, "visit must be a whole number")
		r.expect(strings.Replace(claim, "visit=0", "visit=1", 1), executorToken, p.Payload, 409, `"code":"not_admitted"`)
		r.expect(claim+"%0A", executorToken, p.Payload, 400, `{"error":"`)
		r.expect(claim, executorToken, make([]byte, wire.MaxPayload+1), 413, "over the limit")
		r.expect(claim, executorToken, p.Payload, 200, `{"audience":"a <b> & c","episode":"e","visit":0,"role":"a","enforced":true,"transition":{`)
		r.expect(claim, executorToken, p.Payload, 409, `"code":"indeterminate"`)
		r.expect("GET /v1/episodes", executorToken, nil, 200, `"indeterminate":1`)
		r.expect(strings.TrimSuffix(report, "&ending="), executorToken, nil, 400, "needs ending")
		r.expect(report+"done", executorToken, nil, 200, `{"ending":"done"}`)
		r.expect(report+"failed", executorToken, nil, 409, `{"code":"settled","error":"`)
		r.expect("GET /v1/episodes/e", executorToken, nil, 200, `"sink":"x","state":"done","enforced":true,"resolved":false`)
		r.expect("POST /v1/episodes/e/close", adminToken, nil, 200, `"closed":true`)
		r.expect("GET /v1/episodes/f", adminToken, nil, 404, "no such episode")
		r.expect("POST /v1/episodes/f/close", adminToken, nil, 404, `"code":"unknown_episode"`)
		if failures := r.logged("ERROR"); failures != nil {
			t.Errorf("the clients' faults were logged as the store's: %+v", failures)
		}
	})
}

func TestTheLogAndTheMetricsHaveEachAnswerAndNoSecret(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		p := r.Compliant("e", 1, 0)[0]
		p.Payload = []byte("secret")
		r.decide(p)
		r.expect("POST /v1/receipts", "", body(target.Sign(r.Root, r.Receipt(p)), "\n", p.Payload), 403, "")
		r.expect(claim, executorToken, p.Payload, 200, "")
		r.expect(claim, adminToken, p.Payload, 409, "")
		r.expect(report+"done", executorToken, nil, 200, "")
		r.expect("GET /secret", "", nil, 404, "")
		slow := r.connect().send("POST /v1/grants HTTP/1.1\r\nHost: x\r\nContent-Length: 2\r\n\r\n")
		time.Sleep(2 * time.Second)
		slow.send("{}").status()
		_, metrics := r.do("GET /metrics", "", nil)

		want := []logLine{
			{Route: "/v1/receipts", Status: 403, Outcome: "rejected", Reason: "bad_signature"},
			{Route: "/v1/episodes/{episode}/claim", Status: 200, Outcome: "claimed"},
			{Route: "/v1/episodes/{episode}/claim", Status: 409, Outcome: "refused", Reason: "indeterminate"},
			{Route: "/v1/episodes/{episode}/report", Status: 200, Outcome: "done"},
			{Route: "none", Status: 404},
			{Route: "/v1/grants", Status: 400, Outcome: "rejected", Reason: "malformed", Us: 2_000_000},
			{Route: "/metrics", Status: 200},
		}
		for i := range want {
			want[i].Level, want[i].Msg, want[i].Peer = "INFO", "request", "pipe"
		}
		if got := r.logged("INFO")[3:]; !slices.Equal(got, want) {
			t.Errorf("the log has\n%+v, and should have\n%+v", got, want)
		}
		for _, secret := range []string{"secret", adminToken, executorToken} {
			if strings.Contains(r.log.String()+metrics, secret) {
				t.Errorf("the log or the metrics have %q", secret)
			}
		}
		for _, line := range []string{
			`tac_requests_total{outcome="rejected",reason="bad_signature",route="/v1/receipts",status="403"} 1`,
			`tac_request_seconds_bucket{route="/v1/grants",le="1.024"} 0` + "\n" +
				`tac_request_seconds_bucket{route="/v1/grants",le="4.096"} 1` + "\n" +
				`tac_request_seconds_bucket{route="/v1/grants",le="16.384"} 1` + "\n" +
				`tac_request_seconds_bucket{route="/v1/grants",le="+Inf"} 1`,
			"# HELP tac_requests_total Requests", "# HELP tac_request_seconds Time", "# HELP tac_queue_bytes Bytes", "go_goroutines ",
		} {
			if !strings.Contains(metrics, line) {
				t.Errorf("the metrics lack %s", line)
			}
		}
	})
}

func TestBeforeTheFirstGrantsTheVersionIsZero(t *testing.T) {
	prepare(t, 0, func(_ *testing.T, r *running) {
		r.start(Options{})
		r.expect("GET /v1/grants", executorToken, nil, 200, `{"audience":"a <b> & c","version":0}`)
	})
}

func TestReadingWhatIsProvisioned(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		r.expect("POST /v1/grants", "", target.Sign(r.Root, r.Grants(7)), 200, "installed")
		r.expect("GET /v1/grants", executorToken, nil, 200, `"version":7,"grants":{"agents":[{"agent":"a"`)

		r.expect("GET /v1/series/a%2Fb", executorToken, nil, 404, `"code":"unknown_series"`)
		r.expect("POST /v1/series", "", target.Sign(r.Root, r.Series("a/b", 2)), 200, "installed")
		r.expect("GET /v1/series/a%2Fb", executorToken, nil, 200, `{"version":1,"episodes":0,`)
		r.expect("POST /v1/bindings", "", target.Sign(r.Ingress, r.Binding("a/b", 0, r.Compliant("", 1, 0)[0])), 200, "installed")
		r.expect("GET /v1/series/a%2Fb", executorToken, nil, 200, `{"version":1,"episodes":1,"series":{`)

		_, checkpoint := r.do("GET /v1/checkpoint", executorToken, nil)
		published := strings.NewReader(r.published())
		pins := archive.Pins{Root: r.Root.Public(), Consumer: r.key.Public(), Checkpoint: []byte(strings.TrimSuffix(checkpoint, "\n"))}
		if report, err := archive.Audit(t.Context(), published, pins); err != nil || report.Covered < 4 || report.Unchecked != 0 {
			t.Errorf("the audit with the checkpoint: %+v, %v", report, err)
		}
	})
}

// published returns the archive's file.
func (r *running) published() string {
	file, err := r.archive.Archive.Open()
	require.NoError(r.t, err)
	defer file.Close()
	size, err := file.Size()
	require.NoError(r.t, err)
	text, err := io.ReadAll(io.NewSectionReader(file, 0, size))
	require.NoError(r.t, err)
	return string(text)
}

func TestResolving(t *testing.T) {
	serve(t, Options{}, func(_ *testing.T, r *running) {
		p := r.Compliant("e", 1, 0)[0]
		r.decide(p)
		r.expect(resolve+"failed", adminToken, nil, 409, `"code":"not_dispatched"`)
		r.expect(claim, executorToken, p.Payload, 200, "execute")
		r.expect(resolve+"failed", executorToken, nil, 401, "admin.token")
		r.expect(resolve+"maybe", adminToken, nil, 400, "done or failed")
		r.expect(resolve+"failed", adminToken, nil, 200, "failed")
		r.expect(resolve+"done", adminToken, nil, 409, `"code":"settled"`)
		r.expect("GET /v1/episodes/e", adminToken, nil, 200, `"state":"failed","enforced":true,"resolved":true`)
		r.expect(claim, executorToken, p.Payload, 409, `"code":"duplicate"`)
	})
}

func TestHeadAnswersAsGetDoes(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		r.decide(r.Compliant("episode", 1, 0)[0])
		for _, route := range routes {
			if route.method != "GET" {
				continue
			}
			for _, token := range []string{"", executorToken} {
				path := strings.NewReplacer("{", "", "}", "").Replace(route.pattern)
				want, _ := r.do("GET "+path, token, nil)
				wantType := r.header.Get("Content-Type")
				if got, text := r.do("HEAD "+path, token, nil); got != want || text != "" || r.header.Get("Content-Type") != wantType {
					t.Errorf("HEAD %s: %d %v %q, and GET gives %d %s", path, got, r.header, text, want, wantType)
				}
			}
		}
	})
}

// plan installs a plan for each of the episodes.
func (r *running) plan(episodes ...string) {
	for _, name := range episodes {
		require.NoError(r.t, target.Submit(r.t.Context(), r.store, target.Sign(r.Root, r.Plan(r.Compliant(name, 1, 0))), nil))
	}
}

// page returns the names in a list of episodes.
func (r *running) page(query string) []string {
	r.t.Helper()
	status, text := r.do("GET /v1/episodes"+query, executorToken, nil)
	require.Equal(r.t, 200, status, text)
	var summaries []consumer.Summary
	require.NoError(r.t, json.Unmarshal([]byte(text), &summaries))
	require.NotNil(r.t, summaries)
	names := []string{}
	for _, s := range summaries {
		names = append(names, s.Episode)
	}
	return names
}

func TestEachPageOfEpisodesButTheLastLinksToTheNext(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		r.plan("c", "a/b", "b", "a")
		require.Equal(t, []string{"c", "a/b"}, r.page("?limit=2"))
		r.expectHeader("Link", `<?after=a%2Fb&limit=2>; rel="next"`)
		require.Equal(t, []string{"b", "a"}, r.page("?after=a%2Fb&limit=2"))
		r.expectHeader("Link", "")
		require.Equal(t, []string{"c"}, r.page("?limit=1"))
		require.Equal(t, 3, r.database.listed, "It reads one more than a page holds.")
		require.Empty(t, r.page("?after=a"))
	})
}

func TestTheLimitOfAPageIsOptionalAndAbove0(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		r.plan("a", "b")
		require.Equal(t, []string{"a", "b"}, r.page(""))
		require.Equal(t, []string{"a", "b"}, r.page(fmt.Sprint("?limit=", math.MaxInt)))
		r.expect("GET /v1/episodes?limit=0", executorToken, nil, 400, "limit")
		r.expect("GET /v1/episodes?limit=99999999999999999999", executorToken, nil, 400, "limit")
		r.expect("GET /v1/episodes?after=none", executorToken, nil, 404, "unknown_episode")
	})
}

func TestAwkwardEpisodeNames(t *testing.T) {
	serve(t, Options{}, func(t *testing.T, r *running) {
		names := []string{"a/b", "/", "..", ".", "../../x", "%", "%2F", "a/close", "Case", "case", "s#0", "a b?c", "~", `'; DROP TABLE log; --`}
		r.plan(names...)
		r.expect("GET /healthz", "", nil, 200, "ok")
		var listed []string
		for query := "?limit=1"; query != "" && len(listed) <= len(names); {
			listed = append(listed, r.page(query)...)
			query = strings.TrimSuffix(strings.TrimPrefix(r.header.Get("Link"), "<"), `>; rel="next"`)
		}
		require.Equal(t, names, listed)
		for _, name := range names {
			path := "/v1/episodes/" + url.PathEscape(name)
			r.expect("GET "+path, adminToken, nil, 200, fmt.Sprintf(`{"episode":%q,"frontier":0,"closed":false`, name))
			r.expect("POST "+path+"/close", adminToken, nil, 200, `"closed":true`)
		}
	})
}
