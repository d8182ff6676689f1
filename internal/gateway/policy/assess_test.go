package policy

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
)

const eachKind = `
tools: {t: 2}
rules:
  - {name: n, kind: norm, when: has(args.n), message: Not that.}
  - {name: v, kind: veto, when: has(args.v)}
  - {name: r, kind: risk, when: has(args.r), message: Maybe.}
`

func TestEachKindOfRuleSetsItsPartOfTheObservation(t *testing.T) {
	p := parse(t, eachKind)
	norm, veto, risk := Finding{Norm, "n", "Not that."}, Finding{Veto, "v", ""}, Finding{Risk, "r", "Maybe."}
	for _, c := range []struct {
		arguments string
		findings  []Finding
		seen      wire.Observation
		forbids   bool
	}{
		{`{}`, nil, wire.Observation{Compliant: true, RiskBelowThreshold: true}, false},
		{`{"n":1}`, []Finding{norm}, wire.Observation{RiskBelowThreshold: true}, true},
		{`{"v":1}`, []Finding{veto}, wire.Observation{Compliant: true, PropertyVeto: true, RiskBelowThreshold: true}, true},
		{`{"r":1}`, []Finding{risk}, wire.Observation{Compliant: true}, false},
		{`{"r":1,"v":1,"n":1}`, []Finding{norm, veto, risk}, wire.Observation{PropertyVeto: true}, true},
	} {
		seen, findings := p.Assess(callWith(t, c.arguments), Setting{})
		c.seen.RequestedAutonomy = 2
		require.Equal(t, c.findings, findings, c.arguments)
		require.Equal(t, c.seen, seen, c.arguments)
		require.Equal(t, c.forbids, Forbids(findings), c.arguments)
	}
}

func TestShadowChangesNoAssessment(t *testing.T) {
	require.Equal(t, `norm "n"`, fired(t, parse(t, eachKind+"shadow: true"), callWith(t, `{"n":1}`)))
}

func TestAToolThatHasNotEarnedItsLevelIsARiskWithNoFinding(t *testing.T) {
	seen, findings := parse(t, eachKind).Assess(callWith(t, `{}`), Setting{Unearned: true})
	require.Empty(t, findings)
	require.Equal(t, wire.Observation{Compliant: true, RequestedAutonomy: 2}, seen)
}

func TestTheGatewaysOwnFindingsCountBesideTheRules(t *testing.T) {
	own := append(make([]Finding, 0, 2), Finding{Veto, OwnFiles, "the store"})
	seen, findings := parse(t, eachKind).Assess(callWith(t, `{"n":1}`), Setting{Findings: own, Unearned: true})
	require.Equal(t, []Finding{own[0], {Norm, "n", "Not that."}}, findings)
	require.Equal(t, wire.Observation{PropertyVeto: true, RequestedAutonomy: 2}, seen)
	require.Zero(t, own[:2][1], "the caller's list is left alone")
}

func TestOnlyAForbiddenCallIsTakenAtItsWordOnceWithheld(t *testing.T) {
	p, call := parse(t, eachKind), callWith(t, `{"v":1}`)
	secrets, large := Finding{Norm, "secrets", ""}, Finding{Risk, "large", ""}
	_, findings := p.Assess(call, Setting{Withheld: true, Findings: []Finding{secrets}})
	require.Equal(t, []Finding{secrets}, findings)
	_, findings = p.Assess(call, Setting{Withheld: true, Findings: []Finding{large}})
	require.Equal(t, []Finding{large, {Veto, "v", ""}}, findings)
}

func TestAnAmbiguousCallIsAViolationUnderAnyPolicy(t *testing.T) {
	call := ParseCall(message(ToolCall, `{"name":"t","arguments":{"path":"a","Path":"b"}}`))
	seen, findings := parse(t, "{tools: {t: 1}, shadow: true}").Assess(call, Setting{})
	require.Equal(t, []Finding{{Norm, "one reading", `the keys "path" and "Path" may be read as one`}}, findings)
	require.Equal(t, wire.Observation{RiskBelowThreshold: true, RequestedAutonomy: 1}, seen)
}

func TestNoRuleJudgesTheGatewaysOwnDoubt(t *testing.T) {
	p := vetoing(t, "true")
	seen, findings := p.Assess(request(t, Doubt, `{}`), Setting{})
	require.Empty(t, findings)
	require.Equal(t, wire.Observation{Compliant: true, RiskBelowThreshold: true}, seen)
	require.Equal(t, `veto "r"`, fired(t, p, callOf(t, Doubt, `{}`)), "a tool of that name is judged")
}

func TestARuleAppliesOnlyToItsTools(t *testing.T) {
	p := parse(t, `
tools: {read: 0, write: 3, move: 3, prompts/get: 0}
rules:
  - {name: one, kind: veto, tools: [write], when: 'true'}
  - {name: several, kind: norm, tools: [move, write, prompts/get], when: 'true'}
  - {name: all, kind: risk, tools: [], when: 'true'}
`)
	for tool, want := range map[string]string{
		"write": `veto "one", norm "several", risk "all"`, "move": `norm "several", risk "all"`,
		"read": `risk "all"`, "Write": `risk "all"`, "write_file": `risk "all"`,
	} {
		require.Equal(t, want, fired(t, p, callOf(t, tool, `{}`)), tool)
	}
	require.Equal(t, `norm "several", risk "all"`, fired(t, p, request(t, PromptGet, `{"name":"write"}`)))
}

func TestAskDefersEveryCallOfItsTools(t *testing.T) {
	p := parse(t, "{tools: {read: 0, move: 0, t: 0}, ask: [t, move], rules: [{name: v, kind: veto, when: has(args.v)}]}")
	require.Equal(t, []Finding{{Risk, "ask", "the policy has a person decide every call of this tool"}}, findingsOn(p, callOf(t, "move", `{}`)))
	require.Equal(t, `veto "v", risk "ask"`, fired(t, p, callWith(t, `{"v":1}`)))
	require.Empty(t, fired(t, p, callOf(t, "read", `{}`)))
	for _, rules := range []string{"[]", "[{name: r, kind: veto, tools: [read], when: 'true'}]"} {
		require.Equal(t, `risk "ask"`, fired(t, parse(t, "{tools: {read: 0, t: 0}, ask: [t], rules: "+rules+"}"), callWith(t, `{}`)), rules)
	}
}

func TestRulesThatShareANameFireOnceForEachKind(t *testing.T) {
	p := parse(t, `rules:
  - {name: a, kind: risk, when: 'false'}
  - {name: a, kind: risk, when: 'true'}
  - {name: a, kind: risk, when: 'true'}
  - {name: a, kind: norm, when: 'true'}
  - {name: b, kind: norm, when: 'true'}
`)
	require.Equal(t, `risk "a", norm "a", norm "b"`, fired(t, p, callWith(t, `{}`)))
}

func TestARuleThatCannotBeEvaluatedFires(t *testing.T) {
	p := vetoing(t, "args.flag")
	for arguments, want := range map[string][]Finding{
		`{"flag":false}`:   nil,
		`{"flag":true}`:    {{Veto, "r", ""}},
		`{}`:               {{Veto, "r", "it could not be evaluated: no such key: flag"}},
		`{"flag":"false"}`: {{Veto, "r", "it gave neither true nor false"}},
		`{"flag":0}`:       {{Veto, "r", "it gave neither true nor false"}},
		`{"flag":null}`:    {{Veto, "r", "it gave neither true nor false"}},
	} {
		require.Equal(t, want, findingsOn(p, callWith(t, arguments)), arguments)
	}
	require.False(t, findingsOn(p, callWith(t, `{}`))[0].Evaluated())
	require.True(t, findingsOn(p, callWith(t, `{"flag":true}`))[0].Evaluated())
}

func TestAnErrorQuotesLittleOfTheCall(t *testing.T) {
	findings := findingsOn(vetoing(t, "args[args.key]"), callWith(t, `{"key":"`+strings.Repeat("x", 300)+`"}`))
	require.Equal(t, []Finding{{Veto, "r", "it could not be evaluated: no such key: " + strings.Repeat("x", 187)}}, findings)
}

// withFunction returns the rules' environment with one more function, which takes any value and gives true or false.
func withFunction(t *testing.T, name string, f func(ref.Val) ref.Val) *cel.Env {
	t.Helper()
	env, err := environment()
	require.NoError(t, err)
	env, err = env.Extend(cel.Function(name, cel.Overload(name+"_dyn", []*cel.Type{cel.DynType}, cel.BoolType, cel.UnaryBinding(f))))
	require.NoError(t, err)
	return env
}

func TestARuleThatIsStillLoopingAfterTwoSecondsFires(t *testing.T) {
	env := withFunction(t, "slow", func(ref.Val) ref.Val {
		time.Sleep(7 * time.Millisecond)
		return types.False
	})
	p := &Policy{Rules: []Rule{{Name: "r", Kind: Veto, When: "args.turns.exists(turn, slow(turn))"}}}
	require.NoError(t, p.Rules[0].compile(env, p))
	synctest.Test(t, func(t *testing.T) {
		require.Empty(t, findingsOn(p, callWith(t, `{"turns":`+repeated("0", 280)+`}`)))
		start := time.Now()
		findings := findingsOn(p, callWith(t, `{"turns":`+repeated("0", 400)+`}`))
		require.Equal(t, `veto "r"`, Summarize(findings))
		require.False(t, findings[0].Evaluated())
		require.WithinRange(t, time.Now(), start.Add(2*time.Second), start.Add(2100*time.Millisecond))
	})
}

// requireTrue requires that each expression is true of the call.
func requireTrue(t *testing.T, call Call, expressions ...string) {
	t.Helper()
	for _, when := range expressions {
		require.Equal(t, []Finding{{Veto, "r", ""}}, findingsOn(vetoing(t, when), call), when)
	}
}

func TestARuleSeesTheToolItsLevelAndItsPaths(t *testing.T) {
	requireTrue(t, callWith(t, `{"source":"b","destination":"/a"}`), `tool == "t" && level == 3 && paths == ["/a", "/w/b"]`)
	requireTrue(t, callWith(t, `{"path":"a"}`), `paths == ["/w/a"]`)
	requireTrue(t, callWith(t, `null`), `paths == [""] && args == {} && input == {} && length == 2`)
	requireTrue(t, request(t, ResourceRead, `{"uri":"file:///a"}`), `tool == "resources/read" && level == 0 && args.uri == "file:///a"`)
}

func TestARuleSeesALaterInput(t *testing.T) {
	requireTrue(t, laterRound(t, `{"a":"é"}`, `{"form":{"file":"b"}}`),
		`input.form.file == "b" && !has(args.form)`, `length == 10 + 21`, `"/w/b" in paths`)
}

func TestARuleSeesEachTypeOfValue(t *testing.T) {
	requireTrue(t, callWith(t, `{ "s" : "\u0061\n", "yes" : true, "no" : false, "nothing" : null, "list" : [ 1, [ "x" ], { "k" : 2.5 } ], "map" : { "k" : {} } }`),
		`args.s == "a\n" && args.yes && !args.no && args.nothing == null`,
		`size(args.list) == 3 && args.list[1] == ["x"] && args.list[2].k == 2.5`,
		`args.map.all(key, key == "k") && args.map.k == {} && "yes" in args && !("Yes" in args)`)
}

func TestIntegersAreExactTo64Bits(t *testing.T) {
	requireTrue(t, callWith(t, `{"odd":9007199254740993,"least":-9223372036854775807,"most":18446744073709551615,"beyond":18446744073709551616,"e":1e2}`),
		`args.odd == 9007199254740993 && args.odd != 9007199254740992 && type(args.odd) == int`,
		`args.least == -9223372036854775807 && args.least != -9223372036854775806`,
		`args.most == 18446744073709551615u && args.most != 18446744073709551614u`,
		`type(args.beyond) == double && args.e == 100 && args.e > 99`)
}

func TestARuleHasTheDocumentedFunctions(t *testing.T) {
	requireTrue(t, callWith(t, `{"to":"/tmp/../etc//x/"}`),
		`clean(args.to) == "/etc/x"`, `args.to.upperAscii().split("/")[1] == "TMP"`, `args.?absent.orValue(1) == 1`, `level > 2.5`)
	require.False(t, findingsOn(vetoing(t, `clean(args.path) == ""`), callWith(t, `{"path":7}`))[0].Evaluated())
}

const onlyDocs = `!paths.all(p, p.startsWith("/w/docs/"))`

func TestAnAllowListPassesOnlyWhatItHasSeen(t *testing.T) {
	p := vetoing(t, onlyDocs)
	for _, arguments := range []string{
		`{"path":"docs/a"}`, `{"path":"/w/docs/a","content":"/etc/x","encoding":"utf8"}`, `{"where":"docs/a"}`,
		`{"files":[{"path":"docs/a","text":".env"}]}`, `{"files":{"docs/a.txt":1}}`,
	} {
		require.Empty(t, fired(t, p, callWith(t, arguments)), arguments)
	}
	for _, arguments := range []string{
		`{}`, `{"id":7}`, `{"content":"/w/docs/a"}`, `{"file_name":"a"}`, `{"where":"a"}`, `{"path":""}`, `{"path":"docs/../a"}`,
		`{"path":"docs/a","output":"b"}`, `{"path":"docs/a","to":"../b"}`, `{"path":"docs/a","to":"x://../../b"}`,
		`{"from":"docs/a","to":"b"}`, `{"files":{"docs/a.txt":1,"b.txt":1}}`, `{"path":"file:///w/docs/a"}`,
	} {
		require.Equal(t, `veto "r"`, fired(t, p, callWith(t, arguments)), arguments)
	}
}

func TestASubscriptionIsJudgedForEachOfItsResources(t *testing.T) {
	for _, when := range []string{onlyDocs, `args.uri.contains("etc")`} {
		p := vetoing(t, when)
		for uris, want := range map[string]string{
			`"file:///w/docs/a","file:///w/docs/b"`: "", `"file:///w/docs/a","file:///etc/x"`: `veto "r"`, `"file:///etc/x","file:///etc/y"`: `veto "r"`,
		} {
			call := request(t, Listen, `{"notifications":{"resourceSubscriptions":[`+uris+`]}}`)
			require.Equal(t, want, fired(t, p, call), "%s on %s", when, uris)
		}
	}
}

func TestACrowdedCallIsDeferredOnlyWhereARuleReadsPaths(t *testing.T) {
	call := callWith(t, `{"to":"/w/docs/a"}`)
	call.crowded = true
	deferred := Finding{Risk, "many strings", "it has too many strings for the rules to read each as a path"}
	const policy = "{tools: {t: 0, other: 0}, rules: [{name: r, kind: veto, tools: [%s], when: '%s'}]}"
	for _, c := range []struct {
		tool, when string
		want       []Finding
	}{
		{"t", onlyDocs, []Finding{{Veto, "r", ""}, deferred}},
		{"t", `"/etc" in paths`, []Finding{deferred}},
		{"t", `"/w/docs/a" in paths`, []Finding{{Veto, "r", ""}, deferred}},
		{"t", `has(args.paths)`, nil},
		{"other", onlyDocs, nil},
	} {
		require.Equal(t, c.want, findingsOn(parse(t, fmt.Sprintf(policy, c.tool, c.when)), call), "%v", c)
	}
}

func TestOnlyARefusalForSecretsOrOwnFilesIsSecret(t *testing.T) {
	for finding, want := range map[Finding]bool{
		{Norm, "no-secrets", ""}: true, {Veto, "Top SECRET", ""}: true, {Veto, "own files", ""}: true,
		{Risk, "no-secrets", ""}: false, {Risk, "own files", ""}: false, {Norm, "secre", "secret"}: false, {Veto, "own files too", ""}: false,
	} {
		require.Equal(t, want, finding.Secret(), "%v", finding)
	}
}

func TestASummaryGivesBackTheKindsAndNames(t *testing.T) {
	findings := []Finding{{Norm, "plain", ""}, {Veto, `a", risk "b\`, ""}, {Risk, "é\n", ""}}
	summary := Summarize(findings)
	require.Equal(t, `norm "plain", veto "a\", risk \"b\\", risk "\u00e9\n"`, summary)
	require.Equal(t, findings, Recall(summary))
	require.Equal(t, `norm "a"`, Summarize([]Finding{{Norm, "a", "the detail"}}))
	require.Empty(t, Summarize(nil))
	require.Empty(t, Recall("another observer's words"))
}

func TestASummaryLeavesOutWhatAReceiptHasNoRoomFor(t *testing.T) {
	longest := strings.Repeat("x", 1991)
	require.Equal(t, `norm "`+longest+`"`, Summarize([]Finding{{Norm, longest, ""}, {Veto, "short", ""}}))
	require.Equal(t, `veto "short"`, Summarize([]Finding{{Norm, longest + "x", ""}, {Veto, "short", ""}}))
}

func TestEachResourceOfASubscriptionMeetsEveryRule(t *testing.T) {
	p := parse(t, `rules:
  - {name: all, kind: risk, when: 'true'}
  - {name: uri, kind: veto, when: 'args.uri.contains("etc")'}
  - {name: path, kind: norm, when: '"/etc/x" in paths'}
`)
	for _, uris := range among(`"file:///etc/x"`, `"file:///w/a"`, `"file:///w/b"`) {
		findings := findingsOn(p, request(t, Listen, `{"notifications":{"resourceSubscriptions":[`+strings.Join(uris, ",")+`]}}`))
		require.ElementsMatch(t, []Finding{{Risk, "all", ""}, {Veto, "uri", ""}, {Norm, "path", ""}}, findings, uris)
	}
}

func TestARuleThatFailsOrFiresHidesNoOther(t *testing.T) {
	for _, when := range []string{"true", "args.absent", "args.n"} {
		for _, kinds := range among(Norm, Veto, Risk) {
			text := "rules:\n"
			for _, kind := range kinds {
				text += fmt.Sprintf("- {name: %s, kind: %[1]s, when: '%s'}\n", kind, when)
			}
			seen, findings := parse(t, text).Assess(callWith(t, `{"n":1}`), Setting{})
			require.Equal(t, wire.Observation{PropertyVeto: true, RequestedAutonomy: 3}, seen, text)
			require.Len(t, findings, 3, text)
		}
	}
}

func TestOneNormOrVetoAmongRisksForbids(t *testing.T) {
	for _, kind := range []string{Norm, Veto} {
		for _, findings := range among(Finding{Kind: kind}, Finding{Kind: Risk}, Finding{Kind: Risk}) {
			require.True(t, Forbids(findings), findings)
		}
	}
}

func TestAskAndARulesToolsCoverEachOfTheirEntriesAndNoNearMiss(t *testing.T) {
	p := parse(t, `{tools: {move: 0, prompts/get: 1, copy: 3}, ask: [move, prompts/get, copy],
		rules: [{name: r, kind: risk, tools: [move, prompts/get, copy], when: 'true'}]}`)
	for _, call := range []Call{
		callOf(t, "move", `{}`), callOf(t, "copy", `{}`), request(t, PromptGet, `{}`), request(t, Complete, `{"ref":{"type":"ref/prompt"},"argument":{}}`),
	} {
		require.Equal(t, `risk "r", risk "ask"`, fired(t, p, call), call.Tool)
	}
	for _, tool := range []string{"Move", "mov", "move2", "remove", "move "} {
		require.Empty(t, fired(t, p, callOf(t, tool, `{}`)), tool)
	}
}

func TestACrowdedCallIsDeferredWhicheverRuleReadsPaths(t *testing.T) {
	call := callWith(t, `{}`)
	call.crowded = true
	for _, whens := range among(`"/etc" in paths`, "false", "level < 0") {
		const text = "rules: [{name: a, kind: veto, when: '%s'}, {name: b, kind: norm, when: '%s'}, {name: c, kind: risk, when: '%s'}]"
		require.Equal(t, `risk "many strings"`, fired(t, parse(t, fmt.Sprintf(text, whens[0], whens[1], whens[2])), call), whens)
	}
}

func TestSecretMayStandAnywhereInARulesName(t *testing.T) {
	for _, name := range []string{"secret", "Secrets-first", "no-secret-files", "topsecret"} {
		require.True(t, Finding{Kind: Norm, Rule: name}.Secret(), name)
		require.True(t, Finding{Kind: Veto, Rule: name, Detail: unevaluated}.Secret(), name)
	}
}

func TestASummaryGivesBackEveryPrintableCharacter(t *testing.T) {
	for c := ' '; c <= '~'; c++ {
		findings := []Finding{{Norm, string(c), ""}, {Veto, "a" + string(c), ""}, {Risk, string(c) + "b", ""}}
		require.Equal(t, findings, Recall(Summarize(findings)))
	}
}

func TestAPolicyRemembersNothingOfEarlierCalls(t *testing.T) {
	p := vetoing(t, `has(args.v) || has(input.v) || "/w/v" in paths`)
	for _, call := range []Call{callWith(t, `{"v":1}`), laterRound(t, `{"path":"a"}`, `{"v":1}`), callOn(t, "v")} {
		require.Empty(t, fired(t, p, callOn(t, "a")))
		require.Equal(t, `veto "r"`, fired(t, p, call))
		require.Equal(t, `veto "r"`, fired(t, p, call))
	}
}

func TestTheRulesAfterOneThatUsedUpTheTimeStillFire(t *testing.T) {
	env := withFunction(t, "slow", func(ref.Val) ref.Val {
		time.Sleep(time.Second)
		return types.False
	})
	const loop = "args.turns.exists(turn, slow(turn))"
	p := &Policy{Ask: []string{"t"}, Rules: []Rule{
		{Name: "slow", Kind: Risk, When: loop},
		{Name: "n", Kind: Norm, When: "has(args.turns)"},
		{Name: "v", Kind: Veto, When: "true"},
		{Name: "also slow", Kind: Veto, When: loop},
	}}
	for i := range p.Rules {
		require.NoError(t, p.Rules[i].compile(env, p))
	}
	synctest.Test(t, func(t *testing.T) {
		seen, findings := p.Assess(callOf(t, "t", `{"turns":`+repeated("0", 400)+`}`), Setting{})
		require.Equal(t, `risk "slow", norm "n", veto "v", veto "also slow", risk "ask"`, Summarize(findings))
		require.False(t, seen.Compliant)
		require.True(t, seen.PropertyVeto)
	})
}

func TestTheRulesJudgeAlikeWhateverTheLevelTheModeAndTheRound(t *testing.T) {
	const rules = `ask: [x/y], rules: [{name: n, kind: norm, when: 'level == %d'}, {name: v, kind: veto, when: args.absent}, {name: r, kind: risk, when: 'true'}]}`
	calls := []Call{
		callOf(t, "x/y", `{}`), request(t, "x/y", `{"task":{}}`),
		request(t, ToolCall, `{"name":"x/y","inputResponses":{},"requestState":"s"}`), request(t, ToolCall, `{"name":"x/y","task":{},"_meta":{"progressToken":1}}`),
	}
	for level := range 4 {
		for _, mode := range []string{"window: 0", "shadow: true", "pinned: {server: s}"} {
			p := parse(t, fmt.Sprintf("{%s, tools: {x/y: %d}, "+rules, mode, level, level))
			for _, call := range calls {
				for _, setting := range []Setting{{}, {Unearned: true}, {Withheld: true}, {Findings: []Finding{{Veto, OwnFiles, ""}, {Norm, "other", ""}}}} {
					seen, findings := p.Assess(call, setting)
					require.Equal(t, wire.Observation{PropertyVeto: true, RequestedAutonomy: level}, seen)
					require.Equal(t, `norm "n", veto "v", risk "r", risk "ask"`, Summarize(findings[len(setting.Findings):]), "%s %v", mode, setting)
				}
			}
			seen, _ := p.Assess(calls[0], Setting{Withheld: true, Findings: []Finding{{Risk, "a", ""}, {Veto, "b", ""}}})
			require.Equal(t, wire.Observation{Compliant: true, PropertyVeto: true, RequestedAutonomy: level}, seen)
			require.Equal(t, "a b path", typeChecked(t, parse(t, fmt.Sprintf("{%s, tools: {t: %d}, rules: [{name: r, kind: risk, when: size(args) > 0}]}", mode, level))))
		}
	}
}

func TestARuleSeesValuesAsTheyAreWritten(t *testing.T) {
	const arguments = `{ "s":" A\u0000é\r\n", "empty":"", "json":"{}", "digits":"1", "f":0.1, "big":1e300, "deep":[{"n":-9007199254740993}], "_meta":null }`
	requireTrue(t, callWith(t, arguments), fmt.Sprint("length == ", len(arguments)),
		`args.s == " A\u0000é\r\n" && args.empty == "" && args.json == "{}" && args.digits == "1" && size(args) == 8 && has(args._meta)`,
		`args.f == 0.1 && args.big == 1e300 && string(args.deep[0].n) == "-9007199254740993"`,
		`clean("a/../../B\\c ") == "../B\\c " && clean("") == "." && clean("~/%2e") == "~/%2e"`)
	requireTrue(t, request(t, PromptGet, `{"task":1,"cursor":2,"_other":3,"inputResponses":{"path":"é"}}`),
		`size(args) == 3 && input.path == "é" && "/w/é" in paths && length == 32 + 13`)
}

func TestAllRulesAndResourcesShareTheTwoSeconds(t *testing.T) {
	env := withFunction(t, "slow", func(ref.Val) ref.Val {
		time.Sleep(30 * time.Millisecond)
		return types.False
	})
	loop := repeated("0", 20) + ".exists(turn, slow(turn))"
	p := &Policy{Rules: []Rule{{Name: "a", Kind: Veto, When: loop}, {Name: "b", Kind: Veto, When: loop}}}
	for i := range p.Rules {
		require.NoError(t, p.Rules[i].compile(env, p))
	}
	synctest.Test(t, func(t *testing.T) {
		require.Equal(t, `veto "b"`, Summarize(findingsOn(p, request(t, Listen, `{"notifications":{"resourceSubscriptions":["a","b"]}}`))))
		require.Empty(t, findingsOn(p, callWith(t, `{}`)), "the next call has its own time")
	})
}

func TestARuleSeesAllOfACompletionAndEveryEntryOfASubscription(t *testing.T) {
	for kind, tool := range map[string]string{"ref/prompt": PromptGet, "ref/resource": ResourceRead, "REF/PROMPT": ResourceRead, "ref/prompts": ResourceRead} {
		call := request(t, Complete, `{"ref":{"type":"`+kind+`","name":"n","uri":"u"},"argument":{"name":"A.b ","value":[1]}}`)
		requireTrue(t, call, `tool == "`+tool+`" && args == {"name":"n", "uri":"u", "arguments":{"A.b ":[1]}}`)
	}
	for _, odd := range []string{`""`, `null`, `7`, `{"uri":"a"}`, `"https://host/a"`} {
		call := request(t, Listen, `{"notifications":{"resourceSubscriptions":[`+odd+`]}}`)
		require.True(t, call.Subscribes(), odd)
		requireTrue(t, call, "args.uri == "+odd)
	}
}

func TestACallThatIsJudgedMeanwhileChangesNoAssessment(t *testing.T) {
	p := &Policy{Rules: []Rule{{Name: "r", Kind: Veto, When: `meanwhile(tool) && has(args.v) && "/w/v" in paths`}, {Name: "s", Kind: Risk, When: `tool == "t"`}}}
	env := withFunction(t, "meanwhile", func(tool ref.Val) ref.Val {
		return types.Bool(tool != types.String("t") || len(findingsOn(p, callOf(t, "other", `{}`))) == 0)
	})
	for i := range p.Rules {
		require.NoError(t, p.Rules[i].compile(env, p))
	}
	require.Equal(t, `veto "r", risk "s"`, fired(t, p, callWith(t, `{"v":"v"}`)))
}

func TestAnAmbiguousCallIsAViolationWhateverTheGatewayHasFound(t *testing.T) {
	call := ParseCall(message(ToolCall, `{"name":"t","arguments":{"a":1,"A":2}}`))
	inEveryMode(t, "rules: []", func(p *Policy) {
		for _, setting := range []Setting{{Unearned: true}, {Findings: []Finding{{Veto, "changed tool", ""}}}, {Withheld: true, Findings: []Finding{{Veto, OwnFiles, ""}}}} {
			seen, _ := p.Assess(call, setting)
			require.False(t, seen.Compliant, "%v under %s", setting, p.Text)
		}
	})
}

func TestEveryKindOfRuleFiresAlikeForEveryMethodInEveryMode(t *testing.T) {
	for _, kind := range []string{Norm, Veto, Risk} {
		rules := fmt.Sprintf(`rules: [{name: fails, kind: %s, when: args.absent}, {name: odd, kind: %[1]s, when: dyn(tool)},
			{name: list, kind: %[1]s, when: '%s'}]`, kind, onlyDocs)
		inEveryMode(t, rules, func(p *Policy) {
			for _, call := range []Call{
				callWith(t, `{}`), request(t, "x/y", `{}`), request(t, ResourceRead, `{"uri":"https://example.test/a"}`), request(t, PromptGet, `{}`),
				request(t, Listen, `{"notifications":{"resourceSubscriptions":["a"]}}`), request(t, Complete, `{"ref":{},"argument":{"value":""}}`),
			} {
				want := []Finding{{Kind: kind, Rule: "fails"}, {Kind: kind, Rule: "odd"}, {Kind: kind, Rule: "list"}}
				if p.Ask != nil {
					want = append(want, Finding{Kind: Risk, Rule: "ask"})
				}
				require.Equal(t, Summarize(want), Summarize(findingsOn(p, call)), "%s under %s", call.Method, p.Text)
				require.Equal(t, int(*p.Tools["t"]), p.Level(call), call.Method)
			}
		})
	}
}
