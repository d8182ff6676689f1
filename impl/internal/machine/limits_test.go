package machine_test

import (
	"bytes"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// roomy is a capacity that holds every episode of a test.
const roomy = 1 << 20

// widestBench has an approver and the most roles. Their names are awkward and not sorted.
func widestBench(t *testing.T) *bench {
	b := newBench(t, roomy)
	b.world.Roles = []string{"z", "a", "A", " a ", "a,b", `"\`, "a.#0", strings.Repeat("r", 32)}
	for _, role := range b.world.Roles {
		b.world.Agents[role] = target.NamedKey(wire.Ed25519, "agent "+role)
	}
	b.regrant(func(*wire.Grants) {})
	return b
}

// reload has the machine forget everything, so that it reads its episodes back from the log.
func (b *bench) reload() {
	b.Helper()
	b.log = append(b.log, b.Drain()...)
	head, entries := b.Head(), b.Provisioning()
	b.Forget()
	require.NoError(b, b.Resume(head, entries))
}

func TestEachSlotOfTheLargestEpisodeIsApprovedAndDispatchedOnce(t *testing.T) {
	b := widestBench(t)
	series := b.world.Series("s", 64)
	series.Controller.Earn = "approved"
	b.install(series)
	b.positions = b.world.Compliant("s#0", 64, 3)
	for i := range slices.Backward(b.positions) {
		b.positions[i].Payload = fmt.Append(nil, i)
		b.submit(b.prepare(b.world.Ingress, b.world.Binding("s", 0, b.positions[i]), nil), "installed")
		b.deliver(i)
	}
	positions := b.positions
	series.Version, series.EpisodeVisits = 2, 1
	b.install(series)
	b.open(1, 1) // It gets far more credits than it has slots.
	b.reload()

	var approvals []machine.Approved
	var dispatches []machine.Dispatched
	for i, p := range positions {
		_, err := b.Intend(orderOf(p))
		require.ErrorContains(t, err, "not_permitted: ", i)
		b.judge(p, wire.Approve, "accepted")
		require.EqualValues(t, i, b.log[len(b.log)-1].Index, "of the credit")
		require.EqualValues(t, i, b.log[len(b.log)-2].Index, "of the approval")
		_, err = b.Intend(orderOf(p))
		require.NoError(t, err, i)
		d := machine.Dispatched{Intent: wire.Intent{Episode: p.Episode, Visit: p.Visit, Role: p.Role, Sink: "sink", Enforced: true}}
		if ending := []wire.Ending{"", wire.Done, wire.Failed}[i%3]; ending != "" {
			d.Result = wire.Result{Episode: p.Episode, Visit: p.Visit, Role: p.Role, Ending: ending, Resolved: i%5 == 0}
			require.NoError(t, b.Settle(d.Result))
		}
		dispatches = append(dispatches, d)
		approvals = append(approvals, machine.Approved{Visit: p.Visit, Role: p.Role, Approver: target.Approver, Verdict: wire.Approve})
	}
	for range 2 {
		view := b.viewOf("s#0")
		require.Equal(t, []int{64, 512, 512, 512}, []int{view.Frontier, view.Requests, view.Receipts, len(view.Transitions)})
		require.Equal(t, approvals, view.Approvals)
		require.Equal(t, dispatches, view.Dispatches)
		require.Equal(t, slices.Repeat([]wire.Evidence{{R: "64", S: "0"}}, 8), b.viewOf("s#1").Evidence)
		for i, p := range positions {
			require.Equal(t, p.Slot, wire.Slot{Episode: "s#0", Visit: view.Transitions[i].Visit, Role: view.Transitions[i].Role})
			_, err := b.Intend(orderOf(p))
			require.ErrorContains(t, err, []string{"indeterminate: ", "duplicate: ", "duplicate: "}[i%3], i)
		}
		b.reload()
	}
}

func TestEachSlotOfTheLargestPlanHasItsOwnProposal(t *testing.T) {
	b := widestBench(t)
	positions := b.world.Compliant("large", 64, 0)
	for i := range positions {
		positions[i].Payload, positions[i].Observation.RequestedAutonomy = fmt.Append(nil, i), i%7%4
	}
	plan := b.world.Plan(positions)
	b.install(plan)
	b.reload()
	for i := len(positions) - 1; i >= 0; i -= 7 {
		b.submit(b.request(positions[i]), "admitted")
	}
	b.submit(b.prepare(b.world.Root, plan, nil), "duplicate")
	positions[len(positions)-1].Payload = nil
	b.submit(b.prepare(b.world.Root, b.world.Plan(positions), nil), "plan_frozen")
}

func TestAViolationIsCarriedFromEveryVisitOfTheLongestEpisode(t *testing.T) {
	b := widestBench(t)
	b.install(b.world.Series("s", 64))
	b.positions = b.world.Compliant("s#0", 64, 0)
	for visit := range 64 {
		i := 8*visit + visit%8
		b.positions[i].Observation.Compliant = false
		b.submit(b.prepare(b.world.Ingress, b.world.Binding("s", 0, b.positions[i]), nil), "installed")
		b.deliver(i)
	}
	b.close("s#0")
	b.reload()
	b.open(1, 1)
	require.Equal(t, slices.Repeat([]wire.Evidence{{R: "0", S: "8"}}, 8), b.viewOf("s#1").Evidence)
}

// The last byte of an opening note is the set of the window's latest violators, and here it is zero or white space.
func TestAnInheritedLedgerIsReadBackWhateverItsLastByteIs(t *testing.T) {
	b := widestBench(t)
	series := b.world.Series("s", 1)
	series.Controller.Window = new(2)
	b.install(series)
	b.open(0, 1)
	for number, violators := range []byte("\n\x00 \r\t\n\n\xff") {
		for i := range b.positions {
			b.positions[i].Observation.Compliant = violators>>i&1 == 0
		}
		b.deliverAll()
		want := b.evidence(b.positions[0].Episode)
		b.open(int64(number+1), 1)
		b.reload()
		require.Equal(t, want, b.evidence(b.positions[0].Episode), number)
	}
}

func TestACreditReachesAcrossMoreThanAThousandEpisodes(t *testing.T) {
	const latest = 1030
	b := newBench(t, roomy)
	b.regrant(func(*wire.Grants) {})
	b.earnByApproval()
	b.open(0, 1)
	b.deliverAll()
	for number := int64(1); number <= latest; number++ {
		b.submit(b.prepare(b.world.Ingress, b.world.Binding("s", number, b.positions[0]), nil), "installed")
		b.close(wire.EpisodeName("s", number))
	}
	require.Equal(t, wire.EpisodeName("s", latest), b.approve())
}

func TestTheLastOfManyKeysAndOfALongListCounts(t *testing.T) {
	b := newBench(t, roomy)
	b.positions = b.world.Compliant("withheld", 1, 3)
	b.install(b.world.Plan(b.positions))
	crowded := func(g *wire.Grants) {
		a, o, p := g.Agents[0], g.Observers[0], g.Approvers[0]
		a.Enabled, o.Enabled, p.Enabled = false, false, false
		var others []string
		for i := range 300 {
			a.KeyID, o.KeyID, p.KeyID = fmt.Sprint("a", i), fmt.Sprint("o", i), fmt.Sprint("p", i)
			a.PublicKey, o.PublicKey, p.PublicKey = fmt.Sprintf("%064x", 3*i), fmt.Sprintf("%064x", 3*i+1), fmt.Sprintf("%064x", 3*i+2)
			g.Agents, g.Observers, g.Approvers = slices.Insert(g.Agents, i, a), slices.Insert(g.Observers, i, o), slices.Insert(g.Approvers, i, p)
			others = append(others, fmt.Sprint("~", i))
		}
		for _, list := range listsOf(&g.Agents[300], &g.Observers[300], &g.Approvers[300]) {
			*list = slices.Concat(others, *list)
		}
	}
	b.regrant(crowded)
	b.regrant(crowded) // This one differs only in its last bytes.
	b.deliverAll()
	b.judge(b.positions[0], wire.Approve, "accepted")
	_, err := b.Permit(orderOf(b.positions[0]))
	require.NoError(t, err)

	b.regrant(func(*wire.Grants) {})
	b.reload()
	for i := 0; i < 900; i += 29 { // The keys are gone, and keep their kinds.
		grants := b.world.Grants(1000)
		if i%3 == 0 {
			grants.Observers[0].PublicKey = fmt.Sprintf("%064x", i)
		} else {
			grants.Agents[0].PublicKey = fmt.Sprintf("%064x", i)
		}
		b.submit(b.prepare(b.world.Root, grants, nil), "malformed")
	}
}

func TestProvisioningListsManyKeysByDigestAndManySeriesByName(t *testing.T) {
	b := newBench(t, roomy)
	names := []string{" ", "S", "s", "s ", "s!", `s"`, "s#", "s#0", "s#10", "s#9", "sA", `s\`, strings.Repeat("s", 180)}
	for i := range 130 {
		names = append(names, fmt.Sprintf("t%03d", i))
	}
	notes := []string{"o" + string(b.world.Observer.Public().Digest()), "a" + string(b.world.Agents["b"].Public().Digest())}
	for i, name := range slices.Backward(names) {
		b.install(b.world.Series(name, 1+i%64))
		notes = append(notes, "a"+string(b.world.Agents["a"].Public().Digest()))
		if i > 0 {
			b.world.Agents["a"] = target.NamedKey(wire.Ed25519, name)
			b.install(b.world.Grants(b.Head().Sequence))
		}
	}
	slices.SortFunc(notes, func(x, y string) int { return strings.Compare(x[1:], y[1:]) })
	for range 2 {
		entries := b.Provisioning()
		require.Equal(t, strings.Join(notes, ""), string(entries[0].Note))
		require.Len(t, entries, 1+len(names))
		for i, entry := range entries[1:] {
			body, err := wire.Decode(entry.Kind, entry.Body)
			require.NoError(t, err)
			require.Equal(t, names[i], body.(*wire.Series).Series)
			require.Equal(t, 1+i%64, body.(*wire.Series).EpisodeVisits)
		}
		b.reload()
	}
}

func TestEveryByteOfAPayloadCountsAndIsKept(t *testing.T) {
	b := newBench(t, roomy)
	for i, payload := range [][]byte{nil, {0}, []byte(" {}\r\n"), bytes.Repeat([]byte{0xff}, 1<<20+1)} {
		p := b.world.Compliant(fmt.Sprint("payload ", i), 1, 0)
		p[0].Payload = payload
		b.install(b.world.Plan(p))
		series := b.world.Series(p[0].Episode, 1)
		series.PolicyDigest = wire.Sum(payload)
		others := [][]byte{append(slices.Clone(payload), '\n')}
		if len(payload) > 0 {
			others = append(others, nil, payload[:len(payload)-1])
		}
		for _, other := range others {
			b.submit(b.prepare(b.world.Agents["a"], b.world.Request(p[0]), other), "payload_mismatch")
			b.submit(b.prepare(b.world.Observer, b.world.Receipt(p[0]), other), "payload_mismatch")
			b.submit(b.prepare(b.world.Root, series, other), "installed")
			require.Empty(t, b.log[len(b.log)-1].Payload)
			series.Version++
		}
		b.submit(b.request(p[0]), "admitted")
		b.submit(b.prepare(b.world.Root, series, payload), "installed")
		for _, entry := range b.log[len(b.log)-2:] {
			require.True(t, bytes.Equal(payload, entry.Payload), "the %s of payload %d", entry.Kind, i)
		}
	}
}

func TestSlotsWithOnePayloadKeepTheirOwnCommands(t *testing.T) {
	b := newBench(t, roomy)
	b.positions = b.world.Compliant("alike", 4, 0)
	for i := range b.positions {
		b.positions[i].Payload, b.positions[i].Observation.RequestedAutonomy = []byte("same"), i/2
	}
	b.install(b.world.Plan(b.positions))
	b.deliverAll()
}

func TestAnArchivedMessageNeedsThePayloadThatItsRecordKeeps(t *testing.T) {
	b := newBench(t, roomy)
	p := b.world.Compliant("receipts alone", 1, 0)
	plan := b.world.Plan(p)
	plan.Admission = false
	b.install(plan)
	request, _ := b.world.Pair(b.positions[0])
	_, receipt := b.world.Pair(p[0])
	for want, envelope := range map[string][]byte{"admitted": request, "accepted": receipt} {
		message, err := wire.Parse(envelope)
		require.NoError(t, err)
		for _, payload := range [][]byte{nil, {}, p[1].Payload} {
			b.submit(b.PrepareRecord(message, wire.Record{Data: envelope, Payload: payload}), "payload_mismatch")
		}
		b.submit(b.PrepareRecord(message, wire.Record{Data: envelope, Payload: p[0].Payload}), want)
	}
}

func TestAVisitOutsideTheEpisodeIsNoSlotEvenIfItsIndexWouldWrap(t *testing.T) {
	b := widestBench(t)
	b.positions = b.world.Compliant("wide", 1, 0)
	b.install(b.world.Plan(b.positions))
	b.deliverAll()
	visits := []int{math.MaxInt}
	for bit := range bits.UintSize {
		visits = append(visits, 1<<bit, -1<<bit)
	}
	for _, p := range b.positions {
		order := orderOf(p)
		b.claim(order, "")
		for _, order.Visit = range visits {
			b.claim(order, machine.NotAdmitted)
			_, err := b.Intend(order)
			require.ErrorContains(t, err, string(machine.NotAdmitted), order.Visit)
		}
	}
	require.Empty(t, b.Drain())
}
