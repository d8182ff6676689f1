// Package bench measures the product against references taken in the same run: the floor that the
// hardware sets, a baseline command, or the product itself at a smaller size. Times are reported,
// never asserted.
package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tac/tac/impl/consumer"
)

// How many pairs a round times.
const (
	serialPairs     = 1200
	concurrentPairs = 8000
)

// Options says what to measure.
type Options struct {
	Source   string   // the source tree, from which tacctl is built
	Worker   []string // a command that calls Work with the arguments added to it
	Dir      string   // where stores are made and large ones kept; if empty, a temporary folder
	Baseline string   // a shell command that prints pair_p50_us and consume_pairs_per_s as JSON
	Only     []string // of Groups; all if empty
	Rounds   int
	Full     bool
	Progress func(string)
}

type bench struct {
	Options
	report Report
}

type group struct {
	name    string
	measure func(*bench, context.Context) error
}

var groups = []group{
	{"pair", (*bench).pairs},
	{"scale", (*bench).scale},
	{"start", (*bench).start},
	{"audit", (*bench).audit},
	{"dispatch", (*bench).dispatches},
	{"replay", (*bench).replays},
	{"gateway", (*bench).gateway},
	{"postgres", (*bench).postgres},
}

// Groups lists the names that Options.Only takes.
func Groups() []string {
	var names []string
	for _, g := range groups {
		names = append(names, g.name)
	}
	return names
}

// Run measures.
func Run(ctx context.Context, options Options) (Report, error) {
	if options.Rounds < 1 {
		return Report{}, errors.New("at least one round is needed")
	}
	for _, name := range options.Only {
		if !slices.Contains(Groups(), name) {
			return Report{}, fmt.Errorf("%q is not one of %s", name, strings.Join(Groups(), ", "))
		}
	}
	b := &bench{options, Report{Rounds: options.Rounds, Full: options.Full}}
	var err error
	if b.Dir == "" {
		b.Dir, err = os.MkdirTemp("", "tac-bench-")
		defer os.RemoveAll(b.Dir)
	} else if b.Dir, err = filepath.Abs(b.Dir); err == nil {
		err = os.MkdirAll(b.Dir, 0o700)
	}
	for _, g := range groups {
		if err == nil && (len(b.Only) == 0 || slices.Contains(b.Only, g.name)) {
			err = g.measure(b, ctx)
		}
	}
	return b.report, err
}

func (b *bench) buildTacctl(ctx context.Context) (string, error) {
	path := filepath.Join(b.Dir, "tacctl")
	build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-o", path, "./cmd/tacctl")
	build.Dir = b.Source
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building tacctl: %w: %s", err, out)
	}
	return path, nil
}

type baselineFigures struct {
	PairP50 float64 `json:"pair_p50_us"`
	Rate    float64 `json:"consume_pairs_per_s"`
}

func (b *bench) baseline(ctx context.Context) (baselineFigures, error) {
	var figures baselineFigures
	if b.Baseline == "" {
		return figures, nil
	}
	command := exec.CommandContext(ctx, "sh", "-c", b.Baseline)
	command.Env = append(os.Environ(), "TMPDIR="+b.Dir) // the same disk as the product's
	err := readJSON(command, &figures)
	if err == nil && (figures.PairP50 <= 0 || figures.Rate <= 0) {
		err = errors.New("the baseline command must print a JSON object with pair_p50_us and consume_pairs_per_s")
	}
	return figures, err
}

func (b *bench) serial(ctx context.Context) (run, error) {
	return inStore(ctx, b.Dir, func(s *consumer.Store) (run, error) { return serial(ctx, s, "serial", serialPairs) })
}

// pairs measures the floor, the serial pair, the baseline and both kinds of throughput in turn.
func (b *bench) pairs(ctx context.Context) error {
	tacctl, err := b.buildTacctl(ctx)
	if err != nil {
		return err
	}
	var floors, serials, inProcess, overHTTP []run
	var baselines []baselineFigures
	if err := b.alternate("pair",
		collect(&floors, func() (run, error) { return floor(ctx, b.Dir, serialPairs) }),
		collect(&serials, func() (run, error) { return b.serial(ctx) }),
		collect(&baselines, func() (baselineFigures, error) { return b.baseline(ctx) }),
		collect(&inProcess, func() (run, error) {
			return inStore(ctx, b.Dir, func(s *consumer.Store) (run, error) { return consume(ctx, usual(s)) })
		}),
		collect(&overHTTP, func() (run, error) { return served(ctx, tacctl, b.Dir) }),
	); err != nil {
		return err
	}
	baselinePair := figure{each(baselines, func(f baselineFigures) float64 { return f.PairP50 }), nil, "µs"}
	baselineRate := figure{each(baselines, func(f baselineFigures) float64 { return f.Rate }), nil, "pairs/s"}
	b.compare("one pair, serial", latency(serials), "floor", latency(floors), atMost(1.35))
	b.compare("one pair, serial", latency(serials), "baseline", baselinePair, faster(3))
	b.compare("64 submitters, in process", rate(inProcess), "baseline", baselineRate, atLeast(6))
	b.compare("64 submitters, tacctl serve", rate(overHTTP), "baseline", baselineRate, atLeast(3))
	b.report.PairP50, b.report.PairP99 = each(serials, run.p50).median(), each(serials, run.p99).median()
	b.report.PairFloor, b.report.ConsumePairs = each(floors, run.p50).median(), each(inProcess, run.perSecond).median()
	return nil
}

// alternate runs the steps one after another, once in each round.
func (b *bench) alternate(name string, steps ...func() error) error {
	for round := range b.Rounds {
		b.Progress(fmt.Sprintf("%s, round %d of %d", name, round+1, b.Rounds))
		for _, step := range steps {
			if err := step(); err != nil {
				return err
			}
		}
	}
	return nil
}

// collect makes a step that keeps what measure returns.
func collect[R run | worked | baselineFigures](results *[]R, measure func() (R, error)) func() error {
	return func() error {
		result, err := measure()
		*results = append(*results, result)
		return err
	}
}
