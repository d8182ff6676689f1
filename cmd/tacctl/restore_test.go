package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/exit"
	"github.com/tac/tac/target"
)

const restoreNew = "restore --backup backup --store new "

// newBackup makes a store of five records, and "backup", which has the first.
func newBackup(t *testing.T) plainStore {
	s := newStore(t, "a")
	prints(t, "backup --store store --out backup")
	s.play(s.Compliant("e", 1, 0))
	return s
}

// recovers requires status 0, a plan, and after it these lines. It returns standard error.
func recovers(t *testing.T, command string, want ...string) string {
	t.Helper()
	got := invoke(t, command)
	require.Equal(t, 0, got.status, got.stderr)
	require.Regexp(t, `^(records \d+ to \d+ from .*\n)+`+joined(want...)+"$", got.stdout, got.stderr)
	for _, kept := range regexp.MustCompile(`(?m)^kept (.*)`).FindAllStringSubmatch(got.stdout, -1) {
		require.FileExists(t, kept[1])
	}
	return got.stderr
}

func TestBackupNeedsAnEmptyFolderAndIsNoStore(t *testing.T) {
	newStore(t, "a")
	require.NoError(t, os.Mkdir("backup", 0o700))
	prints(t, "backup --store store --out backup")
	before := filesUnder(t, "backup")
	require.Contains(t, before, "backup/consumer.key")
	refuses(t, 2, "backup --store store --out backup", "not empty")
	require.Equal(t, before, filesUnder(t, "backup"))
	refuses(t, 2, "status --store backup", "there is no store")
}

func TestRestoreRollsABackupForward(t *testing.T) {
	newBackup(t)
	require.Regexp(t, "^once restored, the store has a new archive", recovers(t, restoreNew+"--archive store --dry-run", "nothing has changed.*"))
	refuses(t, 1, restoreNew+"--archive store --root store/consumer.pub")
	write(t, "new/store.db.restored", "what a killed restore has left")
	write(t, "new/store.recovery", "ABCDEFGH")
	require.Equal(t, joined("the store has a new archive in its folder; any other store that goes on from store withholds its claims"),
		recovers(t, restoreNew+"--archive store", "restored to record 5, from a backup that ended at 1"))
	prints(t, "check --store new", "the database and the archive agree on 5 records")
	got := invoke(t, "check --store store")
	require.Equal(t, outcome{0, joined("the database and the archive agree on 5 records"), got.stderr}, got)
	require.Regexp(t, "^note: claims are withheld.*\n.*`tacctl release`", got.stderr)
}

func TestRestoreLinksToTheFirstOfItsArchives(t *testing.T) {
	s := newBackup(t)
	write(t, "shorter", read(t, "store/archive.jsonl"))
	s.play(s.Compliant("f", 1, 0))
	shorter, err := filepath.Abs("shorter")
	require.NoError(t, err)
	shorter, err = filepath.EvalSymlinks(shorter)
	require.NoError(t, err)
	require.Equal(t, joined("once restored, the store goes on publishing to "+shorter+", through a link"),
		recovers(t, restoreNew+"--link --dry-run --archive shorter --archive store",
			"nothing has changed; the store would be restored to record 9, from a backup that ended at 1"))
	require.NoDirExists(t, "new")
}

func TestRestoreTakesAnExportOnlyOnTrustAndUpToTheCheckpoint(t *testing.T) {
	s := newBackup(t)
	prints(t, "export --store store --out export")
	s.play(s.Compliant("f", 1, 0))
	write(t, "kept", output(t, "checkpoint --store store"))
	refuses(t, 1, restoreNew+"--archive export", "restore --trust-export")
	refuses(t, 1, restoreNew+"--archive export --trust-export --checkpoint kept", "the checkpoint")
	recovers(t, restoreNew+"--archive export --trust-export", "restored to record 5, from a backup that ended at 1")
}

func TestRestoreOfABackupAloneWithholdsClaimsUntilRelease(t *testing.T) {
	s := newStore(t, "a")
	prints(t, "backup --store store --out backup")
	refuses(t, 1, restoreNew, "see --accept-loss")
	require.Empty(t, recovers(t, restoreNew+"--accept-loss",
		"every slot .*", "restored to record 1, from a backup that ended at 1", "(?s)claims wait for `tacctl release`: .*\\S"))
	refuses(t, 1, "release --store new", `key "observer"`)
	grants := s.Grants(2)
	grants.Observers[0].Enabled = false
	write(t, "grants", target.Sign(s.Root, grants))
	output(t, "submit --store new grants")
	require.Regexp(t, "^released; until now, claims are withheld", output(t, "release --store new"))
	prints(t, "release --store new", "no claim is withheld")
}

func TestRestoreJoinsAForkOnlyWithRepair(t *testing.T) {
	newFork(t)
	refuses(t, 1, restoreNew+"--archive store --archive fork", "--repair submits those records again")
	recovers(t, restoreNew+"--archive store --archive fork --repair",
		"later records taken again: .*", "restored to record 6, from a backup that ended at 1")
}

func TestRestoreRefusesWrongUse(t *testing.T) {
	enter(t)
	writeRoot(t)
	refuses(t, 2, "restore --store new --archive store", "new is no node of a store on PostgreSQL, so --backup is needed")
	refuses(t, 2, restoreNew, "backup/consumer.pub")
	refuses(t, 2, restoreNew+"--root absent.pub", "absent.pub")
	refuses(t, 2, restoreNew+"--root root.pub --checkpoint absent", "open absent")
	write(t, "node/database.json", "no JSON")
	refuses(t, 2, "restore --store node --link", "--link is for a new store")
	refuses(t, 2, "restore --store node", "node/consumer.pub")
}

func TestRestoreAndRepairNoticeLostOutput(t *testing.T) {
	newBackup(t)
	for _, command := range []string{restoreNew + "--archive store --dry-run", "check --store store --repair --dry-run"} {
		invokeWith(t.Context(), command, nil, &stream{before: func(string) error { return errFull }}).failed(t, 2, errFull.Error())
	}
}

// hadLost follows the result of a recovery that adds records to a server.
const hadLost = "claims wait for `tacctl release`: the database had lost records, .*"

func TestRestoreRollsANodeOnPostgreSQLForward(t *testing.T) {
	for _, archives := range []string{"store", "node --archive store"} {
		newNodeBehind(t)
		recovers(t, "restore --store node --archive "+archives, "restored to record 5, from a database that ended at 1", hadLost)
		require.Regexp(t, "^released; ", output(t, "release --store node"))
	}
}

func TestRecoveryPrintsWhatDidNotFit(t *testing.T) {
	printed := func(r archive.Restored) outcome {
		var stdout, stderr stream
		cmd := new(cobra.Command)
		cmd.SetOut(&stdout)
		cmd.SetErr(&stderr)
		r.Plan, r.To = "the\nplan\n", 9
		require.NoError(t, printRecovery(cmd, archive.Sources{}, r, "done"))
		return outcome{0, strings.TrimPrefix(stdout.String(), "the\nplan\n"), stderr.String()}
	}
	const taken = "later records taken again: %d; refused: %d; a checkpoint beyond record 7 no longer holds"
	require.Equal(t, outcome{stdout: joined("kept a", "kept b", "done")}, printed(archive.Restored{Repaired: &archive.Repaired{Kept: []string{"a", "b"}}}))
	require.Equal(t, outcome{stdout: joined(fmt.Sprintf(taken, 1, 0), "done")}, printed(archive.Restored{Repaired: &archive.Repaired{Records: 7, Resubmitted: 1}}))
	require.Equal(t, outcome{
		stdout: joined(fmt.Sprintf(taken, 0, 2), "refused x", "refused y", "done", "claims wait for `tacctl release`: one", "two"),
		stderr: joined("the archive ends in an unfinished line, as after a crash; bytes left out: 1"),
	}, printed(archive.Restored{Unfinished: 1, Withheld: "one\ntwo\n", Repaired: &archive.Repaired{Records: 7, Refused: []string{"x", "y"}}}))
}

func TestRecoveryOfANodeThatWithholdsIsAFailedCheck(t *testing.T) {
	err := explainRecovery(fmt.Errorf("the archives of all nodes are needed: %w", consumer.ErrWithheld))
	require.Equal(t, exit.Failed, exit.Status(err))
	require.ErrorContains(t, err, "`tacctl restore` takes the nodes' archives")
	require.Equal(t, consumer.ErrDamaged, explainRecovery(consumer.ErrDamaged))
}

func TestRestoreReadsEachOfItsArchives(t *testing.T) {
	s := newBackup(t)
	write(t, "short,er", read(t, "store/archive.jsonl"))
	write(t, "short", read(t, "store/archive.jsonl"))
	s.play(s.Compliant("f", 1, 0))
	for _, archives := range []string{"store short short,er", "short store short,er", "short short,er store"} {
		recovers(t, restoreNew+"--dry-run --archive "+strings.ReplaceAll(archives, " ", " --archive "),
			"nothing has changed; the store would be restored to record 9, from a backup that ended at 1")
	}
	for _, flag := range []string{"--link", "--trust-export", "--accept-loss", "--repair", "--root root.pub"} {
		require.Contains(t, invoke(t, restoreNew+"--dry-run --archive short --archive store "+flag).stdout, "restored to record 9", flag)
	}
}

func TestRestoreMakesNoStoreThatFallsShortOfTheCheckpoint(t *testing.T) {
	s := newBackup(t)
	write(t, "short", read(t, "store/archive.jsonl"))
	s.play(s.Compliant("f", 1, 0))
	write(t, "kept", output(t, "checkpoint --store store"))
	for _, flags := range []string{"", " --dry-run", " --repair", " --link"} {
		refuses(t, 1, restoreNew+"--archive short --checkpoint kept"+flags)
		require.NoFileExists(t, "new/store.db")
	}
}

func TestRestoreLeavesAFolderThatIsInUse(t *testing.T) {
	newBackup(t)
	write(t, "new/file", "mine")
	require.NotZero(t, invoke(t, restoreNew+"--archive store").status)
	require.Equal(t, "mine", read(t, "new/file"))
	require.NoFileExists(t, "new/store.db")
}

func TestRestoreLeavesANodeAloneInADryRunOrShortOfTheCheckpoint(t *testing.T) {
	s := newNodeBehind(t)
	write(t, "short", read(t, "store/archive.jsonl"))
	s.play(s.Compliant("f", 1, 0))
	write(t, "kept", output(t, "checkpoint --store store"))
	refuses(t, 1, "restore --store node --archive short --checkpoint kept")
	recovers(t, "restore --store node --archive store --dry-run", "nothing has changed; the store would be restored to record 9, .*", hadLost)
	prints(t, "status --store node", "audience consumer-1, episodes: 0")
}

// newFork makes what newBackup does, and the store "fork", which has another record 2 and ends there.
func newFork(t *testing.T) {
	s := newStore(t, "a")
	require.NoError(t, os.CopyFS("fork", os.DirFS("store")))
	write(t, "plan", target.Sign(s.Root, s.Plan(s.Compliant("f", 1, 0))))
	output(t, "submit --store fork plan")
	prints(t, "backup --store store --out backup")
	s.play(s.Compliant("e", 1, 0))
}

// newNodeBehind makes a store of five records, and "node" on PostgreSQL, which has the first.
func newNodeBehind(t *testing.T) plainStore {
	url := newSchema(t)
	enterForServers(t)
	s := createStore(t, "a")
	prints(t, "backup --store store --out backup")
	require.NoError(t, os.CopyFS("node", os.DirFS("store")))
	output(t, "migrate --store node --database "+url)
	s.play(s.Compliant("e", 1, 0))
	return s
}

func TestRestoreTakesNoFlagForAnothersConsent(t *testing.T) {
	newFork(t)
	prints(t, "export --store store --out export")
	write(t, "kept", output(t, "checkpoint --store store"))
	for needed, sources := range map[string]string{
		"--trust-export": "--archive export", "--repair": "--archive store --archive fork", "--accept-loss": "",
	} {
		for _, flag := range []string{"--trust-export", "--repair", "--link", "--dry-run", "--root root.pub", "--checkpoint kept", "--accept-loss=false"} {
			if flag != needed {
				refuses(t, 1, restoreNew+sources+" "+flag, needed)
			}
		}
	}
	refuses(t, 1, "check --store fork --repair --archive export", "--trust-export")
	require.NoFileExists(t, "new/store.db")
	prints(t, "check --store store", agreeOn5)
}

func TestRestoreOfANodeNeedsTheSameConsent(t *testing.T) {
	s := newNodeBehind(t)
	prints(t, "export --store store --out export")
	refuses(t, 1, "restore --store node --archive export", "--trust-export")
	recovers(t, "restore --store node --archive export --trust-export --backup backup --dry-run", ".* record 5, from a database that ended at 1", hadLost)
	write(t, "plan", target.Sign(s.Root, s.Plan(s.Compliant("f", 1, 0))))
	output(t, "submit --store node plan")
	refuses(t, 1, "restore --store node --archive store", "--repair")
	recovers(t, "restore --store node --archive store --repair", "later records taken again: 3; .*", "(kept .*\n)*restored to record 6, from a database that ended at 2", hadLost)
}

func TestRestoreLeavesAStoreOnSQLiteAlone(t *testing.T) {
	newRolledBackStore(t)
	prints(t, "backup --store copy --out backup")
	before := copiesOf(t, "copy")
	for _, flags := range []string{"", " --repair", " --backup backup", " --backup backup --repair", " --backup backup --accept-loss"} {
		refuses(t, 2, "restore --store copy --archive store"+flags)
		require.True(t, slices.Equal(before, copiesOf(t, "copy")), flags)
	}
}

func TestRecoveryFindsTheLongestArchiveAtEveryPlaceInTheList(t *testing.T) {
	newRolledBackStore(t)
	prints(t, "backup --store copy --out backup")
	var short []string
	for i := range 9 {
		write(t, fmt.Sprint(i, "/archive.jsonl"), read(t, "copy/archive.jsonl"))
		short = append(short, fmt.Sprint(" --archive ", i, "/archive.jsonl"))
	}
	for i := range len(short) + 1 {
		with := func(archive string) string {
			return strings.Join(slices.Insert(slices.Clone(short), i, " --archive "+archive), "")
		}
		command := []string{restoreNew + "--dry-run", "check --store copy --repair --dry-run"}[i%2]
		recovers(t, command+with("store/archive.jsonl"), "nothing has changed; .* to record 5.*")
		refuses(t, 2, command+with("absent"), "absent")
	}
}

func TestRestoreWithLinkPublishesToTheArchiveThatIsNamedFirst(t *testing.T) {
	newBackup(t)
	sound := read(t, "store/archive.jsonl")
	write(t, "z", sound)
	write(t, "a", sound)
	recovers(t, restoreNew+"--link --archive z --archive a", "(kept .*\n)*restored to record 5, .*")
	prints(t, "close --store new e")
	require.Equal(t, sound, read(t, "a"))
	require.Greater(t, len(read(t, "z")), len(sound))
}

func TestRecoveryPrintsEveryRefusalAndFileInOrder(t *testing.T) {
	r := archive.Restored{Plan: "100%s\n", Withheld: "100%d\n", Repaired: &archive.Repaired{Records: 7, Resubmitted: 3}}
	var refused, kept []string
	for i := range 150 {
		text := fmt.Sprint(75-i/2, strings.Repeat(" %s", 50))
		r.Repaired.Refused, r.Repaired.Kept = append(r.Repaired.Refused, text), append(r.Repaired.Kept, "dir/"+text)
		refused, kept = append(refused, "refused "+text), append(kept, "kept dir/"+text)
	}
	for dryRun, result := range map[bool]string{false: "done", true: "nothing has changed; the store would be done"} {
		var stdout stream
		cmd := new(cobra.Command)
		cmd.SetOut(&stdout)
		require.NoError(t, printRecovery(cmd, archive.Sources{DryRun: dryRun}, r, "done"))
		require.Equal(t, joined("100%s", "later records taken again: 3; refused: 150; a checkpoint beyond record 7 no longer holds")+
			joined(refused...)+joined(kept...)+joined(result, "claims wait for `tacctl release`: 100%d"), stdout.String())
	}
}

func TestReleaseIsTheOnlyCommandThatEndsWithholding(t *testing.T) {
	s := newBackup(t)
	recovers(t, restoreNew+"--archive store", "restored .*")
	write(t, "grants", target.Sign(s.Root, s.Grants(2)))
	for _, command := range []string{
		"submit grants", "close e", "status", "checkpoint", "export --out export", "backup --out later", "check --repair",
		"check --repair --backup later", "prune --to cold", "serve --listen 127.0.0.1:0",
	} {
		got := invoke(t, command+" --store store")
		require.Zero(t, got.status, "%s: %s", command, got.stderr)
	}
	require.Regexp(t, "^released; until now, claims are withheld.*restored into", output(t, "release --store store"))
	output(t, "check --store store")
}

func TestRecoveryAcceptsNoLossUnderAnotherRootOrAForgedCheckpoint(t *testing.T) {
	s := newBackup(t)
	message, err := wire.Parse([]byte(strings.TrimSpace(output(t, "checkpoint --store store"))))
	require.NoError(t, err)
	write(t, "forged", target.Sign(s.Root, message.Body.(*wire.Checkpoint)))
	before := copiesOf(t, "store")
	for _, command := range []string{restoreNew + "--archive store", "check --store store --repair"} {
		for _, flag := range []string{"--root store/consumer.pub", "--checkpoint forged"} {
			got := invoke(t, command+" --accept-loss "+flag)
			require.NotZero(t, got.status, "%s %s", command, flag)
			require.Empty(t, got.stdout)
		}
	}
	require.True(t, slices.Equal(before, copiesOf(t, "store")))
	require.NoFileExists(t, "new/store.db")
}

// linkArchive moves the store's archive to "far", and leaves a link in its place.
func linkArchive(t *testing.T) {
	require.NoError(t, errors.Join(os.Rename("store/archive.jsonl", "far"), os.Symlink("../far", "store/archive.jsonl")))
}

func TestRestoreKeepsALinkAndTheOldStoreWithholdsUntilRelease(t *testing.T) {
	newBackup(t)
	linkArchive(t)
	prints(t, "backup --store store --out later")
	refuses(t, 1, "restore --backup later --store other", "--accept-loss")
	require.Contains(t, recovers(t, restoreNew+"--archive store/archive.jsonl", "(kept .*\n)*restored to record 5, .*"), "far, through a link")
	require.Regexp(t, "^note: claims are withheld.*taken that over", invoke(t, "check --store store").stderr)
	require.Regexp(t, "^released; .*taken that over", output(t, "release --store store"))
	output(t, "check --store store")
}

func TestRestoreShortOfTheCheckpointWithholdsAndItsExportDoesToo(t *testing.T) {
	s := newBackup(t)
	write(t, "short", read(t, "store/archive.jsonl"))
	s.play(s.Compliant("f", 1, 0))
	write(t, "kept", output(t, "checkpoint --store store"))
	const waits = "(?s)claims wait for .*the checkpoint.*"
	recovers(t, restoreNew+"--archive short --checkpoint kept --accept-loss", "(.*\n)*"+waits)
	prints(t, "export --store new --out export")
	recovers(t, "restore --backup backup --store third --archive export --trust-export", "(.*\n)*"+waits)
}

func TestRestoreOfANodeWhoseDatabaseIsLostNeedsItsArchivesNamed(t *testing.T) {
	newNodeBehind(t)
	schema := regexp.MustCompile(`search_path=\w+`)
	write(t, "node/database.json", schema.ReplaceAllString(read(t, "node/database.json"), schema.FindString(newSchema(t))))
	got := invoke(t, "restore --store node --root root.pub")
	require.NotZero(t, got.status, got.stdout)
	recovers(t, "restore --store node --backup backup --archive store", "restored to record 5, .*", "claims wait .*the database was lost.*")
	require.Regexp(t, "^note: claims are withheld", invoke(t, "check --store node").stderr)
	require.Regexp(t, "^released; ", output(t, "release --store node"))
	output(t, "check --store node")
}

func TestReleaseChangesNothingIfNothingIsWithheldAndFailsIfItCannotTell(t *testing.T) {
	newStore(t, "a")
	linkArchive(t)
	before := filesUnder(t, ".")
	prints(t, "release --store store", "no claim is withheld")
	require.Equal(t, before, filesUnder(t, "."))
	for _, note := range []string{"far.withheld", "far.owner", "store/archive.jsonl.withheld"} {
		require.NoError(t, os.Mkdir(note, 0o700))
		refuses(t, 2, "release --store store", note)
		require.Contains(t, invoke(t, "check --store store").stderr, note)
		require.NoError(t, os.Remove(note))
	}
}
