package jsonobject_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/jsonobject"
)

func parse(t *testing.T, text string) jsonobject.Members {
	t.Helper()
	members, err := jsonobject.Parse([]byte(text))
	require.NoError(t, err)
	return members
}

func TestKeysAreReadLiterallyAndValuesAreLeftAsTheyStand(t *testing.T) {
	require.Equal(t, jsonobject.Members{
		"id": []byte(`1.0e999`), "ID": []byte(`"\u0041"`), "id ": []byte(`null`), "": []byte(`[1, 2]`), "b": []byte(`{"x":1, "x":2}`),
	}, parse(t, ` {"id":1.0e999, "ID" : "\u0041" ,"id ":null,"":[1, 2],"\u0062":{"x":1, "x":2}}`+"\r\n"))
}

func TestAnEmptyObjectCanBeAddedTo(t *testing.T) {
	require.Equal(t, jsonobject.Members{}, parse(t, `{}`))
}

func TestAKeyThatIsGivenTwiceIsRefused(t *testing.T) {
	for _, text := range []string{`{"a":1,"a":1}`, `{"a":1,"b":2,"a":3}`, `{"a":1,"\u0061":2}`, `{"a":null,"a":1}`, `{"a":"","a":null}`} {
		members, err := jsonobject.Parse([]byte(text))
		require.Nil(t, members, text)
		require.EqualError(t, err, `the key "a" is given twice`, text)
	}
}

func TestAnotherKindOfValueIsRefused(t *testing.T) {
	for _, text := range []string{`[]`, `["a",1]`, `[{}]`, `null`, `"{"`, `123`, `1e999`, `true`} {
		members, err := jsonobject.Parse([]byte(text))
		require.Nil(t, members, text)
		require.EqualError(t, err, "it is no JSON object", text)
	}
}

func TestWhatIsNotOneJSONValueIsRefused(t *testing.T) {
	for _, text := range []string{`{}{}`, `{"a":1} x`, `{"a":1}}`, `{"a":1`, `{"a":1,}`, `{"a"}`, `{1:2}`, "\ufeff{}", ``} {
		members, err := jsonobject.Parse([]byte(text))
		require.Nil(t, members, text)
		require.ErrorAs(t, err, new(*json.SyntaxError), text)
	}
}

func TestTextReadsOnlyAString(t *testing.T) {
	members := parse(t, `{"string":" A\u0062\n","number":1,"null":null,"list":["a"],"":"unnamed"}`)
	require.Equal(t, " Ab\n", members.Text("string"))
	for _, key := range []string{"String", "number", "null", "list", "missing"} {
		require.Empty(t, members.Text(key), key)
	}
}

func TestSetTextAddsOrReplacesAString(t *testing.T) {
	members := parse(t, `{"a":1,"b":2}`)
	members.SetText("a", `","b":"`)
	members.SetText("c", "")
	require.Equal(t, `{"a":"\",\"b\":\"","b":2,"c":""}`, string(members.Encode()))
}

func TestOnlyCopiesTheGivenKeys(t *testing.T) {
	const text = `{"A":0,"a":1,"ab":2,"c":3}`
	members := parse(t, text)
	require.Equal(t, parse(t, `{"a":1,"c":3}`), members.Only("c", "a", "missing"))
	require.Empty(t, members.Only())
	require.Equal(t, parse(t, text), members)
}

func TestEncodeSortsTheKeysAndLeavesOutWhatHasNoValue(t *testing.T) {
	members := jsonobject.Members{"b": []byte(`[1, "<"]`), "a\"": []byte(`null`), "B": []byte(`1.0`), "absent": nil}
	require.Equal(t, `{"B":1.0,"a\"":null,"b":[1, "<"]}`, string(members.Encode()))
	require.Equal(t, `{}`, string(jsonobject.Members(nil).Encode()))
}

func TestSetTextAndEncodeWriteJSONForEveryCharacter(t *testing.T) {
	members, want := jsonobject.Members{}, map[string]string{}
	for _, c := range append([]rune("é\u2028\U000e0001"), 0, '\a', '\v', '\n', 0x1f, 0x7f, '"', '\\', '<') {
		text := string([]rune{c, 'x', c})
		members.SetText(text, text)
		want[text] = text
		require.Equal(t, text, members.Text(text))
	}
	var got map[string]string
	require.NoError(t, json.Unmarshal(members.Encode(), &got))
	require.Equal(t, want, got)
}

func TestMembersShareNothingWithTheTextOrWithACopy(t *testing.T) {
	text := []byte(`{"a":"1","b":"2","c":"3"}`)
	members, err := jsonobject.Parse(text)
	require.NoError(t, err)
	clear(text)
	members.Only("a", "b", "c").SetText("b", "4")
	require.Equal(t, parse(t, `{"a":"1","b":"2","c":"3"}`), members)
}

func TestAnEmptyKeyIsRefusedTwiceToo(t *testing.T) {
	_, err := jsonobject.Parse([]byte(`{"x":0,"":{},"y":0,"z":0,"":[],"w":0}`))
	require.EqualError(t, err, `the key "" is given twice`)
}

func TestALargeObjectIsReadAndWrittenWhole(t *testing.T) {
	long := strings.Repeat("x", 70_000)
	want := jsonobject.Members{long + "a": []byte(`"` + long + `"`), long + "b": []byte(strings.Repeat("[", 300) + strings.Repeat("]", 300))}
	for i := range 1100 {
		want.SetText(strconv.Itoa(i), "")
	}
	text := string(want.Encode())
	members := parse(t, text)
	require.Equal(t, want, members)
	require.Equal(t, long, members.Text(long+"a"))
	require.Equal(t, want, members.Only(slices.Collect(maps.Keys(want))...))
	for _, key := range []string{"0", "999", long + "b"} {
		_, err := jsonobject.Parse([]byte(text[:len(text)-1] + `,"` + key + `":0}`))
		require.Error(t, err, "%.10s", key)
	}
}

func TestEmptyValuesAreKept(t *testing.T) {
	const text = `{"":"","a":null,"b":{},"c":[],"d":0,"e":false}`
	require.Equal(t, text, string(parse(t, text).Only("", "a", "b", "c", "d", "e").Encode()))
}
