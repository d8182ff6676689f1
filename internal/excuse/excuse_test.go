package excuse

import (
	"strings"
	"testing"
)

func TestAFileAsPeopleSaveItGivesTheSameExcuses(t *testing.T) {
	excuses, err := Parse("f", []byte("\uFEFF# why\r\n\r\n  speed:  p.f: i-- => dropped\t-- It is a cache. \r\n"), "speed")
	want := Excuse{Kind: "speed", Mutant: "p.f: i-- => dropped", Reason: "It is a cache.", Line: 3}
	if err != nil || len(excuses) != 1 || excuses[want.Mutant] != want {
		t.Errorf("got %+v, %v", excuses, err)
	}
}

func TestAFaultyLineIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"speed: m":                     "f:1: an excuse has the form",
		"speed: m -- ":                 "f:1: an excuse has the form",
		"\nhard to reach: m -- It is.": `f:2: the kind "hard to reach" is not one of speed`,
		"speed: m -- a\nspeed: m -- b": "f:2: line 1 excuses",
	} {
		if _, err := Parse("f", []byte(text), "speed"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
