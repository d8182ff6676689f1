package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/guard"
)

// typeScriptClient starts the official client, before a supervised gateway and the real filesystem server.
func (s site) typeScriptClient(folder string) *session {
	need(s.t, "mcp-server-filesystem")
	server, err := exec.LookPath("mcp-server-filesystem")
	require.NoError(s.t, err)
	gateway := s.command("--supervised", "--", server, folder)
	client := exec.Command("node", append([]string{"testdata/client.cjs"}, gateway.Args...)...)
	client.Env = append(os.Environ(), "NODE_PATH="+filepath.Dir(filepath.Dir(server))) // the server is in node_modules/.bin
	return s.attach(client)
}

func (s site) log(flags ...string) (calls []guard.Call) {
	for line := range strings.Lines(s.operator("log", append(flags, "--json")...)) {
		calls = append(calls, guard.Call{})
		require.NoError(s.t, json.Unmarshal([]byte(line), &calls[len(calls)-1]))
	}
	return calls
}

func TestTheWholeStory(t *testing.T) {
	s := newSite(t, "")
	require.NoError(t, os.Mkdir(s.path("work"), 0o700))
	require.NoError(t, os.WriteFile(s.path("work/note"), []byte("hello"), 0o600))
	c := s.typeScriptClient(s.path("work"))
	write := func(name string) string { return call(0, "write_file", fmt.Sprintf(`{"path":%q,"content":"x"}`, name)) }

	id := c.waits(write("0"))
	for range 50 {
		c.ask(write("0"), refused, id)
		c.ask(call(0, "read_text_file", `{"path":"note"}`), "hello")
	}
	for i := range 6 {
		name := fmt.Sprint(i)
		if id = c.waits(write(name)); s.read("work/"+name) != "" {
			t.Fatalf("write %d ran unasked", i)
		}
		if shown := s.operator("approve", id); !strings.Contains(shown, fmt.Sprintf(`"path":%q`, name)) || !strings.Contains(shown, "work/"+name) {
			t.Fatalf("approve shows %s", shown)
		}
		c.ask(write(name), "Successfully wrote")
	}
	c.ask(write("unasked"), "Successfully wrote")
	c.ask(write(".env"), refused, "no-secrets", "violation")
	c.waits(write("again"))
	c.end()

	if s.read("work/unasked") != "x" || s.read("work/.env")+s.read("work/again") != "" {
		t.Error("the files are not those that were allowed")
	}
	calls := slices.DeleteFunc(s.log(), func(c guard.Call) bool { return c.Tool != "write_file" })
	if len(calls) != 9 || len(s.log()) != 59 || len(s.log("--pending")) != 1 || len(s.log("--refused")) != 2 {
		t.Fatalf("the log is\n%s", s.operator("log"))
	}
	for i, c := range calls {
		if c.Client != "demo 1" || (c.Verdict == wire.Approve) != (i < 6) || (c.Ending == "done") != (i < 7) || (len(c.Rules) > 0) != (i == 7) {
			t.Errorf("write %d is logged as %s", i, c)
		}
	}
	if report := s.audit(); report.Dispatches != 57 || report.Indeterminate != 0 {
		t.Errorf("the audit: %+v", report)
	}
}

func TestTheShippedRulesHoldAgainstTheFilesystemServer(t *testing.T) {
	s := newSite(t, "")
	require.NoError(t, os.WriteFile(s.path(".env"), []byte("secret"), 0o600))
	require.NoError(t, os.Symlink(".env", s.path("innocent")))
	require.NoError(t, os.Symlink(t.TempDir(), s.path(".aws")))
	c := s.typeScriptClient(s.dir)
	c.ask(call(0, "read_multiple_files", `{"paths":["a",".env"]}`), refused, "no-secrets")
	c.ask(call(0, "edit_file", `{"path":"x/../.env","edits":[],"dryRun":true}`), refused, "no-secrets")
	c.ask(call(0, "read_text_file", `{"path":"innocent"}`), refused, "no-secrets")
	c.ask(call(0, "read_text_file", `{"path":"file:a?/../.env"}`), refused, "no-secrets")
	c.ask(call(0, "read_text_file", `{"path":".aws/settings"}`), refused, "no-secrets")
	c.ask(call(0, "read_text_file", `{"path":"store/root.key"}`), refused, "own files")
	c.ask(call(0, "write_file", `{"path":"store/policy.yaml","content":""}`), refused, "own files")
	c.ask(call(0, "move_file", fmt.Sprintf(`{"source":%q,"destination":"elsewhere"}`, s.dir)), refused, "own files")
	if stderr := c.end(); !strings.Contains(stderr, "the store lies inside") {
		t.Errorf("there is no warning in %s", stderr)
	}

	draft := s.path("draft.yaml")
	require.NoError(t, os.WriteFile(draft, []byte(`{tools: {write_file: 3}, rules: [{name: r, kind: veto, tools: [write_file], when: 'args.pth == "a"'}]}`), 0o600))
	if out := s.refusedOperator("policy", "check", "--policy", draft); !strings.Contains(out, "pth") {
		t.Errorf("policy check says %s", out)
	}
	s.operator("policy", "check")
}

// The transcript's agent writes a.txt to h.txt and .env. IDs, times and folders differ from run to run, and … stands for
// what is left out.
func TestTheTranscriptOfTheREADME(t *testing.T) {
	s := newSite(t, "")
	require.NoError(t, os.Mkdir(s.path("work"), 0o700))
	c, said := s.typeScriptClient(s.path("work")), ""
	write := func(name string) string {
		c.send(call(0, "write_file", fmt.Sprintf(`{"path":%q,"content":"hi"}`, name)))
		var result struct{ Content []struct{ Text string } }
		require.NoError(t, json.Unmarshal([]byte(c.expect()), &result))
		said += fmt.Sprintf("agent: write_file %s    %s\n", name, result.Content[0].Text)
		return result.Content[0].Text
	}
	run := func(args ...string) {
		said += "$ tacctl " + strings.Join(args, " ") + "\n" + s.operator(args[0], args[1:]...)
	}
	id := regexp.MustCompile(`\d+-[0-9a-f]{6}\b`)
	for _, letter := range "abcdef" {
		run("approve", id.FindString(write(string(letter)+".txt")))
		write(string(letter) + ".txt")
	}
	run("trust")
	for _, name := range []string{"g.txt", ".env", "h.txt"} {
		write(name)
	}
	c.end()
	run("log")

	readme, err := os.ReadFile("../../README.md")
	require.NoError(t, err)
	promised := regexp.MustCompile("(?s)```text\n(agent: .*?)```").FindSubmatch(readme)[1]
	varying := regexp.MustCompile(`-[0-9a-f]{6}\b|\d{4}-\d\d-\d\d [\d:]{8}|place .*|"/[^"]*/work/`)
	rest := varying.ReplaceAllString(said, "_")
	for part := range strings.FieldsFuncSeq(varying.ReplaceAllString(string(promised), "_"), func(r rune) bool { return r == '…' || r == '\n' }) {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("the README's %q is not at its place in\n%s", part, said)
		}
	}
}
