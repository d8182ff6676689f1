package policy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAResourcesURIIsReadAsGoAndNodeDoAndWithoutItsScheme(t *testing.T) {
	for uri, want := range map[string]string{
		"file:///a/b":               "/a/b",
		"file:///%2eenv":            "/.env /%2eenv",
		"file:///a~b%41c%42?q":      "/a~bAcB /a~bAcB?q /a~b%41c%42?q",
		"file:///a#/../.env":        "/a /.env",
		`file:///a\b?q`:             `/a/b /a\b /a\b?q`,
		"file:///%zz/%2e%2e/%2eenv": "/.env /%zz/%2e%2e/%2eenv",
		"file:///100%":              "/100%",
		"file:///%252e":             "/%2e /%252e",
	} {
		call := request(t, ResourceRead, `{"uri":`+quoted(uri)+`}`)
		require.ElementsMatch(t, strings.Fields(want), placesWith().Resolve(call).Paths, uri)
	}
}

func TestAToolsURIIsAlsoReadAsAPlainName(t *testing.T) {
	requireReadings(t, placesWith(), map[string]string{
		"file:///a":       "/a /w/file:/a",
		"file:/a":         "/a /w/file:/a",
		"FILE:.env":       "/.env /w/.env /w/FILE:.env",
		"file://host/a":   "/a /w/host/a /w/file:/host/a",
		"file://.env":     "/ /w /w/.env /w/file:/.env",
		"file:%61?q":      "/a /w/a /w/%61 /w/a?q /w/%61?q /w/file:%61?q",
		"file:?/../a":     "/ /w /w/a",
		"file:~/a":        "/~/a /home/a /w/file:~/a",
		`file:\\host\a\b`: `/a/b /w/\\host\a\b /w/file:\\host\a\b`,
		"file:":           "/w/file:",
		"!file:/a":        "/w/!file:/a",
	})
}

func TestOnlyAResourcesFullFileURIIsNoPlainName(t *testing.T) {
	for _, key := range strings.Fields("uri url uris resource path content") {
		require.Equal(t, []string{"/a", "/w/file:/a"}, placesWith().Resolve(callWith(t, `{"`+key+`":"file:///a"}`)).Paths, key)
	}
	require.Equal(t, []string{"/a", "/w/file:/a"}, placesWith().Resolve(request(t, ResourceRead, `{"uri":"file:/a"}`)).Paths)
	require.Equal(t, []string{"/w/a"}, placesWith().Resolve(request(t, PromptGet, `{"arguments":{"file":"a"}}`)).Paths)
}

func TestAFileURIIsReadWithoutTheSpaceThatNodeIgnores(t *testing.T) {
	for _, uri := range []string{" file:///.env", "\x01file:///.env\x1f ", "fi\tle:///.e\tnv", "F\nILE:///.e\nnv", "fil\re:///.e\rnv"} {
		call := callWith(t, `{"text":`+quoted(uri)+`}`)
		require.Contains(t, placesWith().Resolve(call).Paths, "/.env", "%q", uri)
	}
}

func TestASchemeOfTheServersOwnMayNameFiles(t *testing.T) {
	requireReadings(t, placesWith(), map[string]string{
		"git://repo/%2essh?q": "/.ssh /w/repo/%2essh?q /w/repo/.ssh?q /w/git:/repo/%2essh?q",
		"workspace:///a":      "/a /w/workspace:/a",
		"a/b://c":             "/w/a/b:/c",
		"a:b":                 "/w/a:b",
	})
}

func TestEveryPrintableCharacterOfAURIIsReadAsItselfAndFromItsEscape(t *testing.T) {
	for c := ' '; c <= '~'; c++ {
		if c == '/' {
			continue
		}
		spellings := []string{fmt.Sprintf("%%%02x", c), fmt.Sprintf("%%%02X", c)}
		if !strings.ContainsRune(`?#\`, c) {
			spellings = append(spellings, string(c))
		}
		for _, spelt := range spellings {
			path, want := "/x"+spelt+"%79"+spelt+"z", fmt.Sprintf("/x%cy%cz", c, c)
			require.Equal(t, []string{want}, placesWith().Root("file://"+path), path)
			require.Subset(t, placesWith().Resolve(callOn(t, "own://host"+path)).Paths, []string{want, "/w/host" + want}, path)
			require.Subset(t, placesWith().Resolve(callOn(t, "file://host"+path)).Paths, []string{want, "/w/host" + want}, path)
		}
	}
}

func TestAURIIsCutAtItsFirstMarks(t *testing.T) {
	for uri, want := range map[string]string{
		"file:///a?b?c": "/a", "file:///a#b#c": "/a", "file:///a#b?c": "/a", "FILE:///Mixed/Case": "/Mixed/Case",
		"file://host/a/b/c": "/a/b/c", "file:///caf%C3%A9": "/caf\u00e9", "file:///a%2Fb": "/a/b", "file:///a\t\tb\n\nc\r\rd": "/abcd",
	} {
		require.Equal(t, []string{want}, placesWith().Root(uri), uri)
	}
	require.Contains(t, placesWith().Resolve(callOn(t, "own://host/a://b")).Paths, "/a:/b")
}
