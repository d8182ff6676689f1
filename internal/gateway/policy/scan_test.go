package policy

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLayoutAndTheOrderOfKeysChangeNoFingerprint(t *testing.T) {
	a := callWith(t, `{"source":"a","target":"b","more":{"x":[1,"é"],"y":null}}`)
	b := request(t, ToolCall, `{"_meta":{"a":1},"inputResponses":{"path":"c"},"requestState":"s","name":"t",
		"arguments":{ "more" : { "y" : null, "x" : [ 1, "\u00e9" ] }, "t\u0061rget" : "b", "source" : "a" }}`)
	require.Equal(t, a.Exact, b.Exact)
	require.Equal(t, a.Shape, b.Shape)
	require.Equal(t, a.Paths, b.Paths)
}

func TestCallsThatDifferHaveOtherFingerprints(t *testing.T) {
	calls := []Call{callOf(t, "other", `{}`), callOf(t, ResourceRead, `{}`), request(t, ResourceRead, `{}`), request(t, PromptGet, `{}`)}
	for _, arguments := range []string{
		`{}`, `{"text":1}`, `{"Text":1}`, `{"text":"1"}`, `{"text":"a"}`, `{"text":"./a"}`, `{"text":""}`, `{"text":true}`, `{"text":"true"}`,
		`{"text":false}`, `{"text":null}`, `{"text":"<nil>"}`, `{"text":{}}`, `{"text":[]}`, `{"text":[[]]}`, `{"text":[1]}`, `{"text":[1,2]}`,
		`{"text":[2,1]}`, `{"text":[[1],2]}`, `{"text":[[1,2]]}`, `{"a":1,"b":2}`, `{"a":2,"b":1}`, `{"a":{"b":2}}`, `{"a":{},"b":2}`,
		`{"path":"a"}`, `{"file":"a"}`, `{"path":["a"]}`, `{"path":["a","a"]}`, `{"path":"a","mode":"r"}`, `{"path":"a","mode":"w"}`,
	} {
		calls = append(calls, callWith(t, arguments))
	}
	exact, shape := map[Fingerprint]string{}, map[Fingerprint]string{}
	for _, call := range calls {
		name := call.Method + " " + call.Tool + " " + string(call.Arguments)
		require.Empty(t, exact[call.Exact], name)
		require.Empty(t, shape[call.Shape], name)
		exact[call.Exact], shape[call.Shape] = name, name
	}
}

func TestTheShapeLeavesOutThePaths(t *testing.T) {
	for a, b := range map[string]string{`{"path":"a","n":1}`: `{"n":1,"path":"/b"}`, `{"x":"a","y":"b"}`: `{"y":"./b","x":"a"}`} {
		require.Equal(t, callWith(t, a).Shape, callWith(t, b).Shape, a)
		require.NotEqual(t, callWith(t, a).Exact, callWith(t, b).Exact, a)
	}
}

func TestTheShapeTakesNumbersByValue(t *testing.T) {
	odd := func(length int) string { return "9007199254740993." + strings.Repeat("0", length-17) }
	seen := map[Fingerprint]string{}
	for _, spellings := range [][]string{
		{"0", "-0", "-0.0", "1e-999"},
		{"100", "1.00e2", "1000E-1", "100.00000000000000000001"},
		{"-100"},
		{"0.1", "0.10000000000000000001"},
		{"0.10000000000000002"},
		{"9007199254740992", "9007199254740992.5", odd(100)},
		{"9007199254740993", "9.007199254740993e15", odd(99)},
		{"-9007199254740992"},
		{"-9007199254740993"},
		{"18446744073709551615"},
		{"18446744073709551616"},
		{"36893488147419103232", "36893488147419103233"},
		{"-36893488147419103232", "-36893488147419103233"},
	} {
		first := callWith(t, `{"n":`+spellings[0]+`}`)
		require.Empty(t, seen[first.Shape], spellings[0])
		seen[first.Shape] = spellings[0]
		for _, number := range spellings[1:] {
			call := callWith(t, `{"n":`+number+`}`)
			require.Equal(t, first.Shape, call.Shape, number)
			require.NotEqual(t, first.Exact, call.Exact, number)
		}
	}
}

func TestATinyNumberIsNotComputedExactly(t *testing.T) {
	require.Less(t, allocated(func() { callWith(t, `{"n":1e-999999}`) }), uint64(500_000))
}

// Logs hold fingerprints, and the names of a call's paths in their order. A change to either would lift old denials.
func TestFingerprintsAndTheOrderOfPathsAreThoseInOldLogs(t *testing.T) {
	call := callWith(t, `{"paths":["a","b","c","d"],"source":"e","more":[{"file":"f"},{"file":"g"}],"files":{"h.txt":1,"i/j":2,"k.txt":3},
		"values":[1e30,0.5,1e19,true,null,"text",{}]}`)
	require.Equal(t, "d880bdd70f8190f182300602e1577a7c", hex.EncodeToString(call.Exact[:16]))
	require.Equal(t, "852ea9f8ff955d96d3b8c4a6d41797fd", hex.EncodeToString(call.Shape[:16]))
	require.Equal(t, "paths=c files=k.txt file=f source=e files=h.txt files=i/j paths=a paths=b paths=d file=g", strings.Join(pairs(call.Paths), " "))
}

func TestEveryCharacterOfAStringAKeyOrAToolsNameCounts(t *testing.T) {
	exact, shape := map[Fingerprint]string{}, map[Fingerprint]string{}
	texts := []string{"x", "\u00e9", "e\u0301", strings.Repeat("x", 5000) + "a", strings.Repeat("x", 5000) + "b"}
	for c := ' '; c <= '~'; c++ {
		texts = append(texts, "x"+string(c), string(c)+"xy")
	}
	for _, text := range texts {
		for _, form := range []string{`{"name":%s}`, `{"name":"t","arguments":{"text":%s}}`, `{"name":"t","arguments":{%s:1}}`} {
			params := fmt.Sprintf(form, quoted(text))
			call := request(t, ToolCall, params)
			require.Empty(t, exact[call.Exact], params)
			require.Empty(t, shape[call.Shape], params)
			exact[call.Exact], shape[call.Shape] = params, params
		}
	}
}

func TestNumbersCountByValueAtAnyDepth(t *testing.T) {
	require.Equal(t, callWith(t, `{"a":[1,{"b":[2,3]}],"c":{"d":4}}`).Shape, callWith(t, `{"a":[1.0,{"b":[2e0,30e-1]}],"c":{"d":4.00}}`).Shape)
}

func TestAKeyThatIsAPathCountsInTheShapeOnlyByItsLastName(t *testing.T) {
	const form = `{"files":{%q:"x","b/c.txt":"y","d/c.txt":"y","e.txt":{"path":"f"}}}`
	first := callWith(t, fmt.Sprintf(form, "a.txt"))
	for _, key := range []string{"./a.txt", "/w/a.txt", "b/../a.txt", "a.txt/."} {
		call := callWith(t, fmt.Sprintf(form, key))
		require.Equal(t, first.Shape, call.Shape, key)
		require.NotEqual(t, first.Exact, call.Exact, key)
		require.Equal(t, strings.Replace(strings.Join(pairs(first.Paths), " "), "a.txt", key, 1), strings.Join(pairs(call.Paths), " "))
	}
	for _, keys := range among(`"a/x":1`, `"./b/x":1`, `"c/x":1`) {
		require.Equal(t, []string{"files=a/x", "files=./b/x", "files=c/x"}, pairs(callWith(t, `{"files":{`+strings.Join(keys, ",")+`}}`).Paths))
	}
	require.NotEqual(t, callWith(t, `{"files":{"a.txt":1,"b.txt":2}}`).Shape, callWith(t, `{"files":{"a.txt":2,"b.txt":1}}`).Shape)
}

func TestKeysCollideWhateverTheyNameAndWhereverTheyStand(t *testing.T) {
	for _, outer := range []string{"files", "path", "dir", "uri", "content", "env", "_meta", ""} {
		for _, key := range []string{"a", "a.sh", ".env", "/w/a", "~/a", "../a", "file:///a", "$ref", "a b"} {
			for _, twin := range []string{key, strings.ToUpper(key), key + "\x00x"} {
				object := fmt.Sprintf(`{%s:"x","other":"y",%s:"z"}`, quoted(key), quoted(twin))
				for _, value := range []string{object, "[" + object + "]"} {
					requireFaults(t, ToolCall, map[string]string{
						fmt.Sprintf(`{"name":"t","arguments":{%q:%s}}`, outer, value):      "may be read as one",
						fmt.Sprintf(`{"name":"t","inputResponses":{%q:%s}}`, outer, value): "may be read as one",
					})
				}
			}
		}
	}
}
