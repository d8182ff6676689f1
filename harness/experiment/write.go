package experiment

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
)

// Text is the measured value, with the paper's where that is another.
func (c Cell) Text() string {
	switch {
	case c.Verdict == Differs:
		return fmt.Sprintf("%s (DIFFERS, paper: %s)", c.Measured, c.Paper)
	case c.Verdict == "" || c.Paper == c.Measured:
		return c.Measured
	}
	return fmt.Sprintf("%s (paper: %s)", c.Measured, c.Paper)
}

// Caption names a table, and says how its cells stand to the paper's.
func (t Table) Caption() string {
	caption := t.Name + ": " + t.Title + "."
	if len(t.Rows) > 0 && t.Rows[0][len(t.Header)-1].Verdict != "" {
		caption += " A cell that stands alone equals the paper's."
	}
	return caption
}

// grid is a table as text, with its header first.
type grid struct {
	caption string
	rows    [][]string
}

func (r *Result) grids() []grid {
	claims := grid{rows: [][]string{{"claim", "paper", "measured", "label"}}}
	for _, c := range r.Claims {
		claims.rows = append(claims.rows, []string{c.Name, c.Paper, c.Measured, string(c.Verdict)})
	}
	grids := []grid{claims}
	for _, t := range r.Tables {
		g := grid{t.Caption(), [][]string{t.Header}}
		for _, row := range t.Rows {
			var texts []string
			for _, cell := range row {
				texts = append(texts, cell.Text())
			}
			g.rows = append(g.rows, texts)
		}
		grids = append(grids, g)
	}
	return grids
}

// Print writes the result for a terminal.
func (r *Result) Print(w io.Writer) {
	fmt.Fprintf(w, "%s: %s\n\n", r.ID, r.Title)
	for _, g := range r.grids() {
		if g.caption != "" {
			fmt.Fprintln(w, g.caption)
		}
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		for _, row := range g.rows {
			fmt.Fprintln(table, " ", strings.Join(row, "\t"))
		}
		table.Flush()
		fmt.Fprintln(w)
	}
	for _, note := range r.Notes {
		fmt.Fprintln(w, note)
	}
	fmt.Fprintf(w, "%s: %s\n\n", r.ID, r.Summary())
}

// plain keeps a corpus's names from being read as Markdown or HTML.
var plain = strings.NewReplacer(
	`\`, `\\`, "|", `\|`, "<", "&lt;", ">", "&gt;", "&", "&amp;", "[", `\[`, "*", `\*`, "_", `\_`, "`", "\\`", "\n", " ", "\r", " ",
).Replace

func (r *Result) markdown() []byte {
	var w bytes.Buffer
	fmt.Fprintf(&w, "# %s: %s\n\n", r.ID, r.Title)
	if err := r.Err(); err != nil {
		fmt.Fprintf(&w, "**Failed.** %s\n\n", plain(err.Error()))
	} else {
		fmt.Fprintf(&w, "**Holds:** %s.\n\n", r.Summary())
	}
	for _, note := range r.Notes {
		fmt.Fprintf(&w, "%s\n\n", plain(note))
	}
	for _, g := range r.grids() {
		if g.caption != "" {
			fmt.Fprintf(&w, "%s\n\n", plain(g.caption))
		}
		for i, row := range g.rows {
			for _, cell := range row {
				fmt.Fprintf(&w, "| %s ", plain(cell))
			}
			if w.WriteString("|\n"); i == 0 {
				fmt.Fprintf(&w, "%s|\n", strings.Repeat("| --- ", len(row)))
			}
		}
		w.WriteString("\n")
	}
	for _, f := range r.Figures {
		fmt.Fprintf(&w, "![Figure %d](%s)\n\nFigure %d: %s\n\n", f.Number, f.File(), f.Number, f.Caption)
	}
	fmt.Fprintf(&w, "Raw samples are in [%[1]s.csv](%[1]s.csv).\n\n", r.ID)
	for _, line := range r.Environment.Lines() {
		fmt.Fprintf(&w, "- %s: %s\n", line[0], plain(line[1]))
	}
	return w.Bytes()
}

// Write puts the result into a folder as Markdown, JSON, raw samples and figures.
func (r *Result) Write(dir string) error {
	var samples bytes.Buffer
	text, err := json.MarshalIndent(r, "", " ")
	if err := errors.Join(err, csv.NewWriter(&samples).WriteAll(r.Samples), os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	files := map[string][]byte{r.ID + ".md": r.markdown(), r.ID + ".json": append(text, '\n'), r.ID + ".csv": samples.Bytes()}
	for _, f := range r.Figures {
		files[f.File()] = f.SVG
	}
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o644))
	}
	return err
}
