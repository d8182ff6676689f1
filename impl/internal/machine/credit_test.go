package machine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
)

// approve approves the first position, and returns the episode that is credited.
func (b *bench) approve() string {
	b.Helper()
	kinds := b.submit(b.prepare(approver(), b.world.Approval(b.positions[0], wire.Approve), nil), "accepted")
	require.Equal(b, []wire.Kind{wire.KindApproval, wire.KindCredit}, kinds)
	return b.log[len(b.log)-1].Episode
}

func TestAnApprovalIsCreditedToTheLatestEpisodeOfALongSeries(t *testing.T) {
	const approved, latest = 10, 11
	b := newBench(t, 100)
	b.regrant(func(*wire.Grants) {})
	series := b.world.Series("s", 1)
	series.Controller.Earn = "approved"
	b.submit(b.prepare(b.world.Root, series, nil), "installed")
	b.positions = b.world.Compliant("s#10", 1, 3)
	for number := range int64(latest + 1) {
		b.submit(b.prepare(b.world.Ingress, b.world.Binding("s", number, b.positions[0]), nil), "installed")
		if number == approved {
			b.submit(b.prepare(b.world.Ingress, b.world.Binding("s", number, b.positions[1]), nil), "installed")
			b.deliver(0)
			b.deliver(1)
		} else if number < approved {
			require.NoError(t, b.Close(wire.EpisodeName("s", number)))
		}
	}
	require.Equal(t, "s#11", b.approve())
}

func TestAnApprovalUnderAPlanIsCreditedToItsOwnEpisodeWhateverOthersAreCalled(t *testing.T) {
	b := newBench(t, 100)
	b.regrant(func(*wire.Grants) {})
	for _, name := range []string{"#1", "#0"} {
		b.positions = b.world.Compliant(name, 1, 3)
		plan := b.world.Plan(b.positions)
		plan.Controller.Earn = "approved"
		b.submit(b.prepare(b.world.Root, plan, nil), "installed")
	}
	b.deliver(0)
	b.deliver(1)
	require.Equal(t, "#0", b.approve())
}

func TestAnApprovalIsCreditedToTheLatestEpisodeWhateverItsSeriesIsCalled(t *testing.T) {
	for _, name := range []string{"team#a", "s#1", "#", "s#", "7"} {
		b := newBench(t, 100)
		b.regrant(func(*wire.Grants) {})
		series := b.world.Series(name, 1)
		series.Controller.Earn = "approved"
		b.install(series)
		for number := range int64(3) {
			b.positions = b.world.Compliant(wire.EpisodeName(name, number), 1, 3)
			for _, p := range b.positions {
				b.submit(b.prepare(b.world.Ingress, b.world.Binding(name, number, p), nil), "installed")
			}
			b.deliverAll()
		}
		for number := range int64(3) {
			b.positions = b.world.Compliant(wire.EpisodeName(name, number), 1, 3)
			require.Equal(t, name+"#2", b.approve())
		}
	}
}
