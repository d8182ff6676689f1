package verify

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/tac/tac/internal/junit"
	"github.com/tac/tac/model"
	"github.com/tac/tac/model/campaign"
)

//go:embed theories.html
var theoriesHTML string

// theories accounts for every generated mutant of every theory. A catch rests on an attack, which the trace checker
// runs again here. So the prover is needed only for what the records do not cover, or if the proofs are to be fresh.
func (r *run) theories(ctx context.Context, _ *Stage) (string, error) {
	names, failures := campaign.Theories(r.Root)
	var summaries []string
	for _, name := range names {
		report, err := campaign.Run(ctx, r.Root, campaign.Options{Theory: name, Fresh: r.Prove.Fresh && r.Environment.Full, Progress: r.Lab.Progress})
		if err != nil {
			return "", err
		}
		r.Theories = append(r.Theories, report)
		failures = errors.Join(failures, report.Err())
		summaries = append(summaries, report.Summary())
	}
	return strings.Join(summaries, "; "), failures
}

// addTheories gives JUnit a case for each mutant. One without a verdict that was checked here counts as skipped.
func (r *Report) addTheories(s *junit.Suite) {
	for _, theory := range r.Theories {
		for _, m := range theory.Mutants {
			checked := m.Verdict == campaign.Caught || m.Verdict != campaign.Undecided && m.Origin != model.Recorded
			s.Add(theory.Theory+": "+m.Name, checked && !m.Fails(), checked || m.Fails(), fmt.Sprint(m.Verdict, " ", m.Outcome()))
		}
	}
}
