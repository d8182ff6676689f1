package verify

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/tac/tac/conform"
	"github.com/tac/tac/harness/experiment"
	"github.com/tac/tac/harness/proof"
	"github.com/tac/tac/harness/replay"
	"github.com/tac/tac/internal/postgres"
	"github.com/tac/tac/model"
	"github.com/tac/tac/model/bridge"
	"github.com/tac/tac/model/campaign"
	"github.com/tac/tac/mutants"
	"github.com/tac/tac/proptest"
	"github.com/tac/tac/proptest/explore"
	"github.com/tac/tac/spec"
)

// Verdict is how a stage ended.
type Verdict string

// The verdicts.
const (
	Passed   Verdict = "passed"
	Partly   Verdict = "partly run" // what ran passed, and this system cannot run the rest
	Recorded Verdict = "recorded, not re-proved"
	NotRun   Verdict = "not run"
	Failed   Verdict = "FAILED"
)

// Stage is one row of the final table.
type Stage struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Summary string  `json:"summary"`
	Failure string  `json:"failure,omitempty"`
	Seconds float64 `json:"seconds"`
}

// Report is the result of [Run]. A part is nil if its stage did not get that far.
type Report struct {
	// Verdict is the last line. It starts with "verified" only if everything that it covers holds, and ran here. The
	// gate's proof alone may come from its record, and the verdict then says so.
	Verdict     string                 `json:"verdict"`
	Environment experiment.Environment `json:"environment"`
	Stages      []Stage                `json:"stages"`
	// WithoutPostgres is set if there was no server. The verdict is then about SQLite alone.
	WithoutPostgres bool `json:"without_postgres"`

	Mechanisms  []spec.Mechanism         `json:"mechanisms"`
	Proofs      *model.Report            `json:"proofs"`
	Theories    []*campaign.Report       `json:"theories"`
	Gate        *proof.Report            `json:"gate"`
	Machine     *explore.Report          `json:"machine"`
	Properties  *proptest.Report         `json:"properties"`
	Mutants     *mutants.Report          `json:"mutants"`
	Generated   *mutants.GeneratedReport `json:"generated"`
	Bridge      *bridge.Report           `json:"bridge"`
	Conform     *conform.Report          `json:"conform"`
	Replay      *replay.Report           `json:"replay"`
	Experiments []*experiment.Result     `json:"experiments"`
}

func (r *Report) stages(verdict Verdict) string {
	var names []string
	for _, s := range r.Stages {
		if s.Verdict == verdict {
			names = append(names, s.Name)
		}
	}
	return strings.Join(names, ", ")
}

func (r *Report) verdict() string {
	var caveats []string
	for _, verdict := range []Verdict{Partly, NotRun} {
		if names := r.stages(verdict); names != "" {
			caveats = append(caveats, fmt.Sprintf("%s: %s", verdict, names))
		}
	}
	if recorded := r.stages(Recorded); recorded != "" && recorded != gateStage {
		caveats = append(caveats, fmt.Sprintf("the proofs are %s: %s", Recorded, model.InstallHint))
	}
	headline := "verified: every stage holds"
	if r.WithoutPostgres {
		headline = "verified on SQLite: every stage holds"
	}
	switch failed := r.stages(Failed); {
	case failed != "":
		headline = "FAILED: " + failed
	case len(caveats) > 0 || len(r.Stages) == 0:
		headline = "what ran holds"
	}
	if r.Gate != nil && r.Gate.Recorded {
		caveats = append(caveats, "the gate's proof is read from its record, since z3 is not on PATH")
	}
	if n := r.uncheckedTheoryMutants(); n > 0 {
		caveats = append(caveats, fmt.Sprintf("%d of the theories' mutants are undecided, or excused by their records", n))
	}
	if r.WithoutPostgres {
		caveats = append(caveats, "PostgreSQL is not run, since "+postgres.Variable+" names no database")
	}
	return strings.Join(append([]string{headline}, caveats...), "; ")
}

// Err is nil unless a stage failed.
func (r *Report) Err() error {
	if failed := r.stages(Failed); failed != "" {
		return errors.New("failed stages: " + failed)
	}
	return nil
}

// Print writes each failure, the table of stages, where the reports are, and the verdict.
func (r *Report) Print(w io.Writer, dir string) {
	for _, s := range r.Stages {
		if s.Failure != "" {
			fmt.Fprintf(w, "\n%s failed:\n  %s\n", s.Name, strings.ReplaceAll(s.Failure, "\n", "\n  "))
		}
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nSTAGE\tVERDICT\tTIME\tRESULT")
	for _, s := range r.Stages {
		fmt.Fprintf(table, "%s\t%s\t%.0f s\t%s\n", s.Name, s.Verdict, s.Seconds, s.Summary)
	}
	table.Flush()
	fmt.Fprintf(w, "\nreport: %s\n%s\n", filepath.Join(dir, "index.html"), r.Verdict)
}

// Clear takes every verdict of an earlier run out of a folder, so that none outlasts a run that fails or is cut short.
func Clear(dir string) (err error) {
	names := []string{"index.html", "junit.xml", "verify.json", "mutation.json"}
	for _, id := range experiment.IDs() {
		names = append(names, id+".md", id+".json")
	}
	for _, name := range names {
		if unremoved := os.Remove(filepath.Join(dir, name)); !errors.Is(unremoved, fs.ErrNotExist) {
			err = errors.Join(err, unremoved)
		}
	}
	return err
}

// Write puts index.html, junit.xml, verify.json, mutation.json and each experiment's files into a folder.
func (r *Report) Write(dir string) error {
	var page bytes.Buffer
	data, dataErr := json.MarshalIndent(r, "", " ")
	junit, junitErr := r.junit()
	err := errors.Join(dataErr, junitErr, r.writePage(&page), os.MkdirAll(dir, 0o755))
	if err != nil {
		return err
	}
	for name, content := range map[string][]byte{"index.html": page.Bytes(), "junit.xml": junit, "verify.json": append(data, '\n')} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o644))
	}
	err = errors.Join(err, r.writeGenerated(dir))
	for _, result := range r.Experiments {
		err = errors.Join(err, result.Write(dir))
	}
	return err
}
