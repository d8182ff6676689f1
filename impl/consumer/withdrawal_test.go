package consumer_test

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
)

// This test requires that just the messages which take authority away are on disk in the archive when they are answered.
func TestOnlyAWithdrawalIsArchivedBeforeItsAnswer(t *testing.T) {
	s := storetest.InMemory(t)
	archived := func(what string, want bool) {
		last := s.AllRecords()[s.Last()]
		require.Equal(t, want, strings.Contains(string(s.Disk.Synced), string(last.Data)), "whether "+what+" is archived")
	}
	archived("a snapshot", true)
	blocked := s.Compliant("e", 2, 3)
	require.NoError(t, s.Run(t.Context(), s, blocked))
	archived("a compliant receipt", false)
	s.Violation("f")
	archived("a violation", true)
	grants, approver := s.Grants(2), target.NamedKey(wire.Ed25519, target.Approver)
	grants.Approvers = []wire.ApproverGrant{{
		Approver: target.Approver, KeyID: target.Approver, Algorithm: wire.Ed25519, PublicKey: approver.Public().Hex(), Enabled: true,
		Subjects: []string{target.Subject}, Roles: s.Roles, Audiences: []string{s.Audience},
	}}
	s.Install(grants)
	for i, verdict := range []wire.Verdict{wire.Approve, wire.Deny} {
		require.NoError(t, target.Submit(t.Context(), s, target.Sign(approver, s.Approval(blocked[i], verdict)), nil))
		archived(string(verdict), verdict == wire.Deny)
	}
	s.Install(s.Series("s", 1))
	archived("a standing plan", true)
	require.NoError(t, s.CloseEpisode(t.Context(), "e"))
	archived("a closure", true)

	// One that could not be archived gets no answer, and is archived when it is sent again, even with another after it.
	revocation, plan := target.Sign(s.Root, s.Grants(3)), target.Sign(s.Root, s.Plan(s.Compliant("g", 1, 0)))
	s.FailAt("Lock 1")
	require.ErrorIs(t, storetest.Err(s.Submit(t.Context(), revocation, nil)), storetest.ErrFault)
	require.NoError(t, storetest.Err(s.SubmitAll(t.Context(), consumer.Message{Envelope: revocation}, consumer.Message{Envelope: plan})))
	archived("a duplicate", true)
	s.Without(func() {
		require.NoError(t, storetest.Err(s.Submit(t.Context(), target.Sign(s.Root, s.Grants(1)), nil)))
	}, "Lock")
	s.FailAt("Answer 1")
	require.ErrorIs(t, storetest.Err(s.Submit(t.Context(), target.Sign(s.Root, s.Grants(4)), nil)), storetest.ErrFault)
}

func TestAWithdrawalDuringASealingStaysOnDisk(t *testing.T) {
	s := storetest.InMemory(t)
	own := s.Handle
	s.Handle = s.Another()
	own.At("AddSegment 1", s.Revoke)
	require.NoError(t, own.Dispatcher.Seal(t.Context()))
	require.Contains(t, string(s.Disk.Synced), `"enabled":false`)
}

// This test has the log lose a commit before it is published. Its message must then get no answer.
func TestAWithdrawalThatTheLogLosesGetsNoAnswer(t *testing.T) {
	s := storetest.OnDisk(t)
	s.Episode("e", 1)
	s.Publish()
	for _, withdraw := range []func() error{
		func() error { return storetest.Err(s.Submit(t.Context(), target.Sign(s.Root, s.Grants(2)), nil)) },
		func() error { return s.CloseEpisode(t.Context(), "e") },
	} {
		s.At("Lock 1", func() { s.Damage("DELETE FROM log WHERE sequence > 5") })
		require.ErrorIs(t, withdraw(), consumer.ErrRolledBack)
		s.Restart()
	}
}

func TestAPlanARequestAndACompliantReceiptNeedNoArchive(t *testing.T) {
	s := storetest.InMemory(t)
	s.Without(func() { s.Episode("e", 1) }, "Lock")
}

func TestEveryViolationAndEveryVersionOfAStandingPlanIsArchivedBeforeItsAnswer(t *testing.T) {
	s := storetest.InMemory(t)
	for version, shadow := range []bool{false, true} {
		positions := s.Compliant(fmt.Sprint("e", version), 4, 3*version)
		plan, series := s.Plan(positions), s.Series("s", 1)
		plan.Shadow, series.Shadow, series.Version = &shadow, &shadow, int64(1+version)
		s.Install(series)
		s.RequirePublished()
		s.Install(plan)
		for i, p := range slices.Backward(positions) { // Only the last to come completes a visit that can be applied.
			p.Observation.Compliant, p.Observation.RiskBelowThreshold = false, i%2 == 0
			require.NoError(t, s.Deliver(t.Context(), s, p))
			s.RequirePublished()
		}
		require.NoError(t, s.CloseEpisode(t.Context(), plan.Episode))
		s.RequirePublished()
	}
}

func TestNoFailureOfTheArchiveLetsAWithdrawalBeAnswered(t *testing.T) {
	s := storetest.InMemory(t)
	s.Episode("e", 1)
	for _, failure := range []error{consumer.ErrBusy, consumer.ErrUnavailable, consumer.ErrDamaged, fs.ErrNotExist, fs.ErrPermission, syscall.ENOSPC, context.Canceled} {
		s.Trap("Lock 1", func() error { return failure })
		answers, err := s.SubmitAll(t.Context(), consumer.Message{Envelope: target.Sign(s.Root, s.Grants(2))})
		require.ErrorIs(t, err, failure)
		require.Empty(t, answers)
		s.Trap("Lock 1", func() error { return failure })
		require.ErrorIs(t, s.CloseEpisode(t.Context(), "e"), failure)
	}
	s.Write(s.Path("archive.jsonl.withheld"), "a reason\n")
	s.Install(s.Grants(3))
	s.RequirePublished()
	s.Violation("f")
	s.RequirePublished()
	require.NoError(t, s.CloseEpisode(t.Context(), "f"))
	s.RequirePublished()
}
