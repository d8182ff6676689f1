package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/internal/exit"
)

const agreeOn5 = "the database and the archive agree on 5 records"

func TestCheckLeavesASoundStoreAlone(t *testing.T) {
	newStore(t, "a")
	for _, flags := range []string{"", " --repair", " --repair --root root.pub", " --repair --root store/consumer.pub"} {
		prints(t, "check --store store"+flags, "the database and the archive agree on 1 records")
	}
	noticesLostOutput(t, "check --store store")
}

func TestCheckRefusesTheFlagsOfARepairWithoutOne(t *testing.T) {
	enter(t)
	for _, flag := range []string{"--backup b", "--archive a", "--accept-loss", "--dry-run"} {
		refuses(t, 2, "check --store store "+flag, "go with --repair")
	}
	refuses(t, 2, "check --store store --repair --dry-run --root absent.pub", "absent.pub")
	refuses(t, 2, "check --store store --repair --dry-run --checkpoint absent", "open absent")
}

func TestCheckRepairsOnlyIfItIsAskedTo(t *testing.T) {
	newRolledBackStore(t)
	require.Empty(t, recovers(t, "check --store store --repair --dry-run", "nothing has changed; the store would be repaired to record 5"))
	refuses(t, 1, "check --store store", "rolled back")
	require.Regexp(t, `^found: .*rolled back.*\n.*\n$`, recovers(t, "check --store store --repair", "(kept .*\n)+repaired to record 5", agreeOn5))
}

func TestCheckThatIsInterruptedRepairsNothing(t *testing.T) {
	newStore(t, "a")
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	got := invokeWith(ctx, "check --store store --repair", nil, new(stream))
	got.failed(t, 2, "canceled")
	require.NotContains(t, got.stderr, "found:")
}

func TestCheckRepairsCopiesThatAgreeFromASourceThatHasMore(t *testing.T) {
	newRolledBackStore(t)
	refuses(t, 1, "check --store copy --repair --dry-run --checkpoint kept", "the checkpoint")
	require.Empty(t, recovers(t, "check --store copy --repair --archive store", "(kept .*\n)+repaired to record 5", agreeOn5))
}

func TestCheckNeedsTheRootToRepairADatabaseThatDoesNotOpen(t *testing.T) {
	newStore(t, "a")
	write(t, "store/store.db", strings.Repeat("no database", 100))
	refuses(t, 2, "check --store store --repair", "give the store's own with --root")
	require.Contains(t, recovers(t, "check --store store --repair --root root.pub", "(kept .*\n)+repaired to record 1", ".* agree on 1 records"),
		"\nthe database could not be read to its end")
}

func TestPruneMovesTheSegmentsAndCountsThem(t *testing.T) {
	s := newStore(t, "a")
	s.play(s.Compliant("e", 1, 0))
	s.play(s.Compliant("f", 1, 0))
	prints(t, "prune --store store --to cold", "sealed to record 9; segments moved: 1; finished episodes: 2")
	segments, err := filepath.Glob("cold/*")
	require.NoError(t, err)
	require.Len(t, segments, 1)
	require.NoError(t, os.RemoveAll("cold"))
	refuses(t, 1, "check --store store", "mounted")
}

func TestPruneLeavesAGatewayAbleToWorkWithoutThatFolder(t *testing.T) {
	dir := newGateway(t)
	prints(t, "close mcp#0 --store "+dir)
	prints(t, "resolve mcp#0 2 agent done --store "+dir)
	output(t, "prune --to cold --store "+dir)
	require.NoError(t, os.RemoveAll("cold"))
	prints(t, "trust", "no tool has earned anything")
}

func TestPruneFailsOnAFolderThatItCannotMake(t *testing.T) {
	newStore(t, "a")
	refuses(t, 2, "prune --store store --to root.pub/cold", "root.pub")
}

// diskWith reports that many free blocks.
func diskWith(blocks uint64) statfs {
	return func(_ string, disk *syscall.Statfs_t) error {
		disk.Bavail = blocks
		return nil
	}
}

func TestPruneMakesRoomForAStoreThatDoesNotOpenOnAFullDisk(t *testing.T) {
	s := newStore(t, "a")
	s.play(s.Compliant("e", 1, 0))
	store := storeFlags{dir: "store"}
	require.NoError(t, os.Rename("store/store.db", "aside"))
	_, err := prune(t.Context(), store, "cold", diskWith(1000))
	require.NoDirExists(t, "cold")
	require.ErrorIs(t, err, consumer.ErrNoStore)

	pruned, err := prune(t.Context(), store, "cold", func(dir string, disk *syscall.Statfs_t) error {
		require.NoError(t, os.Rename("aside", dir+"/store.db"))
		return diskWith(0)(dir, disk)
	})
	require.NoError(t, err)
	require.Equal(t, archive.Pruned{Sealed: 5, Segments: 1, Episodes: 1}, pruned)
	prints(t, "check --store store", agreeOn5)
}

func TestPruneThatSucceedsAsksNothingOfTheDisk(t *testing.T) {
	newStore(t, "a")
	_, err := prune(t.Context(), storeFlags{dir: "store"}, "cold", func(string, *syscall.Statfs_t) error {
		t.Error("it looks for a cause, and nothing has failed")
		return nil
	})
	require.NoError(t, err)
}

func TestPruneKnowsAFullDiskByItsErrorOrItsFreeBlocks(t *testing.T) {
	require.True(t, isFull(fmt.Errorf("writing: %w", syscall.ENOSPC), ".", diskWith(1000)))
	require.True(t, isFull(syscall.EIO, ".", diskWith(63)))
	require.False(t, isFull(syscall.EIO, ".", diskWith(64)))
	require.False(t, isFull(syscall.EIO, "absent", syscall.Statfs))
}

// copiesOf returns the database and the archive of a store, and the names of all that a repair has put aside.
func copiesOf(t *testing.T, dir string) []string {
	kept, err := filepath.Glob(dir + "/*damaged-*")
	require.NoError(t, err)
	return append(kept, read(t, dir+"/store.db"), read(t, dir+"/archive.jsonl"))
}

func TestCheckRepairsNothingThatFallsShortOfTheCheckpoint(t *testing.T) {
	newRolledBackStore(t)
	before := copiesOf(t, "copy")
	for _, flags := range []string{" --dry-run", "", " --root root.pub", " --archive copy"} {
		refuses(t, 1, "check --store copy --repair --checkpoint kept"+flags)
		require.True(t, slices.Equal(before, copiesOf(t, "copy")), "%q has changed the store", flags)
	}
	recovers(t, "check --store copy --repair --checkpoint kept --archive store", "(kept .*\n)+repaired to record 5", agreeOn5)
}

func TestCheckThatGivesUpWhatACheckpointCoversWithholdsClaims(t *testing.T) {
	newRolledBackStore(t)
	got := invoke(t, "check --store copy --repair --checkpoint kept --accept-loss")
	require.Zero(t, got.status, got.stderr)
	require.Regexp(t, "\nclaims wait for .*not record 5 as the checkpoint has it(?s:.*) agree on 1 records\n$", got.stdout)
	require.NotContains(t, got.stderr, "rolled back")
	refuses(t, 1, "check --store copy --checkpoint kept", "rolled back")
	store, err := consumer.Open("copy")
	require.NoError(t, err)
	defer store.Close()
	require.ErrorIs(t, store.Withheld(t.Context()), consumer.ErrWithheld, "%+v", got)
}

func TestCheckChangesNothingInADryRun(t *testing.T) {
	newRolledBackStore(t)
	for _, dir := range []string{"store", "copy"} {
		before := copiesOf(t, dir)
		recovers(t, "check --repair --dry-run --archive store --store "+dir, "nothing has changed; the store would be repaired to record 5")
		require.True(t, slices.Equal(before, copiesOf(t, dir)), dir)
	}
}

func TestCheckRepairsFromABackup(t *testing.T) {
	s := newStore(t, "a")
	require.NoError(t, os.CopyFS("copy", os.DirFS("store")))
	s.play(s.Compliant("e", 1, 0))
	prints(t, "backup --store store --out backup")
	got := invoke(t, "check --store copy --repair --backup backup --accept-loss")
	require.Zero(t, got.status, got.stderr)
	require.Contains(t, output(t, "status --store copy"), "episodes: 1")
}

func TestCheckThatJoinsTheForkOfACheckpointSaysThatItNoLongerHolds(t *testing.T) {
	newFork(t)
	prints(t, "backup --store store --out later")
	write(t, "kept", output(t, "checkpoint --store fork"))
	const sources = " --repair --backup later --archive fork --checkpoint kept"
	const taken = "later records taken again: 1; refused: 0; a checkpoint beyond record 5 no longer holds"
	recovers(t, "restore --dry-run --store new --archive store"+sources, taken, ".* restored to record 6, .*")
	recovers(t, "check --store store"+sources, taken, "(kept .*\n)+repaired to record 6", ".* agree on 6 records")
}

func TestCheckAndAllThatMakeItFindAnEarlyRecordAltered(t *testing.T) {
	newEvidence(t)
	sound := read(t, "store/archive.jsonl")
	for range 2 {
		write(t, "store/archive.jsonl", strings.Replace(sound, `"max_autonomy":3`, `"max_autonomy":2`, 1))
		for _, command := range []string{"check", "export --out out", "backup --out backup", "prune --to cold"} {
			refuses(t, 1, command+" --store store", "record 1")
		}
		require.NoFileExists(t, "out")
		recovers(t, "check --store store --repair", "(kept .*\n)+repaired to record 5", agreeOn5)
		require.Equal(t, sound, read(t, "store/archive.jsonl"))
	}
}

func TestCheckRepairsANodesArchive(t *testing.T) {
	s := newNodeBehind(t)
	s.play(s.Compliant("f", 1, 0))
	write(t, "kept", output(t, "checkpoint --store store"))
	write(t, "node/archive.jsonl", strings.Replace(read(t, "node/archive.jsonl"), `"max_autonomy":3`, `"max_autonomy":2`, 1))
	refuses(t, 1, "check --store node")
	recovers(t, "check --store node --repair", "(kept .*\n)+repaired to record 1", ".* agree on 1 records")
	got := invoke(t, "check --store node --repair --checkpoint kept --accept-loss")
	require.Zero(t, got.status, got.stderr)
	require.Contains(t, got.stdout, "claims wait for")
}

func TestPruneOnAFullDiskStillRequiresTheCheckpoint(t *testing.T) {
	newRolledBackStore(t)
	_, err := prune(t.Context(), storeFlags{dir: "copy", checkpoint: "kept"}, "cold", diskWith(0))
	require.ErrorIs(t, err, consumer.ErrRolledBack)
}

func TestPruneGoesOnWhereItLeftOff(t *testing.T) {
	s := newStore(t, "a")
	for i, to := range []string{"cold", "cold", "other/cold"} {
		s.play(s.Compliant(fmt.Sprint("e", i), 1, 0))
		require.Regexp(t, fmt.Sprintf("^sealed to record %d; segments moved: [1-9]", 5+4*i), output(t, "prune --store store --to "+to))
		require.EqualValues(t, 5+4*i, reportOf(t, output(t, auditPinned+"--json store/archive.jsonl")).Covered)
	}
	require.NotEmpty(t, namesIn(t, "other/cold"))
}

func TestCheckAndPruneReadTheirCheckpointOnce(t *testing.T) {
	newRolledBackStore(t)
	kept := read(t, "kept")
	recovers(t, "check --store store --repair --checkpoint "+piped(t, kept), "(kept .*\n)+repaired to record 5", agreeOn5)
	got := invoke(t, "check --store store --repair --checkpoint "+piped(t, "{}"))
	got.failed(t, 2, "is no checkpoint")
	require.NotContains(t, got.stderr, "found:")
	require.NoError(t, pruneOnAFullDisk(t, storeFlags{dir: "store", checkpoint: piped(t, kept)}))
	require.ErrorIs(t, pruneOnAFullDisk(t, storeFlags{dir: "copy", checkpoint: piped(t, kept)}), consumer.ErrRolledBack)
}

// pruneOnAFullDisk prunes a store that opens only at the second try.
func pruneOnAFullDisk(t *testing.T, store storeFlags) error {
	require.NoError(t, os.Rename(store.dir+"/store.db", "aside"))
	_, err := prune(t.Context(), store, "cold-"+filepath.Base(store.dir), func(string, *syscall.Statfs_t) error {
		return os.Rename("aside", store.dir+"/store.db")
	})
	return err
}

func TestPruneMakesNoRoomForAStoreThatItHasRefused(t *testing.T) {
	newRolledBackStore(t)
	before := filesUnder(t, ".")
	for _, store := range []storeFlags{{dir: "copy", checkpoint: "kept"}, {dir: "copy", checkpoint: "absent"}, {dir: "store"}} {
		_, err := prune(t.Context(), store, "cold", diskWith(0))
		require.Error(t, err)
		require.Equal(t, before, filesUnder(t, "."), "%+v", store)
	}
	require.False(t, isFull(fmt.Errorf("a node: %w", errors.ErrUnsupported), ".", diskWith(0)))
	require.True(t, isFull(exit.Fail(syscall.ENOSPC), ".", diskWith(0)))
	require.ErrorIs(t, pruneOnAFullDisk(t, storeFlags{dir: "store"}), consumer.ErrRolledBack)
}

func TestPruneRenewsAGatewaysCacheEachTimeAndKeepsItsSegmentsIfItCannot(t *testing.T) {
	dir := newGateway(t)
	cache := dir + "/calls.cache"
	prints(t, "close mcp#0 --store "+dir)
	prints(t, "resolve mcp#0 2 agent done --store "+dir)
	require.NoError(t, os.MkdirAll(cache+"/in-the-way", 0o700))
	refuses(t, 2, "prune --to cold --store "+dir, "calls.cache")
	output(t, "check --store "+dir)
	require.NoError(t, os.RemoveAll(cache))
	for _, again := range []func(){
		func() { output(t, "prune --to cold --store "+dir) },
		func() { require.NoError(t, pruneOnAFullDisk(t, storeFlags{dir: dir})) },
	} {
		write(t, cache, "stale")
		again()
		require.NotEqual(t, "stale", read(t, cache))
	}
}

func TestCheckPublishesNothingInADryRun(t *testing.T) {
	newEvidence(t)
	write(t, "store/archive.jsonl", read(t, "store/archive.jsonl")+`{"seq`)
	before := copiesOf(t, "store")
	recovers(t, "check --store store --repair --dry-run", "nothing has changed; .* to record 5")
	require.True(t, slices.Equal(before, copiesOf(t, "store")))
}

func TestCheckRepairsALostDatabaseAndSaysWhatMayBeMissing(t *testing.T) {
	newBackup(t)
	for _, source := range []string{"--root root.pub", "--backup backup"} {
		require.NoError(t, os.Remove("store/store.db"))
		require.Contains(t, recovers(t, "check --store store --repair "+source, "(kept .*\n)*repaired to record 5", agreeOn5), "may have to be sent again")
	}
	write(t, "store/root.pub", read(t, "store/consumer.pub"))
	require.Empty(t, recovers(t, "check --store store --repair --backup backup", "(kept .*\n)*repaired to record 5", agreeOn5))
}

func TestCheckTakesNoBackupForConsentToALoss(t *testing.T) {
	newBackup(t)
	require.NoError(t, errors.Join(os.Remove("store/store.db"), os.Remove("store/archive.jsonl")))
	before := snapshot(t)
	for _, flags := range []string{"", " --dry-run", " --root root.pub"} {
		refuses(t, 1, "check --store store --repair --backup backup"+flags, "--accept-loss")
	}
	require.Equal(t, before, snapshot(t))
}
