package folder_test

import (
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/internal/storetest"
)

// upTo258 is the start of the file store.published for record 258.
const upTo258 = "\x00\x00\x00\x00\x00\x00\x01\x02\xff\xff\xff\xff\xff\xff\xfe\xfd"

// marker is an archive that remembers how far it has gone.
type marker interface {
	Reach(last int64)
	Reached() int64
}

func lockOnce(archive storage.Archive) error {
	file, err := archive.Lock()
	if err != nil {
		return err
	}
	return file.Close()
}

func TestThePublishedRecordComesWithAReserveThatCanBeFreed(t *testing.T) {
	enter(t)
	require.NoError(t, folder.MarkPublished("store", 258))
	content := read(t, "store/store.published")
	require.Equal(t, 16+128<<10, len(content))
	require.Equal(t, upTo258, content[:16])
	folder.FreeReserve("store")
	require.Equal(t, upTo258, read(t, "store/store.published"))
	require.EqualValues(t, 258, folder.LastPublished("store"))
}

func TestAMissingOrDamagedMarkShowsNoRecord(t *testing.T) {
	enter(t)
	require.Zero(t, folder.LastPublished("store"))
	for _, damaged := range []string{"", upTo258[:15], "\x01" + upTo258[1:], upTo258[:15] + "\xff", upTo258[:8] + upTo258[:8]} {
		write(t, "store/store.published", damaged)
		require.Zero(t, folder.LastPublished("store"), "%q", damaged)
	}
}

func TestAStoresArchiveIsBegunOnlyOnce(t *testing.T) {
	enter(t)
	archive := folder.OwnArchive("store")
	require.NoError(t, lockOnce(archive))
	require.Zero(t, folder.LastPublished("store"))
	require.NoError(t, errors.Join(archive.AddSegment("0-1-x", storetest.Filling("")), os.Remove("store/archive.jsonl")))
	err := lockOnce(archive)
	require.ErrorIs(t, err, storage.ErrDamaged)
	require.ErrorContains(t, err, "store/archive.jsonl is missing")
	require.NoFileExists(t, "store/archive.jsonl")
}

func TestANodeMayBeginANewArchive(t *testing.T) {
	enter(t)
	write(t, "store/database.json", "")
	require.NoError(t, folder.MarkPublished("store", 258))
	require.NoError(t, lockOnce(folder.OwnArchive("store")))
	require.FileExists(t, "store/archive.jsonl")
}

func TestAStoreRemembersHowFarItsArchiveHasGone(t *testing.T) {
	enter(t)
	archive := folder.OwnArchive("store")
	require.NoError(t, lockOnce(archive))
	archive.(marker).Reach(258)
	require.NoError(t, lockOnce(archive))
	require.EqualValues(t, 258, folder.OwnArchive("store").(marker).Reached())
	require.Equal(t, 16+128<<10, len(read(t, "store/store.published")), "the size with the reserve")
}

func TestTheMarkFollowsTheArchiveAndARecoveryMayLowerIt(t *testing.T) {
	enter(t)
	archive := folder.OwnArchive("store")
	require.NoError(t, lockOnce(archive))
	for _, last := range []int64{1, 1 << 20, 1 << 40} {
		archive.(marker).Reach(last)
		require.Equal(t, last, archive.(marker).Reached())
	}
	require.NoError(t, folder.MarkPublished("store", 7))
	require.EqualValues(t, 7, archive.(marker).Reached())
	archive.(marker).Reach(8)
	require.EqualValues(t, 8, folder.LastPublished("store"))
}

func TestAnyMarkKeepsAMissingArchiveFromBeingBegun(t *testing.T) {
	enter(t)
	for _, mark := range []string{"", "garbled", upTo258} {
		write(t, "store/store.published", mark)
		require.ErrorIs(t, lockOnce(folder.OwnArchive("store")), storage.ErrDamaged)
		write(t, archive, "")
		require.NoError(t, errors.Join(lockOnce(folder.OwnArchive("store")), os.Remove(archive)))
		require.Equal(t, mark, read(t, "store/store.published"))
	}
}

func TestTheMarkOfALinkedArchiveIsInTheStoresFolderOnceTheArchiveWasReached(t *testing.T) {
	enter(t)
	linkArchive(t, "store")
	require.NoError(t, os.Remove("far"))
	own := folder.OwnArchive("store")
	require.ErrorContains(t, lockOnce(own), "mount that disk")
	folder.FreeReserve("store")
	require.NoFileExists(t, "store/store.published")
	write(t, "far", "")
	require.NoError(t, lockOnce(own))
	folder.FreeReserve("store")
	folder.OwnArchive("store").(marker).Reach(258)
	require.Equal(t, upTo258, read(t, "store/store.published"))
	require.EqualValues(t, 258, own.(marker).Reached())
}

func TestTheMarkMovesOnWhateverElseTheFolderHas(t *testing.T) {
	enter(t)
	require.NoError(t, folder.MarkPublished("store", 0))
	for i, name := range []string{"archive.jsonl", "archive.jsonl.withheld", "archive.jsonl.refused", "archive.jsonl.owner", "policy.yaml"} {
		write(t, "store/"+name, "text\n")
		own := folder.OwnArchive("store").(marker)
		own.Reach(int64(i + 1))
		require.EqualValues(t, i+1, own.Reached(), name)
	}
}
