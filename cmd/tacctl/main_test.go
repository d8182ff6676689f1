package main

import (
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/exit/exittest"
	"github.com/tac/tac/internal/scratch"
)

// TestMain puts this binary on PATH as tacctl, and as a mock MCP server.
func TestMain(m *testing.M) {
	time.Local, _ = time.LoadLocation("Europe/Helsinki") // It is never UTC, has summer time, and is in the embedded database.
	switch filepath.Base(os.Args[0]) {
	case "tacctl":
		main()
	case "mockserver":
		mockServer()
	default:
		// testscript.Main would copy the binary twice wherever it cannot make a hard link, which takes longer than most tests.
		self, selfErr := os.Executable()
		bin, err := os.MkdirTemp("", "tac-bin-")
		if err := errors.Join(selfErr, err); err != nil {
			log.Fatal(err)
		}
		defer os.RemoveAll(bin)
		if err := errors.Join(os.Symlink(self, filepath.Join(bin, "tacctl")), os.Symlink(self, filepath.Join(bin, "mockserver")),
			os.Setenv("PATH", bin+string(filepath.ListSeparator)+os.Getenv("PATH"))); err != nil {
			log.Fatal(err)
		}
		m.Run()
	}
}

func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("not run: %s is not on PATH", program)
	}
}

// scratchDir is t.TempDir in a place where a sync costs nothing.
func scratchDir(t *testing.T) string {
	dir, err := scratch.Dir()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	return dir
}

func slow(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("not run: it is slow")
	}
}

// unlessShort returns how often a long test repeats its work.
func unlessShort(full, short int) int {
	if testing.Short() {
		return short
	}
	return full
}

// tacctl runs a command that must succeed.
func tacctl(t testing.TB, args ...string) string {
	t.Helper()
	out, err := exec.Command("tacctl", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("tacctl %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// eventually waits for what another process is about to do. The bound only keeps a failure from hanging.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			t.Fatal("it never came to pass that", what)
		}
	}
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		return os.CopyFS(env.WorkDir, os.DirFS("testdata/bodies"))
	}, Cmds: exittest.Commands("tacctl")})
}

func TestTheWalkthrough(t *testing.T) {
	need(t, "curl")
	page, err := os.ReadFile("../../docs/walkthrough.md")
	require.NoError(t, err)
	var script strings.Builder
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(page, -1) {
		script.Write(block[1])
	}
	shell := exec.Command("sh", "-ec", "trap 'kill $server 2>/dev/null || true' EXIT\n"+script.String())
	shell.Dir = t.TempDir()
	out, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	promised, rest := regexp.MustCompile(`(?m)^#> (.*)`).FindAllStringSubmatch(script.String(), -1), string(out)
	for _, line := range promised {
		var found bool
		if _, rest, found = strings.Cut(rest, line[1]); !found {
			t.Fatalf("the output lacks %q at its place:\n%s", line[1], out)
		}
	}
	if len(promised) < 10 {
		t.Errorf("the page promises only %d lines", len(promised))
	}
}
