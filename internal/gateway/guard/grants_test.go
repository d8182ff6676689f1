package guard

import (
	"io/fs"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
)

func (w *world) approverGrant(name, keyID, key string) wire.ApproverGrant {
	return wire.ApproverGrant{
		Approver: name, KeyID: keyID, Algorithm: wire.Ed25519, PublicKey: w.key(key).Public().Hex(), Enabled: true,
		Subjects: []string{"mcp"}, Roles: []string{"agent"}, Audiences: []string{"test"},
	}
}

func (w *world) addApprover(name, key string) error {
	return AddApprover(w.ctx, w.store, nil, name, w.key(key).Public())
}

func TestTheFirstRunGrantsItsKeysNoMoreThanTheyNeed(t *testing.T) {
	g := supervised(t, levels)
	grants, subjects, roles, audiences := g.grants(), []string{"mcp"}, []string{"agent"}, []string{"test"}
	require.Equal(t, &wire.Grants{
		Schema: grants.Schema, Audience: "test", Version: 1,
		Agents: []wire.AgentGrant{{
			Agent: "agent", KeyID: "agent", Algorithm: wire.Ed25519, PublicKey: g.key("agent").Public().Hex(), Enabled: true, MaxAutonomy: 3,
			Subjects: subjects, Roles: roles, Audiences: audiences, Operations: []string{"tools/call"}, Resources: []string{"server"},
		}},
		Observers: []wire.ObserverGrant{{
			Issuer: "observer", KeyID: "observer", Algorithm: wire.Ed25519, PublicKey: g.key("observer").Public().Hex(), Enabled: true,
			Subjects: subjects, Roles: roles, Audiences: audiences, EvidenceTypes: []string{"policy-rules"},
		}},
		Approvers: []wire.ApproverGrant{g.approverGrant("operator", "approver", "approver")},
	}, grants)
}

func TestTheStandingPlanNamesThePolicyAndTheIngress(t *testing.T) {
	g := supervised(t, levels+"window: 9")
	text, err := PolicyInForce(g.ctx, g.store)
	require.NoError(t, err)
	plan := g.plan()
	require.Equal(t, &wire.Series{
		Schema: plan.Schema, PayloadBinding: plan.PayloadBinding, Series: "mcp", Version: 1, Audience: "test", Subject: "mcp", Domain: "mcp",
		Controller: wire.Controller{Rule: "tac", Earn: "approved", Window: new(9)}, Shadow: new(false), PolicyDigest: wire.Sum(text),
		DecisionClass: "tool-call", EvidenceType: "policy-rules", VerifierVersion: "1", Roles: []string{"agent"}, EpisodeVisits: 64,
		IngressAlgorithm: wire.Ed25519, IngressKey: g.key("ingress").Public().Hex(),
	}, plan)
}

func TestANewIngressKeyIsSignedIntoThePlan(t *testing.T) {
	g := supervised(t, levels)
	g.putKey("ingress", "new")
	g.restart().permitted("read", "{}")
	require.Equal(t, g.key("new").Public().Hex(), g.plan().IngressKey)
}

func TestANewAgentKeyTakesAllTrustAndTheFormerDoesNotComeBack(t *testing.T) {
	g := supervised(t, levels)
	g.earns("write", 1)
	g.putKey("agent", "new")
	g.restart().waits("write", "{}")
	g.putKey("agent", "agent")
	require.Regexp(t, "^the agent's key has been revoked or replaced, and is not granted again", g.refusedStart().Error())
	require.Equal(t, g.key("new").Public().Hex(), g.grants().Agents[0].PublicKey)
}

func TestAFormerObserverKeyDoesNotComeBack(t *testing.T) {
	g := unsupervised(t, levels)
	g.putKey("observer", "new")
	g.restart()
	g.putKey("observer", "observer")
	g.options.Supervised = true
	require.Regexp(t, "^the observer's key has been revoked or replaced, and is not granted again", g.refusedStart().Error())
	require.Equal(t, g.key("new").Public().Hex(), g.grants().Observers[0].PublicKey)
}

func TestANewKeyDoesNotTakeThePlaceOfOneThatIsRevoked(t *testing.T) {
	g := supervised(t, levels)
	g.editGrants(func(grants *wire.Grants) {
		grants.Agents[0].Enabled, grants.Observers[0].Enabled, grants.Approvers = false, false, nil
	})
	revoked := g.grants()
	g.putKey("agent", "new agent")
	g.putKey("observer", "new observer")
	g.restart()
	require.Equal(t, revoked, g.grants())
}

func TestAGrantThatTheRootHasNarrowedStaysSo(t *testing.T) {
	g := supervised(t, levels)
	g.editGrants(func(grants *wire.Grants) {
		grants.Agents[0].Roles, grants.Observers[0].Roles = []string{"other"}, []string{"other"}
	})
	require.Contains(t, g.restart().try(g.task("read", "{}")).Refusal, "the store answers the request with rejected (out_of_scope)")
}

func TestANewKeyLeavesTheGrantsOfOthersAlone(t *testing.T) {
	g := supervised(t, levels)
	g.editGrants(func(grants *wire.Grants) {
		agent, observer := grants.Agents[0], grants.Observers[0]
		agent.KeyID, agent.PublicKey = "agent-2", g.key("other agent").Public().Hex()
		observer.KeyID, observer.PublicKey = "observer-2", g.key("other observer").Public().Hex()
		grants.Agents, grants.Observers = slices.Insert(grants.Agents, 0, agent), slices.Insert(grants.Observers, 0, observer)
	})
	want := g.grants()
	g.putKey("agent", "new agent")
	g.putKey("observer", "new observer")
	g.restart()
	want.Version++
	want.Agents[1].PublicKey, want.Observers[1].PublicKey = g.key("new agent").Public().Hex(), g.key("new observer").Public().Hex()
	require.Equal(t, want, g.grants())
}

func TestANamedApproverDecidesWithTheirOwnKey(t *testing.T) {
	g := supervised(t, levels)
	id := g.waits("write", "{}")
	require.EqualError(t, Decide(g.ctx, g.store, g.key("night"), g.find(id), wire.Approve),
		"the root has granted this key to no approver, or has revoked it (see: tacctl approver)")
	require.NoError(t, g.addApprover("night", "night"))
	require.NoError(t, Decide(g.ctx, g.store, g.key("night"), g.find(id), wire.Approve))
	require.Equal(t, "night", g.find(id).Approver)
	require.Equal(t, id, g.permitted("write", "{}").ID)
}

func TestAnApproversNewKeyReplacesTheFormerForGood(t *testing.T) {
	g := supervised(t, levels)
	require.NoError(t, g.addApprover("night", "former"))
	require.NoError(t, g.addApprover("night", "new"))
	require.Regexp(t, "^this key has been revoked or replaced, and is not granted again", g.addApprover("other", "former"))
	require.Equal(t, []wire.ApproverGrant{
		g.approverGrant("operator", "approver", "approver"), g.approverGrant("night", "approver-night", "new"),
	}, g.grants().Approvers)
}

func TestARevokedApproverCountsForNothing(t *testing.T) {
	g := supervised(t, levels)
	require.NoError(t, g.addApprover("night", "night"))
	id := g.waits("write", "{}")
	require.NoError(t, Decide(g.ctx, g.store, g.key("night"), g.find(id), wire.Approve))
	require.NoError(t, RevokeApprover(g.ctx, g.store, nil, "night"))
	id = g.waits("write", "{}")
	require.Regexp(t, "^the root has granted this key to no approver", Decide(g.ctx, g.store, g.key("night"), g.find(id), wire.Approve))
	g.approve(id)
}

func TestOnlyAnApproversExactNameRevokesThem(t *testing.T) {
	g := supervised(t, levels)
	for _, name := range []string{"", "approver", "Operator", "oper"} {
		require.EqualError(t, RevokeApprover(g.ctx, g.store, nil, name), `there is no approver "`+name+`"`)
	}
	require.EqualValues(t, 1, g.grants().Version)
}

func TestTheRootsKeyCanBeGivenAndIsNeededOnlyForAChange(t *testing.T) {
	g := supervised(t, levels)
	g.remove("store/root.key")
	require.ErrorIs(t, g.addApprover("night", "night"), fs.ErrNotExist)
	require.Regexp(t, `^the store answers the grants with rejected \(bad_signature\)`, RevokeApprover(g.ctx, g.store, g.key("stranger"), "operator"))
	require.NoError(t, AddApprover(g.ctx, g.store, g.key("root"), "night", g.key("night").Public()))
	require.NoError(t, RevokeApprover(g.ctx, g.store, g.key("root"), "night"))
	require.NoError(t, RevokeApprover(g.ctx, g.store, nil, "night"))
	require.EqualValues(t, 3, g.grants().Version)
	require.NoFileExists(t, g.path("store/root.key"))
}

func TestAnUnsupervisedStoreTakesNoApprover(t *testing.T) {
	g := unsupervised(t, levels)
	g.permitted("read", "{}")
	require.EqualError(t, g.addApprover("night", "night"), "only the store of a supervised gateway has approvers")
	require.Empty(t, g.grants().Approvers)
}

func TestTheApproversKeyCanBeKeptElsewhere(t *testing.T) {
	g := supervised(t, levels)
	g.remove("store/approver.key")
	g = g.restart()
	require.NoFileExists(t, g.path("store/approver.key"))
	id := g.waits("write", "{}")
	require.ErrorIs(t, g.decide(id, wire.Approve), fs.ErrNotExist)
	require.NoError(t, Decide(g.ctx, g.store, g.key("approver"), g.find(id), wire.Approve))
}

func TestNoFormerKeyComesBackInAnyRole(t *testing.T) {
	g := supervised(t, levels)
	for _, generation := range []string{"1", "2", "3"} {
		g.putKey("agent", "agent"+generation)
		g.putKey("observer", "observer"+generation)
		g = g.restart()
		require.NoError(t, g.addApprover("night", "night"+generation))
	}
	g.stop()
	current := g.grants()
	for _, former := range []string{"agent", "agent1", "observer", "observer2", "night1", "night2"} {
		require.Error(t, g.addApprover("day", former), former)
		for file, other := range map[string]string{"agent": "observer", "observer": "agent"} {
			g.putKey(file, former)
			g.putKey(other, "fresh")
			require.ErrorContains(t, g.refusedStart(), "not granted again", former)
		}
	}
	require.Equal(t, current, g.grants())
}

func TestAChangeOfOneApproverLeavesThoseWithSimilarNames(t *testing.T) {
	g := supervised(t, levels)
	for _, name := range []string{"Night", "night", "night-shift"} {
		require.NoError(t, g.addApprover(name, name))
	}
	require.NoError(t, RevokeApprover(g.ctx, g.store, nil, "night"))
	require.NoError(t, g.addApprover("night", "new"))
	require.Len(t, g.grants().Approvers, 4)
	for name, key := range map[string]string{"operator": "approver", "Night": "Night", "night": "new", "night-shift": "night-shift"} {
		id := g.waits("wipe", `{"for":"`+name+`"}`)
		require.NoError(t, Decide(g.ctx, g.store, g.key(key), g.find(id), wire.Approve))
		require.Equal(t, name, g.find(id).Approver)
	}
}

func TestEachKeyOfAnApproverIsRevokedOrReplaced(t *testing.T) {
	g := supervised(t, levels)
	g.editGrants(func(grants *wire.Grants) {
		for _, key := range []string{"1", "2", "3"} {
			grants.Approvers = append(grants.Approvers, g.approverGrant("night", "night"+key, "night"+key), g.approverGrant("day", "day"+key, "day"+key))
		}
	})
	require.NoError(t, RevokeApprover(g.ctx, g.store, nil, "night"))
	require.NoError(t, g.addApprover("day", "new"))
	require.Equal(t, []wire.ApproverGrant{g.approverGrant("operator", "approver", "approver"), g.approverGrant("day", "approver-day", "new")},
		slices.DeleteFunc(g.grants().Approvers, func(a wire.ApproverGrant) bool { return !a.Enabled }))
}

func TestAStartGrantsNoNewApproverKey(t *testing.T) {
	g := supervised(t, levels)
	before := g.grants()
	g.putKey("approver", "new")
	require.Empty(t, g.restart().send("write", "{}").Question)
	require.Equal(t, before, g.grants())
}

func TestTheClientIsNotAskedForARevokedApprover(t *testing.T) {
	g := supervised(t, levels)
	require.NotEmpty(t, g.send("write", `{"n":1}`).Question)
	require.NoError(t, RevokeApprover(g.ctx, g.store, nil, "operator"))
	require.Empty(t, g.send("write", `{"n":2}`).Question)
}

func TestARootsKeyThatIsGivenComesBeforeTheOneInTheFolder(t *testing.T) {
	g := supervised(t, levels)
	require.ErrorContains(t, RevokeApprover(g.ctx, g.store, g.key("stranger"), "operator"), "bad_signature")
	g.putKey("root", "stranger")
	require.NoError(t, RevokeApprover(g.ctx, g.store, g.key("root"), "operator"))
	require.NoError(t, g.draft("tools: {read: 1}").Apply(g.ctx, g.key("root")))
}

func TestAKeyThatIsGrantedCannotBeGivenToAnotherApprover(t *testing.T) {
	g := supervised(t, levels)
	before := g.grants()
	for _, key := range []string{"approver", "agent", "observer"} {
		require.Error(t, g.addApprover("night", key), key)
	}
	require.Equal(t, before, g.grants())
}

func TestAStartDoesNotBringTheOnlyApproverBack(t *testing.T) {
	g := supervised(t, levels)
	require.NoError(t, RevokeApprover(g.ctx, g.store, nil, "operator"))
	revoked := g.grants()
	g.start()
	g.remove("store/approver.key")
	g.start()
	require.Equal(t, revoked, g.grants())
}

func TestASeparateObserversFormerKeyDoesNotComeBack(t *testing.T) {
	w := newWorld(t, levels)
	w.remove("store/observer.key")
	for _, name := range []string{"first", "second"} {
		w.options.ObserverKey = w.key(name).Public()
		w.start().stop()
	}
	w.options.ObserverKey = w.key("first").Public()
	require.ErrorContains(t, w.refusedStart(), "not granted again")
}
