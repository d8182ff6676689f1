package verify

import (
	"cmp"
	"fmt"

	"github.com/tac/tac/harness/experiment"
	"github.com/tac/tac/internal/junit"
	"github.com/tac/tac/model"
	"github.com/tac/tac/mutants"
	"github.com/tac/tac/proptest"
)

// junit has one suite a stage, with a case for the stage and one for each of its checks. A recorded
// proof counts as skipped.
func (r *Report) junit() ([]byte, error) {
	var suites []junit.Suite
	for _, stage := range r.Stages {
		s := junit.Suite{Name: stage.Name, Time: stage.Seconds}
		s.Add("the stage", stage.Verdict == Passed, stage.Verdict == Passed || stage.Verdict == Failed, cmp.Or(stage.Failure, string(stage.Verdict)))
		r.addChecks(&s)
		suites = append(suites, s)
	}
	return junit.Encode(suites...)
}

func (r *Report) addChecks(s *junit.Suite) {
	switch {
	case s.Name == "proofs" && r.Proofs != nil:
		for _, theory := range r.Proofs.Theories {
			addLemmas(s, theory.Name, theory.Run)
			for _, mutant := range theory.Mutants {
				addLemmas(s, theory.Name+" without "+mutant.ID, mutant.Run)
			}
		}
	case s.Name == "theories":
		r.addTheories(s)
	case s.Name == "properties" && r.Properties != nil:
		for _, p := range r.Properties.Results {
			s.Add(p.Name, p.Verdict == proptest.Passed, p.Verdict != proptest.NotRun, p.Detail+"\n"+p.Counterexample)
		}
	case s.Name == "mutants" && r.Mutants != nil:
		for _, m := range r.Mutants.Results {
			s.Add(m.ID, m.AsExpected(), m.Verdict != mutants.NotRun, string(m.Verdict)+" "+m.Detail)
		}
	case s.Name == "generated" && r.Generated != nil:
		r.addGenerated(s)
	case s.Name == "conform" && r.Conform != nil:
		r.Conform.AddTo(s)
	case s.Name == "bridge" && r.Bridge != nil:
		for _, a := range r.Bridge.Attacks {
			s.Add(a.ID, a.BreaksMutant, a.NotReplayed == "", a.Problem+a.NotReplayed)
		}
	}
	for _, e := range r.Experiments {
		e.Cells(func(name string, cell experiment.Cell) {
			if e.ID == s.Name && cell.Verdict != experiment.Informative {
				s.Add(name, cell.Verdict != experiment.Differs, cell.Verdict != experiment.NotRun, cell.Text())
			}
		})
	}
}

func addLemmas(s *junit.Suite, job string, run model.Run) {
	for _, lemma := range run.Lemmas {
		if run.Origin == model.Recorded {
			s.Add(job+": "+lemma.Name, false, false, string(Recorded))
		} else {
			s.Add(job+": "+lemma.Name, lemma.Verdict == lemma.Expected && len(run.Problems) == 0, true, fmt.Sprint(lemma.Verdict, " ", run.Problems))
		}
	}
}
