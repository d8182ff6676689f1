package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The tests in this file are about an operator's day, with stores in their default place.

// user runs tacctl with a folder of stores of the site's own, and returns what it printed and its status.
func (s site) user(args ...string) (string, int) {
	command := s.asUser(args...)
	out, _ := command.CombinedOutput()
	return string(out), command.ProcessState.ExitCode()
}

func (s site) asUser(args ...string) *exec.Cmd {
	command := exec.Command("tacctl", args...)
	command.Dir, command.Env = s.dir, append(os.Environ(), "XDG_STATE_HOME="+s.path("state"))
	return command
}

func (s site) userSees(want string, args ...string) {
	s.t.Helper()
	if out, status := s.user(args...); status != 0 || !strings.Contains(out, want) {
		s.t.Fatalf("tacctl %v ends with %d, and should show %q: %s", args, status, want, out)
	}
}

func (s site) userIsRefused(cause string, args ...string) {
	s.t.Helper()
	if out, status := s.user(args...); status == 0 || !strings.Contains(out, cause) {
		s.t.Fatalf("tacctl %v ends with %d, and should fail with %q: %s", args, status, cause, out)
	}
}

// startDefault starts a gateway with no flag.
func (s site) startDefault(arguments ...string) *session {
	return s.attach(s.asUser(append([]string{"mcp", "--", "mockserver", "received"}, arguments...)...))
}

func (s site) stores() []string {
	stores, err := filepath.Glob(s.path("state/tac/*"))
	require.NoError(s.t, err)
	return stores
}

func TestTheOperatorsCommandsWorkAcrossStores(t *testing.T) {
	s := newSite(t, "")
	one, two := s.startDefault("one"), s.startDefault("two")
	first, second := one.waits(call(1, "write", `{"path":"a"}`)), two.waits(call(1, "write", `{"path":"a"}`))
	s.userSees(first, "log", "--pending")
	s.userSees(second, "log", "--pending")
	s.userIsRefused("no such call", "approve", "0-000000")
	s.userSees("approved", "approve", second)
	s.userSees("denied", "deny", first)
	one.ask(call(2, "write", `{"path":"a"}`), refused, "final")
	two.ask(call(2, "write", `{"path":"a"}`), ran)
	s.userIsRefused("has been used", "deny", second)
	s.userSees(`"write"  1 of 6 approvals, asks`, "trust")
	s.userIsRefused("no policy lists", "trust", "reset", "wirte")
	s.userSees("starts again", "trust", "reset", "write")
	if out, _ := s.user("trust", "--json"); out != "" {
		t.Errorf("after a reset: %s", out)
	}
	two.waits(call(3, "write", `{"path":"b"}`))
	s.userIsRefused("2 stores", "policy", "show")
	one.end()
	two.end()
}

func TestAChangedCommandKeepsTheRules(t *testing.T) {
	s := newSite(t, "")
	s.startDefault("server@1.0.0").end()
	policy := filepath.Join(s.stores()[0], "policy.yaml")
	text, err := os.ReadFile(policy)
	require.NoError(t, err)
	edited := strings.NewReplacer("ask: []", "ask: [read]", `"prompts/get": 0`, "").Replace(string(text))
	require.NoError(t, os.WriteFile(policy, []byte(edited+`  - {name: mine, kind: veto, tools: [read], when: '"salaries" in args'}`), 0o600))
	s.userSees("applied", "policy", "apply")

	c := s.startDefault("server@1.1.0")
	c.ask(call(1, "read", "{}"), refused, "other server")
	s.userSees("another server", "policy", "apply")
	c.ask(call(2, "read", `{"salaries":1}`), refused, "mine")
	c.end()

	c = s.startDefault("server@1.1.0", "one-more-folder")
	c.ask(call(1, "read", `{"salaries":1}`), refused, "mine")
	c.ask(call(2, "read", "{}"), "waits for a person", `rule \"ask\"`)
	c.ask(`{"jsonrpc":"2.0","id":3,"method":"prompts/get","params":{"name":"p"}}`, "unlisted")
	if c.end(); len(s.stores()) != 2 {
		t.Errorf("the stores are %v", s.stores())
	}
}

// The store in testdata/gateway2 was made by commit 315e837. Its keys guard nothing.
func TestAGatewayOfFormat2OpensWhole(t *testing.T) {
	s := newSite(t, "")
	require.NoError(t, os.CopyFS(s.path("store"), os.DirFS("testdata/gateway2")))
	const waiting, denied = "0-691d1b", "1-eb7ede"
	if pending := s.log("--pending"); len(pending) != 1 || pending[0].ID != waiting || len(s.log()) != 4 {
		t.Fatalf("the log is %s", s.operator("log"))
	}
	c := s.attach(s.asUser("mcp", "--store", "store", "--", "mockserver", "received"))
	c.ask(call(1, "read", "{}"), ran)
	c.ask(call(2, "write", fmt.Sprintf(`{"path":%q,"n":1e2}`, s.path("denied"))), refused, denied, "final")
	c.ask(call(3, "write", `{"path":"./open","hang":true}`), refused, "never answered")
	c.ask(call(4, "write", `{"path":"waits"}`), refused, waiting)
	s.operator("approve", waiting)
	c.ask(call(5, "write", `{"path":"waits"}`), ran)
	c.waits(call(6, "write", `{"path":"waits"}`))
	if changes := s.operator("policy", "apply"); !strings.Contains(changes, "pins all") {
		t.Errorf("policy apply says %s", changes)
	}
	c.ask(call(7, "read", "{}"), ran)
	c.end()
	entries, err := os.ReadDir(s.path("store"))
	if err != nil || slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == "waiting" }) {
		t.Errorf("the folder has %v (%v)", entries, err)
	}
}
