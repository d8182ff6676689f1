package guard

import (
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/relay"
)

func (w *world) trust() []Standing {
	w.t.Helper()
	standings, err := Trust(w.ctx, w.store)
	require.NoError(w.t, err)
	return standings
}

func TestTrustListsWhatEachToolHasEarned(t *testing.T) {
	g := supervised(t, levels)
	require.Empty(t, g.trust())
	g.earns("write", 1)
	place, folders := g.permitted("read", "{}").Facts.Place.Digest, []string{g.path("work")}
	write := Standing{Tool: "write", Place: place, Folders: folders, Approvals: 1, Needs: 1, Unasked: true}
	require.Equal(t, []Standing{write}, g.trust())
	g.earns("edit", 1)
	require.Equal(t, []Standing{{Tool: "edit", Place: place, Folders: folders, Approvals: 1, Needs: 2}, write}, g.trust())
}

const neverUnasked = "the policy lets no call of it run unasked"

func TestTrustSaysWhyAToolWithItsApprovalsStillAsks(t *testing.T) {
	g := supervised(t, "{window: 1, tools: {edit: 2, write: 1}, ask: [write]}")
	g.earns("edit", 2)
	g.earns("write", 2)
	standings := g.trust()
	require.Equal(t, "the window holds a violation, or is too short", standings[0].Because)
	require.Equal(t, neverUnasked, standings[1].Because)
	require.False(t, standings[0].Unasked || standings[1].Unasked)
}

func TestAToolThatIsNoLongerListedKeepsItsApprovalsUntilAReset(t *testing.T) {
	g := supervised(t, levels+"ask: [wipe]")
	g.earns("wipe", 6)
	g.apply("tools: {read: 0}")
	require.Equal(t, neverUnasked, g.trust()[0].Because)
	require.NoError(t, ResetTrust(g.ctx, g.store, "wipe"))
	require.Empty(t, g.trust())
}

func TestAResetTakesBackOneToolsTrustOrAll(t *testing.T) {
	g := supervised(t, levels)
	g.earns("write", 1)
	g.earns("edit", 1)
	require.NoError(t, ResetTrust(g.ctx, g.store, "write"))
	require.True(t, g.published())
	require.Len(t, g.trust(), 1)
	require.Equal(t, "edit", g.trust()[0].Tool)
	require.NoError(t, ResetTrust(g.ctx, g.store, ""))
	require.Empty(t, g.trust())
	g.waits("write", "{}")
}

func TestOnlyAToolThatIsKnownCanBeReset(t *testing.T) {
	g := supervised(t, levels)
	g.earns("write", 1)
	require.ErrorIs(t, ResetTrust(g.ctx, g.store, "Write"), ErrNoTool)
	require.NoError(t, ResetTrust(g.ctx, g.store, "wipe"))
	reset := bodies[*wire.Binding](g.world)[1]
	require.Equal(t, []any{"reset-trust", 0, wire.Sum([]byte("wipe"))}, []any{reset.Operation, reset.RequestedAutonomy, reset.PayloadDigest})
	require.Len(t, g.trust(), 1)
}

func TestToolsEarnNoTrustOfTheirOwnWithoutSupervision(t *testing.T) {
	g := unsupervised(t, levels)
	g.permitted("read", "{}")
	_, err := Trust(g.ctx, g.store)
	require.ErrorIs(t, err, errUnsupervised)
	require.ErrorIs(t, ResetTrust(g.ctx, g.store, ""), errUnsupervised)
}

func TestAnOperatorsCommandRenewsTheCacheOnlyIfThatIsBehind(t *testing.T) {
	g := supervised(t, levels)
	cache := g.stat("store/calls.cache")
	g.trust()
	require.True(t, os.SameFile(cache, g.stat("store/calls.cache")))
	g.permitted("read", "{}")
	_, err := ReadDraft(g.ctx, g.store, "", nil, io.Discard)
	require.NoError(t, err)
	require.False(t, os.SameFile(cache, g.stat("store/calls.cache")))
}

func TestAStandingIsShownOnOneLine(t *testing.T) {
	s := Standing{Tool: "write", Place: "0123456789abcdef", Folders: []string{"/a", "/b ~"}, Approvals: 1, Needs: 6}
	const place = `  place 01234567: "/a" "/b ~"`
	require.Equal(t, `"write"  1 of 6 approvals, asks`+place, s.String())
	require.Equal(t, `{"tool":"write","place":"0123456789abcdef","folders":["/a","/b ~"],"approvals":1,"needs":6,"unasked":false}`, s.JSON())
	s.Because = "why"
	require.Equal(t, `"write"  1 of 6 approvals, asks (why)`+place, s.String())
	require.Contains(t, s.JSON(), `"because":"why"`)
	s.Unasked = true
	require.Equal(t, `"write"  1 of 6 approvals, runs unasked`+place, s.String())
}

func TestAResetReachesEveryPlaceEachTime(t *testing.T) {
	g := supervised(t, levels)
	for round, tool := range []string{"write", "", "write"} {
		for _, root := range []string{"a", "b", "c"} {
			g.quietly(relay.NoteRoots{URIs: []string{"file:///nowhere/" + root}})
			g.approve(g.waits("write", fmt.Sprintf(`{"round":%d}`, round)))
		}
		require.Len(t, g.trust(), 3)
		require.NoError(t, ResetTrust(g.ctx, g.store, tool))
		require.Empty(t, g.trust())
	}
}

func TestTrustShowsEachToolOnTheAskListAsAsking(t *testing.T) {
	g := supervised(t, "{tools: {read: 1, write: 1, edit: 1, wipe: 1}, ask: [write, edit, read]}")
	for _, tool := range []string{"read", "write", "edit", "wipe"} {
		g.earns(tool, 1)
	}
	unasked := map[string]bool{}
	for _, standing := range g.trust() {
		unasked[standing.Tool] = standing.Unasked
	}
	require.Equal(t, map[string]bool{"read": false, "write": false, "edit": false, "wipe": true}, unasked)
}

func TestTrustFollowsThePolicyInForceAndNotItsFile(t *testing.T) {
	g := supervised(t, levels)
	g.earns("write", 1)
	g.write("store/policy.yaml", "{tools: {write: 3, other: 1}, ask: [write]}")
	require.True(t, g.trust()[0].Unasked)
	require.ErrorIs(t, ResetTrust(g.ctx, g.store, "other"), ErrNoTool)
}

func TestAResetPassesOverASlotThatHasOnlyABinding(t *testing.T) {
	g := supervised(t, levels)
	g.earns("write", 1)
	g.sign("ingress", g.guard.book.binding("tools/call", 0, nil), nil)
	require.NoError(t, ResetTrust(g.ctx, g.store, "write"))
	require.Empty(t, g.trust())
}
