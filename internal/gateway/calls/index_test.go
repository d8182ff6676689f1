package calls

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

func TestTheIndexFollowsTheChainFromRecord0(t *testing.T) {
	l := emptyLog(t)
	require.Equal(t, storage.Head{Sequence: -1}, l.Head)
	record := l.record(&wire.Genesis{Audience: filler, Format: 3, RootDigest: wire.Sum(nil)}, nil)
	require.NoError(t, l.Apply(record))
	require.Equal(t, storage.Head{Sequence: 0, Chain: record.Chain}, l.Head)
}

func TestARecordThatDoesNotContinueTheChainChangesNothing(t *testing.T) {
	l := logOf(t, supervised)
	require.EqualValues(t, 1, l.Head.Sequence)
	for name, damage := range map[string]func(*wire.Record){
		"repeated":    func(r *wire.Record) { r.Sequence-- },
		"skipped":     func(r *wire.Record) { r.Sequence++ },
		"other chain": func(r *wire.Record) { r.Chain[47]++ },
		"other data":  func(r *wire.Record) { r.Data = l.record(&wire.Closure{Episode: "mcp#1"}, nil).Data },
	} {
		record := l.record(&wire.Closure{Episode: "mcp#0"}, nil)
		damage(&record)
		err := l.Apply(record)
		require.ErrorIs(t, err, storage.ErrDamaged, name)
		require.ErrorContains(t, err, "record 2 is", name)
	}
	require.Equal(t, logOf(t, supervised).Index, l.Index)
}

func TestAPayloadThatWasNotSignedChangesNothing(t *testing.T) {
	l := logOf(t, supervised)
	for _, payload := range [][]byte{nil, Payload([]byte("{}"), writeB)} {
		err := l.Apply(l.record(request(Slot(0), Payload([]byte("{}"), writeA)), payload))
		require.ErrorIs(t, err, storage.ErrDamaged)
		require.ErrorContains(t, err, "record 2 is")
	}
	require.Equal(t, logOf(t, supervised).Index, l.Index)
}

func TestARecordThatCannotBeUsedIsNotPassedOver(t *testing.T) {
	l := emptyLog(t)
	require.ErrorAs(t, l.Apply(l.recordOf([]byte(`{"closure":{}}`), nil)), new(*wire.Rejection))
	require.ErrorContains(t, l.Apply(l.record(standingPlan(Series, wire.Controller{Rule: "tac", PriorWeight: "0"}), nil)), "prior_weight")
	require.Equal(t, New().Head, l.Head)
}

func TestTheLatestStandingPlanGivesThePolicyAndTheMode(t *testing.T) {
	require.False(t, New().Supervised())
	require.False(t, logOf(t, unsupervised).Supervised())

	l := logOf(t, supervised)
	require.True(t, l.Supervised())
	require.Equal(t, somePolicy, l.Policy)
	next := standingPlan(Series, supervised)
	next.PolicyDigest = wire.Sum([]byte("the next policy"))
	l.write(next)
	require.Equal(t, next.PolicyDigest, l.Policy)
}

// writesAnEpisode writes a record of each kind that names an episode.
func (l *testLog) writesAnEpisode(episode string) {
	l.t.Helper()
	slot := wire.Slot{Episode: episode, Role: Role}
	l.write(request(slot, []byte("a payload that the log does not keep")))
	l.write(receipt(slot, violation))
	l.write(application(slot, gate.Block))
	l.says("ann", wire.Approve, slot)
	l.ends(l.claims(slot, Withdrawal+"ann"), wire.Failed)
	l.write(&wire.Closure{Episode: episode})
}

func TestOtherSeriesAndEpisodesChangeNothing(t *testing.T) {
	prepared := func() *testLog {
		l := logOf(t, supervised)
		l.approves(writeA)
		l.setsShadow(true)
		return l
	}
	l, untouched := prepared(), prepared()
	l.write(standingPlan("mcp2", unsupervised))
	l.write(binding("mcp2", 1, ResetOperation, nil))
	for _, episode := range []string{"mcp2#0", "mcp", "MCP#0"} {
		l.write(takeover(episode))
		l.writesAnEpisode(episode)
	}
	untouched.Head = l.Head
	require.Equal(t, untouched.Index, l.Index)
}

func TestAnEpisodeThatIsOnlyNamedLikeTheGatewaysHasNoCalls(t *testing.T) {
	l := emptyLog(t)
	l.writesAnEpisode("mcp#0")
	require.Empty(t, l.Calls)
	require.Zero(t, l.Ledger)
}

func TestACallGoesFromItsRequestToItsResult(t *testing.T) {
	l := logOf(t, supervised)
	l.next = 70
	payload := Payload([]byte("{}"), writeA)
	slot := l.requests(payload)
	require.Equal(t, &Call{Facts: writeA, Slot: slot, Sequence: l.Head.Sequence, Digest: wire.Sum(payload), State: Proposed}, l.Calls[slot])
	require.Equal(t, "70-"+string(wire.Sum(payload)[:6]), l.Calls[slot].ID())

	l.write(receipt(slot, risky))
	require.Equal(t, Proposed, l.stateOf(slot))
	l.write(application(slot, gate.Defer))
	require.Equal(t, Waiting, l.stateOf(slot))
	l.says("bob", wire.Approve, slot)
	require.Equal(t, Approved, l.stateOf(slot))
	require.Equal(t, keyName(keyOf("bob").Hex()), l.Calls[slot].Approver)
	l.claims(slot, "mcp server")
	require.Equal(t, Open, l.stateOf(slot))
	l.ends(slot, wire.Done)
	require.Equal(t, gone, l.stateOf(slot))
}

func TestOnlyACallThatAPersonMayApproveWaits(t *testing.T) {
	with, without := logOf(t, supervised), logOf(t, unsupervised)
	for _, c := range []struct {
		seen          wire.Observation
		decision      string
		with, without State // supervision
	}{
		{clean, gate.Execute, Claimable, Claimable},
		{clean, gate.Block, Waiting, gone},
		{risky, gate.Defer, Waiting, gone},
		{vetoed, gate.Block, gone, gone},
		{violation, gate.Block, gone, gone},
	} {
		require.Equal(t, c.with, with.stateOf(with.visits(writeA, c.seen, c.decision)), c)
		require.Equal(t, c.without, without.stateOf(without.visits(writeA, c.seen, c.decision)), c)
	}
}

func TestACallOnWhichANormOrAVetoFiresIsForbiddenUntilItsVisitIsApplied(t *testing.T) {
	l := logOf(t, supervised)
	for _, seen := range []wire.Observation{vetoed, violation} {
		slot := l.requests(Payload([]byte("{}"), writeA))
		l.write(receipt(slot, seen))
		require.Equal(t, Forbidden, l.stateOf(slot))
	}
}

func TestAnEpisodeKeepsTheShadowThatItOpenedWith(t *testing.T) {
	l := logOf(t, supervised)
	l.setsShadow(true)
	require.Equal(t, Waiting, l.stateOf(l.defers(writeA)))

	l.next = 64
	l.write(takeover("mcp#1"))
	l.setsShadow(false)
	require.Equal(t, Claimable, l.stateOf(l.defers(writeA)))
	require.Equal(t, Claimable, l.stateOf(l.visits(writeA, violation, gate.Block)))

	l.next = 128
	l.write(takeover("mcp#2"))
	require.Equal(t, Waiting, l.stateOf(l.defers(writeA)))
}

func TestANewVisitReplacesTheCallsThatItRepeats(t *testing.T) {
	l := logOf(t, supervised)
	kept := []wire.Slot{l.defers(writeB), l.defers(writeA.respelt()), l.defers(writeA.in("elsewhere"))}
	open, waited := l.opens(writeA), l.defers(writeA)
	approved := l.approves(writeA.leadingTo("/etc/a"))
	l.visits(writeA, vetoed, gate.Block)
	require.Equal(t, []wire.Slot{waited, approved}, slotsOf(l.In(Replaced)))
	require.Equal(t, kept, slotsOf(l.In(Waiting)))
	require.Equal(t, Open, l.stateOf(open))
}

func TestACallThatWasReplacedCanBeDeniedButNotApproved(t *testing.T) {
	l := logOf(t, supervised)
	first, second, third := l.defers(writeA), l.defers(writeA), l.defers(writeA)
	l.says("ann", wire.Approve, first)
	decidedBy(t, l.ask(writeA, 3), Waiting, third)
	l.says("ann", wire.Deny, second)
	decidedBy(t, l.ask(writeA, 3), Denied, second)
}

func TestADenialOutlastsWhateverFollows(t *testing.T) {
	l := logOf(t, supervised)
	slot := l.denies(writeA)
	l.defers(writeA)
	l.ends(l.claims(slot, "in shadow"), wire.Done)
	decidedBy(t, l.ask(writeA, 0), Denied, slot)
}

func TestAWithdrawalIsADenial(t *testing.T) {
	l := logOf(t, supervised)
	slot := l.approves(writeA)
	l.ends(l.claims(slot, "withdrawn by ann"), wire.Failed)
	decidedBy(t, l.ask(writeA, 0), Denied, slot)
	l.now = l.now.Add(2 * Lapse)
	decidedBy(t, l.ask(writeA, 0), Denied, slot)
	require.Empty(t, l.trust())
	require.Equal(t, Open, l.stateOf(l.claims(l.approves(writeB), "not withdrawn by ann")))
}

func (l *testLog) hasNext(n int64, stuck bool) {
	l.t.Helper()
	require.Equal(l.t, n, l.Next)
	require.Equal(l.t, stuck, l.Stuck)
}

func TestEachVisitTakesTheNextSlot(t *testing.T) {
	l := logOf(t, supervised)
	l.hasNext(0, false)
	l.defers(writeA)
	l.hasNext(1, false)
	for n := int64(1); n <= 64; n++ {
		l.write(application(Slot(n), gate.Block))
	}
	l.hasNext(65, false)
}

func TestASlotThatIsBoundAndNotAppliedIsLeftWithItsEpisode(t *testing.T) {
	l := logOf(t, supervised)
	l.defers(writeA)
	l.write(binding(Series, 2, "call", nil))
	l.hasNext(1, false)
	l.write(binding(Series, 1, "call", nil))
	l.write(binding(Series, 3, "call", nil))
	l.hasNext(1, true)
	l.write(&wire.Closure{Episode: "mcp#0"})
	l.hasNext(64, false)
	l.write(&wire.Closure{Episode: "mcp#0"})
	l.hasNext(64, false)
	l.write(&wire.Closure{Episode: "mcp#1"})
	l.hasNext(128, false)
}
