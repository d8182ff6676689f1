package proptest

import (
	"github.com/tac/tac/proptest/internal/recall"
	"github.com/tac/tac/proptest/scenario"
)

// Each sampled property makes every assertion, on schedules that dwell on its own subject.
var scenarioProperties = []property{
	sampled("composition", "Only a scoped, authentic request and its matching receipt fill a slot (Proposition 1).",
		scenario.Profile{Visits: 3, Violations: 0.3, Faults: 0.9, Revocations: 0.15, Repeats: 0.1, Restarts: 0.02}),
	sampled("consumption", "A message counts at most once, however it is sent again (Proposition 2).",
		scenario.Profile{Visits: 3, Disorder: 2, Violations: 0.3, Repeats: 0.9, Revocations: 0.03, Restarts: 0.1, Closures: 0.02}),
	sampled("frontier", "Only complete visits of an open episode are applied, in ascending order.",
		scenario.Profile{Visits: 6, Disorder: 9, Violations: 0.3, Withheld: 0.05, Closures: 0.04, Repeats: 0.1, Restarts: 0.03}),
	sampled("preservation", "Signed delivery gives the unsigned controller's transitions (Proposition 3).",
		scenario.Profile{Visits: 10, Disorder: 2, Violations: 0.35, Repeats: 0.05, Restarts: 0.01}),
	sampled("warm-up", "Compliant visits earn each level exactly when Equation 6 says.",
		scenario.Profile{Visits: 8, TopLevel: true}),
	sampled("effects", "An effect is the admitted command, decided, granted, archived and not repeated (Proposition 4).",
		scenario.Profile{Visits: 4, Violations: 0.2, Dispatches: 0.9, Revocations: 0.1, Withheld: 0.02, Restarts: 0.04, Closures: 0.01}),
	sampled("provisioning", "Only the root provisions this store, snapshots only advance, and plans never change.",
		scenario.Profile{Visits: 3, Provisioning: 0.9, Revocations: 0.1, Restarts: 0.1}),
	sampled("series", "A standing plan binds each slot once, and hands each ledger on exactly once.",
		scenario.Profile{Visits: 2, Episodes: 3, Disorder: 2, Violations: 0.5, Faults: 0.2, Repeats: 0.15, Withheld: 0.12,
			Dispatches: 0.15, Provisioning: 0.08, Closures: 0.03, Restarts: 0.04, Audits: 0.02}),
	sampled("approvals", "An approval lets one withheld command run once, and where the plan says so nothing else earns trust.",
		scenario.Profile{Visits: 4, Episodes: 2, Violations: 0.3, Approvals: 0.9, Faults: 0.25, Revocations: 0.12, Withheld: 0.03,
			Dispatches: 0.1, Closures: 0.02, Restarts: 0.05}),
	sampled("shared-store", "Two handles of one store each see all that the other has committed.",
		scenario.Profile{Visits: 3, TwoHandles: true, Violations: 0.3, Repeats: 0.3, Revocations: 0.15, Dispatches: 0.2, Closures: 0.02}),
	sampled("evidence", "Given a checkpoint, the audit passes the true log and no rewritten one.",
		scenario.Profile{Visits: 3, Disorder: 2, Violations: 0.3, Audits: 0.3, Dispatches: 0.15, Revocations: 0.05, Closures: 0.03}),
	{name: "delivery-orders", claim: "Every order of a two-visit episode's receipts gives the same decisions.", run: deliveryOrders},
	{name: "linearizability", claim: "Concurrent calls answer as some sequence of them would.", run: linearizability},
	listed("explanations", "A refusal names the key, field or episode that caused it.", explanations),
	listed("cache", "A store holds its most recently used episodes within its bound, and reads only what it lacks.", recall.Cache),
	listed("read-back", "A stored entry that is damaged is named, or its effect is refused.", recall.Damage),
}
