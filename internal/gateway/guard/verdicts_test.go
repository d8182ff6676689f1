package guard

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/relay"
)

const (
	final    = "a person has denied this call, and that is final"
	replaced = "it no longer waits under this ID: if the agent sends it again, it gets another"
	tooLate  = "its approval has been used"
)

func TestAVerdictIsInTheArchiveAtOnce(t *testing.T) {
	g := supervised(t, levels)
	g.editGrants(func(grants *wire.Grants) { grants.Approvers[0].KeyEpoch = 4 })
	id := g.waits("write", "{}")
	g.quietly(relay.Verdict{ID: id, Verdict: wire.Approve})
	require.True(t, g.published())
	require.Equal(t, wire.Approve, g.find(id).Verdict)
}

func TestSayingTheSameAgainChangesNothing(t *testing.T) {
	g := supervised(t, levels)
	approved, denied := g.waits("write", `{"n":1}`), g.waits("write", `{"n":2}`)
	g.approve(approved)
	g.deny(denied)
	head := g.head()
	g.approve(approved)
	g.deny(denied)
	require.Equal(t, head, g.head())
}

func TestNoSpellingOfADeniedCallCanBeApproved(t *testing.T) {
	g := supervised(t, levels)
	denied, other := g.waits("write", `{"path":"a"}`), g.waits("write", `{"path":"./a"}`)
	g.deny(denied)
	require.EqualError(t, g.decide(denied, wire.Approve), final)
	require.EqualError(t, g.decide(other, wire.Approve), final)
	require.Empty(t, g.pending())
}

func TestADenialWithdrawsAnUnusedApproval(t *testing.T) {
	g := supervised(t, levels)
	id := g.waits("write", "{}")
	g.approve(id)
	permit := g.permitted("write", "{}")
	g.deny(id)
	g.deny(id)
	require.Equal(t, "its approval has just been used or withdrawn", g.refusesTask(relay.Claim{Permit: permit}))
	require.Equal(t, deniedText(id), g.refuses("write", "{}"))
	call := g.find(id)
	require.Equal(t, []any{"operator", wire.Deny, ""}, []any{call.Approver, call.Verdict, call.Ending})
	require.Equal(t, wire.Failed, bodies[*wire.Result](g.world)[0].Ending)
	require.True(t, g.published())
}

func TestAnApprovalThatHasBeenUsedCannotBeWithdrawn(t *testing.T) {
	g := supervised(t, levels)
	id := g.waits("write", "{}")
	g.approve(id)
	shown := g.find(id)
	permit := g.begins("write", "{}")
	require.EqualError(t, Decide(g.ctx, g.store, nil, shown, wire.Deny), tooLate, "it began while the person was looking at it")
	require.Equal(t, "indeterminate", g.find(id).Ending)
	g.quietly(relay.Settle{Slot: permit.Slot, Ending: wire.Done})
	require.EqualError(t, g.decide(id, wire.Deny), tooLate)
	require.EqualError(t, g.decide(id, wire.Approve), tooLate)
}

func TestACallThatNeverWaitedTakesNoVerdict(t *testing.T) {
	g := supervised(t, levels)
	id := g.runs("read", "{}").ID
	for _, verdict := range []wire.Verdict{wire.Deny, wire.Approve} {
		require.Regexp(t, `^the store answers the approval with rejected \(not_approvable\)`, g.decide(id, verdict))
	}
	g.permitted("read", "{}")
}

func TestACallThatWasReplacedCanBeDeniedButNotApproved(t *testing.T) {
	g := supervised(t, levels)
	id := g.waits("write", "{}")
	g.earns("write", 1)
	g.permitted("write", "{}")
	require.EqualError(t, g.decide(id, wire.Approve), replaced)
	g.deny(id)
	require.Equal(t, deniedText(id), g.refuses("write", "{}"))
}

func TestALapsedApprovalCannotBeRenewed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := supervised(t, levels)
		approved, waiting := g.waits("edit", `{"n":1}`), g.waits("edit", `{"n":2}`)
		g.approve(approved)
		time.Sleep(24 * time.Hour)
		require.EqualError(t, g.decide(approved, wire.Approve), replaced)
		g.approve(waiting)
	})
}

func TestACallThatThePolicyNowForbidsCannotBeApproved(t *testing.T) {
	g := supervised(t, levels)
	allowed, vetoed, unlisted := g.waits("write", `{"path":"ok"}`), g.waits("write", `{"path":"a"}`), g.waits("edit", `{"path":"ok"}`)
	g.apply("tools: {write: 1}\n" + rule("veto", `!paths.all(p, p.endsWith("/ok"))`))
	require.EqualError(t, g.decide(vetoed, wire.Approve), `the policy now forbids it: veto "my-veto"`)
	require.EqualError(t, g.decide(unlisted, wire.Approve), `the policy now forbids it: veto "unlisted tool"`)
	g.deny(vetoed)
	g.approve(allowed)
}

func TestACallOfFormat2IsCheckedUnderTheServersFolders(t *testing.T) {
	g := supervised(t, levels+rule("veto", `!paths.all(p, p.endsWith("/work/a"))`))
	id := g.signBare("mcp", message("write", `{"path":"a"}`))
	require.Equal(t, id, g.waits("write", `{"path":"a"}`))
	g.approve(id)
	require.Equal(t, id, g.begins("write", `{"path":"a"}`).ID)
}

func TestALaterNormOnAnyReadingOfAnyPathPreventsAnApproval(t *testing.T) {
	g := supervised(t, levels)
	g.link("work/link", "work/bad")
	g.link("work/bad", "fine")
	var waiting []string
	for _, paths := range []string{`["bad","a","b"]`, `["a","bad","b"]`, `["a","b","bad"]`, `["a","link"]`} {
		waiting = append(waiting, g.waits("write", `{"paths":`+paths+`}`))
	}
	deferred := g.waits("write", `{"paths":["a","b"]}`)
	g.apply(levels + "ask: [write]\n" + rule("norm", `paths.exists(p, p.endsWith("/bad"))`))
	for _, id := range waiting {
		require.ErrorContains(t, g.decide(id, wire.Approve), "the policy now forbids it")
	}
	g.approve(deferred)
}

func TestADenialInADialogIsInTheArchiveAtOnce(t *testing.T) {
	g := supervised(t, levels)
	g.quietly(relay.Verdict{ID: g.waits("write", "{}"), Verdict: wire.Deny})
	require.True(t, g.published())
}

func TestAKeyWithoutAGrantWithdrawsNothing(t *testing.T) {
	g := supervised(t, levels)
	id := g.waits("edit", "{}")
	g.approve(id)
	require.Error(t, Decide(g.ctx, g.store, g.key("stranger"), g.find(id), wire.Deny))
	require.Equal(t, id, g.begins("edit", "{}").ID)
}

func TestWhateverForbidsACallNowPreventsItsApproval(t *testing.T) {
	w := newWorld(t, levels)
	w.tools = toolsOf(`[{"name":"write","inputSchema":{"properties":{"n":{"type":"integer"}}}}]`)
	g := w.start()
	g.link("work/link", "work/bad")
	g.link("work/bad", "fine")
	waiting := map[string]string{}
	for arguments, why := range map[string]string{
		`{"path":"a"},"inputResponses":{"q":{"paths":["x","link"]}}`: `veto "my-veto"`,
		`{"path":"b"},"inputResponses":{"path":"bad","file":"x"}`:    `veto "my-veto"`,
		`{"n":"1"}`: `veto "argument types"`,
	} {
		waiting[g.waits("write", arguments)] = why
	}
	allowed := g.waits("write", `{"path":"c","n":1},"inputResponses":{"path":"link/../x"}`)
	g.apply("tools: {write: 1}\n" + rule("veto", `paths.exists(p, p.endsWith("/bad")) || has(args.n) && args.n == 2`))
	for id, why := range waiting {
		require.EqualError(t, g.decide(id, wire.Approve), "the policy now forbids it: "+why)
	}
	g.approve(allowed)
}

func TestAnApprovedCallCanBeDeniedAfterAKeyHasLostItsGrant(t *testing.T) {
	for _, key := range []string{"approver", "agent", "observer"} {
		t.Run(key, func(t *testing.T) {
			g := supervised(t, levels)
			other, id := g.waits("edit", `{"n":1}`), g.waits("edit", "{}")
			g.approve(id)
			g.putKey(key, "new")
			if key == "approver" {
				require.NoError(t, AddApprover(g.ctx, g.store, nil, "operator", g.key("new").Public()))
			}
			g = g.restart()
			g.deny(id)
			require.True(t, g.published())
			require.Equal(t, deniedText(id), g.refuses("edit", "{}"))
			logged := g.logged()
			require.Equal(t, []string{other, id}, ids(logged))
			require.Empty(t, logged[0].Verdict)
			require.Equal(t, []any{"operator", wire.Deny, ""}, []any{logged[1].Approver, logged[1].Verdict, logged[1].Ending})
			g.waits("edit", `{"n":1}`)
		})
	}
}

func TestOnlyADenialInTheGatewaysOwnSeriesIsShownAsOne(t *testing.T) {
	g := supervised(t, levels)
	id := g.waits("edit", "{}")
	other := g.plan()
	other.Series = "other"
	g.sign("root", other, g.guard.policy.Text)
	g.sign("ingress", &wire.Binding{
		Audience: "test", Series: "other", Role: "agent", Agent: "agent", Operation: "withdrawn by x", Resource: id, PayloadDigest: wire.Sum(nil),
	}, nil)
	require.NoError(t, ResetTrust(g.ctx, g.store, ""))
	require.Equal(t, "server", bodies[*wire.Binding](g.world)[2].Resource, "a reset names no call")
	require.Empty(t, g.logged()[0].Verdict)
	g.approve(id)
}

func TestADialogsDenialCountsWhateverTheCallsStateIsByThen(t *testing.T) {
	g := supervised(t, levels)
	approved, lapsed, spelt := g.waits("wipe", `{"n":1}`), g.waits("wipe", `{"n":2}`), g.waits("wipe", `{"path":"./a"}`)
	g.approve(approved)
	g.approve(lapsed)
	g.ahead = 25 * time.Hour
	require.NotEqual(t, lapsed, g.waits("wipe", `{"n":2}`))
	g.ahead = 0
	g.deny(g.waits("wipe", `{"path":"a"}`))
	for _, id := range []string{approved, lapsed, spelt} {
		g.quietly(relay.Verdict{ID: id, Verdict: wire.Deny})
		require.Equal(t, wire.Deny, g.find(id).Verdict)
	}
}

func TestAVerdictFailsIfTheOppositeOneHasJustBeenGiven(t *testing.T) {
	g := supervised(t, levels)
	for first, second := range map[wire.Verdict]wire.Verdict{wire.Approve: wire.Deny, wire.Deny: wire.Approve} {
		call := g.find(g.waits("wipe", `{"first":"`+string(first)+`"}`))
		b, err := openBook(g.ctx, g.store)
		require.NoError(t, err)
		require.NoError(t, g.decide(call.ID, first))
		require.ErrorContains(t, b.decide(g.ctx, g.guard.dispatcher, nil, call, second, time.Now()), "conflicting_duplicate")
	}
}

func TestAnApprovalNeedsItsToolListedButNotTheServerThatWasLastSeen(t *testing.T) {
	g := supervised(t, levels)
	first, second, dropped := g.waits("wipe", `{"n":1}`), g.waits("wipe", `{"n":2}`), g.waits("edit", "{}")
	g.apply("tools: {wipe: 3}")
	require.EqualError(t, g.decide(dropped, wire.Approve), `the policy now forbids it: veto "unlisted tool"`)
	g.options.Server = []string{"other"}
	g.start().do(relay.NoteTools{Tools: toolsOf(`[{"name":"wipe","x":1}]`)})
	g.approve(first)
	g.remove("store/tools.json")
	g.approve(second)
}

func TestAnApprovalThatIsWithdrawnWhileClaimsAreWithheldNeverRuns(t *testing.T) {
	g := supervised(t, levels+"ask: [read]")
	for _, tool := range []string{"read", "wipe"} {
		id := g.waits(tool, "{}")
		g.approve(id)
		permit := g.permitted(tool, "{}")
		g.write("store/archive.jsonl.withheld", "a recovery\n")
		g.deny(id)
		require.True(t, g.published())
		require.NoError(t, g.store.Release(g.ctx))
		require.Equal(t, deniedText(id), g.refuses(tool, "{}"))
		require.Equal(t, deniedText(id), g.refusesTask(relay.Claim{Permit: permit}))
		require.Equal(t, "failed", g.find(id).Ending)
	}
}

// withholdingLog is the database of a node that withholds its claims. Something happens whenever it says so.
type withholdingLog struct {
	storage.Log
	storage.Withholder
	happen func()
}

func (l withholdingLog) Withheld(context.Context) error {
	l.happen()
	return storage.ErrWithheld
}

func TestADenialIsTooLateIfTheCallBeginsJustAfterItsClaimWasWithheld(t *testing.T) {
	g := supervised(t, levels)
	id := g.waits("wipe", "{}")
	g.approve(id)
	node := g.through(func(log storage.Log) storage.Log {
		return withholdingLog{Log: log, happen: func() { g.begins("wipe", "{}") }}
	})
	require.EqualError(t, Decide(g.ctx, node, nil, g.find(id), wire.Deny), tooLate)
}
