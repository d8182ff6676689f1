package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/archive"
	"github.com/tac/tac/impl/consumer"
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
	return got.stderr
}

func TestBackupNeedsAnEmptyFolderAndIsNoStore(t *testing.T) {
	newStore(t, "a")
	prints(t, "backup --store store --out backup")
	refuses(t, 2, "backup --store store --out backup", "not empty")
	refuses(t, 2, "status --store backup", "there is no store")
}

func TestRestoreRollsABackupForward(t *testing.T) {
	newBackup(t)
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
	require.Equal(t, joined("the store goes on publishing to "+shorter+", through a link"),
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
	s := newStore(t, "a")
	require.NoError(t, os.CopyFS("fork", os.DirFS("store")))
	write(t, "plan", target.Sign(s.Root, s.Plan(s.Compliant("f", 1, 0))))
	output(t, "submit --store fork plan")
	prints(t, "backup --store store --out backup")
	s.play(s.Compliant("e", 1, 0))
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

func TestRestoreRollsANodeOnPostgreSQLForward(t *testing.T) {
	url := newSchema(t)
	enterForServers(t)
	s := createStore(t, "a")
	require.NoError(t, os.CopyFS("node", os.DirFS("store")))
	output(t, "migrate --store node --database "+url)
	s.play(s.Compliant("e", 1, 0))
	recovers(t, "restore --store node --archive store", "restored to record 5, from a database that ended at 1")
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
	url := newSchema(t)
	enterForServers(t)
	s := createStore(t, "a")
	require.NoError(t, os.CopyFS("node", os.DirFS("store")))
	output(t, "migrate --store node --database "+url)
	s.play(s.Compliant("e", 1, 0))
	write(t, "short", read(t, "store/archive.jsonl"))
	s.play(s.Compliant("f", 1, 0))
	write(t, "kept", output(t, "checkpoint --store store"))
	refuses(t, 1, "restore --store node --archive short --checkpoint kept")
	recovers(t, "restore --store node --archive store --dry-run", "nothing has changed; the store would be restored to record 9, .*")
	prints(t, "status --store node", "audience consumer-1, episodes: 0")
}
