package campaign

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tac/tac/internal/excuse"
	"github.com/tac/tac/model"
	"github.com/tac/tac/model/internal/spthy"
	"github.com/tac/tac/model/internal/trace"
)

// Verdict is what became of a mutant.
type Verdict string

// Survived and NotRun fail a campaign, and so does Undecided without an excuse that gives its reason.
const (
	Caught    Verdict = "caught"     // a lemma is falsified, and the honest runs are still possible
	Survived  Verdict = "survived"   // every lemma holds
	Excused   Verdict = "excused"    // it survived, and an excuse says why
	Undecided Verdict = "undecided"  // no lemma fell, and a search did not end
	IllFormed Verdict = "ill-formed" // Tamarin warns of it, so its verdicts mean nothing
	Blocked   Verdict = "blocked"    // it makes an honest run impossible
	NotRun    Verdict = "not run"
)

// Report is the result of [Run].
type Report struct {
	Theory  string `json:"theory"`
	Tamarin string `json:"tamarin,omitempty"`
	Maude   string `json:"maude,omitempty"`
	// TamarinRS is the version of the second prover, if that searched first.
	TamarinRS string   `json:"tamarin_rs,omitempty"`
	Mutants   []Mutant `json:"mutants"`
	// Spared names the checks that get no mutant.
	Spared []spthy.Spared `json:"spared,omitempty"`
	// Lemmas are the columns of the matrix whose rows are the mutants.
	Lemmas []Lemma `json:"lemmas"`
	// Whole says that every derived mutant was tried, and Listed that none was meant to be.
	Whole  bool `json:"whole"`
	Listed bool `json:"listed,omitempty"`
	// Stopped says why the campaign ended early, if it did.
	Stopped string `json:"stopped,omitempty"`
	// Seconds is the time of all the provers that ran on mutants, added up.
	Seconds  float64  `json:"seconds"`
	Notes    []string `json:"notes,omitempty"`
	Problems []string `json:"problems,omitempty"`
}

// Mutant is one row of the matrix. A lemma that is in neither Falls nor Holds has no verdict on it.
type Mutant struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Operator string `json:"operator"`
	// Side is protocol, or else attacker or claims for a mutant that changes only the rules of those.
	Side   string `json:"side"`
	Rule   string `json:"rule,omitempty"`
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Before string `json:"before"`
	After  string `json:"after"`

	Verdict Verdict        `json:"verdict"`
	Origin  model.Origin   `json:"origin"`
	Detail  string         `json:"detail,omitempty"`
	Excuse  *excuse.Excuse `json:"excuse,omitempty"`
	Falls   []string       `json:"falls,omitempty"`
	Holds   []string       `json:"holds,omitempty"`
	Attacks []Attack       `json:"attacks,omitempty"`
}

// Attack is a run of a mutant that falsifies lemmas.
type Attack struct {
	Lemmas []string `json:"lemmas"`
	// Checked says that the trace checker has just accepted it.
	Checked bool     `json:"checked"`
	Story   []string `json:"story"`
	// Steps is the run itself, if it is checked.
	Steps []trace.Step `json:"-"`
	// Supplied is the file and line of an attack that someone wrote down.
	Supplied string `json:"supplied,omitempty"`
}

// Lemma is one column of the matrix.
type Lemma struct {
	Name    string `json:"name"`
	Meaning string `json:"meaning,omitempty"`
	// FallsTo holds the ids of the derived mutants that falsify the lemma, and Named the hand-written ones that do.
	FallsTo []string `json:"falls_to"`
	Named   []string `json:"named,omitempty"`
	// Open counts the mutants on which the lemma has no verdict.
	Open int `json:"open"`
	// RestsOn names a restriction if every mutant in FallsTo drops it, or drops an action that it reads.
	RestsOn string `json:"rests_on,omitempty"`
}

func (c *campaign) report(derived, trials []*trial) *Report {
	r := &Report{Theory: c.base.Theory, Tamarin: c.versions.Tamarin, Maude: c.versions.Maude, TamarinRS: c.versions.Second,
		Listed: c.List, Stopped: c.stopped, Spared: c.spared, Notes: c.notes, Problems: c.problems,
		Whole: len(c.Patches) == 0 && !slices.ContainsFunc(derived, func(t *trial) bool { return t.verdict == "" })}
	for _, t := range trials {
		r.Mutants, r.Seconds = append(r.Mutants, t.row()), r.Seconds+t.seconds
		r.Problems = append(r.Problems, t.faults...)
	}
	for _, name := range c.claims {
		r.Lemmas = append(r.Lemmas, c.column(name, trials))
	}
	if len(c.Patches) == 0 {
		r.Problems = slices.Concat(r.Problems, c.staleExcuses(derived), c.staleAttacks(derived))
	}
	return r
}

func (t *trial) row() Mutant {
	m := Mutant{ID: t.id(), Name: t.Name, Operator: string(t.Operator), Side: string(t.Side), Rule: t.Rule, File: t.File, Line: t.Line,
		Before: t.Before, After: t.After, Verdict: t.verdict, Detail: t.detail, Attacks: t.attacks}
	switch {
	case t.verdict == "":
		m.Verdict, m.Origin, m.Detail, m.Attacks = NotRun, model.NotRun, t.stopped, nil
	case t.verdict == NotRun:
		m.Verdict, m.Origin = NotRun, model.NotRun
	case t.seconds > 0:
		m.Origin = model.Fresh
	case t.ledger.cached[t.Name].Tamarin != "" || t.own():
		m.Origin = model.Cached
	default:
		m.Origin = model.Recorded
	}
	for _, lemma := range t.universal() {
		if t.falsifies(lemma) {
			m.Falls = append(m.Falls, lemma)
		} else if t.holds[lemma] {
			m.Holds = append(m.Holds, lemma)
		}
	}
	if e, ok := t.excuses[t.Name]; ok && (t.verdict == Undecided || t.verdict == Survived && e.Kind != undecided) {
		if m.Excuse = &e; t.verdict == Survived {
			m.Verdict = Excused
		}
	}
	return m
}

func (c *campaign) column(name string, trials []*trial) Lemma {
	heading, _ := c.base.Outline.Lemma(name)
	lemma := Lemma{Name: name, Meaning: heading.Meaning, Named: c.named[name]}
	var falls []spthy.Change
	for _, t := range trials {
		if t.falsifies(name) {
			lemma.FallsTo, falls = append(lemma.FallsTo, t.id()), append(falls, t.Change)
		} else if !t.holds[name] && t.verdict != IllFormed && t.verdict != Blocked {
			lemma.Open++
		}
	}
	lemma.RestsOn = c.base.Outline.SoleRestriction(falls)
	return lemma
}

// staleExcuses names each excuse that the campaign refutes.
func (c *campaign) staleExcuses(derived []*trial) []string {
	var problems []string
	for _, name := range slices.Sorted(maps.Keys(c.excuses)) {
		e, fault := c.excuses[name], "there is no such mutant"
		if at := slices.IndexFunc(derived, func(t *trial) bool { return t.Name == name }); at >= 0 {
			verdict := derived[at].verdict
			if verdict != Caught && verdict != IllFormed && verdict != Blocked {
				continue
			}
			fault = "the mutant is " + string(verdict)
		}
		problems = append(problems, fmt.Sprintf("%s:%d: remove the excuse for %q: %s", c.excusesFile, e.Line, name, fault))
	}
	return problems
}

// Fails reports whether the mutant keeps its campaign from passing.
func (m Mutant) Fails() bool {
	return m.Verdict == Survived || m.Verdict == NotRun || m.Verdict == Undecided && m.Excuse == nil ||
		m.Operator == string(patched) && m.Verdict != Caught
}

// With lists the mutants that have one of the verdicts.
func (r *Report) With(verdicts ...Verdict) []Mutant {
	return slices.DeleteFunc(slices.Clone(r.Mutants), func(m Mutant) bool { return !slices.Contains(verdicts, m.Verdict) })
}

// Apart reports whether the mutant changes only the attacker's or the claims' rules, and so not the protocol.
func (m Mutant) Apart() bool { return m.Side != string(spthy.Protocol) }

// Unneeded lists the protocol's checks that no lemma needs.
func (r *Report) Unneeded() []Mutant {
	return slices.DeleteFunc(r.With(Survived, Excused), Mutant.Apart)
}

// Untested lists the mutants whose verdicts mean nothing, and that therefore leave their checks untested.
func (r *Report) Untested() []Mutant { return r.With(IllFormed, Blocked) }

// emptiness says why a campaign shows too little to pass, or is "".
func (r *Report) emptiness() string {
	switch untested := len(r.Untested()); {
	case untested > 0 && (untested == len(r.Mutants) || r.Whole && 2*untested > len(r.Mutants)):
		return fmt.Sprintf("%d of %d mutants are ill-formed or blocked, so the campaign says little of the lemmas", untested, len(r.Mutants))
	case r.Whole && len(slices.DeleteFunc(r.With(Caught), Mutant.Apart)) == 0:
		return "no mutant of the protocol is caught, so nothing shows that a lemma can be false"
	}
	return ""
}

// Unfalsified lists the lemmas that no mutant was seen to falsify. It takes a whole campaign to tell.
func (r *Report) Unfalsified() []Lemma {
	return slices.DeleteFunc(slices.Clone(r.Lemmas), func(l Lemma) bool { return !r.Whole || len(l.FallsTo)+len(l.Named) > 0 })
}

// Assumed lists the lemmas that rest on a single restriction, which is assumed and not proved.
func (r *Report) Assumed() []Lemma {
	return slices.DeleteFunc(slices.Clone(r.Lemmas), func(l Lemma) bool { return !r.Whole || l.RestsOn == "" })
}

// Err names every failure, one a line.
func (r *Report) Err() error {
	problems := slices.Clone(r.Problems)
	missing, untried := 0, 0
	for _, m := range r.Mutants {
		switch {
		case r.Listed || !m.Fails():
		case m.Detail == notCovered:
			missing++
		case m.Verdict == NotRun && r.Stopped != "":
			untried++
		case m.Verdict == Undecided:
			problems = append(problems, fmt.Sprintf("undecided, and no excuse states the reason: %s", m.Name))
		default:
			problems = append(problems, strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", m.Verdict, m.Name, m.Detail), ": "))
		}
	}
	if missing > 0 {
		problems = append(problems, fmt.Sprintf("the records do not cover %d of the mutants: run `tacverify mutate %s --record` "+
			"with Tamarin installed", missing, r.Theory))
	}
	if untried > 0 {
		problems = append(problems, fmt.Sprintf("%s with %d of the mutants not run: the same command goes on from there", r.Stopped, untried))
	}
	if reason := r.emptiness(); reason != "" && missing == 0 {
		problems = append(problems, reason)
	}
	if len(problems) == 0 {
		return nil
	}
	return errors.New(r.Theory + ": " + strings.Join(problems, "\n"+r.Theory+": "))
}

// Summary counts the verdicts, and says where they came from.
func (r *Report) Summary() string {
	if r.Listed {
		return fmt.Sprintf("%d mutants of %s, none tried", len(r.Mutants), r.Theory)
	}
	counts := []string{fmt.Sprintf("%d caught", len(r.With(Caught)))}
	for _, verdict := range []Verdict{Survived, Excused, Undecided, IllFormed, Blocked, NotRun} {
		if n := len(r.With(verdict)); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, verdict))
		}
	}
	summary := fmt.Sprintf("%d mutants of %s: %s", len(r.Mutants), r.Theory, strings.Join(counts, ", "))
	if apart := len(slices.DeleteFunc(slices.Clone(r.Mutants), func(m Mutant) bool { return !m.Apart() })); apart > 0 {
		summary += fmt.Sprintf("; %d of the %d change only the attacker's or the claims' rules", apart, len(r.Mutants))
	}
	recorded := slices.DeleteFunc(slices.Clone(r.Mutants), func(m Mutant) bool { return m.Origin != model.Recorded })
	if len(recorded) > 0 {
		summary += fmt.Sprintf(" (%d from records, not re-proved)", len(recorded))
	}
	return summary
}
