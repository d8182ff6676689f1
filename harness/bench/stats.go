package bench

import (
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"
)

// run is one timed run: each operation's time, and the whole.
type run struct {
	samples []time.Duration
	elapsed time.Duration
}

// without drops a serial run's first operations.
func (r run) without(n int) run {
	for _, sample := range r.samples[:n] {
		r.elapsed -= sample
	}
	r.samples = r.samples[n:]
	return r
}

func (r run) micros(q float64) float64 {
	values := make([]float64, len(r.samples))
	for i, sample := range r.samples {
		values[i] = float64(sample) / float64(time.Microsecond)
	}
	return quantile(q, values)
}

func (r run) p50() float64 { return r.micros(0.5) }

func (r run) p99() float64 { return r.micros(0.99) }

func (r run) perSecond() float64 { return float64(len(r.samples)) / r.elapsed.Seconds() }

func quantile(q float64, values []float64) float64 {
	return stat.Quantile(q, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
}

// series is one figure, measured once in each round.
type series []float64

func (s series) median() float64 { return quantile(0.5, s) }

// over is the median of the rounds' ratios.
func (s series) over(other series) float64 {
	ratios := make(series, len(s))
	for i := range s {
		ratios[i] = s[i] / other[i]
	}
	return ratios.median()
}

// each reads one figure from every run.
func each[R any](runs []R, figure func(R) float64) series {
	s := make(series, len(runs))
	for i, r := range runs {
		s[i] = figure(r)
	}
	return s
}
