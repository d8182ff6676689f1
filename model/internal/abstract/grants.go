package abstract

import (
	"fmt"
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

// row is a point in force: the name of its grant, and the store's row for it.
type row struct{ grant, id *spthy.Term }

// in names the grant of p that a snapshot brings, so that a snapshot which comes back brings the same grant.
func (p point) in(version int64) *spthy.Term {
	return name("grant", short(wire.Sum(fmt.Appendf(nil, "%d %#v", version, p))))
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
	points, live := pointsOf(grants), map[point]*row{}
	for _, p := range points {
		live[p] = s.live[p]
	}
	for _, p := range s.points {
		if dropped := s.live[p]; live[p] == nil && dropped != nil {
			s.step("Disable_Grant", spthy.Binding{"aud": s.audience, "grant": dropped.grant, "row": dropped.id})
			s.forget(dropped.id)
			delete(s.live, p)
		}
	}
	valid := s.Root.signed(entry)
	for _, p := range points {
		if live[p] != nil {
			continue
		}
		live[p] = &row{p.in(grants.Version), spthy.Atom(spthy.Fresh, fmt.Sprint("row", len(s.Steps)))}
		s.makeKey("Make_Key", "sk", p.key)
		what := "Agent_Grant"
		if p.observer {
			what = "Observer_Grant"
		}
		s.install(valid, "Sign_"+what, "Install_"+what, "grants", merge(texts(grants), spthy.Binding{
			"grant": live[p].grant, "row": live[p].id, "sk": p.key.secret(), "key": p.key.public(),
			"agent": name(p.holder), "issuer": name(p.holder),
			"subject": name(p.subject), "role": s.role(p.role), "act": name(p.operation, p.resource),
		}))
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
