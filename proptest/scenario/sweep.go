package scenario

import (
	"slices"
	"strings"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// Sweep has a scenario for each field of each message in spec/messages.yaml, and for each named fault. A field's
// scenario tries every alternative value in an episode of its own. Each is made only when it is asked for.
func Sweep() map[string]func() Scenario {
	all := map[string]func() Scenario{}
	for _, action := range append(slices.Clone(signed), Dispatch) {
		s := Scenario{
			Algorithm: wire.Ed25519, Roles: []string{"a"}, Autonomy: []int{2, 0}, Controller: Controller{Rule: "static"},
			Admission: true, Memory: true, Series: action == Series || action == Bind,
		}
		honest := Step{Do: action, Role: "a"}
		if action == Approval {
			s.Approvers, s.Controller = true, Controller{Rule: "tac", Earn: "approved"}
			for _, p := range s.variable(Step{Do: Grants, Role: "a"}) {
				if strings.HasPrefix(p.path, "approvers.") {
					all["grants."+p.path] = func() Scenario { return s.trials(s.variants(Step{Do: Grants, Role: "a"}, p)) }
				}
			}
		}
		for _, p := range s.variable(honest) {
			all[string(action)+"."+p.path] = func() Scenario { return s.trials(s.variants(honest, p)) }
		}
		for _, fault := range faultsOf(action) {
			all[string(action)+"."+fault] = func() Scenario { return s.trials([]Step{{Do: action, Role: "a", Fault: fault}}) }
		}
	}
	return all
}

func (s Scenario) trials(spoiled []Step) Scenario {
	for episode, step := range spoiled {
		if step.Episode = episode; !s.Series {
			step.Episode++ // Episode 0 has its plan already.
		}
		s.Steps = append(s.Steps, s.trial(step)...)
	}
	return s
}

// variable lists the places of a step's message that bear on its slot.
func (s Scenario) variable(step Step) []place {
	return slices.DeleteFunc(s.places(step), func(p place) bool {
		if step.Do == Dispatch {
			return !slices.Contains([]string{"episode", "visit", "role", "operation", "resource"}, p.path)
		}
		list, _, _ := strings.Cut(p.path, ".")
		own, isList := map[string]string{
			"agents": keyID(step.Role, step.Key), "observers": keyID(target.Observer, step.Key),
			"approvers": keyID(approver, step.Key), "visits": "0." + step.Role,
		}[list]
		return isList && p.path != list+"."+own+"."+p.Name
	})
}

// variants gives a step each alternative value of a place. A command has no format to break.
func (s Scenario) variants(step Step, p place) (steps []Step) {
	for _, value := range p.alternatives(s.places(Step{Do: Grants})) {
		if step.Set = (Fields{p.path: value}); step.Do != Dispatch || p.allows(value) {
			steps = append(steps, step)
		}
	}
	return steps
}

// echo gives a step those values of a spoiled one for which it has a field of the same name. It is signed with the
// wide key, or by the stranger if the spoiled step names the stranger's key.
func (s Scenario) echo(step, spoiled Step) Step {
	step.Set = Fields{}
	for path, value := range spoiled.Set {
		for _, p := range s.places(step) {
			if p.Name == path[strings.LastIndex(path, ".")+1:] {
				step.Set[p.path] = value
			}
		}
		if value == keyOf+"stranger" {
			step.Fault = "forged"
		}
	}
	if step.Do != Bind && spoiled.Do != Grants {
		step.Key = 1
	}
	return step
}

// trial takes a slot of a new episode from its plan to its effect. The spoiled step comes wherever it could matter,
// and is followed by honest messages and by messages that agree with it.
func (s Scenario) trial(spoiled Step) []Step {
	at := func(action Action) Step { return Step{Do: action, Episode: spoiled.Episode, Role: spoiled.Role} }
	both := func(action Action) []Step { return []Step{at(action), s.echo(at(action), spoiled)} }
	opening, rest := []Step{at(Plan)}, slices.Concat(both(Request), both(Receipt), both(Dispatch)[:1])
	if s.Series {
		late := at(Bind)
		late.Visit = len(s.Autonomy) - 1
		opening, rest = []Step{at(Bind)}, append(rest, at(Close), late)
	}
	wide, again := spoiled, spoiled
	wide.Key, again.Fault = 1, "same-version"
	withheld := []Step{at(Plan), at(Request), at(Receipt)}
	withheld[2].Risky = true
	switch spoiled.Do {
	case Approval:
		return slices.Concat([]Step{spoiled}, withheld, []Step{spoiled, wide, at(Dispatch), at(Approval), at(Dispatch), spoiled})
	case Grants:
		if s.Approvers {
			return slices.Concat(withheld, []Step{spoiled}, both(Approval), []Step{at(Grants), at(Approval), spoiled, at(Dispatch), at(Grants), at(Dispatch)})
		}
		// Without the second keys, nothing else covers what the spoiled grant does not.
		steps := append(opening, Step{Do: Grants, Change: "drop", Key: 1}, Step{Do: Grants, Change: "drop", Key: 1, Role: spoiled.Role})
		for _, action := range []Action{Request, Receipt} {
			steps = slices.Concat(steps, []Step{spoiled}, both(action), []Step{at(Grants), at(action)})
		}
		steps = append(steps, at(Dispatch), spoiled, again, at(Dispatch), at(Grants))
		// A second episode meets the spoiled grant only when its effect is due.
		spoiled.Episode += 100
		return append(steps, at(Plan), at(Request), at(Receipt), spoiled, at(Dispatch), at(Grants), at(Dispatch))
	case Series:
		return slices.Concat([]Step{spoiled, again}, both(Bind), []Step{at(Series)}, opening, rest)
	case Plan, Bind:
		return slices.Concat([]Step{spoiled, spoiled}, opening, []Step{spoiled}, rest)
	case Request:
		return slices.Concat(opening, []Step{spoiled, wide}, rest, []Step{spoiled})
	case Receipt:
		return slices.Concat(opening, []Step{at(Request), spoiled, wide}, rest[2:], []Step{spoiled})
	}
	report := spoiled
	report.Do, report.Fault = Report, ""
	return append(opening, spoiled, at(Request), spoiled, at(Receipt), spoiled, report, at(Dispatch))
}
