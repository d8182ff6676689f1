package guard

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/relay"
	"github.com/tac/tac/internal/gateway/rpc"
)

func TestStoresAreKeptInTheUsersStateFolder(t *testing.T) {
	w := emptyWorld(t)
	for state, want := range map[string]string{w.path("state"): "state/tac", "": "home/.local/state/tac", "relative": "home/.local/state/tac"} {
		t.Setenv("XDG_STATE_HOME", state)
		parent, stores, err := Stores()
		require.NoError(t, err)
		require.Equal(t, w.path(want), parent)
		require.Empty(t, stores)
	}
	setEnvironment(t)
	parent, _, err := Stores()
	require.ErrorContains(t, err, "finding the folder of your stores")
	require.Empty(t, parent)
}

func TestStoresListsEachFolderThatHoldsAStoreOrWhatIsLeftOfOne(t *testing.T) {
	w := emptyWorld(t)
	for _, file := range []string{"a/store.db", "b/database.json", "c/archive.jsonl", "d/policy.yaml", "file"} {
		w.write("state/tac/"+file, "")
	}
	w.link("state/tac/link", "state/tac/a")
	w.link("state/tac/gone", "nowhere")
	_, stores, err := Stores()
	require.NoError(t, err)
	require.Equal(t, []string{w.path("state/tac/a"), w.path("state/tac/b"), w.path("state/tac/c"), w.path("state/tac/link")}, stores)
}

func TestNoStoreIsMadeIfTheOthersCannotBeListed(t *testing.T) {
	w := emptyWorld(t)
	w.write("state/tac", "a file")
	_, err := storeFor(w.options.Server)
	require.ErrorIs(t, err, syscall.ENOTDIR)
}

// defaultStore returns the folder that a command gets when no store is named.
func (w *world) defaultStore(server ...string) string {
	options := Options{Server: server}
	require.NoError(w.t, options.locate())
	require.Equal(w.t, options.Store+"/policy.yaml", options.Policy)
	return options.Store
}

// noteStore makes a folder look like the store of a command, which cannot be opened.
func (w *world) noteStore(name string, server []string, tools string) string {
	noted := newOffering(server)
	noted.Tools = toolsOf(tools)
	w.write("state/tac/"+name+"/tools.json", string(rpc.Encode(noted)))
	w.write("state/tac/"+name+"/archive.jsonl", "")
	return w.path("state/tac/" + name)
}

func TestACommandsStoreIsNamedAfterItAndComesBeforeAnotherVersions(t *testing.T) {
	w := emptyWorld(t)
	name := "npx-" + string(wire.Sum([]byte(`["/bin/npx" "server@1"]`))[:12])
	require.Equal(t, w.path("state/tac/"+name), w.defaultStore("/bin/npx", "server@1"))
	w.noteStore("a", []string{"/bin/npx", "server@2"}, "[]")
	own := w.noteStore(name, nil, "[]")
	require.Equal(t, own, w.defaultStore("/bin/npx", "server@1"))
}

func TestOnlyANewVersionKeepsACommandsStore(t *testing.T) {
	w := emptyWorld(t)
	w.noteStore("a", []string{"other"}, "[]")
	kept := w.noteStore("b", []string{"./run", "server", "."}, "[]")
	for _, version := range []string{"@1", "@v1.0.1", "@1.0.0-rc.1", "@1.0+build", "==2.3", ":1.2", ":v1.2.3", "@latest", ":latest", "@next"} {
		require.Equal(t, kept, w.defaultStore("./run", "server"+version, "."), version)
	}
	for _, change := range []string{":8080", "@main", "@1.2.3.4", "@10.0.0.1", "2", "=1", "@1/other", "@latest2"} {
		require.NotEqual(t, kept, w.defaultStore("./run", "server"+change, "."), change)
	}
	w.rename("state/tac/b", "far")
	w.link("state/tac/b", "far")
	require.Equal(t, kept, w.defaultStore("./run", "server@2", "."), "it may be a link")
	t.Chdir(w.dir)
	require.NotEqual(t, kept, w.defaultStore("./run", "server@1", "."), "its relative arguments lead elsewhere")
}

func TestACommandResemblesOneThatItOnlyAddsTo(t *testing.T) {
	command := []string{"npx", "server", "/a"}
	listed, silent := offering{Server: command, Tools: toolsOf(serverTools)}, offering{Server: command}
	for _, c := range []struct {
		other          []string
		listed, silent bool
	}{
		{[]string{"npx", "server"}, true, true}, {[]string{"npx"}, false, true}, {[]string{"npx", "other"}, false, true}, {command, false, true},
		{[]string{"npx", "server", "/a", "/b"}, false, true}, {[]string{"uvx", "server"}, false, false}, {nil, false, false},
	} {
		require.Equal(t, []bool{c.listed, c.silent}, []bool{listed.resembles(c.other), silent.resembles(c.other)}, c.other)
	}
}

// usedStore makes one of the user's stores, on which a gateway with those tools has signed that policy.
func (w *world) usedStore(name, tools, policyText string) string {
	other := w.withStore("state/tac/"+name, policyText)
	other.tools = toolsOf(tools)
	other.start().stop()
	return other.options.Store
}

func TestANewStoreTakesOverThePoliciesOfThoseWithTheSameTools(t *testing.T) {
	w := emptyWorld(t)
	hides, asks := w.usedStore("a", `[{"name":"wipe"}]`, "tools: {}"), w.usedStore("b", "[]", "{tools: {read: 0}, ask: [read]}")
	g := w.withStore("state/tac/new", "").start()
	const same = " too, which seems to be for the same server"
	require.Equal(t, []string{"it has the rules of " + hides + same, "it has the rules of " + asks + same}, g.greeting[1:3])
	written, err := policy.Read(w.path("state/tac/new/policy.yaml"))
	require.NoError(t, err)
	require.Equal(t, []string{"read"}, written.Ask)
	require.NotContains(t, written.Tools, "wipe")
}

func (w *world) formers(own string) ([]policy.Former, error) {
	return formerPolicies(w.ctx, w.path(own), offering{Server: []string{"npx", "server", "/a"}, Tools: w.tools})
}

func TestNothingIsTakenOverFromAStoreWithOtherToolsOrNoPolicy(t *testing.T) {
	w := emptyWorld(t)
	w.usedStore("other", `[{"name":"Read"}]`, "tools: {Read: 0}")
	w.withStore("state/tac/unsigned", "")
	w.noteStore("unsigned", nil, serverTools)
	w.noteStore("damaged", []string{"npx", "other"}, `[{"name":"other"}]`)
	formers, err := w.formers("state/tac/new")
	require.NoError(t, err)
	require.Empty(t, formers)
}

func TestNoPolicyIsWrittenWhileAStoreOfTheSameServerCannotBeRead(t *testing.T) {
	w := emptyWorld(t)
	damaged := w.noteStore("damaged", []string{"npx", "server"}, "[]")
	_, err := w.formers("state/tac/new")
	require.ErrorContains(t, err, "reading the rules of "+damaged)
	_, err = w.formers("named")
	require.NoError(t, err, "a store that is kept elsewhere takes nothing over")

	w.rename("state/tac/damaged/archive.jsonl", "state/tac/damaged/database.json")
	_, err = w.formers("state/tac/new")
	require.ErrorContains(t, err, "reading the rules of "+damaged, "a node's rules count too")

	w.noteStore("damaged", nil, serverTools)
	require.ErrorContains(t, w.withStore("state/tac/new", "").refusedStart(), "reading the rules of "+damaged)
	_, err = policy.Read(w.path("state/tac/new/policy.yaml"))
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestAVersionMayChangeInAnyArgumentAndNothingElseMay(t *testing.T) {
	w := emptyWorld(t)
	kept := w.noteStore("a", []string{"a@1", "b@1", "c@1"}, "[]")
	w.noteStore("b", []string{"other"}, "[]")
	for _, command := range []string{"a@2 b@1 c@1", "a@1 b@2 c@1", "a@1 b@1 c@2", "a@2 b@3 c@4"} {
		server := strings.Fields(command)
		require.Equal(t, kept, w.defaultStore(server...), command)
		require.Equal(t, strings.Fields(command), server, "the server is started with its version")
	}
	for _, command := range []string{"x@1 b@1 c@1", "a@1 B@1 c@1", "a@1 c@1 b@1", "a@1 b@1", "a@1 b@1 c@1 d", "/bin/a@1 b@1 c@1"} {
		require.NotEqual(t, kept, w.defaultStore(strings.Fields(command)...), command)
	}
	require.NotEqual(t, w.defaultStore("x", "a b"), w.defaultStore("x", "a", "b"))
}

func TestAnyOneSharedToolIsEnoughToTakeAPolicyOver(t *testing.T) {
	w := emptyWorld(t)
	first := w.usedStore("a", `[{"name":"x"},{"name":"y"},{"name":"read"}]`, "tools: {}")
	w.usedStore("b", `[{"name":"reader"}]`, "tools: {}")
	middle := w.usedStore("c", `[{"name":"x"},{"name":"edit"},{"name":"y"}]`, "tools: {}")
	last := w.usedStore("d", `[{"name":"wipe"},{"name":"x"}]`, "tools: {}")
	w.write("state/tac/d/policy.yaml", "{tools: {x: 0}, ask: [x]}")
	formers, err := w.formers("state/tac/new")
	require.NoError(t, err)
	var stores []string
	for _, former := range formers {
		stores = append(stores, former.Store)
		require.Empty(t, former.Ask, "an edit that was not signed does not count")
	}
	require.Equal(t, []string{first, middle, last}, stores)
}

func TestAFolderThatCannotBeSearchedMayHoldAStoreAndStopsNoOther(t *testing.T) {
	w := emptyWorld(t)
	w.mkdir("state/tac")
	w.link("state/tac/loop", "state/tac/loop")
	_, stores, err := Stores()
	require.NoError(t, err)
	require.Equal(t, []string{w.path("state/tac/loop")}, stores)
	w.withStore("state/tac/new", "").start()
}

func TestEachOfManyStoresIsListedAndKeptByItsCommand(t *testing.T) {
	w := emptyWorld(t)
	w.dir = w.mkdir("[odd] 100%")
	t.Setenv("XDG_STATE_HOME", w.path("state")+"/")
	var want []string
	for _, name := range oddNames {
		want = append(want, w.noteStore(name, []string{"npx", name, "@scope/server@10.20.300"}, "[]"))
	}
	_, stores, err := Stores()
	require.NoError(t, err)
	require.ElementsMatch(t, want, stores)
	t.Chdir(w.dir)
	for i, name := range oddNames {
		require.Equal(t, want[i], w.defaultStore("npx", name, "@scope/server@11.0.12-beta.10"))
	}
}

func TestCommandsThatDifferInMoreThanAVersionHaveStoresOfTheirOwn(t *testing.T) {
	w := emptyWorld(t)
	for _, arguments := range [][]string{
		{}, {""}, {"a"}, {"A"}, {"a "}, {"a", ""}, {"a", "a"}, {"a/"}, {"-y", "a"}, {"a", "-y"}, {"a@beta"}, {"a:dev"}, {"a:1"}, {"a:10.0.0.1"},
		{"a-1.2"}, {"a/v1"}, {"a=1.2"}, {"a>=1.2"}, {"a@1x"}, {"a@1.2:db"}, {"a@sha256:12"}, {"a#main"}, {"a?b"}, {"@b/a"}, {"@c/a"}, {"--n=1"}, {"--n=2"},
	} {
		server := append([]string{"/bin/My server.py"}, arguments...)
		store := w.defaultStore(server...)
		require.Regexp(t, `/state/tac/My server\.py-[0-9a-f]{12}$`, store)
		require.NoDirExists(t, store, "%q", arguments)
		w.noteStore(filepath.Base(store), server, "[]")
	}
}

func TestAFirstPolicyOfEitherModeTakesOverFromEveryKindOfStore(t *testing.T) {
	w := emptyWorld(t)
	w.mkdir("state/tac")
	var tools []string
	for n := range 12 {
		tools = append(tools, fmt.Sprintf("t%02d", n))
		w.tools = append(w.tools, toolsOf(fmt.Sprintf(`[{"name":%q}]`, tools[n]))...)
	}
	asked := tools[5:]
	for n, name := range []string{"state/tac/plain", "state/tac/.hidden", "state/tac/applied", "state/tac/unnoted", "state/tac/unsupervised", "state/tac/shadow", "far"} {
		text := fmt.Sprintf("{tools: {%s: 0}, ask: [%[1]s], shadow: %t}", asked[n], name == "state/tac/shadow")
		former := w.withStore(name, text)
		former.tools, former.options.Server = w.tools[9+n:10+n], []string{name}
		switch filepath.Base(name) {
		case "applied":
			w.write(name+"/policy.yaml", "tools: {}")
			former.start()
			former.apply(text)
		case "unsupervised":
			former.options.Unsupervised = true
			g := former.start()
			g.send("read", "{}")
			g.do(relay.NoteTools{Tools: toolsOf(`[{"name":"read"}]`)})
		default:
			former.start()
		}
	}
	w.remove("state/tac/unnoted/tools.json")
	w.link("state/tac/link", "far")
	for _, w.options.Unsupervised = range []bool{true, false} {
		g := w.withStore(fmt.Sprint("state/tac/", w.options.Unsupervised), "").start()
		require.Regexp(t, `"(ask|unlisted tool)"`, g.refuses("read", "{}"), "a former policy hides it")
		require.Subset(t, g.guard.NewSession(0).Policy.Ask, asked)
	}
	written, err := policy.Read(w.path("state/tac/false/policy.yaml"))
	require.NoError(t, err)
	require.Equal(t, asked, written.Ask)
}

func TestAStateFolderThatIsALinkStillPassesItsRulesOn(t *testing.T) {
	w := emptyWorld(t)
	w.mkdir("real/tac")
	w.link("state", "real")
	w.usedStore("a", serverTools, levels+"ask: [read]")
	require.Contains(t, w.withStore("state/tac/new", "").start().guard.policy.Ask, "read")
}

func TestASharedToolNeedsOnlyTheSameName(t *testing.T) {
	w := emptyWorld(t)
	const read = `[{"name":"read","title":"Read","description":"Reads /a","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}]`
	store := w.usedStore("a", read, "tools: {}")
	for _, tools := range []string{
		`[{"name":"read"}]`,
		`[{"name":"read","title":"Open","description":"Reads /b","inputSchema":{"required":["a"]},"annotations":{"readOnlyHint":false},"outputSchema":{}}]`,
	} {
		w.tools = toolsOf(tools)
		formers, err := w.formers("state/tac/new")
		require.NoError(t, err)
		require.Len(t, formers, 1, tools)
		require.Equal(t, store, formers[0].Store)
	}
}
