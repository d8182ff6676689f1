package policy

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/tac/tac/impl/wire"
)

func requireRefusals(t *testing.T, causes map[string]string) {
	t.Helper()
	for text, cause := range causes {
		p, err := Parse([]byte(text))
		require.Nil(t, p, "%s", text)
		require.ErrorContains(t, err, cause, "%s", text)
	}
}

func TestAFileThatIsNotOnePolicyIsRefused(t *testing.T) {
	requireRefusals(t, map[string]string{
		"":                                 "it is empty",
		"# only a comment\n":               "it is empty",
		"---\n":                            "it is empty",
		"null":                             "it is empty",
		"tools: {a: 1":                     "did not find expected",
		"rule: []":                         "field rule not found",
		"Rules: []":                        "field Rules not found",
		"rules: [{name: r, whom: 'true'}]": "field whom not found",
		"text: a":                          "field text not found",
		"digest: a":                        "field digest not found",
		"tools: {a: 1, a: 0}":              "already defined",
		"rules: []\nrules: []":             "already defined",
		"shadow: false\n---\nrules: []":    "second YAML document",
		"shadow: false\n---\nrules: [":     "second YAML document",
		"rules: []\n---\n---\nask: []":     "second YAML document",
		"pinned: {tool: {}}":               "field tool not found",
	})
}

func TestAWindowOrLevelOutsideItsRangeIsRefused(t *testing.T) {
	requireRefusals(t, map[string]string{
		"window: -1":                      "window: -1 is outside 0 to 1000",
		"window: 1001":                    "window: 1001 is outside 0 to 1000",
		"window: 7.0":                     `line 1: "7.0" is no whole number`,
		"tools: {a: -1}":                  `tools: "a" needs a level from 0 to 3`,
		"tools: {a: 4}":                   `tools: "a" needs a level from 0 to 3`,
		"tools: {a: }":                    `tools: "a" needs a level from 0 to 3`,
		"tools:\n  a: 1.5":                `line 2: "1.5" is no whole number`,
		"tools: {a: '1'}":                 `"1" is no whole number`,
		"tools: {a: 1}\nask: [a, A]":      `ask: "A" is not listed`,
		"tools: {move: 1}\nask: [mov]":    `ask: "mov" is not listed`,
		"tools: {a: 9223372036854775808}": "cannot unmarshal",
	})
}

func TestEveryToolsLevelIsChecked(t *testing.T) {
	for range 20 { // The tools are checked in any order.
		requireRefusals(t, map[string]string{"tools: {a: 0, b: 1, c: 2, d: 4, e: 3, f: 0, g: 1, h: 2}": `"d" needs a level`})
	}
}

func TestAFaultyRuleIsRefusedByItsNumberAndName(t *testing.T) {
	const first = "tools: {write: 3}\nrules:\n- {name: good, kind: risk, when: 'true'}\n- "
	requireRefusals(t, map[string]string{
		first + "{kind: norm, when: 'true'}":                                 "rule 2 (): it needs a name and a when",
		first + "{name: r, kind: norm, message: m}":                          "rule 2 (r): it needs a name and a when",
		first + "{name: r, when: 'true'}":                                    `rule 2 (r): kind: "" is not norm, veto or risk`,
		first + "{name: r, kind: Norm, when: 'true'}":                        `rule 2 (r): kind: "Norm"`,
		first + "{name: r, kind: norm, when: 'true', tools: [write, wirte]}": `rule 2 (r): tools: "wirte" is not listed`,
		first + "{name: r, kind: norm, when: 'arg.x'}":                       "undeclared reference to 'arg'",
		first + "{name: r, kind: norm, when: 'true &&'}":                     "Syntax error",
		first + "{name: r, kind: norm, when: 'tool'}":                        "rule 2 (r): when: it gives a string, not true or false",
		first + "{name: r, kind: norm, when: 'level == \"3\"'}":              "no matching overload",
		first + "{name: r, kind: norm, when: 'tool.matches(\"(\")'}":         "missing closing )",
	})
}

func TestANegationThatYAMLWouldDropIsRefused(t *testing.T) {
	const rule, cause = "rules:\n- name: r\n  when: ", "line 3: an expression that starts with ! must be in quotes"
	for _, when := range []string{
		"! has(args.x)", "!\thas(args.x)", "!\n    has(args.x)", "!\u2028    has(args.x)", "!args.x == true", "!!float 1", "! 'true'\n  message: ! later",
	} {
		requireRefusals(t, map[string]string{rule + when + "\n  kind: norm": cause})
	}
	for _, when := range []string{"when: ! has(args.x)", "when:\n    ! has(args.x)", `"when" : ! has(args.x)`, "when: &a ! has(args.x)"} {
		requireRefusals(t, map[string]string{
			"rules: [{name: r, kind: veto, " + when + "}]": "must be in quotes", "rules:\n- name: r\n  kind: veto\n  " + when: "must be in quotes",
		})
	}
}

func TestAnExclamationMarkElsewhereIsKept(t *testing.T) {
	p := parse(t, `
window: !!int 5
shadow: !!bool true
rules:
  - name: !!str 7  # Careful!
    kind: norm
    when: '! has(args.x)'
    message: No! Never!
`)
	require.Equal(t, Whole(5), *p.Window)
	require.True(t, p.Shadow)
	require.Equal(t, []Finding{{Norm, "7", "No! Never!"}}, findingsOn(p, callWith(t, `{}`)))
}

func TestAByteOrderMarkChangesNothing(t *testing.T) {
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		wide := func(text string) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			require.NoError(t, err)
			return encoded
		}
		require.Equal(t, parse(t, "tools: {é: 1}").Digest, parse(t, wide("tools: {é: 1}")).Digest)
		requireRefusals(t, map[string]string{wide("rules:\n- name: r\n  kind: norm\n  when: ! has(args.x)"): "must be in quotes"})
	}
	require.Equal(t, parse(t, "tools: {a: 1}").Digest, parse(t, "\uFEFFtools: {a: 1}").Digest)
}

func TestReadNamesTheFileAtFault(t *testing.T) {
	file := filepath.Join(t.TempDir(), "policy.yaml")
	_, err := Read(file)
	require.ErrorIs(t, err, fs.ErrNotExist)

	require.NoError(t, os.WriteFile(file, []byte("window: -1"), 0o600))
	_, err = Read(file)
	require.EqualError(t, err, file+": window: -1 is outside 0 to 1000")

	require.NoError(t, os.WriteFile(file, []byte("tools: {a: 2}"), 0o600))
	p, err := Read(file)
	require.NoError(t, err)
	require.Equal(t, 2, p.Level(callOf(t, "a", `{}`)))
}

// Stores hold this text and name it by its digest, so its form must not change.
const signedText = `window: 7
shadow: false
tools:
    a: 1
    b: 0
rules:
    - name: r
      kind: veto
      tools: []
      when: level > 0
      message: ""
`

func TestTheSignedTextHasNoCommentsOrLayout(t *testing.T) {
	for _, text := range []string{
		signedText,
		"{tools: {a: 1, b: 0}, rules: [{name: r, kind: veto, when: level > 0}]}",
		"# note\r\nrules:\r\n- when: 'level > 0'\r\n  kind: veto\r\n  name: r\r\ntools:\r\n  b: 0\r\n\r\n  a: 0x1\r\nask: []\r\n",
	} {
		p := parse(t, text)
		require.Equal(t, signedText, string(p.Text))
		require.Equal(t, wire.Sum([]byte(signedText)), p.Digest)
	}
}

func TestTheSignedTextHoldsTheAskListAndThePins(t *testing.T) {
	const asking = signedText + "ask:\n    - a\n"
	const pinned = asking + "pinned:\n    server: s\n    tools:\n        a: d\n    whole: true\n    reading:\n        - a\n"
	plain := parse(t, asking)
	supervised := plain.With(&Pins{Server: "s", Tools: map[string]string{"a": "d"}, Whole: true, Reading: []string{"a"}})
	require.Equal(t, pinned, string(supervised.Text))
	require.Equal(t, wire.Sum([]byte(pinned)), supervised.Digest)
	require.True(t, supervised.Supervised())
	require.Equal(t, supervised.Digest, parse(t, pinned).Digest)

	require.Equal(t, asking, string(plain.Text), "With changes only its copy")
	require.False(t, plain.Supervised())
	require.Equal(t, plain.Digest, supervised.With(nil).Digest)
	require.Equal(t, asking+"pinned:\n    server: s\n    tools: {}\n", string(plain.With(&Pins{Server: "s"}).Text))
}

func TestTheControllerFollowsTheWindowAndTheMode(t *testing.T) {
	for text, want := range map[string]wire.Controller{
		"rules: []":                             {Rule: "tac", Window: new(7)},
		"window: 0":                             {Rule: "tac"},
		"window: 1":                             {Rule: "tac", Window: new(1)},
		"window: 1000":                          {Rule: "tac", Window: new(1000)},
		"{shadow: true, window: 6, pinned: {}}": {Rule: "tac", Window: new(6), Earn: "approved"},
		"pinned: {server: s}":                   {Rule: "tac", Window: new(7), Earn: "approved"},
	} {
		require.Equal(t, want, parse(t, text).Controller(), text)
	}
}

func TestWhatIsNotListedNeedsLevel3OrAsAnUnsupervisedMethodNone(t *testing.T) {
	p := parse(t, "tools: {read: 0, edit: 2, write: 3, prompts/get: 1, tac/doubt: 2}")
	for _, c := range []struct {
		call                     Call
		unsupervised, supervised int
	}{
		{callOf(t, "read", `{}`), 0, 0},
		{callOf(t, "edit", `{}`), 2, 2},
		{callOf(t, "write", `{}`), 3, 3},
		{callOf(t, "Read", `{}`), 3, 3},
		{callOf(t, "read2", `{}`), 3, 3},
		{callOf(t, ResourceRead, `{}`), 3, 3},
		{callOf(t, Doubt, `{}`), 2, 2},
		{request(t, PromptGet, `{"name":"read"}`), 1, 1},
		{request(t, ResourceRead, `{}`), 0, 3},
		{request(t, Doubt, `{}`), 0, 0},
		{request(t, Complete, `{"ref":{"type":"ref/prompt"},"argument":{}}`), 1, 1},
		{request(t, Listen, `{}`), 0, 3},
		{request(t, "Tools/Call", `{"name":"read"}`), 0, 3},
	} {
		require.Equal(t, c.unsupervised, p.Level(c.call), "%s %s", c.call.Method, c.call.Tool)
		require.Equal(t, c.supervised, p.With(&Pins{}).Level(c.call), "%s %s", c.call.Method, c.call.Tool)
	}
}

func TestAFaultIsFoundWhereverItStandsInAList(t *testing.T) {
	for _, names := range among("typo", "a", "b") {
		list := strings.Join(names, ", ")
		requireRefusals(t, map[string]string{
			"{tools: {a: 0, b: 0}, ask: [" + list + "]}":                                                 `ask: "typo" is not listed`,
			"{tools: {a: 0, b: 0}, rules: [{name: r, kind: risk, when: 'true', tools: [" + list + "]}]}": `tools: "typo" is not listed`,
		})
	}
	const good = "- name: good\n  kind: risk\n  message: Careful! Really!\n  when: '! false'\n"
	for when, cause := range map[string]string{"! has(args.x)": "must be in quotes", "arg.x": "undeclared reference"} {
		for _, rules := range among("- name: bad\n  kind: norm\n  when: "+when+"\n", good, good) {
			requireRefusals(t, map[string]string{"rules:\n" + strings.Join(rules, ""): cause})
		}
	}
}

func TestAMethodMustBeListedLikeAToolBeforeItIsNamed(t *testing.T) {
	for _, name := range append(Readers(), "resource/read", ToolCall, Listen, Complete, Doubt, "*", "") {
		for _, use := range []string{"ask: [%q]", "rules: [{name: r, kind: risk, when: 'true', tools: [%q]}]"} {
			requireRefusals(t, map[string]string{fmt.Sprintf(use, name): "is not listed", fmt.Sprintf("pinned: {}\n"+use, name): "is not listed"})
		}
	}
}

func TestEverySettingIsSignedAndComesBackFromTheSignedText(t *testing.T) {
	const text = "{window: 7, shadow: false, tools: {a: 1, b: 2}, ask: [a], rules: [{name: r, kind: veto, tools: [a], when: level > 0, message: m}]}"
	for old, changed := range map[string]string{
		"window: 7": "window: 0", "false": "true", "b: 2": "b: 0", "ask: [a]": "ask: [a, b]", "name: r": "name: R", "veto": "norm",
		"tools: [a]": "tools: [a, b]", "> 0": "> 1", "message: m": "message: ' m'",
	} {
		p := parse(t, strings.Replace(text, old, changed, 1))
		require.NotEqual(t, parse(t, text).Digest, p.Digest, changed)
		again := parse(t, p.Text)
		require.Equal(t, p.Digest, again.Digest, changed)
		require.Equal(t, p.Controller(), again.Controller(), changed)
	}
}

func TestReadGivesWhatTheFileSaysNow(t *testing.T) {
	file := filepath.Join(t.TempDir(), "policy.yaml")
	require.NoError(t, os.Symlink(file, file+".link"))
	for _, level := range []int{0, 3, 1} {
		require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, "tools: {b: &level %d, a: *level}", level), 0o600))
		require.NoError(t, os.Chtimes(file, time.Unix(1, 0), time.Unix(1, 0)))
		for _, name := range []string{file, file + ".link"} {
			p, err := Read(name)
			require.NoError(t, err)
			require.Equal(t, level, p.Level(callOf(t, "a", `{}`)))
		}
	}
}
