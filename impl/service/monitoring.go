package service

import (
	_ "embed"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tac/tac/impl/consumer"
)

//go:embed openapi.yaml
var openAPI []byte

func (v *service) describe(x *exchange) error {
	x.ResponseWriter.Header().Set("Content-Type", "application/yaml")
	_, _ = x.ResponseWriter.Write(openAPI) // a client that has gone needs no answer
	return nil
}

type healthy struct {
	Status string `json:"status"`
}

// health does what every claim needs: a transaction, and a reconstruction from the published archive.
func (v *service) health(x *exchange) error {
	if _, err := v.store.Status(x.Context(), ""); !errors.Is(err, consumer.ErrUnknownEpisode) {
		return v.unhealthy("the store does not answer", err)
	}
	if err := v.dispatcher.CatchUp(x.Context()); err != nil {
		return v.unhealthy("the archive is not being published, or does not bear out the store", err)
	}
	if err := v.store.Withheld(x.Context()); err != nil {
		return v.unhealthy("the store gives out no claim", err)
	}
	return reply(x, http.StatusOK, healthy{"ok"})
}

func (v *service) unhealthy(what string, cause error) error {
	v.logger.Error(what, "error", cause)
	return refuse(http.StatusServiceUnavailable, what+diagnosis(cause))
}

// metrics takes its labels from fixed sets only, never from a client's text.
type metrics struct {
	handler  http.Handler
	requests *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
}

func newMetrics(q *queue) *metrics {
	m := &metrics{
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "tac_requests_total", Help: "Requests answered."},
			[]string{"route", "status", "outcome", "reason"}),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "tac_request_seconds", Help: "Time to answer.", Buckets: prometheus.ExponentialBuckets(0.00025, 4, 9),
		}, []string{"route"}),
	}
	queued := prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "tac_queue_bytes", Help: "Bytes set aside for bodies."},
		func() float64 { return float64(q.used()) })
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.requests, m.seconds, queued, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.handler = promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	return m
}

func (m *metrics) observe(x *exchange, took time.Duration) {
	m.requests.WithLabelValues(x.pattern, strconv.Itoa(x.status), x.outcome, x.reason).Inc()
	m.seconds.WithLabelValues(x.pattern).Observe(took.Seconds())
}

func (v *service) serveMetrics(x *exchange) error {
	v.metrics.handler.ServeHTTP(x.ResponseWriter, x.Request)
	return nil
}
