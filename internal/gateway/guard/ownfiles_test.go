package guard

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/relay"
)

// touches returns what a call is refused for touching, or "".
func (w *world) touches(own ownFiles, tool, arguments string) (what string) {
	finding := own.touched(here(nil), policy.ParseCall([]byte(message(tool, arguments))))
	if finding != nil {
		_, err := fmt.Sscanf(finding.Detail, "no call may touch the gateway's %s", &what)
		require.NoError(w.t, err)
		require.Equal(w.t, policy.Finding{Kind: "veto", Rule: "own files", Detail: finding.Detail}, *finding)
	}
	return what
}

func TestNoCallMayNameTheGatewaysFiles(t *testing.T) {
	w := emptyWorld(t)
	w.mkdir("real/store")
	w.write("real/policy.yaml", "")
	w.write("disk/archive", "")
	w.link("via", "real")
	w.link("real/store/archive.jsonl", "disk/archive")
	w.link("work/link", "real/store")
	own := ownFilesOf(w.path("via/store"), w.path("via/policy.yaml"))
	for path, want := range map[string]string{
		"real/store": "store", "real/store/": "store", "real/store/new/file": "store", "REAL/Store/root.key": "store", "work/link/root.key": "store",
		"VIA/store": "store", "state/tac/other/root.key": "store", "real/policy.yaml": "policy", "VIA/policy.yaml": "policy",
		"disk/archive": "archive", "disk/archive.segments/one": "archive",
		"real": "", "real/stor": "", "real/store2": "", "real/policy.yaml.bak": "", "disk/other": "", "state/other": "",
	} {
		require.Equal(t, want, w.touches(own, "read", fmt.Sprintf(`{"file":"harmless","path":"../%s"}`, path)), path)
	}
}

func TestACallIsVetoedIfItsPathLeadsThroughAFolderTooDeepToFollow(t *testing.T) {
	g := supervised(t, levels)
	// Each link leads 753 bytes deeper, so the sixth ends beyond any system's longest path.
	step, short := strings.Repeat(strings.Repeat("d", 250)+"/", 3), g.mkdir("work")
	for range 6 {
		require.NoError(t, os.MkdirAll(short+"/"+step, 0o700))
		require.NoError(t, os.Symlink(step, short+"/in"))
		short += "/in"
	}
	require.NoError(t, os.Symlink(g.path("store/root.key"), short+"/key"))
	for _, format := range []string{`{"path":%q}`, `{"content":%q}`} {
		require.Equal(t, 1, strings.Count(g.refuses("read", fmt.Sprintf(format, short+"/key")), "too deep"), format)
		require.Contains(t, g.refuses("read", fmt.Sprintf(`{"a":`+format+`,"z_path":"harmless"}`, short+"/key")), "too deep", format)
	}
	for _, key := range []string{"a_path", "z_path"} {
		g.withheld(fmt.Sprintf(`{%q:%q,"path":"../store/root.key","content":"hunter2"}`, key, short+"/key"))
	}
	g.withheld(fmt.Sprintf(`{"paths":[%q,"../store/root.key"],"content":"hunter2"}`, short+"/key"))
}

func TestACallIsVetoedIfANameInItsFolderIsTooDeepToFollow(t *testing.T) {
	g := supervised(t, levels)
	folder := g.path("work")
	for len(folder) < unix.PathMax-250 {
		folder += "/" + strings.Repeat("d", 200)
	}
	require.NoError(t, os.MkdirAll(folder, 0o700))
	refusal := g.refuses("read", fmt.Sprintf(`{"directory":%q,"name":%q}`, folder, strings.Repeat("n", 250)))
	require.Contains(t, refusal, `veto rule "deep path"`)
	require.Contains(t, refusal, "too deep")
}

func TestNoTextMayMentionAFileOfTheStore(t *testing.T) {
	w := emptyWorld(t)
	own := ownFilesOf(w.mkdir("store"), w.path("store/policy.yaml"))
	require.Equal(t, "store", w.touches(own, "run", fmt.Sprintf(`{"script":"cat %s/root.key"}`, w.path("store"))))
	require.Empty(t, w.touches(own, "run", fmt.Sprintf(`{"script":"cat %s2/policy/store/archive/"}`, w.path("store"))))
}

func TestNoCallMayMoveAFolderThatHoldsTheGatewaysFiles(t *testing.T) {
	w := emptyWorld(t)
	own := ownFilesOf(w.mkdir("above/store"), w.path("above/store/policy.yaml"))
	for _, tool := range []string{"move_file", "Rename", "delete", "copy", "symlink", "gzip", "archive", "mv", "rm", "cp"} {
		require.Equal(t, "store", w.touches(own, tool, `{"path":"../above"}`), tool)
	}
	for _, key := range []string{"source", "src_dir", "from", "oldPath"} {
		require.Equal(t, "store", w.touches(own, "tool", fmt.Sprintf(`{%q:"/"}`, key)), key)
	}
	for _, tool := range []string{"list", "format", "cpu", "resource"} {
		require.Empty(t, w.touches(own, tool, `{"path":"../above"}`), tool)
	}
	require.Empty(t, w.touches(own, "move", `{"content":"../above"}`), "that is no path")
	require.Empty(t, w.touches(own, "move", `{"path":"../abov"}`))
	require.Empty(t, w.touches(own, "move", `{"path":"../state"}`), "there are no other stores")
	w.mkdir("state/tac")
	require.Equal(t, "store", w.touches(own, "move", `{"path":"../state"}`))
}

func TestAUserWithoutAHomeHasNoOtherStoresToProtect(t *testing.T) {
	w := emptyWorld(t)
	setEnvironment(t)
	own := ownFilesOf(w.path("store"), w.path("store/policy.yaml"))
	require.Empty(t, w.touches(own, "read", `{"paths":[".local/state/tac/a","/.local/state/tac/a"]}`))
}

func TestAnyOneOfACallsStringsMayNameTheStore(t *testing.T) {
	w := emptyWorld(t)
	own := ownFilesOf(w.mkdir("above/store"), w.path("above/store/policy.yaml"))
	for _, format := range []string{
		`{"paths":[%q,"a","b"]}`, `{"paths":["a",%q,"b"]}`, `{"paths":["a","b",%q]}`, `{"a":"x","m":[{"n":{"path":%q}}],"z":"x"}`,
	} {
		require.Equal(t, "store", w.touches(own, "read", fmt.Sprintf(format, "../above/store/root.key")), format)
		require.Equal(t, "store", w.touches(own, "move", fmt.Sprintf(format, "../above")), format)
	}
	require.Empty(t, w.touches(own, "tool", `{"source":"a","target":"../above"}`), "only the source is moved")
}

func TestTheStoreIsProtectedUnderEachOfTheClientsRoots(t *testing.T) {
	g := unsupervised(t, levels)
	for _, root := range []string{g.mkdir("first"), g.dir, g.mkdir("last")} {
		g.do(relay.NoteRoots{URIs: []string{"file://" + root}})
	}
	require.Contains(t, g.refuses("read", `{"path":"store/root.key"}`), `"own files"`)
	require.Contains(t, g.refusesTask(g.taskOf(`{"id":1,"method":"resources/read","params":{"uri":"file://`+g.path("store/root.key")+`"}}`)), `"own files"`)
}

func TestTheStoreIsFoundInAnySpellingAndAtTheEndOfALargeCall(t *testing.T) {
	w := emptyWorld(t)
	store := w.mkdir("home/é s.1")
	own := ownFilesOf(store, store+"/policy.yaml")
	for _, arguments := range []string{
		`{"path":"~/é s.1"}`, `{"path":"../home/É S.1/a"}`, `{"path":"..//home/./x/../é s.1"}`, `{"content":"../home/é s.1"}`,
		fmt.Sprintf(`{"uri":"file://%s/%%C3%%A9%%20s.1"}`, w.path("home")),
		fmt.Sprintf(`{"paths":[%s"~/é s.1"]}`, strings.Repeat(`"a",`, 300)),
		fmt.Sprintf(`{"script":"%s cat %s/root.key"}`, strings.Repeat("x ", 1500), store),
		`{},"inputResponses":{"a":{"content":{"path":"~/é s.1"}}}`,
		`{"directory":"~","filename":"é s.1/policy.yaml"}`, `{"cwd":"../home","name":"é s.1"}`, `{"dir":"~"},"inputResponses":{"file":"é s.1"}`,
	} {
		require.Equal(t, "store", w.touches(own, "read", arguments), "%.80s", arguments)
	}
}

func TestAMoveIsKnownByAnyPartOfItsNameAndKeptFromEachFile(t *testing.T) {
	w := emptyWorld(t)
	w.mkdir("a/b/c/store")
	w.write("disk/archive", "")
	w.link("a/b/c/store/archive.jsonl", "disk/archive")
	own := ownFilesOf(w.path("a/b/c/store"), w.write("rules/policy.yaml", ""))
	for path, want := range map[string]string{"../a": "store", "../A/b/": "store", "../rules": "policy", "../disk": "archive"} {
		for _, tool := range []string{"remove", "fs.moveAll", "bulk_RENAME", "soft-delete", "xcopy", "unlink", "unzip", "unarchive", "MV"} {
			require.Equal(t, want, w.touches(own, tool, fmt.Sprintf(`{"path":%q}`, path)), tool)
		}
		for _, key := range []string{"Sources", "SRC_PATH", "fromDir", "old_file", "path_to_delete_dir"} {
			require.Equal(t, want, w.touches(own, "tool", fmt.Sprintf(`{%q:["a",%q]}`, key, path)), key)
		}
		for _, key := range []string{"folder", "resource_path", "destination"} {
			require.Empty(t, w.touches(own, "mcp_confirm", fmt.Sprintf(`{%q:%q}`, key, path)), key)
		}
	}
}

func TestTheSameCallIsCheckedAgainstTheDiskEachTime(t *testing.T) {
	g := unsupervised(t, levels)
	for _, target := range []string{"store", "store/policy.yaml", "state/tac/later"} {
		g.link("work/link", "harmless")
		g.runs("read", `{"path":"link"}`)
		g.link("work/link", target)
		require.Contains(t, g.refuses("read", `{"path":"link"}`), `"own files"`)
	}
}
