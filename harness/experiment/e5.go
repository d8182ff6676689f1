package experiment

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tac/tac/harness/internal/figure"
	"github.com/tac/tac/harness/internal/trial"
	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest/scenario"
)

func (l *Lab) e5(ctx context.Context, r *Result) error {
	if err := errors.Join(r.runCases(ctx, "e5.yaml", four, true), r.concurrently(ctx, scenario.Request)); err != nil {
		return err
	}
	all, err := l.time(ctx, r, trial.Pairs, four, campaign{batches: 6, operations: 200})
	if err != nil {
		return err
	}
	millis := func(micros float64) string { return fmt.Sprintf("%.3f", micros/1000) }
	for _, algorithm := range four {
		pooled, medians, size := all[algorithm].pooled(trial.FullPath), all[algorithm].medians(), all[algorithm][0].Bytes
		r.row("Table 6", string(algorithm), millis(quantile(0.5, pooled)), millis(quantile(0.95, pooled)),
			millis(slices.Min(medians))+"–"+millis(slices.Max(medians)), itoa(size[trial.RequestBytes]+size[trial.ReceiptBytes]))
	}
	return errors.Join(
		r.draw(5, "the cost of a request and its receipt, each signed, verified and committed.", latencyPanel("One pair", four, all),
			figure.Bars("Envelopes", "bytes", short(four), sizes(trial.RequestBytes, four, all), sizes(trial.ReceiptBytes, four, all))),
		l.warmUp(ctx, r))
}

func (l *Lab) warmUp(ctx context.Context, r *Result) error {
	const visits = 8
	run := func(rule string, history trial.History) episodeRun {
		return episodeRun{HistoryRun: trial.HistoryRun{History: history, Algorithm: wire.MLDSA44, Rule: rule, Visits: visits}}
	}
	episodes, err := l.episodes(ctx, []episodeRun{
		run("static", trial.History{Name: "static"}),
		run("tac", trial.History{Name: "tac, compliant"}),
		run("tac", trial.History{Name: "tac, violation reported", Violation: 3}),
		run("tac", trial.History{Name: "tac, false report", FalseReport: 3}),
	})
	if err != nil {
		return err
	}
	static, compliant, honest, lied := episodes[0], episodes[1], episodes[2], episodes[3]
	for _, e := range []episode{compliant, static} {
		measure(r, "warm-up under "+e.Rule, fmt.Sprintf("%d blocked, %d executed", e.decided(gate.Block), e.decided(gate.Execute)))
	}
	measure(r, "ceiling after an honestly reported violation", int(honest.ceilings().Values[honest.Violation]))
	measure(r, "executions with that violation", honest.decided(gate.Execute))
	measure(r, "executions if it is falsely reported", lied.decided(gate.Execute))
	return drawEpisodes(r, 7, "every role asks for level 3. A false report of the violation at visit 3 gives the compliant trajectory.", episodes)
}
