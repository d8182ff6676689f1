package machine_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// claim requires that an order is refused with this code or, for "", permitted.
func (b *bench) claim(order machine.Order, want machine.Code) {
	b.Helper()
	if _, err := b.Permit(order); want == "" {
		require.NoError(b, err)
	} else {
		require.ErrorContains(b, err, string(want)+": ")
	}
}

// intend hands a position to a transactional sink.
func (b *bench) intend(p target.Position) machine.Order {
	b.Helper()
	order := orderOf(p)
	order.Transactional = true
	_, err := b.Intend(order)
	require.NoError(b, err)
	b.log = append(b.log, b.Drain()...)
	return order
}

// withhold decides an episode of its own, whose commands are all above the ceiling.
func (b *bench) withhold(name string) target.Position {
	b.Helper()
	b.positions = b.world.Compliant(name, 1, 3)
	b.install(b.world.Plan(b.positions))
	b.deliverAll()
	return b.positions[0]
}

func TestAnApprovalDependsOnlyOnWhatWasObserved(t *testing.T) {
	b := newBench(t, roomy)
	b.regrant(func(*wire.Grants) {})
	for n := range 1 << 7 {
		bit := func(i int) bool { return n>>i&1 == 1 }
		high, shadow, closed, static := bit(3), bit(4), bit(5), bit(6)
		seen := wire.Observation{Compliant: bit(0), PropertyVeto: bit(1), RiskBelowThreshold: bit(2)}
		if high {
			seen.RequestedAutonomy = 3
		}
		b.positions = b.world.Compliant(fmt.Sprint(n), 1, 0)
		b.positions[0].Observation = seen
		p, plan := b.positions[0], b.world.Plan(b.positions)
		plan.Shadow, plan.Controller.Earn = &shadow, "approved"
		if static {
			plan.Controller.Rule = "static"
		}
		b.install(plan)
		b.deliverAll()
		if closed {
			b.close(p.Episode)
		}
		if shadow {
			b.intend(p)
		}
		if executes := seen.RiskBelowThreshold && (static || !high); executes || !seen.Compliant || seen.PropertyVeto {
			b.judge(p, wire.Approve, "not_approvable")
			b.judge(p, wire.Deny, "not_approvable")
			continue
		}
		other := p
		other.Payload = b.positions[1].Payload
		b.judge(other, wire.Approve, "payload_mismatch")
		b.judge(other, wire.Deny, "payload_mismatch")
		require.Equal(t, p.Episode, b.approve())
		b.intend(p)
		b.judge(p, wire.Approve, "duplicate")
		b.judge(p, wire.Deny, "conflicting_duplicate")
	}
}

func TestTheFirstEndingIsFinalWhoeverGaveIt(t *testing.T) {
	results := []wire.Result{{Ending: wire.Done}, {Ending: wire.Failed}, {Ending: wire.Done, Resolved: true}, {Ending: wire.Failed, Resolved: true}}
	for _, first := range results {
		b := newBench(t, roomy)
		b.deliverAll()
		order := b.intend(b.positions[0])
		first.Episode, first.Role = "e", "a"
		require.NoError(t, b.Settle(first))
		b.reload()
		for _, second := range results {
			second.Episode, second.Role = "e", "a"
			if err := b.Settle(second); second.Ending == first.Ending {
				require.NoError(t, err)
			} else {
				require.ErrorIs(t, err, machine.ErrSettled)
			}
			b.claim(order, machine.Duplicate)
			require.Empty(t, b.Drain())
			require.Equal(t, first, b.view().Dispatches[0].Result)
		}
	}
}

func TestAnOpenIntentIsNotResumedOnceAnyOfItsKeysIsRevoked(t *testing.T) {
	b := newBench(t, roomy)
	b.regrant(func(*wire.Grants) {})
	p := b.withhold("withheld")
	b.judge(p, wire.Approve, "accepted")
	order := b.intend(p)
	for i := range 3 {
		b.regrant(func(g *wire.Grants) {
			g.Agents[0].Enabled, g.Observers[0].Enabled, g.Approvers[0].Enabled = i != 0, i != 1, i != 2
		})
		b.claim(order, machine.Revoked)
	}
}

func TestABasisAgreesWithNoneThatDiffersInAnyFieldOfItsTransition(t *testing.T) {
	b := newBench(t, roomy)
	b.deliverAll()
	basis, err := b.Permit(orderOf(b.positions[0]))
	require.NoError(t, err)
	require.True(t, basis.Agrees(basis))
	for i := range reflect.TypeFor[wire.Transition]().NumField() {
		other := basis
		if field := reflect.ValueOf(&other.Transition).Elem().Field(i); field.CanInt() {
			field.SetInt(field.Int() + 1)
		} else {
			field.SetString(field.String() + "0")
		}
		require.False(t, basis.Agrees(other) || other.Agrees(basis), "%+v", other.Transition)
	}
}
