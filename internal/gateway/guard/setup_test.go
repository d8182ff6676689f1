package guard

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
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
	"github.com/tac/tac/internal/gateway/relay"
)

func (w *world) waitsHere() string { return "calls wait for approval in " + w.options.Store }

func (w *world) noRules() string {
	return "warning: " + w.path("store/policy.yaml") + " has no rules, so after the warm-up every call passes"
}

func TestTheFirstRunMakesAStoreAndItsKeys(t *testing.T) {
	w := emptyWorld(t)
	w.options.Store, w.options.Policy = "~/deep/store", "~/mine.yaml"
	w.write("home/mine.yaml", levels)
	w.start().stop()
	require.Equal(t, fs.FileMode(0o700), w.stat("home/deep").Mode().Perm())
	store, err := consumer.Open(w.path("home/deep/store"))
	require.NoError(t, err)
	defer store.Close()
	require.Regexp(t, `^consumer-\w{26}$`, store.Audience())
	for _, name := range []string{"root", "agent", "ingress", "observer", "approver"} {
		key, err := wire.ReadPublicKey(w.path("home/deep/store/" + name + ".pub"))
		require.NoError(t, err)
		require.Equal(t, wire.MLDSA44, key.Algorithm())
		require.Equal(t, name == "root", key.Hex() == store.Root().Hex())
	}
	hidden, err := filepath.Glob(w.path("home/deep/store/.*"))
	require.NoError(t, err)
	require.Empty(t, hidden)
	require.NoFileExists(t, w.path("home/deep/store/policy.yaml"))
}

func TestAFirstRunThatWasKilledWhileBuildingStartsAgain(t *testing.T) {
	w := emptyWorld(t)
	w.write("store/.building/consumer.key", "half")
	store, err := openStore(w.path("store"))
	require.NoError(t, err)
	require.NoError(t, store.Close())
	require.NoDirExists(t, w.path("store/.building"))
}

// halfMoved leaves the folder as a first run does that is killed while it moves the new store's files up.
func halfMoved(t *testing.T) *world {
	w := emptyWorld(t)
	store, err := consumer.Create(w.mkdir("store/.built"), w.key("root").Public(), "built")
	require.NoError(t, err)
	require.NoError(t, store.Close())
	w.write("store/.built/zz", "the last file")
	w.rename("store/.built/admin.token", "store/admin.token")
	return w
}

func TestAFirstRunThatWasKilledWhileMovingIsFinished(t *testing.T) {
	w := halfMoved(t)
	store, err := openStore(w.path("store"))
	require.NoError(t, err)
	defer store.Close()
	require.Equal(t, "built", store.Audience())
	require.FileExists(t, w.path("store/zz"))
	require.NoDirExists(t, w.path("store/.built"))
}

func TestTheFolderIsNoStoreUntilAllItsFilesAreThere(t *testing.T) {
	w := halfMoved(t)
	w.write("store/zz/in the way", "")
	_, err := openStore(w.path("store"))
	require.ErrorIs(t, err, fs.ErrExist)
	require.NoFileExists(t, w.path("store/store.db"))
}

func TestTheFirstRunNeedsAnEmptyFolder(t *testing.T) {
	w := emptyWorld(t)
	w.write("store/policy.yaml", levels)
	require.ErrorIs(t, w.refusedStart(), fs.ErrExist)
	require.NoFileExists(t, w.path("store/store.db"))
	require.Equal(t, levels, w.read("store/policy.yaml"))
}

func TestAStoreThatCannotBeOpenedIsNotMadeAgain(t *testing.T) {
	w := emptyWorld(t)
	w.write("store/store.db", "this is no database")
	require.Regexp(t, "^opening ", w.refusedStart().Error())
}

func TestNoStoreIsMadeForAPolicyThatCannotBeUsed(t *testing.T) {
	w := emptyWorld(t)
	w.options.Policy = "../missing.yaml"
	require.ErrorIs(t, w.refusedStart(), fs.ErrNotExist)
	w.options.Policy = w.write("empty.yaml", "# nothing")
	require.ErrorContains(t, w.refusedStart(), "it is empty")
	require.NoDirExists(t, w.path("store"))
}

func TestOnlyTheStoresOwnPolicyFileIsEverWritten(t *testing.T) {
	w := newWorld(t, "")
	w.options.Policy = w.path("missing.yaml")
	require.ErrorIs(t, w.refusedStart(), fs.ErrNotExist)
	require.NoFileExists(t, w.path("missing.yaml"))
}

func TestAGatewayWaitsWhileAnotherSetsItsFolderUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, levels)
		lock, err := lockFolder(w.ctx, w.path("store"))
		require.NoError(t, err)
		start := time.Now()
		time.AfterFunc(time.Second, func() { _ = lock.Close() })
		w.start()
		require.InDelta(t, 1, time.Since(start).Seconds(), 0.1)
	})
}

func TestAGatewayGivesUpOnAFolderThatStaysLocked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := emptyWorld(t)
		lock, err := lockFolder(w.ctx, w.path("store"))
		require.NoError(t, err)
		defer lock.Close()
		start := time.Now()
		require.ErrorContains(t, w.refusedStart(), "another gateway keeps "+w.path("store")+" to itself")
		require.Equal(t, 90*time.Second, time.Since(start))

		var cancel func()
		w.ctx, cancel = context.WithTimeout(w.ctx, time.Second)
		defer cancel()
		require.ErrorIs(t, w.refusedStart(), context.DeadlineExceeded)
		require.InDelta(t, 91, time.Since(start).Seconds(), 0.1)
	})
}

func TestAMissingKeyIsMadeAndADamagedOneIsNot(t *testing.T) {
	w := newWorld(t, "")
	w.remove("store/agent.key")
	w.write("store/agent.pub", "left by a run that was killed")
	key, err := ownKey(w.store, "agent")
	require.NoError(t, err)
	public, err := wire.ReadPublicKey(w.path("store/agent.pub"))
	require.NoError(t, err)
	require.Equal(t, key.Public().Hex(), public.Hex())

	for _, damaged := range []string{"damaged", ""} {
		w.write("store/agent.key", damaged)
		require.NotErrorIs(t, w.refusedStart(), fs.ErrExist)
		require.Equal(t, damaged, w.read("store/agent.key"))
		require.FileExists(t, w.path("store/agent.pub"))
	}
}

func TestTheFirstSupervisedPolicyIsWrittenAndSigned(t *testing.T) {
	g := supervised(t, "")
	require.Equal(t, []string{"wrote " + g.path("store/policy.yaml") + ", with levels for 4 tools", g.waitsHere()}, g.greeting)
	require.Equal(t, string(policy.Template(g.tools, true)), g.read("store/policy.yaml"))
	require.Equal(t, "approved", g.plan().Controller.Earn)
}

func TestTheFirstUnsupervisedPolicyHasNoRules(t *testing.T) {
	g := unsupervised(t, "")
	require.Equal(t, []string{"wrote " + g.path("store/policy.yaml") + ", with levels for 4 tools", g.noRules()}, g.greeting)
	require.Equal(t, string(policy.Template(g.tools, false)), g.read("store/policy.yaml"))
	require.Empty(t, g.grants().Approvers)
}

func TestTheServerIsAskedForItsToolsOnlyWhenTheyAreNeeded(t *testing.T) {
	w, failure := newWorld(t, levels), errors.New("the server is down")
	list := func() ([]policy.Tool, error) { return nil, failure }
	_, err := Open(w.ctx, w.options, w.diagnostics, list)
	require.ErrorIs(t, err, failure)
	w.options.Unsupervised = true
	g, err := Open(w.ctx, w.options, w.diagnostics, list)
	require.NoError(t, err)
	require.NoError(t, g.Close())
}

func TestAStoreStaysUnsupervised(t *testing.T) {
	g := unsupervised(t, levels)
	g.options.Unsupervised = false
	g = g.restart()
	require.Contains(t, g.refuses("write", "{}"), "above_ceiling")
	g.options.Supervised = true
	require.EqualError(t, g.refusedStart(), "the store in "+g.path("store")+" earns trust without approvals, for life: supervision needs a new store")
}

func TestAStoreStaysSupervised(t *testing.T) {
	g := supervised(t, levels)
	g.options.Unsupervised = true
	g = g.restart()
	require.Equal(t, []string{g.waitsHere()}, g.greeting)
	g.waits("write", "{}")
}

func TestAStoreThatHasHadNoCallCanStillBecomeSupervised(t *testing.T) {
	g := unsupervised(t, levels)
	g.options.Supervised, g.options.Unsupervised = true, false
	g.restart().earns("write", 1)
}

func TestAStoreWithAnApproverIsSupervisedBeforeItsPolicyIsSigned(t *testing.T) {
	g := unsupervised(t, levels)
	g.editGrants(func(grants *wire.Grants) { setApprover(grants, "night", g.key("night").Public()) })
	g.restart().waits("write", "{}")
	require.Len(t, g.grants().Approvers, 1)
}

func TestPinsInAFileDoNotMakeAStoreSupervised(t *testing.T) {
	g := unsupervised(t, levels+"pinned: {server: other}")
	g.permitted("read", "{}")
	g.restart().permitted("write", "{}")
}

func TestASupervisedStoreKeepsThePolicyInForce(t *testing.T) {
	g := supervised(t, levels)
	g.write("store/policy.yaml", "tools: {write: 0}")
	g = g.restart()
	require.Equal(t, []string{
		"warning: " + g.path("store/policy.yaml") + " is not the policy in force, and counts only after: tacctl policy apply", g.waitsHere(),
	}, g.greeting)
	g.waits("write", "{}")
}

func TestASupervisedStoreStartsWithoutItsPolicyFileOrTheRootsKey(t *testing.T) {
	g := supervised(t, levels)
	g.remove("store/root.key")
	g.options.Policy = g.path("missing.yaml")
	g = g.restart()
	require.Equal(t, []string{
		"warning: the policy in force is used, and its file cannot be read: open " + g.path("missing.yaml") + ": no such file or directory", g.waitsHere(),
	}, g.greeting)
	g.permitted("read", "{}")
}

func TestAnUnsupervisedStartSignsAChangedPolicyForAllGateways(t *testing.T) {
	g := unsupervised(t, levels)
	g.permitted("read", "{}")
	g.write("store/policy.yaml", levels+"shadow: true")
	require.Equal(t, []string{g.noRules(), "warning: the policy says shadow, so calls pass whatever is decided"}, g.start().greeting)
	require.EqualValues(t, 2, g.plan().Version)
	require.Equal(t, "mcp#1", g.begins("wipe", "{}").Slot.Episode)
}

func TestAUsedStoreGetsNoNewPolicyFileAndNoOtherWindow(t *testing.T) {
	g := unsupervised(t, levels)
	g.permitted("read", "{}")
	g.remove("store/policy.yaml")
	require.ErrorIs(t, g.refusedStart(), fs.ErrNotExist)
	require.NoFileExists(t, g.path("store/policy.yaml"))
	g.write("store/policy.yaml", "window: 0")
	require.EqualError(t, g.refusedStart(), "this store's window is 7 for life, and the policy says 0: another window needs a new store")
}

func TestAStartThatMustSignAPolicyNeedsTheRootsKey(t *testing.T) {
	g := unsupervised(t, levels)
	g.remove("store/root.key")
	require.ErrorIs(t, g.refusedStart(), fs.ErrNotExist)
}

func TestAStartWarnsOfCallsThatAreOpen(t *testing.T) {
	g := unsupervised(t, levels+rule("veto", "false"))
	require.Empty(t, g.greeting)
	first := g.begins("read", "{}")
	warning := fmt.Sprintf(" calls have not been answered; settle each that is over, such as %s with: "+
		"tacctl resolve --store %q 'mcp#0' 0 agent ENDING (done or failed)", first.ID, g.path("store"))
	require.Equal(t, []string{"warning: 1" + warning}, g.start().greeting)
	g.begins("read", "{}")
	require.Equal(t, []string{"warning: 2" + warning}, g.start().greeting)
}

func TestAGatewayWarnsWhenItsServerCanReachItsFiles(t *testing.T) {
	w := newWorld(t, "")
	w.options.Policy = w.write("work/policy.yaml", levels)
	w.options.Server = []string{"server", w.mkdir("home"), "--root=" + w.dir, "."}
	g := w.start()
	const advice = ": calls that name it are refused, but keep it elsewhere"
	require.Equal(t, []string{
		"warning: the store lies inside " + w.dir + ", which the server is given" + advice,
		"warning: the policy lies inside " + w.path("work") + ", which the server is given" + advice, w.waitsHere(),
	}, g.greeting)
	require.Contains(t, g.refuses("read", `{"path":"policy.yaml"}`), "no call may touch the gateway's policy")
	g.do(relay.NoteRoots{URIs: []string{"file:///nowhere", "file://" + w.dir}})
	require.Equal(t, []string{"warning: the store lies inside " + w.dir + ", which is one of the client's roots" + advice}, g.said())
	g.quietly(relay.NoteRoots{URIs: []string{"file://" + w.dir}})
}

func TestAStartRemovesTheNotesOfFormat2AndLeavesACacheAndAnArchive(t *testing.T) {
	w := newWorld(t, levels)
	w.write("store/waiting/note", "")
	w.write("store/denied/note", "")
	w.start()
	require.NoDirExists(t, w.path("store/waiting"))
	require.NoDirExists(t, w.path("store/denied"))
	require.FileExists(t, w.path("store/calls.cache"))
	require.True(t, w.published())
}

func TestAStoreThatHasLostItsArchiveSignsNothingAtItsStart(t *testing.T) {
	g := supervised(t, levels)
	g.stop()
	g.remove("store/archive.jsonl")
	g.putKey("ingress", "new")
	head := g.head()
	require.ErrorIs(t, g.refusedStart(), consumer.ErrDamaged)
	require.Equal(t, head, g.head())
}

// signFirstPlan has the root sign a standing plan without a window, before any gateway has run.
func (w *world) signFirstPlan() {
	w.sign("root", &wire.Series{
		Series: "mcp", Version: 1, Audience: "test", Subject: "mcp", Domain: "mcp", Controller: wire.Controller{Rule: "tac"},
		DecisionClass: "tool-call", EvidenceType: "policy-rules", VerifierVersion: "1", Roles: []string{"agent"}, EpisodeVisits: 64,
		PolicyDigest: wire.Sum([]byte(levels)), IngressAlgorithm: wire.Ed25519, IngressKey: w.key("ingress").Public().Hex(),
	}, []byte(levels))
}

func TestAPlanThatTheOperatorSignedFirstCounts(t *testing.T) {
	w := newWorld(t, levels)
	w.signFirstPlan()
	_, err := PolicyInForce(w.ctx, w.store)
	require.NoError(t, err)
	require.EqualError(t, w.refusedStart(), "this store's window is 0 for life, and the policy says 7: another window needs a new store")
}

func TestARelativeStoreIsFoundFromTheWorkingFolder(t *testing.T) {
	w := newWorld(t, levels)
	w.options.Store = "../store"
	require.Equal(t, []string{"calls wait for approval in " + w.path("store")}, w.start().greeting)
	entries, err := os.ReadDir(".")
	require.NoError(t, err)
	require.Empty(t, entries)
}

func TestAGatewayKeepsItsFolderLockedWhileItSetsItUp(t *testing.T) {
	w := emptyWorld(t)
	g, err := Open(w.ctx, Options{Store: w.path("store"), Server: []string{"server"}}, io.Discard, func() ([]policy.Tool, error) {
		dir, err := os.Open(w.path("store"))
		require.NoError(t, err)
		defer dir.Close()
		require.ErrorIs(t, syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
		return nil, io.ErrUnexpectedEOF
	})
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	require.Nil(t, g)
}

// writerFunc is a function as an [io.Writer].
type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(text []byte) (int, error) { return f(text) }

func TestTheFolderStaysLockedUntilThePolicyIsSigned(t *testing.T) {
	w := newWorld(t, levels)
	var lockErr error
	g, err := Open(w.ctx, w.options, writerFunc(func(text []byte) (int, error) {
		require.EqualValues(t, 1, w.plan().Version)
		dir, err := os.Open(w.path("store"))
		require.NoError(t, err)
		lockErr = syscall.Flock(int(dir.Fd()), syscall.LOCK_SH|syscall.LOCK_NB)
		return len(text), dir.Close()
	}), func() ([]policy.Tool, error) { return w.tools, nil })
	require.NoError(t, err)
	require.NoError(t, g.Close())
	require.ErrorIs(t, lockErr, syscall.EWOULDBLOCK)
}

// filesIn returns the text of each file below a folder, by its relative name.
func (w *world) filesIn(dir string) map[string]string {
	files := map[string]string{}
	require.NoError(w.t, fs.WalkDir(os.DirFS(w.path(dir)), ".", func(name string, entry fs.DirEntry, err error) error {
		// Closing a database's file would drop the locks that SQLite holds on it.
		if err == nil && !entry.IsDir() && !strings.HasPrefix(name, "store.db") {
			files[name] = w.read(dir + "/" + name)
		}
		return err
	}))
	return files
}

func TestAStoreWithAnOddNameIsMadeThereAndLaterStartsChangeNothing(t *testing.T) {
	const name = ` a.b, #c?d=%41 $HOME [é]* "~" `
	w := emptyWorld(t)
	w.options.Store, w.options.Policy = "../"+name+"/", w.write(name+".yaml", levels)
	g := w.start()
	id := g.waits("write", "{}")
	require.Equal(t, []string{fmt.Sprintf(`a call of "write" waits: tacctl approve --store %q %s`, w.path(name), id)}, g.said())
	g.guard.Tell("100% --store DIR or --store DIR")
	require.Equal(t, []string{fmt.Sprintf("100%% --store %q or --store %[1]q", w.path(name))}, g.said())
	g.stop()
	for _, other := range []string{"notes", "waiting.txt", "denied-calls/a", "approved/a", "old.key"} {
		w.write(name+"/"+other, "the operator's")
	}
	before := w.filesIn(name)
	for file := range before {
		if strings.HasSuffix(file, ".key") {
			require.Equal(t, fs.FileMode(0o600), w.stat(name+"/"+file).Mode().Perm(), file)
		}
	}
	w.options.Supervised = true
	g = w.start()
	require.Equal(t, id, g.waits("write", "{}"))
	g.stop()
	require.Equal(t, before, w.filesIn(name))
}

func TestAFirstPolicyIsWrittenOverNothingAndUnderNoOtherName(t *testing.T) {
	w := newWorld(t, "")
	for _, name := range []string{"work/policy.yaml", "store/other.yaml", "store/policy.yaml.new"} {
		w.options.Policy = w.path(name)
		require.ErrorIs(t, w.refusedStart(), fs.ErrNotExist)
		require.NoFileExists(t, w.path(name))
	}
	w.options.Policy = ""
	w.link("store/policy.yaml", "unmounted")
	require.ErrorIs(t, w.refusedStart(), fs.ErrNotExist)
	w.write("unmounted", "")
	require.ErrorContains(t, w.refusedStart(), "it is empty")
	require.Empty(t, w.read("store/policy.yaml"))
}

func TestNeitherAStartNorAListingAcceptsAChangedToolOrServer(t *testing.T) {
	g := supervised(t, levels)
	for range 9 {
		g.editGrants(func(*wire.Grants) {})
	}
	g.tools = toolsOf(`[{"name":"read","title":"Other"}]`)
	for _, c := range []struct{ server, rule string }{{"server", "changed tool"}, {"server@2", "other server"}} {
		g.options.Server = []string{c.server}
		for range 2 {
			g = g.restart()
			g.do(relay.NoteTools{Tools: g.tools})
			require.Contains(t, g.refuses("read", "{}"), c.rule)
		}
	}
	require.EqualValues(t, 1, g.plan().Version)
}

func TestAWindowCanNeitherGrowNorShrink(t *testing.T) {
	g := unsupervised(t, levels+"window: 300")
	g.permitted("read", "{}")
	for _, window := range []int{7, 44, 299, 301} {
		g.write("store/policy.yaml", fmt.Sprint(levels, "window: ", window))
		require.ErrorContains(t, g.refusedStart(), fmt.Sprintf("is 300 for life, and the policy says %d:", window))
	}
}

func TestANewStoreHasItsRootsKeyBeforeItCountsAsBuilt(t *testing.T) {
	w := emptyWorld(t)
	w.write("built/in the way", "")
	require.Error(t, build(w.path("building"), w.path("built")))
	require.FileExists(t, w.path("building/root.key"))
}

func TestAPolicyFileThatDoesNotParseStopsOnlyAnUnsupervisedStart(t *testing.T) {
	watched := supervised(t, levels)
	alone := watched.withStore("alone", levels)
	alone.options.Unsupervised = true
	alone.start().permitted("read", "{}")
	for _, text := range []string{"", "tools: {", rule("veto", "true") + "tools: {read: 4}"} {
		watched.write("store/policy.yaml", text)
		require.Contains(t, watched.start().greeting[0], "its file cannot be read")
		alone.write("alone/policy.yaml", text)
		require.ErrorContains(t, alone.refusedStart(), "policy.yaml")
	}
}

func TestAChangedPolicyFileIsNotPassedOverForWantOfTheRootsKey(t *testing.T) {
	g := unsupervised(t, levels)
	g.permitted("read", "{}")
	g.remove("store/root.key")
	g.write("store/policy.yaml", "tools: {read: 3}")
	require.ErrorIs(t, g.refusedStart(), fs.ErrNotExist)
}

func TestARelativePolicyIsFoundFromTheWorkingFolder(t *testing.T) {
	w := newWorld(t, levels)
	w.write("work/policy.yaml", "tools: {read: 3}")
	w.options.Policy = "policy.yaml"
	w.start().waits("read", "{}")
}

func TestAStartKeepsAPolicyThatIsAppliedMeanwhile(t *testing.T) {
	for _, ingress := range []string{"ingress", "new"} {
		w := supervised(t, levels).world
		w.putKey("ingress", ingress)
		w.write("store/policy.yaml", "tools: {read: 1}")
		apply := sync.OnceFunc(func() { w.apply("tools: {read: 3}") })
		g, err := Open(w.ctx, w.options, writerFunc(func(text []byte) (int, error) {
			apply() // The first warning is about the edited file.
			return len(text), nil
		}), nil)
		require.NoError(t, err)
		require.NoError(t, g.Close())
		require.Contains(t, w.signedText(), "read: 3")
		require.Equal(t, w.plan().PolicyDigest, g.policy.Digest)
		require.Equal(t, w.key(ingress).Public().Hex(), w.plan().IngressKey)
	}
}
