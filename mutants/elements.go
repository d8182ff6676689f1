package mutants

import "encoding/json"

// The types of the report schema of mutation-testing-elements, version 2.
type (
	elementsReport struct {
		SchemaVersion string                   `json:"schemaVersion"`
		Thresholds    map[string]int           `json:"thresholds"`
		Framework     map[string]string        `json:"framework"`
		Files         map[string]*elementsFile `json:"files"`
	}
	elementsFile struct {
		Language string           `json:"language"`
		Source   string           `json:"source"`
		Mutants  []elementsMutant `json:"mutants"`
	}
	elementsMutant struct {
		ID             string              `json:"id"`
		MutatorName    string              `json:"mutatorName"`
		Description    string              `json:"description"`
		Replacement    string              `json:"replacement"`
		Location       map[string]Position `json:"location"`
		Status         string              `json:"status"`
		StatusReason   string              `json:"statusReason,omitempty"`
		KilledBy       []string            `json:"killedBy,omitempty"`
		TestsCompleted int                 `json:"testsCompleted"`
	}
)

var elementsStatus = map[Verdict]string{
	Caught: "Killed", Wording: "Killed", TimedOut: "Timeout", Crashed: "RuntimeError", Excused: "Ignored", Survived: "Survived", NotRun: "Pending",
}

// Elements returns mutation.json, in the schema of mutation-testing-elements.
func (r GeneratedReport) Elements() ([]byte, error) {
	report := elementsReport{
		SchemaVersion: "2", Thresholds: map[string]int{"high": 100, "low": 100},
		Framework: map[string]string{"name": "tacverify"}, Files: map[string]*elementsFile{},
	}
	for _, g := range r.Results {
		if report.Files[g.File] == nil {
			report.Files[g.File] = &elementsFile{Language: "go", Source: r.Source(g.File)}
		}
		m := elementsMutant{
			ID: g.ID, MutatorName: g.Operator, Description: g.Name, Replacement: g.replacement,
			Location: map[string]Position{"start": g.Start, "end": g.End},
			Status:   elementsStatus[g.Verdict], TestsCompleted: g.Tried,
			StatusReason: g.Detail[:min(len(g.Detail), 200)],
		}
		if g.Verdict == Survived && g.Tried == 0 {
			m.Status = "NoCoverage"
		}
		if g.By != "" {
			m.KilledBy = []string{g.By}
		}
		report.Files[g.File].Mutants = append(report.Files[g.File].Mutants, m)
	}
	text, err := json.Marshal(report)
	return append(text, '\n'), err
}
