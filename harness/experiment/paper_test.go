package experiment

import (
	"strings"
	"testing"
)

func TestOnlyAnInformativeFigureMayDiffer(t *testing.T) {
	p := paper{
		Claims: []paperClaim{{Name: "count", Paper: "24"}, {Name: "cases", Paper: "115", AtLeast: true}, {Name: "time", Paper: "3.4", Label: Informative}},
		Tables: []paperTable{{Name: "Table", Informative: []string{"size"}, Rows: [][]string{{"row", "effects", "size"}, {"first", "48", "100"}}}},
	}
	for name, c := range map[string]struct {
		count, cases int
		row          []string
		want         string
	}{
		"all hold":        {24, 116, []string{"first", "48", "7"}, ""},
		"another count":   {25, 115, []string{"first", "48", "7"}, `count: the paper has "24", and this run "25"`},
		"too few cases":   {24, 114, []string{"first", "48", "7"}, `cases: the paper has "115", and this run "114"`},
		"another cell":    {24, 115, []string{"first", "47", "7"}, `Table, first, effects: the paper has "48", and this run "47"`},
		"a row is absent": {24, 115, []string{"second", "48", "7"}, `Table, first, size: the paper has "100", and this run "not measured"`},
	} {
		r := &Result{tables: map[string][][]string{"Table": {c.row}}}
		measure(r, "count", c.count)
		measure(r, "cases", c.cases)
		measure(r, "time", "1.0")
		r.join(p)
		if err := r.Err(); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", name, err, c.want)
		}
	}
}

func TestAnOptionalFigureMayBeAbsentButMayNotDiffer(t *testing.T) {
	claim := paperClaim{Paper: "8", Optional: true}
	for measured, want := range map[string]Verdict{"8": Reproduced, "7": Differs, notMeasured: NotRun} {
		if got := claim.judge(measured).Verdict; got != want {
			t.Errorf("%s: got %s, want %s", measured, got, want)
		}
	}
}

func TestAnExperimentThatMeasuresNothingFails(t *testing.T) {
	papers, err := load[map[string]paper]("paper.yaml")
	if err != nil || len(papers) != len(IDs()) {
		t.Fatal(len(papers), err)
	}
	for _, id := range IDs() {
		r := &Result{}
		if r.join(papers[id]); r.Err() == nil {
			t.Errorf("%s holds", id)
		}
	}
}

func TestRunsThatDisagreeMatchNoFigure(t *testing.T) {
	if agreed([]string{"48", "48"}) != "48" || agreed([]string{"48", "47"}) == "48" || agreed(nil) == "" || share(0, 0) == "all" {
		t.Error("disagreeing or absent runs were taken for one value")
	}
}
