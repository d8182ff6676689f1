package machine_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
)

// follower returns another machine at the bench's head, which reads its episodes through history.
func (b *bench) follower(history machine.History, capacity int) *machine.Machine {
	b.Helper()
	m := machine.New(storage.Identity{Audience: b.world.Audience, Root: b.world.Root.Public()}, history, capacity)
	require.NoError(b, m.Resume(b.Head(), b.Provisioning()))
	return m
}

func TestAnOperationChangesNothingWhicheverOfItsReadsFails(t *testing.T) {
	b, broken, failing := newBench(t, 0), errors.New("the disk is gone"), 0
	b.regrant(func(*wire.Grants) {})
	b.earnByApproval()
	b.Machine = b.follower(func(episode string, after int64) ([]storage.Entry, error) {
		entries, err := b.history(episode, after)
		if b.reads == failing {
			return entries[:len(entries)/2], broken
		}
		return entries, err
	}, 0)
	// attempt fails each read of an operation in turn, and then requires that the operation adds to the log.
	attempt := func(operation func() error) {
		for failing = 1; ; failing++ {
			b.Trim()
			b.reads = 0
			head, err := b.Head(), operation()
			if b.reads < failing {
				require.NoError(t, err)
				require.Greater(t, b.Head().Sequence, head.Sequence)
				b.log, failing = append(b.log, b.Drain()...), 0
				return
			}
			require.ErrorIs(t, err, broken)
			require.Equal(t, head, b.Head())
			require.Empty(t, b.Drain())
		}
	}
	send := func(in *machine.Input) {
		attempt(func() error {
			_, err := b.Submit(in)
			return err
		})
	}
	send(b.prepare(b.world.Root, b.world.Plan(b.world.Compliant("plain", 1, 0)), nil))
	for number := range int64(4) {
		for _, p := range b.world.Compliant(wire.EpisodeName("s", number), 1, 3) {
			send(b.prepare(b.world.Ingress, b.world.Binding("s", number, p), nil))
			send(b.request(p))
			send(b.prepare(b.world.Observer, b.world.Receipt(p), p.Payload))
		}
	}
	p := b.world.Compliant("s#0", 1, 3)[1]
	send(b.prepare(approver(), b.world.Approval(p, wire.Approve), nil))
	attempt(func() error { return b.Reintend(&wire.Intent{Episode: p.Episode, Role: p.Role, Sink: "sink"}) })
	attempt(func() error { return b.Settle(wire.Result{Episode: p.Episode, Role: p.Role, Ending: wire.Done}) })
	attempt(func() error { return b.Close(p.Episode) })
	require.Equal(t, "[{0 0} {1 0}]", b.evidence("s#3"))
}

func TestAnEpisodeThatCouldNotCatchUpIsNeitherStaleNorCountedTwice(t *testing.T) {
	for _, unreadable := range []bool{false, true} {
		b := newBench(t, 100)
		follower := b.follower(b.history, 100)
		_, err := follower.View("e")
		require.NoError(t, err)
		b.deliverAll()
		require.NoError(t, follower.Resume(b.Head(), nil))
		last := len(b.log) - 1
		intact := b.log[last]
		if unreadable {
			b.failure = errors.New("the disk is gone")
		} else {
			b.log[last].Body = []byte("{")
		}
		for range 2 {
			_, err = follower.View("e")
			require.Error(t, err)
		}
		b.log[last], b.failure = intact, nil
		got, err := follower.View("e")
		require.NoError(t, err)
		require.Equal(t, b.view(), got)
	}
}

func TestAnEpisodeCatchesUpAfterAnyNumberOfResumes(t *testing.T) {
	b := newBench(t, 100)
	follower := b.follower(b.history, 100)
	for i, resumes := range []int{1, 2, 1 << 8, 1 << 16} {
		b.deliver(i)
		for range resumes {
			require.NoError(t, follower.Resume(b.Head(), nil))
		}
		got, err := follower.View("e")
		require.NoError(t, err)
		require.Equal(t, b.view(), got)
	}
}

func TestAResumeThatMeetsADamagedEntryChangesNothing(t *testing.T) {
	b := newBench(t, 100)
	follower := b.follower(b.history, 100)
	head, before, known := follower.Head(), follower.Provisioning(), len(b.log)
	b.regrant(func(*wire.Grants) {})
	b.install(b.world.Series("s", 1))
	b.install(b.world.Series("t", 1))
	for i := range b.log[known:] {
		entries := slices.Clone(b.log[known:])
		entries[i].Body = []byte{}
		require.ErrorIs(t, follower.Resume(b.Head(), entries), storage.ErrDamaged)
		require.Equal(t, head, follower.Head())
		require.Equal(t, before, follower.Provisioning())
	}
}

func TestTheMostRecentlyUsedEpisodesThatFitAreHeld(t *testing.T) {
	const capacity = 100
	b, rng := newBench(t, roomy), rand.New(rand.NewPCG(1, 2))
	visits := append(slices.Repeat([]int{1, 1, 1, 2, 5}, 4), 40, 64)
	for i, n := range visits {
		b.install(b.world.Plan(b.world.Compliant(fmt.Sprint(i), n, 0)))
	}
	follower := b.follower(b.history, capacity)
	var held []int // latest first
	for step := range 400 {
		i, before := rng.IntN(len(visits)), b.reads
		_, err := follower.View(fmt.Sprint(i))
		require.NoError(t, err)
		require.Equal(t, slices.Contains(held, i), b.reads == before, "step %d uses %d after %v", step, i, held)
		held = slices.Insert(slices.DeleteFunc(held, func(j int) bool { return j == i }), 0, i)
		if rng.IntN(8) == 0 { // Nothing is released between these calls.
			follower.Trim()
			room := capacity
			held = slices.DeleteFunc(held, func(j int) bool {
				room -= 2*visits[j] + 4
				return room < 0
			})
		}
	}
}

func TestChangingWhatAMachineReturnsDoesNotChangeTheMachine(t *testing.T) {
	b := newBench(t, 100)
	b.positions = b.world.Compliant("withheld", 1, 3)
	b.install(b.world.Plan(b.positions))
	b.deliverAll()
	order := orderOf(b.positions[0])
	state := func() string { return fmt.Sprint(b.viewOf("withheld"), string(b.Grants()), b.Provisioning()) }
	want, view := state(), b.viewOf("withheld")
	clear(view.Roles)
	clear(view.Transitions)
	clear(b.Grants())
	clear(b.Provisioning()[0].Note)
	_, err := b.Permit(order)
	refusal, refused := errors.AsType[*machine.Refusal](err)
	require.True(t, refused)
	refusal.Transition.Decision = "execute"
	require.Equal(t, want, state())
}

func TestAFollowerSeesEachKindOfRecordOnceWhateverFollowsIt(t *testing.T) {
	b := newBench(t, roomy)
	b.regrant(func(*wire.Grants) {})
	b.earnByApproval()
	follower := b.follower(b.history, roomy)
	for _, step := range []func(){
		func() { b.open(0, 1) },
		b.deliverAll,
		func() { b.close("s#0") },
		func() { b.approve() },
		func() { b.intend(b.positions[0]) },
		func() { require.NoError(t, b.Settle(wire.Result{Episode: "s#0", Role: "a", Ending: wire.Done})) },
		func() { b.judge(b.positions[1], wire.Deny, "accepted") },
	} {
		step()
		for range 2 {
			b.regrant(func(*wire.Grants) {})
			require.NoError(t, follower.Resume(b.Head(), b.log[len(b.log)-1:]))
			got, err := follower.View("s#0")
			require.NoError(t, err)
			require.Equal(t, b.viewOf("s#0"), got)
		}
	}
}

func TestAnEpisodeThatHasLostAnyOneRecordIsReadOrCalledDamaged(t *testing.T) {
	b := newBench(t, 0)
	b.regrant(func(*wire.Grants) {})
	b.earnByApproval()
	b.open(0, 1)
	b.deliverAll()
	b.approve()
	order := b.intend(b.positions[0])
	require.NoError(t, b.Settle(wire.Result{Episode: "s#0", Role: "a", Ending: wire.Done}))
	b.close("s#0")
	whole := b.log
	for i, lost := range whole {
		b.log = slices.Delete(slices.Clone(whole), i, i+1)
		b.Trim()
		if _, err := b.View("s#0"); err != nil || lost.Kind == wire.KindApplication {
			require.ErrorIs(t, err, storage.ErrDamaged, lost.Kind)
		}
		require.NotPanics(t, func() { _, _ = b.Permit(order) }, lost.Kind)
	}
}
