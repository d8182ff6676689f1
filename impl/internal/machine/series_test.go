package machine_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// onEachCache runs a test with three roles and an approver, on a machine that keeps every episode and on one that keeps none.
func onEachCache(t *testing.T, test func(*bench)) {
	for _, capacity := range []int{1000, 0} {
		b := newBench(t, capacity)
		b.world.Roles, b.world.Agents["c"] = []string{"a", "b", "c"}, target.NewKey(wire.Ed25519)
		b.regrant(func(*wire.Grants) {})
		test(b)
	}
}

func (b *bench) install(message wire.Signable) {
	b.Helper()
	b.submit(b.prepare(b.world.Root, message, nil), "installed")
}

// open binds every slot of an episode of the series "s", at an autonomy that must be earned, and makes them the bench's positions.
func (b *bench) open(number int64, visits int) {
	b.Helper()
	b.positions = b.world.Compliant(wire.EpisodeName("s", number), visits, 3)
	for _, p := range b.positions {
		b.submit(b.prepare(b.world.Ingress, b.world.Binding("s", number, p), nil), "installed")
	}
}

func (b *bench) deliverAll() {
	b.Helper()
	for i := range b.positions {
		b.deliver(i)
	}
}

func (b *bench) close(name string) {
	b.Helper()
	require.NoError(b, b.Close(name))
	b.log = append(b.log, b.Drain()...)
}

func (b *bench) viewOf(name string) machine.View {
	b.Helper()
	view, err := b.View(name)
	require.NoError(b, err)
	return view
}

// evidence gives each role's r and s.
func (b *bench) evidence(name string) string {
	b.Helper()
	return fmt.Sprint(b.viewOf(name).Evidence)
}

func (b *bench) judge(p target.Position, verdict wire.Verdict, want string) {
	b.Helper()
	b.submit(b.prepare(approver(), b.world.Approval(p, verdict), nil), want)
}

func (b *bench) earnByApproval() {
	b.Helper()
	series := b.world.Series("s", 1)
	series.Controller.Earn = "approved"
	b.install(series)
}

func TestACreditReachesTheLatestEpisodeFromAnyDistance(t *testing.T) {
	onEachCache(t, func(b *bench) {
		b.earnByApproval()
		var episodes [][]target.Position
		for number := range int64(5) {
			b.open(number, 1)
			b.deliverAll()
			episodes = append(episodes, b.positions)
		}
		b.close("s#2")
		b.close("s#4")
		for number, positions := range episodes {
			b.judge(positions[2], wire.Approve, "accepted")
			credit := b.log[len(b.log)-1]
			require.JSONEq(t, fmt.Sprintf(`{"episode":"s#4","evidence":{"r":"%d","s":"0"},"role":"c"}`, number+1), string(credit.Body))
			require.EqualValues(t, number, credit.Index)
		}
		b.judge(episodes[0][2], wire.Approve, "duplicate")
		b.judge(episodes[0][0], wire.Deny, "accepted")
		b.judge(episodes[0][0], wire.Approve, "conflicting_duplicate")
		b.judge(episodes[1][1], wire.Approve, "accepted")
		b.open(5, 1)
		b.judge(episodes[0][1], wire.Approve, "accepted")
		for number, want := range []string{3: "[{0 0} {0 0} {0 0}]", 4: "[{0 0} {1 0} {5 0}]", 5: "[{0 0} {2 0} {5 0}]"} {
			require.Equal(t, cmp.Or(want, "[{0 0} {0 0} {0 0}]"), b.evidence(fmt.Sprint("s#", number)), number)
		}
	})
}

func TestACreditStopsBeforeAPlanThatHasTheNextName(t *testing.T) {
	onEachCache(t, func(b *bench) {
		b.earnByApproval()
		b.install(b.world.Plan(b.world.Compliant("s#3", 1, 0)))
		for number := range int64(3) {
			b.open(number, 1)
			b.deliverAll()
		}
		b.judge(b.world.Compliant("s#0", 1, 3)[1], wire.Approve, "accepted")
		require.Equal(t, "[{0 0} {1 0} {0 0}]", b.evidence("s#2"))
		require.Equal(t, "[{0 0} {0 0} {0 0}]", b.evidence("s#3"))
	})
}

func TestEveryUnappliedViolationIsCarriedOnceAndInOrder(t *testing.T) {
	for window, want := range map[int]string{1000: "[{0 3/2} {0 1} {0 1/2}]", 2: "[{0 1/2} {0 1} {0 1/2}]", 1: "[{0 0} {0 1} {0 0}]"} {
		onEachCache(t, func(b *bench) {
			series := b.world.Series("s", 6)
			series.Controller.Window = &window
			b.install(series)
			b.open(0, 6)
			for _, i := range []int{13, 9, 11, 0} { // The visits 0, 3 and 4 have violations, and 1 has no receipt.
				b.positions[i].Observation.Compliant = false
				b.deliver(i)
			}
			b.positions[15].Observation.PropertyVeto = true
			for _, i := range []int{6, 7, 8, 10, 15} {
				b.deliver(i)
			}
			b.close("s#0")
			for number := int64(1); number < 4; number++ {
				b.open(number, 1)
				require.Equal(t, want, b.evidence(wire.EpisodeName("s", number)))
				b.close(wire.EpisodeName("s", number))
			}
			require.Equal(t, "[{0 0} {0 0} {0 0}]", b.evidence("s#0"))
		})
	}
}

func TestAWindowSlidesOnAcrossManyEpisodes(t *testing.T) {
	onEachCache(t, func(b *bench) {
		series := b.world.Series("s", 1)
		series.Controller.Window = new(3)
		b.install(series)
		for number, want := range []string{"{1 0} {0 1} {1 0}", "{2 0} {1 1} {2 0}", "{3 0} {2 1} {3 0}", "{3 0} {3 0} {3 0}", "{3 0} {3 0} {3 0}"} {
			b.open(int64(number), 1)
			b.positions[1].Observation.Compliant = number > 0
			b.deliverAll()
			require.Equal(t, "["+want+"]", b.evidence(fmt.Sprint("s#", number)))
		}
	})
}

func TestEachEpisodeKeepsItsVersionAndTakesOnlyTheLatestIngress(t *testing.T) {
	onEachCache(t, func(b *bench) {
		var ingresses []*wire.PrivateKey
		for number := range 4 {
			b.world.Ingress = target.NewKey(wire.Ed25519)
			series := b.world.Series("s", number+1)
			series.Version, series.Shadow = int64(9+number), new(number%2 == 1)
			b.install(series)
			b.open(int64(number), 1)
			b.close(fmt.Sprint("s#", number))
			ingresses = append(ingresses, b.world.Ingress)
		}
		for number, ingress := range ingresses {
			view := b.viewOf(fmt.Sprint("s#", number))
			require.Equal(t, number+1, view.Visits)
			require.Equal(t, number%2 == 1, view.Shadow)
			binding := b.world.Binding("s", int64(number), b.positions[0])
			b.submit(b.prepare(b.world.Ingress, binding, nil), "duplicate")
			if ingress != b.world.Ingress {
				b.submit(b.prepare(ingress, binding, nil), "bad_signature")
			}
		}
	})
}

func TestAnEpisodeOpensOnlyAfterItsVeryPredecessorHasFinished(t *testing.T) {
	onEachCache(t, func(b *bench) {
		b.install(b.world.Series("s", 3))
		for number := range int64(3) {
			b.open(number, 3)
			for i, p := range b.positions {
				b.submit(b.prepare(b.world.Ingress, b.world.Binding("s", number+1, p), nil), "predecessor_open")
				b.submit(b.prepare(b.world.Ingress, b.world.Binding("s", number+2, p), nil), "unknown_episode")
				b.deliver(i)
			}
		}
		require.Equal(t, "[{9 0} {9 0} {9 0}]", b.evidence("s#2"))
	})
}

func TestSeveralSeriesKeepTheirOwnVersionsThroughAResume(t *testing.T) {
	b := newBench(t, 100)
	versions := map[string]int64{"s": 30, "S": 20, "s#0": 10, "s ": 40}
	standing := func(name string, version int64) *machine.Input {
		series := b.world.Series(name, 1)
		series.Version = version
		return b.prepare(b.world.Root, series, nil)
	}
	for name, version := range versions {
		b.submit(standing(name, version-1), "installed")
		b.submit(standing(name, version), "installed")
	}
	old, stored := b.Machine, slices.DeleteFunc(slices.Clone(b.log), func(e storage.Entry) bool { return e.Episode != "" })
	for _, entries := range [][]storage.Entry{old.Provisioning(), stored} {
		b.Machine = machine.New(storage.Identity{Audience: b.world.Audience, Root: b.world.Root.Public()}, b.history, 100)
		require.NoError(t, b.Resume(old.Head(), entries))
		for name, version := range versions {
			b.submit(standing(name, version), "duplicate")
			b.submit(standing(name, version-1), "stale_version")
		}
	}
}

func TestALongRunOfWaitingVisitsIsAppliedUpToTheFirstGap(t *testing.T) {
	onEachCache(t, func(b *bench) {
		b.positions = b.world.Compliant("long", 12, 0)
		b.install(b.world.Plan(b.positions))
		for i := range slices.Backward(b.positions) {
			if i > 2 && i != 16 {
				b.deliver(i)
			}
		}
		for _, step := range []struct {
			position, frontier int
			missing            []string
		}{{1, 0, []string{"a", "c"}}, {2, 0, []string{"a"}}, {0, 5, []string{"b"}}, {16, 12, []string{}}} {
			b.deliver(step.position)
			view := b.viewOf("long")
			require.Equal(t, step.frontier, view.Frontier)
			require.Equal(t, step.missing, view.Missing)
		}
		require.Equal(t, "[{12 0} {12 0} {12 0}]", b.evidence("long"))
	})
}

func TestALaterVersionChangesNeitherAnOpenEpisodeNorWhatItHandsOn(t *testing.T) {
	for _, shadow := range []bool{false, true} {
		for _, visits := range []int{1, 8} {
			b := newBench(t, 0)
			series := b.world.Series("s", 2)
			series.Shadow = &shadow
			b.install(series)
			b.open(0, 2)
			b.positions[0].Observation.Compliant = false
			b.deliver(0)
			b.deliver(1)
			series.Version, series.EpisodeVisits, series.Shadow, series.PolicyDigest = 2, visits, new(!shadow), wire.Sum(nil)
			series.Subject, series.Domain, series.DecisionClass, series.EvidenceType, series.VerifierVersion = "2", "2", "2", "2", "2"
			b.install(series)
			b.claim(orderOf(b.positions[0]), map[bool]machine.Code{false: machine.NotPermitted}[shadow])
			b.submit(b.prepare(b.world.Ingress, b.world.Binding("s", 1, b.positions[0]), nil), "predecessor_open")
			b.deliver(2)
			b.deliver(3)
			b.open(1, 1)
			require.Equal(t, "[{1 1} {2 0}]", b.evidence("s#1"))
			series.Version, series.Roles = 3, []string{"b", "a"}
			b.submit(b.prepare(b.world.Root, series, nil), "plan_frozen")
		}
	}
}

func TestABindingThatIsRejectedOpensNoEpisode(t *testing.T) {
	b := newBench(t, roomy)
	b.install(b.world.Series("s", 1))
	for _, slot := range []wire.Slot{{Role: "c"}, {Role: "a", Visit: 1}} {
		b.submit(b.prepare(b.world.Ingress, b.world.Binding("s", 0, target.Position{Slot: slot}), nil), "context_mismatch")
		_, err := b.View("s#0")
		require.ErrorIs(t, err, machine.ErrUnknownEpisode)
	}
}

func TestAViewCountsTheMessagesThatFollowEmptySlots(t *testing.T) {
	b := newBench(t, roomy)
	b.submit(b.request(b.positions[1]), "admitted")
	b.deliver(3)
	view := b.view()
	require.Equal(t, []int{2, 1}, []int{view.Requests, view.Receipts})
}
