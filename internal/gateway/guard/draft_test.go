package guard

import (
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/relay"
	"github.com/tac/tac/internal/gateway/rpc"
)

// listing returns the command of a server that answers every request with those tools.
func listing(tools string) []string {
	return []string{"sh", "-c", `while read -r line; do id=${line#*'"id":'}; [ "$id" = "$line" ] ||
		echo "{\"jsonrpc\":\"2.0\",\"id\":${id%%,*},\"result\":{\"tools\":$0}}"; done`, tools}
}

func (w *world) problems(d *Draft) []string {
	w.t.Helper()
	problems, err := d.Check()
	require.NoError(w.t, err)
	return problems
}

const noWirte = `the policy names the tool "wirte", which the server does not list`

func TestADraftIsCheckedAgainstTheToolsThatAGatewayLastSaw(t *testing.T) {
	g := supervised(t, levels)
	require.Empty(t, g.problems(g.draft(levels)))
	require.Equal(t, []string{noWirte}, g.problems(g.draft("tools: {read: 0, wirte: 3}")))
}

func TestADraftIsCheckedAgainstTheServerThatIsGiven(t *testing.T) {
	w := emptyWorld(t)
	require.Equal(t, []string{noWirte}, w.problems(w.draft("tools: {read: 0, wirte: 3}", listing(serverTools)...)))
	_, err := w.draft(levels).Check()
	require.ErrorIs(t, err, ErrNoTools)
}

func TestADraftNeedsItsFileAndItsServer(t *testing.T) {
	w := newWorld(t, levels)
	_, err := ReadDraft(w.ctx, w.store, w.path("missing.yaml"), nil, io.Discard)
	require.ErrorIs(t, err, fs.ErrNotExist)
	_, err = ReadDraft(w.ctx, w.store, "", []string{w.path("no-server")}, io.Discard)
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestASupervisedDraftCannotBeAppliedWithoutKnowingTheTools(t *testing.T) {
	g := supervised(t, levels)
	g.write("store/tools.json", `{"digest":"whole","tools":"damaged"}`)
	d := g.draft("tools: {read: 1}")
	_, err := d.Check()
	require.ErrorIs(t, err, ErrNoTools)
	require.ErrorIs(t, d.Apply(g.ctx, nil), ErrNoTools)
}

func TestADraftCannotChangeTheWindow(t *testing.T) {
	g := supervised(t, levels)
	const fixed = "this store's window is 7 for life, and the policy says 9: another window needs a new store"
	d := g.draft(levels + "window: 9")
	require.Equal(t, []string{fixed}, g.problems(d))
	require.EqualError(t, d.Apply(g.ctx, nil), fixed)
}

func TestAToolThatNoLongerOnlyReadsCannotKeepLevel0(t *testing.T) {
	w := newWorld(t, "tools: {read: 0}")
	w.tools = toolsOf(`[{"name":"read","inputSchema":{"properties":{"path":{}}},"annotations":{"readOnlyHint":true}}]`)
	w.start().quietly(relay.NoteTools{Tools: toolsOf(serverTools)})
	require.Equal(t, []string{`the tool "read" has level 0, and no longer says that it only reads its paths: raise its level`},
		w.problems(w.draft("tools: {read: 0}")))
	require.Empty(t, w.problems(w.draft("tools: {read: 1}")))
	w.options.Server = []string{"server@2"}
	w.start().quietly(relay.NoteTools{Tools: toolsOf(serverTools)})
	require.Len(t, w.problems(w.draft("{tools: {read: 0}, shadow: true}")), 1, "nor for another server, nor in shadow")
}

func TestChangesShowsEachLineAndEachDefinitionThatWouldBeAccepted(t *testing.T) {
	g := supervised(t, "tools: {read: 0, write: 1, edit: 2}")
	require.Empty(t, g.draft("# The same.\ntools: {edit: 2, read: 0, write: 1}").Changes())
	require.Equal(t, []string{
		"- shadow: false", "+ shadow: true", "-     edit: 2", "-     read: 0", "+     read: 1", "+     wipe: 3",
		`accepts the tool {"name":"wipe"} at level 3`,
	}, g.draft("{shadow: true, tools: {read: 1, wipe: 3, write: 1}}").Changes())
}

func TestChangesCannotHideAnything(t *testing.T) {
	g := supervised(t, "tools: {read: 0, a\u3164: 1}")
	g.do(relay.NoteTools{Tools: toolsOf("[{\"name\":\"read\",\"x\":\"\u3164\"}]")})
	require.Equal(t, []string{`-     a\u3164: 1`, `+     b\u3164: 1`, `accepts the tool {"name":"read","x":"\u3164"} at level 0`},
		g.draft("tools: {read: 0, b\u3164: 1}").Changes())
}

func TestAnotherServerWaitsUntilItIsAccepted(t *testing.T) {
	g := supervised(t, levels)
	g.options.Server = []string{"server", "other"}
	g = g.restart()
	g.quietly(relay.NoteTools{Tools: g.tools})
	require.Contains(t, g.refuses("read", "{}"), `rule "other server"`)
	d := g.draft(levels)
	require.Equal(t, []string{`accepts another server: ["server" "other"]`}, d.Changes())
	require.NoError(t, d.Apply(g.ctx, nil))
	g.permitted("read", "{}")
}

func TestPinsOfFormat2StayPartialUntilAPolicyIsApplied(t *testing.T) {
	g := supervised(t, "tools: {}")
	partial := readOffering(g.path("store"))
	partial.Whole = false
	g.write("store/tools.json", string(rpc.Encode(partial)))
	g.apply("tools: {}")
	require.Empty(t, g.draft("tools: {}").Changes())
	g = g.restart()
	require.Equal(t, []string{"warning: the pins cover only part of each tool's definition, until you run: tacctl policy apply", g.waitsHere()}, g.greeting)
	g.quietly(relay.NoteTools{Tools: g.tools})
	require.Equal(t, []string{"pins all of each tool's definition"}, g.draft("tools: {}").Changes())
}

func TestAnAppliedDraftCountsAtOnceAndReplacesTheStoresFile(t *testing.T) {
	g := supervised(t, levels)
	g.permitted("read", "{}")
	const text = "# With its comments.\ntools: {read: 1}"
	g.apply(text)
	require.Equal(t, text, g.read("store/policy.yaml"))
	g.waits("read", "{}")
	inForce, err := PolicyInForce(g.ctx, g.store)
	require.NoError(t, err)
	require.Contains(t, string(inForce), "read: 1")

	head := g.head()
	d, err := ReadDraft(g.ctx, g.store, "", nil, io.Discard)
	require.NoError(t, err)
	require.NoError(t, d.Apply(g.ctx, nil))
	require.Equal(t, head, g.head(), "the store's own file is in force already")
}

func TestApplyingLeavesAStoresFileThatHasEditsOfItsOwn(t *testing.T) {
	g := supervised(t, levels)
	g.write("store/policy.yaml", "tools: {read: 3}")
	g.apply("tools: {read: 1}")
	require.Equal(t, "tools: {read: 3}", g.read("store/policy.yaml"))
	g.write("store/policy.yaml", "half an edit")
	g.apply("tools: {read: 2}")
	require.Equal(t, "half an edit", g.read("store/policy.yaml"))
}

func TestApplyingNeedsTheRootsKey(t *testing.T) {
	g := supervised(t, levels)
	g.remove("store/root.key")
	d := g.draft("tools: {read: 1}")
	require.ErrorIs(t, d.Apply(g.ctx, nil), fs.ErrNotExist)
	require.Regexp(t, `^the store answers the series with rejected \(bad_signature\)`, d.Apply(g.ctx, g.key("stranger")))
	require.Equal(t, levels, g.read("store/policy.yaml"))
	require.NoError(t, d.Apply(g.ctx, g.key("root")))
}

func TestApplyingGrantsANewApproverKey(t *testing.T) {
	g := supervised(t, levels)
	g.putKey("approver", "new")
	d := g.draft(levels)
	require.Equal(t, []string{"grants the new approver.key to the approver operator, and revokes the former key"}, d.Changes())
	require.NoError(t, d.Apply(g.ctx, nil))
	require.Equal(t, []wire.ApproverGrant{g.approverGrant("operator", "approver", "new")}, g.grants().Approvers)
	g.putKey("approver", "approver")
	require.Empty(t, g.draft(levels).Changes(), "the former key does not come back")
}

func TestANewApproverKeyAndANewPolicyAreAppliedTogether(t *testing.T) {
	g := supervised(t, levels)
	g.putKey("approver", "new")
	g.apply("tools: {read: 1}")
	g.approve(g.waits("read", "{}"))
}

func TestApplyingGrantsNoKeyThatIsAnothersOrMissingOrForARevokedOperator(t *testing.T) {
	g := supervised(t, levels)
	require.NoError(t, g.addApprover("night", "night"))
	g.putKey("approver", "night")
	require.Empty(t, g.draft(levels).Changes())
	g.remove("store/approver.key")
	require.Empty(t, g.draft(levels).Changes())
	require.NoError(t, RevokeApprover(g.ctx, g.store, nil, "operator"))
	g.putKey("approver", "new")
	require.Empty(t, g.draft(levels).Changes())
}

func TestADraftForAnUnsupervisedStoreNeedsNoToolsAndGetsNoPins(t *testing.T) {
	g := unsupervised(t, "tools: {read: 0}")
	g.permitted("read", "{}")
	d := g.draft("{tools: {read: 3}, pinned: {server: other}}")
	require.Equal(t, []string{"-     read: 0", "+     read: 3"}, d.Changes())
	require.NoError(t, d.Apply(g.ctx, nil))
	require.Contains(t, g.refuses("read", "{}"), "needs autonomy level 3")
}

func TestNothingIsAppliedBeforeAnUnsupervisedStoresFirstCall(t *testing.T) {
	g := unsupervised(t, levels)
	g.quietly(relay.NoteTools{Tools: g.tools})
	d := g.draft(levels + "window: 9")
	require.Empty(t, g.problems(d))
	require.EqualError(t, d.Apply(g.ctx, nil), "the store has had no call, so its gateway will take the file as it is")
	_, err := PolicyInForce(g.ctx, g.store)
	require.ErrorIs(t, err, consumer.ErrUnknownSeries)
}

// signWithoutText has the root sign the next standing plan with no payload, as in format 1.
func (w *world) signWithoutText(policyDigest wire.Digest) {
	plan := w.plan()
	plan.Version, plan.PolicyDigest = plan.Version+1, policyDigest
	w.sign("root", plan, nil)
}

const noText = "the store does not hold the text of the policy that is in force"

func TestADraftReplacesAPolicyWhoseTextIsNotInTheLog(t *testing.T) {
	g := unsupervised(t, levels)
	g.permitted("read", "{}")
	g.signWithoutText(wire.Sum([]byte("unknown")))
	_, err := PolicyInForce(g.ctx, g.store)
	require.EqualError(t, err, noText)
	require.Equal(t, unjudged+noText, g.try(g.task("read", "{}")).Refusal)
	d := g.draft("tools: {read: 0}")
	require.Equal(t, []string{"the policy in force is not on record, so this one replaces it whole"}, d.Changes())
	require.NoError(t, d.Apply(g.ctx, nil))
	require.Equal(t, levels, g.read("store/policy.yaml"))
	g.permitted("read", "{}")
}

func TestAPolicysTextMayComeFromAnEarlierPlan(t *testing.T) {
	g := supervised(t, levels)
	g.signWithoutText(g.plan().PolicyDigest)
	text, err := PolicyInForce(g.ctx, g.store)
	require.NoError(t, err)
	require.Equal(t, g.plan().PolicyDigest, wire.Sum(text))
}

func TestEachOfManyPoliciesCountsAtOnceEvenAFormerOne(t *testing.T) {
	g := supervised(t, "tools: {write: 1}")
	for n, level := range []int{2, 3, 1, 2} {
		g.waits("write", fmt.Sprintf(`{"before":%d}`, n))
		text := fmt.Sprintf("tools: {write: %d}", level)
		g.apply(text)
		require.Equal(t, level, g.find(g.waits("write", fmt.Sprintf(`{"after":%d}`, n))).Level)
		require.Equal(t, text, g.read("store/policy.yaml"))
	}
}

func TestShadowEndsWithThePolicyThatSaidSo(t *testing.T) {
	g := supervised(t, levels+"shadow: true")
	g.runs("wipe", `{"n":1}`)
	g.apply(levels)
	require.False(t, *g.plan().Shadow)
	g.waits("wipe", `{"n":2}`)
}

func TestChangesShowsEachToolThatHasChanged(t *testing.T) {
	g := supervised(t, levels)
	long := strings.Repeat("x", 5000)
	g.quietly(relay.NoteTools{Tools: toolsOf(`[{"name":"read","x":1},{"name":"hidden"},{"name":"write"},{"name":"edit","x":"` + long + `"},{"name":"wipe","x":1}]`)})
	require.Equal(t, []string{
		`accepts the tool {"name":"read","x":1} at level 0`, `accepts the tool {"name":"edit","x":"` + long + `"} at level 2`,
		`accepts the tool {"name":"wipe","x":1} at level 3`,
	}, g.draft(levels).Changes())
}

func TestApplyingSignsWhatWasShownAndNotALaterEdit(t *testing.T) {
	g := supervised(t, levels)
	d := g.draft("tools: {write: 3}")
	g.write("draft.yaml", "tools: {write: 0}")
	require.NoError(t, d.Apply(g.ctx, nil))
	g.restart().waits("write", "{}")
}

func TestANewApproverKeyIsAppliedWithARootsKeyFromElsewhere(t *testing.T) {
	g := supervised(t, levels)
	g.remove("store/root.key")
	g.putKey("approver", "new")
	require.NoError(t, g.draft("tools: {read: 1}").Apply(g.ctx, g.key("root")))
	g.approve(g.waits("read", "{}"))
}

func TestADraftCannotShortenTheWindowOrLiftIt(t *testing.T) {
	g := supervised(t, levels)
	for _, window := range []string{"0", "6"} {
		require.ErrorContains(t, g.draft(levels+"window: "+window).Apply(g.ctx, nil), "for life")
	}
}
