package guard

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/calls"
	"github.com/tac/tac/internal/gateway/rpc"
)

func TestAGatewayWhoseSlotIsTakenUsesTheNext(t *testing.T) {
	g := supervised(t, levels)
	twin := g.start()
	g.meanwhile(func() { twin.permitted("read", `{"by":"twin"}`) })
	require.Equal(t, slot(1), g.permitted("read", "{}").Slot)
	g.meanwhile(func() { twin.permitted("read", "{}") })
	require.Equal(t, slot(3), g.permitted("read", "{}").Slot, "the very same call is a visit of its own too")
}

func TestAGatewayWhoseEpisodeIsClosedOpensTheNext(t *testing.T) {
	g := supervised(t, levels)
	g.permitted("read", "{}")
	g.meanwhile(func() { g.closeEpisode("mcp#0") })
	permit := g.permitted("read", "{}")
	require.Equal(t, wire.Slot{Episode: "mcp#1", Role: "agent"}, permit.Slot)
	require.Regexp(t, "^64-", permit.ID)
}

func TestACallIsJudgedAgainIfThePolicyChangesMeanwhile(t *testing.T) {
	g := supervised(t, levels)
	g.meanwhile(func() { g.apply("tools: {read: 1}") })
	require.Equal(t, 1, g.find(g.waits("read", "{}")).Level)
}

func TestAnOpenEpisodeTakesNoCallUnderAPolicyThatWasJustReplaced(t *testing.T) {
	g := supervised(t, levels)
	g.permitted("read", "{}")
	g.meanwhile(func() { g.apply("tools: {read: 1}") })
	g.waits("read", "{}")
}

func TestAGatewayGivesUpOnASlotAfterAHundredTries(t *testing.T) {
	w := newWorld(t, "")
	b, err := openBook(w.ctx, w.store)
	require.NoError(t, err)
	tries := 0
	require.ErrorIs(t, b.inNextSlot(w.ctx, func() error {
		tries++
		require.LessOrEqual(t, tries, 100)
		return errStale
	}), errStale)
	require.Equal(t, 100, tries)
}

func TestACallThatTheStoreRejectsIsNotTriedAgain(t *testing.T) {
	g := supervised(t, levels)
	g.editGrants(func(grants *wire.Grants) { grants.Observers[0].Enabled = false })
	require.Regexp(t, "^"+unjudged+`the store answers the receipt with rejected \(key_disabled\)`, g.try(g.task("read", "{}")).Refusal)
	require.Len(t, bodies[*wire.Binding](g.world), 1)
}

func TestACallCountsForNothingWhileTheObserverIsDown(t *testing.T) {
	g := supervised(t, levels)
	head := g.head()
	g.loseObserver()
	ruling := g.try(g.task("read", "{}"))
	require.Nil(t, ruling.Permit)
	require.NotNil(t, ruling.Policy)
	require.Equal(t, unjudged+"the observer: it is down", ruling.Refusal)
	require.Equal(t, head, g.head())
}

func TestACallMustLeaveRoomForItsPaths(t *testing.T) {
	g := supervised(t, levels)
	task := g.task("read", "{}")
	facts := len(g.do(task).Permit.Payload) - len(task.Line)
	g.loseObserver()
	task.Line = bytes.Repeat([]byte(" "), wire.MaxPayload-facts+1)
	require.Equal(t, unjudged+"with the paths that it leads to, it has more than 16777216 bytes", g.try(task).Refusal)
	task.Line = task.Line[1:]
	require.Equal(t, unjudged+"the observer: it is down", g.try(task).Refusal)
}

func TestAnUnsupervisedPolicyIsSignedAtTheFirstCall(t *testing.T) {
	g := unsupervised(t, levels)
	require.Empty(t, bodies[*wire.Series](g.world))
	g.write("store/policy.yaml", levels+"window: 0")
	g = g.restart()
	g.permitted("read", "{}")
	require.Equal(t, wire.Controller{Rule: "tac"}, g.plan().Controller)
}

func TestTheFirstCallNeedsTheRootsKey(t *testing.T) {
	g := unsupervised(t, levels)
	g.remove("store/root.key")
	require.Contains(t, g.try(g.task("read", "{}")).Refusal, unjudged+"the first call, new keys and a changed policy need the root's key")
}

func TestTheLoserOfARaceForTheFirstPolicyChangesNothing(t *testing.T) {
	g := unsupervised(t, levels)
	g.write("store/policy.yaml", "tools: {read: 0}")
	winner := g.start()
	first, err := nextPlan(g.ctx, g.store, winner.guard.policy, g.key("ingress").Public())
	require.NoError(t, err)
	winner.permitted("read", "{}")
	head := g.head()
	require.ErrorIs(t, g.guard.firstPlan(g.ctx), errStale, "it has another policy")
	require.ErrorIs(t, winner.guard.firstPlan(g.ctx), errStale, "it has the same policy")
	require.NoError(t, signPlan(g.ctx, g.store, nil, first, winner.guard.policy), "it signs the same plan")
	require.Equal(t, head, g.head())
}

const secrets = levels + `rules: [{name: no-Secrets, kind: norm, when: 'paths.exists(p, p.endsWith(".env"))'}]` + "\n"

// withheld sends a call that must be refused and logged without its content, and returns what was logged.
func (g *gateway) withheld(arguments string) Call {
	g.t.Helper()
	g.refuses("write", arguments)
	all := g.logged()
	logged := all[len(all)-1]
	require.True(g.t, logged.Withheld)
	require.NotContains(g.t, string(logged.payload), "hunter2")
	return logged
}

func TestACallThatTouchesSecretsIsLoggedWithItsSecretPathsAlone(t *testing.T) {
	g := supervised(t, secrets)
	place := g.permitted("read", "{}").Facts.Place.Digest
	logged := g.withheld(`{"source":"hunter2","path":".env","content":"hunter2"}`)
	require.JSONEq(t, `{"path":".env"}`, string(logged.Arguments))
	require.Equal(t, []any{"write", 1, "editor", place, []string{g.path("work/.env")}}, []any{logged.Tool, logged.Level, logged.Client, logged.Place, logged.Files})
	require.Equal(t, []Rule{{Kind: "norm", Name: "no-Secrets", When: `paths.exists(p, p.endsWith(".env"))`}}, logged.Rules)
}

func TestEachSecretPathOfACallIsLogged(t *testing.T) {
	g := supervised(t, secrets)
	logged := g.withheld(`{"paths":["a.env","hunter2","a.env"],"file":"b.env","target":"c.env"}`)
	require.JSONEq(t, `{"paths":["a.env","a.env"],"file":"b.env","target":"c.env"}`, string(logged.Arguments))
}

func TestAnAmbiguousCallThatNamesASecretIsLoggedWithoutItsContent(t *testing.T) {
	g := supervised(t, secrets+"shadow: true")
	logged := g.withheld(`{"path":".env","env":{"Path":"a","PATH":"hunter2"}}`)
	require.JSONEq(t, `{"path":".env"}`, string(logged.Arguments))
	require.Equal(t, []Rule{{Kind: "norm", Name: "one reading"}}, logged.Rules)
}

func TestNoPathIsLoggedUnlessItIsSecretByItself(t *testing.T) {
	g := supervised(t, levels+`rules: [{name: secret, kind: veto, when: 'args.password != ""'}, {name: other, kind: veto, when: 'true'}]`)
	logged := g.withheld(`{"path":"hunter2","password":"hunter2"}`)
	require.JSONEq(t, "{}", string(logged.Arguments))
	require.Len(t, logged.Rules, 2, "the rules are not run again on what is left")
}

func TestACallThatNamesTheStoreIsLoggedWithoutItsContentEvenInShadow(t *testing.T) {
	g := supervised(t, levels+"shadow: true")
	logged := g.withheld(fmt.Sprintf(`{"path":%q,"content":"hunter2"}`, g.path("store/admin.token")))
	require.Equal(t, []Rule{{Kind: "veto", Name: "own files"}}, logged.Rules)
	require.Equal(t, []string{g.path("store/admin.token")}, logged.Files)
}

func TestASecretThatShadowLetsThroughReachesTheServerWhole(t *testing.T) {
	g := supervised(t, secrets+"shadow: true")
	const arguments = `{"path":".env","content":"hunter2"}`
	permit := g.permitted("write", arguments)
	require.Equal(t, message("write", arguments), string(permit.Line))
	require.Equal(t, permit.Line, calls.Line(permit.Payload))
}

func TestACallThatNoSecretRuleRefusesKeepsItsContent(t *testing.T) {
	g := supervised(t, levels+`rules: [{name: secret, kind: veto, when: '!has(args.allowed)'}]`)
	const arguments = `{"path":"a","allowed":true}`
	require.Equal(t, message("read", arguments), string(g.permitted("read", arguments).Line))
}

func TestASecretRuleOfEitherKindAmongOthersWithholdsTheContent(t *testing.T) {
	for _, kind := range []string{"norm", "veto"} {
		g := supervised(t, levels+`rules:
  - {name: before, kind: risk, when: 'true'}
  - {name: stay-in-docs, kind: norm, when: 'true'}
  - {name: my-secret-files, kind: `+kind+`, when: 'paths.exists(p, p.endsWith(".env"))'}
  - {name: after, kind: veto, when: 'true'}`)
		logged := g.withheld(`{"paths":["hunter2",".env","hunter2"],"content":"hunter2"},"_meta":{"a":"hunter2"},"extra":"hunter2"`)
		require.JSONEq(t, `{"paths":".env"}`, string(logged.Arguments))
		require.Len(t, logged.Rules, 4)
	}
}

func TestAnInputThatNamesASecretIsLoggedWithoutItsContent(t *testing.T) {
	g := supervised(t, secrets)
	g.refusesTask(g.input(g.begins("read", "{}"), `{"q":{"path":".env","content":"hunter2"}}`))
	logged := g.logged()[1]
	require.True(t, logged.Withheld)
	require.NotContains(t, string(logged.payload), "hunter2")
}

func TestNoFileOrWarningHoldsWhatACallWithSecretsLeftOut(t *testing.T) {
	paths := strings.Fields("a.env A.env b,c.env d#.env é.env 1.env 2.env 3.env 4.env 5.env 6.env 7.env")
	for _, start := range []func(*testing.T, string) *gateway{supervised, unsupervised} {
		g := start(t, strings.Replace(secrets, "{read", "{prompts/get: 0, read", 1))
		logged := g.withheld(fmt.Sprintf(`{"my.paths":%s,"content":"hunter2"}`, rpc.Encode(paths)))
		require.ElementsMatch(t, paths, rpc.Decode[map[string][]string](logged.Arguments)["my.paths"])
		g.refusesTask(g.taskOf(`{"id":"hunter2","method":"prompts/get","params":{"name":"hunter2","arguments":{"file":".env"}}}`))
		require.Equal(t, "prompts/get", g.logged()[1].Tool)
		g.stop()
		require.NotContains(t, g.diagnostics.String(), "hunter2")
		for name, text := range g.filesIn("store") {
			require.NotContains(t, text, "hunter2", name)
		}
	}
}

func TestASecretRuleThatCannotBeEvaluatedWithholdsTheContent(t *testing.T) {
	g := supervised(t, levels+`rules: [{name: no-secret-text, kind: veto, when: 'args.body != ""'}]`)
	require.JSONEq(t, "{}", string(g.withheld(`{"path":"a","content":"hunter2"}`).Arguments))
}

func TestWhatIsLoggedOfACallWithSecretsDependsOnItsSecretPathsAlone(t *testing.T) {
	g := supervised(t, secrets)
	want := g.withheld(`{"path":".env"}`).payload
	require.Equal(t, want, g.withheld(`{"path":".env","value":"/hunter2","n":1}`).payload)
	largest := g.task("write", `{"path":".env"}`)
	largest.Line = append(largest.Line, bytes.Repeat([]byte(" "), wire.MaxPayload-len(largest.Line))...)
	require.Contains(t, g.refusesTask(largest), "counts as a violation")
	require.Equal(t, want, g.logged()[2].payload)
}
