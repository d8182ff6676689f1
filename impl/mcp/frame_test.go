package mcp

import (
	"bufio"
	"errors"
	"strings"
	"testing"
)

func TestAMessageThatAServerMightTakeForACallIsRefused(t *testing.T) {
	for _, line := range []string{
		`{"id":1,"method":"Tools/Call"}`, `{"id":1,"method":"tools/call "}`, `{"id":1,"Method":"tools/call"}`,
		`{"id":1,"method":"ping","method":"tools/call"}`, `{"id":1,"method":"tools/call\u0000"}`, `{"id":1,"method":["tools/call"]}`,
	} {
		if f, err := parseFrame([]byte(line), []string{operation}); err == nil || string(f.id) != "1" {
			t.Errorf("%s gives the id %s and the error %v", line, f.id, err)
		}
	}
	if f, err := parseFrame([]byte(`{"id":"a","method":"tools\/call"}`), []string{operation}); err != nil || !f.judged {
		t.Errorf("an escaped method gives %+v, %v", f, err)
	}
}

func TestAnIDIsKnownInAnySpelling(t *testing.T) {
	for _, pair := range [][2]string{{`1`, `1.0`}, {`0`, `-0`}, {`"a"`, `"\u0061"`}, {`9007199254740993`, `9007199254740992`}} {
		if key := idKey([]byte(pair[0])); key == "" || key != idKey([]byte(pair[1])) {
			t.Errorf("%s is not taken for %s", pair[0], pair[1])
		}
	}
	if idKey([]byte(`1`)) == idKey([]byte(`"1"`)) || idKey([]byte(`null`)) != "" {
		t.Error("a string is taken for a number, or null for an id")
	}
}

func TestALongLineIsSkippedAndStillGivesItsID(t *testing.T) {
	text := `{"params":{"id":1,"text":"` + strings.Repeat(`\"}`, 100) + `"},"method":"m","id":2}` + "\nnext"
	lines := bufio.NewReaderSize(strings.NewReader(text), 16)
	_, err := readLine(lines, 50)
	if long, ok := errors.AsType[*longLine](err); !ok || string(long.id) != "2" || !long.isRequest {
		t.Errorf("the long line gives %#v", err)
	}
	if line, err := readLine(lines, 50); string(line) != "next" || err != nil {
		t.Errorf("the next line is %q, %v", line, err)
	}
}

func TestAnAgentsTextCannotSteerATerminal(t *testing.T) {
	if got, want := visible("é\x1b[2J\u202e\U000e0041\n"), `é\u001b[2J\u202e\udb40\udc41\u000a`; got != want {
		t.Errorf("it is shown as %s, not %s", got, want)
	}
}
