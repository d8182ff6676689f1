package abstract

import (
	"slices"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/model/internal/spthy"
)

// point is one thing that an enabled key may sign. The theory has a grant for each point, so a
// snapshot disables the points that it drops and installs those that it adds.
type point struct {
	key                 Key
	observer            bool
	holder              string
	subject, role       string
	operation, resource string
}

func pointsOf(grants *wire.Grants) []point {
	var points []point
	add := func(p point, subjects, roles []string) {
		for _, p.subject = range subjects {
			for _, p.role = range roles {
				points = append(points, p)
			}
		}
	}
	for _, grant := range grants.Agents {
		if !grant.Enabled || !slices.Contains(grant.Audiences, grants.Audience) {
			continue
		}
		for _, operation := range grant.Operations {
			for _, resource := range grant.Resources {
				add(point{key: Key{grant.Algorithm, grant.PublicKey}, holder: grant.Agent, operation: operation, resource: resource}, grant.Subjects, grant.Roles)
			}
		}
	}
	for _, grant := range grants.Observers {
		if grant.Enabled && slices.Contains(grant.Audiences, grants.Audience) {
			add(point{key: Key{grant.Algorithm, grant.PublicKey}, holder: grant.Issuer, observer: true}, grant.Subjects, grant.Roles)
		}
	}
	return points
}

func (s *store) snapshot(entry Entry, grants *wire.Grants) {
	points, live := pointsOf(grants), map[point]*spthy.Term{}
	for _, p := range points {
		live[p] = s.live[p]
	}
	for _, p := range s.points {
		if grant := s.live[p]; live[p] == nil && grant != nil {
			s.step("Disable_Grant", spthy.Binding{"aud": s.audience, "grant": grant})
			s.forget(grant)
			delete(s.live, p)
		}
	}
	valid := s.Root.signed(entry)
	for _, p := range points {
		if live[p] != nil {
			continue
		}
		live[p] = number("grant", len(s.Steps))
		s.makeKey("Make_Key", "sk", p.key)
		what := "Agent_Grant"
		if p.observer {
			what = "Observer_Grant"
		}
		s.install(valid, what, "grants", spthy.Binding{
			"aud": name(grants.Audience), "grant": live[p], "sk": p.key.secret(), "key": p.key.public(),
			"agent": name(p.holder), "issuer": name(p.holder),
			"subject": name(p.subject), "role": s.role(p.role), "act": name(p.operation, p.resource),
		})
	}
	s.grants, s.points, s.live = grants, points, live
}

// key finds a key id in the current snapshot. An id that it lacks gets a key that nothing was granted to.
func (s *store) key(id string) Key {
	if s.grants != nil {
		for _, grant := range s.grants.Agents {
			if grant.KeyID == id {
				return Key{grant.Algorithm, grant.PublicKey}
			}
		}
		for _, grant := range s.grants.Observers {
			if grant.KeyID == id {
				return Key{grant.Algorithm, grant.PublicKey}
			}
		}
	}
	return Key{Hex: "unknown " + id}
}
