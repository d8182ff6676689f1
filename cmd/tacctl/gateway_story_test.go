package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
)

const mockPolicy = `
tools: {read: 0, noise: 0, ask: 0, release: 0, hang: 1, die: 1, write: 3}
rules:
  - {name: secrets, kind: norm, when: 'has(args.path) && clean(args.path).startsWith("/etc/")', message: Not there.}
  - {name: exact, kind: veto, when: 'has(args.n) && args.n == 9007199254740992'}
  - {name: large, kind: risk, tools: [write], when: 'size(args.text) > 5'}
`

// site is a gateway's folders.
type site struct {
	t   *testing.T
	dir string
}

func newSite(t *testing.T, policy string) site {
	t.Parallel()
	s := site{t, scratchDir(t)}
	if policy != "" {
		require.NoError(t, os.WriteFile(s.path("policy.yaml"), []byte(policy), 0o600))
	}
	return s
}

func (s site) path(name string) string { return filepath.Join(s.dir, name) }

func (s site) read(name string) string {
	text, _ := os.ReadFile(s.path(name)) // what is missing reads as empty
	return string(text)
}

// command is an unsupervised gateway's, unless args has --supervised. Without a policy of the site's, it has the first one.
func (s site) command(args ...string) *exec.Cmd {
	flags := []string{"mcp", "--supervised=false", "--store", s.path("store")}
	if s.read("policy.yaml") != "" {
		flags = append(flags, "--policy", s.path("policy.yaml"))
	}
	return exec.Command("tacctl", append(flags, args...)...)
}

func (s site) audit() (report archive.Report) {
	require.NoError(s.t, json.Unmarshal([]byte(tacctl(s.t, "audit", "--json", "--root", s.path("store/root.pub"), s.path("store/archive.jsonl"))), &report))
	return report
}

// payloads lists those in the archive's file.
func (s site) payloads() (all []string) {
	for line := range strings.Lines(s.read("store/archive.jsonl")) {
		var record struct{ Payload []byte }
		require.NoError(s.t, json.Unmarshal([]byte(line), &record))
		all = append(all, string(record.Payload))
	}
	return all
}

// transitions lists the decisions of all episodes.
func (s site) transitions() (all []wire.Transition) {
	store, err := consumer.Open(s.path("store"))
	require.NoError(s.t, err)
	defer store.Close()
	episodes, err := store.Episodes(s.t.Context())
	require.NoError(s.t, err)
	for _, e := range episodes {
		status, err := store.Status(s.t.Context(), e.Episode)
		require.NoError(s.t, err)
		all = append(all, status.Transitions...)
	}
	return all
}

// session is a running gateway before the mock server, with a client that speaks in raw lines.
type session struct {
	site
	*exec.Cmd
	in     io.WriteCloser
	stdout io.Closer
	out    *bufio.Reader
	stderr bytes.Buffer
}

func (s site) start(flags ...string) *session {
	return s.attach(s.command(append(flags, "--", "mockserver", s.path("received"))...))
}

func (s site) attach(command *exec.Cmd) *session {
	c := &session{site: s, Cmd: command}
	in, inErr := c.StdinPipe()
	out, outErr := c.StdoutPipe()
	c.in, c.stdout, c.out, c.Stderr = in, out, bufio.NewReader(out), &c.stderr
	c.WaitDelay = 3 * time.Second // A server that outlives its gateway keeps standard error open.
	require.NoError(s.t, errors.Join(inErr, outErr, c.Start()))
	s.t.Cleanup(func() { _ = c.Process.Kill() })
	return c
}

func (c *session) send(line string) {
	_, err := io.WriteString(c.in, line+"\n")
	require.NoError(c.t, err)
}

// expect reads the next line, which must be JSON and hold each part.
func (c *session) expect(parts ...string) string {
	c.t.Helper()
	line, err := c.out.ReadString('\n')
	if err != nil {
		c.t.Fatal(err, c.Wait(), &c.stderr)
	}
	for _, part := range parts {
		if !strings.Contains(line, part) || !json.Valid([]byte(line)) {
			c.t.Fatalf("want %s in %.600s", part, line)
		}
	}
	return line
}

func (c *session) ask(line string, parts ...string) {
	c.t.Helper()
	c.send(line)
	c.expect(parts...)
}

func (c *session) end() string {
	require.NoError(c.t, c.in.Close())
	if rest, _ := io.ReadAll(c.out); len(rest) > 0 {
		c.t.Errorf("more output: %s", rest)
	}
	require.NoError(c.t, c.Wait())
	return c.stderr.String()
}

func call(id int, tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, tool, arguments)
}

const (
	ran     = `"text":"ran"`
	refused = `"isError":true`
)

func TestNoCallSlipsPastTheGate(t *testing.T) {
	c := newSite(t, mockPolicy).start()
	write := call(1, "write", `{"text":"x"}`)
	for _, line := range []string{
		"[" + write + "]",
		`[{"jsonrpc":"2.0","id":2,"method":"ping"},[` + write + `]]`,
		strings.Replace(write, `"id":1,`, "", 1),
		strings.Replace(write, `"id":1`, `"id":null`, 1),
		strings.Replace(write, `"method"`, `"method":"ping","method"`, 1),
		strings.Replace(write, `"method"`, `"method":"ping","Method"`, 1),
		strings.Replace(write, `"method"`, `"METHOD"`, 1),
		strings.Replace(write, `"params"`, `"params":{"name":"read"},"paramſ"`, 1),
		strings.Replace(write, `"tools/call"`, `"Tools/Call"`, 1),
		strings.Replace(write, `"tools/call"`, `["tools/call"]`, 1),
		`{"jsonrpc":"2.0","method":"ping"}` + write,
		`{"jsonrpc":"2.0","method":"ping","x":` + "\r" + write + "\r}",
		strings.Replace(write, `"x"`, "NaN", 1),
		strings.Replace(write, `"x"`, "\"\xff\"", 1),
	} {
		c.ask(line, `"error":{"code":-32`)
	}
	ambiguous := []string{
		strings.Replace(write, `"name"`, `"name":"read","Name"`, 1),
		strings.Replace(write, `"name"`, `"name":"read","name"`, 1),
		strings.Replace(call(1, "read", `{"path":"/etc/passwd"}`), `"arguments"`, `"Arguments"`, 1),
		call(1, "read", `{"path":"a","Path":"/etc/passwd"}`),
		call(1, "read", `{"deep":[{"path":"a","pa\u0074h":"b"}]}`),
		call(1, "read", `["/etc/passwd"]`),
	}
	for _, line := range ambiguous {
		c.ask(line, refused, "ambiguous")
	}
	c.ask(strings.Replace(write, "tools/call", `tools\/c\u0061ll`, 1), refused, "above_ceiling")
	c.end()
	if got := c.read("received"); got != "" {
		t.Errorf("the server got %.300s", got)
	}
	if all := c.transitions(); len(all) != len(ambiguous)+1 || all[len(ambiguous)].S != "6" {
		t.Errorf("each ambiguous call must count as a violation: %+v", all)
	}
}

func TestTheVeryBytesPassBothWays(t *testing.T) {
	c := newSite(t, mockPolicy).start()
	calls := []string{
		call(1, "read", `{ "n" : 9007199254740993,	"big":123456789012345678901234567890, "f":1.50, "t":"é\u00e9😀<&>" }`),
		call(2, "read", "null") + "\r",
		` {"id":"three","params":{"name":"read"},"method":"tools/call","jsonrpc":"2.0"} `,
		`{"jsonrpc":"2.0","id":4,"method":"tools/call","params":{"name":"read","_meta":{"progressToken":1},"task":{"ttl":5}},"extra":1}`,
	}
	for _, line := range calls {
		c.ask(line, ran, `{"jsonrpc":"2.0", "id"`, "9007199254740993")
	}
	c.ask(call(5, "read", `{"n":9007199254740992}`), refused, "property_veto")
	c.ask(call(6, "ask", "{}"), `"method":"roots/list"`)
	c.expect(ran)
	others := []string{`{"jsonrpc":"2.0","id":6,"result":{ "roots":[] }}`, `[{"jsonrpc":"2.0","method":"notifications/x"}]`, `{"jsonrpc":"2.0","id":7,"method":"ping"}`}
	c.ask(strings.Join(others, "\n\n"), `"id":7`)
	c.end()
	calls = append(calls, call(6, "ask", "{}"))
	if got, want := c.read("received"), strings.Join(append(calls, others...), "\n")+"\n"; got != want {
		t.Errorf("the server got\n%s\nnot\n%s", got, want)
	}
	for _, line := range calls { // the whole line is what was signed, fields beside the arguments too
		if !slices.ContainsFunc(c.payloads(), func(payload string) bool { return strings.HasPrefix(payload, line+"\n") }) {
			t.Errorf("nothing signed %s", line)
		}
	}
}

func TestCallsOverlapAndAHungOneIsNotRunAgain(t *testing.T) {
	s := newSite(t, mockPolicy)
	c := s.start()
	c.ask(call(1, "noise", "{}"), ran)
	c.send(call(2, "hang", `{"a":1}`))
	c.ask(call(2, "read", "{}"), `"id":null`, "has not been answered")
	c.ask(call(3, "release", "{}"), `"id":3`, ran)
	c.expect(`"id":2`, "ran late")
	c.send(call(4, "hang", `{"a":2}`))
	c.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":4}}`)
	c.ask(call(5, "hang", `{"a":2}`), refused, "never answered")
	if stderr := c.end(); !strings.Contains(stderr, "starting up") {
		t.Errorf("the noise is not in %q", stderr)
	}

	c = s.start("--timeout", "300ms")
	c.ask(call(1, "hang", `{"a":3,"b":4}`), refused, "did not answer", "tacctl resolve --store DIR 'mcp#0' 4 agent")
	c.ask(call(2, "hang", `{"b":4, "a":3}`), refused, "never answered")
	tacctl(t, "resolve", "--store", s.path("store"), "mcp#0", "4", "agent", "failed")
	c.ask(call(3, "hang", `{"b":4, "a":3}`), refused, "did not answer")
	c.end()
	if hangs := strings.Count(s.read("received"), "hang"); hangs != 4 || s.audit().Indeterminate != 2 {
		t.Errorf("the server got %d of them; the audit: %+v", hangs, s.audit())
	}
}

func TestAServerThatDies(t *testing.T) {
	s := newSite(t, mockPolicy)
	c := s.start()
	c.ask(call(1, "read", "{}"), ran)
	c.ask(call(2, "die", "{}"), `"id":2`, refused, "does not know whether")
	if err := c.Wait(); c.ProcessState.ExitCode() != 1 || !strings.Contains(c.stderr.String(), "exit status 3") {
		t.Errorf("%v: %s", err, &c.stderr)
	}
	c = s.start()
	c.ask(call(9, "die", "null"), refused, "never answered")
	c.end()
}

func TestTheFirstRunAndShadow(t *testing.T) {
	s := newSite(t, "")
	c := s.start()
	c.ask(call(1, "write", "{}"), refused)
	c.ask(call(2, "odd", "{}"), refused)
	stderr, policy := c.end(), s.read("store/policy.yaml")
	if !strings.Contains(stderr, "has no rules") || !strings.Contains(policy, `"read": 0`) || !strings.Contains(policy, `"write": 3`) || !strings.Contains(policy, "window: 7") {
		t.Fatalf("%s\n%s", stderr, policy)
	}
	require.NoError(t, os.WriteFile(s.path("store/policy.yaml"), []byte(strings.Replace(policy, "shadow: false", "shadow: true", 1)), 0o600))
	c = s.start()
	c.ask(call(1, "write", "{}"), ran)
	c.end()
	if all := s.transitions(); all[2].Decision != "block" || s.audit().Unenforced != 1 {
		t.Errorf("%+v, %+v", all, s.audit())
	}
	require.NoError(t, os.Remove(s.path("store/policy.yaml")))
	if out, err := s.command("--", "mockserver", s.path("received")).CombinedOutput(); err == nil || s.read("store/policy.yaml") != "" {
		t.Errorf("a used store got a new policy without rules: %s", out)
	}
	require.NoError(t, os.WriteFile(s.path("store/policy.yaml"), []byte("window: 9"), 0o600))
	out, err := s.command("--", "mockserver", s.path("received"), "--root="+s.dir).CombinedOutput()
	if err == nil || !strings.Contains(string(out), "window is 7 for life") || !strings.Contains(string(out), "the store lies inside") {
		t.Errorf("%v: %s", err, out)
	}
}

func TestASeparateObserver(t *testing.T) {
	s := newSite(t, mockPolicy)
	tacctl(t, "keygen", "--out", s.path("observer"))
	tacctl(t, "keygen", "--out", s.path("stranger"))
	observer := listen(t, "observe", "--key", s.path("observer.key"), "--policy", s.path("policy.yaml"))
	c := s.start("--observer", observer.url, "--observer-key", s.path("stranger.pub"))
	c.ask(call(1, "read", "{}"), refused, "bad_signature")
	c.end()
	c = s.start("--observer", observer.url, "--observer-key", s.path("observer.pub"))
	c.ask(call(1, "read", "{}"), ran)
	c.ask(call(2, "read", `{"path":"/etc/passwd"}`), refused, "secrets")
	tacctl(t, "close", "--store", s.path("store"), "mcp#0")
	c.ask(call(3, "read", "{}"), ran)
	observer.stop(t)
	c.ask(call(4, "read", "{}"), refused, "the observer")
	c.end()
	if s.read("store/observer.key") != "" || s.audit().Dispatches != 2 {
		t.Errorf("the gateway has an observer's key, or the audit is %+v", s.audit())
	}
}
