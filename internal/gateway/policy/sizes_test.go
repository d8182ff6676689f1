package policy

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// numbered returns the format with each number below n.
func numbered(format string, n int) (all []string) {
	for i := range n {
		all = append(all, fmt.Sprintf(format, i))
	}
	return all
}

// joined returns the same as one text, with commas between.
func joined(format string, n int) string { return strings.Join(numbered(format, n), ",") }

func TestTheRulesSeeEachOfManyPaths(t *testing.T) {
	const n = 1100
	want := numbered("/d/%04d", n)
	for _, call := range []Call{
		callWith(t, `{"paths":[`+joined(`"/d/%04d"`, n)+`]}`),
		callWith(t, `{`+joined(`"k%04d":"/d/%04[1]d"`, n)+`}`),
		callWith(t, `{"files":{`+joined(`"/d/%04d":1`, n)+`}}`),
		laterRound(t, `{}`, `{"paths":[`+joined(`"/d/%04d"`, n)+`]}`),
	} {
		require.Len(t, call.Texts, n)
		resolved := placesWith().Resolve(call)
		require.Equal(t, want, resolved.Paths)
		require.Equal(t, want, resolved.Files)
		require.Len(t, resolved.Names, len(call.Paths))
		_, findings := vetoing(t, `size(paths) == 1100 && paths.all(p, p.startsWith("/d/"))`).Assess(call, Setting{Paths: resolved.Paths})
		require.Equal(t, []Finding{{Veto, "r", ""}}, findings)
	}
}

func TestEachOfManyNamesIsJoinedToEachOfManyFolders(t *testing.T) {
	for _, size := range [][2]int{{130, 2}, {2, 130}} {
		call := callWith(t, `{"dirs":[`+joined(`"/%d"`, size[0])+`],"names":[`+joined(`"%d"`, size[1])+`]}`)
		require.Len(t, placesWith().Resolve(call).Paths, size[0]*(1+size[1]))
	}
}

func TestARelativePathIsReadUnderEachOfManyFoldersAlsoWhereOneHoldsAnother(t *testing.T) {
	places := placesWith("/w/x")
	places.Roots, places.Arguments = append(numbered("/r%d", 70), "/", "/w/in", "/W"), append(numbered("/a%d", 70), "/w")
	want := slices.Concat(numbered("/r%d/x", 70), numbered("/a%d/x", 70), []string{"/x", "/w/in/x", "/W/x", "/w/x"})
	require.ElementsMatch(t, want, places.Resolve(callOn(t, "x")).Paths)
	readings, _ := places.Readings("x")
	require.ElementsMatch(t, append(want, "/cwd/x"), readings)
}

func TestTheLastOfManyResourcesIsJudged(t *testing.T) {
	call := request(t, Listen, `{"notifications":{"resourceSubscriptions":[`+joined(`"file:///a/%d"`, 300)+`,"file:///A/0"]}}`)
	requireTrue(t, call, `args.uri == "file:///A/0"`, `"/A/0" in paths`, `length > 4000`)
}

func TestEachOfManyRulesIsSignedInItsPlaceCheckedAndEvaluated(t *testing.T) {
	const n = 70
	rules := "rules: [" + joined("{name: r%d, kind: risk, when: has(args.a)}", n) + ", {name: a, kind: norm, when: has(args.b)}"
	p := parse(t, parse(t, rules+"]").Text)
	require.Equal(t, strings.Join(numbered(`risk "r%d"`, n), ", ")+`, norm "a"`, fired(t, p, callWith(t, `{"a":1,"b":1}`)))
	require.Equal(t, "a b", typeChecked(t, p))
	require.Len(t, p.Check([]Tool{toolOf(t, reader)}), n+1)
	require.Len(t, Recall(fired(t, p, callWith(t, `{"a":1}`))), n)
	requireRefusals(t, map[string]string{rules + ", {name: a, kind: Norm, when: has(args.b)}]": "rule 72 (a): kind"})
}

func TestEachOfManyToolsIsListedPinnedAndInherited(t *testing.T) {
	const n = 130
	var tools []Tool
	var follows []Former
	for _, name := range numbered("t%03d", n) {
		tools = append(tools, readerWith(t, "read", name))
		if len(follows) < 12 {
			text := fmt.Sprintf("{tools: {%s: 2}, ask: [%[1]s], rules: [{name: r, kind: veto, tools: [%[1]s], when: 'true'}]}", name)
			follows = append(follows, Former{Policy: policyFile(t, text), Offered: tools[len(tools)-1:]})
		}
	}
	p := parse(t, Template(tools, true, follows...)).Pin("server", tools, true)
	for i, tool := range tools {
		call := callOf(t, tool.Name, `{}`)
		require.Nil(t, p.Unaccepted("server", ToolCall, tool.Name, tool), tool.Name)
		require.Equal(t, i < 12, p.Level(call) == 2, tool.Name)
		require.Equal(t, i < 12, fired(t, p, call) == `veto "r", risk "ask"`, tool.Name)
	}
	require.Len(t, p.Check(nil), n)
	require.Len(t, p.Demoted(p.With(&Pins{})), n-12)
}

func TestALargePolicyFileIsReadToItsEnd(t *testing.T) {
	file := t.TempDir() + "/$HOME policy.yaml"
	text := "shadow: false\n#" + strings.Repeat("x", 1<<20) + "\nrules: [{name: $r, kind: veto, when: 'true', message: '${HOME} %s'}]"
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	p, err := Read(file)
	require.NoError(t, err)
	require.Equal(t, []Finding{{Veto, "$r", "${HOME} %s"}}, findingsOn(p, callWith(t, `{}`)))
}

// buried returns arguments that have a value at the end of something large: deep down, far on, or after a long text.
func buried(value string) []string {
	return []string{
		strings.Repeat(`{"a":`, 300) + value + strings.Repeat("}", 300),
		`{"a":` + strings.Repeat("[", 300) + value + strings.Repeat("]", 300) + "}",
		`{"a":[` + strings.Repeat("0,", 1100) + value + "]}",
		"{" + joined(`"k%d":0`, 1100) + `,"z":` + value + "}",
		`{"text":"` + strings.Repeat("x", 140_000) + `","z":` + value + "}",
	}
}

func TestWhatIsBuriedInALargeCallCounts(t *testing.T) {
	others, ambiguous := buried(`{"path":".env","n":2}`), buried(`{"k":1,"K":1}`)
	for i, arguments := range buried(`{"path":".env","n":1}`) {
		call, other := callWith(t, arguments), callWith(t, others[i])
		require.Equal(t, []string{"path=.env"}, pairs(call.Paths), i)
		require.NotEqual(t, call.Exact, other.Exact, i)
		require.NotEqual(t, call.Shape, other.Shape, i)
		require.Equal(t, []string{"path=.env"}, pairs(laterRound(t, `{}`, arguments).Texts), i)
		require.Error(t, ParseCall(message(PromptGet, ambiguous[i])).Fault, i)
	}
}

func TestKeysCollideHoweverFarApartOrLongTheyAre(t *testing.T) {
	long := strings.Repeat("k", 5000)
	for _, object := range []string{
		`{"a":0,` + joined(`"k%d":0`, 1100) + `,"A":0}`, "{" + joined(`"k%d":0`, 1100) + `,"a":0,"A":0}`,
		`{"` + long + `a":0,"` + long + `A":0}`, `{"é":null,"É":null}`, `{"":0,"\u0000":0}`, `{"_meta":0,"_META":0}`, `{"ı":0,"i":0}`,
	} {
		_, err := Members([]byte(object))
		require.Error(t, err, "%.40s", object)
		require.Error(t, ParseCall(message(ToolCall, `{"name":"t","arguments":`+object+`}`)).Fault, "%.40s", object)
	}
	callWith(t, `{"`+long+`a":0,"`+long+`b":0,"a_b":0,"a-b":0,"ab":0,"a.b":0,"ab ":0,"é":0,"e":0}`)
}

func TestARuleSeesLargeValuesWhole(t *testing.T) {
	long := `"` + strings.Repeat("x", 140_000) + `end "`
	object := `{"text":` + long + `,"list":[` + joined("%d", 1100) + `],"map":{` + joined(`"k%d":null`, 1100) + `}}`
	requireTrue(t, laterRound(t, object, object),
		`[args, input].all(v, v.text.endsWith("xend ") && size(v.text) == 140004 && v.list[1099] == 1099 && size(v.map) == 1100)`,
		fmt.Sprint("length == ", 2*len(object)))
}

func TestAWrongTypeIsFoundAtTheEndOfALargeArgument(t *testing.T) {
	schema := `{"properties":{` + joined(`"k%03d":{}`, 130) + `,"self":{"$ref":"#"},"z":{"items":{"type":"integer"}}}}`
	p := vetoing(t, "size(args) > 0")
	for _, arguments := range []string{
		`{"z":[` + strings.Repeat("1,", 1100) + `"1"]}`,
		"{" + joined(`"k%03d":1`, 130) + `,"z":["1"]}`,
		strings.Repeat(`{"self":`, 40) + `{"z":["1"]}` + strings.Repeat("}", 40),
	} {
		require.Contains(t, mistyping(t, p, schema, arguments), `is of the type string, and the tool takes "integer"`)
	}
	requireFits(t, map[string]string{`{"anyOf":[` + strings.Repeat(`{"type":"null"},`, 20) + `{"type":"array"}]}`: "null []"})
}

func TestALinkIsFollowedAfterManyNamesAndEachOfManyLinksIsAReading(t *testing.T) {
	deep := strings.Repeat("/d", 300)
	require.Equal(t, "/secret", disk{memoryWith(deep + "/link -> /secret")}.follow(deep+"/link").end)
	var chain []string
	for i := range 63 {
		chain = append(chain, fmt.Sprintf("/%d -> /%d", i, i+1))
	}
	require.ElementsMatch(t, numbered("/%d", 64), placesWith(chain...).Resolve(callOn(t, "/0")).Paths)
}
