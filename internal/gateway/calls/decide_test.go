package calls

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/gateway/policy"
)

func (l *testLog) ask(f Facts, level int, fired ...string) Decision {
	q := Question{Facts: f, Level: level, Now: l.now}
	for _, kind := range fired {
		q.Findings = append(q.Findings, policy.Finding{Kind: kind, Rule: "a rule"})
	}
	return l.Decide(q)
}

func slotsOf(calls []*Call) (slots []wire.Slot) {
	for _, c := range calls {
		slots = append(slots, c.Slot)
	}
	return slots
}

// decidedBy checks that the calls in those slots, and no others, decide a call.
func decidedBy(t *testing.T, d Decision, state State, slots ...wire.Slot) {
	t.Helper()
	require.Equal(t, slots, slotsOf(d.Earlier))
	for _, c := range d.Earlier {
		require.Equal(t, state, c.State)
	}
	require.False(t, d.Unearned)
}

func isNewVisit(t *testing.T, d Decision) {
	t.Helper()
	require.Nil(t, slotsOf(d.Earlier))
}

func TestADenialStopsEveryCallThatIsAlike(t *testing.T) {
	l := logOf(t, supervised)
	l.defers(writeB)
	denied := l.denies(writeA)
	for _, f := range []Facts{writeA, writeA.respelt(), writeA.in("elsewhere"), writeB.leadingTo("/work/a", "link")} {
		decidedBy(t, l.ask(f, 0), Denied, denied)
		decidedBy(t, l.ask(f, 3, policy.Norm), Denied, denied)
	}
	isNewVisit(t, l.ask(callOf("write", "A"), 1))
	isNewVisit(t, l.ask(moveA, 1))
}

func TestADenialComesBeforeAnApprovalAndAnOpenCall(t *testing.T) {
	l := logOf(t, supervised)
	l.approves(writeA)
	l.opens(writeA.in("elsewhere"))
	denied := l.denies(writeA.respelt())
	decidedBy(t, l.ask(writeA, 1), Denied, denied)
}

func TestOpenCallsStopOneThatIsAlikeAboveLevel0(t *testing.T) {
	l := logOf(t, unsupervised)
	first, second := l.opens(writeA), l.opens(writeA.in("elsewhere"))
	decidedBy(t, l.ask(writeA.respelt(), 1), Open, first, second)
	decidedBy(t, l.ask(writeA, 3, policy.Veto), Open, first, second)
	isNewVisit(t, l.ask(writeA, 0))
	isNewVisit(t, l.ask(writeB, 1))

	l.ends(second, wire.Failed)
	decidedBy(t, l.ask(writeA, 1), Open, first)
	l.ends(first, wire.Done)
	isNewVisit(t, l.ask(writeA, 1))
}

func TestAnOpenCallComesBeforeAnApproval(t *testing.T) {
	l := logOf(t, supervised)
	approved, open := l.approves(writeA), l.opens(writeA.respelt())
	decidedBy(t, l.ask(writeA, 1), Open, open)
	l.ends(open, wire.Done)
	decidedBy(t, l.ask(writeA, 1), Approved, approved)
}

func TestTheLastLookPassesOverTheCallsOwnSlot(t *testing.T) {
	l := logOf(t, supervised)
	own := l.opens(writeA)
	require.Nil(t, l.Obstacles(writeA, 1, own))
	other := l.opens(writeA)
	require.Equal(t, []wire.Slot{other}, slotsOf(l.Obstacles(writeA, 1, own)))
	denied := l.denies(writeA)
	require.Equal(t, []wire.Slot{denied}, slotsOf(l.Obstacles(writeA, 1, own)))
}

func TestANormOrAVetoComesBeforeAnApprovalAndACallThatWaits(t *testing.T) {
	l := logOf(t, supervised)
	approved, waiting := l.approves(writeA), l.defers(writeB)
	for _, kind := range []string{policy.Norm, policy.Veto} {
		require.Zero(t, l.ask(writeA, 3, policy.Risk, kind))
		require.Zero(t, l.ask(writeB, 3, kind))
	}
	decidedBy(t, l.ask(writeA, 3, policy.Risk), Approved, approved)
	decidedBy(t, l.ask(writeB, 3, policy.Risk), Waiting, waiting)
}

func TestOnlyAnIdenticalCallRunsOnAnApprovalOrWaitsUnderAnID(t *testing.T) {
	for _, earlier := range []func(*testLog, Facts) wire.Slot{(*testLog).approves, (*testLog).defers} {
		l := logOf(t, supervised)
		slot := earlier(l, writeA)
		require.Equal(t, []wire.Slot{slot}, slotsOf(l.ask(writeA, 3).Earlier))
		for _, other := range []Facts{
			writeB, writeA.respelt(), writeA.in("elsewhere"), writeA.in(""), writeA.leadingTo("/etc/a", "a"), writeA.leadingTo("/work/a", "a", "z"),
		} {
			isNewVisit(t, l.ask(other, 3))
		}
	}
}

func TestAnApprovalRunsOnce(t *testing.T) {
	l := logOf(t, supervised)
	slot := l.claims(l.approves(writeA), "mcp server")
	isNewVisit(t, l.ask(writeA, 0))
	decidedBy(t, l.ask(writeA, 3), Open, slot)
	l.ends(slot, wire.Failed)
	require.Equal(t, Decision{Unearned: true}, l.ask(writeA, 3))
}

func TestAnApprovalLastsADayAndMayBeDatedAnHourAhead(t *testing.T) {
	l := logOf(t, supervised)
	slot := l.defers(writeA)
	l.now = l.now.Add(48 * time.Hour)
	l.says("ann", wire.Approve, slot)
	given := l.now
	for age, counts := range map[time.Duration]bool{0: true, 24*time.Hour - 1: true, 24 * time.Hour: false, -time.Hour: true, -time.Hour - 1: false} {
		l.now = given.Add(age)
		require.Equal(t, counts, l.ask(writeA, 3).Earlier != nil, age)
	}
}

func TestACallThatWaitsBecomesANewVisitOnceItCouldRunUnasked(t *testing.T) {
	l := logOf(t, supervised)
	waiting := l.defers(writeA)
	decidedBy(t, l.ask(writeA, 1), Waiting, waiting)
	require.Zero(t, l.ask(writeA, 0))

	l.earns("ann", moveA) // The ledger now allows level 1, which the tool has not earned.
	decidedBy(t, l.ask(writeA, 1), Waiting, waiting)

	l.earns("ann", writeB)
	require.Zero(t, l.ask(writeA, 1))
	decidedBy(t, l.ask(writeA, 1, policy.Risk), Waiting, waiting)
}

func TestACallWaitsWhileTheLedgerIsBelowWhatItsToolHasEarned(t *testing.T) {
	l := logOf(t, supervised)
	l.visits(moveA, violation, gate.Block)
	l.visits(moveA, violation, gate.Block)
	l.earns("ann", writeB)
	waiting := l.visits(writeA, clean, gate.Block)
	l.earns("ann", writeB)
	require.Equal(t, 1, l.Ceiling())
	decidedBy(t, l.ask(writeA, 2), Waiting, waiting)
	require.Zero(t, l.ask(writeA, 1))
}

func TestInShadowNoCallKeepsWaiting(t *testing.T) {
	l := logOf(t, supervised)
	waiting := l.defers(writeA)
	l.setsShadow(true)
	require.Equal(t, Decision{Unearned: true}, l.ask(writeA, 1))
	l.setsShadow(false)
	decidedBy(t, l.ask(writeA, 1), Waiting, waiting)
}

func TestACallThatADenialCoversNoLongerWaits(t *testing.T) {
	l := logOf(t, supervised)
	a, b := l.defers(writeA), l.defers(writeB)
	l.opens(writeB.respelt())
	require.True(t, l.Waits(a))
	denied := l.denies(writeA.respelt())
	require.False(t, l.Waits(a))
	require.True(t, l.Waits(b))
	require.False(t, l.Waits(denied))
	require.False(t, l.Waits(l.approves(moveA)))
	require.False(t, l.Waits(Slot(99)))
}

func TestACallThatReturnsFromADialogRunsOnlyOnItsOwnApproval(t *testing.T) {
	l := logOf(t, supervised)
	slot := l.defers(writeA)
	id := l.Calls[slot].ID()
	require.True(t, l.ask(writeA, 3).Continues(id))
	require.False(t, l.ask(writeA, 0).Continues(id), "it would be a new visit")

	l.says("ann", wire.Approve, slot)
	require.True(t, l.ask(writeA, 3).Continues(id))
	l.approves(writeA)
	require.False(t, l.ask(writeA, 3).Continues(id))
	l.denies(writeA)
	require.True(t, l.ask(writeA, 3).Continues(id), "it is refused")
}

func TestCallsAreListedOldestFirst(t *testing.T) {
	l := logOf(t, supervised)
	var waiting []wire.Slot
	for _, file := range []string{"j", "i", "h", "g", "f", "e", "d", "c", "b"} {
		l.next += 100
		waiting = append(waiting, l.defers(callOf("write", file)))
	}
	open := l.opens(writeA)
	require.Equal(t, waiting, slotsOf(l.In(Waiting)))
	require.Equal(t, []wire.Slot{open}, slotsOf(l.In(Open)))
	require.Empty(t, l.In(Denied))
}

func TestEachOfSeveralCallsOfOneShapeDecidesItsOwnRepeats(t *testing.T) {
	for state, earlier := range map[State]func(*testLog, Facts) wire.Slot{
		Denied: (*testLog).denies, Open: (*testLog).opens, Approved: (*testLog).approves, Waiting: (*testLog).defers,
	} {
		l := logOf(t, supervised)
		slots := map[string]wire.Slot{}
		for _, file := range []string{"a", "b", "c"} {
			slots[file] = earlier(l, callOf("write", file))
			l.ends(l.opens(callOf("write", "other")), wire.Done)
		}
		for range 2 {
			for file, slot := range slots {
				for level := 1; level <= 3; level++ {
					decidedBy(t, l.ask(callOf("write", file), level, policy.Risk), state, slot)
				}
			}
			l.Index = Decode(l.cache())
		}
	}
}

func TestCallsAndTrustOutlastEpisodesPoliciesAndRenewedGrants(t *testing.T) {
	l := logOf(t, supervised)
	other := callOf("move", "b")
	denied, open, approved, waiting := l.denies(moveA), l.opens(other), l.approves(writeA), l.defers(writeB)
	for episode := range int64(3) {
		l.write(&wire.Closure{Episode: Slot(episode * EpisodeVisits).Episode})
		plan := standingPlan(Series, supervised)
		plan.PolicyDigest = wire.Sum([]byte{byte(episode)})
		l.write(plan)
		l.write(takeover(Slot((episode + 1) * EpisodeVisits).Episode))
		l.write(usualGrants())
		decidedBy(t, l.ask(writeA, 3), Approved, approved)
		decidedBy(t, l.ask(writeB, 3), Waiting, waiting)
		require.Equal(t, []string{"write in here: 1"}, l.trust())
		require.Equal(t, 1, l.Ceiling())
	}
	l.write(binding(Series, 192, ResetOperation, nil))
	l.now = l.now.Add(1000 * Lapse)
	decidedBy(t, l.ask(moveA, 3), Denied, denied)
	decidedBy(t, l.ask(other, 3), Open, open)
	decidedBy(t, l.ask(writeB, 3), Waiting, waiting)
}

func TestACallWhoseApprovalHasLapsedCanBeApprovedAgain(t *testing.T) {
	l := logOf(t, supervised)
	for range 3 {
		slot := l.approves(writeA)
		decidedBy(t, l.ask(writeA, 3), Approved, slot)
		l.now = l.now.Add(24 * time.Hour)
		isNewVisit(t, l.ask(writeA, 3))
	}
}

func TestShadowLiftsNoDenialAndRepeatsNoOpenCall(t *testing.T) {
	l := logOf(t, supervised)
	denied, open := l.denies(writeA), l.opens(writeB)
	l.setsShadow(true)
	l.write(takeover("mcp#1"))
	decidedBy(t, l.ask(writeA, 3), Denied, denied)
	decidedBy(t, l.ask(writeB, 3), Open, open)
	l.write(standingPlan(Series, supervised))
	require.False(t, l.Shadow, "a plan that does not mention shadow ends it")
}

func TestACallInTheSameVisitOfAnotherEpisodeIsAnotherCall(t *testing.T) {
	l := logOf(t, supervised)
	waiting := l.defers(writeA)
	l.next = EpisodeVisits
	open := l.opens(writeA.respelt())
	require.Equal(t, []wire.Slot{open}, slotsOf(l.Obstacles(writeA, 1, waiting)))
	l.next = 2 * EpisodeVisits
	l.denies(writeA.respelt())
	require.False(t, l.Waits(waiting))
}

func TestACallThatMayRunIsOpenOnceItIsClaimedWhateverCameBetween(t *testing.T) {
	l := logOf(t, supervised)
	slot := l.visits(writeA, clean, gate.Execute)
	l.write(&wire.Closure{Episode: slot.Episode})
	l.Index = Decode(l.cache())
	l.claims(slot, "mcp server")
	decidedBy(t, l.ask(writeA, 1), Open, slot)
}
