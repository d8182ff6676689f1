package machine_test

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// mode is how the episode "s#0" is planned, and what is observed of its first slot.
type mode struct {
	kind, rule, earn string // The kind is "plan", "series" or "no admission".
	shadow           bool
	wire.Observation
}

func inEachMode(t *testing.T, kinds []string, test func(*testing.T, mode)) {
	for _, kind := range kinds {
		for n := range 6 {
			for _, seen := range []wire.Observation{
				{Compliant: true, RiskBelowThreshold: true},
				{Compliant: true, RiskBelowThreshold: true, RequestedAutonomy: 3},
				{Compliant: true},
				{Compliant: true, PropertyVeto: true},
				{RiskBelowThreshold: true},
				{PropertyVeto: true, RequestedAutonomy: 3},
			} {
				m := mode{kind, []string{"tac", "tac", "static"}[n/2], []string{"", "approved", ""}[n/2], n%2 == 1, seen}
				t.Run(fmt.Sprint(m), func(t *testing.T) { test(t, m) })
			}
		}
	}
}

// foreign is a value that suits a name as well as a digest.
func foreign() string { return string(wire.Sum(nil)) }

// alter gives a field another valid value, and reports whether the body has that field.
func alter(body wire.Body, name string) bool {
	field := reflect.ValueOf(body).Elem().FieldByName(name)
	if field.CanInt() {
		field.SetInt(3 - field.Int())
	} else if field.IsValid() {
		field.SetString(foreign())
	}
	return field.IsValid()
}

// widen adds the foreign value to every list of the first agent, observer and approver.
func widen(g *wire.Grants) {
	for _, list := range listsOf(&g.Agents[0], &g.Observers[0], &g.Approvers[0]) {
		*list = append(slices.Clone(*list), foreign())
	}
}

// bench plans two visits. In a series, a later standing plan then changes all of the context.
func (m mode) bench(t *testing.T) *bench {
	b := newBench(t, roomy)
	b.regrant(widen)
	b.positions = b.world.Compliant("s#0", 2, 0)
	b.positions[0].Observation = m.Observation
	plan, series := b.world.Plan(b.positions), b.world.Series("s", 2)
	plan.Controller, plan.Shadow, plan.Admission = wire.Controller{Rule: m.rule, Earn: m.earn}, &m.shadow, m.kind == "plan"
	if m.kind != "series" {
		b.install(plan)
		plan.Shadow = new(!m.shadow)
		b.submit(b.prepare(b.world.Root, plan, nil), "plan_frozen")
		return b
	}
	series.Controller, series.Shadow = plan.Controller, plan.Shadow
	b.install(series)
	for _, p := range b.positions {
		b.submit(b.prepare(b.world.Ingress, b.world.Binding("s", 0, p), nil), "installed")
	}
	for _, field := range []string{"Version", "Subject", "Domain", "PolicyDigest", "DecisionClass", "EvidenceType", "VerifierVersion"} {
		alter(series, field)
	}
	b.install(series)
	return b
}

// signed returns a position's receipt and, with admission, its request and both verdicts. It leaves out those that change declines.
func (b *bench) signed(m mode, p target.Position, change func(wire.Body) bool) (inputs []*machine.Input) {
	for body, key := range map[wire.Signable]*wire.PrivateKey{
		b.world.Receipt(p): b.world.Observer, b.world.Request(p): b.world.Agents[p.Role],
		b.world.Approval(p, wire.Approve): approver(), b.world.Approval(p, wire.Deny): approver(),
	} {
		if (m.kind != "no admission" || body.Kind() == wire.KindReceipt) && change(body) {
			inputs = append(inputs, b.prepare(key, body, p.Payload))
		}
	}
	return inputs
}

func TestNoModeOrStateLetsAFaultyMessageIn(t *testing.T) {
	inEachMode(t, []string{"plan", "series", "no admission"}, func(t *testing.T, m mode) {
		b := m.bench(t)
		p, admission, faulty := b.positions[0], m.kind != "no admission", map[string][]*machine.Input{}
		for want, fields := range map[string][]string{
			"key_mismatch": {"KeyEpoch", "Agent", "Issuer", "Approver"},
			"context_mismatch": {
				"Subject", "Domain", "Audience", "PolicyDigest", "DecisionClass", "EvidenceType", "VerifierVersion", "Operation", "Resource", "RequestedAutonomy",
			},
		} {
			for _, field := range fields {
				faulty[want] = append(faulty[want], b.signed(m, p, func(body wire.Body) bool { return alter(body, field) })...)
			}
		}
		for _, field := range []string{"Agent", "Operation", "Resource", "RequestedAutonomy", "PayloadDigest"} {
			if binding := b.world.Binding("s", 0, p); m.kind == "series" && alter(binding, field) {
				faulty["conflicting_duplicate"] = append(faulty["conflicting_duplicate"], b.prepare(b.world.Ingress, binding, nil))
			}
		}
		sound := b.signed(m, p, func(wire.Body) bool { return true })
		submit := func(inputs []*machine.Input, want string) {
			for _, in := range inputs {
				require.Empty(t, b.submit(in, want))
			}
		}
		probe := func() {
			b.regrant(func(g *wire.Grants) {
				g.Agents[0].Enabled, g.Observers[0].Enabled, g.Approvers[0].Enabled = false, false, false
			})
			submit(sound, "key_disabled")
			b.regrant(func(g *wire.Grants) { g.Agents[0].Roles, g.Observers[0].Roles, g.Approvers[0].Roles = nil, nil, nil })
			submit(sound, "out_of_scope")
			b.regrant(widen)
			for want, inputs := range faulty {
				submit(inputs, want)
			}
		}
		probe()
		const unlike = "payload_digest is not the SHA-384 of the payload sent with it"
		b.requireRejected(b.prepare(b.world.Observer, b.world.Receipt(p), []byte("secret")), wire.PayloadMismatch, unlike)
		if admission {
			b.requireRejected(b.prepare(b.world.Agents["a"], b.world.Request(p), []byte("secret")), wire.PayloadMismatch, unlike)
			for _, q := range b.positions {
				b.submit(b.request(q), "admitted")
				require.Equal(t, q.Payload, b.log[len(b.log)-1].Payload)
			}
			request, other := b.world.Request(p), p
			request.Client, other.Observation.RequestedAutonomy = "x", 3-m.RequestedAutonomy
			faulty["conflicting_duplicate"] = append(faulty["conflicting_duplicate"], b.prepare(b.world.Agents["a"], request, p.Payload))
			b.submit(b.receipt(other), "request_mismatch")
			b.regrant(func(g *wire.Grants) { g.Agents[0].MaxAutonomy, g.Agents[0].Enabled = 2, m.RequestedAutonomy == 3 })
			b.submit(b.request(p), []string{"key_disabled", 3: "out_of_scope"}[m.RequestedAutonomy])
			b.submit(b.receipt(p), "agent_disabled")
			b.regrant(widen)
		}
		b.submit(b.receipt(p), "accepted")
		p.Observation.Compliant = !m.Compliant
		faulty["conflicting_duplicate"] = append(faulty["conflicting_duplicate"], b.receipt(p))
		probe()
		for _, q := range slices.Backward(b.positions[1:]) {
			b.submit(b.receipt(q), "accepted")
		}
		b.close("s#0")
		probe()
		held := b.viewOf("s#0")
		require.Equal(t, 2, held.Frontier)
		b.reload()
		require.Equal(t, held, b.viewOf("s#0"))
	})
}

func TestOnlyShadowChangesWhatMayRunAndNoModeChangesTheOtherRulesOfAnEffect(t *testing.T) {
	inEachMode(t, []string{"plan", "series"}, func(t *testing.T, m mode) {
		m.dispatch(t, false, wire.Approve, wire.Failed)
		m.dispatch(t, true, wire.Approve, wire.Done)
		m.dispatch(t, false, wire.Deny, wire.Done)
	})
}

// dispatch takes the first slot from its decision to its result, and tries each faulty order on the way.
func (m mode) dispatch(t *testing.T, closed bool, verdict wire.Verdict, ending wire.Ending) {
	b := m.bench(t)
	b.deliver(0)
	b.deliver(1)
	if closed {
		b.close("s#0")
	}
	p, clean := b.positions[0], m.Compliant && !m.PropertyVeto
	executes := clean && m.RiskBelowThreshold && (m.rule == "static" || m.RequestedAutonomy == 0)
	withheld, order := clean && !executes, orderOf(p)
	order.Transactional = true
	refusedUnless := func(condition bool, code machine.Code) machine.Code {
		return map[bool]machine.Code{false: code}[condition]
	}
	b.claim(order, refusedUnless(executes || m.shadow, machine.NotPermitted))

	b.regrant(func(g *wire.Grants) { g.Agents, g.Observers = nil, nil }) // A verdict needs only its own key.
	b.judge(p, verdict, map[bool]string{true: "accepted", false: "not_approvable"}[withheld])
	approved := withheld && verdict == wire.Approve
	require.Equal(t, approved && m.earn != "", b.log[len(b.log)-1].Kind == wire.KindCredit)
	b.regrant(widen)
	if !executes && !approved && !m.shadow {
		b.claim(order, machine.NotPermitted)
		return
	}
	result := wire.Result{Episode: p.Episode, Role: p.Role, Ending: ending, Resolved: true}
	require.ErrorIs(t, b.Settle(result), machine.ErrNoIntent)
	b.requireTamperingShows(order)

	for range 2 {
		others := []machine.Order{order, order, order}
		others[0].Operation, others[1].Resource, others[2].Digest = "other", "b", wire.Sum(nil)
		for _, other := range others {
			_, err := b.Intend(other)
			require.EqualError(t, err, "command_mismatch: the operation, resource or bytes are not those of the admitted request")
		}
		for i := range 3 {
			b.regrant(func(g *wire.Grants) {
				g.Agents[0].Enabled, g.Observers[0].Enabled, g.Approvers[0].Enabled = i != 0, i != 1, i != 2
			})
			b.claim(order, refusedUnless(i == 2 && (!approved || m.shadow), machine.Revoked))
		}
		b.regrant(widen)
		b.intend(p)
	}
	b.claim(orderOf(p), machine.Indeterminate)
	result.Resolved = false
	require.NoError(t, b.Settle(result))
	b.claim(order, machine.Duplicate)
	intent := wire.Intent{Episode: p.Episode, Role: p.Role, Sink: "sink", Transactional: true, Enforced: !m.shadow}
	require.Equal(t, []machine.Dispatched{{Intent: intent, Result: result}}, b.viewOf("s#0").Dispatches)
	if withheld {
		b.judge(p, map[bool]wire.Verdict{true: wire.Deny, false: wire.Approve}[approved], "conflicting_duplicate")
	}
}

// requireTamperingShows changes an order's decision and, in a series, the ledger that its episode opened with.
func (b *bench) requireTamperingShows(order machine.Order) {
	basis, err := b.Permit(order)
	require.NoError(b, err)
	other := basis
	other.Transition.Ceiling++
	require.False(b, other.Agrees(basis))

	g, err := gate.New(wire.Controller{Rule: "tac"}, b.world.Roles)
	require.NoError(b, err)
	ledger, err := g.Credit(gate.Ledger{}, 1).MarshalBinary()
	require.NoError(b, err)
	other, err = b.follower(func(episode string, after int64) ([]storage.Entry, error) {
		entries, err := b.history(episode, after)
		plan, _, _ := bytes.Cut(entries[0].Note, []byte("\n"))
		entries[0].Note = slices.Concat(plan, []byte("\n"), ledger)
		return entries, err
	}, 0).Permit(order)
	require.NoError(b, err)
	require.Equal(b, b.Series("s") == nil, other.Agrees(basis))
}

func TestInEveryModeAClosedEpisodeTakesNoReceiptAndHandsOnItsViolations(t *testing.T) {
	inEachMode(t, []string{"series"}, func(t *testing.T, m mode) {
		b := m.bench(t)
		b.deliver(0)
		late := b.positions[2]
		late.Observation, late.Observation.RequestedAutonomy = m.Observation, 0
		b.submit(b.request(late), "admitted")
		b.submit(b.prepare(b.world.Ingress, b.world.Binding("s", 1, late), nil), "predecessor_open")
		b.close("s#0")
		b.submit(b.receipt(late), "episode_closed")
		b.open(1, 1)
		require.Equal(t, map[bool]string{true: "[{0 0} {0 0}]", false: "[{0 1} {0 0}]"}[m.Compliant || m.rule == "static"], b.evidence("s#1"))
	})
}

func TestNoChangeOfAStandingPlanFreesItsControllerOrCutsItsLedger(t *testing.T) {
	for _, shadow := range []bool{false, true} {
		for _, field := range []string{
			"Shadow", "IngressKey", "EpisodeVisits", "Subject", "Domain", "PolicyDigest", "DecisionClass", "EvidenceType", "VerifierVersion",
		} {
			t.Run(fmt.Sprint(field, shadow), func(t *testing.T) {
				b := newBench(t, roomy)
				b.regrant(widen)
				series := b.world.Series("s", 1)
				series.Controller.Earn, series.Shadow = "approved", &shadow
				b.install(series)
				b.open(0, 1)
				b.positions[1].Observation.Compliant = false
				b.deliverAll()
				p := b.positions[0]
				switch series.Version++; field {
				case "Shadow":
					series.Shadow = new(!shadow)
				case "IngressKey":
					b.world.Ingress = target.NewKey(wire.Ed25519)
					series.IngressKey = b.world.Ingress.Public().Hex()
				default:
					alter(series, field)
				}
				controller, roles := *series, *series
				controller.Controller.Earn, roles.Roles = "", []string{"b", "a"}
				b.submit(b.prepare(b.world.Root, &controller, nil), "plan_frozen")
				b.submit(b.prepare(b.world.Root, &roles, nil), "plan_frozen")
				b.install(series)
				b.open(1, 1)
				b.judge(p, wire.Approve, "accepted")
				require.Equal(t, "[{1 0} {0 1}]", b.evidence("s#1"))
			})
		}
	}
}

func TestOlderGrantsAreStaleHoweverLittleTheyGrant(t *testing.T) {
	b := newBench(t, roomy)
	b.install(b.world.Grants(2))
	for n := range 8 {
		g := b.world.Grants(int64(1 + n/4))
		g.Agents[0].Enabled = false
		g.Agents, g.Observers = g.Agents[:n&1], g.Observers[:n>>1&1]
		b.submit(b.prepare(b.world.Root, g, nil), "stale_version")
	}
}
