package experiment

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"

	"gonum.org/v1/gonum/stat"

	"github.com/tac/tac/harness/internal/figure"
	"github.com/tac/tac/harness/internal/trial"
	"github.com/tac/tac/impl/wire"
)

func (l *Lab) e3(ctx context.Context, r *Result) error {
	configurations := append([]wire.Algorithm{trial.Unsigned}, four...)
	r.sample("measure", "stage", "configuration", "batch", "samples")
	all, err := l.time(ctx, r, trial.Receipts, configurations, campaign{pilots: 3, batches: 12, operations: 200, keys: 50})
	if err != nil {
		return err
	}
	r.note("The store keeps every envelope, so it grows with the signature, where the paper's does not.")
	decimal := func(value float64) string { return fmt.Sprintf("%.1f", value) }
	for _, algorithm := range configurations {
		pooled, size := all[algorithm].pooled(trial.FullPath), all[algorithm][0].Bytes
		mean, deviation := stat.MeanStdDev(all[algorithm].medians(), nil)
		r.row("Table 4", string(algorithm), decimal(quantile(0.5, pooled)), decimal(quantile(0.95, pooled)), decimal(quantile(0.99, pooled)),
			fmt.Sprintf("%.3f", deviation/mean), decimal(1e6/stat.Mean(pooled, nil)))
		r.row("Table 5", string(algorithm), itoa(size[trial.KeyBytes]), itoa(size[trial.SignatureBytes]), itoa(size[trial.ReceiptBytes]), itoa(size[trial.OnDisk]))
	}
	for _, algorithm := range four[1:] {
		measure(r, "bytes over Ed25519's envelope, "+string(algorithm), all[algorithm][0].Bytes[trial.ReceiptBytes]-all[wire.Ed25519][0].Bytes[trial.ReceiptBytes])
	}
	stages := [][]string{append([]string{"stage"}, short(four)...)}
	for _, stage := range trial.Stages() {
		row := []string{stage}
		for _, algorithm := range four {
			row = append(row, decimal(quantile(0.5, all[algorithm].pooled(stage))))
		}
		stages = append(stages, row)
	}
	r.table("Stages", "pooled medians in µs, each with the hashing of its payload", stages)
	if err := r.draw(3, "latency of the durable receipt path, and the size of a receipt's envelope.",
		latencyPanel("One receipt, signed and committed", configurations, all),
		figure.Bars("Envelope", "bytes", short(configurations), sizes(trial.ReceiptBytes, configurations, all))); err != nil {
		return err
	}
	return l.builds(ctx, r)
}

var builds = []struct {
	name  string
	flags []string
}{
	{"default", nil},
	{"purego", []string{"-tags=purego"}},
	{"optimizations off", []string{"-gcflags=all=-N -l"}},
}

// builds is the paper's comparison of OpenSSL at -O0 and -O3, in Go's terms.
func (l *Lab) builds(ctx context.Context, r *Result) error {
	processes, calls := 1, 30
	if l.Environment.Full {
		processes, calls = 3, 300
	}
	series := map[string][]figure.Series{}
	for _, build := range builds {
		program, err := l.Builder.Build(ctx, "", "./harness/worker/primitives", build.flags...)
		if err != nil {
			return err
		}
		var all batches
		for process := range processes {
			out, err := exec.CommandContext(ctx, program, itoa(calls)).Output()
			var timings trial.Timings
			if err == nil {
				err = json.Unmarshal(out, &timings.Micros)
			}
			if err != nil {
				return fmt.Errorf("the build %q: %w", build.name, err)
			}
			all = append(all, timings)
			r.samples("build: "+build.name, process, timings.Micros)
		}
		for _, stage := range []string{"verify", "sign"} {
			medians := figure.Series{Name: build.name}
			for _, algorithm := range four {
				medians.Values = append(medians.Values, quantile(0.5, all.pooled(stage+" "+string(algorithm))))
			}
			series[stage] = append(series[stage], medians)
		}
	}
	measure(r, "builds compared in Figure 4", len(series["sign"]))
	return r.draw(4, fmt.Sprintf("three Go builds stand in for the paper's two of OpenSSL. Each bar is the median of %d calls on 1,040 bytes.", processes*calls),
		figure.Bars("Verifying", "µs", short(four), series["verify"]...), figure.Bars("Signing", "µs", short(four), series["sign"]...))
}
