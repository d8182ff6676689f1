package service

import (
	"crypto/subtle"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tac/tac/impl/wire"
)

// access is who may use a route.
type access int

const (
	anyone access = iota // a message carries its own signature
	executor
	admin
)

type route struct {
	method, pattern string
	access          access
	handle          func(*service, *exchange) error
}

// namedPaths gives the beginning of each path that goes on with a name, and what a pattern has for that name.
var namedPaths = map[string]string{"/v1/episodes/": "{episode}", "/v1/series/": "{series}"}

// methods lists the methods that a route answers. The server drops the body of an answer to HEAD.
func (r route) methods() []string {
	if r.method == http.MethodGet {
		return []string{http.MethodGet, http.MethodHead}
	}
	return []string{r.method}
}

var routes = []route{
	{"POST", "/v1/grants", anyone, submit(wire.KindGrants)},
	{"POST", "/v1/plans", anyone, submit(wire.KindPlan)},
	{"POST", "/v1/series", anyone, submit(wire.KindSeries)},
	{"POST", "/v1/bindings", anyone, submit(wire.KindBinding)},
	{"POST", "/v1/requests", anyone, submit(wire.KindRequest)},
	{"POST", "/v1/receipts", anyone, submit(wire.KindReceipt)},
	{"POST", "/v1/approvals", anyone, submit(wire.KindApproval)},
	{"GET", "/v1/grants", executor, (*service).grants},
	{"GET", "/v1/series/{series}", executor, (*service).series},
	{"GET", "/v1/checkpoint", executor, (*service).checkpoint},
	{"GET", "/v1/episodes", executor, (*service).episodes},
	{"GET", "/v1/episodes/{episode}", executor, (*service).status},
	{"POST", "/v1/episodes/{episode}/close", admin, (*service).closeEpisode},
	{"POST", "/v1/episodes/{episode}/claim", executor, (*service).claim},
	{"POST", "/v1/episodes/{episode}/report", executor, (*service).report},
	{"POST", "/v1/episodes/{episode}/resolve", admin, (*service).resolve},
	{"GET", "/healthz", anyone, (*service).health},
	{"GET", "/metrics", anyone, (*service).serveMetrics},
	{"GET", "/openapi.yaml", anyone, (*service).describe},
}

// exchange is one request with what is known of its answer.
type exchange struct {
	http.ResponseWriter
	*http.Request
	pattern         string
	name            string // of the episode or series in the path
	access          access // that the caller has shown
	status          int
	outcome, reason string
}

// query refuses what URL.Query would silently leave out.
func (x *exchange) query() (url.Values, error) {
	query, err := url.ParseQuery(x.URL.RawQuery)
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "the query is malformed: "+err.Error())
	}
	return query, nil
}

func reply[T any](x *exchange, status int, value T) error {
	x.status = status
	x.ResponseWriter.Header().Set("Content-Type", "application/json")
	x.ResponseWriter.Header().Set("X-Content-Type-Options", "nosniff")
	x.WriteHeader(status)
	encoder := json.NewEncoder(x.ResponseWriter)
	encoder.SetEscapeHTML(false) // a checkpoint's envelope must come through byte for byte
	_ = encoder.Encode(value)    // a client that has gone sends its message again
	return nil
}

func (v *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start, x := time.Now(), &exchange{ResponseWriter: w, Request: r, pattern: "none", status: http.StatusOK}
	if x.access = v.accessOf(r); x.access > anyone {
		v.strangers.vouch(r)
	}
	if err := v.route(x); err != nil {
		p := problemOf(err)
		if _, own := errors.AsType[*problem](err); !own && p.status >= http.StatusInternalServerError {
			v.logger.Error("the store failed", "route", x.pattern, "error", err)
		}
		_ = reply(x, p.status, p)
	}
	took := time.Since(start)
	v.metrics.observe(x, took)
	v.logger.LogAttrs(r.Context(), slog.LevelInfo, "request",
		slog.String("route", x.pattern), slog.Int("status", x.status),
		slog.String("outcome", x.outcome), slog.String("reason", x.reason),
		slog.Int64("us", took.Microseconds()), slog.String("peer", r.RemoteAddr))
}

// patternOf does without http.ServeMux, which would clean away or fail to match names such as ".." and "/".
func patternOf(escapedPath string) (pattern, name string) {
	for prefix, placeholder := range namedPaths {
		if rest, ok := strings.CutPrefix(escapedPath, prefix); ok {
			escaped, _, _ := strings.Cut(rest, "/")
			name, _ = url.PathUnescape(escaped) // an escaped path unescapes
			return prefix + placeholder + rest[len(escaped):], name
		}
	}
	return escapedPath, ""
}

func (v *service) route(x *exchange) error {
	pattern, name := patternOf(x.URL.EscapedPath())
	var allowed []string
	for _, r := range routes {
		if r.pattern != pattern {
			continue
		}
		x.pattern, x.name = pattern, name
		if slices.Contains(r.methods(), x.Method) {
			return v.enter(r, x)
		}
		allowed = append(allowed, r.methods()...)
	}
	if allowed == nil {
		return refuse(http.StatusNotFound, "no such route; in a name, write / as %2F, # as %23 and % as %25")
	}
	methods := strings.Join(allowed, ", ")
	x.ResponseWriter.Header().Set("Allow", methods)
	return refuse(http.StatusMethodNotAllowed, "the route takes "+methods)
}

// enter gives the request to its route, if the caller has the token for that.
func (v *service) enter(r route, x *exchange) error {
	if x.access >= r.access {
		return r.handle(v, x)
	}
	tokens := map[access]string{executor: "executor.token or admin.token", admin: "admin.token"}
	x.ResponseWriter.Header().Set("WWW-Authenticate", "Bearer")
	return refuse(http.StatusUnauthorized, "the route needs Authorization: Bearer with "+tokens[r.access])
}

func (v *service) accessOf(r *http.Request) access {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	switch {
	case !strings.EqualFold(scheme, "Bearer"):
	case subtle.ConstantTimeCompare([]byte(token), []byte(v.admin)) == 1:
		return admin
	case subtle.ConstantTimeCompare([]byte(token), []byte(v.executor)) == 1:
		return executor
	}
	return anyone
}
