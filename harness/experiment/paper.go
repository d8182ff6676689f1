package experiment

import (
	"cmp"
	"slices"
	"strconv"
)

// paper is one experiment's part of paper.yaml.
type paper struct {
	Title  string       `yaml:"title"`
	Claims []paperClaim `yaml:"claims"`
	Tables []paperTable `yaml:"tables"`
}

type paperClaim struct {
	Name     string  `yaml:"name"`
	Paper    string  `yaml:"paper"`
	AtLeast  bool    `yaml:"at_least"`
	Optional bool    `yaml:"optional"`
	Label    Verdict `yaml:"label"`
}

type paperTable struct {
	Name        string     `yaml:"name"`
	Title       string     `yaml:"title"`
	Informative []string   `yaml:"informative"`
	Rows        [][]string `yaml:"rows"`
}

const notMeasured = "not measured"

func (c paperClaim) judge(measured string) Cell {
	cell := Cell{c.Paper, measured, cmp.Or(c.Label, Reproduced)}
	holds := measured == c.Paper
	if c.AtLeast {
		least, _ := strconv.Atoi(c.Paper)
		n, err := strconv.Atoi(measured)
		holds = err == nil && n >= least
	}
	switch {
	case measured == notMeasured && c.Optional:
		cell.Verdict = NotRun
	case measured == notMeasured, !holds && c.Label != Informative:
		cell.Verdict = Differs
	}
	return cell
}

// join sets what was measured against the paper. Neither side may have a name that the other lacks.
func (r *Result) join(p paper) {
	r.Title = p.Title
	for _, m := range r.measured {
		at := slices.IndexFunc(p.Claims, func(c paperClaim) bool { return c.Name == m.name })
		if at < 0 {
			r.Problems = append(r.Problems, "paper.yaml has no figure named "+m.name)
			continue
		}
		claim := Claim{m.name, p.Claims[at].judge(m.value)}
		if claim.Verdict = cmp.Or(m.verdict, claim.Verdict); m.of != "" {
			claim.Name += " (" + m.of + ")"
		}
		r.Claims = append(r.Claims, claim)
	}
	for _, c := range p.Claims {
		if !slices.ContainsFunc(r.measured, func(m measurement) bool { return m.name == c.Name }) {
			r.Claims = append(r.Claims, Claim{c.Name, c.judge(notMeasured)})
		}
	}
	for i, t := range p.Tables {
		if len(r.tables[t.Name]) >= len(t.Rows) {
			r.Problems = append(r.Problems, t.Name+" has more rows than the paper's")
		}
		r.Tables = slices.Insert(r.Tables, i, t.join(r.tables[t.Name]))
	}
}

func (t paperTable) join(measured [][]string) Table {
	table := Table{Name: t.Name, Title: t.Title, Header: t.Rows[0]}
	for _, want := range t.Rows[1:] {
		got := slices.Repeat([]string{notMeasured}, len(want))
		if at := slices.IndexFunc(measured, func(row []string) bool { return row[0] == want[0] }); at >= 0 {
			copy(got, measured[at])
		}
		cells := []Cell{{Measured: want[0]}}
		for column := 1; column < len(want); column++ {
			claim := paperClaim{Paper: want[column]}
			if slices.Contains(t.Informative, table.Header[column]) {
				claim.Label = Informative
			}
			cells = append(cells, claim.judge(got[column]))
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}
