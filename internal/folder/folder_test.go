package folder_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/leaktest"
)

// enter makes a new working directory with the empty folder "store" in it, and returns its real path.
func enter(t *testing.T) string {
	t.Helper()
	leaktest.Files(t)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	t.Chdir(dir)
	require.NoError(t, os.Mkdir("store", 0o700))
	return dir
}

func write(t *testing.T, path, text string) {
	t.Helper()
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

// linkArchive gives a store's folder a link to the archive "far".
func linkArchive(t *testing.T, dir string) {
	t.Helper()
	write(t, "far", "")
	require.NoError(t, os.MkdirAll(dir, 0o700))
	require.NoError(t, os.Symlink("../far", filepath.Join(dir, "archive.jsonl")))
}

func TestUsersShareAStoreAndKeepARepairOut(t *testing.T) {
	enter(t)
	for range 2 {
		user, err := folder.Share("store")
		require.NoError(t, err)
		defer user.Close()
	}
	_, err := folder.Own("store")
	require.ErrorIs(t, err, syscall.EWOULDBLOCK)
	require.ErrorContains(t, err, "the store in store is in use")
}

func TestARepairKeepsEveryoneOutUntilItEnds(t *testing.T) {
	enter(t)
	repair, err := folder.Own("store")
	require.NoError(t, err)
	_, err = folder.Share("store")
	require.ErrorIs(t, err, syscall.EWOULDBLOCK)
	require.ErrorContains(t, err, "the store in store is being repaired")
	_, err = folder.Own("store")
	require.ErrorIs(t, err, syscall.EWOULDBLOCK)
	require.NoError(t, repair.Close())
	user, err := folder.Share("store")
	require.NoError(t, err)
	require.NoError(t, user.Close())
}

func TestTheLockIsAPrivateFileInAFolderThatExists(t *testing.T) {
	enter(t)
	defer syscall.Umask(syscall.Umask(0))
	lock, err := folder.Own("store")
	require.NoError(t, err)
	require.NoError(t, lock.Close())
	info, err := os.Stat("store/store.lock")
	require.NoError(t, err)
	require.Equal(t, fs.FileMode(0o600), info.Mode())
	_, err = folder.Share("missing")
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestRealPathResolvesLinksAndLeavesAMissingFileAsItIs(t *testing.T) {
	dir := enter(t)
	linkArchive(t, "store")
	require.Equal(t, filepath.Join(dir, "far"), folder.RealPath("store/archive.jsonl"))
	require.Equal(t, filepath.Join(dir, "far"), folder.RealPath("far"))
	require.Equal(t, "store/missing", folder.RealPath("store/missing"))
}

func TestANameExistsUnlessItIsKnownNotTo(t *testing.T) {
	enter(t)
	write(t, "file", "")
	require.NoError(t, os.Symlink("nowhere", "dangling"))
	require.NoError(t, os.Symlink("loop", "loop"))
	for path, want := range map[string]bool{
		"file": true, "store": true, "dangling": true, "loop/unknown": true, "missing": false, "missing/file": false, "file/file": false,
	} {
		require.Equal(t, want, folder.Exists(path), path)
	}
}

func TestAGatewaysFilesAreItsKeysItsPolicyAndItsTools(t *testing.T) {
	require.ElementsMatch(t, []string{
		"root.key", "root.pub", "agent.key", "agent.pub", "ingress.key", "ingress.pub", "observer.key", "observer.pub",
		"approver.key", "approver.pub", "policy.yaml", "tools.json",
	}, folder.GatewayFiles())
}

func TestARepairWaitsForTheLastUserUnderAnyNameOfTheFolder(t *testing.T) {
	dir := enter(t)
	require.NoError(t, os.Symlink("store", "link"))
	paths := []string{"store", "link", dir + "/store/"}
	var users []*os.File
	for _, path := range paths {
		user, err := folder.Share(path)
		require.NoError(t, err)
		users = append(users, user)
	}
	for _, user := range users {
		for _, path := range paths {
			_, err := folder.Own(path)
			require.ErrorIs(t, err, syscall.EWOULDBLOCK)
		}
		require.NoError(t, user.Close())
	}
	repair, err := folder.Own("link")
	require.NoError(t, err)
	require.NoError(t, repair.Close())
}

func TestRealPathResolvesAWorkingFolderThatWasEnteredThroughALink(t *testing.T) {
	dir := enter(t)
	write(t, archive, "")
	require.NoError(t, os.Symlink("store", "link"))
	t.Chdir(dir + "/link")
	require.Equal(t, filepath.Join(dir, archive), folder.RealPath("archive.jsonl"))
}
