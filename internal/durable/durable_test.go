package durable_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/durable"
	"github.com/tac/tac/internal/leaktest"
	"github.com/tac/tac/internal/scratch"
	"github.com/tac/tac/internal/storetest"
)

var errFill = errors.New("the test's own fault")

// folder returns an empty folder. No umask hides a mode that is too wide.
func folder(t *testing.T) string {
	leaktest.Files(t)
	dir, err := scratch.Dir()
	require.NoError(t, err)
	umask := syscall.Umask(0)
	t.Cleanup(func() {
		syscall.Umask(umask)
		require.NoError(t, os.RemoveAll(dir))
	})
	return dir
}

func names(t *testing.T, dir string) (names []string) {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func requireMode(t *testing.T, want fs.FileMode, path string) {
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.Equal(t, want, info.Mode().Perm(), path)
}

func requireContent(t *testing.T, want, path string) {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, want, string(content))
}

func filling(text string, failure error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return errors.Join(err, failure)
	}
}

func TestANewFileIsPrivateAndReplacesNone(t *testing.T) {
	dir := folder(t)
	path := filepath.Join(dir, "file")
	require.NoError(t, durable.Write(path, []byte("first")))
	requireMode(t, 0o600, path)
	require.ErrorIs(t, durable.Write(path, []byte("second")), fs.ErrExist)
	require.ErrorIs(t, durable.Create(path, filling("third", nil)), fs.ErrExist)
	requireContent(t, "first", path)
	require.Equal(t, []string{"file"}, names(t, dir))
}

func TestAFileThatAppearsMeanwhileIsNotReplaced(t *testing.T) {
	dir := folder(t)
	path := filepath.Join(dir, "file")
	require.ErrorIs(t, durable.Build(path, func(string) error { return os.WriteFile(path, []byte("theirs"), 0o600) }), fs.ErrExist)
	requireContent(t, "theirs", path)
	require.Equal(t, []string{"file"}, names(t, dir))
}

// Other code knows a file that a killed process has left by this form of its name.
func TestAnUnfinishedFileIsHiddenBesideItsPlace(t *testing.T) {
	dir := folder(t)
	require.NoError(t, durable.Create(filepath.Join(dir, "file"), func(io.Writer) error {
		require.Regexp(t, `^\.partial-\d+$`, strings.Join(names(t, dir), " "))
		return nil
	}))
}

func TestReplaceLeavesTheOldFileOrTheNew(t *testing.T) {
	dir := folder(t)
	path := filepath.Join(dir, "file")
	require.NoError(t, durable.Replace(path, filling("the old one", nil)))
	require.ErrorIs(t, durable.Replace(path, filling("half", errFill)), errFill)
	requireContent(t, "the old one", path)
	require.NoError(t, durable.Replace(path, filling("new", nil)))
	requireContent(t, "new", path)
	requireMode(t, 0o600, path)
	require.Equal(t, []string{"file"}, names(t, dir))
}

func TestLinkTakesAFilesPlace(t *testing.T) {
	dir := folder(t)
	require.NoError(t, durable.Write(filepath.Join(dir, "file"), nil))
	require.NoError(t, durable.Link(dir, "file", "elsewhere"))
	target, err := os.Readlink(filepath.Join(dir, "file"))
	require.NoError(t, err)
	require.Equal(t, "elsewhere", target)
	require.Equal(t, []string{"file"}, names(t, dir))
}

func TestMakeFolderMakesPrivateParents(t *testing.T) {
	dir := folder(t)
	for range 2 {
		require.NoError(t, durable.MakeFolder(filepath.Join(dir, "a", "b")))
		requireMode(t, 0o700, filepath.Join(dir, "a"))
		requireMode(t, 0o700, filepath.Join(dir, "a", "b"))
	}
}

func TestFolderTakesOnlyAnEmptyFolderAndMakesItPrivate(t *testing.T) {
	dir := folder(t)
	require.NoError(t, os.Chmod(dir, 0o755))
	require.NoError(t, durable.Folder(dir, func() error { return durable.Write(filepath.Join(dir, "file"), nil) }))
	requireMode(t, 0o700, dir)
	require.ErrorIs(t, durable.Folder(dir, func() error { return errFill }), fs.ErrExist)
	require.Equal(t, []string{"file"}, names(t, dir))
}

func TestAFolderWhoseFillFailsIsEmptiedUnlessAnotherIsFillingIt(t *testing.T) {
	dir := folder(t)
	fail := func(failure error) error {
		return durable.Folder(dir, func() error { return errors.Join(durable.Write(filepath.Join(dir, "~"), nil), failure) })
	}
	require.ErrorIs(t, fail(errFill), errFill)
	require.Empty(t, names(t, dir))
	require.ErrorIs(t, fail(fs.ErrExist), fs.ErrExist)
	require.Equal(t, []string{"~"}, names(t, dir))
}

func TestResumableFillsAgainOnlyAFolderThatHasItsMarker(t *testing.T) {
	dir := folder(t)
	marker := filepath.Join(dir, "marker")
	finish := func() error { return durable.Rename(marker, filepath.Join(dir, "done")) }
	require.NoError(t, durable.Write(filepath.Join(dir, "left over"), nil))
	require.ErrorIs(t, durable.Resumable(dir, "marker", finish), fs.ErrExist)
	require.NoError(t, durable.Write(marker, nil))
	require.NoError(t, durable.Resumable(dir, "marker", finish))
	require.Equal(t, []string{"done"}, names(t, dir))
	requireMode(t, 0o600, filepath.Join(dir, "done"))
}

func TestMakeFolderGoesUpAsFarAsItMustAndChangesNoFolderThatExists(t *testing.T) {
	dir := folder(t)
	require.NoError(t, os.Chmod(dir, 0o755))
	require.NoError(t, errors.Join(durable.MakeFolder(dir), durable.MakeFolder(dir+"/a/b/c/d/")))
	for _, made := range []string{"a", "a/b", "a/b/c", "a/b/c/d"} {
		requireMode(t, 0o700, filepath.Join(dir, made))
	}
	requireMode(t, 0o755, dir)
}

func TestAFolderWithAnyEntryIsLeftAsItIs(t *testing.T) {
	for _, name := range []string{".hidden", ".partial-1", "marker.old", "Marker"} {
		dir := folder(t)
		require.NoError(t, errors.Join(os.Chmod(dir, 0o755), os.Mkdir(filepath.Join(dir, name), 0o700)))
		require.ErrorIs(t, durable.Folder(dir, func() error { return errFill }), fs.ErrExist)
		if name != "Marker" { // Some file systems ignore case.
			require.ErrorIs(t, durable.Resumable(dir, "marker", func() error { return errFill }), fs.ErrExist)
		}
		require.Equal(t, []string{name}, names(t, dir))
		requireMode(t, 0o755, dir)
	}
}

func TestEverythingThatAFillLeftIsRemoved(t *testing.T) {
	dir := folder(t)
	litter := func() (err error) {
		for _, name := range []string{".hidden", "a/b/c", "marker.old", "z"} {
			err = errors.Join(err, os.MkdirAll(filepath.Join(dir, name), 0o700))
		}
		return err
	}
	require.ErrorIs(t, durable.Folder(dir, func() error { return errors.Join(litter(), errFill) }), errFill)
	require.Empty(t, names(t, dir))
	require.NoError(t, errors.Join(litter(), durable.Write(filepath.Join(dir, "marker"), nil)))
	require.NoError(t, durable.Resumable(dir, "marker", func() error { return nil }))
	require.Equal(t, []string{"marker"}, names(t, dir))
}

func TestALinkThatLeadsNowhereIsNotWrittenThrough(t *testing.T) {
	dir := folder(t)
	require.NoError(t, durable.Link(dir, "link", "nowhere"))
	require.ErrorIs(t, durable.Build(filepath.Join(dir, "link"), func(string) error { return errFill }), fs.ErrExist)
	require.Equal(t, []string{"link"}, names(t, dir))
}

func TestAFileMayHaveAnyNameAndAnySize(t *testing.T) {
	t.Chdir(folder(t))
	for name, size := range map[string]int{"empty": 0, "a * b": 128 << 10, "-é.x.y ": 128<<10 + 1, strings.Repeat("n", 255): 1<<20 + 1} {
		text := strings.Repeat("\n", size)
		require.NoError(t, durable.Create(name, filling(text, nil)))
		requireContent(t, text, name)
		require.NoError(t, durable.Replace(name, filling(text[:size/2], nil)))
		requireContent(t, text[:size/2], name)
	}
	require.Len(t, names(t, "."), 4)
}

func TestWritersOfOneFileDoNotShareWhatIsUnfinished(t *testing.T) {
	t.Chdir(folder(t))
	long := strings.Repeat("x", 200<<10)
	require.NoError(t, durable.Replace("file", func(w io.Writer) error {
		require.NoError(t, errors.Join(filling(long, nil)(w), durable.Replace("file", filling("first", nil))))
		requireContent(t, "first", "file")
		return nil
	}))
	requireContent(t, long, "file")
}

func TestReplaceTakesOverNothingButTheName(t *testing.T) {
	t.Chdir(folder(t))
	require.NoError(t, errors.Join(os.WriteFile("public", []byte("old"), 0o666), os.Link("public", "hard"), os.Symlink("public", "soft")))
	for _, name := range []string{"hard", "soft"} {
		require.NoError(t, durable.Replace(name, filling("new", nil)))
		requireContent(t, "new", name)
		requireMode(t, 0o600, name)
	}
	requireContent(t, "old", "public")
}

func TestALinkReplacesALinkAndKeepsItsTargetAsGiven(t *testing.T) {
	dir := folder(t)
	for _, target := range []string{".", "a/../b/", filepath.Join(dir, "far")} {
		require.NoError(t, durable.Link(dir, "link", target))
		got, err := os.Readlink(filepath.Join(dir, "link"))
		require.NoError(t, err)
		require.Equal(t, target, got)
	}
}

func TestAResumableFillFindsItsMarkerAndItsFailureRemovesNothingBehindALink(t *testing.T) {
	t.Chdir(folder(t))
	require.NoError(t, errors.Join(durable.MakeFolder("far"), durable.Write("far/kept", nil)))
	for range 2 {
		require.ErrorIs(t, durable.Resumable("a/b", "marker", func() error {
			require.Equal(t, []string{"marker"}, names(t, "a/b"))
			return errors.Join(os.Symlink("../../far", "a/b/folder"), os.Symlink("../../far/kept", "a/b/file"), errFill)
		}), errFill)
		require.Empty(t, names(t, "a/b"))
		require.FileExists(t, "far/kept")
	}
}

func TestAFileStaysIfItsFolderCannotBeSynced(t *testing.T) {
	storetest.Unprivileged(t)
	require.NoError(t, errors.Join(durable.MakeFolder("dir"), durable.Write("dir/file", []byte("old"))))
	storetest.Restrict(t, "dir", 0o300)
	require.ErrorIs(t, durable.Replace("dir/file", filling("new", nil)), fs.ErrPermission)
	requireContent(t, "new", "dir/file")
}

func TestALinkThatFailsLeavesTheFileAndCanBeMadeAgain(t *testing.T) {
	t.Chdir(folder(t))
	require.NoError(t, errors.Join(durable.Write("file", []byte("old")), durable.MakeFolder("name/obstacle")))
	require.ErrorIs(t, durable.Link(".", "file", strings.Repeat("x", 5000)), syscall.ENAMETOOLONG)
	requireContent(t, "old", "file")
	require.Error(t, durable.Link(".", "name", "file"))
	require.NoError(t, errors.Join(os.RemoveAll("name"), durable.Link(".", "name", "file")))
	requireContent(t, "old", "name")
}

func TestAFolderOfAnyNameIsPrivateWhileItIsFilledAndItAloneIsEmptied(t *testing.T) {
	t.Chdir(folder(t))
	require.NoError(t, errors.Join(durable.MakeFolder("b1/kept"), os.Symlink("far", "link")))
	for path, dir := range map[string]string{"b[1]": "b[1]", "b*": "b*", "link": "far"} {
		require.NoError(t, os.Mkdir(dir, 0o755))
		require.ErrorIs(t, durable.Folder(path, func() error {
			requireMode(t, 0o700, dir)
			return errors.Join(durable.Write(path+"/key", nil), errFill)
		}), errFill)
		require.Empty(t, names(t, dir))
		require.DirExists(t, "b1/kept")
	}
}

func TestAFolderKeepsItsMarkerUntilItCouldBeEmptied(t *testing.T) {
	storetest.Unprivileged(t)
	require.NoError(t, errors.Join(durable.MakeFolder("dir/stuck/inside"), durable.Write("dir/marker", nil)))
	lift := storetest.Restrict(t, "dir/stuck", 0o500)
	require.ErrorIs(t, durable.Resumable("dir", "marker", func() error { return errFill }), fs.ErrPermission)
	lift()
	require.NoError(t, durable.Resumable("dir", "marker", func() error { return nil }))
}
