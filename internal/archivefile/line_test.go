package archivefile

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"github.com/tac/tac/impl/wire"
)

func TestALineGivesItsRecordBack(t *testing.T) {
	for _, record := range []wire.Record{
		{Data: []byte(`{"a":1}`)},
		{Sequence: 7, Time: 1798329600000, Chain: wire.Chain{1, 2}, Payload: []byte("\n\"\xff"), Data: []byte(`{"payload":"x"}`)},
	} {
		line := AppendLine(nil, record)
		if got, err := ParseLine(bytes.TrimSuffix(line, []byte("\n"))); err != nil || !reflect.DeepEqual(got, record) {
			t.Errorf("%s gives %+v, %v", line, got, err)
		}
		if got := ParseBase(line[:BaseBytes]); got != record.Sequence {
			t.Errorf("%s has the base %d", line, got)
		}
	}
}

func TestAPartOfALineIsNoRecord(t *testing.T) {
	line := AppendLine(nil, wire.Record{Sequence: 7, Time: 8, Payload: []byte("x"), Data: []byte("[]")})
	for size := range len(line) - 1 {
		if _, err := ParseLine(line[:size]); err == nil {
			t.Errorf("%s is taken for a record", line[:size])
		}
	}
}

func TestWholeLinesLeavesOutAnUnfinishedOne(t *testing.T) {
	long := strings.Repeat("x", 40_000)
	for text, want := range map[string]int64{"": 0, "a": 0, "a\n": 2, "a\nb\nc": 4, "a\n" + long: 2, long + "\nb": 40_001} {
		if got, err := WholeLines(strings.NewReader(text), int64(len(text))); got != want || err != nil {
			t.Errorf("%.10q has %d bytes of whole lines, not %d (%v)", text, want, got, err)
		}
	}
}
