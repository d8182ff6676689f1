package machine

import (
	"slices"

	"github.com/tac/tac/impl/wire"
)

// View is a copy of an episode's state.
type View struct {
	Roles                     []string
	Visits, Frontier          int
	Closed, Admission, Shadow bool
	Requests, Receipts        int
	Missing                   []string // roles with no receipt at the frontier
	Evidence                  []wire.Evidence
	Ceilings                  []int
	Transitions               []wire.Transition
	Dispatches                []Dispatched
	Approvals                 []Approved
}

// Approved is an approver's verdict on a slot.
type Approved struct {
	Visit          int
	Role, Approver string
	Verdict        wire.Verdict
}

// Dispatched is an intent, and its result or the zero Result.
type Dispatched struct {
	Intent wire.Intent
	Result wire.Result
}

// View copies an episode's state.
func (m *Machine) View(name string) (View, error) {
	e, err := m.mustGet(name)
	if err != nil {
		return View{}, err
	}
	v := View{
		Roles: slices.Clone(e.roles), Visits: e.visits(), Frontier: e.frontier,
		Closed: e.closed, Admission: e.admission, Shadow: e.shadow,
		Missing: []string{}, Transitions: []wire.Transition{},
	}
	for i, role := range e.roles {
		evidence, ceiling := e.gate.Standing(e.ledger, i)
		v.Evidence, v.Ceilings = append(v.Evidence, evidence), append(v.Ceilings, ceiling)
		if s, _ := e.find(e.frontier, role); s != nil && s.receipt == nil {
			v.Missing = append(v.Missing, role)
		}
	}
	for _, s := range e.slots {
		if s.request != nil {
			v.Requests++
		}
		if s.receipt != nil {
			v.Receipts++
		}
		if s.transition != nil {
			v.Transitions = append(v.Transitions, *s.transition)
		}
		if s.approval.verdict != "" {
			v.Approvals = append(v.Approvals, Approved{s.transition.Visit, s.transition.Role, s.approval.approver, s.approval.verdict})
		}
		if s.intent != nil {
			dispatched := Dispatched{Intent: *s.intent}
			if s.result != nil {
				dispatched.Result = *s.result
			}
			v.Dispatches = append(v.Dispatches, dispatched)
		}
	}
	return v, nil
}
