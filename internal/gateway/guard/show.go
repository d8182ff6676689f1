package guard

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/calls"
	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/rpc"
)

// visible writes each character that a terminal or a dialog would not show as itself as an escape of JSON.
func visible(text string) string {
	const blankSymbols = "\u2800\ufffc\U0001d159" // Unicode counts these as symbols, and fonts leave them empty.
	var shown []byte
	for _, r := range text {
		if strconv.IsPrint(r) && !unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector) &&
			!strings.ContainsRune(blankSymbols, r) {
			shown = utf8.AppendRune(shown, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			shown = fmt.Appendf(shown, `\u%04x`, unit)
		}
	}
	return string(shown)
}

// exactly shows all of a call that its server acts on, and then each file that it leads to on a line of its own.
func exactly(call policy.Call, files []string) string {
	params := maps.Clone(call.Params)
	delete(params, "_meta")
	delete(params, "task")
	text := visible(fmt.Sprintf("%s %s", call.Method, compact(params.Encode())))
	for _, file := range files {
		text += "\nfile " + visible(strconv.Quote(file))
	}
	return text
}

func compact(text []byte) []byte {
	var out bytes.Buffer
	_ = json.Compact(&out, text) // What is no JSON is left out.
	return out.Bytes()
}

// Exact shows the whole call, its files and the rules that fired, safely for a terminal.
func (c Call) Exact() string {
	text := exactly(policy.ParseCall(calls.Line(c.payload)), c.Files)
	for _, rule := range c.Rules {
		text += "\n" + visible(fmt.Sprintf("the %s rule %q fired", rule.Kind, rule.Name))
	}
	return text
}

// JSON is the call on one line, safe for a terminal.
func (c Call) JSON() string { return visible(string(rpc.Encode(c))) }

// String is the call on one line, safe for a terminal, and with long arguments cut short.
func (c Call) String() string {
	when := "-"
	if !c.Time.IsZero() {
		when = c.Time.Local().Format(time.DateTime)
	}
	what := shortened(string(c.Arguments))
	switch {
	case c.Doubts != "":
		what = "(the client cancelled " + c.Doubts + " after its answer)"
	case c.Withheld:
		what += " (content withheld)"
	}
	if len(c.Files) > 0 {
		what += " -> " + shortened(quoted(c.Files))
	}
	return visible(fmt.Sprintf("%s  %s  %s  %s  %.80q %s", c.ID, when, cmp.Or(c.Client, "-"), c.outcome(), c.Tool, what))
}

func shortened(text string) string {
	const longest = 200
	if short := fmt.Sprintf("%.*s", longest, text); short != text {
		return short + "…"
	}
	return text
}

func (c Call) outcome() string {
	outcome := []string{c.Decision}
	if c.Decision != gate.Execute {
		outcome[0] += " (" + c.Reason + ")"
	}
	for _, rule := range c.Rules {
		outcome = append(outcome, fmt.Sprintf("%s %q", rule.Kind, rule.Name))
	}
	if c.Verdict != "" {
		outcome = append(outcome, map[wire.Verdict]string{wire.Approve: "approved by ", wire.Deny: "denied by "}[c.Verdict]+c.Approver)
	}
	return strings.Join(append(outcome, cmp.Or(c.Ending, map[bool]string{true: "waiting", false: "not run"}[c.Pending])), ", ")
}
