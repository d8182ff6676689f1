package guard

import (
	"strings"
	"testing"
)

func TestAnAgentsTextCannotSteerATerminalOrHide(t *testing.T) {
	if got, want := visible("é\x1b[2J\u202e\U000e0041\n"), `é\u001b[2J\u202e\udb40\udc41\u000a`; got != want {
		t.Errorf("it is shown as %s, not %s", got, want)
	}
	const blanks = "\u200b\u034f\u115f\u17b4\u180b\u3164\ufe01\uffa0\U000e0100\u2800\u00a0\u00ad"
	c := Call{Tool: blanks, Arguments: []byte(`"` + blanks + `"`), Files: []string{blanks}, Rules: []Rule{{Name: blanks}}}
	c.payload = []byte(`{"params":{"name":"` + blanks + `"}}`)
	standing := Standing{Tool: blanks, Folders: []string{blanks}}
	for _, shown := range []string{c.String(), c.JSON(), c.Exact(), standing.String(), standing.JSON()} {
		if strings.ContainsAny(shown, blanks) {
			t.Errorf("%+q hides a character", shown)
		}
	}
}
