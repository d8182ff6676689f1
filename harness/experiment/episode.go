package experiment

import (
	"context"
	"slices"

	"github.com/tac/tac/harness/internal/figure"
	"github.com/tac/tac/harness/internal/trial"
)

// episodeRun is a history, and the mutant that it runs under, if any.
type episodeRun struct {
	trial.HistoryRun
	mutant string
}

// episode is a history that has run.
type episode struct {
	episodeRun
	trial.HistoryOutcome
}

func (l *Lab) episodes(ctx context.Context, runs []episodeRun) ([]episode, error) {
	return each(ctx, runs, func(ctx context.Context, run episodeRun) (e episode, err error) {
		worker, err := l.worker(ctx, run.mutant)
		if e.episodeRun = run; err == nil {
			e.HistoryOutcome, err = trial.Episode.Run(ctx, worker, run.HistoryRun)
		}
		return e, err
	})
}

func count[T any](all []T, matches func(T) bool) int {
	return len(all) - len(slices.DeleteFunc(slices.Clone(all), matches))
}

func (e episode) decided(decision string) int {
	n := 0
	for _, t := range e.Transitions {
		if t.Decision == decision {
			n++
		}
	}
	return n
}

// ceilings is the access role's, one for each visit.
func (e episode) ceilings() figure.Series {
	series := figure.Series{Name: e.Name, Values: make([]float64, e.Visits)}
	for _, t := range e.Transitions {
		if t.Role == "access" {
			series.Values[t.Visit] = float64(t.Ceiling)
		}
	}
	return series
}

func drawEpisodes(r *Result, number int, caption string, episodes []episode) error {
	var ceilings, totals []figure.Series
	for _, e := range episodes {
		total := figure.Series{Name: e.Name}
		for visit := range e.Visits {
			total.Values = append(total.Values, float64(count(e.Additions, func(a trial.Addition) bool { return a.Visit <= visit })))
		}
		ceilings, totals = append(ceilings, e.ceilings()), append(totals, total)
	}
	return r.draw(number, caption, figure.Ceilings("The access role's ceiling", 1, ceilings...), figure.ByVisit("Effects of all four roles", "effects so far", 1, totals...))
}
