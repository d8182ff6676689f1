package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/folder"
	"github.com/tac/tac/target"
)

// The tests in this file cross the rules of the commands with the states of a store, which must not matter to them.

// state is a list of words, each of which says something of the store in the folder "store".
type state string

func (s state) is(word string) bool { return strings.Contains(string(s), word) }

func inStates(t *testing.T, test func(*testing.T, state), more ...state) {
	for _, s := range append([]state{"ordinary", "withheld", "linked", "pruned", "node", "withheld linked node"}, more...) {
		t.Run(string(s), func(t *testing.T) {
			enterForServers(t)
			test(t, s)
		})
	}
}

func (s state) reach(t *testing.T) {
	if s.is("linked") {
		linkArchive(t)
	}
	if s.is("gateway") {
		write(t, "store/"+folder.Policy, draftPolicy)
		write(t, "store/"+folder.Tools, "{}")
	}
	if s.is("node") {
		output(t, "migrate --store store --database "+newSchema(t))
		require.FileExists(t, "store/store.db.migrated")
	}
	if s.is("withheld") {
		require.NoError(t, folder.AddNote("store/archive.jsonl", folder.Withheld, "a test says so\n"))
	}
	if s.is("pruned") {
		output(t, "prune --store store --to cold")
		requirePrivate(t, "cold")
	}
	output(t, "checkpoint --store store")
}

// requireKept requires that the store withholds claims if and only if it did so before.
func (s state) requireKept(t *testing.T) {
	got := invoke(t, "check --store store")
	require.Zero(t, got.status, got.stderr)
	require.Equal(t, s.is("withheld"), strings.Contains(got.stderr, "claims are withheld"), got.stderr)
}

// playOpen gives the store the episode "e" of two visits, of which the first is dispatched and has no ending.
func (s state) playOpen(t *testing.T) plainStore {
	store := createStore(t, "a")
	prints(t, "backup --store store --out backup")
	store.with(func(ctx context.Context, l *target.Local) error {
		positions := store.Compliant("e", 2, 0)
		plan := store.Plan(positions)
		if s.is("shadow") {
			plan.Shadow = new(true)
		}
		require.NoError(t, errors.Join(target.Submit(ctx, l, target.Sign(store.Root, plan), nil), store.Deliver(ctx, l, positions[0])))
		_, err := l.Claim(ctx, positions[0].Command(), "worker")
		return err
	})
	return store
}

// snapshot returns the mode of everything in the working folder, and the digest of each regular file.
func snapshot(t *testing.T) map[string]string {
	all, digests := map[string]string{}, filesUnder(t, ".")
	require.NoError(t, filepath.Walk(".", func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			all[path] = fmt.Sprint(info.Mode(), digests[path])
		}
		return err
	}))
	return all
}

// requirePrivate requires that only their owner can reach a path and the files in it, other than public keys.
func requirePrivate(t *testing.T, root string) {
	for path, entry := range snapshot(t) {
		if strings.HasPrefix(path+"/", root+"/") && !strings.HasSuffix(path, ".pub") {
			require.Equal(t, "------", entry[4:10], path)
		}
	}
}

func TestARefusalOrADryRunChangesNothingInAnyState(t *testing.T) {
	inStates(t, func(t *testing.T, s state) {
		s.playOpen(t)
		write(t, "unsealed", read(t, "store/archive.jsonl"))
		require.NoError(t, os.CopyFS("ahead", os.DirFS("store")))
		prints(t, "close --store ahead e")
		write(t, "kept", output(t, "checkpoint --store ahead"))
		s.reach(t)
		write(t, "own", output(t, "checkpoint --store store"))
		refused, dry := []string{"status", "status e --json", "check", "check --repair", "check --repair --dry-run"}, []string{"check --repair"}
		if s.is("node") {
			refused, dry = append(refused, "restore --archive store", "restore --archive store --dry-run"), append(dry, "restore")
		}
		before := snapshot(t)
		for _, command := range slices.Concat(writingCommands, refused) {
			refuses(t, 1, command+" --store store --checkpoint kept")
		}
		for _, command := range dry {
			require.Contains(t, invoke(t, command+" --store store --archive ahead --dry-run").stdout, "nothing has changed", command)
		}
		refuses(t, 1, auditPinned+"unsealed", "covers no record")
		output(t, auditPinned+"--checkpoint own store/archive.jsonl")
		require.Equal(t, before, snapshot(t))

		s.requireKept(t)

		sound := read(t, "store/archive.jsonl")
		if !s.is("pruned") {
			write(t, "store/archive.jsonl", read(t, "ahead/archive.jsonl"))
			for _, command := range writingCommands {
				refuses(t, 1, command+" --store store", "rolled back")
			}
			write(t, "store/archive.jsonl", strings.Replace(sound, `"max_autonomy":3`, `"max_autonomy":2`, 1))
			before = snapshot(t)
			refuses(t, 1, "check --store store", "record 1")
			require.Contains(t, invoke(t, "check --store store --repair --dry-run").stdout, "nothing has changed")
			require.Equal(t, before, snapshot(t))
		}
	}, "gateway", "shadow")
}

func TestACommandDoesItsWorkAndNoMoreInAnyState(t *testing.T) {
	inStates(t, func(t *testing.T, s state) {
		store := s.playOpen(t)
		s.reach(t)
		write(t, "kept", output(t, "checkpoint --store store"))
		write(t, "plan", target.Sign(store.Root, store.Plan(store.Compliant("f", 1, 0))))
		for _, command := range []string{"resolve e 0 a failed", "submit plan", "close e"} {
			require.False(t, statusOf(t, "e").Closed, command)
			records := strings.Count(read(t, "store/archive.jsonl"), "\n")
			output(t, command+" --store store")
			require.Equal(t, records+1, strings.Count(read(t, "store/archive.jsonl"), "\n"), command)
		}
		status := statusOf(t, "e")
		require.True(t, status.Closed)
		require.Equal(t, "failed", status.Dispatches[0].State)

		before := snapshot(t)
		invoke(t, "submit root.pub --payload plan --store store").failed(t, 1, "rejected")
		for _, command := range []string{"checkpoint", "status", "export --out out"} {
			output(t, command+" --store store --checkpoint kept")
		}
		requirePrivate(t, "out")
		require.NoError(t, os.Remove("out"))
		if s.is("withheld") {
			require.NoError(t, os.Remove("out"+folder.Withheld))
		}
		require.Equal(t, before, snapshot(t))
		prints(t, "backup --store store --out later")
		requirePrivate(t, "later")
		s.requireKept(t)

		write(t, "store/archive.jsonl"+folder.Refused, "a record\n")
		write(t, "store/store.db.damaged-1", "a database")
		output(t, "release --store store")
		require.Equal(t, "a record\na database", read(t, "store/archive.jsonl"+folder.Refused)+read(t, "store/store.db.damaged-1"))
		got := invokeWith(t.Context(), "submit plan --store store", nil, &stream{before: func(string) error {
			path := folder.RealPath("store/archive.jsonl")
			return errors.Join(os.Remove(path), os.Mkdir(path, 0o700))
		}})
		require.NotZero(t, got.status)
		require.Contains(t, got.stderr, "ahead of its archive")
	}, "gateway", "shadow")
}

func TestGatewayCommandsReachAStoreInAnyStateAndLeaveItsKeysWhereTheyAre(t *testing.T) {
	inStates(t, func(t *testing.T, s state) {
		copyGateway(t, "store")
		addEmptyStore(t, "empty")
		require.NoError(t, os.Symlink("../../store", userStore("one")))
		s.reach(t)
		if s.is("pruned") {
			require.FileExists(t, "store/calls.cache")
		}
		writeNightKey(t)
		write(t, "draft", draftPolicy)
		keysIn := func(dir string) []string {
			return slices.DeleteFunc(namesIn(t, dir), func(name string) bool { return !regexp.MustCompile(`\.(key|pub)$`).MatchString(name) })
		}
		for _, name := range []string{"approver.key", "root.key", "root.pub"} {
			require.NoError(t, os.Rename("store/"+name, name))
			prints(t, "backup --store store --out without-"+name)
			require.Equal(t, keysIn("store"), keysIn("without-"+name))
			requirePrivate(t, "without-"+name)
		}
		keys := keysIn("store")
		const in = `  in "one"`
		prints(t, "log", waitingLine+in, deniedLine+in, openLine+in, doneLine+in)
		for _, verdict := range []string{"approve", "deny"} {
			require.Equal(t, 1, answering(t, "n", verdict+" --key approver.key "+waitingCall).status)
			output(t, verdict+" --key approver.key "+waitingCall)
			require.Equal(t, "operator "+verdict, verdictOn(t, "store"))
		}
		require.NoError(t, os.RemoveAll(userStore("empty")))
		for _, command := range []string{
			"trust reset write", "approver add night night.pub --root root.key", "approver revoke night --root root.key", "policy apply --policy draft --root root.key",
		} {
			before := len(read(t, "store/archive.jsonl"))
			output(t, command)
			require.Greater(t, len(read(t, "store/archive.jsonl")), before, command)
		}
		require.Equal(t, keys, keysIn("store"))
		s.requireKept(t)
	}, "withheld pruned")
}

func TestReleaseOfAGatewayWaitsForANewObserverKey(t *testing.T) {
	prints(t, "backup --out backup --store "+newGateway(t))
	require.Zero(t, invoke(t, restoreNew+"--accept-loss").status)
	for range 2 {
		refuses(t, 1, "release --store new", `key "observer"`)
	}
}

func TestSubmitFailsOnAnApprovalOfACallThatIsDenied(t *testing.T) {
	dir := newGateway(t)
	denial := regexp.MustCompile(`(?m)"data":(\{"approval":.*"verdict":"deny".*)\}$`).FindStringSubmatch(read(t, dir+"/archive.jsonl"))
	require.NotNil(t, denial)
	message, parseErr := wire.Parse([]byte(denial[1]))
	key, keyErr := wire.ReadPrivateKey(dir + "/approver.key")
	require.NoError(t, errors.Join(parseErr, keyErr))
	approval := message.Body.(*wire.Approval)
	approval.Verdict = wire.Approve
	write(t, "approval", target.Sign(key, approval))
	invoke(t, "submit approval --store "+dir).failed(t, 1, "conflicting_duplicate")
}
