package policy

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// typeChecked lists those of the arguments a, b and path whose type is checked.
func typeChecked(t *testing.T, p *Policy) string {
	t.Helper()
	const schema = `{"properties":{"a":{"type":"string"},"b":{"type":"string"},"path":{"type":"string"}}}`
	var checked []string
	for _, key := range []string{"a", "b", "path"} {
		if problem := mistyping(t, p, schema, `{"`+key+`":1}`); problem != "" {
			require.Equal(t, "args."+key+` is of the type number, and the tool takes "string"`, problem)
			checked = append(checked, key)
		}
	}
	return strings.Join(checked, " ")
}

func requireTypeChecked(t *testing.T, keys map[string]string) {
	t.Helper()
	for when, want := range keys {
		require.Equal(t, want, typeChecked(t, vetoing(t, when)), when)
	}
}

func TestOnlyTheArgumentsThatARuleReadsHaveTheirTypesChecked(t *testing.T) {
	requireTypeChecked(t, map[string]string{
		`level > 0 && has(input.a)`:             "",
		`args.a == "x"`:                         "a",
		`args.a.b == args["path"]`:              "a path",
		`args.?b.hasValue()`:                    "b",
		`args.?a.optMap(x, x == "").hasValue()`: "a",
		`args[?"b"].hasValue()`:                 "b",
		`"a" in args`:                           "a",
		`"b" in args.a`:                         "a",
		`args.a in ["b"]`:                       "a",
		`args.a[args.b] == 1`:                   "a b",
		`paths.exists(p, p == "/a")`:            "path",
		`size(args.a.split("b")) > 1`:           "a",
	})
}

func TestARuleThatMayReadAnyArgumentHasThemAllChecked(t *testing.T) {
	const all = "a b path"
	requireTypeChecked(t, map[string]string{`size(args) > 1`: all, `args[tool] == 1`: all, `tool in args`: all, `args.exists(key, key == "x")`: all})
}

func TestALoopsVariableHidesArgsOnlyInsideTheLoop(t *testing.T) {
	requireTypeChecked(t, map[string]string{
		`[{"b":1}].exists(args, args.b > 0) || args.a == ""`: "a",
		`[args.a].exists(args, args.b > 0)`:                  "a",
	})
}

func TestOnlyAToolsOwnRulesHaveItsTypesChecked(t *testing.T) {
	require.Empty(t, typeChecked(t, parse(t, "rules: []")))
	require.Equal(t, "b", typeChecked(t, parse(t, `
tools: {t: 0, other: 0}
rules:
  - {name: r, kind: risk, tools: [other], when: has(args.a) && size(paths) > 1}
  - {name: s, kind: risk, tools: [t], when: has(args.b)}
`)))
}

func TestCheckNamesEachToolThatTheServerLacks(t *testing.T) {
	p := parse(t, `
tools: {read: 0, wirte: 3, Move: 3, resources/read: 0, other/method: 0}
rules: [{name: r, kind: veto, tools: [wirte], when: has(args.x)}]
`)
	require.Equal(t, []string{
		`the policy names the tool "Move", which the server does not list`, `the policy names the tool "wirte", which the server does not list`,
	}, p.Check([]Tool{{Name: "read", Schema: []byte(`{"properties":{}}`)}, {Name: "write"}, {Name: "move"}}))
}

func lacking(rule string, ways ...string) (problems []string) {
	for _, way := range ways {
		problems = append(problems, fmt.Sprintf("the rule %q reads %s, which none of its tools takes", rule, way))
	}
	return problems
}

// requireLacking requires that Check reports just the given ways into the arguments for each expression.
func requireLacking(t *testing.T, ways map[string]string) {
	t.Helper()
	tools := []Tool{{Name: "t", Schema: []byte(`{"type":"object","properties":{
		"path":{"type":"string"},"free":{"type":["null","object"]},"untyped":{},
		"options":{"anyOf":[{"type":"null"},{"type":"object","properties":{"force":{"type":"boolean"}}}]},
		"rows":{"type":"array","items":{"properties":{"cells":{"items":{"properties":{"value":{}}}}}}}}}`)}}
	for when, want := range ways {
		require.Equal(t, lacking("r", strings.Fields(want)...), vetoing(t, when).Check(tools), when)
	}
}

func TestCheckNamesEachArgumentThatNoToolTakes(t *testing.T) {
	requireLacking(t, map[string]string{
		`args.path == "" && args.options.force && size(args) > 0 && has(input.x)`: "",
		`args.free.any.thing && args.untyped.x && "x" in args.path`:               "",
		`has(args.pth) && args.pth == ""`:                                         "args.pth",
		`args.path == args["Path"] || "mode" in args || args.?opt.hasValue()`:     "args.Path args.mode args.opt",
		`args.options.froce || args.path.name == "" || args.options.path`:         "args.options.froce args.path.name args.options.path",
	})
}

func TestCheckFollowsIndexesAndLoops(t *testing.T) {
	requireLacking(t, map[string]string{
		`args.rows[0].cells[1].value && args[tool].x && tool in args`: "",
		`args.rows[0].cell`:                            "args.rows[].cell",
		`args.rows[args.at].cells`:                     "args.at",
		`args.row.exists(r, true)`:                     "args.row",
		`args.rows.exists(r, r.cells.all(c, c.value))`: "",
		`args.rows.exists(r, r.cells.all(c, c.vaule))`: "args.rows[].cells[].vaule",
		`args.rows.exists(x, x.cells.all(x, x.value))`: "",
	})
}

func TestARuleNeedsOnlyOneOfItsOwnToolsToTakeAnArgument(t *testing.T) {
	p := parse(t, `
tools: {read: 0, write: 3}
rules:
  - {name: all, kind: veto, when: has(args.content) || has(args.path)}
  - {name: one, kind: veto, tools: [read], when: has(args.content)}
`)
	require.Equal(t, lacking("one", "args.content"), p.Check([]Tool{
		{Name: "read", Schema: []byte(`{"properties":{"path":{}}}`)}, {Name: "write", Schema: []byte(`{"properties":{"content":{}}}`)},
	}))
}

func TestCheckKnowsTheParamsOfTheMethodsThatRead(t *testing.T) {
	p := parse(t, `
tools: {resources/read: 0, prompts/get: 0}
rules: [{name: r, kind: veto, tools: [resources/read, prompts/get], when: args.uri == args.name || args.arguments.x == args.url}]
`)
	require.Equal(t, lacking("r", "args.url"), p.Check(nil))
}

func TestAnotherMethodMayTakeAnyParam(t *testing.T) {
	p := parse(t, `
tools: {read: 0, other/method: 0}
rules: [{name: r, kind: veto, tools: [read, other/method], when: has(args.x)}]
`)
	require.Empty(t, p.Check([]Tool{{Name: "read", Schema: []byte(`{"properties":{}}`)}}))
}

func TestCheckNamesWhatEveryRuleLacks(t *testing.T) {
	p := parse(t, `rules: [{name: a, kind: risk, when: has(args.x)}, {name: good, kind: risk, when: has(args.path)},
		{name: b, kind: veto, when: has(args.x)}, {name: c, kind: norm, when: has(args.pat) || has(args.paths)}]`)
	want := slices.Concat(lacking("a", "args.x"), lacking("b", "args.x"), lacking("c", "args.pat", "args.paths"))
	other := Tool{Name: "other", Schema: []byte(`{"properties":{}}`)}
	for _, tools := range among(toolOf(t, reader), other, other) {
		require.Equal(t, want, p.Check(tools))
	}
}

func TestAnArgumentIsReadInEveryKindOfExpression(t *testing.T) {
	for _, when := range []string{
		`(true ? args.a : args.b) == 1`, `false && args.a || args.b`, `{args.a: args.b}.size() > 0`, `[[args.a], [args.b]] == []`,
		`args.a.startsWith(args.b)`, `clean(args.a) == string(args.b)`, `[1].exists(x, [2].all(y, args.a == args.b))`,
		`args.a.filter(x, x == args.b).map(x, x) == []`, `!has(args.a.x.y) || -args.b[0] > 1`, `input[args.a] in args.b`,
	} {
		require.Equal(t, "a b", typeChecked(t, vetoing(t, when)), when)
	}
	requireTypeChecked(t, map[string]string{
		`[args].exists(x, x.a)`: "a b path", `paths[0] == args.a`: "a path", `[1].all(x, size(paths) > x)`: "path",
		`args.a.all(paths, paths == 1)`: "a", `tool == "paths args.a"`: "",
	})
}

func TestARuleThatReadsPathsHasEveryKeyForPathsChecked(t *testing.T) {
	p := vetoing(t, onlyDocs)
	for _, key := range strings.Fields("paths fileName DIR source destination cwd output my_target") {
		require.NotEmpty(t, mistyping(t, p, `{"properties":{"`+key+`":{"type":"string"}}}`, `{"`+key+`":[]}`), key)
	}
}

func TestEachOfTwoRulesWithOneExpressionHasItsArgumentsChecked(t *testing.T) {
	for _, tools := range among("t", "u", "v") {
		text := "tools: {t: 0, u: 0, v: 0}\nrules:\n"
		for _, tool := range tools {
			text += "- {name: r, kind: veto, tools: [" + tool + "], when: args.a in paths}\n"
		}
		require.Equal(t, "a path", typeChecked(t, parse(t, text)), tools)
	}
}

func TestTypesAndNamesAreCheckedInEveryModeAndRound(t *testing.T) {
	tool := Tool{Name: "t", Schema: []byte(`{"properties":{"force":{"type":"boolean"}}}`)}
	for _, kind := range []string{Norm, Veto, Risk} {
		inEveryMode(t, "rules: [{name: r, kind: "+kind+", when: args.force == args.pth}]", func(p *Policy) {
			for _, more := range []string{``, `,"inputResponses":{}`, `,"requestState":"s"`, `,"task":{}`, `,"_meta":{}`} {
				require.EqualError(t, p.Mistyped(request(t, ToolCall, `{"name":"t","arguments":{"force":"private"}`+more+`}`), tool),
					`args.force is of the type string, and the tool takes "boolean"`, "%s under %s", more, p.Text)
			}
			require.Equal(t, lacking("r", "args.pth"), p.Check([]Tool{tool, {Name: "x/y", Schema: tool.Schema}}), "%s", p.Text)
		})
	}
}
