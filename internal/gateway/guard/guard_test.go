package guard

import (
	"context"
	"fmt"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/relay"
	"github.com/tac/tac/internal/gateway/rpc"
)

func TestEachSessionHasThePolicyTheServerAndASecretOfItsOwn(t *testing.T) {
	g := supervised(t, levels)
	session, other := g.guard.NewSession(time.Minute), g.guard.NewSession(time.Minute)
	require.Equal(t, g.plan().PolicyDigest, session.Policy.Digest)
	require.Equal(t, wire.Sum([]byte(`["server"]`)), session.Server)
	require.Equal(t, time.Minute, session.Timeout)
	require.NotEqual(t, session.Secret, other.Secret)
}

func TestARefreshTakesUpTheNewPolicyAndRenewsTheCache(t *testing.T) {
	g := supervised(t, levels)
	g.apply("tools: {read: 1}")
	g.remove("store/calls.cache")
	require.Equal(t, g.plan().PolicyDigest, g.do(relay.Refresh{}).Policy.Digest)
	saved := g.stat("store/calls.cache")
	g.quietly(relay.Refresh{})
	require.True(t, os.SameFile(saved, g.stat("store/calls.cache")), "an idle gateway writes nothing")
}

func TestARefreshBeforeTheFirstCallKeepsTheFilesPolicy(t *testing.T) {
	g := unsupervised(t, levels)
	require.Same(t, g.guard.NewSession(0).Policy, g.do(relay.Refresh{}).Policy)
}

// owing returns a gateway that has failed to log a late cancellation.
func owing(t *testing.T) (g *gateway, restore func()) {
	g = supervised(t, levels)
	permit := g.permitted("read", "{}")
	restore = g.loseObserver()
	require.Contains(t, g.try(relay.Reopen{ID: permit.ID, Facts: permit.Facts}).Refusal, "it is down")
	return g, restore
}

func TestARefreshLogsALateCancellationThatIsOwed(t *testing.T) {
	g, restore := owing(t)
	g.quietly(relay.Refresh{})
	restore()
	g.quietly(relay.Refresh{})
	require.Len(t, bodies[*wire.Intent](g.world), 1)
}

func TestClosingLogsALateCancellationThatIsOwed(t *testing.T) {
	g, restore := owing(t)
	restore()
	g.stop()
	require.Len(t, bodies[*wire.Intent](g.world), 1)
}

func TestClosingReportsALateCancellationThatCannotBeLogged(t *testing.T) {
	g := supervised(t, levels)
	cancelled, answered := g.runs("read", "{}"), g.begins("read", "{}")
	g.loseObserver()
	g.try(relay.Reopen{ID: cancelled.ID, Facts: cancelled.Facts})
	g.quietly(relay.Settle{Slot: answered.Slot, Ending: wire.Done})
	guard := g.guard
	g.guard = nil
	require.ErrorContains(t, guard.Close(), "the client may have missed the answer")
	require.True(t, g.published())
}

func TestClosingPublishesTheLastResultAndRenewsTheCache(t *testing.T) {
	g := supervised(t, levels)
	g.runs("read", "{}")
	g.remove("store/calls.cache")
	g.stop()
	require.True(t, g.published())
	require.FileExists(t, g.path("store/calls.cache"))
}

func TestTheOperatorHearsOfWhatWasNotRecorded(t *testing.T) {
	g := supervised(t, levels)
	id := g.waits("write", "{}")
	g.said()
	g.do(relay.Settle{Slot: slot(0), Ending: wire.Done})
	g.do(relay.Verdict{ID: "0-000000", Verdict: wire.Approve})
	said := g.said()
	require.Len(t, said, 2)
	require.Regexp(t, "^the ending of mcp#0:0:agent was not recorded: .", said[0])
	require.Equal(t, `the verdict on 0-000000 was not recorded: there is no such call: "0-000000"`, said[1])
	require.Equal(t, []string{id}, ids(g.pending()))
}

func TestADialogCannotApproveWhatWasDeniedMeanwhile(t *testing.T) {
	g := supervised(t, levels)
	denied, id := g.waits("write", `{"path":"a"}`), g.waits("write", `{"path":"./a"}`)
	g.deny(denied)
	g.said()
	g.do(relay.Verdict{ID: id, Verdict: wire.Approve})
	require.Equal(t, []string{"the verdict on " + id + " was not recorded: a person has denied this call, and that is final"}, g.said())
	require.Empty(t, g.find(id).Verdict)
}

func TestAListingThatLacksToolsOfThePolicyDrawsWarnings(t *testing.T) {
	g := unsupervised(t, "tools: {read: 0, wirte: 3, \"x\\u3164\": 3}")
	g.do(relay.NoteTools{Tools: g.tools})
	require.Equal(t, []string{
		`warning: the policy names the tool "wirte", which the server does not list`,
		`warning: the policy names the tool "x\u3164", which the server does not list`,
	}, g.said())
}

func TestTheToolsAreWrittenOnlyWhenTheyChange(t *testing.T) {
	g := supervised(t, "tools: {read: 0}")
	noted := g.stat("store/tools.json")
	g.quietly(relay.NoteTools{Tools: g.tools})
	require.True(t, os.SameFile(noted, g.stat("store/tools.json")))
	g.quietly(relay.NoteTools{Tools: toolsOf(`[{"name":"read","x":1}]`)})
	require.JSONEq(t, fmt.Sprintf(`{"server":["server"],"digest":%q,"places":{"Arguments":null,"Roots":null,"Working":%q,"Home":%q},`+
		`"tools":[{"name":"read","x":1}],"whole":true}`, wire.Sum([]byte(`["server"]`)), g.path("work"), g.path("home")), g.read("store/tools.json"))

	g.remove("store/tools.json")
	g.mkdir("store/tools.json")
	g.do(relay.NoteTools{Tools: g.tools})
	require.Regexp(t, `^\[the server's tools were not noted: .`, fmt.Sprint(g.said()))
}

func TestAWarningNamesTheStoreAndCannotSteerATerminal(t *testing.T) {
	g := unsupervised(t, levels)
	g.guard.Tell("\x1b[2J run: tacctl resolve --store DIR")
	require.Equal(t, []string{fmt.Sprintf(`\u001b[2J run: tacctl resolve --store %q`, g.path("store"))}, g.said())
}

// passes lets time pass in a bubble, until all that is due by then has happened.
func passes(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestMaintainPublishesWithinASecondAndReportsEachOutageOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := supervised(t, levels)
		ctx, cancel := context.WithCancel(g.ctx)
		defer synctest.Wait()
		defer cancel()
		go g.guard.Maintain(ctx)
		for range 2 {
			g.permitted("read", "{}")
			g.rename("store/archive.jsonl", "away")
			passes(3 * time.Second)
			said := g.said()
			g.rename("away", "store/archive.jsonl")
			require.Len(t, said, 1)
			require.Regexp(t, "^the archive is not being kept up: .* is missing", said[0])
			require.False(t, g.published())
			passes(time.Second)
			require.True(t, g.published())
			require.Empty(t, g.said())
		}
	})
}

func TestEachListingTakesThePlaceOfTheLast(t *testing.T) {
	g := supervised(t, levels)
	for _, list := range []string{`[{"name":"a"},{"name":"b"}]`, `[{"name":"a"},{"name":"c"}]`, `[{"name":"a"},{"name":"C"}]`, "[]", serverTools} {
		g.do(relay.NoteTools{Tools: toolsOf(list)})
		require.JSONEq(t, list, string(rpc.Encode(readOffering(g.path("store")).Tools)))
	}
}

func TestAnEndingIsRecordedWhileTheGatewayStops(t *testing.T) {
	g := supervised(t, levels)
	permit := g.begins("read", "{}")
	cancelled, cancel := context.WithCancel(g.ctx)
	cancel()
	g.guard.Do(cancelled, time.Now(), relay.Settle{Slot: permit.Slot, Ending: wire.Done})
	require.Equal(t, "done", g.find(permit.ID).Ending)
}

func TestEachPartOfARefreshIsDoneAlthoughAnotherFails(t *testing.T) {
	g, restore := owing(t)
	g.remove("store/calls.cache")
	g.mkdir("store/calls.cache")
	g.apply("tools: {read: 1}")
	require.Equal(t, g.plan().PolicyDigest, g.do(relay.Refresh{}).Policy.Digest)
	restore()
	g.quietly(relay.Refresh{})
	require.Len(t, bodies[*wire.Intent](g.world), 1)
}
