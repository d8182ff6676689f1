package recall

import (
	"slices"
	"strings"

	"github.com/tac/tac/impl/machinetest"
	"github.com/tac/tac/impl/storage"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/access"
	"github.com/tac/tac/target"
)

func approver() *wire.PrivateKey { return target.NamedKey(wire.Ed25519, target.Approver) }

func (b *bench) withApprover(version int64) *wire.Grants {
	grants := b.Grants(version)
	grants.Approvers = []wire.ApproverGrant{{
		Approver: target.Approver, KeyID: target.Approver, Algorithm: wire.Ed25519, PublicKey: approver().Public().Hex(), Enabled: true,
		Subjects: []string{target.Subject}, Roles: b.Roles, Audiences: []string{b.Audience},
	}}
	return grants
}

// aroundAnApproval returns a permission before and after its slot is approved. Only a shadow plan gives the first.
func (b *bench) aroundAnApproval(earn string) (before, after machinetest.Basis) {
	positions := b.Compliant("e", 1, 3)
	plan, p := b.Plan(positions), positions[0]
	plan.Shadow, plan.Controller.Earn = new(true), earn
	b.install(b.Root, b.withApprover(1))
	b.install(b.Root, plan)
	b.deliver(p)
	before = b.basis(p)
	b.install(approver(), b.Approval(p, wire.Approve))
	return before, b.basis(p)
}

func (b *bench) basis(p target.Position) (basis machinetest.Basis) {
	b.do(func() (err error) {
		basis, _, err = b.store.Core(access.Key{}).Permit(b.ctx, machinetest.Order{Slot: p.Slot, Operation: "add", Resource: "a", Digest: wire.Sum(p.Payload), Sink: "sink"})
		return err
	})
	return basis
}

func laterApproval(b *bench) {
	before, after := b.aroundAnApproval("compliant")
	b.demand(before.Agrees(after), "a permission disagrees with the same one after an approval")
	b.demand(!after.Agrees(before), "a permission agrees with a reconstruction that lacks its approval")
}

func laterCredit(b *bench) {
	before, after := b.aroundAnApproval("approved")
	b.demand(before.Agrees(after), "a permission disagrees with the same one after a credit")
	b.alter = func(entries []storage.Entry) []storage.Entry {
		if at := slices.IndexFunc(entries, func(e storage.Entry) bool { return e.Kind == wire.KindCredit }); at >= 0 {
			edit(`"role":"a"`, `"role":"z"`)(&entries[at])
		}
		return entries
	}
	_, err := b.store.Status(b.ctx, "e")
	b.demand(err != nil && strings.Contains(err.Error(), "record 7 is damaged"), "a credit of an unknown role gives the error %v", err)
}
