package rpc

import (
	"bufio"
	"errors"
	"strings"
	"testing"
)

func TestAnIDIsKnownInAnySpelling(t *testing.T) {
	for _, pair := range [][2]string{{`1`, `1.0`}, {`0`, `-0`}, {`"a"`, `"\u0061"`}, {`9007199254740993`, `9007199254740992`}} {
		if key := Key([]byte(pair[0])); key == "" || key != Key([]byte(pair[1])) {
			t.Errorf("%s is not taken for %s", pair[0], pair[1])
		}
	}
	if Key([]byte(`1`)) == Key([]byte(`"1"`)) || Key([]byte(`null`)) != "" {
		t.Error("a string is taken for a number, or null for an id")
	}
}

func TestALongLineIsSkippedAndStillGivesItsID(t *testing.T) {
	text := `{"params":{"id":1,"text":"` + strings.Repeat(`\"}`, 100) + `"},"method":"m","id":2}` + "\nnext"
	lines := bufio.NewReaderSize(strings.NewReader(text), 16)
	_, err := ReadLine(lines, 50)
	if long, ok := errors.AsType[*LongLine](err); !ok || string(long.ID) != "2" || !long.IsRequest {
		t.Errorf("the long line gives %#v", err)
	}
	if line, err := ReadLine(lines, 50); string(line) != "next" || err != nil {
		t.Errorf("the next line is %q, %v", line, err)
	}
}
