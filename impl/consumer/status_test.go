package consumer_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/storetest"
	"github.com/tac/tac/target"
)

func TestStatusKeepsThePlansOrderOfRolesAndHasEveryVerdict(t *testing.T) {
	s := storetest.InMemory(t)
	s.World = target.NamedWorld(wire.Ed25519, "c", "a", "B")
	grants, approver := s.Grants(2), target.NamedKey(wire.Ed25519, target.Approver)
	grants.Approvers = []wire.ApproverGrant{{
		Approver: target.Approver, KeyID: target.Approver, Algorithm: wire.Ed25519, PublicKey: approver.Public().Hex(), Enabled: true,
		Subjects: []string{target.Subject}, Roles: s.Roles, Audiences: []string{s.Audience},
	}}
	s.Install(grants)
	positions := s.Compliant("e", 12, 3)
	for visit := range 12 {
		positions[3*visit].Observation.Compliant = visit < 2
	}
	positions[34].Observation.Compliant = false
	require.NoError(t, s.Run(t.Context(), s, positions))
	var approvals []consumer.Approval
	for i, p := range positions[:6] {
		verdict := []wire.Verdict{wire.Approve, wire.Deny}[i%2]
		require.NoError(t, target.Submit(t.Context(), s, target.Sign(approver, s.Approval(p, verdict)), nil))
		approvals = append(approvals, consumer.Approval{Visit: p.Visit, Role: p.Role, Approver: target.Approver, Verdict: verdict})
	}
	require.NoError(t, errors.Join(s.Dispatch(positions[0]), s.Claim(positions[2])))
	status := s.StatusOf("e")
	require.Equal(t, s.Roles, status.Roles)
	require.Equal(t, approvals, status.Approvals)
	require.Equal(t, map[string]consumer.Standing{"c": {"2", "19/2", 0}, "a": {"11", "1/2", 3}, "B": {"12", "0", 3}}, status.Ledger)
	require.Len(t, status.Transitions, len(positions))
	for i, transition := range status.Transitions {
		require.Equal(t, positions[i].Slot, wire.Slot{Episode: transition.Episode, Visit: transition.Visit, Role: transition.Role})
	}

	want := string(storetest.Must(json.Marshal(status)))
	clear(status.Roles)
	clear(status.Ledger)
	clear(status.Transitions)
	clear(status.Approvals)
	clear(storetest.Must(s.Store.Grants(t.Context())).Agents)
	require.Equal(t, want, string(storetest.Must(json.Marshal(s.StatusOf("e")))), "What a caller gets is its own.")
	require.Equal(t, grants.Agents, storetest.Must(s.Store.Grants(t.Context())).Agents)
}

func TestEachReadingShowsWhatAnotherHandleHasJustCommittedToSeriesOfLikeNames(t *testing.T) {
	s := storetest.InMemory(t)
	reader := s.Another()
	names := []string{"s", "S", "s ", "s#", "s#x", "s.", "ss"}
	for number := range int64(3) {
		for i, name := range names {
			series, p := s.Series(name, 1), s.Compliant(wire.EpisodeName(name, number), 1, 0)[0]
			series.Version = 10*number + int64(1+i)
			s.Install(series)
			s.Install(s.Grants(1 + series.Version))
			require.NoError(t, target.Submit(t.Context(), s, target.Sign(s.Ingress, s.Binding(name, number, p)), nil))
			require.Zero(t, storetest.Must(reader.Status(t.Context(), p.Episode)).Frontier)
			require.NoError(t, s.Deliver(t.Context(), s, p))

			plan, episodes, err := reader.Series(t.Context(), name)
			require.NoError(t, err)
			require.Equal(t, []int64{series.Version, number + 1}, []int64{plan.Version, episodes}, name)
			require.Equal(t, 1+series.Version, storetest.Must(reader.Grants(t.Context())).Version)
			require.Equal(t, s.StatusOf(p.Episode), storetest.Must(reader.Status(t.Context(), p.Episode)))
			require.Equal(t, s.NewCheckpoint(), storetest.Must(reader.Checkpoint(t.Context())))
		}
	}
}
