package policy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAKeyThatEndsInAWordForPathsMakesAnyStringAPath(t *testing.T) {
	for _, word := range strings.Fields("path file dir directory folder source src destination dest dst cwd root target output") {
		for _, key := range []string{word, word + "s", "my" + strings.ToUpper(word), word + "Name", word + "_names", word + "-name"} {
			for _, value := range []string{"a", "", "two\nlines", "https://host/a"} {
				require.True(t, Text{Key: key, Value: value}.IsPath(), "%s: %q", key, value)
			}
		}
	}
	require.True(t, Text{Key: "directories", Value: "a"}.IsPath())
	for _, key := range []string{"", "name", "pat", "ath", "pathway", "path_id", "pathss", "path~", "file_type"} {
		require.False(t, Text{Key: key, Value: "a"}.IsPath(), key)
	}
}

func TestAStringIsAPathByItsLooks(t *testing.T) {
	longest := "/" + strings.Repeat("x", 4095)
	for _, value := range []string{
		"/", "/a", "~", "~a", ".", ".env", "a/.env", "file:a", "FILE:///a", longest,
		"two\nlines/../a", "https://host/../a", longest + "/../a",
	} {
		require.True(t, Text{Key: "to", Value: value}.IsPath(), "%.100q", value)
	}
	for _, value := range []string{
		"", "a", "a/b", "a.txt", "a~", " /a", "path", "file:", "files:a", "profile:a", longest + "x",
		"/two\nlines", "https://host/.env", "http://host/.env",
	} {
		require.False(t, Text{Key: "to", Value: value}.IsPath(), "%.100q", value)
	}
}

func TestUnderAKeyForProseOnlyAFileURIIsAPath(t *testing.T) {
	for _, key := range strings.Fields("content text body message description title prompt comment str string code script pattern query " +
		"queries contents newText old_str excludePatterns") {
		require.False(t, Text{Key: key, Value: "/etc/passwd"}.IsPath(), key)
		require.False(t, Text{Key: key, Value: "a/../b"}.IsPath(), key)
		require.True(t, Text{Key: key, Value: "file:///etc/passwd"}.IsPath(), key)
	}
	require.True(t, Text{Key: "content_path", Value: "a"}.IsPath())
	require.True(t, Text{Key: "to", Value: "/text"}.IsPath())
}

func TestThePathsOfACallAreFoundAtAnyDepth(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"path":"a","mode":"r","to":"/b","content":"/c"}`:        "path=a to=/b",
		`{"mode":"r","edits":[{"paths":["a",["b"]],"n":1}]}`:      "paths=a paths=b",
		`{"paths":["a","a"]}`:                                     "paths=a paths=a",
		`{"files":{"a.txt":"x","b/c":1,"plain":1,"d~":1}}`:        "files=a.txt files=b/c",
		`{"files":[{"a.txt":1}],"options":{"b.txt":1},"c.txt":1}`: "files=a.txt",
		`{"path":"a","options":{"my.file":1,"./b":1}}`:            "path=a",
		`{"uri":"file:a","mode":"r"}`:                             "uri=file:a mode=r",
		`{"doc":"id_rsa","content":"File:notes"}`:                 "doc=id_rsa content=File:notes",
		`{"fileſ":"a","mode":"r"}`:                                "fileſ=a",
	} {
		require.ElementsMatch(t, strings.Fields(want), pairs(callWith(t, arguments).Paths), arguments)
	}
}

func TestWhereNoKeyNamesAPathEachShortStringIsOne(t *testing.T) {
	call := callWith(t, `{"a":"x","b":["/y"],"empty":"","lines":"1\n2","url":"https://host","plain":"http://host","text":"z","n":1}`)
	require.ElementsMatch(t, []string{"a=x", "b=/y"}, pairs(call.Paths))
}

func TestUpToTenThousandStringsAreGuessedToBePaths(t *testing.T) {
	require.Len(t, callWith(t, `{"text":"prose","rows":`+repeated(`"x"`, 10_000)+`}`).Paths, 10_000)
}

func TestACallWithMoreThanTenThousandStringsIsDeferred(t *testing.T) {
	call := callWith(t, `{"to":"/w/docs/a","rows":`+repeated(`"x"`, 10_000)+`}`)
	require.Equal(t, 1, len(call.Paths), "only what looks like a path is one")
	require.Equal(t, `veto "r", risk "many strings"`, fired(t, vetoing(t, onlyDocs), call))
}

func TestManyStringsDeferNoCallInWhichAKeyNamesAPath(t *testing.T) {
	call := callWith(t, `{"path":"docs/a","rows":`+repeated(`"x"`, 10_001)+`}`)
	require.Empty(t, fired(t, vetoing(t, onlyDocs), call))
}

func TestTextsHoldEachStringThatAServerCouldUseAsAPathOnce(t *testing.T) {
	call := laterRound(t, `{"paths":["a","a"],"content":["b/c","b/c","x~","plain"],"mode":"r","other":"b/c"}`, `{"file":"d","text":"e/f","answer":"yes","n":1}`)
	require.Equal(t, []Text{
		{Key: "paths", Value: "a"}, {Key: "content", Value: "b/c"}, {Key: "content", Value: "x~"}, {Key: "other", Value: "b/c"},
		{Key: "file", Value: "d"}, {Key: "text", Value: "e/f"},
	}, call.Texts)
	require.Equal(t, []string{"paths=a", "paths=a"}, pairs(call.Paths))
	require.Equal(t, []Text{{Value: "/a"}}, laterRound(t, `{}`, `"/a"`).Texts)
}

func TestACallMayHaveAHundredThousandPathsWithThoseJoinedToItsFolders(t *testing.T) {
	// Each of 100 folders is joined to 998 names, which makes 99,800 paths beside the folders themselves.
	params := func(others int) string {
		return fmt.Sprintf(`{"name":"t","arguments":{"dirs":%s,"names":%s,"text":["a/b","a/b"],"paths":%s}}`,
			repeated(`"d"`, 100), repeated(`"n"`, 998), repeated(`"/p"`, others))
	}
	require.Len(t, request(t, ToolCall, params(99)).Paths, 199)
	requireFaults(t, ToolCall, map[string]string{params(100): "it has more than 100000 strings that could be paths"})
}

func TestPathsBeyondTheLimitAreCountedButNotKept(t *testing.T) {
	f := finder{count: 99_999}
	require.True(t, f.note(Text{Key: "path", Value: "last"}, false))
	require.True(t, f.note(Text{Key: "path", Value: "beyond"}, false))
	require.False(t, f.note(Text{Key: "text", Value: "a/b"}, true))
	require.Equal(t, []string{"path=last"}, pairs(f.paths))
	require.Equal(t, []string{"path=last"}, pairs(f.texts))
	require.Equal(t, 100_002, f.count)
}

func TestNamesBeyondTheLimitAreNotKept(t *testing.T) {
	f := finder{names: make([]string, 99_999, 100_001)}
	f.note(Text{Key: "name", Value: "last"}, false)
	f.note(Text{Key: "name", Value: "beyond"}, false)
	require.Equal(t, []string{"last"}, f.names[99_999:])
}

func TestOneKeyThatNamesAPathEndsTheGuessingWhereverItStands(t *testing.T) {
	for _, members := range among(`"path":"p"`, `"a":"x"`, `"b":"y"`) {
		require.Equal(t, []string{"path=p"}, pairs(callWith(t, "{"+strings.Join(members, ",")+"}").Paths), members)
	}
}

func TestAStringThatOnlyResemblesProseOrAWebAddressIsGuessedToBeAPath(t *testing.T) {
	for _, value := range []string{"httpd.conf", "https", "http:/a", "a/http://b", "ftp://host/a", "two words", "a\tb", "a\rb", " "} {
		require.Equal(t, []string{"a=" + value}, pairs(callWith(t, `{"a":`+quoted(value)+`}`).Paths))
	}
	for _, key := range []string{"text_id", "contentType", "codec", "queryable"} {
		require.True(t, Text{Key: key, Value: "/a"}.IsPath(), key)
	}
}

func TestOtherCommonKeysNeitherNameAPathNorHideOne(t *testing.T) {
	for _, key := range strings.Fields(`data value values input args argument command cmd url uri href link location name id key label note
		summary subject line glob regex filter expression sql template format type mode from to old new ref repo project workspace`) {
		require.True(t, Text{Key: key, Value: "/a"}.IsPath(), key)
		require.ElementsMatch(t, []string{key + "=a", "z=b"}, pairs(callWith(t, `{"`+key+`":"a","z":"b"}`).Paths))
	}
}

func TestAPathIsFoundBelowAKeyForProse(t *testing.T) {
	for _, key := range []string{"content", "body", "query", "_meta", ""} {
		call := callWith(t, `{"`+key+`":[{"path":"a","to":"/b","files":{".env":"x","c.d":{"e":null}}}]}`)
		require.ElementsMatch(t, []string{"path=a", "to=/b", "files=.env", "files=c.d"}, pairs(call.Paths), key)
	}
}

func TestTextsHoldLongStringsSeveralLinesAndWebAddresses(t *testing.T) {
	long := strings.Repeat("x", 70_000)
	values := []string{long + "/a", long + "/b", "two\nlines/a", "https://host/a", "a/b", "A/b", "a/b ", "a//b", "~"}
	var list []string
	var want []Text
	for _, value := range values {
		list, want = append(list, quoted(value)), append(want, Text{Key: "text", Value: value})
	}
	require.Equal(t, want, callWith(t, `{"text":[`+strings.Join(list, ",")+`]}`).Texts)
	require.True(t, Text{Key: "path", Value: long}.IsPath())
	require.False(t, Text{Key: "to", Value: "/" + strings.Repeat("é", 2048)}.IsPath(), "the limit is in bytes")
}

func TestAPathInALaterInputDoesNotEndTheGuessing(t *testing.T) {
	require.Equal(t, []string{"a=x"}, pairs(laterRound(t, `{"a":"x"}`, `{"path":"p"}`).Paths))
	require.Equal(t, []string{"a=x"}, pairs(callWith(t, `{"a":"x","path":null,"files":[],"dir":1}`).Paths))
}

func TestThePathsOfALaterInputCountTowardsTheLimit(t *testing.T) {
	arguments := fmt.Sprintf(`{"dirs":%s,"names":%s}`, repeated(`"d"`, 100), repeated(`"n"`, 999))
	laterRound(t, arguments, `{}`)
	require.Error(t, ParseCall(message(ToolCall, `{"name":"t","arguments":`+arguments+`,"inputResponses":{"path":"a"}}`)).Fault)
	for _, input := range []string{`{"name":"a"}`, `{"root":"/a"}`} {
		requireFaults(t, ToolCall, map[string]string{`{"name":"t","arguments":` + arguments + `,"inputResponses":` + input + `}`: "more than 100000"})
	}
	laterRound(t, `{}`, arguments)
	requireFaults(t, ToolCall, map[string]string{`{"name":"t","arguments":{"root":"/a"},"inputResponses":` + arguments + `}`: "more than 100000"})
}

func TestOnlyAKeysLastWordMakesItOneForProse(t *testing.T) {
	for _, key := range strings.Fields("new_text oldText old-text a.text TEXT NEW_TEXTS newTEXT HTMLText Text v2text") {
		require.Empty(t, callWith(t, `{"`+key+`":"/etc/shadow"}`).Paths, key)
	}
	for _, key := range strings.Fields("context Context CONTEXT myContext transcript barcode antibody étext ÉTEXT script_name scriptName text2") {
		require.Equal(t, []string{key + "=/etc/shadow"}, pairs(callWith(t, `{"path":1,"`+key+`":"/etc/shadow"}`).Paths))
		require.Equal(t, []string{key + "=id_rsa"}, pairs(callWith(t, `{"`+key+`":"id_rsa"}`).Paths))
	}
}

func TestAKeyThatOnlyEndsInTheLettersOfAWordForPathsDoesNotEndTheGuessing(t *testing.T) {
	for _, key := range strings.Fields("profile Profiles PROFILE_NAME resource xpath workdir") {
		require.ElementsMatch(t, []string{key + "=a", "z=id_rsa"}, pairs(callWith(t, `{"`+key+`":"a","z":"id_rsa"}`).Paths))
		require.True(t, Text{Key: key, Value: "a"}.IsPath(), "its own value still counts: %s", key)
	}
	for _, key := range strings.Fields("filepath dirname logFile LOG_FILES log_filename logFileName target-names cwd") {
		require.Equal(t, []string{key + "=a"}, pairs(callWith(t, `{"`+key+`":"a","z":"b"}`).Paths))
	}
}
