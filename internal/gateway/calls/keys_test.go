package calls

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
)

func (l *testLog) grants(change func(*wire.Grants)) {
	l.t.Helper()
	grants := usualGrants()
	change(grants)
	l.write(grants)
}

func (l *testLog) retired() (names []string) {
	for _, name := range []string{"agent", "observer", "ann", "bob", "new"} {
		if l.Retired(keyOf(name)) {
			names = append(names, name)
		}
	}
	return names
}

func TestAKeyIsRetiredHoweverItLosesItsGrant(t *testing.T) {
	for how, change := range map[string]func(*wire.Grants){
		"dropped": func(g *wire.Grants) {
			g.Agents, g.Observers, g.Approvers = g.Agents[:0], g.Observers[:0], g.Approvers[1:]
		},
		"disabled": func(g *wire.Grants) {
			g.Agents[0].Enabled, g.Observers[0].Enabled, g.Approvers[0].Enabled = false, false, false
		},
		"out of scope": func(g *wire.Grants) {
			g.Agents[0].Roles, g.Observers[0].Roles, g.Approvers[0].Roles = []string{"other"}, []string{"other"}, []string{"other"}
		},
	} {
		l := logOf(t, supervised)
		require.Empty(t, l.retired())
		l.grants(change)
		require.Equal(t, []string{"agent", "observer", "ann"}, l.retired(), how)
		l.write(usualGrants())
		require.Empty(t, l.retired(), how)
	}
}

func TestAKeyThatIsListedAsDisabledIsRetiredAlthoughItNeverSigned(t *testing.T) {
	l := emptyLog(t)
	l.grants(func(g *wire.Grants) { g.Approvers[1].Enabled = false })
	l.grants(func(g *wire.Grants) { g.Approvers = nil })
	require.Equal(t, []string{"ann", "bob"}, l.retired())
}

func TestAFurtherKeyTakesNothingBack(t *testing.T) {
	l := trusting(t)
	approved := l.approves(writeA)
	l.grants(func(g *wire.Grants) {
		g.Agents, g.Observers = append(g.Agents, g.Agents[0]), append(g.Observers, g.Observers[0])
		g.Agents[0].KeyID, g.Agents[0].PublicKey = "second agent", keyOf("second agent").Hex()
		g.Observers[0].KeyID, g.Observers[0].PublicKey = "second observer", keyOf("second observer").Hex()
	})
	require.Empty(t, l.retired())
	require.Equal(t, Approved, l.stateOf(approved))
	require.Len(t, l.trust(), len(allTrust))
}

func TestAnApproversKeyTakesItsApprovalsWithIt(t *testing.T) {
	l := trusting(t)
	anns, bobs, waiting := l.approves(writeA), l.says("bob", wire.Approve, l.defers(writeB)), l.defers(moveA)
	l.grants(func(g *wire.Grants) { g.Approvers[0].PublicKey = keyOf("new").Hex() })
	require.Equal(t, []string{"ann"}, l.retired())
	require.Equal(t, []string{"move in there: 1", "write in here: 2"}, l.trust())
	require.Equal(t, []State{Replaced, Approved, Waiting}, []State{l.stateOf(anns), l.stateOf(bobs), l.stateOf(waiting)})

	l.write(usualGrants())
	require.Equal(t, []string{"move in there: 1", "write in here: 2"}, l.trust(), "they do not come back with it")
}

func TestAnAgentsOrAnObserversKeyTakesTheCallsThatWaitWithIt(t *testing.T) {
	for _, change := range []func(*wire.Grants){
		func(g *wire.Grants) { g.Agents[0].PublicKey = keyOf("new").Hex() },
		func(g *wire.Grants) { g.Observers[0].PublicKey = keyOf("new").Hex() },
	} {
		l := logOf(t, supervised)
		waited, approved, open, denied := l.defers(writeA), l.approves(writeB), l.opens(moveA), l.denies(callOf("move", "b"))
		l.grants(change)
		require.Equal(t, []State{Replaced, Replaced, Open, Denied}, []State{l.stateOf(waited), l.stateOf(approved), l.stateOf(open), l.stateOf(denied)})
	}
}

func TestAnAgentsKeyTakesAllTrustWithItAndAnObserversNone(t *testing.T) {
	l := trusting(t)
	l.grants(func(g *wire.Grants) { g.Observers[0].Enabled = false })
	require.Equal(t, allTrust, l.trust())
	l.grants(func(g *wire.Grants) { g.Agents[0].Enabled = false })
	require.Empty(t, l.trust())
}

func TestOnlyAnApproversKeyStandsForAnApproval(t *testing.T) {
	l := logOf(t, supervised)
	require.Empty(t, l.Calls[l.says("agent", wire.Approve, l.defers(writeA))].Approver)
}

func TestApproversWhoLoseTheirGrantsTogetherAllLoseEveryApproval(t *testing.T) {
	l := logOf(t, supervised)
	for _, approver := range []string{"ann", "bob"} {
		for _, place := range []string{"here", "there", "yonder"} {
			l.says(approver, wire.Approve, l.defers(callOf("write", approver).in(place)))
		}
	}
	l.Index = Decode(l.cache())
	l.grants(func(g *wire.Grants) { g.Approvers = nil })
	require.Empty(t, l.In(Approved))
	require.Empty(t, l.trust())
}

func TestEveryFormerKeyStaysRetired(t *testing.T) {
	l := logOf(t, supervised)
	former := []string{"agent", "observer", "ann"}
	for _, n := range []string{"1", "2", "3"} {
		l.grants(func(g *wire.Grants) {
			g.Agents[0].PublicKey, g.Observers[0].PublicKey, g.Approvers[0].PublicKey = keyOf("agent"+n).Hex(), keyOf("observer"+n).Hex(), keyOf("ann"+n).Hex()
		})
		l.Index = Decode(l.cache())
		for _, name := range former {
			require.True(t, l.Retired(keyOf(name)), name)
		}
		former = append(former, "agent"+n, "observer"+n, "ann"+n)
	}
}

func TestApprovalsBeyondWhatALevelTakesOutlastAnotherApproversKey(t *testing.T) {
	l := logOf(t, supervised)
	for _, approver := range []string{"ann", "bob"} {
		for range 9 {
			l.earns(approver, writeA)
		}
	}
	l.grants(func(g *wire.Grants) { g.Approvers[0].Enabled = false })
	require.Equal(t, []string{"write in here: 9"}, l.trust())
}

func TestAnApproverWhoseTrustIsGoneStillLosesUnusedApprovals(t *testing.T) {
	l := logOf(t, supervised)
	slot := l.approves(writeA)
	l.write(binding(Series, l.next, ResetOperation, nil))
	l.grants(func(g *wire.Grants) { g.Approvers[0].Enabled = false })
	require.Equal(t, Replaced, l.stateOf(slot))
}
