package verify

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tac/tac/internal/junit"
	"github.com/tac/tac/model"
	"github.com/tac/tac/model/campaign"
)

//go:embed theories.html
var theoriesHTML string

// searchCap is no higher than the records' own, so that a search which they show not to end is not made again.
const searchCap = 25 * time.Second

// theories accounts for every generated mutant of every theory. A catch rests on an attack, which the trace checker
// runs again here. So the prover is needed only for what the records do not cover.
func (r *run) theories(ctx context.Context, _ *Stage) (string, error) {
	names, failures := campaign.Theories(r.Root)
	var summaries []string
	for _, name := range names {
		report, err := campaign.Run(ctx, r.Root, campaign.Options{Theory: name, Timeout: searchCap, Progress: r.Lab.Progress})
		if err != nil {
			return "", err
		}
		r.Theories = append(r.Theories, report)
		failures = errors.Join(failures, report.Err())
		summaries = append(summaries, report.Summary())
	}
	return strings.Join(summaries, "; "), failures
}

// checkedHere reports whether a mutant has a verdict that does not rest on a record's word.
func checkedHere(m campaign.Mutant) bool {
	return m.Verdict == campaign.Caught || m.Verdict != campaign.Undecided && m.Origin != model.Recorded
}

func (r *Report) uncheckedTheoryMutants() (n int) {
	for _, theory := range r.Theories {
		for _, m := range theory.Mutants {
			if !checkedHere(m) {
				n++
			}
		}
	}
	return n
}

// addTheories gives JUnit a case for each mutant. One without a verdict that was checked here counts as skipped.
func (r *Report) addTheories(s *junit.Suite) {
	for _, theory := range r.Theories {
		for _, m := range theory.Mutants {
			checked := checkedHere(m)
			s.Add(theory.Theory+": "+m.Name, checked && !m.Fails(), checked || m.Fails(), fmt.Sprint(m.Verdict, " ", m.Outcome()))
		}
	}
}
