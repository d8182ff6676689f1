package junit

import (
	"strings"
	"testing"
)

func TestAFailuresTextIsInItsBody(t *testing.T) {
	s := Suite{Name: "s"}
	s.Add("holds", true, true, "")
	s.Add("fails", false, true, "a < b\nstep 2")
	s.Add("did not run", true, false, "no prover")
	text, err := Encode(s)
	for _, want := range []string{`tests="3" failures="1" errors="0" skipped="1"`, `<failure message="a &lt; b">a &lt; b&#xA;step 2</failure>`} {
		if err != nil || !strings.Contains(string(text), want) {
			t.Errorf("want %s in %s (%v)", want, text, err)
		}
	}
}
