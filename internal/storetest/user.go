package storetest

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// Unprivileged has the rest of a test run in an empty working folder, as a user whom the modes of files bind.
// The test must not be parallel.
func Unprivileged(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	t.Chdir(dir)
	if os.Geteuid() != 0 {
		return
	}
	const nobody = 65534
	require.NoError(t, errors.Join(os.Chmod(filepath.Dir(dir), 0o755), os.Chmod(dir, 0o777)))
	t.Cleanup(func() { require.NoError(t, syscall.Seteuid(0)) })
	if err := errors.Join(syscall.Seteuid(nobody), Err(os.Stat(dir))); err != nil {
		t.Skip("not run: it needs another user than root:", err)
	}
}

// Restrict gives a file or a folder that mode, until the test ends or calls lift.
func Restrict(t *testing.T, path string, mode os.FileMode) (lift func()) {
	t.Helper()
	require.NoError(t, os.Chmod(path, mode))
	lift = func() { _ = os.Chmod(path, 0o700) } // It may be gone by now.
	t.Cleanup(lift)
	return lift
}
