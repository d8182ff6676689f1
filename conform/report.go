package conform

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/tac/tac/internal/junit"
	"github.com/tac/tac/spec"
)

// Service stands beside the clauses of spec/protocol.md for the service's description: its statuses, bodies and
// tokens, and that it answers at all.
const Service = "HTTP"

// unseen says why no answer over HTTP bears on a clause.
var unseen = map[string]string{
	"D1": "over HTTP the executor holds the bytes",
	"R1": aboutFiles, "R2": aboutFiles, "R3": aboutFiles, "R4": aboutFiles, "R5": aboutFiles, "R6": aboutFiles, "R7": aboutFiles,
}

const aboutFiles = "it is about the store's files"

// partlySeen says which part of a clause cannot be seen over HTTP.
var partlySeen = map[string]string{
	"D4": "an executor is no transactional sink",
	"D6": "no write to the archive is made to fail, and its syncs are seen only by strace",
	"D7": "the archive is altered in one way, and the store's own state in none",
	"F5": "no commit or disk is made to fail, and syncs are seen only by strace",
	"L1": "the log is compared only through a checkpoint's head, which covers no stored payload",
	"L3": "a checkpoint's signature cannot be checked without the consumer's key",
}

// featureOf gives the optional route or file without which a clause cannot be seen.
var featureOf = map[string]Feature{"D6": Archive, "D7": Archive, "D9": Resolving, "L1": Checkpoints, "L3": Checkpoints}

// overHTTP reports whether answers alone can bear on a clause.
func overHTTP(clause string) bool { return unseen[clause] == "" && featureOf[clause] != Archive }

// Verdict is how a target stands to a clause.
type Verdict string

// Only Failed fails.
const (
	Holds  Verdict = "holds"
	Partly Verdict = "partly run" // what ran holds
	NotRun Verdict = "not run"
	Failed Verdict = "FAILED"
)

// Clause is the verdict on one clause.
type Clause struct {
	ID      string  `json:"id"`
	Verdict Verdict `json:"verdict"`
	// Cases counts those that exercised the clause or broke it, and Broken the latter.
	Cases  int `json:"cases"`
	Broken int `json:"broken,omitempty"`
	// Note says what did not run.
	Note string `json:"note,omitempty"`
}

// Report is the result of [Run].
type Report struct {
	// Verdict is the last line. It starts with "conforms" only if every case was chosen, and none failed.
	Verdict  string    `json:"verdict"`
	Clauses  []Clause  `json:"clauses"`
	Failures []Failure `json:"failures,omitempty"`
	Lacks    []Feature `json:"lacks,omitempty"`
	// Played and Skipped count cases.
	Played  int `json:"played"`
	Skipped int `json:"skipped"`
	// Problem is a reason to fail that lies in no clause.
	Problem string `json:"problem,omitempty"`
}

func (r *run) report(outcomes []outcome, failures []Failure) *Report {
	report := &Report{Failures: failures, Lacks: r.lacks}
	for _, o := range outcomes {
		if o.skipped == "" {
			report.Played++
		}
	}
	report.Skipped = len(outcomes) - report.Played
	for _, clause := range append(spec.Clauses(), spec.Clause{ID: Service}) {
		report.Clauses = append(report.Clauses, r.judge(clause, outcomes))
	}
	switch {
	case r.RequireAll && len(r.lacks) > 0:
		report.Problem = "every extension and route is required, and " + r.lacks[0].lacking()
	case report.Played == 0:
		report.Problem = "no case ran: " + outcomes[0].skipped
	}
	switch err := report.Err(); {
	case err != nil:
		report.Verdict = "does not conform: " + err.Error()
	case r.whole():
		report.Verdict = "conforms: " + report.Summary()
	default:
		report.Verdict = "what was chosen holds: " + report.Summary()
	}
	return report
}

func (r *run) judge(clause spec.Clause, outcomes []outcome) Clause {
	c := Clause{ID: clause.ID}
	for _, o := range outcomes {
		breaks := slices.Contains(clausesOf(o.failure), c.ID)
		if breaks {
			c.Broken++
		}
		if breaks || slices.Contains(o.clauses, c.ID) || c.ID == Service && o.skipped == "" {
			c.Cases++
		}
	}
	switch absent := r.absent(clause); {
	case c.Broken > 0:
		c.Verdict = Failed
	case absent != "":
		c.Verdict, c.Cases, c.Note = NotRun, 0, absent
	case c.Cases == 0:
		c.Verdict, c.Note = NotRun, cmp.Or(r.stopped, "no case that ran reached it")
	default:
		c.Verdict, c.Note = Holds, cmp.Or(r.stopped, partlySeen[c.ID])
		if c.ID == "F6" && r.Command.Nodes < 2 {
			c.Note = "the target has one node, so no two processes share its store"
		}
		if c.Note != "" {
			c.Verdict = Partly
		}
	}
	return c
}

// absent says why no case can show that this target meets a clause.
func (r *run) absent(clause spec.Clause) string {
	needs := cmp.Or(Feature(clause.Extension), featureOf[clause.ID])
	if slices.Contains(r.lacks, needs) {
		return needs.lacking()
	}
	return unseen[clause.ID]
}

// With lists the clauses that have a verdict.
func (r *Report) With(verdict Verdict) (ids []string) {
	for _, c := range r.Clauses {
		if c.Verdict == verdict {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

// Err is nil unless the target does not conform.
func (r *Report) Err() error {
	if failed := r.With(Failed); len(failed) > 0 {
		return errors.New("it fails " + strings.Join(failed, ", "))
	}
	if r.Problem != "" {
		return errors.New(r.Problem)
	}
	return nil
}

// Summary counts the cases, and the verdicts on the protocol's clauses.
func (r *Report) Summary() string {
	counts := map[Verdict]int{}
	for _, c := range r.Clauses {
		if c.ID != Service {
			counts[c.Verdict]++
		}
	}
	summary := fmt.Sprintf("in %d cases, %d clauses hold", r.Played, counts[Holds])
	for _, verdict := range []Verdict{Failed, Partly, NotRun} {
		if counts[verdict] > 0 {
			summary += fmt.Sprintf(", %d %s", counts[verdict], verdict)
		}
	}
	return summary
}

// Print writes each failure, and the table of clauses.
func (r *Report) Print(w io.Writer) {
	for _, f := range r.Failures {
		fmt.Fprintf(w, "\n%s failed:\n  %s\n", strings.Join(f.Clauses, " or "), strings.ReplaceAll(f.String(), "\n", "\n  "))
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nCLAUSE\tVERDICT\tCASES\tNOTE")
	for _, c := range r.Clauses {
		note := c.Note
		if c.Broken > 0 {
			note = fmt.Sprint("in ", c.Broken, " of them")
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\n", c.ID, c.Verdict, c.Cases, note)
	}
	table.Flush()
	fmt.Fprintln(w)
	for _, feature := range r.Lacks {
		fmt.Fprintf(w, "The target lacks %s.\n", feature)
	}
	if r.Skipped > 0 {
		fmt.Fprintf(w, "%d of %d cases did not run.\n", r.Skipped, r.Skipped+r.Played)
	}
}

// AddTo gives a suite one check for each clause. What did not run is skipped, and so is the rest of a clause
// that ran in part.
func (r *Report) AddTo(suite *junit.Suite) {
	for _, c := range r.Clauses {
		text := c.Note
		if at := slices.IndexFunc(r.Failures, func(f Failure) bool { return slices.Contains(f.Clauses, c.ID) }); at >= 0 {
			text = r.Failures[at].String()
		}
		suite.Add(c.ID, c.Verdict != Failed, c.Verdict != NotRun, text)
		if c.Verdict == Partly {
			suite.Add(c.ID+", the rest", false, false, text)
		}
	}
	if r.Problem != "" {
		suite.Add("the run", false, true, r.Problem)
	}
}
