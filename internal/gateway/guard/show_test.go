package guard

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
)

func TestAnAgentsTextCannotSteerATerminalOrHide(t *testing.T) {
	require.Equal(t, `é ~\u007f\u001b[2J\u202e\udb40\udc41\u000a`, visible("é ~\x7f\x1b[2J\u202e\U000e0041\n"))
	const blanks = "\u200b\u034f\u115f\u17b4\u180b\u3164\ufe01\uffa0\U000e0100\u2800\ufffc\U0001d159\u00a0\u00ad"
	c := Call{Tool: blanks, Arguments: []byte(`"` + blanks + `"`), Files: []string{blanks}, Rules: []Rule{{Name: blanks}}}
	c.payload = []byte(`{"params":{"name":"` + blanks + `"}}`)
	standing := Standing{Tool: blanks, Folders: []string{blanks}}
	for _, shown := range []string{c.String(), c.JSON(), c.Exact(), standing.String(), standing.JSON()} {
		require.False(t, strings.ContainsAny(shown, blanks), "%+q hides a character", shown)
	}
}

func TestACallIsShownOnOneLine(t *testing.T) {
	at := time.Date(2026, 12, 24, 18, 0, 5, 0, time.Local).UTC()
	long := strings.Repeat("é", 198)
	for want, c := range map[string]Call{
		`1-abc  -  -  execute, not run  "read" {}`: {Decision: "execute", Reason: "ok", Tool: "read", Arguments: []byte("{}")},
		`1-abc  2026-12-24 18:00:05  editor  defer (residual_risk), risk "a", veto "b", waiting  "write" {} -> "/a" "/b"`: {
			Time: at, Client: "editor", Decision: "defer", Reason: "residual_risk", Rules: []Rule{{Kind: "risk", Name: "a"}, {Kind: "veto", Name: "b"}},
			Pending: true, Tool: "write", Arguments: []byte("{}"), Files: []string{"/a", "/b"},
		},
		`1-abc  -  -  block (why), approved by night, done  "" `: {Decision: "block", Reason: "why", Verdict: wire.Approve, Approver: "night", Ending: "done"},
		`1-abc  -  -  block (why), denied by night, not run  "" {} (content withheld) -> "/.env"`: {
			Decision: "block", Reason: "why", Verdict: wire.Deny, Approver: "night", Withheld: true, Arguments: []byte("{}"), Files: []string{"/.env"},
		},
		`1-abc  -  -  execute, not run  "write" (the client cancelled 0-def after its answer)`: {
			Decision: "execute", Tool: "write", Doubts: "0-def", Arguments: []byte("{}"),
		},
		`1-abc  -  -  execute, not run  "" "` + long + `" -> "` + long + `x…`: {
			Decision: "execute", Arguments: []byte(`"` + long + `"`), Files: []string{long + "x"},
		},
	} {
		c.ID = "1-abc"
		require.Equal(t, want, c.String())
	}
}

func TestAPersonIsShownAllThatTheServerActsOn(t *testing.T) {
	long := strings.Repeat("x", 5000)
	c := Call{
		Files: []string{"/a", "/b\nfile"}, Rules: []Rule{{Kind: "risk", Name: "a"}, {Kind: "risk", Name: "b"}},
		payload: []byte(message("write", `{ "a": "`+long+`" },"_meta":{"a":1},"task":{},"extra":1`) + "\n{}"),
	}
	require.Equal(t, `tools/call {"arguments":{"a":"`+long+`"},"extra":1,"name":"write"}
file "/a"
file "/b\nfile"
the risk rule "a" fired
the risk rule "b" fired`, c.Exact())
}

func TestACallsJSONKeepsItsNames(t *testing.T) {
	require.Equal(t, `{"id":"","store":"","episode":"","visit":0,"role":"","payload_digest":"","tool":"","level":0,"policy":"",`+
		`"decision":"","reason":"","rules":[],"pending":false}`, Call{Rules: []Rule{}}.JSON())
	require.JSONEq(t, `{"id":"1-abc","store":"/s","time":"2026-12-24T18:00:00Z","episode":"mcp#0","visit":1,"role":"agent","payload_digest":"abc",
		"client":"c","tool":"t","arguments":{"a":1},"files":["/f"],"place":"p","withheld":true,"doubts":"0-def","level":2,"policy":"d",
		"decision":"defer","reason":"r","rules":[{"kind":"k","name":"n","when":"w","message":"m"}],"pending":true,"approver":"a",
		"verdict":"approve","ending":"done"}`, Call{
		ID: "1-abc", Store: "/s", Time: time.Date(2026, 12, 24, 18, 0, 0, 0, time.UTC), Slot: slot(1), PayloadDigest: "abc",
		Client: "c", Tool: "t", Arguments: []byte(`{"a":1}`), Files: []string{"/f"}, Place: "p", Withheld: true, Doubts: "0-def", Level: 2, Policy: "d",
		Decision: "defer", Reason: "r", Rules: []Rule{{"k", "n", "w", "m"}}, Pending: true, Approver: "a", Verdict: wire.Approve, Ending: "done",
	}.JSON())
}

func TestACallCountsAsRefusedUntilItHasRun(t *testing.T) {
	require.True(t, Call{Decision: "block"}.Refused())
	require.True(t, Call{Decision: "defer", Approver: "operator", Verdict: wire.Approve}.Refused())
	require.False(t, Call{Decision: "defer", Ending: "indeterminate"}.Refused())
	require.False(t, Call{Decision: "execute", Reason: "ok"}.Refused())
}

func TestEveryControlAndFormatCharacterIsEscapedWhereverItStands(t *testing.T) {
	for r := range rune(0x3100) {
		if unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Zs) && r != ' ' {
			require.Equal(t, fmt.Sprintf(`\u%04xa\u%04xb\u%04x`, r, r, r), visible(fmt.Sprintf("%ca%[1]cb%[1]c", r)))
		} else if r < 0x80 {
			require.Equal(t, string(r), visible(string(r)))
		}
	}
}

func TestOnlyTheShortLineCutsACallsArguments(t *testing.T) {
	arguments := `{"_meta":1,"task":2,"a":"` + strings.Repeat("x", 300) + `"}`
	c := Call{Arguments: []byte(arguments), payload: []byte(message("write", arguments))}
	require.Contains(t, c.JSON(), arguments)
	require.Contains(t, c.Exact(), arguments)
	require.NotContains(t, c.String(), arguments)
}

func TestTheApproverIsNamedHoweverTheCallHasEnded(t *testing.T) {
	for _, ending := range []string{"done", "failed", "indeterminate"} {
		require.Equal(t, "defer (why), approved by night, "+ending,
			Call{Decision: "defer", Reason: "why", Verdict: wire.Approve, Approver: "night", Ending: ending}.outcome())
	}
}
