package machine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

func (b *bench) requireRejected(in *machine.Input, reason wire.Reason, detail string) {
	b.Helper()
	answer, err := b.Submit(in)
	require.NoError(b, err)
	require.Equal(b, wire.Answer{Outcome: wire.Rejected, Reason: reason, Detail: detail}, answer)
	require.Empty(b, b.Drain())
}

// regrant installs the next version of the grants, which have an approver too, with a change.
func (b *bench) regrant(change func(*wire.Grants)) {
	b.Helper()
	grants := b.world.Grants(b.Head().Sequence + 1)
	grants.Approvers = []wire.ApproverGrant{{
		Approver: target.Approver, KeyID: target.Approver, Algorithm: wire.Ed25519, PublicKey: approver().Public().Hex(), Enabled: true,
		Subjects: []string{target.Subject}, Roles: b.world.Roles, Audiences: []string{b.world.Audience},
	}}
	change(grants)
	b.submit(b.prepare(b.world.Root, grants, nil), "installed")
}

func approver() *wire.PrivateKey { return target.NamedKey(wire.Ed25519, target.Approver) }

func TestARequestOutsideItsGrantIsToldWhichFieldIs(t *testing.T) {
	b := newBench(t, 100)
	b.regrant(func(g *wire.Grants) { g.Agents[0].MaxAutonomy = 2 })
	p := b.positions[0]
	for field, change := range map[string]func(*wire.Request){
		"subject":            func(r *wire.Request) { r.Subject += "x" },
		"role":               func(r *wire.Request) { r.Role = "b" },
		"audience":           func(r *wire.Request) { r.Audience += "x" },
		"operation":          func(r *wire.Request) { r.Operation = "Add" },
		"resource":           func(r *wire.Request) { r.Resource = "b" },
		"requested_autonomy": func(r *wire.Request) { r.RequestedAutonomy = 3 },
	} {
		request := b.world.Request(p)
		change(request)
		b.requireRejected(b.prepare(b.world.Agents["a"], request, p.Payload), wire.OutOfScope, `the grant of the key "a" does not cover this `+field)
	}
}

func TestAReceiptOutsideItsGrantIsToldWhichFieldIs(t *testing.T) {
	b := newBench(t, 100)
	p := b.positions[0]
	for field, change := range map[string]func(*wire.Receipt){
		"role":          func(r *wire.Receipt) { r.Role = "c" },
		"evidence_type": func(r *wire.Receipt) { r.EvidenceType += "x" },
	} {
		receipt := b.world.Receipt(p)
		change(receipt)
		b.requireRejected(b.prepare(b.world.Observer, receipt, p.Payload), wire.OutOfScope, `the grant of the key "observer" does not cover this `+field)
	}
}

func TestARequestThatIsNotAsPlannedIsToldWhichFieldIsNot(t *testing.T) {
	b := newBench(t, 100)
	b.regrant(func(g *wire.Grants) {
		for i := range g.Agents {
			a := &g.Agents[i]
			a.Subjects, a.Audiences = append(a.Subjects, "other"), append(a.Audiences, "other")
			a.Roles, a.Operations, a.Resources = b.world.Roles, []string{"add", "other"}, []string{"a", "other"}
		}
	})
	p := b.positions[0]
	for field, change := range map[string]func(*wire.Request){
		"subject":            func(r *wire.Request) { r.Subject = "other" },
		"domain":             func(r *wire.Request) { r.Domain = "other" },
		"audience":           func(r *wire.Request) { r.Audience = "other" },
		"policy_digest":      func(r *wire.Request) { r.PolicyDigest = wire.Sum(nil) },
		"agent":              func(r *wire.Request) { r.Agent, r.KeyID = "b", "b" },
		"operation":          func(r *wire.Request) { r.Operation = "other" },
		"resource":           func(r *wire.Request) { r.Resource = "other" },
		"requested_autonomy": func(r *wire.Request) { r.RequestedAutonomy = 1 },
	} {
		request := b.world.Request(p)
		change(request)
		b.requireRejected(b.prepare(b.world.Agents[request.Agent], request, p.Payload), wire.ContextMismatch, field+" is not the plan's")
	}
}

func TestAReceiptThatIsNotAsPlannedIsToldWhichFieldIsNot(t *testing.T) {
	b := newBench(t, 100)
	b.regrant(func(g *wire.Grants) { g.Observers[0].EvidenceTypes = []string{target.EvidenceType, "other"} })
	p := b.positions[0]
	for field, change := range map[string]func(*wire.Receipt){
		"decision_class":   func(r *wire.Receipt) { r.DecisionClass = "other" },
		"evidence_type":    func(r *wire.Receipt) { r.EvidenceType = "other" },
		"verifier_version": func(r *wire.Receipt) { r.VerifierVersion = "other" },
		"domain":           func(r *wire.Receipt) { r.Domain = "other" },
	} {
		receipt := b.world.Receipt(p)
		change(receipt)
		b.requireRejected(b.prepare(b.world.Observer, receipt, p.Payload), wire.ContextMismatch, field+" is not the plan's")
	}
}

func TestAFaultyControllerIsNamedByItsWholePath(t *testing.T) {
	b := newBench(t, 100)
	plan, series := b.world.Plan(b.positions), b.world.Series("s", 1)
	plan.Controller.PriorWeight, series.Controller.PriorWeight = "0", "0"
	b.requireRejected(b.prepare(b.world.Root, plan, nil), wire.Malformed, "plan.controller.prior_weight: must be above 0")
	b.requireRejected(b.prepare(b.world.Root, series, nil), wire.Malformed, "series.controller.prior_weight: must be above 0")
}

func TestACheckpointIsNotSubmitted(t *testing.T) {
	b := newBench(t, 100)
	checkpoint := &wire.Checkpoint{Audience: b.world.Audience, Head: b.Head().Chain.Digest(), RootDigest: b.world.Root.Public().Digest()}
	b.requireRejected(b.prepare(b.world.Root, checkpoint, nil), wire.Malformed, "a checkpoint is not submitted to a store")
}

func TestARefusalSaysWhoseKeyWasRevoked(t *testing.T) {
	b := newBench(t, 100)
	b.regrant(func(*wire.Grants) {})
	b.positions = b.world.Compliant("withheld", 1, 3)
	b.submit(b.prepare(b.world.Root, b.world.Plan(b.positions), nil), "installed")
	b.deliver(0)
	b.deliver(1)
	p := b.positions[0]
	b.submit(b.prepare(approver(), b.world.Approval(p, wire.Approve), nil), "accepted")
	for message, revoke := range map[string]func(*wire.Grants){
		"request":  func(g *wire.Grants) { g.Agents[0].Enabled = false },
		"receipt":  func(g *wire.Grants) { g.Observers[0].Enabled = false },
		"approval": func(g *wire.Grants) { g.Approvers[0].Enabled = false },
	} {
		b.regrant(revoke)
		_, err := b.Permit(machine.Order{Slot: p.Slot, Operation: "add", Resource: "a", Digest: wire.Sum(p.Payload)})
		require.EqualError(t, err, "revoked: the key that signed the "+message+" is no longer enabled and in scope")
	}
}
