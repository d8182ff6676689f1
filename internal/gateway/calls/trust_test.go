package calls

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
)

// earnedLevel is the highest level at which a call would not be unearned.
func (l *testLog) earnedLevel(f Facts) int {
	level := 3
	for level >= 0 && l.ask(f, level).Unearned {
		level--
	}
	return level
}

func TestTheLevelsTake0And1And2And6Approvals(t *testing.T) {
	l := logOf(t, supervised)
	for approvals, level := range []int{0, 1, 2, 2, 2, 2, 3} {
		require.Equal(t, level, l.earnedLevel(writeB), approvals)
		require.Equal(t, level, l.Ceiling(), approvals)
		l.earns([]string{"ann", "bob"}[approvals%2], writeA)
	}
}

func TestTrustIsForOneToolInOnePlace(t *testing.T) {
	l := logOf(t, supervised)
	l.earns("ann", writeA)
	require.Equal(t, 1, l.earnedLevel(writeB))
	require.Equal(t, 0, l.earnedLevel(moveA))
	require.Equal(t, 0, l.earnedLevel(writeA.in("elsewhere")))
	require.Equal(t, writeA.Place, l.Standings()[0].Place)
}

func TestOnlyApprovalsEarnTrust(t *testing.T) {
	l := logOf(t, supervised)
	l.ends(l.opens(writeA), wire.Done)
	l.defers(writeA)
	require.Empty(t, l.trust())
	require.Zero(t, l.Ceiling())
}

func TestWithoutSupervisionAToolNeedsNoApprovals(t *testing.T) {
	require.Equal(t, 3, logOf(t, unsupervised).earnedLevel(writeA))
}

func TestACallOfAnOlderFormatRunsOnItsApprovalAnywhereAndEarnsNothing(t *testing.T) {
	l := logOf(t, supervised)
	slot := l.approves(writeA.in("").leadingTo("a"))
	decidedBy(t, l.ask(writeA, 3), Approved, slot)
	isNewVisit(t, l.ask(writeA.respelt(), 3))
	require.Empty(t, l.trust())
	l.defers(writeA)
	require.Equal(t, Replaced, l.stateOf(slot))
}

// trusting returns a log in which two tools have earned trust, one of them in two places.
func trusting(t *testing.T) *testLog {
	l := logOf(t, supervised)
	l.earns("ann", writeA.in("there"))
	l.earns("ann", writeA)
	l.earns("bob", writeA)
	l.earns("bob", moveA.in("there"))
	require.Equal(t, allTrust, l.trust())
	return l
}

var allTrust = []string{"move in there: 1", "write in here: 2", "write in there: 1"}

func TestADenialTakesBackItsToolsTrustEverywhere(t *testing.T) {
	l := trusting(t)
	l.denies(writeB)
	require.Equal(t, []string{"move in there: 1"}, l.trust())
	l.earns("ann", writeA)
	require.Equal(t, []string{"move in there: 1", "write in here: 1"}, l.trust())
}

func TestAViolationTakesBackAllTrustAndAVetoNone(t *testing.T) {
	l := trusting(t)
	l.visits(writeB, vetoed, gate.Block)
	require.Equal(t, allTrust, l.trust())
	l.visits(writeB, violation, gate.Block)
	require.Empty(t, l.trust())
}

func TestAViolationKeepsTheCeilingDownUntilItLeavesTheWindow(t *testing.T) {
	l := logOf(t, supervised)
	l.visits(writeB, violation, gate.Block)
	for range 6 {
		l.write(credit("mcp#0"))
	}
	require.Equal(t, 2, l.Ceiling())
	l.write(credit("mcp#0"))
	require.Equal(t, 3, l.Ceiling())
}

func TestTheOperatorTakesBackOneToolsTrustOrAll(t *testing.T) {
	l := trusting(t)
	l.write(binding(Series, 4, "call", nil))
	l.write(binding(Series, 5, "reset-trust", []byte("writ")))
	require.Equal(t, allTrust, l.trust())
	l.write(binding(Series, 6, "reset-trust", []byte("write")))
	require.Equal(t, []string{"move in there: 1"}, l.trust())
	l.write(binding(Series, 7, "reset-trust", nil))
	require.Empty(t, l.trust())
}

func TestTrustIsTakenBackEveryTimeAndInEveryPlace(t *testing.T) {
	others := []string{"Write in here: 1", "write_file in here: 1"}
	for name, c := range map[string]struct {
		event func(*testLog)
		left  []string
	}{
		"denial":     {func(l *testLog) { l.denies(writeB.in("new")) }, others},
		"withdrawal": {func(l *testLog) { l.claims(l.approves(writeB), Withdrawal+"bob") }, others},
		"reset":      {func(l *testLog) { l.write(binding(Series, l.next, ResetOperation, []byte("write"))) }, others},
		"denial of a replaced call": {func(l *testLog) {
			replaced := l.defers(writeB)
			l.defers(writeB)
			l.says("bob", wire.Deny, replaced)
		}, others},
		"withdrawal in a slot of its own": {func(l *testLog) {
			withdrawal := binding(Series, l.next+1, Withdrawal+"bob", nil)
			withdrawal.Resource = l.Calls[l.approves(writeB)].ID()
			l.write(withdrawal)
		}, others},
		"violation in shadow": {func(l *testLog) {
			l.setsShadow(true)
			l.write(takeover("mcp#0"))
			l.visits(moveA, violation, gate.Block)
			l.setsShadow(false)
			l.write(takeover("mcp#0"))
		}, nil},
		"violation":        {func(l *testLog) { l.visits(moveA.in("new"), violation, gate.Block) }, nil},
		"vetoed violation": {func(l *testLog) { l.visits(moveA, wire.Observation{PropertyVeto: true}, gate.Block) }, nil},
	} {
		l := logOf(t, supervised)
		l.earns("ann", callOf("Write", "a"))
		l.earns("ann", callOf("write_file", "a"))
		for range 3 {
			for _, place := range []string{"here", "there", "yonder"} {
				l.earns("ann", writeA.in(place))
			}
			c.event(l)
			require.Equal(t, c.left, l.trust(), name)
		}
	}
}

func TestAnApprovalEarnsOnceHoweverItsCallEnds(t *testing.T) {
	l := logOf(t, supervised)
	l.ends(l.claims(l.approves(writeA), "mcp server"), wire.Failed)
	l.claims(l.approves(writeB), "mcp server")
	l.approves(callOf("write", "c"))
	require.Equal(t, []string{"write in here: 3"}, l.trust())
}
