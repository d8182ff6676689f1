package child

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/leaktest"
)

func startScript(t *testing.T, stderr io.Writer, script string, arguments ...string) *Server {
	t.Helper()
	leaktest.Files(t)
	s, err := Start(append([]string{"sh", "-c", script, "server"}, arguments...), stderr)
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

// rest stops a server, and returns what is left of its output, which must end.
func rest(t *testing.T, s *Server) (lines []string) {
	t.Helper()
	s.Stop(t.Context())
	for {
		line, err := s.ReadLine()
		if err != nil {
			require.ErrorIs(t, err, io.EOF)
			return lines
		}
		lines = append(lines, string(line))
	}
}

func TestAProcessGetsItsArgumentsAndItsThreeStreams(t *testing.T) {
	t.Setenv("TAC_TEST_WORD", "inherited")
	var stderr bytes.Buffer
	s := startScript(t, &stderr, `cat; printf '%s\n' "$@" "$TAC_TEST_WORD"; echo complaint >&2; exit 3`, "two words", "")
	s.Send([]byte("request"))
	require.Equal(t, []string{"request", "two words", "", "inherited"}, rest(t, s))
	require.Equal(t, "complaint\n", stderr.String())
	require.EqualError(t, s.Ended(), "the server ended (exit status 3)")
}

func TestAProcessLeadsAGroupOfItsOwn(t *testing.T) {
	s := startScript(t, nil, `echo $$; cat`)
	defer s.Stop(t.Context())
	line, err := s.ReadLine()
	require.NoError(t, err)
	pid, err := strconv.Atoi(string(line))
	require.NoError(t, err)
	leader, err := syscall.Getpgid(pid)
	require.NoError(t, err)
	require.Equal(t, pid, leader)
}

func TestAChildThatIsLeftBehindIsKilled(t *testing.T) {
	require.Equal(t, []string{"leaving"}, rest(t, startScript(t, nil, `sleep 20 & echo leaving`)))
}

func TestAChildThatHoldsStandardErrorOpenIsKilledToo(t *testing.T) {
	require.Empty(t, rest(t, startScript(t, new(bytes.Buffer), `(sleep 10; echo outlived) &`)))
}

func TestACommandThatCannotStartIsAnErrorAndLeavesNoPipeOpen(t *testing.T) {
	leaktest.Files(t)
	t.Setenv("PATH", t.TempDir())
	_, err := Start([]string{"server", "--token", "hunter2"}, nil)
	require.NotContains(t, fmt.Sprint(err), "hunter2")
	require.ErrorIs(t, err, exec.ErrNotFound)
	_, err = Discover(t.Context(), []string{filepath.Join(t.TempDir(), "server")}, nil)
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.ErrorContains(t, err, "starting the server: ")
}

func TestDiscoverListsTheToolsOfAProcess(t *testing.T) {
	leaktest.Files(t)
	const script = `
		answer() { read -r line; id=${line#*'"id":'}; echo '{"jsonrpc":"2.0","id":'"${id%%,*}"',"result":'"$1}"; }
		echo starting >&2; answer '{}'; read -r initialized; answer '{"tools":[{"name":"a"}]}'`
	var stderr bytes.Buffer
	tools, err := Discover(t.Context(), []string{"sh", "-c", script}, &stderr)
	require.NoError(t, err)
	require.Equal(t, []string{"a"}, namesOf(tools))
	require.Equal(t, "starting\n", stderr.String())
}

func TestAProcessRunsInTheGatewaysFolderWithItsArgumentsUnexpanded(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	t.Chdir(dir)
	require.Equal(t, []string{dir, "$HOME", "~", "*", " a "}, rest(t, startScript(t, nil, `pwd -P; printf '%s\n' "$@"`, "$HOME", "~", "*", " a ")))
}

func TestAProcessGetsTheWholeEnvironmentAndNoMore(t *testing.T) {
	for _, name := range []string{"TAC_DATABASE", "API_TOKEN", "SSH_AUTH_SOCK", "TERM", "lower_case"} {
		t.Setenv(name, " a=b ")
	}
	t.Setenv("EMPTY", "")
	s, err := Start([]string{"env"}, nil)
	require.NoError(t, err)
	defer s.Close()
	want := strings.Split(strings.Join(os.Environ(), "\n"), "\n")
	require.True(t, slices.Equal(want, rest(t, s)), "The environments differ. They are not shown, since they may hold secrets.")
}

func TestACommandMayBeARelativePathWithSpaces(t *testing.T) {
	shell, err := exec.LookPath("sh")
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("my $tools", 0o700))
	require.NoError(t, os.Symlink(shell, "my $tools/sh"))
	s, err := Start([]string{"my $tools/sh", "-c", `echo * "$0"; kill -KILL $$`}, nil)
	require.NoError(t, err)
	defer s.Close()
	require.Equal(t, []string{"my $tools my $tools/sh"}, rest(t, s))
	require.EqualError(t, s.Ended(), "the server ended (signal: killed)")
}

func TestATerminatingSignalReachesAProcessAndItsChildren(t *testing.T) {
	s := startScript(t, nil, `trap 'wait; echo parent; exit' TERM; (trap 'echo child; exit' TERM; echo ready; sleep 10 & wait) & wait`)
	line, err := s.ReadLine()
	require.NoError(t, err)
	require.Equal(t, "ready", string(line))
	s.process.signal(syscall.SIGTERM)
	require.Equal(t, []string{"child", "parent"}, rest(t, s))
}
