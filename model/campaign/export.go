package campaign

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// export writes each mutant as a theory of its own, named THEORY-ID.spthy.
func (c *campaign) export(trials []*trial) error {
	if c.Export == "" {
		return nil
	}
	if err := os.MkdirAll(c.Export, 0o755); err != nil {
		return err
	}
	for _, t := range trials {
		if err := t.mutate(); err != nil {
			return fmt.Errorf("%s: %w", t.Name, err)
		}
		text := fmt.Sprintf("%s\n// A mutant of %s. %s\n", t.job.Source.Flat(), c.base.Theory, strings.Join(strings.Fields(t.Name), " "))
		if err := os.WriteFile(filepath.Join(c.Export, c.base.Theory+"-"+t.id()+".spthy"), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// cells gives a mutant's row of the matrix. A lemma without a verdict has an empty cell.
func (r *Report) cells(m Mutant, falls, holds string) []string {
	cells := make([]string, len(r.Lemmas))
	for i, lemma := range r.Lemmas {
		if slices.Contains(m.Falls, lemma.Name) {
			cells[i] = falls
		} else if slices.Contains(m.Holds, lemma.Name) {
			cells[i] = holds
		}
	}
	return cells
}

// CSV returns the matrix, with a row for each mutant and a column for each lemma.
func (r *Report) CSV() string {
	rows := [][]string{{"id", "mutant", "operator", "side", "verdict"}}
	for _, lemma := range r.Lemmas {
		rows[0] = append(rows[0], lemma.Name)
	}
	for _, m := range r.Mutants {
		name := m.Name
		if strings.IndexAny(name, "=+-@") == 0 { // A spreadsheet would run a patch of such a name as a formula.
			name = "./" + name
		}
		rows = append(rows, append([]string{m.ID, name, m.Operator, m.Side, string(m.Verdict)}, r.cells(m, "falsified", "verified")...))
	}
	var text strings.Builder
	_ = csv.NewWriter(&text).WriteAll(rows) // Writing to memory cannot fail.
	return text.String()
}

var latexText = strings.NewReplacer(`\`, `\textbackslash{}`, "{", `\{`, "}", `\}`, "$", `\$`, "&", `\&`, "#", `\#`, "%", `\%`, "_", `\_`,
	"~", `\textasciitilde{}`, "^", `\textasciicircum{}`, "<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`, "⊕", `$\oplus$`)

// LaTeX returns the matrix as a table that may run over several pages.
func (r *Report) LaTeX() string {
	var text strings.Builder
	row := func(cells ...string) { fmt.Fprintf(&text, "%s \\\\\n", strings.Join(cells, " & ")) }
	text.WriteString("% This table needs the packages amssymb, graphicx and longtable. A cross is a lemma that falls, and a tick one that holds.\n")
	fmt.Fprintf(&text, "\\begin{longtable}{ll%s}\n", strings.Repeat("c", len(r.Lemmas)))
	heads := []string{"Mutant", "Verdict"}
	for _, lemma := range r.Lemmas {
		heads = append(heads, `\rotatebox{90}{`+latexText.Replace(lemma.Name)+"}")
	}
	row(heads...)
	text.WriteString("\\hline\n\\endhead\n")
	for _, m := range r.Mutants {
		row(append([]string{`\texttt{` + latexText.Replace(m.Name) + "}", string(m.Verdict)}, r.cells(m, `$\times$`, `\checkmark`)...)...)
	}
	text.WriteString("\\end{longtable}\n")
	return text.String()
}
