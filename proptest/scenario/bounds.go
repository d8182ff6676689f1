package scenario

import (
	"slices"
	"strings"

	"github.com/tac/tac/impl/wire"
)

// Bounds has scenarios at the far ends of what the formats allow, where no small world and few samples reach: the longest
// texts, the largest numbers, and the most visits, roles, episodes and keys. Each is made only when it is asked for.
func Bounds() map[string]func() Scenario {
	all := map[string]func() Scenario{
		"most-visits": mostVisits, "most-roles": mostRoles, "many-episodes": manyEpisodes, "three-keys": threeKeys, "large-numbers": largeNumbers,
		"similar-names": similarNames, "changing-series": changingSeries, "proposals-without-admission": withoutAdmission,
	}
	for _, name := range []string{
		"agent", "issuer", "approver", "subject", "domain", "operation", "resource",
		"decision_class", "evidence_type", "verifier_version", "client", "findings",
	} {
		all["longest-"+name] = func() Scenario { return longest(name) }
	}
	return all
}

// plainScenario has every visit ask for level 1, so that an approval is needed until a role has earned it.
func plainScenario(visits int, roles ...string) Scenario {
	return Scenario{
		Algorithm: wire.Ed25519, Roles: roles, Autonomy: slices.Repeat([]int{1}, visits), Controller: Controller{Rule: "tac"},
		Admission: true, Approvers: true, Memory: true,
	}
}

// slot adds a step of each action, which is otherwise like at.
func (s *Scenario) slot(at Step, actions ...Action) {
	for _, at.Do = range actions {
		s.Steps = append(s.Steps, at)
	}
}

// mostVisits delivers an episode backwards, so that its last receipt applies every visit.
func mostVisits() Scenario {
	s := plainScenario(int(formats().Scalars["visit_count"].Max), "a")
	for visit := range slices.Backward(s.Autonomy) {
		s.slot(Step{Visit: visit, Role: "a", Violation: visit%9 == 8}, Request, Receipt)
	}
	for _, visit := range []int{0, 7, 8, 15, 16, 31, 32, 62, 63} {
		s.slot(Step{Visit: visit, Role: "a"}, Approval, Dispatch)
	}
	return s
}

// mostRoles has all roles but one violate, in a visit that is applied and then in one that is carried.
func mostRoles() Scenario {
	s := plainScenario(2, strings.Split("abcdefgh", "")...)
	s.Series = true
	for i, role := range s.Roles {
		s.slot(Step{Role: role, Violation: i < wire.MaxRoles-1}, Bind, Request, Receipt)
		if i > 0 {
			s.slot(Step{Visit: 1, Role: role, Violation: true}, Bind, Request, Receipt)
		}
	}
	s.slot(Step{Role: "h"}, Approval, Dispatch, Close)
	s.slot(Step{Episode: 1, Role: "h"}, Bind)
	return s
}

// similarNames has roles, keys, episodes and series that are all different, and are near misses of each other.
func similarNames() Scenario {
	similar := func(name string) []string {
		return []string{name, strings.ToUpper(name), name + "0", name[:1], "x" + name}
	}
	s := plainScenario(1, similar("ro")...)
	for i, name := range slices.Concat(similar("ep"), similar("se#0")) {
		s.slot(Step{Episode: 1, Set: Fields{"episode": name}}, Plan)
		s.slot(Step{Set: Fields{"series": similar("se")[i%5], "version": 10 - i}}, Series)
		s.slot(Step{Role: "ro", Set: Fields{"series": similar("se")[i%5]}}, Bind)
		if i%2 == 0 {
			s.slot(Step{Set: Fields{"episode": name}}, Close)
		}
		s.slot(Step{Episode: 1, Role: "ro", Set: Fields{"episode": name}}, Request)
	}
	for i, role := range s.Roles { // Each agent's keys are disabled in turn, while those of the others are not.
		s.slot(Step{Role: role, Violation: i == 1}, Request)
		s.Steps = append(s.Steps, Step{Do: Grants, Role: role, Change: "disable-both"}, Step{Do: Receipt, Role: role}, Step{Do: Grants, Change: "restore"})
		s.slot(Step{Role: role, Violation: i == 1}, Receipt)
	}
	for _, role := range s.Roles {
		s.slot(Step{Role: role}, Dispatch, Approval, Dispatch)
	}
	return s
}

// changingSeries has each episode outlive the version that it opened under, which has more visits or fewer than the next.
// Its prior weight has several digits, so that it has prefixes.
func changingSeries() Scenario {
	s := plainScenario(3, "a")
	s.Series, s.Controller.PriorWeight = true, "12/10"
	for _, weight := range prefixes(s.Controller.PriorWeight) {
		s.slot(Step{Set: Fields{"controller.prior_weight": weight}}, Series)
	}
	for episode, visits := range []int{1, 3, 2, 3} {
		s.slot(Step{Episode: episode, Role: "a"}, Bind)
		s.slot(Step{Set: Fields{"episode_visits": visits}}, Series)
		for visit := range s.Autonomy {
			s.slot(Step{Episode: episode + 1, Role: "a"}, Bind)
			s.slot(Step{Episode: episode, Visit: visit, Role: "a"}, Bind, Request, Receipt)
		}
	}
	return s
}

// withoutAdmission has plans name an autonomy that no request repeats. Only the receipt's counts.
func withoutAdmission() Scenario {
	s := plainScenario(1, "a")
	s.Admission = false
	for n := range 16 {
		s.slot(Step{Episode: n + 1, Set: Fields{"visits.0.a.requested_autonomy": n / 4}}, Plan)
		s.slot(Step{Episode: n + 1, Role: "a", Set: Fields{"observation.requested_autonomy": n % 4}}, Receipt)
	}
	return s
}

// manyEpisodes has numbers of two digits, and approves each episode's call only when later ones have opened.
func manyEpisodes() Scenario {
	s := plainScenario(1, "a")
	s.Series, s.Controller = true, Controller{Rule: "tac", Earn: "approved", Window: 17}
	for episode := range 21 {
		s.slot(Step{Episode: episode, Role: "a", Risky: true, Violation: episode == 1}, Bind, Request, Receipt)
		s.slot(Step{Episode: max(episode-2, 0), Role: "a"}, Approval, Dispatch)
	}
	s.slot(Step{Episode: 9, Role: "a"}, Approval, Bind)
	return s
}

// threeKeys makes the deputy's key a third of the agent's, and has each of the three be the only one that is enabled.
func threeKeys() Scenario {
	keys := []string{keyID(deputy, 0), keyID("a", 0), keyID("a", 1)}
	s := plainScenario(len(keys)+1, "a")
	for visit := range s.Autonomy {
		grants := Step{Do: Grants, Set: Fields{"agents." + keys[0] + ".agent": agentOf("a")}}
		for i, key := range keys {
			grants.Set["agents."+key+".enabled"] = i == visit
		}
		at := Step{Visit: visit, Role: "a", Key: visit % 2}
		s.slot(at, Grants, Request)
		s.Steps = append(s.Steps, grants)
		s.slot(at, Receipt, Approval, Dispatch)
	}
	return s
}

// largeNumbers installs versions beyond each width of an integer, and then ones that equal or exceed them in the low bits.
func largeNumbers() Scenario {
	s := plainScenario(1, "a")
	s.Series = true
	for _, bits := range []int{7, 8, 15, 16, 24, 31, 32, 52} {
		for _, version := range []int{1<<bits + 1, 1, 2, 1 << bits, 1<<bits + 2} {
			s.slot(Step{Set: Fields{"version": version}}, Grants, Series)
		}
		s.slot(Step{Role: "a", Set: Fields{"number": 1 << bits}}, Bind)
	}
	s.slot(Step{Role: "a"}, Bind, Request, Receipt)
	return s
}

// longest gives the fields of one name a text of their greatest length. Before and after each message, it sends one whose text
// differs only in the last letter. It does so once with grants that list both texts, and once with grants that list the true one.
func longest(name string) Scenario {
	s := plainScenario(1, "a")
	s.Series = true
	with := func(step Step, last string, listed ...string) Step {
		step.Set = Fields{}
		for _, p := range s.places(step) {
			long := func(last string) any { return strings.Repeat("x", int(p.scalar().Max)-1) + last }
			switch p.Name {
			case name:
				step.Set[p.path] = long(last)
			case name + "s":
				var list []any
				for _, last := range listed {
					list = append(list, long(last))
				}
				step.Set[p.path] = list
			}
		}
		return step
	}
	for episode, listed := range [][]string{{"a", "b"}, {"a"}} {
		at := func(action Action, last string) Step {
			return with(Step{Do: action, Episode: episode, Role: "a", Risky: true}, last)
		}
		s.Steps = append(s.Steps, with(Step{Do: Grants}, "a", listed...), at(Series, "a"), at(Bind, "a"), at(Bind, "b"))
		for _, action := range []Action{Request, Receipt, Approval} {
			if name == "client" || name == "findings" { // Any text is taken here, so the true one comes first.
				s.Steps = append(s.Steps, at(action, "a"))
			}
			s.Steps = append(s.Steps, at(action, "b"), at(action, "a"), at(action, "b"))
		}
		s.Steps = append(s.Steps, with(Step{Do: Grants}, "b", "b"), at(Dispatch, "a"), with(Step{Do: Grants}, "a", listed...), at(Dispatch, "b"), at(Dispatch, "a"))
	}
	return s
}
