package mutants

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/tac/tac/mutants/internal/derive"
)

// Position is a place in a file. Both numbers start at 1.
type Position struct {
	Line   int `json:"line"`
	Column int `json:"column"`
}

func positionOf(text []byte, offset int) Position {
	before := text[:offset]
	return Position{1 + bytes.Count(before, []byte("\n")), 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])}
}

// Generated is what became of one generated mutant.
type Generated struct {
	ID       string   `json:"id"`
	Name     string   `json:"name"`
	Operator string   `json:"operator"`
	File     string   `json:"file"`
	Start    Position `json:"start"`
	End      Position `json:"end"`
	Verdict  Verdict  `json:"verdict"`
	// By is the run that noticed it, and Detail how. For one that is excused, Detail is the excuse.
	By     string `json:"by,omitempty"`
	Detail string `json:"detail,omitempty"`
	// Tried counts its runs. One that no run would change has none.
	Tried int `json:"tried"`
	// Cached says that the verdict rests on earlier runs on this machine, of which nothing has changed.
	Cached bool   `json:"cached,omitempty"`
	Diff   string `json:"diff"`

	replacement string
}

// Change is the mutant's name without its function.
func (g Generated) Change() string {
	_, change, _ := strings.Cut(g.Name, ": ")
	return change
}

// rerun returns the command that tries the mutant again.
func (g Generated) rerun() string { return "go run ./cmd/tacverify mutate --generated --only " + g.ID }

// String gives the mutant's place, its diff and the command that runs it again.
func (g Generated) String() string {
	why := fmt.Sprintf("%s %d runs that it changes", g.Verdict, g.Tried)
	switch {
	case g.Verdict != Survived:
		why = string(g.Verdict) + ": " + g.Detail
	case g.Tried == 0:
		why = "survived, and no case reaches it with values that it would change"
	case g.Detail != "":
		why += fmt.Sprintf("; in the last, %.300s", g.Detail)
	}
	return fmt.Sprintf("%s:%d: %s\n  %s\n%s  %s\n", g.File, g.Start.Line, g.Name, why, g.Diff, g.rerun())
}

// GeneratedReport is the result of [Builder.RunGenerated]. As JSON it lists only the survivors;
// [GeneratedReport.Elements] has every mutant.
type GeneratedReport struct {
	Seed   int64           `json:"seed"`
	Counts map[Verdict]int `json:"counts"`
	// Packages has the counts of each package, by its folder.
	Packages  map[string]map[Verdict]int `json:"packages"`
	Survivors []Generated                `json:"survivors"`
	// Problems are excuses that are stale or wrong, and a case that the clean code fails.
	Problems []string    `json:"problems,omitempty"`
	Results  []Generated `json:"-"`

	sources map[string][]byte
}

// Source returns the text of a file that has mutants.
func (r GeneratedReport) Source(file string) string { return string(r.sources[file]) }

func (r *GeneratedReport) add(tried []*quarry) {
	for _, q := range tried {
		text := r.sources[q.File]
		g := Generated{
			ID: q.ID(), Name: q.Name, Operator: string(q.Operator), File: q.File,
			Start: positionOf(text, q.Start), End: positionOf(text, q.End),
			Verdict: q.verdict, Detail: q.detail, Tried: q.tried, Cached: q.tried > 0 && !q.ranNow,
			Diff: diff(text, q.Mutant), replacement: q.Replacement,
		}
		if q.by != nil {
			g.By = q.by.name
		}
		if q.excuse != nil && q.by != nil {
			r.Problems = append(r.Problems, fmt.Sprintf("%s:%d: the excuse is wrong, since %s notices %s: %.300s",
				excusesFile, q.excuse.Line, g.By, g.Name, g.Detail))
		} else if q.excuse != nil && q.verdict != NotRun {
			g.Verdict, g.Detail = Excused, q.excuse.String()
		}
		if g.Verdict == Survived {
			r.Survivors = append(r.Survivors, g)
		}
		r.Results = append(r.Results, g)
	}
	r.Counts, r.Packages = r.tally(), map[string]map[Verdict]int{}
	for _, g := range r.Results {
		dir := path.Dir(g.File)
		if r.Packages[dir] == nil {
			r.Packages[dir] = map[Verdict]int{}
		}
		r.Packages[dir][g.Verdict]++
	}
}

func (r GeneratedReport) tally() map[Verdict]int {
	counts := map[Verdict]int{}
	for _, g := range r.Results {
		counts[g.Verdict]++
	}
	return counts
}

// diff shows the lines of a mutant before and after, indented.
func diff(text []byte, m derive.Mutant) string {
	before, _, _ := bytes.Cut(text[bytes.LastIndexByte(text[:m.Start], '\n')+1:m.Start], []byte("\n"))
	after, _, _ := bytes.Cut(text[m.End:], []byte("\n"))
	var out strings.Builder
	for i, middle := range []string{string(text[m.Start:m.End]), m.Replacement} {
		for line := range strings.Lines(strings.TrimSpace(string(before) + middle + string(after))) {
			fmt.Fprintf(&out, "  %c %s\n", "-+"[i], strings.TrimSpace(line))
		}
	}
	return out.String()
}

// Err names every survivor and every problem. It is one too if there are mutants and none could run.
func (r GeneratedReport) Err() error {
	lines := slices.Clone(r.Problems)
	if len(r.Results) > 0 && !slices.ContainsFunc(r.Results, func(g Generated) bool { return g.Verdict != NotRun }) {
		lines = append(lines, "no mutant ran")
	}
	for _, survivor := range r.Survivors {
		lines = append(lines, survivor.String())
	}
	if len(lines) == 0 {
		return nil
	}
	return errors.New(strings.TrimSpace(strings.Join(lines, "\n")))
}

// Summary counts the mutants by verdict.
func (r GeneratedReport) Summary() string {
	if len(r.Results) == 0 {
		return "no generated mutant was tried"
	}
	var counts []string
	tally, cached := r.tally(), 0
	for _, verdict := range columns {
		if verdict != NotRun || tally[verdict] > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", tally[verdict], verdict))
		}
	}
	for _, g := range r.Results {
		if g.Cached {
			cached++
		}
	}
	return fmt.Sprintf("%d generated mutants: %s%s", len(r.Results), strings.Join(counts, ", "), cachedNote(cached))
}

var columns = []Verdict{Caught, Wording, TimedOut, Crashed, Excused, Survived, NotRun}

// Table has a heading, and a row for each package: how many of its mutants ended in each verdict.
func (r GeneratedReport) Table() [][]string {
	rows := [][]string{{"package"}}
	for _, verdict := range columns {
		rows[0] = append(rows[0], string(verdict))
	}
	for _, dir := range slices.Sorted(maps.Keys(r.Packages)) {
		row := []string{dir}
		for _, verdict := range columns {
			row = append(row, strconv.Itoa(r.Packages[dir][verdict]))
		}
		rows = append(rows, row)
	}
	return rows
}

// Print writes the survivors and problems, or each verdict if there are few, and then the table and the summary.
func (r GeneratedReport) Print(w io.Writer) {
	const few = 10
	for _, g := range r.Results {
		if len(r.Results) <= few && g.Verdict != Survived {
			fmt.Fprintf(w, "%s:%d: %s\n  %s %s\n  %s\n", g.File, g.Start.Line, g.Name, g.Verdict, g.By, g.Detail)
		}
	}
	if err := r.Err(); err != nil {
		fmt.Fprintf(w, "%v\n\n", err)
	}
	if len(r.Results) > few {
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		for _, row := range r.Table() {
			fmt.Fprintln(table, strings.Join(row, "\t"))
		}
		fmt.Fprintln(table)
		table.Flush()
	}
	fmt.Fprintln(w, r.Summary())
}
