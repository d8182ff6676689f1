package machine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

func TestAnEpisodeTakesTheRoomOfItsSlotsAndOfFourMore(t *testing.T) {
	for capacity, reads := range map[int]int{8: 0, 7: 1} {
		b := newBench(t, capacity)
		b.reads = 0
		b.view()
		require.Equal(t, reads, b.reads, "with room for %d slots", capacity)
	}
}

func TestAMachineThatHasForgottenStandsBeforeRecordZero(t *testing.T) {
	b := newBench(t, 100)
	b.Forget()
	require.Equal(t, storage.Head{Sequence: -1}, b.Head())
	require.Equal(t, []storage.Entry{{Kind: wire.KindGrants}}, b.Provisioning())
}

func TestProvisioningGivesANewMachineAllThatWasEverInstalled(t *testing.T) {
	b := newBench(t, 100)
	b.regrant(func(g *wire.Grants) { g.Agents = g.Agents[:1] })
	b.submit(b.prepare(b.world.Root, b.world.Series("s", 1), nil), "installed")
	old := b.Machine
	b.Machine = machine.New(storage.Identity{Audience: b.world.Audience, Root: b.world.Root.Public()}, b.history, 100)
	require.NoError(t, b.Resume(old.Head(), old.Provisioning()))
	require.Equal(t, old.Grants(), b.Grants())
	require.Equal(t, old.Series("s"), b.Series("s"))

	grants := b.world.Grants(100)
	grants.Observers[0].PublicKey, grants.Agents = grants.Agents[1].PublicKey, grants.Agents[:1]
	b.requireRejected(b.prepare(b.world.Root, grants, nil), wire.Malformed, `the key "observer" was once installed as another kind (agent, observer or approver)`)
	b.submit(b.prepare(b.world.Root, b.world.Grants(100), nil), "installed")
}

func TestProvisioningHasAStandingPlanThatCameBeforeAnyGrants(t *testing.T) {
	b := newBench(t, roomy)
	b.Forget()
	b.install(b.world.Series("s", 1))
	require.NotNil(t, b.Series("s"))
	require.Equal(t, b.Series("s"), b.follower(b.history, 0).Series("s"))
}

func TestGrantsThatWereReplacedFixTheirKeysKindsByTheirNoteAlone(t *testing.T) {
	b := newBench(t, roomy)
	b.regrant(func(g *wire.Grants) { g.Agents = nil })
	head, want, entries := b.Head(), b.Provisioning(), []storage.Entry{b.log[0], b.log[2]}
	entries[0].Body = nil
	b.Forget()
	require.NoError(t, b.Resume(head, entries))
	require.Equal(t, want, b.Provisioning())
}

func TestTheProvisioningThatPrepareReadsIsNeverChanged(t *testing.T) {
	b := newBench(t, roomy)
	for _, change := range []func(){
		func() { b.install(b.world.Series("s", 1)) },
		func() { b.install(b.world.Series("t", 1)) },
		func() { b.regrant(func(*wire.Grants) {}) },
		func() { require.NoError(t, b.Resume(b.Head(), b.log[:1])) },
		b.Forget,
	} {
		reader, want := b.Reader(), b.Provisioning()
		change()
		require.Equal(t, want, reader.Provisioning())
	}
}

func TestAnEpisodeThatCatchesUpTakesNoMoreRoom(t *testing.T) {
	b := newBench(t, 8)
	for range 3 {
		require.NoError(t, b.Resume(b.Head(), nil))
		b.view()
		b.Trim()
		b.reads = 0
		b.view()
		require.Zero(t, b.reads)
	}
}
