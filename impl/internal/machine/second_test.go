package machine_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

func TestASecondMessageMayDifferOnlyInItsKeyAndChangesNothing(t *testing.T) {
	b := newBench(t, roomy)
	agent, observer, p := target.NewKey(wire.Ed25519), target.NewKey(wire.Ed25519), b.positions[0]
	rotate := func(issuer string, old bool) {
		b.regrant(func(g *wire.Grants) {
			a, o := g.Agents[0], g.Observers[0]
			a.KeyID, a.PublicKey, o.KeyID, o.PublicKey, o.Issuer = "a2", agent.Public().Hex(), "o2", observer.Public().Hex(), issuer
			a.Enabled, g.Agents[0].Enabled = !old, old
			g.Agents, g.Observers = append(g.Agents, a), append(g.Observers, o)
		})
	}
	b.deliverAll()
	before, err := b.Permit(orderOf(p))
	require.NoError(t, err)
	b.submit(b.prepare(b.world.Agents["a"], b.world.Request(p), nil), "payload_mismatch")
	b.submit(b.prepare(b.world.Observer, b.world.Receipt(p), nil), "payload_mismatch")
	for _, c := range []struct{ client, issuer, findings, want string }{
		{"", target.Observer, "", "duplicate"}, {"x", "another", "", "conflicting_duplicate"}, {" ", target.Observer, "x", "conflicting_duplicate"},
	} {
		rotate(c.issuer, false)
		q, r := b.world.Request(p), b.world.Receipt(p)
		q.KeyID, q.Client, r.KeyID, r.Issuer, r.Findings = "a2", c.client, "o2", c.issuer, c.findings
		b.submit(b.prepare(agent, q, p.Payload), c.want)
		b.submit(b.prepare(observer, r, p.Payload), c.want)
		b.claim(orderOf(p), machine.Revoked)
		rotate(c.issuer, true)
		after, err := b.Permit(orderOf(p))
		require.NoError(t, err)
		require.Equal(t, before, after)
	}
}

func TestGrantsOfTheSameVersionAreADuplicateOnlyIfNothingDiffers(t *testing.T) {
	b := newBench(t, roomy)
	b.regrant(func(*wire.Grants) {})
	for i, change := range []func(*wire.Grants){
		func(*wire.Grants) {},
		func(g *wire.Grants) { g.Agents[1].Enabled = false },
		func(g *wire.Grants) { g.Observers[0].KeyEpoch++ },
		func(g *wire.Grants) { g.Approvers[0].Enabled = false },
		func(g *wire.Grants) { g.Approvers = nil },
		func(g *wire.Grants) { slices.Reverse(g.Agents) },
	} {
		body, err := wire.Decode(wire.KindGrants, b.Grants())
		require.NoError(t, err)
		grants := body.(*wire.Grants)
		change(grants)
		b.submit(b.prepare(b.world.Root, grants, nil), []string{"duplicate", "stale_version"}[min(i, 1)])
	}
}

func TestAFinishedEpisodeIsClosedOnceAndStillKnowsItsMessages(t *testing.T) {
	b := newBench(t, roomy)
	b.deliverAll()
	known := len(b.log)
	for range 2 {
		b.close("e")
		require.Len(t, b.log, known+1)
		require.True(t, b.view().Closed)
		b.submit(b.prepare(b.world.Root, b.world.Plan(b.positions), nil), "duplicate")
		b.submit(b.request(b.positions[0]), "duplicate")
		b.submit(b.receipt(b.positions[0]), "duplicate")
		b.reload()
	}
}
