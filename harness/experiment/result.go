package experiment

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tac/tac/harness/internal/figure"
)

// Verdict is how a measured figure stands to the paper's.
type Verdict string

// Only Differs fails.
const (
	Reproduced  Verdict = "reproduced"
	Substituted Verdict = "substituted" // equal, on other cases, data, hosts or builds than the paper's
	Informative Verdict = "informative" // shown, and free to differ
	NotRun      Verdict = "not run"     // optional, and this system lacks what it needs
	Differs     Verdict = "DIFFERS"
)

// Cell is a figure of the paper's beside the measured one. One that the paper lacks has only Measured.
type Cell struct {
	Paper    string  `json:"paper,omitempty"`
	Measured string  `json:"measured"`
	Verdict  Verdict `json:"verdict,omitempty"`
}

// Claim is a named figure.
type Claim struct {
	Name string `json:"name"`
	Cell
}

// Table has a header, and rows whose first cell names them.
type Table struct {
	Name   string   `json:"name"`
	Title  string   `json:"title"`
	Header []string `json:"header"`
	Rows   [][]Cell `json:"rows"`
}

// Figure is a drawing.
type Figure struct {
	Number  int    `json:"number"`
	Caption string `json:"caption"`
	SVG     []byte `json:"-"`
}

// File is the name of the figure's file.
func (f Figure) File() string { return fmt.Sprintf("figure-%d.svg", f.Number) }

// Result is one experiment's outcome.
type Result struct {
	ID          string      `json:"id"`
	Title       string      `json:"title"`
	Environment Environment `json:"environment"`
	Notes       []string    `json:"notes"`
	Claims      []Claim     `json:"claims"`
	Tables      []Table     `json:"tables,omitempty"`
	Figures     []Figure    `json:"figures,omitempty"`
	// Problems names cases that were not as expected, and Error what cut the experiment short.
	Problems []string `json:"problems,omitempty"`
	Error    string   `json:"error,omitempty"`
	// Samples is the raw data, under a header row.
	Samples [][]string `json:"-"`

	measured []measurement
	tables   map[string][][]string // rows, by the name of the paper's table
}

type measurement struct {
	name, value string
	of          string  // the corpus, where there may be several
	verdict     Verdict // if it is not for the paper's figure to give
}

func measure[V int | string](r *Result, name string, value V) {
	r.measured = append(r.measured, measurement{name: name, value: fmt.Sprint(value)})
}

func (r *Result) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *Result) row(table string, cells ...string) { r.tables[table] = append(r.tables[table], cells) }

func (r *Result) sample(cells ...string) { r.Samples = append(r.Samples, cells) }

// table adds one that the paper does not have. Its first row is the header.
func (r *Result) table(name, title string, rows [][]string) {
	t := Table{Name: name, Title: title, Header: rows[0]}
	for _, row := range rows[1:] {
		var cells []Cell
		for _, text := range row {
			cells = append(cells, Cell{Measured: text})
		}
		t.Rows = append(t.Rows, cells)
	}
	r.Tables = append(r.Tables, t)
}

func (r *Result) draw(number int, caption string, panels ...figure.Panel) error {
	svg, err := figure.SVG(panels...)
	if err == nil {
		r.Figures = append(r.Figures, Figure{number, caption, svg})
	}
	return err
}

// agreed is the value that all runs gave or, if they differ, each of them.
func agreed(values []string) string {
	if distinct := slices.Compact(slices.Sorted(slices.Values(values))); len(distinct) != 1 {
		return fmt.Sprintf("%q", values)
	}
	return values[0]
}

var itoa = strconv.Itoa

// Cells calls visit for every figure that is set against the paper.
func (r *Result) Cells(visit func(name string, cell Cell)) {
	for _, claim := range r.Claims {
		visit(claim.Name, claim.Cell)
	}
	for _, t := range r.Tables {
		for _, row := range t.Rows {
			for column, cell := range row {
				if cell.Verdict != "" {
					visit(fmt.Sprintf("%s, %s, %s", t.Name, row[0].Measured, t.Header[column]), cell)
				}
			}
		}
	}
}

// Err shows both values of every figure that differs.
func (r *Result) Err() error {
	if r.Error != "" {
		return errors.New(r.Error)
	}
	var problems []error
	for _, problem := range r.Problems {
		problems = append(problems, errors.New(problem))
	}
	r.Cells(func(name string, cell Cell) {
		if cell.Verdict == Differs {
			problems = append(problems, fmt.Errorf("%s: the paper has %q, and this run %q", name, cell.Paper, cell.Measured))
		}
	})
	return errors.Join(problems...)
}

// Summary counts the figures by verdict.
func (r *Result) Summary() string {
	counts := map[Verdict]int{}
	r.Cells(func(_ string, cell Cell) { counts[cell.Verdict]++ })
	var parts []string
	for _, verdict := range []Verdict{Differs, Reproduced, Substituted, Informative, NotRun} {
		if counts[verdict] > 0 {
			parts = append(parts, fmt.Sprint(counts[verdict], " ", verdict))
		}
	}
	return "the paper's figures: " + strings.Join(parts, ", ")
}
