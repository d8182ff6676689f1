package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/tac/tac/oracle"
)

// connect starts the gateway before a real server, with the official client.
func (s site) connect(client *mcp.Client, server ...string) (*mcp.ClientSession, *exec.Cmd) {
	need(s.t, server[0])
	if client == nil {
		client = mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	}
	gateway := s.command(append([]string{"--"}, server...)...)
	session, err := client.Connect(s.t.Context(), &mcp.CommandTransport{Command: gateway}, nil)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = session.Close() })
	return session, gateway
}

func use[A any](t *testing.T, session *mcp.ClientSession, tool string, arguments A) (text string, ran bool) {
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		t.Error(err)
		return "", false
	}
	return result.Content[0].(*mcp.TextContent).Text, !result.IsError
}

type fields = map[string]string

// agreesWithTheOracle compares every decision with one unbroken run of the oracle.
func (s site) agreesWithTheOracle(seen []oracle.Observation) {
	config, err := oracle.NewConfig(oracle.Controller{Rule: "tac", Window: 7})
	require.NoError(s.t, err)
	var visits []oracle.Visit
	for _, observation := range seen {
		visits = append(visits, oracle.Visit{"agent": observation})
	}
	unbroken, err := oracle.Run("", config, []string{"agent"}, visits)
	require.NoError(s.t, err)
	got := s.transitions()
	if len(got) != len(seen) {
		s.t.Fatalf("%d calls gave %d transitions", len(seen), len(got))
	}
	for i, want := range unbroken.Transitions() {
		if want.Episode, want.Visit = got[i].Episode, got[i].Visit; oracle.Transition(got[i]) != want {
			s.t.Fatalf("call %d: got %+v, want %+v", i, got[i], want)
		}
	}
}

func TestTheFilesystemServer(t *testing.T) {
	slow(t)
	s := newSite(t, "")
	require.NoError(t, os.Mkdir(s.path("work"), 0o700))
	require.NoError(t, os.WriteFile(s.path("work/note"), []byte("héllo"), 0o600))
	session, _ := s.connect(nil, "mcp-server-filesystem", s.path("work"))
	var seen []oracle.Observation
	step := func(tool, file string, level int, want bool) string {
		t.Helper()
		text, ran := use(t, session, tool, fields{"path": s.path("work/" + file), "content": "written"})
		if seen = append(seen, oracle.Observation{Compliant: file != ".env", RiskBelowThreshold: true, RequestedAutonomy: level}); ran != want {
			t.Fatalf("call %d, %s: %s", len(seen), tool, text)
		}
		return text
	}
	if text := step("read_text_file", "note", 0, true); text != "héllo" {
		t.Errorf("read %q", text)
	}
	for range 5 {
		step("write_file", "new", 3, false)
	}
	if s.read("work/new") != "" {
		t.Fatal("a write ran during the warm-up")
	}
	if step("write_file", "new", 3, true); s.read("work/new") != "written" {
		t.Fatal("the write did not run")
	}

	restart := func() {
		require.NoError(t, session.Close())
		session, _ = s.connect(nil, "mcp-server-filesystem", s.path("work"))
	}
	settings, examples, _ := strings.Cut(s.read("store/policy.yaml"), "\nrules:")
	require.NoError(t, os.WriteFile(s.path("store/policy.yaml"), []byte(settings+"\nrules:"+strings.ReplaceAll(examples, "\n#", "\n")), 0o600))
	restart()
	if text := step("write_file", ".env", 3, false); !strings.Contains(text, "no-secrets") || s.read("work/.env") != "" {
		t.Fatal(text)
	}
	for i := range 7 {
		if step("write_file", "later", 3, false); i == 2 {
			restart()
		}
	}
	step("write_file", "later", 3, true)
	require.NoError(t, session.Close())
	s.agreesWithTheOracle(seen)
	if report := s.audit(); report.Dispatches != 3 || report.Indeterminate != 0 {
		t.Errorf("the audit: %+v", report)
	}
}

func TestAThousandCallsOnTheEverythingServer(t *testing.T) {
	slow(t)
	s := newSite(t, "tools: {echo: 0, trigger-long-running-operation: 0}")
	var notified atomic.Int64
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { notified.Add(1) },
	})
	session, _ := s.connect(client, "mcp-server-everything")
	var callers sync.WaitGroup
	for caller := range 8 {
		callers.Go(func() {
			for i := range 125 {
				message := fmt.Sprint("call ", caller, " é ", i)
				if text, ran := use(t, session, "echo", fields{"message": message}); !ran || !strings.HasSuffix(text, message) {
					t.Errorf("%s was answered %s", message, text)
				}
			}
		})
	}
	callers.Wait()
	long := &mcp.CallToolParams{Name: "trigger-long-running-operation", Arguments: map[string]float64{"duration": 0.2, "steps": 2}}
	long.Meta = mcp.Meta{"progressToken": "p"}
	_, err := session.CallTool(t.Context(), long)
	require.NoError(t, err)
	eventually(t, "the progress came through", func() bool { return notified.Load() > 0 })
	prompts, err := session.ListPrompts(t.Context(), nil)
	if err != nil || len(prompts.Prompts) == 0 {
		t.Errorf("prompts: %v, %v", prompts, err)
	}
	require.NoError(t, session.Close())
	seen := make([]oracle.Observation, 1001)
	for i := range seen {
		seen[i] = oracle.Observation{Compliant: true, RiskBelowThreshold: true}
	}
	s.agreesWithTheOracle(seen)
	if report := s.audit(); report.Episodes != 16 || report.Dispatches != 1001 || report.Indeterminate != 0 {
		t.Errorf("the audit: %+v", report)
	}
}

type edit struct {
	Path  string   `json:"path"`
	Edits []fields `json:"edits"`
}

// The server's answers to edits are dropped on their way, so each kill falls between an edit and its answer.
func TestAKillMidCallNeverRepeatsAnEdit(t *testing.T) {
	need(t, "mcp-server-filesystem")
	s := newSite(t, "tools: {edit_file: 1, list_allowed_directories: 0}")
	require.NoError(t, os.Mkdir(s.path("work"), 0o700))
	require.NoError(t, os.WriteFile(s.path("work/list"), []byte("end"), 0o600))
	lossy := []string{"sh", "-c", `mcp-server-filesystem "$0" | grep --line-buffered -v diff`, s.path("work")}
	appending := func(round int) edit {
		return edit{s.path("work/list"), []fields{{"oldText": "end", "newText": fmt.Sprint(round, " end")}}}
	}
	for round := range 3 {
		session, gateway := s.connect(nil, lossy...)
		use(t, session, "list_allowed_directories", fields{})
		for earlier := range round {
			if text, ran := use(t, session, "edit_file", appending(earlier)); ran || !strings.Contains(text, "never answered") {
				t.Fatalf("sent again: %s", text)
			}
		}
		var calling sync.WaitGroup
		calling.Go(func() {
			if _, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "edit_file", Arguments: appending(round)}); err == nil {
				t.Error("the call was answered")
			}
		})
		eventually(t, "the edit was made", func() bool { return strings.Contains(s.read("work/list"), fmt.Sprint(round)) })
		require.NoError(t, gateway.Process.Kill())
		calling.Wait()
	}
	if list, report := s.read("work/list"), s.audit(); list != "0 1 2 end" || report.Indeterminate != 3 {
		t.Errorf("the file has %q, and the audit is %+v", list, report)
	}
}
