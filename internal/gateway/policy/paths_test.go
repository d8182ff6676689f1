package policy

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestARelativePathIsReadUnderEachGivenFolder(t *testing.T) {
	places := placesWith("/cwd/private")
	places.Arguments, places.Roots = []string{"/w", "/v"}, []string{"/r", "/s"}
	requireReadings(t, places, map[string]string{"a": "/w/a /v/a /r/a /s/a", "/a//b/": "/a/b", "": "/w /v /r /s"})
	require.Equal(t, []string{"/cwd", "/r", "/s", "/v", "/w"}, places.Folders())
}

func TestTheWorkingFolderCountsIfItHasTheFirstNameOrThereIsNoOther(t *testing.T) {
	places := placesWith("/cwd/private", "/home/mine")
	requireReadings(t, places, map[string]string{
		"private/x": "/w/private/x /cwd/private/x", "./private": "/w/private /cwd/private", "../x": "/x",
		"x/private": "/w/x/private", "mine": "/w/mine", ".": "/w",
	})
	require.Contains(t, places.Resolve(callOn(t, "file:private")).Paths, "/cwd/private")
	places.Arguments = nil
	requireReadings(t, places, map[string]string{"a": "/cwd/a", ".": "/cwd"})
	places.Roots = []string{"/r"}
	requireReadings(t, places, map[string]string{"a": "/r/a"})
}

func TestATildeIsHomeAndWhereThatCouldMatterAName(t *testing.T) {
	requireReadings(t, placesWith(), map[string]string{
		"~": "/home", "~/x": "/home/x", "~x": "/w/~x", "a/~": "/w/a/~", "~/../x": "/x /w/x",
	})
	dotted := placesWith()
	dotted.Home = "/home/a..b"
	requireReadings(t, dotted, map[string]string{"~/x": "/home/a..b/x"})
	requireReadings(t, placesWith("/w/~"), map[string]string{"~/x": "/home/x /w/~/x"})
	requireReadings(t, placesWith("/cwd/~"), map[string]string{"~/x": "/home/x /w/~/x /cwd/~/x"})
}

func TestAPathIsAlsoReadTrimmedAndUpToANull(t *testing.T) {
	for path, want := range map[string][]string{
		" .env\n":      {"/w/ .env\n", "/w/.env"},
		" /etc":        {"/etc", "/w/ /etc"},
		".env\x00.txt": {"/w/.env", "/w/.env\x00.txt"},
		"~\x00x":       {"/home", "/w/~\x00x"},
	} {
		require.Equal(t, want, placesWith().Resolve(callOn(t, path)).Paths, "%q", path)
	}
}

func TestDotsAreTakenOutFirstAndAlsoAfterLinks(t *testing.T) {
	requireReadings(t, placesWith("/w/out -> /other/deep", "/other/deep", "/w/link -> .env"), map[string]string{
		"out/../x":        "/w/x /other/x",
		"file:out/%2e./x": "/x /w/x /other/x /w/out/%2e./x /other/deep/%2e./x /w/file:out/%2e./x",
		"missing/../link": "/w/link /w/.env",
	})
}

func TestRelativePathsAndNamesAreJoinedToEachFolderInTheCall(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"directory":"keys","name":"id"}`:                      "/w/keys /w/keys/id",
		`{"cwd":"/a","file":"b","Names":["c","d"],"path":"/e"}`: "/a /a/b /a/c /a/d /w/b /e",
		`{"root":"/a","folders":["/b","c"],"file":"d"}`:         "/a /b /w/c /w/d /a/c /a/d /b/d /w/c/d",
		`{"root":"/run","dir":"secrets"}`:                       "/run /run/secrets /w/secrets",
		`{"cwd":"/etc/ssl","files":["../shadow","..",""]}`:      "/etc/ssl /etc/shadow /etc /shadow / /w",
		`{"dir":"a","file":"a"}`:                                "/w/a /w/a/a",
		`{"dirs":["/a","/A"],"name":"b"}`:                       "/a /A /a/b /A/b",
		`{"dirName":"/a","directories":["/b"],"name":"c"}`:      "/a /b /a/c /b/c",
		`{"dir":"/a","name":"/b"}`:                              "/a /b",
		`{"dir":"/a","name":"two\nlines","username":"u"}`:       "/a",
		`{"path":"/dir","name":"a","file":"b"}`:                 "/dir /w/b",
	} {
		require.ElementsMatch(t, strings.Fields(want), placesWith().Resolve(callWith(t, arguments)).Paths, arguments)
	}
}

func TestEachPathIsNamedByItsCleanedTextAndItsReadings(t *testing.T) {
	resolved := placesWith("/w/link -> real").Resolve(callWith(t, `{"source":"./link/","target":"/b","content":"c/d"}`))
	require.ElementsMatch(t, [][]string{{"/w/link", "/w/real", "link"}, {"/b"}}, resolved.Names)
	require.Equal(t, []string{"/b", "/w/link", "/w/real"}, resolved.Paths)
	require.Equal(t, []string{"/b", "/w/real"}, resolved.Files)
	require.Zero(t, placesWith().Resolve(callWith(t, `{"n":1}`)))
}

func TestTheNamesFollowTheOrderOfThePaths(t *testing.T) {
	call := callWith(t, `{"paths":["/a","/b","/c","/d","/a"]}`)
	names := placesWith().Resolve(call).Names
	require.Len(t, names, 5)
	for i, path := range call.Paths {
		require.Equal(t, []string{path.Value}, names[i])
	}
}

func TestThePathsOfALaterInputAreJudgedButNameNoCall(t *testing.T) {
	call := laterRound(t, `{"path":"/a","name":"n","text":"x/y"}`, `{"dir":"/b","file":"/c","answer":"yes","text":"d/e"}`)
	require.Equal(t, Resolved{
		Paths: []string{"/a", "/b", "/b/n", "/c"}, Names: [][]string{{"/a"}}, InputPaths: []string{"/b", "/b/n", "/c"}, Files: []string{"/a", "/b", "/b/n", "/c"},
	}, placesWith().Resolve(call))
}

func TestALaterInputIsJoinedToTheCallsFoldersAndChangesNoneOfItsNames(t *testing.T) {
	call := laterRound(t, `{"dir":"/d","name":"a"}`, `{"file":"b","name":"c","root":"/r"}`)
	resolved := placesWith().Resolve(call)
	require.Equal(t, [][]string{{"/d", "/d/a"}}, resolved.Names)
	require.Equal(t, strings.Fields("/d/b /d/c /r /r/a /r/b /r/c /w/b"), resolved.InputPaths)
	require.ElementsMatch(t, append(resolved.InputPaths, "/d", "/d/a"), resolved.Paths)
	require.ElementsMatch(t, strings.Fields("name=/d/a file=/d/b name=/d/c name=/r/a file=/r/b name=/r/c"), pairs(call.Joined()))
}

func TestAGuessedPathIsShownOnlyIfThereIsSuchAFile(t *testing.T) {
	resolved := placesWith("/w/there").Resolve(callWith(t, `{"a":"there","b":"absent","c":"./new"}`))
	require.Equal(t, []string{"/w/absent", "/w/new", "/w/there"}, resolved.Paths)
	require.Equal(t, []string{"/w/new", "/w/there"}, resolved.Files)
}

func TestReadingsAreValidUTF8(t *testing.T) {
	resolved := placesWith("/w/link -> a\xffb").Resolve(callOn(t, "link"))
	require.Equal(t, Resolved{
		Paths: []string{"/w/a\uFFFDb", "/w/link"}, Names: [][]string{{"/w/a\uFFFDb", "/w/link", "link"}}, Files: []string{"/w/a\uFFFDb"},
	}, resolved)
}

func TestReadingsAlwaysIncludeTheWorkingFolder(t *testing.T) {
	places := placesWith("/w/link -> /store/key", "/w/~")
	for text, want := range map[string]string{
		"link":      "/cwd/link /w/link /store/key",
		"~/x":       "/home/x /cwd/~/x /w/~/x",
		"file:///a": "/a /cwd/file:/a /w/file:/a",
	} {
		readings, _ := places.Readings(text)
		require.ElementsMatch(t, strings.Fields(want), readings, text)
	}
}

func TestARootIsItsFolderAsWrittenAndWithoutLinks(t *testing.T) {
	places := placesWith("/work -> disk/project", "/disk/project")
	for root, want := range map[string][]string{
		"/a/b/../c/":             {"/a/c"},
		"a":                      {"/cwd/a"},
		".":                      {"/cwd"},
		"~/a":                    {"/home/a"},
		"file:///my%20files":     {"/my files"},
		"file://localhost/a?b#c": {"/a"},
		"/my%20files":            {"/my%20files"},
		"file:///work":           {"/work", "/disk/project"},
		"/work/../a":             {"/a"},
	} {
		require.Equal(t, want, places.Root(root), root)
	}
}

func TestDotsMayLeaveALinkedRootEitherWay(t *testing.T) {
	places := placesWith("/work -> disk/project", "/disk/project")
	places.Arguments = places.Root("/work")
	requireReadings(t, places, map[string]string{"../x": "/x /disk/x"})
}

func TestAPlainPathKeepsEveryPrintableCharacter(t *testing.T) {
	for c := ' '; c <= '~'; c++ {
		name := fmt.Sprintf("x%cY%c41", c, c)
		require.Equal(t, Resolved{Paths: []string{"/w/" + name}, Names: [][]string{{"/w/" + name, name}}, Files: []string{"/w/" + name}},
			placesWith().Resolve(callOn(t, name)))
	}
}

func TestAPathEndsAtItsFirstNullAndHasOnlyItsFirstTildeExpanded(t *testing.T) {
	require.Contains(t, placesWith().Resolve(callOn(t, ".env\x00a\x00b")).Paths, "/w/.env")
	requireReadings(t, placesWith(), map[string]string{"~/a~/~/b": "/home/a~/~/b", "~~/a": "/w/~~/a", "$HOME/a": "/w/$HOME/a"})
}

func TestALinkIsFollowedUnderWhicheverFolderHasIt(t *testing.T) {
	for _, folders := range among("/linked", "/a", "/z") {
		asRoots, asArguments := placesWith("/linked/x -> /secret", "/linked/~", "/a/x"), placesWith("/linked/x -> /secret", "/linked/~", "/a/x")
		asRoots.Roots, asRoots.Arguments, asArguments.Arguments = folders, nil, folders
		for _, places := range []Places{asRoots, asArguments} {
			requireReadings(t, places, map[string]string{"x": "/a/x /z/x /linked/x /secret", "~/y": "/home/y /a/~/y /z/~/y /linked/~/y"})
			require.Equal(t, []string{"/a/x", "/secret", "/z/x"}, places.Resolve(callOn(t, "x")).Files)
			readings, _ := places.Readings("x")
			require.ElementsMatch(t, strings.Fields("/a/x /z/x /linked/x /secret /cwd/x"), readings)
		}
	}
}

func TestEveryPathOfTheArgumentsAndOfAnInputIsFollowed(t *testing.T) {
	places := placesWith("/w/link -> /secret")
	for _, paths := range among(`"link"`, `"a"`, `"z"`) {
		list := `{"paths":[` + strings.Join(paths, ",") + `]}`
		for _, call := range []Call{callWith(t, list), laterRound(t, `{}`, list), request(t, PromptGet, `{"arguments":`+list+`}`)} {
			require.Equal(t, []string{"/secret", "/w/a", "/w/link", "/w/z"}, places.Resolve(call).Paths, list)
		}
	}
}

func TestEachWordForAFolderHasEveryNameJoinedToIt(t *testing.T) {
	for _, key := range strings.Fields("dir directory directories folder cwd root outDir base_folder ROOT") {
		call := callWith(t, `{"`+key+`":"/d","names":["a","b","c"],"files":["e","f","../g"]}`)
		require.Equal(t, strings.Fields("/d /d/a /d/b /d/c /d/e /d/f /g /w/e /w/f"), placesWith().Resolve(call).Paths, key)
	}
	joined := placesWith("/d/link -> /secret/deep").Resolve(callWith(t, `{"dir":"/d","file":"link/../key"}`))
	require.Contains(t, joined.Paths, "/secret/key")
}

func TestAPathIsReadAsTheDiskIsNow(t *testing.T) {
	dir := realFolder(t)
	places, call := Places{Working: dir}, callOn(t, "link")
	require.Equal(t, []string{dir + "/link"}, places.Resolve(call).Files)
	for _, target := range []string{"a", "b", "c"} {
		require.NoError(t, os.Symlink(target, dir+"/link"))
		require.Equal(t, []string{dir + "/" + target}, places.Resolve(call).Files)
		require.NoError(t, os.Remove(dir+"/link"))
	}
}

func TestEverySpellingOfAPathLeadsThroughItsLinksWhereverItStands(t *testing.T) {
	places := placesWith("/home/link -> /secret", "/w/link -> /secret")
	for _, path := range []string{
		"link", "~/link", "\t~/link\r\n", "\u00a0link\u3000", " link\x00x", "file:///w/%6cink", "file:///w/link%00x", "file://u@host:1/w/link?q", "file://~/link",
		"git+ssh://host/w/link", "A.b-1://host/w/link#f", "own://link", "https://host/w/link", "./x/../link/.",
	} {
		q := quoted(path)
		for _, call := range []Call{
			callOn(t, path), laterRound(t, `{}`, `{"a":{"content":{"path":`+q+`}}}`), request(t, PromptGet, `{"arguments":{"file":`+q+`}}`),
			request(t, Complete, `{"ref":{"type":"ref/prompt"},"argument":{"name":"file","value":`+q+`}}`),
			request(t, Complete, `{"ref":{},"argument":{"name":"a","value":""},"context":{"arguments":{"file":`+q+`}}}`),
		} {
			require.Contains(t, places.Resolve(call).Paths, "/secret", "%q in %s", path, call.Arguments)
		}
		readings, _ := places.Readings(path)
		require.Contains(t, readings, "/secret", "%q", path)
	}
}

func TestANameIsJoinedToEverySpellingOfItsFolder(t *testing.T) {
	for folder, want := range map[string]string{"~": "/home/id", "file:///%61": "/a/id", "link/..": "/other/id", ".": "/w/id", "/": "/id"} {
		resolved := placesWith("/w/link -> /other/deep").Resolve(callWith(t, `{"dir":`+quoted(folder)+`,"name":"id"}`))
		require.Contains(t, resolved.Paths, want, folder)
		require.Contains(t, resolved.Files, want, folder)
		require.Contains(t, resolved.Names[0], want, folder)
	}
}

func TestEveryMethodHasItsStringsGuessedAndItsInputRead(t *testing.T) {
	for _, method := range append(Readers(), ToolCall, "x/y") {
		call := request(t, method, `{"name":"t","arguments":{"doc":"id_rsa"},"inputResponses":{"a":{"path":".env"}}}`)
		require.Subset(t, placesWith().Resolve(call).Paths, []string{"/w/id_rsa", "/w/.env"}, method)
	}
}

func TestALinkIsFollowedInTheSystemsOwnFoldersToo(t *testing.T) {
	for _, folder := range strings.Fields("/proc/self /dev/fd /sys /tmp /run /var /etc /usr /mnt /net /Volumes /w/.git /w/node_modules") {
		require.Equal(t, []string{"/secret"}, placesWith(folder+"/link -> /secret").Resolve(callOn(t, folder+"/link")).Files, folder)
	}
}

func TestAURIOfAnySchemeIsReadWithoutItsLineEndsAndLastBlanks(t *testing.T) {
	for _, scheme := range []string{"file", "own"} {
		for _, rest := range []string{"x\n", "x ", "\tx", "\r\nx\x01"} {
			uri := scheme + "://host/home/" + rest
			require.Contains(t, placesWith().Resolve(callOn(t, uri)).Paths, "/home/x", "%q", uri)
		}
	}
}

func TestDotsAfterALinkAreReadBothWaysInEverySpelling(t *testing.T) {
	places := placesWith("/home/link -> /secret/deep", "/secret/deep")
	places.Roots = []string{"/home"}
	for _, start := range []string{"", "./", "../home/", "/home/", "~/", "~//", " ~/", "file:///home/", "file://~/"} {
		for _, end := range []string{"", "/", "\n", "\x00y"} {
			path := start + "link/../x" + end
			require.Subset(t, places.Resolve(callOn(t, path)).Paths, []string{"/home/x", "/secret/x"}, "%q", path)
			readings, _ := places.Readings(path)
			require.Subset(t, readings, []string{"/home/x", "/secret/x"}, "%q", path)
		}
	}
}
