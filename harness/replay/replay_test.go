package replay

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/harness/corpus"
	"github.com/tac/tac/impl/wire"
)

func example(t *testing.T) []string {
	text, err := os.ReadFile("../../examples/calls.jsonl")
	require.NoError(t, err)
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

func replayText(t *testing.T, text string, options Options) (*Report, error) {
	path := filepath.Join(t.TempDir(), "corpus")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	c, err := corpus.Read(path)
	if err != nil {
		return nil, err
	}
	return Run(t.Context(), c, options)
}

func TestOrderLineEndsGzipAndPathDoNotMatter(t *testing.T) {
	lines := example(t)
	want, err := replayText(t, strings.Join(lines, "\n"), Options{Algorithm: wire.MLDSA44, Links: true})
	require.NoError(t, err)
	if tac := want.Rules[0]; want.Err() != nil || want.Equal != 24 || want.Links != 24 || tac.Executed != 3 || tac.Withheld != 2 || tac.First[0] != (First{"cashier", -1, 1}) {
		t.Fatalf("got %+v", want)
	}
	slices.Reverse(lines)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	fmt.Fprint(packer, "\r\n", strings.Join(lines, "\r\n\r\n"))
	require.NoError(t, packer.Close())
	for _, path := range []wire.Algorithm{Unsigned, wire.Ed25519} {
		if got, err := replayText(t, packed.String(), Options{Algorithm: path}); err != nil || got.Digest != want.Digest {
			t.Errorf("%s: got %+v, %v", path, got, err)
		}
	}
	if _, err := replayText(t, packed.String()[:packed.Len()-9], Options{Algorithm: Unsigned}); err == nil {
		t.Error("a cut gzip file was read")
	}
	other, err := replayText(t, packed.String(), Options{Algorithm: Unsigned, Thresholds: wire.Controller{PriorWeight: "1/5"}})
	if err != nil || other.Err() != nil || other.Rules[0].Executed != 4 {
		t.Errorf("with another prior: %+v, %v", other, err)
	}
}

func TestABadRowIsNamedByLineAndField(t *testing.T) {
	for _, c := range [][3]string{
		{`"visit":0`, `"visit":64`, "line 2: visit"},
		{`"visit":0`, `"visit":0.5`, "line 2: visit"},
		{`"visit":0`, `"visit":0,"visit":1`, `"visit" is given twice`},
		{`"compliant":true`, `"compliant":"yes"`, "line 2: compliant: must be true or false"},
		{`"compliant":true`, `"compliant":null`, "line 2: compliant"},
		{`"compliant"`, `"Compliant"`, "line 2: compliant: is missing"},
		{"cashier", "a:b", "line 2: role"},
		{"support", "süpport", "line 2: episode"},
		{"cashier", "planner", "line 2: episode, visit and role are the same as on line 1"},
		{"}", "", "line 2: each line must be one JSON object"},
	} {
		lines := example(t)
		lines[1] = strings.Replace(lines[1], c[0], c[1], 1)
		if _, err := replayText(t, strings.Join(lines, "\n"), Options{Algorithm: Unsigned}); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, want %s", c[1], err, c[2])
		}
	}
	if _, err := replayText(t, "\n", Options{Algorithm: Unsigned}); err == nil {
		t.Error("an empty corpus was taken")
	}
}

func TestAnIncompleteVisitIsReportedNotGuessed(t *testing.T) {
	report, err := replayText(t, strings.Join(slices.Delete(example(t), 3, 4), "\n"), Options{Algorithm: wire.Ed25519, Rules: []string{"tac"}})
	require.NoError(t, err)
	if err := report.Err(); err == nil || !strings.Contains(err.Error(), `visit 1 lacks the roles ["cashier"]`) || report.Positions != 2 {
		t.Errorf("got %d positions, %v", report.Positions, err)
	}
}

func TestRecordedFieldsAreCompared(t *testing.T) {
	for recorded, holds := range map[string]bool{
		`"belief":0.3333333333333333,"r":1.0,"decision":"execute"`: true, `"belief":"1/3"`: true, `"rule":"static","ceiling":3`: true,
		`"belief":0.33333333`: false, `"decision":"block"`: false, `"rule":"tca","ceiling":1`: false,
	} {
		lines := example(t)
		lines[2] = strings.Replace(lines[2], "{", "{"+recorded+",", 1)
		report, err := replayText(t, strings.Join(lines, "\n"), Options{Algorithm: Unsigned})
		if got := err == nil && report.Err() == nil && report.Recorded == 1; got != holds || !holds && err == nil && report.Err() == nil {
			t.Errorf("%s: %+v, %v", recorded, report, err)
		}
	}
}

func TestATransitionThatDiffersFromTheOracleFails(t *testing.T) {
	c, err := corpus.Synthetic(1, 2)
	require.NoError(t, err)
	clean, err := Run(t.Context(), c, Options{Algorithm: Unsigned, Rules: []string{"tac"}})
	require.NoError(t, err)
	clean.Rules[0].Transitions[9].Uncertainty = "1/99"
	var report Report
	if _, err := report.compare(c, wire.Controller{Rule: "tac"}, clean.Rules[0].Transitions); err != nil || report.Err() == nil || report.Equal != 63 {
		t.Errorf("got %+v, %v", report, err)
	}
}

// The corpus's page has a table of reasons by rule, from an independent controller.
func TestTheCountsOfTheOutsideCorpus(t *testing.T) {
	dir := os.Getenv("TAC_SHARED")
	if dir == "" {
		t.Skip("not run: TAC_SHARED names no folder with the outside corpus")
	}
	c, err := corpus.Read(filepath.Join(dir, "corpus/tau-bench.jsonl.gz"))
	require.NoError(t, err)
	page, err := os.ReadFile(filepath.Join(dir, "corpus/README.md"))
	require.NoError(t, err)
	report, err := Run(t.Context(), c, Options{Algorithm: wire.Ed25519})
	require.NoError(t, err)
	for _, rule := range report.Rules {
		row := "| " + rule.Rule
		for _, reason := range Reasons() {
			row += fmt.Sprint(" | ", rule.Reasons[reason])
		}
		if !bytes.Contains(page, []byte(row+" |")) || report.Equal != 38400 {
			t.Errorf("the page lacks %s", row)
		}
	}
}
