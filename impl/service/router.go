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

	"github.com/tac/tac/impl/consumer"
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

const (
	episodesPath   = "/v1/episodes/"
	episodePattern = episodesPath + "{episode}"
)

var routes = []route{
	{"POST", "/v1/grants", anyone, submit(wire.KindGrants)},
	{"POST", "/v1/plans", anyone, submit(wire.KindPlan)},
	{"POST", "/v1/series", anyone, submit(wire.KindSeries)},
	{"POST", "/v1/bindings", anyone, submit(wire.KindBinding)},
	{"POST", "/v1/requests", anyone, submit(wire.KindRequest)},
	{"POST", "/v1/receipts", anyone, submit(wire.KindReceipt)},
	{"GET", "/v1/episodes", executor, (*service).episodes},
	{"GET", episodePattern, executor, (*service).status},
	{"POST", episodePattern + "/close", admin, (*service).closeEpisode},
	{"POST", episodePattern + "/claim", executor, (*service).claim},
	{"POST", episodePattern + "/report", executor, (*service).report},
	{"GET", "/healthz", anyone, (*service).health},
	{"GET", "/metrics", anyone, (*service).serveMetrics},
	{"GET", "/openapi.yaml", anyone, (*service).describe},
}

// exchange is one request with what is known of its answer.
type exchange struct {
	http.ResponseWriter
	*http.Request
	pattern, episode string
	status           int
	outcome, reason  string
}

// problem is an error that is the client's to see.
type problem struct {
	status int
	Detail string `json:"error"`
}

func (p *problem) Error() string { return p.Detail }

func reply[T any](x *exchange, status int, value T) error {
	x.status = status
	x.ResponseWriter.Header().Set("Content-Type", "application/json")
	x.ResponseWriter.Header().Set("X-Content-Type-Options", "nosniff")
	x.WriteHeader(status)
	_ = json.NewEncoder(x.ResponseWriter).Encode(value) // a client that has gone sends its message again
	return nil
}

func (v *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start, x := time.Now(), &exchange{ResponseWriter: w, Request: r, pattern: "none", status: http.StatusOK}
	err := v.route(x)
	if errors.Is(err, consumer.ErrUnknownEpisode) {
		err = &problem{http.StatusNotFound, err.Error()}
	}
	if err != nil {
		p, known := errors.AsType[*problem](err)
		if !known {
			v.logger.Error("the store failed", "route", x.pattern, "error", err)
			p = &problem{http.StatusInternalServerError, "the store could not answer; sending this again is safe"}
		}
		_ = reply(x, p.status, p)
	}
	took := time.Since(start)
	v.metrics.observe(x, took)
	v.logger.LogAttrs(r.Context(), slog.LevelInfo, "request", slog.String("route", x.pattern), slog.Int("status", x.status),
		slog.String("outcome", x.outcome), slog.String("reason", x.reason), slog.Int64("us", took.Microseconds()), slog.String("peer", r.RemoteAddr))
}

// route does without http.ServeMux, which would clean away or fail to match names such as ".." and "/".
func (v *service) route(x *exchange) error {
	pattern := x.URL.EscapedPath()
	if rest, ok := strings.CutPrefix(pattern, episodesPath); ok {
		name, _, _ := strings.Cut(rest, "/")
		pattern = episodePattern + rest[len(name):]
		x.episode, _ = url.PathUnescape(name) // an escaped path unescapes
	}
	at := slices.IndexFunc(routes, func(r route) bool { return r.pattern == pattern })
	if at < 0 {
		return &problem{http.StatusNotFound, "no such route; in an episode's name, write / as %2F, # as %23 and % as %25"}
	}
	x.pattern = pattern
	r, header := routes[at], x.ResponseWriter.Header()
	if x.Method != r.method {
		header.Set("Allow", r.method)
		return &problem{http.StatusMethodNotAllowed, "the route takes " + r.method}
	}
	if v.accessOf(x.Request) < r.access {
		header.Set("WWW-Authenticate", "Bearer")
		return &problem{http.StatusUnauthorized, "the route needs Authorization: Bearer with " + []string{executor: "executor.token or admin.token", admin: "admin.token"}[r.access]}
	}
	return r.handle(v, x)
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
