package bench

import (
	"strings"
	"testing"
	"time"
)

func TestARatioIsTheMedianOfTheRoundsAndAMissingReferenceIsNotRun(t *testing.T) {
	product, reference := figure{series{10, 20, 90}, nil, "µs"}, figure{series{40, 50, 180}, nil, "µs"}
	for _, c := range []struct {
		reference figure
		aim       aim
		ratio     float64
		verdict   string
	}{
		{reference, faster(2.5), 2.5, "reached"},
		{reference, faster(3), 2.5, "not reached"},
		{reference, atMost(0.4), 0.4, "reached"},
		{reference, atLeast(0.5), 0.4, "not reached"},
		{reference, noAim, 0.4, ""},
		{figure{series{0, 0, 0}, nil, "µs"}, atMost(1), 0, "not run"},
	} {
		var b bench
		b.compare("pair", product, "baseline", c.reference, c.aim)
		if m := b.report.Measures[0]; m.Ratio != c.ratio || m.Verdict != c.verdict {
			t.Errorf("%+v: got %v, %s", c.aim, m.Ratio, m.Verdict)
		}
	}
}

func TestWholeRunsShowTheSlowestRoundAsTheirP99(t *testing.T) {
	rounds := []run{{elapsed: 2 * time.Second}, {elapsed: 3500 * time.Millisecond}, {elapsed: time.Second}}
	if got, want := wholeRuns(rounds).value().String(), "2 s (p99 3.5 s)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWrongUseMeasuresNothing(t *testing.T) {
	for want, options := range map[string]Options{
		"at least one round":      {},
		`"piar" is not one of pa`: {Rounds: 1, Only: []string{"piar"}},
	} {
		if _, err := Run(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	b := bench{Options: Options{Baseline: "echo {}", Dir: t.TempDir()}}
	if _, err := b.baseline(t.Context()); err == nil || !strings.Contains(err.Error(), "pair_p50_us") {
		t.Errorf("a baseline with no figures: %v", err)
	}
}
