package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// converse sends lines through a gateway to the mock server, and then closes its input. The gateway must end with status 0.
func converse(t *testing.T, flags string, lines ...string) outcome {
	t.Helper()
	got := invokeWith(t.Context(), "mcp "+flags+" -- mockserver received", strings.NewReader(joined(lines...)), new(stream))
	require.Equal(t, 0, got.status, got.stderr)
	return got
}

func TestMCPIsSupervisedAndHasAStoreByDefault(t *testing.T) {
	enterForServers(t)
	got := converse(t, "", call(1, "write", "{}"))
	require.Regexp(t, `^\{.*waits for a person.*\}\n$`, got.stdout)
	require.Contains(t, got.stderr, userStore("mockserver-"))
	require.NotContains(t, read(t, "received"), "tools/call")
	require.Len(t, loggedCalls(t, "--pending"), 1)
}

func TestMCPKeepsAStoreUnsupervisedForLife(t *testing.T) {
	enterForServers(t)
	write(t, "policy", "tools: {write: 1}")
	const flags = "--store store --policy policy"
	require.Contains(t, converse(t, flags+" --supervised=false", call(1, "write", "{}")).stdout, "above_ceiling")
	require.Contains(t, converse(t, flags, call(1, "write", "{}")).stdout, ran, "the blocked call has earned level 1")
	refuses(t, 2, "mcp --supervised "+flags+" -- mockserver received", "for life")
	observer := httptest.NewServer(http.NotFoundHandler())
	defer observer.Close()
	refuses(t, 2, "mcp --supervised "+flags+" --observer-key store/observer.pub --observer "+observer.URL+" -- mockserver received", "for life")
}

func TestMCPRefusesWrongSettingsBeforeItMakesAStore(t *testing.T) {
	enter(t)
	write(t, "empty", "# nothing\n")
	for args, cause := range map[string]string{
		"": "the server's command is missing", "--supervised=false -- server": "the store's folder is missing", "--timeout -1s -- server": "negative",
		"--policy absent -- server": "absent", "--policy empty -- server": "it is empty", "--observer u --observer-key absent.pub -- server": "absent.pub",
		"--policy absent server --its-own-flag": "absent",
	} {
		refuses(t, 2, "mcp "+args, cause)
	}
	stores, err := filepath.Glob(userStore("*"))
	require.NoError(t, err)
	require.Empty(t, stores)
}

func TestMCPEndsWithStatus1IfItsServerDies(t *testing.T) {
	enterForServers(t)
	refuses(t, 1, "mcp --store store -- false", "the server ended")
}

func TestMCPAsksASeparateObserver(t *testing.T) {
	enterForServers(t)
	writeNightKey(t)
	write(t, "policy", "tools: {read: 0}")
	serving(t, "observe --key night.key --policy policy", func(address string) {
		observer, err := url.Parse(address)
		require.NoError(t, err)
		proxy := httptest.NewServer(http.StripPrefix("/tac", httputil.NewSingleHostReverseProxy(observer)))
		defer proxy.Close()
		flags := "--supervised=false --store store --policy policy --observer-key night.pub --observer " + proxy.URL + "/tac"
		require.Contains(t, converse(t, flags, call(1, "read", "{}")).stdout, ran)
	})
	require.NoFileExists(t, "store/observer.key")
}

// endless is a context that never ends, and counts those that are derived from it and have not been released.
type endless struct {
	context.Context
	done    chan struct{}
	derived atomic.Int64
}

func (e *endless) Done() <-chan struct{} { return e.done }

func (e *endless) AfterFunc(func()) (stop func() bool) {
	e.derived.Add(1)
	return func() bool { return e.derived.Add(-1) >= 0 }
}

func TestMCPStopsWatchingForSignalsWhenItReturns(t *testing.T) {
	ctx := &endless{Context: context.Background(), done: make(chan struct{})}
	invokeWith(ctx, "mcp", nil, new(stream)).failed(t, 2, "the server's command is missing")
	require.Zero(t, ctx.derived.Load())
}

func TestMCPTakesItsServersCommandAsItIsWritten(t *testing.T) {
	enterForServers(t)
	self, err := os.Executable()
	require.NoError(t, err)
	for _, dir := range []string{"My Tools", "other"} {
		require.NoError(t, errors.Join(os.Mkdir(dir, 0o700), os.Symlink(self, dir+"/mockserver")))
		t.Setenv("PATH", filepath.Join(os.Getenv("HOME"), dir))
		converse(t, "")
	}
	require.Len(t, namesIn(t, userStore("")), 1, "a store is for the command, wherever PATH leads")
	verbatimOutput(t, "mcp", "--", "My Tools/mockserver")
}

func TestMCPReadsThePolicyThatIsNamedAtEveryStart(t *testing.T) {
	enterForServers(t)
	write(t, "policy", "tools: {read: 0}")
	converse(t, "--supervised=false --store ~/store --policy ~/policy", call(1, "read", "{}"))
	write(t, "store/policy.yaml", "tools: {write: 0}")
	refuses(t, 2, "mcp --store store --policy gone -- mockserver", "gone")
}

func TestMCPReportsWhatItCannotPublishWhenItIsInterrupted(t *testing.T) {
	enterForServers(t)
	write(t, "policy", "tools: {read: 0}")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	silence, client := io.Pipe()
	defer client.Close()
	in := io.MultiReader(strings.NewReader(joined(call(1, "read", "{}"))), silence)
	got := invokeWith(ctx, "mcp --supervised=false --store store --policy policy -- mockserver", in, &stream{before: func(string) error {
		defer interrupt()
		return os.WriteFile("store/archive.jsonl", []byte("damaged\n"), 0o600)
	}})
	require.NotZero(t, got.status, got.stderr)
}

func TestMCPLeavesItsServerNoSignalIgnored(t *testing.T) {
	enterForServers(t)
	write(t, "policy", "tools: {read: 0}")
	write(t, "server", `for s in PIPE TERM HUP; do sh -c "kill -$s \$\$; echo $s"; done > survived; exec mockserver`)
	got := invokeWith(t.Context(), "mcp --supervised=false --store store --policy policy -- sh server", strings.NewReader(joined(call(1, "read", "{}"))), new(stream))
	require.Contains(t, got.stdout, ran)
	require.Empty(t, read(t, "survived"))
}
