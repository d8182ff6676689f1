// Package verify runs every stage of the verification, and writes the reports.
package verify

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/tac/tac/harness/experiment"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/model"
	"github.com/tac/tac/model/bridge"
	"github.com/tac/tac/mutants"
	"github.com/tac/tac/proptest"
	"github.com/tac/tac/spec"
)

// Options says what to verify.
type Options struct {
	Root string // of the source tree
	// Lab has the corpora, the seed and the progress display. Its first corpus is replayed.
	Lab   *experiment.Lab
	Runs  int
	Prove model.Options
	// Fresh reuses nothing that this machine has found before.
	Fresh bool
}

type run struct {
	Options
	*Report

	mu   sync.Mutex
	logs []log
}

// log is what one property run left in its store.
type log struct {
	root    *wire.PublicKey
	records []wire.Record
}

// stage returns a summary, and an error if it does not hold. It may lower its own verdict.
type stage struct {
	name  string
	check func(context.Context, *Stage) (string, error)
}

// Run runs the stages in turn. It goes on after a failed one, unless Tamarin is required and missing.
// The error is only that of a cancellation; see [Report.Err].
func Run(ctx context.Context, options Options) (*Report, error) {
	r := &run{Options: options, Report: &Report{Environment: options.Lab.Environment}}
	stages := []stage{
		{"table", r.table}, {"proofs", r.proofs}, {"theories", r.theories},
		{gateStage, r.gate}, {machineStage, r.machine}, {"properties", r.properties},
		{"mutants", r.mutants}, {"generated", r.generated}, {"bridge", r.bridge}, {"conform", r.conform}, {"replay", r.replay},
	}
	for _, id := range experiment.IDs() {
		stages = append(stages, stage{id, func(ctx context.Context, _ *Stage) (string, error) { return r.experiment(ctx, id) }})
	}
	for _, each := range stages {
		s := Stage{Name: each.name, Verdict: NotRun, Summary: "Tamarin is required, and missing"}
		if r.Proofs == nil || len(r.Proofs.Theories) > 0 {
			start := time.Now()
			s.Verdict = Passed
			var err error
			if s.Summary, err = each.check(ctx, &s); err != nil {
				s.Verdict, s.Failure = Failed, err.Error()
			}
			s.Seconds = time.Since(start).Round(100 * time.Millisecond).Seconds()
			r.Lab.Progress(fmt.Sprintf("%s: %s", s.Name, s.Verdict))
		}
		if r.Stages = append(r.Stages, s); ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	r.Verdict = r.verdict()
	return r.Report, nil
}

// notRun takes note of a check that did not run. The lack of a PostgreSQL server narrows the whole verdict to
// SQLite, and any other cause leaves the stage partly run.
func (r *run) notRun(s *Stage, cause string) {
	if strings.Contains(cause, postgres.ErrNone.Error()) {
		r.WithoutPostgres = true
	} else {
		s.Verdict = Partly
	}
}

func (r *run) table(context.Context, *Stage) (summary string, err error) {
	tree := os.DirFS(r.Root)
	if r.Mechanisms, err = spec.Mechanisms(tree); err != nil {
		return "", err
	}
	modelled := 0
	for _, m := range r.Mechanisms {
		if m.Lemma != "" {
			modelled++
		}
	}
	return fmt.Sprintf("%d mechanisms, %d of them in a theory too", len(r.Mechanisms), modelled), mutants.Gaps(tree, r.Mechanisms)
}

func (r *run) proofs(ctx context.Context, s *Stage) (string, error) {
	// Without Tamarin the proofs are read from their records, and the verdict says so.
	_, missing := exec.LookPath("tamarin-prover")
	r.Prove.Progress, r.Prove.Fresh = r.Lab.Progress, r.Fresh && missing == nil
	report, err := model.Prove(ctx, r.Root, r.Prove)
	if err != nil {
		return "", err
	}
	if r.Proofs = &report; report.Recorded() {
		s.Verdict = Recorded
	}
	return report.Summary(), report.Err()
}

func (r *run) properties(ctx context.Context, s *Stage) (string, error) {
	report, err := proptest.Run(ctx, proptest.Options{
		Seed: r.Environment.Seed, Runs: r.Runs, Long: r.Environment.Full, Progress: r.Lab.Progress,
		Log: func(root *wire.PublicKey, records []wire.Record) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.logs = append(r.logs, log{root, records})
		},
	})
	if err != nil {
		return "", err
	}
	r.Properties = &report
	for _, result := range report.Results {
		if result.Verdict == proptest.NotRun {
			r.notRun(s, result.Detail)
		}
	}
	return report.Summary(), report.Err()
}

func (r *run) mutants(ctx context.Context, s *Stage) (string, error) {
	options := mutants.Options{Seed: r.Environment.Seed, Runs: r.Runs, Fresh: r.Fresh, Progress: r.Lab.Progress}
	if r.Properties != nil {
		options.Clean = r.Properties.Results
	}
	report, err := r.Lab.Builder.Run(ctx, options)
	if err != nil {
		return "", err
	}
	r.Mutants = &report
	for _, result := range report.Results {
		if result.Verdict == mutants.NotRun {
			r.notRun(s, result.Detail)
		}
	}
	return report.Summary(), report.Err()
}

func (r *run) bridge(ctx context.Context, _ *Stage) (string, error) {
	options := BridgeOptions(r.Root, r.Lab.Builder, r.Mechanisms)
	options.Progress = r.Lab.Progress
	options.Logs = func(_ context.Context, add func(*wire.PublicKey, []wire.Record)) error {
		var checking sync.WaitGroup
		for _, l := range r.logs {
			checking.Go(func() { add(l.root, l.records) })
		}
		checking.Wait()
		r.logs = nil
		return nil
	}
	report, err := bridge.Run(ctx, r.Root, options)
	if err != nil {
		return "", err
	}
	r.Bridge = &report
	return report.Summary(), report.Err()
}

func (r *run) replay(ctx context.Context, _ *Stage) (summary string, err error) {
	if r.Replay, err = r.Lab.Replay(ctx, r.Lab.Corpora[0], wire.MLDSA44); err != nil {
		return "", err
	}
	return r.Replay.Summary(), r.Replay.Err()
}

func (r *run) experiment(ctx context.Context, id string) (string, error) {
	result := r.Lab.Run(ctx, id)
	r.Experiments = append(r.Experiments, result)
	return result.Summary(), result.Err()
}
