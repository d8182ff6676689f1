package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/leaktest"
	"github.com/tac/tac/target"
)

// This file has the fixtures of the tests that run commands in this process. Those tests are named after their command.
// A command is written as one string, which is split at spaces, and in which two single quotes are the empty argument.

var testdata, _ = filepath.Abs("testdata")

// enter moves to an empty folder, which also holds the user's stores, and requires that no file is left open.
func enter(t *testing.T) {
	leaktest.Files(t)
	enterForServers(t)
}

// enterForServers is enter for a test whose pipes or connections are closed in the background.
func enterForServers(t *testing.T) {
	dir := scratchDir(t)
	t.Chdir(dir)
	t.Setenv("HOME", dir)
	t.Setenv("XDG_STATE_HOME", filepath.Join(dir, "state"))
}

// userStore is the path of one of the user's stores.
func userStore(name string) string { return filepath.Join(os.Getenv("XDG_STATE_HOME"), "tac", name) }

func write[T string | []byte](t *testing.T, name string, content T) {
	t.Helper()
	require.NoError(t, errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)))
}

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(content)
}

// writeZeros makes a file of that size, which takes no room.
func writeZeros(t *testing.T, name string, size int64) {
	write(t, name, "")
	require.NoError(t, os.Truncate(name, size))
}

// stream is an output that several goroutines may write to. If before is set, it sees each write first, and can make it fail.
type stream struct {
	before func(text string) error
	mu     sync.Mutex
	text   strings.Builder
}

func (s *stream) Write(p []byte) (int, error) {
	if s.before != nil {
		if err := s.before(string(p)); err != nil {
			return 0, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *stream) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// outcome is all that a command's caller sees.
type outcome struct {
	status         int
	stdout, stderr string
}

func invokeWith(ctx context.Context, command string, stdin io.Reader, stdout *stream) outcome {
	args := append([]string{}, strings.Fields(command)...)
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "''", "")
	}
	var stderr stream
	status := run(ctx, args, stdin, stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

// invoke runs a command with no input. One that starts to listen is stopped at once.
func invoke(t *testing.T, command string) outcome {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	return invokeWith(ctx, command, strings.NewReader(""), &stream{before: func(text string) error {
		if strings.HasPrefix(text, "listening on") {
			stop()
		}
		return nil
	}})
}

// output runs a command that must succeed with nothing on standard error.
func output(t *testing.T, command string) string {
	t.Helper()
	got := invoke(t, command)
	require.Equal(t, outcome{stdout: got.stdout}, got, command)
	return got.stdout
}

// prints runs a command that must succeed with exactly these lines.
func prints(t *testing.T, command string, want ...string) {
	t.Helper()
	require.Equal(t, joined(want...), output(t, command), command)
}

func joined(lines ...string) string { return strings.Join(append(lines, ""), "\n") }

// refuses runs a command that must end with that status, print nothing, and name the causes on standard error.
func refuses(t *testing.T, status int, command string, causes ...string) {
	t.Helper()
	got := invoke(t, command)
	require.Empty(t, got.stdout, "%s: %s", command, got.stderr)
	got.failed(t, status, causes...)
}

func (o outcome) failed(t *testing.T, status int, causes ...string) {
	t.Helper()
	require.Equal(t, status, o.status, "%+v", o)
	require.Regexp(t, `(?m)^tacctl: \S`, o.stderr)
	for _, cause := range causes {
		require.Contains(t, o.stderr, cause)
	}
}

var errFull = errors.New("the output is full")

// noticesLostOutput requires that a command ends with status 2 if it cannot print.
func noticesLostOutput(t *testing.T, command string) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	invokeWith(ctx, command, strings.NewReader(""), &stream{before: func(string) error {
		stop()
		return errFull
	}}).failed(t, 2, errFull.Error())
}

// plainStore is a store in the folder "store", with its first grants as record 1, and root.key and root.pub beside it.
type plainStore struct {
	*target.World
	t *testing.T
}

func newStore(t *testing.T, roles ...string) plainStore {
	enter(t)
	return createStore(t, roles...)
}

func createStore(t *testing.T, roles ...string) plainStore {
	s := plainStore{target.NamedWorld(wire.Ed25519, roles...), t}
	store, err := s.Create(t.Context(), "store")
	require.NoError(t, err)
	require.NoError(t, errors.Join(target.Over(store).Close(), s.Root.WriteFiles("root")))
	return s
}

// with opens the store for use, and publishes it afterwards.
func (s plainStore) with(use func(context.Context, *target.Local) error) {
	s.t.Helper()
	store, err := consumer.Open("store")
	require.NoError(s.t, err)
	local := target.Over(store)
	require.NoError(s.t, errors.Join(use(s.t.Context(), local), local.Close()))
}

// play installs and delivers an episode, and has the executor "worker" claim the positions with these indices. With one
// role and one visit, that makes four records, and one for each claim.
func (s plainStore) play(positions []target.Position, claims ...int) {
	s.t.Helper()
	s.with(func(ctx context.Context, l *target.Local) error {
		err := s.Run(ctx, l, positions)
		for _, i := range claims {
			_, claimErr := l.Claim(ctx, positions[i].Command(), "worker")
			err = errors.Join(err, claimErr)
		}
		return err
	})
}

// The calls in testdata/gateway2, by what has become of them.
const waitingCall, deniedCall, openCall, doneCall = "0-691d1b", "1-eb7ede", "2-5c7421", "3-9c623b"

// copyGateway puts a supervised gateway's store with those four calls into a folder.
func copyGateway(t *testing.T, dir string) {
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join(testdata, "gateway2"))))
}

// newGateway makes that the user's only store, and returns its folder.
func newGateway(t *testing.T) string {
	enter(t)
	copyGateway(t, userStore("one"))
	return userStore("one")
}

// addBrokenStore gives the user a store that does not open.
func addBrokenStore(t *testing.T, name string) {
	write(t, userStore(name)+"/store.db", strings.Repeat("no database", 100))
}

// addEmptyStore gives the user a store that has no calls.
func addEmptyStore(t *testing.T, name string) {
	store, err := target.NamedWorld(wire.Ed25519, "a").Create(t.Context(), userStore(name))
	require.NoError(t, err)
	require.NoError(t, target.Over(store).Close())
}

// filesUnder returns the digest of each regular file in a folder and below it.
func filesUnder(t *testing.T, dir string) map[string]wire.Digest {
	files := map[string]wire.Digest{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[path] = wire.Sum([]byte(read(t, path)))
		}
		return err
	}))
	return files
}

// piped returns a path that gives a short text only once, as a shell's <(command) does.
func piped(t *testing.T, text string) string {
	r, w, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, r.Close()) })
	_, err = w.WriteString(text)
	require.NoError(t, errors.Join(err, w.Close()))
	return fmt.Sprint("/dev/fd/", r.Fd())
}
