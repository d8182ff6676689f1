package scenario

import (
	"errors"
	"iter"
	"slices"

	"github.com/tac/tac/impl/wire"
)

// Shrink returns the smallest scenario that it finds for which run ends in a *[Violation], as it does for s.
func (s Scenario) Shrink(run func(Scenario) error) Scenario {
	for candidate := range Shrinks(&s) {
		if violation, failed := errors.AsType[*Violation](run(candidate)); failed {
			s = candidate.Until(violation)
		}
	}
	return s
}

// Until returns the scenario without the steps that follow its violation.
func (s Scenario) Until(violation *Violation) Scenario {
	if violation.Step > 0 {
		s.Steps = s.Steps[:violation.Step]
	}
	return s
}

// Shrinks yields simpler scenarios than *best. The caller replaces *best by each one that still
// fails, and the search goes on from there, until a round of tries that is linear in the steps gains nothing.
func Shrinks(best *Scenario) iter.Seq[Scenario] {
	return func(yield func(Scenario) bool) {
		for before := ""; before != best.String(); {
			if before = best.String(); !shrinkRound(best, yield) {
				return
			}
		}
	}
}

func shrinkRound(best *Scenario, yield func(Scenario) bool) (going bool) {
	going = true
	try := func(change func(*Scenario)) {
		s := *best
		s.Roles, s.Autonomy, s.Steps = slices.Clone(s.Roles), slices.Clone(s.Autonomy), slices.Clone(s.Steps)
		if change(&s); going && s.Check() == nil && s.String() != best.String() {
			going = yield(s)
		}
	}
	try(func(s *Scenario) { s.Algorithm = wire.Ed25519 })
	try(func(s *Scenario) { s.Memory = true })
	try(func(s *Scenario) { s.Cache = 0 })
	for _, role := range slices.Backward(best.Roles) {
		try(func(s *Scenario) {
			s.Roles = slices.DeleteFunc(s.Roles, func(other string) bool { return other == role })
			s.drop(func(step Step) bool { return step.Role == role })
		})
	}
	for visit := range slices.Backward(best.Autonomy) {
		try(func(s *Scenario) { s.dropVisit(visit) })
	}
	try(func(s *Scenario) {
		s.Admission = false
		s.drop(func(step Step) bool { return step.Do == Request })
	})
	for size := max(len(best.Steps)/2, 1); size > 0; size /= 3 {
		size = max(size, 1)
		for end := len(best.Steps); end > 0; end -= size {
			try(func(s *Scenario) {
				s.Steps = slices.Delete(s.Steps, min(max(end-size, 0), len(s.Steps)), min(end, len(s.Steps)))
			})
		}
		if size == 2 {
			size = 3 // so that single steps come last
		}
	}
	try(func(s *Scenario) { s.Controller = Controller{Rule: "tac"} })
	try(func(s *Scenario) { s.Shadow = false })
	for _, plainer := range []func(*Step){
		func(step *Step) { step.Key = 0 },
		func(step *Step) { step.Handle = 0 },
		func(step *Step) { step.Sink = 0 },
		func(step *Step) { step.Transactional = false },
		func(step *Step) { step.Set = nil },
		func(step *Step) { step.Violation, step.Veto, step.Risky = false, false, false },
	} {
		try(func(s *Scenario) {
			for i := range s.Steps {
				plainer(&s.Steps[i])
			}
		})
	}
	return going
}

func (s *Scenario) drop(unwanted func(Step) bool) { s.Steps = slices.DeleteFunc(s.Steps, unwanted) }

func (s *Scenario) dropVisit(visit int) {
	if visit >= len(s.Autonomy) {
		return
	}
	s.Autonomy = slices.Delete(s.Autonomy, visit, visit+1)
	s.drop(func(step Step) bool { return step.Visit == visit && step.Role != "" && step.Do != Grants })
	for i, step := range s.Steps {
		if step.Visit >= max(visit, 1) {
			s.Steps[i].Visit--
		}
	}
}
