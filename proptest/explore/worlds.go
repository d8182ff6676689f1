package explore

import (
	"cmp"
	"slices"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest/scenario"
	"github.com/tac/tac/target"
)

// world is one bounded exploration.
type world struct {
	name, about string
	// theory names the Tamarin theory whose shape its logs have, if there is one.
	theory string
	full   bool // only a full run explores it
	scenario.World
}

type (
	setting = scenario.Scenario
	step    = scenario.Step
)

// The roles have the names that the theories give them.
var (
	one = []string{"r1"}
	two = []string{"r1", "r2"}
)

// intent is a dispatch whose sink never answers, so that its report is a move of its own.
var intent = step{Do: scenario.Dispatch, Fault: "lost-command"}

// each gives every step to each role, in each of the first visits of an episode.
func each(episode, visits int, roles []string, steps ...step) (moves []step) {
	for visit := range visits {
		for _, role := range roles {
			for _, s := range steps {
				s.Episode, s.Visit, s.Role = episode, visit, role
				moves = append(moves, s)
			}
		}
	}
	return moves
}

var (
	request, request1 = step{Do: scenario.Request}, step{Do: scenario.Request, Key: 1}
	clean, clean1     = step{Do: scenario.Receipt}, step{Do: scenario.Receipt, Key: 1}
	violation         = step{Do: scenario.Receipt, Violation: true}
	veto, risky       = step{Do: scenario.Receipt, Veto: true}, step{Do: scenario.Receipt, Risky: true}
	approve, approve1 = step{Do: scenario.Approval}, step{Do: scenario.Approval, Key: 1}
	deny              = step{Do: scenario.Approval, Deny: true}
	bind, bind1       = step{Do: scenario.Bind}, step{Do: scenario.Bind, Key: 1}
	report            = step{Do: scenario.Report}
	closure           = []step{{Do: scenario.Close}}
	transactional     = step{Do: scenario.Dispatch, Fault: "lost-command", Transactional: true}
	otherSink         = step{Do: scenario.Dispatch, Fault: "lost-command", Transactional: true, Sink: 1}
	resolve           = step{Do: scenario.Resolve, Failed: true}
	named             = step{Do: scenario.Request, Set: scenario.Fields{"client": "app"}}
	noted             = step{Do: scenario.Receipt, Set: scenario.Fields{"findings": "none"}}

	// revocations take the first key from the first role's agent, the observer and the approver.
	revocations = []step{{Do: scenario.Grants, Change: "disable", Role: "r1"}, {Do: scenario.Grants, Change: "disable"}, {Do: scenario.Grants, Change: "disable", Approver: true}}
	// singleKeys leaves each of those with one key, so that nothing else covers what a near miss takes from it.
	singleKeys = []step{{Do: scenario.Grants, Change: "drop", Key: 1, Role: "r1"}, {Do: scenario.Grants, Change: "drop", Key: 1}, {Do: scenario.Grants, Change: "drop", Key: 1, Approver: true}}

	// rivals gives the second keys of the observer and the approver to others.
	rivals        = scenario.Fields{"observers.observer/1.issuer": "rival observer", "approvers.approver/1.approver": "rival approver"}
	rivalReceipt  = step{Do: scenario.Receipt, Key: 1, Set: scenario.Fields{"issuer": "rival observer"}}
	rivalApproval = step{Do: scenario.Approval, Key: 1, Set: scenario.Fields{"approver": "rival approver"}}

	paper    = scenario.Controller{Rule: "tac"}
	windowed = scenario.Controller{Rule: "tac", Window: 2}
	static   = scenario.Controller{Rule: "static"}
	approved = scenario.Controller{Rule: "tac", Earn: "approved"}
	spelled  = scenario.Controller{Rule: "tac", PriorWeight: "2", Window: 2, Earn: "compliant", Beta: []string{"0", "1/5", "9/20", "7/10"}, Nu: []string{"1", "4/5", "1/2", "1/4"}}
)

func worlds() []world {
	all := []world{
		{name: "frontier", about: "receipts in any order, and closure", World: scenario.World{
			Scenario: setting{Roles: two, Autonomy: []int{0, 1, 2}, Controller: paper},
			Moves:    slices.Concat(each(0, 3, two, clean), each(0, 2, one, violation), each(0, 1, one, request, intent), closure),
		}},
		{name: "receipts", about: "one visit of the paper's four roles", theory: "receipt", World: scenario.World{
			Scenario: setting{Roles: target.PaperRoles(), Autonomy: []int{0}, Controller: scenario.Controller{Rule: "team"}},
			Moves:    slices.Concat(each(0, 1, target.PaperRoles(), clean), each(0, 1, target.PaperRoles()[2:], violation)),
		}},
		{name: "admission", about: "requests, receipts, closure and dispatch", theory: "composed", World: scenario.World{
			Scenario: setting{Roles: two, Autonomy: []int{0, 1}, Controller: paper, Admission: true},
			Moves:    slices.Concat(each(0, 2, two, request, clean), each(0, 2, one, intent), each(0, 1, one, violation), closure),
		}},
		{name: "rotation", about: "two keys a principal, with revocation", theory: "composed", World: scenario.World{
			Scenario: setting{Roles: two, Autonomy: []int{0}, Controller: paper, Admission: true, Steps: each(0, 1, two[1:], request1, clean1)},
			Versions: 2,
			Moves: slices.Concat(each(0, 1, one, request, request1, clean, clean1, intent), revocations[:2], closure,
				[]step{{Do: scenario.Grants, Change: "disable", Role: "r1", Key: 1}, {Do: scenario.Grants, Change: "restore"}}),
		}},
		{name: "approval", about: "verdicts, credits and the approver's revocation", theory: "approval", World: scenario.World{
			Scenario: setting{Roles: one, Autonomy: []int{1, 1}, Controller: approved, Admission: true, Approvers: true, Steps: each(0, 2, one, request)},
			Versions: 1,
			Moves:    slices.Concat(each(0, 2, one, clean, approve, intent), each(0, 1, one, violation, veto, approve1, deny), revocations[2:], closure),
		}},
		{name: "dispatch", about: "sinks, reports and resolutions, with every revocation", World: scenario.World{
			Scenario: setting{Roles: one, Autonomy: []int{3}, Controller: static, Admission: true, Approvers: true},
			Versions: 1,
			Moves:    slices.Concat(revocations, []step{{Do: scenario.Grants, Change: "drop", Role: "r1"}}, each(0, 1, one, named, noted, risky, approve, intent, transactional, otherSink, report, resolve)),
		}},
		{name: "rivals", about: "a second observer and a second approver for one slot", World: scenario.World{
			Scenario: setting{Roles: one, Autonomy: []int{1}, Controller: approved, Admission: true, Approvers: true, Steps: []step{{Do: scenario.Grants, Set: rivals}}},
			Versions: 1,
			Moves: slices.Concat(each(0, 1, one, request, clean, approve, deny, intent, rivalReceipt, rivalApproval),
				[]step{{Do: scenario.Grants, Change: "disable", Set: rivals}, {Do: scenario.Grants, Change: "disable", Approver: true, Set: rivals}}),
		}},
		{name: "shadow", about: "dispatch under a shadow plan", World: scenario.World{
			Scenario: setting{Algorithm: wire.MLDSA44, Roles: one, Autonomy: []int{2}, Controller: approved, Admission: true, Approvers: true, Shadow: true},
			Versions: 1,
			Moves:    slices.Concat(revocations, each(0, 1, one, request, clean, violation, approve, deny, intent), closure),
		}},
		{name: "series", about: "two episodes, with takeover and carried violations", theory: "series", World: scenario.World{
			Scenario: setting{Roles: two, Autonomy: []int{0}, Controller: paper, Admission: true, Series: true},
			Moves: slices.Concat(each(0, 1, two, bind, request, clean, violation), closure,
				each(0, 1, one, intent), each(1, 1, one, bind, request, clean)),
		}},
		{name: "takeover", about: "a series' ledger and window, with visits left unapplied", World: scenario.World{
			Scenario: setting{Roles: two, Autonomy: []int{0, 0, 0}, Controller: windowed, Admission: true, Series: true, Steps: each(0, 3, two, bind, request)},
			Moves:    slices.Concat(each(0, 3, one, violation), each(0, 1, one, clean), each(0, 3, two[1:], clean), each(0, 2, two[1:], violation)[1:], closure, each(1, 1, one, bind)),
		}},
		{name: "ingress", about: "a new standing plan and ingress key, and a plain plan under an episode's name", World: scenario.World{
			Scenario: setting{Roles: two, Autonomy: []int{0, 0}, Controller: paper, Admission: true, Series: true},
			Versions: 1,
			Moves: slices.Concat(each(0, 2, one, bind), each(1, 1, one, bind1), each(2, 1, one, bind1), closure,
				[]step{{Do: scenario.Series, Key: 1}, {Do: scenario.Plan, Episode: 1}, {Do: scenario.Close, Episode: 1}}),
		}},
		{name: "earning", about: "approvals across the episodes of a series", World: scenario.World{
			Scenario: setting{Roles: one, Autonomy: []int{1}, Controller: approved, Admission: true, Series: true, Approvers: true},
			Moves: slices.Concat(each(0, 1, one, bind, request, clean, violation, approve, deny, intent), closure,
				each(1, 1, one, bind, request, clean, approve), each(2, 1, one, bind), []step{{Do: scenario.Close, Episode: 1}}),
		}},
		{name: "credits", about: "approvals for two roles, and a plain plan after their episode", World: scenario.World{
			Scenario: setting{Roles: two, Autonomy: []int{1}, Controller: approved, Admission: true, Series: true, Approvers: true, Steps: each(0, 1, two, bind, request)},
			Moves:    slices.Concat(each(0, 1, two, clean, approve, intent), each(0, 1, one, violation, veto, risky), closure, each(1, 1, one, bind), []step{{Do: scenario.Plan, Episode: 1}}),
		}},
		{name: "wide", about: "every name in every field, under grants that list them all", World: scenario.World{
			Scenario: setting{Roles: one, Autonomy: []int{1, 2}, Controller: static, Admission: true, Series: true, Approvers: true, Wide: true},
			Moves:    append(each(0, 2, one, bind, request, risky, approve, intent, report), closure...),
		}},
		{name: "grants", about: "each field of a snapshot, at each stage of the second role's slot", World: scenario.World{
			Scenario: setting{Roles: []string{"r2", "r1"}, Autonomy: []int{3}, Controller: static, Admission: true, Approvers: true, Steps: slices.Concat(
				each(0, 1, two[1:], request, clean), []step{{Do: scenario.Grants, Change: "drop", Role: "r2"}, {Do: scenario.Grants, Change: "drop", Key: 1, Role: "r2"}}, singleKeys)},
			Versions: 1, Deep: true,
			Moves: append(each(0, 1, one, request, risky, approve, intent), step{Do: scenario.Grants}),
		}},
		{name: "plans", about: "each field of a plan", World: scenario.World{
			Scenario: setting{Roles: one, Autonomy: []int{2}, Controller: spelled, Admission: true, Approvers: true},
			Deep:     true,
			Moves:    append(each(1, 1, one, request, clean, approve, intent), step{Do: scenario.Plan, Episode: 1}),
		}},
		{name: "bindings", about: "each field of a standing plan and of a binding", World: scenario.World{
			Scenario: setting{Roles: one, Autonomy: []int{0}, Controller: spelled, Admission: true, Series: true},
			Versions: 1, Deep: true,
			Moves: append(each(0, 1, one, bind, request, clean, intent), step{Do: scenario.Series, Fault: "with-policy"}),
		}},

		{name: "frontier-full", about: "every report on every slot, and closure", full: true, World: scenario.World{
			Scenario: setting{Roles: two, Autonomy: []int{0, 1, 2}, Controller: windowed},
			Moves:    slices.Concat(each(0, 3, two, clean, violation), each(0, 1, two, veto, risky), closure),
		}},
		{name: "admission-full", about: "three visits from request to dispatch", theory: "composed", full: true, World: scenario.World{
			Scenario: setting{Roles: two, Autonomy: []int{0, 1, 2}, Controller: paper, Admission: true},
			Moves:    slices.Concat(each(0, 3, two, request, clean, intent), each(0, 1, one, violation), closure),
		}},
		{name: "rotation-full", about: "every key, with revocation, closure, approval and dispatch", full: true, World: scenario.World{
			Scenario: setting{Roles: one, Autonomy: []int{1}, Controller: approved, Admission: true, Approvers: true},
			Versions: 2,
			Moves: slices.Concat(each(0, 1, one, request, request1, clean, clean1, violation, approve, approve1, deny, intent, report), revocations, singleKeys, closure,
				[]step{{Do: scenario.Grants, Change: "restore"}}),
		}},
		{name: "series-full", about: "two episodes of two roles, with revocation, closure, approval and dispatch", full: true, World: scenario.World{
			Scenario: setting{Roles: two, Autonomy: []int{1}, Controller: approved, Admission: true, Series: true, Approvers: true},
			Versions: 1,
			Moves: slices.Concat(each(0, 1, two, bind, request, clean), each(0, 1, one, request1, violation, approve, intent), closure,
				each(1, 1, two, bind, request, clean), each(1, 1, one, intent), revocations),
		}},
	}
	for i := range all {
		all[i].Algorithm = cmp.Or(all[i].Algorithm, wire.Ed25519)
	}
	return all
}
