// Package experiment reproduces the paper's experiments E1 to E7 on the real controller, archive and
// dispatcher. The paper's figures are in paper.yaml, and the cases in cases/.
package experiment

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/sync/errgroup"

	"github.com/tac/tac/harness/corpus"
	"github.com/tac/tac/harness/replay"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/mutants"
)

//go:embed paper.yaml cases
var data embed.FS

func load[T any](name string) (value T, err error) {
	text, err := data.ReadFile(name)
	if err != nil {
		return value, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&value); err != nil {
		return value, fmt.Errorf("%s: %w", name, err)
	}
	return value, nil
}

// Lab runs experiments. It replays a corpus only once for each path.
type Lab struct {
	Builder     *mutants.Builder
	Environment Environment
	Corpora     []*corpus.Corpus
	// Bundle, if set, was produced elsewhere, for E4b to consume.
	Bundle   Bundle
	Progress func(line string)

	replays map[string]*replay.Report
}

type entry struct {
	id      string
	measure func(*Lab, context.Context, *Result) error
}

var experiments = []entry{
	{"E1", (*Lab).e1}, {"E1b", (*Lab).e1b}, {"E2", (*Lab).e2}, {"E3", (*Lab).e3}, {"E4", (*Lab).e4}, {"E4b", (*Lab).e4b},
	{"E5", (*Lab).e5}, {"E6", (*Lab).e6}, {"E7", (*Lab).e7},
}

// The paper's two algorithms for deterministic panels, and its order of all four.
var (
	both = []wire.Algorithm{wire.Ed25519, wire.MLDSA44}
	four = []wire.Algorithm{wire.Ed25519, wire.MLDSA44, wire.MLDSA65, wire.MLDSA87}
)

// IDs lists the experiments.
func IDs() []string {
	var ids []string
	for _, e := range experiments {
		ids = append(ids, e.id)
	}
	return ids
}

// Find returns an experiment's id, given in any letter case.
func Find(name string) (string, error) {
	at := slices.IndexFunc(IDs(), func(id string) bool { return strings.EqualFold(id, name) })
	if at < 0 {
		return "", fmt.Errorf("%q is not one of %s", name, strings.Join(IDs(), ", "))
	}
	return IDs()[at], nil
}

// Run runs the experiment with an id from [IDs]. Whatever goes wrong is part of the result (see [Result.Err]).
func (l *Lab) Run(ctx context.Context, id string) *Result {
	if l.Progress != nil {
		l.Progress("experiment " + id)
	}
	r := &Result{ID: id, Environment: l.Environment, tables: map[string][][]string{}}
	paper, err := load[map[string]paper]("paper.yaml")
	if err == nil {
		err = experiments[slices.Index(IDs(), id)].measure(l, ctx, r)
	}
	if r.join(paper[id]); err != nil {
		r.Error = err.Error()
	}
	return r
}

// Replay replays a corpus through one path under all four rules.
func (l *Lab) Replay(ctx context.Context, c *corpus.Corpus, path wire.Algorithm) (*replay.Report, error) {
	key := c.SHA256 + string(path)
	if report := l.replays[key]; report != nil {
		return report, nil
	}
	report, err := replay.Run(ctx, c, replay.Options{Algorithm: path, Links: true, Progress: l.Progress})
	if l.replays == nil {
		l.replays = map[string]*replay.Report{}
	}
	l.replays[key] = report
	return report, err
}

// worker builds the worker program, under a mutant of the campaign unless that is "".
func (l *Lab) worker(ctx context.Context, mutant string) (string, error) {
	return l.Builder.Build(ctx, mutant, "./harness/worker")
}

// each does work on the inputs side by side, and returns the outputs in their order.
func each[In, Out any](ctx context.Context, inputs []In, work func(context.Context, In) (Out, error)) ([]Out, error) {
	outputs := make([]Out, len(inputs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i, input := range inputs {
		group.Go(func() (err error) {
			outputs[i], err = work(ctx, input)
			return err
		})
	}
	return outputs, group.Wait()
}
