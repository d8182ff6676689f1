package mcp_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/mcp"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/child"
	"github.com/tac/tac/internal/leaktest"
)

// echoServer has one tool, which only reads. It gives every request the same result.
var echoServer = []string{"sh", "-c", `echo the server starts >&2
	while read -r line; do
		case $line in *'"id":'*)
			id=${line#*'"id":'}
			echo '{"jsonrpc":"2.0","id":'"${id%%,*}"',"result":{"tools":[{"name":"echo","annotations":{"readOnlyHint":true}}]}}'
		esac
	done`}

const echoCall = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo"}}` + "\n"

// transcript is a writer that a gateway and its server can share.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (w *transcript) Write(text []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.Write(text)
}

// home gives the test a home folder of its own, and returns it.
func home(t *testing.T) string {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Setenv("XDG_STATE_HOME", filepath.Join(dir, "state"))
	return dir
}

// unsupervised returns options for a new store, under whose policy every call of echo passes.
func unsupervised(t *testing.T) mcp.Options {
	dir := home(t)
	options := mcp.Options{Store: filepath.Join(dir, "store"), Policy: filepath.Join(dir, "rules.yaml"), Unsupervised: true, Server: echoServer}
	require.NoError(t, os.WriteFile(options.Policy, []byte("tools: {echo: 0}"), 0o600))
	return options
}

func run(t *testing.T, in io.Reader, options mcp.Options) (out, diagnostics string, err error) {
	var toClient, toOperator transcript
	err = mcp.Run(t.Context(), in, &toClient, &toOperator, options)
	t.Logf("the error: %v\nthe output: %s\nthe diagnostics: %s", err, &toClient.text, &toOperator.text)
	return toClient.text.String(), toOperator.text.String(), err
}

func observerKey(t *testing.T) *wire.PublicKey {
	key, err := wire.GenerateKey(wire.Ed25519)
	require.NoError(t, err)
	return key.Public()
}

func TestOptionsAreCheckedBeforeAnythingIsMade(t *testing.T) {
	const (
		scheme = "the observer's address must start with http:// or https://"
		both   = "a separate observer needs both its address and its public key"
	)
	key, server := observerKey(t), []string{"server"}
	for _, c := range []struct {
		options mcp.Options
		want    string // is empty if only the policy is at fault
	}{
		{mcp.Options{Server: server}, ""},
		{mcp.Options{Server: server, Supervised: true, Timeout: 1}, ""},
		{mcp.Options{Server: server, Unsupervised: true, Store: "~/store"}, ""},
		{mcp.Options{Server: server, ObserverKey: key, ObserverURL: "http://observer.invalid"}, ""},
		{mcp.Options{Server: server, ObserverKey: key, ObserverURL: "https://observer.invalid"}, ""},
		{mcp.Options{Server: []string{}}, "the server's command is missing: give it after --"},
		{mcp.Options{Server: server, Unsupervised: true}, "the store's folder is missing: only a supervised gateway has a default"},
		{mcp.Options{Server: server, Timeout: -1}, "the time limit cannot be negative"},
		{mcp.Options{Server: server, ObserverKey: key, ObserverURL: "observer.invalid"}, scheme},
		{mcp.Options{Server: server, ObserverKey: key, ObserverURL: "http:/observer.invalid"}, scheme},
		{mcp.Options{Server: server, ObserverKey: key, ObserverURL: "https.invalid"}, scheme},
		{mcp.Options{Server: server, ObserverKey: key, ObserverURL: " http://observer.invalid"}, scheme},
		{mcp.Options{Server: server, ObserverKey: key}, both},
		{mcp.Options{Server: server, ObserverURL: "http://observer.invalid"}, both},
	} {
		dir := home(t)
		c.options.Policy = filepath.Join(dir, "missing.yaml")
		if _, _, err := run(t, strings.NewReader(""), c.options); c.want == "" {
			require.ErrorIs(t, err, fs.ErrNotExist, "%+v", c.options)
			require.ErrorContains(t, err, c.options.Policy)
		} else {
			require.EqualError(t, err, c.want, "%+v", c.options)
		}
		made, err := os.ReadDir(dir)
		require.NoError(t, err)
		require.Empty(t, made)
	}
}

func TestACallThatThePolicyAllowsIsAnsweredAndArchived(t *testing.T) {
	leaktest.Files(t)
	options := unsupervised(t)
	out, diagnostics, err := run(t, strings.NewReader(echoCall), options)
	require.NoError(t, err)
	require.JSONEq(t, `{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"echo","annotations":{"readOnlyHint":true}}]}}`, out)
	require.Equal(t, 1, strings.Count(diagnostics, "the server starts"))
	archive, err := os.ReadFile(filepath.Join(options.Store, "archive.jsonl"))
	require.NoError(t, err)
	require.Contains(t, string(archive), `"ending":"done"`)
}

func TestAFirstRunIsSupervisedAndWritesAPolicyForTheServersTools(t *testing.T) {
	dir := home(t)
	out, diagnostics, err := run(t, strings.NewReader(echoCall), mcp.Options{Server: echoServer})
	require.NoError(t, err)
	require.Contains(t, out, "waits for a person")
	require.True(t, json.Valid([]byte(out)), "The client gets one message and nothing else.")
	require.Equal(t, 2, strings.Count(diagnostics, "the server starts"))
	policies, err := filepath.Glob(filepath.Join(dir, "state", "tac", "*", "policy.yaml"))
	require.NoError(t, err)
	require.Len(t, policies, 1)
	text, err := os.ReadFile(policies[0])
	require.NoError(t, err)
	require.Regexp(t, `echo"?: 1`, string(text))
}

func TestSupervisedRefusesAStoreThatIsNot(t *testing.T) {
	options := unsupervised(t)
	_, _, err := run(t, strings.NewReader(echoCall), options)
	require.NoError(t, err)
	options.Supervised, options.Unsupervised = true, false
	out, diagnostics, err := run(t, strings.NewReader(echoCall), options)
	require.Empty(t, out)
	require.NotContains(t, diagnostics, "the server starts")
	require.ErrorContains(t, err, "supervision needs a new store")
}

func TestASeparateObserverIsAskedAboutEachCall(t *testing.T) {
	observer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "the observer is away", http.StatusServiceUnavailable)
	}))
	defer observer.Close()
	options := unsupervised(t)
	options.ObserverURL, options.ObserverKey = observer.URL, observerKey(t)
	out, _, err := run(t, strings.NewReader(echoCall), options)
	require.NoError(t, err)
	require.Contains(t, out, "TAC did not run this call")
	require.Contains(t, out, "the observer is away")
}

func TestAServerThatCannotStartIsAnErrorAndTheStoreIsClosed(t *testing.T) {
	leaktest.Files(t)
	options := unsupervised(t)
	options.Server = []string{filepath.Join(t.TempDir(), "server")}
	_, _, err := run(t, strings.NewReader(""), options)
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.ErrorContains(t, err, "starting the server")
}

func TestTheErrorForAServerThatDiesHasItsStatus(t *testing.T) {
	leaktest.Files(t)
	options := unsupervised(t)
	in, open := io.Pipe()
	defer open.Close()
	for _, status := range []string{"3", "0"} {
		options.Server = []string{"sh", "-c", "exit " + status}
		_, _, err := run(t, in, options)
		require.ErrorIs(t, err, child.ErrEnded)
		require.EqualError(t, err, "the server ended (exit status "+status+")")
	}
}

func TestTheServerHasTheGivenTimeForACall(t *testing.T) {
	require.Equal(t, 10*time.Minute, mcp.DefaultTimeout)
	options := unsupervised(t)
	options.Server, options.Timeout = []string{"sh", "-c", "while read -r line; do :; done"}, time.Millisecond
	out, _, err := run(t, strings.NewReader(echoCall), options)
	require.NoError(t, err)
	require.Contains(t, out, "the server did not answer within 1ms")
}

func TestAClientsLineMayHave16MiB(t *testing.T) {
	options := unsupervised(t)
	options.Server = []string{"sh", "-c", "wc -c >&2"}
	const notice = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	longest := notice + strings.Repeat(" ", 16<<20-len(notice))
	out, diagnostics, err := run(t, strings.NewReader(longest+"\n"+longest+" \n"), options)
	require.NoError(t, err)
	require.Regexp(t, `(?m)^ *16777217$`, diagnostics, "The server gets one line.")
	require.JSONEq(t, `{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"TAC did not pass this on: a message may have at most 16777216 bytes"}}`, out)
}

func TestTheServerGetsTheGatewaysEnvironmentAtBothStarts(t *testing.T) {
	home(t)
	script := "env | sort | cksum >&2; " + echoServer[2]
	alone, err := exec.Command("sh", "-c", script).CombinedOutput()
	require.NoError(t, err)
	_, diagnostics, err := run(t, strings.NewReader(""), mcp.Options{Server: []string{"sh", "-c", script}})
	require.NoError(t, err)
	require.Equal(t, 2, strings.Count(diagnostics, string(alone)))
}

func TestNoOutputOrFileHoldsTheContentOfASecretCall(t *testing.T) {
	const secret = "hunter2"
	var lines string
	for _, form := range []string{
		`{"id":1,%s}}}`, `{"id":2,%s,"Path":"x"}}}`, `{"id":3,%s},"requestState":"hunter2","inputResponses":{"password":"hunter2"}}}`,
		`{%s}}}`, `{"id":4,"id":4,%s}}}`, `[{"id":5,%s}}}]`, `[{%s}}}]`, `{"id":6,%s`, "{\"id\":7,\r%s}}}",
	} {
		lines += fmt.Sprintf(form, `"method":"tools/call","params":{"name":"echo","arguments":{"content":"hunter2","path":".env"`) + "\n"
	}
	for _, isUnsupervised := range []bool{false, true} {
		options := unsupervised(t)
		options.Unsupervised = isUnsupervised
		require.NoError(t, os.WriteFile(options.Policy, []byte(`{tools: {echo: 0}, rules: [
			{name: no-secrets, kind: norm, when: 'paths.exists(p, p.endsWith(".env"))'}, {name: fails, kind: veto, when: args.absent}]}`), 0o600))
		out, diagnostics, err := run(t, strings.NewReader(lines), options)
		require.NoError(t, err)
		require.Equal(t, strings.Count(lines, "\n"), strings.Count(out, "TAC did not"))
		require.NotContains(t, out+diagnostics, secret)
		require.NoError(t, filepath.WalkDir(options.Store, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			text, err := os.ReadFile(path)
			require.False(t, bytes.Contains(text, []byte(secret)), path)
			return err
		}))
	}
}
