package verify

import (
	"cmp"
	"encoding/xml"
	"fmt"

	"github.com/tac/tac/harness/experiment"
	"github.com/tac/tac/model"
	"github.com/tac/tac/mutants"
	"github.com/tac/tac/proptest"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     float64     `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitMessage `xml:"failure"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
}

// add takes a check that ran and holds, that did not run, or else failed.
func (s *junitSuite) add(name string, holds, ran bool, message string) {
	c := junitCase{Class: s.Name, Name: name}
	if !ran {
		c.Skipped, s.Skipped = &junitMessage{message}, s.Skipped+1
	} else if !holds {
		c.Failure, s.Failures = &junitMessage{message}, s.Failures+1
	}
	s.Tests, s.Cases = s.Tests+1, append(s.Cases, c)
}

// junit has one suite a stage, with a case for the stage and one for each of its checks. A recorded
// proof counts as skipped.
func (r *Report) junit() ([]byte, error) {
	var document struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}
	for _, stage := range r.Stages {
		s := junitSuite{Name: stage.Name, Time: stage.Seconds}
		s.add("the stage", stage.Verdict == Passed, stage.Verdict == Passed || stage.Verdict == Failed, cmp.Or(stage.Failure, string(stage.Verdict)))
		r.addChecks(&s)
		document.Suites = append(document.Suites, s)
	}
	text, err := xml.MarshalIndent(document, "", " ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, text), err
}

func (r *Report) addChecks(s *junitSuite) {
	switch {
	case s.Name == "proofs" && r.Proofs != nil:
		for _, theory := range r.Proofs.Theories {
			addLemmas(s, theory.Name, theory.Run)
			for _, mutant := range theory.Mutants {
				addLemmas(s, theory.Name+" without "+mutant.ID, mutant.Run)
			}
		}
	case s.Name == "properties" && r.Properties != nil:
		for _, p := range r.Properties.Results {
			s.add(p.Name, p.Verdict == proptest.Passed, p.Verdict != proptest.NotRun, p.Detail)
		}
	case s.Name == "mutants" && r.Mutants != nil:
		for _, m := range r.Mutants.Results {
			s.add(m.ID, m.AsExpected(), m.Verdict != mutants.NotRun, string(m.Verdict)+" "+m.Detail)
		}
	case s.Name == "bridge" && r.Bridge != nil:
		for _, a := range r.Bridge.Attacks {
			s.add(a.ID, a.BreaksMutant, a.NotReplayed == "", a.Problem+a.NotReplayed)
		}
	}
	for _, e := range r.Experiments {
		e.Cells(func(name string, cell experiment.Cell) {
			if e.ID == s.Name && cell.Verdict != experiment.Informative {
				s.add(name, cell.Verdict != experiment.Differs, cell.Verdict != experiment.NotRun, cell.Text())
			}
		})
	}
}

func addLemmas(s *junitSuite, job string, run model.Run) {
	for _, lemma := range run.Lemmas {
		if run.Origin == model.Recorded {
			s.add(job+": "+lemma.Name, false, false, string(Recorded))
		} else {
			s.add(job+": "+lemma.Name, lemma.Verdict == lemma.Expected && len(run.Problems) == 0, true, fmt.Sprint(lemma.Verdict, " ", run.Problems))
		}
	}
}
