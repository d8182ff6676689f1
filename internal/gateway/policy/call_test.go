package policy

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/jsonobject"
)

func requireSeenAs(t *testing.T, call Call, method, tool, arguments string) {
	t.Helper()
	require.NoError(t, call.Fault)
	require.Equal(t, []string{method, tool, arguments}, []string{call.Method, call.Tool, string(call.Arguments)})
}

// requireFaults requires that a method is ambiguous with each of the params, for the given cause.
func requireFaults(t *testing.T, method string, causes map[string]string) {
	t.Helper()
	for params, cause := range causes {
		fault := ParseCall(message(method, params)).Fault
		require.Error(t, fault, params)
		require.ErrorContains(t, fault, cause, params)
	}
}

// allocated returns the bytes that f allocates.
func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestAToolCallIsItsNameAndItsArgumentsAsWritten(t *testing.T) {
	for params, arguments := range map[string]string{
		`{"name":"t","arguments":{ "b" : 1.50, "a":[] }}`:    `{ "b" : 1.50, "a":[] }`,
		`{"arguments": null, "name":"\u0074"}`:               `{}`,
		`{"name":"t","_meta":{"a":1},"task":{},"other":"x"}`: `{}`,
	} {
		requireSeenAs(t, request(t, ToolCall, params), ToolCall, "t", arguments)
	}
	requireSeenAs(t, ParseCall([]byte(`{"params":{"name":"t"}}`)), ToolCall, "t", `{}`)
	requireSeenAs(t, ParseCall([]byte(`{"method":"tools\/c\u0061ll","params":{"name":"t"}}`)), ToolCall, "t", `{}`)
}

func TestAnotherMethodIsAToolWhoseArgumentsAreItsParams(t *testing.T) {
	call := request(t, PromptGet, `{"name":"p","arguments":{"a":1},"_meta":{},"inputResponses":{},"requestState":"s"}`)
	requireSeenAs(t, call, "prompts/get", "prompts/get", `{"arguments":{"a":1},"name":"p"}`)
	require.Equal(t, "s", call.Params.Text(StateKey))
	requireSeenAs(t, request(t, "x/y", `null`), "x/y", "x/y", `{}`)
	requireSeenAs(t, ParseCall([]byte(`{"method":"x/y"}`)), "x/y", "x/y", `{}`)
	require.Equal(t, []string{"resources/read", "resources/subscribe", "prompts/get"}, Readers())
}

func TestAMessageThatIsNotOnePlainObjectIsAmbiguous(t *testing.T) {
	for text, cause := range map[string]string{
		``:                                      "unexpected end",
		`[]`:                                    "no JSON object",
		`{"params":{"name":"t"}}{}`:             "after top-level value",
		`{"METHOD":"a","params":{"name":"t"}}`:  `the keys "method" and "METHOD" may be read as one`,
		`{"method":"a","paramſ":{"name":"t"}}`:  `the keys "params" and "paramſ" may be read as one`,
		`{"method":"a","method":"resources/b"}`: "given twice",
	} {
		require.ErrorContains(t, ParseCall([]byte(text)).Fault, cause, text)
	}
}

func TestAKnownParamInAnotherCaseIsAmbiguous(t *testing.T) {
	for _, key := range []string{"name", "arguments", "uri", "notifications", "ref", "context", "inputResponses", "requestState"} {
		requireFaults(t, "x/y", map[string]string{
			fmt.Sprintf(`{%q:{}}`, strings.ToUpper(key)): fmt.Sprintf("params: the keys %q and %q may be read as one", key, strings.ToUpper(key)),
		})
	}
}

func TestAToolCallNeedsOneNameAndAnObjectOfArguments(t *testing.T) {
	requireFaults(t, ToolCall, map[string]string{
		`[]`:                                "params: it is no JSON object",
		`{"name":"a","name":"b"}`:           "given twice",
		`{}`:                                "params.name is no tool's name",
		`{"name":""}`:                       "params.name is no tool's name",
		`{"name":["t"]}`:                    "params.name is no tool's name",
		`{"name":"t\u0000x"}`:               "params.name is no tool's name",
		`{"name":"t\u0085"}`:                "params.name is no tool's name",
		`{"name":"t","arguments":[{}]}`:     "params.arguments is no object",
		`{"name":"t","arguments":"{}"}`:     "params.arguments is no object",
		`{"name":"t","arguments":"null"}`:   "params.arguments is no object",
		`{"name":"t","arguments":false}`:    "params.arguments is no object",
		`{"name":"t","other":1,"Other":1}`:  "may be read as one",
		`{"name":"t","name\u0000x":"evil"}`: "may be read as one",
	})
	for _, empty := range []string{`[]`, `""`, `0`, `false`} {
		requireFaults(t, ToolCall, map[string]string{`{"name":"t","arguments":` + empty + `}`: "params.arguments is no object"})
		requireFaults(t, ResourceRead, map[string]string{empty: "no JSON object"})
		requireFaults(t, Listen, map[string]string{`{"notifications":` + empty + `}`: "no JSON object"})
	}
}

func TestKeysThatAServerMayReadAsOneAreAmbiguousAtAnyDepth(t *testing.T) {
	for _, value := range []string{
		`{"path":"a","Path":"b"}`, `{"a":1,"a":1}`, `{"a":1,"b":1,"a\u0000b":1}`, `{"s":1,"ſ":1}`, `{"k":1,"\u212a":1}`,
		`{"deep":[1,{"path":"a","pa\u0074h":"b"},2],"z":1}`, `{"a":{"b":{"c":1,"C":1}}}`,
	} {
		requireFaults(t, ToolCall, map[string]string{
			`{"name":"t","arguments":` + value + `}`:      "may be read as one",
			`{"name":"t","inputResponses":` + value + `}`: "may be read as one",
		})
	}
	require.NoError(t, callWith(t, `{"a":{"A":1},"b":[{"a":1},{"A":1}],"ab":1}`).Fault)
}

func TestANumberThatNoFloatHoldsIsAmbiguous(t *testing.T) {
	requireFaults(t, ToolCall, map[string]string{
		`{"name":"t","arguments":{"n":[1e999]}}`:     "the number 1e999 is out of range",
		`{"name":"t","inputResponses":{"n":-1e999}}`: "the number -1e999 is out of range",
	})
}

func TestMembersNeedsKnownKeysSpeltExactlyAndTheOthersDistinct(t *testing.T) {
	members, err := Members([]byte(`{"id":1,"Other":[2]}`), "id", "method")
	require.NoError(t, err)
	require.Equal(t, jsonobject.Members{"id": []byte("1"), "Other": []byte("[2]")}, members)
	for _, text := range []string{`{"id":1,"Method":1}`, `{"id":1,"ID":1}`, `{"a":1,"b":1,"A":1}`, `{"id":1,"id":1}`, `null`} {
		members, err := Members([]byte(text), "id", "method")
		require.Error(t, err, text)
		require.Nil(t, members, text)
	}
}

func TestListeningCountsAsSubscribingToItsResources(t *testing.T) {
	for _, uris := range []string{`["a"]`, `["a","b"]`} {
		call := request(t, Listen, `{"notifications":{"toolsListChanged":true,"resourceSubscriptions":`+uris+`}}`)
		requireSeenAs(t, call, "subscriptions/listen", "resources/subscribe", `{"uris":`+uris+`}`)
		require.True(t, call.Subscribes())
	}
}

func TestListeningOnlyToListsSubscribesToNothing(t *testing.T) {
	for _, params := range []string{
		`{}`, `{"notifications":null}`, `{"notifications":{"toolsListChanged":true}}`,
		`{"notifications":{"resourceSubscriptions":[]}}`, `{"notifications":{"resourceSubscriptions":null}}`,
	} {
		call := request(t, Listen, params)
		requireSeenAs(t, call, Listen, ResourceSubscribe, `{}`)
		require.False(t, call.Subscribes(), params)
	}
}

func TestAnAmbiguousListenerMayBeSubscribing(t *testing.T) {
	causes := map[string]string{
		`{"notifications":[]}`:                              "no JSON object",
		`{"notifications":{"ResourceSubscriptions":["a"]}}`: "may be read as one",
		`{"notifications":{"resourceSubscriptions":"a"}}`:   "resourceSubscriptions is no list",
	}
	requireFaults(t, Listen, causes)
	for params := range causes {
		require.True(t, ParseCall(message(Listen, params)).Subscribes(), params)
	}
}

func TestSubscriptionsCostInProportionToTheirNumber(t *testing.T) {
	cost := func(n int) uint64 {
		params := `{"notifications":{"resourceSubscriptions":` + repeated(`"`+strings.Repeat("x", 100)+`"`, n) + `}}`
		return allocated(func() { request(t, Listen, params) })
	}
	require.Less(t, cost(400), 8*cost(100))
}

func TestACompletionCountsAsThePromptOrResourceThatItIsFor(t *testing.T) {
	const argument = `"argument":{"name":"file","value":".env"}`
	requireSeenAs(t, request(t, Complete, `{"ref":{"type":"ref/prompt","name":"p","title":"P"},`+argument+`,"context":{"a":1}}`),
		"completion/complete", PromptGet, `{"arguments":{"file":".env"},"context":{"a":1},"name":"p"}`)
	requireSeenAs(t, request(t, Complete, `{"ref":{"type":"ref/resource","uri":"file:///{file}"},`+argument+`}`),
		Complete, ResourceRead, `{"arguments":{"file":".env"},"uri":"file:///{file}"}`)
}

func TestACompletionNeedsAPlainRefAndArgument(t *testing.T) {
	requireFaults(t, Complete, map[string]string{
		`{"ref":{}}`:                          "params.ref or params.argument",
		`{"argument":{}}`:                     "params.ref or params.argument",
		`{"ref":{"Type":1},"argument":{}}`:    `"type" and "Type"`,
		`{"ref":{"Name":1},"argument":{}}`:    `"name" and "Name"`,
		`{"ref":{"URI":1},"argument":{}}`:     `"uri" and "URI"`,
		`{"ref":{},"argument":{"Name":1}}`:    `"name" and "Name"`,
		`{"ref":{},"argument":{"Value":"a"}}`: `"value" and "Value"`,
	})
}

func TestWithKeepsNothingButTheTool(t *testing.T) {
	arguments := jsonobject.Members{"path": []byte(`".env"`)}
	for want, original := range map[string][]byte{
		`"tools/call","params":{"arguments":{"path":".env"},"name":"t"}`: message(ToolCall, `{"name":"t","arguments":{"a":1},"_meta":{},"inputResponses":{},"requestState":"s","task":{}}`),
		`"prompts/get","params":{"path":".env"}`:                         message(PromptGet, `{"name":"p","_meta":{},"inputResponses":{},"requestState":"s"}`),
		`"resources/subscribe","params":{"path":".env"}`:                 message(Listen, `{"notifications":{"resourceSubscriptions":["a"]}}`),
		`"resources/read","params":{"path":".env"}`:                      message(ResourceRead, `{"URI":"a"}`),
	} {
		require.Equal(t, `{"jsonrpc":"2.0","id":0,"method":`+want+`}`, string(ParseCall(original).With(arguments)))
	}
}

func TestTheSuspectsOfACallAreItsFirstHundredPaths(t *testing.T) {
	call := laterRound(t, `{"path":".env","content":"a/b"}`, `{"file":"id_rsa","text":"c/d"}`)
	require.Equal(t, []string{"path=.env", "file=id_rsa"}, pairs(call.Suspects(nil)))
	require.Len(t, callWith(t, `{"paths":`+repeated(`"a"`, 101)+`}`).Suspects(nil), 100)
}

func TestTheSuspectsOfAnAmbiguousCallAreItsFirstHundredShortStrings(t *testing.T) {
	suspects := func(text string) []string { return pairs(ParseCall([]byte(text)).Suspects([]byte(text))) }
	require.Equal(t, []string{"path=a", "path=.env", "path=A"}, suspects(`{"a":[1,true,"","two\nlines","https://x",".env"],"A":null}`))
	require.Equal(t, slices.Repeat([]string{"path=a"}, 100), suspects(repeated(`"a"`, 101)))
	require.Contains(t, suspects(`{"a":`+repeated("0", 1100)+`,"A":".env"}`), "path=.env")
	require.Contains(t, suspects(`{"params":{"name":"t","arguments":{"n":1e999,"path":".env"}}}`), "path=.env")
}

func TestAnAmbiguityCountsWhereverItStands(t *testing.T) {
	for _, odd := range []string{`1e999`, `{"k":1,"x":1,"y":1,"K":1}`, `{"k":1,"x":{"z":1},"k":1}`, `{"k":1,"k\u0000a\u0000b":1}`} {
		for _, values := range among(odd, `{"k":1}`, `[2]`) {
			for _, form := range []string{`{"list":[%s,%s,%s]}`, `{"a":%s,"b":%s,"c":%s}`} {
				object := fmt.Sprintf(form, values[0], values[1], values[2])
				require.Error(t, ParseCall(message(ToolCall, `{"name":"t","arguments":`+object+`}`)).Fault, object)
				require.Error(t, ParseCall(message(ToolCall, `{"name":"t","inputResponses":`+object+`}`)).Fault, object)
				require.Error(t, ParseCall(message(PromptGet, object)).Fault, object)
			}
		}
	}
}

func TestAToolsArgumentsKeepKeysThatTheProtocolUsesElsewhere(t *testing.T) {
	call := callWith(t, `{"_meta":{"path":"a"},"inputResponses":{"path":"b"},"requestState":"/c"}`)
	require.ElementsMatch(t, []string{"path=a", "path=b", "requestState=/c"}, pairs(call.Paths))
}
