package machine_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

func orderOf(p target.Position) machine.Order {
	return machine.Order{Slot: p.Slot, Operation: "add", Resource: p.Role, Digest: wire.Sum(p.Payload), Sink: "sink"}
}

// holding returns grants with three disabled keys of each kind. The key at the given kind and place is the given one.
func (b *bench) holding(key *wire.PrivateKey, kind, place int) *machine.Input {
	grants := &wire.Grants{Audience: b.world.Audience, Version: b.Head().Sequence + 1}
	for i := range 3 {
		public := func(of int) string {
			if of == kind && i == place {
				return key.Public().Hex()
			}
			return fmt.Sprintf("%032x%032x", of, i)
		}
		a, o, p := fmt.Sprint("a", i), fmt.Sprint("o", i), fmt.Sprint("p", i)
		grants.Agents = append(grants.Agents, wire.AgentGrant{Agent: a, KeyID: a, Algorithm: wire.Ed25519, PublicKey: public(0)})
		grants.Observers = append(grants.Observers, wire.ObserverGrant{Issuer: o, KeyID: o, Algorithm: wire.Ed25519, PublicKey: public(1)})
		grants.Approvers = append(grants.Approvers, wire.ApproverGrant{Approver: p, KeyID: p, Algorithm: wire.Ed25519, PublicKey: public(2)})
	}
	return b.prepare(b.world.Root, grants, nil)
}

func TestAKeyKeepsItsKindWhereverItStandsAndLongAfterItHasGone(t *testing.T) {
	b := newBench(t, 100)
	for n := range 9 {
		kind, place, key := n/3, n%3, target.NewKey(wire.Ed25519)
		b.submit(b.holding(b.world.Root, kind, place), "malformed")
		b.submit(b.holding(key, kind, place), "installed")
		for range 3 {
			b.submit(b.holding(key, -1, 0), "installed")
		}
		if place > 0 {
			entries, head := b.Provisioning(), b.Head()
			b.Forget()
			require.NoError(t, b.Resume(head, entries))
		}
		for other := range 9 {
			if other/3 != kind {
				b.submit(b.holding(key, other/3, other%3), "malformed")
			}
		}
		b.submit(b.holding(key, kind, (place+1)%3), "installed")
	}
}

func TestGrantsThatAreRefusedFixNoKeysKind(t *testing.T) {
	b, key := newBench(t, 100), target.NewKey(wire.Ed25519)
	stale := b.holding(key, 0, 1)
	b.submit(b.holding(key, -1, 0), "installed")
	b.submit(stale, "stale_version")
	b.submit(b.holding(key, 1, 1), "installed")
}

func TestEveryMemberOfAGrantsListCounts(t *testing.T) {
	for place := range 4 {
		b := newBench(t, 100)
		b.regrant(func(g *wire.Grants) {
			for _, list := range listsOf(&g.Agents[0], &g.Observers[0], &g.Approvers[0]) {
				*list = slices.Insert([]string{"~", "!", "}"}, place, *list...)
			}
		})
		b.positions = b.world.Compliant("withheld", 1, 3)
		b.install(b.world.Plan(b.positions))
		b.deliverAll()
		b.judge(b.positions[0], wire.Approve, "accepted")
		_, err := b.Permit(orderOf(b.positions[0]))
		require.NoError(t, err)
	}
}

func TestAnyOneKeyOfAnAgentLetsItsReceiptInButNotItsEffect(t *testing.T) {
	for place := range 3 {
		b := newBench(t, 100)
		p := b.positions[0]
		b.deliver(1)
		b.submit(b.request(p), "admitted")
		for _, want := range []string{"agent_disabled", "accepted"} {
			b.regrant(func(g *wire.Grants) {
				keys := slices.Repeat(g.Agents[:1], 3)
				for i := range keys {
					keys[i].KeyID, keys[i].PublicKey = fmt.Sprint(i), fmt.Sprintf("%064x", i)
				}
				keys[place].Enabled = want == "accepted"
				// The other two cover the request only when they are taken together.
				keys[(place+1)%3].Operations, keys[(place+2)%3].Resources = nil, nil
				g.Agents = slices.Concat(keys[:1], g.Agents[1:], keys[1:])
			})
			b.submit(b.prepare(b.world.Observer, b.world.Receipt(p), p.Payload), want)
		}
		_, err := b.Permit(orderOf(p))
		require.ErrorContains(t, err, "revoked: ")
	}
}

func TestEachRevocationAndEachRegrantCountsAtOnce(t *testing.T) {
	onEachCache(t, func(b *bench) {
		b.positions = b.world.Compliant("withheld", 1, 3)
		b.install(b.world.Plan(b.positions))
		b.deliverAll()
		p, otherKey := b.positions[1], func() string { return target.NewKey(wire.Ed25519).Public().Hex() }
		b.judge(p, wire.Approve, "accepted")
		for i, revoke := range []func(*wire.Grants){
			func(g *wire.Grants) { g.Agents = slices.Delete(g.Agents, 1, 2) },
			func(g *wire.Grants) { g.Agents[1].PublicKey = otherKey() },
			func(g *wire.Grants) { g.Agents[1].Agent = "B" },
			func(g *wire.Grants) { g.Agents[1].MaxAutonomy = 2 },
			func(g *wire.Grants) { g.Agents[1].Resources = nil },
			func(g *wire.Grants) { g.Observers = nil },
			func(g *wire.Grants) { g.Observers[0].PublicKey = otherKey() },
			func(g *wire.Grants) { g.Observers[0].Issuer = "Observer" },
			func(g *wire.Grants) { g.Observers[0].Roles = []string{"a", "c"} },
			func(g *wire.Grants) { g.Observers[0].EvidenceTypes = nil },
			func(g *wire.Grants) { g.Approvers = nil },
			func(g *wire.Grants) { g.Approvers[0].PublicKey = otherKey() },
			func(g *wire.Grants) { g.Approvers[0].Approver = "Approver" },
			func(g *wire.Grants) { g.Approvers[0].Roles = []string{"a", "c"} },
			func(g *wire.Grants) { g.Approvers[0].Subjects = nil },
			func(g *wire.Grants) { g.Approvers[0].Audiences = nil },
		} {
			b.regrant(revoke)
			_, err := b.Intend(orderOf(p))
			require.ErrorContains(t, err, "revoked: ", i)
			require.Empty(t, b.Drain())
			b.regrant(func(g *wire.Grants) { // It is the key that counts, under whatever id.
				g.Agents[1].KeyID, g.Observers[0].KeyID, g.Approvers[0].KeyID = "x", "y", "z"
			})
			_, err = b.Permit(orderOf(p))
			require.NoError(t, err, i)
		}
	})
}

func TestEveryHeldEpisodeCatchesUpAfterEachResume(t *testing.T) {
	b, names := newBench(t, 1000), []string{"x", "y", "z"}
	follower := machine.New(storage.Identity{Audience: b.world.Audience, Root: b.world.Root.Public()}, b.history, 1000)
	for _, name := range names {
		_, err := follower.View(name)
		require.ErrorIs(t, err, machine.ErrUnknownEpisode)
		b.install(b.world.Plan(b.world.Compliant(name, 3, 0)))
	}
	for round := range 6 {
		for _, name := range names {
			b.positions = b.world.Compliant(name, 3, 0)
			b.deliver(round)
		}
		require.NoError(t, follower.Resume(b.Head(), nil))
		for i, name := range names {
			if round%(i+1) == 0 { // The later episodes sit out some rounds.
				got, err := follower.View(name)
				require.NoError(t, err)
				require.Equal(t, b.viewOf(name), got)
			}
		}
	}
}

func TestASignatureThatWasVerifiedVouchesForNoOtherBodyOrKey(t *testing.T) {
	b := newBench(t, 100)
	b.regrant(func(*wire.Grants) {})
	b.install(b.world.Series("s", 1))
	b.open(0, 1)
	b.deliverAll()
	b.judge(b.positions[0], wire.Approve, "accepted")
	signed := slices.DeleteFunc(slices.Clone(b.log), func(e storage.Entry) bool { return e.Signature == nil })
	for _, entry := range signed {
		forged := []storage.Entry{entry, entry}
		forged[0].Body = bytes.Replace(entry.Body, []byte(b.world.Audience), []byte("other"), 1)
		forged[1].Signature = slices.Clone(entry.Signature)
		forged[1].Signature[40] ^= 1
		for _, f := range forged {
			message, err := f.Record().Parse()
			require.NoError(t, err)
			b.submit(b.PrepareRecord(message, f.Record()), "bad_signature")
		}
	}

	p := b.positions[0]
	prepared := []*machine.Input{
		b.prepare(b.world.Observer, b.world.Receipt(p), p.Payload),
		b.prepare(approver(), b.world.Approval(p, wire.Approve), nil),
		b.prepare(b.world.Ingress, b.world.Binding("s", 0, p), nil),
	}
	for _, want := range []string{"duplicate", "bad_signature", "duplicate"} {
		series := b.world.Series("s", 1)
		series.Version = b.Head().Sequence
		b.regrant(func(g *wire.Grants) {
			if want == "bad_signature" {
				for _, key := range []*string{&g.Observers[0].PublicKey, &g.Approvers[0].PublicKey, &series.IngressKey} {
					*key = target.NewKey(wire.Ed25519).Public().Hex()
				}
			}
		})
		b.install(series)
		for _, in := range prepared {
			b.submit(in, want)
		}
	}
}

func TestEachKeyOfASnapshotHasItsOwnAlgorithmAndEpoch(t *testing.T) {
	b := newBench(t, 100)
	for round := range 4 {
		key := func(place int, name string) *wire.PrivateKey {
			return target.NamedKey(wire.Algorithms()[(round+place)%4], name)
		}
		judge := key(3, "judge")
		b.world.Agents["a"], b.world.Observer, b.world.Ingress = key(0, "agent"), key(1, "watcher"), key(2, "ingress")
		b.regrant(func(g *wire.Grants) {
			g.Approvers[0].Algorithm, g.Approvers[0].PublicKey = judge.Algorithm(), judge.Public().Hex()
			g.Agents[0].KeyEpoch, g.Observers[0].KeyEpoch, g.Approvers[0].KeyEpoch = 63, 62, 61
		})
		series := b.world.Series("s", 1)
		series.Version = int64(1 + round)
		b.install(series)
		b.reload()
		b.open(int64(round), 1)
		p := b.positions[0]
		request, receipt, approval := b.world.Request(p), b.world.Receipt(p), b.world.Approval(p, wire.Approve)
		for _, behind := range []int{32, 16, 1, 0} {
			request.KeyEpoch, receipt.KeyEpoch, approval.KeyEpoch = 63-behind, 62-behind, 61-behind
			want := []string{"admitted", "accepted", "not_approvable"}
			if behind > 0 {
				want = slices.Repeat([]string{"key_mismatch"}, 3)
			}
			b.submit(b.prepare(b.world.Agents["a"], request, p.Payload), want[0])
			b.submit(b.prepare(b.world.Observer, receipt, p.Payload), want[1])
			b.submit(b.prepare(judge, approval, nil), want[2])
		}
		b.close(p.Episode)
	}
}

func TestAListThatTheGrantsLeaveOutLosesItsKeys(t *testing.T) {
	b := newBench(t, roomy)
	b.regrant(func(*wire.Grants) {})
	p := b.withhold("withheld")
	b.install(&wire.Grants{Audience: b.world.Audience, Version: 1000})
	b.submit(b.request(p), "unknown_key")
	b.submit(b.receipt(p), "unknown_key")
	b.judge(p, wire.Approve, "unknown_key")
}

func TestNoReceiptIsAcceptedForADisabledAgentWhateverItReports(t *testing.T) {
	b := newBench(t, roomy)
	p := b.positions[0]
	b.submit(b.request(p), "admitted")
	b.regrant(func(g *wire.Grants) { g.Agents[0].Enabled = false })
	for n := range 16 {
		p.Observation = wire.Observation{Compliant: n&1 > 0, PropertyVeto: n&2 > 0, RiskBelowThreshold: n&4 > 0, RequestedAutonomy: n / 8}
		b.submit(b.receipt(p), "agent_disabled")
	}
}
