package prover

import "testing"

func TestAWarningHasOneNameInEveryVersion(t *testing.T) {
	for _, title := range []string{"Fact usage", "Fact arity issues"} {
		got := output{stdout: warningsStart + "\n\n" + title + "\n==========\n\nA is used twice.\n*/"}.warnings()
		if len(got) != 1 || got[0].Name != "fact-usage" {
			t.Errorf("%s gives %v", title, got)
		}
	}
}
