package folder_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/storetest"
)

const archive = "store/archive.jsonl"

func readNote(t *testing.T, note string) string {
	t.Helper()
	text, err := folder.ReadNote(archive, note)
	require.NoError(t, err)
	return text
}

func owns(t *testing.T, dir string) bool {
	t.Helper()
	owned, err := folder.OwnsArchive(dir)
	require.NoError(t, err)
	return owned
}

func TestMergedTextsHaveEachLineOnceAndInOrder(t *testing.T) {
	for _, c := range []struct{ text, more, want string }{
		{"", "", ""},
		{"b\n", "a\n", "b\na\n"},
		{"a\nb\na\n", "b\nc\nc\n", "a\nb\nc\n"},
		{"ab\n", "a\nb\nAB\n", "ab\na\nb\nAB\n"},
	} {
		require.Equal(t, c.want, folder.MergeLines(c.text, c.more))
	}
}

func TestANoteIsKeptAtBothEndsOfALink(t *testing.T) {
	enter(t)
	linkArchive(t, "store")
	require.NoError(t, folder.AddNote(archive, folder.Withheld, "one\n"))
	require.NoError(t, folder.AddNote(archive, folder.Withheld, "two\n"))
	require.NoError(t, folder.AddNote(archive, folder.Withheld, "one\n"))
	require.Equal(t, "one\ntwo\n", read(t, "far.withheld"))
	require.Equal(t, "one\ntwo\n", read(t, archive+".withheld"))
	require.Empty(t, readNote(t, folder.Refused))
}

func TestANoteIsReadAndRemovedAtBothEndsOfALink(t *testing.T) {
	enter(t)
	linkArchive(t, "store")
	write(t, "far.refused", "far\nboth\n")
	write(t, archive+".refused", "both\nnear\n")
	require.Equal(t, "far\nboth\nnear\n", readNote(t, folder.Refused))
	for range 2 {
		require.NoError(t, folder.RemoveNote(archive, folder.Refused))
		require.Empty(t, readNote(t, folder.Refused))
	}
	require.FileExists(t, "far")
}

func TestNoLinesMakeNoNote(t *testing.T) {
	enter(t)
	require.NoError(t, folder.AddNote(archive, folder.Withheld, ""))
	require.NoFileExists(t, archive+".withheld")
}

func TestANoteThatCannotBeReadIsAnErrorAndIsNotReplaced(t *testing.T) {
	enter(t)
	require.NoError(t, os.Symlink("archive.jsonl.withheld", archive+".withheld"))
	text, err := folder.ReadNote(archive, folder.Withheld)
	require.ErrorIs(t, err, syscall.ELOOP)
	require.Empty(t, text)
	require.ErrorIs(t, folder.AddNote(archive, folder.Withheld, "one\n"), syscall.ELOOP)
}

func TestANoteThatCannotBeRemovedIsAnError(t *testing.T) {
	enter(t)
	write(t, "file", "")
	require.ErrorIs(t, folder.RemoveNote("file/archive.jsonl", folder.Withheld), syscall.ENOTDIR)
}

func TestTheLastStoreToTakeAnArchiveOwnsIt(t *testing.T) {
	enter(t)
	linkArchive(t, "store")
	linkArchive(t, "twin")
	require.True(t, owns(t, "store"))
	require.NoError(t, folder.TakeArchive("twin"))
	require.Equal(t, []bool{false, true}, []bool{owns(t, "store"), owns(t, "twin")})
	require.NoError(t, folder.TakeArchive("store"))
	require.Equal(t, []bool{true, false}, []bool{owns(t, "store"), owns(t, "twin")})
	require.Regexp(t, `^[A-Z2-7]{26}\n$`, read(t, "far.owner"))
	require.Equal(t, read(t, "far.owner"), read(t, "store/store.name"))
}

func TestAnArchiveChangesHandsEveryTimeItIsTaken(t *testing.T) {
	enter(t)
	stores := []string{"store", "twin", "third"}
	for _, dir := range stores {
		linkArchive(t, dir)
	}
	for _, taker := range append(stores, stores...) {
		require.NoError(t, folder.TakeArchive(taker))
		for _, dir := range stores {
			require.Equal(t, dir == taker, owns(t, dir), dir)
		}
	}
}

func TestACopyOfAnOwnersFolderCanTakeTheArchiveFromIt(t *testing.T) {
	enter(t)
	linkArchive(t, "store")
	linkArchive(t, "twin")
	require.NoError(t, folder.TakeArchive("store"))
	write(t, "twin/store.name", read(t, "store/store.name"))
	require.NoError(t, folder.TakeArchive("twin"))
	require.False(t, owns(t, "store"))
}

func TestANoteIsKeptAtTheEndOfSeveralLinks(t *testing.T) {
	enter(t)
	write(t, "far", "")
	for link, to := range map[string]string{archive: "../near", "near": "between", "between": "far"} {
		require.NoError(t, os.Symlink(to, link))
	}
	require.NoError(t, folder.AddNote(archive, folder.Withheld, "one\n"))
	require.NoError(t, folder.AddNote(archive, folder.Refused, "other\n"))
	require.NoError(t, folder.AddNote(archive, folder.Withheld, "two\none\n one\n"))
	require.Equal(t, "one\ntwo\n one\n", read(t, "far.withheld"))
	require.NoError(t, folder.RemoveNote(archive, folder.Withheld))
	require.NoFileExists(t, "far.withheld")
	require.Equal(t, "other\n", readNote(t, folder.Refused))
}

func TestAddingToANoteRestoresEitherEndThatWasLost(t *testing.T) {
	enter(t)
	linkArchive(t, "store")
	text := strings.Repeat("x", 70<<10) + "\n"
	for n := range 1100 {
		text += fmt.Sprintln("record", n)
	}
	require.NoError(t, folder.AddNote(archive, folder.Refused, text))
	for _, end := range []string{"far.refused", archive + ".refused"} {
		require.NoError(t, os.Remove(end))
		require.NoError(t, folder.AddNote(archive, folder.Refused, "record 1\n"))
		require.True(t, text == read(t, end), end)
	}
	require.NoError(t, errors.Join(os.Remove("far"), os.Remove("far.refused")))
	require.True(t, text == readNote(t, folder.Refused), "the note while the link leads nowhere")
}

func TestEitherEndOfANoteThatCannotBeReadIsAnError(t *testing.T) {
	enter(t)
	linkArchive(t, "store")
	for _, end := range []string{"far.withheld", archive + ".withheld"} {
		require.NoError(t, folder.AddNote(archive, folder.Withheld, "one\n"))
		require.NoError(t, errors.Join(os.Remove(end), os.Mkdir(end, 0o700)))
		_, err := folder.ReadNote(archive, folder.Withheld)
		require.ErrorIs(t, err, syscall.EISDIR)
		require.NoError(t, os.Remove(end))
	}
}

func TestAnOwnerThatCannotBeReadIsAnError(t *testing.T) {
	enter(t)
	linkArchive(t, "store")
	for _, file := range []string{"far.owner", "store/store.name"} {
		require.NoError(t, folder.TakeArchive("store"))
		require.NoError(t, errors.Join(os.Remove(file), os.Mkdir(file, 0o700)))
		_, err := folder.OwnsArchive("store")
		require.ErrorIs(t, err, syscall.EISDIR)
		require.NoError(t, os.Remove(file))
	}
}

func TestANoteAtOnlyOneEndIsRemoved(t *testing.T) {
	enter(t)
	linkArchive(t, "store")
	for _, end := range []string{"far.withheld", archive + ".withheld"} {
		write(t, end, "one\n")
		require.NoError(t, folder.RemoveNote(archive, folder.Withheld))
		require.NoFileExists(t, end)
	}
}

func TestEitherEndOfANoteThatMayNotBeWrittenIsAnError(t *testing.T) {
	storetest.Unprivileged(t)
	require.NoError(t, errors.Join(os.Mkdir("store", 0o700), os.Mkdir("disk", 0o700), os.Symlink("../disk/far", archive)))
	write(t, "disk/far", "")
	for _, dir := range []string{"disk", "store"} {
		lift := storetest.Restrict(t, dir, 0o500)
		require.ErrorIs(t, folder.AddNote(archive, folder.Withheld, "one\n"), fs.ErrPermission, dir)
		lift()
	}
}

func TestANoteOrAnOwnerThatMayNotBeReadIsAnError(t *testing.T) {
	storetest.Unprivileged(t)
	linkArchive(t, "store")
	require.NoError(t, errors.Join(folder.AddNote(archive, folder.Withheld, "one\n"), folder.TakeArchive("store")))
	for _, file := range []string{"far.withheld", archive + ".withheld", "far.owner", "store/store.name"} {
		lift := storetest.Restrict(t, file, 0)
		err := errors.Join(storetest.Err(folder.ReadNote(archive, folder.Withheld)), storetest.Err(folder.OwnsArchive("store")))
		require.ErrorIs(t, err, fs.ErrPermission, file)
		lift()
	}
}

func TestAnArchiveInAStoresOwnFolderCanBeTakenFromIt(t *testing.T) {
	dir := enter(t)
	write(t, archive, "")
	require.NoError(t, errors.Join(os.Mkdir("twin", 0o700), os.Symlink("../"+archive, "twin/archive.jsonl"), folder.TakeArchive("twin")))
	require.Equal(t, []bool{false, false, true}, []bool{owns(t, "store"), owns(t, dir+"/store"), owns(t, "twin")})
}

func TestAStoreThatCannotKeepANewNameTakesTheArchiveFromNobody(t *testing.T) {
	enter(t)
	linkArchive(t, "store")
	linkArchive(t, "twin")
	require.NoError(t, os.Mkdir("twin/store.name", 0o700))
	require.Error(t, folder.TakeArchive("twin"))
	require.True(t, owns(t, "store"))
}
