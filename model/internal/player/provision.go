package player

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/model/internal/abstract"
	"github.com/tac/tac/model/internal/spthy"
	"github.com/tac/tac/target"
)

// grant is one point of a key's scope, as the theory installs it.
type grant struct {
	name, key                  *spthy.Term
	holder, subject, role, act string
	observer, disabled         bool
}

// installGrant sends a snapshot with one more point. A grant's name stands for the version that
// brings it, so a grant that the store had before comes under its old version.
func (p *player) installGrant(ctx context.Context, s *store) error {
	point := &grant{
		name: p.field(p.at, "grant"), key: p.field(p.at, "key"), observer: p.move().Rule == "Install_Observer_Grant",
		subject: text(p.field(p.at, "subject")), role: p.role(p.field(p.at, "role")),
	}
	if point.observer {
		point.holder = text(p.field(p.at, "issuer"))
	} else {
		point.holder, point.act = text(p.field(p.at, "agent")), text(p.field(p.at, "act"))
	}
	s.grants = append(s.grants, point)
	snapshot := p.snapshot(s, point.name, text(p.field(p.at, "aud")))
	p.fill(p.at, snapshot)
	return p.submit(ctx, s, p.move().signer(), snapshot, nil)
}

func (p *player) disableGrant(ctx context.Context, s *store) error {
	name := p.move().Did["grant"]
	for _, point := range s.grants {
		point.disabled = point.disabled || text(point.name) == text(name)
	}
	version := spthy.Apply("without", name, spthy.Atom(spthy.Public, strconv.Itoa(p.at)))
	return p.submit(ctx, s, s.Root, p.snapshot(s, version, s.Audience), nil)
}

// version numbers the versions of one store's grants or series from 1.
func (p *player) version(of string, name *spthy.Term) int64 {
	return 1 + int64(p.rank("version "+of, name))
}

// snapshot holds a store's grants. A key's entry is the union of its points that are in force; when
// none is, the entry stays, disabled.
func (p *player) snapshot(s *store, version *spthy.Term, audience string) *wire.Grants {
	snapshot := &wire.Grants{Audience: audience, Version: p.version(s.Audience, version)}
	audiences := slices.Compact([]string{audience, s.Audience})
	byKey := map[string][]*grant{}
	for _, point := range s.grants {
		id := keyID(point.observer, point.key)
		byKey[id] = append(byKey[id], point)
	}
	for _, id := range slices.Sorted(maps.Keys(byKey)) {
		points := slices.DeleteFunc(slices.Clone(byKey[id]), func(point *grant) bool { return point.disabled })
		enabled := len(points) > 0
		if !enabled {
			points = byKey[id][len(byKey[id])-1:]
		}
		if holders := union(points, func(point *grant) string { return point.holder }); len(holders) > 1 {
			p.cannotExpress("one key that is granted to all of %q at once", holders)
		}
		key := holderOf(points[0].key).Public()
		subjects := union(points, func(point *grant) string { return point.subject })
		roles := union(points, func(point *grant) string { return point.role })
		if points[0].observer {
			snapshot.Observers = append(snapshot.Observers, wire.ObserverGrant{
				Issuer: points[0].holder, KeyID: id, Algorithm: key.Algorithm(), PublicKey: key.Hex(), Enabled: enabled,
				Subjects: subjects, Roles: roles, Audiences: audiences, EvidenceTypes: []string{target.EvidenceType},
			})
		} else {
			snapshot.Agents = append(snapshot.Agents, wire.AgentGrant{
				Agent: points[0].holder, KeyID: id, Algorithm: key.Algorithm(), PublicKey: key.Hex(), Enabled: enabled,
				Subjects: subjects, Roles: roles, Audiences: audiences, MaxAutonomy: maxLevel,
				Operations: []string{operation}, Resources: union(points, func(point *grant) string { return point.act }),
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

func union(points []*grant, part func(*grant) string) []string {
	var values []string
	for _, point := range points {
		values = append(values, part(point))
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// installPlan sends a plan with every proposal that the trace goes on to give it, and an idle one in
// each other slot. The plan has the root's signature only if every part of it has.
func (p *player) installPlan(ctx context.Context, s *store) error {
	move := p.move()
	parts := slices.DeleteFunc(p.near(move, ofEpisode, "Adopt_Proposal"), func(at int) bool { return !p.isPart(at, move) })
	visits := 1
	for _, at := range p.near(move, ofEpisode, "Adopt_Proposal", "Apply_Visit") {
		visits = max(visits, p.slot(p.Moves[at]).Visit+1)
	}
	plan, signer := s.Plan(s.Compliant(abstract.None, visits, 0)), move.signer()
	policy, profile := p.field(p.at, "policy"), text(p.field(p.at, "profile"))
	p.fill(p.at, plan)
	plan.Domain, plan.PolicyDigest = text(policy), digestOf(policy)
	plan.DecisionClass, plan.VerifierVersion = profile, profile
	if text(p.field(p.at, "prior")) != abstract.None {
		plan.Controller.Rule = "static"
	}
	for _, at := range parts {
		for name := range move.Got {
			p.field(at, name)
		}
		position := p.position(at)
		plan.Visits[position.Visit][position.Role] = wire.Proposal{
			Agent: text(p.field(at, "agent")), Operation: operation, Resource: text(p.field(at, "act")),
			PayloadDigest: wire.Sum(position.Payload), RequestedAutonomy: &position.Observation.RequestedAutonomy,
		}
		if text(p.Moves[at].Signer) != text(move.Signer) {
			signer = attackerKey()
		}
		p.demandRead(at)
	}
	return p.submit(ctx, s, signer, plan, nil)
}

// isPart reports whether a proposal was signed with the terms of the plan.
func (p *player) isPart(at int, plan Move) bool {
	for name, value := range plan.Got {
		if text(p.Moves[at].Got[name]) != text(value) {
			return false
		}
	}
	return true
}
