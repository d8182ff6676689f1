package player

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/model/internal/spthy"
)

// grant is one point of a key's scope, as the theory installs it.
type grant struct {
	spthy.Binding
	observer, disabled bool
}

func (p *player) installGrant(ctx context.Context, s *store, at int) error {
	move := p.script[at]
	s.grants = append(s.grants, &grant{Binding: move.Got, observer: move.Rule == "Install_Observer_Grant"})
	return s.submit(ctx, move.signer(), p.snapshot(s, text(move.Got["aud"])), nil)
}

func (p *player) disableGrant(ctx context.Context, s *store, at int) error {
	for _, g := range s.grants {
		g.disabled = g.disabled || g.Binding["grant"].Equal(p.script[at].Did["grant"])
	}
	return s.submit(ctx, s.root, p.snapshot(s, s.Audience()), nil)
}

// snapshot is the next version of a store's grants. A key's entry is the union of its points that
// are in force; when none is, the entry stays, disabled.
func (p *player) snapshot(s *store, audience string) *wire.Grants {
	s.version++
	snapshot := &wire.Grants{Audience: audience, Version: s.version}
	byKey := map[string][]*grant{}
	for _, g := range s.grants {
		id := keyID(g.observer, g.Binding["key"])
		byKey[id] = append(byKey[id], g)
	}
	for _, id := range slices.Sorted(maps.Keys(byKey)) {
		points := slices.DeleteFunc(slices.Clone(byKey[id]), func(g *grant) bool { return g.disabled })
		enabled := len(points) > 0
		if !enabled {
			points = byKey[id]
		}
		last := points[len(points)-1]
		key := publicKey(last.Binding["key"])
		subjects, roles, audiences := union(points, "subject"), union(points, "role"), []string{audience, s.Audience()}
		if last.observer {
			snapshot.Observers = append(snapshot.Observers, wire.ObserverGrant{
				Issuer: text(last.Binding["issuer"]), KeyID: id, Algorithm: key.Algorithm(), PublicKey: key.Hex(), Enabled: enabled,
				Subjects: subjects, Roles: roles, Audiences: slices.Compact(audiences), EvidenceTypes: []string{evidenceType},
			})
		} else {
			snapshot.Agents = append(snapshot.Agents, wire.AgentGrant{
				Agent: text(last.Binding["agent"]), KeyID: id, Algorithm: key.Algorithm(), PublicKey: key.Hex(), Enabled: enabled,
				Subjects: subjects, Roles: roles, Audiences: slices.Compact(audiences),
				Operations: []string{operation}, Resources: union(points, "act"), MaxAutonomy: 3,
			})
		}
	}
	return snapshot
}

func keyID(observer bool, key *spthy.Term) string {
	if observer {
		return "observer " + text(key)
	}
	return "agent " + text(key)
}

func union(points []*grant, variable string) []string {
	var values []string
	for _, point := range points {
		values = append(values, text(point.Binding[variable]))
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// evidenceType is the same everywhere, since the theory's grants do not limit it. A profile's name
// becomes the decision class and the verifier's version.
const evidenceType = "assessment"

// installPlan sends a plan with every visit that the trace goes on to give it.
func (p *player) installPlan(ctx context.Context, s *store, at int) error {
	move := p.script[at]
	got := move.Got
	plan := &wire.Plan{
		Audience: text(got["aud"]), Episode: text(got["ep"]), Subject: text(got["subject"]),
		Domain: text(got["policy"]), PolicyDigest: digestOf(got["policy"]),
		DecisionClass: text(got["profile"]), EvidenceType: evidenceType, VerifierVersion: text(got["profile"]),
		Admission: true, Controller: wire.Controller{Rule: "tac"}, Roles: p.roles,
	}
	visits := p.visits(move)
	if len(visits) == 0 {
		visits = []Move{{}} // a real plan has at least one visit
	}
	for _, visit := range visits {
		proposals := map[string]wire.Proposal{}
		for i, role := range p.roles {
			value := func(variable string) *spthy.Term { return visit.Did[fmt.Sprint(variable, i+1)] }
			slot := Move{Did: spthy.Binding{"aud": s.name, "ep": got["ep"], "visit": visit.Did["visit"], "role": spthy.Atom(spthy.Constant, role)}}
			proposals[role] = wire.Proposal{
				Agent: text(value("agent")), Operation: operation, Resource: text(value("act")),
				PayloadDigest: wire.Sum(p.bytes(value("payload"))), RequestedAutonomy: new(p.level(slot.place(4), value("level"))),
			}
		}
		plan.Visits = append(plan.Visits, proposals)
	}
	return s.submit(ctx, move.signer(), plan, nil)
}
