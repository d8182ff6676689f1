package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"
	"golang.org/x/term"
)

// The tests in this file require that only standard input decides whether a command asks, and that no stream changes what it prints.

var outputKinds = []string{"terminal", "pipe", "file"}

// outputTo returns an output of that kind, and a function to call once for all that was written to it.
func outputTo(t *testing.T, kind string) (*os.File, func() string) {
	if kind == "file" {
		file, err := os.CreateTemp(t.TempDir(), "")
		require.NoError(t, err)
		return file, func() string {
			require.NoError(t, file.Close())
			return read(t, file.Name())
		}
	}
	reader, writer, err := map[string]func() (*os.File, *os.File, error){"terminal": pty.Open, "pipe": os.Pipe}[kind]()
	if err != nil {
		t.Skip("not run: there is no "+kind+":", err)
	}
	if kind == "terminal" {
		_, err = term.MakeRaw(int(writer.Fd()))
		require.NoError(t, err)
		require.NoError(t, pty.Setsize(writer, &pty.Winsize{Rows: 2, Cols: 20}))
	}
	written := make(chan string, 1)
	go func() {
		text, _ := bufio.NewReader(reader).ReadString(0) // The caller compares the text.
		written <- strings.TrimSuffix(text, "\x00")
	}()
	return writer, func() string {
		defer func() { _, _ = reader.Close(), writer.Close() }()
		_, err := writer.Write([]byte{0})
		require.NoError(t, err)
		return <-written
	}
}

func invokeOn(t *testing.T, command string, stdin *os.File, stdoutKind, stderrKind string) outcome {
	stdout, printed := outputTo(t, stdoutKind)
	stderr, warned := outputTo(t, stderrKind)
	status := run(t.Context(), strings.Fields(command), stdin, stdout, stderr)
	return outcome{status, printed(), warned()}
}

func pipeWith(t *testing.T, text string) *os.File {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { _ = reader.Close() })
	defer writer.Close()
	_, err = writer.WriteString(text)
	require.NoError(t, err)
	return reader
}

func TestACommandAsksIfAndOnlyIfItsInputIsATerminal(t *testing.T) {
	enter(t)
	write(t, "draft", draftPolicy)
	for name, value := range map[string]string{"TERM": "dumb", "CI": "true", "NO_COLOR": "1", "DEBIAN_FRONTEND": "noninteractive"} {
		t.Setenv(name, value)
	}
	for _, stdout := range outputKinds {
		for _, stderr := range outputKinds {
			dir := stdout + "-" + stderr
			copyGateway(t, dir)
			for _, c := range []struct{ command, shown, question, done string }{
				{"approve " + waitingCall, waitingShown, "approve this call?", "approved " + waitingCall},
				{"deny " + waitingCall, waitingShown, "deny this call?", "denied " + waitingCall},
				{"policy apply --policy draft", draftShown, "apply this?", "applied"},
			} {
				command, before := c.command+" --store "+dir, read(t, dir+"/archive.jsonl")
				require.Equal(t, outcome{1, joined(c.shown), c.question + " [y/N] tacctl: nothing was signed\n"},
					invokeOn(t, command, terminal(t, "n\n"), stdout, stderr), command)
				require.Equal(t, before, read(t, dir+"/archive.jsonl"), command)
				require.Equal(t, outcome{stdout: joined(c.shown, c.done)}, invokeOn(t, command, pipeWith(t, "n\n"), stdout, stderr), command)
			}
		}
	}
}

func TestALongCallAndJSONArePrintedWholeOnEveryOutput(t *testing.T) {
	enterForServers(t)
	arguments := fmt.Sprintf(`{"content":%q,"path":"last"}`, strings.Repeat("a  b", 20000))
	converse(t, "--store store", call(1, "write", arguments))
	approve := "approve " + loggedCalls(t, "--store store")[0].ID
	for _, command := range []string{approve, "log", "log --json", "trust", "trust --json", "status --json", "policy show"} {
		want := output(t, command+" --store store")
		if command == approve {
			require.Contains(t, want, arguments)
			require.Regexp(t, `\nfile ".*/last"\n`, want)
		}
		require.Equal(t, outcome{stdout: want}, invokeOn(t, command+" --store store", nil, "terminal", "pipe"), command)
	}
}

func TestALineOfAnyLengthIsPrinted(t *testing.T) {
	cmd, stdout, text := new(cobra.Command), new(stream), lines{strings.Repeat("x", 1<<21), "last"}
	cmd.SetOut(stdout)
	require.NoError(t, text.print(cmd))
	require.True(t, joined(text...) == stdout.String())
}
