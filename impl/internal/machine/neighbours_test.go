package machine_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// proposing returns the request for a slot. It is the same for every slot but for the named field. The payload comes with it.
func (b *bench) proposing(at wire.Slot, field string) (*wire.Request, target.Position) {
	p := target.Position{Slot: at, Payload: []byte("same"), Observation: wire.Observation{Compliant: true, RiskBelowThreshold: true}}
	switch field {
	case "payload":
		p.Payload = []byte("other")
	case "autonomy":
		p.Observation.RequestedAutonomy = 1
	}
	r := b.world.Request(p)
	r.Agent, r.KeyID, r.Resource = "a", "a", "a"
	switch field {
	case "agent":
		r.Agent, r.KeyID = "b", "b"
	case "operation":
		r.Operation = "sub"
	case "resource":
		r.Resource = "b"
	}
	return r, p
}

// One slot differs from all the others of its visit, its role, and the next or previous episode.
func TestASlotThatDiffersFromItsNeighboursInOneFieldIsDecidedByItsOwn(t *testing.T) {
	for field, refusal := range map[string]string{
		"agent": "context_mismatch", "operation": "context_mismatch", "resource": "context_mismatch", "autonomy": "context_mismatch", "payload": "payload_mismatch",
	} {
		for _, mode := range []struct{ series, reload bool }{{false, false}, {false, true}, {true, false}, {true, true}} {
			t.Run(fmt.Sprintf("%s %+v", field, mode), func(t *testing.T) {
				b := newBench(t, roomy)
				b.regrant(func(g *wire.Grants) {
					for i := range g.Agents {
						g.Agents[i].Roles, g.Agents[i].Resources, g.Agents[i].Operations = b.world.Roles, b.world.Roles, []string{"add", "sub"}
					}
				})
				b.install(b.world.Series("s", 2))
				for odd := range 4 {
					name := fmt.Sprint("p", odd)
					if mode.series {
						name = wire.EpisodeName("s", int64(odd))
					}
					positions := b.world.Compliant(name, 2, 0)
					plan := b.world.Plan(positions)
					own, other := map[int]string{odd: field}, map[bool]string{false: field}
					for i, p := range positions {
						r, p := b.proposing(p.Slot, own[i])
						plan.Visits[p.Visit][p.Role] = wire.Proposal{
							Agent: r.Agent, Operation: r.Operation, Resource: r.Resource, RequestedAutonomy: &r.RequestedAutonomy, PayloadDigest: r.PayloadDigest,
						}
						if mode.series {
							binding := b.world.Binding("s", int64(odd), p)
							binding.Agent, binding.Operation, binding.Resource = r.Agent, r.Operation, r.Resource
							b.submit(b.prepare(b.world.Ingress, binding, nil), "installed")
						}
					}
					if !mode.series {
						b.install(plan)
					}
					send := func(in *wire.Request, p target.Position, want string) {
						if mode.reload {
							b.reload()
						}
						b.submit(b.prepare(b.world.Agents[in.Agent], in, p.Payload), want)
					}
					for i, at := range positions {
						r, p := b.proposing(at.Slot, own[i])
						wrong, q := b.proposing(at.Slot, other[i == odd])
						send(wrong, q, refusal)
						send(r, p, "admitted")
						send(wrong, q, refusal)
						b.submit(b.receipt(p), "accepted")
					}
				}
			})
		}
	}
}

func TestAReceiptThatDiffersFromItsNeighboursInOneFieldIsDecidedByItsOwn(t *testing.T) {
	for _, change := range []func(*wire.Observation){
		func(o *wire.Observation) { o.Compliant = false },
		func(o *wire.Observation) { o.RiskBelowThreshold = false },
		func(o *wire.Observation) { o.RequestedAutonomy = 3 },
	} {
		onEachCache(t, func(b *bench) {
			for odd := range 6 {
				b.positions = b.world.Compliant(fmt.Sprint("p", odd), 2, 0)
				change(&b.positions[odd].Observation)
				b.install(b.world.Plan(b.positions))
				b.deliverAll()
				for range 2 {
					for i, p := range b.positions {
						_, err := b.Permit(orderOf(p))
						require.Equal(t, i == odd, err != nil, "slot %d beside %d, %+v: %v", i, odd, p.Observation, err)
					}
					b.reload()
				}
			}
		})
	}
}
