package verify

import (
	"cmp"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/tac/tac/model"
	"github.com/tac/tac/model/bridge"
	"github.com/tac/tac/mutants"
	"github.com/tac/tac/spec"
)

//go:embed page.html
var pageHTML string

var pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{
	"tone": tone,
	"has":  slices.Contains[[]string],
	"join": strings.Join,
	"next": func(i int) int { return i + 1 },
	// As an image, a drawing with a corpus's names in it can run no script.
	"image": func(svg []byte) template.URL {
		return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg))
	},
}).Parse(pageHTML + generatedHTML + theoriesHTML))

// tone colours a verdict. What it does not know is never green.
func tone(verdict string) string {
	switch first, _, _ := strings.Cut(verdict, ":"); first {
	case "verified", "verified on SQLite", "passed", proved, explored, tested, "caught", "falsified", "replayed", "reproduced", "substituted",
		"noticed", "timed out", "crashed":
		return "good"
	case "FAILED", "failed", "error", "DIFFERS", "survived", "invalid", notShown:
		return "bad"
	case "informative", assumed:
		return "plain"
	}
	return "open"
}

// row is one mechanism with all that this run showed of it.
type row struct {
	spec.Mechanism
	Meaning                   string
	Theory                    model.Mutant
	Story                     []string
	Go                        mutants.Result
	Attack                    bridge.Attack
	InModel, InCode, Replayed string
}

func (r *Report) row(m spec.Mechanism) row {
	row := row{Mechanism: m, InCode: string(NotRun)}
	if r.Mutants != nil {
		if at := slices.IndexFunc(r.Mutants.Results, func(result mutants.Result) bool { return result.ID == m.ID }); at >= 0 {
			row.Go, row.InCode = r.Mutants.Results[at], string(r.Mutants.Results[at].Verdict)
		}
	}
	if m.Lemma == "" {
		return row
	}
	lemma, theory := r.lemma(m.Lemma)
	row.Meaning, row.InModel, row.Replayed = lemma.Meaning, string(NotRun), string(NotRun)
	for _, mutant := range theory.Mutants {
		if mutant.ID != m.ID || len(mutant.Lemmas) == 0 {
			continue
		}
		row.Theory, row.Story, row.InModel = mutant, mutant.Lemmas[0].Story, mutant.Lemmas[0].Verdict
		if len(mutant.Problems) > 0 || row.InModel != mutant.Lemmas[0].Expected {
			row.InModel = string(Failed)
		} else if mutant.Origin == model.Recorded {
			row.InModel = "recorded"
		}
	}
	if r.Bridge != nil {
		if at := slices.IndexFunc(r.Bridge.Attacks, func(a bridge.Attack) bool { return a.ID == m.ID }); at >= 0 {
			row.Attack, row.Replayed = r.Bridge.Attacks[at], string(Failed)
		}
	}
	if row.Attack.BreaksMutant {
		row.Replayed = "replayed"
	} else if row.Attack.NotReplayed != "" {
		row.Replayed = "not replayed"
	}
	return row
}

type page struct {
	*Report
	Headline, Caveats string
	Claims            []claim
	Rows              []row
	Files             []*sourceFile
}

func (r *Report) writePage(w io.Writer) error {
	claims, err := r.claims()
	if err != nil {
		return err
	}
	p := page{Report: r, Claims: claims, Files: r.mutatedFiles()}
	p.Headline, p.Caveats, _ = strings.Cut(cmp.Or(r.Verdict, string(NotRun)), "; ")
	for _, m := range r.Mechanisms {
		p.Rows = append(p.Rows, r.row(m))
	}
	return pageTemplate.Execute(w, p)
}
