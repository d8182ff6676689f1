package dispatch_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
)

func state(t *testing.T, s *storetest.Site, p target.Position) string {
	t.Helper()
	for _, d := range s.StatusOf(p.Episode).Dispatches {
		if d.Visit == p.Visit {
			return d.State
		}
	}
	return "not dispatched"
}

func transact(t *testing.T, s *storetest.Site, p target.Position, answers ...error) error {
	t.Helper()
	return storetest.Err(s.Dispatcher.Dispatch(t.Context(), p.Command(), &scripted{t, answers}))
}

// lostUnderADispatch has the store lose a revocation that came after the reconstruction had agreed.
func lostUnderADispatch(t *testing.T, s *storetest.Site, p target.Position, retry bool) {
	t.Helper()
	if retry {
		require.ErrorIs(t, transact(t, s, p, dispatch.ErrIndeterminate), dispatch.ErrIndeterminate)
	}
	own := s.Handle
	s.Handle = s.Another()
	own.At("Update 1", func() {
		s.Revoke()
		require.NoError(t, s.CloseEpisode(t.Context(), "e"))
		s.Publish()
		s.Damage("DELETE FROM log WHERE sequence > 1 AND kind = '" + string(wire.KindGrants) + "'")
	})
	storetest.RequireRefusal(t, storetest.Err(own.Dispatcher.Dispatch(t.Context(), p.Command(), &scripted{t: t})), dispatch.Diverged, "no longer enabled")
}

// scripted is a transactional sink that gives each of its answers in turn.
type scripted struct {
	t       *testing.T
	answers []error
}

func (*scripted) Name() string { return "scripted" }

func (*scripted) Transactional() bool { return true }

func (sink *scripted) Apply(context.Context, dispatch.Effect) error {
	require.NotEmpty(sink.t, sink.answers, "the sink is asked once too often")
	answer := sink.answers[0]
	sink.answers = sink.answers[1:]
	return answer
}

// againstARival has another handle act at each moment between the checks of a claim, and judges that claim's error.
func againstARival(t *testing.T, act func(*storetest.Site, target.Position), judge func(error)) {
	t.Helper()
	for _, moment := range []string{"Lock 1", "Update 1"} {
		s := storetest.InMemory(t)
		p, own := s.Episode("e", 1)[0], s.Handle
		s.Handle = s.Another()
		own.At(moment, func() { act(s, p) })
		judge(storetest.Err(own.Dispatcher.Claim(t.Context(), p.Command(), "first")))
	}
}

func TestAClaimIsOnDiskAfterOneSyncAndASecondTouchesNoArchive(t *testing.T) {
	s := storetest.InMemory(t)
	p := s.Episode("e", 1)[0]
	s.FailAt("Sync 2")
	s.FailAt("Open 2") // With no rival, one reconstruction is enough.
	require.NoError(t, s.Claim(p))
	s.RequirePublished()
	s.Without(func() { storetest.RequireRefusal(t, s.Claim(p), dispatch.Indeterminate) }, "Lock", "Open", "Update")
}

func TestARivalsRevocationRefusesAClaimUnderWay(t *testing.T) {
	againstARival(t, func(s *storetest.Site, _ target.Position) { s.Revoke() }, func(err error) { storetest.RequireRefusal(t, err, dispatch.Revoked) })
}

func TestARivalsClaimRefusesAClaimUnderWay(t *testing.T) {
	againstARival(t, func(s *storetest.Site, p target.Position) { require.NoError(t, s.Claim(p)) }, func(err error) { storetest.RequireRefusal(t, err, dispatch.Indeterminate) })
}

func TestARivalsEffectRefusesAClaimUnderWay(t *testing.T) {
	againstARival(t, func(s *storetest.Site, p target.Position) { require.NoError(t, s.Dispatch(p)) }, func(err error) { storetest.RequireRefusal(t, err, dispatch.Duplicate) })
}

func TestARivalsOtherWorkStopsNoClaim(t *testing.T) {
	againstARival(t, func(s *storetest.Site, _ target.Position) { s.Episode("f", 1) }, func(err error) { require.NoError(t, err) })
}

func TestASinkNeedsANameAndAReportAnEnding(t *testing.T) {
	s := storetest.InMemory(t)
	p := s.Episode("e", 1)[0]
	require.ErrorIs(t, storetest.Err(s.Dispatcher.Claim(t.Context(), s.Compliant("none", 1, 0)[0].Command(), "")), dispatch.ErrSinkName)
	require.ErrorContains(t, s.Dispatcher.Report(t.Context(), p.Slot, "maybe"), `not as "maybe"`)
}

// This test has the store find a slot in records of another episode, while the log goes on.
func TestARequestThatTheArchiveLacksIsNotDispatched(t *testing.T) {
	s := storetest.OnDisk(t)
	p := s.Episode("e", 1)[0]
	s.Tamper("UPDATE episodes SET name = 'other'")
	other := s.Another()
	s.At("Lock 1", func() { require.NoError(t, s.Run(t.Context(), other, s.Compliant("f", 1, 0))) })
	p.Episode = "other"
	storetest.RequireRefusal(t, s.Dispatch(p), dispatch.Diverged, "no admitted request")
}

func TestACancelledDispatchStopsOnlyBeforeItsIntent(t *testing.T) {
	s := storetest.InMemory(t)
	p := s.Episode("e", 1)[0]
	for _, moment := range []string{"Lock 1", "Open 1"} {
		ctx, cancel := context.WithCancel(t.Context())
		s.At(moment, cancel)
		require.ErrorIs(t, storetest.Err(s.Dispatcher.Claim(ctx, p.Command(), "executor")), context.Canceled)
		require.Equal(t, "not dispatched", state(t, s, p), "the slot")
	}
	// Once its intent is committed, a dispatch goes on.
	ctx, cancel := context.WithCancel(t.Context())
	s.At("Answer 1", cancel)
	require.NoError(t, storetest.Err(s.Dispatcher.Dispatch(ctx, p.Command(), target.Idle("sink"))))
	require.Equal(t, "done", state(t, s, p), "the slot")

	p = s.Episode("f", 1)[0]
	ctx, cancel = context.WithCancel(t.Context())
	_, err := s.Dispatcher.Dispatch(ctx, p.Command(), dispatch.Func("sink", func(context.Context, dispatch.Effect) error {
		cancel()
		return storetest.ErrFault
	}))
	storetest.RequireError(t, err, dispatch.ErrIndeterminate, storetest.ErrFault.Error())
	require.Equal(t, consumer.Indeterminate, state(t, s, p), "the slot")
}

func TestNoEffectFollowsAnIntentThatIsNotOnDisk(t *testing.T) {
	s := storetest.InMemory(t)
	p := s.Episode("e", 1)[0]
	s.FailAt("Lock 1")
	storetest.RequireRefusal(t, s.Dispatch(p), dispatch.Unpublished, storetest.ErrFault.Error())
	require.Equal(t, "not dispatched", state(t, s, p), "the slot")
	s.FailAt("Sync 1")
	storetest.RequireRefusal(t, transact(t, s, p), dispatch.Unpublished)
	require.Equal(t, consumer.Indeterminate, state(t, s, p), "the slot")
	require.NoError(t, transact(t, s, p, nil))

	p = s.Episode("f", 1)[0]
	s.FailAt("Sync 1")
	storetest.RequireRefusal(t, s.Dispatch(p), dispatch.Unpublished)
	require.Equal(t, "failed", state(t, s, p), "the slot")
}

// This test has a sink commit and lose its answer. A retry that fails then says nothing of the effect.
func TestATransactionalSinksFailureCountsOnlyAtItsFirstTry(t *testing.T) {
	s := storetest.InMemory(t)
	p := s.Episode("e", 1)[0]
	require.ErrorIs(t, transact(t, s, p, dispatch.ErrIndeterminate), dispatch.ErrIndeterminate)
	storetest.RequireError(t, transact(t, s, p, storetest.ErrFault), dispatch.ErrIndeterminate, storetest.ErrFault.Error())
	require.Equal(t, consumer.Indeterminate, state(t, s, p), "the slot")
	err := transact(t, s, p, dispatch.ErrApplied)
	storetest.RequireRefusal(t, err, dispatch.Duplicate, "committed this effect before")
	refusal, _ := errors.AsType[*dispatch.Refusal](err)
	require.Equal(t, &s.StatusOf("e").Transitions[0], refusal.Transition, "the refusal's transition")
	require.Equal(t, "done", state(t, s, p), "the slot")

	p = s.Episode("f", 1)[0]
	require.ErrorIs(t, transact(t, s, p, storetest.ErrFault), storetest.ErrFault)
	require.Equal(t, "failed", state(t, s, p), "the slot")
}

func TestAnEffectWhoseResultIsNotRecordedIsIndeterminate(t *testing.T) {
	s := storetest.InMemory(t)
	p := s.Episode("e", 1)[0]
	s.FailAt("Update 2")
	effect, err := s.Dispatcher.Dispatch(t.Context(), p.Command(), target.Idle("sink"))
	storetest.RequireError(t, err, dispatch.ErrIndeterminate, "ended as done", storetest.ErrFault.Error())
	require.Equal(t, p.Slot, effect.Slot, "the effect's slot")
}

func TestClosePublishes(t *testing.T) {
	s := storetest.InMemory(t)
	s.Episode("e", 1)
	require.NoError(t, s.Dispatcher.Close())
	s.RequirePublished()
}

func TestAnIntentThatTheStoreHasLostIsNotRepeated(t *testing.T) {
	s := storetest.OnDisk(t)
	p := s.Episode("e", 1)[0]
	require.NoError(t, s.Dispatch(p))
	s.Episode("f", 1)
	s.Publish()
	s.Tamper("DELETE FROM log WHERE kind IN ('intent', 'result')")
	storetest.RequireRefusal(t, s.Dispatch(p), dispatch.Diverged, "dispatched before")
}

func TestARevocationThatTheStoreHasLostStillCounts(t *testing.T) {
	s := storetest.OnDisk(t)
	p := s.Episode("e", 1)[0]
	s.Revoke()
	require.NoError(t, s.CloseEpisode(t.Context(), "e"))
	s.Publish()
	s.Tamper("DELETE FROM log WHERE sequence = 6")
	storetest.RequireRefusal(t, s.Dispatch(p), dispatch.Diverged, "no longer enabled")
}

// Damage must not look like the caller's mistake, nor a record that has just come like damage.
func TestLostEvidenceIsNotBlamedOnTheCaller(t *testing.T) {
	s := storetest.OnDisk(t)
	p := s.Episode("e", 1)[0]
	late := s.Compliant("late", 1, 0)
	own := s.Handle
	s.Handle = s.Another()
	own.At("Open 1", func() {
		s.Episode("late", 1)
		s.Publish()
	})
	storetest.RequireRefusal(t, storetest.Err(own.Dispatcher.Claim(t.Context(), late[0].Command(), "executor")), dispatch.NotAdmitted)
	for _, rows := range []string{"5", "2, 3, 4"} {
		s.Tamper("DELETE FROM log WHERE sequence IN (" + rows + ")")
		storetest.RequireRefusal(t, s.Claim(p), dispatch.Diverged, "does not find")
	}
}

func TestNoEffectFollowsAnIntentThatIsRolledBack(t *testing.T) {
	s := storetest.OnDisk(t)
	p := s.Episode("e", 1)[0]
	s.At("Lock 2", func() { s.Damage("DELETE FROM log WHERE kind = 'intent'") })
	storetest.RequireRefusal(t, s.Dispatch(p), dispatch.Unpublished, "its own commit")
}

func TestARevocationLostDuringADispatchStillCounts(t *testing.T) {
	s := storetest.OnDisk(t)
	p := s.Episode("e", 1)[0]
	lostUnderADispatch(t, s, p, false)
}

func TestARevocationLostDuringARetryStillCounts(t *testing.T) {
	s := storetest.OnDisk(t)
	p := s.Episode("e", 1)[0]
	lostUnderADispatch(t, s, p, true)
}

func TestAnArchiveCutDuringADispatchRefusesItOnce(t *testing.T) {
	s := storetest.InMemory(t)
	p := s.Episode("e", 1)[0]
	s.At("Open 1", func() { s.RewriteArchive(strings.Join(storetest.Lines(s.ArchiveText())[:5], "")) })
	storetest.RequireRefusal(t, s.Dispatch(p), dispatch.Diverged, "has lost record 5")
	require.NoError(t, s.Dispatch(p))
}

func TestAnotherPublishersUnfinishedLineStopsNoDispatch(t *testing.T) {
	s := storetest.InMemory(t)
	p := s.Episode("e", 1)[0]
	s.At("Open 1", func() { s.RewriteArchive(s.ArchiveText() + `{"sequence":6`) })
	require.NoError(t, s.Dispatch(p))
}

func TestAnUnavailableLogIsNoRefusal(t *testing.T) {
	s := storetest.InMemory(t)
	p := s.Episode("e", 1)[0]
	s.Trap("Head 1", func() error { return storage.ErrUnavailable })
	require.ErrorIs(t, s.Dispatch(p), storage.ErrUnavailable)
}

func TestAnUnreadableArchiveFailsOnlyUntilItIsMended(t *testing.T) {
	s := storetest.InMemory(t)
	p := s.Episode("e", 1)[0]
	s.FailAt("Open 1")
	require.ErrorIs(t, s.Dispatch(p), storetest.ErrFault)
	s.RewriteArchive(storetest.Swap(t, s.ArchiveText(), `"enabled":true`, `"enabled":True`))
	storetest.RequireError(t, s.Dispatcher.CatchUp(t.Context()), storage.ErrDamaged, "record 1")
	s.RewriteArchive(storetest.Swap(t, s.ArchiveText(), `"enabled":True`, `"enabled":true`))
	require.NoError(t, s.Dispatcher.CatchUp(t.Context()))
}

func TestARefusalSaysItsCodeAndDetail(t *testing.T) {
	require.EqualError(t, &dispatch.Refusal{Code: dispatch.Revoked, Detail: "why"}, "refused (revoked): why")
}

func TestOnlyAnOperatorsFindingIsMarkedAsResolved(t *testing.T) {
	s := storetest.InMemory(t)
	positions := s.Episode("e", 2)
	require.NoError(t, errors.Join(s.Claim(positions[0]), s.Claim(positions[1])))
	require.NoError(t, s.Dispatcher.Report(t.Context(), positions[0].Slot, wire.Done))
	require.NoError(t, dispatch.Resolve(t.Context(), s.Store, positions[1].Slot, wire.Failed))
	require.Equal(t, []consumer.Dispatch{
		{Visit: 0, Role: "a", Sink: "executor", State: "done", Enforced: true},
		{Visit: 1, Role: "a", Sink: "executor", State: "failed", Enforced: true, Resolved: true},
	}, s.StatusOf("e").Dispatches)
}

func TestAnUnreadableArchiveLeavesTheStoresOwnRefusal(t *testing.T) {
	s := storetest.InMemory(t)
	s.Without(func() { storetest.RequireRefusal(t, s.Claim(s.Compliant("none", 1, 0)[0]), dispatch.NotAdmitted) }, "Open")
}
