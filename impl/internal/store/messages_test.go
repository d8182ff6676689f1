package store

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

func TestNoMessageMayComeWithAPayloadThatIsTooLarge(t *testing.T) {
	s, log := watch(t)
	payload := make([]byte, wire.MaxPayload+1)
	for _, envelope := range [][]byte{log.grants(t, 1, 1), wire.Frame(nil, wire.KindSeries, []byte("{}"), []byte("signature")), nil} {
		_, rejection := s.Prepare(envelope, payload)
		require.NotNil(t, rejection)
		require.Equal(t, wire.TooLarge, rejection.Reason)
	}
}

func TestANearMissIsNoEnding(t *testing.T) {
	s := open(t)
	for _, ending := range []wire.Ending{"", "Done", "FAILED", " done", "failed\n", "don", "done!", "indeterminate"} {
		require.ErrorContains(t, s.Settle(t.Context(), wire.Result{Episode: "e", Role: "a", Ending: ending}), fmt.Sprintf("not as %q", ending))
	}
}

func TestWhichRecordsWithdraw(t *testing.T) {
	for _, body := range []wire.Body{&wire.Grants{Version: 1}, &wire.Series{Version: 1}, &wire.Closure{}, &wire.Approval{Verdict: wire.Deny}} {
		require.True(t, Withdraws(body), body.Kind())
	}
	for _, body := range []wire.Body{&wire.Plan{}, &wire.Request{}, &wire.Approval{}, &wire.Intent{}, &wire.Result{}} {
		require.False(t, Withdraws(body), body.Kind())
	}
	for bits := range 32 {
		seen := wire.Observation{Compliant: bits&1 > 0, PropertyVeto: bits&2 > 0, RiskBelowThreshold: bits&4 > 0, RequestedAutonomy: bits >> 3}
		require.Equal(t, !seen.Compliant, Withdraws(&wire.Receipt{Observation: seen}), "%+v", seen)
	}
}

func TestASealIsNoCheckpoint(t *testing.T) {
	_, log := watch(t)
	seal, err := wire.Sign(log.root, &wire.Seal{Sequence: 1, Head: wire.Sum(nil), Snapshot: wire.Sum(nil), Size: 1})
	require.NoError(t, err)
	_, _, err = ReadCheckpoint(seal, log.root.Public())
	require.EqualError(t, err, "a seal is no checkpoint")
}

func TestALargeEnvelopeOfAnyKindNeedsTheSignatureOfARootOfAnyAlgorithm(t *testing.T) {
	for _, algorithm := range wire.Algorithms() {
		root, err := wire.GenerateKey(algorithm)
		require.NoError(t, err)
		s, err := Open(storage.NewMemoryLog(storage.Identity{Audience: "test", Root: root.Public()}), 10)
		require.NoError(t, err)
		for _, kind := range []wire.Kind{wire.KindGrants, wire.KindPlan, wire.KindSeries, wire.KindBinding, wire.KindRequest, wire.KindReceipt, wire.KindApproval} {
			want := wire.TooLarge
			if kind.Limit() > 64<<10 {
				want = wire.BadSignature
			}
			_, rejection := s.Prepare(wire.Frame(nil, kind, make([]byte, 64<<10), []byte("signature")), nil)
			require.Equal(t, want, rejection.Reason, "%s under %s", kind, algorithm)
		}
	}
}
