package experiment

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/tac/tac/harness/internal/figure"
	"github.com/tac/tac/harness/internal/trial"
	"github.com/tac/tac/impl/wire"
)

// campaign is the size of a timing campaign.
type campaign struct{ pilots, batches, operations, keys int }

// batches holds one configuration's batches, pilots left out.
type batches []trial.Timings

// time runs one fresh process at a time, and rotates the configurations from batch to batch.
func (l *Lab) time(ctx context.Context, r *Result, task trial.Task[trial.Batch, trial.Timings], configurations []wire.Algorithm, c campaign,
) (map[wire.Algorithm]batches, error) {
	length := "This is the paper's campaign"
	if !l.Environment.Full {
		c, length = campaign{0, 2, 40, 10}, "This is a short campaign (--full runs the paper's)"
	}
	r.note("%s: %d pilot and %d main fresh-process batches of %d operations, after 20 to warm up. Times are shown, never asserted. The paper's come from Python on other hardware.",
		length, c.pilots, c.batches, c.operations)
	worker, err := l.worker(ctx, "")
	if err != nil {
		return nil, err
	}
	all := map[wire.Algorithm]batches{}
	for batch := range c.pilots + c.batches {
		for i := range configurations {
			algorithm := configurations[(batch+i)%len(configurations)]
			timings, err := task.Run(ctx, worker, trial.Batch{Algorithm: algorithm, Operations: c.operations, Keys: c.keys})
			if err != nil {
				return nil, err
			}
			if batch >= c.pilots {
				all[algorithm] = append(all[algorithm], timings)
				r.samples(string(algorithm), batch-c.pilots, timings.Micros)
			}
		}
	}
	return all, nil
}

// samples adds one row for each stage of a batch.
func (r *Result) samples(configuration string, batch int, micros map[string][]float64) {
	for _, stage := range slices.Sorted(maps.Keys(micros)) {
		r.sample("time in µs", stage, configuration, fmt.Sprint("batch ", batch+1), strings.Trim(fmt.Sprintf("%.1f", micros[stage]), "[]"))
	}
}

func quantile(q float64, values []float64) float64 {
	return stat.Quantile(q, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
}

func (b batches) pooled(stage string) []float64 {
	var all []float64
	for _, batch := range b {
		all = append(all, batch.Micros[stage]...)
	}
	return all
}

func (b batches) medians() []float64 {
	var medians []float64
	for _, batch := range b {
		medians = append(medians, quantile(0.5, batch.Micros[trial.FullPath]))
	}
	return medians
}

func short(algorithms []wire.Algorithm) []string {
	var names []string
	for _, algorithm := range algorithms {
		names = append(names, strings.Replace(string(algorithm), "-DSA", "", 1))
	}
	return names
}

func latencyPanel(title string, configurations []wire.Algorithm, all map[wire.Algorithm]batches) figure.Panel {
	var medians [][]float64
	p50, p95 := figure.Series{Name: "pooled p50"}, figure.Series{Name: "pooled p95"}
	for _, algorithm := range configurations {
		pooled := all[algorithm].pooled(trial.FullPath)
		medians = append(medians, all[algorithm].medians())
		p50.Values, p95.Values = append(p50.Values, quantile(0.5, pooled)), append(p95.Values, quantile(0.95, pooled))
	}
	return figure.Spread(title, "µs", short(configurations), medians, p50, p95)
}

func sizes(kind string, configurations []wire.Algorithm, all map[wire.Algorithm]batches) figure.Series {
	series := figure.Series{Name: kind}
	for _, algorithm := range configurations {
		series.Values = append(series.Values, float64(all[algorithm][0].Bytes[kind]))
	}
	return series
}
