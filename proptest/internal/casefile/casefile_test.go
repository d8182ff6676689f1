package casefile

import (
	"strings"
	"testing"
)

type file struct {
	Weight string
	Visits []int
}

func TestAStringFieldTakesAFraction(t *testing.T) {
	got, err := Decode[file]([]byte("---\r\nvisits: [2]\r\n\r\nweight: 0.50\r\n"))
	if err != nil || got.Weight != "0.50" || len(got.Visits) != 1 || got.Visits[0] != 2 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestNothingIsDroppedInSilence(t *testing.T) {
	for text, want := range map[string]string{
		"weight: a\nvisits: [1, 1.5]":   "line 2: cannot unmarshal !!str `1.5` into int",
		"weight: &w 1.5\nvisits: [*w]":  "`1.5` into int",
		"visits: [1]\n---\nvisits: [2]": "a second YAML document",
		"visit: [1]":                    "field visit not found",
	} {
		if _, err := Decode[file]([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
